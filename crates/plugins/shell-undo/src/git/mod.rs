//! Git directories. Their files are saved like any others, but most cannot be put back one by one:
//! git packs refs and objects, and rewrites its index, without changing what they mean.

pub mod index;
pub mod refs;

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use base::process;
use base::repository::git_command;
use shell::is_among;

use crate::raw_path;

const GIT_WAIT: Duration = Duration::from_secs(60);
/// The names in a git directory, by which the end of a submodule's name is recognised.
const OWN_NAMES: &str = "HEAD config description hooks index info lfs logs modules objects \
    packed-refs refs reftable worktrees rebase-merge rebase-apply sequencer rr-cache shallow";
const BOOKKEEPING: &str = "AUTO_MERGE COMMIT_EDITMSG FETCH_HEAD ORIG_HEAD gc.log rr-cache";
/// Git would follow these in place of the directory that it is given.
const REDIRECTING_VARIABLES: [&str; 6] = [
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_LITERAL_PATHSPECS",
];

/// What a path inside a git directory is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The git directory itself.
    Whole,
    Objects,
    /// A file that refs or stashes are stored in.
    RefStorage,
    Reflog,
    Index,
    /// Git rewrites it as it goes, and nobody misses it.
    Bookkeeping,
    /// A lock or a half-written file, which must never be put back.
    Transient,
    /// The configuration, a hook, or the state of a merge.
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Inside<'a> {
    pub git_dir: &'a Path,
    pub part: Part,
}

/// Says which git directory a path is in. `common_dir` counts as one whatever its name.
pub fn locate<'a>(path: &'a Path, common_dir: Option<&Path>) -> Option<Inside<'a>> {
    let is_outer_git_dir =
        |folder: &&Path| folder.file_name() == Some(".git".as_ref()) || Some(*folder) == common_dir;
    let outer = path.ancestors().find(is_outer_git_dir)?;
    let names: Vec<_> = path.strip_prefix(outer).ok()?.iter().map(OsStr::to_string_lossy).collect();
    let mut rest = &names[..];
    // Linked worktrees and submodules have git directories of their own inside the outer one.
    while let [kind, _name, after_name @ ..] = rest {
        if kind == "worktrees" {
            rest = after_name;
        } else if kind == "modules" {
            let is_own = |name: &str| is_among(name, OWN_NAMES) || name.ends_with("HEAD");
            let end = after_name.iter().position(|name| is_own(name));
            rest = &after_name[end.unwrap_or(after_name.len().saturating_sub(1))..];
        } else {
            break;
        }
    }
    let rest: Vec<&str> = rest.iter().map(AsRef::as_ref).collect();
    Some(Inside { git_dir: path.ancestors().nth(rest.len())?, part: part_at(&rest) })
}

fn part_at(names: &[&str]) -> Part {
    match names {
        [] => Part::Whole,
        [.., last] if last.ends_with(".lock") => Part::Transient,
        ["objects", .., last] if last.starts_with("tmp_") || last.starts_with(".tmp-") => {
            Part::Transient
        }
        ["gc.pid" | "fsmonitor--daemon" | "fsmonitor--daemon.ipc", ..] | ["lfs", "tmp", ..] => {
            Part::Transient
        }
        ["objects" | "lfs", ..] => Part::Objects,
        [name] if name.starts_with("sharedindex.") => Part::Objects,
        ["HEAD" | "packed-refs"] | ["refs" | "reftable", ..] | ["logs", "refs", "stash"] => {
            Part::RefStorage
        }
        ["logs", ..] => Part::Reflog,
        ["index"] => Part::Index,
        ["info", "refs"] => Part::Bookkeeping,
        [name, ..] if is_among(name, BOOKKEEPING) => Part::Bookkeeping,
        _ => Part::Other,
    }
}

/// Whether this is one of the 256 folders that hold loose objects.
pub fn holds_loose_objects(folder: &Path, common_dir: Option<&Path>) -> bool {
    folder.file_name().is_some_and(|name| name.len() == 2)
        && folder.parent().is_some_and(|parent| parent.ends_with("objects"))
        && locate(folder, common_dir).is_some_and(|inside| inside.part == Part::Objects)
}

/// The working trees that are linked to a repository.
pub fn linked_worktrees(common_dir: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(common_dir.join("worktrees")).into_iter().flatten().flatten();
    entries.filter_map(|entry| working_tree(&entry.path())).collect()
}

/// Returns `None` for a bare repository, and for a submodule's.
pub fn working_tree(git_dir: &Path) -> Option<PathBuf> {
    if git_dir.ends_with(".git") {
        return git_dir.parent().map(Path::to_owned);
    }
    let pointer = std::fs::read(git_dir.join("gitdir")).ok()?;
    let dot_git = git_dir.join(raw_path::from_bytes(pointer.trim_ascii_end()));
    dot_git.parent().map(base::path::resolve)
}

/// A git command for exactly this git directory, which runs no hook and fetches nothing.
pub fn command(git_dir: &Path, arguments: &[&str]) -> Command {
    let mut command = git_command(git_dir);
    for variable in REDIRECTING_VARIABLES {
        command.env_remove(variable);
    }
    command.env("GIT_DIR", git_dir).env("GIT_NO_LAZY_FETCH", "1");
    command.args(["-c", "core.hooksPath=/dev/null"]).args(arguments);
    command
}

/// Runs a command that must succeed, and returns what it prints.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let output = if input.is_empty() {
        process::output_within(command, GIT_WAIT)?
    } else {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        process::output_given(command, file.into(), GIT_WAIT)?
    };
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git says: {}", complaint.lines().next().unwrap_or("no"));
    Ok(output.stdout)
}

pub fn text(git_dir: &Path, arguments: &[&str]) -> Result<String> {
    let printed = output(&mut command(git_dir, arguments), b"")?;
    Ok(String::from_utf8_lossy(&printed).trim_end_matches('\n').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_placed_in_the_innermost_git_directory() {
        let cases = [
            ("/a/.git", "/a/.git", Part::Whole),
            ("/a/.git/refs/heads/logs", "/a/.git", Part::RefStorage),
            ("/a/.git/refs/heads/main.lock", "/a/.git", Part::Transient),
            ("/a/.git/hooks/pre-commit", "/a/.git", Part::Other),
            ("/a/.git/worktrees/index/index", "/a/.git/worktrees/index", Part::Index),
            ("/a/.git/modules/lib/x/objects/ab", "/a/.git/modules/lib/x", Part::Objects),
            ("/a/.git/modules/x/modules/y/HEAD", "/a/.git/modules/x/modules/y", Part::RefStorage),
            ("/a/.git/modules/x/COMMIT_EDITMSG", "/a/.git/modules/x", Part::Bookkeeping),
            ("/a/.bare/logs/HEAD", "/a/.bare", Part::Reflog),
        ];
        for (path, git_dir, part) in cases {
            let inside = locate(Path::new(path), Some(Path::new("/a/.bare"))).unwrap();
            assert_eq!((inside.git_dir, inside.part), (Path::new(git_dir), part), "{path}");
        }
        assert!(locate(Path::new("/a/fixtures/x.git/HEAD"), None).is_none());
    }
}
