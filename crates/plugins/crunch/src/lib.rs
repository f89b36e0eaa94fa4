//! Sends text work to cheap models, with credentials removed first.
//!
//! It uses the same keys, providers, cooldowns and protected list as the `crunch` command.
//!
//! ```no_run
//! use crunch::{Job, Machine, Options, Route, Task};
//!
//! let task = Task { labels: vec!["bug".into(), "feature".into()], ..Task::default() };
//! let job = Job::new(&Machine::read()?, &Options::default(), &task, Route::default())?;
//! let label = job.run("It crashes when I save.")?;
//! let summary = job.run_each("issues.csv".as_ref(), Some("title"), std::io::stdout())?;
//! # anyhow::Ok(())
//! ```

mod bulk;
mod chain;
mod cli;
mod encoding;
mod job;
mod journal;
mod mcp;
mod options;
mod providers;
mod scrub;
mod task;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
pub use base::Machine;
use clap::Parser;
use host::doctor::Check;
use host::hook::{Event, Registration};
use host::{Manifest, Plugin};

pub use crate::bulk::Summary;
pub use crate::job::{Job, Route};
pub use crate::options::Options;
pub use crate::task::Task;

type Context = host::Context<Crunch>;

/// The Claude Code plugin.
pub struct Crunch;

#[doc(hidden)]
#[derive(clap::Subcommand)]
pub enum Command {
    /// Copy stdin to stdout as a cloud provider would get it
    Redact,
    /// Serve the MCP tool on stdin (Claude Code runs this)
    Mcp,
}

/// The `crunch` command. Its first word is a subcommand or the start of a prompt.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let is_subcommand = |word: &std::ffi::OsString| {
        ["hook", "doctor", "--self-test", "completions", "redact", "mcp"]
            .iter()
            .any(|name| word == name)
    };
    if arguments.first().is_some_and(is_subcommand) {
        return host::main::<Crunch>();
    }
    let arguments = cli::Arguments::parse();
    host::exit_code::<Crunch>(
        Context::for_command().and_then(|context| cli::run(&context, arguments)),
    )
}

impl Plugin for Crunch {
    const MANIFEST: Manifest = Manifest {
        name: "crunch",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["bulk", "classify", "summarize", "redaction", "mcp"],
        hooks: &[Registration::on(Event::SessionStart)],
        has_mod: false,
        shortcuts: &[],
    };
    const MCP_KEYS: Option<&'static [&'static str]> = Some(&[
        "OPENROUTER_API_KEY",
        "CEREBRAS_API_KEY",
        "GROQ_API_KEY",
        "ZAI_API_KEY",
        "MISTRAL_API_KEY",
        "CLOUDFLARE_API_KEY",
        "CLOUDFLARE_ACCOUNT_ID",
    ]);
    type Options = Options;
    type Command = Command;
    type ModEvent = host::mods::NoEvent;
    type ModMemory = ();

    fn what_is_active(_: &Context) -> String {
        "Claude can send bulk text work to cheap models, given a free key or a local server (see crunch doctor)".into()
    }

    fn checks(context: &Context) -> Vec<Check> {
        let describe = |provider: providers::Provider| {
            let found = if provider.name == providers::LOCAL {
                providers::local::find(&provider, &context.options.local_ports).ok()?
            } else {
                provider
            };
            let cooldown = providers::cooldowns::remaining(&context.state, &found)
                .map(|wait| format!(", cooling down for {}", base::text::duration(wait)));
            found.is_usable().then(|| {
                format!(
                    "{} ({}{}) {}",
                    found.name,
                    found.model,
                    cooldown.unwrap_or_default(),
                    found.training
                )
            })
        };
        let ready = providers::load(&context.machine, &context.options)
            .map(|(all, _)| all.into_iter().filter_map(describe).collect::<Vec<_>>());
        match ready.and_then(|ready| {
            (!ready.is_empty()).then_some(ready).ok_or_else(|| anyhow::anyhow!("none is set up"))
        }) {
            Ok(ready) => {
                ready.into_iter().map(|line| Check::new("provider", Ok(line), "")).collect()
            }
            Err(error) => vec![Check::new("provider", Err(error), chain::SET_UP)],
        }
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        match command {
            Command::Mcp => mcp::serve(context)?,
            Command::Redact => {
                let scrubber = scrub::Scrubber::new(
                    &context.machine,
                    &providers::load(&context.machine, &context.options)?.1,
                );
                if scrubber.is_built_in() {
                    let input = encoding::decoded(io::stdin(), encoding::Mark::Keep)?;
                    scrubber.built_in.filter(input, io::stdout())?;
                } else {
                    io::stdout().write_all(
                        scrubber.scrub(&encoding::text_of(&base::stdin::read()?))?.0.as_bytes(),
                    )?;
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
