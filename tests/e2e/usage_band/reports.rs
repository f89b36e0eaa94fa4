//! Reports on logs that are awkward to count, and the reports on titles, windows and accounts.

use std::fs;

use harness::{Reply, Run, Sandbox};
use insta::assert_snapshot;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

fn reply(id: &str, time: &str, input: u32, cwd: &str) -> Value {
    let usage = json!({"input_tokens": input, "output_tokens": 10});
    let message =
        json!({"id": id, "model": "claude-sonnet-4-6", "stop_reason": "end_turn", "usage": usage});
    json!({"type": "assistant", "cwd": cwd, "timestamp": time, "message": message})
}

fn write_log(sandbox: &Sandbox, path: &str, lines: &[Value]) {
    sandbox.write(path, lines.iter().map(|line| format!("{line}\n")).collect::<String>());
}

/// Returns one field of each row of a report.
fn column(sandbox: &Sandbox, arguments: &str, field: &str) -> Value {
    let mut command = sandbox.keel("usage-band", &["report", "--json"]);
    let report = command.args(arguments.split(' ')).run().json();
    report["rows"].as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn replies_that_a_relay_gave_one_id_each_count_once() {
    for growth in [0, 100] {
        let sandbox = Sandbox::new();
        let session = |hour: u32| {
            let mut lines = Vec::new();
            for minute in 0..5 {
                let line = |second| {
                    let time = format!("2027-01-02T0{hour}:0{minute}:0{second}Z");
                    reply("relay", &time, 1_000 + growth * minute, "/w")
                };
                lines.extend([json!({"type": "user"}), line(1), line(2)]);
            }
            lines
        };
        write_log(&sandbox, ".claude/projects/-w/a.jsonl", &session(1));
        write_log(&sandbox, ".claude/projects/-w/b.jsonl", &session(2)[..8]);
        assert_eq!(column(&sandbox, "model", "requests"), json!([8]));
        write_log(&sandbox, ".claude/projects/-w/b.jsonl", &session(2));
        write_log(&sandbox, ".claude/projects/-w/resumed.jsonl", &session(1));
        assert_eq!(column(&sandbox, "model", "requests"), json!([10]), "{growth}");
    }
}

#[test]
fn a_project_on_windows_is_one_whatever_its_spelling_or_its_subagents_folder() {
    let sandbox = Sandbox::new();
    let logs = [("a", r"D:\shop"), ("b", r"d:\Shop"), ("c/subagents/agent-1", r"D:\shop\web")];
    for (name, cwd) in logs {
        let line = reply(name, "2027-01-02T10:00:00Z", 1, cwd);
        write_log(&sandbox, &format!(".claude/projects/d--shop/{name}.jsonl"), &[line]);
    }
    assert_eq!(column(&sandbox, "project", "project"), json!([r"D:\shop"]));
    for name in ["shop", r"d:\SHOP", "D:/"] {
        assert_eq!(column(&sandbox, &format!("project --project {name}"), "requests"), json!([3]));
    }
}

#[test]
fn a_session_goes_by_its_title_which_the_ledger_does_not_keep() {
    let sandbox = Sandbox::new();
    let call = json!([{"type": "tool_use", "id": "t", "name": "Read"}]);
    let result = json!([{"type": "tool_result", "tool_use_id": "t", "content": "x".repeat(8_000)}]);
    let mut first = reply("one", "2027-01-02T10:20:00Z", 1_000, "/w");
    first["message"]["content"] = call;
    let lines = [
        first,
        json!({"type": "ai-title", "aiTitle": "Fix the a/b test"}),
        json!({"type": "user", "message": {"content": result}}),
        reply("two", "2027-01-02T16:30:00Z", 3_000, "/w"),
    ];
    write_log(&sandbox, ".claude/projects/-w/aaaaaaaa-1.jsonl", &lines);
    let run = |arguments: &str| {
        let mut command = sandbox.keel("usage-band", &[]);
        command.args(arguments.split(' ')).env("TZ", "UTC").env("COLUMNS", "72").run()
    };
    let pages = ["report session --breakdown", "report blocks", "session FIX"];
    assert_snapshot!(pages.map(|page| run(page).ok()).join("\n"), @"
    Session                      Requests  Tokens   Cost
    2027-01-02 Fix the a/b test         2      4k  $0.01  ████████████
      claude-sonnet-4-6                 2      4k  $0.01
    Total                               2      4k  $0.01
    Cost is the API-price equivalent, at prices of 2027-01-02. A subscription is not billed this.
    `usage-band session TITLE` shows one, by its title or its id.

    Window                   Requests  Output  Tokens    Cost
    2027-01-02 10:00-15:00~         1      10      1k  <$0.01  ████▎
    2027-01-02 16:00-21:00~         1      10      3k   $0.01  ████████████
    Total                           2      20      4k   $0.01
    Cost is the API-price equivalent, at prices of 2027-01-02. A subscription is not billed this.
    ~ marks a window that is taken to start on the hour of its first request.

    Fix the a/b test aaaaaaaa-1
    /w, 2027-01-02 10:20 to 2027-01-02 16:30
    2 requests, 4k tokens, $0.01, largest context 3k

    Models
    claude-sonnet-4-6  100%  ████████████  $0.01  4k

    Subagents
    main conversation  100%  ████████████  $0.01  4k

    Cache rebuilds
    none

    Tool results  Tokens                Results  Largest
    Read              2k  ████████████        1       2k
    These went into the main conversation. Tokens are estimated from length.
    ");
    assert!(run("session other").stderr.contains("no title has it"));

    let ledger = fs::read(sandbox.home.join(".claude/keel/usage-band/ledger.sqlite")).unwrap();
    assert!(!String::from_utf8_lossy(&ledger).contains("Fix the"));
    fs::remove_dir_all(sandbox.home.join(".claude/projects")).unwrap();
    assert!(run("session").ok().contains("since the log is gone"));
}

#[test]
fn since_takes_a_span() {
    let sandbox = Sandbox::new();
    let line = |hours: i64| {
        let time = Timestamp::now() - SignedDuration::from_hours(hours);
        reply(&hours.to_string(), &time.to_string(), 1, "/w")
    };
    write_log(&sandbox, ".claude/projects/-w/a.jsonl", &[1, 30, 5 * 24, 8 * 24].map(line));
    for (since, requests) in [("2h", 1), ("3d", 2), ("7d", 3), ("2W", 4)] {
        assert_eq!(
            column(&sandbox, &format!("model --since {since}"), "requests"),
            json!([requests])
        );
    }
}

#[test]
fn several_config_folders_are_read_together_and_keep_their_own_ledgers() {
    let mut sandbox = Sandbox::new();
    for name in ["work", "play"] {
        let lines = [name, "copied"].map(|id| reply(id, "2027-01-02T10:00:00Z", 1, "/w"));
        write_log(&sandbox, &format!("{name}/projects/-w/{name}.jsonl"), &lines);
    }
    let mut requests_in = |list: &str| {
        sandbox.set("CLAUDE_CONFIG_DIR", list);
        let requests = column(&sandbox, "model", "requests");
        // From here on, only its ledger knows of the second folder's requests.
        let _ = fs::remove_dir_all(sandbox.home.join("play/projects"));
        requests
    };
    assert_eq!(
        ["~/play", "~/work, ~/play", "~/work"].map(&mut requests_in),
        [2, 3, 2].map(|n| json!([n]))
    );
    assert!(!sandbox.home.join("work, ~").exists());
}

#[test]
fn accounts_and_their_windows_are_kept_apart() {
    let sandbox = Sandbox::with_plugins(&["usage-band"]);
    sandbox.api.on("HELLO", [Reply::text("Hi.").limits(20.0, 10.0)]);
    sandbox.claude(&["-p", "HELLO"]).run().ok();
    sandbox.edit_json(".claude.json", |state| {
        state["oauthAccount"] = json!({"accountUuid": "2", "emailAddress": "other@example.com"});
    });
    sandbox.claude(&["-p", "HELLO", "--continue"]).run().ok();
    sandbox.claude(&["-p", "HELLO"]).run().ok();
    let both = json!(["dev@example.com", "other@example.com"]);
    assert_eq!(column(&sandbox, "account", "account"), both);
    assert_eq!(column(&sandbox, "account", "requests"), json!([1, 2]));
    assert_eq!(column(&sandbox, "model --account DEV", "requests"), json!([1]));
    assert_eq!(column(&sandbox, "windows", "account"), both);
    assert_eq!(column(&sandbox, "windows", "is_estimate"), json!([false, false]));
    assert_eq!(sandbox.keel("usage-band", &["why", "--json"]).run().json()["total"]["requests"], 2);
}

#[test]
fn claude_codes_own_title_is_found() {
    let sandbox = Sandbox::new();
    sandbox.claude(&["-p", "HELLO", "--name", "My own name"]).run().ok();
    assert_eq!(column(&sandbox, "session", "title"), json!(["My own name"]));
}

#[test]
fn a_status_line_shows_the_model_and_the_branch_and_no_empty_context() {
    let sandbox = Sandbox::new();
    sandbox.init_repository(&sandbox.project);
    sandbox.edit_json(".claude/settings.json", |all| {
        all["pluginConfigs"]["usage-band@keel"]["options"]["segments"] =
            "model,branch,context".into()
    });
    write_log(&sandbox, "t.jsonl", &[reply("a", "2027-01-02T10:00:00Z", 120_000, "/w")]);
    let payload = json!({
        "cwd": sandbox.project,
        "model": {"id": "claude-opus-5-6"},
        "transcript_path": sandbox.home.join("t.jsonl"),
        "context_window": {"current_usage": {"input_tokens": 0}, "used_percentage": 0},
    });
    let mut command = sandbox.keel("usage-band", &["statusline"]);
    let row = command.env("NO_COLOR", "1").feed(payload.to_string()).ok();
    assert_eq!(row, "Opus 5.6 │ main │ ctx ~120k\n");
}
