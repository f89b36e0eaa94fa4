use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::*;

const START: i64 = 1_800_000_000;

struct World(TempDir);

impl World {
    fn signed_in_as(account: &str) -> Self {
        let world = Self(tempfile::tempdir().unwrap());
        world.sign_in(account, "personal");
        world
    }

    fn sign_in(&self, account: &str, organization: &str) {
        let json =
            json!({"oauthAccount": {"accountUuid": account, "organizationUuid": organization}});
        fs::write(self.0.path().join(".claude.json"), json.to_string()).unwrap();
    }

    fn machine(&self, now: i64, variables: &[(&str, &str)]) -> Machine {
        Machine::new(self.0.path(), Timestamp::from_second(START + now).unwrap(), variables)
    }

    /// The 5-hour `(percent used, second of the reading)` that the reporting session would show.
    fn shown(&self, now: i64, report: &Report) -> Option<(f64, i64)> {
        let (standing, saved) = share(&self.machine(now, &[]), report);
        saved.unwrap();
        let reading = standing.readings.get(&ClaudeWindow::FiveHour)?;
        Some((reading.window.used_percent, reading.at.as_second() - START))
    }
}

fn report(session: &str, used: Option<f64>, last_request: Option<i64>) -> Report {
    let limits = json!({"five_hour": {"used_percentage": used, "resets_at": START + 9_000}});
    let limits = serde_json::from_str(&limits.to_string()).unwrap();
    let cache = last_request.map(|at| {
        let cache = json!({"ttl": "1h", "expires_at": START + at + 3_600});
        serde_json::from_str(&cache.to_string()).unwrap()
    });
    Report::from_status_line(session.into(), &limits, cache)
}

fn new_session() -> Report {
    report("new", None, None)
}

#[test]
fn a_new_session_sees_the_last_response_and_its_time() {
    let world = World::signed_in_as("a");
    assert_eq!(world.shown(0, &new_session()), None);
    world.shown(10, &report("one", Some(40.0), Some(5)));
    assert_eq!(world.shown(900, &new_session()), Some((40.0, 5)));
}

#[test]
fn an_idle_session_does_not_overwrite_a_newer_response() {
    let world = World::signed_in_as("a");
    world.shown(10, &report("idle", Some(40.0), Some(5)));
    world.shown(110, &report("busy", Some(55.0), Some(100)));
    assert_eq!(world.shown(200, &report("idle", Some(40.0), Some(5))), Some((55.0, 100)));
    assert_eq!(world.shown(200, &report("first seen now", Some(30.0), Some(1))), Some((55.0, 100)));
    assert_eq!(world.shown(200, &report("just cleared", Some(40.0), None)), Some((55.0, 100)));
}

#[test]
fn an_early_reset_is_believed() {
    let world = World::signed_in_as("a");
    world.shown(10, &report("one", Some(90.0), Some(5)));
    assert_eq!(world.shown(20, &report("two", Some(2.0), Some(15))), Some((2.0, 15)));
}

#[test]
fn limits_that_a_subagent_moved_are_dated_when_seen() {
    let world = World::signed_in_as("a");
    world.shown(10, &report("one", Some(40.0), Some(5)));
    assert_eq!(world.shown(600, &report("one", Some(48.0), Some(5))), Some((48.0, 600)));
}

#[test]
fn accounts_and_organisations_are_kept_apart() {
    let world = World::signed_in_as("a");
    world.shown(10, &report("one", Some(40.0), Some(5)));
    for (account, organization) in [("bb", "personal"), ("a", "work")] {
        world.sign_in(account, organization);
        assert_eq!(world.shown(20, &new_session()), None);
    }
    world.sign_in("a", "personal");
    assert_eq!(world.shown(30, &new_session()), Some((40.0, 5)));
}

#[test]
fn a_reading_from_before_a_change_of_account_is_discarded() {
    let world = World::signed_in_as("a");
    world.shown(10, &report("one", Some(96.0), Some(5)));
    world.sign_in("bb", "personal");
    assert_eq!(world.shown(20, &report("one", Some(97.0), Some(15))), None);
    assert_eq!(world.shown(30, &report("one", Some(97.0), Some(15))), None);
    assert_eq!(world.shown(50, &report("one", Some(3.0), Some(45))), Some((3.0, 45)));
}

#[test]
fn without_an_account_nothing_is_shared() {
    let world = World(tempfile::tempdir().unwrap());
    assert_eq!(world.shown(10, &report("one", Some(40.0), Some(5))), Some((40.0, 5)));
    assert_eq!(world.shown(20, &new_session()), None);
}

#[test]
fn a_session_on_an_api_key_is_not_shown_the_subscription() {
    let world = World::signed_in_as("a");
    world.shown(10, &report("one", Some(40.0), Some(5)));
    assert_eq!(world.shown(20, &report("replied without limits", None, Some(15))), None);
    let with_key = world.machine(20, &[("ANTHROPIC_API_KEY", "dummy")]);
    let (standing, _) = share(&with_key, &new_session());
    assert_eq!(standing, Standing::default());
    fs::write(world.0.path().join(".claude/settings.json"), r#"{"apiKeyHelper": "echo dummy"}"#)
        .unwrap();
    assert_eq!(world.shown(20, &new_session()), None);
}

#[test]
fn a_clock_set_back_does_not_pin_a_reading() {
    let world = World::signed_in_as("a");
    world.shown(5_000, &report("one", Some(40.0), Some(5_000)));
    assert_eq!(world.shown(100, &report("two", Some(45.0), Some(90))), Some((45.0, 90)));
}

#[test]
fn a_damaged_account_file_leaves_the_session_its_own_figures() {
    let world = World::signed_in_as("a");
    fs::write(world.0.path().join(".claude.json"), "{\"oauthAcc").unwrap();
    let (standing, outcome) = share(&world.machine(10, &[]), &report("one", Some(40.0), Some(5)));
    assert_eq!(standing.readings.len(), 1);
    assert!(outcome.unwrap_err().to_string().contains(".claude.json"));
}

#[test]
fn the_file_stays_small() {
    let world = World(tempfile::tempdir().unwrap());
    for session in 0..200 {
        world.shown(session, &report(&session.to_string(), Some(1.0), Some(session)));
    }
    let store: Store = StateDir::shared(&world.machine(0, &[])).read(FILE);
    assert_eq!((store.sessions.len(), store.owners.len()), (MAX_SESSIONS, MAX_SESSIONS));
}

#[test]
fn one_response_without_limits_does_not_hide_them() {
    let world = World::signed_in_as("a");
    world.shown(10, &report("one", Some(40.0), Some(5)));
    assert_eq!(world.shown(20, &report("one", None, Some(15))), Some((40.0, 5)));
}
