//! Reading a stream of any size through a window.

use std::io::{self, Read};

use crate::tables::{self, Tables};
use crate::{Found, Redactor, merge};

/// How many bytes are read at a time, unless a long row needs more.
pub const BLOCK: usize = 1 << 20;
/// A table's row is held whole, and a stream with a longer one is refused.
pub const MAX_ROW_BYTES: usize = 64 << 20;
/// How much the rules for names and shapes see before and after any byte.
const BEHIND: usize = 1 << 10;
const AHEAD: usize = 64 << 10;

/// Which credentials to look for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// All that the redactor knows.
    Everything,
    /// Only those that a column's heading gives away.
    Tables,
}

/// A stretch of a stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Text to keep.
    Text(&'a [u8]),
    /// Text to remove.
    Credential {
        /// The credential itself.
        text: &'a [u8],
        /// The word for it in `[REDACTED:…]`.
        class: &'static str,
    },
}

impl Redactor {
    /// Hands all of `input` to `take`, in order and in bounded memory.
    ///
    /// It fails at a row of a table with credentials that is longer than [`MAX_ROW_BYTES`].
    pub fn scan(
        &self,
        mut input: impl Read,
        scope: Scope,
        mut take: impl FnMut(Piece) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut tables = Tables::default();
        let mut window = Window::default();
        loop {
            let is_last = window.fill(&mut input)?;
            let settled = tables.find(&window.text, is_last, &mut window.in_tables);
            let mut found = match scope {
                Scope::Everything => window.find_outside_tables(self, settled),
                Scope::Tables => Vec::new(),
            };
            found.extend_from_slice(&window.in_tables);
            merge(&mut found);
            window.hand_over(settled, found, &mut take)?;
            if is_last {
                return Ok(());
            }
            let spent = settled.saturating_sub(tables::CONTEXT);
            window.forget(spent);
            tables.forget(spent);
        }
    }
}

/// The part of a stream that is in memory.
#[derive(Default)]
struct Window {
    text: Vec<u8>,
    /// How much of `text` has been handed over.
    done: usize,
    /// What the tables' readers have found, since they can be ahead of `done`.
    in_tables: Vec<Found>,
}

impl Window {
    /// Reads more of `input`, and returns whether it has ended.
    fn fill(&mut self, input: impl Read) -> io::Result<bool> {
        let held = self.text.len() - self.done;
        let room = (MAX_ROW_BYTES + BLOCK).saturating_sub(held);
        if room == 0 {
            let limit = MAX_ROW_BYTES >> 20;
            let message = format!("a table's row is over the limit of {limit} MiB");
            return Err(io::Error::other(message));
        }
        // Doubling the window for a long row keeps the work linear.
        let wanted = held.max(BLOCK).min(room);
        let read = input.take(wanted as u64).read_to_end(&mut self.text)?;
        Ok(read < wanted)
    }

    /// Applies the rules for names and shapes to the text between `done` and `end`.
    fn find_outside_tables(&self, redactor: &Redactor, end: usize) -> Vec<Found> {
        let mut found = Vec::new();
        if end <= self.done {
            return found;
        }
        let start = self.done.saturating_sub(BEHIND);
        let in_view = &self.text[start..self.text.len().min(end + AHEAD)];
        redactor.find_outside_tables(in_view, &mut found);
        for (range, _) in &mut found {
            *range = range.start + start..range.end + start;
        }
        found
    }

    /// Gives `take` the text up to `end`, and the whole of a credential that starts before it.
    fn hand_over(
        &mut self,
        end: usize,
        found: Vec<Found>,
        mut take: impl FnMut(Piece) -> io::Result<()>,
    ) -> io::Result<()> {
        for (range, class) in found {
            if range.end > self.done && range.start < end {
                let start = range.start.max(self.done);
                take(Piece::Text(&self.text[self.done..start]))?;
                take(Piece::Credential { text: &self.text[start..range.end], class })?;
                self.done = range.end;
            }
        }
        if end > self.done {
            take(Piece::Text(&self.text[self.done..end]))?;
            self.done = end;
        }
        Ok(())
    }

    /// Drops the first `count` bytes, all of which have been handed over.
    fn forget(&mut self, count: usize) {
        self.in_tables.retain(|(range, _)| range.end > self.done);
        for (range, _) in &mut self.in_tables {
            *range = range.start.saturating_sub(count)..range.end - count;
        }
        self.text.drain(..count);
        self.done -= count;
    }
}
