use anyhow::Result;
use harness::{Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR, file_text};

pub fn run(bench: &Bench) -> Result<()> {
    let sandbox = Sandbox::new();
    time_spawns(bench, &sandbox)?;

    sandbox.init_repository(&sandbox.project);
    bench.time(&sandbox, &Case::hook("After an edit", 2.0), &edit(&sandbox, 30))?;
    bench.time(
        &sandbox,
        &Case::hook("After an edit, 1 MB payload", 3.0),
        &edit(&sandbox, 33_000),
    )?;
    let list_agents = ["agentcall", "--list"];
    bench.commands(&sandbox, "", &[(&["status"], "remium"), (&list_agents, "codex"), DOCTOR])
}

fn time_spawns(bench: &Bench, sandbox: &Sandbox) -> Result<()> {
    let ledger = sandbox.home.join(".claude/keel/delegation/ledger.json");
    let time_admitted = |name, agent| {
        bench.time_with(sandbox, &Case::hook(name, 2.0), |_| {
            let _ = std::fs::remove_file(&ledger);
            spawn(sandbox, agent)
        })
    };
    time_admitted("A premium spawn, admitted", "")?;
    for index in 0..50 {
        let definition = format!("---\nname: a{index}\n---\n{}", "Be careful.\n".repeat(300));
        sandbox.write(format!(".claude/agents/a{index}.md"), definition);
    }
    time_admitted("The same, searching 50 agent files", "Explore")?;

    // Two premium subagents fill their cap.
    let call = spawn(sandbox, "");
    for _ in 0..2 {
        sandbox.hook("delegation", "PreToolUse", serde_json::from_str(&call)?);
    }
    bench.time(sandbox, &Case::hook("A spawn, refused", 2.0).printing("deny"), &call)
}

fn spawn(sandbox: &Sandbox, agent: &str) -> String {
    let input = json!({"subagent_type": agent, "prompt": "Find the callers."});
    let fields = json!({"tool_name": "Agent", "model": "claude-opus-5", "tool_input": input});
    samples::hook("PreToolUse", sandbox, fields).to_string()
}

/// Returns the payload of a small edit to a file of this many lines.
fn edit(sandbox: &Sandbox, lines: usize) -> String {
    let file = sandbox.project.join("src/a.rs");
    let input = json!({"file_path": file, "old_string": "fetch(id)", "new_string": "load(id)"});
    let response = json!({"originalFile": file_text(lines)});
    let fields = json!({"tool_name": "Edit", "tool_input": input, "tool_response": response});
    samples::hook("PostToolUse", sandbox, fields).to_string()
}
