//! Text that is passed around without being copied.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A shared string, or a part of one. A large here-document stays inside its command.
#[derive(Debug, Default, Clone, serde::Deserialize)]
#[serde(from = "String")]
pub struct Text {
    whole: Arc<String>,
    range: Range<usize>,
}

impl Text {
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        Self {
            whole: Arc::clone(&self.whole),
            range: self.range.start + range.start..self.range.start + range.end,
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.whole[self.range.clone()]
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self { range: 0..text.len(), whole: Arc::new(text) }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        let is_same_text = Arc::ptr_eq(&self.whole, &other.whole) && self.range == other.range;
        is_same_text || **self == **other
    }
}

impl Eq for Text {}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self)
    }
}
