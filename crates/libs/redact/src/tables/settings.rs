//! A line of a bare list of names and values, as pandas prints one row and `psql -xA` prints each.

use std::ops::Range;

use memchr::memmem;

use super::cells;
use super::headings::{self, Kind, MAX_HEADING_BYTES};
use super::lines::{self, Line, Lines};

/// The value on `line`, if its name is a credential's and the line above has a common field in the
/// same form.
pub fn find(lines: Lines, line: &Line) -> Option<(Range<usize>, Kind)> {
    let text = lines.text;
    for mark in ["|", "  "] {
        let Some((name, value)) = split(text, line, mark) else { continue };
        let Some(kind) = headings::kind_of(&text[name.clone()]) else { continue };
        let above = lines.above(line).next()?;
        let (name_above, value_above) = split(text, &above, mark)?;
        let is_in_line = value.start - line.body.start == value_above.start - above.body.start
            || value.end - line.body.start == value_above.end - above.body.start
            || !text[value_above.clone()].is_ascii();
        let is_single =
            |value: &Range<usize>| memmem::find(&text[value.clone()], mark.as_bytes()).is_none();
        let is_same_form = match mark {
            "|" => name.end + 1 == value.start,
            // Declarations in code line up too, but they are indented.
            _ => {
                is_in_line
                    && is_single(&value)
                    && name.start == line.body.start
                    && text[value.start] != b'='
            }
        };
        let is_label = |value: &Range<usize>| {
            let value = &text[value.clone()];
            cells::is_description(value) || cells::is_type(value)
        };
        let is_pair =
            is_same_form && is_single(&value_above) && headings::is_familiar(&text[name_above]);
        if is_pair
            && !is_label(&value)
            && !is_label(&value_above)
            && !headings::is_familiar(&text[value.clone()])
        {
            return Some((value, kind));
        }
    }
    None
}

fn split(text: &[u8], line: &Line, mark: &str) -> Option<(Range<usize>, Range<usize>)> {
    let shown = lines::trim(text, line.body.clone());
    let start = &text[shown.start..shown.end.min(shown.start + MAX_HEADING_BYTES)];
    let name_end = shown.start + memmem::find(start, mark.as_bytes())?;
    let value = lines::trim(text, name_end + mark.len()..shown.end);
    if value.is_empty() { None } else { Some((shown.start..name_end, value)) }
}
