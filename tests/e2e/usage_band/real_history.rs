//! The history of real Claude Code and Codex sessions, against what their APIs sent.

use std::fs;

use harness::history::reported;
use harness::{OpenAi, Reply, Run, Sandbox, workspace};
use serde_json::json;

/// Returns the requests, input, output, cache reads and two kinds of cache write, over all days.
fn counted(sandbox: &Sandbox) -> [u64; 6] {
    let totals = reported(&sandbox.keel("usage-band", &["report", "daily", "--json"]).run().json());
    std::array::from_fn(|field| totals.values().map(|row| row[field]).sum())
}

#[test]
fn claude_code_with_a_subagent_a_resume_and_a_fork() {
    let sandbox = Sandbox::new();
    let agent = json!({
        "description": "Look",
        "prompt": "LOOK",
        "subagent_type": "Explore",
        "run_in_background": false,
    });
    let calls = Reply::tool("Agent", agent).and_tool("Bash", json!({"command": "echo 1"}));
    sandbox.api.on("START", [calls.context(20_000), Reply::text("Done.").context(21_000)]);
    sandbox.api.on("LOOK", [Reply::bash("ls").context(7_000), Reply::text("Seen.").context(8_000)]);
    for arguments in
        [&["START"][..], &["--continue", "Again"], &["--continue", "--fork-session", "Fork"]]
    {
        sandbox.claude(&["-p"]).args(arguments).run().ok();
    }
    let usages = sandbox.api.usages();
    let sent = |field: &str| usages.iter().map(|usage| usage[field].as_u64().unwrap()).sum();
    let input = sent("input_tokens");
    let output = sent("output_tokens");
    let read = sent("cache_read_input_tokens");
    let written = sent("cache_creation_input_tokens");
    assert_eq!(usages.len(), 6);
    assert_eq!(counted(&sandbox), [6, input, output, read, written, 0]);
    let why = sandbox.keel("usage-band", &["why", "--json"]).run().json();
    assert_eq!(why["subagents"][1]["name"], "Explore");
    assert_eq!(why["subagents"][1]["requests"], 2);
    let sessions = why["sessions"].as_array().unwrap();
    let requests: Vec<_> = sessions.iter().map(|session| &session["requests"]).collect();
    assert_eq!(requests, [5, 1]);
}

#[test]
fn codex_with_a_resume_a_fork_and_an_archive() {
    let sandbox = Sandbox::new();
    let model = OpenAi::calling("exec_command", &json!({"cmd": "echo 1"}));
    model.serve_codex(&sandbox);
    let codex = |arguments: &[&str]| {
        sandbox
            .command(workspace::codex().unwrap())
            .args(["exec", "--skip-git-repo-check"])
            .args(arguments)
            .run()
            .ok()
    };
    codex(&["Start"]);
    assert_eq!(counted(&sandbox), [2, 700 * 3, 50 * 3, 300 * 3, 0, 0]);
    let sessions = sandbox.keel("usage-band", &["report", "session", "--json"]).run().json();
    let thread = sessions["rows"][0]["session"].as_str().unwrap();
    codex(&["resume", thread, "Again"]);
    codex(&["fork", thread, "Fork"]);
    let all = [4, 700 * 10, 50 * 10, 300 * 10, 0, 0];
    assert_eq!(counted(&sandbox), all);

    fs::rename(sandbox.home.join(".codex/sessions"), sandbox.home.join(".codex/archived_sessions"))
        .unwrap();
    assert_eq!(counted(&sandbox), all);
}

#[test]
fn the_slash_command_opens_a_pane_and_asks_the_model_nothing() {
    let sandbox = Sandbox::with_plugins(&["usage-band"]);
    sandbox.api.on("HELLO", [Reply::text("Hi.").limits(23.0, 61.0)]);
    let mut terminal = sandbox.terminal(160);
    terminal.say("HELLO");
    terminal.wait_for("77% left");
    terminal.say("/usage-why");
    terminal.wait_for("Claude 5h window 23% used");
    terminal.wait_for("this one app");
    terminal.click("Show 7d");
    terminal.wait_for("Claude 7d window 61% used");
    terminal.press("\x1b");
    terminal.wait_until_gone("Claude 7d window");

    assert!(sandbox.claude(&["-p", "/usage-why 7d"]).run().ok().contains("A local estimate"));
    assert_eq!(sandbox.api.requests().len(), 1);
}
