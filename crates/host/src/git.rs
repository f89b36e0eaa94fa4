//! Git repositories, as far as the file system tells without starting git.

use std::path::Path;
use std::process::Command;

/// The top of the working tree that holds `dir`, whose symlinks must already be resolved.
pub fn worktree_of(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// A git command that only looks: it takes no lock and starts no monitor of the repository's.
pub fn command(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]).current_dir(dir);
    command
}
