//! `--list` and `--probe`: which agents there are, and which are ready.

use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use base::{Machine, text};
use serde::Serialize;

use crate::adapter::Adapter;
use crate::job::{Job, Mode, last_words};
use crate::scratch::Scratch;
use crate::supervise::{self, Ending};

const PROBE_DEADLINE: Duration = Duration::from_secs(60);
const QUOTA_WORDS: [&str; 6] = ["quota", "rate limit", "usage limit", "429", "402", "credit"];
const AUTH_WORDS: [&str; 9] =
    ["auth", "login", "log in", "logged", "sign in", "api key", "api_key", "token", "401"];

#[derive(Serialize)]
pub struct Row {
    agent: String,
    pub status: &'static str,
    detail: String,
}

impl Row {
    fn of(agent: &str, found: Result<(&'static str, String)>) -> Self {
        let (status, detail) = found.unwrap_or_else(|error| ("broken", format!("{error:#}")));
        Self { agent: agent.to_owned(), status, detail: text::plain(&detail) }
    }

    pub fn line(&self) -> String {
        format!("{:<11} {:<15} {}", self.agent, self.status, self.detail).trim_end().to_owned()
    }
}

pub fn list(machine: &Machine, names: &[String]) -> Vec<Row> {
    let describe = |adapter: Adapter| {
        let ro = if adapter.reads_in_a_copy() { "ro in a copy" } else { "ro in place" };
        let rw = if adapter.rw.is_some() { "rw" } else { "no rw" };
        let status =
            if adapter.find_program(machine).is_some() { "installed" } else { "not installed" };
        (status, format!("{ro}, {rw}. {}", adapter.about))
    };
    names.iter().map(|name| Row::of(name, Adapter::load(machine, name).map(describe))).collect()
}

pub fn probe(machine: &Machine, names: &[String], timeout: Duration) -> Vec<Row> {
    let timeout = timeout.min(PROBE_DEADLINE);
    thread::scope(|scope| {
        let start = |name| scope.spawn(move || Row::of(name, probe_one(machine, name, timeout)));
        let probes: Vec<_> = names.iter().map(String::as_str).map(start).collect();
        probes.into_iter().filter_map(|probe| probe.join().ok()).collect()
    })
}

fn probe_one(machine: &Machine, name: &str, timeout: Duration) -> Result<(&'static str, String)> {
    let adapter = Adapter::load(machine, name)?;
    let Some(program) = adapter.find_program(machine) else {
        return Ok(("not installed", String::new()));
    };
    let scratch = Scratch::new()?;
    let dir = scratch.path().join("empty");
    std::fs::create_dir(&dir)?;
    if let Some(status) = &adapter.status {
        let finished = supervise::run(
            Command::new(program).args(&status.args).current_dir(&dir),
            "",
            timeout,
        )?;
        let said = finished.stdout + &finished.stderr;
        let is_signed_out = status.signed_out.as_ref().is_some_and(|words| said.contains(words));
        return Ok(match finished.ending {
            Ending::Exited(code) if code.success() && !is_signed_out => {
                ("ok", "signed in; quota not checked".into())
            }
            Ending::Exited(_) => {
                ("needs auth", format!("see {} {}", adapter.program, status.args.join(" ")))
            }
            _ => ("unclear", "its status command did not finish".into()),
        });
    }
    let prompt = "Reply with the single word OK.".to_owned();
    let report = Job {
        machine,
        name,
        adapter,
        dir,
        mode: Mode::Ro,
        model: None,
        prompt,
        in_worktree: false,
        timeout,
    }
    .run();
    let said = report.answer.or(report.error).unwrap_or_default();
    let mentions = |words: &[&str]| words.iter().any(|word| said.to_lowercase().contains(word));
    let status = match () {
        () if report.ok
            && said.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case("ok") =>
        {
            return Ok(("ok", "answered".into()));
        }
        () if mentions(&QUOTA_WORDS) => "quota exhausted",
        () if mentions(&AUTH_WORDS) => "needs auth",
        () => "unclear",
    };
    Ok((status, last_words(&said)))
}
