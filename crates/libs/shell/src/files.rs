//! The file system as the command would find it: what is there, and what it made earlier.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use base::path::resolve;

use crate::budget::Budget;
use crate::sources::{self, Stretch};
use crate::trace::Shell;
use crate::{SKIPPED, TEXT_LIMIT, Text, is_known};

/// The text that is kept of all the files that one command writes.
const MAX_WRITTEN_BYTES: usize = 4 * TEXT_LIMIT;

/// Where a change of directory leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Directory {
    /// It leads here.
    Known(PathBuf),
    /// Only running the command would tell.
    Unknown,
    /// The change would fail.
    Missing,
}

impl Directory {
    pub(crate) fn from_known(dir: Option<&Path>) -> Self {
        match dir {
            Some(dir) => Self::Known(dir.to_owned()),
            None => Self::Unknown,
        }
    }
}

/// What becomes of the text that a file already has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteMode {
    /// It is thrown away, as with `>`.
    Replace,
    /// It stays, as with `>>`.
    Append,
}

struct WrittenFile {
    /// The pieces are joined only when the file is read, so that appending copies nothing.
    pieces: Vec<Text>,
    bytes: usize,
    /// Whether the pieces follow or replace what is on disk.
    mode: WriteMode,
    sources: Stretch,
}

impl WrittenFile {
    fn empty(mode: WriteMode) -> Self {
        Self { pieces: Vec::new(), bytes: 0, mode, sources: Stretch::default() }
    }
}

#[derive(Default)]
pub struct Files {
    written: HashMap<PathBuf, WrittenFile>,
    written_bytes: usize,
    /// These are sorted, so that a directory is followed by those inside it.
    made: BTreeSet<PathBuf>,
    /// The made directories that are not empty.
    filled: HashSet<PathBuf>,
    /// The old name of each directory that a link or a move has given a new one.
    old_names: HashMap<PathBuf, PathBuf>,
    /// The makefiles whose every target has been followed, because a goal was unknown.
    pub exhausted_makefiles: RefCell<HashSet<PathBuf>>,
    /// Some file outside `/dev` has been written.
    pub has_writes: bool,
    /// Some program has run whose effects are not modelled.
    pub may_have_changed: bool,
    /// Some program may have made files and plain folders.
    pub was_edited: bool,
}

impl Files {
    /// The text of the file that a word names, or `None` if it cannot be read or known.
    pub fn read_named(&self, word: &str, shell: &Shell, budget: &Budget) -> Option<String> {
        if shell.is_skipped_path(word) {
            return Some(SKIPPED.to_owned());
        }
        self.read(&join(shell.dir.as_deref(), word)?, TEXT_LIMIT, budget)
    }

    /// A file's text, counting what the command wrote earlier. Past `limit`, it is [`SKIPPED`].
    pub fn read(&self, path: &Path, limit: usize, budget: &Budget) -> Option<String> {
        let text = match self.written_file(path) {
            None => read_from_disk(path, limit)?,
            Some(file) => {
                let mut text = String::new();
                if file.mode == WriteMode::Append {
                    text = read_from_disk(path, limit).unwrap_or_default();
                }
                text.extend(file.pieces.iter().map(|piece| &**piece));
                text
            }
        };
        budget.spend_on_bytes(text.len());
        Some(text)
    }

    pub fn write(&mut self, path: &Path, text: Text, mode: WriteMode, sources: Stretch) {
        self.has_writes |= !path.starts_with("/dev");
        if path.as_os_str().as_encoded_bytes().contains(&0) {
            // Any file might be the one with the unknown name.
            self.was_edited = true;
            return;
        }
        let file = self.written.entry(resolve(path)).or_insert(WrittenFile::empty(mode));
        if mode == WriteMode::Replace {
            self.written_bytes -= file.bytes;
            *file = WrittenFile::empty(mode);
        }
        let fits = self.written_bytes + text.len() <= MAX_WRITTEN_BYTES;
        let piece = if fits { text } else { SKIPPED.into() };
        self.written_bytes += piece.len();
        file.bytes += piece.len();
        file.pieces.push(piece);
        file.sources = sources::span(file.sources.clone(), sources);
    }

