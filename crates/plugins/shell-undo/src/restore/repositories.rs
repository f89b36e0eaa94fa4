//! The planner's rules for what is inside a git directory.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::plan::Reason;
use super::planner::Planner;
use crate::git::index::IndexCopy;
use crate::git::{self, Part, refs};
use crate::state::{Content, File, Ref, State, is_same};
use crate::step::{Change, StepId, Subject};

/// What has become of a repository's checkout since a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checkout {
    AsLeft,
    /// Its branch has had more commits, so the old index would stage their reversal.
    MovedOn,
    /// It is on another branch, to which the step's changes to files do not belong.
    Switched,
}

impl Planner<'_> {
    /// Plans for one step's changes to a git directory that it did not make.
    pub(super) fn repository(&mut self, git_dir: &Path, changes: Vec<Change>) -> Result<Checkout> {
        let (ref_changes, files): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|change| change.subject.reference.is_some());
        // If git cannot read it, its files are put back as they were.
        if self.present.refs(git_dir).is_none() {
            for change in &files {
                let is_missed = self.part_of(change) != Part::Bookkeeping;
                if let Some(reason) = self.try_to_revert(change)
                    && is_missed
                {
                    self.plan.keep(change.subject.clone(), reason, change.before.clone());
                }
            }
            return Ok(Checkout::AsLeft);
        }

        let checkout = self.revert_refs(git_dir, &ref_changes);
        for change in &files {
            let was_a_file = change.before.as_ref().is_some_and(|state| state.as_file().is_some());
            match self.part_of(change) {
                Part::Whole | Part::Other => self.revert(change),
                Part::Index if checkout == Checkout::AsLeft => self.revert_index(git_dir, change),
                Part::Reflog if was_a_file => self.refill_reflog(change)?,
                Part::Objects if was_a_file => self.revert_object(change),
                Part::Bookkeeping => drop(self.try_to_revert(change)),
                _ => {}
            }
        }
        Ok(checkout)
    }

    fn revert_refs(&mut self, git_dir: &Path, changes: &[Change]) -> Checkout {
        let head = head_of(git_dir);
        let mut checkout = Checkout::AsLeft;
        // `HEAD` sorts first, so it is judged before its branch is moved.
        for change in changes {
            let name = change.subject.reference.as_deref().unwrap_or_default();
            let left = change.after.as_ref().and_then(State::as_ref);
            let was_checked_out = name.starts_with("refs/")
                && left.is_some_and(|left| Path::new(&left.note).join(".git") == git_dir);
            let head_now = self.current(&head);
            let is_checked_out = head_now
                .as_ref()
                .and_then(State::as_ref)
                .is_some_and(|head| head.value.strip_prefix(refs::SYMBOLIC) == Some(name));
            let moves_head = changes[0].subject == head;
            if was_checked_out && !is_checked_out && !moves_head && !self.request.is_forced {
                self.plan.keep(
                    change.subject.clone(),
                    Reason::OtherCheckout,
                    change.before.clone(),
                );
                checkout = Checkout::Switched;
                continue;
            }
            self.revert_ref(change);
            let is_kept = self
                .plan
                .kept
                .get(&change.subject)
                .is_some_and(|kept| kept.reason == Reason::ChangedSince);
            if is_kept && change.subject == head {
                checkout = Checkout::Switched;
            } else if is_kept && is_checked_out && checkout == Checkout::AsLeft {
                checkout = Checkout::MovedOn;
            }
        }
        checkout
    }

    fn part_of(&self, change: &Change) -> Part {
        git::locate(&change.subject.path, self.common_dir).map_or(Part::Other, |inside| inside.part)
    }

    /// An object that is missing harms nothing by coming back, whoever removed it.
    fn revert_object(&mut self, change: &Change) {
        if let Some(reason @ Reason::NeverSaved(_)) =
            self.try_to_revert(&Change { doubt: None, ..change.clone() })
        {
            self.plan.keep(change.subject.clone(), reason, change.before.clone());
        }
    }

    fn revert_ref(&mut self, change: &Change) {
        let current = self.current(&change.subject);
        let is_back = is_same(current.as_ref(), change.before.as_ref());
        let is_careful = !self.request.is_forced && !self.is_resuming;
        if !is_back && is_careful && self.has_been_worked_on(change, current) {
            self.plan.keep(change.subject.clone(), Reason::ChangedSince, change.before.clone());
        } else {
            self.revert(change);
        }
    }

    /// A ref can have its old value and yet not be as the command left it.
    fn has_been_worked_on(&mut self, change: &Change, current: Option<State>) -> bool {
        let (Some(State::Ref(left)), Some(State::Ref(current))) = (&change.after, current) else {
            return false;
        };
        let git_dir = &change.subject.path;
        if change.subject != head_of(git_dir) {
            let is_newly_checked_out = !current.note.is_empty() && current.note != left.note;
            let moves_head = self.plan.actions.contains_key(&head_of(git_dir));
            return change.before.is_none() && is_newly_checked_out && !moves_head;
        }
        let Some(branch) = left.value.strip_prefix(refs::SYMBOLIC) else { return false };
        let branch =
            Subject { path: refs::shared_dir(git_dir).into(), reference: Some(branch.into()) };
        let commit = self.current(&branch);
        let commit = commit.as_ref().and_then(State::as_ref).map(|branch| &branch.value);
        !left.note.is_empty() && commit != Some(&left.note)
    }

    fn revert_index(&mut self, git_dir: &Path, change: &Change) {
        let outcome = match self.try_to_revert(change) {
            Some(Reason::ChangedSince) => self.merge_index(git_dir, change),
            Some(reason) => return self.plan.keep(change.subject.clone(), reason, None),
            None => Ok(()),
        };
        if let Err(error) = outcome {
            self.plan.keep(change.subject.clone(), Reason::Failed(format!("{error:#}")), None);
        }
    }

    fn merge_index(&mut self, git_dir: &Path, change: &Change) -> Result<()> {
        let current = self.current(&change.subject);
        let copy_of = |state: &Option<State>| {
            IndexCopy::new(git_dir, self.bytes_of(&change.subject, state)?.as_deref())
        };
        let before = copy_of(&change.before)?.staged()?;
        let after = copy_of(&change.after)?.staged()?;
        if before == after {
            return Ok(());
        }
        let copy = copy_of(&current)?;
        let merged = copy.revert(&before, &after, &copy.staged()?)?;
        let model = current.as_ref().or(change.before.as_ref()).and_then(State::as_file);
        self.set_bytes(&change.subject, *model.context("it is not a file")?, merged);
        Ok(())
    }

    /// Puts back the lines that a reflog lost, and takes none away.
    fn refill_reflog(&mut self, change: &Change) -> Result<()> {
        let current = self.current(&change.subject);
        let Some(State::File(model)) = change.before else { return Ok(()) };
        let (Ok(Some(before)), Ok(now)) = (
            self.bytes_of(&change.subject, &change.before),
            self.bytes_of(&change.subject, &current),
        ) else {
            return Ok(());
        };
        let now = now.unwrap_or_default();
        if now.starts_with(&before) {
            return Ok(());
        }
        let is_end = |byte: &u8| *byte == b'\n';
        let known: HashSet<_> = before.split_inclusive(is_end).collect();
        let mut merged = before.clone();
        merged.extend(now.split_inclusive(is_end).filter(|line| !known.contains(line)).flatten());
        self.set_bytes(&change.subject, model, merged);
        Ok(())
    }

    fn bytes_of(&self, subject: &Subject, state: &Option<State>) -> Result<Option<Vec<u8>>> {
        let Some(state) = state else { return Ok(None) };
        let hash = state.as_file().and_then(File::hash).context("there is no copy of it")?;
        if let Some(bytes) = self.plan.made.get(hash) {
            return Ok(Some(bytes.clone()));
        }
        if self.store.has(hash)? {
            return self.store.bytes(hash).map(Some);
        }
        let bytes = fs::read(&subject.path)?;
        ensure!(blake3::hash(&bytes) == *hash, "it is being written");
        Ok(Some(bytes))
    }

    fn set_bytes(&mut self, subject: &Subject, mut file: File, bytes: Vec<u8>) {
        let hash = blake3::hash(&bytes).into();
        file.content = Content::Hashed(hash);
        file.stamp.size = bytes.len() as u64;
        self.plan.made.insert(hash, bytes);
        self.set(subject, Some(State::File(file)));
    }

    /// Half a repository is a broken one, so it goes only if all of it is as the step left it.
    pub(super) fn remove_repository(&mut self, git_dir: &Path, changes: &[Change]) {
        let files = changes.iter().filter(|change| change.subject.reference.is_none());
        let left: HashMap<_, _> = files.map(|change| (&change.subject.path, change)).collect();
        let mut paths = BTreeSet::from([git_dir.to_owned()]);
        list_all(git_dir, &mut paths);
        let mut objection = changes.iter().find_map(|change| self.doubt(change));
        for path in &paths {
            if objection.is_none()
                && !self.request.is_forced
                && self.is_new_work(git_dir, path, left.get(path))
            {
                objection = Some(Reason::ChangedSince);
            }
        }
        if let Some(reason) = objection {
            return self.plan.keep(Subject::at(git_dir.to_owned()), reason, None);
        }
        for path in paths {
            let before = left.get(&path).and_then(|change| change.before.clone());
            self.set(&Subject::at(path), before);
        }
    }

    fn is_new_work(&mut self, git_dir: &Path, path: &Path, change: Option<&&Change>) -> bool {
        let subject = Subject::at(path.to_owned());
        let current = self.current(&subject);
        let left = change.and_then(|change| change.after.clone());
        if current.as_ref().is_none_or(State::is_folder) || is_same(current.as_ref(), left.as_ref())
        {
            return false;
        }
        let staged =
            |state| IndexCopy::new(git_dir, self.bytes_of(&subject, state)?.as_deref())?.staged();
        match git::locate(path, self.common_dir).map(|inside| inside.part) {
            Some(Part::Bookkeeping) => false,
            Some(Part::Index) => {
                !matches!((staged(&current), staged(&left)), (Ok(one), Ok(other)) if one == other)
            }
            _ => true,
        }
    }

    /// A ref that comes back may need objects that a later step has pruned.
    pub(super) fn add_pruned_objects(&mut self, oldest: StepId) -> Result<()> {
        let wanted = self.plan.actions.iter().map(|(subject, action)| (subject, &action.to));
        let wanted =
            wanted.chain(self.plan.kept.iter().map(|(subject, kept)| (subject, &kept.wanted)));
        let mut incomplete = BTreeSet::new();
        for (subject, state) in wanted {
            let git_dir = refs::shared_dir(&subject.path);
            if let Some(Ref { value, .. }) = state.as_ref().and_then(State::as_ref)
                && !value.starts_with(refs::SYMBOLIC)
                && !incomplete.contains(git_dir)
                && !refs::is_complete(git_dir, value)
            {
                incomplete.insert(git_dir.to_owned());
            }
        }
        if incomplete.is_empty() {
            return Ok(());
        }
        for step in self.store.all_steps(|step| step.id > oldest && step.tally.has_history)? {
            for change in self.store.changes(step.id)? {
                let is_lost_object = git::locate(&change.subject.path, self.common_dir)
                    .is_some_and(|inside| {
                        inside.part == Part::Objects && incomplete.contains(inside.git_dir)
                    });
                if is_lost_object && change.after.is_none() {
                    self.revert_object(&change);
                }
            }
        }
        Ok(())
    }
}

fn head_of(git_dir: &Path) -> Subject {
    Subject { path: git_dir.to_owned(), reference: Some(refs::HEAD.to_owned()) }
}

fn list_all(folder: &Path, paths: &mut BTreeSet<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            list_all(&entry.path(), paths);
        }
        paths.insert(entry.path());
    }
}
