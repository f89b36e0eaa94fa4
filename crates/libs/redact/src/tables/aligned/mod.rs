//! Tables whose columns are lined up with spaces, to the left or to the right.

mod pieces;

use std::ops::Range;

use self::pieces::{Piece, has_lined_up, join, overlapping, words};
use super::cells;
use super::headings::{Header, Kind};
use super::lines::{Line, Lines, Measure};
use super::printed::{Gap, Reading, Row};

/// How many rows show whether one space in a header lies between two columns.
const MAX_SAMPLE_ROWS: usize = 10;
/// A longer run of words is a sentence, unless row numbers show otherwise.
const MAX_TIGHT_WORDS: usize = 12;
/// SQL*Plus folds a wide row into several lines, and its header likewise.
const MAX_FOLDS: usize = 16;

/// One line of a header.
#[derive(Default)]
struct Headings {
    places: Vec<Range<usize>>,
    kinds: Vec<Option<Kind>>,
    /// No heading is more than one space from the next, so rows need not line up.
    is_tight: bool,
}

pub struct Aligned {
    /// One entry, unless rows are folded.
    folds: Vec<Headings>,
    lines_read: usize,
}

impl Aligned {
    /// The table that `line` heads, and where its rows start.
    pub fn open(lines: Lines, line: &Line) -> Option<(Self, usize)> {
        let shown = lines.shown(line);
        let is_comment =
            ["//", "/*", "* ", "# "].iter().any(|start| shown.starts_with(start.as_bytes()))
                && shown.get(2) != Some(&b' ');
        let is_punctuated = shown.last().is_some_and(|byte| b",.:".contains(byte));
        if is_comment || is_punctuated || shown.iter().any(|byte| b"={};".contains(byte)) {
            return None;
        }
        if lines.has_rule_at(line.next) {
            Self::open_underlined(lines, line)
        } else {
            Self::open_bare(lines, line)
        }
    }

    fn open_underlined(lines: Lines, line: &Line) -> Option<(Self, usize)> {
        let is_heading = |heading: &Line, rule: &Line| {
            let is_capitals = !lines.shown(heading).iter().any(u8::is_ascii_lowercase);
            is_capitals
                && !lines.is_blank(heading)
                && !lines.is_rule(heading)
                && lines.shown(rule).starts_with(b"-")
                && lines.is_rule(rule)
        };
        let above: Vec<_> = lines.above(line).take(2 * MAX_FOLDS).collect();
        let folds_above =
            above.chunks_exact(2).take_while(|pair| is_heading(&pair[1], &pair[0])).count();
        let mut folds: Vec<Headings> = (0..folds_above).map(|_| Headings::default()).collect();

        let rule = lines.at(line.next);
        let (headings, header) = Headings::underlined(lines, line, &rule);
        if header.credentials == 0 {
            return None;
        }
        folds.push(headings);
        let mut rows_start = rule.next;
        while folds.len() < MAX_FOLDS {
            let heading = lines.at(rows_start);
            let rule = lines.at(heading.next);
            if !is_heading(&heading, &rule) {
                break;
            }
            folds.push(Headings::underlined(lines, &heading, &rule).0);
            rows_start = rule.next;
        }
        // A document's underlined title has one heading, or words with nothing lined up below them.
        let is_title = header.kinds.len() < 2 && folds.len() == 1
            || folds.len() == 1
                && words(lines.text, &rule, Measure::Screen).len() == 1
                && folds[0].is_tight;
        let is_last_row = header.odd > 0 && header.familiar == 0;
        if is_title || is_last_row {
            return None;
        }
        Some((Self { folds, lines_read: 0 }, rows_start))
    }

    fn open_bare(lines: Lines, line: &Line) -> Option<(Self, usize)> {
        let text = lines.text;
        let header_words = words(text, line, Measure::Screen);
        let is_labelled = header_words.iter().any(|word| text[word.bytes.clone()].ends_with(b":"));
        let has_comment = header_words
            .windows(2)
            .any(|pair| &text[pair[0].bytes.clone()] == b"#" && pair[0].is_next_to(&pair[1]));
        if header_words.is_empty() || is_labelled || has_comment {
            return None;
        }
        let is_tight = header_words.windows(2).all(|pair| pair[0].is_next_to(&pair[1]));
        // Sentences are told apart before any row is read, because they are common.
        let names = || Header::of(header_words.iter().map(|word| &text[word.bytes.clone()]));
        if is_tight && (header_words.len() > MAX_TIGHT_WORDS || !names().is_evident()) {
            return Self::open_indexed(lines, line, &header_words);
        }
        let sample = sample(lines, line.next);
        let (headings, header) =
            Headings::of(text, &split_header(&header_words, &sample, is_tight));
        if header.credentials == 0 || headings.places.len() < 2 {
            return None;
        }
        let is_filled_in =
            sample.iter().take(3).any(|row| headings.lined_up(row) == headings.places.len());
        let is_row = |words: &[Piece]| headings.lined_up(words) >= headings.places.len().min(3);
        let follows_row = lines
            .above(line)
            .next()
            .is_some_and(|above| is_row(&words(text, &above, Measure::Screen)));
        let is_header = if follows_row {
            header.is_evident() && !header.has_type
        } else {
            let is_capitals = !lines.shown(line).iter().any(u8::is_ascii_lowercase);
            let is_plain =
                header.odd == 0 && !header.has_type && (is_capitals || header.filled > 2);
            header.is_half_known()
                || header.is_likely()
                || (header.familiar > 0 || is_plain) && is_filled_in
        };
        let has_row = sample.iter().take(3).any(|row| {
            let has_same_count = is_tight && row.len() == headings.places.len();
            has_same_count
                || headings.lined_up(row) >= 2
                || join(row, Piece::is_next_to).len() == headings.places.len()
        });
        if !is_header || !has_row {
            return Self::open_indexed(lines, line, &header_words);
        }
        Some((Self { folds: vec![headings], lines_read: 0 }, line.next))
    }

