//! The bundle as a new user meets it.

use std::time::Duration;

use harness::{Marketplace, Reply, Run, Sandbox, Terminal, eventually};
use serde_json::json;

use crate::bundle::CORE;

const DOWN: &str = "\x1b[B";
/// What a refusal, a question or a complaint has in it.
const INTERRUPTIONS: [&str; 10] = [
    "Do you want",
    "Ask ·",
    "Not run",
    "refused",
    "denied",
    "hook error",
    "PROBLEM",
    "destroyed",
    "not running",
    "installing",
];

fn with_the_bundle() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app/.gitignore", "node_modules/\n");
    sandbox.write("app/package.json", r#"{"scripts": {"test": "echo 3 passed"}}"#);
    sandbox.write("app/node_modules/left/index.js", "module.exports = 1\n");
    sandbox.write("app/cart.js", "export const total = items => items.length\n");
    sandbox.init_repository(&sandbox.project);
    sandbox.git(&sandbox.home, &["init", "--bare", "origin.git"]);
    sandbox.git(&sandbox.project, &["remote", "add", "origin", "../origin.git"]);
    sandbox.install("keel", Marketplace::built(&sandbox, &CORE).path);
    // The scripted API has no classifier, so auto mode would ask about every agent.
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["useAutoModeDuringPlan"] = false.into();
    });
    sandbox
}

/// Plays one turn, and returns the screen after it.
fn turn(sandbox: &Sandbox, terminal: &mut Terminal, cue: &str, calls: Vec<Reply>) -> String {
    let end = format!("Finished with {}.", cue.to_lowercase());
    let replies = calls.into_iter().chain([Reply::text(&end)]);
    sandbox.api.on(cue, replies.map(|reply| reply.context(40_000).limits(24.0, 30.0)));
    terminal.say(cue);
    terminal.wait_for(&end);
    terminal.screen()
}

#[test]
fn an_ordinary_hour_has_one_welcome_no_refusal_and_no_question() {
    let sandbox = with_the_bundle();
    let start = |mode: &str| {
        let arguments =
            ["--permission-mode", mode, "--model", "opus", "--allowedTools", "Bash,Edit"];
        Terminal::open(&sandbox.claude(&arguments), 80)
    };
    let mut terminal = start("plan");
    terminal.wait_for("Keel is on:");
    terminal.wait_for("ctx ~");
    let first_screen = terminal.screen();
    let notice = first_screen.lines().skip_while(|line| !line.contains("Keel is on:"));
    assert!(notice.take_while(|line| !line.is_empty()).count() <= 3, "{first_screen}");
    assert!(!first_screen.contains("crunch"), "{first_screen}");

    let agent = |kind| json!({"description": "Look", "prompt": "SUBTASK", "subagent_type": kind});
    sandbox.api.on("SUBTASK", [Reply::text("Found.")]);
    let explore = Reply::tool("Agent", agent("Explore"))
        .and_tool("Agent", agent("Explore"))
        .and_tool("Agent", agent("Explore"));
    let plan = vec![explore, Reply::tool("Agent", agent("Plan"))];
    let mut screens = turn(&sandbox, &mut terminal, "PLANNING", plan);
    eventually("all four agents have run", || {
        let requests = sandbox.api.requests();
        let is_an_agents =
            |request: &&serde_json::Value| request["messages"][0].to_string().contains("SUBTASK");
        requests.iter().filter(is_an_agents).count() == 4
    });
    assert_eq!(screens.matches("is on:").count(), 1, "{screens}");
    drop(terminal);

    let mut terminal = start("acceptEdits");
    let file = sandbox.project.join("cart.js");
    let edit = json!({"file_path": file, "old_string": "total", "new_string": "count"});
    let edits = vec![
        Reply::tool("Read", json!({"file_path": file})),
        Reply::tool("Edit", edit),
        Reply::bash("sed -i s/items/things/g cart.js"),
        Reply::bash("npm test"),
        Reply::bash("rm -rf node_modules"),
    ];
    let mut later = turn(&sandbox, &mut terminal, "EDITING", edits);
    let ship = vec![Reply::bash("git commit -qam Count"), Reply::bash("git push -qu origin main")];
    later += &turn(&sandbox, &mut terminal, "SHIPPING", ship);
    terminal.say("/clear");
    later += &turn(&sandbox, &mut terminal, "TESTING", vec![Reply::bash("npm test")]);
    later += &turn(&sandbox, &mut start("acceptEdits"), "LOOKING", vec![Reply::bash("git status")]);

    assert!(!later.contains("is on:"), "{later}");
    screens += &later;
    for sign in INTERRUPTIONS {
        assert!(!screens.contains(sign), "{sign} in {screens}");
    }
    assert!(!sandbox.project.join("node_modules").exists());
    assert_eq!(
        sandbox.git(&sandbox.home.join("origin.git"), &["log", "-1", "--format=%s"]),
        "Count\n"
    );
}

#[test]
fn a_bad_option_is_pointed_out_as_soon_as_it_is_saved() {
    let sandbox = with_the_bundle();
    let mut terminal = sandbox.terminal(120);
    for (plugin, field, complaint) in [
        ("smartzone", "Threshold", "The option threshold is"),
        ("crunch", "Local ports", "The option local_ports is"),
    ] {
        terminal.say(&format!("/plugin configure {plugin}"));
        terminal.wait_for(&format!("Configure {plugin}"));
        let mut type_at = |row: &str, keys: &str| {
            eventually(row, || {
                let has_arrived = terminal.screen().contains(&format!("❯ {row}"));
                if !has_arrived {
                    terminal.press(DOWN);
                    std::thread::sleep(Duration::from_millis(300));
                }
                has_arrived
            });
            terminal.press(keys);
        };
        type_at(field, "lots");
        type_at("Save", "\r");
        terminal.wait_for(complaint);
    }
    assert!(sandbox.api.requests().is_empty());
}

#[test]
fn an_option_is_set_for_one_project_by_its_variable_or_by_a_flag_but_not_by_its_settings() {
    let sandbox = with_the_bundle();
    let caps = |arguments: &[&str]| {
        sandbox.claude(&[&["-p", "/subagent-caps"], arguments].concat()).run().ok()
    };
    let options = json!({"pluginConfigs": {"delegation@keel": {"options": {"cap": 71}}}});
    sandbox.write("app/.claude/settings.local.json", options.to_string());
    sandbox.write("app/.claude/settings.json", options.to_string());
    assert!(!caps(&[]).contains("71"));
    assert!(caps(&["--settings", ".claude/settings.json"]).contains("71"));
    let variables = json!({"env": {"CLAUDE_DELEGATION_CAP": "72"}});
    sandbox.write("app/.claude/settings.json", variables.to_string());
    assert!(caps(&[]).contains("72"));
}
