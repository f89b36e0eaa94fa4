//! Reading all of standard input, up to a limit.

use std::io::{self, Read};

use anyhow::{Result, bail};

/// The most input that any entry point reads, in bytes.
pub const INPUT_LIMIT: u64 = 64 << 20;
const FIRST_CAPACITY: usize = 2 << 20;

/// Reads all of stdin, up to the limit of 64 MiB.
pub fn read() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    read_into(&mut bytes, INPUT_LIMIT)?;
    Ok(bytes)
}

/// Reads at most `limit` bytes. If the input is too large, `bytes` is left holding its start.
pub fn read_into(bytes: &mut Vec<u8>, limit: u64) -> Result<()> {
    // Untouched pages cost nothing, and growing the buffer in steps does.
    bytes.reserve(FIRST_CAPACITY);
    let mut stdin = io::stdin().lock().take(INPUT_LIMIT + 1);
    let kept = stdin.by_ref().take(limit + 1).read_to_end(bytes)? as u64;
    if kept <= limit {
        return Ok(());
    }
    // The rest is read and dropped, so that the writer does not meet a closed pipe.
    let size = kept + io::copy(&mut stdin, &mut io::sink())?;
    let exceeded = if size > INPUT_LIMIT { INPUT_LIMIT } else { limit };
    bail!("the input is larger than the limit of {} MiB", exceeded >> 20)
}
