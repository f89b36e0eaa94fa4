//! One way to call any agent CLI and get its answer.

mod adapter;
mod answer;
mod job;
mod pushes;
mod scratch;
mod supervise;
mod survey;
mod template;
mod workspace;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base::{Machine, text};
use serde_json::json;

use crate::adapter::Adapter;
pub use crate::adapter::installed_builder;
use crate::job::{Job, Mode, Report};

const USAGE_EXIT: u8 = 2;
const DEFAULT_TIMEOUT_SECONDS: u64 = 900;

/// Run another vendor's agent CLI, and print only its answer
#[derive(Debug, clap::Parser)]
#[command(name = "agentcall", version, arg_required_else_help = true)]
#[command(
    override_usage = "agentcall AGENT [OPTIONS] [PROMPT]...\n       agentcall --list | --probe [AGENT]... | --new NAME"
)]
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

pub fn run(arguments: &Arguments) -> ExitCode {
    scratch::sweep();
    let exit_code =
        Machine::read().and_then(|machine| dispatch(&machine, arguments)).or_else(|error| {
            let agent = arguments.agent.as_deref().unwrap_or_default();
            show(&Report::failure(agent, USAGE_EXIT, format!("{error:#}")), arguments.json)
        });
    ExitCode::from(exit_code.unwrap_or(1))
}

fn dispatch(machine: &Machine, arguments: &Arguments) -> Result<u8> {
    let timeout = timeout(machine, arguments)?;
    let output = if let Some(name) = &arguments.new {
        adapter::create(machine, name)?.display().to_string()
    } else if arguments.list || arguments.probe.is_some() {
        let named = arguments.probe.clone().filter(|names| !names.is_empty());
        named.iter().flatten().try_for_each(|name| Adapter::load(machine, name).map(drop))?;
        let names = named.unwrap_or_else(|| adapter::names(machine));
        supervise::catch_signals()?;
        let rows = if arguments.list {
            survey::list(machine, &names)
        } else {
            survey::probe(machine, &names, timeout)
        };
        if arguments.json {
            json!(rows).to_string()
        } else {
            rows.iter().map(survey::Row::line).collect::<Vec<_>>().join("\n")
        }
    } else {
        let job = job(machine, arguments, timeout)?;
        if !arguments.print_command && machine.variable("AGENTCALL_DRY").is_none() {
            job.check()?;
            supervise::catch_signals()?;
            return show(&job.run(), arguments.json);
        }
        let line = job.command_line();
        let prompt = if job.prompt.is_empty() { "PROMPT".to_owned() } else { job.prompt.clone() };
        Job { prompt, ..job }.check()?;
        if arguments.json { json!({"command": line}).to_string() } else { line }
    };
    writeln!(io::stdout(), "{output}")?;
    Ok(0)
}

fn timeout(machine: &Machine, arguments: &Arguments) -> Result<Duration> {
    let from_variable =
        machine.variable("AGENTCALL_TIMEOUT").map(|seconds| {
            seconds.trim().trim_end_matches('s').parse().with_context(|| {
                format!("AGENTCALL_TIMEOUT is {seconds:?}, but must be whole seconds")
            })
        });
    let seconds =
        arguments.timeout.map(Ok).or(from_variable).unwrap_or(Ok(DEFAULT_TIMEOUT_SECONDS))?;
    Ok(if seconds == 0 { Duration::MAX } else { Duration::from_secs(seconds) })
}

fn job<'a>(machine: &'a Machine, arguments: &'a Arguments, timeout: Duration) -> Result<Job<'a>> {
    let name = arguments.agent.as_deref().unwrap_or_default();
    let dir = machine.expand_home(&arguments.dir);
    ensure!(dir.is_dir(), "{} is not a folder", dir.display());
    let mut job = Job {
        machine,
        name,
        adapter: Adapter::load(machine, name)?,
        dir: base::path::real_path(&dir)?,
        mode: arguments.mode.unwrap_or(if arguments.worktree { Mode::Rw } else { Mode::Ro }),
        model: arguments.model.as_deref(),
        prompt: arguments.prompt.join(" "),
        in_worktree: arguments.worktree,
        timeout,
    };
    if job.needs_prompt() && !arguments.print_command && !io::stdin().is_terminal() {
        let piped = base::stdin::read()?;
        let gap = if job.prompt.is_empty() || piped.is_empty() { "" } else { "\n\n" };
        job.prompt.extend([gap, &text::decode(&piped)]);
    }
    Ok(job)
}

fn show(report: &Report, as_json: bool) -> Result<u8> {
    if as_json {
        writeln!(io::stdout(), "{}", json!(report))?;
    } else {
        if let Some(answer) = &report.answer {
            writeln!(io::stdout(), "{}", text::for_screen(answer, &io::stdout()))?;
        }
        if let Some(worktree) = &report.worktree {
            let diff = text::for_screen(&worktree.diff, &io::stderr());
            writeln!(
                io::stderr(),
                "{diff}agentcall: these changes are in the worktree {}",
                worktree.path.display()
            )?;
        }
    }
    if let Some(error) = &report.error {
        writeln!(io::stderr(), "agentcall: {}", text::plain(error))?;
    }
    Ok(report.exit_code)
}
