//! What a logger puts before each line: a time, a level, the name of a host or of a service.
//!
//! Loggers' formats are too many to list. But a header and its rows do not start with the same
//! words, so what neighbouring lines share is taken for the prefix.

use std::iter;
use std::ops::Range;

use super::cells;
use super::dialect::Separator;
use super::lines::{self, Line, Lines};

const MAX_WORDS: usize = 12;
const MAX_PREFIX_BYTES: usize = 256;
/// Other programs may write to the same log between a header and its first row.
const MAX_LINES_BELOW: usize = 3;
const LEVELS: [&str; 12] = [
    "trace", "debug", "info", "notice", "warn", "warning", "error", "fatal", "critical", "dbg",
    "inf", "wrn",
];

/// The sort of a word, which stays the same from line to line though its text changes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Shape {
    /// A date or a time.
    Stamp,
    Bracketed,
    Level,
    /// A word that ends in a colon, as `sshd[41]:` does.
    Label,
    Bar,
    #[default]
    Other,
}

struct Word<'a> {
    /// The word without its colours.
    shown: &'a [u8],
    shape: Shape,
    /// The place after the word and one blank. Further blanks are a table's own padding.
    end: usize,
}

/// The shapes of a prefix's words. The default is no prefix.
#[derive(Clone, Copy, Default)]
pub struct Prefix {
    shapes: [Shape; MAX_WORDS],
    count: u8,
}

impl Prefix {
    /// Finds the prefix that `line` shares with its neighbours, which has to end before `cue`.
    pub fn shared(lines: Lines, line: &Line, cue: usize) -> Option<Self> {
        let below = lines.from(line.next).take(MAX_LINES_BELOW);
        let above = iter::once_with(|| lines.above(line).next()).flatten();
        below.chain(above).find_map(|other| Self::shared_with(lines, line, &other, cue))
    }

    /// Does the same for a reader that knows only the place of its cue.
    pub fn before(text: &[u8], cue: usize) -> Self {
        let earliest = cue.saturating_sub(MAX_PREFIX_BYTES);
        let start = match memchr::memrchr2(b'\n', b'\r', &text[earliest..cue]) {
            Some(offset) => earliest + offset + 1,
            None if earliest == 0 => 0,
            None => return Self::default(),
        };
        let lines = Lines::near(text, start);
        Self::shared(lines, &lines.at(start), cue).unwrap_or_default()
    }

    fn shared_with(lines: Lines, line: &Line, other: &Line, cue: usize) -> Option<Self> {
        let text = lines.text;
        let mut prefix = Self::default();
        let mut is_marked = false;
        let pairs = words(text, line.body.clone()).zip(words(text, other.body.clone()));
        for (index, (word, other)) in pairs.take(MAX_WORDS).enumerate() {
            if !word.is_like(&other) || word.is_drawn() {
                break;
            }
            // The same message was logged twice.
            if word.end > cue {
                return None;
            }
            prefix.shapes[index] = word.shape;
            // A bar that may be the table's border counts only if more of the prefix follows it.
            if !word.may_be_border(text, line) {
                is_marked |= word.is_mark(index);
                prefix.count = index as u8 + 1;
            }
        }
        if is_marked { Some(prefix) } else { None }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Returns the place after the prefix, or the start of `line` if it has no such prefix.
    pub fn skip(&self, text: &[u8], line: Range<usize>) -> usize {
        let mut end = line.start;
        let mut words = words(text, line.clone());
        for &shape in &self.shapes[..usize::from(self.count)] {
            match words.next() {
                Some(word) if word.shape == shape => end = word.end,
                _ => return line.start,
            }
        }
        end
    }
}

/// Returns the place after the last word of `part` that can end a prefix or an introduction.
pub fn after_last_mark(text: &[u8], part: Range<usize>) -> Option<usize> {
    let mut end = None;
    for (index, word) in words(text, part).enumerate() {
        let is_dash = word.shown == b"-" && end.is_some();
        if (word.is_mark(index) || is_dash) && text[word.end - 1].is_ascii_whitespace() {
            end = Some(word.end);
        }
    }
    end
}

/// Whether `part` starts as a log's entry or a labelled value does.
pub fn starts_with_label(text: &[u8], part: Range<usize>) -> bool {
    let mut first_words = words(text, part).take(3);
    first_words.any(|word| matches!(word.shape, Shape::Label | Shape::Level))
}

impl Word<'_> {
    fn is_like(&self, other: &Self) -> bool {
        // The values of a field such as `trace=7f3a` and the numbers in a name change.
        fn letters(word: &[u8]) -> impl Iterator<Item = &u8> {
            word.iter().take_while(|&&byte| byte != b'=').filter(|byte| !byte.is_ascii_digit())
        }
        self.shape == other.shape
            && (matches!(self.shape, Shape::Stamp | Shape::Bracketed | Shape::Level)
                || letters(self.shown).eq(letters(other.shown)))
    }

    /// Whether the word shows that its line is from a log. `docker compose` puts a bar second.
    fn is_mark(&self, index: usize) -> bool {
        match self.shape {
            Shape::Bar => index == 1,
            Shape::Other => false,
            _ => true,
        }
    }

    /// Whether the word starts with a table's border, which no logger prints.
    fn is_drawn(&self) -> bool {
        match self.shown {
            [b'|', _, ..] => true,
            _ => Separator::Drawn.length_at(self.shown) > 0,
        }
    }

    fn may_be_border(&self, text: &[u8], line: &Line) -> bool {
        if self.shape != Shape::Bar {
            return false;
        }
        let rest = &text[lines::trim(text, self.end..line.body.end)];
        rest.ends_with(b"|") && !rest.starts_with(b"|")
    }
}

/// Splits the start of `line` at its blanks, but keeps `[main thread]` together.
fn words(text: &[u8], line: Range<usize>) -> impl Iterator<Item = Word<'_>> {
    let limit = line.end.min(line.start + MAX_PREFIX_BYTES);
    let mut at = line.start;
    iter::from_fn(move || {
        at += text[at..limit].iter().position(|byte| !b" \t".contains(byte))?;
        let start = at;
        if text[at] == b'[' {
            let close = text[at..limit].iter().position(|byte| b"]\"'\r\n".contains(byte));
            at += close.filter(|close| text[at + close] == b']').unwrap_or(0);
        }
        at += text[at..limit].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
        if at == start || at == limit && limit < line.end {
            return None;
        }
        let shown = &text[lines::trim(text, start..at)];
        let has_blank = at < limit && b" \t".contains(&text[at]);
        Some(Word { shown, shape: shape_of(shown), end: if has_blank { at + 1 } else { at } })
    })
}

fn shape_of(word: &[u8]) -> Shape {
    let is_stamp = || {
        word.iter().all(|byte| byte.is_ascii_digit() || b":-/.,+TZ".contains(byte))
            && word.iter().any(|byte| b":-/".contains(byte))
    };
    match word {
        b"|" => Shape::Bar,
        [b'[', .., b']'] | [b'[', .., b']', b':'] if !word.iter().any(|b| b"\"'".contains(b)) => {
            Shape::Bracketed
        }
        [b'0'..=b'9', ..] if is_stamp() => Shape::Stamp,
        _ if cells::is_among(word.strip_suffix(b":").unwrap_or(word), &LEVELS) => Shape::Level,
        [_, .., b':'] => Shape::Label,
        _ => Shape::Other,
    }
}
