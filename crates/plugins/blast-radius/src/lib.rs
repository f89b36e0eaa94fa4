//! Shows what a destructive command would lose, and flags production, before it is approved.

mod analysis;
mod budget;
mod deletion;
mod events;
mod explain;
mod find;
mod git;
mod inspector;
mod options;
mod page;
mod probe;
mod production;
mod record;
mod risk;
mod shown;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use base::repository::git_version;
use host::doctor::Check;
use host::hook::{self, Decision, Event, Registration};
use host::watchdog::Overrun;
use host::{Manifest, Plugin, Replaces, mods};

use crate::analysis::Analysis;
use crate::events::ModEvent;
use crate::inspector::{Scope, inspect};
use crate::options::Options;
use crate::production::Tripwire;
use crate::record::Record;

type Context = host::Context<BlastRadius>;

pub struct BlastRadius;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what a command would destroy, and whether it touches production. It is not run
    Explain(explain::Arguments),
}

impl Plugin for BlastRadius {
    const MANIFEST: Manifest = Manifest {
        name: "blast-radius",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["safety", "git", "production", "preview"],
        hooks: &[Registration::on(Event::SessionStart)],
        shortcuts: &[],
    };
    const IS_GUARD: bool = true;
    const REPLACES: Replaces = Replaces::plugins(&["blast-radius", "prod-tripwire"]);
    type Options = Options;
    type Command = Command;
    type ModEvent = ModEvent;
    type ModMemory = Record;

    fn what_is_active(_: &Context) -> String {
        "when you are asked about a command, you see what it would destroy and whether it touches \
         production"
            .to_owned()
    }

    /// The plugin's mod does this work. This is for a hook that is wired by hand.
    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        if input.event != Event::PreToolUse {
            return Ok(hook::Reply::default());
        }
        let Some(command) = input.argument("command") else { return Ok(hook::Reply::default()) };
        let analysis = inspect(&command.into(), &input.cwd, context, Scope::Everything);
        Ok(hook_reply(&context.options, &analysis))
    }

    fn on_fault(context: &Context, fault: &hook::Fault) -> hook::Reply {
        if fault.event != Event::PreToolUse || !fault.payload.contains(r#""command""#) {
            return hook::Reply::default();
        }
        hook_reply(&context.options, &Analysis::abandoned("This command", fault.cause))
    }

    fn on_hook_overrun(context: &Context, input: &hook::Input, overrun: Overrun) -> hook::Reply {
        let Some(command) = input.argument_ends("command") else { return hook::Reply::default() };
        hook_reply(&context.options, &Analysis::abandoned(&command, &overrun.to_string()))
    }

    fn on_mod(context: &Context, event: &ModEvent, record: &mut Record) -> Result<mods::Reply> {
        Ok(events::answer(context, event, record, |check| {
            // Nothing is measured that nobody would see.
            if !check.is_asked && !context.options.ask_on_loss {
                let analysis = inspect(&check.command, &check.cwd, context, Scope::ProductionOnly);
                if reason_to_ask(&context.options, &analysis).is_none() {
                    return analysis;
                }
            }
            inspect(&check.command, &check.cwd, context, Scope::Everything)
        }))
    }

    fn on_mod_overrun(
        context: &Context,
        event: &ModEvent,
        record: &mut Record,
        overrun: Overrun,
    ) -> Result<mods::Reply> {
        let abandon =
            |check: &events::Check| Analysis::abandoned(&check.command, &overrun.to_string());
        Ok(events::answer(context, event, record, abandon))
    }

    fn checks(context: &Context) -> Vec<Check> {
        let complaints = Tripwire::new(&context.options.patterns, "").complaints;
        let patterns = if complaints.is_empty() {
            Ok("usable".to_owned())
        } else {
            Err(anyhow!(complaints.join("; ")))
        };
        vec![
            Check::new("git", git_version(), "Install git 2.31 or later."),
            Check::new("patterns", patterns, "Correct them with /plugin configure blast-radius."),
        ]
    }

    fn run(context: &Context, Command::Explain(arguments): Command) -> Result<ExitCode> {
        explain::run(context, &arguments)
    }
}

/// Why the options want the person asked, if they do.
fn reason_to_ask(options: &Options, analysis: &Analysis) -> Option<String> {
    let may_touch_production = analysis.is_cut_short || !analysis.production.is_empty();
    if options.ask_on_production && may_touch_production
        || options.ask_on_loss && analysis.may_lose_work()
    {
        return Some(page::headline(analysis));
    }
    None
}

fn hook_reply(options: &Options, analysis: &Analysis) -> hook::Reply {
    if let Some(reason) = reason_to_ask(options, analysis) {
        return hook::Reply::deciding(Decision::Ask, reason);
    }
    let mut reply = hook::Reply::default();
    let headline = page::headline(analysis);
    if !headline.is_empty() {
        reply.for_person.push(headline);
    }
    reply
}
