//! Text on its way in from people's files, and out to their terminals.

use std::borrow::Cow;
use std::io;

use jiff::SignedDuration;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Decodes text as UTF-8, unless a byte-order mark says otherwise.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// One line that cannot move the cursor, restyle the terminal or reorder its neighbours.
pub fn plain(text: &str) -> String {
    let is_direction_override =
        |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .filter(|&c| !c.is_control() && !is_direction_override(c))
        .collect()
}

/// `str::contains` for a text of megabytes. That one is compiled into its caller, and is slow in a
/// lightly optimised build.
pub fn contains(text: &str, part: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some()
}

/// The terminal cells that `text` takes.
pub fn width(text: &str) -> usize {
    UnicodeWidthStr::width(text)
}

/// Cuts `text` to `columns` terminal cells, ending in `...` if it was longer.
pub fn clip(text: &str, columns: usize) -> String {
    const ELLIPSIS: &str = "...";
    if first_overflow(text, columns).is_some()
        && let Some(end) = first_overflow(text, columns.saturating_sub(ELLIPSIS.len()))
    {
        return format!("{}{ELLIPSIS}", text[..end].trim_end());
    }
    text.to_owned()
}

/// Where the first character that does not fit in `columns` cells starts.
fn first_overflow(text: &str, columns: usize) -> Option<usize> {
    let mut width = 0;
    for (index, character) in text.char_indices() {
        width += character.width().unwrap_or(0);
        if width > columns {
            return Some(index);
        }
    }
    None
}

/// Any text as one safe line of at most `columns` terminal cells.
pub fn excerpt(text: &str, columns: usize) -> String {
    clip(&plain(text), columns)
}

/// Text that a spreadsheet will not run as a formula, and that cannot drive a terminal.
pub fn inert_cell(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && c != '\n', " ");
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}") } else { text }
}

/// A count and its noun, such as `1 file` or `1,200 files`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

/// A number with commas between its thousands.
pub fn thousands(count: u64) -> String {
    if count < 1_000 {
        count.to_string()
    } else {
        format!("{},{:03}", thousands(count / 1_000), count % 1_000)
    }
}

/// A count of tokens in short form, such as `950`, `82k`, `1.2M` or `7.74B`.
pub fn tokens(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..999_500 => format!("{}k", (count + 500) / 1_000),
        999_500..999_950_000 => format!("{}M", (count as f64 / 1e5).round() / 10.0),
        _ => format!("{}B", (count as f64 / 1e7).round() / 100.0),
    }
}

/// A length of time, rounded down, such as `3d11h`, `1h59m`, `42m` or `<1m`.
pub fn duration(span: SignedDuration) -> String {
    let minutes = span.as_mins();
    if minutes < 1 {
        return "<1m".to_owned();
    }
    match (minutes / (24 * 60), minutes / 60 % 24, minutes % 60) {
        (0, 0, minutes) => format!("{minutes}m"),
        (0, hours, 0) => format!("{hours}h"),
        (0, hours, minutes) => format!("{hours}h{minutes:02}m"),
        (days, 0, _) => format!("{days}d"),
        (days, hours, _) => format!("{days}d{hours}h"),
    }
}

/// Removes control characters from a model's words if `stream` is a terminal, so that they cannot
/// drive it. A pipe gets the words as they are.
pub fn for_screen(words: &str, stream: &impl io::IsTerminal) -> String {
    if !stream.is_terminal() {
        return words.to_owned();
    }
    words.replace(|c: char| c.is_control() && !"\n\t".contains(c), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_has_no_escapes_or_line_breaks() {
        assert_eq!(plain("a\x1b[31m\nb\u{9b}\u{202e}c\u{2028}"), "a[31m bc ");
    }

    #[test]
    fn clipping_counts_cells() {
        assert_eq!(clip("日本語の会議", 12), "日本語の会議");
        assert_eq!(clip("日本語の会議", 10), "日本語...");
    }

    #[test]
    fn figures_are_short() {
        assert_eq!(
            [950, 82_210, 999_499, 999_500, 1_250_000].map(tokens),
            ["950", "82k", "999k", "1M", "1.3M"]
        );
        let spans = [-5, 59, 2_520, 3_900, 7_200, 86_400, 300_000].map(SignedDuration::from_secs);
        assert_eq!(spans.map(duration), ["<1m", "<1m", "42m", "1h05m", "2h", "1d", "3d11h"]);
    }
}
