//! Reading and setting refs and stashes, through git, so that any way of storing them works.

use std::path::Path;

use anyhow::{Context, Result};

use super::text;
use crate::state::Ref;
use crate::store::Refs;

pub const HEAD: &str = "HEAD";
/// A stash's name is this and its commit. No ref's name can hold a colon.
pub const STASH: &str = "stash:";
pub const SYMBOLIC: &str = "ref: ";
const STASH_REF: &str = "refs/stash";
const MESSAGE: &str = "shell-undo";
const FORMAT: &str = "--format=%(refname)%00%(objectname)%00%(symref)%00%(worktreepath)%00%(HEAD)";

/// The refs that belong to this git directory. A linked worktree has only its `HEAD`.
pub fn read_own(git_dir: &Path) -> Result<Refs> {
    let mut refs = read_visible(git_dir)?;
    if git_dir.join("commondir").exists() {
        refs.retain(|name, _| name == HEAD);
    }
    Ok(refs)
}

fn read_visible(git_dir: &Path) -> Result<Refs> {
    let mut refs = Refs::new();
    for line in text(git_dir, &["for-each-ref", FORMAT])?.lines() {
        let fields: Vec<_> = line.split('\0').collect();
        let [name, object, symref, worktree, mark] = fields[..] else { continue };
        if mark == "*" {
            refs.insert(HEAD.into(), new_ref(format!("{SYMBOLIC}{name}"), object));
        }
        let value = if symref.is_empty() { object.into() } else { format!("{SYMBOLIC}{symref}") };
        refs.insert(name.into(), new_ref(value, worktree));
    }
    if !refs.contains_key(HEAD) {
        // `HEAD` is on a branch that has no commit yet, or on none.
        let value = match text(git_dir, &["symbolic-ref", HEAD]) {
            Ok(branch) => format!("{SYMBOLIC}{branch}"),
            Err(_) => text(git_dir, &["rev-parse", "--verify", HEAD])?,
        };
        refs.insert(HEAD.into(), new_ref(value, ""));
    }
    if refs.remove(STASH_REF).is_some() {
        for stash in stashes(git_dir)? {
            refs.insert(format!("{STASH}{}", stash.value), stash);
        }
    }
    Ok(refs)
}

fn new_ref(value: String, note: &str) -> Ref {
    Ref { value, note: note.to_owned(), depth: 0 }
}

/// The stashes, oldest first.
fn stashes(git_dir: &Path) -> Result<Vec<Ref>> {
    let arguments = ["log", "-g", "--no-show-signature", "--ignore-missing", "--format=%H %gs"];
    let log = text(git_dir, &[&arguments[..], &[STASH_REF, "--"]].concat())?;
    let mut stashes = Vec::new();
    for (depth, line) in log.lines().rev().enumerate() {
        let (commit, message) = line.split_once(' ').unwrap_or((line, ""));
        stashes.push(Ref { depth, ..new_ref(commit.to_owned(), message) });
    }
    Ok(stashes)
}

/// The git directory that holds the branches which this one sees.
pub fn shared_dir(git_dir: &Path) -> &Path {
    let is_linked = git_dir.parent().is_some_and(|parent| parent.ends_with("worktrees"));
    if is_linked { git_dir.ancestors().nth(2).unwrap_or(git_dir) } else { git_dir }
}

/// Moves a ref. Git refuses if it is no longer at `from`.
pub fn set(git_dir: &Path, name: &str, from: Option<&Ref>, to: Option<&Ref>) -> Result<()> {
    if let Some(commit) = name.strip_prefix(STASH) {
        return match to {
            Some(stash) => insert_stash(git_dir, stash),
            None => drop_stash(git_dir, commit),
        };
    }
    let mut arguments = vec!["update-ref", "-m", MESSAGE, "--no-deref"];
    match to.map(|to| to.value.as_str()) {
        Some(value) => match value.strip_prefix(SYMBOLIC) {
            Some(branch) => {
                return text(git_dir, &["symbolic-ref", "-m", MESSAGE, name, branch]).map(drop);
            }
            None => arguments.extend([name, value]),
        },
        None => arguments.extend(["-d", name]),
    }
    match from {
        Some(from) if from.value.starts_with(SYMBOLIC) => {}
        Some(from) => arguments.push(&from.value),
        None => arguments.push(""),
    }
    text(git_dir, &arguments).map(drop)
}

/// Git only adds a stash on top. So those that belong above it are then added again, and only after
/// that dropped from their old places, which means that a kill loses none.
fn insert_stash(git_dir: &Path, stash: &Ref) -> Result<()> {
    let push = |stash: &Ref| {
        let message = if stash.note.is_empty() { MESSAGE } else { &stash.note };
        text(git_dir, &["update-ref", "--create-reflog", "-m", message, STASH_REF, &stash.value])
    };
    let present = stashes(git_dir)?;
    if present.is_empty() {
        // Expiring the reflog leaves the ref, and setting it to the same commit would add no entry.
        text(git_dir, &["update-ref", "-d", STASH_REF])?;
    }
    push(stash)?;
    for newer in present.iter().skip(stash.depth) {
        push(newer)?;
        drop_stash(git_dir, &newer.value)?;
    }
    Ok(())
}

/// Drops the oldest stash that has this commit.
fn drop_stash(git_dir: &Path, commit: &str) -> Result<()> {
    let present = stashes(git_dir)?;
    let stash = present.iter().find(|stash| stash.value == commit).context("it is gone")?;
    if present.len() == 1 {
        return text(git_dir, &["update-ref", "-d", STASH_REF, commit]).map(drop);
    }
    let entry = format!("{STASH_REF}@{{{}}}", present.len() - 1 - stash.depth);
    text(git_dir, &["reflog", "delete", "--updateref", "--rewrite", &entry]).map(drop)
}

/// Whether git still has this object and all that it leads to.
pub fn is_complete(git_dir: &Path, object: &str) -> bool {
    text(git_dir, &["rev-list", "--objects", "--quiet", object, "--not", "--all"]).is_ok()
}

/// Whether some ref still leads to this commit.
pub fn is_reachable(git_dir: &Path, commit: &str) -> bool {
    text(git_dir, &["rev-list", "-1", commit, "--not", "--all"]).is_ok_and(|found| found.is_empty())
}

/// Whether a branch lost commits and gained none, as with a reset but not with a rebase.
pub fn was_moved_back(git_dir: &Path, before: &Ref, after: &Ref) -> bool {
    // If the old commit has been pruned, the question cannot be put, and it is surely lost.
    let gained =
        text(git_dir, &["rev-list", "-1", &after.value, "--not", &before.value, "--remotes"]);
    gained.unwrap_or_default().is_empty()
}

/// Words for a person, such as `branch main`.
pub fn describe(name: &str, reference: Option<&Ref>) -> String {
    if name.starts_with(STASH) {
        return format!("stash \"{}\"", reference.map_or("", |stash| &stash.note));
    }
    let kinds = [("refs/heads/", "branch"), ("refs/tags/", "tag"), ("refs/remotes/", "branch")];
    for (prefix, kind) in kinds {
        if let Some(short) = name.strip_prefix(prefix) {
            return format!("{kind} {short}");
        }
    }
    name.to_owned()
}
