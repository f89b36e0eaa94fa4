//! What the index holds about a note.

use std::path::PathBuf;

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
}

impl Summary {
    pub fn is_decision(&self) -> bool {
        matches!(self.kind.as_str(), "feedback" | "project")
    }
}

/// How strongly a note is about a term, from 0 to 1.
#[derive(Debug, Clone, Copy)]
pub struct Posting {
    /// The note's position in the index.
    pub note: u32,
    /// The strength from the note's name, description and body, without its cues.
    pub strength: f32,
    pub strength_with_cues: f32,
}

/// Returns the term under which the notes that bind a file of this name are indexed.
pub fn bind_term(path: &str) -> u64 {
    let file_name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    stable_hash(format!("@{file_name}").as_bytes())
}
