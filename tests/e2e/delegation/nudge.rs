use harness::{Run, Sandbox};
use serde_json::json;

const RENAME: (&str, &str) = ("let user = fetch_user(id);", "let user = load_user(id);");
const SOURCES: [&str; 3] = ["a.rs", "b.rs", "src/c.rs"];

fn project() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.init_repository(&sandbox.project);
    sandbox.stand_in("vibe", r#"for prompt_file; do :; done; cat "$prompt_file""#);
    sandbox
}

/// Returns the nudge that the edit brings about, if any. `agent` is the subagent that makes it.
fn edit(
    sandbox: &Sandbox,
    file: &str,
    (old, new): (&str, &str),
    agent: Option<&str>,
) -> Option<String> {
    let input =
        json!({"file_path": sandbox.project.join(file), "old_string": old, "new_string": new});
    let fields = json!({"tool_name": "Edit", "tool_input": input, "agent_id": agent});
    let reply = sandbox.hook("delegation", "PostToolUse", fields);
    reply["hookSpecificOutput"]["additionalContext"].as_str().map(str::to_owned)
}

fn sweep(sandbox: &Sandbox, files: [&str; 3]) -> Vec<String> {
    files.iter().filter_map(|file| edit(sandbox, file, RENAME, None)).collect()
}

#[test]
fn the_command_runs_whatever_the_file_names_and_then_it_is_quiet() {
    let sandbox = project();
    let nudges = sweep(&sandbox, ["it's $(touch x).rs", "two\nlines.rs", "-`é`.rs"]);
    let command = nudges[0].lines().find(|line| line.contains("agentcall vibe")).unwrap();
    let task = sandbox.command("sh").args(["-c", command]).run().ok();
    assert!(task.contains(r#"["-`é`.rs","it's $(touch x).rs","two\nlines.rs"]"#), "{task}");
    assert!(sweep(&sandbox, SOURCES).is_empty());
}

#[test]
fn ordinary_work_is_not_a_sweep() {
    assert!(sweep(&project(), ["src/cart.rs", "tests/cart.rs", "CHANGELOG.md"]).is_empty());
    assert!(sweep(&project(), ["a.rs"; 3]).is_empty());
    let sandbox = project();
    let changes = [RENAME, ("retry(3)", "retry(5).with_backoff()"), ("", "impl Drop for Pool {}")];
    for (file, change) in SOURCES.into_iter().zip(changes) {
        assert_eq!(edit(&sandbox, file, change, None), None);
    }
}

#[test]
fn it_is_silent_in_subagents_skipped_paths_and_protected_repositories() {
    let mut sandbox = project();
    for file in SOURCES {
        assert_eq!(edit(&sandbox, file, RENAME, Some("agent")), None);
    }
    sandbox.git(&sandbox.project, &["remote", "add", "origin", "git@github.com:acme/app.git"]);
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/*"}]"#);
    assert!(sweep(&sandbox, SOURCES).is_empty());
    sandbox.write(".claude/protected-repos.json", "[]");
    sandbox.set("CLAUDE_NUDGE_SKIP", "/elsewhere:~/app/gen");
    assert!(sweep(&sandbox, ["gen/a.rs", "gen/b.rs", "gen/c.rs"]).is_empty());
    assert_eq!(sweep(&sandbox, ["genes/a.rs", "genes/b.rs", "genes/c.rs"]).len(), 1);
}
