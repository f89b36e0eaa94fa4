//! Lists a folder with the standard library.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{FileFacts, Kind};

pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path, _parent: Option<&Self>) -> io::Result<Self> {
        Ok(Self(path.to_owned()))
    }

    /// Calls `visit` with each entry's name and kind, and a way to look up a file's facts.
    pub fn for_each(
        &self,
        mut visit: impl FnMut(&OsStr, Kind, &dyn Fn() -> Option<FileFacts>),
    ) -> io::Result<()> {
        for entry in fs::read_dir(&self.0)? {
            let entry = entry?;
            let kind = match entry.file_type() {
                Ok(kind) if kind.is_dir() => Kind::Folder,
                Ok(kind) if kind.is_file() => Kind::File,
                _ => Kind::Unsure,
            };
            // An entry's own metadata spares the kernel the walk down its path.
            let look_up = || Some(FileFacts::new(&entry.path(), &entry.metadata().ok()?));
            visit(&entry.file_name(), kind, &look_up);
        }
        Ok(())
    }
}
