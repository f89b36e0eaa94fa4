use std::fs::File;
use std::io::Write;

use anyhow::Result;
use harness::{Sandbox, samples};
use host::options::specs;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Bench, Case, DOCTOR, Entry};

const MOD: Entry = Entry::Command(&["mod"]);
const STATUS_LINE: Entry = Entry::Command(&["statusline"]);

pub fn run(bench: &Bench) -> Result<()> {
    let refresh = |name, entry, expect| Case { name, entry, target: 2.0, expect };
    let (request, status_line) = (mod_request(23.5), samples::status_line("s", 23.5).to_string());

    let sandbox = Sandbox::new();
    let session_start =
        samples::hook("SessionStart", &sandbox, json!({"source": "startup"})).to_string();
    bench.time(
        &sandbox,
        &Case { name: "SessionStart hook", entry: Entry::Hook, target: 1.5, expect: "" },
        |_| session_start.clone(),
    )?;
    let session_end = samples::hook("SessionEnd", &sandbox, json!({"reason": "other"})).to_string();
    let case = Case {
        name: "SessionEnd hook, which starts the indexer",
        entry: Entry::Hook,
        target: 1.5,
        expect: "",
    };
    bench.time(&sandbox, &case, |_| {
        // The last run's indexer must not compete with this one.
        std::thread::sleep(std::time::Duration::from_millis(10));
        session_end.clone()
    })?;
    bench.time(&sandbox, &refresh("Band refresh", MOD, "76%"), |_| request.clone())?;
    bench.time(&sandbox, &refresh("Status line", STATUS_LINE, "76%"), |_| status_line.clone())?;
    bench.time(&sandbox, &refresh("Band refresh that shares a new reading", MOD, "5h"), |run| {
        mod_request(run as f64 % 50.0)
    })?;

    let sandbox = Sandbox::new();
    sandbox.edit_json(".claude.json", |state| {
        state["history"] = vec!["An old prompt. ".repeat(20); 17_000].into()
    });
    for session in 0..100 {
        harness::Run::feed(
            &mut sandbox.keel("usage-band", &["statusline"]),
            samples::status_line(&format!("{session:036}"), 23.5).to_string(),
        );
    }
    bench.time(
        &sandbox,
        &refresh("Band refresh, 100 sessions and a 5 MB .claude.json", MOD, "76%"),
        |_| request.clone(),
    )?;

    let sandbox = Sandbox::new();
    let mut log =
        File::create(sandbox.write(".codex/sessions/2027/01/01/rollout-large.jsonl", ""))?;
    let turn = format!(
        "{}\n",
        json!({"type": "response_item", "payload": {"output": "x".repeat(20_000)}})
    ) + &samples::codex_limits(12.0, 40.0);
    (0..1_000_000_000 / turn.len()).try_for_each(|_| log.write_all(turn.as_bytes()))?;
    log.sync_all()?;
    bench.time(&sandbox, &refresh("Band refresh, 1 GB Codex log", MOD, "88%"), |_| {
        request.clone()
    })?;
    bench.time(&sandbox, &refresh("The same, growing before each refresh", MOD, "88%"), |_| {
        let _ = log.write_all(turn.as_bytes());
        request.clone()
    })?;

    for (name, count) in
        [("Band refresh, 12 Codex logs", 12), ("Band refresh, 10,000 Codex logs", 10_000)]
    {
        let sandbox = Sandbox::new();
        for index in 0..count {
            let written = Timestamp::now() - SignedDuration::from_mins(index * 500_000 / count);
            let path = format!(
                ".codex/sessions/{}/rollout-{index:036}.jsonl",
                written.strftime("%Y/%m/%d")
            );
            File::open(sandbox.write(path, samples::codex_limits(12.0, 40.0)))?
                .set_modified(written.into())?;
        }
        bench.time(&sandbox, &refresh(name, MOD, "88%"), |_| request.clone())?;
        bench.time(&sandbox, &refresh("The same, as a status line", STATUS_LINE, "88%"), |_| {
            status_line.clone()
        })?;
    }
    bench.commands(&sandbox, "", &[DOCTOR])?;
    super::history::run(bench)
}

/// What the mod sends, with every option filled in as Claude Code fills them.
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
        "promptCache": {"isWarm": true, "expiresAt": after(1).as_millisecond(), "ttl": "1h", "recacheTokens": 82_210},
    });
    let context = json!({"tokens": 82_210, "window": 1_000_000, "totalTokens": 82_210, "autoCompactThreshold": 367_000,
 "autocompactSource": "experiment", "model": "claude-sonnet-5-6"});
    let event =
        json!({"limits": limits, "limits_moved": true, "context": context, "cost": {"usd": 1.25}});
    json!({"version": 1, "options": options, "memory": {"first_session": "s", "announced": {}}, "event": event})
        .to_string()
}
