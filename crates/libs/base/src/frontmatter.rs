//! Frontmatter, read line by line, because real notes are often not valid YAML.

use std::ops::Range;

#[derive(Debug, Default)]
pub struct Frontmatter {
    /// At any depth, in order.
    pub fields: Vec<Field>,
    /// The text between the two `---` lines. Nothing if there is none.
    pub span: Option<Range<usize>>,
    pub body_start: usize,
    pub is_unclosed: bool,
}

#[derive(Debug)]
pub struct Field {
    pub key: String,
    /// What the writer meant, on one line. A list is joined by commas.
    pub value: String,
    pub indent: usize,
    /// The value as it is written, continuation lines included.
    pub span: Range<usize>,
}

/// Each line with its offset, without its line end.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    text.split_inclusive('\n').scan(0, |offset, line| {
        *offset += line.len();
        Some((*offset - line.len(), line.trim_end_matches(['\r', '\n'])))
    })
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim_start().split_once(':')?;
    let is_key = key.starts_with(char::is_alphabetic)
        && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    (is_key && !value.starts_with("//")).then_some((key, value))
}

impl Frontmatter {
    pub fn parse(text: &str) -> Self {
        let mut all = lines(text).skip_while(|(_, line)| line.trim().is_empty());
        if all.next().is_none_or(|(_, line)| line.trim_end() != "---") {
            return Self::default();
        }
        let closing = all.clone().find(|(_, line)| matches!(line.trim_end(), "---" | "..."));
        // Left unclosed, it ends at the first empty line.
        let inside: Vec<_> = all
            .take_while(|&(offset, line)| {
                closing.map_or(!line.trim().is_empty(), |(end, _)| offset < end)
            })
            .collect();
        let end = closing.map_or(
            inside.last().map_or(0, |(offset, line)| offset + line.len()),
            |(offset, _)| offset,
        );

        let (mut fields, mut rest) = (Vec::new(), &inside[..]);
        while let Some((&(offset, line), after)) = rest.split_first() {
            rest = after;
            let Some((key, first)) = split_key(line) else { continue };
            let (indent, first) = (indent_of(line), first.trim_start());
            let is_map = first.is_empty() && key.eq_ignore_ascii_case("metadata");
            let continues = |(_, next): &&(usize, &str)| {
                next.trim().is_empty()
                    || indent_of(next) > indent
                    || first.is_empty() && next[indent_of(next)..].starts_with("- ")
            };
            let (more, after) =
                rest.split_at(if is_map { 0 } else { rest.iter().take_while(continues).count() });
            rest = after;
            let last = more
                .iter()
                .rfind(|(_, line)| !line.trim().is_empty())
                .copied()
                .unwrap_or((offset, line));
            let span = offset + line.len() - first.len()..last.0 + last.1.len();
            fields.push(Field {
                key: key.to_lowercase(),
                value: meaning(&text[span.clone()]),
                indent,
                span,
            });
        }
        if fields.is_empty() && inside.iter().any(|(_, line)| !line.trim().is_empty())
            || closing.is_none() && fields.is_empty()
        {
            // Only a horizontal rule.
            return Self::default();
        }
        let body_start = closing.map_or(end, |(offset, line)| offset + line.len());
        Self {
            fields,
            span: Some(inside.first().map_or(end, |(offset, _)| *offset)..end),
            body_start,
            is_unclosed: closing.is_none(),
        }
    }

    /// The outermost field of this name. Claude Code moves fields under `metadata` when it saves.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields
            .iter()
            .filter(|field| field.key == key)
            .min_by_key(|field| (field.value.is_empty(), field.indent))
    }

    pub fn get(&self, key: &str) -> &str {
        self.field(key).map_or("", |field| &field.value)
    }
}

fn is_block_marker(line: &str) -> bool {
    line.starts_with(['|', '>'])
        && line[1..].trim_end().chars().all(|c| c.is_ascii_digit() || "+-".contains(c))
}

