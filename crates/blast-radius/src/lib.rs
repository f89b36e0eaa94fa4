//! Shows what a destructive command would lose, and flags production, before it is approved.

mod analysis;
mod budget;
mod deletion;
mod find;
mod git;
mod options;
mod page;
mod production;
mod record;
mod risk;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use host::doctor::Check;
use host::hook::{self, Decision, Event, Registration};
use host::json::Fields;
use host::{Manifest, Plugin, Replaces, mods};
use serde::Deserialize;

use crate::analysis::Analysis;
use crate::options::Options;
use crate::record::Record;
use crate::risk::Verdict;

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

/// The analysis, and why the options want the person asked.
fn inspect(context: &Context, command: String, dir: &Path, is_seen: bool) -> (Analysis, Option<String>) {
    let (options, command) = (&context.options, &command.into());
    let analyse = |measures| Analysis::of(command, dir, &context.machine, options, measures);
    let is_measured = is_seen || options.ask_on_loss;
    let mut analysis = analyse(is_measured);
    let asks_about_production = options.ask_on_production && !analysis.production.is_empty();
    if asks_about_production && !is_measured {
        analysis = analyse(true);
    }
    let asks = asks_about_production || options.ask_on_loss && analysis.verdict() >= Some(Verdict::Unknown);
    let reason = asks.then(|| page::headline(&analysis));
    (analysis, reason)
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
    const REPLACES: Replaces = Replaces::plugins(&["blast-radius", "prod-tripwire"]);
    type Options = Options;
    type Command = Command;

    fn what_is_active(_: &Context) -> String {
        "when you are asked about a command, you see what it would destroy and whether it touches production".to_owned()
    }

    /// The plugin's mod does this work. This is for a hook that is wired by hand.
    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        let Some(command) = input.argument("command").filter(|_| input.event == Event::PreToolUse) else {
            return Ok(hook::Reply::default());
        };
        Ok(match inspect(context, command, &input.cwd, true) {
            (_, Some(reason)) => hook::Reply::deciding(Decision::Ask, reason),
            (analysis, None) => {
                let headline = Some(page::headline(&analysis)).filter(|headline| !headline.is_empty());
                hook::Reply { for_person: Vec::from_iter(headline), ..hook::Reply::default() }
            }
        })
    }

    fn on_mod(context: &Context, request: &mods::Request) -> Result<mods::Reply> {
        let event = Fields::parse(request.event.as_bytes()).context("cannot read the mod's event")?;
        let call: String = event.get("call");
        let (mut record, mut reply) =
            (Record::deserialize(&request.memory).unwrap_or_default(), mods::Reply::default());
        match event.get("moment") {
            Moment::Checked => {
                let (command, cwd) = (event.text("command").unwrap_or_default(), event.get::<PathBuf>("cwd"));
                let (analysis, reason) = inspect(context, command, &cwd, event.get("is_asked"));
                record.expect(&call, &analysis.production);
                let news = analysis.complaints.iter().filter(|complaint| context.is_news(complaint));
                reply.effects.extend(news.cloned().map(mods::Effect::Log));
                reply.pane = Some(page::draw(&analysis, &cwd)).filter(|pane| !pane.rows.is_empty());
                (reply.result, reply.denial) = (Some(page::headline(&analysis)), reason);
            }
            Moment::Started => record.start(&call, context.machine.now),
            Moment::Ended => record.end(&call, &event.get("outcome"), &context.machine),
            Moment::Prompted => record.forget_ended(),
            Moment::Loaded => {}
        }
        Ok(mods::Reply { view: record.band(), memory: serde_json::to_value(record)?, ..reply })
    }

    fn checks(context: &Context) -> Vec<Check> {
        let git = host::process::stdout_within(
            host::git::command(&context.machine.home).arg("--version"),
            Duration::from_secs(5),
        );
        let complaints = production::Tripwire::new(&context.options.patterns, "").complaints;
        let patterns =
            if complaints.is_empty() { Ok("usable".to_owned()) } else { Err(anyhow::anyhow!(complaints.join("; "))) };
        vec![
            Check::new("git", git.map(|version| version.trim().to_owned()), "Install git 2.31 or later."),
            Check::new("patterns", patterns, "Correct them with /plugin configure blast-radius."),
        ]
    }

    fn run(context: &Context, Command::Explain { command, cwd, json }: Command) -> Result<ExitCode> {
        let command = if command == "-" { host::text::decode(&host::read_stdin()?).into_owned() } else { command };
        ensure!(!command.trim().is_empty(), "the command is blank");
        ensure!(command.len() <= shell::TEXT_LIMIT, "the command is larger than the limit of 1 MiB");
        let dir = host::git::resolve(&std::path::absolute(cwd.unwrap_or(".".into()))?);
        ensure!(dir.is_dir(), "{} is not a directory", dir.display());
        let analysis = Analysis::of(&command.into(), &dir, &context.machine, &context.options, true);
        analysis.complaints.iter().for_each(|complaint| eprintln!("blast-radius: {}", host::text::plain(complaint)));
        match page::draw(&analysis, &dir).draw(usize::MAX, true) {
            _ if json => writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&analysis)?)?,
            page if page.is_empty() => writeln!(io::stdout(), "No step is one that blast-radius measures or flags.")?,
            page => write!(anstream::stdout(), "{page}")?,
        }
        let has_findings = !analysis.production.is_empty() || analysis.verdict() >= Some(Verdict::Unknown);
        Ok(if has_findings { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
