//! Running a command to its end, and waiting for a condition.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

/// This is generous, because it only decides how soon a failing test gives up.
pub(crate) const PATIENCE: Duration = Duration::from_secs(40);
const MIN_NAP: Duration = Duration::from_millis(1);
const MAX_NAP: Duration = Duration::from_millis(50);

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Returns stdout, and panics unless the exit code was 0.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "\n{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        let stdout = self.ok();
        serde_json::from_str(&stdout).unwrap_or_else(|error| panic!("{error} in: {stdout}"))
    }
}

/// Runs a command to its end. One that takes far too long is killed.
pub trait Run {
    fn feed(&mut self, stdin: impl AsRef<[u8]>) -> Ran;

    fn run(&mut self) -> Ran {
        self.feed("")
    }
}

impl Run for Command {
    #[track_caller]
    fn feed(&mut self, stdin: impl AsRef<[u8]>) -> Ran {
        let mut input = tempfile::tempfile().unwrap();
        let stdout = tempfile::tempfile().unwrap();
        let stderr = tempfile::tempfile().unwrap();
        input.write_all(stdin.as_ref()).unwrap();
        input.rewind().unwrap();
        self.stdin(input).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = self
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", self.get_program()));
        if !holds_within(2 * PATIENCE, || child.try_wait().unwrap().is_some()) {
            child.kill().unwrap();
        }
        let code = child.wait().unwrap().code();
        Ran { code, stdout: read_from_start(stdout), stderr: read_from_start(stderr) }
    }
}

fn read_from_start(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Asks `holds` until it returns true, less often as time passes. Returns false on giving up.
pub(crate) fn holds_within(patience: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > patience {
            return false;
        }
        thread::sleep((start.elapsed() / 4).clamp(MIN_NAP, MAX_NAP));
    }
    true
}

/// Waits until `holds` returns true, and panics with `what` if it never does.
#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    assert!(holds_within(PATIENCE, holds), "gave up waiting until {what}");
}
