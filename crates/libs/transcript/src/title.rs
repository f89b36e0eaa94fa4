//! A Claude Code session's title.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use base::json::Fields;
use serde::{Deserialize, Serialize};

const MAX_LINE_BYTES: u64 = 64 << 10;

/// The offset of the line that holds a title. The person's own title outranks the model's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TitlePlace {
    /// The model wrote the title.
    Generated(u64),
    /// The person gave the title.
    Custom(u64),
}

impl TitlePlace {
    /// Returns `None` unless a line of this type holds a title.
    pub(crate) fn of_line(kind: &[u8], offset: u64) -> Option<Self> {
        match kind {
            b"ai-title" => Some(Self::Generated(offset)),
            b"custom-title" => Some(Self::Custom(offset)),
            _ => None,
        }
    }

    /// Returns `None` when the transcript is gone, or the title is blank.
    pub fn read(self, transcript: &Path) -> Option<String> {
        let (offset, field) = match self {
            Self::Generated(offset) => (offset, "aiTitle"),
            Self::Custom(offset) => (offset, "customTitle"),
        };
        let mut file = File::open(transcript).ok()?;
        file.seek(SeekFrom::Start(offset)).ok()?;
        let mut line = Vec::new();
        BufReader::new(file.take(MAX_LINE_BYTES)).read_until(b'\n', &mut line).ok()?;
        let title = Fields::parse(&line).ok()?.text(field)?;
        if title.trim().is_empty() { None } else { Some(title.trim().to_owned()) }
    }
}
