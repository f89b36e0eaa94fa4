use std::fs::File;
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use harness::{Run, Sandbox, samples};
use host::mods::PROTOCOL_VERSION;
use host::options::specs;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Bench, Case, DOCTOR};

/// What the band shows of a 5-hour window that is 23.5% used.
const CLAUDE_LEFT: &str = "76%";
/// What the band shows of a Codex window that is 12% used.
const CODEX_LEFT: &str = "88%";

/// The same figures, as the mod sends them and as a status line gets them.
struct Inputs {
    request: String,
    status_line: String,
}

pub fn run(bench: &Bench) -> Result<()> {
    let inputs = Inputs {
        request: mod_request(23.5),
        status_line: samples::status_line("s", 23.5).to_string(),
    };
    time_new_home(bench, &inputs)?;
    time_busy_home(bench, &inputs)?;
    let sandbox = Sandbox::new();
    time_large_codex_log(bench, &sandbox, &inputs)?;
    time_codex_logs(bench, "Band refresh, 12 Codex logs", 12, &inputs)?;
    time_codex_logs(bench, "Band refresh, 10,000 Codex logs", 10_000, &inputs)?;
    bench.commands(&sandbox, "", &[DOCTOR])?;
    super::history::run(bench)
}

fn band<'a>(name: &'a str, expect: &'a str) -> Case<'a> {
    Case::command(name, &["mod"], 2.0).printing(expect)
}

fn status_line<'a>(name: &'a str, expect: &'a str) -> Case<'a> {
    Case::command(name, &["statusline"], 2.0).printing(expect)
}

fn time_new_home(bench: &Bench, inputs: &Inputs) -> Result<()> {
    let sandbox = Sandbox::new();
    bench.session_start(&sandbox)?;
    let session_end = samples::hook("SessionEnd", &sandbox, json!({"reason": "other"})).to_string();
    let case = Case::hook("SessionEnd hook, which starts the indexer", 1.5);
    bench.time_with(&sandbox, &case, |_| {
        // The last run's indexer must not compete with this one.
        std::thread::sleep(Duration::from_millis(10));
        session_end.clone()
    })?;
    bench.time(&sandbox, &band("Band refresh", CLAUDE_LEFT), &inputs.request)?;
    bench.time(&sandbox, &status_line("Status line", CLAUDE_LEFT), &inputs.status_line)?;
    let case = band("A request's check against three budgets, with a new cost", "budget");
    bench.time_with(&sandbox, &case, budget_request)?;
    let case = band("Band refresh that shares a new reading", "5h");
    bench.time_with(&sandbox, &case, |run| mod_request(run as f64 % 50.0))
}

fn time_busy_home(bench: &Bench, inputs: &Inputs) -> Result<()> {
    let sandbox = Sandbox::new();
    sandbox.edit_json(".claude.json", |state| {
        state["history"] = vec!["An old prompt. ".repeat(20); 17_000].into()
    });
    for session in 0..100 {
        let payload = samples::status_line(&format!("{session:036}"), 23.5);
        sandbox.keel("usage-band", &["statusline"]).feed(payload.to_string());
    }
    let case = band("Band refresh, 100 sessions and a 5 MB .claude.json", CLAUDE_LEFT);
    bench.time(&sandbox, &case, &inputs.request)
}

fn time_large_codex_log(bench: &Bench, sandbox: &Sandbox, inputs: &Inputs) -> Result<()> {
    let path = sandbox.write(".codex/sessions/2027/01/01/rollout-large.jsonl", "");
    let mut log = File::create(path)?;
    let output = json!({"type": "response_item", "payload": {"output": "x".repeat(20_000)}});
    let turn = format!("{output}\n{}", samples::codex_limits(12.0, 40.0));
    for _ in 0..1_000_000_000 / turn.len() {
        log.write_all(turn.as_bytes())?;
    }
    log.sync_all()?;
    bench.time(sandbox, &band("Band refresh, 1 GB Codex log", CODEX_LEFT), &inputs.request)?;
    bench.time_with(sandbox, &band("The same, growing before each refresh", CODEX_LEFT), |_| {
        let _ = log.write_all(turn.as_bytes());
        inputs.request.clone()
    })
}

/// The logs are spread over about a year.
fn time_codex_logs(bench: &Bench, name: &str, count: i64, inputs: &Inputs) -> Result<()> {
    let sandbox = Sandbox::new();
    for index in 0..count {
        let written = Timestamp::now() - SignedDuration::from_mins(index * 500_000 / count);
        let day = written.strftime("%Y/%m/%d");
        let path = format!(".codex/sessions/{day}/rollout-{index:036}.jsonl");
        let log = sandbox.write(path, samples::codex_limits(12.0, 40.0));
        File::open(log)?.set_modified(written.into())?;
    }
    bench.time(&sandbox, &band(name, CODEX_LEFT), &inputs.request)?;
    let case = status_line("The same, as a status line", CODEX_LEFT);
    bench.time(&sandbox, &case, &inputs.status_line)
}

/// Returns what the mod sends, with every option filled in as Claude Code fills them.
fn mod_request(five_hour: f64) -> String {
    let options: Value = specs::<<usage_band::UsageBand as host::Plugin>::Options>()
        .into_iter()
        .map(|spec| (spec.key, spec.default))
        .collect();
    let after = |hours| Timestamp::now() + SignedDuration::from_hours(hours);
    let limits = json!({
        "rateLimits": [
            {"kind": "five_hour", "percentUsed": five_hour, "resetsAt": after(2)},
            {"kind": "seven_day", "percentUsed": 41, "resetsAt": after(84)},
        ],
        "promptCache": {
            "isWarm": true,
            "expiresAt": after(1).as_millisecond(),
            "ttl": "1h",
            "recacheTokens": 82_210,
        },
    });
    let context = json!({
        "tokens": 82_210,
        "window": 1_000_000,
        "totalTokens": 82_210,
        "autoCompactThreshold": 367_000,
        "autocompactSource": "experiment",
        "model": "claude-sonnet-5-6",
    });
    let measurement = json!({
        "limits": limits, "limits_moved": true, "context": context, "cost": {"usd": 1.25},
    });
    let memory =
        json!({"first_session": "s", "announced": {}, "present_session": "", "counted_usd": 1.25});
    let event = json!({"refresh": measurement});
    json!({"version": PROTOCOL_VERSION, "options": options, "memory": memory, "event": event})
        .to_string()
}

fn budget_request(run: usize) -> String {
    let mut request: Value = serde_json::from_str(&mod_request(23.5)).unwrap_or_default();
    for budget in ["pause_at", "session_budget", "daily_budget"] {
        request["options"][budget] = "90".into();
    }
    let mut measurement = request["event"]["refresh"].take();
    measurement["cost"]["usd"] = (1.26 + run as f64 / 1e4).into();
    request["event"] = json!({"check": {"measurement": measurement, "occasion": "request"}});
    request.to_string()
}
