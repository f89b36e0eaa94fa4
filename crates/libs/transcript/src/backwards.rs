//! A file's lines from last to first, in memory that depends on neither the file nor its lines.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

/// The first block is small, because the answer is usually near the end and fresh pages cost time.
const FIRST_BLOCK: u64 = 8 << 10;
const MAX_BLOCK: u64 = 64 << 10;
/// A line up to this long is always given whole.
pub const HEAD: u64 = 16 << 10;

pub struct Line<'a> {
    /// Where the line is in the file, without its line feed.
    pub range: Range<u64>,
    /// The whole line, or at least its first [`HEAD`] bytes.
    pub head: &'a [u8],
}

impl Line<'_> {
    pub fn length(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn is_whole(&self) -> bool {
        self.head.len() as u64 == self.length()
    }
}

pub struct Backwards<R> {
    source: R,
    /// The bytes that have not been given out yet.
    unread: Range<u64>,
    block: Vec<u8>,
    block_start: u64,
    /// The start of the last line, if that line did not fit in the block.
    head: Vec<u8>,
}

impl<R: Read + Seek> Backwards<R> {
    /// Reads `range` of the source. A line that starts before it comes out as a fragment.
    pub fn new(source: R, range: Range<u64>) -> Self {
        Self { source, block_start: range.end, unread: range, block: Vec::new(), head: Vec::new() }
    }

    pub fn previous(&mut self) -> io::Result<Option<Line<'_>>> {
        let Range { start: floor, end } = self.unread;
        if end <= floor {
            return Ok(None);
        }
        let start = loop {
            let searchable = (end.saturating_sub(self.block_start) as usize).min(self.block.len());
            match memchr::memrchr(b'\n', &self.block[..searchable]) {
                Some(index) => break self.block_start + index as u64 + 1,
                None if self.block_start <= floor => break floor,
                None => self.load_previous_block(floor)?,
            }
        };
        self.unread.end = start.saturating_sub(1);

        let within_block = (start - self.block_start) as usize..(end - self.block_start) as usize;
        let head = match self.block.get(within_block) {
            Some(whole) => whole,
            None => {
                read_range(&mut self.source, start..end.min(start + HEAD), &mut self.head)?;
                &self.head
            }
        };
        Ok(Some(Line { range: start..end, head }))
    }

    fn load_previous_block(&mut self, floor: u64) -> io::Result<()> {
        let size = (2 * self.block.len() as u64).clamp(FIRST_BLOCK, MAX_BLOCK);
        let range = self.block_start.saturating_sub(size).max(floor)..self.block_start;
        self.block_start = range.start;
        read_range(&mut self.source, range, &mut self.block)
    }
}

/// Replaces the contents of `into` with that range of the source.
fn read_range(
    source: &mut (impl Read + Seek),
    range: Range<u64>,
    into: &mut Vec<u8>,
) -> io::Result<()> {
    into.resize((range.end - range.start) as usize, 0);
    source.seek(SeekFrom::Start(range.start))?;
    source.read_exact(into)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Lines that are nearly empty, about as long as the first block, or several blocks long.
    fn line_length() -> impl Strategy<Value = usize> {
        prop_oneof![0..3usize, 8_189..8_195usize, 0..150_000usize]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            cases: 100,
            ..Default::default()
        })]

        #[test]
        fn gives_the_lines_that_splitting_gives(
            lengths in prop::collection::vec(line_length(), 0..8),
        ) {
            let lines: Vec<Vec<u8>> =
                lengths.iter().zip(b'a'..).map(|(&length, byte)| vec![byte; length]).collect();
            let bytes = lines.join(&b'\n');
            let mut reader = Backwards::new(io::Cursor::new(&bytes), 0..bytes.len() as u64);
            let mut found = Vec::new();
            while let Some(line) = reader.previous().unwrap() {
                let whole = &bytes[line.range.start as usize..line.range.end as usize];
                prop_assert!(whole.starts_with(line.head));
                prop_assert!(line.is_whole() || line.head.len() as u64 == HEAD);
                found.push(whole);
            }
            found.retain(|line| !line.is_empty());
            prop_assert!(found.into_iter().eq(lines.iter().rev().filter(|line| !line.is_empty())));
        }
    }
}
