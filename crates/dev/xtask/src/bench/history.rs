//! Usage reports beside whichever of their peers are on PATH.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use harness::history::{History, reported};
use harness::{Run, Sandbox, workspace};

use super::Bench;

const ROUNDS: usize = 5;
const REPORT: &[&str] = &["report", "daily", "--json", "--timezone", "UTC"];
const PEERS: [(&str, &[&str]); 3] = [
    ("aiburn", &["daily", "--claude", "--json"]),
    ("ccusage", &["claude", "daily", "--offline", "--json", "-z", "UTC"]),
    ("tokscale", &["graph", "-c", "claude", "--no-spinner"]),
];
/// The folders in which the programs keep what they have worked out.
const STORES: [&str; 3] = [".claude/keel", ".config", ".cache"];

struct Job {
    name: &'static str,
    program: PathBuf,
    arguments: &'static [&'static str],
    start: Start,
}

#[derive(PartialEq)]
enum Start {
    /// Whatever any program stored is removed first.
    Cold,
    /// The job finds what the jobs before it stored.
    Warm,
}

struct Cost {
    wall_ms: f64,
    cpu_ms: f64,
    peak_megabytes: f64,
}

pub fn run(bench: &Bench) -> Result<()> {
    compare_on_invented("1 GB", 1_000_000_000, 100)?;
    compare_on_invented("100 MB", 100_000_000, 100)?;
    compare_on_invented("Small files", 500_000_000, 1)?;
    #[cfg(unix)]
    if let Some(home) = &bench.history {
        let sandbox = Sandbox::new();
        let transcripts = home.canonicalize()?.join(".claude/projects");
        std::os::unix::fs::symlink(transcripts, sandbox.home.join(".claude/projects"))?;
        compare("The given history", sandbox)?;
    }
    Ok(())
}

fn compare_on_invented(name: &str, bytes: u64, requests_per_session: u64) -> Result<()> {
    let sandbox = Sandbox::new();
    let mut history = History::new(&sandbox.home.join(".claude"), 1);
    history.grow(bytes, requests_per_session);
    let report = sandbox.keel("usage-band", REPORT).run().json();
    ensure!(reported(&report) == history.truth, "the report on {name} is wrong");
    let requests: u64 = history.truth.values().map(|[requests, ..]| requests).sum();
    compare(&format!("{name}: {} logs, {requests} requests", history.files.len()), sandbox)
}

fn jobs() -> Vec<Job> {
    let keel = |name, arguments, start| Job {
        name,
        program: workspace::binary("usage-band"),
        arguments,
        start,
    };
    let read_all = &["-c", "find ~/.claude/projects/ -name '*.jsonl' -exec cat {} +"];
    let mut jobs = vec![
        keel("`report`, first run", REPORT, Start::Cold),
        keel("`report`, repeated", REPORT, Start::Warm),
        keel("`why 7d`", &["why", "7d"], Start::Warm),
        Job { name: "`cat`", program: "sh".into(), arguments: read_all, start: Start::Warm },
    ];
    for (name, arguments) in PEERS {
        let Ok(program) = which::which(name) else { continue };
        jobs.push(Job { name, program: program.clone(), arguments, start: Start::Cold });
        if name == "tokscale" {
            jobs.push(Job { name: "tokscale, repeated", program, arguments, start: Start::Warm });
        }
    }
    jobs
}

fn compare(title: &str, mut sandbox: Sandbox) -> Result<()> {
    sandbox.set("TOKSCALE_PRICING_CACHE_ONLY", "1");
    let jobs = jobs();
    let mut samples: Vec<Vec<Cost>> = jobs.iter().map(|_| Vec::new()).collect();
    for _ in 0..ROUNDS {
        for (job, samples) in jobs.iter().zip(&mut samples) {
            samples.push(measure(&sandbox, job)?);
        }
    }
    let medians: Vec<_> = samples.iter().map(|samples| median(samples)).collect();
    let aiburn = jobs.iter().position(|job| job.name == "aiburn");

    println!("\n| {title} | Wall ms | CPU ms | CPU, of aiburn's | Peak MB |");
    println!("|---|--:|--:|--:|--:|");
    for (job, Cost { wall_ms, cpu_ms, peak_megabytes }) in jobs.iter().zip(&medians) {
        let ratio = match aiburn {
            Some(index) => format!("{:.3}", cpu_ms / medians[index].cpu_ms),
            None => "needs aiburn".to_owned(),
        };
        println!("| {} | {wall_ms:.0} | {cpu_ms:.0} | {ratio} | {peak_megabytes:.0} |", job.name);
    }
    Ok(())
}

/// Takes the median of each figure on its own.
fn median(samples: &[Cost]) -> Cost {
    let median_of = |figure: fn(&Cost) -> f64| {
        let mut values: Vec<_> = samples.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Cost {
        wall_ms: median_of(|cost| cost.wall_ms),
        cpu_ms: median_of(|cost| cost.cpu_ms),
        peak_megabytes: median_of(|cost| cost.peak_megabytes),
    }
}

/// The memory comes from GNU time, but the times come from bash, whose clock is finer.
fn measure(sandbox: &Sandbox, job: &Job) -> Result<Cost> {
    if job.start == Start::Cold {
        for store in STORES {
            let _ = fs::remove_dir_all(sandbox.home.join(store));
        }
    }
    let gnu_time = which::which("time").context("this needs GNU time")?;
    let script = r#"TIMEFORMAT='%R %U %S'; time "$@" >/dev/null"#;
    let mut timed = sandbox.command("bash");
    timed.args(["-c", script, "bash"]).arg(gnu_time).args(["-f", "%M"]);
    let ran = timed.arg(&job.program).args(job.arguments).run();
    ensure!(ran.code == Some(0), "{}: {}", job.name, ran.stderr);
    let figures: Vec<f64> =
        ran.stderr.split_whitespace().rev().take(4).flat_map(str::parse).collect();
    let [system, user, wall, kilobytes] = figures[..] else { bail!("{}: no figures", job.name) };
    Ok(Cost {
        wall_ms: 1_000.0 * wall,
        cpu_ms: 1_000.0 * (user + system),
        peak_megabytes: kilobytes / 1_024.0,
    })
}
