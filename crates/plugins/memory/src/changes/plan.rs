//! The edits that a command means to make, and their diff.

use std::ops::Range;
use std::path::PathBuf;

use base::text;
use host::view::Tone;
use similar::TextDiff;

use crate::store::Note;

pub(super) struct Change {
    pub path: PathBuf,
    /// The text that the plan was made from, or nothing for a new file.
    pub before: Option<String>,
    pub after: String,
    pub moved_to: Option<PathBuf>,
}

/// Any number of edits and new files, and at most one renamed note.
#[derive(Default)]
pub struct Changes(pub(super) Vec<Change>);

/// The text with these ranges replaced. Of two that overlap, the first wins.
pub fn replaced(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut result, mut copied) = (String::new(), 0);
    for (range, new) in edits {
        if range.start >= copied {
            result.extend([&text[copied..range.start], &new]);
            copied = range.end;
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
        self.0.insert(
            0,
            Change {
                path: note.path.clone(),
                before: Some(note.text.clone()),
                after,
                moved_to: Some(to),
            },
        );
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn diff(&self) -> String {
        let mut shown = String::new();
        for Change { path, before, after, moved_to } in &self.0 {
            shown += &text::plain(&format!("--- {}", path.display()));
            shown += &format!(
                "\n{}\n",
                text::plain(&format!("+++ {}", moved_to.as_ref().unwrap_or(path).display()))
            );
            let diff = TextDiff::configure()
                .timeout(std::time::Duration::from_secs(2))
                .diff_lines(before.as_deref().unwrap_or_default(), after);
            for line in diff.unified_diff().context_radius(1).to_string().lines() {
                let style = [('+', Tone::Success), ('-', Tone::Error)]
                    .into_iter()
                    .find(|(sign, _)| line.starts_with(*sign))
                    .map_or(Tone::Text, |(_, tone)| tone)
                    .style();
                shown += &format!("{style}{}{style:#}\n", text::plain(line));
            }
        }
        shown
    }
}
