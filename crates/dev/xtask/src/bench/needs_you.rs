use anyhow::Result;
use harness::{Run, Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR, Entry};

pub fn run(bench: &Bench) -> Result<()> {
    let sandbox = Sandbox::new();
    let start = samples::hook("SessionStart", &sandbox, json!({"source": "startup"})).to_string();
    bench.time(
        &sandbox,
        &Case { name: "SessionStart hook", entry: Entry::Hook, target: 1.5, expect: "" },
        |_| start.clone(),
    )?;

    let ask = |session: usize, item: usize| {
        let event = json!({"session": session.to_string(), "tool": "ask", "arguments": {"text": format!("Question {item}?")}});
        json!({"version": 1, "event": event}).to_string()
    };
    let case = |name, expect| Case { name, entry: Entry::Command(&["mod"]), target: 2.0, expect };
    bench.time(&sandbox, &case("Pinning an item", "Pinned"), |run| ask(run / 10, run))?;
    let refresh = json!({"version": 1, "event": {"session": "0"}}).to_string();
    bench.time(&sandbox, &case("Band refresh, 10 items", "10 items"), |_| refresh.clone())?;
    (100..1_100)
        .for_each(|session| drop(sandbox.keel("needs-you", &["mod"]).feed(ask(session, 0)).ok()));
    bench.commands(&sandbox, ", 1,000 sessions", &[(&["list"], "#1"), DOCTOR])
}
