//! The policy for git: which commands destroy work. Recognising one starts no process.

mod commits;
mod files;
mod push;

use std::path::Path;

use anyhow::Result;
use base::repository::Repository;
use git_model::flags::{branch, checkout, clean, reset, restore, rm, sequencer, shared, switch};
use git_model::{Git, Model, Push};
use shell::flags::Flags;

use self::files::Overwrite;
use crate::deletion;
use crate::probe::Probe;
use crate::risk::Impact;

const RESOLUTIONS: &str = "which resolved conflicts and edits go with it";
const PATHS_IN_A_FILE: &str = "its paths are in a file";

/// One way in which a git command destroys work.
pub enum Destructive<'a> {
    Overwrite(Overwrite<'a>),
    /// `reset --hard` to this revision.
    Reset(&'a str),
    MoveBranch {
        name: &'a str,
        to: &'a str,
    },
    Clean,
    DropStash(&'a str),
    DropAllStashes,
    DeleteBranches(&'a [&'a str]),
    Push(Push<'a>),
    /// What it destroys cannot be told. This completes "Unknown: …".
    Unmeasured(&'static str),
}

/// `dir` is where git runs, if that is known.
pub fn recognise<'a>(git: &'a Git<'a>, dir: Option<&Path>) -> Vec<Destructive<'a>> {
    if git.asks_for_help() {
        return Vec::new();
    }
    let flags = &git.flags;
    let step = match git.subcommand {
        "am" | "cherry-pick" | "merge" | "rebase" | "revert" if flags.has(sequencer::ABANDON) => {
            Some(Destructive::Unmeasured(RESOLUTIONS))
        }
        "branch" => in_branch(flags),
        "checkout" | "switch" => return in_checkout(git, dir),
        "clean" => in_clean(git),
        "push" => Push::of(git).filter(Push::is_destructive).map(Destructive::Push),
        "reset" => in_reset(flags),
        "restore" => in_restore(flags),
        "rm" => in_rm(flags),
        "stash" => in_stash(flags),
        "submodule"
            if flags.has(shared::FORCE)
                && matches!(flags.operands[..], ["update" | "deinit", ..]) =>
        {
            Some(Destructive::Unmeasured("the changes in the submodules"))
        }
        _ => None,
    };
    Vec::from_iter(step)
}

fn in_branch<'a>(flags: &'a Flags) -> Option<Destructive<'a>> {
    let is_forced = flags.has(branch::FORCE);
    if flags.has(branch::REMOTES) || flags.operands.is_empty() {
        return None;
    }
    if flags.has(branch::FORCE_DELETE) || is_forced && flags.has(branch::DELETE) {
        return Some(Destructive::DeleteBranches(&flags.operands));
    }
    let replaces_by_renaming =
        flags.has(branch::FORCE_MOVE_OR_COPY) || is_forced && flags.has(branch::MOVE_OR_COPY);
    match flags.operands[..] {
        [from, name] if replaces_by_renaming => Some(Destructive::MoveBranch { name, to: from }),
        [name] if replaces_by_renaming || is_forced => {
            Some(Destructive::MoveBranch { name, to: "HEAD" })
        }
        [name, to] if is_forced => Some(Destructive::MoveBranch { name, to }),
        _ => None,
    }
}

fn in_checkout<'a>(git: &'a Git<'a>, dir: Option<&Path>) -> Vec<Destructive<'a>> {
    let flags = &git.flags;
    if flags.has(shared::PATCH) {
        return Vec::new();
    }
    if flags.has(shared::PATHS_FROM_FILE) {
        return vec![Destructive::Unmeasured(PATHS_IN_A_FILE)];
    }
    let (revisions, paths) = flags.operands.split_at(count_revisions(git, dir));
    let source = match revisions.first() {
        Some(&"-") => Some("@{-1}"),
        source => source.copied(),
    };
    if !paths.is_empty() {
        let overwrite = Overwrite { source, paths, with_index: source.is_some(), removes: false };
        return vec![Destructive::Overwrite(overwrite)];
    }

    let to = source.unwrap_or("HEAD");
    let mut steps = Vec::new();
    if flags.has(shared::FORCE) || flags.has(switch::DISCARD_CHANGES) {
        steps.push(Destructive::Overwrite(Overwrite::all(to)));
    }
    if let Some(name) = flags.value(checkout::FORCE_CREATE).or(flags.value(switch::FORCE_CREATE)) {
        steps.push(Destructive::MoveBranch { name, to });
    }
    steps
}

/// How many of a checkout's operands are revisions. The rest are paths.
fn count_revisions(git: &Git, dir: Option<&Path>) -> usize {
    let operands = &git.flags.operands;
    let moves_head = [checkout::CREATE, checkout::FORCE_CREATE, shared::ORPHAN, shared::DETACH];
    if git.subcommand == "switch" || moves_head.into_iter().any(|flag| git.flags.has(flag)) {
        return operands.len();
    }
    if let Some(words_after_dashes) = git.arguments.iter().rev().position(|word| word == "--") {
        return operands.len().saturating_sub(words_after_dashes);
    }
    match operands.first() {
        Some(first) if !may_be_path(first, dir) => 1,
        _ => 0,
    }
}

fn may_be_path(word: &str, dir: Option<&Path>) -> bool {
    let is_pathspec = word.contains(['*', '?']) || word.starts_with(':');
    let exists = match dir {
        Some(dir) => dir.join(word).symlink_metadata().is_ok(),
        None => word == ".",
    };
    is_pathspec || exists
}

fn in_clean<'a>(git: &Git) -> Option<Destructive<'a>> {
    if git.flags.has(clean::DRY_RUN) || git.flags.has(clean::INTERACTIVE) {
        return None;
    }
    // A setting may be `clean.requireForce=false`.
    let may_delete = git.flags.has(clean::FORCE) || !git.settings().is_empty();
    if may_delete { Some(Destructive::Clean) } else { None }
}

fn in_reset<'a>(flags: &'a Flags) -> Option<Destructive<'a>> {
    if flags.has(reset::HARD) {
        return Some(Destructive::Reset(flags.operands.first().unwrap_or(&"HEAD")));
    }
    if flags.has(reset::MERGE) {
        return Some(Destructive::Unmeasured(RESOLUTIONS));
    }
    None
}

