use std::fs::File;
use std::io::Write;

use anyhow::Result;
use harness::{Run, Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR, file_text, startup};

pub fn run(bench: &Bench) -> Result<()> {
    let sandbox = Sandbox::new();
    let time = |name, target, stdin: &str| bench.time(&sandbox, &Case::hook(name, target), stdin);
    let hook = |event, fields| samples::hook(event, &sandbox, fields).to_string();
    let prompt = hook("UserPromptSubmit", json!({"prompt": "Please fix the failing test."}));
    let batch = |response: &str| {
        let call = json!({"tool_name": "Read", "tool_response": response});
        hook("PostToolBatch", json!({"tool_calls": [call]}))
    };

    let mut transcript = File::create(sandbox.home.join("transcript.jsonl"))?;
    add_turns(&mut transcript, 1)?;
    time("Prompt, 1 MB transcript", 1.5, &prompt)?;
    add_turns(&mut transcript, 499)?;
    time("Prompt, 500 MB transcript", 1.5, &prompt)?;
    time("Between tool calls", 1.5, &batch("ok"))?;
    time("Between tool calls, 1 MB payload", 3.0, &batch(&file_text(33_000)))?;

    transcript.write_all(result_line(1_000_000).as_bytes())?;
    time("Prompt, 1 MB tool result after the last reply", 1.5, &prompt)?;

    transcript.write_all(samples::reply_line(80_000).as_bytes())?;
    time("Prompt, already warned", 1.5, &prompt)?;
    let warning = Case::hook("Prompt that warns", 1.5).printing("[smart-zone]");
    bench.time_with(&sandbox, &warning, |run| {
        hook("UserPromptSubmit", json!({"session_id": run.to_string(), "prompt": "Go on."}))
    })?;

    sandbox.keel("smartzone", &["handoff", "save"]).feed("# Earlier work").ok();
    let start = Case::hook("SessionStart, with a handoff to mention", 1.5).printing("Earlier work");
    bench.time(&sandbox, &start, &startup(&sandbox))?;
    let measure = ["measure", "../transcript.jsonl"];
    bench.commands(&sandbox, ", 500 MB transcript", &[(&measure, "80")])?;
    bench.commands(&sandbox, "", &[(&["handoff", "list"], "earlier-work"), DOCTOR])
}

/// Returns a transcript line for a tool's result of this size.
fn result_line(bytes: usize) -> String {
    let message = json!({"content": "x".repeat(bytes)});
    format!("{}\n", json!({"isSidechain": false, "type": "user", "message": message}))
}

fn add_turns(transcript: &mut File, megabytes: usize) -> Result<()> {
    // Claude Code often writes a line of this size after the last reply.
    let snapshot = json!({"attachment": {"text": "x".repeat(60_000)}, "type": "attachment"});
    let turn = format!("{}{}{snapshot}\n", samples::reply_line(50_000), result_line(4_000));
    for _ in 0..megabytes * 1_000_000 / turn.len() {
        transcript.write_all(turn.as_bytes())?;
    }
    transcript.sync_all()?;
    Ok(())
}
