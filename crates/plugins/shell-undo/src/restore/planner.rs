//! Goes back through steps, and decides for each change whether it can be taken back.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::file::birth_time;

use super::plan::{Action, NewRepository, Plan, Reason};
use super::present::Present;
use super::repositories::Checkout;
use super::{Request, consistency};
use crate::state::{Gap, State, is_folder, is_same};
use crate::step::{Change, Doubt, Kind, Step, Subject};
use crate::store::Store;
use crate::{disk, git};

pub struct Planner<'a> {
    pub(super) store: &'a Store,
    pub(super) common_dir: Option<&'a Path>,
    pub(super) request: &'a Request,
    pub(super) present: Present,
    pub(super) plan: Plan,
    /// An earlier try was killed, and may have left a path half-way.
    pub(super) is_resuming: bool,
}

/// What a step as a whole says about the files that it made.
struct Origins {
    /// It deleted or overwrote something of which there is no copy.
    has_unsaved_loss: bool,
    /// The inodes that it moved or deleted.
    known_inodes: HashSet<u64>,
    started_ns: i64,
}

impl<'a> Planner<'a> {
    pub fn new(
        store: &'a Store,
        common_dir: Option<&'a Path>,
        request: &'a Request,
        present: Present,
        is_resuming: bool,
    ) -> Self {
        Self { store, common_dir, request, present, plan: Plan::default(), is_resuming }
    }

    /// `steps` must have the newest first.
    pub fn plan(mut self, steps: &[Step]) -> Result<(Plan, Present)> {
        for step in steps {
            self.step(step)?;
        }
        if let Some(oldest) = steps.last() {
            self.add_pruned_objects(oldest.id)?;
        }
        consistency::enforce(&mut self.plan, &mut self.present);
        Ok((self.plan, self.present))
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        let mut changes = self.store.changes(step.id)?;
        let origins = Origins::of(step, &changes);
        changes.retain(|change| !is_same(change.before.as_ref(), change.after.as_ref()));
        changes.retain(|change| self.request.covers(change));
        self.settle_overlaps(step, &mut changes)?;
        self.notice_changes_of_case(&changes);

        let mut by_git_dir: HashMap<PathBuf, Vec<Change>> = HashMap::new();
        let mut plain = Vec::new();
        for change in changes {
            match git::locate(&change.subject.path, self.common_dir) {
                // In a linked worktree or a submodule, `.git` is a file.
                Some(inside) if !is_pointer_to_git_dir(&change, inside.git_dir) => {
                    by_git_dir.entry(inside.git_dir.to_owned()).or_default().push(change);
                }
                _ => plain.push(change),
            }
        }
        let mut by_git_dir: Vec<_> = by_git_dir.into_iter().collect();
        by_git_dir.sort_by(|one, other| other.0.cmp(&one.0));
        let mut switched_trees = Vec::new();
        for (git_dir, changes) in by_git_dir {
            if changes.iter().any(|change| makes(change, &git_dir)) {
                self.new_repository(git_dir, &changes, &plain, &origins);
            } else if self.repository(&git_dir, changes)? == Checkout::Switched {
                switched_trees.extend(git::working_tree(&git_dir));
            }
        }

        for change in &plain {
            let path = &change.subject.path;
            let is_switched = switched_trees.iter().any(|tree| path.starts_with(tree));
            let is_back = is_same(self.current(&change.subject).as_ref(), change.before.as_ref());
            if is_back || self.is_meant(change) {
                self.revert(change);
            } else if is_switched {
                self.plan.keep(
                    change.subject.clone(),
                    Reason::OtherCheckout,
                    change.before.clone(),
                );
            } else if origins.may_be_only_copy(change) {
                self.plan.keep(change.subject.clone(), Reason::MayBeTheOnlyCopy, None);
            } else {
                self.revert(change);
            }
        }
        if !self.request.is_forced {
            consistency::keep_databases_in_use(&mut self.plan, &plain, step);
        }
        Ok(())
    }

    fn new_repository(
        &mut self,
        git_dir: PathBuf,
        changes: &[Change],
        plain: &[Change],
        origins: &Origins,
    ) {
        let is_forced = self.request.is_forced;
        if !is_forced && changes.iter().any(|change| origins.may_be_only_copy(change)) {
            self.plan.keep(Subject::at(git_dir.clone()), Reason::MayBeTheOnlyCopy, None);
        } else {
            self.remove_repository(&git_dir, changes);
        }
        let is_new = |tree: &PathBuf| !is_forced && plain.iter().any(|change| makes(change, tree));
        let tree = git::working_tree(&git_dir).filter(is_new);
        self.plan.new_repositories.push(NewRepository { git_dir, tree });
    }

    /// Two commands that ran at once leave no doubt if both are being undone.
    fn settle_overlaps(&self, step: &Step, changes: &mut [Change]) -> Result<()> {
        let has_overlap = changes.iter().any(|change| change.doubt == Some(Doubt::Overlap));
        if self.request.steps.len() < 2 || !has_overlap {
            return Ok(());
        }
        let rivals = self
            .store
            .all_steps(|other| !self.request.steps.contains(&other.id) && other.overlaps(step))?;
        for change in changes.iter_mut().filter(|change| change.doubt == Some(Doubt::Overlap)) {
            let mut has_rival = false;
            for rival in &rivals {
                has_rival |= self.store.change(rival.id, &change.subject)?.is_some();
            }
            if !has_rival {
                change.doubt = None;
            }
        }
        Ok(())
    }

