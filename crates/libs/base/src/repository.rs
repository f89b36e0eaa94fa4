//! Git repositories, as far as the file system tells without starting git.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::path::resolve;
use crate::process;

/// The files that point to a git directory hold one path.
const MAX_POINTER_BYTES: u64 = 64 << 10;
const VERSION_WAIT: Duration = Duration::from_secs(5);

/// Where a repository's working tree and git directories are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository {
    /// The top of the working tree, or a bare repository's own folder.
    pub top: PathBuf,
    /// This worktree's own git directory.
    pub git_dir: PathBuf,
    /// The git directory that all of the repository's worktrees share.
    pub common_dir: PathBuf,
}

impl Repository {
    /// The repository that holds `dir`, which need not exist yet.
    pub fn find(dir: &Path) -> Option<Self> {
        resolve(dir).ancestors().find_map(Self::at)
    }

    /// The repository whose top or git directory is exactly `dir`, which must be resolved.
    pub fn at(dir: &Path) -> Option<Self> {
        let dot_git = dir.join(".git");
        let git_dir = match fs::metadata(&dot_git) {
            Ok(found) if found.is_dir() && dot_git.join("HEAD").exists() => resolve(&dot_git),
            // In a linked worktree or a submodule, `.git` is a file that names the directory.
            Ok(found) if found.is_file() => {
                resolve(&dir.join(first_line(&dot_git)?.strip_prefix("gitdir: ")?))
            }
            _ if dir.ends_with(".git") && dir.exists() => return Self::at(dir.parent()?),
            _ if is_git_dir(dir) => dir.to_owned(),
            _ => return None,
        };
        let common_dir = match first_line(&git_dir.join("commondir")) {
            Some(path) => resolve(&git_dir.join(path)),
            None => git_dir.clone(),
        };
        Some(Self { top: dir.to_owned(), git_dir, common_dir })
    }

    /// The branch that is checked out, or the start of the commit's id if none is. A reftable
    /// repository keeps that elsewhere, and gives `None`.
    pub fn head(&self) -> Option<String> {
        const SHORT_ID: usize = 7;
        let head = first_line(&self.git_dir.join("HEAD"))?;
        match head.strip_prefix("ref: refs/heads/") {
            Some(".invalid") => None,
            Some(branch) => Some(branch.to_owned()),
            None => Some(head.chars().take(SHORT_ID).collect()),
        }
    }

    /// The top of the main working tree, which a linked worktree belongs to.
    pub fn main_top(&self) -> &Path {
        if self.git_dir == self.common_dir {
            return &self.top;
        }
        match self.common_dir.parent() {
            Some(parent) if self.common_dir.ends_with(".git") => parent,
            _ => &self.common_dir,
        }
    }
}

fn is_git_dir(dir: &Path) -> bool {
    dir.join("HEAD").is_file() && (dir.join("objects").is_dir() || dir.join("commondir").is_file())
}

fn first_line(path: &Path) -> Option<String> {
    Some(crate::file::read_text(path, MAX_POINTER_BYTES).ok()?.lines().next()?.to_owned())
}

/// A git command that only looks: it takes no lock and starts no monitor of the repository's.
pub fn git_command(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"])
        .current_dir(dir);
    command
}

/// What `git --version` prints, for `doctor`.
pub fn git_version() -> Result<String> {
    let version = process::stdout_within(Command::new("git").arg("--version"), VERSION_WAIT)?;
    Ok(version.trim().to_owned())
}
