//! A list of changes as lines, with whole folders folded into one.

use std::path::Path;

use base::text::counted;
use serde::Serialize;

use super::Names;
use crate::git::{self, refs};
use crate::state::{State, is_folder};
use crate::step::{Change, Subject};
use crate::tally::{Meaning, meaning_of};

const SHORT_COMMIT_DIGITS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Deleted,
    Changed,
    Created,
}

pub struct Line {
    /// The place, among all the changes, of the one that the line is about.
    pub index: usize,
    pub verb: Verb,
    pub meaning: Meaning,
    name: String,
    /// How many files are folded into it.
    pub files: u64,
}

pub struct Outline<'a> {
    pub names: &'a Names,
    pub common_dir: Option<&'a Path>,
    /// The index is shown only where it was changed on purpose.
    pub shows_index: bool,
    /// Folders are folded only if there would be more lines than this.
    pub max_unfolded: usize,
}

impl Line {
    pub fn label(&self) -> String {
        if self.files == 0 {
            return self.name.clone();
        }
        format!("{} ({})", self.name, counted(self.files, "file"))
    }
}

impl Outline<'_> {
    /// `changes` must be sorted. With `within`, only what is inside that folder is listed.
    pub fn lines(&self, changes: &[Change], within: Option<&Path>) -> Vec<Line> {
        let is_listed = |change: &Change| {
            let path = &change.subject.path;
            within.is_none_or(|folder| path.starts_with(folder) && path != folder)
        };
        let is_plain =
            |change: &&Change| git::locate(&change.subject.path, self.common_dir).is_none();
        let plain = changes.iter().filter(|change| is_listed(change)).filter(is_plain);
        let folds = plain.take(self.max_unfolded.saturating_add(1)).count() > self.max_unfolded;

        let mut lines: Vec<Line> = Vec::new();
        let mut folded: Option<&Path> = None;
        for (index, change) in changes.iter().enumerate().filter(|(_, change)| is_listed(change)) {
            let path = change.subject.path.as_path();
            let meaning = meaning_of(change, self.common_dir);
            let has_folder = is_folder(change.before.as_ref()) || is_folder(change.after.as_ref());
            if folded.is_some_and(|folder| path.starts_with(folder)) {
                if let Some(line) = lines.last_mut() {
                    line.files += u64::from(!has_folder && is_plain(&change));
                }
                continue;
            }
            let is_repeat =
                meaning == Meaning::History && lines.iter().any(|line| line.meaning == meaning);
            if meaning == Meaning::None
                || is_repeat
                || meaning == Meaning::Index && !self.shows_index
            {
                continue;
            }
            let verb = if meaning == Meaning::History { Verb::Changed } else { verb_of(change) };
            if has_folder && verb != Verb::Changed && (folds || !is_plain(&change)) {
                folded = Some(path);
            }
            let state = change.before.as_ref().or(change.after.as_ref());
            let name = match meaning {
                Meaning::Index => "what is staged in git".to_owned(),
                Meaning::History => "git's objects and reflogs".to_owned(),
                _ => name_of(self.names, &change.subject, state),
            };
            lines.push(Line { index, verb, meaning, name, files: 0 });
        }
        // Files are what people look for first.
        lines.sort_by_key(|line| line.meaning != Meaning::Plain);
        lines
    }
}

pub fn verb_of(change: &Change) -> Verb {
    match (&change.before, &change.after) {
        (None, _) => Verb::Created,
        (_, None) => Verb::Deleted,
        _ => Verb::Changed,
    }
}

pub fn name_of(names: &Names, subject: &Subject, state: Option<&State>) -> String {
    if let Some(name) = &subject.reference {
        return base::text::plain(&refs::describe(name, state.and_then(State::as_ref)));
    }
    let slash = if is_folder(state) { "/" } else { "" };
    format!("{}{slash}", names.of(&subject.path).trim_end_matches('/'))
}

/// Where a ref points, in a few characters.
pub fn target_of(state: Option<&State>) -> Option<String> {
    let value = &state?.as_ref()?.value;
    match value.strip_prefix(refs::SYMBOLIC) {
        Some(name) => Some(refs::describe(name, None)),
        None => Some(value.chars().take(SHORT_COMMIT_DIGITS).collect()),
    }
}
