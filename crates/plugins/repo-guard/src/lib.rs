//! Lets the agent work in a protected repository, but never publish from it.

mod attempt;
mod commands;
mod finding;
mod judge;
mod log;
mod options;
mod verdict;

use std::process::ExitCode;

use anyhow::{Context as _, Result};
use host::doctor::Check;
use host::hook::{self, Decision, Event, Registration, Reply};
use host::watchdog::Overrun;
use host::{Manifest, Plugin, Replaces, mods};
use protected::List;
use serde::Deserialize;

use crate::judge::{Judge, could_publish};
use crate::options::Options;
use crate::verdict::Verdict;

type Context = host::Context<RepoGuard>;

pub struct RepoGuard;

/// What the mod sends: the argument of `/protect-repo`, or nothing when it has just loaded.
#[derive(Deserialize)]
struct ModEvent {
    protect: Option<String>,
}

fn load_list(context: &Context) -> List {
    List::load(&context.machine, &context.options.list_file, &context.options.protect)
}

fn could_not_check(cause: &str) -> Reply {
    Reply::deciding(
        Decision::Ask,
        format!("repo-guard could not check this, and it may publish: {cause}"),
    )
}

impl Plugin for RepoGuard {
    const MANIFEST: Manifest = Manifest {
        name: "repo-guard",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["git", "github", "guard", "push", "safety"],
        hooks: &[
            Registration::on(Event::SessionStart),
            Registration::matching(
                Event::PreToolUse,
                "^(Bash|Monitor|PowerShell|Edit|MultiEdit|Write|NotebookEdit|mcp__.*)$",
            ),
            Registration::on(Event::PreSkillShellCommand),
        ],
        has_mod: true,
        shortcuts: &[],
    };
    const IS_GUARD: bool = true;
    const REPLACES: Replaces = Replaces::hooks(&[
        (Event::PreToolUse, "protectedrepo"),
        (Event::PreToolUse, "pushguard"),
        (Event::PreToolUse, "protectedpush"),
    ]);
    type Options = Options;
    type Command = commands::Command;

    fn what_is_active(context: &Context) -> String {
        let list = load_list(context);
        match &list.entries[..] {
            [] => format!(
                "nothing is protected yet. /protect-repo adds this repository to {}",
                list.file.display()
            ),
            [only] => format!("the agent cannot publish to {}", only.name()),
            [first, others @ ..] => {
                format!("the agent cannot publish to {} and {} more", first.name(), others.len())
            }
        }
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<Reply> {
        let list = load_list(context);
        let problems =
            list.complaints.iter().chain(&list.failure).filter(|problem| context.is_news(problem));
        let mut reply = Reply {
            for_person: problems.map(|problem| format!("repo-guard: {problem}")).collect(),
            ..Reply::default()
        };
        if !matches!(input.event, Event::PreToolUse | Event::PreSkillShellCommand) {
            return Ok(reply);
        }
        if list.protects_nothing() {
            // Installed in mid-session, this is the first time that it matters.
            if input.argument("command").is_some_and(|command| could_publish(&command)) {
                reply.for_person.extend(context.take_notices());
            }
            return Ok(reply);
        }

        let mut judge = Judge::new(context, &list);
        judge.tool_call(input)?;
        let attempts = judge.into_attempts();
        let finding = verdict::denial_by_name(&attempts, &list, &context.machine).or_else(|| {
            let verdict = Verdict::of(&attempts, &list, &context.machine, context.deadline);
            verdict.findings.into_iter().next()
        });
        if let Some(finding) = finding {
            reply.decision = Some((finding.decision, finding.reason(&list)));
            context.tolerate(log::record(context, input, finding));
        }
        Ok(reply)
    }

    fn on_fault(context: &Context, payload: &str, cause: &str) -> Reply {
        let is_edit = ["Write", "Edit", "NotebookEdit"]
            .iter()
            .any(|tool| payload.contains(&format!(r#""tool_name":"{tool}""#)));
        let list = load_list(context);
        let is_cut_short = payload.len() as u64 > host::GUARD_INPUT_LIMIT;
        let names_list =
            list.file.file_name().is_some_and(|name| payload.contains(&*name.to_string_lossy()));
        let may_matter = if is_edit {
            names_list
        } else {
            is_cut_short || could_publish(&payload.replace("\\n", " "))
        };
        if !may_matter || list.protects_nothing() {
            return Reply::default();
        }
        could_not_check(cause)
    }

    fn on_hook_overrun(_: &Context, input: &hook::Input, overrun: Overrun) -> Reply {
        match input.event {
            Event::PreToolUse | Event::PreSkillShellCommand => {
                could_not_check(&overrun.to_string())
            }
            _ => Reply::default(),
        }
    }

    fn on_mod(context: &Context, request: &mods::Request) -> Result<mods::Reply> {
        let event: ModEvent =
            serde_json::from_str(request.event).context("cannot read the mod's event")?;
        let outcome = event.protect.map(|argument| {
            commands::add(context, Some(argument.trim()).filter(|name| !name.is_empty()))
        });
        Ok(mods::Reply {
            result: outcome.map(|outcome| outcome.unwrap_or_else(|error| format!("{error:#}"))),
            ..mods::Reply::default()
        })
    }

    fn checks(context: &Context) -> Vec<Check> {
        commands::checks(context)
    }

    fn run(context: &Context, command: Self::Command) -> Result<ExitCode> {
        commands::run(context, command)
    }
}
