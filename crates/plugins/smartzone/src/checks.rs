//! What `smartzone doctor` tries.

use std::fs;

use anyhow::{Context as _, Result, ensure};
use base::Machine;
use base::repository::git_version;
use host::Plugin;
use host::doctor::Check;
use host::options::Saved;
use serde_json::{Value, json};

use crate::{Context, Smartzone};

pub fn all(context: &Context) -> Vec<Check> {
    vec![
        Check::new(
            "self-test",
            self_test(context),
            "Check that the temporary directory is writable; if it is, report this.",
        ),
        Check::new(
            "git",
            git_version(),
            "Install git, or handoffs will lack the branch and files.",
        ),
    ]
}

/// Runs the hook, at the threshold in force, with a scratch home and transcripts of its own.
fn self_test(context: &Context) -> Result<String> {
    let threshold = u64::from(context.options.threshold);
    let reply = |tokens: u64, is_sidechain: bool| json!({"type": "assistant", "isSidechain": is_sidechain, "message": {"usage": {"input_tokens": tokens}}});
    let compaction = json!({"type": "system", "subtype": "compact_boundary"});
    let cases = [
        ("under the threshold", vec![reply(threshold - 1, false)], false),
        ("at the threshold", vec![reply(threshold, false)], true),
        ("before an API error", vec![reply(threshold, false), reply(0, false)], true),
        ("in a subagent", vec![reply(threshold, true)], false),
        ("before a compaction", vec![reply(threshold, false), compaction], false),
        ("that is malformed", vec![Value::from("not a line")], false),
    ];

    let scratch = tempfile::tempdir().context("cannot make a scratch directory")?;
    let machine = Machine::new(
        scratch.path(),
        context.machine.now,
        &[("SMARTZONE_TOKENS", &threshold.to_string())],
    );
    let context = Context::new(machine, Ok(Saved::default()));
    for (name, lines, should_warn) in &cases {
        let path = scratch.path().join("transcript.jsonl");
        fs::write(&path, lines.iter().map(|line| format!("{line}\n")).collect::<String>())?;
        let payload =
            json!({"hook_event_name": "UserPromptSubmit", "session_id": name, "transcript_path": path}).to_string();
        let warned = !Smartzone::on_hook(&context, &host::hook::Input::parse(payload.as_bytes())?)?
            .for_person
            .is_empty();
        ensure!(warned == *should_warn, "the hook was wrong about a reply {name}");
    }
    Ok(format!("the hook is right on {} sample transcripts", cases.len()))
}
