//! Frontmatter that we can read, but that a YAML parser would get wrong.

use base::frontmatter::{Field, is_block_marker, unquoted};

use super::{Finding, Kind, Repair};
use crate::changes::Edit;
use crate::store::{LineNumbers, Note};

/// The characters that YAML does not take as text at the start of a value.
const SYNTAX: &[char] = &['"', '\'', '[', '{', '*', '&', '!', '|', '>', '%', '@', '`', '#'];

pub fn lint(note: &Note) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut line_numbers = LineNumbers::of(&note.text);
    for field in &note.front.fields {
        let written = &note.text[field.span.clone()];
        let Some(misreading) = misreading(&field.key, written) else { continue };
        let message = format!("its {} {misreading}", field.key);
        let mut finding = Finding::new(Kind::Frontmatter, &note.path, &message)
            .on_line(line_numbers.at(field.span.start));
        // Several lines are left to a person, who may have meant a map.
        if !written.contains('\n') || field.key == "description" {
            finding.repair = Some(quoting(field));
        }
        findings.push(finding);
    }
    if note.front.is_unclosed {
        let message = "its frontmatter has no closing ---";
        findings.push(Finding::new(Kind::Frontmatter, &note.path, message).on_line(1));
    }
    findings
}

/// Quotes the value as JSON does, since JSON's strings are YAML's too.
fn quoting(field: &Field) -> Repair {
    let text = serde_json::Value::from(field.value.as_str()).to_string();
    Repair::Replace(Edit { span: field.span.clone(), text })
}

/// Says how a YAML parser would get a value wrong, or returns `None` if it would not.
fn misreading(key: &str, written: &str) -> Option<&'static str> {
    let first_line = written.lines().next()?;
    if first_line.is_empty() || is_block_marker(first_line) {
        return None;
    }
    let value = written.split_whitespace().collect::<Vec<_>>().join(" ");
    if unquoted(&value).is_some() {
        return None;
    }
    // A name or a description is text, even when it looks like a list or a map.
    if is_collection(&value) && !matches!(key, "name" | "description") {
        return None;
    }
    // In prose a `#` is part of the text, and anywhere else it is meant as a comment.
    let is_prose = matches!(key, "name" | "description" | "cues" | "title");
    if !is_prose && value.starts_with('#') {
        return None;
    }

    if value.starts_with(SYNTAX) || value.starts_with("- ") {
        return Some("starts with a character that YAML takes as syntax");
    }
    let before_comment = value.split(" #").next().unwrap_or_default();
    if before_comment.contains(": ") || before_comment.ends_with(':') {
        return Some("has an unquoted colon, which is invalid YAML");
    }
    if is_prose && value.contains(" #") {
        return Some("is cut short by YAML at its unquoted #");
    }
    None
}

/// Returns whether a value is a list or a map in brackets, which a comment may follow.
fn is_collection(value: &str) -> bool {
    let is_closed = value.ends_with([']', '}']) || value.contains("] #") || value.contains("} #");
    value.starts_with(['[', '{']) && is_closed
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    #[test]
    fn a_description_is_reported_only_if_yaml_would_misread_it() {
        for (written, is_misread) in [
            ("plain text", false),
            ("rule: never do it", true),
            ("see PR #12 first", true),
            ("\"say \\\"hi\\\": now\" # why", false),
            ("'it''s fine'", false),
            ("\"plan:\" means wait", true),
            (">-\r\n  folded: over\r\n\r\n  lines", false),
            ("wrapped\r\n  plain", false),
            ("`code` first", true),
        ] {
            let text = format!("---\r\ndescription: {written}\r\ntype: user\r\n---\r\nBody");
            let note = Note::new("a.md".to_owned(), PathBuf::new(), text);
            assert_eq!(!lint(&note).is_empty(), is_misread, "{written}");
        }
    }
}
