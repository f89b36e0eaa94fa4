//! The handoffs that are on their way to a new session.

use std::path::PathBuf;

use anyhow::Result;
use base::state::{Document, StateFile};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::document::Saved;
use super::{Place, process_id};
use crate::Context;

const FILE: &str = "offers.json";
/// How long new sessions are told of a handoff.
pub const MENTION_FOR: SignedDuration = SignedDuration::from_hours(24);
/// How long a handoff waits for its writer to be cleared.
const WAIT_FOR_CLEAR: SignedDuration = SignedDuration::from_hours(30 * 24);
/// The new session starts straight after the old one ends.
const SUCCESSION_TIME: SignedDuration = SignedDuration::from_secs(60);
const MAX_OFFERS: usize = 100;

/// The offers, newest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Offers(pub Vec<Offer>);

impl StateFile for Offers {
    const VERSION: u32 = 1;
}

impl Offers {
    pub fn read(context: &Context) -> Self {
        context.state.read(FILE)
    }

    pub fn edit(context: &Context) -> Document<Self> {
        context.state.edit(FILE)
    }
}

/// A saved handoff, and how far it has come on its way to a new session.
#[derive(Clone, Serialize, Deserialize)]
pub struct Offer {
    pub path: PathBuf,
    pub title: String,
    pub place: Place,
    pub written_at: Timestamp,
    /// The session that saved the handoff, or `None` if it was saved outside Claude Code.
    writer: Option<String>,
    pub stage: Stage,
    /// The person wants no more mention of it. The writer's successor still loads it.
    #[serde(default)]
    pub is_dismissed: bool,
    /// The writer's transcript, which is known once the writer has been cleared.
    #[serde(default)]
    pub transcript: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// The writer has not been cleared yet.
    Waiting,
    /// The writer was cleared. `/clear` gives the session a new id, so only the process links it
    /// to its successor.
    Cleared { process: Option<String>, at: Timestamp },
    /// The session with this id has been given the handoff.
    Loaded { by: String },
}

pub fn add(context: &Context, place: Place, saved: &Saved) -> Result<()> {
    let writer = context.machine.session_id().map(str::to_owned);
    let mut offers = Offers::edit(context);
    offers.0.retain(|offer| {
        let is_superseded = writer.is_some() && offer.writer == writer && offer.place == place;
        let lifetime = if offer.stage == Stage::Waiting { WAIT_FOR_CLEAR } else { MENTION_FOR };
        !is_superseded && offer.age(context) < lifetime
    });
    let offer = Offer {
        path: saved.path.clone(),
        title: saved.title.clone(),
        place,
        written_at: context.machine.now,
        writer,
        stage: Stage::Waiting,
        is_dismissed: false,
        transcript: None,
    };
    offers.0.insert(0, offer);
    offers.0.truncate(MAX_OFFERS);
    offers.save()
}

impl Offer {
    pub fn age(&self, context: &Context) -> SignedDuration {
        context.machine.now.duration_since(self.written_at)
    }

    pub fn was_written_by(&self, session: &str) -> bool {
        self.writer.as_deref() == Some(session)
    }

    pub fn was_just_cleared(&self, context: &Context) -> bool {
        let Stage::Cleared { process, at } = &self.stage else { return false };
        *process == process_id(context) && context.machine.now.duration_since(*at) < SUCCESSION_TIME
    }

    pub fn may_load_in(&self, here: &Place) -> bool {
        // Outside git there is no root to find, and the model may have moved into a subfolder.
        let is_in_subfolder = !self.place.is_worktree && self.place.root.starts_with(&here.root);
        self.place == *here || is_in_subfolder
    }

    /// Whether it is here for this session to pick up.
    pub fn is_waiting_for(&self, session: &str, here: &Place) -> bool {
        let is_taken = matches!(self.stage, Stage::Loaded { .. });
        if is_taken || self.is_dismissed || self.was_written_by(session) {
            return false;
        }
        self.place == *here && self.path.exists()
    }
}
