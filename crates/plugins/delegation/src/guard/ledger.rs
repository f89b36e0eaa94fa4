//! The subagents that started lately, across all sessions.

use base::state::{Document, StateFile};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::usage::Scope;
use crate::Context;
use crate::options::{Options, minutes};

const FILE: &str = "ledger.json";
/// Spawns are kept for at least this long, because another session may have a longer window.
const MIN_RETENTION: SignedDuration = SignedDuration::from_hours(1);
/// How far in the future a spawn may lie, since a parallel hook can have read the clock later.
/// A spawn beyond this dates from before the clock was set back.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(1);
/// Refusals this close together are taken for the parallel calls of one message.
const ONE_BURST: SignedDuration = SignedDuration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Cheap,
    Premium,
    Workflow,
}

/// An agent that was admitted.
#[derive(Serialize, Deserialize)]
pub struct Spawn {
    pub at: Timestamp,
    pub kind: Kind,
    pub session: String,
    /// The call that started it. A workflow's agent has an empty id.
    pub tool_use_id: String,
}

/// A time for which the user has turned the caps off.
#[derive(Serialize, Deserialize)]
pub struct Lift {
    pub until: Timestamp,
    pub session: String,
}

/// What the person is told about only once for several subagents.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Move,
    Refusal,
    Usage,
}

/// A time for which a session's person is not told the same thing again.
#[derive(Serialize, Deserialize)]
struct Quiet {
    until: Timestamp,
    session: String,
    topic: Topic,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub spawns: Vec<Spawn>,
    pub lifts: Vec<Lift>,
    #[serde(default)]
    quiet: Vec<Quiet>,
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
    /// The wait for a slot. It is `None` if a slot is free, or if the cap is 0.
    pub next_slot_seconds: Option<i64>,
}

/// How all the caps stand for one session.
#[derive(Serialize)]
pub struct Status {
    pub window_minutes: u32,
    pub scope: Scope,
    pub all: Budget,
    pub premium: Budget,
    pub workflow: Budget,
    pub lifted_for_seconds: Option<i64>,
}

impl Spawn {
    /// Returns `None` if the spawn is outside the `window` that ends at `now`.
    fn age_within(&self, window: SignedDuration, now: Timestamp) -> Option<SignedDuration> {
        let age = now.duration_since(self.at);
        if (-CLOCK_SLACK..window).contains(&age) { Some(age) } else { None }
    }
}

impl Ledger {
    /// The ledger stays locked until it is saved or dropped, so counting and recording are one
    /// step.
    pub fn open(context: &Context) -> Document<Self> {
        let mut ledger = context.state.edit::<Self>(FILE);
        ledger.forget_expired(&context.options, context.machine.now);
        ledger
    }

    fn forget_expired(&mut self, options: &Options, now: Timestamp) {
        let retention = minutes(options.window_minutes).max(MIN_RETENTION);
        self.spawns.retain(|spawn| spawn.age_within(retention, now).is_some());
        self.lifts.retain(|lift| lift.until > now);
        let longest = retention + CLOCK_SLACK;
        self.quiet.retain(|quiet| quiet.until > now && quiet.until.duration_since(now) <= longest);
    }

    /// Returns true if the person has not been told of `topic` lately, and notes that now they are.
    pub fn is_news(&mut self, context: &Context, session: &str, topic: Topic) -> bool {
        if self.quiet.iter().any(|quiet| quiet.topic == topic && quiet.session == session) {
            return false;
        }
        let length = match topic {
            Topic::Move => minutes(context.options.window_minutes),
            Topic::Refusal | Topic::Usage => ONE_BURST,
        };
        let until = context.machine.now + length;
        self.quiet.push(Quiet { until, session: session.to_owned(), topic });
        true
    }

    pub fn forget_call(&mut self, tool_use_id: &str) {
        // An empty id would match every agent of a workflow.
        if !tool_use_id.is_empty() {
            self.spawns.retain(|spawn| spawn.tool_use_id != tool_use_id);
        }
    }

    /// Ends every lift that applies to `session`.
    pub fn end_lifts(&mut self, scope: Scope, session: &str) {
        self.lifts.retain(|lift| !scope.shares_caps(session, &lift.session));
    }

