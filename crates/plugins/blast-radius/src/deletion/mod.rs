//! Deleting files: how many, how large, and which of them git could not bring back.

mod tracked;
mod tree;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::path::resolve;
use base::repository::Repository;
use base::text;
use git_model::flags::clean;
use shell::flags::Flags;

use self::tracked::Tracked;
use self::tree::{Folder, Tree};
use crate::budget::Budget;
use crate::probe::Probe;
use crate::risk::{FileState, Impact, LostFile};
use crate::shown::shown_from;

pub struct Deletion<'a> {
    pub budget: &'a Budget,
    /// Paths are shown from here.
    pub dir: Option<&'a Path>,
    /// What the command's earlier steps delete.
    pub earlier: &'a [PathBuf],
}

/// The repository that a folder is in.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Owner {
    top: PathBuf,
    common_dir: PathBuf,
}

/// Where a path really is. A link is deleted itself, unless a slash follows its name.
pub fn locate(path: &Path) -> PathBuf {
    let is_followed = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) if !is_followed => resolve(parent).join(name),
        _ => resolve(path),
    }
}

/// Measures `git clean`. Its dry run is given only the flags that select files, so nothing else of
/// the command reaches git.
pub fn clean(probe: &Probe, flags: &Flags) -> Result<Impact> {
    let selecting = [clean::DIRECTORIES, clean::IGNORED_TOO, clean::ONLY_IGNORED, clean::FORCE];
    let mut arguments = vec!["clean", "--dry-run"];
    for given in &flags.given {
        if !given.is_negated && selecting.into_iter().any(|flag| given.is(flag)) {
            arguments.push(&given.spelling);
        }
    }
    for pattern in flags.values(clean::EXCLUDE) {
        arguments.extend(["--exclude", pattern]);
    }
    arguments.push("--");
    arguments.extend(&flags.operands);

    let output = probe.text(&arguments)?;
    let names = output.lines().filter_map(|line| line.strip_prefix("Would remove "));
    let targets: Vec<_> =
        names.map(|name| locate(&probe.dir.join(git_model::unquote(name)))).collect();
    Ok(Deletion { budget: probe.budget, dir: Some(probe.dir), earlier: &[] }.measure(&targets))
}

impl Deletion<'_> {
    /// `targets` must have been through [`locate`]. Folders go with all that is in them.
    pub fn measure(&self, targets: &[PathBuf]) -> Impact {
        let mut targets: Vec<_> = targets.iter().map(PathBuf::as_path).collect();
        targets.sort();
        targets.dedup_by(|inner, outer| inner.starts_with(outer));
        let tree = Tree::walk(&targets, self.budget);
        let has_seen_all = tree.is_complete && tree.unreadable.is_none();
        let at_least = if has_seen_all { "" } else { "at least " };

        let mut impact =
            Impact { deleted: Some(tree.size), is_complete: tree.is_complete, ..Impact::new() };
        if has_seen_all && tree.size.files == 0 {
            impact.summary.push("There is no file to delete.".to_owned());
        } else {
            impact.summary.push(format!("Deletes {at_least}{}.", tree.size));
        }

        let lost = self.lost_files(&tree, &targets, &mut impact);
        if !lost.is_empty() {
            let count = text::thousands(lost.len() as u64);
            let sentence =
                format!("Git could not restore {at_least}{count} of them ({}).", kinds(&lost));
            impact.summary.insert(1, sentence);
        } else if has_seen_all && impact.is_complete && tree.size.files > 0 {
            impact.summary.push("Git could restore all of it.".to_owned());
        }
        impact.lose_files(lost);

        if !tree.is_complete {
            impact.doubt("the rest, as there is too much to count");
        }
        if let Some(path) = tree.unreadable {
            impact.doubt(&format!("{} cannot be read", shown_from(self.dir, &path)));
        }
        impact
    }

    /// The files that no surviving repository holds as they are.
    fn lost_files(&self, tree: &Tree, targets: &[&Path], impact: &mut Impact) -> Vec<LostFile> {
        let mut owners = HashMap::new();
        let mut by_owner: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for folder in &tree.folders {
            by_owner.entry(owner_of(&folder.path, &mut owners)).or_default().push(folder);
        }

        let mut lost = Vec::new();
        for (owner, folders) in by_owner {
            let Some(owner) = owner else {
                self.list(&folders, |_| Some(FileState::NotInGit), &mut lost);
                continue;
            };
            let probe = Probe::new(&owner.top, self.budget);
            if self.deletes(&owner.common_dir.join("objects"), targets) {
                lose_repository(&probe, impact);
                self.list(&folders, |_| Some(FileState::InDeletedRepository), &mut lost);
                continue;
            }
            if targets.iter().any(|target| owner.top.starts_with(target)) {
                lose_detached_commits(&probe, impact);
            }
            match Tracked::read(&probe, targets) {
                Ok(tracked) => {
                    let state_of = |path: &Path| {
                        tracked.state_of(path.strip_prefix(&owner.top).unwrap_or(path))
                    };
                    self.list(&folders, state_of, &mut lost);
                }
                Err(error) => impact.doubt(&format!("what git could restore, as {error:#}")),
            }
        }
        lost
    }

    /// Whether this step or an earlier one deletes `path`.
    fn deletes(&self, path: &Path, targets: &[&Path]) -> bool {
        targets.iter().any(|target| path.starts_with(target))
            || self.earlier.iter().any(|target| path.starts_with(target))
    }

    /// Adds each file to `lost` for which `state_of` gives a reason.
    fn list(
        &self,
        folders: &[&Folder],
        state_of: impl Fn(&Path) -> Option<FileState>,
        lost: &mut Vec<LostFile>,
    ) {
        for folder in folders {
            let shown_folder = PathBuf::from(shown_from(self.dir, &folder.path));
            for name in &folder.names {
                if let Some(state) = state_of(&folder.path.join(name)) {
                    lost.push(LostFile {
                        state,
                        path: shown_folder.join(name).display().to_string(),
                    });
                }
            }
        }
    }
}

