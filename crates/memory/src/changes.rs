//! Edits to a person's notes: shown as a diff, backed up, and only then made.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use host::text;
use host::view::Tone;
use similar::TextDiff;

use crate::Context;
use crate::store::{FILE_LIMIT, Note};

struct Change {
    path: PathBuf,
    before: Option<String>,
    after: String,
    moved_to: Option<PathBuf>,
}

#[derive(Default)]
pub struct Changes(Vec<Change>);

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
            self.0.push(Change { path: note.path.clone(), before: Some(note.text.clone()), after, moved_to: None });
        }
    }

    pub fn create(&mut self, path: PathBuf, text: String) {
        self.0.push(Change { path, before: None, after: text, moved_to: None });
    }

    pub fn rename(&mut self, note: &Note, to: PathBuf, after: String) {
        self.0
            .insert(0, Change { path: note.path.clone(), before: Some(note.text.clone()), after, moved_to: Some(to) });
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn diff(&self) -> String {
        let mut shown = String::new();
        for Change { path, before, after, moved_to } in &self.0 {
            shown += &text::plain(&format!("--- {}", path.display()));
            shown += &format!("\n{}\n", text::plain(&format!("+++ {}", moved_to.as_ref().unwrap_or(path).display())));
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

    /// Returns the folder of the backup, if there was anything to back up.
    pub fn apply(&self, context: &Context) -> Result<Option<PathBuf>> {
        let _lock = context.state.lock("notes.lock")?;
        for Change { path, before, after, moved_to } in &self.0 {
            ensure!(
                text::read_file(path, FILE_LIMIT).ok() == *before,
                "{} changed meanwhile, so nothing was changed; run this again",
                path.display()
            );
            let is_garbled = before.as_ref().is_some_and(|text| text != after && text.contains('\u{fffd}'))
                && fs::read_to_string(path).is_err();
            ensure!(!is_garbled, "{} is not UTF-8, so nothing was changed; save it as UTF-8 first", path.display());
            ensure!(
                moved_to.as_ref().is_none_or(|new| new.symlink_metadata().is_err()),
                "{} exists already",
                moved_to.as_ref().unwrap_or(path).display()
            );
        }

        let backup =
            context.state.child("backups").child(&context.machine.now.strftime("%Y-%m-%dT%H-%M-%S%.3f").to_string());
        for path in self.0.iter().filter(|change| change.before.is_some()).map(|change| &change.path) {
            // The store's own folder is kept in the path, as two stores may have notes of one name.
            let copy = backup.path().join(
                path.components().filter(|part| matches!(part, std::path::Component::Normal(_))).collect::<PathBuf>(),
            );
            let copied = backup
                .create()
                .and_then(|()| fs::create_dir_all(folder_of(&copy)))
                .and_then(|()| fs::copy(path, &copy));
            copied.with_context(|| format!("cannot back up {}, so nothing was changed", path.display()))?;
        }

        for Change { path, before, after, moved_to } in &self.0 {
            if let Some(new) = moved_to {
                fs::create_dir_all(folder_of(new))
                    .and_then(|()| fs::rename(path, new))
                    .with_context(|| format!("cannot move {}", path.display()))?;
            }
            let path = moved_to.as_ref().unwrap_or(path);
            if before.as_ref() != Some(after) {
                text::replace_file(path, after).with_context(|| {
                    format!("cannot write {}; the originals are in {}", path.display(), backup.path().display())
                })?;
            }
        }
        Ok(Some(backup.path().to_owned()).filter(|folder| folder.exists()))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
