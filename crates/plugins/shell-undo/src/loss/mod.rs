//! Whether a command destroyed the only copy of something, which is the one thing worth saying.

mod in_git;
mod rewrites;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::path::resolve;
use base::repository::Repository;

use self::in_git::InGit;
use crate::git::{self, refs};
use crate::state::{File, Hash, Stamp, State};
use crate::step::{Change, Kind, Step};
use crate::store::Store;

/// How many of a session's commands are searched for the one that wrote a file.
const EARLIER_COMMANDS: usize = 50;

#[derive(Debug, Default)]
pub struct Losses {
    pub files: Vec<PathBuf>,
    /// Those that shell-undo has no copy of either.
    pub unsaved_files: Vec<PathBuf>,
    /// Words for each branch, stash or repository.
    pub in_git: Vec<String>,
}

impl Losses {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.unsaved_files.is_empty() && self.in_git.is_empty()
    }
}

struct Judge<'a> {
    store: &'a Store,
    step: &'a Step,
    common_dir: Option<&'a Path>,
    /// The contents, and the stamps, that the step left at some path.
    arrived: HashSet<Hash>,
    arrived_stamps: HashSet<Stamp>,
    in_git: InGit<'a>,
    losses: Losses,
}

pub fn is_possible(step: &Step) -> bool {
    step.tally.deleted + step.tally.changed + step.tally.refs > 0
}

pub fn find(store: &Store, step: &Step, common_dir: Option<&Path>) -> Result<Losses> {
    if !is_possible(step) {
        return Ok(Losses::default());
    }
    let mut ref_changes = Vec::new();
    let mut arrived = HashSet::new();
    let mut arrived_stamps = HashSet::new();
    store.visit_changes(step.id, |change| match &change.after {
        _ if change.subject.reference.is_some() => ref_changes.push(change),
        Some(State::File(file)) => {
            arrived.extend(file.hash());
            if change.before.is_none() {
                arrived_stamps.insert(file.stamp.ignoring_metadata());
            }
        }
        _ => {}
    })?;
    let in_git = InGit::new(store, &ref_changes);
    let mut judge = Judge {
        store,
        step,
        common_dir,
        arrived,
        arrived_stamps,
        in_git,
        losses: Losses::default(),
    };
    judge.refs(&ref_changes);
    let temporary = resolve(&std::env::temp_dir());
    let is_temporary = |path: &Path| path.starts_with(&temporary) || path.starts_with("/tmp");
    let mut outcome = Ok(());
    store.visit_changes(step.id, |change| {
        let path = &change.subject.path;
        let is_scratch = is_temporary(path) && !is_temporary(&step.tree);
        if outcome.is_ok() && !is_scratch {
            outcome = judge.file(&change);
        }
    })?;
    outcome.map(|()| judge.losses)
}

impl Judge<'_> {
    fn says_any(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.step.command.contains(sign))
    }

    fn file(&mut self, change: &Change) -> Result<()> {
        let path = &change.subject.path;
        let Some(State::File(before)) = &change.before else { return Ok(()) };
        let is_its_work = change.doubt.is_none() || change.after.is_none();
        let is_a_persons = git::locate(path, self.common_dir).is_none();
        if !is_its_work || !is_a_persons || before.stamp.size == 0 || before.has_other_names {
            return Ok(());
        }
        let after = change.after.as_ref().and_then(State::as_file);
        let Some(hash) = before.hash() else {
            let was_moved = self.arrived_stamps.contains(&before.stamp.ignoring_metadata());
            if !was_moved && after.is_none_or(|after| rewrites::has_shrunk(before, after)) {
                self.losses.unsaved_files.push(path.clone());
            }
            return Ok(());
        };
        if self.arrived.contains(hash) {
            return Ok(());
        }
        let is_lost = match after {
            Some(after) => self.was_overwritten(change, before, after)?,
            None => !self.in_git.has(path, before)?,
        };
        if is_lost {
            self.losses.files.push(path.clone());
        }
        Ok(())
    }

    /// An ordinary edit is no loss, but a file that is replaced, emptied or reset is.
    fn was_overwritten(&mut self, change: &Change, before: &File, after: &File) -> Result<bool> {
        let path = &change.subject.path;
        // Asking git costs more than the snapshots did, so an edit is recognised without it.
        let may_be_reset = (self.step.tally.has_index || self.says_any(&["git "]))
            && !self.says_any(&["git add", "git commit", "git stash", "--autostash"]);
        let is_lost = if rewrites::is_replaced(self.store, before, after)? {
            !self.in_git.has(path, before)? && !self.is_own_draft(change)?
        } else {
            may_be_reset && !self.in_git.has(path, before)? && self.in_git.has(path, after)?
        };
        Ok(is_lost)
    }

    /// Whether an earlier command of the session wrote it, as when output is redirected again.
    fn is_own_draft(&self, change: &Change) -> Result<bool> {
        let session = &self.step.origin.session;
        let is_earlier = |step: &Step| {
            step.kind == Kind::Command && step.id < self.step.id && step.origin.session == *session
        };
        if session.is_empty() || self.step.tally.has_index {
            return Ok(false);
        }
        let mut wanted = change.before.clone();
        for step in self.store.latest_steps(EARLIER_COMMANDS, is_earlier)? {
            let Some(earlier) = self.store.change(step.id, &change.subject)? else { continue };
            if !crate::state::is_same(earlier.after.as_ref(), wanted.as_ref()) {
                break;
            }
            if earlier.before.is_none() {
                return Ok(true);
            }
            wanted = earlier.before;
        }
        Ok(false)
    }

    fn refs(&mut self, changes: &[Change]) {
        let mut deleted_repositories = BTreeSet::new();
        for change in changes {
            let git_dir = &change.subject.path;
            let name = change.subject.reference.as_deref().unwrap_or_default();
            if Repository::at(git_dir).is_none() {
                if refs::shared_dir(git_dir) == git_dir && deleted_repositories.insert(git_dir) {
                    self.losses.in_git.push("a git repository".to_owned());
                }
            } else if let Some(words) = self.lost_ref(name, change) {
                self.losses.in_git.push(words);
            }
        }
    }

    fn lost_ref(&self, name: &str, change: &Change) -> Option<String> {
        let git_dir = &change.subject.path;
        let before = change.before.as_ref()?.as_ref()?;
        let words = refs::describe(name, Some(before));
        if name.starts_with(refs::STASH) {
            let was_applied = self.says_any(&["stash pop", "stash apply", "stash branch"]);
            return if was_applied { None } else { Some(words) };
        }
        if !name.starts_with("refs/heads/") || refs::is_reachable(git_dir, &before.value) {
            return None;
        }
        match change.after.as_ref().and_then(State::as_ref) {
            None => Some(words),
            // After a soft reset the work is still in the files.
            Some(_) if self.step.tally.deleted + self.step.tally.changed == 0 => None,
            Some(_) if self.says_any(&["rebase", "--amend"]) => None,
            Some(after) if refs::was_moved_back(git_dir, before, after) => {
                Some(format!("commits on {words}"))
            }
            Some(_) => None,
        }
    }
}
