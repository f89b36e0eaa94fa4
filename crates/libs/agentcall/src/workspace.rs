//! Places for a job to run other than the folder itself: a throwaway copy, or a new worktree.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base::Machine;
use base::path::resolve;
use base::process::stdout_within;
use base::repository::{Repository, git_command};
use serde::Serialize;
use walkdir::WalkDir;

use crate::scratch::{self, Scratch};
use crate::supervise;

const GIT_DEADLINE: Duration = Duration::from_secs(120);
const MAX_FILES: usize = 200_000;
const MAX_BYTES: u64 = 1 << 30;

pub fn git(dir: &Path, arguments: &[&str]) -> Result<String> {
    stdout_within(git_command(dir).args(arguments), GIT_DEADLINE)
}

/// A throwaway copy of a folder, which is deleted when it is dropped.
pub struct Copy {
    /// The top of what was copied.
    pub original: PathBuf,
    /// The top of the copy.
    pub top: PathBuf,
    _scratch: Scratch,
}

impl Copy {
    /// Copies `dir`. If it is part of a repository, the copy has the repository's history and every
    /// file that git does not ignore.
    pub fn of(dir: &Path) -> Result<Self> {
        let repository = repository_tracking(dir);
        let mut files = Vec::new();
        let original = match &repository {
            Some(repository) => {
                list_repository(&repository.top, &mut files)?;
                repository.top.clone()
            }
            None => {
                list_folder(dir, &mut files)?;
                dir.to_owned()
            }
        };
        let sizes = files.iter().filter_map(|file| file.symlink_metadata().ok());
        let bytes: u64 = sizes.map(|metadata| metadata.len()).sum();
        ensure!(bytes <= MAX_BYTES, "it holds more than {} GiB", MAX_BYTES >> 30);

        let scratch = Scratch::new()?;
        let top = scratch.path().join(original.file_name().unwrap_or("root".as_ref()));
        fs::create_dir_all(top.join(dir.strip_prefix(&original)?))?;
        if let Some(repository) = &repository {
            copy_history(repository, &top)?;
        }
        let copy = Self { original, top, _scratch: scratch };
        for file in &files {
            ensure!(supervise::cancelling_signal().is_none(), "the job was cancelled");
            copy.add(file).with_context(|| file.display().to_string())?;
        }
        Ok(copy)
    }

    fn add(&self, file: &Path) -> Result<()> {
        // Git still lists a file that has been deleted.
        let Ok(found) = file.symlink_metadata() else { return Ok(()) };
        let twin = self.top.join(file.strip_prefix(&self.original)?);
        fs::create_dir_all(twin.parent().unwrap_or(&self.top))?;
        if found.is_file() {
            fs::copy(file, twin)?;
        } else if found.is_symlink() {
            self.add_link(file, &twin)?;
        }
        Ok(())
    }

    /// Every link in the copy points into the copy. One that leads out of the original is left out.
    #[cfg(unix)]
    fn add_link(&self, link: &Path, twin: &Path) -> Result<()> {
        let target = resolve(&link.parent().unwrap_or(&self.original).join(fs::read_link(link)?));
        if let Ok(inside) = target.strip_prefix(&self.original) {
            std::os::unix::fs::symlink(self.top.join(inside), twin)?;
        }
        Ok(())
    }

    /// On Windows, making a link takes a privilege, so links are left out.
    #[cfg(not(unix))]
    fn add_link(&self, _link: &Path, _twin: &Path) -> Result<()> {
        Ok(())
    }
}

/// Returns the repository around `dir`, unless that repository ignores `dir`.
fn repository_tracking(dir: &Path) -> Option<Repository> {
    let repository = Repository::find(dir)?;
    let is_ignored = git(dir, &["check-ignore", "-q", "."]).is_ok();
    if is_ignored { None } else { Some(repository) }
}

