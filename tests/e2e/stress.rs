//! Every hook of every plugin, and the mods that store data, with bad input, bad state, kills and crowds.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use harness::{Run, Sandbox, eventually, samples, workspace};
use serde_json::{Value, json};

const NOTE: &str = "---
name: stripe
description: The Stripe webhook fails until its signing secret is rotated
---
Rotate it.
";
const MAX_INPUT_BYTES: usize = 64 << 20;
const SUBAGENT_CAP: usize = 4;

fn world() -> Sandbox {
    let mut sandbox = Sandbox::new();
    samples::stand_in_for_gh(&mut sandbox, 2);
    sandbox.init_repository(&sandbox.project);
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app", "dir": "~/app"}]"#);
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["autoMemoryDirectory"] = "~/notes".into()
    });
    sandbox.write("notes/stripe.md", NOTE);
    sandbox.write("transcript.jsonl", samples::reply_line(120_000));
    sandbox
}

fn tool(sandbox: &Sandbox, event: &str, name: &str, input: Value) -> Value {
    let fields = json!({
        "tool_name": name, "tool_input": input, "tool_use_id": "t", "model": "claude-haiku-4-5",
    });
    samples::hook(event, sandbox, fields)
}

/// Returns a prompt that recalls the note.
fn prompt(sandbox: &Sandbox) -> Value {
    let text = "Why does the Stripe webhook fail on its signing secret?";
    samples::hook("UserPromptSubmit", sandbox, json!({"prompt": text}))
}

/// Returns the payloads of work that no plugin has any reason to stop.
fn ordinary(sandbox: &Sandbox) -> Vec<Value> {
    let file = sandbox.project.join("a.rs");
    let edit = json!({"file_path": file, "old_string": "fetch(id)", "new_string": "load(id)"});
    let event = |name, fields| samples::hook(name, sandbox, fields);
    vec![
        event("SessionStart", json!({"source": "startup"})),
        prompt(sandbox),
        tool(sandbox, "PreToolUse", "Bash", json!({"command": "ls -la"})),
        tool(sandbox, "PreToolUse", "Edit", edit.clone()),
        tool(sandbox, "PostToolUse", "Edit", edit),
        event("PostToolBatch", json!({"tool_calls": []})),
        event("Stop", json!({})),
        event("StopFailure", json!({"error": "rate_limit"})),
        event("SessionEnd", json!({"reason": "clear"})),
    ]
}

fn push(sandbox: &Sandbox) -> Value {
    tool(sandbox, "PreToolUse", "Bash", json!({"command": "git push origin main"}))
}

fn spawn(sandbox: &Sandbox) -> Value {
    tool(sandbox, "PreToolUse", "Agent", json!({"prompt": "Look"}))
}

/// Returns a plugin and a request for each thing that makes a plugin with no hooks store something.
fn mod_requests(sandbox: &Sandbox, session: usize) -> Vec<(&'static str, Value)> {
    let root = &sandbox.project;
    let id = session.to_string();
    let origin = json!({"session": id, "turn": "t", "agent": "", "call": id});
    let call = json!({
        "command": format!("rm -f file-{id}"), "origin": origin,
        "is_in_background": false, "may_ask": false, "followed": [],
    });
    let text = format!("DB_PASSWORD=made-up-7Kq2-{id}x");
    let actions = [
        ("shell-undo", json!({"before": call})),
        ("shell-undo", json!({"after": id})),
        ("secret-guard", json!({"hide": {"texts": [["", text]], "origin": "prompt"}})),
        ("pr-tracker", json!({"command": "add https://github.com/acme/shop/pull/12"})),
    ];
    let request = |(name, action)| {
        let event = json!({"root": root, "cwd": root, "session": id, "action": action});
        (name, json!({"version": host::mods::PROTOCOL_VERSION, "event": event}))
    };
    actions.map(request).into()
}

