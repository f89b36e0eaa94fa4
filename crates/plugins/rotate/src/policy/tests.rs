use std::collections::BTreeMap;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

const NOW: Millis = 1_800_000_000_000;
const HOUR: Millis = 60 * MINUTE;

/// The 5-hour window resets after `hours`, which tells profiles apart as real reset times do.
fn reading(five_hour: f64, seven_day: f64, hours: Millis) -> Reading {
    let window = |used_percentage, left| {
        Some(Window { used_percentage, resets_at: (NOW + left * HOUR) / 1_000 })
    };
    Reading {
        ts: NOW,
        five_hour: window(five_hour, hours),
        seven_day: window(seven_day, 50 + hours),
    }
}

struct Scene {
    seen: Observation,
    ledger: Ledger,
    logins: Logins,
}

/// Profile `a` is active with these percentages used, and `others` are the readings of `b` and `c`.
fn scene((five_hour, seven_day): (f64, f64), others: [Option<Reading>; 2]) -> Scene {
    let mut profiles = BTreeMap::new();
    for (name, known) in ["b", "c"].into_iter().zip(others) {
        if let Some(known) = known {
            profiles.insert(name.to_owned(), known);
        }
    }
    let logins = Logins {
        profiles: ["a", "b", "c"].map(String::from).into(),
        active: "a".into(),
        account: Some("A".into()),
        changed_at: 0,
    };
    Scene {
        seen: Observation { reading: reading(five_hour, seven_day, 3), account: Some("A".into()) },
        ledger: Ledger { profiles, ..Ledger::default() },
        logins,
    }
}

impl Scene {
    fn run(self) -> (Decision, Ledger) {
        decide(&self.seen, self.ledger, &self.logins, &Options::default(), NOW)
    }

    fn outcome(self) -> String {
        match self.run().0 {
            Decision::Stay(reason) => reason.into(),
            Decision::Cooling { until } => format!("cooling for {} min", (until - NOW) / MINUTE),
            Decision::Capped { until } => format!("capped for {} h", (until - NOW) / HOUR),
            Decision::Switch { to, is_gamble: true } => format!("try {to}"),
            Decision::Switch { to, is_gamble: false } => format!("use {to}"),
        }
    }
}

#[test]
fn the_destination_has_the_most_headroom_and_gambles_need_a_reason() {
    let at = |five_hour, seven_day| Some(reading(five_hour, seven_day, 1));
    let cases = [
        ((94.9, 10.0), [at(0.0, 0.0), None], "no window"),
        ((95.0, 10.0), [at(5.0, 85.0), at(40.0, 30.0)], "use c"),
        ((96.0, 10.0), [Some(reading(99.0, 10.0, -1)), at(20.0, 20.0)], "use b"),
        ((10.0, 96.0), [None, at(20.0, 20.0)], "use c"),
        ((10.0, 96.0), [None, None], "no other login"),
        ((10.0, 100.0), [at(0.0, 97.0), None], "try c"),
        ((96.0, 10.0), [at(94.0, 0.0), None], "try c"),
        (
            (96.0, 10.0),
            [Some(Reading { ts: NOW - EXPIRY, ..reading(0.0, 0.0, 1) }), at(99.0, 0.0)],
            "try b",
        ),
        (
            (96.0, 10.0),
            [Some(Reading { seven_day: None, ..reading(0.0, 0.0, 1) }), at(50.0, 0.0)],
            "use c",
        ),
        ((96.0, 10.0), [at(94.0, 0.0), at(99.0, 0.0)], "capped for 1 h"),
        ((100.0, 10.0), [at(94.0, 0.0), at(99.0, 0.0)], "use b"),
        ((100.0, 10.0), [at(99.0, 99.0), at(0.0, 100.0)], "capped for 3 h"),
    ];
    for (current, others, expected) in cases {
        let outcome = scene(current, others).outcome();
        assert!(outcome.starts_with(expected), "{current:?} {others:?}: {outcome}");
    }
}

#[test]
fn each_rail_stops_a_switch() {
    type Change = fn(&mut Scene);
    let cases: [(Change, &str); 13] = [
        (|_| (), "use b"),
        (|scene| scene.seen.reading = reading(99.0, 10.0, -1), "no window"),
        (|scene| scene.seen.reading.ts -= 7 * HOUR, "old"),
        (|scene| scene.seen.reading.ts += 2 * MINUTE, "future"),
        (|scene| scene.seen.account = Some("B".into()), "another account's"),
        (|scene| scene.ledger.quiet_until = NOW + MINUTE, "spans"),
        (|scene| scene.logins.changed_at = NOW + 1, "spans"),
        (|scene| scene.ledger.active = Some("b".into()), "spans"),
        (|scene| scene.ledger.stamp.at_ms = NOW - 14 * MINUTE, "cooldown"),
        (|scene| scene.ledger.stamp = Stamp::failure(NOW - MINUTE), "cooldown"),
        (|scene| scene.ledger.stamp = Stamp::failure(NOW - 3 * MINUTE), "use b"),
        (|scene| scene.ledger.is_chosen_hot = true, "you chose"),
        (
            |scene| {
                scene.ledger.previous = Some("c".into());
                scene.ledger.profiles.insert("c".into(), scene.seen.reading);
            },
            "former login's",
        ),
    ];
    for (change, expected) in cases {
        let mut scene = scene((96.0, 10.0), [Some(reading(0.0, 0.0, 1)), None]);
        change(&mut scene);
        let outcome = scene.outcome();
        assert!(outcome.contains(expected), "{expected}: {outcome}");
    }
}