    fn written_file(&self, path: &Path) -> Option<&WrittenFile> {
        // Resolving a path takes system calls, and most commands write nothing.
        if self.written.is_empty() {
            return None;
        }
        self.written.get(&resolve(path))
    }

    pub fn was_written(&self, path: &Path) -> bool {
        self.written_file(path).is_some()
    }

    /// What made the text of a file that the command wrote.
    pub fn sources_of(&self, path: &Path) -> Option<Stretch> {
        Some(self.written_file(path)?.sources.clone())
    }

    pub fn make_directory(&mut self, path: &Path) {
        self.made.insert(resolve(path));
    }

    pub fn fill_directory(&mut self, path: &Path) {
        self.make_directory(path);
        self.filled.insert(resolve(path));
    }

    pub fn alias_directory(&mut self, new: &Path, old: &Path) {
        self.old_names.insert(resolve(new), resolve(old));
    }

    pub fn made_count(&self) -> usize {
        self.made.len()
    }

    pub fn is_directory(&self, path: &Path) -> bool {
        if path.is_dir() {
            return true;
        }
        if self.made.is_empty() {
            return false;
        }
        let path = resolve(path);
        self.made.range(path.clone()..).next().is_some_and(|made| made.starts_with(&path))
    }

    /// The `chdir` system call, which follows symlinks before `..`.
    pub fn enter(&self, from: Option<&Path>, target: &str) -> Directory {
        let Some(path) = join(from, target) else { return Directory::Unknown };
        let path = self.by_old_name(path);
        if self.is_directory(&path) {
            return Directory::Known(resolve(&path));
        }
        let path = resolve(&path);
        // A fresh clone has folders that cannot be seen yet.
        if path.ancestors().any(|folder| self.filled.contains(folder)) {
            Directory::Known(path)
        } else if self.may_have_changed {
            Directory::Unknown
        } else if self.was_edited {
            Directory::Known(path)
        } else {
            Directory::Missing
        }
    }

    fn by_old_name(&self, path: PathBuf) -> PathBuf {
        if self.old_names.is_empty() {
            return path;
        }
        let resolved = resolve(&path);
        for new_name in resolved.ancestors() {
            if let Some(old_name) = self.old_names.get(new_name)
                && let Ok(inside) = resolved.strip_prefix(new_name)
            {
                return old_name.join(inside);
            }
        }
        path
    }
}

fn read_from_disk(path: &Path, limit: usize) -> Option<String> {
    match base::file::read_text(path, limit as u64) {
        Ok(text) if is_known(&text) => Some(text),
        // A NUL in the text would pass for the mark of the unknown.
        Ok(text) => Some(text.replace('\0', "")),
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Some(SKIPPED.to_owned()),
        Err(_) => None,
    }
}

/// The path that a word names, seen from the directory `from`.
///
/// Returns `None` when the word is unknown, or is relative to an unknown directory.
pub fn join(from: Option<&Path>, path: &str) -> Option<PathBuf> {
    if cfg!(windows) && path.starts_with('/') && !path.starts_with("//") {
        return windows_path(path).map(PathBuf::from);
    }
    if !is_known(path) {
        return None;
    }
    if Path::new(path).has_root() {
        return Some(PathBuf::from(path));
    }
    Some(from?.join(path))
}

/// Git Bash writes `C:\app` as `/c/app`. Where its other roots are cannot be told from here.
pub(crate) fn windows_path(path: &str) -> Option<String> {
    let (drive, rest) = path[1..].split_once('/').unwrap_or((&path[1..], ""));
    let is_drive = matches!(drive.as_bytes(), [letter] if letter.is_ascii_alphabetic());
    if !is_drive || !is_known(rest) {
        return None;
    }
    Some(format!("{}:/{rest}", drive.to_uppercase()))
}

/// Removes `.` and `..` from the text, as `cd` does before it follows any symlink.
pub fn logical(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => {
                tidy.pop();
            }
            other => tidy.push(other),
        }
    }
    tidy
}
