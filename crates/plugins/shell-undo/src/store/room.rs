//! How much more may be stored, under the size cap and on the disk.

use std::fs;
use std::path::{Path, PathBuf};

/// This much of the disk is left for everything else.
const DISK_RESERVE: u64 = 256 << 20;
/// Measuring may take milliseconds, so a snapshot that stores less than this does without.
const UNMEASURED_BYTES: u64 = 128 << 10;

pub struct Room {
    /// The folder that holds the stores of all projects.
    stores: PathBuf,
    cap: u64,
    taken: u64,
    measured: Option<u64>,
}

impl Room {
    pub fn new(stores: &Path, cap: u64) -> Self {
        Self { stores: stores.to_owned(), cap, taken: 0, measured: None }
    }

    /// Makes [`Self::take`] exact for small amounts too.
    pub fn measure(&mut self) -> u64 {
        *self.measured.get_or_insert_with(|| {
            let on_disk = fs4::available_space(&self.stores).unwrap_or(u64::MAX);
            // What the database takes in is written twice, to its journal and then to itself.
            let usable = on_disk.saturating_sub(DISK_RESERVE) / 2;
            self.cap.saturating_sub(bytes_under(&self.stores)).min(usable)
        })
    }

    /// Reserves this many bytes, or returns false if they do not fit.
    pub fn take(&mut self, bytes: u64) -> bool {
        let wanted = self.taken + bytes;
        let is_trifle = self.measured.is_none() && wanted <= UNMEASURED_BYTES;
        let fits = is_trifle || wanted <= self.measure();
        if fits {
            self.taken = wanted;
        }
        fits
    }
}

/// The folder need not exist, since it may be what could not be made.
pub fn is_disk_full(folder: &Path) -> bool {
    let available = folder.ancestors().find_map(|start| fs4::available_space(start).ok());
    available.is_some_and(|bytes| bytes < DISK_RESERVE)
}

/// The size of all the files in a folder.
pub fn bytes_under(folder: &Path) -> u64 {
    let mut total = 0;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(metadata) = entry.metadata() else { continue };
        total += if metadata.is_dir() { bytes_under(&entry.path()) } else { metadata.len() };
    }
    total
}
