//! One log on its way from the disk into the ledger.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use transcript::requests::{Agent, Scan};
use transcript::{FoundLog, Log};

/// A log that has changed since it was last read.
#[derive(Clone)]
pub struct Job<'a> {
    pub agent: Agent,
    /// The folder that the log was found under.
    folder: &'a Path,
    pub log: Log,
    pub begun: SystemTime,
    /// Where an earlier reading ended. It is boxed, because a first run has many jobs with none.
    pub resumed: Option<Box<Scan>>,
}

/// What a job found in its log.
pub struct Reading<'a> {
    pub job: &'a Job<'a>,
    pub scan: Scan,
    /// The error that stopped the reading, if any.
    pub fault: Option<io::Error>,
}

impl<'a> Job<'a> {
    pub fn new(agent: Agent, folder: &'a Path, found: &FoundLog) -> Self {
        Self { agent, folder, log: found.to_log(), begun: found.begun, resumed: None }
    }

    /// Returns how many bytes are still to be read.
    pub fn unread(&self) -> u64 {
        let position = self.resumed.as_ref().map_or(0, |scan| scan.bookmark.position);
        self.log.stamp.len.saturating_sub(position)
    }
}

impl<'a> Reading<'a> {
    pub fn of(job: &'a Job) -> Self {
        let scan = job.resumed.as_deref().cloned().unwrap_or_default();
        Self { job, scan, fault: None }
    }

    /// `buffer` is scratch space that can be reused between logs.
    pub fn read(&mut self, buffer: &mut Vec<u8>) {
        let Job { agent, folder, log, .. } = self.job;
        // A log that was removed after it was listed is not a fault.
        if let Err(error) = self.scan.read(*agent, folder, log, buffer)
            && error.kind() != io::ErrorKind::NotFound
        {
            self.fault = Some(error);
        }
    }
}
