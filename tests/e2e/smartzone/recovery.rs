//! A handoff made from the previous session's transcript.

use harness::{Reply, Run, Sandbox, Terminal};
use serde_json::json;

use super::session::ask;

#[test]
fn the_thread_is_recovered_after_clear_with_no_model_request() {
    let mut sandbox = Sandbox::with_plugins(&["smartzone"]);
    sandbox.set("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    sandbox.init_repository(&sandbox.project);
    let task = |subject| Reply::tool("TaskCreate", json!({"subject": subject, "description": "."}));
    let file = sandbox.project.join("retry.rs");
    sandbox.api.on(
        "ADD RETRIES",
        [
            task("Write the loop"),
            task("Test the backoff"),
            Reply::tool("Write", json!({"file_path": file, "content": "loop {}"})),
            Reply::tool("TaskUpdate", json!({"taskId": "1", "status": "completed"})),
            Reply::text("The loop is written."),
        ],
    );
    let mut terminal = Terminal::open(&sandbox.claude(&["--permission-mode", "acceptEdits"]), 160);
    terminal.say("ADD RETRIES");
    terminal.wait_for("The loop is written.");
    ask(&sandbox, &mut terminal, "KEEP IT SHORT", 5_000);
    terminal.say("/clear");
    terminal.wait_until_gone("KEEP IT SHORT");
    sandbox.claude(&["-p", "A newer session elsewhere"]).run().ok();

    let requests = sandbox.api.requests().len();
    terminal.say("/smartzone:recover");
    terminal.wait_for("2 prompts, 1 edited file,");
    terminal.wait_for("1 open task.");
    assert_eq!(sandbox.api.requests().len(), requests);
    ask(&sandbox, &mut terminal, "CONTINUE", 5_000);
    let seen = sandbox.api.model_saw();
    for item in ["ADD RETRIES", "KEEP IT SHORT", "Test the backoff", "retry.rs"] {
        assert!(seen.contains(&format!("- {item}")), "{item} is not in {seen}");
    }
    assert!(!seen.contains("Write the loop") && !seen.contains("elsewhere"), "{seen}");

    // What was recovered is not taken for a prompt of the person's.
    terminal.say("/clear");
    terminal.wait_until_gone("CONTINUE");
    terminal.say("/smartzone:recover");
    terminal.wait_for("Recovered \"CONTINUE\"");
    terminal.wait_for("1 prompt,");
}

#[test]
fn a_new_process_recovers_the_projects_newest_session() {
    let sandbox = Sandbox::with_plugins(&["smartzone"]);
    let recover = || sandbox.claude(&["-p", "/smartzone:recover"]).run().ok();
    assert!(recover().contains("No earlier session here"));
    for prompt in ["Older work", "Newer work"] {
        sandbox.claude(&["-p", prompt]).run().ok();
    }
    let said = recover();
    assert!(said.contains("Recovered \"Newer work\""), "{said}");
}

#[test]
fn without_the_mod_the_skill_itself_recovers() {
    let sandbox = Sandbox::with_plugins(&["smartzone"]);
    sandbox.configure("smartzone", &json!({"enabled": "false"}));
    for prompt in ["Earlier work", "/smartzone:recover"] {
        sandbox.claude(&["-p", prompt]).run().ok();
    }
    let seen = sandbox.api.model_saw();
    assert!(seen.contains("Recovered \"Earlier work\""), "{seen}");
}

#[test]
fn a_named_transcript_is_saved_without_its_credentials() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let prompt = json!({"type": "user", "message": {"content": format!("Use {token}\x1b[2J")}});
    sandbox.write("app/t.jsonl", prompt.to_string());
    let printed = sandbox.keel("smartzone", &["handoff", "recover", "t.jsonl"]).run().ok();
    let listed = sandbox.keel("smartzone", &["handoff", "list"]).run().ok();
    for text in [printed, std::fs::read_to_string(listed.trim()).unwrap()] {
        assert!(text.contains("## First prompt\n\n- Use "), "{text}");
        assert!(!text.contains("a1B2c3") && !text.contains('\x1b'), "{text}");
    }
}

#[test]
fn a_file_that_is_no_transcript_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("app/junk", b"\xff\0garbage\n");
    for (path, cause) in [("junk", "has no prompt"), ("absent", "cannot read"), (".", "regular")] {
        let ran = sandbox.keel("smartzone", &["handoff", "recover", path]).run();
        assert!(ran.code == Some(1) && ran.stderr.contains(cause), "{ran:?}");
    }
}
