//! The file of API keys that crunch and agentcall share.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

use crate::{Machine, file};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The file's usual place, and then claude-craft's, so that people who move keep their keys.
const USUAL_FILES: [&str; 2] = [".config/crunch/crunch.env", ".config/claude-craft/crunch.env"];

/// The names and values in the usual files. Of two values for one name, the first counts.
pub fn read_usual(machine: &Machine) -> Result<Vec<(String, String)>> {
    let mut keys = Vec::new();
    for file in USUAL_FILES {
        keys.extend(read(&machine.home.join(file))?);
    }
    Ok(keys)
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
