//! Frontmatter, read line by line, because real notes are often not valid YAML.

use std::ops::Range;

/// The block of `key: value` lines at the top of a Markdown file. Its positions are byte offsets
/// into the text that was parsed.
#[derive(Debug, Default)]
pub struct Frontmatter {
    /// The fields in the order in which they are written, those under `metadata` included.
    pub fields: Vec<Field>,
    /// The text between the two `---` lines, or `None` if the file has no frontmatter.
    pub span: Option<Range<usize>>,
    /// Where the rest of the file begins. This is 0 if the file has no frontmatter.
    pub body_start: usize,
    /// Whether the closing `---` is missing. The block then ends at its first empty line.
    pub is_unclosed: bool,
}

/// One key and its value.
#[derive(Debug)]
pub struct Field {
    /// The key, in lower case.
    pub key: String,
    /// What the writer meant, on one line and without quotes. A list is joined by commas.
    pub value: String,
    /// How many bytes of white space come before the key.
    pub indent: usize,
    /// Where the value is written, continuation lines included.
    pub span: Range<usize>,
}

/// One line of a text.
#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    /// The byte offset at which the line starts.
    pub start: usize,
    /// The line without its line ending.
    pub text: &'a str,
}

impl Line<'_> {
    /// Returns the byte offset at which the line's text ends, before any line ending.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }

    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// Returns the lines of `text`, each with its position.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    text.split_inclusive('\n').scan(0, |offset, line| {
        let start = *offset;
        *offset += line.len();
        Some(Line { start, text: line.trim_end_matches(['\r', '\n']) })
    })
}

impl Frontmatter {
    /// Reads the frontmatter at the start of `text`. A text without any gives the default value.
    pub fn parse(text: &str) -> Self {
        let mut rest = lines(text).skip_while(Line::is_blank);
        if rest.next().is_none_or(|line| line.text.trim_end() != "---") {
            return Self::default();
        }
        let closing = rest.clone().find(|line| matches!(line.text.trim_end(), "---" | "..."));
        let inside: Vec<Line> = match closing {
            Some(closing) => rest.take_while(|line| line.start < closing.start).collect(),
            None => rest.take_while(|line| !line.is_blank()).collect(),
        };

        let fields = parse_fields(text, &inside);
        // With no field after it, `---` is a horizontal rule, unless it opens an empty block.
        let is_empty_block = closing.is_some() && inside.iter().all(Line::is_blank);
        if fields.is_empty() && !is_empty_block {
            return Self::default();
        }

        let end = match closing {
            Some(closing) => closing.start,
            None => inside.last().map_or(0, Line::end),
        };
        let start = inside.first().map_or(end, |line| line.start);
        Self {
            fields,
            span: Some(start..end),
            body_start: closing.map_or(end, |closing| closing.end()),
            is_unclosed: closing.is_none(),
        }
    }

    /// Returns the field with this lower-case key, at any depth, because Claude Code moves fields
    /// under `metadata` when it saves a note. Of several, the outermost that has a value wins.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields
            .iter()
            .filter(|field| field.key == key)
            .min_by_key(|field| (field.value.is_empty(), field.indent))
    }

    /// Returns the value of [`Self::field`], or an empty string if there is no such field.
    pub fn get(&self, key: &str) -> &str {
        self.field(key).map_or("", |field| &field.value)
    }
}

fn parse_fields(text: &str, mut lines: &[Line]) -> Vec<Field> {
    let mut fields = Vec::new();
    while let Some((line, following)) = lines.split_first() {
        lines = following;
        let Some((key, value)) = split_key(line.text) else { continue };
        let indent = line.indent();

        // The lines under `metadata:` are fields of their own, and not its value.
        let is_map = value.is_empty() && key.eq_ignore_ascii_case("metadata");
        let continues_value = |next: &Line| {
            let is_list_item = value.is_empty() && next.text.trim_start().starts_with("- ");
            !is_map && (next.is_blank() || next.indent() > indent || is_list_item)
        };
        let mut end = line.end();
        while let Some((next, following)) = lines.split_first()
            && continues_value(next)
        {
            lines = following;
            if !next.is_blank() {
                end = next.end();
            }
        }

        let span = line.end() - value.len()..end;
        let value = meaning(&text[span.clone()]);
        fields.push(Field { key: key.to_lowercase(), value, indent, span });
    }
    fields
}

