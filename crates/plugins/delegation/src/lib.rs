//! Caps subagent fan-out, and suggests handing sweeps to other agents.

mod guard;
mod nudge;
mod options;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use base::Machine;
use host::doctor::Check;
use host::hook::{self, Decision, Event, Registration};
use host::{Manifest, Plugin, Replaces, mods};
use serde::Deserialize;
use ts_rs::TS;

use crate::options::Options;

type Context = host::Context<Delegation>;

pub struct Delegation;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how many subagents have started, and when the next may
    ///
    /// Outside Claude Code, this is for the session that last started one.
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    Agentcall(agentcall::Arguments),
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ModEvent {
    /// The mod has loaded. In mid-session, this is what fetches the binary and greets the person.
    Refresh,
    /// The person has typed `/subagent-caps`, with these arguments.
    Command(String),
    /// The agent has edited a file. This has the fields of a PostToolUse hook's payload.
    AfterEdit(#[ts(type = "unknown")] serde_json::Value),
    /// A workflow is about to start an agent, which no hook hears of.
    WorkflowAgent,
    /// A subagent that was counted did not start after all.
    NeverStarted { tool_use_id: String },
}

impl Plugin for Delegation {
    const MANIFEST: Manifest = Manifest {
        name: "delegation",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["subagents", "limits", "codex", "agentcall"],
        hooks: &[
            Registration::on(Event::SessionStart),
            Registration::matching(Event::PreToolUse, "Agent|Task|Workflow"),
        ],
        shortcuts: &[("agentcall", "agentcall")],
    };
    const REPLACES: Replaces = Replaces::hooks(&[
        (Event::PreToolUse, "delegat"),
        (Event::PostToolUse, "delegat"),
        (Event::PostToolUse, "nudge"),
    ]);
    type Options = Options;
    type Command = Command;
    type ModEvent = ModEvent;
    type ModMemory = ();

    fn what_is_active(context: &Context) -> String {
        let Options { cap, premium_cap, window_minutes, .. } = context.options;
        format!(
            "at most {cap} subagents start in {window_minutes} minutes, {premium_cap} of them \
             premium"
        )
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        match (input.event, input.tool_name.as_str()) {
            (Event::PreToolUse, "Agent" | "Task") => guard::on_spawn(context, input),
            (Event::PreToolUse, "Workflow") => Ok(guard::on_workflow(context, input)),
            // The mod reports edits, but whoever wires the hooks by hand has no mod.
            (Event::PostToolUse, _) => nudge::on_edit(context, input),
            _ => Ok(hook::Reply::default()),
        }
    }

    fn on_fault(_: &Context, fault: &hook::Fault) -> hook::Reply {
        let may_spawn = matches!(fault.tool_name.as_str(), "Agent" | "Task" | "Workflow");
        if fault.event != Event::PreToolUse || !may_spawn {
            return hook::Reply::default();
        }
        let reason = format!("delegation could not count this subagent: {}", fault.cause);
        hook::Reply::deciding(Decision::Ask, reason)
    }

    fn on_mod(context: &Context, event: &ModEvent, (): &mut ()) -> Result<mods::Reply> {
        let session = context.machine.session_id().unwrap_or_default();
        let mut reply = mods::Reply::default();
        match event {
            ModEvent::Refresh => {}
            ModEvent::Command(arguments) => {
                reply.result = Some(guard::on_command(context, session, arguments)?)
            }
            ModEvent::AfterEdit(payload) => {
                let payload = serde_json::to_vec(payload)?;
                reply =
                    mods::Reply::telling(nudge::on_edit(context, &hook::Input::parse(&payload)?)?);
            }
            ModEvent::WorkflowAgent => reply.denial = guard::on_workflow_agent(context, session),
            ModEvent::NeverStarted { tool_use_id } => guard::give_back(context, tool_use_id)?,
        }
        Ok(reply)
    }

    fn checks(context: &Context) -> Vec<Check> {
        let builder = agentcall::installed_builder(&context.machine, &context.options.nudge_agent);
        let builder =
            builder.unwrap_or_else(|| "none is installed, so handoffs are never suggested".into());
        vec![
            Check::new(
                "ledger",
                guard::check_ledger(context),
                "Make that folder writable. Until then, every subagent asks.",
            ),
            Check::new("executor", Ok(builder), ""),
        ]
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        match command {
            Command::Agentcall(arguments) => Ok(agentcall::run(&arguments)),
            Command::Status { json } => {
                let status = match context.machine.session_id() {
                    Some(session) => guard::Status::read(context, session),
                    None => guard::Status::of_latest_session(context),
                };
                writeln!(
                    io::stdout(),
                    "{}",
                    if json { serde_json::to_string(&status)? } else { status.to_string() }
                )?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// Names our `agentcall` by its full path, because an older `agentcall` would come first on PATH.
fn agentcall_command(machine: &Machine) -> String {
    let quoted = |path: std::path::PathBuf| shell::quote(&path.to_string_lossy());
    match machine.path_variable("CLAUDE_PLUGIN_ROOT") {
        Some(root) => quoted(root.join("bin/agentcall")),
        None => format!(
            "{} agentcall",
            quoted(std::env::current_exe().unwrap_or_else(|_| "delegation".into()))
        ),
    }
}
