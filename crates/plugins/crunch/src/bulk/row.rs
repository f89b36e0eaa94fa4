//! One row, and the text that the model is given for it.

use std::io::{self, Take};

use anyhow::Result;
use serde_json::{Map, Value};

use super::columns::{self, is_filled};
use crate::job::as_text_or_json;

/// A row is in memory several times over, and the redactor does not follow a longer cell.
pub const MAX_BYTES: u64 = 16 << 20;
const MARKER: &str = "[REDACTED:credential]";

/// A row's result, or why it has none. An empty row's result is `null`.
pub type Answer = Result<Value, String>;

pub struct Row {
    /// The cells as they are written out again. A line is one cell.
    pub cells: Vec<String>,
    pub content: Content,
    /// How many cells were left out of the text for their column's name alone.
    pub redactions: usize,
}

pub enum Content {
    /// What the model is given.
    Text(String),
    /// A file that is not text, with the words that say so. A folder may well have some.
    Binary(String),
    /// A file that cannot be read, with the cause.
    Unreadable(String),
}

impl Row {
    /// Returns what the model is given, which is empty if the row needs no request.
    pub fn text(&self) -> &str {
        match &self.content {
            Content::Text(text) => text,
            Content::Binary(_) | Content::Unreadable(_) => "",
        }
    }
}

/// Builds one row's text without the values that their names give away, and counts them.
pub struct NameFilter {
    pub is_on: bool,
    pub redactions: usize,
}

impl NameFilter {
    /// Returns a lone value as it is, and otherwise a `name: "value"` line for each.
    pub fn text_of(&mut self, named: &[(&str, &str)]) -> String {
        if let [(name, value)] = named {
            return self.value(name, value).to_owned();
        }
        if !named.iter().any(|(_, value)| is_filled(value)) {
            return String::new();
        }
        let mut lines = Vec::new();
        for (name, value) in named {
            let value = Value::from(self.value(name, value));
            lines.push(format!("{}: {value}", name.trim()));
        }
        lines.join("\n")
    }

    /// Returns the text of the fields that `paths` name.
    pub fn text_of_fields(&mut self, line: &str, paths: &[String]) -> Result<String> {
        let fields: Map<String, Value> = serde_json::from_str(line)?;
        let text_at = |path: &String| match columns::field(&fields, path) {
            None | Some(Value::Null) => String::new(),
            Some(value) => as_text_or_json(value),
        };
        let values: Vec<_> = paths.iter().map(text_at).collect();
        let named: Vec<_> = paths
            .iter()
            .zip(&values)
            .map(|(path, value)| (path.as_str(), value.as_str()))
            .collect();
        Ok(self.text_of(&named))
    }

    pub fn text_of_object(&mut self, line: &str) -> Result<String> {
        let mut fields: Map<String, Value> = serde_json::from_str(line)?;
        for (name, value) in &mut fields {
            let is_scalar = value.is_string() || value.is_number();
            if is_scalar && self.hides(name, &as_text_or_json(value)) {
                *value = MARKER.into();
                self.redactions += 1;
            }
        }
        Ok(if self.redactions > 0 { Value::Object(fields).to_string() } else { line.to_owned() })
    }

    fn hides(&self, name: &str, value: &str) -> bool {
        self.is_on && is_credential(name, value)
    }

    fn value<'a>(&mut self, name: &str, value: &'a str) -> &'a str {
        if !self.hides(name, value) {
            return value.trim();
        }
        self.redactions += 1;
        MARKER
    }
}

/// A nested field, such as `user.password`, is judged by its own name too.
pub fn is_credential(name: &str, value: &str) -> bool {
    let name = name.trim();
    redact::is_credential(name, value)
        || name.rsplit_once('.').is_some_and(|(_, own)| redact::is_credential(own, value))
}

/// Fails if reading one row has used up a reader that was given [`MAX_BYTES`].
pub fn check_length<R>(input: &Take<R>) -> io::Result<()> {
    if input.limit() > 0 {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "a row is longer than the limit of {} MiB: put its text in a file of its own",
        MAX_BYTES >> 20
    )))
}
