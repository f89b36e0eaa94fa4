//! The warning and `measure`, without Claude Code.

use std::thread;

use harness::{Run, Sandbox, samples};
use insta::assert_snapshot;
use serde_json::{Value, json};

/// Runs the hook on a transcript whose context holds this many tokens.
fn at(sandbox: &Sandbox, tokens: u64, event: &str, fields: Value) -> Value {
    sandbox.write("transcript.jsonl", samples::reply_line(tokens));
    sandbox.hook("smartzone", event, fields)
}

fn prompt_at(sandbox: &Sandbox, tokens: u64) -> Value {
    at(sandbox, tokens, "UserPromptSubmit", json!({"prompt": "Go on."}))
}

#[test]
fn each_level_is_told_once_and_more_firmly() {
    let sandbox = Sandbox::new();
    let thousands = [74, 75, 90, 100, 80, 110, 130, 249, 340, 400, 500];
    let replies = thousands.map(|size| prompt_at(&sandbox, size * 1_000));
    let lines = replies.each_ref().map(|reply| reply["systemMessage"].as_str().unwrap_or("-"));
    assert_snapshot!(lines.join("\n"), @"
    -
    [smart-zone] Context 75k, past 75k. At a break: /smartzone:session-handoff
    -
    [smart-zone] Context 100k, well past 75k. Soon: /smartzone:session-handoff
    -
    -
    [smart-zone] Context 130k, far past 75k. Now: /smartzone:session-handoff
    -
    [smart-zone] Context 340k, far past 75k. Now: /smartzone:session-handoff
    -
    [smart-zone] Context 500k, far past 75k. Now: /smartzone:session-handoff
    ");
    let for_model = replies[1]["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!(for_model.starts_with("[smart-zone] Context is about 75k tokens, past the 75k"));
    assert!(!for_model.contains('\n'));
}

#[test]
fn a_long_turn_shares_the_levels_and_a_subagent_has_none() {
    let sandbox = Sandbox::new();
    assert!(at(&sandbox, 80_000, "PostToolBatch", json!({"agent_id": "a1"})).is_null());
    let reply = at(&sandbox, 80_000, "PostToolBatch", json!({"agent_type": "main"}));
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "PostToolBatch");
    assert!(prompt_at(&sandbox, 80_000).is_null());
}

#[test]
fn parallel_hooks_warn_once() {
    let sandbox = Sandbox::new();
    sandbox.write("transcript.jsonl", samples::reply_line(80_000));
    let warns = || !sandbox.hook("smartzone", "PostToolBatch", json!({})).is_null();
    let warned: Vec<bool> = thread::scope(|scope| {
        let hooks: Vec<_> = (0..16).map(|_| scope.spawn(warns)).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    assert_eq!(warned.iter().filter(|&&warned| warned).count(), 1);
}

#[test]
fn compaction_rearms_without_seeing_the_old_usage() {
    let sandbox = Sandbox::new();
    prompt_at(&sandbox, 130_000);
    sandbox.hook("smartzone", "SessionStart", json!({"source": "compact"}));
    assert!(sandbox.hook("smartzone", "PostToolBatch", json!({})).is_null());
    sandbox.write("transcript.jsonl", samples::reply_line(130_000) + &samples::reply_line(80_000));
    assert!(
        sandbox.hook("smartzone", "PostToolBatch", json!({})).to_string().contains("about 80k")
    );
}

#[test]
fn options_repeat_it_on_typed_prompts_and_keep_it_from_the_model() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CLAUDE_PLUGIN_ROOT", "/plugin");
    for (name, value) in [("REPEAT", "true"), ("TELL_MODEL", "false"), ("THRESHOLD", "20k")] {
        sandbox.set(&format!("CLAUDE_PLUGIN_OPTION_{name}"), value);
    }
    for _ in 0..2 {
        assert_eq!(
            prompt_at(&sandbox, 90_000).as_object().unwrap().keys().collect::<Vec<_>>(),
            ["systemMessage"]
        );
    }
    assert!(at(&sandbox, 90_000, "PostToolBatch", json!({})).is_null());
    assert!(
        at(&sandbox, 90_000, "UserPromptSubmit", json!({"prompt": "<task-notification>done"}))
            .is_null()
    );
}

#[test]
fn the_variable_sets_the_threshold_and_a_bad_one_takes_the_default() {
    for (value, warns) in [
        ("1e5", false),
        ("100_000", false),
        ("90k", false),
        ("80000", true),
        ("40%", true),
        ("41%", false),
        ("140%", true),
        ("lots", true),
        ("0", true),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.set("SMARTZONE_TOKENS", value);
        assert!(prompt_at(&sandbox, 74_000).is_null(), "{value}");
        assert_eq!(!prompt_at(&sandbox, 80_000).is_null(), warns, "{value}");
    }
}

#[test]
fn a_bad_variable_gives_way_to_the_saved_option_and_is_told_once() {
    let mut sandbox = Sandbox::new();
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["pluginConfigs"] = json!({"smartzone@keel": {"options": {"threshold": 90_000}}});
    });
    sandbox.set("SMARTZONE_TOKENS", "140%");
    let complaint = "must be a size such as 90k or 40%. Using 90k tokens.";
    let complains =
        || sandbox.hook("smartzone", "SessionStart", json!({})).to_string().contains(complaint);
    assert_eq!([complains(), complains()], [true, false]);
    assert!(prompt_at(&sandbox, 89_000).is_null());
    assert!(prompt_at(&sandbox, 90_000).to_string().contains("past 90k"));
}