    fn notice_changes_of_case(&mut self, changes: &[Change]) {
        let folded = |change: &Change| change.subject.path.to_string_lossy().to_lowercase();
        let created: HashSet<_> =
            changes.iter().filter(|change| change.before.is_none()).map(folded).collect();
        for change in changes {
            if change.after.is_none() && !created.is_empty() && created.contains(&folded(change)) {
                self.present.forget_if_spelled_otherwise(&change.subject.path);
            }
        }
    }

    /// What is there once the actions so far have been carried out.
    pub(super) fn current(&mut self, subject: &Subject) -> Option<State> {
        match self.plan.actions.get(subject) {
            Some(action) => action.to.clone(),
            None => self.present.of(subject),
        }
    }

    pub(super) fn set(&mut self, subject: &Subject, to: Option<State>) {
        let present = self.present.of(subject);
        self.plan.set(subject.clone(), present, to);
    }

    pub(super) fn revert(&mut self, change: &Change) {
        if let Some(reason) = self.try_to_revert(change) {
            self.plan.keep(change.subject.clone(), reason, change.before.clone());
        }
    }

    /// Returns the reason if the change must stay.
    pub(super) fn try_to_revert(&mut self, change: &Change) -> Option<Reason> {
        let current = self.current(&change.subject);
        let is_back = is_same(current.as_ref(), change.before.as_ref());
        let is_remade_folder = change.after.is_none()
            && is_folder(change.before.as_ref())
            && is_folder(current.as_ref())
            && !self.is_resuming;
        if is_back || is_remade_folder {
            return None;
        }
        let action = Action { from: current, to: change.before.clone() };
        if let Some(gap) = action.to.as_ref().and_then(|to| to.as_file()?.gap())
            && !action.is_only_mode()
        {
            return Some(Reason::NeverSaved(gap));
        }
        if action.to == Some(State::Special) {
            return Some(Reason::Failed("a pipe, a socket or a device cannot be put back".into()));
        }
        let objection = self.doubt(change).or_else(|| {
            let is_as_left = self.is_as_left(change, action.from.as_ref());
            if is_as_left || self.request.is_forced { None } else { Some(Reason::ChangedSince) }
        });
        if objection.is_none() {
            self.set(&change.subject, action.to);
        }
        objection
    }

    /// Whoever names a file has said that they mean it.
    fn is_meant(&self, change: &Change) -> bool {
        self.request.is_forced || self.request.only.contains(&change.subject)
    }

    pub(super) fn doubt(&self, change: &Change) -> Option<Reason> {
        if self.is_meant(change) { None } else { change.doubt.map(Reason::Doubtful) }
    }

    fn is_as_left(&self, change: &Change, current: Option<&State>) -> bool {
        let is_new_folder = is_folder(current)
            && is_folder(change.after.as_ref())
            && !is_folder(change.before.as_ref());
        let is_half_way = self.is_resuming && (current.is_none() || is_folder(current));
        // An unreadable file is known by its stamp, which a restore of its mode has changed.
        let has_same_stamp = match (current, &change.after) {
            (Some(State::File(now)), Some(State::File(left))) => {
                now.gap() == Some(Gap::Unreadable)
                    && now.access == left.access
                    && now.stamp.ignoring_metadata() == left.stamp.ignoring_metadata()
            }
            _ => false,
        };
        is_same(current, change.after.as_ref()) || has_same_stamp || is_new_folder || is_half_way
    }
}

fn makes(change: &Change, folder: &Path) -> bool {
    change.subject.path == folder
        && is_folder(change.after.as_ref())
        && !is_folder(change.before.as_ref())
}

fn is_pointer_to_git_dir(change: &Change, git_dir: &Path) -> bool {
    let states = [&change.before, &change.after];
    change.subject.path == git_dir
        && states.into_iter().flatten().any(|state| state.as_file().is_some())
}

impl Origins {
    fn of(step: &Step, changes: &[Change]) -> Self {
        let mut origins =
            Self { has_unsaved_loss: false, known_inodes: HashSet::new(), started_ns: 0 };
        if step.kind != Kind::Command {
            return origins;
        }
        origins.started_ns = disk::nanoseconds(step.started) - disk::CLOCK_TICK_NS;
        origins.has_unsaved_loss = !step.gaps.is_empty();
        for change in changes {
            if let Some(State::File(file)) = &change.before {
                origins.has_unsaved_loss |= file.gap().is_some() && change.after.is_none();
                origins.known_inodes.insert(file.stamp.inode);
            }
        }
        origins
    }

    /// Whether a new file may hold what was lost, as after `gzip` of a file that was too large to
    /// save, or was moved here from a place that no snapshot covers.
    fn may_be_only_copy(&self, change: &Change) -> bool {
        let (None, Some(State::File(file))) = (&change.before, &change.after) else { return false };
        if self.has_unsaved_loss {
            return true;
        }
        if file.has_other_names || self.known_inodes.contains(&file.stamp.inode) {
            return false;
        }
        let path = &change.subject.path;
        let born = path.symlink_metadata().ok().and_then(|found| birth_time(path, &found));
        let born = born.and_then(|time| jiff::Timestamp::try_from(time).ok());
        born.is_some_and(|born| (1..self.started_ns).contains(&disk::nanoseconds(born)))
    }
}
