//! The edits that a command means to make, and their diff.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::text;
use host::view::Tone;
use similar::TextDiff;

use crate::store::Note;

/// After this long, a diff that is correct but not the shortest will do.
const MAX_DIFF_TIME: Duration = Duration::from_secs(2);

pub(super) struct Change {
    pub path: PathBuf,
    /// The text that the plan was made from, or `None` for a new file.
    pub before: Option<String>,
    pub after: String,
    pub moved_to: Option<PathBuf>,
}

/// Any number of edits and new files, and at most one renamed note.
#[derive(Default)]
pub struct Changes(pub(super) Vec<Change>);

/// New text for one part of a file.
#[derive(Debug, Clone)]
pub struct Edit {
    pub span: Range<usize>,
    pub text: String,
}

/// Returns `text` with the edits made. Of two that overlap, the one that starts first wins.
pub fn replaced(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| edit.span.start);
    let mut result = String::new();
    let mut copied = 0;
    for edit in edits {
        if edit.span.start >= copied {
            result.push_str(&text[copied..edit.span.start]);
            result.push_str(&edit.text);
            copied = edit.span.end;
        }
    }
    result + &text[copied..]
}

impl Changes {
    pub fn edit(&mut self, note: &Note, after: String) {
        if after != note.text {
            self.0.push(Change {
                path: note.path.clone(),
                before: Some(note.text.clone()),
                after,
                moved_to: None,
            });
        }
    }

    pub fn create(&mut self, path: PathBuf, text: String) {
        self.0.push(Change { path, before: None, after: text, moved_to: None });
    }

    pub fn rename(&mut self, note: &Note, to: PathBuf, after: String) {
        let before = Some(note.text.clone());
        self.0.insert(0, Change { path: note.path.clone(), before, after, moved_to: Some(to) });
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|change| change.path.as_path())
    }

    /// Returns a unified diff, coloured for a terminal.
    pub fn diff(&self) -> String {
        let mut shown = String::new();
        for Change { path, before, after, moved_to } in &self.0 {
            let new_path = moved_to.as_ref().unwrap_or(path);
            let old_header = text::plain(&format!("--- {}", path.display()));
            let new_header = text::plain(&format!("+++ {}", new_path.display()));
            shown += &format!("{old_header}\n{new_header}\n");

            let before = before.as_deref().unwrap_or_default();
            let diff = TextDiff::configure().timeout(MAX_DIFF_TIME).diff_lines(before, after);
            for line in diff.unified_diff().context_radius(1).to_string().lines() {
                let tone = match line.chars().next() {
                    Some('+') => Tone::Success,
                    Some('-') => Tone::Error,
                    _ => Tone::Text,
                };
                let style = tone.style();
                shown += &format!("{style}{}{style:#}\n", text::plain(line));
            }
        }
        shown
    }
}
