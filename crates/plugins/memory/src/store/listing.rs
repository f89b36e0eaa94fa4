//! Which files the stores hold, and whether any has changed. No file is read for this.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use base::state::stable_hash;

use super::walk::walk;
use super::{MAIN_INDEX, Places, StoreKind, is_index};

/// The Markdown files of one folder of notes, in no fixed order.
pub struct Listing {
    pub dir: PathBuf,
    pub kind: StoreKind,
    pub files: Vec<ListedFile>,
    has_main_index: bool,
}

pub struct ListedFile {
    pub id: String,
    /// It differs between files, and changes whenever this one does.
    pub fingerprint: u64,
}

impl Listing {
    /// A folder that does not exist has no files.
    pub fn of(dir: &Path, kind: StoreKind) -> Self {
        let mut files = Vec::new();
        walk(dir, &mut |id, metadata| {
            let fingerprint = file_fingerprint(&id, metadata, kind);
            files.push(ListedFile { id, fingerprint });
        });
        let has_main_index = files.iter().any(|file| file.id == MAIN_INDEX);
        Self { dir: dir.to_owned(), kind, files, has_main_index }
    }

    pub fn in_order(&self) -> Vec<&ListedFile> {
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_unstable_by_key(|file| &file.id);
        files
    }

    pub fn is_index(&self, id: &str) -> bool {
        // A store with no MEMORY.md may be a team's that is being linted alone.
        is_index(id, if self.has_main_index { self.kind } else { StoreKind::Team })
    }
}

impl Places {
    /// Lists the folders that are in use, the local one first.
    pub fn list(&self) -> Vec<Listing> {
        self.dirs().map(|(dir, kind)| Listing::of(dir, kind)).collect()
    }
}

/// Returns a number that changes whenever a note is added, changed or removed, or `None` when there
/// is no file at all.
pub fn fingerprint_of(listings: &[Listing]) -> Option<u64> {
    let files = listings.iter().flat_map(|listing| &listing.files);
    // Files come in no fixed order, so their hashes are added up.
    files.map(|file| file.fingerprint).reduce(u64::wrapping_add)
}

fn file_fingerprint(id: &str, metadata: &Metadata, kind: StoreKind) -> u64 {
    let modified = match metadata.modified() {
        Ok(time) => time.duration_since(UNIX_EPOCH).unwrap_or_default(),
        Err(_) => Duration::ZERO,
    };
    // Copying tools can put back the modification time, but not the time of the last change.
    #[cfg(unix)]
    let changed = std::os::unix::fs::MetadataExt::ctime_nsec(metadata) as u64;
    #[cfg(not(unix))]
    let changed = 0;
    let facts = [
        stable_hash(id.as_bytes()),
        metadata.len(),
        modified.as_nanos() as u64,
        changed,
        kind as u64,
    ];
    stable_hash(facts.map(u64::to_le_bytes).as_flattened())
}