fn meaning(written: &str) -> String {
    let mut parts: Vec<_> =
        written.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if parts.first().is_some_and(|first| is_block_marker(first)) {
        return parts.split_off(1).join(" ");
    }
    if written.starts_with(['\r', '\n']) && parts.iter().all(|line| line.starts_with("- ")) {
        return parts
            .iter()
            .map(|item| unquoted(item[2..].trim()).unwrap_or(item[2..].trim().to_owned()))
            .collect::<Vec<_>>()
            .join(", ");
    }
    let joined = parts.join(" ");
    unquoted(&joined).unwrap_or(joined)
}

/// The text of a well-formed quoted value, which a comment may follow.
pub fn unquoted(value: &str) -> Option<String> {
    let quote = value.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let (mut text, mut chars) = (String::new(), value[1..].chars());
    loop {
        match chars.next()? {
            '\\' if quote == '"' => match chars.next()? {
                'n' | 't' | 'r' => text.push(' '),
                'u' => text.extend(
                    u32::from_str_radix(&chars.by_ref().take(4).collect::<String>(), 16)
                        .ok()
                        .and_then(char::from_u32),
                ),
                escaped @ ('"' | '\\' | '/' | ' ') => text.push(escaped),
                _ => return None,
            },
            '\'' if quote == '\'' && chars.as_str().starts_with('\'') => text.extend(chars.next()),
            c if c == quote => break,
            c => text.push(c),
        }
    }
    let after = chars.as_str().trim_start();
    (after.is_empty() || after.starts_with('#')).then_some(text)
}

impl Field {
    /// How a YAML parser would get this field wrong.
    pub fn misreading(&self, text: &str) -> Option<&'static str> {
        let written = &text[self.span.clone()];
        let is_prose = matches!(self.key.as_str(), "name" | "description" | "cues" | "title");
        let (value, first_line) =
            (written.split_whitespace().collect::<Vec<_>>().join(" "), written.lines().next()?);
        let is_collection = value.starts_with(['[', '{'])
            && (value.ends_with([']', '}']) || value.contains("] #") || value.contains("} #"))
            && !matches!(self.key.as_str(), "name" | "description");
        if first_line.is_empty()
            || is_block_marker(first_line)
            || is_collection
            || unquoted(&value).is_some()
            || !is_prose && value.starts_with('#')
        {
            None
        } else if value
            .starts_with(['"', '\'', '[', '{', '*', '&', '!', '|', '>', '%', '@', '`', '#'])
            || value.starts_with("- ")
        {
            Some("starts with a character that YAML takes as syntax")
        } else if value
            .split(" #")
            .next()
            .is_some_and(|start| start.contains(": ") || start.ends_with(':'))
        {
            Some("has an unquoted colon, which is invalid YAML")
        } else {
            (is_prose && value.contains(" #")).then_some("is cut short by YAML at its unquoted #")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_are_read_as_they_were_meant() {
        for (written, meant, is_misread) in [
            ("plain text", "plain text", false),
            ("rule: never do it", "rule: never do it", true),
            ("see PR #12 first", "see PR #12 first", true),
            ("\"say \\\"hi\\\": now\" # why", "say \"hi\": now", false),
            ("'it''s fine'", "it's fine", false),
            ("\"plan:\" means wait", "\"plan:\" means wait", true),
            (">-\r\n  folded: over\r\n\r\n  lines", "folded: over lines", false),
            ("wrapped\r\n  plain", "wrapped plain", false),
            ("`code` first", "`code` first", true),
        ] {
            let text = format!("---\r\ndescription: {written}\r\ntype: user\r\n---\r\nBody");
            let front = Frontmatter::parse(&text);
            assert_eq!(
                (front.get("description"), front.get("type"), text[front.body_start..].trim()),
                (meant, "user", "Body")
            );
            assert_eq!(front.fields[0].misreading(&text).is_some(), is_misread, "{written}");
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
