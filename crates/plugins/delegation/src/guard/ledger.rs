//! The subagents that started lately, across all sessions.

use base::state::{Document, StateFile};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::options::{Scope, minutes};

const FILE: &str = "ledger.json";
/// Another session may have a longer window than this one.
const KEPT_AT_LEAST: SignedDuration = SignedDuration::from_hours(1);
/// A parallel hook can have read the clock later. Beyond this, the clock was set back.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Cheap,
    Premium,
    Workflow,
}

#[derive(Serialize, Deserialize)]
pub struct Spawn {
    pub at: Timestamp,
    pub kind: Kind,
    pub session: String,
    pub tool_use_id: String,
}

#[derive(Serialize, Deserialize)]
pub struct Lift {
    pub until: Timestamp,
    pub session: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub spawns: Vec<Spawn>,
    pub lifts: Vec<Lift>,
}

impl StateFile for Ledger {
    const VERSION: u32 = 1;
}

/// How one cap stands.
#[derive(Serialize)]
pub struct Budget {
    pub used: usize,
    pub cap: Option<u32>,
    pub is_full: bool,
    /// When it is full, unless the cap is 0.
    pub next_slot_seconds: Option<i64>,
}

#[derive(Serialize)]
pub struct Status {
    pub window_minutes: u32,
    pub scope: Scope,
    pub all: Budget,
    pub premium: Budget,
    pub workflow: Budget,
    pub lifted_for_seconds: Option<i64>,
}

impl Ledger {
    /// Locked until it is saved or dropped, which makes counting and recording one step.
    pub fn open(context: &Context) -> Document<Self> {
        let (mut ledger, now) = (context.state.edit::<Self>(FILE), context.machine.now);
        let kept = minutes(context.options.window_minutes).max(KEPT_AT_LEAST);
        ledger.spawns.retain(|spawn| (-CLOCK_SLACK..kept).contains(&now.duration_since(spawn.at)));
        ledger.lifts.retain(|lift| lift.until > now);
        ledger
    }

    pub fn status(&self, context: &Context, session: &str) -> Status {
        let (options, now) = (&context.options, context.machine.now);
        let window = minutes(options.window_minutes);
        let lifts = self
            .lifts
            .iter()
            .filter(|lift| lift.until > now && shares_caps(context, session, &lift.session));
        let lifted_for_seconds = lifts.map(|lift| lift.until.duration_since(now).as_secs()).max();
        let budget = |kinds: &[Kind], cap: Option<u32>| {
            let counted = self.spawns.iter().filter(|spawn| {
                kinds.contains(&spawn.kind) && shares_caps(context, session, &spawn.session)
            });
            let mut ages: Vec<_> = counted
                .map(|spawn| now.duration_since(spawn.at))
                .filter(|age| (-CLOCK_SLACK..window).contains(age))
                .collect();
            ages.sort_unstable();
            let reached = cap
                .map(|cap| cap as usize)
                .filter(|&cap| ages.len() >= cap && lifted_for_seconds.is_none());
            // After a lift there can be more than the cap, and all those older than this one must go too.
            let blocking = reached.and_then(|cap| ages.get(cap.checked_sub(1)?));
            let next_slot_seconds = blocking.map(|age| (window - *age).as_secs_f64().ceil() as i64);
            Budget { used: ages.len(), cap, is_full: reached.is_some(), next_slot_seconds }
        };
        Status {
            window_minutes: options.window_minutes,
            scope: options.scope,
            all: budget(&[Kind::Cheap, Kind::Premium], Some(options.cap)),
            premium: budget(&[Kind::Premium], Some(options.premium_cap)),
            workflow: budget(&[Kind::Workflow], options.workflow_cap),
            lifted_for_seconds,
        }
    }
}

pub fn shares_caps(context: &Context, one: &str, other: &str) -> bool {
    context.options.scope == Scope::Machine || one == other
}

impl Status {
    pub fn read(context: &Context, session: &str) -> Self {
        context.state.read::<Ledger>(FILE).status(context, session)
    }
}
