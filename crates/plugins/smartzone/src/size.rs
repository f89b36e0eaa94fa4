//! The size of a session's context, found without reading a long transcript twice.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context as _, Result};
use base::file::FileStamp;
use transcript::Basis;
use zone::{Checkpoint, Record};

/// An estimate that had to read this much is worth a write.
const CHECKPOINT_BYTES: u64 = 128 << 10;

#[derive(Default)]
pub struct Size {
    pub tokens: u64,
    /// What the next hook can count on from.
    pub checkpoint: Option<Checkpoint>,
}

pub fn measure(path: &Path, record: &Record) -> Result<Size> {
    let length = || FileStamp::of(path).map_or(0, |stamp| stamp.len);
    // A transcript that is shorter than it was has been replaced.
    let known = record.checkpoint.filter(|checkpoint| checkpoint.offset <= length());
    let start = known.map_or(record.void_before, |checkpoint| checkpoint.offset);
    let counted = known.map_or(0, |checkpoint| checkpoint.tokens);
    let found = match transcript::live_context(path, start) {
        Ok(Some(found)) => found,
        Ok(None) => return Ok(Size { tokens: counted, checkpoint: known }),
        // A session has no transcript until its first prompt is written.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Size::default()),
        Err(error) => return Err(error).with_context(|| format!("cannot read {}", path.display())),
    };
    let tokens = match found.basis {
        Basis::Usage => return Ok(Size { tokens: found.tokens, checkpoint: None }),
        Basis::Compaction => found.tokens,
        Basis::Estimate => counted + found.tokens,
    };
    let offset = length();
    if offset.saturating_sub(start) < CHECKPOINT_BYTES {
        return Ok(Size { tokens, checkpoint: known });
    }
    Ok(Size { tokens, checkpoint: Some(Checkpoint { offset, tokens }) })
}
