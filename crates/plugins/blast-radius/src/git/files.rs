//! Uncommitted work that a git command would overwrite or remove.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context as _, Result};
use base::repository::Repository;
use base::text;

use crate::probe::Probe;
use crate::risk::{FileState, Impact, LostFile};
use crate::shown::shown_from;

pub struct Overwrite<'a> {
    /// Nothing for the index.
    pub source: Option<&'a str>,
    pub paths: Vec<&'a str>,
    /// Staged changes are overwritten too.
    pub with_index: bool,
    /// Tracked files that the source lacks are removed.
    pub removes: bool,
}

impl<'a> Overwrite<'a> {
    pub fn all(source: &'a str) -> Self {
        Self { source: Some(source), paths: Vec::new(), with_index: true, removes: true }
    }

    pub fn measure(&self, probe: &Probe, impact: &mut Impact) -> Result<()> {
        let top = Repository::find(probe.dir).context("it is not in a repository")?.top;
        let (mut absent_from_source, mut only_in_source) = (HashSet::new(), Vec::new());
        match self.source.map(|source| probe.commit_id(source)) {
            Some(Ok(id)) => {
                let compare = [
                    "diff-index",
                    "--cached",
                    "-z",
                    "--name-status",
                    "--no-renames",
                    "--diff-filter=AD",
                    &id,
                    "--",
                ];
                for [status, path] in
                    probe.fields(&[&compare, &self.paths[..]].concat())?.as_chunks().0
                {
                    match status.as_str() {
                        "A" => drop(absent_from_source.insert(path.clone())),
                        _ => only_in_source.push(path.clone()),
                    }
                }
            }
            Some(Err(error)) => {
                impact.doubt(&format!("which untracked files are overwritten, as {error:#}"))
            }
            None => {}
        }

        // A file that was only deleted comes back.
        let is_edit = |code: u8| !matches!(code, b' ' | b'D');
        let changes = probe.changes("no", &self.paths)?;
        // So it does over a folder of its name, or a file that has its folder's.
        for deleted in changes.iter().filter(|change| change.in_tree == b'D') {
            let mut places = Path::new(&deleted.path).ancestors().enumerate();
            let taken = places.find(|(level, path)| {
                top.join(path).symlink_metadata().is_ok_and(|found| *level == 0 || !found.is_dir())
            });
            only_in_source.extend(taken.map(|(_, path)| path.display().to_string()));
        }
        only_in_source.dedup();
        let listed = probe.fields(&[&["ls-files", "-z", "-v", "--"], &self.paths[..]].concat())?;
        if let Some(path) = listed.iter().find_map(|entry| entry.strip_prefix("h ")) {
            impact
                .doubt(&format!("edits to files that are marked assume-unchanged, such as {path}"));
        }
        let edited = changes.into_iter().filter(|change| {
            is_edit(change.in_tree) || self.with_index && is_edit(change.in_index)
        });
        let edited = edited
            .map(|change| change.path)
            .filter(|path| self.removes || !absent_from_source.contains(path));
        let in_the_way =
            only_in_source.into_iter().filter(|path| top.join(path).symlink_metadata().is_ok());
        let lost = edited
            .map(|path| (FileState::Modified, path))
            .chain(in_the_way.map(|path| (FileState::Untracked, path)));
        let lost: Vec<_> = lost
            .map(|(state, path)| LostFile {
                state,
                path: shown_from(Some(probe.dir), &top.join(path)),
            })
            .collect();
        let sentence = match lost.len() as u64 {
            0 => "No uncommitted change is in the way.".to_owned(),
            count => format!("Discards uncommitted work in {}.", text::counted(count, "file")),
        };
        impact.summary.insert(0, sentence);
        impact.lose_files(lost);
        Ok(())
    }
}
