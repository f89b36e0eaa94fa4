//! Finds a stray quote, after which the CSV reader would take whole rows into one cell.

use std::io::{self, BufRead};

/// A quoted cell that is not closed properly, with the line that it starts on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stray {
    NeverClosed(usize),
    GoesOnAfterItsQuote(usize),
}

impl Stray {
    pub fn line(self) -> usize {
        match self {
            Self::NeverClosed(line) | Self::GoesOnAfterItsQuote(line) => line,
        }
    }
}

/// Where a reader is within a cell.
#[derive(Clone, Copy)]
enum Place {
    Start,
    Unquoted,
    InQuotes {
        opened_on: usize,
    },
    /// The last quote closed the cell, unless it is the first of a doubled one.
    AfterQuote {
        opened_on: usize,
    },
}

pub fn first_stray(input: impl BufRead, separator: u8) -> io::Result<Option<Stray>> {
    let mut line = 1;
    let mut place = Place::Start;
    for byte in input.bytes() {
        let byte = byte?;
        place = match (place, byte) {
            (Place::Start, b'"') => Place::InQuotes { opened_on: line },
            (Place::InQuotes { opened_on }, b'"') => Place::AfterQuote { opened_on },
            (Place::AfterQuote { opened_on }, b'"') => Place::InQuotes { opened_on },
            (Place::InQuotes { .. }, _) => place,
            _ if [separator, b'\r', b'\n'].contains(&byte) => Place::Start,
            (Place::AfterQuote { .. }, b' ') => place,
            (Place::AfterQuote { opened_on }, _) => {
                return Ok(Some(Stray::GoesOnAfterItsQuote(opened_on)));
            }
            (Place::Start | Place::Unquoted, _) => Place::Unquoted,
        };
        if byte == b'\n' {
            line += 1;
        }
    }
    match place {
        Place::InQuotes { opened_on } => Ok(Some(Stray::NeverClosed(opened_on))),
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_quote_is_reported_where_its_cell_starts() {
        let cases = [
            ("a,\"b \"\"c\"\",\nd\" ,e\n", None),
            ("a,27\" wide\n", None),
            ("a\nb,\"open\nc\n", Some(Stray::NeverClosed(2))),
            ("a\n\"Big\nb,27\" wide\n", Some(Stray::GoesOnAfterItsQuote(2))),
        ];
        for (text, stray) in cases {
            assert_eq!(first_stray(text.as_bytes(), b',').unwrap(), stray, "{text}");
        }
    }
}
