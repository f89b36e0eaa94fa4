//! Finds the logs under a folder.
//!
//! A repeated report on many small logs does little else, so each system call counts.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod portable;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use base::file::{self, FileStamp};

#[cfg(target_os = "linux")]
use self::linux::Folder;
#[cfg(not(target_os = "linux"))]
use self::portable::Folder;
use crate::Log;

/// A log that [`visit_logs`] came across.
pub struct FoundLog<'a> {
    /// Where the file is.
    pub path: &'a Path,
    /// The file's size and time.
    pub stamp: FileStamp,
    /// When the log was begun, as far as the file system tells.
    pub begun: SystemTime,
}

impl FoundLog<'_> {
    /// Returns the log, for a caller that wants to keep it.
    pub fn to_log(&self) -> Log {
        Log { path: self.path.to_owned(), stamp: self.stamp }
    }
}

/// What a folder's listing says that an entry is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Folder,
    File,
    /// It is a link or a special file, or the file system does not say.
    Unsure,
}

#[derive(Debug, PartialEq, Eq)]
struct FileFacts {
    stamp: FileStamp,
    born: Option<SystemTime>,
}

impl FileFacts {
    fn new(path: &Path, metadata: &Metadata) -> Self {
        Self { stamp: metadata.into(), born: file::birth_time(path, metadata) }
    }
}

/// A folder that has been found but not listed yet.
struct Waiting {
    path: PathBuf,
    parent: Option<Rc<Folder>>,
}

/// Lists the logs that [`visit_logs`] finds.
pub fn logs_in(folder: &Path) -> Vec<io::Result<Log>> {
    let mut logs = Vec::new();
    visit_logs(folder, &mut |found| logs.push(found.map(|found| found.to_log())));
    logs
}

/// Calls `visit` with every log under `folder`, in no order, and with every failure to look at
/// one. A compressed log is left out when its plain twin exists.
pub fn visit_logs(folder: &Path, visit: &mut impl FnMut(io::Result<FoundLog>)) {
    let root = Waiting { path: folder.to_owned(), parent: None };
    let mut walk = Walk { waiting: vec![root], followed_links: HashSet::new(), visit };
    while let Some(next) = walk.waiting.pop() {
        if let Err(error) = walk.list(&next) {
            walk.report_failure(&next.path, &error);
        }
    }
}

struct Walk<Visit> {
    waiting: Vec<Waiting>,
    followed_links: HashSet<PathBuf>,
    visit: Visit,
}

impl<Visit: FnMut(io::Result<FoundLog>)> Walk<Visit> {
    fn list(&mut self, next: &Waiting) -> io::Result<()> {
        let folder = Rc::new(Folder::open(&next.path, next.parent.as_deref())?);
        let mut path = PathBuf::new();
        folder.for_each(|name, kind, look_up| {
            path.clone_from(&next.path);
            path.push(name);
            if kind == Kind::Folder {
                self.waiting.push(Waiting { path: path.clone(), parent: Some(folder.clone()) });
                return;
            }
            let is_log = has_log_name(name, &path);
            if kind == Kind::File && !is_log {
                return;
            }
            let facts = if kind == Kind::File { look_up() } else { None };
            if let Some(facts) = facts {
                self.report_log(&path, facts);
            } else if let Err(error) = self.look_up_by_path(&path, is_log) {
                self.report_failure(&path, &error);
            }
        })
    }

    /// This is the slow way, which follows links and gives the cause of a failure.
    fn look_up_by_path(&mut self, path: &Path, is_log: bool) -> io::Result<()> {
        let metadata = match fs::metadata(path) {
            Ok(metadata) => metadata,
            Err(error) if is_log => return Err(error),
            Err(_) => return Ok(()),
        };
        if metadata.is_dir() {
            // Each target is followed once, because links can form a loop.
            if self.followed_links.insert(path.canonicalize()?) {
                self.waiting.push(Waiting { path: path.to_owned(), parent: None });
            }
        } else if metadata.is_file() && is_log {
            self.report_log(path, FileFacts::new(path, &metadata));
        }
        Ok(())
    }

    fn report_log(&mut self, path: &Path, FileFacts { stamp, born }: FileFacts) {
        let modified = SystemTime::from(stamp.modified);
        let begun = born.map_or(modified, |born| born.min(modified));
        (self.visit)(Ok(FoundLog { path, stamp, begun }));
    }

    fn report_failure(&mut self, path: &Path, error: &io::Error) {
        // Logs are moved and cleaned up all the time.
        if error.kind() != io::ErrorKind::NotFound {
            (self.visit)(Err(io::Error::other(format!("{}: {error}", path.display()))));
        }
    }
}

fn has_log_name(name: &OsStr, path: &Path) -> bool {
    let name = name.as_encoded_bytes();
    if name.ends_with(b".jsonl.zst") {
        let plain_twin = path.with_extension("");
        return !plain_twin.exists();
    }
    name.ends_with(b".jsonl")
}
