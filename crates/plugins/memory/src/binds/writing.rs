//! Adding binds to a note, in the layout that its frontmatter already has.

use base::frontmatter::Field;

use crate::store::Note;

const LIST_INDENT: usize = 2;

/// Writes a bind as a YAML list item, which is quoted only where it has to be.
pub fn item(path: &str, hash: &str) -> String {
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/._-~@+".contains(c))
        && !path.starts_with(['@', '-']);
    let bind = format!("{path}@{hash}");
    if is_plain { format!("- {bind}") } else { format!("- {}", serde_json::Value::from(bind)) }
}

/// Returns the note's text with these items added to its `binds:`. That field, and frontmatter to
/// hold it, are added if they are missing.
pub fn with_items(note: &Note, items: &[String]) -> String {
    if let Some(field) = note.front.field("binds") {
        return with_items_in_field(note, field, items);
    }
    let line_end = note.line_end();
    let field = format!("binds:{}", list(items, LIST_INDENT, line_end));
    let mut text = note.text.clone();
    match &note.front.span {
        // An unclosed block ends before its last line ending, and a closed one after it.
        Some(span) if note.front.is_unclosed => {
            text.insert_str(span.end, &format!("{line_end}{field}"));
        }
        Some(span) => text.insert_str(span.end, &format!("{field}{line_end}")),
        None => text.insert_str(0, &format!("---{line_end}{field}{line_end}---{line_end}")),
    }
    text
}

fn with_items_in_field(note: &Note, field: &Field, items: &[String]) -> String {
    let line_end = note.line_end();
    let written = &note.text[field.span.clone()];
    let mut text = note.text.clone();

    let is_list_after_comment = field.value.starts_with('#') && written.contains('\n');
    if written.starts_with(['\r', '\n']) || is_list_after_comment {
        let last_line = written.lines().last().unwrap_or_default();
        let indent = last_line.len() - last_line.trim_start().len();
        text.insert_str(field.span.end, &list(items, indent, line_end));
        return text;
    }

    // An inline value becomes a list, and its comment stays beside the key.
    let inline = InlineList::parse(written);
    let mut all_items: Vec<_> = inline.entries.iter().map(|entry| format!("- {entry}")).collect();
    all_items.extend_from_slice(items);
    let mut value = match inline.comment {
        Some(comment) => format!(" {comment}"),
        None => String::new(),
    };
    value += &list(&all_items, field.indent + LIST_INDENT, line_end);
    let after_colon = note.text[..field.span.start].trim_end().len();
    text.replace_range(after_colon..field.span.end, &value);
    text
}

/// Starts a new line for each item.
fn list(items: &[String], indent: usize, line_end: &str) -> String {
    let indent = " ".repeat(indent);
    items.iter().map(|item| format!("{line_end}{indent}{item}")).collect()
}

/// A value such as `[a, "b, c"] # why`.
struct InlineList<'a> {
    /// The entries as they are written, with their quotes.
    entries: Vec<&'a str>,
    /// The comment, with its `#`.
    comment: Option<&'a str>,
}

impl<'a> InlineList<'a> {
    fn parse(value: &'a str) -> Self {
        let mut entries = Vec::new();
        let mut comment = None;
        let mut start = 0;
        let mut end = value.len();
        let mut open_quote = None;
        for (at, c) in value.char_indices() {
            if let Some(quote) = open_quote {
                if c == quote {
                    open_quote = None;
                }
                continue;
            }
            match c {
                '"' | '\'' if value[start..at].trim_matches([' ', '[']).is_empty() => {
                    open_quote = Some(c);
                }
                ',' => {
                    entries.push(&value[start..at]);
                    start = at + 1;
                }
                '#' if at == 0 || value[..at].ends_with(' ') => {
                    comment = Some(&value[at..]);
                    end = at;
                    break;
                }
                _ => {}
            }
        }
        entries.push(&value[start..end]);
        let entries = entries
            .into_iter()
            .map(|entry| entry.trim().trim_matches(['[', ']']).trim())
            .filter(|entry| !entry.is_empty())
            .collect();
        Self { entries, comment }
    }
}
