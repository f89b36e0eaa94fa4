//! Every hook of every plugin, with bad input, bad state, kills and crowds.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use harness::{Run, Sandbox, samples, workspace};
use serde_json::{Value, json};

const NOTE: &str = "---\nname: stripe\ndescription: The Stripe webhook fails until its signing secret is rotated\n---\nRotate it.\n";

fn world() -> Sandbox {
    let sandbox = Sandbox::new();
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
    samples::hook(
        event,
        sandbox,
        json!({"tool_name": name, "tool_input": input, "tool_use_id": "t", "model": "claude-haiku-4-5"}),
    )
}

/// Work that no plugin has any reason to stop.
fn ordinary(sandbox: &Sandbox) -> Vec<Value> {
    let edit = json!({"file_path": sandbox.project.join("a.rs"), "old_string": "fetch(id)", "new_string": "load(id)"});
    let event = |name, fields| samples::hook(name, sandbox, fields);
    vec![
        event("SessionStart", json!({"source": "startup"})),
        event(
            "UserPromptSubmit",
            json!({"prompt": "Why does the Stripe webhook fail on its signing secret?"}),
        ),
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

/// A hook must exit 0 and print one JSON object or nothing. Returns its decision.
#[track_caller]
fn decision(mut hook: Command, input: impl AsRef<[u8]>) -> Option<String> {
    let reply = hook.feed(input).ok();
    let reply: Value =
        if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply).unwrap() };
    assert!(reply["decision"].is_null() && reply["continue"].is_null());
    reply["hookSpecificOutput"]["permissionDecision"].as_str().map(str::to_owned)
}

/// Nothing ordinary is stopped, and both guards still stand.
#[track_caller]
fn assert_sound(sandbox: &Sandbox, hook: impl Fn(&str) -> Command) {
    for name in workspace::plugin_names() {
        for payload in ordinary(sandbox) {
            assert_eq!(decision(hook(&name), payload.to_string()), None, "{name} given {payload}");
        }
    }
    assert_eq!(decision(hook("repo-guard"), push(sandbox).to_string()).as_deref(), Some("deny"));
    let admitted =
        (0..8).filter(|_| decision(hook("delegation"), spawn(sandbox).to_string()).is_none());
    assert!(admitted.count() <= 4);
    assert_eq!(fs::read_to_string(sandbox.home.join("notes/stripe.md")).unwrap(), NOTE);
}

fn state_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(sandbox.home.join(".claude/keel")).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

/// The payload cut short in four places, and with each field in turn of another type.
fn damaged(payload: &Value) -> Vec<String> {
    let text = payload.to_string();
    let cuts = [0, 1, text.len() / 2, text.len() - 1].map(|end| text[..end].to_owned());
    let own = payload.as_object().unwrap().keys().map(|key| format!("/{key}"));
    let arguments = payload["tool_input"]
        .as_object()
        .into_iter()
        .flat_map(|input| input.keys().map(|key| format!("/tool_input/{key}")));
    let retyped = own.chain(arguments).flat_map(|pointer| {
        [json!(null), json!([7])].map(|wrong| {
            let mut payload = payload.clone();
            *payload.pointer_mut(&pointer).unwrap() = wrong;
            payload.to_string()
        })
    });
    cuts.into_iter().chain(retyped).collect()
}

#[test]
fn damaged_input_stops_no_ordinary_work() {
    let sandbox = world();
    for name in workspace::plugin_names() {
        for input in ordinary(&sandbox).iter().flat_map(damaged) {
            assert_eq!(
                decision(sandbox.keel(&name, &["hook"]), &input),
                None,
                "{name} given {input}"
            );
        }
        assert!(!sandbox.keel(&name, &["doctor"]).run().stdout.contains("a bug in Keel"), "{name}");
    }
}

#[test]
fn damaged_input_lets_no_visible_push_through() {
    let sandbox = world();
    for input in damaged(&push(&sandbox))
        .iter()
        .filter(|input| input.contains("git push") && input.contains("PreToolUse"))
    {
        assert!(decision(sandbox.keel("repo-guard", &["hook"]), input).is_some(), "{input}");
    }
}

