//! Deleting files: how many, how large, and which of them git could not bring back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::path::resolve;
use base::repository::Repository;
use base::text;
use shell::flags::Flags;

use crate::budget::{Budget, MAX_FILES};
use crate::probe::Probe;
use crate::risk::{FileState, Impact, LostFile, Size};
use crate::shown::shown_from;

/// Past this, listing a repository's files whole is cheaper than naming each path.
const MAX_PATHSPECS: usize = 100;

pub struct Deletion<'a> {
    pub budget: &'a Budget,
    pub dir: Option<&'a Path>,
    /// What the command's earlier steps delete.
    pub earlier: &'a [PathBuf],
}

/// Where a path really is. A link is deleted itself, unless a slash follows its name.
pub fn locate(path: &Path) -> PathBuf {
    let is_followed = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) if !is_followed => resolve(parent).join(name),
        _ => resolve(path),
    }
}

#[derive(Default)]
struct Tree {
    size: Size,
    /// Each folder's files.
    folders: Vec<(PathBuf, Vec<std::ffi::OsString>)>,
    unreadable: Option<PathBuf>,
}

impl Deletion<'_> {
    /// `targets` must have been through [`locate`]. Folders go with all that is in them.
    pub fn measure(&self, targets: &[PathBuf]) -> Impact {
        let mut targets: Vec<_> = targets.iter().map(PathBuf::as_path).collect();
        targets.sort();
        targets.dedup_by(|inner, outer| inner.starts_with(outer));
        let (tree, is_complete) = self.walk(&targets);
        let at_least = if is_complete && tree.unreadable.is_none() { "" } else { "at least " };
        let mut impact = Impact { deleted: Some(tree.size), is_complete, ..Impact::new() };
        impact.summary.push(match tree.size.files {
            0 if at_least.is_empty() => "There is no file to delete.".to_owned(),
            _ => format!("Deletes {at_least}{}.", tree.size),
        });
        let lost = self.sort_out(&tree, &targets, &mut impact);

        let mut counts = BTreeMap::new();
        lost.iter().for_each(|file| *counts.entry(file.state).or_insert(0) += 1);
        let kinds: Vec<_> = counts
            .iter()
            .map(|(state, count)| format!("{} {}", text::thousands(*count), state.label()))
            .collect();
        if !lost.is_empty() {
            let kinds =
                if counts.len() == 1 { lost[0].state.label().to_owned() } else { kinds.join(", ") };
            let count = text::thousands(lost.len() as u64);
            impact
                .summary
                .insert(1, format!("Git could not restore {at_least}{count} of them ({kinds})."));
        } else if tree.size.files > 0 && impact.is_complete && at_least.is_empty() {
            impact.summary.push("Git could restore all of it.".to_owned());
        }
        impact.lose_files(lost);
        if !is_complete {
            impact.doubt("the rest, as there is too much to count");
        }
        if let Some(path) = tree.unreadable {
            impact.doubt(&format!("{} cannot be read", self.shown(&path)));
        }
        impact
    }

    fn walk(&self, targets: &[&Path]) -> (Tree, bool) {
        let (mut tree, mut targets, mut waiting) = (Tree::default(), targets.iter(), Vec::new());
        let mut entries: Option<fs::ReadDir> = None;
        let is_full = |tree: &Tree| tree.size.files >= MAX_FILES as u64;
        let has_ended = self.budget.walk(|| {
            if is_full(&tree) {
                return false;
            }
            let (path, metadata) = if let Some(entry) = entries.as_mut().and_then(Iterator::next) {
                let Ok(entry) = entry else { return true };
                (entry.path(), entry.metadata())
            } else if let Some(folder) = waiting.pop() {
                entries = fs::read_dir(&folder).map_err(|_| tree.unreadable = Some(folder)).ok();
                return true;
            } else if let Some(target) = targets.next() {
                (target.to_path_buf(), target.symlink_metadata())
            } else {
                return false;
            };
            match metadata {
                Ok(metadata) if metadata.is_dir() => waiting.push(path),
                Ok(metadata) => tree.add(&path, metadata.len()),
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(_) => tree.unreadable = Some(path),
            }
            true
        });
        let is_complete = has_ended && !is_full(&tree);
        (tree, is_complete)
    }

    /// The files that no surviving repository holds as they are.
    fn sort_out(&self, tree: &Tree, targets: &[&Path], impact: &mut Impact) -> Vec<LostFile> {
        let (mut owners, mut by_repository) = (HashMap::new(), BTreeMap::new());
        for folder in &tree.folders {
            let owner = owner_of(&folder.0, &mut owners)
                .map(|repository| (repository.top, repository.common_dir));
            by_repository.entry(owner).or_insert_with(Vec::new).push(folder);
        }
        let mut lost = Vec::new();
        for (owner, folders) in by_repository {
            let mut survivor = None;
            let mut otherwise = FileState::NotInGit;
            if let Some((top, git_dir)) = &owner {
                let probe = Probe::new(top, self.budget);
                let objects = git_dir.join("objects");
                let mut deleted =
                    targets.iter().copied().chain(self.earlier.iter().map(PathBuf::as_path));
                if deleted.any(|target| objects.starts_with(target)) {
                    otherwise = FileState::InDeletedRepository;
                    self.lose_repository(top, &probe, impact);
                } else {
                    if targets.iter().any(|target| top.starts_with(target))
                        && top.join(".git").is_file()
                    {
                        lose_detached_commits(&probe, git_dir, impact);
                    }
                    let known = Known::in_repository(&probe, top, targets);
                    let Ok(known) = known.map_err(|error| {
                        impact.doubt(&format!("what git could restore, as {error:#}"))
                    }) else {
                        continue;
                    };
                    survivor = Some((top, known));
                }
            }
            for (folder, names) in folders {
                let shown = PathBuf::from(self.shown(folder));
                let inside = survivor
                    .as_ref()
                    .map(|(top, known)| (folder.strip_prefix(top).unwrap_or(folder), known));
                let state_of = |name| {
                    inside.map_or(Some(otherwise), |(folder, known)| {
                        known.state_of(&folder.join(name))
                    })
                };
                let files =
                    names.iter().filter_map(|name| Some((state_of(name)?, shown.join(name))));
                lost.extend(
                    files.map(|(state, path)| LostFile { state, path: path.display().to_string() }),
                );
            }
        }
        lost
    }

    fn lose_repository(&self, top: &Path, probe: &Probe, impact: &mut Impact) {
        let name = top.file_name().unwrap_or_default().display();
        match probe.commits(&["--all", "--not", "--remotes"]) {
            Ok(commits) => {
                let count = text::counted(commits.len() as u64, "commit");
                impact.summary.push(format!(
                    "The repository {name} goes too, with {count} that no remote has."
                ));
                impact.lose_commits(commits);
            }
            Err(error) => impact.doubt(&format!("the commits of {name}, as {error:#}")),
        }
    }

    fn shown(&self, path: &Path) -> String {
        shown_from(self.dir, path)
    }
}

