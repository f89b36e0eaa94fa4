//! needs-you in the real Claude Code.

use std::fs;

use harness::{Reply, Run, Sandbox, Terminal, eventually};
use serde_json::{Value, json};

fn tool(name: &str, input: Value) -> Reply {
    Reply::tool(&format!("mcp__needs-you__{name}"), input)
}

fn two_items() -> Sandbox {
    let sandbox = Sandbox::with_plugins(&["needs-you"]);
    let question = tool("ask", json!({"text": "Postgres or SQLite?"}));
    let command = tool("ask", json!({"text": "Sign in to GitHub", "command": "gh auth login"}));
    let repeated = tool("ask", json!({"text": "postgres or sqlite"}));
    sandbox.api.on("PIN", [question, command, repeated, Reply::text("Over to you.")]);
    sandbox
}

#[test]
fn items_are_pinned_copied_and_done() {
    let sandbox = two_items();
    sandbox.edit_json(".claude.json", |state| state["preferredNotifChannel"] = "iterm2".into());
    let mut terminal = sandbox.terminal(100);
    terminal.say("PIN");
    terminal.wait_for("Over to you.");
    terminal.wait_for("2 items need you");
    assert!(sandbox.api.model_saw().contains("Already pinned as #1."));
    let notifications = || {
        // OSC 9 is a notification, but OSC 9;4 is a progress bar.
        let output = terminal.output();
        output.matches("\x1b]9;").count() - output.matches("\x1b]9;4;").count()
    };
    eventually("each new item is announced", || notifications() == 2);

    terminal.click("Copy ] #2");
    terminal.wait_for("Copied: !gh auth login");
    // OSC 52 sets the clipboard, to text in base 64.
    assert!(terminal.output().contains("]52;c;IWdoIGF1dGggbG9naW4="));
    terminal.click("Done ] [ Copy ] #2");
    terminal.wait_for("1 item needs you");
    terminal.click("Hide");
    terminal.wait_until_gone("Copy ]");

    sandbox.api.on(
        "SQLITE",
        [tool("resolve", json!({"id": 1})), tool("list", json!({})), Reply::text("Noted.")],
    );
    terminal.say("SQLITE");
    terminal.wait_for("Noted.");
    terminal.wait_until_gone("needs you");
    let seen = sandbox.api.model_saw();
    assert!(seen.contains("The user marked this as done: #2 Sign in to GitHub"));
    assert!(seen.contains("Nothing is open."));
}

#[test]
fn items_outlive_resume_compaction_and_clear() {
    let sandbox = two_items();
    let session = "11111111-1111-4111-8111-111111111111";
    sandbox.claude(&["-p", "PIN", "--session-id", session]).run().ok();
    let mut terminal =
        Terminal::open(&sandbox.claude(&["--resume", session, "--permission-mode", "manual"]), 100);
    terminal.wait_for("2 items need you");
    terminal.say("/compact");
    terminal.wait_for("Compacted");
    terminal.say("Go on");
    eventually("the model is reminded", || {
        sandbox.api.model_saw().contains("#2 Sign in to GitHub (command: gh auth login)")
    });

    let sessions =
        || sandbox.keel("needs-you", &["list", "--json"]).run().json()["sessions"].clone();
    let before = sessions();
    terminal.say("/clear");
    eventually("the items move", || {
        sessions()[0]["session"] != before[0]["session"] && sessions()[1].is_null()
    });
    assert_eq!(sessions()[0]["items"], before[0]["items"]);
    terminal.wait_for("2 items need you");
}

#[test]
fn a_branch_has_its_own_copy_of_the_items() {
    let sandbox = two_items();
    let mut terminal = sandbox.terminal(100);
    terminal.say("PIN");
    terminal.wait_for("Over to you.");
    terminal.say("/branch");
    let counts = || {
        let listed = sandbox.keel("needs-you", &["list", "--json"]).run().json();
        let sessions = listed["sessions"].as_array().unwrap().iter();
        sessions.map(|session| session["items"].as_array().unwrap().len()).collect::<Vec<_>>()
    };
    eventually("both sessions have them", || counts() == [2, 2]);
    terminal.click("Done ] [ Copy ] #2");
    eventually("only the branch loses one", || counts() == [1, 2]);
}

#[test]
fn the_model_is_told_why_an_item_is_refused() {
    let sandbox = Sandbox::with_plugins(&["needs-you"]);
    sandbox.api.on("BAD", [tool("ask", json!({"text": " "})), tool("resolve", json!({"id": 7}))]);
    sandbox.claude(&["-p", "BAD"]).run().ok();
    let seen = sandbox.api.model_saw();
    assert!(seen.contains("the text is blank"));
    assert!(seen.contains("no open item has that id"));
}

#[test]
fn list_shows_every_session_and_a_damaged_file_is_kept() {
    let sandbox = Sandbox::new();
    let ask = |session: &str, arguments: Value| {
        let action = json!({"use_tool": {"name": "ask", "arguments": arguments}});
        let event = json!({"session": session, "cwd": format!("/w/{session}"), "action": action});
        let request = json!({"version": 2, "event": event});
        sandbox.keel("needs-you", &["mod"]).feed(request.to_string()).ok();
    };
    let list = || sandbox.keel("needs-you", &["list"]).run();
    assert_eq!(list().ok(), "No session is waiting for you.\n");
    ask("shop", json!({"text": "Red\x1b[31m or blue?"}));
    ask("api", json!({"text": "Count them", "kind": "sql", "command": "SELECT 1\nFROM users"}));
    insta::assert_snapshot!(list().ok(), @"
    /w/shop claude --resume shop
      #1 Red[31m or blue? <1m ago

    /w/api claude --resume api
      #1 Count them <1m ago
         SELECT 1
         FROM users
    ");

    let stored = format!("{}/.claude/keel/needs-you/sessions/*.json*", sandbox.home.display());
    for file in glob::glob(&stored).unwrap() {
        fs::write(file.unwrap(), "{cut").unwrap();
    }
    ask("shop", json!({"text": "Again"}));
    let ran = list();
    assert_eq!(ran.code, Some(1));
    assert!(ran.stdout.contains("#1 Again") && ran.stderr.contains(".damaged-"), "{ran:?}");
}

#[test]
fn the_only_question_shows_in_a_short_terminal_with_the_usage_band() {
    let sandbox = Sandbox::with_plugins(&["usage-band", "needs-you"]);
    let text = "Should the orders table move to Postgres now, or stay on SQLite until the release?";
    let question = tool("ask", json!({"text": text, "command": "psql -l"}));
    sandbox.api.on("PIN", [question, Reply::text("Over to you.").limits(23.5, 61.0)]);
    let mut terminal = sandbox.terminal(80);
    terminal.reshape(80, 24);
    terminal.say("PIN");
    terminal.wait_for("76% left");
    terminal.wait_for("#1 Should the orders table");

    // A status line, a list of agents or a long prompt takes rows from the band in the same way.
    terminal.reshape(80, 16);
    terminal.wait_for("↓ 3 more");
    let screen = terminal.screen();
    assert!(screen.contains("#1 Should the orders table"), "{screen}");
    assert!(screen.contains("  on SQLite until the release?\n"), "{screen}");
}