#[test]
fn a_model_that_reports_no_usage_is_warned_by_the_length_of_its_text() {
    let sandbox = Sandbox::new();
    let message = json!({"content": "word ".repeat(32_000), "usage": {"input_tokens": 0}});
    let forty_thousand = format!("{}\n", json!({"type": "assistant", "message": message}));
    let lines = [1, 1, 2, 2, 3].map(|replies| {
        sandbox.write("transcript.jsonl", forty_thousand.repeat(replies));
        let reply = sandbox.hook("smartzone", "PostToolBatch", json!({}));
        reply["systemMessage"].as_str().unwrap_or("-").to_owned()
    });
    assert_snapshot!(lines.join("\n"), @"
    -
    -
    [smart-zone] Context 80k, past 75k. At a break: /smartzone:session-handoff
    -
    [smart-zone] Context 120k, well past 75k. Soon: /smartzone:session-handoff
    ");
}

#[test]
fn a_missing_or_malformed_transcript_is_silent_in_a_hook_and_an_error_for_measure() {
    let sandbox = Sandbox::new();
    for cause in ["cannot read", "has no line of a Claude Code transcript"] {
        assert!(sandbox.hook("smartzone", "UserPromptSubmit", json!({})).is_null());
        let ran = sandbox.keel("smartzone", &["measure", "../transcript.jsonl"]).run();
        assert!(
            ran.code == Some(1) && ran.stdout.is_empty() && ran.stderr.contains(cause),
            "{ran:?}"
        );
        sandbox.write("transcript.jsonl", b"\xff\0garbage\n".repeat(300_000));
    }
}

#[test]
fn measure_says_how_the_figure_was_found() {
    let sandbox = Sandbox::new();
    sandbox.write("app/t.jsonl", samples::reply_line(82_210));
    let text = sandbox.keel("smartzone", &["measure", "t.jsonl"]).run().ok();
    assert_snapshot!(text, @"82210 tokens, from the last reply's usage");
    let json = sandbox.keel("smartzone", &["measure", "t.jsonl", "--json"]).run().ok();
    assert_snapshot!(json, @r#"{"tokens":82210,"source":"usage"}"#);
}

#[test]
fn self_test_is_doctor() {
    let sandbox = Sandbox::new();
    let report =
        sandbox.keel("smartzone", &["--self-test"]).env("SMARTZONE_TOKENS", "90k").run().ok();
    assert!(
        report.contains("90k (SMARTZONE_TOKENS)")
            && report.contains("right on 6 sample transcripts"),
        "{report}"
    );
    assert_eq!(
        sandbox.keel("smartzone", &["--self-test"]).env("SMARTZONE_TOKENS", "lots").run().code,
        Some(1)
    );
}
