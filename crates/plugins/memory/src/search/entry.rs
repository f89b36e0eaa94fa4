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
    pub note: u32,
    pub strength: f32,
    pub strength_with_cues: f32,
}

/// The term under which the notes that bind a file of this name are indexed.
pub fn bind_term(path: &str) -> u64 {
    stable_hash(format!("@{}", path.rsplit(['/', '\\']).next().unwrap_or(path)).as_bytes())
}
