//! The size-capped log of what went wrong out of sight, which `doctor` shows.

use base::log::{Log, LogEntry, Order};
use base::state::StateDir;
use base::text;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

const FILE: &str = "faults.json";
const MAX_COLUMNS: usize = 500;
/// A fault that repeats on every refresh must not cost a write on every refresh.
const REPEAT_AFTER: SignedDuration = SignedDuration::from_mins(10);
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Something that went wrong where nobody could be told.
#[derive(Serialize, Deserialize)]
pub struct Fault {
    /// When it was last recorded.
    pub at: Timestamp,
    /// What went wrong, in one line.
    pub message: String,
}

impl LogEntry for Fault {
    const VERSION: u32 = 1;
    const MAX_ENTRIES: usize = 20;
    const ORDER: Order = Order::NewestFirst;
}

/// Adds a fault to the log, in place of any earlier one with the same message.
pub fn record(state: &StateDir, now: Timestamp, message: &str) {
    let message = text::excerpt(message, MAX_COLUMNS);
    let mut log = state.edit::<Log<Fault>>(FILE);
    let is_repeat =
        |fault: &Fault| fault.message == message && now.duration_since(fault.at) < REPEAT_AFTER;
    if log.entries.iter().any(is_repeat) {
        return;
    }
    log.entries.retain(|fault| fault.message != message);
    log.add(Fault { at: now, message });
    // There is nowhere left to report this to; `doctor` tests the directory itself.
    let _ = log.save();
}

/// The last week's faults, newest first.
pub fn recent(state: &StateDir, now: Timestamp) -> Vec<Fault> {
    let log: Log<Fault> = state.read(FILE);
    log.entries.into_iter().filter(|fault| now.duration_since(fault.at) < RECENT).collect()
}
