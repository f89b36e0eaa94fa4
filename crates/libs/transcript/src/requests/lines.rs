//! A log's lines from first to last. Of a long line that is of no interest, only the start is kept.

use std::io::{self, Read};

use super::Line;

/// Small enough to stay in the processor's cache between the read and the search.
const BLOCK: usize = 128 << 10;
/// Far more than a model can write in one reply.
const LONGEST_LINE: usize = 16 << 20;

#[derive(Default)]
pub struct Passed {
    /// Up to the last line feed. What follows it may still be being written.
    pub bytes: u64,
    pub damaged_lines: u32,
}

/// `read` is given the start of a line before the whole, so reading one twice must do no harm.
pub fn for_each(
    source: &mut dyn Read,
    buffer: &mut Vec<u8>,
    passed: &mut Passed,
    mut read: impl FnMut(&[u8]) -> Line,
) -> io::Result<()> {
    // The unfinished line: how much of it the buffer holds, or how much of it has been dropped.
    let (mut kept, mut dropped, mut is_too_long) = (0, 0, false);
    loop {
        if buffer.len() < kept + BLOCK {
            buffer.resize(kept + BLOCK, 0);
        }
        let end = match source.read(&mut buffer[kept..kept + BLOCK])? {
            0 => return Ok(()),
            count => kept + count,
        };
        let mut start = 0;
        for line_end in memchr::memchr_iter(b'\n', &buffer[kept..end]).map(|offset| kept + offset) {
            let line = &buffer[start..line_end];
            let is_damaged = match dropped {
                0 => matches!(read(line), Line::Broken) && !line.trim_ascii().is_empty(),
                _ => is_too_long,
            };
            passed.damaged_lines += u32::from(is_damaged);
            passed.bytes += (dropped + line.len() + 1) as u64;
            (start, dropped, is_too_long) = (line_end + 1, 0, false);
        }
        let unfinished = &buffer[start..end];
        // Trying every block of a long line again would take quadratic time.
        let is_worth_trying = start > 0 || kept == 0 || end < kept + BLOCK;
        let is_done =
            dropped > 0 || is_worth_trying && matches!(read(unfinished), Line::Understood);
        is_too_long |= !is_done && unfinished.len() > LONGEST_LINE;
        if is_done || is_too_long {
            (kept, dropped) = (0, dropped + unfinished.len());
        } else {
            kept = unfinished.len();
            buffer.copy_within(start..end, 0);
        }
    }
}
