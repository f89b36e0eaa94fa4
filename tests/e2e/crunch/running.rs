//! Trying a job, following it, and running it again.

use harness::{Run, Sandbox};
use serde_json::json;

use super::bulk::shouting;
use super::{Provider, crunch};

fn numbered_rows(count: usize) -> String {
    (0..count).map(|row| format!("row {row}\n")).collect()
}

#[test]
fn a_dry_run_foretells_the_job_and_sends_nothing() {
    let mut sandbox = Sandbox::new();
    let provider = shouting().acting_as(&mut sandbox, "MISTRAL");
    sandbox.write("app/rows.txt", format!("DB_PASS=hunter22\n{}", numbered_rows(119)));
    let job = |more: &[&str]| crunch(&sandbox, &["Shout.", "--each", "rows.txt"]).args(more).run();
    assert_eq!(
        job(&["--dry-run"]).ok(),
        "Rows: 120, reused: 0\nRequests: 3, if none fails\n\
         Provider: mistral: mistral-small-latest\nInstruction:\n  Shout.\n\
         First row, as it would be sent:\n  DB_PASS=[REDACTED:credential]\nNothing was sent.\n"
    );
    let text = crunch(&sandbox, &["Shout.", "rows.txt", "--dry-run"]).run().ok();
    assert!(text.starts_with("Requests: 1,") && !text.contains("hunter22"), "{text}");
    assert!(provider.bodies().is_empty());

    assert_eq!(job(&["--limit", "20"]).ok().lines().count(), 20);
    assert!(job(&["--dry-run"]).ok().starts_with("Rows: 120, reused: 20\nRequests: 2,"));
    assert!(job(&[]).stderr.contains("reused: 20, requests: 2"));
}

#[test]
fn a_long_job_says_a_few_lines_and_counts_each_label() {
    let mut sandbox = Sandbox::new();
    let _provider = shouting().acting_as(&mut sandbox, "CLOUDFLARE");
    let ran = crunch(&sandbox, &["Shout.", "--each", "-"]).feed(numbered_rows(5_000));
    assert!(ran.stderr.contains("requests: 100") && ran.stderr.lines().count() <= 5, "{ran:?}");

    sandbox.write("app/labels.txt", "\u{feff}bug\r\n\r\nidea\r\nother\r\n");
    let ran = crunch(&sandbox, &["--labels", "labels.txt", "--each", "-"]).feed("bug\nidea\nbug\n");
    assert!(ran.stderr.ends_with(". Labels: bug: 2, idea: 1, other: 0\n"), "{ran:?}");
}

#[test]
fn a_schemas_fields_become_columns() {
    let mut sandbox = Sandbox::new();
    let _provider = Provider::saying(r#"{"urgent": true, "team": "billing"}"#)
        .acting_as(&mut sandbox, "CLOUDFLARE");
    sandbox.write("app/t.csv", "body\nRefund\n");
    let schema = json!({"properties": {"team": {}, "urgent": {}}}).to_string();
    let mut command = crunch(&sandbox, &["--each", "t.csv", "--schema", &schema]);
    assert_eq!(command.run().ok(), "body,team,urgent,error\nRefund,billing,true,\n");
    assert!(
        command.args(["--result-column", "facts"]).run().ok().starts_with("body,facts,error\n")
    );
}

#[test]
fn saved_answers_are_not_reused_once_the_model_has_changed() {
    let mut sandbox = Sandbox::new();
    let provider = shouting().acting_as(&mut sandbox, "MISTRAL");
    for (model, requests) in [("small", 1), ("small", 1), ("large", 2), ("small", 2)] {
        sandbox.set("CRUNCH_MISTRAL_MODEL", model);
        crunch(&sandbox, &["Shout.", "--each", "-"]).feed("a\nb\n").ok();
        assert_eq!(provider.bodies().len(), requests, "{model}");
    }
}
