//! `usage-band statusline` and `usage-band doctor`.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use harness::{Run, Sandbox, eventually, samples, workspace};
use insta::assert_snapshot;
use serde_json::{Value, json};

fn sandbox() -> Sandbox {
    // A sample's countdowns hold for only 30 seconds, so the build must be over before one is made.
    workspace::binary("usage-band");
    let mut sandbox = Sandbox::new();
    sandbox.set("NO_COLOR", "1");
    let options =
        json!({"segments": "5h,7d,codex,context,cache,cost,next", "next_file": "~/next.json"});
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["pluginConfigs"]["usage-band@keel"]["options"] = options
    });
    sandbox
        .write("next.json", "\u{feff}{\"next_date\": \"Friday\",\r\n\"next_text\": \"Demo\"}\r\n");
    sandbox
}

fn status_line(sandbox: &Sandbox, payload: &Value) -> String {
    sandbox.keel("usage-band", &["statusline"]).feed(payload.to_string()).ok()
}

#[test]
fn the_status_line_uses_the_payloads_own_context_percentage() {
    assert_snapshot!(status_line(&sandbox(), &samples::status_line("s", 23.5)), @"5h ■■■■□ 76% left (resets 1h59m) · 7d ■■■□□ 59% left (resets 3d11h) │ ctx 82k 79% left │ cache 59m │ ~$1.25 │ Friday Demo");
}

#[test]
fn the_status_line_fits_the_terminal_and_has_colour() {
    let mut sandbox = sandbox();
    sandbox.set("COLUMNS", "40");
    assert_eq!(
        status_line(&sandbox, &samples::status_line("s", 23.5)),
        "5h 76% left · 7d 59% │ ctx 82k 79%\n"
    );
    sandbox.set("NO_COLOR", "");
    assert!(status_line(&sandbox, &samples::status_line("s", 23.5)).contains("\x1b[32m 76%"));
}

#[test]
fn a_wrongly_typed_field_costs_only_its_own_segment() {
    let sandbox = sandbox();
    let mut payload = samples::status_line("s", 23.5);
    payload["rate_limits"]["five_hour"]["used_percentage"] = "lots".into();
    payload["cost"] = json!([[]]);
    payload["prompt_cache"] = Value::Null;
    assert_snapshot!(status_line(&sandbox, &payload), @"5h – · 7d ■■■□□ 59% left (resets 3d11h) │ ctx 82k 79% left │ Friday Demo");
}

#[test]
fn input_that_is_not_a_payload_is_an_error() {
    let ran = sandbox().keel("usage-band", &["statusline"]).feed("hello");
    assert_eq!(ran.code, Some(1));
    assert_snapshot!(ran.stderr, @"usage-band: expected Claude Code's status-line JSON on stdin: expected value at line 1 column 1");
}

#[test]
fn broken_files_cost_only_their_own_segments_and_doctor_names_them() {
    let sandbox = sandbox();
    sandbox.write("next.json", "{\"next_date\": ");
    sandbox.write(".codex/archived_sessions/rollout-a.jsonl.zst", "not zstd");
    sandbox.write(".claude/keel/limits.json", "\0\0\0");
    assert_snapshot!(status_line(&sandbox, &samples::status_line("s", 23.5)), @"5h ■■■■□ 76% left (resets 1h59m) · 7d ■■■□□ 59% left (resets 3d11h) │ ctx 82k 79% left │ cache 59m │ ~$1.25");

    let doctor = sandbox.keel("usage-band", &["doctor"]).run();
    assert_eq!(doctor.code, Some(1));
    let printed = doctor.stdout.replace(sandbox.home.to_str().unwrap(), "~");
    let (_first_line, rest) = printed.split_once('\n').unwrap();
    assert_snapshot!(rest, @r#"

    Settings
      enabled             true (default)
      segments            5h,7d,codex,context,cache,cost,next (plugin option)
      show                left (default)
      amber_at            30 (default)
      red_at              10 (default)
      toasts              true (default)
      pause_at            none (default)
      session_budget      none (default)
      daily_budget        none (default)
      ask_before_rebuild  none (default)
      ascii               false (default)
      clock               12h (default)
      next_file           ~/next.json (plugin option)
      history             true (default)
      prices_file         none (default)

    Checks
      ok       state: ~/.claude/keel/usage-band
      ok       doubles: none
      ok       PATH: no other program shadows ours
      ok       Claude limits: last read <1m ago
      ok       sharing: works
      PROBLEM  Codex limits: cannot read ~/.codex/archived_sessions/rollout-a.jsonl.zst: its compressed data is damaged or cut short
               Make the file readable, or move it out of Codex's folder.
      ok       history: on, with 0 requests in ~/.claude/keel/usage-band/ledger.sqlite
      ok       prices: built in, of 2027-01-02
      PROBLEM  next event: cannot read the next event in ~/next.json: EOF while parsing a value at line 1 column 14
               Write it as {"next_date": "2027-03-04", "next_text": "Demo"}, or clear next_file.

    Recent faults
      <1m ago  cannot read the next event in ~/next.json: EOF while parsing a value at line 1 column 14
      <1m ago  cannot read ~/.codex/archived_sessions/rollout-a.jsonl.zst: its compressed data is damaged or cut short
    "#);
}

#[test]
fn with_nowhere_to_keep_state_the_row_is_whole() {
    let sandbox = sandbox();
    sandbox.write(".claude/keel", "");
    sandbox.write(".codex/sessions/rollout-a.jsonl", samples::codex_limits(12.0, 40.0));
    let row = status_line(&sandbox, &samples::status_line("s", 23.5));
    assert!(row.contains("76% left") && row.contains("88% left"), "{row}");
    let doctor = sandbox.keel("usage-band", &["doctor"]).run();
    assert!(doctor.stdout.contains("PROBLEM  state: cannot write"));
}

#[test]
fn the_background_sweep_finds_a_resumed_log_in_a_long_history() {
    let mut sandbox = sandbox();
    sandbox.set("CODEX_HOME", sandbox.home.join("elsewhere"));
    let log = |index: u64| format!("elsewhere/sessions/2026/01/01/rollout-{index}.jsonl");
    for index in 0..50 {
        let file =
            File::open(sandbox.write(log(index), samples::codex_limits(12.0, 40.0))).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(60 * index)).unwrap();
    }
    assert!(status_line(&sandbox, &json!({})).contains("88% left"));

    sandbox.write(log(49), samples::codex_limits(55.0, 40.0));
    sandbox.edit_json(".claude/keel/usage-band/codex.json", |index| {
        index["data"]["swept_at"] = "2020-01-01T00:00:00Z".into()
    });
    eventually("the new reading shows", || status_line(&sandbox, &json!({})).contains("45% left"));
    assert!(!fs::exists(sandbox.home.join(".claude/keel/usage-band/faults.json")).unwrap());
}
