//! The rules by which keeping one thing means keeping another.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::UNFINISHED_FILE;
use super::plan::{Action, NewRepository, Plan, Reason};
use super::present::Present;
use crate::state::{Access, State, is_folder};
use crate::step::{Change, Step, Subject};
use crate::{disk, sqlite};

const NEW_FOLDER_MODE: u32 = 0o755;

/// Call this again after any action has been withdrawn.
pub fn enforce(plan: &mut Plan, present: &mut Present) {
    keep_folders_with_contents(plan);
    if !plan.new_repositories.is_empty() {
        keep_repositories_whole(plan);
        keep_folders_with_contents(plan);
    }
    provide_folders(plan, present);
}

/// A database that is put back beside a journal from another time is corrupt.
pub fn keep_databases_in_use(plan: &mut Plan, changes: &[Change], step: &Step) {
    let started_ns = disk::nanoseconds(step.started);
    let changed: HashSet<_> = changes.iter().map(|change| change.subject.path.as_path()).collect();
    for path in &changed {
        let database = sqlite::database_of(path);
        let journals = sqlite::journals(&database);
        let has_journal =
            journals.iter().any(|journal| changed.contains(journal.as_path()) || journal.exists());
        if !has_journal {
            continue;
        }
        let is_out_of_step = |member: &PathBuf| {
            if changed.contains(member.as_path()) {
                return plan.kept.contains_key(&Subject::at(member.clone()));
            }
            let stamp = member.symlink_metadata().map(|found| disk::stamp_of(&found));
            plan.action_at(member).is_none()
                && stamp.is_ok_and(|stamp| stamp.size > 0 && stamp.modified_ns > started_ns)
        };
        if is_out_of_step(&database) || journals.iter().any(is_out_of_step) {
            plan.withdraw(&Subject::at(path.to_path_buf()), Reason::DatabaseInUse);
        }
    }
}

/// What a command cloned or checked out goes with its repository, or stays with it.
fn keep_repositories_whole(plan: &mut Plan) {
    for NewRepository { git_dir, tree } in plan.new_repositories.clone() {
        let is_inside = |subject: &Subject| {
            subject.path.starts_with(&git_dir)
                || tree.as_ref().is_some_and(|tree| subject.path.starts_with(tree))
        };
        let Some((_, kept)) = plan.kept.iter().find(|(subject, _)| is_inside(subject)) else {
            continue;
        };
        let reason = if kept.reason == Reason::NotEmpty {
            Reason::ChangedSince
        } else {
            kept.reason.clone()
        };
        let is_its_branch = |action: &Action| {
            let branch = action.from.as_ref().and_then(State::as_ref);
            branch.is_some_and(|branch| Some(Path::new(&branch.note)) == tree.as_deref())
        };
        plan.actions.retain(|subject, action| !is_inside(subject) && !is_its_branch(action));
        plan.kept.retain(|subject, _| !is_inside(subject));
        plan.keep(Subject::at(tree.unwrap_or(git_dir)), reason, None);
    }
}

/// A folder goes only if all that is in it goes.
fn keep_folders_with_contents(plan: &mut Plan) {
    let mut removed = Vec::new();
    for (subject, action) in &plan.actions {
        if is_folder(action.from.as_ref()) && !is_folder(action.to.as_ref()) {
            removed.push(subject.clone());
        }
    }
    for folder in removed.iter().rev() {
        let goes = |entry: std::io::Result<fs::DirEntry>| {
            entry.is_ok_and(|entry| {
                entry.file_name() == UNFINISHED_FILE
                    || plan.action_at(&entry.path()).is_some_and(|action| action.to.is_none())
            })
        };
        if fs::read_dir(&folder.path).is_ok_and(|mut entries| entries.all(goes)) {
            continue;
        }
        let first_kept = plan.kept.range(folder..).next();
        let is_explained = first_kept.is_some_and(|(kept, _)| kept.path.starts_with(&folder.path));
        if is_explained && plan.actions.get(folder).is_some_and(|action| action.to.is_none()) {
            plan.actions.remove(folder);
        } else {
            plan.withdraw(folder, Reason::NotEmpty);
        }
    }
}

/// What comes back needs real folders above it. Those that are missing are made.
fn provide_folders(plan: &mut Plan, present: &mut Present) {
    let mut arriving = Vec::new();
    for (subject, action) in &plan.actions {
        if subject.reference.is_none() && action.to.is_some() {
            arriving.push(subject.clone());
        }
    }
    for subject in arriving {
        let mut missing = Vec::new();
        let mut holder = None;
        for folder in subject.path.ancestors().skip(1) {
            holder = plan
                .action_at(folder)
                .map_or_else(|| present.at(folder), |action| action.to.clone());
            if holder.is_some() {
                break;
            }
            missing.push(folder);
        }
        let Some(State::Folder { access }) = holder else {
            plan.withdraw(&subject, Reason::Blocked);
            continue;
        };
        for folder in missing {
            let there = present.at(folder);
            let new = State::Folder { access: Access { mode: NEW_FOLDER_MODE, ..access } };
            let to = if is_folder(there.as_ref()) { there.clone() } else { Some(new) };
            plan.set(Subject::at(folder.to_owned()), there, to);
        }
    }
}
