//! Finds the history that a person means, and the steps in it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use base::path::resolve;
use jiff::Timestamp;

use crate::project::Project;
use crate::protect::Protector;
use crate::restore::{Request, Restore};
use crate::scan::Coverage;
use crate::step::{Kind, Step, StepId};
use crate::store::{Shelf, Store};
use crate::{Context, disk};

/// A restore saves what it replaces by itself, so its snapshots need not copy much.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct History<'a> {
    context: &'a Context,
    pub project: Project,
    pub store: Store,
}

impl<'a> History<'a> {
    /// Returns `None` if no command has changed anything there.
    pub fn find(context: &'a Context, session_root: &Path, cwd: &Path) -> Result<Option<Self>> {
        let own = Project::of(&context.machine, session_root, cwd);
        let Some(project) = project_with_history(context, own, &resolve(cwd))? else {
            return Ok(None);
        };
        let store = Shelf::of(&context.state, &project.key).read()?;
        let history = Self { context, project, store };
        let running = history.store.running_steps()?;
        if running.iter().filter_map(Step::running).any(|step| !disk::is_running(step.follower)) {
            history.catch_up()?;
        }
        Ok(Some(history))
    }

    pub fn common_dir(&self) -> Option<&Path> {
        self.project.common_dir.as_deref()
    }

    /// Records what has happened since the last snapshot.
    pub fn catch_up(&self) -> Result<Protector<'a>> {
        let mut protector = Protector::open(self.context, self.project.clone(), None, PATIENCE)?;
        protector.snapshot(Coverage::Everything, &[], |_| false)?;
        Ok(protector)
    }

    /// The commands, and what was deleted while none ran. The newest is first.
    pub fn recent(&self, limit: usize) -> Result<Vec<Step>> {
        self.store.latest_steps(limit, |step| match step.kind {
            Kind::Command => true,
            Kind::Other => step.tally.deleted > 0,
            Kind::Undo(_) | Kind::Redo(_) => false,
        })
    }

    pub fn latest_standing(&self) -> Result<Step> {
        let latest = self.store.latest_steps(1, Step::is_standing_command)?.pop();
        latest.context("no command is left to undo in this project")
    }

    /// The restore that `redo` would reverse.
    pub fn latest_undo(&self) -> Result<Option<Step>> {
        let is_standing_undo = |step: &Step| matches!(step.kind, Kind::Undo(_)) && !step.is_undone;
        Ok(self.store.latest_steps(1, is_standing_undo)?.pop())
    }

    /// The commands of the same turn as this one that still stand.
    pub fn turn_of(&self, member: &Step) -> Result<Vec<StepId>> {
        if member.origin.turn.is_empty() {
            return Ok(vec![member.id]);
        }
        let is_member =
            |step: &Step| step.origin.turn == member.origin.turn && step.is_standing_command();
        Ok(self.store.all_steps(is_member)?.iter().map(|step| step.id).collect())
    }

    /// Works out what a restore would do, and changes no file.
    pub fn preview(&self, request: &Request) -> Result<Restore> {
        Restore::plan(self.context, &self.store, self.common_dir(), request)
    }

    pub fn restore(&self, request: &Request) -> Result<Restore> {
        let mut protector = self.catch_up()?;
        let mut restore =
            Restore::plan(self.context, &protector.store, self.common_dir(), request)?;
        restore.carry_out(self.context, &mut protector)?;
        Ok(restore)
    }
}

/// A command may have deleted the project's `.git`, or the project itself. The person is then in a
/// folder below it, or above where it was.
fn project_with_history(context: &Context, own: Project, cwd: &Path) -> Result<Option<Project>> {
    let mut around = Vec::new();
    let mut vanished = Vec::new();
    for shelf in Shelf::all(&context.state) {
        if shelf.project == own.key || cwd.starts_with(&shelf.project) && own.common_dir.is_none() {
            around.push(shelf);
        } else if shelf.project.starts_with(cwd) && !shelf.project.exists() {
            vanished.push(shelf);
        }
    }
    around.sort_by(|one, other| other.project.cmp(&one.project));
    let mut candidates = Vec::new();
    for shelf in around {
        if let Some(time) = latest_change(&shelf)? {
            candidates.push((time, shelf.project));
            break;
        }
    }
    for shelf in vanished {
        candidates.extend(latest_change(&shelf)?.map(|time| (time, shelf.project)));
    }
    let Some((_, key)) = candidates.into_iter().max() else { return Ok(None) };
    if key == own.key {
        return Ok(Some(own));
    }
    let found = Project::of(&context.machine, &key, &key);
    Ok(Some(Project { tree: key.clone(), key, ..found }))
}

fn latest_change(shelf: &Shelf) -> Result<Option<Timestamp>> {
    Ok(shelf.read()?.latest_steps(1, |_| true)?.pop().map(|step| step.started))
}
