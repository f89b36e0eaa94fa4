//! `--list` and `--probe`: which agents there are, and which are ready.

use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use base::{Machine, text};
use serde::Serialize;

use crate::adapter::{Adapter, Status};
use crate::job::{Job, Mode};
use crate::report::{Report, last_words};
use crate::scratch::Scratch;
use crate::supervise::{self, Ending};

const PROBE_DEADLINE: Duration = Duration::from_secs(60);
const QUOTA_WORDS: [&str; 6] = ["quota", "rate limit", "usage limit", "429", "402", "credit"];
const AUTH_WORDS: [&str; 9] =
    ["auth", "login", "log in", "logged", "sign in", "api key", "api_key", "token", "401"];

/// What was found out about an agent.
struct Finding {
    status: &'static str,
    detail: String,
}

#[derive(Serialize)]
pub struct Row {
    agent: String,
    status: &'static str,
    detail: String,
}

impl Row {
    fn of(agent: &str, finding: Result<Finding>) -> Self {
        let Finding { status, detail } = finding
            .unwrap_or_else(|error| Finding { status: "broken", detail: format!("{error:#}") });
        Self { agent: agent.to_owned(), status, detail: text::plain(&detail) }
    }

    pub fn line(&self) -> String {
        format!("{:<11} {:<15} {}", self.agent, self.status, self.detail).trim_end().to_owned()
    }
}

pub fn list(machine: &Machine, names: &[String]) -> Vec<Row> {
    names.iter().map(|name| Row::of(name, describe(machine, name))).collect()
}

fn describe(machine: &Machine, name: &str) -> Result<Finding> {
    let adapter = Adapter::load(machine, name)?;
    let ro = if adapter.reads_in_a_copy() { "ro in a copy" } else { "ro in place" };
    let rw = if adapter.rw.is_some() { "rw" } else { "no rw" };
    let is_installed = adapter.find_program(machine).is_some();
    let status = if is_installed { "installed" } else { "not installed" };
    Ok(Finding { status, detail: format!("{ro}, {rw}. {}", adapter.about) })
}

/// Probes all the agents at once.
pub fn probe(machine: &Machine, names: &[String], timeout: Duration) -> Vec<Row> {
    let timeout = timeout.min(PROBE_DEADLINE);
    thread::scope(|scope| {
        let mut probes = Vec::new();
        for name in names {
            probes.push(scope.spawn(move || Row::of(name, probe_one(machine, name, timeout))));
        }
        probes.into_iter().filter_map(|probe| probe.join().ok()).collect()
    })
}

fn probe_one(machine: &Machine, name: &str, timeout: Duration) -> Result<Finding> {
    let adapter = Adapter::load(machine, name)?;
    let Some(program) = adapter.find_program(machine) else {
        return Ok(Finding { status: "not installed", detail: String::new() });
    };
    let scratch = Scratch::new()?;
    let dir = scratch.path().join("empty");
    std::fs::create_dir(&dir)?;
    if let Some(status) = &adapter.status {
        return ask_status(&adapter, status, &program, &dir, timeout);
    }
    let job = Job {
        machine,
        name,
        adapter,
        dir,
        mode: Mode::Ro,
        model: None,
        prompt: "Reply with the single word OK.".to_owned(),
        in_worktree: false,
        timeout,
    };
    Ok(judge_reply(job.run()))
}

fn ask_status(
    adapter: &Adapter,
    status: &Status,
    program: &Path,
    dir: &Path,
    timeout: Duration,
) -> Result<Finding> {
    let mut command = Command::new(program);
    command.args(&status.args).current_dir(dir);
    let finished = supervise::run(&mut command, "", timeout)?;
    let Ending::Exited(exit) = finished.ending else {
        let detail = "its status command did not finish".into();
        return Ok(Finding { status: "unclear", detail });
    };
    let said = finished.stdout + &finished.stderr;
    let says_signed_out = status.signed_out.as_ref().is_some_and(|words| said.contains(words));
    if !exit.success() || says_signed_out {
        let detail = format!("see {} {}", adapter.program, status.args.join(" "));
        return Ok(Finding { status: "needs auth", detail });
    }
    Ok(Finding { status: "ok", detail: "signed in; quota not checked".into() })
}

/// Judges the outcome of a job that asked for the word OK.
fn judge_reply(report: Report) -> Finding {
    let said = report.answer.or(report.error).unwrap_or_default();
    let word = said.trim_matches(|c: char| !c.is_alphanumeric());
    if report.ok && word.eq_ignore_ascii_case("ok") {
        return Finding { status: "ok", detail: "answered".into() };
    }
    let lower_case = said.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| lower_case.contains(word));
    let status = if mentions(&QUOTA_WORDS) {
        "quota exhausted"
    } else if mentions(&AUTH_WORDS) {
        "needs auth"
    } else {
        "unclear"
    };
    Finding { status, detail: last_words(&said) }
}
