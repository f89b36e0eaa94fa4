//! Warns when a context has grown long, and carries the work across `/clear`.

mod checks;
mod handoff;
mod options;
mod warning;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use base::text;
use host::doctor::Check;
use host::hook::{self, Event, Registration};
use host::{Manifest, Plugin, Replaces};
use transcript::{Basis, LiveContext};

use crate::options::Options;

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
    /// Save or list the notes that carry work into a fresh session
    #[command(subcommand)]
    Handoff(handoff::Command),
}

impl Plugin for Smartzone {
    const MANIFEST: Manifest = Manifest {
        name: "smartzone",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["context", "handoff", "tokens", "session"],
        hooks: &[
            Registration::on(Event::SessionStart),
            Registration::on(Event::UserPromptSubmit),
            Registration::on(Event::PostToolBatch),
            Registration::matching(Event::SessionEnd, "clear"),
        ],
        has_mod: false,
        shortcuts: &[],
    };
    const REPLACES: Replaces = Replaces::hooks(&[(Event::UserPromptSubmit, "smartzone")]);
    type Options = Options;
    type Command = Command;
    type ModEvent = host::mods::NoEvent;
    type ModMemory = ();

    fn what_is_active(context: &Context) -> String {
        format!(
            "it warns when the context passes {} tokens",
            text::tokens(context.options.threshold.into())
        )
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        // A subagent has a context of its own, which the person cannot clear.
        if input.agent_id.is_some() {
            return Ok(hook::Reply::default());
        }
        match (input.event, input.cause.as_str()) {
            (Event::UserPromptSubmit | Event::PostToolBatch, _) => warning::check(context, input),
            (Event::SessionStart, "compact") => {
                warning::rearm(context, input)?;
                Ok(hook::Reply::default())
            }
            (Event::SessionStart, "clear") => {
                context.tolerate(warning::rearm(context, input));
                handoff::on_session_start(context, input)
            }
            (Event::SessionStart, _) => handoff::on_session_start(context, input),
            (Event::SessionEnd, "clear") => {
                handoff::on_clear(context, input)?;
                Ok(hook::Reply::default())
            }
            _ => Ok(hook::Reply::default()),
        }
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
        Basis::Estimate => "estimated from the size of the main conversation's lines",
    }
}
