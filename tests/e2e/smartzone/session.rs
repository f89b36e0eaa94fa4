//! smartzone in the real Claude Code.

use harness::{Marketplace, Reply, Run, Sandbox, Terminal};
use serde_json::json;

const WARNING: &str = "[smart-zone] Context is about";

pub fn ask(sandbox: &Sandbox, terminal: &mut Terminal, cue: &str, context: u64) {
    sandbox.api.on(cue, [Reply::text(&format!("Answered {cue}.")).context(context)]);
    terminal.say(cue);
    terminal.wait_for(&format!("Answered {cue}."));
}

#[test]
fn the_warning_reaches_the_model_and_the_screen_once_and_stops_after_compact() {
    let sandbox = Sandbox::with_plugins(&["smartzone"]);
    sandbox.configure("smartzone", &json!({"threshold": "80k"}));
    let mut terminal = sandbox.terminal(160);
    for cue in ["FIRST", "SECOND", "THIRD"] {
        ask(&sandbox, &mut terminal, cue, 82_210);
    }
    assert_eq!(terminal.words().matches("[smart-zone] Context 82k, past 80k.").count(), 1);
    assert_eq!(sandbox.api.model_saw().matches(WARNING).count(), 1);

    terminal.say("/compact");
    terminal.wait_for("Compacted");
    ask(&sandbox, &mut terminal, "FOURTH", 20_000);
    ask(&sandbox, &mut terminal, "FIFTH", 91_000);
    assert!(!sandbox.api.model_saw().contains(WARNING));
    ask(&sandbox, &mut terminal, "SIXTH", 91_000);
    assert!(sandbox.api.model_saw().contains("about 91k tokens"));
}

#[test]
fn wired_by_hand_it_takes_its_options_and_names_no_skill() {
    let mut sandbox = Sandbox::new();
    sandbox.prepend_to_path(harness::workspace::binary("smartzone").parent().unwrap());
    sandbox.edit_json(".claude/settings.json", |settings| {
        let hook = json!({"type": "command", "command": "smartzone hook"});
        settings["hooks"] = json!({"UserPromptSubmit": [{"hooks": [hook]}]});
        settings["pluginConfigs"] = json!({"smartzone@keel": {"options": {"threshold": 70_000}}});
    });
    let mut terminal = sandbox.terminal(160);
    for cue in ["FIRST", "SECOND"] {
        ask(&sandbox, &mut terminal, cue, 72_000);
    }
    let seen = sandbox.api.model_saw();
    assert!(seen.contains("past the 70k threshold") && !seen.contains("/smartzone:"));
}

/// The messages of each request so far, by who made it.
struct Conversations {
    main: Vec<String>,
    subagent: Vec<String>,
}

/// Only the main conversation holds the prompt `LONG`.
fn conversations(sandbox: &Sandbox) -> Conversations {
    let all = sandbox.api.requests().into_iter().map(|request| request["messages"].to_string());
    let (main, subagent) = all.partition(|text| text.contains("LONG"));
    Conversations { main, subagent }
}

#[test]
fn a_long_turn_is_warned_and_goes_on_but_its_subagent_is_not() {
    let sandbox = Sandbox::with_plugins(&["smartzone"]);
    let work = || Reply::bash("sleep 0.5").context(104_000);
    let agent = Reply::tool(
        "Agent",
        json!({"description": "Look", "prompt": "ERRAND", "run_in_background": false}),
    )
    .context(104_000);
    sandbox.api.on("LONG", [work(), agent, work(), Reply::text("Finished.").context(104_000)]);
    sandbox.api.on("ERRAND", [Reply::bash("sleep 0.5").context(200_000), Reply::text("Back.")]);
    let mut terminal = Terminal::open(
        &sandbox.claude(&["--permission-mode", "manual", "--allowedTools", "Bash"]),
        160,
    );
    terminal.say("LONG");
    terminal.wait_for("Finished.");
    assert_eq!(
        terminal.words().matches("Context 104k, well past").count(),
        1,
        "{}",
        terminal.screen()
    );
    let has_used_a_tool = || conversations(&sandbox).subagent.len() >= 2;
    harness::eventually("the subagent has used a tool", has_used_a_tool);
    let Conversations { main, subagent } = conversations(&sandbox);
    assert_eq!(main.last().unwrap().matches(WARNING).count(), 1);
    assert!(subagent.iter().all(|text| !text.contains("smart-zone")));
}

