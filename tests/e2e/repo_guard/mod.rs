mod cases;
mod commands;
mod content;
mod faults;
mod limits;
mod other_tools;
mod session;

use harness::{Run, Sandbox, workspace};
use serde_json::{Value, json};

/// A sandbox that holds the clones and the list which `data/fixture.sh` describes.
struct Fixture {
    sandbox: Sandbox,
    root: std::path::PathBuf,
}

impl Fixture {
    fn new() -> Self {
        let mut sandbox = Sandbox::new();
        let root = sandbox.root.join("fixture");
        sandbox
            .command("bash")
            .arg(workspace::root().join("tests/e2e/repo_guard/data/fixture.sh"))
            .arg(&root)
            .run()
            .ok();
        (sandbox.home, sandbox.project) = (root.join("home"), root.join("work/blog"));
        sandbox.set("HOME", root.join("home"));
        Self { sandbox, root }
    }

    fn call(&self, dir: &str, tool: &str, input: Value) -> Value {
        self.sandbox.hook(
            "repo-guard",
            "PreToolUse",
            json!({"cwd": self.root.join(dir), "tool_name": tool, "tool_input": input}),
        )
    }

    fn bash(&self, dir: &str, command: &str) -> Value {
        self.call(dir, "Bash", json!({"command": command}))
    }

    /// Each line is `verdict directory command`.
    #[track_caller]
    fn check(&self, tool: &str, table: &str) {
        let rows = table.lines().filter_map(|line| line.trim().split_once(' '));
        let wrong: Vec<_> = rows
            .filter_map(|(expected, rest)| {
                let (dir, command) = rest.trim().split_once(' ').unwrap();
                let reply = self.call(dir, tool, json!({"command": command.replace('⏎', "\n")}));
                (verdict(&reply) != expected).then(|| format!("{expected} {rest}\n    got {reply}"))
            })
            .collect();
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    }
}

fn verdict(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("pass")
}

fn reason(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap()
}
