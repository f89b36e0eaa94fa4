//! The file of API keys that crunch and agentcall share.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{Machine, file};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The file's usual place. It is claude-craft's, so that people who move keep their keys.
pub fn usual_file(machine: &Machine) -> PathBuf {
    machine.home.join(".config/claude-craft/crunch.env")
}

/// The names and values in a file of `NAME=value` lines. A file that does not exist has none.
pub fn read(path: &Path) -> Result<Vec<(String, String)>> {
    let text = match file::read_text(path, MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    // A line that is no assignment must not cost the keys on the other lines.
    Ok(dotenvy::from_read_iter(text.as_bytes()).flatten().collect())
}
