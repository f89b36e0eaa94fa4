//! One way to call any agent CLI and get its answer.

#![warn(missing_docs)]

mod adapter;
mod answer;
mod job;
mod paths;
mod pushes;
mod report;
mod resumed;
mod scratch;
mod supervise;
mod survey;
mod template;
mod workspace;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use base::Machine;
use serde_json::json;

use crate::adapter::Adapter;
pub use crate::adapter::installed_builder;
use crate::job::{Job, Mode};
use crate::report::{FAILURE_EXIT, Report, TIMEOUT_EXIT, USAGE_EXIT};

const DEFAULT_TIMEOUT_SECONDS: u64 = 900;

/// Run another vendor's agent CLI, and print only its answer
#[derive(Debug, clap::Parser)]
#[command(name = "agentcall", version, arg_required_else_help = true)]
#[command(override_usage = "agentcall AGENT [OPTIONS] [PROMPT]...\n       \
                            agentcall --list | --probe [AGENT]... | --new NAME")]
pub struct Arguments {
    /// One of those that --list shows
    #[arg(required_unless_present = "action")]
    agent: Option<String>,
    /// The task. Piped input is added after it
    prompt: Vec<String>,
    /// The folder to work in
    #[arg(short, long, default_value = ".")]
    dir: PathBuf,
    /// [default: ro, or rw with --worktree]
    #[arg(short, long)]
    mode: Option<Mode>,
    /// The agent's own name for a model
    #[arg(short = 'M', long)]
    model: Option<String>,
    /// Work in a new git worktree of HEAD, and report the diff on stderr
    #[arg(long)]
    worktree: bool,
    /// Seconds until the job is ended, or 0 for never [default: AGENTCALL_TIMEOUT, or 900]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print the command instead of running it
    #[arg(long)]
    print_command: bool,
    /// List the agents
    #[arg(long, group = "action")]
    list: bool,
    /// Check that agents are installed and signed in
    #[arg(long, group = "action", value_name = "AGENT", num_args = 0..)]
    probe: Option<Vec<String>>,
    /// Start a file that adds or overrides an agent
    #[arg(long, group = "action", value_name = "NAME")]
    new: Option<String>,
}

/// Does what the command line asks, and prints the outcome.
///
/// The exit code is 0 on success, 1 if the job failed, 2 for a mistake in the call, 124 after a
/// timeout, and 128 plus the signal's number after a cancellation.
pub fn run(arguments: &Arguments) -> ExitCode {
    scratch::sweep();
    let exit_code = dispatch(arguments).or_else(|error| {
        let agent = arguments.agent.as_deref().unwrap_or_default();
        let exit_code = match error.downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(io::ErrorKind::TimedOut) => TIMEOUT_EXIT,
            _ => USAGE_EXIT,
        };
        show(&Report::failure(agent, exit_code, format!("{error:#}")), arguments)
    });
    exit_code.unwrap_or(FAILURE_EXIT.into())
}

fn dispatch(arguments: &Arguments) -> Result<ExitCode> {
    let machine = &Machine::read()?;
    let timeout = timeout(machine, arguments)?;
    if let Some(name) = &arguments.new {
        return print(&adapter::create(machine, name)?.display().to_string());
    }
    if arguments.list || arguments.probe.is_some() {
        return print(&survey(machine, arguments, timeout)?);
    }
    let job = job(machine, arguments, timeout)?;
    if arguments.print_command || machine.variable("AGENTCALL_DRY").is_some() {
        return print(&dry_run(job, arguments)?);
    }
    job.check()?;
    supervise::catch_signals()?;
    show(&job.run(), arguments)
}

fn timeout(machine: &Machine, arguments: &Arguments) -> Result<Duration> {
    let seconds = if let Some(seconds) = arguments.timeout {
        seconds
    } else if let Some(text) = machine.variable("AGENTCALL_TIMEOUT") {
        let parsed = text.trim().trim_end_matches('s').parse();
        parsed
            .with_context(|| format!("AGENTCALL_TIMEOUT is {text:?}, but must be whole seconds"))?
    } else {
        DEFAULT_TIMEOUT_SECONDS
    };
    Ok(if seconds == 0 { Duration::MAX } else { Duration::from_secs(seconds) })
}

/// Returns the output of `--list` or `--probe`.
fn survey(machine: &Machine, arguments: &Arguments, timeout: Duration) -> Result<String> {
    let mut names = arguments.probe.clone().unwrap_or_default();
    // A name that was typed wrongly is a mistake in the call, not a broken agent.
    for name in &names {
        Adapter::load(machine, name)?;
    }
    if names.is_empty() {
        names = adapter::names(machine);
    }
    supervise::catch_signals()?;
    let rows = if arguments.list {
        survey::list(machine, &names)
    } else {
        survey::probe(machine, &names, timeout)
    };
    if arguments.json {
        return Ok(json!(rows).to_string());
    }
    let lines: Vec<_> = rows.iter().map(survey::Row::line).collect();
    Ok(lines.join("\n"))
}

fn job<'a>(machine: &'a Machine, arguments: &'a Arguments, timeout: Duration) -> Result<Job<'a>> {
    let name = arguments.agent.as_deref().unwrap_or_default();
    let dir = machine.expand_home(&arguments.dir);
    ensure!(dir.is_dir(), "{} is not a folder", dir.display());
    let default_mode = if arguments.worktree { Mode::Rw } else { Mode::Ro };
    let mut job = Job {
        machine,
        name,
        adapter: Adapter::load(machine, name)?,
        dir: base::path::real_path(&dir)?,
        mode: arguments.mode.unwrap_or(default_mode),
        model: arguments.model.as_deref(),
        prompt: arguments.prompt.join(" "),
        in_worktree: arguments.worktree,
        timeout,
    };
    if job.needs_prompt() && !arguments.print_command && !io::stdin().is_terminal() {
        let start = Instant::now();
        let piped = input::stdin::text_within("agentcall", timeout).context("cannot read stdin")?;
        // The timeout is for the whole call. Whole seconds keep its message plain.
        job.timeout = timeout.saturating_sub(Duration::from_secs(start.elapsed().as_secs()));
        if !job.prompt.is_empty() && !piped.is_empty() {
            job.prompt.push_str("\n\n");
        }
        job.prompt.push_str(&piped);
    }
    Ok(job)
}

/// Returns the command that the job would run.
fn dry_run(mut job: Job, arguments: &Arguments) -> Result<String> {
    let line = job.command_line();
    // A dry run needs no prompt, but must pass every other check.
    if job.prompt.is_empty() {
        job.prompt = "PROMPT".to_owned();
    }
    job.check()?;
    Ok(if arguments.json { json!({"command": line}).to_string() } else { line })
}

fn print(output: &str) -> Result<ExitCode> {
    writeln!(io::stdout(), "{output}")?;
    Ok(ExitCode::SUCCESS)
}

fn show(report: &Report, arguments: &Arguments) -> Result<ExitCode> {
    if arguments.json {
        report.print_json()?;
    } else {
        report.print_text()?;
    }
    Ok(report.exit_code.into())
}
