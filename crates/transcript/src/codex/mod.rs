//! Codex's rollout logs.

mod rate_limits;

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use host::Machine;
use host::state::FileStamp;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

pub use rate_limits::{Limit, MAIN_LIMIT, SEARCH_LIMIT, latest_limits};

pub fn home(machine: &Machine) -> PathBuf {
    machine.path_variable("CODEX_HOME").unwrap_or_else(|| machine.home.join(".codex"))
}

/// The folders that hold logs. Only the first is split by date.
pub fn log_folders(home: &Path) -> [PathBuf; 2] {
    [home.join("sessions"), home.join("archived_sessions")]
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Log {
    pub path: PathBuf,
    pub stamp: FileStamp,
}

impl Log {
    fn is_compressed(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "zst")
    }

    /// The log's text from its start.
    pub fn open(&self) -> io::Result<Box<dyn BufRead>> {
        let file = BufReader::new(File::open(&self.path)?);
        if !self.is_compressed() {
            return Ok(Box::new(file));
        }
        Ok(Box::new(BufReader::new(ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?)))
    }
}

/// Every log under `folder`, in no order. A compressed log yields to its plain twin.
pub fn logs_in(folder: &Path) -> impl Iterator<Item = io::Result<Log>> + use<> {
    WalkDir::new(folder).follow_links(true).into_iter().filter_map(|entry| {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound) => return None,
            Err(error) => return Some(Err(io::Error::other(error))),
        };
        let name = entry.file_name().to_str()?;
        let is_log =
            name.ends_with(".jsonl") || name.ends_with(".jsonl.zst") && !entry.path().with_extension("").exists();
        let stamp = (is_log && entry.file_type().is_file()).then(|| FileStamp::of(entry.path()))??;
        Some(Ok(Log { path: entry.into_path(), stamp }))
    })
}
