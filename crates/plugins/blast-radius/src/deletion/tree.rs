//! The files under some paths, as far as time and memory allow.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::budget::{Budget, MAX_FILES};
use crate::risk::Size;

/// The files of one folder, without those of its subfolders.
pub struct Folder {
    pub path: PathBuf,
    pub names: Vec<OsString>,
}

#[derive(Default)]
pub struct Tree {
    pub size: Size,
    pub folders: Vec<Folder>,
    /// One of the paths that could not be read, if there were any.
    pub unreadable: Option<PathBuf>,
    /// The walk was not stopped by a limit.
    pub is_complete: bool,
}

impl Tree {
    pub fn walk(targets: &[&Path], budget: &Budget) -> Self {
        let mut walk = Walk { tree: Self::default(), targets, waiting: Vec::new(), entries: None };
        let has_ended = budget.walk(|| walk.step());
        let is_complete = has_ended && !walk.tree.is_full();
        Self { is_complete, ..walk.tree }
    }

    fn is_full(&self) -> bool {
        self.size.files >= MAX_FILES as u64
    }

    fn add_file(&mut self, path: &Path, bytes: u64) {
        self.size.files += 1;
        self.size.bytes = self.size.bytes.saturating_add(bytes);
        let folder = path.parent().unwrap_or(path);
        let name = path.file_name().unwrap_or_default().to_owned();
        match self.folders.last_mut() {
            Some(last) if last.path.as_os_str() == folder.as_os_str() => last.names.push(name),
            _ => self.folders.push(Folder { path: folder.to_owned(), names: vec![name] }),
        }
    }
}

/// A walk that takes one small step at a time, so that the budget can stop it anywhere.
struct Walk<'a> {
    tree: Tree,
    targets: &'a [&'a Path],
    /// The folders that have been found and not yet opened.
    waiting: Vec<PathBuf>,
    entries: Option<fs::ReadDir>,
}

impl Walk<'_> {
    /// Returns whether there may be more to do.
    fn step(&mut self) -> bool {
        if self.tree.is_full() {
            return false;
        }
        if let Some(entry) = self.entries.as_mut().and_then(Iterator::next) {
            if let Ok(entry) = entry {
                self.visit(entry.path(), entry.metadata());
            }
        } else if let Some(folder) = self.waiting.pop() {
            self.entries = fs::read_dir(&folder).ok();
            if self.entries.is_none() {
                self.tree.unreadable = Some(folder);
            }
        } else if let Some(target) = self.targets.split_off_first() {
            self.visit(target.to_path_buf(), target.symlink_metadata());
        } else {
            return false;
        }
        true
    }

    fn visit(&mut self, path: PathBuf, metadata: io::Result<Metadata>) {
        match metadata {
            Ok(metadata) if metadata.is_dir() => self.waiting.push(path),
            Ok(metadata) => self.tree.add_file(&path, metadata.len()),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(_) => self.tree.unreadable = Some(path),
        }
    }
}
