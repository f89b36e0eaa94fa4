//! Reading a stream of any size through a window.

use std::io::{self, Read};

use crate::tables::{self, Tables};
use crate::{Found, Redactor, merge};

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
        let mut window = Vec::new();
        // A table's reader can be ahead of what has been handed over.
        let mut in_tables: Vec<Found> = Vec::new();
        let mut done = 0;
        loop {
            // Doubling the window for a long row keeps the work linear.
            let held = window.len() - done;
            let room = (MAX_ROW_BYTES + BLOCK).saturating_sub(held);
            if room == 0 {
                return Err(io::Error::other(format!(
                    "a table's row is over the limit of {} MiB",
                    MAX_ROW_BYTES >> 20
                )));
            }
            let wanted = held.max(BLOCK).min(room);
            let is_last = input.by_ref().take(wanted as u64).read_to_end(&mut window)? < wanted;
            let end = tables.find(&window, is_last, &mut in_tables);

            let mut found = Vec::new();
            if scope == Scope::Everything && end > done {
                let start = done.saturating_sub(BEHIND);
                self.find_outside_tables(&window[start..window.len().min(end + AHEAD)], &mut found);
                for (range, _) in &mut found {
                    *range = range.start + start..range.end + start;
                }
            }
            found.extend(in_tables.iter().cloned());
            merge(&mut found);
            for (range, class) in found {
                if range.end > done && range.start < end {
                    let start = range.start.max(done);
                    take(Piece::Text(&window[done..start]))?;
                    take(Piece::Credential { text: &window[start..range.end], class })?;
                    done = range.end;
                }
            }
            if end > done {
                take(Piece::Text(&window[done..end]))?;
                done = end;
            }
            if is_last {
                return Ok(());
            }

            let spent = end.saturating_sub(tables::CONTEXT);
            in_tables.retain(|(range, _)| range.end > done);
            for (range, _) in &mut in_tables {
                *range = range.start.saturating_sub(spent)..range.end - spent;
            }
            window.drain(..spent);
            tables.forget(spent);
            done -= spent;
        }
    }
}
