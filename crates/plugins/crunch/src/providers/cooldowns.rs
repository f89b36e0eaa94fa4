//! Which providers asked to be left alone. This is kept on disk, so that a shell loop learns too.

use std::collections::BTreeMap;

use base::state::{StateDir, StateFile, file_name_for};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Provider;

const FILE: &str = "cooldowns.json";

/// When each cooldown ends, under the id of its provider.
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

/// Returns `None` when the provider is not cooling down.
pub fn remaining(state: &StateDir, provider: &Provider) -> Option<SignedDuration> {
    let cooldowns = state.read::<Cooldowns>(FILE);
    let wait = cooldowns.0.get(&id(provider))?.duration_since(Timestamp::now());
    if wait.is_positive() { Some(wait) } else { None }
}

pub fn start(state: &StateDir, provider: &Provider, length: SignedDuration) -> anyhow::Result<()> {
    let mut cooldowns = state.edit::<Cooldowns>(FILE);
    let now = Timestamp::now();
    cooldowns.0.retain(|_, until| *until > now);
    cooldowns.0.insert(id(provider), now + length);
    cooldowns.save()
}
