//! The API requests that a log records, read from where the last reading stopped.

mod claude;
mod codex;
mod lines;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Machine;
use base::skim::Raw;
use base::state::stable_hash;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Log;

const FINGERPRINT_BYTES: u64 = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
}

impl Agent {
    pub const BOTH: [Self; 2] = [Self::Claude, Self::Codex];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    pub fn log_folders(self, machine: &Machine) -> Vec<PathBuf> {
        match self {
            Self::Claude => {
                let older = machine
                    .variable("CLAUDE_CONFIG_DIR")
                    .is_none()
                    .then(|| machine.home.join(".config/claude"));
                [machine.config_dir()]
                    .into_iter()
                    .chain(older)
                    .map(|folder| folder.join("projects"))
                    .collect()
            }
            Self::Codex => crate::codex::log_folders(&crate::codex::home(machine)).into(),
        }
    }
}

/// Each token is in exactly one of these.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Tokens {
    pub input: u32,
    pub output: u32,
    pub cache_read: u32,
    pub cache_write_5m: u32,
    pub cache_write_1h: u32,
}

impl Tokens {
    /// The input that did not come from the cache.
    pub fn uncached(&self) -> u32 {
        self.input.saturating_add(self.cache_write_5m).saturating_add(self.cache_write_1h)
    }

    fn input_side(&self) -> u32 {
        self.uncached().saturating_add(self.cache_read)
    }
}

/// What is known of a request beside its tokens. The values are stored.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Flags(pub u8);

impl Flags {
    /// Its final usage was logged.
    pub const COMPLETE: u8 = 1;
    pub const SUBAGENT: u8 = 2;
    pub const ADVISOR: u8 = 4;
    pub const FAST: u8 = 8;
    pub const US_ONLY: u8 = 16;

    pub fn has(self, flag: u8) -> bool {
        self.0 & flag != 0
    }

    fn with(self, flag: u8, is_set: bool) -> Self {
        Self(if is_set { self.0 | flag } else { self.0 })
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    pub at_ms: i64,
    pub tokens: Tokens,
    /// The size of the conversation. A reply in several passes reads it more than once.
    pub context: u32,
    pub web_searches: u32,
    pub flags: Flags,
}

impl Usage {
    /// Of several copies of a request, the highest counts: the main conversation's, the one with
    /// the most output, a complete one, the earliest.
    pub fn rank(&self) -> impl Ord + use<> {
        (
            !self.flags.has(Flags::SUBAGENT),
            self.tokens.output,
            self.flags.has(Flags::COMPLETE),
            -self.at_ms,
        )
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// The same for every copy of it, in any log.
    pub key: i64,
    pub model: Arc<str>,
    pub usage: Usage,
    /// Set if only its figures tell a Codex request from a replay.
    figures: Option<u64>,
}

/// Whose log it is.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Owner {
    pub session: String,
    pub project: String,
    /// The subagent's type. Empty if there is none, or it is unknown.
    pub subagent: String,
}

/// Where reading stopped, and what it must remember to go on.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    pub position: u64,
    /// Of the bytes just before `position`, to notice a file that was replaced.
    fingerprint: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    codex: Option<Box<codex::Thread>>,
}

#[derive(Debug, Default)]
pub struct Scan {
    pub owner: Owner,
    pub bookmark: Bookmark,
    pub damaged_lines: u32,
    pub requests: Vec<Request>,
    /// Keep these for [`Scan::drop_replayed`], which later forks of this log will call.
    pub marks: Vec<i64>,
}

enum Line {
    Understood,
    /// Damaged, or only the start of a line.
    Broken,
}

impl Scan {
    /// Reads on from the bookmark. `folder` is the one that the log was found under, and `buffer`
    /// is for reuse. After an error, what was read until then is still here.
    pub fn read(
        &mut self,
        agent: Agent,
        folder: &Path,
        log: &Log,
        buffer: &mut Vec<u8>,
    ) -> io::Result<()> {
        let mut file = File::open(&log.path)?;
        let position = self.bookmark.position;
        let is_continued = position > 0
            && !log.is_compressed()
            && fingerprint(&mut file, position)
                .is_ok_and(|found| found == self.bookmark.fingerprint);
        if !is_continued {
            *self = Self::default();
        }
        if position > 0 && !is_continued {
            file.rewind()?;
        }
        let mut unpacked = log.is_compressed().then(|| log.open()).transpose()?;
        let mut unread = (&file).take(log.stamp.len.saturating_sub(self.bookmark.position));
        let source: &mut dyn Read = unpacked.as_mut().map_or(&mut unread, |text| text);

        let mut passed = lines::Passed::default();
        let outcome = match agent {
            Agent::Claude => {
                let mut reader = claude::Reader::new(self, folder, log);
                lines::for_each(source, buffer, &mut passed, |line| reader.line(line))
            }
            Agent::Codex => {
                let mut reader = codex::Reader::new(self, log);
                lines::for_each(source, buffer, &mut passed, |line| reader.line(line))
            }
        };
        self.bookmark.position += passed.bytes;
        self.damaged_lines += passed.damaged_lines;
        if !log.is_compressed() {
            self.bookmark.fingerprint = fingerprint(&mut file, self.bookmark.position)?;
        }
        outcome
    }
}

/// Leaves the file at `position`.
fn fingerprint(file: &mut File, position: u64) -> io::Result<u64> {
    let mut bytes = [0; FINGERPRINT_BYTES as usize];
    let start = file.seek(SeekFrom::Start(position.saturating_sub(FINGERPRINT_BYTES)))?;
    file.read_exact(&mut bytes[..(position - start) as usize])?;
    Ok(stable_hash(&bytes))
}

/// Keys are stored, so this must never change.
fn key_of(id: &[u8], variant: u64) -> i64 {
    (stable_hash(id) ^ variant.wrapping_mul(0x9e37_79b9_7f4a_7c15)) as i64
}

/// A line with no time takes its file's.
fn milliseconds(timestamp: Raw, log: &Log) -> i64 {
    let time: Option<Timestamp> =
        jiff::fmt::temporal::DateTimeParser::new().parse_timestamp(timestamp.0).ok();
    time.unwrap_or(log.stamp.modified).as_millisecond()
}

/// Shares the last request's model name where it can.
fn model_named(name: Raw, earlier: &[Request]) -> Arc<str> {
    match earlier.last() {
        Some(last) if last.model.as_bytes() == name.0 => Arc::clone(&last.model),
        _ if name.is_empty() => "unknown".into(),
        _ => name.decode().into(),
    }
}
