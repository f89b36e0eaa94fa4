//! Finds the history that a person means, and the steps in it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use base::path::resolve;

use crate::Context;
use crate::project::Project;
use crate::protect::Protector;
use crate::restore::{Request, Restore};
use crate::scan::Coverage;
use crate::step::{Kind, Step, StepId};
use crate::store::{Shelf, Store};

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
        if running.iter().filter_map(Step::running).any(|step| !step.is_followed()) {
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
/// folder below it, above where it was, or in a worktree that has lost its repository.
fn project_with_history(context: &Context, own: Project, cwd: &Path) -> Result<Option<Project>> {
    let is_in_a_repository = own.common_dir.as_ref().is_some_and(|dir| dir.exists());
    let mut around = Vec::new();
    let mut vanished = Vec::new();
    for shelf in Shelf::all(&context.state) {
        if shelf.project == own.key || cwd.starts_with(&shelf.project) && !is_in_a_repository {
            around.push(shelf);
        } else if !shelf.project.exists() {
            vanished.push(shelf);
        }
    }
    around.sort_by(|one, other| other.project.cmp(&one.project));
    let mut candidates = Vec::new();
    for shelf in around {
        if let Some(step) = latest_step(&shelf)? {
            candidates.push((step, shelf.project));
            break;
        }
    }
    for shelf in vanished {
        // The store of some other deleted project must not stand in the way.
        let Ok(Some(step)) = latest_step(&shelf) else { continue };
        if shelf.project.starts_with(cwd) || cwd.starts_with(&step.tree) {
            candidates.push((step, shelf.project));
        }
    }
    let Some((step, key)) = candidates.into_iter().max_by_key(|(step, _)| step.started) else {
        return Ok(None);
    };
    if key == own.key {
        return Ok(Some(own));
    }
    let is_too_wide = resolve(&context.machine.home).starts_with(&step.tree);
    Ok(Some(Project {
        key,
        tree: step.tree,
        common_dir: step.common_dir.map(|dir| dir.0),
        is_too_wide,
    }))
}

fn latest_step(shelf: &Shelf) -> Result<Option<Step>> {
    Ok(shelf.read()?.latest_steps(1, |_| true)?.pop())
}
