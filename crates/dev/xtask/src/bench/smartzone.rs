use std::fs::File;
use std::io::Write;

use anyhow::Result;
use harness::{Run, Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR, Entry};

pub fn run(bench: &Bench) -> Result<()> {
    let quiet = |name, target| Case { name, entry: Entry::Hook, target, expect: "" };
    let sandbox = Sandbox::new();
    let hook = |event, fields| samples::hook(event, &sandbox, fields).to_string();
    let prompt = hook("UserPromptSubmit", json!({"prompt": "Please fix the failing test."}));
    let batch = |response: &str| {
        hook(
            "PostToolBatch",
            json!({"tool_calls": [{"tool_name": "Read", "tool_response": response}]}),
        )
    };
    let result = |bytes| {
        format!(
            "{}\n",
            json!({"isSidechain": false, "type": "user", "message": {"content": "x".repeat(bytes)}})
        )
    };
    // Claude Code often writes a line of this size after the last reply.
    let snapshot =
        format!("{}\n", json!({"attachment": {"text": "x".repeat(60_000)}, "type": "attachment"}));
    let turn = samples::reply_line(50_000) + &result(4_000) + &snapshot;

    let mut transcript = File::create(sandbox.home.join("transcript.jsonl"))?;
    for (name, megabytes) in [("Prompt, 1 MB transcript", 1), ("Prompt, 500 MB transcript", 499)] {
        (0..megabytes * 1_000_000 / turn.len())
            .try_for_each(|_| transcript.write_all(turn.as_bytes()))?;
        transcript.sync_all()?;
        bench.time(&sandbox, &quiet(name, 1.5), |_| prompt.clone())?;
    }
    bench.time(&sandbox, &quiet("Between tool calls", 1.5), |_| batch("ok"))?;
    let large_batch = batch(&"A line of a file, \"quoted\".\n".repeat(33_000));
    bench
        .time(&sandbox, &quiet("Between tool calls, 1 MB payload", 3.0), |_| large_batch.clone())?;

    transcript.write_all(result(1_000_000).as_bytes())?;
    bench.time(&sandbox, &quiet("Prompt, 1 MB tool result after the last reply", 1.5), |_| {
        prompt.clone()
    })?;

    transcript.write_all(samples::reply_line(80_000).as_bytes())?;
    bench.time(&sandbox, &quiet("Prompt, already warned", 1.5), |_| prompt.clone())?;
    let warning = Case { expect: "[smart-zone]", ..quiet("Prompt that warns", 1.5) };
    bench.time(&sandbox, &warning, |run| {
        hook("UserPromptSubmit", json!({"session_id": run.to_string(), "prompt": "Go on."}))
    })?;

    sandbox.keel("smartzone", &["handoff", "save"]).feed("# Earlier work").ok();
    let start = hook("SessionStart", json!({"source": "startup"}));
    bench.time(
        &sandbox,
        &Case { expect: "Earlier work", ..quiet("SessionStart, with a handoff to mention", 1.5) },
        |_| start.clone(),
    )?;
    bench.commands(
        &sandbox,
        ", 500 MB transcript",
        &[(&["measure", "../transcript.jsonl"], "80")],
    )?;
    bench.commands(&sandbox, "", &[(&["handoff", "list"], "earlier-work"), DOCTOR])
}
