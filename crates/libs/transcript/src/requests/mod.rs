//! The API requests that a log records, read from where the last reading stopped.

mod claude;
mod codex;
mod lines;
mod request;
#[cfg(test)]
mod tests;
mod usage;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Machine;
use base::skim::Raw;
use base::state::stable_hash;
use jiff::fmt::temporal::DateTimeParser;
use serde::{Deserialize, Serialize};

use self::request::Id;
pub use self::request::{Request, UNKNOWN_MODEL};
pub use self::usage::{Flags, Tokens, Usage};
use crate::Log;
use crate::title::TitlePlace;

const FINGERPRINT_BYTES: u64 = 256;
/// 2^64 divided by the golden ratio, which spreads small numbers over all 64 bits.
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// The program that wrote a log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// OpenAI's Codex CLI.
    Codex,
}

impl Agent {
    /// Every agent.
    pub const BOTH: [Self; 2] = [Self::Claude, Self::Codex];

    /// Returns the name that options and the ledger use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    /// Returns the folders that may hold the agent's logs.
    pub fn log_folders(self, machine: &Machine) -> Vec<PathBuf> {
        match self {
            Self::Claude => {
                let mut folders: Vec<_> =
                    machine.config_dirs().iter().map(|dir| dir.join("projects")).collect();
                if machine.variable("CLAUDE_CONFIG_DIR").is_none() {
                    // Older versions kept their transcripts here.
                    folders.push(machine.home.join(".config/claude").join("projects"));
                }
                folders
            }
            Self::Codex => crate::codex::log_folders(&crate::codex::home(machine)).into(),
        }
    }
}

/// The session that a log belongs to.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Owner {
    /// The session's id. A subagent's log has the id of the session that started it.
    pub session: String,
    /// The folder that the session started in. It is empty if that is unknown.
    pub project: String,
    /// The subagent's type. It is empty if the log is not a subagent's, or the type is unknown.
    pub subagent: String,
}

/// Where reading stopped, and what the reader must remember to go on from there.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// The offset just after the last complete line.
    pub position: u64,
    /// A hash of the bytes just before `position`, which shows whether the file was replaced.
    fingerprint: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    codex: Option<Box<codex::Thread>>,
    /// Where the session's title is. The title itself may be private, so it is not kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<TitlePlace>,
}

/// What has been read from one log.
#[derive(Debug, Default, Clone)]
pub struct Scan {
    /// The session that the log belongs to.
    pub owner: Owner,
    /// Where the next reading starts.
    pub bookmark: Bookmark,
    /// How many lines could not be understood.
    pub damaged_lines: u32,
    /// The requests that were found, in the order of the log.
    pub requests: Vec<Request>,
    /// Keys that the caller must keep, because [`Scan::drop_replayed`] asks about them when it is
    /// given a fork of this log.
    pub marks: Vec<i64>,
}

/// What a reader made of a line.
#[derive(PartialEq, Eq)]
enum Line {
    Understood,
    /// The line is damaged, or only its start was given.
    Broken,
}

impl Scan {
    /// Reads on from the bookmark. `folder` is the one that the log was found under, and `buffer`
    /// is scratch space that can be reused between logs. After an error, the scan still holds what
    /// was read until then.
    pub fn read(
        &mut self,
        agent: Agent,
        folder: &Path,
        log: &Log,
        buffer: &mut Vec<u8>,
    ) -> io::Result<()> {
        let mut file = File::open(&log.path)?;
        self.seek_to_bookmark(&mut file, log)?;
        let source: &mut dyn Read = if log.is_compressed() {
            &mut log.open()?
        } else {
            &mut (&file).take(log.stamp.len.saturating_sub(self.bookmark.position))
        };

        let start = self.bookmark.position;
        let mut passed = lines::Passed::default();
        let mut needs_whole_log = false;
        let outcome = match agent {
            Agent::Claude => {
                let mut reader = claude::Reader::new(self, folder, log);
                lines::read_each(source, buffer, &mut passed, |line, at| {
                    reader.line(line, start + at)
                })
            }
            Agent::Codex => {
                let mut reader = codex::Reader::new(self, log);
                let outcome =
                    lines::read_each(source, buffer, &mut passed, |line, _| reader.line(line));
                needs_whole_log = reader.needs_earlier_lines && start > 0;
                outcome
            }
        };
        if needs_whole_log {
            *self = Self::default();
            return self.read(agent, folder, log, buffer);
        }
        self.bookmark.position += passed.bytes;
        self.damaged_lines += passed.damaged_lines;
        if !log.is_compressed() {
            self.bookmark.fingerprint = match passed.fingerprint {
                Some(fingerprint) => fingerprint,
                None => fingerprint(&mut file, self.bookmark.position)?,
            };
        }
        outcome
    }

    /// Moves the file to the bookmark, or starts the scan afresh if the log cannot be continued.
    fn seek_to_bookmark(&mut self, file: &mut File, log: &Log) -> io::Result<()> {
        let position = self.bookmark.position;
        let can_continue = position > 0
            && !log.is_compressed()
            && fingerprint(file, position).is_ok_and(|found| found == self.bookmark.fingerprint);
        if can_continue {
            return Ok(());
        }
        *self = Self::default();
        if position > 0 {
            file.rewind()?;
        }
        Ok(())
    }
}

/// Hashes the bytes just before `position`, and leaves the file at `position`.
fn fingerprint(file: &mut File, position: u64) -> io::Result<u64> {
    let mut bytes = [0; FINGERPRINT_BYTES as usize];
    let start = file.seek(SeekFrom::Start(position.saturating_sub(FINGERPRINT_BYTES)))?;
    file.read_exact(&mut bytes[..(position - start) as usize])?;
    Ok(stable_hash(&bytes))
}

/// Makes a key from an id. `variant` tells apart the keys that share one id. Keys are stored, so
/// this function must never change.
fn key_of(id: &[u8], variant: u64) -> i64 {
    (stable_hash(id) ^ variant.wrapping_mul(GOLDEN_RATIO)) as i64
}

/// Returns a line's time in epoch milliseconds. A line with no time takes its file's.
fn milliseconds(timestamp: Raw, log: &Log) -> i64 {
    let time = DateTimeParser::new().parse_timestamp(timestamp.0);
    time.unwrap_or(log.stamp.modified).as_millisecond()
}

/// Shares the last request's model name where it can.
fn model_named(name: Raw, earlier: &[Request]) -> Arc<str> {
    match earlier.last() {
        Some(last) if last.model.as_bytes() == name.0 => Arc::clone(&last.model),
        _ if name.is_empty() => UNKNOWN_MODEL.into(),
        _ => name.decode().into(),
    }
}
