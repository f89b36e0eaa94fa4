//! From a process's arguments and stdin to a plugin, and back.

use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::options::Saved;
use crate::{Context, Machine, Plugin, VERSION, doctor, hook, mods, text};

pub const INPUT_LIMIT: u64 = 64 << 20;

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
    Mod,
}

pub fn main<P: Plugin>() -> ExitCode {
    // These two skip clap: it costs start-up time, and its exit code 2 would block the user.
    let outcome = match std::env::args_os().nth(1) {
        Some(first) if first == "hook" => run::<P>(Entry::Hook),
        Some(first) if first == "mod" => run::<P>(Entry::Mod),
        _ => {
            let cli = Cli::from_arg_matches(&command_line::<P>().get_matches());
            run::<P>(cli.unwrap_or_else(|error| error.exit()).entry)
        }
    };
    exit_code::<P>(outcome)
}

/// Shows an error as one line.
pub fn exit_code<P: Plugin>(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("{}: {}", P::MANIFEST.name, text::plain(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

fn command_line<P: Plugin>() -> clap::Command {
    // The file's own name carries the version.
    let name = P::MANIFEST.name;
    Cli::<P::Command>::command().name(name).bin_name(name).version(VERSION).about(P::MANIFEST.description)
}

fn run<P: Plugin>(entry: Entry<P::Command>) -> Result<ExitCode> {
    match entry {
        Entry::Own(command) => return P::run(&Context::<P>::for_command()?, command),
        Entry::Doctor { json, brief } => return doctor::run(&Context::<P>::for_command()?, json, brief),
        Entry::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command_line::<P>(), P::MANIFEST.name, &mut script);
            io::stdout().write_all(&script)?;
        }
        Entry::Hook => {
            if let Some(reply) = answer_hook::<P>() {
                let _ = writeln!(io::stdout(), "{reply}");
            }
        }
        Entry::Mod => writeln!(io::stdout(), "{}", answer_mod::<P>()?)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn answer_hook<P: Plugin>() -> Option<String> {
    let machine = Machine::read().ok()?;
    let saved = Saved::for_hook(&machine, P::MANIFEST.name);
    let context = Context::<P>::new(machine, saved);
    if !context.enabled {
        return None;
    }
    let mut payload = Vec::new();
    let answer = catching_panics(|| {
        read_stdin_into(&mut payload)?;
        let input = hook::Input::parse(&payload).context("cannot read the hook payload")?;
        let mut reply = P::on_hook(&context, &input)?;
        if input.event == hook::Event::SessionStart {
            reply.for_person.extend(context.take_notices());
        }
        Ok(reply.encode(input.event))
    });
    answer.unwrap_or_else(|fault| {
        let (cause, payload) = (format!("{fault:#}"), String::from_utf8_lossy(&payload));
        context.tolerate::<()>(Err(fault));
        let is_skill = payload.contains("\"PreSkillShellCommand\"");
        let event = if is_skill { hook::Event::PreSkillShellCommand } else { hook::Event::PreToolUse };
        P::on_fault(&context, &payload, &cause).encode(event)
    })
}

fn answer_mod<P: Plugin>() -> Result<String> {
    let bytes = read_stdin()?;
    let request = mods::Request::parse(&bytes).context("cannot read the mod's request")?;
    ensure!(
        request.version == mods::PROTOCOL_VERSION,
        "the mod and the binary differ in version: reinstall the plugin"
    );
    let context = Context::<P>::new(Machine::read()?, Ok(Saved::from_json(&request.options)));
    let mut reply = mods::Reply::default();
    if context.enabled {
        let answer = context.tolerate(catching_panics(|| P::on_mod(&context, &request)));
        reply = answer.with_context(|| format!("stopped by a fault; run {} doctor", P::MANIFEST.name))?;
        reply.effects.extend(context.take_notices().into_iter().map(mods::Effect::Log));
        reply.effects.iter_mut().for_each(|effect| effect.drop_name(P::MANIFEST.name));
    }
    Ok(serde_json::to_string(&reply)?)
}

fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(anyhow!("a bug in Keel, please report it: {}", cause.unwrap_or("panic")))
    })
}

pub fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    read_stdin_into(&mut bytes).map(|()| bytes)
}

fn read_stdin_into(bytes: &mut Vec<u8>) -> Result<()> {
    // Untouched pages cost nothing, and growing the buffer in steps does.
    bytes.reserve(2 << 20);
    io::stdin().lock().take(INPUT_LIMIT + 1).read_to_end(bytes)?;
    ensure!(bytes.len() as u64 <= INPUT_LIMIT, "the input is larger than the limit of {} MiB", INPUT_LIMIT >> 20);
    Ok(())
}
