//! The record of a change in progress, which is all that is needed to finish or undo it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use base::file;
use base::state::{StateDir, stable_hash};
use serde::{Deserialize, Serialize};

const FILE: &str = "journal.json";
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub version: u32,
    pub phase: Phase,
    /// How the name of each of this change's spares begins.
    pub spare_prefix: String,
    pub backup: PathBuf,
    pub writes: Vec<Write>,
    pub rename: Option<Rename>,
    /// The folders that the change has to create, innermost first.
    pub new_folders: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// No note has been touched, and a spare may be incomplete.
    Staging,
    /// Any of the spares may have been exchanged with its note.
    Exchanging,
    /// Every write is in place and was checked. At most the rename is left.
    Checked,
}

/// One file that gets new contents.
#[derive(Serialize, Deserialize)]
pub struct Write {
    /// The file itself, with symbolic links resolved.
    pub note: PathBuf,
    /// Where that file is once the whole change is made.
    pub destination: PathBuf,
    pub spare: PathBuf,
    /// The identity of the file that we wrote, which tells whether the exchange has happened.
    pub staged: Option<u128>,
    /// The contents that the plan was made from, or `None` for a new file.
    pub before: Option<Digest>,
    pub after: Digest,
}

#[derive(Serialize, Deserialize)]
pub struct Rename {
    pub from: PathBuf,
    pub to: PathBuf,
    /// The note's identity just before the rename, which tells it from a newer file that has
    /// taken the old name.
    pub identity: Option<u128>,
}

/// Enough of a file's contents to recognise them, and to tell what was appended since.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest {
    pub len: usize,
    hash: u64,
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self { len: bytes.len(), hash: stable_hash(bytes) }
    }

    pub fn matches_file(self, path: &Path) -> bool {
        read_regular_file(path).is_ok_and(|bytes| Self::of(&bytes) == self)
    }

    /// Returns what follows these contents in `bytes`, or `None` if `bytes` do not begin with them.
    pub fn appended_in(self, bytes: &[u8]) -> Option<&[u8]> {
        let (start, rest) = bytes.split_at_checked(self.len)?;
        if Self::of(start) == self { Some(rest) } else { None }
    }
}

/// Refuses any other kind of file, because a pipe may have taken a note's place, and opening it
/// would wait for ever.
pub fn read_regular_file(path: &Path) -> io::Result<Vec<u8>> {
    if !path.symlink_metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    fs::read(path)
}

impl Journal {
    pub fn path(state: &StateDir) -> PathBuf {
        state.path().join(FILE)
    }

    /// Returns `None` if no change is in progress.
    pub fn load(state: &StateDir) -> Result<Option<Self>> {
        let bytes = match fs::read(Self::path(state)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes?,
        };
        let journal: Self =
            serde_json::from_slice(&bytes).context("it is damaged, or a newer Keel wrote it")?;
        ensure!(journal.version == VERSION, "a newer Keel wrote it: update this plugin");
        Ok(Some(journal))
    }

    /// Records the phase on disk. If that fails, the journal stays in the phase that it was in.
    pub fn enter(&mut self, phase: Phase, state: &StateDir) -> Result<()> {
        let previous = std::mem::replace(&mut self.phase, phase);
        let saved = self.save(state);
        if saved.is_err() {
            self.phase = previous;
        }
        saved.with_context(|| format!("cannot write {}", Self::path(state).display()))
    }

    fn save(&self, state: &StateDir) -> Result<()> {
        file::replace(&Self::path(state), &serde_json::to_string(self)?)?;
        sync_folder(state.path());
        Ok(())
    }
}

/// Makes a folder's renames last through a power cut, on the systems that can.
pub fn sync_folder(folder: &Path) {
    if let Ok(folder) = fs::File::open(folder) {
        let _ = folder.sync_all();
    }
}
