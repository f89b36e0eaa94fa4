use std::thread;

use harness::{Run, Sandbox, samples};
use serde_json::{Value, json};

const OPUS: &str = "claude-opus-5";
const SONNET: &str = "claude-sonnet-5";

fn spawn(sandbox: &Sandbox, session: &str, parent: Option<&str>, input: &Value) -> Value {
    let fields =
        json!({"session_id": session, "tool_name": "Agent", "model": parent, "tool_input": input});
    sandbox.hook("delegation", "PreToolUse", fields)
}

fn decision(reply: &Value) -> &Value {
    &reply["hookSpecificOutput"]["permissionDecision"]
}

fn refusal(reply: &Value) -> Option<&str> {
    if decision(reply) != "deny" {
        return None;
    }
    reply["hookSpecificOutput"]["permissionDecisionReason"].as_str()
}

fn used(sandbox: &Sandbox, cap: &str) -> Value {
    sandbox.keel("delegation", &["status", "--json"]).run().json()[cap]["used"].take()
}

#[test]
fn of_32_simultaneous_spawns_exactly_4_are_admitted_and_recorded() {
    let sandbox = &Sandbox::new();
    let replies: Vec<_> = thread::scope(|scope| {
        let mut hooks = Vec::new();
        for _ in 0..32 {
            hooks.push(scope.spawn(move || spawn(sandbox, "s", Some(SONNET), &json!({}))));
        }
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    assert_eq!(replies.iter().filter(|reply| reply.is_null()).count(), 4);
    let refusals = replies.iter().filter_map(refusal);
    assert_eq!(refusals.filter(|reason| reason.contains("The next slot opens in")).count(), 28);
    assert_eq!(used(sandbox, "all"), 4);
    assert_eq!(replies.iter().filter(|reply| reply["systemMessage"].is_string()).count(), 1);
}

/// Defines `architect` in the project, `heir` for the user, and `kit:deep` in a plugin.
fn define_agents(sandbox: &Sandbox) {
    let architect = "\u{feff}---\r\nname: architect\r\nmodel: \"opus\"\r\n---\r\n";
    sandbox.write("app/.claude/agents/team/a.md", architect);
    sandbox.write(".claude/agents/heir.md", "---\nname: heir\nmodel: inherit\n---\n");
    sandbox.write("kit/agents/deep.md", "---\nname: deep\nmodel: fable # slow\n---\n");
    let installed = json!({"plugins": {"kit@x": [{"installPath": sandbox.home.join("kit")}]}});
    sandbox.write(".claude/plugins/installed_plugins.json", installed.to_string());
}

#[test]
fn premium_follows_the_model_that_will_run() {
    let force =
        [("CLAUDE_CODE_SUBAGENT_MODEL", "haiku"), ("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "1")];
    let default = &force[..1];
    let none = &force[..0];
    let cases = [
        (Some(SONNET), json!({"model": "Opus"}), none, true),
        (Some(SONNET), json!({"model": "claude-fable-5[1m]"}), none, true),
        (Some(SONNET), json!({}), none, false),
        (None, json!({}), none, true),
        (Some(OPUS), json!({"model": "haiku"}), none, false),
        (Some(OPUS), json!({"subagent_type": "explore"}), default, true),
        (Some(OPUS), json!({"subagent_type": "general-purpose"}), default, false),
        (Some(OPUS), json!({"subagent_type": "claude-code-guide"}), none, false),
        (Some(OPUS), json!({"subagent_type": "fork", "model": "haiku"}), &force, true),
        (Some(OPUS), json!({"subagent_type": "architect"}), &force, false),
        (Some(SONNET), json!({"subagent_type": "architect"}), default, true),
        (Some(SONNET), json!({"subagent_type": "architect", "model": "haiku"}), none, false),
        (Some(OPUS), json!({"subagent_type": "heir"}), default, true),
        (Some(SONNET), json!({"subagent_type": "kit:deep"}), none, true),
        (Some(SONNET), json!({"model": "haiku"}), &[("ANTHROPIC_DEFAULT_HAIKU_MODEL", OPUS)], true),
        (Some("arn:aws:x"), json!({}), &[("ANTHROPIC_DEFAULT_OPUS_MODEL", "arn:aws:x")], true),
    ];
    for (parent, input, variables, is_premium) in cases {
        let mut sandbox = Sandbox::new();
        sandbox.set("CLAUDE_DELEGATION_PREMIUM_CAP", "0");
        for (name, value) in variables {
            sandbox.set(name, value);
        }
        define_agents(&sandbox);
        let reply = spawn(&sandbox, "s", parent, &input);
        let is_moved = reply["hookSpecificOutput"]["updatedInput"]["model"] == "sonnet";
        let is_capped = is_moved || refusal(&reply).is_some();
        assert_eq!(is_capped, is_premium, "{parent:?} {input} {variables:?}");
    }
}

#[test]
fn slots_reopen_as_the_window_rolls_and_sessions_can_have_their_own() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CLAUDE_DELEGATION_CAP", "1");
    sandbox.set("CLAUDE_DELEGATION_SCOPE", "machine");
    let is_refused = |sandbox: &Sandbox, session| {
        refusal(&spawn(sandbox, session, Some(SONNET), &json!({}))).is_some()
    };
    assert!(!is_refused(&sandbox, "a"));
    assert!(is_refused(&sandbox, "b"));
    let past = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(11);
    sandbox.edit_json(".claude/keel/delegation/ledger.json", |ledger| {
        ledger["data"]["spawns"][0]["at"] = json!(past)
    });
    assert!(!is_refused(&sandbox, "b"));
    sandbox.set("CLAUDE_DELEGATION_SCOPE", "session");
    assert!(!is_refused(&sandbox, "a"));
    assert!(is_refused(&sandbox, "a"));
}

#[test]
fn a_spawn_that_cannot_be_counted_asks() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/keel/delegation", "a file in the way");
    assert_eq!(decision(&spawn(&sandbox, "s", Some(SONNET), &json!({}))), "ask");
}

#[test]
fn workflows_follow_their_policy() {
    for (policy, expected) in [
        ("", json!("ask")),
        ("nonsense", json!("ask")),
        ("DENY", json!("deny")),
        ("allow", Value::Null),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.set("CLAUDE_WORKFLOW_POLICY", policy);
        let call = json!({"tool_name": "Workflow", "tool_input": {}});
        let reply = sandbox.hook("delegation", "PreToolUse", call);
        assert_eq!(decision(&reply), &expected);
        assert_eq!(used(&sandbox, "all"), 0);
    }
}

#[test]
fn a_nearly_spent_window_is_mentioned_at_a_premium_spawn() {
    let sandbox = Sandbox::new();
    let usage = samples::status_line("s", 93.0);
    sandbox.keel("usage-band", &["statusline"]).feed(usage.to_string()).ok();
    assert!(spawn(&sandbox, "s", Some(SONNET), &json!({})).is_null());
    let reply = spawn(&sandbox, "s", Some(OPUS), &json!({}));
    assert!(reply["systemMessage"].as_str().unwrap().contains("93% used"));
    assert_eq!(reply["hookSpecificOutput"]["additionalContext"], reply["systemMessage"]);
    let saved = json!({"delegation@keel": {"options": {"usage_asks": true}}});
    sandbox.edit_json(".claude/settings.json", |settings| settings["pluginConfigs"] = saved);
    assert_eq!(decision(&spawn(&sandbox, "s", Some(OPUS), &json!({}))), "ask");
}

#[test]
fn sessions_share_the_caps_only_while_a_window_is_nearly_spent() {
    for (scope, used_percent, is_shared) in
        [("", 89.0, false), ("", 90.0, true), ("session", 95.0, false), ("machine", 5.0, true)]
    {
        let mut sandbox = Sandbox::new();
        sandbox.set("CLAUDE_DELEGATION_SCOPE", scope);
        for _ in 0..4 {
            assert!(spawn(&sandbox, "a", Some(SONNET), &json!({})).is_null());
        }
        let usage = samples::status_line("a", used_percent);
        sandbox.keel("usage-band", &["statusline"]).feed(usage.to_string()).ok();
        let reply = spawn(&sandbox, "b", Some(SONNET), &json!({}));
        assert_eq!(refusal(&reply).is_some(), is_shared, "{scope} {used_percent}");
        if is_shared && scope.is_empty() {
            let line = reply["systemMessage"].as_str().unwrap();
            assert!(line.contains("for all sessions, as the") && line.contains("90%"), "{line}");
        }
    }
}

#[test]
fn a_ledger_that_an_earlier_version_wrote_still_counts() {
    let sandbox = Sandbox::new();
    spawn(&sandbox, "s", Some(SONNET), &json!({}));
    sandbox.edit_json(".claude/keel/delegation/ledger.json", |ledger| {
        ledger["data"].as_object_mut().unwrap().remove("quiet").unwrap();
    });
    assert_eq!(used(&sandbox, "all"), 1);
}
