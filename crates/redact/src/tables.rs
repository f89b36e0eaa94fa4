//! A column of credentials, in a text that starts with a table's header.

use std::ops::Range;

use crate::looks::{is_placeholder, is_random};
use crate::names::Kind;
use crate::{Found, names};

const LONGEST_HEADER: usize = 2_000;

pub fn find(text: &[u8], found: &mut Vec<Found>) {
    let Some(end) = text.iter().take(LONGEST_HEADER).position(|&byte| byte == b'\n') else { return };
    let Some(delimiter) = b"\t;,|".iter().copied().find(|delimiter| text[..end].contains(delimiter)) else { return };
    let (header, mut at) = row(text, 0, delimiter);
    let is_name = |cell: &Range<usize>| {
        !cell.is_empty() && text[cell.start] != b' ' && text[cell.clone()].iter().all(|byte| !b"=:(){}".contains(byte))
    };
    let kind_of = |cell: &Range<usize>| {
        names::kind_of(&text[cell.clone()]).filter(|_| !text[cell.clone()].eq_ignore_ascii_case(b"key"))
    };
    let kinds: Vec<_> = header.iter().map(kind_of).collect();
    if !header.iter().all(is_name) || kinds.iter().all(Option::is_none) {
        return;
    }
    let is_secret = |(cell, kind): &(Range<usize>, &Option<Kind>)| {
        let value = &text[cell.clone()];
        kind.is_some_and(|kind| !is_placeholder(value) && (kind == Kind::Password || is_random(value)))
    };
    while at < text.len() {
        let cells;
        (cells, at) = row(text, at, delimiter);
        if cells.len() == header.len() {
            found.extend(cells.into_iter().zip(&kinds).filter(is_secret).map(|(cell, _)| (cell, "credential")));
        }
    }
}

/// The cells of the row at `start`, and where the next row starts.
fn row(text: &[u8], mut start: usize, delimiter: u8) -> (Vec<Range<usize>>, usize) {
    let (mut cells, mut is_quoted, mut at) = (Vec::new(), false, start);
    loop {
        let byte = text.get(at).copied().unwrap_or(b'\n');
        is_quoted ^= byte == b'"' && text[start] == b'"';
        if byte == b'\n' || byte == delimiter && !is_quoted {
            cells.push(start..start + text[start..at].trim_ascii_end().len());
            start = at + 1;
        }
        at += 1;
        if byte == b'\n' {
            return (cells, at);
        }
    }
}