#[test]
fn oversized_input_is_refused_and_only_a_guard_asks() {
    let sandbox = world();
    let huge = |payload: Value| {
        payload.to_string().replacen('{', &format!("{{{}", " ".repeat(64 << 20)), 1)
    };
    let edit = tool(&sandbox, "PreToolUse", "Write", json!({"content": "HUGE"}))
        .to_string()
        .replace("HUGE", &"x".repeat(64 << 20));
    for name in workspace::plugin_names() {
        assert_eq!(decision(sandbox.keel(&name, &["hook"]), &edit), None, "{name}");
        assert!(
            sandbox
                .keel(&name, &["doctor"])
                .run()
                .stdout
                .contains("larger than the limit of 64 MiB"),
            "{name}"
        );
    }
    assert_eq!(
        decision(sandbox.keel("repo-guard", &["hook"]), huge(push(&sandbox))).as_deref(),
        Some("ask")
    );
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
    let stored = || {
        let files = state_files(&sandbox)
            .into_iter()
            .filter(|path| path.extension().is_some_and(|ending| ending == "json"));
        files.map(|path| (fs::read(&path).unwrap(), path)).collect::<Vec<_>>()
    };
    decision(sandbox.keel("repo-guard", &["hook"]), push(&sandbox).to_string());
    decision(sandbox.keel("delegation", &["hook"]), spawn(&sandbox).to_string());
    let before = stored();
    assert_sound(&sandbox, |name| {
        let mut limited = sandbox.command("bash");
        limited
            .args(["-c", "set -o pipefail; (trap '' XFSZ; ulimit -f 0; exec \"$0\" hook) | cat"])
            .arg(workspace::binary(name));
        limited
    });
    assert!(before.len() == 2 && before.iter().all(|file| stored().contains(file)));
}

#[test]
fn with_corrupt_state() {
    let sandbox = world();
    let corruptions: [fn(Vec<u8>) -> Vec<u8>; 4] = [
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| {
            bytes
                .iter()
                .enumerate()
                .map(|(index, byte)| if index % 7 == 6 { 0xff } else { *byte })
                .collect()
        },
        |_| br#"{"version": 1, "data": [[7]]}"#.to_vec(),
        |_| br#"{"version": 999, "data": null}"#.to_vec(),
    ];
    for corrupt in corruptions {
        assert_sound(&sandbox, |name| sandbox.keel(name, &["hook"]));
        state_files(&sandbox).iter().for_each(|path| {
            drop(fs::read(path).and_then(|bytes| fs::write(path, corrupt(bytes))))
        });
    }
    assert_sound(&sandbox, |name| sandbox.keel(name, &["hook"]));
    for name in workspace::plugin_names() {
        assert!(!sandbox.keel(&name, &["doctor"]).run().stdout.contains("a bug in Keel"), "{name}");
    }
}

fn pin(sandbox: &Sandbox, item: usize) -> (Command, String) {
    let event =
        json!({"session": "s", "tool": "ask", "arguments": {"text": format!("Item {item}")}});
    (sandbox.keel("needs-you", &["mod"]), json!({"version": 1, "event": event}).to_string())
}

fn pinned(sandbox: &Sandbox) -> usize {
    sandbox.keel("needs-you", &["list", "--json"]).run().json()["sessions"][0]["items"]
        .as_array()
        .map_or(0, Vec::len)
}

#[test]
fn a_kill_at_any_moment_leaves_whole_files() {
    let sandbox = world();
    let hook = |name, payload: &Value| (sandbox.keel(name, &["hook"]), payload.to_string());
    let (prompt, mut items) = (&ordinary(&sandbox)[1], 0);
    for round in 0..120 {
        let mut prompt = prompt.clone();
        prompt["session_id"] = round.to_string().into();
        let writers = [
            hook("repo-guard", &push(&sandbox)),
            hook("delegation", &spawn(&sandbox)),
            hook("memory", &prompt),
            hook("smartzone", &prompt),
            pin(&sandbox, round),
        ];
        for (mut command, input) in writers {
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
            thread::sleep(Duration::from_micros(15 * round as u64));
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        assert!(std::mem::replace(&mut items, pinned(&sandbox)) <= items);
        for path in state_files(&sandbox)
            .iter()
            .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        {
            assert!(serde_json::from_slice::<Value>(&fs::read(path).unwrap()).is_ok(), "{path:?}");
        }
    }
    assert_sound(&sandbox, |name| sandbox.keel(name, &["hook"]));
}

#[test]
fn fifty_sessions_at_once_lose_nothing() {
    let (sandbox, names) = (&world(), &workspace::plugin_names());
    let session = |number: usize| {
        let run = |name: &str, mut payload: Value| {
            payload["session_id"] = number.to_string().into();
            decision(sandbox.keel(name, &["hook"]), payload.to_string())
        };
        let (mut command, request) = pin(sandbox, number);
        let is_pinned = command.feed(request).json()["denial"].is_null();
        let is_admitted = run("delegation", spawn(sandbox)).is_none();
        assert_eq!(run("repo-guard", push(sandbox)).as_deref(), Some("deny"));
        for payload in &ordinary(sandbox)[..3] {
            assert!(names.iter().all(|name| run(name, payload.clone()).is_none()));
        }
        (is_pinned, is_admitted)
    };
    let outcomes: Vec<_> = thread::scope(|scope| {
        let sessions: Vec<_> = (0..50).map(|number| scope.spawn(move || session(number))).collect();
        sessions.into_iter().map(|session| session.join().unwrap()).collect()
    });
    assert_eq!(outcomes.iter().filter(|(is_pinned, _)| *is_pinned).count(), pinned(sandbox));
    assert_eq!(outcomes.iter().filter(|(_, is_admitted)| *is_admitted).count(), 4);
}
