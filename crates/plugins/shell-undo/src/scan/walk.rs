//! Reads folders, and returns those that may differ from the baseline. It reads no file.

use std::fs;
use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rayon::prelude::*;

use super::exclusions::Exclusions;
use super::watcher::Watcher;
use crate::state::State;
use crate::store::{Entry, Listing};
use crate::{disk, git, raw_path};

/// Fewer folders than this are read sooner than threads start.
const FEW_FOLDERS: usize = 4;
/// The limit on entries is checked often enough that it is not passed by much.
const SHARES_OF_THE_LIMIT: usize = 250;

/// A folder as it is now.
pub struct Seen {
    pub path: PathBuf,
    pub listing: Listing,
    /// It is `None` if the folder could change again without its digest doing so.
    pub digest: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Only into the folders that are not watched yet.
    Unwatched,
    /// Into all folders. But git never rewrites a loose object, so a folder of those that has the
    /// same names is not read.
    All,
    /// Into all folders without exception.
    LooseObjectsToo,
}

pub struct Walk<'a> {
    pub root: &'a Path,
    pub depth: Depth,
    pub max_entries: usize,
    pub exclusions: &'a Exclusions<'a>,
    /// What the baseline has. It is empty for [`Depth::Unwatched`].
    pub digests: &'a HashMap<Vec<u8>, Option<i64>>,
    pub now_ns: i64,
}

#[derive(Default)]
struct Visit {
    differing: Option<Seen>,
    subfolders: Vec<PathBuf>,
    entries: usize,
}

impl Walk<'_> {
    /// The folders come with each before those in it. Returns `None` if there are too many entries.
    pub fn run(
        &self,
        starts: Vec<PathBuf>,
        mut watcher: Option<&mut Watcher>,
    ) -> Option<Vec<Seen>> {
        let mut differing = Vec::new();
        let mut entries = 0;
        let mut waiting = starts;
        let folders_at_once = self.max_entries / SHARES_OF_THE_LIMIT;
        while !waiting.is_empty() {
            let folders = waiting.split_off(waiting.len().saturating_sub(folders_at_once));
            if let Some(watcher) = watcher.as_deref_mut() {
                for folder in &folders {
                    watcher.watch(self.root, folder);
                }
            }
            // A folder that cannot be read keeps what the baseline says of it.
            let visit = |folder| self.visit(folder, watcher.as_deref()).unwrap_or_default();
            let visits: Vec<_> = if folders.len() <= FEW_FOLDERS {
                folders.into_iter().map(visit).collect()
            } else {
                folders.into_par_iter().map(visit).collect()
            };
            for visit in visits {
                entries += visit.entries;
                differing.extend(visit.differing);
                waiting.extend(visit.subfolders);
            }
            if entries > self.max_entries {
                return None;
            }
        }
        differing.sort_by(|one, other| one.path.cmp(&other.path));
        differing.dedup_by(|one, other| one.path == other.path);
        Some(differing)
    }

    fn visit(&self, path: PathBuf, watcher: Option<&Watcher>) -> io::Result<Visit> {
        let known_digest = self.digests.get(raw_path::bytes(&path)).copied().flatten();
        let holds_objects = git::holds_loose_objects(&path, self.exclusions.common_dir);
        let mut digest = None;
        if holds_objects {
            let stamp = disk::stamp_of(&fs::symlink_metadata(&path)?);
            if !stamp.is_recent(self.now_ns) {
                digest = Some(FixedState::default().hash_one(stamp) as i64);
            }
            if digest.is_some() && digest == known_digest && self.depth == Depth::All {
                return Ok(Visit::default());
            }
        }

        let mut visit = Visit::default();
        let mut listing = self.read(&path)?;
        for entry in listing.iter_mut().filter(|entry| entry.state.is_folder()) {
            let subfolder = path.join(&entry.name);
            let is_watched = watcher.is_some_and(|watcher| watcher.is_watching(&subfolder));
            let is_known = is_watched || self.digests.contains_key(raw_path::bytes(&subfolder));
            if self.exclusions.skips_folder(&subfolder, is_known) {
                entry.state = State::Skipped;
            } else if !is_watched || self.depth != Depth::Unwatched {
                visit.subfolders.push(subfolder);
            }
        }
        visit.entries = listing.len();
        if !holds_objects {
            digest = digest_of(&listing, self.exclusions.fingerprint);
        }
        if holds_objects || digest.is_none() || digest != known_digest {
            listing.sort_unstable_by(|one, other| one.name.as_os_str().cmp(other.name.as_os_str()));
            listing.shrink_to_fit();
            visit.differing = Some(Seen { path, listing, digest });
        }
        Ok(visit)
    }

    fn read(&self, folder: &Path) -> io::Result<Listing> {
        let mut listing = Listing::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let read_link = || fs::read_link(entry.path());
            match entry.metadata().and_then(|found| disk::state_of(&found, self.now_ns, read_link))
            {
                Ok(state) => listing.push(Entry { name: entry.file_name().into(), state }),
                Err(error) if disk::is_absence(&error) => {}
                Err(error) => return Err(error),
            }
            // One folder may hold millions.
            if listing.len() > self.max_entries {
                break;
            }
        }
        Ok(listing)
    }
}

/// A number that changes with any entry, in whatever order they come.
fn digest_of(listing: &Listing, seed: u64) -> Option<i64> {
    let hasher = FixedState::default();
    let mut sum = seed;
    for Entry { name, state } in listing {
        let name = raw_path::bytes(name);
        sum = sum.wrapping_add(match state {
            State::File(file) if file.is_recent => return None,
            State::File(file) => hasher.hash_one((name, file.stamp, file.access)),
            State::Folder { access } => hasher.hash_one((name, access)),
            State::Link(target) => hasher.hash_one((name, raw_path::bytes(target))),
            State::Special | State::Skipped | State::Ref(_) => hasher.hash_one(name),
        });
    }
    Some(sum as i64)
}
