//! `cargo xtask bench`: each entry point against the floor, an empty Rust program behind the same
//! launcher. Their runs alternate, so that both meet the same machine.

mod blast_radius;
mod bundle;
mod crunch;
mod delegation;
mod held;
mod history;
mod memory;
mod needs_you;
mod peers;
mod pr_tracker;
mod repo_guard;
mod rotate;
mod secret_guard;
mod shell_undo;
mod smartzone;
mod usage_band;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use harness::workspace::{self, succeed};
use harness::{Marketplace, Run, Sandbox, samples};
use serde_json::json;

const WARM_UP_RUNS: usize = 10;
/// The target of work that grows with its input. Such work may be slow, so it gets fewer runs.
const NO_TARGET: f64 = f64::INFINITY;
const RUNS_WITHOUT_TARGET: usize = 15;
const DOCTOR: (&[&str], &str) = (&["doctor"], "Checks");

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only this plugin's cases. `keel` times the bundle in the real Claude Code
    plugin: Option<String>,
    /// Time the binaries in this folder, such as target/from-source, and build none
    #[arg(long, value_name = "FOLDER")]
    binaries: Option<PathBuf>,
    /// Timed runs of each case
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Time the usage reports on the transcripts under this home, too. Nothing is written there
    #[arg(long, value_name = "HOME")]
    history: Option<PathBuf>,
    /// Time shell-undo in this git repository too. It writes and removes one file there
    #[arg(long, value_name = "FOLDER")]
    project: Vec<PathBuf>,
}

/// How a plugin is started.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Hook,
    Command(&'a [&'a str]),
}

/// One row of a table.
struct Case<'a> {
    name: &'a str,
    entry: Entry<'a>,
    /// The most that the case may take, in floors, or [`NO_TARGET`].
    target: f64,
    /// Every run must print this, or nothing if it is empty, so that no failure is timed.
    expect: &'a str,
}

impl<'a> Case<'a> {
    /// Returns a case for a hook that must print nothing.
    fn hook(name: &'a str, target: f64) -> Self {
        Self { name, entry: Entry::Hook, target, expect: "" }
    }

    fn command(name: &'a str, arguments: &'a [&'a str], target: f64) -> Self {
        Self { name, entry: Entry::Command(arguments), target, expect: "" }
    }

    fn printing(self, expect: &'a str) -> Self {
        Self { expect, ..self }
    }

    fn accepts(&self, output: &str) -> bool {
        if self.expect.is_empty() { output.is_empty() } else { output.contains(self.expect) }
    }
}

/// One plugin, and its twin whose binary is empty.
struct Bench {
    plugin: &'static str,
    real: Marketplace,
    floor: Marketplace,
    runs: usize,
    history: Option<PathBuf>,
    projects: Vec<PathBuf>,
    _scratch: Sandbox,
}

type Suite = fn(&Bench) -> Result<()>;
const SUITES: &[(&str, Suite)] = &[
    ("usage-band", usage_band::run),
    ("smartzone", smartzone::run),
    ("repo-guard", repo_guard::run),
    ("memory", memory::run),
    ("delegation", delegation::run),
    ("crunch", crunch::run),
    ("shell-undo", shell_undo::run),
    ("rotate", rotate::run),
    ("blast-radius", blast_radius::run),
    ("needs-you", needs_you::run),
    ("pr-tracker", pr_tracker::run),
    ("secret-guard", secret_guard::run),
];

pub fn run(arguments: &Arguments) -> Result<()> {
    match &arguments.binaries {
        Some(folder) => workspace::use_binaries(folder.canonicalize()?)?,
        None => workspace::use_release_binaries()?,
    }
    if arguments.plugin.as_deref() == Some(host::MARKETPLACE) {
        return bundle::run();
    }
    let chosen = crate::catalogue::select(arguments.plugin.as_slice())?;
    let floor_binary = build_floor()?;
    for plugin in chosen.iter().map(crate::catalogue::Entry::name) {
        let Some((_, suite)) = SUITES.iter().find(|(name, _)| *name == plugin) else {
            bail!("{plugin} has no benchmarks: add it to SUITES");
        };
        let bench = Bench::new(plugin, &floor_binary, arguments)?;
        println!("\n| {plugin} | Median ms | Floor ms | Ratio | Target | Peak MB |");
        println!("|---|--:|--:|--:|--:|--:|");
        suite(&bench)?;
    }
    if arguments.plugin.is_none() {
        bundle::run()?;
    }
    Ok(())
}

fn build_floor() -> Result<PathBuf> {
    let binary = workspace::tools_dir().join(workspace::executable("floor"));
    std::fs::create_dir_all(workspace::tools_dir())?;
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("floor/main.rs");
    let flags = ["-Copt-level=3", "-Clto", "-Cstrip=symbols", "-o"];
    succeed(Command::new("rustc").args(flags).arg(&binary).arg(source))?;
    Ok(binary)
}

impl Bench {
    fn new(plugin: &'static str, floor_binary: &Path, arguments: &Arguments) -> Result<Self> {
        let scratch = Sandbox::new();
        let real = Marketplace::built(&scratch, &[plugin]);
        let floor = Marketplace::cloned(&scratch);
        workspace::stage(floor_binary, &floor.plugin(plugin), plugin)?;
        let history = arguments.history.clone();
        let projects = arguments.project.clone();
        Ok(Self {
            plugin,
            real,
            floor,
            runs: arguments.runs.into(),
            history,
            projects,
            _scratch: scratch,
        })
    }

