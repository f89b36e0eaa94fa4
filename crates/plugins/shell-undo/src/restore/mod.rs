//! Undoing and redoing.
//!
//! A restore is itself a step. What it would replace is saved, and the step is written, before it
//! touches a file. So it can be reversed, or finished, whenever it is killed.

mod apply;
mod consistency;
mod plan;
mod planner;
mod present;
mod repositories;

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use jiff::Timestamp;

pub use self::plan::{Plan, Reason};
use self::planner::Planner;
use self::present::Present;
use crate::protect::Protector;
use crate::scan::Coverage;
use crate::state::{File, Gap, Hash, State, is_folder};
use crate::step::{Change, Kind, Progress, Step, StepId, Subject};
use crate::store::{Packed, Room, SMALL_FILE_BYTES, Store};
use crate::tally::Tally;
use crate::{Context, disk, git};

/// A file is written under this name, and then renamed.
pub const UNFINISHED_FILE: &str = ".shell-undo-unfinished";

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The steps to take back.
    pub steps: Vec<StepId>,
    /// If there are any, only these and what is in them are restored.
    pub only: Vec<Subject>,
    /// Also restore what has changed since, or may be another's work.
    pub is_forced: bool,
}

/// A plan, and the steps that it takes back, newest first.
pub struct Restore {
    pub steps: Vec<Step>,
    pub plan: Plan,
    present: Present,
    kind: Kind,
    /// An earlier try at the same, which was killed.
    unfinished: Option<Step>,
    /// It is not limited to some of the files.
    pub is_whole: bool,
}

impl Request {
    pub fn of(steps: Vec<StepId>) -> Self {
        Self { steps, ..Self::default() }
    }

    pub fn covers(&self, change: &Change) -> bool {
        let path = &change.subject.path;
        let is_deleted_folder =
            is_folder(change.before.as_ref()) && !is_folder(change.after.as_ref());
        let asks_for = |only: &Subject| match only.reference {
            Some(_) => *only == change.subject,
            None => {
                path.starts_with(&only.path) || is_deleted_folder && only.path.starts_with(path)
            }
        };
        self.only.is_empty() || self.only.iter().any(asks_for)
    }
}

impl Restore {
    /// Works out what would happen, and changes nothing.
    pub fn plan(
        context: &Context,
        store: &Store,
        common_dir: Option<&Path>,
        request: &Request,
    ) -> Result<Self> {
        let mut steps =
            request.steps.iter().map(|id| store.step(*id)).collect::<Result<Vec<_>>>()?;
        steps.sort_by_key(|step| std::cmp::Reverse(step.id));
        for step in &steps {
            ensure!(step.running().is_none(), "command {} is still running", step.id);
        }
        let kind = match &steps[..] {
            [Step { id, kind: Kind::Undo(_), .. }] => Kind::Redo(*id),
            _ => Kind::Undo(steps.iter().map(|step| step.id).collect()),
        };
        let is_restore = |step: &Step| matches!(step.kind, Kind::Undo(_) | Kind::Redo(_));
        let last = store.latest_steps(1, is_restore)?.pop();
        let was_killed =
            last.as_ref().is_some_and(|last| matches!(last.progress, Progress::CutOff));
        let unfinished = last.filter(|last| was_killed && last.kind == kind);
        let reverses_killed = was_killed
            && steps
                .iter()
                .any(|step| matches!(step.progress, Progress::CutOff) && is_restore(step));

        let present =
            Present::new(context.options.max_file_bytes(), disk::nanoseconds(Timestamp::now()));
        let planner = Planner::new(
            store,
            common_dir,
            request,
            present,
            unfinished.is_some() || reverses_killed,
        );
        let (plan, present) = planner.plan(&steps)?;
        Ok(Self { steps, plan, present, kind, unfinished, is_whole: request.only.is_empty() })
    }

    /// Whether nothing is kept, and nothing is known to be missing.
    pub fn is_complete(&self) -> bool {
        self.plan.kept.is_empty() && self.steps.iter().all(|step| step.gaps.is_empty())
    }

    pub fn is_redo(&self) -> bool {
        matches!(self.kind, Kind::Redo(_))
    }

    /// Afterwards the plan has what was done, and what was kept.
    pub fn carry_out(&mut self, context: &Context, protector: &mut Protector) -> Result<()> {
        let store = &protector.store;
        let journal = store.atomically(|| {
            self.save_what_goes(context, store)?;
            self.write_journal(protector)
        })?;
        if journal.is_some() {
            store.flush()?;
            apply::apply(store, protector.common_dir(), &mut self.plan);
        }
        // The steps are marked last. Until then, asking again after a kill means the same steps.
        let restored = self.plan.actions.keys().cloned().collect();
        let snapshot = protector.snapshot_with(
            Coverage::Everything,
            &[],
            |_| false,
            |blame| blame.ignore(restored),
        );
        protector.store.atomically(|| self.record_outcome(protector, journal))?;
        snapshot?;
        protector.store.settle()
    }

