//! Which entry of the list protects a clone, a remote or a folder's contents.
//!
//! This looks at every listed folder, any of which may be on a mount that does not answer. So a
//! guard first tries what the [`List`] can tell by names alone.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use base::Machine;
use base::path::resolve;
use base::process::Deadline;
use base::repository::Repository;
use git_model::{Address, Checkout, Clones, Coverage, Target};

use crate::{Entry, List};

/// Questions about one list, with the answers from disks and from git kept for the next question.
pub struct Lookup<'a> {
    list: &'a List,
    machine: &'a Machine,
    clones: Clones,
    /// These are read when they are first needed.
    folders: Option<Vec<ListedFolder<'a>>>,
}

/// Whether the list protects a target.
pub enum Protection<'a> {
    /// This entry does.
    By(&'a Entry),
    /// No entry does.
    None,
    /// The target is known only when the command runs.
    Unknown,
}

/// An entry's `dir`, as it is on disk.
#[derive(Clone)]
struct ListedFolder<'a> {
    entry: &'a Entry,
    dir: PathBuf,
    /// The clone that it is, or is inside.
    clone: Option<Checkout>,
}

impl ListedFolder<'_> {
    fn lists(&self, top: &Path, common_dir: &Path) -> bool {
        if let Some(clone) = &self.clone {
            if clone.common_dir == common_dir {
                return true;
            }
            // A repository inside a listed clone, such as a submodule, is judged as itself.
            if clone.top == self.dir {
                return false;
            }
        }
        top.starts_with(&self.dir) || common_dir.starts_with(&self.dir)
    }
}

impl<'a> Lookup<'a> {
    /// Git is given until `deadline` for all the questions together.
    pub fn new(list: &'a List, machine: &'a Machine, deadline: Deadline) -> Self {
        Self { list, machine, clones: Clones::new(deadline), folders: None }
    }

    fn folders(&mut self) -> &[ListedFolder<'a>] {
        self.folders.get_or_insert_with(|| {
            let mut folders = Vec::new();
            for entry in &self.list.entries {
                let Some(dir) = entry.dir.as_deref().map(resolve) else { continue };
                let clone = if dir.exists() { self.clones.find(&dir) } else { None };
                folders.push(ListedFolder { entry, dir, clone });
            }
            folders
        })
    }

    /// The entry whose `dir` takes in the clone with this top folder and shared git directory.
    pub fn entry_for_clone(&mut self, top: &Path, common_dir: &Path) -> Option<&'a Entry> {
        let folder = self.folders().iter().find(|folder| folder.lists(top, common_dir))?;
        Some(folder.entry)
    }

    /// Whether writing to `target` would write to a protected repository.
    pub fn protection_of(&mut self, target: &Target) -> Result<Protection<'a>> {
        let target = self.in_one_spelling(target.clone());
        let mut is_unknown = false;
        match &target {
            Target::Unknown => return Ok(Protection::Unknown),
            Target::Server(address) => match self.list.entry_for_address(address) {
                Protection::By(entry) => return Ok(Protection::By(entry)),
                Protection::Unknown => is_unknown = true,
                Protection::None => {}
            },
            Target::Folder(path) => {
                if let Some(entry) = self.entry_for_local_repository(path) {
                    return Ok(Protection::By(entry));
                }
            }
        }

        // A folder that is listed with no slug stands for its origin too.
        for folder in self.folders().to_vec() {
            let (Some(clone), None) = (&folder.clone, &folder.entry.address) else { continue };
            let origins = self.clones.origins(clone);
            for origin in origins
                .with_context(|| format!("cannot read the origin of {}", folder.entry.name()))?
            {
                match self.in_one_spelling(origin).covers(&target) {
                    Coverage::Yes => return Ok(Protection::By(folder.entry)),
                    Coverage::Unknown => is_unknown = true,
                    Coverage::No => {}
                }
            }
        }
        Ok(if is_unknown { Protection::Unknown } else { Protection::None })
    }

    /// The entry that protects what is in a folder, or in a repository on a server.
    pub fn entry_for_contents(&mut self, place: &Target) -> Result<Option<&'a Entry>> {
        if let Target::Folder(dir) = place {
            return self.entry_for_files_in(dir);
        }
        match self.protection_of(place)? {
            Protection::By(entry) => Ok(Some(entry)),
            Protection::None | Protection::Unknown => Ok(None),
        }
    }

    /// The entry that protects what is in `dir`.
    ///
    /// A clone holds protected content if any remote of it is protected, whether it fetches from
    /// there or pushes. So does a clone of such a clone.
    pub fn entry_for_files_in(&mut self, dir: &Path) -> Result<Option<&'a Entry>> {
        if let Some(failure) = &self.list.failure {
            bail!("{failure}");
        }
        if self.list.entries.is_empty() {
            return Ok(None);
        }
        let dir = resolve(dir);
        let Some(clone) = self.clones.find(&dir) else {
            return Ok(self.entry_for_clone(&dir, &dir));
        };

        let mut seen = HashSet::new();
        let mut waiting = vec![clone];
        while let Some(clone) = waiting.pop() {
            if !seen.insert(clone.common_dir.clone()) {
                continue;
            }
            if let Some(entry) = self.entry_for_clone(&clone.top, &clone.common_dir) {
                return Ok(Some(entry));
            }
            let config = self.clones.config(Some(&clone), std::iter::empty(), &[])?;
            let targets = config.every_target()?;
            if targets.is_empty()
                && let Some(parent) = clone.top.parent()
            {
                // With no remote of its own, a repository inside a clone holds that clone's files.
                waiting.extend(self.clones.find(parent));
            }
            for target in targets {
                if let Protection::By(entry) = self.protection_of(&target)? {
                    return Ok(Some(entry));
                }
                if let Target::Folder(path) = target
                    && let Some(repository) = local_repository(&self.local_path(&path))
                {
                    waiting.extend(self.clones.find(&repository.top));
                }
            }
        }
        Ok(None)
    }

    /// Resolves an ssh alias to its host, and a local repository to its shared git directory.
    fn in_one_spelling(&self, target: Target) -> Target {
        match target {
            Target::Server(address) => {
                Target::Server(address.through_ssh_config(&self.machine.home))
            }
            Target::Folder(path) => {
                let path = self.local_path(&path);
                Target::Folder(
                    local_repository(&path).map_or(path, |repository| repository.common_dir),
                )
            }
            Target::Unknown => Target::Unknown,
        }
    }

    fn local_path(&self, written: &Path) -> PathBuf {
        resolve(&self.machine.expand_home(written))
    }

    /// The entry for a listed clone, or for a bare repository whose path ends in a protected name.
    fn entry_for_local_repository(&mut self, common_dir: &Path) -> Option<&'a Entry> {
        if let Some(entry) = self.entry_for_clone(common_dir, common_dir) {
            return Some(entry);
        }
        if common_dir.extension().is_none_or(|ending| ending != "git") {
            return None;
        }
        match self.list.entry_for_address(&Address::new(None, &common_dir.to_string_lossy())) {
            Protection::By(entry) => Some(entry),
            Protection::None | Protection::Unknown => None,
        }
    }
}

/// The repository that git would find at the path of a remote, which may leave out `.git`.
fn local_repository(path: &Path) -> Option<Repository> {
    Repository::at(path).or_else(|| {
        let mut with_ending = path.as_os_str().to_owned();
        with_ending.push(".git");
        Repository::at(&resolve(Path::new(&with_ending)))
    })
}
