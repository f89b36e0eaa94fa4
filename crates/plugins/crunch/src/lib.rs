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
mod job;
mod journal;
mod mcp;
mod models;
mod options;
mod origins;
mod plan;
mod providers;
mod scrub;
mod task;
mod unpack;
mod words;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
pub use base::Machine;
use clap::Parser;
use host::doctor::Check;
use host::{Manifest, Plugin};

pub use crate::bulk::Summary;
pub use crate::job::{Job, Route};
pub use crate::options::Options;
use crate::providers::{Provider, Setup, cooldowns, local};
use crate::scrub::Scrubber;
pub use crate::task::Task;
use crate::unpack::Unread;

const SUBCOMMANDS: [&str; 7] =
    ["hook", "mod", "doctor", "--self-test", "completions", "redact", "mcp"];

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

/// Runs the `crunch` command. Its first word is a subcommand or the start of a prompt.
pub fn main() -> ExitCode {
    let first_word = std::env::args_os().nth(1).unwrap_or_default();
    if SUBCOMMANDS.iter().any(|&name| first_word == name) {
        return host::main::<Crunch>();
    }
    let arguments = cli::Arguments::parse();
    let outcome = Context::for_command().and_then(|context| cli::run(&context, arguments));
    host::exit_code::<Crunch>(outcome)
}

impl Plugin for Crunch {
    const MANIFEST: Manifest = Manifest {
        name: "crunch",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["bulk", "classify", "summarize", "redaction", "mcp"],
        hooks: &[],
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
    type ModEvent = host::mods::OnlyLoaded;
    type ModMemory = ();

    fn what_is_active(_: &Context) -> String {
        "Claude can send bulk text work to cheap models".to_owned()
    }

    /// Only `doctor` and a job look for a local server, since that means trying its ports.
    fn is_set_up(context: &Context) -> bool {
        let Ok(setup) = Setup::load(&context.machine, &context.options) else { return true };
        setup.providers.iter().any(|provider| provider.is_usable() && !provider.is_local())
    }

    fn checks(context: &Context) -> Vec<Check> {
        let providers = match Setup::load(&context.machine, &context.options) {
            Ok(setup) => setup.providers,
            Err(error) => return vec![Check::new("provider", Err(error), chain::SET_UP)],
        };
        let mut checks = Vec::new();
        for provider in &providers {
            if let Ok(provider) = local::resolve(provider, &context.options.local_ports)
                && provider.is_usable()
            {
                checks.push(Check::new("provider", Ok(describe(context, &provider)), ""));
            }
        }
        if checks.is_empty() {
            checks.push(Check::not_set_up("provider", chain::SET_UP));
        }
        checks
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        match command {
            Command::Mcp => mcp::serve(context)?,
            Command::Redact => redact_stdin(context)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns a provider's line in `crunch doctor`.
fn describe(context: &Context, provider: &Provider) -> String {
    let Provider { name, model, training, .. } = provider;
    let cooldown = match cooldowns::remaining(&context.state, provider) {
        Some(wait) => format!(", cooling down for {}", base::text::duration(wait)),
        None => String::new(),
    };
    format!("{name} ({model}{cooldown}) {training}")
}

fn redact_stdin(context: &Context) -> Result<()> {
    let keys = Setup::load(&context.machine, &context.options)?.keys;
    let scrubber = Scrubber::new(&context.machine, &keys);
    cli::wait_for_stdin()?;
    let mut text = Unread::new(io::stdin())?.text().context("cannot read stdin")?;
    if text.has_mark() && text.other_encoding().is_none() {
        write!(io::stdout(), "\u{feff}")?;
    }
    if let Some(redactor) = scrubber.built_in() {
        redactor.filter(text, io::stdout())?;
    } else {
        // The user's own redactor takes a whole text, not a stream.
        let text = text.text().context("cannot read stdin")?;
        let (clean, _) = scrubber.scrub(&text)?;
        io::stdout().write_all(clean.as_bytes())?;
    }
    Ok(())
}
