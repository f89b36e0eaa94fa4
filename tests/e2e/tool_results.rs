//! `host`'s hooks after a tool call, against the real Claude Code.

use std::fs;

use harness::{Reply, Run, Sandbox};
use host::hook::{self, Event, Input};
use serde_json::json;

/// Runs one shell command, with a hook that saves its payload and prints `reply`.
fn call_with_hook(sandbox: &Sandbox, command: &str, event: Event, reply: &hook::Reply) -> Vec<u8> {
    sandbox.write("reply.json", reply.encode(event).unwrap());
    sandbox.edit_json(".claude/settings.json", |settings| {
        let hook = json!({"type": "command", "command": "cat > ~/payload.json; cat ~/reply.json"});
        settings["hooks"][format!("{event:?}")] = json!([{"matcher": "Bash", "hooks": [hook]}]);
    });
    sandbox.api.on("WORK", [Reply::bash(command)]);
    sandbox.claude(&["-p", "WORK", "--allowedTools", "Bash"]).run().ok();
    fs::read(sandbox.home.join("payload.json")).unwrap()
}

#[test]
fn a_hook_reads_a_result_and_replaces_it() {
    let sandbox = Sandbox::new();
    sandbox.write("app/notes.txt", "the original text");
    let result = json!({"stdout": "the new text", "stderr": "", "interrupted": false});
    let reply = hook::Reply { new_result: Some(result), ..hook::Reply::default() };
    let payload = call_with_hook(&sandbox, "cat notes.txt", Event::PostToolUse, &reply);

    let input = Input::parse(&payload).unwrap();
    assert_eq!(input.tool_result().unwrap()["stdout"], "the original text");
    assert_eq!(input.tool_failure(), None);
    let seen = sandbox.api.model_saw();
    assert!(seen.contains("the new text") && !seen.contains("the original text"));
}

#[test]
fn a_hook_reads_a_failure_and_adds_to_it() {
    let sandbox = Sandbox::new();
    let reply = hook::Reply { for_model: Some("Try again later.".into()), ..Default::default() };
    let payload =
        call_with_hook(&sandbox, "echo broken; exit 3", Event::PostToolUseFailure, &reply);

    let failure = Input::parse(&payload).unwrap().tool_failure().unwrap();
    assert_eq!(failure.error, "Exit code 3\nbroken");
    assert!(!failure.is_interrupt);
    assert!(sandbox.api.model_saw().contains("Try again later."));
}