/// A mod must get a response whatever happens, and never one that holds the credential.
#[track_caller]
fn assert_mods_respond(sandbox: &Sandbox, session: usize) {
    for (name, request) in mod_requests(sandbox, session) {
        let response = sandbox.keel(name, &["mod"]).feed(request.to_string()).json();
        assert!(response["answer"]["reply"]["denial"].is_null(), "{name}: {response}");
        assert!(!response.to_string().contains("made-up-7Kq2"), "{name}: {response}");
    }
}

/// A hook must exit 0 and print one JSON object or nothing. Returns its decision.
#[track_caller]
fn decision(mut hook: Command, input: impl AsRef<[u8]>) -> Option<String> {
    let reply = hook.feed(input).ok();
    let reply: Value =
        if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply).unwrap() };
    assert!(reply["decision"].is_null() && reply["continue"].is_null());
    reply["hookSpecificOutput"]["permissionDecision"].as_str().map(str::to_owned)
}

fn doctor(sandbox: &Sandbox, plugin: &str) -> String {
    sandbox.keel(plugin, &["doctor"]).run().stdout
}

/// Checks that nothing ordinary is stopped, and that both guards still stand.
#[track_caller]
fn assert_sound(sandbox: &Sandbox, hook: impl Fn(&str) -> Command) {
    for name in workspace::plugin_names() {
        for payload in ordinary(sandbox) {
            assert_eq!(decision(hook(&name), payload.to_string()), None, "{name} given {payload}");
        }
    }
    assert_eq!(decision(hook("repo-guard"), push(sandbox).to_string()).as_deref(), Some("deny"));
    assert_mods_respond(sandbox, 0);
    let mut admitted = 0;
    for _ in 0..2 * SUBAGENT_CAP {
        if decision(hook("delegation"), spawn(sandbox).to_string()).is_none() {
            admitted += 1;
        }
    }
    assert!(admitted <= SUBAGENT_CAP);
    assert_eq!(fs::read_to_string(sandbox.home.join("notes/stripe.md")).unwrap(), NOTE);
}

fn state_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(sandbox.home.join(".claude/keel")).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

fn json_state_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut files = state_files(sandbox);
    files.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    files
}

/// Returns the payload cut short in four places, and with each field in turn of another type.
fn damaged(payload: &Value) -> Vec<String> {
    let text = payload.to_string();
    let mut inputs = Vec::new();
    for end in [0, 1, text.len() / 2, text.len() - 1] {
        inputs.push(text[..end].to_owned());
    }
    for object in ["", "/tool_input", "/event", "/event/action", "/event/action/before"] {
        let Some(Value::Object(fields)) = payload.pointer(object) else { continue };
        for key in fields.keys() {
            for wrong in [json!(null), json!([7])] {
                let mut retyped = payload.clone();
                retyped.pointer_mut(object).unwrap()[key] = wrong;
                inputs.push(retyped.to_string());
            }
        }
    }
    inputs
}

#[test]
fn damaged_input_stops_no_ordinary_work() {
    let sandbox = world();
    for name in workspace::plugin_names() {
        for input in ordinary(&sandbox).iter().flat_map(damaged) {
            let hook = sandbox.keel(&name, &["hook"]);
            assert_eq!(decision(hook, &input), None, "{name} given {input}");
        }
        assert!(!doctor(&sandbox, &name).contains("a bug in Keel"), "{name}");
    }
}

#[test]
fn a_damaged_request_from_a_mod_gets_a_response_or_a_cause() {
    let sandbox = world();
    for (name, request) in mod_requests(&sandbox, 0) {
        for input in damaged(&request) {
            let ran = sandbox.keel(name, &["mod"]).feed(&input);
            if !ran.stderr.contains("the mod") {
                let response = ran.json();
                assert!(response["answer"].is_object() || response["fault"].is_string(), "{input}");
            }
        }
        assert!(!doctor(&sandbox, name).contains("a bug in Keel"), "{name}");
    }
}

