//! Removes credentials from text, in time linear in its length. Personal data is left as it is.
//!
//! ```
//! let redactor = redact::Redactor::new([]);
//! assert_eq!(redactor.redact("DB_PASS=hunter22").0, "DB_PASS=[REDACTED:credential]");
//! ```

mod contexts;
mod looks;
mod names;
mod search;
mod shapes;
mod stream;
mod tables;
#[cfg(test)]
mod tests;
mod values;

use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;

use aho_corasick::AhoCorasick;

pub use crate::stream::{MAX_ROW_BYTES, Piece, Scope};
use crate::tables::Tables;
pub use crate::tables::is_credential;

/// A shorter "key" is a dummy such as `none`, and would match ordinary text.
pub const SHORTEST_KNOWN_KEY: usize = 8;
const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

/// Where a credential is, and its class.
type Found = (Range<usize>, &'static str);

/// Finds credentials by their shapes, their names and the columns that they are in.
pub struct Redactor {
    known_keys: Vec<AhoCorasick>,
}

impl Redactor {
    /// `known_keys` are removed wherever they appear, whatever they look like.
    pub fn new<'a>(known_keys: impl IntoIterator<Item = &'a str>) -> Self {
        let keys: Vec<_> =
            known_keys.into_iter().filter(|key| key.len() >= SHORTEST_KNOWN_KEY).collect();
        Self {
            known_keys: keys.chunks(64).filter_map(|keys| AhoCorasick::new(keys).ok()).collect(),
        }
    }

    /// The text without its credentials, and how many there were.
    pub fn redact(&self, text: &str) -> (String, usize) {
        let (mut output, found) = (Vec::with_capacity(text.len()), self.find(text.as_bytes()));
        replace(text.as_bytes(), 0..text.len(), &found, &mut output);
        (String::from_utf8_lossy(&output).into_owned(), found.len())
    }

    /// Each line on its own, less its share of any credential that spans lines.
    pub fn redact_lines(&self, lines: &[&str]) -> (Vec<String>, usize) {
        let text = lines.join("\n");
        let (found, mut start) = (self.find(text.as_bytes()), 0);
        let clean = |line: &&str| {
            let (part, mut output) = (start..start + line.len(), Vec::new());
            start = part.end + 1;
            let within = found.partition_point(|(range, _)| range.end <= part.start)
                ..found.partition_point(|(range, _)| range.start < part.end);
            replace(text.as_bytes(), part, found.get(within).unwrap_or_default(), &mut output);
            String::from_utf8_lossy(&output).into_owned()
        };
        (lines.iter().map(clean).collect(), found.len())
    }

    /// The same for a stream of any size, within the limit of [`Self::scan`].
    pub fn filter(&self, input: impl Read, output: impl Write) -> io::Result<()> {
        let mut output = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, output);
        self.scan(input, Scope::Everything, |piece| match piece {
            Piece::Text(text) => output.write_all(text),
            Piece::Credential { class, .. } => write!(output, "[REDACTED:{class}]"),
        })?;
        output.flush()
    }

    /// In order, with none overlapping.
    fn find(&self, text: &[u8]) -> Vec<Found> {
        let mut found = Vec::new();
        self.find_outside_tables(text, &mut found);
        Tables::default().find(text, true, &mut found);
        merge(&mut found);
        found
    }

    fn find_outside_tables(&self, text: &[u8], found: &mut Vec<Found>) {
        let known = self.known_keys.iter().flat_map(|keys| keys.find_overlapping_iter(text));
        found.extend(known.map(|key| (key.range(), "key")));
        shapes::find(text, found);
        contexts::find(text, found);
    }
}

/// Puts what was found in order, and joins what overlaps.
fn merge(found: &mut Vec<Found>) {
    found.sort_by_key(|(range, _)| range.start);
    found.dedup_by(|(next, _), (kept, _)| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
}

/// Copies `part` less what was found.
fn replace(text: &[u8], part: Range<usize>, found: &[Found], output: &mut Vec<u8>) {
    let mut done = part.start;
    for (range, class) in
        found.iter().filter(|(range, _)| range.end > part.start && range.start < part.end)
    {
        output.extend(
            [&text[done..range.start.max(done)], b"[REDACTED:", class.as_bytes(), b"]"].concat(),
        );
        done = range.end;
    }
    output.extend(&text[done..part.end.max(done)]);
}
