//! What smartzone knows of one session.

use base::Machine;
use base::state::{Document, StateDir, StateFile, file_name_for};
use serde::{Deserialize, Serialize};

use crate::{Level, Scale};

/// smartzone's record of one session.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The highest level that has been announced.
    pub warned_level: Level,
    /// The transcript's length at the last compaction. Claude Code writes the boundary a little
    /// later, and until then the old usage would still be found.
    pub void_before: u64,
    /// The model's context window, in tokens.
    pub window: Option<u64>,
    /// How far the transcript of a model that reports no usage has been counted.
    pub checkpoint: Option<Checkpoint>,
    scale: Option<Scale>,
    /// The Claude Code process in which the scale was in force.
    process: Option<String>,
}

/// An estimate of the first part of a transcript, which spares reading that part again.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The length of that part, in bytes.
    pub offset: u64,
    /// The tokens in it.
    pub tokens: u64,
}

impl StateFile for Record {
    const VERSION: u32 = 1;
}

impl Record {
    /// Notes the scale in force. Warnings that were given on another scale are forgotten.
    pub fn adopt(&mut self, scale: Scale, machine: &Machine) {
        if self.scale.is_some_and(|known| known != scale) {
            self.warned_level = Level::UNDER;
        }
        self.scale = Some(scale);
        self.process = process_id(machine).map(str::to_owned);
    }

    /// The scale in force. There is none in a session that was resumed without smartzone.
    pub fn scale(&self, machine: &Machine) -> Option<Scale> {
        match (self.process.as_deref(), process_id(machine)) {
            (Some(recorded), Some(present)) if recorded != present => None,
            _ => self.scale,
        }
    }
}

fn process_id(machine: &Machine) -> Option<&str> {
    machine.variable("CLAUDE_PID")
}

/// Where one session's [`Record`] is kept.
pub struct RecordFile {
    folder: StateDir,
    name: String,
}

impl RecordFile {
    /// The file of the session with this id.
    pub fn of(machine: &Machine, session: &str) -> Self {
        let folder = StateDir::shared(machine).child("smartzone").child("sessions");
        Self { folder, name: file_name_for(session) }
    }

    /// Reads the record without locking it.
    pub fn read(&self) -> Record {
        self.folder.read(&self.name)
    }

    /// Locks the record for a change. Once a day, those of old sessions are removed first.
    pub fn edit(&self, machine: &Machine) -> Document<Record> {
        self.folder.sweep(machine.now);
        self.folder.edit(&self.name)
    }
}
