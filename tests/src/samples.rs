//! Payloads and log lines, shaped as Claude Code and Codex write them and dated from now.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::Sandbox;

/// Returns a hook payload with the fields that every event has, and `own` on top.
pub fn hook(event: &str, sandbox: &Sandbox, own: Value) -> Value {
    let mut payload = json!({
        "session_id": "53675d0d-2372-4d1d-b953-a2768af7e98c",
        "transcript_path": sandbox.home.join("transcript.jsonl"),
        "cwd": sandbox.project,
        "permission_mode": "default",
        "hook_event_name": event,
    });
    payload.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    payload
}

/// Returns a status line's payload. Each countdown is half a minute past a whole minute, so that it
/// reads the same for a while.
pub fn status_line(session: &str, five_hour: f64) -> Value {
    let now = Timestamp::now().as_second();
    json!({
        "session_id": session,
        "model": {"id": "claude-sonnet-5-6", "display_name": "Sonnet 5.6"},
        "cost": {"total_cost_usd": 1.25, "total_duration_ms": 6_198},
        "context_window": {
            "context_window_size": 1_000_000,
            "current_usage": {
                "input_tokens": 10,
                "output_tokens": 42,
                "cache_creation_input_tokens": 200,
                "cache_read_input_tokens": 82_000,
            },
            "used_percentage": 21,
            "remaining_percentage": 79,
        },
        "prompt_cache": {
            "warm": true,
            "ttl": "1h",
            "expires_at": now + 3_570,
            "recache_tokens_if_cold": 82_210,
        },
        "rate_limits": {
            "five_hour": {"used_percentage": five_hour, "resets_at": now + 7_170},
            "seven_day": {"used_percentage": 41, "resets_at": now + 300_000},
        },
    })
}

/// Returns a Codex log line with both of its windows.
pub fn codex_limits(five_hour: f64, seven_day: f64) -> String {
    let now = Timestamp::now();
    let window = |used: f64, minutes: i64, resets_in: i64| {
        let resets_at = now.as_second() + resets_in;
        json!({"used_percent": used, "window_minutes": minutes, "resets_at": resets_at})
    };
    let limits = json!({
        "limit_id": "codex",
        "primary": window(five_hour, 300, 12_030),
        "secondary": window(seven_day, 10_080, 120_000),
    });
    let payload = json!({"type": "token_count", "info": null, "rate_limits": limits});
    format!("{}\n", json!({"timestamp": now, "type": "event_msg", "payload": payload}))
}

/// Returns a transcript line for a reply that was answered over this many tokens.
pub fn reply_line(tokens: u64) -> String {
    let message = json!({
        "id": "msg_1",
        "role": "assistant",
        "content": [{"type": "text", "text": "Done."}],
        "usage": usage(tokens),
    });
    let line =
        json!({"parentUuid": null, "isSidechain": false, "message": message, "type": "assistant"});
    format!("{line}\n")
}

/// Returns a reply's `usage`, whose three kinds of input add up to `context_tokens`.
pub(crate) fn usage(context_tokens: u64) -> Value {
    let uncached = 10;
    let newly_cached = 200;
    json!({
        "input_tokens": uncached,
        "cache_creation_input_tokens": newly_cached,
        "cache_read_input_tokens": context_tokens - uncached - newly_cached,
        "output_tokens": 5,
    })
}

/// Puts a `gh` on PATH for which every pull request has an objection, and this many checks of which
/// one has failed.
pub fn stand_in_for_gh(sandbox: &mut Sandbox, checks: usize) {
    let check = |name: String, conclusion| {
        json!({
            "name": name, "workflowName": "CI", "conclusion": conclusion,
            "detailsUrl": "https://github.com/acme/shop/actions/runs/10000000001/job/20000000002",
            "startedAt": "2027-01-05T10:00:00Z", "completedAt": "2027-01-05T10:04:00Z",
        })
    };
    let mut runs = vec![check("lint".to_owned(), "FAILURE")];
    runs.extend((1..checks).map(|number| check(format!("test ({number})"), "SUCCESS")));
    let objection = json!({
        "author": {"login": "reviewer"}, "state": "CHANGES_REQUESTED", "commit": {"oid": "head"},
        "body": "Refunds need a test.",
    });
    let pull = json!({
        "url": "https://github.com/acme/shop/pull/NUMBER", "title": "Add refunds", "state": "OPEN",
        "isDraft": false, "headRefOid": "head", "reviews": [objection], "statusCheckRollup": runs,
    });
    sandbox.write("pull.json", pull.to_string());
    let script = r#"case $2 in
create) echo https://github.com/acme/shop/pull/12 ;;
view) sed "s/NUMBER/${3##*/}/" ~/pull.json ;;
esac"#;
    sandbox.stand_in("gh", script);
}
