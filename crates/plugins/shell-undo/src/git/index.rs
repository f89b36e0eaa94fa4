//! Git's index, compared and merged by what is staged in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{command, output};

/// Each staged path with its lines of `git ls-files --stage`, of which a conflict has several.
type Staged = BTreeMap<Vec<u8>, Vec<Vec<u8>>>;

/// A copy of an index outside the repository, for git to read and change.
pub struct IndexCopy<'a> {
    git_dir: &'a Path,
    folder: tempfile::TempDir,
}

impl<'a> IndexCopy<'a> {
    /// With `None`, nothing is staged.
    pub fn new(git_dir: &'a Path, bytes: Option<&[u8]>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        if let Some(bytes) = bytes {
            fs::write(folder.path().join("index"), bytes)?;
        }
        Ok(Self { git_dir, folder })
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut git =
            command(self.git_dir, &[&["-c", "core.splitIndex=false"], arguments].concat());
        git.env("GIT_INDEX_FILE", self.folder.path().join("index"));
        git.env("GIT_WORK_TREE", self.folder.path()).current_dir(self.folder.path());
        git
    }

    pub fn staged(&self) -> Result<Staged> {
        let mut staged = Staged::new();
        let printed = output(&mut self.git(&["ls-files", "--stage", "-z"]), b"")?;
        for line in printed.split(|&byte| byte == 0) {
            if let Some(tab) = line.iter().position(|&byte| byte == b'\t') {
                staged.entry(line[tab + 1..].to_vec()).or_default().push(line.to_vec());
            }
        }
        Ok(staged)
    }

    /// Takes back what changed from `before` to `after`, except for the paths that have been staged
    /// differently since. Returns the new index.
    pub fn revert(&self, before: &Staged, after: &Staged, now: &Staged) -> Result<Vec<u8>> {
        let mut orders = Vec::new();
        for path in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            if before.get(path) == after.get(path) || now.get(path) != after.get(path) {
                continue;
            }
            // Mode 0 removes every stage of a path. The rest of the line only has to be valid.
            if let Some(line) = now.get(path).and_then(|lines| lines.first()) {
                let after_mode = line.iter().skip_while(|&&byte| byte != b' ');
                orders.push([b'0'].iter().chain(after_mode).copied().collect());
            }
            orders.extend(before.get(path).into_iter().flatten().cloned());
        }
        if !orders.is_empty() {
            orders.push(Vec::new());
            output(&mut self.git(&["update-index", "-z", "--index-info"]), &orders.join(&0))?;
        }
        Ok(fs::read(self.folder.path().join("index"))?)
    }
}
