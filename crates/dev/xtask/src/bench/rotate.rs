use anyhow::Result;
use harness::{Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR};

pub fn run(bench: &Bench) -> Result<()> {
    let mut sandbox = Sandbox::new();
    sandbox.use_saved_login();
    sandbox.stand_in("swappy", "echo '* home ?'");
    let after_tool = samples::hook("PostToolUse", &sandbox, json!({})).to_string();
    let stop = samples::hook("Stop", &sandbox, json!({})).to_string();
    bench.time(&sandbox, &Case::hook("After a tool, no snapshot", 1.5), &after_tool)?;

    let now = std::time::UNIX_EPOCH.elapsed()?.as_secs() * 1_000;
    let snapshot =
        json!({"ts": now, "rate_limits": samples::status_line("s", 40.0)["rate_limits"]});
    sandbox.write(".claude/usage-snapshot.json", snapshot.to_string());
    bench.time(&sandbox, &Case::hook("After a tool, at 40%", 1.5), &after_tool)?;
    bench.time(&sandbox, &Case::hook("Stop, at 40%", 1.5), &stop)?;
    bench.commands(&sandbox, "", &[(&["status"], "home"), (&["log", "--json"], "["), DOCTOR])
}
