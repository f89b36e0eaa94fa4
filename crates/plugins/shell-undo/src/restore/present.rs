//! What is on the disk and in git now, read once for each path.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::disk;
use crate::git::refs;
use crate::state::{Content, Gap, State};
use crate::step::Subject;
use crate::store::{Refs, hash_file};

pub struct Present {
    max_file_bytes: u64,
    now_ns: i64,
    states: HashMap<PathBuf, Option<State>>,
    refs: HashMap<PathBuf, Option<Refs>>,
}

impl Present {
    pub fn new(max_file_bytes: u64, now_ns: i64) -> Self {
        Self { max_file_bytes, now_ns, states: HashMap::new(), refs: HashMap::new() }
    }

    pub fn of(&mut self, subject: &Subject) -> Option<State> {
        let Some(name) = &subject.reference else { return self.at(&subject.path) };
        let reference = self.refs(&subject.path)?.get(name)?;
        Some(State::Ref(Box::new(reference.clone())))
    }

    /// Returns `None` if git cannot read the directory.
    pub fn refs(&mut self, git_dir: &Path) -> Option<&Refs> {
        self.refs.entry(git_dir.to_owned()).or_insert_with(|| refs::read_own(git_dir).ok()).as_ref()
    }

    /// Nothing is at a path that leads through a link, so that no restore writes through one.
    pub fn at(&mut self, path: &Path) -> Option<State> {
        if let Some(known) = self.states.get(path) {
            return known.clone();
        }
        let is_in_a_folder = path
            .parent()
            .is_none_or(|parent| self.at(parent).is_some_and(|state| state.is_folder()));
        let state = if is_in_a_folder { self.read(path) } else { None };
        self.states.insert(path.to_owned(), state.clone());
        state
    }

    fn read(&self, path: &Path) -> Option<State> {
        // What cannot even be looked at is not taken to be absent.
        let mut state = disk::look(path, self.now_ns).unwrap_or(Some(State::Skipped));
        if let Some(State::File(file)) = &mut state {
            file.content = if file.stamp.size > self.max_file_bytes {
                Content::Unsaved(Gap::TooLarge)
            } else {
                hash_file(path).map_or(Content::Unsaved(Gap::Unreadable), Content::Hashed)
            };
        }
        state
    }

    /// Where letter case is ignored, a file that was renamed from `a` to `A` still answers to `a`.
    pub fn forget_if_spelled_otherwise(&mut self, path: &Path) {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return };
        if self.at(path).is_some()
            && let Ok(entries) = fs::read_dir(folder)
            && !entries.flatten().any(|entry| entry.file_name() == name)
        {
            self.states.insert(path.to_owned(), None);
        }
    }
}