/// A worktree's detached HEAD may be all that holds its commits. A submodule's HEAD outlives its folder.
fn lose_detached_commits(probe: &Probe, common_dir: &Path, impact: &mut Impact) {
    if Repository::at(probe.dir).is_some_and(|repository| repository.git_dir != common_dir) {
        let commits = probe
            .commits(&["HEAD", "--not", "--branches", "--tags", "--remotes"])
            .unwrap_or_default();
        let count = text::counted(commits.len() as u64, "commit");
        impact
            .summary
            .extend((!commits.is_empty()).then(|| format!("Only this worktree holds {count}.")));
        impact.lose_commits(commits);
    }
}

impl Tree {
    fn add(&mut self, path: &Path, bytes: u64) {
        (self.size.files, self.size.bytes) =
            (self.size.files + 1, self.size.bytes.saturating_add(bytes));
        let (folder, name) =
            (path.parent().unwrap_or(path), path.file_name().unwrap_or_default().to_owned());
        match self.folders.last_mut() {
            Some((last, names)) if last.as_os_str() == folder.as_os_str() => names.push(name),
            _ => self.folders.push((folder.to_owned(), vec![name])),
        }
    }
}

fn owner_of<'a>(
    folder: &'a Path,
    known: &mut HashMap<&'a Path, Option<Repository>>,
) -> Option<Repository> {
    if let Some(owner) = known.get(folder) {
        return owner.clone();
    }
    let owner = Repository::at(folder).or_else(|| owner_of(folder.parent()?, known));
    known.insert(folder, owner.clone());
    owner
}

