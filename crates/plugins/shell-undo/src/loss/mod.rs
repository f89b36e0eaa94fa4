//! Whether a command destroyed the only copy of something, which is the one thing worth saying.

mod in_git;
mod rewrites;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::path::resolve;
use base::repository::Repository;
use base::text::decode;

use self::in_git::InGit;
use crate::git::{self, refs};
use crate::sqlite;
use crate::state::{File, Hash, Stamp, State};
use crate::step::{Change, Kind, Step, Subject};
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
    /// The files that it made, each without an ending such as `.gz`.
    new_stems: HashSet<PathBuf>,
    in_git: InGit<'a>,
    losses: Losses,
}

pub fn is_possible(step: &Step) -> bool {
    step.tally.deleted + step.tally.changed + step.tally.refs > 0 || step.tally.has_history
}

pub fn find(store: &Store, step: &Step, common_dir: Option<&Path>) -> Result<Losses> {
    if !is_possible(step) {
        return Ok(Losses::default());
    }
    let mut ref_changes = Vec::new();
    let mut arrived = HashSet::new();
    let mut arrived_stamps = HashSet::new();
    let mut new_stems = HashSet::new();
    store.visit_changes(step.id, |change| match &change.after {
        _ if change.subject.reference.is_some() => ref_changes.push(change),
        Some(State::File(file)) => {
            arrived.extend(file.hash());
            if change.before.is_none() {
                arrived_stamps.insert(file.stamp.ignoring_metadata());
                new_stems.insert(without_compression(&change.subject.path));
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
        new_stems,
        in_git,
        losses: Losses::default(),
    };
    judge.refs(&ref_changes);
    judge.history();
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

    /// Whether a person would care about this file by itself.
    fn is_missed(&self, path: &Path) -> bool {
        if git::locate(path, self.common_dir).is_some() {
            let is_hook = path.parent().is_some_and(|folder| folder.ends_with("hooks"));
            return is_hook && path.extension().is_none();
        }
        // SQLite folds a journal into its database, and gzip leaves the same under another name.
        let database = sqlite::database_of(path);
        let is_folded_in = database != path && database.exists() && !self.step.was_understood;
        !is_folded_in && !self.new_stems.contains(&without_compression(path))
    }

    fn file(&mut self, change: &Change) -> Result<()> {
        let path = &change.subject.path;
        let Some(State::File(before)) = &change.before else { return Ok(()) };
        let is_its_work = change.doubt.is_none() || change.after.is_none();
        if !is_its_work || !self.is_missed(path) || before.stamp.size == 0 || before.has_other_names
        {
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
            _ if self.says_any(&["--abort"]) => self.was_resolved(path, hash)?,
            Some(after) => self.was_overwritten(change, before, after)?,
            None => !self.in_git.has(path, before)?,
        };
        if is_lost {
            self.losses.files.push(path.clone());
        }
        Ok(())
    }

    /// Of an aborted merge, git can make everything again but the conflicts that were resolved.
    fn was_resolved(&self, path: &Path, hash: &Hash) -> Result<bool> {
        let Some(repository) = Repository::find(path) else { return Ok(false) };
        let message =
            self.store.change(self.step.id, &Subject::at(repository.git_dir.join("MERGE_MSG")))?;
        let message = message.and_then(|change| change.before?.as_file()?.hash().copied());
        let (Some(message), Ok(name)) = (message, path.strip_prefix(&repository.top)) else {
            return Ok(false);
        };
        let text_of = |hash| self.store.bytes(hash).map(|bytes| decode(&bytes).into_owned());
        let was_in_conflict = text_of(&message)?.contains(&format!("\t{}\n", name.display()));
        Ok(was_in_conflict && !text_of(hash)?.contains("<<<<<<< "))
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
                let was_moved = self.says_any(&["mv "]) && self.step.tally.created > 0;
                if !was_moved
                    && refs::shared_dir(git_dir) == git_dir
                    && deleted_repositories.insert(git_dir)
                {
                    self.losses.in_git.push("a git repository".to_owned());
                }
            } else if let Some(words) = self.lost_ref(name, change) {
                self.losses.in_git.push(words);
            }
        }
    }

    fn history(&mut self) {
        if let Some(git_dir) = self.common_dir
            && self.step.tally.has_history
            && self.losses.in_git.is_empty()
            && git_dir.exists()
            && git::text(git_dir, &["rev-list", "-1", "--all"]).is_err()
        {
            self.losses.in_git.push("git's history".to_owned());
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
        let holds_work = name.starts_with("refs/heads/") || name.starts_with("refs/notes/");
        if !holds_work || refs::is_reachable(git_dir, &before.value) {
            return None;
        }
        match change.after.as_ref().and_then(State::as_ref) {
            None => Some(words),
            // After a soft reset the work is still in the files.
            Some(_) if self.step.tally.deleted + self.step.tally.changed == 0 => None,
            Some(_) if self.says_any(&["rebase", "--amend"]) => None,
            Some(after) if refs::was_moved_back(git_dir, before, after) => {
                Some(format!("the latest work on {words}"))
            }
            Some(_) => None,
        }
    }
}

fn without_compression(path: &Path) -> PathBuf {
    let ending = path.extension().unwrap_or_default().to_string_lossy();
    if shell::is_among(&ending, "bz2 gz xz zst") {
        path.with_extension("")
    } else {
        path.to_owned()
    }
}
