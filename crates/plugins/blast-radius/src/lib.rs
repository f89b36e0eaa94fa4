//! Shows what a destructive command would lose, and flags production, before it is approved.

mod allowed;
mod analysis;
mod budget;
mod deletion;
mod earlier;
mod events;
mod explain;
mod files;
mod filter;
mod find;
mod git;
mod inspector;
mod options;
mod page;
mod probe;
mod production;
mod record;
mod recovery;
mod restored;
mod risk;
mod scene;
mod sessions;
mod shown;
mod stores;
mod undo;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use base::repository::git_version;
use host::doctor::Check;
use host::hook::{self, Decision, Event, Registration};
use host::watchdog::Overrun;
use host::{Manifest, Plugin, Replaces, mods};

use crate::analysis::Analysis;
use crate::events::{Memory, ModEvent};
use crate::inspector::{Scope, inspect};
use crate::options::Options;
use crate::production::Tripwire;
use crate::recovery::Session;

type Context = host::Context<BlastRadius>;

pub struct BlastRadius;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what a command would destroy, and whether it touches production. It is not run
    Explain(explain::Arguments),
    /// List the unrecoverable commands that you have allowed in this project
    Allowed {
        /// Forget them, so that you are asked again
        #[arg(long)]
        clear: bool,
        /// Print JSON
        #[arg(long, conflicts_with = "clear")]
        json: bool,
    },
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
    type ModMemory = Memory;

    fn what_is_active(_: &Context) -> String {
        "you are asked before a loss that nothing could restore, and any dialog shows what its \
         command would destroy"
            .to_owned()
    }

    /// The plugin's mod does this work. This is for a hook that is wired by hand.
    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        if input.event != Event::PreToolUse {
            return Ok(hook::Reply::default());
        }
        let Some(command) = input.argument("command") else { return Ok(hook::Reply::default()) };
        let session = Session { id: Some(&input.session_id), started: None };
        let command = shell::Text::from(command);
        let mut analysis = inspect(&command, &input.cwd, context, Scope::Everything, &session);
        restored::hide(&mut analysis, &context.machine, &command);
        let mut reply = hook_reply(&context.options, &analysis);
        let can_ask = context.machine.is_attended() && !input.never_asks();
        if reply.decision.is_none()
            && can_ask
            && context.options.ask_on_unrecoverable
            && !allowed::missing(context, &analysis, &input.cwd).is_empty()
        {
            reply.decision = Some((Decision::Ask, page::headline(&analysis)));
        }
        Ok(reply)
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

    fn on_mod(context: &Context, event: &ModEvent, memory: &mut Memory) -> Result<mods::Reply> {
        events::answer(context, event, memory, |check, session| {
            let within = |scope| inspect(&check.command, &check.cwd, context, scope, session);
            // Nothing is measured that nobody would see.
            if !check.is_asked && !context.options.ask_on_loss {
                let may_ask = check.can_ask && context.options.ask_on_unrecoverable;
                let analysis =
                    within(if may_ask { Scope::Unrecoverable } else { Scope::ProductionOnly });
                let is_unrecoverable =
                    analysis.risks.iter().any(|risk| risk.impact.is_unrecoverable);
                if !is_unrecoverable && reason_to_ask(&context.options, &analysis).is_none() {
                    return analysis;
                }
            }
            within(Scope::Everything)
        })
    }

    fn on_mod_overrun(
        context: &Context,
        event: &ModEvent,
        memory: &mut Memory,
        overrun: Overrun,
    ) -> Result<mods::Reply> {
        events::answer(context, event, memory, |check, _| {
            Analysis::abandoned(&check.command, &overrun.to_string())
        })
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

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        match command {
            Command::Explain(arguments) => explain::run(context, &arguments),
            Command::Allowed { clear, json } => allowed::run(context, clear, json),
        }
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
