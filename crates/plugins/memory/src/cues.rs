//! The cues that a model has written. They are kept apart from the notes, by each note's content.

use std::collections::BTreeMap;

use base::file::FileStamp;
use base::state::{Document, StateDir, StateFile, file_name_for, stable_hash};
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::store::{Note, Places};

#[derive(Default, Serialize, Deserialize)]
pub struct WrittenCues(pub BTreeMap<String, String>);

impl StateFile for WrittenCues {
    const VERSION: u32 = 1;
}

pub fn folder(context: &Context) -> StateDir {
    context.state.child("cues")
}

pub fn file_name(places: &Places) -> String {
    file_name_for(&format!("{:?} {:?}", places.local, places.team))
}

/// The rest of the frontmatter is left out, so that a new bind or date costs no new cues.
pub fn key_of(note: &Note) -> String {
    file_name_for(&[note.name(), note.description(), note.body()].join("\n"))
}

impl WrittenCues {
    pub fn read(context: &Context, places: &Places) -> Self {
        folder(context).read(&file_name(places))
    }

    pub fn edit(context: &Context, places: &Places) -> Document<Self> {
        folder(context).edit(&file_name(places))
    }

    /// A number that changes whenever cues are written.
    pub fn fingerprint(context: &Context, places: &Places) -> u64 {
        match FileStamp::of(&folder(context).path().join(file_name(places))) {
            Some(stamp) => stable_hash(&stamp.modified.as_nanosecond().to_le_bytes()) ^ stamp.len,
            None => 0,
        }
    }

    /// A note's own cues, or else those written for it. A model may have found none to write.
    pub fn of<'a>(&'a self, note: &'a Note) -> Option<&'a str> {
        if note.has_cues() { Some(note.front.get("cues")) } else { self.under(&key_of(note)) }
    }

    /// The cues that were written for the note with this [`key_of`].
    pub fn under(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }
}
