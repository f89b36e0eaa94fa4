//! How much a step changed, counted as a person would.

use std::path::Path;

use anyhow::Result;
use base::text::counted;
use serde::{Deserialize, Serialize};

use crate::git::{self, Part};
use crate::state::{State, is_folder, is_same};
use crate::step::{Change, StepId};
use crate::store::Store;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub deleted: u64,
    pub changed: u64,
    pub created: u64,
    pub folders: u64,
    /// Branches, tags, stashes and `HEAD`.
    pub refs: u64,
    pub has_index: bool,
    /// Objects or reflogs were removed or overwritten.
    pub has_history: bool,
}

/// What a change means to a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// A file, a link or a folder. Git's configuration and hooks count too.
    Plain,
    Ref,
    Index,
    History,
    /// Nothing differs, or only how git stores one of the others.
    None,
}

pub fn meaning_of(change: &Change, common_dir: Option<&Path>) -> Meaning {
    if change.subject.reference.is_some() {
        return Meaning::Ref;
    }
    if is_same(change.before.as_ref(), change.after.as_ref()) {
        return Meaning::None;
    }
    let size = |state: &Option<State>| state.as_ref()?.as_file().map(|file| file.stamp.size);
    match git::locate(&change.subject.path, common_dir).map(|inside| inside.part) {
        None | Some(Part::Whole | Part::Other) => Meaning::Plain,
        Some(Part::Index) => Meaning::Index,
        Some(Part::Objects) if size(&change.before).is_some() => Meaning::History,
        Some(Part::Reflog) if size(&change.after) < size(&change.before) => Meaning::History,
        Some(_) => Meaning::None,
    }
}

impl Tally {
    pub fn of_step(store: &Store, step: StepId, common_dir: Option<&Path>) -> Result<Self> {
        let mut tally = Self::default();
        store.visit_changes(step, |change| tally.add(&change, common_dir))?;
        Ok(tally)
    }

    pub fn add(&mut self, change: &Change, common_dir: Option<&Path>) {
        let is_file = |state: &Option<State>| state.is_some() && !is_folder(state.as_ref());
        match meaning_of(change, common_dir) {
            Meaning::Plain => match (is_file(&change.before), is_file(&change.after)) {
                (true, true) => self.changed += 1,
                (true, false) => self.deleted += 1,
                (false, true) => self.created += 1,
                (false, false) => self.folders += 1,
            },
            Meaning::Ref => self.refs += 1,
            Meaning::Index => self.has_index = true,
            Meaning::History => self.has_history = true,
            Meaning::None => {}
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.deleted += other.deleted;
        self.changed += other.changed;
        self.created += other.created;
        self.folders += other.folders;
        self.refs += other.refs;
        self.has_index |= other.has_index;
        self.has_history |= other.has_history;
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Such as `3 deleted, 1 changed, 1 git ref`.
    pub fn describe(&self) -> String {
        let mut parts = Vec::new();
        let files =
            [(self.deleted, "deleted"), (self.changed, "changed"), (self.created, "created")];
        for (count, verb) in files {
            if count > 0 && parts.is_empty() {
                parts.push(format!("{} {verb}", counted(count, "file")));
            } else if count > 0 {
                parts.push(format!("{} {verb}", base::text::thousands(count)));
            }
        }
        if self.refs > 0 {
            parts.push(counted(self.refs, "git ref"));
        }
        if !parts.is_empty() {
            return parts.join(", ");
        }
        if self.folders > 0 {
            counted(self.folders, "folder")
        } else if self.has_history {
            "git's history".to_owned()
        } else if self.has_index {
            "what is staged".to_owned()
        } else {
            "nothing that was saved".to_owned()
        }
    }
}
