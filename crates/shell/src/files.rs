//! The file system as the command would find it: what is there, and what it made earlier.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use host::git::resolve;

use crate::Text;
use crate::{TEXT_LIMIT, is_known};

/// Where a change of directory leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Directory {
    Known(PathBuf),
    Unknown,
    /// The change would fail.
    Missing,
}

#[derive(Default)]
pub struct Files {
    /// Each file's new text, and whether that follows what is on disk.
    written: HashMap<PathBuf, (Text, bool)>,
    made: Vec<PathBuf>,
    /// The made directories that are not empty.
    filled: Vec<PathBuf>,
    /// Directories that now go by a new name, through a link or a move: `(new, old)`.
    aliases: Vec<(PathBuf, PathBuf)>,
    /// Some program has run whose effects are not modelled.
    pub may_have_changed: bool,
    /// Some program may have made files and plain folders.
    pub was_edited: bool,
}

impl Files {
    pub fn read(&self, path: &Path) -> std::io::Result<String> {
        let on_disk = || host::text::read_file(path, TEXT_LIMIT as u64).map(|text| text.replace('\0', ""));
        match (!self.written.is_empty()).then(|| self.written.get(&resolve(path))).flatten() {
            Some((text, false)) => Ok(text.to_string()),
            Some((text, true)) => Ok(on_disk().unwrap_or_default() + text),
            None => on_disk(),
        }
    }

    pub fn write(&mut self, path: &Path, text: Text, appends: bool) {
        let path = resolve(path);
        let entry = match self.written.remove(&path).filter(|_| appends) {
            Some((earlier, _)) if earlier.len() > TEXT_LIMIT => (crate::UNKNOWN.into(), false),
            Some((earlier, follows_disk)) => (format!("{earlier}{text}").into(), follows_disk),
            None => (text, appends),
        };
        self.written.insert(path, entry);
    }

    pub fn was_written(&self, path: &Path) -> bool {
        !self.written.is_empty() && self.written.contains_key(&resolve(path))
    }

    pub fn has_writes(&self) -> bool {
        self.written.keys().any(|path| !path.starts_with("/dev"))
    }

    pub fn make_directory(&mut self, path: &Path) {
        self.made.push(resolve(path));
    }

    pub fn fill_directory(&mut self, path: &Path) {
        self.make_directory(path);
        self.filled.push(resolve(path));
    }

    pub fn alias_directory(&mut self, new: &Path, old: &Path) {
        self.aliases.push((resolve(new), resolve(old)));
    }

    pub fn made_count(&self) -> usize {
        self.made.len()
    }

    pub fn is_directory(&self, path: &Path) -> bool {
        path.is_dir()
            || !self.made.is_empty() && {
                let path = resolve(path);
                self.made.iter().any(|made| made.starts_with(&path))
            }
    }

    /// The `chdir` system call, which follows symlinks before `..`.
    pub fn enter(&self, from: Option<&Path>, target: &str) -> Directory {
        let through_alias = |path: PathBuf| {
            let old =
                self.aliases.iter().rev().find_map(|(new, old)| Some(old.join(resolve(&path).strip_prefix(new).ok()?)));
            old.unwrap_or(path)
        };
        match join(from, target).map(through_alias) {
            Some(path) if self.is_directory(&path) => Directory::Known(resolve(&path)),
            // A fresh clone has folders that cannot be seen yet.
            Some(path) if self.filled.iter().any(|filled| resolve(&path).starts_with(filled)) => {
                Directory::Known(resolve(&path))
            }
            Some(path) if self.was_edited && !self.may_have_changed => Directory::Known(resolve(&path)),
            Some(_) if !self.may_have_changed => Directory::Missing,
            _ => Directory::Unknown,
        }
    }
}

pub fn join(from: Option<&Path>, path: &str) -> Option<PathBuf> {
    if cfg!(windows) && path.starts_with('/') && !path.starts_with("//") {
        return windows_path(path).map(PathBuf::from);
    }
    let absolute = || Path::new(path).has_root().then(|| PathBuf::from(path));
    is_known(path).then(|| absolute().or_else(|| Some(from?.join(path))))?
}

/// Git Bash writes `C:\app` as `/c/app`. Where its other roots are cannot be told from here.
pub(crate) fn windows_path(path: &str) -> Option<String> {
    let (drive, rest) = path[1..].split_once('/').unwrap_or((&path[1..], ""));
    let is_drive = matches!(drive.as_bytes(), [letter] if letter.is_ascii_alphabetic());
    (is_drive && is_known(rest)).then(|| format!("{}:/{rest}", drive.to_uppercase()))
}

/// Removes `.` and `..` from the text, as `cd` does before it follows any symlink.
pub fn logical(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}
