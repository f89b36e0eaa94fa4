//! smartzone's level in usage-band's row.

use harness::{Reply, Run, Sandbox, Terminal, samples};
use serde_json::json;

use super::session::ask;

#[test]
fn the_band_and_the_warning_agree_on_a_share_of_the_window() {
    let sandbox = Sandbox::with_plugins(&["smartzone", "usage-band"]);
    sandbox.configure("smartzone", &json!({"threshold": "10%"}));
    let mut terminal = sandbox.terminal(160);
    ask(&sandbox, &mut terminal, "FIRST", 82_000);
    terminal.wait_for("ctx 82k/");
    ask(&sandbox, &mut terminal, "SECOND", 104_000);
    terminal.wait_for("ctx 104k! past 100k");
    assert!(!terminal.words().contains("[smart-zone]"));
    let amber = terminal.colour_of("104k!");
    ask(&sandbox, &mut terminal, "THIRD", 151_000);
    terminal.wait_for("Context 104k, past 100k.");
    terminal.wait_for("ctx 151k!! far past 100k");
    assert_ne!(terminal.colour_of("151k!!"), amber);

    terminal.say("/clear");
    terminal.wait_until_gone("far past");
    ask(&sandbox, &mut terminal, "FOURTH", 130_000);
    terminal.wait_for("ctx 130k! well past 100k");
}

#[test]
fn the_band_follows_a_warning_in_mid_turn() {
    let mut sandbox = Sandbox::with_plugins(&["smartzone", "usage-band"]);
    sandbox.set("SMARTZONE_TOKENS", "50k");
    let wait = "until [ -e stop ]; do sleep 0.2; done";
    let calls = ["sleep 0.5", wait].map(|command| Reply::bash(command).context(131_000));
    sandbox.api.on("LONG", calls);
    let mut terminal = Terminal::open(
        &sandbox.claude(&["--permission-mode", "manual", "--allowedTools", "Bash"]),
        160,
    );
    terminal.say("LONG");
    terminal.wait_for("Context 131k, far past 50k.");
    terminal.wait_for("ctx 131k!! far past 50k");
    sandbox.write("app/stop", "");
}

#[test]
fn the_band_has_no_level_while_smartzone_is_off() {
    let sandbox = Sandbox::with_plugins(&["smartzone", "usage-band"]);
    sandbox.configure("smartzone", &json!({"enabled": "false"}));
    let mut terminal = sandbox.terminal(160);
    ask(&sandbox, &mut terminal, "FIRST", 131_000);
    terminal.wait_for("ctx 131k/");
}

#[test]
fn a_level_lasts_only_while_smartzone_is_at_work_in_that_session() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CLAUDE_PID", "1");
    sandbox.write("transcript.jsonl", samples::reply_line(82_210));
    sandbox.hook("smartzone", "PostToolBatch", json!({"session_id": "long"}));
    let has_level = |session, process| {
        let mut command = sandbox.keel("usage-band", &["statusline"]);
        command.env("CLAUDE_PID", process);
        command.feed(samples::status_line(session, 10.0).to_string()).ok().contains("past 75k")
    };
    assert!(has_level("long", "1"));
    assert!(!has_level("other", "1"));
    assert!(!has_level("long", "2"));
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["pluginConfigs"] = json!({"smartzone@keel": {"options": {"enabled": false}}});
    });
    assert!(!has_level("long", "1"));
}
