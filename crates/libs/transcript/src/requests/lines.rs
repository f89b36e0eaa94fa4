//! A log's lines from first to last. Of a long line that is of no interest, only the start is kept.

use std::io::{self, Read};

use base::state::stable_hash;

use super::{FINGERPRINT_BYTES, Line};

/// A block is small enough to stay in the processor's cache between the read and the search.
const BLOCK: usize = 128 << 10;
/// This is far more than a model can write in one reply.
const MAX_LINE_BYTES: usize = 16 << 20;

/// How far reading has got.
#[derive(Default)]
pub struct Passed {
    /// The bytes up to the last line feed. What follows it may still be being written.
    pub bytes: u64,
    pub damaged_lines: u32,
    /// The hash of the last of those bytes, if they were at hand. That spares reading them again.
    pub fingerprint: Option<u64>,
}

/// What has become of the line whose end has not been read yet.
#[derive(Clone, Copy)]
enum Unfinished {
    /// The buffer starts with this many bytes of it.
    Kept(usize),
    /// Its start was enough to understand it, and this many bytes have been dropped.
    Understood(usize),
    /// It is too long to keep, and this many bytes have been dropped.
    TooLong(usize),
}

/// Calls `read` with each line and its offset. `read` may be given the start of a line before the
/// whole of it, so reading a line twice must do no harm.
pub fn read_each(
    source: &mut dyn Read,
    buffer: &mut Vec<u8>,
    passed: &mut Passed,
    mut read: impl FnMut(&[u8], u64) -> Line,
) -> io::Result<()> {
    let mut unfinished = Unfinished::Kept(0);
    loop {
        let kept = if let Unfinished::Kept(kept) = unfinished { kept } else { 0 };
        if buffer.len() < kept + BLOCK {
            buffer.resize(kept + BLOCK, 0);
        }
        let count = source.read(&mut buffer[kept..kept + BLOCK])?;
        if count == 0 {
            return Ok(());
        }
        let end = kept + count;

        let mut start = 0;
        for offset in memchr::memchr_iter(b'\n', &buffer[kept..end]) {
            let line = &buffer[start..kept + offset];
            match unfinished {
                Unfinished::Kept(_) => {
                    if read(line, passed.bytes) == Line::Broken && !line.trim_ascii().is_empty() {
                        passed.damaged_lines += 1;
                    }
                }
                Unfinished::Understood(dropped) => passed.bytes += dropped as u64,
                Unfinished::TooLong(dropped) => {
                    passed.bytes += dropped as u64;
                    passed.damaged_lines += 1;
                }
            }
            passed.bytes += line.len() as u64 + 1;
            start = kept + offset + 1;
            unfinished = Unfinished::Kept(0);
        }

        if start > 0 {
            let from = start.checked_sub(FINGERPRINT_BYTES as usize);
            passed.fingerprint = from.map(|from| stable_hash(&buffer[from..start]));
        }

        let rest = &buffer[start..end];
        // Trying a long line again after every block would take quadratic time, so it is tried
        // only when it is new and when the source seems to have run out.
        let is_worth_trying = start > 0 || kept == 0 || count < BLOCK;
        unfinished = match unfinished {
            Unfinished::Understood(dropped) => Unfinished::Understood(dropped + rest.len()),
            Unfinished::TooLong(dropped) => Unfinished::TooLong(dropped + rest.len()),
            Unfinished::Kept(_)
                if is_worth_trying && read(rest, passed.bytes) == Line::Understood =>
            {
                Unfinished::Understood(rest.len())
            }
            Unfinished::Kept(_) if rest.len() > MAX_LINE_BYTES => Unfinished::TooLong(rest.len()),
            Unfinished::Kept(_) => {
                buffer.copy_within(start..end, 0);
                Unfinished::Kept(end - start)
            }
        };
    }
}