/// Gives `top` a `.git` with the repository's branches, index and origin.
fn copy_history(repository: &Repository, top: &Path) -> Result<()> {
    // A mirror has every branch under its own name, and shares objects without writing any.
    let source = repository.top.to_string_lossy();
    git(top, &["clone", "-q", "--mirror", "--shared", &source, ".git"])?;
    git(top, &["config", "core.bare", "false"])?;
    git(top, &["config", "--remove-section", "remote.origin"])?;
    if let Ok(origin) = git(&repository.top, &["config", "remote.origin.url"]) {
        git(top, &["config", "remote.origin.url", origin.trim_end()])?;
    }
    let index = repository.git_dir.join("index");
    if index.exists() {
        fs::copy(index, top.join(".git/index"))?;
    }
    Ok(())
}

/// Git goes on listing the files of a tracked folder after a link has taken the folder's place.
fn is_behind_link(path: &Path, top: &Path) -> bool {
    path.ancestors().skip(1).take_while(|folder| *folder != top).any(Path::is_symlink)
}

/// Adds the files that git does not ignore, including those of nested repositories.
fn list_repository(top: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
    for name in git(top, &list)?.split_terminator('\0') {
        let path = top.join(name);
        if is_behind_link(&path, top) {
            continue;
        }
        if path.is_symlink() || !path.is_dir() {
            files.push(path);
        } else if Repository::at(&path).is_some() {
            list_repository(&path, files)?;
        } else {
            list_folder(&path, files)?;
        }
    }
    check_count(files)
}

/// Adds every file that is not in a `.git`.
fn list_folder(top: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries = WalkDir::new(top).into_iter().filter_entry(|entry| entry.file_name() != ".git");
    for entry in entries.flatten() {
        if !entry.file_type().is_dir() {
            files.push(entry.into_path());
            check_count(files)?;
        }
    }
    Ok(())
}

fn check_count(files: &[PathBuf]) -> Result<()> {
    ensure!(files.len() <= MAX_FILES, "it holds more than {MAX_FILES} files");
    Ok(())
}

/// A git worktree in which a job makes its changes.
#[derive(Debug, Serialize)]
pub struct Worktree {
    /// The top of the repository that it was made from.
    #[serde(skip)]
    pub original: PathBuf,
    pub path: PathBuf,
    /// The commit that it started from.
    pub base: String,
    pub diff: String,
}

impl Worktree {
    pub fn add(machine: &Machine, dir: &Path) -> Result<Self> {
        let Some(Repository { top: original, .. }) = Repository::find(dir) else {
            bail!("{} is not in a git repository", dir.display());
        };
        let head =
            git(dir, &["rev-parse", "--verify", "HEAD"]).context("the repository has no commit")?;
        let base = head.trim().to_owned();
        // Keel's state is under Claude Code's own folder, where Claude Code would refuse to edit.
        let folder = resolve(&machine.home).join(".local/state/agentcall/worktrees");
        fs::create_dir_all(&folder)?;
        scratch::make_private(&folder)?;
        let name = original.file_name().unwrap_or_default().display();
        let time = machine.now.strftime("%Y%m%d-%H%M%S");
        let path = folder.join(format!("{name}-{time}-{}", std::process::id()));
        git(dir, &["worktree", "add", "-q", "--detach", &path.to_string_lossy(), &base])?;
        fs::create_dir_all(path.join(dir.strip_prefix(&original)?))?;
        Ok(Self { original, path, base, diff: String::new() })
    }

    /// Takes the diff, new files included. A worktree in which nothing at all happened is removed.
    pub fn finish(mut self) -> Result<Option<Self>> {
        git(&self.path, &["add", "--all", "--intent-to-add"])?;
        let plain = ["--no-color", "--no-ext-diff", "--src-prefix=a/", "--dst-prefix=b/"];
        self.diff = git(&self.path, &[&["diff", "--binary"], &plain[..], &[&self.base]].concat())?;
        if !self.diff.is_empty()
            || !git(&self.path, &["status", "--porcelain", "--ignored"])?.is_empty()
        {
            return Ok(Some(self));
        }
        git(&self.original, &["worktree", "remove", "--force", &self.path.to_string_lossy()])?;
        Ok(None)
    }
}
