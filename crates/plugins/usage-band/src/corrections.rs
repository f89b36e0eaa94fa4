//! Two figures that Claude Code gives a mod before it knows better.

use std::collections::BTreeMap;

use base::state::StateFile;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::session::{CeilingSource, Session};

/// Where each model compacted in its latest session.
#[derive(Default, Serialize, Deserialize)]
struct Ceilings(BTreeMap<String, u64>);

impl StateFile for Ceilings {
    const VERSION: u32 = 1;
}

/// The server's compaction point arrives with the first reply, and can be a third of the default
/// that is reported until then. So the last one seen is shown, or else none.
pub fn recall_ceiling(context: &Context, session: &mut Session) {
    let Some(fill) = &mut session.context else { return };
    if fill.source == CeilingSource::Person {
        return;
    }
    let Some(model) = &session.model else { return };
    let Some(ceiling) = fill.ceiling else { return };
    let mut ceilings = context.state.edit::<Ceilings>("ceilings.json");
    let has_had_reply = session.limits.cache.is_some();
    if has_had_reply {
        ceilings.0.insert(model.clone(), ceiling);
        context.tolerate(ceilings.save());
    } else if fill.source == CeilingSource::ModelDefault {
        fill.ceiling = ceilings.0.get(model).map(|&known| known.min(ceiling));
    }
}

/// The cache's expiry, and the model whose request set it.
pub type CacheOwner = Option<(Timestamp, String)>;

/// Each model has its own cache, but the old model's is still reported as warm after a switch.
pub fn notice_model_switch(owner: &mut CacheOwner, session: &mut Session) {
    let Some(model) = &session.model else { return };
    let Some(expiry) = session.limits.cache.and_then(|cache| cache.expires_at()) else { return };
    match owner {
        Some((known_expiry, known_model)) if *known_expiry == expiry => {
            session.is_cache_for_another_model = known_model != model
        }
        _ => *owner = Some((expiry, model.clone())),
    }
}
