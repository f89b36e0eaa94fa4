//! From a process's arguments and stdin to a plugin, and back.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use anyhow::{Context as _, Result, anyhow, ensure};
use base::{Machine, stdin, text};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::options::Saved;
use crate::{Context, Plugin, VERSION, doctor, hook, mods, watchdog};

/// A guard keeps less of its input, so that it stays within its memory.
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
    outcome.unwrap_or_else(|error| exit_status::<P>(Err(error)).into())
}

/// The same as a number, for [`watchdog::watch`].
pub fn exit_status<P: Plugin>(outcome: Result<u8>) -> u8 {
    outcome.unwrap_or_else(|error| {
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return 0;
        }
        eprintln!("{}: {}", P::MANIFEST.name, text::plain(&format!("{error:#}")));
        1
    })
}

fn command_line<P: Plugin>() -> clap::Command {
    // The file's own name carries the version.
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
        Entry::Hook => answer_hook::<P>(),
        Entry::Mod => answer_mod::<P>()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn answer_hook<P: Plugin>() {
    let Ok(machine) = Machine::read() else { return };
    let saved = Saved::for_hook(&machine, P::MANIFEST.name);
    let context = Context::<P>::new(machine, saved);
    if !context.enabled {
        return;
    }

    let mut payload = Vec::new();
    let read = stdin::read_into(&mut payload, input_limit::<P>());
    let parse = || hook::Input::parse(&payload).context("cannot read the hook payload");
    let input = match read.and_then(|()| catching_panics(parse)) {
        Ok(input) => input,
        Err(fault) => return print_hook_reply(reply_to_fault(&context, &payload, fault)),
    };
    let work = || {
        let reply = catching_panics(|| reply_to_hook(&context, &input));
        reply.unwrap_or_else(|fault| reply_to_fault(&context, &payload, fault))
    };
    if P::IS_GUARD {
        let stand_in = |overrun| P::on_hook_overrun(&context, &input, overrun).encode(input.event);
        watchdog::watch(context.deadline, work, stand_in, |reply| {
            print_hook_reply(reply);
            0
        });
    }
    print_hook_reply(work());
}

fn reply_to_hook<P: Plugin>(context: &Context<P>, input: &hook::Input) -> Result<Option<String>> {
    let mut reply = P::on_hook(context, input)?;
    if input.event == hook::Event::SessionStart {
        reply.for_person.extend(context.take_notices());
    }
    Ok(reply.encode(input.event))
}

fn reply_to_fault<P: Plugin>(
    context: &Context<P>,
    payload: &[u8],
    fault: anyhow::Error,
) -> Option<String> {
    let cause = format!("{fault:#}");
    context.tolerate::<()>(Err(fault));
    let payload = String::from_utf8_lossy(payload);
    let is_skill = payload.contains("\"PreSkillShellCommand\"");
    let event = if is_skill { hook::Event::PreSkillShellCommand } else { hook::Event::PreToolUse };
    P::on_fault(context, &payload, &cause).encode(event)
}

fn print_hook_reply(reply: Option<String>) {
    if let Some(reply) = reply {
        // If Claude Code has gone, there is nobody to tell.
        let _ = writeln!(io::stdout(), "{reply}");
    }
}

fn answer_mod<P: Plugin>() -> Result<()> {
    let mut bytes = Vec::new();
    stdin::read_into(&mut bytes, input_limit::<P>())?;
    let request = mods::Request::parse(&bytes).context("cannot read the mod's request")?;
    ensure!(
        request.version == mods::PROTOCOL_VERSION,
        "the mod and the binary differ in version: reinstall the plugin"
    );
    let context = Context::<P>::new(Machine::read()?, Ok(Saved::from_json(&request.options)));
    let work = || reply_to_mod(&context, &request);
    if P::IS_GUARD {
        let stand_in = |overrun| P::on_mod_overrun(&context, &request, overrun);
        watchdog::watch(context.deadline, work, stand_in, |reply| {
            exit_status::<P>(print_mod_reply(reply).map(|()| 0))
        });
    }
    print_mod_reply(work())
}

fn reply_to_mod<P: Plugin>(context: &Context<P>, request: &mods::Request) -> Result<mods::Reply> {
    if !context.enabled {
        return Ok(mods::Reply::default());
    }
    let answer = context.tolerate(catching_panics(|| P::on_mod(context, request)));
    let mut reply =
        answer.with_context(|| format!("stopped by a fault; run {} doctor", P::MANIFEST.name))?;
    reply.effects.extend(context.take_notices().into_iter().map(mods::Effect::Log));
    for effect in &mut reply.effects {
        effect.drop_name(P::MANIFEST.name);
    }
    Ok(reply)
}

fn print_mod_reply(reply: Result<mods::Reply>) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(&reply?)?)?)
}

fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let cause = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Err(anyhow!("a bug in Keel, please report it: {}", cause.unwrap_or("panic")))
    })
}

fn input_limit<P: Plugin>() -> u64 {
    if P::IS_GUARD { GUARD_INPUT_LIMIT } else { stdin::INPUT_LIMIT }
}
