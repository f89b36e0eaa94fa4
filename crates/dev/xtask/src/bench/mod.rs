//! `cargo xtask bench`: each entry point against the floor, an empty Rust program behind the same
//! launcher. Their runs alternate, so that both meet the same machine.

mod blast_radius;
mod bundle;
mod crunch;
mod delegation;
mod history;
mod memory;
mod needs_you;
mod repo_guard;
mod rotate;
mod smartzone;
mod usage_band;

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use harness::workspace::{self, succeed};
use harness::{Marketplace, Run, Sandbox};

const WARM_UP_RUNS: usize = 10;
/// For work that grows with its input. It gets fewer runs, as it may be slow.
const NO_TARGET: f64 = f64::INFINITY;
const DOCTOR: (&[&str], &str) = (&["doctor"], "Checks");
const SLOW_RUNS: usize = 15;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only this plugin's cases. `keel` times the bundle in the real Claude Code
    plugin: Option<String>,
    /// Timed runs of each case
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Time the usage reports on the transcripts under this home, too. Nothing is written there
    #[arg(long, value_name = "HOME")]
    history: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    Hook,
    Command(&'a [&'a str]),
}

struct Case<'a> {
    name: &'a str,
    entry: Entry<'a>,
    /// The most that the case may take, in floors, or [`NO_TARGET`].
    target: f64,
    /// Every run must print this, or nothing if it is empty, so that no failure is timed.
    expect: &'a str,
}

/// One plugin, and its twin whose binary is empty.
struct Bench {
    plugin: &'static str,
    real: Marketplace,
    floor: Marketplace,
    runs: usize,
    history: Option<std::path::PathBuf>,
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
    ("rotate", rotate::run),
    ("blast-radius", blast_radius::run),
    ("needs-you", needs_you::run),
];

pub fn run(arguments: &Arguments) -> Result<()> {
    workspace::use_release_binaries()?;
    if arguments.plugin.as_deref() == Some(host::MARKETPLACE) {
        return bundle::run();
    }
    let chosen = crate::catalogue::select(arguments.plugin.as_slice())?;
    let floor_binary = workspace::tools_dir().join(workspace::executable("floor"));
    std::fs::create_dir_all(workspace::tools_dir())?;
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("floor/main.rs");
    succeed(
        Command::new("rustc")
            .args(["-Copt-level=3", "-Clto", "-Cstrip=symbols", "-o"])
            .arg(&floor_binary)
            .arg(source),
    )?;

    for plugin in chosen.iter().map(crate::catalogue::Entry::name) {
        let suite = SUITES.iter().find(|(name, _)| *name == plugin);
        let (_, suite) =
            suite.with_context(|| format!("{plugin} has no benchmarks: add it to SUITES"))?;
        let scratch = Sandbox::new();
        let (real, floor) =
            (Marketplace::built(&scratch, &[plugin]), Marketplace::cloned(&scratch));
        workspace::stage(&floor_binary, &floor.plugin(plugin), plugin)?;
        println!(
            "\n| {plugin} | Median ms | Floor ms | Ratio | Target | Peak MB |\n|---|--:|--:|--:|--:|--:|"
        );
        suite(&Bench {
            plugin,
            real,
            floor,
            runs: arguments.runs.into(),
            history: arguments.history.clone(),
            _scratch: scratch,
        })?;
    }
    if arguments.plugin.is_none() { bundle::run() } else { Ok(()) }
}

impl Bench {
    /// Prints a row for each command, given as its arguments and what it must print.
    fn commands(
        &self,
        sandbox: &Sandbox,
        detail: &str,
        commands: &[(&[&str], &str)],
    ) -> Result<()> {
        commands.iter().try_for_each(|&(arguments, expect)| {
            let words = arguments.iter().take_while(|word| !word.contains([' ', '/']));
            let name = format!("`{}`{detail}", Vec::from_iter(words.copied()).join(" "));
            self.time(
                sandbox,
                &Case { name: &name, entry: Entry::Command(arguments), target: NO_TARGET, expect },
                |_| String::new(),
            )
        })
    }

    /// Prints one row. `input` gives the stdin of each run, and may change the sandbox first.
    fn time(
        &self,
        sandbox: &Sandbox,
        case: &Case,
        mut input: impl FnMut(usize) -> String,
    ) -> Result<()> {
        let [mut real, mut floor] = [&self.real, &self.floor].map(|marketplace| match case.entry {
            Entry::Hook => marketplace.hook(sandbox, self.plugin),
            Entry::Command(arguments) => marketplace.command(sandbox, self.plugin, arguments),
        });
        let (mut times, mut floors) = (Vec::new(), Vec::new());
        let runs = if case.target == NO_TARGET { self.runs.min(SLOW_RUNS) } else { self.runs };
        for run in 0..WARM_UP_RUNS + runs {
            let stdin = input(run);
            floors.push(time_once(&mut floor, &stdin)?.0);
            let (time, output) = time_once(&mut real, &stdin)?;
            let is_expected =
                output.contains(case.expect) && output.is_empty() == case.expect.is_empty();
            ensure!(
                is_expected || run < WARM_UP_RUNS,
                "{}: expected {:?}, got {output:?}",
                case.name,
                case.expect
            );
            times.push(time);
        }
        let [time, floor] = [times, floors].map(|mut times| median_ms(&mut times[WARM_UP_RUNS..]));
        let (name, ratio, target) = (case.name, time / floor, case.target);
        let verdict = if ratio > target { " **missed**" } else { "" };
        let target = if target == NO_TARGET { "none".to_owned() } else { target.to_string() };
        let peak = peak_megabytes(sandbox, &real, &input(WARM_UP_RUNS + self.runs));
        println!("| {name} | {time:.2} | {floor:.2} | {ratio:.2} | {target}{verdict} | {peak} |");
        Ok(())
    }
}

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

/// From GNU time, because a child of this process would inherit this process's high-water mark.
fn peak_megabytes(sandbox: &Sandbox, command: &Command, stdin: &str) -> String {
    let kilobytes = which::which("time").ok().and_then(|time| {
        let mut timed = sandbox.command(time);
        timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
        timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        timed.feed(stdin).stderr.lines().last()?.parse::<f64>().ok()
    });
    kilobytes.map_or("needs GNU time".to_owned(), |kilobytes| format!("{:.1}", kilobytes / 1_024.0))
}
