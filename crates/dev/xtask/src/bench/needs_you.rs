use anyhow::Result;
use harness::{Run, Sandbox};
use host::mods::PROTOCOL_VERSION;
use serde_json::json;

use super::{Bench, Case, DOCTOR};

pub fn run(bench: &Bench) -> Result<()> {
    let sandbox = Sandbox::new();
    bench.session_start(&sandbox)?;

    let ask = |session: usize, item: usize| {
        let tool = json!({"name": "ask", "arguments": {"text": format!("Question {item}?")}});
        request(session, &json!({"use_tool": tool}))
    };
    let case = |name, expect| Case::command(name, &["mod"], 2.0).printing(expect);
    bench.time_with(&sandbox, &case("Pinning an item", "Pinned"), |run| ask(run / 10, run))?;
    let refresh = request(0, &json!("refresh"));
    bench.time(&sandbox, &case("Band refresh, 10 items", "10 items"), &refresh)?;
    for session in 100..1_100 {
        sandbox.keel("needs-you", &["mod"]).feed(ask(session, 0)).ok();
    }
    bench.commands(&sandbox, ", 1,000 sessions", &[(&["list"], "#1"), DOCTOR])
}

fn request(session: usize, action: &serde_json::Value) -> String {
    let event = json!({"session": session.to_string(), "cwd": "/work", "action": action});
    json!({"version": PROTOCOL_VERSION, "event": event}).to_string()
}