#[test]
fn only_a_fresh_reading_is_recorded_and_staying_costs_no_cooldown() {
    let mut stale = scene((50.0, 10.0), [None, None]);
    stale.seen.reading.ts -= 6 * MINUTE;
    assert!(stale.run().1.profiles.is_empty());
    let (_, ledger) = scene((10.0, 96.0), [None, None]).run();
    assert_eq!(ledger.profiles["a"], reading(10.0, 96.0, 3));
    assert_eq!(ledger.stamp, Stamp::default());
    let looks = |percent, later| {
        deserves_a_look(&reading(percent, 0.0, 3), &ledger, &Options::default(), NOW + later)
    };
    assert!(!looks(50.0, MINUTE));
    assert!(looks(50.0, 2 * MINUTE));
    assert!(looks(96.0, 0));
}

#[test]
fn waits_run_from_the_switch_and_readings_are_matched_to_their_login() {
    let healthy = || [Some(reading(0.0, 0.0, 1)), None];
    for (minutes_ago, expected) in [(120, "use b"), (5, "cooling for 10 min")] {
        let mut late = scene((100.0, 10.0), healthy());
        late.ledger.active = Some("b".into());
        late.logins.changed_at = NOW - minutes_ago * MINUTE;
        assert_eq!(late.outcome(), expected);
    }

    let mut idle = scene((96.0, 10.0), healthy());
    idle.ledger.profiles.insert("a".into(), reading(5.0, 5.0, 2));
    idle.ledger.profiles.insert("c".into(), idle.seen.reading);
    assert!(idle.outcome().contains("former login's"));

    let only_five_hour = |percent| Reading { seven_day: None, ..reading(percent, 0.0, 1) };
    let mut partial = scene((96.0, 0.0), [Some(only_five_hour(94.0)), Some(only_five_hour(5.0))]);
    partial.seen.reading.seven_day = None;
    assert_eq!(partial.outcome(), "use c");
}

/// The true state of a simulated account.
#[derive(Clone, Copy)]
struct Account {
    five_hour: Window,
    seven_day: Window,
    /// When the windows that were hot as the account was left will have reset.
    left_hot_until: Millis,
}

impl Account {
    fn unused() -> Self {
        let window = Window { used_percentage: 0.0, resets_at: 0 };
        Self { five_hour: window, seven_day: window, left_hot_until: 0 }
    }

    /// `cost` is in percent of the 5-hour window.
    fn spend(&mut self, cost: f64, now: Millis) {
        let charge = |window: &mut Window, length: Millis, cost: f64| {
            if window.resets_at * 1_000 <= now {
                *window = Window { used_percentage: 0.0, resets_at: (now + length) / 1_000 };
            }
            window.used_percentage = (window.used_percentage + cost).min(EXHAUSTED);
        };
        charge(&mut self.five_hour, 5 * HOUR, cost);
        charge(&mut self.seven_day, 7 * 24 * HOUR, cost * 0.06);
    }

    fn is_hot(&self, now: Millis) -> bool {
        self.five_hour.used(now) >= 95.0 || self.seven_day.used(now) >= 95.0
    }
}

/// Three sessions share four accounts for four weeks. An idle session repeats its last figures.
/// Returns the number of switches.
fn simulate(seed: u8) -> usize {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let options = Options::default();
    let mut accounts = [Account::unused(); 4];
    let mut sessions = [Reading::default(); 3];
    let mut ledger = Ledger::default();
    let mut logins = Logins {
        profiles: (0..accounts.len()).map(|index| index.to_string()).collect(),
        active: "0".into(),
        ..Logins::default()
    };
    let mut switches = 0;
    for now in (0..28 * 24 * 60).map(|minute| NOW + minute * MINUTE) {
        let account = &mut accounts[logins.active.parse::<usize>().unwrap()];
        let session = &mut sessions[random.random_range(0..3)];
        if random.random_bool(0.5) {
            account.spend(random.random_range(0.0..3.0), now);
            session.five_hour = Some(account.five_hour);
            session.seven_day = Some(account.seven_day);
        }
        let seen = Observation { reading: Reading { ts: now, ..*session }, account: None };
        let (decision, learnt) = decide(&seen, ledger, &logins, &options, now);
        ledger = learnt;
        let Decision::Switch { to, .. } = decision else { continue };

        assert!(account.is_hot(now), "seed {seed} left a healthy account");
        let hot = seen.reading.windows().filter(|window| window.used(now) >= 95.0);
        account.left_hot_until = hot.map(|window| window.resets_at * 1_000).max().unwrap();
        let next = &accounts[to.parse::<usize>().unwrap()];
        assert!(next.left_hot_until <= now, "seed {seed} landed on a known cap");
        assert!(now - logins.changed_at >= 15 * MINUTE, "seed {seed} switched in the cooldown");

        ledger.arrive(&to, now);
        logins.active = to;
        logins.changed_at = now;
        switches += 1;
    }
    switches
}

#[test]
fn weeks_of_work_never_ping_pong_or_land_on_a_known_cap() {
    for seed in 0..20 {
        let switches = simulate(seed);
        assert!(switches > 50, "seed {seed}: {switches}");
    }
}
