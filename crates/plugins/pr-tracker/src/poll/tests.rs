use serde_json::{Value, json};

use super::*;
use crate::pull::tests::{pull, reviews, run};

/// Reads whenever it is due, and returns the seconds that were waited after each reading.
fn waits(poll: &mut Poll, outcome: &Result<Pull, Failure>, count: usize) -> Vec<i64> {
    let read = |_| {
        let now = poll.due_at;
        assert!(poll.is_due(now));
        poll.record(outcome.clone(), now);
        poll.due_at.duration_since(now).as_secs()
    };
    (0..count).map(read).collect()
}

#[test]
fn readings_thin_out_until_something_changes() {
    let mut poll = Poll::default();
    let quiet = Ok(pull(json!({})));
    assert_eq!(waits(&mut poll, &quiet, 8), [5, 10, 20, 40, 80, 160, 300, 300]);
    let running = Ok(pull(json!({"statusCheckRollup": [run("test", "", [0, 0])]})));
    assert_eq!(waits(&mut poll, &running, 6), [5, 10, 20, 40, 60, 60]);
    poll.hasten(poll.read_at);
    assert!(poll.is_due(poll.read_at));
    assert_eq!(waits(&mut poll, &running, 2), [5, 10]);
    assert_eq!(waits(&mut poll, &Err(Failure::Offline), 5), [30, 60, 120, 240, 300]);
    assert!(poll.is_old(poll.read_at) && poll.pull.is_some());
}

#[test]
fn a_push_does_not_cut_the_wait_after_a_rate_limit() {
    let mut poll = Poll::default();
    assert_eq!(waits(&mut poll, &Err(Failure::RateLimited), 5), [300, 600, 1200, 1800, 1800]);
    let now = poll.due_at - SHORTEST_WAIT;
    poll.hasten(now);
    assert!(!poll.is_due(now));
}

#[test]
fn an_ended_pull_request_leaves_before_it_would_be_read_again() {
    let mut poll = Poll::default();
    waits(&mut poll, &Ok(pull(json!({"state": "MERGED"}))), 1);
    assert!(!poll.is_over(poll.read_at + SignedDuration::from_mins(1)));
    assert!(poll.is_over(poll.due_at - SignedDuration::from_mins(1)));
}

#[test]
fn a_killed_reading_and_a_clock_put_back_do_not_stop_the_readings() {
    let now = Timestamp::UNIX_EPOCH + SignedDuration::from_hours(100);
    let poll = Poll { reading_since: Some(now), ..Poll::default() };
    assert!(!poll.is_due(now + SHORTEST_WAIT) && poll.is_due(now + LONGEST_READING));
    assert!(Poll { due_at: now, ..Poll::default() }.is_due(Timestamp::UNIX_EPOCH));
}

#[test]
fn each_change_that_needs_the_author_is_told_once() {
    let mut poll = Poll::default();
    let mut told = |fields: Value| {
        poll.record(Ok(pull(fields)), Timestamp::UNIX_EPOCH);
        poll.news.take_untold().join("; ")
    };
    let lint = run("lint", "FAILURE", [0, 1]);
    assert_eq!(told(json!({"statusCheckRollup": [lint]})), "");
    let both = json!({"statusCheckRollup": [lint, run("test", "TIMED_OUT", [0, 9])]});
    assert_eq!(told(both.clone()), "test failed");
    assert_eq!(told(both), "");
    assert_eq!(
        told(json!({"statusCheckRollup": [run("lint", "FAILURE", [10, 11])]})),
        "lint failed"
    );

    let approved = reviews(&[("ann", "APPROVED", "new"), ("dev", "COMMENTED", "new")]);
    assert_eq!(told(json!({"reviews": approved, "headRefOid": "newer"})), "ann approved");
    let mut ready = json!({
        "reviews": approved, "headRefOid": "newer",
        "statusCheckRollup": [run("lint", "SUCCESS", [12, 13])],
    });
    assert_eq!(told(ready.clone()), "ready to merge");
    for status in ["UNKNOWN", "CLEAN"] {
        ready["mergeStateStatus"] = status.into();
        assert_eq!(told(ready.clone()), "");
    }
}

#[test]
fn a_push_during_a_reading_is_followed_by_another() {
    let began = Timestamp::UNIX_EPOCH + SHORTEST_WAIT;
    let mut poll = Poll { reading_since: Some(began), ..Poll::default() };
    let now = began + SHORTEST_WAIT;
    poll.hasten(now);
    poll.record(Ok(pull(json!({}))), now);
    assert!(poll.is_due(now));
}
