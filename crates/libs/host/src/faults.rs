//! The size-capped log of what went wrong out of sight, which `doctor` shows.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::state::{Rebuildable, StateDir};
use crate::text;

const FILE: &str = "faults.json";
const MOST_FAULTS: usize = 20;
const MOST_COLUMNS: usize = 500;
/// A fault that repeats on every refresh must not cost a write on every refresh.
const REPEAT_AFTER: SignedDuration = SignedDuration::from_mins(10);
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub at: Timestamp,
    pub message: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Log(Vec<Fault>);

impl Rebuildable for Log {
    const VERSION: u32 = 1;
}

pub fn record(state: &StateDir, now: Timestamp, message: &str) {
    let message = text::clip(&text::plain(message), MOST_COLUMNS);
    let mut log = state.edit::<Log>(FILE);
    if log.0.iter().any(|fault| fault.message == message && now.duration_since(fault.at) < REPEAT_AFTER) {
        return;
    }
    log.0.retain(|fault| fault.message != message);
    log.0.insert(0, Fault { at: now, message });
    log.0.truncate(MOST_FAULTS);
    // There is nowhere left to report this to; `doctor` tests the directory itself.
    let _ = log.save();
}

/// The last week's faults, newest first.
pub fn recent(state: &StateDir, now: Timestamp) -> Vec<Fault> {
    let Log(faults) = state.read(FILE);
    faults.into_iter().filter(|fault| now.duration_since(fault.at) < RECENT).collect()
}