    /// Prints a row for each command, given as its arguments and what it must print.
    fn commands(
        &self,
        sandbox: &Sandbox,
        detail: &str,
        commands: &[(&[&str], &str)],
    ) -> Result<()> {
        for (arguments, expect) in commands {
            // A row's name stops at the first argument that is a sentence or a path.
            let words: Vec<_> =
                arguments.iter().copied().take_while(|word| !word.contains([' ', '/'])).collect();
            let name = format!("`{}`{detail}", words.join(" "));
            self.time(sandbox, &Case::command(&name, arguments, NO_TARGET).printing(expect), "")?;
        }
        Ok(())
    }

    /// Prints the row of a SessionStart hook that has nothing to say.
    fn session_start(&self, sandbox: &Sandbox) -> Result<()> {
        self.time(sandbox, &Case::hook("SessionStart hook", 1.5), &startup(sandbox))
    }

    /// Prints one row, giving every run the same stdin.
    fn time(&self, sandbox: &Sandbox, case: &Case, stdin: &str) -> Result<()> {
        self.time_with(sandbox, case, |_| stdin.to_owned())
    }

    /// Prints one row. `input` gives the stdin of each run, and may change the sandbox first.
    fn time_with(
        &self,
        sandbox: &Sandbox,
        case: &Case,
        mut input: impl FnMut(usize) -> String,
    ) -> Result<()> {
        let Case { name, entry, target, expect } = *case;
        let command_in = |marketplace: &Marketplace| match entry {
            Entry::Hook => marketplace.hook(sandbox, self.plugin),
            Entry::Command(arguments) => marketplace.command(sandbox, self.plugin, arguments),
        };
        let mut real = command_in(&self.real);
        let mut floor = command_in(&self.floor);
        let mut real_times = Vec::new();
        let mut floor_times = Vec::new();
        let runs = if target == NO_TARGET { self.runs.min(RUNS_WITHOUT_TARGET) } else { self.runs };
        for run in 0..WARM_UP_RUNS + runs {
            let stdin = input(run);
            let (floor_time, _) = time_once(&mut floor, &stdin)?;
            let (real_time, output) = time_once(&mut real, &stdin)?;
            if run >= WARM_UP_RUNS {
                ensure!(case.accepts(&output), "{name}: expected {expect:?}, got {output:?}");
                floor_times.push(floor_time);
                real_times.push(real_time);
            }
        }

        let time = median_ms(&mut real_times);
        let floor = median_ms(&mut floor_times);
        let ratio = time / floor;
        let target = target_cell(ratio, target);
        let peak = match peak_megabytes(sandbox, &real, &input(WARM_UP_RUNS + self.runs)) {
            Some(megabytes) => format!("{megabytes:.1}"),
            None => "needs GNU time".to_owned(),
        };
        println!("| {name} | {time:.2} | {floor:.2} | {ratio:.2} | {target} | {peak} |");
        Ok(())
    }
}

fn target_cell(ratio: f64, target: f64) -> String {
    if target == NO_TARGET {
        "none".to_owned()
    } else if ratio > target {
        format!("{target} **missed**")
    } else {
        target.to_string()
    }
}

/// Returns the payload of a new session's SessionStart hook.
fn startup(sandbox: &Sandbox) -> String {
    samples::hook("SessionStart", sandbox, json!({"source": "startup"})).to_string()
}

/// Returns text that needs escaping in JSON. 33,000 lines make about a megabyte there.
fn file_text(lines: usize) -> String {
    "A line of a file, \"quoted\".\n".repeat(lines)
}

/// Returns about this many bytes of a web server's log, with ids and hashes but no credential.
fn log_text(bytes: usize) -> String {
    let mut text = String::with_capacity(bytes);
    let mut number = 0_u64;
    while text.len() < bytes {
        number += 1;
        let id = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let route =
            ["orders", "auth/refresh", "users/me", "search?q=keyboard"][number as usize % 4];
        let time = format!("2026-03-01T12:{:02}:{:02}Z", number / 60 % 60, number % 60);
        text +=
            &format!("{time} INFO GET /api/{route} 200 request_id={id:016x} took {}ms\n", id % 900);
    }
    text
}

/// Returns how long the command took, and its stdout.
fn time_once(command: &mut Command, stdin: &str) -> Result<(Duration, String)> {
    let start = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    // The floor exits without reading.
    let _ = child.stdin.take().context("no stdin")?.write_all(stdin.as_bytes());
    let mut output = String::new();
    child.stdout.take().context("no stdout")?.read_to_string(&mut output)?;
    child.wait()?;
    Ok((start.elapsed(), output))
}

fn median_ms(times: &mut [Duration]) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1_000.0
}

/// Asks GNU time, because a child of this process would inherit this process's high-water mark.
fn peak_megabytes(sandbox: &Sandbox, command: &Command, stdin: &str) -> Option<f64> {
    let mut timed = sandbox.command(which::which("time").ok()?);
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
    timed.current_dir(command.get_current_dir()?);
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            timed.env(name, value);
        }
    }
    let kilobytes: f64 = timed.feed(stdin).stderr.lines().last()?.parse().ok()?;
    Some(kilobytes / 1_024.0)
}
