//! The time and memory that whole jobs take, beside another program's.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use harness::{Run, Sandbox};

const ROUNDS: usize = 15;
/// The folders in which the programs keep what they have worked out.
const STORES: [&str; 3] = [".claude/keel", ".config", ".cache"];

pub struct Job {
    pub name: &'static str,
    pub program: PathBuf,
    pub arguments: &'static [&'static str],
    pub start: Start,
}

#[derive(PartialEq)]
pub enum Start {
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

/// Prints a table, with each job's CPU time as a share of that of the job named `peer`.
pub fn compare(title: &str, sandbox: &Sandbox, jobs: &[Job], peer: &str) -> Result<()> {
    let mut samples: Vec<Vec<Cost>> = jobs.iter().map(|_| Vec::new()).collect();
    for _ in 0..ROUNDS {
        for (job, samples) in jobs.iter().zip(&mut samples) {
            samples.push(measure(sandbox, job)?);
        }
    }
    let medians: Vec<_> = samples.iter().map(|samples| median(samples)).collect();
    let peers_row = jobs.iter().position(|job| job.name == peer);

    println!("\n| {title} | Wall ms | CPU ms | CPU, of {peer}'s | Peak MB |");
    println!("|---|--:|--:|--:|--:|");
    for (job, Cost { wall_ms, cpu_ms, peak_megabytes }) in jobs.iter().zip(&medians) {
        let ratio = match peers_row {
            Some(index) => format!("{:.3}", cpu_ms / medians[index].cpu_ms),
            None => format!("needs {peer}"),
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
