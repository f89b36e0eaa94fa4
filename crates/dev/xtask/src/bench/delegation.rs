use anyhow::Result;
use harness::{Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR, Entry};

pub fn run(bench: &Bench) -> Result<()> {
    let quiet = |name, target| Case { name, entry: Entry::Hook, target, expect: "" };
    let spawn = |sandbox: &Sandbox, agent: &str| {
        let input = json!({"subagent_type": agent, "prompt": "Find the callers."});
        samples::hook(
            "PreToolUse",
            sandbox,
            json!({"tool_name": "Agent", "model": "claude-opus-5", "tool_input": input}),
        )
        .to_string()
    };

    let sandbox = Sandbox::new();
    let ledger = sandbox.home.join(".claude/keel/delegation/ledger.json");
    let admitted = |agent| {
        let _ = std::fs::remove_file(&ledger);
        spawn(&sandbox, agent)
    };
    bench.time(&sandbox, &quiet("A premium spawn, admitted", 2.0), |_| admitted(""))?;
    for index in 0..50 {
        sandbox.write(
            format!(".claude/agents/a{index}.md"),
            format!("---\nname: a{index}\n---\n{}", "Be careful.\n".repeat(300)),
        );
    }
    bench.time(&sandbox, &quiet("The same, searching 50 agent files", 2.0), |_| {
        admitted("Explore")
    })?;
    let call = spawn(&sandbox, "");
    for _ in 0..2 {
        sandbox.hook("delegation", "PreToolUse", serde_json::from_str(&call)?);
    }
    bench.time(&sandbox, &Case { expect: "deny", ..quiet("A spawn, refused", 2.0) }, |_| {
        call.clone()
    })?;

    sandbox.init_repository(&sandbox.project);
    for (name, lines, target) in
        [("After an edit", 30, 2.0), ("After an edit, 1 MB payload", 33_000, 3.0)]
    {
        let input = json!({"file_path": sandbox.project.join("src/a.rs"), "old_string": "fetch(id)", "new_string": "load(id)"});
        let response = json!({"originalFile": "A line of a file, \"quoted\".\n".repeat(lines)});
        let edit = samples::hook(
            "PostToolUse",
            &sandbox,
            json!({"tool_name": "Edit", "tool_input": input, "tool_response": response}),
        )
        .to_string();
        bench.time(&sandbox, &quiet(name, target), |_| edit.clone())?;
    }
    bench.commands(
        &sandbox,
        "",
        &[(&["status"], "remium"), (&["agentcall", "--list"], "codex"), DOCTOR],
    )
}