/// Such as `ignored`, or `1 modified, 42 ignored`.
fn kinds(lost: &[LostFile]) -> String {
    let mut counts = BTreeMap::new();
    for file in lost {
        *counts.entry(file.state).or_insert(0) += 1;
    }
    if counts.len() == 1 {
        return lost[0].state.label().to_owned();
    }
    let kinds: Vec<_> = counts
        .iter()
        .map(|(state, count)| format!("{} {}", text::thousands(*count), state.label()))
        .collect();
    kinds.join(", ")
}

fn lose_repository(probe: &Probe, impact: &mut Impact) {
    let name = probe.dir.file_name().unwrap_or_default().display();
    match probe.commits(&["--all", "--not", "--remotes"]) {
        Ok(commits) => {
            let count = text::counted(commits.len() as u64, "commit");
            impact
                .summary
                .push(format!("The repository {name} goes too, with {count} that no remote has."));
            impact.lose_commits(commits);
        }
        Err(error) => impact.doubt(&format!("the commits of {name}, as {error:#}")),
    }
}

/// A worktree's detached HEAD may be all that holds its commits. A submodule's outlives its folder.
fn lose_detached_commits(probe: &Probe, impact: &mut Impact) {
    let is_linked_worktree =
        Repository::at(probe.dir).is_some_and(|found| found.git_dir != found.common_dir);
    if !is_linked_worktree {
        return;
    }
    let commits =
        probe.commits(&["HEAD", "--not", "--branches", "--tags", "--remotes"]).unwrap_or_default();
    if !commits.is_empty() {
        let count = text::counted(commits.len() as u64, "commit");
        impact.summary.push(format!("Only this worktree holds {count}."));
        impact.lose_commits(commits);
    }
}

fn owner_of<'a>(folder: &'a Path, known: &mut HashMap<&'a Path, Option<Owner>>) -> Option<Owner> {
    if let Some(owner) = known.get(folder) {
        return owner.clone();
    }
    let owner = match Repository::at(folder) {
        Some(Repository { top, common_dir, .. }) => Some(Owner { top, common_dir }),
        None => folder.parent().and_then(|parent| owner_of(parent, known)),
    };
    known.insert(folder, owner.clone());
    owner
}