    /// pandas and R leave the place above the row numbers empty, and end every cell under its
    /// heading's end.
    fn open_indexed(lines: Lines, line: &Line, header_words: &[Piece]) -> Option<(Self, usize)> {
        let margin = header_words[0].columns.start;
        let first_row = lines.at(line.next);
        if margin == 0 || !lines.text.get(first_row.body.start)?.is_ascii_digit() {
            return None;
        }
        let sample = sample(lines, line.next);
        let (headings, _) = Headings::of(lines.text, &split_header(header_words, &sample, false));
        let row = sample.first()?;
        if !headings.has_credentials()
            || row[0].columns.end > margin
            || headings.lined_up(row) < headings.places.len()
        {
            return None;
        }
        Some((Self { folds: vec![headings], lines_read: 0 }, line.next))
    }

    pub fn read(&mut self, lines: Lines, line: &Line, gap: Gap) -> Reading {
        let text = lines.text;
        let mut row = Row::on(line);
        if self.folds.len() > 1 {
            // An empty line follows each folded row.
            let fold = self.lines_read % (self.folds.len() + 1);
            self.lines_read += 1;
            match self.folds.get(fold) {
                Some(headings) => headings.judge_by_place(text, line, &mut row),
                None if cells::is_sentence(lines.shown(line)) => return Reading::End,
                None if !lines.is_blank(line) => self.lines_read = 1,
                None => return Reading::Stray,
            }
            return Reading::Row(row);
        }
        let headings = &self.folds[0];
        let width = headings.places.len();
        let words = words(text, line, Measure::Screen);
        let phrases = join(&words, Piece::is_next_to);
        let mut lined_up = headings.lined_up(&words);
        if !text[line.body.clone()].is_ascii() {
            lined_up =
                lined_up.max(headings.lined_up(&self::words(text, line, Measure::Characters)));
        }
        let is_running_text = phrases.len() == 1 && words[0].columns.start == 0 && lined_up < width;
        let is_row = match gap {
            _ if words.is_empty() => false,
            Gap::Blank | Gap::Text
                if phrases.len() == 1 && cells::is_sentence(lines.shown(line)) =>
            {
                false
            }
            _ if is_running_text && headings.is_tight => {
                gap != Gap::Text && words.len() >= width && !cells::is_sentence(lines.shown(line))
            }
            Gap::None => !is_running_text || words.len() == width || 2 * lined_up > width,
            _ => {
                !is_running_text && (lined_up >= width.min(3) || lined_up >= 2 && gap == Gap::Blank)
            }
        };
        if !is_row {
            return Reading::Stray;
        }
        row.cells = phrases.iter().map(|phrase| phrase.bytes.clone()).collect();
        row.is_full = lined_up == width;
        // A value that overflows its column pushes the rest along, and then only their order is
        // left.
        let in_order = [&phrases, &words].into_iter().find(|pieces| pieces.len() == width);
        let is_in_place = |place: &Range<usize>| {
            has_lined_up(&phrases, place)
                || lined_up + 1 >= width && width > 2 && has_lined_up(&words, place)
        };
        let is_shifted =
            !row.is_full && headings.credential_places().any(|place| !is_in_place(place));
        let has_empty_cell =
            !headings.is_tight && lined_up >= phrases.len() && phrases.len() < width;
        match in_order {
            Some(pieces)
                if is_shifted
                    && !has_empty_cell
                    && lined_up < pieces.len()
                    && pieces[0].overlaps(&headings.places[0]) =>
            {
                for (piece, kind) in pieces.iter().zip(&headings.kinds) {
                    cells::judge(text, piece.bytes.clone(), *kind, &mut row.secrets);
                }
            }
            _ => headings.judge_by_place(text, line, &mut row),
        }
        Reading::Row(row)
    }
}

/// The words of the first rows.
fn sample(lines: Lines, start: usize) -> Vec<Vec<Piece>> {
    let rows = lines
        .from(start)
        .take(MAX_SAMPLE_ROWS)
        .take_while(|row| !lines.is_blank(row) && !lines.is_footer(row));
    rows.map(|row| words(lines.text, &row, Measure::Screen)).collect()
}

