//! Splitting one row at its separators.

use std::ops::Range;

use memchr::memchr;

use super::lines::{self, Line, Lines};
use super::{MAX_CELL_BYTES, MAX_COLUMNS};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// The vertical lines of a box drawn in Unicode.
    Drawn,
}

impl Separator {
    pub fn is_bar(self) -> bool {
        matches!(self, Self::Drawn | Self::Byte(b'|'))
    }

    /// The length of the separator that `text` starts with, or 0.
    pub fn length_at(self, text: &[u8]) -> usize {
        match (self, text) {
            (Self::Byte(separator), [first, ..]) => usize::from(*first == separator),
            (Self::Drawn, [0xe2, _, _, ..])
                if str::from_utf8(&text[..3])
                    .is_ok_and(|mark| mark.starts_with(lines::is_drawn_bar)) =>
            {
                3
            }
            _ => 0,
        }
    }

    /// Where the first one in `part` starts.
    pub fn find(self, text: &[u8], part: Range<usize>) -> Option<usize> {
        match self {
            Self::Byte(separator) => {
                memchr(separator, &text[part.clone()]).map(|offset| part.start + offset)
            }
            Self::Drawn => memchr::memchr_iter(0xe2, &text[part.clone()])
                .map(|offset| part.start + offset)
                .find(|&at| self.length_at(&text[at..part.end]) > 0),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: Separator,
    /// `None` if a quote is only text.
    pub quote: Option<u8>,
}

pub struct Split {
    /// With their padding and quotes.
    pub cells: Vec<Range<usize>>,
    /// Where the next row starts.
    pub next: usize,
    /// How far the text had to be read to tell.
    pub reach: usize,
}

impl Dialect {
    pub fn without_quotes(self) -> Self {
        Self { quote: None, ..self }
    }

    /// The row that starts on `line`. A quoted cell can take it on to later lines.
    pub fn split(self, lines: Lines, line: &Line) -> Split {
        let text = lines.text;
        let mut split = Split { cells: Vec::new(), next: line.next, reach: line.next };
        let mut start = line.body.start;
        let mut line_end = line.body.end;
        loop {
            let unquoted = self.past_quotes(text, start, &mut split.reach).unwrap_or(start);
            if unquoted > line_end {
                let last_line = Lines::plain(text).at(unquoted);
                line_end = last_line.body.end;
                split.next = last_line.next;
                split.reach = split.reach.max(last_line.next);
            }
            match self.separator.find(text, unquoted..line_end) {
                Some(end) if split.cells.len() < MAX_COLUMNS => {
                    split.cells.push(start..end);
                    start = end + self.separator.length_at(&text[end..]);
                }
                _ => {
                    split.cells.push(start..line_end);
                    return split;
                }
            }
        }
    }

    /// The place after the closing quote, if the cell at `start` is properly quoted.
    fn past_quotes(self, text: &[u8], start: usize, reach: &mut usize) -> Option<usize> {
        let quote = self.quote?;
        let open = self.past_padding(text, start);
        if text.get(open) != Some(&quote) {
            return None;
        }
        let end = text.len().min(open + MAX_CELL_BYTES);
        let mut at = open + 1;
        while let Some(offset) = text.get(at..end).and_then(|rest| memchr(quote, rest)) {
            at += offset + 1;
            let after = self.past_padding(text, at);
            *reach = (after + 1).max(*reach);
            if text.get(after).is_none_or(|byte| b"\r\n".contains(byte))
                || self.separator.length_at(&text[after..]) > 0
            {
                return Some(at);
            }
            if text[at] == quote {
                at += 1;
            } else if text[at - 2] != b'\\' {
                return None;
            }
        }
        *reach = end.max(*reach);
        None
    }

    fn past_padding(self, text: &[u8], at: usize) -> usize {
        if self.separator == Separator::Byte(b' ') {
            return at;
        }
        at + text[at..].iter().take_while(|&&byte| byte == b' ').count()
    }

    /// What a cell says, without its padding and quotes.
    pub fn value(self, text: &[u8], cell: Range<usize>) -> Range<usize> {
        let cell = lines::trim(text, cell);
        match &text[cell.clone()] {
            [first, inner @ .., last] if first == last && Some(*first) == self.quote => {
                lines::trim(text, cell.start + 1..cell.start + 1 + inner.len())
            }
            _ => cell,
        }
    }
}
