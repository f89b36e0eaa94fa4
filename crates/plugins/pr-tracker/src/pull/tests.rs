use serde_json::{Value, json};

use super::*;

/// An open pull request whose head is `new`, with these fields changed.
pub fn pull(changes: Value) -> Pull {
    let mut fields = json!({
        "url": "https://github.com/acme/app/pull/7", "title": "Fix the login", "state": "OPEN",
        "isDraft": false, "author": {"login": "dev"}, "headRefOid": "new",
        "mergeable": "MERGEABLE", "mergeStateStatus": "CLEAN", "reviewDecision": "",
        "reviewRequests": [], "reviews": [], "statusCheckRollup": [],
    });
    for (name, value) in changes.as_object().unwrap() {
        fields[name] = value.clone();
    }
    Pull::from_json(fields.to_string().as_bytes()).unwrap()
}

fn at(minute: usize) -> String {
    format!("2027-01-05T10:{minute:02}:00Z")
}

/// Each review is its author, its state and its commit.
pub fn reviews(list: &[(&str, &str, &str)]) -> Value {
    let review = |(minute, (login, state, commit)): (usize, &(&str, &str, &str))| {
        json!({
            "author": {"login": login}, "state": state, "commit": {"oid": commit},
            "submittedAt": at(minute), "body": format!("Said at {minute}."),
        })
    };
    list.iter().enumerate().map(review).collect()
}

pub fn run(name: &str, conclusion: &str, minutes: [usize; 2]) -> Value {
    let never = "0001-01-01T00:00:00Z".to_owned();
    let [start, end] = if conclusion.is_empty() { [never.clone(), never] } else { minutes.map(at) };
    json!({
        "name": name, "workflowName": "CI", "conclusion": conclusion, "startedAt": start,
        "completedAt": end, "detailsUrl": format!("https://ci.test/{name}"),
    })
}

#[test]
fn each_reviewer_is_judged_by_their_own_latest_word() {
    let objects = ("ann", "CHANGES_REQUESTED", "old");
    let cases: [(&[_], _); 9] = [
        (&[objects, ("bo", "APPROVED", "new")], Verdict::ChangesRequested),
        (&[objects, ("ann", "COMMENTED", "new")], Verdict::ChangesRequested),
        (&[objects, ("ann", "PENDING", "new")], Verdict::ChangesRequested),
        (&[objects, ("ann", "APPROVED", "new")], Verdict::ReadyToMerge),
        (&[("ann", "APPROVED", "old"), objects], Verdict::ChangesRequested),
        (&[objects, ("ann", "DISMISSED", "old")], Verdict::NoReview),
        (&[("dev", "COMMENTED", "new")], Verdict::NoReview),
        (&[("bo", "COMMENTED", "new")], Verdict::Commented),
        (&[("", "CHANGES_REQUESTED", "")], Verdict::ChangesRequested),
    ];
    for (list, verdict) in cases {
        assert_eq!(pull(json!({"reviews": reviews(list)})).verdict(), verdict, "{list:?}");
    }
}

#[test]
fn nothing_is_ready_while_anything_stands_in_its_way() {
    let approved = reviews(&[("ann", "APPROVED", "new")]);
    let obstacles = [
        ("mergeStateStatus", json!("BLOCKED")),
        ("mergeStateStatus", json!("BEHIND")),
        ("mergeStateStatus", json!("UNKNOWN")),
        ("mergeable", json!("CONFLICTING")),
        ("reviewDecision", json!("REVIEW_REQUIRED")),
        ("statusCheckRollup", json!([run("test", "", [0, 0])])),
        ("statusCheckRollup", json!([{"context": "ci/x", "state": "ERROR"}])),
    ];
    for (field, value) in obstacles {
        let verdict = pull(json!({"reviews": approved, field: value})).verdict();
        assert_eq!(verdict, Verdict::Approved, "{field}");
    }
    assert_eq!(pull(json!({"reviews": approved, "isDraft": true})).verdict(), Verdict::Draft);

    let passed = json!([run("test", "SUCCESS", [0, 1])]);
    assert_eq!(pull(json!({"statusCheckRollup": passed})).verdict(), Verdict::ReadyToMerge);
    let team = json!([{"name": "Core", "slug": "acme/core"}]);
    let awaiting = pull(json!({"statusCheckRollup": passed, "reviewRequests": team}));
    assert_eq!((awaiting.verdict(), &*awaiting.awaited[0]), (Verdict::AwaitingReview, "acme/core"));
}

#[test]
fn a_run_replaces_an_earlier_one_but_not_its_twin() {
    let failures = |runs: [Value; 2]| {
        pull(json!({"statusCheckRollup": runs})).checks_that(Outcome::Failed).len()
    };
    let failed = || run("test", "FAILURE", [0, 5]);
    assert_eq!(failures([run("test", "SUCCESS", [6, 9]), failed()]), 0);
    assert_eq!(failures([failed(), run("test", "", [0, 0])]), 0);
    assert_eq!(failures([run("test", "CANCELLED", [0, 5]), run("test", "SUCCESS", [4, 9])]), 0);
    assert_eq!(failures([failed(), run("test", "SUCCESS", [1, 9])]), 1);
    assert_eq!(failures([failed(), run("test", "SKIPPED", [6, 6])]), 1);
    assert_eq!(failures([failed(), run("lint", "SUCCESS", [6, 9])]), 1);
}
