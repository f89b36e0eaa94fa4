//! Gives each file that was seen its content: the one that the baseline has, or a new copy.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::process::Deadline;
use rayon::prelude::*;

use super::exclusions::Exclusions;
use super::walk::Seen;
use crate::git::{self, Part};
use crate::state::{Content, File, Gap, State};
use crate::store::{Listing, Packed, Room, SMALL_FILE_BYTES, Store, hash_file};

/// Small files are read by all threads, in batches of this many files or bytes.
const BATCH_FILES: usize = 512;
const BATCH_BYTES: u64 = 4 << 20;
const FEW_FILES: usize = 8;

/// A file that needs reading, by its place among the folders that were seen.
#[derive(Debug, Clone, Copy)]
pub struct Unread {
    folder: usize,
    entry: usize,
    pub size: u64,
    /// The size of the saved version that it takes the place of, if that was large.
    pub replaced_large_bytes: u64,
}

pub struct Saver<'a> {
    pub store: &'a Store,
    pub room: &'a mut Room,
    pub max_file_bytes: u64,
    /// How much more this snapshot may store in large files.
    pub large_allowance: u64,
    pub common_dir: Option<&'a Path>,
}

/// Takes over what `old` knows of each file in a folder, and adds the others to `unread`.
pub fn carry_over(
    exclusions: &Exclusions,
    old: &Listing,
    seen: &mut Seen,
    folder: usize,
    unread: &mut Vec<Unread>,
) {
    for (index, entry) in seen.listing.iter_mut().enumerate() {
        let State::File(file) = &mut entry.state else { continue };
        let place =
            old.binary_search_by(|other| other.name.as_os_str().cmp(entry.name.as_os_str()));
        let earlier = place.ok().and_then(|place| old[place].state.as_file());
        if let Some(earlier) = earlier
            && earlier.stamp == file.stamp
            && !earlier.is_recent
            && earlier.hash().is_some()
        {
            file.content = earlier.content;
        } else if exclusions.skips_file(&seen.path.join(&entry.name), earlier.is_some()) {
            entry.state = State::Skipped;
        } else {
            let replaced =
                earlier.filter(|old| old.hash().is_some() && old.stamp.size > SMALL_FILE_BYTES);
            let replaced_large_bytes = replaced.map_or(0, |old| old.stamp.size);
            unread.push(Unread {
                folder,
                entry: index,
                size: file.stamp.size,
                replaced_large_bytes,
            });
        }
    }
}

impl Unread {
    pub fn path(self, folders: &[Seen]) -> PathBuf {
        let folder = &folders[self.folder];
        folder.path.join(&folder.listing[self.entry].name)
    }

    pub fn is_large(self) -> bool {
        self.size > SMALL_FILE_BYTES
    }

    fn file(self, folders: &mut [Seen]) -> Option<&mut File> {
        match &mut folders[self.folder].listing[self.entry].state {
            State::File(file) => Some(file),
            _ => None,
        }
    }

    fn set(self, folders: &mut [Seen], content: Content) {
        if let Some(file) = self.file(folders) {
            file.content = content;
        }
    }
}

impl Saver<'_> {
    /// Saves the small files and then the large ones. Those that are left at the deadline stay
    /// [`Gap::NotYet`], for a later snapshot.
    pub fn save(
        &mut self,
        folders: &mut [Seen],
        unread: Vec<Unread>,
        until: Deadline,
    ) -> Result<()> {
        let (mut large, small): (Vec<_>, Vec<_>) =
            unread.into_iter().partition(|file| file.is_large());
        let mut rest = &small[..];
        while !rest.is_empty() && !until.has_passed() {
            let mut bytes = 0;
            let has_room = |file: &&Unread| {
                bytes += file.size;
                bytes <= BATCH_BYTES
            };
            let count = rest.iter().take(BATCH_FILES).take_while(has_room).count();
            let (batch, after) = rest.split_at(count);
            self.save_small(folders, batch)?;
            rest = after;
        }
        large.sort_by_key(|file| file.size);
        for file in large {
            let path = file.path(folders);
            if let Some(gap) = self.refusal(&path, file.size) {
                file.set(folders, Content::Unsaved(gap));
            } else if !until.has_passed() {
                let content = self.save_large(&path, file.size);
                file.set(folders, content);
            }
        }
        Ok(())
    }

    fn save_small(&mut self, folders: &mut [Seen], batch: &[Unread]) -> Result<()> {
        let read = |file: &Unread| Packed::read(&file.path(folders), file.size);
        let contents: Vec<_> = if batch.len() <= FEW_FILES {
            batch.iter().map(read).collect()
        } else {
            batch.par_iter().map(read).collect()
        };
        for (file, packed) in batch.iter().zip(contents) {
            let content = match packed {
                Ok(packed) => self.add_small(&packed)?,
                Err(error) => Content::Unsaved(gap_for(&error)),
            };
            file.set(folders, content);
        }
        Ok(())
    }

    fn add_small(&mut self, packed: &Packed) -> Result<Content> {
        if !self.store.has_small(&packed.hash)? {
            if !self.room.take(packed.stored_bytes()) {
                return Ok(Content::Unsaved(Gap::NoRoom));
            }
            self.store.add_small(packed)?;
        }
        Ok(Content::Hashed(packed.hash))
    }

    /// Why a large file is not even read.
    fn refusal(&mut self, path: &Path, size: u64) -> Option<Gap> {
        // A pack never changes, so however large it is, it is copied only once.
        let is_history =
            git::locate(path, self.common_dir).is_some_and(|inside| inside.part == Part::Objects);
        if size > self.max_file_bytes && !is_history {
            return Some(Gap::TooLarge);
        }
        if size > self.large_allowance || size > self.room.measure() {
            return Some(Gap::NoRoom);
        }
        None
    }

    /// It is hashed before it is copied, because a file that was only moved needs no copy.
    fn save_large(&mut self, path: &Path, size: u64) -> Content {
        let saved = match hash_file(path) {
            Ok(hash) if self.store.has_large(&hash) => Ok(hash),
            Ok(_) if !self.room.take(size) => return Content::Unsaved(Gap::NoRoom),
            Ok(_) => self.store.add_large(path),
            Err(error) => Err(error),
        };
        self.large_allowance -= size;
        match saved {
            Ok(hash) => Content::Hashed(hash),
            Err(error) => Content::Unsaved(gap_for(&error)),
        }
    }
}

fn gap_for(error: &io::Error) -> Gap {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Gap::NoRoom,
        // It has grown since it was seen.
        io::ErrorKind::FileTooLarge => Gap::NotYet,
        _ => Gap::Unreadable,
    }
}