/// Words one space apart are one heading, as in `API Key`, unless the rows have a cell for each.
fn split_header(words: &[Piece], sample: &[Vec<Piece>], is_tight: bool) -> Vec<Piece> {
    if is_tight && sample.first().is_some_and(|row| row.len() == words.len()) {
        return words.to_vec();
    }
    join(words, |left, right| {
        let space = left.columns.end..right.columns.start;
        let is_apart = |row: &&Vec<Piece>| {
            overlapping(row, &space).is_empty()
                && has_lined_up(row, &left.columns)
                && has_lined_up(row, &right.columns)
        };
        left.is_next_to(right) && 2 * sample.iter().filter(is_apart).count() <= sample.len()
    })
}

impl Headings {
    fn of(text: &[u8], pieces: &[Piece]) -> (Self, Header) {
        let header = Header::of(pieces.iter().map(|piece| &text[piece.bytes.clone()]));
        let headings = Self {
            places: pieces.iter().map(|piece| piece.columns.clone()).collect(),
            kinds: header.kinds.clone(),
            is_tight: pieces.windows(2).all(|pair| pair[0].is_next_to(&pair[1])),
        };
        (headings, header)
    }

    /// A rule in several parts shows where each column is.
    fn underlined(lines: Lines, line: &Line, rule: &Line) -> (Self, Header) {
        let text = lines.text;
        let header_words = words(text, line, Measure::Screen);
        let strokes = words(text, rule, Measure::Screen);
        if strokes.len() < 2 {
            return Self::of(text, &split_header(&header_words, &sample(lines, rule.next), false));
        }
        let name_above = |stroke: &Piece| {
            let bytes = match &header_words[overlapping(&header_words, &stroke.columns)] {
                [] => 0..0,
                [only] => only.bytes.clone(),
                [first, .., last] => first.bytes.start..last.bytes.end,
            };
            Piece { bytes, columns: stroke.columns.clone() }
        };
        let (headings, header) =
            Self::of(text, &strokes.iter().map(name_above).collect::<Vec<_>>());
        (Self { is_tight: false, ..headings }, header)
    }

    fn has_credentials(&self) -> bool {
        self.credential_places().next().is_some()
    }

    fn credential_places(&self) -> impl Iterator<Item = &Range<usize>> {
        self.places
            .iter()
            .zip(&self.kinds)
            .filter(|(_, kind)| kind.is_some())
            .map(|(place, _)| place)
    }

    /// How many headings have a word that starts or ends where they do.
    fn lined_up(&self, words: &[Piece]) -> usize {
        // Going by the words keeps the cost of a short row low, however wide the header is.
        let mut count = 0;
        let mut counted = None;
        for word in words {
            let by_start =
                self.places.binary_search_by_key(&word.columns.start, |place| place.start);
            let by_end = self.places.binary_search_by_key(&word.columns.end, |place| place.end);
            if let Ok(index) = by_start.or(by_end)
                && counted != Some(index)
            {
                counted = Some(index);
                count += 1;
            }
        }
        count
    }

    fn judge_by_place(&self, text: &[u8], line: &Line, row: &mut Row) {
        let mut readings = vec![words(text, line, Measure::Screen)];
        if !text[line.body.clone()].is_ascii() {
            readings.extend(
                [Measure::Characters, Measure::Bytes].map(|measure| words(text, line, measure)),
            );
        }
        let best = readings.iter().map(|words| self.lined_up(words)).max().unwrap_or(0);
        for words in readings.iter().filter(|words| self.lined_up(words) == best) {
            let row_end = words.last().map_or(0, |word| word.columns.end);
            for (index, kind) in self
                .kinds
                .iter()
                .enumerate()
                .take_while(|(index, _)| self.places[*index].start < row_end)
            {
                if kind.is_some()
                    && let Some(cell) = self.cell(words, index)
                {
                    cells::judge(text, cell, *kind, &mut row.secrets);
                }
            }
        }
    }

    /// The words under a heading, and those beside them that are under no other.
    fn cell(&self, words: &[Piece], index: usize) -> Option<Range<usize>> {
        let place = &self.places[index];
        let under = overlapping(words, place);
        if under.is_empty() {
            return None;
        }
        let left_edge = index.checked_sub(1).map_or(0, |left| self.places[left].end);
        let right_edge = self.places.get(index + 1).map_or(usize::MAX, |right| right.start);
        let mut first = under.start;
        let mut last = under.end - 1;
        let starts_in_line = words[first].columns.start == place.start;
        let ends_in_line = words[last].columns.end == place.end;
        if ends_in_line || !starts_in_line {
            while first > 0
                && words[first - 1].is_next_to(&words[first])
                && words[first - 1].columns.start >= left_edge.max(1)
            {
                first -= 1;
            }
        }
        if starts_in_line || !ends_in_line {
            while words
                .get(last + 1)
                .is_some_and(|next| words[last].is_next_to(next) && next.columns.end <= right_edge)
            {
                last += 1;
            }
        }
        Some(words[first].bytes.start..words[last].bytes.end)
    }
}
