use anyhow::Result;
use harness::{Run, Sandbox, samples};
use host::mods::PROTOCOL_VERSION;
use serde_json::{Value, json};

use super::{Bench, Case, DOCTOR};

pub fn run(bench: &Bench) -> Result<()> {
    let mut sandbox = Sandbox::new();
    bench.session_start(&sandbox)?;
    samples::stand_in_for_gh(&mut sandbox, 50);

    let refresh = request("one", &json!("refresh"));
    let case = |name, expect| Case::command(name, &["mod"], 2.0).printing(expect);
    bench.time(&sandbox, &case("Band refresh, no pull request", "answer"), &refresh)?;
    let add = |session: &str, number: usize| {
        let add = request(session, &json!({"command": format!("add {number}")}));
        sandbox.keel("pr-tracker", &["mod"]).feed(add).ok();
    };
    for number in 1..=3 {
        add("one", number);
    }
    bench.time(&sandbox, &case("Band refresh, 3 with 50 checks each", "failed"), &refresh)?;
    for number in 1..=30 {
        add("one", number);
    }
    bench.time(&sandbox, &case("Band refresh, 30 with 50 checks each", "failed"), &refresh)?;
    for session in 0..300 {
        add(&session.to_string(), session + 100);
    }
    bench.commands(&sandbox, ", 300 sessions", &[(&["list"], "failed"), DOCTOR])
}

fn request(session: &str, action: &Value) -> String {
    let event = json!({"session": session, "cwd": "/", "action": action});
    json!({"version": PROTOCOL_VERSION, "event": event}).to_string()
}
