//! Shows what a destructive command would lose, and flags production, before it is approved.

mod analysis;
mod budget;
mod deletion;
mod find;
mod git;
mod options;
mod page;
mod probe;
mod production;
mod record;
mod risk;
mod shown;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use base::json::Fields;
use host::doctor::Check;
use host::hook::{self, Decision, Event, Registration};
use host::watchdog::{self, Overrun};
use host::{Manifest, Plugin, Replaces, mods};
use serde::Deserialize;

use crate::analysis::Analysis;
use crate::options::Options;
use crate::record::Record;
use crate::risk::Verdict;

/// This is more of a command than a preview shows.
const SHOWN_BYTES: usize = 4 << 10;

type Context = host::Context<BlastRadius>;

pub struct BlastRadius;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what a command would destroy, and whether it touches production. It is not run
    Explain {
        /// The command line, in quotes, or - for stdin
        command: String,
        /// Where it would run [default: here]
        #[arg(long, value_name = "DIR")]
        cwd: Option<PathBuf>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Moment {
    #[default]
    Loaded,
    Checked,
    Started,
    Ended,
    Prompted,
}

/// `is_seen` says that the person is being asked anyway, and so will see what is measured.
fn inspect(context: &Context, command: String, dir: &Path, is_seen: bool) -> Analysis {
    let command = command.into();
    let measures = is_seen || context.options.ask_on_loss;
    let analysis = Analysis::of(&command, dir, context, measures);
    if !measures && reason_to_ask(&context.options, &analysis).is_some() {
        return Analysis::of(&command, dir, context, true);
    }
    analysis
}

/// Why the options want the person asked, if they do.
fn reason_to_ask(options: &Options, analysis: &Analysis) -> Option<String> {
    let may_touch_production = analysis.is_cut_short || !analysis.production.is_empty();
    let may_lose_work = analysis.verdict() >= Some(Verdict::Unknown);
    if options.ask_on_production && may_touch_production || options.ask_on_loss && may_lose_work {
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

/// `analyse` is given the event of a call that is being checked.
fn mod_reply(
    context: &Context,
    request: &mods::Request,
    analyse: impl FnOnce(&Fields) -> Analysis,
) -> Result<mods::Reply> {
    let event = Fields::parse(request.event.as_bytes()).context("cannot read the mod's event")?;
    let call: String = event.get("call");
    let mut record = Record::deserialize(&request.memory).unwrap_or_default();
    let mut reply = mods::Reply::default();
    match event.get("moment") {
        Moment::Checked => {
            let analysis = analyse(&event);
            record.expect(&call, &analysis.production);
            let news = analysis.complaints.iter().filter(|complaint| context.is_news(complaint));
            reply.effects.extend(news.cloned().map(mods::Effect::Log));
            let pane = page::draw(&analysis, &event.get::<PathBuf>("cwd"));
            if !pane.rows.is_empty() {
                reply.pane = Some(pane);
            }
            reply.result = Some(page::headline(&analysis));
            reply.denial = reason_to_ask(&context.options, &analysis);
        }
        Moment::Started => record.start(&call, context.machine.now),
        Moment::Ended => record.end(&call, &event.get("outcome"), &context.machine),
        Moment::Prompted => record.forget_ended(),
        Moment::Loaded => {}
    }
    Ok(mods::Reply { view: record.band(), memory: serde_json::to_value(record)?, ..reply })
}

/// Returns the exit status.
fn print_analysis(analysis: &Analysis, dir: &Path, as_json: bool) -> Result<u8> {
    for complaint in &analysis.complaints {
        eprintln!("blast-radius: {}", base::text::plain(complaint));
    }
    let page = page::draw(analysis, dir).draw(usize::MAX, true);
    if as_json {
        writeln!(io::stdout(), "{}", serde_json::to_string_pretty(analysis)?)?;
    } else if page.is_empty() {
        writeln!(io::stdout(), "No step is one that blast-radius measures or flags.")?;
    } else {
        write!(anstream::stdout(), "{page}")?;
    }
    let has_findings =
        !analysis.production.is_empty() || analysis.verdict() >= Some(Verdict::Unknown);
    Ok(if has_findings { 1 } else { 0 })
}

impl Plugin for BlastRadius {
    const MANIFEST: Manifest = Manifest {
        name: "blast-radius",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["safety", "git", "production", "preview"],
        hooks: &[Registration::on(Event::SessionStart)],
        has_mod: true,
        shortcuts: &[],
    };
    const IS_CORE: bool = false;
    const IS_GUARD: bool = true;
    const REPLACES: Replaces = Replaces::plugins(&["blast-radius", "prod-tripwire"]);
    type Options = Options;
    type Command = Command;

    fn what_is_active(_: &Context) -> String {
        "when you are asked about a command, you see what it would destroy and whether it touches production".to_owned()
    }

    /// The plugin's mod does this work. This is for a hook that is wired by hand.
    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        let Some(command) = input.argument("command").filter(|_| input.event == Event::PreToolUse)
        else {
            return Ok(hook::Reply::default());
        };
        Ok(hook_reply(&context.options, &inspect(context, command, &input.cwd, true)))
    }

    fn on_fault(context: &Context, payload: &str, cause: &str) -> hook::Reply {
        if !payload.contains(r#""command""#) {
            return hook::Reply::default();
        }
        hook_reply(&context.options, &Analysis::abandoned("This command", cause))
    }

    fn on_hook_overrun(context: &Context, input: &hook::Input, overrun: Overrun) -> hook::Reply {
        match input.argument_ends("command") {
            Some(command) => {
                hook_reply(&context.options, &Analysis::abandoned(&command, &overrun.to_string()))
            }
            None => hook::Reply::default(),
        }
    }

    fn on_mod(context: &Context, request: &mods::Request) -> Result<mods::Reply> {
        mod_reply(context, request, |event| {
            let command = event.text("command").unwrap_or_default();
            inspect(context, command, &event.get::<PathBuf>("cwd"), event.get("is_asked"))
        })
    }

    fn on_mod_overrun(
        context: &Context,
        request: &mods::Request,
        overrun: Overrun,
    ) -> Result<mods::Reply> {
        mod_reply(context, request, |event| {
            Analysis::abandoned(
                &event.text_ends("command", SHOWN_BYTES).unwrap_or_default(),
                &overrun.to_string(),
            )
        })
    }

    fn checks(context: &Context) -> Vec<Check> {
        let complaints = production::Tripwire::new(&context.options.patterns, "").complaints;
        let patterns = if complaints.is_empty() {
            Ok("usable".to_owned())
        } else {
            Err(anyhow::anyhow!(complaints.join("; ")))
        };
        vec![
            Check::new("git", base::repository::git_version(), "Install git 2.31 or later."),
            Check::new("patterns", patterns, "Correct them with /plugin configure blast-radius."),
        ]
    }

    fn run(
        context: &Context,
        Command::Explain { command, cwd, json }: Command,
    ) -> Result<ExitCode> {
        let command = if command == "-" {
            base::text::decode(&base::stdin::read()?).into_owned()
        } else {
            command
        };
        ensure!(!command.trim().is_empty(), "the command is blank");
        ensure!(
            command.len() <= shell::TEXT_LIMIT,
            "the command is larger than the limit of 1 MiB"
        );
        let dir = std::path::absolute(cwd.unwrap_or(".".into()))?;
        let work = || {
            ensure!(dir.is_dir(), "{} is not a directory", dir.display());
            Ok(Analysis::of(&command.as_str().into(), &dir, context, true))
        };
        let stand_in = |overrun: Overrun| Ok(Analysis::abandoned(&command, &overrun.to_string()));
        watchdog::watch(context.deadline, work, stand_in, |analysis| {
            host::exit_status::<Self>(
                analysis.and_then(|analysis| print_analysis(&analysis, &dir, json)),
            )
        })
    }
}
