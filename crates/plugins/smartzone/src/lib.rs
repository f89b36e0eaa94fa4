//! Warns when a context has grown long, and carries the work across `/clear`.

mod checks;
mod handoff;
mod options;
mod size;
mod threshold;
mod warning;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use host::doctor::Check;
use host::hook::{self, Event, Registration};
use host::{Manifest, Plugin, Replaces, mods};
use serde::Deserialize;
use transcript::{Basis, LiveContext};
use ts_rs::TS;

use crate::options::Options;
use crate::threshold::Threshold;

type Context = host::Context<Smartzone>;

pub struct Smartzone;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print how many tokens a transcript's conversation holds, and how that was found
    Measure {
        /// A session's .jsonl file, from <config>/projects
        transcript: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Save, list or recover the notes that carry work into a fresh session
    #[command(subcommand)]
    Handoff(handoff::Command),
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ModEvent {
    /// A session has begun, or its model has changed. The context window holds this many tokens.
    Window(u32),
    /// The agent is at work, and its context has come to this many tokens.
    Grown(u32),
    /// The person has typed `/smartzone:recover`.
    Recover,
    /// The person has typed `/smartzone:pick-up`.
    PickUp,
    /// The person has typed `/smartzone:dismiss`.
    Dismiss,
}

impl Plugin for Smartzone {
    const MANIFEST: Manifest = Manifest {
        name: "smartzone",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["context", "handoff", "tokens", "session"],
        hooks: &[
            Registration::on(Event::SessionStart),
            Registration::on(Event::UserPromptSubmit),
            Registration::matching(Event::SessionEnd, "clear"),
        ],
        shortcuts: &[],
    };
    const REPLACES: Replaces = Replaces::hooks(&[(Event::UserPromptSubmit, "smartzone")]);
    type Options = Options;
    type Command = Command;
    type ModEvent = ModEvent;
    type ModMemory = ();

    fn what_is_active(context: &Context) -> String {
        format!("it warns when the context passes {}", Threshold::in_force(context))
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        // A subagent has a context of its own, which the person cannot clear.
        if input.agent_id.is_some() {
            return Ok(hook::Reply::default());
        }
        match (input.event, input.cause.as_str()) {
            (Event::UserPromptSubmit | Event::PostToolBatch, _) => {
                warning::check_transcript(context, input)
            }
            (Event::SessionStart, "compact") => {
                warning::rearm(context, input)?;
                Ok(hook::Reply::default())
            }
            (Event::SessionStart, "clear") => {
                context.tolerate(warning::rearm(context, input));
                Ok(handoff::on_session_start(context, input))
            }
            (Event::SessionStart, _) => {
                let mut reply = handoff::on_session_start(context, input);
                reply.for_person.extend(new_complaint(context));
                Ok(reply)
            }
            (Event::SessionEnd, "clear") => {
                handoff::on_clear(context, input)?;
                Ok(hook::Reply::default())
            }
            _ => Ok(hook::Reply::default()),
        }
    }

    fn on_mod(context: &Context, event: &ModEvent, (): &mut ()) -> Result<mods::Reply> {
        let answer = match event {
            ModEvent::Window(window) => {
                context.tolerate(warning::note_window(context, u64::from(*window)));
                let effects = new_complaint(context).into_iter().map(mods::Effect::Log).collect();
                return Ok(mods::Reply { effects, ..mods::Reply::default() });
            }
            ModEvent::Grown(tokens) => {
                let warning = warning::check_in_mid_turn(context, u64::from(*tokens));
                return Ok(mods::Reply::telling(warning));
            }
            ModEvent::Recover => handoff::recover(context, None)?,
            ModEvent::PickUp => handoff::pick_up(context)?,
            ModEvent::Dismiss => handoff::dismiss(context)?,
        };
        Ok(mods::Reply {
            result: Some(answer.for_person),
            effects: answer.for_model.into_iter().map(mods::Effect::Tell).collect(),
            ..mods::Reply::default()
        })
    }

    fn checks(context: &Context) -> Vec<Check> {
        checks::all(context)
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        let output = match command {
            Command::Measure { transcript, json } => {
                let size = measure(&transcript)?;
                if json {
                    serde_json::to_string(&size)?
                } else {
                    format!("{} tokens, {}", size.tokens, explanation(size.basis))
                }
            }
            Command::Handoff(command) => handoff::run(context, command)?,
        };
        writeln!(io::stdout(), "{output}")?;
        Ok(ExitCode::SUCCESS)
    }
}

/// A hook that was wired by hand runs in a project, but has no plugin to bring the skills.
fn has_skills(context: &Context) -> bool {
    let is_set = |name| context.machine.variable(name).is_some();
    is_set("CLAUDE_PLUGIN_ROOT") || !is_set("CLAUDE_PROJECT_DIR")
}

/// What is wrong with the threshold, unless the person has been told.
fn new_complaint(context: &Context) -> Option<String> {
    let complaint = threshold::complaint(context)?;
    if context.is_news(&complaint) { Some(format!("smartzone: {complaint}")) } else { None }
}

fn measure(path: &Path) -> Result<LiveContext> {
    let found = transcript::live_context(path, 0)
        .with_context(|| format!("cannot read {}", path.display()))?;
    found.with_context(|| format!("{} has no line of a Claude Code transcript", path.display()))
}

fn explanation(basis: Basis) -> &'static str {
    match basis {
        Basis::Usage => "from the last reply's usage",
        Basis::Compaction => {
            "left by the last compaction, not counting the system prompt and tools"
        }
        Basis::Estimate => "estimated from the length of the main conversation's text",
    }
}