    pub fn status(&self, options: &Options, scope: Scope, now: Timestamp, session: &str) -> Status {
        let window = minutes(options.window_minutes);
        let applies = |other: &str| scope.shares_caps(session, other);
        let lifts = self.lifts.iter().filter(|lift| lift.until > now && applies(&lift.session));
        let lifted_for_seconds = lifts.map(|lift| lift.until.duration_since(now).as_secs()).max();

        let budget = |kinds: &[Kind], cap| {
            let counted = self
                .spawns
                .iter()
                .filter(|spawn| kinds.contains(&spawn.kind) && applies(&spawn.session));
            let ages: Vec<_> = counted.filter_map(|spawn| spawn.age_within(window, now)).collect();
            match cap {
                Some(cap) if lifted_for_seconds.is_none() => Budget::enforced(ages, cap, window),
                _ => Budget::open(ages.len(), cap),
            }
        };
        Status {
            window_minutes: options.window_minutes,
            scope,
            all: budget(&[Kind::Cheap, Kind::Premium], Some(options.cap)),
            premium: budget(&[Kind::Premium], Some(options.premium_cap)),
            workflow: budget(&[Kind::Workflow], options.workflow_cap),
            lifted_for_seconds,
        }
    }
}

impl Budget {
    fn open(used: usize, cap: Option<u32>) -> Self {
        Self { used, cap, is_full: false, next_slot_seconds: None }
    }

    /// `ages` are those of the spawns in the window.
    fn enforced(mut ages: Vec<SignedDuration>, cap: u32, window: SignedDuration) -> Self {
        let slots = cap as usize;
        if ages.len() < slots {
            return Self::open(ages.len(), Some(cap));
        }
        let next_slot_seconds = if slots == 0 {
            None
        } else {
            // A lift can leave more spawns than slots, so the oldest one's leaving may not be
            // enough. A slot opens when only the newest `slots - 1` remain.
            ages.sort_unstable();
            Some((window - ages[slots - 1]).as_secs_f64().ceil() as i64)
        };
        Self { used: ages.len(), cap: Some(cap), is_full: true, next_slot_seconds }
    }

    /// Compares two full budgets. One whose cap is 0 never opens.
    pub fn opens_after(&self, other: &Self) -> bool {
        self.next_slot_seconds.unwrap_or(i64::MAX) > other.next_slot_seconds.unwrap_or(i64::MAX)
    }
}

impl Status {
    pub fn read(context: &Context, session: &str) -> Self {
        let ledger: Ledger = context.state.read(FILE);
        let scope = Scope::read(context, session);
        ledger.status(&context.options, scope, context.machine.now, session)
    }

    /// How the caps stand for the session that last started an agent.
    pub fn of_latest_session(context: &Context) -> Self {
        let ledger: Ledger = context.state.read(FILE);
        let latest = ledger.spawns.last().map_or("", |spawn| &spawn.session);
        Self::read(context, latest)
    }