/// What a repository says about its files, by their paths from its top.
struct Known {
    restorable: HashSet<PathBuf>,
    changed: HashMap<PathBuf, FileState>,
}

impl Known {
    fn in_repository(probe: &Probe, top: &Path, targets: &[&Path]) -> Result<Self> {
        let inside = targets
            .iter()
            .filter_map(|target| target.strip_prefix(top).ok())
            .take(MAX_PATHSPECS + 1);
        let specs: Vec<_> = inside
            .map(|path| format!(":(literal){}", Path::new(".").join(path).display()))
            .collect();
        let specs: Vec<_> =
            specs.iter().map(String::as_str).filter(|_| specs.len() <= MAX_PATHSPECS).collect();
        let mut known = Self { restorable: HashSet::new(), changed: HashMap::new() };
        for entry in probe.fields(&[&["ls-files", "-z", "-v", "--"], &specs[..]].concat())? {
            // Any other tag is a conflict, or a file whose changes git has been told not to see.
            match entry.split_at_checked(2) {
                Some(("H ", path)) => drop(known.restorable.insert(path.into())),
                Some((_, path)) => drop(known.changed.insert(path.into(), FileState::Modified)),
                None => {}
            }
        }
        for change in
            probe.changes("normal", &specs)?.into_iter().filter(|change| change.in_tree != b' ')
        {
            let state =
                if change.in_tree == b'?' { FileState::Untracked } else { FileState::Modified };
            known.changed.insert(change.path.into(), state);
        }
        Ok(known)
    }

    fn state_of(&self, path: &Path) -> Option<FileState> {
        match self.changed.get(path) {
            Some(state) => Some(*state),
            // A linked worktree's `.git` is only a pointer.
            None if self.restorable.contains(path) || path == Path::new(".git") => None,
            None if path.starts_with(".git") => Some(FileState::NotInGit),
            None if path.ancestors().any(|folder| self.changed.contains_key(folder)) => {
                Some(FileState::Untracked)
            }
            None => Some(FileState::Ignored),
        }
    }
}

/// The dry run is built from the flags that only select, so nothing else of the command reaches git.
pub fn clean(probe: &Probe, flags: &Flags) -> Result<Impact> {
    let selecting = flags
        .given
        .iter()
        .map(|flag| flag.spelling.as_str())
        .filter(|flag| ["-d", "-x", "-X", "-f", "--force"].contains(flag));
    let excluded = flags.values("-e --exclude").flat_map(|pattern| ["--exclude", pattern]);
    let arguments =
        ["clean", "--dry-run"].into_iter().chain(selecting).chain(excluded).chain(["--"]);
    let output =
        probe.text(&arguments.chain(flags.operands.iter().copied()).collect::<Vec<_>>())?;
    let names = output
        .lines()
        .filter_map(|line| line.strip_prefix("Would remove "))
        .map(shell::git::unquote);
    let targets: Vec<_> = names.map(|name| locate(&probe.dir.join(name))).collect();
    Ok(Deletion { budget: probe.budget, dir: Some(probe.dir), earlier: &[] }.measure(&targets))
}
