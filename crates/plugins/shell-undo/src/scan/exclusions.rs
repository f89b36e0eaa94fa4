//! What a snapshot leaves out.

use std::path::{Path, PathBuf};

use regenerable::Regenerable;

use crate::git::{self, Part};
use crate::restore::UNFINISHED_FILE;

/// Claude Code's login, which no plugin may read.
const CREDENTIALS: &str = ".credentials.json";

pub struct Exclusions<'a> {
    pub regenerable: Regenerable,
    /// This changes with the person's own patterns, so that every folder is then looked at again.
    pub fingerprint: u64,
    /// Claude Code's own folder changes all the time, so it is saved only where it is named.
    pub config_dir: PathBuf,
    pub stores: PathBuf,
    pub tree: &'a Path,
    pub common_dir: Option<&'a Path>,
    /// While a command runs, all that was being saved stays so. Otherwise the command could hide
    /// what it destroys by adding a line to `.gitignore`.
    pub may_grow: bool,
}

impl Exclusions<'_> {
    /// `is_known` says that the baseline has this folder.
    pub fn skips_folder(&self, path: &Path, is_known: bool) -> bool {
        if is_known && !self.may_grow {
            return false;
        }
        if path.as_os_str() == self.stores || path.as_os_str() == self.config_dir {
            return true;
        }
        let is_output = self.regenerable.is_folder(path)
            || !is_known && self.regenerable.is_tagged_as_cache(path);
        // A branch may be called `build/x`.
        is_output && !self.tree.starts_with(path) && git::locate(path, self.common_dir).is_none()
    }

    pub fn skips_file(&self, path: &Path, is_known: bool) -> bool {
        if let Some(inside) = git::locate(path, self.common_dir) {
            return inside.part == Part::Transient;
        }
        path.ends_with(UNFINISHED_FILE)
            || path.ends_with(CREDENTIALS) && path.starts_with(&self.config_dir)
            || (!is_known || self.may_grow) && self.regenerable.is_file(path)
    }

    /// Whether a path that a command names outside the project needs no saving.
    pub fn skips_named(&self, path: &Path) -> bool {
        path.starts_with(&self.stores) || self.regenerable.covers(Path::new("/"), path)
    }
}
