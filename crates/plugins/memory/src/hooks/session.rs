//! What one conversation has already been told.

use std::collections::BTreeSet;

use anyhow::Result;
use base::state::{StateDir, StateFile, file_name_for};
use host::hook::Input;
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::store::Places;

#[derive(Default, Serialize, Deserialize)]
struct Session {
    /// The places are kept for the commands that the model runs, which are not told where the
    /// session started.
    places: Option<Places>,
    /// The key of each item that [`untold`] has let through.
    told: BTreeSet<String>,
}

impl StateFile for Session {
    const VERSION: u32 = 1;
}

fn sessions(context: &Context) -> StateDir {
    context.state.child("sessions")
}

/// Returns the items whose keys are new to this conversation, and records them as told. Each
/// subagent has a conversation of its own.
pub fn untold<T>(
    context: &Context,
    input: &Input,
    mut items: Vec<T>,
    key: impl Fn(&T) -> String,
) -> Vec<T> {
    if items.is_empty() {
        return items;
    }
    let agent = input.agent_id.as_deref().unwrap_or_default();
    let file = file_name_for(&format!("{}{agent}", input.session_id));
    let mut session = sessions(context).edit::<Session>(&file);
    items.retain(|item| session.told.insert(key(item)));
    context.tolerate(session.save());
    items
}

pub fn start(context: &Context, input: &Input, places: &Places) -> Result<()> {
    sessions(context).sweep(context.machine.now);
    let mut session = sessions(context).edit::<Session>(&file_name_for(&input.session_id));
    session.places = Some(places.clone());
    if matches!(input.cause.as_str(), "compact" | "clear") {
        session.told.clear();
    }
    session.save()
}

/// Returns the places of the session that this command was run from.
pub fn places(context: &Context) -> Option<Places> {
    let file = file_name_for(context.machine.session_id()?);
    sessions(context).read::<Session>(&file).places
}
