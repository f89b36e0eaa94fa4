//! One log on its way from the disk into the ledger.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use transcript::Log;
use transcript::requests::{Agent, Scan};

/// A log that has changed since it was last read.
pub struct Job<'a> {
    pub agent: Agent,
    pub folder: &'a Path,
    pub log: Log,
    pub begun: SystemTime,
    pub is_known: bool,
    pub scan: Scan,
    pub fault: Option<io::Error>,
    pub unread: u64,
}
