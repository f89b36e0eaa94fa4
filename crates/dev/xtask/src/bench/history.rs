//! Usage reports beside whichever of their peers are on PATH.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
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

struct Job {
    name: String,
    program: PathBuf,
    arguments: &'static [&'static str],
    /// Whatever any program stored is removed first.
    is_first: bool,
}

pub fn run(bench: &Bench) -> Result<()> {
    for (name, bytes, requests) in [
        ("1 GB", 1_000_000_000, 100),
        ("100 MB", 100_000_000, 100),
        ("Small files", 500_000_000, 1),
    ] {
        let sandbox = Sandbox::new();
        let mut history = History::new(&sandbox.home.join(".claude"), 1);
        history.grow(bytes, requests);
        let report = sandbox.keel("usage-band", REPORT).run().json();
        ensure!(reported(&report) == history.truth, "the report on {name} is wrong");
        let requests: u64 = history.truth.values().map(|totals| totals[0]).sum();
        compare(&format!("{name}: {} logs, {requests} requests", history.files.len()), sandbox)?;
    }
    #[cfg(unix)]
    if let Some(home) = &bench.history {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(
            home.canonicalize()?.join(".claude/projects"),
            sandbox.home.join(".claude/projects"),
        )?;
        compare("The given history", sandbox)?;
    }
    Ok(())
}

fn compare(title: &str, mut sandbox: Sandbox) -> Result<()> {
    sandbox.set("TOKSCALE_PRICING_CACHE_ONLY", "1");
    let job = |name: &str, program: &Path, arguments, is_first| Job {
        name: name.into(),
        program: program.into(),
        arguments,
        is_first,
    };
    let keel = workspace::binary("usage-band");
    let mut jobs = vec![
        job("`report`, first run", &keel, REPORT, true),
        job("`report`, repeated", &keel, REPORT, false),
        job("`why 7d`", &keel, &["why", "7d"], false),
        job(
            "`cat`",
            "sh".as_ref(),
            &["-c", "find ~/.claude/projects/ -name '*.jsonl' -exec cat {} +"],
            false,
        ),
    ];
    for (name, arguments) in PEERS {
        let Ok(program) = which::which(name) else { continue };
        jobs.push(job(name, &program, arguments, true));
        jobs.extend(
            (name == "tokscale").then(|| job("tokscale, repeated", &program, arguments, false)),
        );
    }

    let mut samples = vec![Vec::new(); jobs.len()];
    for _ in 0..ROUNDS {
        for (job, samples) in jobs.iter().zip(&mut samples) {
            for stored in [".claude/keel", ".config", ".cache"].iter().filter(|_| job.is_first) {
                let _ = fs::remove_dir_all(sandbox.home.join(stored));
            }
            samples.push(measure(&sandbox, job)?);
        }
    }
    let median = |samples: &Vec<[f64; 3]>| {
        [0, 1, 2].map(|figure| {
            let mut values: Vec<_> = samples.iter().map(|sample| sample[figure]).collect();
            values.sort_by(f64::total_cmp);
            values[ROUNDS / 2]
        })
    };
    let medians: Vec<_> = samples.iter().map(median).collect();
    let aiburn = jobs.iter().position(|job| job.name == "aiburn").map(|index| medians[index][1]);
    println!(
        "\n| {title} | Wall ms | CPU ms | CPU, of aiburn's | Peak MB |\n|---|--:|--:|--:|--:|"
    );
    for (job, [wall, cpu, peak]) in jobs.iter().zip(medians) {
        let ratio =
            aiburn.map_or("needs aiburn".to_owned(), |aiburn| format!("{:.3}", cpu / aiburn));
        println!("| {} | {wall:.0} | {cpu:.0} | {ratio} | {peak:.0} |", job.name);
    }
    Ok(())
}

/// Wall and CPU milliseconds from bash, whose clock is finer, and megabytes from GNU time.
fn measure(sandbox: &Sandbox, job: &Job) -> Result<[f64; 3]> {
    let script = r#"TIMEFORMAT='%R %U %S'; time "$@" >/dev/null"#;
    let mut timed = sandbox.command("bash");
    timed
        .args(["-c", script, "bash"])
        .arg(which::which("time").context("this needs GNU time")?)
        .args(["-f", "%M"]);
    let ran = timed.arg(&job.program).args(job.arguments).run();
    ensure!(ran.code == Some(0), "{}: {}", job.name, ran.stderr);
    let figures: Vec<f64> =
        ran.stderr.split_whitespace().rev().take(4).flat_map(str::parse).collect();
    let [system, user, wall, kilobytes] = figures[..] else {
        anyhow::bail!("{}: no figures", job.name)
    };
    Ok([1_000.0 * wall, 1_000.0 * (user + system), kilobytes / 1_024.0])
}
