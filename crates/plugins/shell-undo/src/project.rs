//! Which folders a command's project is made of.

use std::path::{Path, PathBuf};

use base::Machine;
use base::path::resolve;
use base::repository::Repository;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Project {
    /// This names the store. All the worktrees of a repository have the same key, so they share
    /// one history and their copies.
    pub key: PathBuf,
    /// The working tree, or the plain folder, that commands run in.
    pub tree: PathBuf,
    /// The git directory that the worktrees share, which may be outside `tree`.
    pub common_dir: Option<PathBuf>,
    /// It is the home directory or above, of which only what a command names is saved.
    pub is_too_wide: bool,
}

impl Project {
    /// `session_root` is where the session started, which `cwd` may have left.
    pub fn of(machine: &Machine, session_root: &Path, cwd: &Path) -> Self {
        let home = resolve(&machine.home);
        let cwd = resolve(cwd);
        let of_session = Self::around(&home, &resolve(session_root));
        if cwd == session_root {
            return of_session;
        }
        let of_cwd = Self::around(&home, &cwd);
        let is_inside_session = !of_session.is_too_wide && cwd.starts_with(&of_session.tree);
        let is_own_worktree = of_cwd.key == of_session.key;
        if is_inside_session && !is_own_worktree { of_session } else { of_cwd }
    }

    fn around(home: &Path, dir: &Path) -> Self {
        // A repository of dotfiles does not make a project of the whole home directory.
        let repository = Repository::find(dir).filter(|found| !home.starts_with(&found.top));
        let Some(repository) = repository else {
            let is_too_wide = home.starts_with(dir);
            return Self { key: dir.into(), tree: dir.into(), common_dir: None, is_too_wide };
        };
        Self {
            key: repository.main_top().to_owned(),
            tree: repository.top,
            common_dir: Some(repository.common_dir),
            is_too_wide: false,
        }
    }

    /// The folders that are saved before any command.
    pub fn folders(&self) -> Vec<&Path> {
        if self.is_too_wide {
            return Vec::new();
        }
        let mut folders = vec![self.tree.as_path()];
        folders.extend(self.common_dir.as_deref().filter(|dir| !dir.starts_with(&self.tree)));
        folders
    }
}
