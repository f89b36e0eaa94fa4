//! Tells which logs are just as they were when they were last read.

use std::hash::BuildHasher;
use std::path::Path;

use anyhow::Result;
use base::file::FileStamp;
use foldhash::HashSet;

use super::{Ledger, stored_path};

/// A log's size and time, as the ledger stores them.
#[derive(Hash)]
pub struct StoredStamp {
    pub size: i64,
    pub modified_ns: i64,
}

impl StoredStamp {
    /// No file has this size, so the next run tries the log again.
    pub const FAILED: Self = Self { size: -1, modified_ns: 0 };

    pub fn of(stamp: &FileStamp) -> Self {
        Self { size: stamp.len as i64, modified_ns: stamp.modified.as_nanosecond() as i64 }
    }
}

/// Each known log's path, with its stamp from when it was last read.
#[derive(Default)]
pub struct Stamps {
    /// Keeping the paths themselves took a tenth of a repeated report.
    hashes: HashSet<u64>,
    hasher: foldhash::quality::RandomState,
}

impl Stamps {
    pub fn of(ledger: &Ledger) -> Result<Self> {
        let mut stamps = Self::default();
        let count: Option<u32> =
            ledger.0.query_row("SELECT max(id) FROM logs", [], |row| row.get(0))?;
        stamps.hashes.reserve(count.unwrap_or(0) as usize);
        let mut statement = ledger.0.prepare("SELECT path, size, modified_ns FROM logs")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let path = row.get_ref(0)?.as_bytes().map_err(rusqlite::Error::from)?;
            let stamp = StoredStamp { size: row.get(1)?, modified_ns: row.get(2)? };
            stamps.hashes.insert(stamps.hash(path, stamp));
        }
        Ok(stamps)
    }

    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    pub fn contains(&self, path: &Path, stamp: &FileStamp) -> bool {
        let hash = self.hash(stored_path(path).as_bytes(), StoredStamp::of(stamp));
        self.hashes.contains(&hash)
    }

    fn hash(&self, path: &[u8], stamp: StoredStamp) -> u64 {
        self.hasher.hash_one((path, stamp))
    }
}
