//! Changes to a person's notes. Each is all or nothing, and overwrites only what it has read.
//!
//! Editors, shells and Claude Code take no lock of ours, so a comparison made before a write proves
//! nothing. A change therefore goes in four stages:
//!
//! 1. [`staging`] writes each new text to a hidden *spare* file beside its note.
//! 2. [`transaction`] exchanges each spare with its note. The spare now holds the displaced file.
//! 3. It checks that each displaced file is what the plan was made from, and that nobody can still
//!    write to it. Only then is a note renamed.
//! 4. [`settling`] removes the spares. After any failure it first exchanges them back.
//!
//! The [`journal`] lets the next run do the last stage for a process that was killed.

mod encoding;
mod journal;
mod plan;
mod renames;
mod settling;
mod signals;
mod staging;
#[cfg(test)]
mod tests;
mod transaction;
mod writers;

use std::fmt;
use std::fs::TryLockError;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Context as _, Result};
use base::text;

use self::journal::Journal;
pub use self::plan::{Changes, Edit, replaced};
use self::signals::Signals;
use crate::Context;

const LOCK: &str = "notes.lock";
const MAX_LOCK_WAIT: Duration = Duration::from_secs(120);
const MAX_ATTEMPTS: u32 = 5;
const PAUSE_PER_ATTEMPT: Duration = Duration::from_millis(50);

/// Changes that are now in the store.
pub struct Made {
    pub changes: Changes,
    /// The folder of the originals, if there were any.
    pub backup: Option<PathBuf>,
}

/// Someone else is writing to the store. Unlike other failures, this one is worth a new plan.
#[derive(Debug)]
enum Conflict {
    Changed(PathBuf),
    Appeared(PathBuf),
    HeldOpen(PathBuf),
}

impl fmt::Display for Conflict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Changed(path) => {
                write!(out, "{} changed meanwhile; run this again", path.display())
            }
            Self::Appeared(path) => write!(out, "{} exists already", path.display()),
            Self::HeldOpen(path) => {
                write!(
                    out,
                    "a program has {} open for writing; run this again once it is done",
                    path.display()
                )
            }
        }
    }
}

impl std::error::Error for Conflict {}

/// Returns whether a change failed because someone else is writing to the store.
pub fn is_conflict(error: &anyhow::Error) -> bool {
    error.is::<Conflict>()
}

/// Makes the changes that `plan` returns. `plan` must read the store afresh, because it is called
/// again when another writer gets in between.
pub fn make(context: &Context, mut plan: impl FnMut() -> Result<Changes>) -> Result<Made> {
    // The lock covers the planning too, or a plan could rest on half of another command's work.
    let _lock = match context.state.lock_within(LOCK, MAX_LOCK_WAIT) {
        Ok(lock) => lock,
        Err(error) if error.is::<TryLockError>() => {
            return Err(
                error.context("nothing was changed: another memory command is still at work")
            );
        }
        Err(error) => {
            // A state folder that cannot be written matters only if there is something to change.
            let changes = plan()?;
            if changes.is_empty() {
                return Ok(Made { changes, backup: None });
            }
            let state = context.state.path().display();
            return Err(error.context(format!("nothing was changed: cannot write to {state}")));
        }
    };
    tell(&settling::recover(&context.state)?);

    let signals = Signals::install().context("cannot handle signals")?;
    let mut attempt = 1;
    loop {
        let changes = plan()?;
        if changes.is_empty() {
            return Ok(Made { changes, backup: None });
        }
        let mut remarks = Vec::new();
        let outcome =
            signals.deferred(|| transaction::run(context, &changes, signals, &mut remarks));
        tell(&remarks);
        let error = match outcome {
            Ok(backup) => return Ok(Made { changes, backup }),
            Err(error) => error,
        };
        let may_retry = is_conflict(&error) && attempt < MAX_ATTEMPTS && signals.check().is_ok();
        if !may_retry {
            return Err(error);
        }
        thread::sleep(PAUSE_PER_ATTEMPT * attempt);
        attempt += 1;
    }
}

/// Returns whether a change is running, or was killed and has not been put right.
pub fn is_unfinished(context: &Context) -> bool {
    Journal::path(&context.state).exists()
}

/// Waits for a running change and puts right a killed one, so that a command sees a whole store.
pub fn recover_before_command(context: &Context) {
    if !is_unfinished(context) {
        return;
    }
    let lock = context.state.lock_within(LOCK, MAX_LOCK_WAIT);
    match lock.and_then(|_held| settling::recover(&context.state)) {
        Ok(remarks) => tell(&remarks),
        Err(error) => tell(&[format!("{error:#}")]),
    }
}

/// Puts right a killed change, but never waits for a running one. Returns what to tell the person.
pub fn recover_if_idle(context: &Context) -> Result<Vec<String>> {
    if !is_unfinished(context) {
        return Ok(Vec::new());
    }
    match context.state.lock_within(LOCK, Duration::ZERO) {
        Ok(_held) => settling::recover(&context.state),
        Err(_) => Ok(Vec::new()),
    }
}

fn tell(remarks: &[String]) {
    for remark in remarks {
        eprintln!("memory: {}", text::plain(remark));
    }
}
