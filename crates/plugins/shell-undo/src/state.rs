//! What is at a path, or what a git ref points to.
//!
//! These types are stored with postcard, which goes by the order of fields and variants. Changing
//! that order needs a migration of the store.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::raw_path;

/// The BLAKE3 hash of a file's bytes.
pub type Hash = [u8; 32];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    File(File),
    Folder {
        access: Access,
    },
    Link(#[serde(with = "raw_path")] PathBuf),
    /// A pipe, a socket or a device.
    Special,
    /// It is left out on purpose, so nothing is known about it.
    Skipped,
    Ref(Box<Ref>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub mode: u32,
    pub user: u32,
    pub group: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub access: Access,
    pub stamp: Stamp,
    pub content: Content,
    pub has_other_names: bool,
    /// It was written so shortly before it was read that another write could have the same stamp.
    pub is_recent: bool,
}

/// What tells, without reading a file, that it has not changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub modified_ns: i64,
    /// When the inode last changed. Unlike the time of modification, no program can set it back.
    pub changed_ns: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Hashed(Hash),
    Unsaved(Gap),
}

/// Why a file's bytes are not in the store.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Gap {
    NotYet,
    TooLarge,
    NoRoom,
    Unreadable,
}

/// A branch, a tag, a stash or `HEAD`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ref {
    /// An object's id, or `ref: ` and the name of another ref.
    pub value: String,
    /// For `HEAD` this is its commit, for a branch the worktree that has it checked out, and for a
    /// stash its message.
    pub note: String,
    /// How many stashes are older than this one.
    pub depth: usize,
}

impl Gap {
    /// Completes "… was not saved, because".
    pub fn cause(self) -> &'static str {
        match self {
            Self::NotYet => "there was no time to copy it",
            Self::TooLarge => "it is larger than max_file_mb",
            Self::NoRoom => "the disk or the store (max_store_mb) is full",
            Self::Unreadable => "it could not be read",
        }
    }
}

impl Stamp {
    /// What stays the same when a file is renamed, linked or given another mode.
    pub fn ignoring_metadata(self) -> Self {
        Self { changed_ns: 0, ..self }
    }
}

impl File {
    pub fn hash(&self) -> Option<&Hash> {
        match &self.content {
            Content::Hashed(hash) => Some(hash),
            Content::Unsaved(_) => None,
        }
    }

    pub fn gap(&self) -> Option<Gap> {
        match self.content {
            Content::Hashed(_) => None,
            Content::Unsaved(gap) => Some(gap),
        }
    }

    pub fn has_same_bytes_as(&self, other: &Self) -> bool {
        match (self.hash(), other.hash()) {
            (Some(own), Some(others)) => own == others,
            _ => self.stamp == other.stamp,
        }
    }
}

impl State {
    pub fn as_file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub fn as_ref(&self) -> Option<&Ref> {
        if let Self::Ref(reference) = self { Some(reference) } else { None }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }
}

/// Whether a person would call these the same. `None` is a path with nothing at it.
pub fn is_same(one: Option<&State>, other: Option<&State>) -> bool {
    match (one, other) {
        (Some(State::File(one)), Some(State::File(other))) => {
            one.access.mode == other.access.mode && one.has_same_bytes_as(other)
        }
        (Some(State::Folder { access: one }), Some(State::Folder { access: other })) => {
            one.mode == other.mode
        }
        (Some(State::Ref(one)), Some(State::Ref(other))) => one.value == other.value,
        _ => one == other,
    }
}

pub fn is_folder(state: Option<&State>) -> bool {
    state.is_some_and(State::is_folder)
}