/// Splits `key: value`. Returns `None` for prose, and for an address such as `https://a.b`.
fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim_start().split_once(':')?;
    let is_key = key.starts_with(char::is_alphabetic)
        && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    if !is_key || value.starts_with("//") {
        return None;
    }
    Some((key, value.trim_start()))
}

/// Returns whether a value's first line announces a block of text, as `|` and `>-` do.
pub fn is_block_marker(line: &str) -> bool {
    line.starts_with(['|', '>'])
        && line[1..].trim_end().chars().all(|c| c.is_ascii_digit() || "+-".contains(c))
}

/// Turns a value as it is written into [`Field::value`].
fn meaning(written: &str) -> String {
    let parts: Vec<_> = written.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if parts.first().is_some_and(|first| is_block_marker(first)) {
        return parts[1..].join(" ");
    }
    if written.starts_with(['\r', '\n']) && parts.iter().all(|line| line.starts_with("- ")) {
        let mut items = Vec::new();
        for line in parts {
            let item = line["- ".len()..].trim();
            items.push(unquoted(item).unwrap_or_else(|| item.to_owned()));
        }
        return items.join(", ");
    }
    let joined = parts.join(" ");
    unquoted(&joined).unwrap_or(joined)
}

/// Returns the text of a quoted value, which a comment may follow. An escaped line break or tab
/// becomes a space. Returns `None` if the value is not quoted, or is not well formed.
pub fn unquoted(value: &str) -> Option<String> {
    let mut chars = value.chars();
    let quote = chars.next().filter(|c| matches!(c, '"' | '\''))?;
    let mut text = String::new();
    loop {
        match chars.next()? {
            '\\' if quote == '"' => match chars.next()? {
                'n' | 't' | 'r' => text.push(' '),
                'u' => {
                    let digits: String = chars.by_ref().take(4).collect();
                    if let Ok(code) = u32::from_str_radix(&digits, 16)
                        && let Some(escaped) = char::from_u32(code)
                    {
                        text.push(escaped);
                    }
                }
                escaped @ ('"' | '\\' | '/' | ' ') => text.push(escaped),
                _ => return None,
            },
            // Between single quotes, a quote is escaped by doubling it.
            '\'' if quote == '\'' && chars.as_str().starts_with('\'') => {
                chars.next();
                text.push('\'');
            }
            c if c == quote => break,
            c => text.push(c),
        }
    }
    let after = chars.as_str().trim_start();
    if after.is_empty() || after.starts_with('#') { Some(text) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_are_read_as_they_were_meant() {
        for (written, meant) in [
            ("plain text", "plain text"),
            ("rule: never do it", "rule: never do it"),
            ("see PR #12 first", "see PR #12 first"),
            ("\"say \\\"hi\\\": now\" # why", "say \"hi\": now"),
            ("'it''s fine'", "it's fine"),
            ("\"plan:\" means wait", "\"plan:\" means wait"),
            (">-\r\n  folded: over\r\n\r\n  lines", "folded: over lines"),
            ("wrapped\r\n  plain", "wrapped plain"),
            ("`code` first", "`code` first"),
        ] {
            let text = format!("---\r\ndescription: {written}\r\ntype: user\r\n---\r\nBody");
            let front = Frontmatter::parse(&text);
            assert_eq!(front.get("description"), meant);
            assert_eq!(front.get("type"), "user");
            assert_eq!(text[front.body_start..].trim(), "Body");
        }
    }

    #[test]
    fn fields_count_at_either_level() {
        let front = Frontmatter::parse(
            "---\nName: a\nmetadata:\n  cues:\n    - one\n    - \"two\"\n  type: project\n---\n",
        );
        assert_eq!(
            ["name", "cues", "type"].map(|key| front.get(key)),
            ["a", "one, two", "project"]
        );
    }

    #[test]
    fn a_rule_is_not_frontmatter_and_an_unclosed_block_is() {
        assert!(Frontmatter::parse("---\nJust a line.\n---\n").span.is_none());
        let front = Frontmatter::parse("---\nname: a\n\nBody: text");
        assert!(front.is_unclosed && front.fields.len() == 1);
    }
}
