use anyhow::Result;
use harness::{Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR, Entry};

pub fn run(bench: &Bench) -> Result<()> {
    let quiet = |name| Case { name, entry: Entry::Hook, target: 1.5, expect: "" };
    let mut sandbox = Sandbox::new();
    sandbox.use_saved_login();
    sandbox.stand_in("swappy", "echo '* home ?'");
    let [tool, stop] =
        ["PostToolUse", "Stop"].map(|event| samples::hook(event, &sandbox, json!({})).to_string());
    bench.time(&sandbox, &quiet("After a tool, no snapshot"), |_| tool.clone())?;

    let now = std::time::UNIX_EPOCH.elapsed()?.as_secs() * 1_000;
    let snapshot =
        json!({"ts": now, "rate_limits": samples::status_line("s", 40.0)["rate_limits"]});
    sandbox.write(".claude/usage-snapshot.json", snapshot.to_string());
    bench.time(&sandbox, &quiet("After a tool, at 40%"), |_| tool.clone())?;
    bench.time(&sandbox, &quiet("Stop, at 40%"), |_| stop.clone())?;
    bench.commands(&sandbox, "", &[(&["status"], "home"), (&["log", "--json"], "["), DOCTOR])
}
