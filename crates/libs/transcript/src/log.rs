//! Log files on disk, plain or compressed.

use std::collections::HashSet;
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base::file::FileStamp;
use serde::{Deserialize, Serialize};
use zstd_frames::Frames;

/// A `.jsonl` or `.jsonl.zst` file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Log {
    /// Where the file is.
    pub path: PathBuf,
    /// The file's size and time when it was found.
    pub stamp: FileStamp,
}

impl Log {
    pub(crate) fn is_compressed(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "zst")
    }

    /// Opens the log's text from its start, decompressing it if need be.
    pub fn open(&self) -> io::Result<Box<dyn BufRead>> {
        let file = BufReader::new(File::open(&self.path)?);
        if !self.is_compressed() {
            return Ok(Box::new(file));
        }
        Ok(Box::new(BufReader::new(Frames::new(file))))
    }
}

/// A log that [`visit_logs`] came across.
pub struct FoundLog {
    /// The log itself.
    pub log: Log,
    metadata: Metadata,
}

impl FoundLog {
    fn new(path: PathBuf, metadata: Metadata) -> Self {
        Self { log: Log { path, stamp: FileStamp::from(&metadata) }, metadata }
    }

    /// Returns when the log was begun, as far as the file system tells.
    pub fn begun(&self) -> SystemTime {
        let modified = SystemTime::from(self.log.stamp.modified);
        let born = base::file::birth_time(&self.log.path, &self.metadata);
        born.map_or(modified, |born| born.min(modified))
    }
}

/// Lists the logs that [`visit_logs`] finds.
pub fn logs_in(folder: &Path) -> Vec<io::Result<Log>> {
    let mut logs = Vec::new();
    visit_logs(folder, &mut |found| logs.push(found.map(|found| found.log)));
    logs
}

/// Calls `visit` with every log under `folder`, in no order, and with every failure to look at
/// one. A compressed log is left out when its plain twin exists.
pub fn visit_logs(folder: &Path, visit: &mut impl FnMut(io::Result<FoundLog>)) {
    let mut folders = vec![folder.to_owned()];
    let mut followed_links = HashSet::new();
    while let Some(folder) = folders.pop() {
        let entries = match fs::read_dir(&folder) {
            Ok(entries) => entries,
            Err(error) => {
                report_failure(&folder, &error, visit);
                continue;
            }
        };
        for entry in entries.flatten() {
            match classify(&entry, &mut followed_links) {
                Ok(Entry::Folder) => folders.push(entry.path()),
                Ok(Entry::Log(metadata)) => visit(Ok(FoundLog::new(entry.path(), metadata))),
                Ok(Entry::Other) => {}
                Err(error) => report_failure(&entry.path(), &error, visit),
            }
        }
    }
}

fn report_failure(path: &Path, error: &io::Error, visit: &mut impl FnMut(io::Result<FoundLog>)) {
    // Logs are moved and cleaned up all the time.
    if error.kind() != io::ErrorKind::NotFound {
        visit(Err(io::Error::other(format!("{}: {error}", path.display()))));
    }
}

enum Entry {
    Folder,
    Log(Metadata),
    Other,
}

fn classify(entry: &DirEntry, followed_links: &mut HashSet<PathBuf>) -> io::Result<Entry> {
    let kind = entry.file_type()?;
    if kind.is_dir() {
        return Ok(Entry::Folder);
    }
    if kind.is_symlink() && entry.path().is_dir() {
        // Each target is followed once, because links can form a loop.
        let is_new = followed_links.insert(entry.path().canonicalize()?);
        if is_new {
            return Ok(Entry::Folder);
        }
    }
    if !has_log_name(entry) {
        return Ok(Entry::Other);
    }
    // An entry's own metadata spares the kernel the walk down its path, which would take most of
    // the time of a repeated report.
    let metadata =
        if kind.is_symlink() { fs::metadata(entry.path())? } else { entry.metadata()? };
    Ok(if metadata.is_file() { Entry::Log(metadata) } else { Entry::Other })
}

fn has_log_name(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let name = name.as_encoded_bytes();
    if name.ends_with(b".jsonl.zst") {
        let plain_twin = entry.path().with_extension("");
        return !plain_twin.exists();
    }
    name.ends_with(b".jsonl")
}
