//! Log files on disk, plain or compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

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