    fn save_what_goes(&mut self, context: &Context, store: &Store) -> Result<()> {
        for bytes in self.plan.made.values() {
            store.add_small(&Packed::of(bytes))?;
        }
        // The cap is no reason to leave a person without their files. Only the disk is.
        let mut room = Room::new(context.state.path(), u64::MAX);
        let mut refusals = Vec::new();
        for (subject, action) in &self.plan.actions {
            let saved = match &action.from {
                Some(State::File(file)) if !action.is_only_mode() => {
                    save(store, &mut room, &subject.path, file)
                }
                Some(State::Skipped) => Err(Reason::CannotBeSaved(Gap::Unreadable)),
                _ => Ok(()),
            };
            if let Err(reason) = saved {
                refusals.push((subject.clone(), reason));
            }
        }
        for (subject, reason) in refusals {
            self.plan.withdraw(&subject, reason);
        }
        consistency::enforce(&mut self.plan, &mut self.present);
        Ok(())
    }

    /// Returns `None` if there is nothing to do.
    fn write_journal(&self, protector: &Protector) -> Result<Option<Step>> {
        let store = &protector.store;
        let journal = match &self.unfinished {
            Some(unfinished) => unfinished.clone(),
            None if self.plan.actions.is_empty() => return Ok(None),
            None => {
                let mut step = Step::new(self.kind.clone(), &protector.project, Timestamp::now());
                step.command =
                    self.steps.last().map(|step| step.command.clone()).unwrap_or_default();
                step.progress = Progress::CutOff;
                store.add_step(&mut step)?;
                step
            }
        };
        for mut change in self.plan.changes() {
            if let Some(first_try) = store.change(journal.id, &change.subject)? {
                change.before = first_try.before;
            }
            // `HEAD` was on this commit before the command, and need not be after the restore.
            if change.subject.reference.as_deref() == Some(git::refs::HEAD)
                && let Some(State::Ref(head)) = &mut change.after
            {
                head.note.clear();
            }
            store.set_change(journal.id, change)?;
        }
        Ok(Some(journal))
    }

    fn record_outcome(&self, protector: &Protector, journal: Option<Step>) -> Result<()> {
        let store = &protector.store;
        if let Some(mut journal) = journal {
            for (subject, kept) in &self.plan.kept {
                if matches!(kept.reason, Reason::Failed(_)) && self.unfinished.is_none() {
                    store.remove_change(journal.id, subject)?;
                }
            }
            journal.tally = Tally::of_step(store, journal.id, protector.common_dir())?;
            journal.progress = Progress::Ended(Timestamp::now());
            store.update_step(&journal)?;
        }
        let is_fruitless = self.plan.actions.is_empty() && !self.plan.kept.is_empty();
        if !self.is_whole || is_fruitless {
            return Ok(());
        }
        for step in &self.steps {
            store.update_step(&Step { is_undone: true, ..step.clone() })?;
            let Kind::Undo(redone) = &step.kind else { continue };
            // A command may have passed the age limit before its undoing has.
            for command in redone.iter().filter_map(|id| store.step(*id).ok()) {
                store.update_step(&Step { is_undone: false, ..command })?;
            }
        }
        Ok(())
    }
}

/// Makes sure that the store has a file's present bytes, on the disk itself.
fn save(store: &Store, room: &mut Room, path: &Path, file: &File) -> Result<(), Reason> {
    let Some(hash) = file.hash() else {
        return Err(Reason::CannotBeSaved(file.gap().unwrap_or(Gap::Unreadable)));
    };
    let failed =
        |error: anyhow::Error| Reason::Failed(format!("it cannot be saved first: {error:#}"));
    if !store.has(hash).map_err(failed)? {
        if !room.take(file.stamp.size) {
            return Err(Reason::CannotBeSaved(Gap::NoRoom));
        }
        if copy_in(store, path, file).map_err(failed)? != *hash {
            return Err(Reason::ChangedSince);
        }
    }
    store.flush_large(hash).context("the disk failed").map_err(failed)
}

fn copy_in(store: &Store, path: &Path, file: &File) -> Result<Hash> {
    if file.stamp.size > SMALL_FILE_BYTES {
        return Ok(store.add_large(path)?);
    }
    let packed = Packed::of(&fs::read(path)?);
    store.add_small(&packed)?;
    Ok(packed.hash)
}
