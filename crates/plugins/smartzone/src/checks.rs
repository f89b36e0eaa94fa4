//! What `smartzone doctor` tries.

use std::fs;

use anyhow::{Context as _, Result, bail, ensure};
use base::Machine;
use base::repository::git_version;
use host::Plugin;
use host::doctor::Check;
use host::hook::Input;
use host::options::Saved;
use serde_json::{Value, json};

use crate::options::THRESHOLD_VARIABLE;
use crate::threshold::{self, Threshold};
use crate::{Context, Smartzone};

pub fn all(context: &Context) -> Vec<Check> {
    vec![
        Check::new(
            "threshold",
            check_threshold(context),
            "Correct the variable, or the option with /plugin configure smartzone.",
        ),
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

fn check_threshold(context: &Context) -> Result<String> {
    if let Some(complaint) = threshold::complaint(context) {
        bail!(complaint);
    }
    Ok(Threshold::in_force(context).to_string())
}

/// A transcript, and whether the hook should warn about it.
struct Case {
    name: &'static str,
    lines: Vec<Value>,
    should_warn: bool,
}

impl Case {
    fn warning(name: &'static str, lines: Vec<Value>) -> Self {
        Self { name, lines, should_warn: true }
    }

    fn silent(name: &'static str, lines: Vec<Value>) -> Self {
        Self { name, lines, should_warn: false }
    }
}

fn cases(threshold: u64) -> Vec<Case> {
    let mut subagent_reply = reply(threshold);
    subagent_reply["isSidechain"] = true.into();
    let compaction = json!({"type": "system", "subtype": "compact_boundary"});
    vec![
        Case::silent("under the threshold", vec![reply(threshold - 1)]),
        Case::warning("at the threshold", vec![reply(threshold)]),
        Case::warning("before an API error", vec![reply(threshold), reply(0)]),
        Case::silent("in a subagent", vec![subagent_reply]),
        Case::silent("before a compaction", vec![reply(threshold), compaction]),
        Case::silent("that is malformed", vec![Value::from("not a line")]),
    ]
}

fn reply(tokens: u64) -> Value {
    json!({
        "type": "assistant",
        "isSidechain": false,
        "message": {"usage": {"input_tokens": tokens}},
    })
}

/// Runs the hook, at the threshold in force, with a scratch home and transcripts of its own.
fn self_test(context: &Context) -> Result<String> {
    let threshold = threshold::scale(context, None).threshold;
    let scratch = tempfile::tempdir().context("cannot make a scratch directory")?;
    let machine = Machine::new(
        scratch.path(),
        context.machine.now,
        &[(THRESHOLD_VARIABLE, &threshold.to_string())],
    );
    let context = Context::new(machine, Ok(Saved::default()));
    let path = scratch.path().join("transcript.jsonl");

    let cases = cases(threshold);
    for Case { name, lines, should_warn } in &cases {
        let transcript: String = lines.iter().map(|line| format!("{line}\n")).collect();
        fs::write(&path, transcript)?;
        let payload = json!({
            "hook_event_name": "UserPromptSubmit",
            "session_id": name,
            "transcript_path": path,
        })
        .to_string();
        let reply = Smartzone::on_hook(&context, &Input::parse(payload.as_bytes())?)?;
        let has_warned = !reply.for_person.is_empty();
        ensure!(has_warned == *should_warn, "the hook was wrong about a reply {name}");
    }
    Ok(format!("the hook is right on {} sample transcripts", cases.len()))
}