#[test]
fn a_handoff_written_by_the_skill_arrives_after_clear() {
    let sandbox = Sandbox::new();
    let marketplace = Marketplace::built(&sandbox, &["smartzone"]);
    sandbox.install("smartzone", &marketplace.path);
    sandbox.init_repository(&sandbox.project);
    let command = format!(
        "\"{}/bin/smartzone\" handoff save <<'HANDOFF'",
        marketplace.plugin("smartzone").display()
    );
    let save = Reply::bash(&format!(
        "{command}\n# Retry work\n\n## Goal\nThe secret word is `marmalade`, for $5.\nHANDOFF"
    ));
    sandbox.api.on("Write a handoff for a session", [save, Reply::text("Handed off.")]);

    // Nothing is approved here, so the skill's own permission must cover its command.
    let mut terminal = sandbox.terminal(160);
    terminal.say("/smartzone:session-handoff the retries");
    terminal.wait_for("Handed off.");
    let first_request = sandbox.api.requests()[0]["messages"].to_string();
    let escaped_command = json!(command).to_string();
    assert!(first_request.contains(escaped_command.trim_matches('"').trim_start_matches('\\')));
    terminal.say("/clear");
    terminal.wait_for("Loaded the handoff \"Retry work\"");
    ask(&sandbox, &mut terminal, "CONTINUE", 5_000);
    let seen = sandbox.api.model_saw();
    assert!(
        seen.contains("`marmalade`, for $5")
            && seen.contains("Branch: main")
            && !seen.contains("Handed off"),
        "{seen}"
    );

    sandbox.claude(&["-p", "Another session"]).run().ok();
    let seen = sandbox.api.model_saw();
    assert!(!seen.contains("Retry work"), "a handoff that was picked up is mentioned: {seen}");
}

#[test]
fn a_waiting_handoff_is_picked_up_or_dismissed_with_no_model_request() {
    let sandbox = Sandbox::with_plugins(&["smartzone"]);
    sandbox.init_repository(&sandbox.project);
    for notes in ["# Old work", "# Retry work\n\nThe secret word is marmalade."] {
        sandbox.keel("smartzone", &["handoff", "save"]).feed(notes).ok();
    }
    sandbox.write("app/new.rs", "");
    let mut terminal = sandbox.terminal(160);
    terminal.wait_for("Handoff \"Retry work\"");
    assert!(!terminal.words().contains("Old work"));
    terminal.say("/smartzone:pick-up");
    terminal.wait_for("Since then: 1 changed file.");
    terminal.say("/smartzone:dismiss");
    terminal.wait_for("Dismissed \"Old work\"");
    assert!(sandbox.api.requests().is_empty());
    ask(&sandbox, &mut terminal, "CONTINUE", 5_000);
    let seen = sandbox.api.model_saw();
    assert!(seen.contains("marmalade") && seen.contains("changed file: new.rs"), "{seen}");
}

#[test]
fn the_divide_skill_is_invoked_as_the_warning_names_it() {
    let sandbox = Sandbox::with_plugins(&["smartzone"]);
    sandbox.claude(&["-p", "/smartzone:divide the parser"]).run().ok();
    let seen = sandbox.api.model_saw();
    assert!(
        seen.contains("if nothing is named: the parser") && seen.contains("reaches 75000"),
        "{seen}"
    );
}
