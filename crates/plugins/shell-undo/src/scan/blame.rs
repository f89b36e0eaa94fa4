//! Decides whose work each change is, and records it under that step.
//!
//! No system says which process wrote a file. So this goes by which commands were running, and by
//! what each of them names. Where that leaves room for doubt, the change says so.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use crate::project::Project;
use crate::reach::{Claim, Claims};
use crate::state::{State, is_same};
use crate::step::{Change, Doubt, Kind, Progress, Running, Step, StepId, Subject};
use crate::store::Store;
use crate::tally::Tally;
use crate::{disk, git};

/// After this long, a command in the background is taken for a server. What it does not name is
/// then put down to it no more than to the person's editor.
const SERVER_AGE: SignedDuration = SignedDuration::from_mins(1);
const MAX_RUNNING_AGE: SignedDuration = SignedDuration::from_hours(24);

/// A command that has not been seen to end before this snapshot.
struct Suspect {
    step: Step,
    running: Running,
    claims: Claims,
    /// What becomes of it once this snapshot is done.
    ending: Option<Progress>,
}

pub struct Blame<'a> {
    store: &'a Store,
    project: &'a Project,
    now: Timestamp,
    suspects: Vec<Suspect>,
    /// The step for the changes that no command made.
    other: Option<Step>,
    /// What a restore has just written, and recorded itself.
    restored: HashSet<Subject>,
}

impl<'a> Blame<'a> {
    /// `has_ended` picks the running steps for which this snapshot is the last.
    pub fn new(
        store: &'a Store,
        project: &'a Project,
        now: Timestamp,
        has_ended: impl Fn(&Step) -> bool,
    ) -> Result<Self> {
        let mut suspects = Vec::new();
        for step in store.running_steps()? {
            let Some(running) = step.running().cloned() else { continue };
            let is_abandoned =
                !running.is_followed() || now.duration_since(step.started) > MAX_RUNNING_AGE;
            let ending = if has_ended(&step) {
                Some(Progress::Ended(now))
            } else if is_abandoned {
                Some(Progress::CutOff)
            } else {
                None
            };
            let claims = Claims::new(&running);
            suspects.push(Suspect { step, running, claims, ending });
        }
        Ok(Self { store, project, now, suspects, other: None, restored: HashSet::new() })
    }

    pub fn ignore(&mut self, restored: HashSet<Subject>) {
        self.restored = restored;
    }

    pub fn has_suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// The reach of the steps that end with this snapshot, which it must cover.
    pub fn ending(&self) -> impl Iterator<Item = &Running> {
        self.suspects
            .iter()
            .filter(|suspect| suspect.ending.is_some())
            .map(|suspect| &suspect.running)
    }

    pub fn assign(&mut self, change: Change) -> Result<()> {
        if self.restored.contains(&change.subject) {
            return Ok(());
        }
        let common_dir = self.project.common_dir.as_deref();
        let is_in_git_dir = git::locate(&change.subject.path, common_dir).is_some();
        let mut claimants = Vec::new();
        for suspect in &self.suspects {
            let claim = suspect.claims.on(&change, is_in_git_dir);
            if claim == Claim::Named || claim != Claim::None && !suspect.is_server(self.now) {
                claimants.push((claim, suspect));
            }
        }
        let Some(strongest) = claimants.iter().map(|(claim, _)| *claim).max() else {
            return self.assign_to_nobody(change);
        };
        claimants.retain(|(claim, _)| *claim == strongest);
        for (claim, suspect) in &claimants {
            let overlap = if claimants.len() > 1 { Some(Doubt::Overlap) } else { None };
            let doubt = suspect.doubt_about(&change, *claim).or(overlap);
            self.add(suspect.step.id, Change { doubt, ..change.clone() })?;
        }
        Ok(())
    }

    fn assign_to_nobody(&mut self, change: Change) -> Result<()> {
        let path = change.subject.path.as_path();
        if !self.project.folders().iter().any(|folder| path.starts_with(folder)) {
            return Ok(());
        }
        let id = match &self.other {
            Some(other) => other.id,
            None => {
                let mut other = Step::new(Kind::Other, self.project, self.now);
                self.store.add_step(&mut other)?;
                self.other.insert(other).id
            }
        };
        self.add(id, change)
    }

    /// A step that outlasts a snapshot may change the same thing again.
    fn add(&self, step: StepId, mut change: Change) -> Result<()> {
        if let Some(earlier) = self.store.change(step, &change.subject)? {
            // Two roots may both cover it.
            if is_same(earlier.after.as_ref(), change.after.as_ref()) {
                return Ok(());
            }
            if !is_same(earlier.after.as_ref(), change.before.as_ref()) {
                change.doubt = change.doubt.or(Some(Doubt::Overlap));
            }
            change.before = earlier.before;
            change.doubt = change.doubt.or(earlier.doubt);
            if is_same(change.before.as_ref(), change.after.as_ref()) {
                return self.store.remove_change(step, &change.subject);
            }
        }
        self.store.set_change(step, change)
    }

    /// Closes the steps that end here, and returns those of them that changed something.
    pub fn finish(self) -> Result<Vec<Step>> {
        let common_dir = self.project.common_dir.as_deref();
        if let Some(other) = self.other {
            close(self.store, other, common_dir, false)?;
        }
        let mut ended = Vec::new();
        for Suspect { step, running, ending, .. } in self.suspects {
            if let Some(progress) = ending {
                let step = Step { progress, ..step };
                // Even `git status` rewrites the index.
                let counts_index = running.reach.changes_git;
                ended.extend(close(self.store, step, common_dir, counts_index)?);
            }
        }
        Ok(ended)
    }
}

/// Counts a step's changes, and removes a step that has none worth undoing.
fn close(
    store: &Store,
    mut step: Step,
    common_dir: Option<&Path>,
    counts_index: bool,
) -> Result<Option<Step>> {
    step.tally = Tally::of_step(store, step.id, common_dir)?;
    step.tally.has_index &= counts_index;
    if step.tally.is_empty() && step.gaps.is_empty() {
        store.remove_step(step.id)?;
        return Ok(None);
    }
    store.update_step(&step)?;
    Ok(Some(step))
}

impl Suspect {
    fn is_server(&self, now: Timestamp) -> bool {
        self.running.is_in_background && now.duration_since(self.step.started) > SERVER_AGE
    }

    fn doubt_about(&self, change: &Change, claim: Claim) -> Option<Doubt> {
        let path = &change.subject.path;
        if self.running.edited_by_tools.iter().any(|edited| path == Path::new(edited)) {
            return Some(Doubt::EditingTool);
        }
        if let (Some(Progress::Ended(end)), Some(State::File(file))) = (&self.ending, &change.after)
        {
            // A time that is still to come is only that of another machine's clock.
            let since_the_end = disk::nanoseconds(*end)..disk::nanoseconds(Timestamp::now());
            if since_the_end.contains(&file.stamp.changed_ns) {
                return Some(Doubt::AfterItsEnd);
            }
        }
        if claim == Claim::Named {
            return None;
        }
        // Putting back what was deleted harms nothing.
        if matches!(self.ending, Some(Progress::CutOff)) && change.after.is_some() {
            return Some(Doubt::EndNotSeen);
        }
        if self.running.is_in_background { Some(Doubt::Background) } else { None }
    }
}
