//! The words of a line, and where on the screen they are.

use std::ops::Range;

use crate::tables::MAX_COLUMNS;
use crate::tables::lines::{self, Line, Measure};

/// A word, or several, and the columns of the screen that it takes.
#[derive(Clone)]
pub struct Piece {
    pub bytes: Range<usize>,
    pub columns: Range<usize>,
}

impl Piece {
    pub fn overlaps(&self, columns: &Range<usize>) -> bool {
        self.columns.start < columns.end && columns.start < self.columns.end
    }

    pub fn lines_up_with(&self, columns: &Range<usize>) -> bool {
        self.columns.start == columns.start || self.columns.end == columns.end
    }

    pub fn is_next_to(&self, next: &Self) -> bool {
        next.columns.start <= self.columns.end + 1
    }
}

pub fn words(text: &[u8], line: &Line, measure: Measure) -> Vec<Piece> {
    let mut words: Vec<Piece> = Vec::new();
    let mut column = 0;
    let mut is_in_word = false;
    for glyph in lines::glyphs(text, line.body.clone()) {
        let start = column;
        column = glyph.advance(column, measure);
        let is_space = matches!(glyph.letter, ' ' | '\t');
        let is_at_limit = words.len() >= MAX_COLUMNS;
        match words.last_mut() {
            _ if is_space => {}
            Some(word) if is_in_word || is_at_limit => {
                word.bytes.end = glyph.bytes.end;
                word.columns.end = column;
            }
            _ => words.push(Piece { bytes: glyph.bytes, columns: start..column }),
        }
        is_in_word = !is_space;
    }
    words
}

pub fn join(words: &[Piece], belong_together: impl Fn(&Piece, &Piece) -> bool) -> Vec<Piece> {
    let join_run = |run: &[Piece]| {
        let last = &run[run.len() - 1];
        Piece {
            bytes: run[0].bytes.start..last.bytes.end,
            columns: run[0].columns.start..last.columns.end,
        }
    };
    words.chunk_by(belong_together).map(join_run).collect()
}

/// The indices of the pieces that have a part in `columns`.
pub fn overlapping(pieces: &[Piece], columns: &Range<usize>) -> Range<usize> {
    let first = pieces.partition_point(|piece| piece.columns.end <= columns.start);
    first..pieces.partition_point(|piece| piece.columns.start < columns.end).max(first)
}

pub fn has_lined_up(pieces: &[Piece], columns: &Range<usize>) -> bool {
    pieces[overlapping(pieces, columns)].iter().any(|piece| piece.lines_up_with(columns))
}