#[test]
fn damaged_input_lets_no_visible_push_through() {
    let sandbox = world();
    for input in damaged(&push(&sandbox)) {
        if input.contains("git push") && input.contains("PreToolUse") {
            assert!(decision(sandbox.keel("repo-guard", &["hook"]), &input).is_some(), "{input}");
        }
    }
}

#[test]
fn oversized_input_is_refused_and_only_a_guard_asks() {
    let sandbox = world();
    let write = tool(&sandbox, "PreToolUse", "Write", json!({"content": "HUGE"}));
    let huge_write = write.to_string().replace("HUGE", &"x".repeat(MAX_INPUT_BYTES));
    for name in workspace::plugin_names() {
        assert_eq!(decision(sandbox.keel(&name, &["hook"]), &huge_write), None, "{name}");
        assert!(doctor(&sandbox, &name).contains("larger than the limit of 64 MiB"), "{name}");
    }
    let padded_brace = "{".to_owned() + &" ".repeat(MAX_INPUT_BYTES);
    let huge_push = push(&sandbox).to_string().replacen('{', &padded_brace, 1);
    assert_eq!(decision(sandbox.keel("repo-guard", &["hook"]), huge_push).as_deref(), Some("ask"));
}

#[test]
fn with_a_state_directory_that_cannot_be_made() {
    let sandbox = world();
    // Unlike a folder's mode, this holds for root too.
    sandbox.write(".claude/keel", "");
    assert_sound(&sandbox, |name| sandbox.keel(name, &["hook"]));
}

#[test]
fn with_a_full_disk_what_was_stored_stays() {
    let sandbox = world();
    decision(sandbox.keel("repo-guard", &["hook"]), push(&sandbox).to_string());
    decision(sandbox.keel("delegation", &["hook"]), spawn(&sandbox).to_string());
    let files = json_state_files(&sandbox);
    assert_eq!(files.len(), 2);
    let contents = || files.iter().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>();
    let before = contents();
    assert_sound(&sandbox, |name| {
        // The pipe lets the hook print, although it may not write to any file.
        let script = "set -o pipefail; (trap '' XFSZ; ulimit -f 0; exec \"$0\" hook) | cat";
        let mut limited = sandbox.command("bash");
        limited.args(["-c", script]).arg(workspace::binary(name));
        limited
    });
    assert_eq!(contents(), before);
}

fn overwrite_every_seventh(mut bytes: Vec<u8>) -> Vec<u8> {
    for byte in bytes.iter_mut().skip(6).step_by(7) {
        *byte = 0xff;
    }
    bytes
}

#[test]
fn with_corrupt_state() {
    let sandbox = world();
    let corruptions: [fn(Vec<u8>) -> Vec<u8>; 4] = [
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        overwrite_every_seventh,
        |_| br#"{"version": 1, "data": [[7]]}"#.to_vec(),
        |_| br#"{"version": 999, "data": null}"#.to_vec(),
    ];
    for corrupt in corruptions {
        assert_sound(&sandbox, |name| sandbox.keel(name, &["hook"]));
        for path in state_files(&sandbox) {
            // The indexer, which runs in the background, may have removed the file by now.
            if let Ok(bytes) = fs::read(&path) {
                let _ = fs::write(path, corrupt(bytes));
            }
        }
    }
    assert_sound(&sandbox, |name| sandbox.keel(name, &["hook"]));
    for name in workspace::plugin_names() {
        assert!(!doctor(&sandbox, &name).contains("a bug in Keel"), "{name}");
    }
}

/// Returns a command and its input, which pin an item on a board that all callers share.
fn pin(sandbox: &Sandbox, item: usize) -> (Command, String) {
    let tool = json!({"name": "ask", "arguments": {"text": format!("Item {item}")}});
    let event = json!({"session": "s", "cwd": "/w", "action": {"use_tool": tool}});
    (sandbox.keel("needs-you", &["mod"]), json!({"version": 2, "event": event}).to_string())
}

