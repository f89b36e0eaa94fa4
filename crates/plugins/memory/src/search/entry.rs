//! What the index holds about a note.

use std::ops::{Index, IndexMut};
use std::path::{Path, PathBuf};

use base::state::stable_hash;
use serde::{Deserialize, Serialize};

use crate::binds::Bind;
use crate::store::Origin;

/// What is shown of a note.
#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub path: PathBuf,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub description: String,
    pub store: Origin,
    pub binds: Vec<Bind>,
    /// It has cues of its own, or some have been written for it.
    pub has_cues: bool,
    /// The paths and scripts that it takes to exist.
    pub relies_on: Vec<String>,
}

impl Summary {
    pub fn is_decision(&self) -> bool {
        matches!(self.kind.as_str(), "feedback" | "project")
    }
}

/// A part of a note. The same word says more about a note in its name than in its body.
#[derive(Clone, Copy)]
pub enum Field {
    Name,
    Description,
    Body,
    Cues,
}

impl Field {
    pub const ALL: [Self; 4] = [Self::Name, Self::Description, Self::Body, Self::Cues];
}

/// One number for each [`Field`].
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct PerField<T>(pub [T; Field::ALL.len()]);

/// How often each field uses one term. Beyond what a byte counts, a further use adds almost nothing.
pub type Uses = PerField<u8>;
/// How many terms each field has, repeats included.
pub type Lengths = PerField<u32>;

impl<T> Index<Field> for PerField<T> {
    type Output = T;

    fn index(&self, field: Field) -> &T {
        &self.0[field as usize]
    }
}

impl<T> IndexMut<Field> for PerField<T> {
    fn index_mut(&mut self, field: Field) -> &mut T {
        &mut self.0[field as usize]
    }
}

/// A note that has a term.
#[derive(Debug, Clone, Copy)]
pub struct Posting {
    /// The note's position in the index.
    pub note: u32,
    pub uses: Uses,
}

impl Posting {
    /// The posting for a path or a command. No prompt is matched against those, so it counts
    /// nothing but whether the name is central to the note.
    pub fn of_name(note: u32, is_central: bool) -> Self {
        let mut uses = Uses::default();
        uses[Field::Name] = is_central.into();
        Self { note, uses }
    }

    pub fn is_central(self) -> bool {
        self.uses[Field::Name] > 0
    }
}

/// Returns the term under which the notes that bind a file of this name are indexed.
pub fn bind_term(path: &str) -> u64 {
    let file_name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    stable_hash(format!("@{file_name}").as_bytes())
}

/// Returns the term under which the notes that name this command or path are indexed.
pub fn mention_term(name: &str) -> u64 {
    stable_hash(format!("${name}").as_bytes())
}

/// Returns the term under which the note at this path is indexed.
pub fn path_term(path: &Path) -> u64 {
    stable_hash(format!("={}", path.display()).as_bytes())
}
