//! Which providers asked to be left alone. On disk, so that a shell loop learns too.

use std::collections::BTreeMap;

use base::state::{StateDir, StateFile, file_name_for};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Provider;

const FILE: &str = "cooldowns.json";

#[derive(Default, Serialize, Deserialize)]
struct Cooldowns(BTreeMap<String, Timestamp>);

impl StateFile for Cooldowns {
    const VERSION: u32 = 1;
}

/// Another model or another key has its own limits.
fn id(provider: &Provider) -> String {
    file_name_for(&format!(
        "{:?}",
        (&provider.name, &provider.base, &provider.model, &provider.key)
    ))
}

pub fn remaining(state: &StateDir, provider: &Provider) -> Option<SignedDuration> {
    Some(state.read::<Cooldowns>(FILE).0.get(&id(provider))?.duration_since(Timestamp::now()))
        .filter(|wait| wait.is_positive())
}

pub fn start(state: &StateDir, provider: &Provider, length: SignedDuration) -> anyhow::Result<()> {
    let (mut cooldowns, now) = (state.edit::<Cooldowns>(FILE), Timestamp::now());
    cooldowns.0.retain(|_, until| *until > now);
    cooldowns.0.insert(id(provider), now + length);
    cooldowns.save()
}