fn pinned(sandbox: &Sandbox) -> usize {
    let listed = sandbox.keel("needs-you", &["list", "--json"]).run().json();
    listed["sessions"][0]["items"].as_array().map_or(0, Vec::len)
}

#[test]
fn a_kill_at_any_moment_leaves_whole_files() {
    let sandbox = world();
    let hook = |name, payload: &Value| (sandbox.keel(name, &["hook"]), payload.to_string());
    let mut pinned_before = 0;
    for round in 0..120 {
        let mut prompt = prompt(&sandbox);
        prompt["session_id"] = round.to_string().into();
        let mut writers = vec![
            hook("repo-guard", &push(&sandbox)),
            hook("delegation", &spawn(&sandbox)),
            hook("memory", &prompt),
            hook("smartzone", &prompt),
            pin(&sandbox, round),
        ];
        for (name, request) in mod_requests(&sandbox, round) {
            writers.push((sandbox.keel(name, &["mod"]), request.to_string()));
        }
        for (mut command, input) in writers {
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
            thread::sleep(Duration::from_micros(15 * round as u64));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        let pinned_now = pinned(&sandbox);
        assert!(pinned_now >= pinned_before);
        pinned_before = pinned_now;
        for path in json_state_files(&sandbox) {
            assert!(serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).is_ok(), "{path:?}");
        }
    }
    assert_sound(&sandbox, |name| sandbox.keel(name, &["hook"]));
}

/// Pins an item, and tries again for as long as others keep the board locked.
fn pin_in_a_crowd(sandbox: &Sandbox, item: usize) {
    eventually("the item is pinned", || {
        let (mut command, request) = pin(sandbox, item);
        let response = command.feed(request).json();
        let reply = &response["answer"]["reply"];
        if let Some(denial) = reply["denial"].as_str() {
            assert!(denial.contains("could not be locked"), "{denial}");
            return false;
        }
        // "Already pinned" would mean that a refused try had been stored.
        assert!(reply["result"].as_str().unwrap().starts_with("Pinned as #"), "{reply}");
        true
    });
}

/// Does one session's work, and returns whether its subagent was admitted.
fn work_in_a_crowd(sandbox: &Sandbox, session: usize) -> bool {
    let run = |name: &str, mut payload: Value| {
        payload["session_id"] = session.to_string().into();
        decision(sandbox.keel(name, &["hook"]), payload.to_string())
    };
    pin_in_a_crowd(sandbox, session);
    assert_mods_respond(sandbox, session);
    let is_admitted = run("delegation", spawn(sandbox)).is_none();
    assert_eq!(run("repo-guard", push(sandbox)).as_deref(), Some("deny"));
    for payload in &ordinary(sandbox)[..3] {
        for name in workspace::plugin_names() {
            assert_eq!(run(&name, payload.clone()), None, "{name} given {payload}");
        }
    }
    is_admitted
}

#[test]
fn fifty_sessions_at_once_lose_nothing() {
    let mut sandbox = world();
    sandbox.set("CLAUDE_DELEGATION_SCOPE", "machine");
    let sandbox = &sandbox;
    let admissions: Vec<_> = thread::scope(|scope| {
        let start = |session| scope.spawn(move || work_in_a_crowd(sandbox, session));
        let sessions: Vec<_> = (0..50).map(start).collect();
        sessions.into_iter().map(|session| session.join().unwrap()).collect()
    });
    assert_eq!(pinned(sandbox), 50);
    let followers = fs::read_dir(sandbox.home.join(".claude/keel/pr-tracker/sessions")).unwrap();
    let is_list = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "json");
    assert_eq!(followers.flatten().map(|entry| entry.path()).filter(is_list).count(), 50);
    assert_eq!(admissions.iter().filter(|is_admitted| **is_admitted).count(), SUBAGENT_CAP);
}