    pub fn is_lifted(&self) -> bool {
        self.lifted_for_seconds.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn spawn(kind: Kind, seconds_ago: i64) -> Spawn {
        let at = NOW - SignedDuration::from_secs(seconds_ago);
        Spawn { at, kind, session: "a".into(), tool_use_id: String::new() }
    }

    /// A ledger of session `a`'s cheap subagents.
    fn started(seconds_ago: &[i64]) -> Ledger {
        let spawns = seconds_ago.iter().map(|&age| spawn(Kind::Cheap, age)).collect();
        Ledger { spawns, ..Ledger::default() }
    }

    fn lift(seconds_left: i64) -> Lift {
        Lift { until: NOW + SignedDuration::from_secs(seconds_left), session: "a".into() }
    }

    /// The window is the default one, of 600 seconds.
    fn capped_at(cap: u32) -> Options {
        Options { cap, ..Options::default() }
    }

    fn total(ledger: &Ledger, cap: u32) -> Budget {
        ledger.status(&capped_at(cap), Scope::Session, NOW, "a").all
    }

    #[test]
    fn a_spawn_counts_until_the_window_has_passed() {
        assert_eq!(total(&started(&[0, 599]), 4).used, 2);
        assert_eq!(total(&started(&[600, 601]), 4).used, 0);
    }

    #[test]
    fn a_spawn_from_the_future_counts_only_within_the_slack() {
        assert_eq!(total(&started(&[-60]), 4).used, 1);
        assert_eq!(total(&started(&[-61]), 4).used, 0);
    }

    #[test]
    fn a_full_cap_opens_when_its_oldest_spawn_leaves() {
        let ledger = started(&[100, 400]);
        let full = total(&ledger, 2);
        assert!(full.is_full);
        assert_eq!(full.next_slot_seconds, Some(200));
        let open = total(&ledger, 3);
        assert!(!open.is_full);
        assert_eq!(open.next_slot_seconds, None);
    }

    #[test]
    fn over_the_cap_the_wait_lasts_until_a_slot_is_really_free() {
        assert_eq!(total(&started(&[500, 100, 400, 200]), 2).next_slot_seconds, Some(400));
    }

    #[test]
    fn a_wait_is_rounded_up() {
        let later = NOW + SignedDuration::from_millis(900);
        let status = started(&[599]).status(&capped_at(1), Scope::Session, later, "a");
        assert_eq!(status.all.next_slot_seconds, Some(1));
    }

    #[test]
    fn a_cap_of_zero_never_opens() {
        let budget = total(&Ledger::default(), 0);
        assert!(budget.is_full);
        assert_eq!(budget.next_slot_seconds, None);
    }

    #[test]
    fn premium_subagents_count_in_the_total_and_workflow_agents_do_not() {
        let mut ledger = started(&[1]);
        ledger.spawns.push(spawn(Kind::Premium, 1));
        ledger.spawns.extend((0..9).map(|age| spawn(Kind::Workflow, age)));
        let status = ledger.status(&Options::default(), Scope::Session, NOW, "a");
        assert_eq!([status.all.used, status.premium.used, status.workflow.used], [2, 1, 9]);
        assert!(!status.workflow.is_full);
    }

    #[test]
    fn a_lift_opens_the_caps_until_it_ends() {
        let mut ledger = started(&[1]);
        ledger.lifts.push(lift(90));
        let during = ledger.status(&capped_at(1), Scope::Session, NOW, "a");
        assert_eq!(during.lifted_for_seconds, Some(90));
        assert!(!during.all.is_full);
        let after =
            ledger.status(&capped_at(1), Scope::Session, NOW + SignedDuration::from_secs(90), "a");
        assert!(after.all.is_full && !after.is_lifted());
    }

    #[test]
    fn the_scope_decides_whether_sessions_share_spawns_and_lifts() {
        let mut ledger = started(&[1]);
        ledger.lifts.push(lift(90));
        let shared = ledger.status(&Options::default(), Scope::Machine, NOW, "b");
        assert!(shared.all.used == 1 && shared.is_lifted());
        let own = ledger.status(&Options::default(), Scope::Session, NOW, "b");
        assert!(own.all.used == 0 && !own.is_lifted());

        ledger.end_lifts(Scope::Session, "b");
        assert_eq!(ledger.lifts.len(), 1);
        ledger.end_lifts(Scope::Machine, "b");
        assert!(ledger.lifts.is_empty());
    }

    #[test]
    fn spawns_are_kept_for_an_hour_or_for_a_longer_window() {
        let mut ledger = started(&[3_599, 3_600, 7_200]);
        ledger.lifts = vec![lift(0), lift(1)];
        ledger.forget_expired(&Options { window_minutes: 120, ..Options::default() }, NOW);
        assert_eq!(ledger.spawns.len(), 2);
        assert_eq!(ledger.lifts.len(), 1);
        ledger.forget_expired(&Options::default(), NOW);
        assert_eq!(ledger.spawns.len(), 1);
    }

    #[test]
    fn only_the_named_call_is_forgotten() {
        let mut ledger = started(&[1, 2]);
        ledger.spawns[0].tool_use_id = "call".into();
        ledger.forget_call("");
        assert_eq!(ledger.spawns.len(), 2);
        ledger.forget_call("call");
        assert_eq!(ledger.spawns.len(), 1);
        assert_eq!(ledger.spawns[0].tool_use_id, "");
    }
}