fn in_restore<'a>(flags: &'a Flags) -> Option<Destructive<'a>> {
    if flags.has(shared::PATCH) {
        return None;
    }
    if flags.has(shared::PATHS_FROM_FILE) {
        return Some(Destructive::Unmeasured(PATHS_IN_A_FILE));
    }
    let with_index = flags.has(restore::STAGED);
    let changes_files = flags.has(restore::WORKTREE) || !with_index;
    if !changes_files || flags.operands.is_empty() {
        return None;
    }
    let usual_source = if with_index { Some("HEAD") } else { None };
    let source = flags.value(restore::SOURCE).or(usual_source);
    Some(Destructive::Overwrite(Overwrite {
        source,
        paths: &flags.operands,
        with_index,
        removes: true,
    }))
}

fn in_rm<'a>(flags: &'a Flags) -> Option<Destructive<'a>> {
    let keeps_files = flags.has(rm::CACHED) || flags.has(rm::DRY_RUN);
    if keeps_files || !flags.has(shared::FORCE) || flags.operands.is_empty() {
        return None;
    }
    Some(Destructive::Overwrite(Overwrite {
        source: None,
        paths: &flags.operands,
        with_index: true,
        removes: true,
    }))
}

fn in_stash<'a>(flags: &'a Flags) -> Option<Destructive<'a>> {
    match flags.operands[..] {
        ["drop"] => Some(Destructive::DropStash("0")),
        ["drop", which, ..] => Some(Destructive::DropStash(which)),
        ["clear"] => Some(Destructive::DropAllStashes),
        _ => None,
    }
}

/// Measures each of one command's steps.
pub fn measure(
    steps: &[Destructive],
    git: &Git,
    model: &mut Model,
    probe: &Probe,
) -> Result<Vec<Impact>> {
    let mut impacts = Vec::new();
    for step in steps {
        impacts.push(measure_step(step, git, model, probe)?);
    }
    if let Some(first) = impacts.first_mut()
        && overwrites_submodules(git, model, probe)
    {
        first.doubt("the changes in its submodules");
    }
    Ok(impacts)
}

fn measure_step(step: &Destructive, git: &Git, model: &mut Model, probe: &Probe) -> Result<Impact> {
    let mut impact = Impact::new();
    match step {
        Destructive::Overwrite(overwrite) => overwrite.measure(probe, &mut impact)?,
        Destructive::Reset(to) => {
            Overwrite::all(to).measure(probe, &mut impact)?;
            if *to != "HEAD" {
                commits::move_head(probe, to, &mut impact)?;
            }
        }
        Destructive::MoveBranch { name, to } => commits::move_branch(probe, name, to, &mut impact)?,
        Destructive::Clean => return deletion::clean(probe, &git.flags),
        Destructive::DropStash(which) => commits::drop_stash(probe, which, &mut impact)?,
        Destructive::DropAllStashes => commits::drop_all_stashes(probe, &mut impact)?,
        Destructive::DeleteBranches(names) => commits::delete_branches(probe, names, &mut impact)?,
        Destructive::Push(push) => push::measure(push, git, model, probe, &mut impact)?,
        Destructive::Unmeasured(why) => impact.doubt(why),
    }
    Ok(impact)
}

fn overwrites_submodules(git: &Git, model: &mut Model, probe: &Probe) -> bool {
    if !matches!(git.subcommand, "reset" | "checkout" | "switch" | "restore") {
        return false;
    }
    let has_any =
        Repository::find(probe.dir).is_some_and(|found| found.top.join(".gitmodules").exists());
    if !has_any {
        return false;
    }
    match git.flags.setting(shared::RECURSE) {
        Some(recurses) => recurses,
        None => model.config_of(git).is_ok_and(|config| config.is_true("submodule.recurse")),
    }
}
