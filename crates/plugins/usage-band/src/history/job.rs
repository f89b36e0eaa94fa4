//! One log on its way from the disk into the ledger.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use transcript::Log;
use transcript::requests::{Agent, Scan};

/// A log that has changed since it was last read.
pub struct Job<'a> {
    pub agent: Agent,
    /// The folder that the log was found under.
    pub folder: &'a Path,
    pub log: Log,
    pub begun: SystemTime,
    /// How many changed logs were found before this one.
    pub position: usize,
    /// Whether the ledger has read some of the log before.
    pub is_known: bool,
    pub scan: Scan,
    /// The error that stopped the reading, if any.
    pub fault: Option<io::Error>,
    /// How many bytes are still to be read.
    pub unread: u64,
}
