//! From a process's arguments and stdin to a plugin, and back.

mod hooks;
mod mods;

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use base::{stdin, text};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{Context, Plugin, VERSION, doctor};

/// A guard keeps less of its input than other plugins do, so that it stays within its memory.
pub const GUARD_INPUT_LIMIT: u64 = 16 << 20;

#[derive(Parser)]
struct Cli<Own: Subcommand> {
    #[command(subcommand)]
    entry: Entry<Own>,
}

#[derive(Subcommand)]
enum Entry<Own: Subcommand> {
    #[command(flatten)]
    Own(Own),
    /// Show the settings, check what the plugin depends on, and list recent faults
    #[command(long_flag_alias = "self-test")]
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Print only what is wrong
        #[arg(long, conflicts_with = "json")]
        brief: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Answer the hook payload on stdin (Claude Code runs this)
    Hook,
    /// Answer the mod event on stdin (the plugin's mod runs this)
    Mod {
        /// Answer one event a line, until stdin ends
        #[arg(long)]
        held: bool,
    },
}

/// Runs a plugin's binary.
pub fn main<P: Plugin>() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    // These two skip clap, which costs start-up time, and whose exit code 2 would block the user.
    let entry = match arguments.next() {
        Some(first) if first == "hook" => Entry::Hook,
        Some(first) if first == "mod" => {
            Entry::Mod { held: arguments.any(|word| word == "--held") }
        }
        _ => {
            let cli = Cli::from_arg_matches(&command_line::<P>().get_matches());
            cli.unwrap_or_else(|error| error.exit()).entry
        }
    };
    exit_code::<P>(run::<P>(entry))
}

/// Shows an error as one line, and gives the exit code for it.
pub fn exit_code<P: Plugin>(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| exit_status::<P>(Err(error)).into())
}

/// The same as a number, for [`crate::watchdog::answer_and_exit`].
pub fn exit_status<P: Plugin>(outcome: Result<u8>) -> u8 {
    let error = match outcome {
        Ok(status) => return status,
        Err(error) => error,
    };
    // Whoever reads the output has all that they want of it, as `head` does.
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return 0;
    }
    eprintln!("{}: {}", P::MANIFEST.name, text::plain(&format!("{error:#}")));
    1
}

fn command_line<P: Plugin>() -> clap::Command {
    // The name is set because the file's own name carries the version.
    let name = P::MANIFEST.name;
    Cli::<P::Command>::command()
        .name(name)
        .bin_name(name)
        .version(VERSION)
        .about(P::MANIFEST.description)
}

fn run<P: Plugin>(entry: Entry<P::Command>) -> Result<ExitCode> {
    match entry {
        Entry::Own(command) => return P::run(&Context::<P>::for_command()?, command),
        Entry::Doctor { json, brief } => {
            return doctor::run(&Context::<P>::for_command()?, json, brief);
        }
        Entry::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command_line::<P>(), P::MANIFEST.name, &mut script);
            io::stdout().write_all(&script)?;
        }
        Entry::Hook => hooks::answer::<P>(),
        Entry::Mod { held: false } => mods::answer_once::<P>()?,
        Entry::Mod { held: true } => mods::answer_each_line::<P>()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn input_limit<P: Plugin>() -> u64 {
    if P::IS_GUARD { GUARD_INPUT_LIMIT } else { stdin::INPUT_LIMIT }
}

fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let payload = match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => return outcome,
        Err(payload) => payload,
    };
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let literal = payload.downcast_ref::<&str>().copied();
    Err(anyhow!("a bug in Keel, please report it: {}", formatted.or(literal).unwrap_or("panic")))
}
