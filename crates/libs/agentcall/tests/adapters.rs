//! Each built-in adapter, with a shell script that prints what its CLI would.

#![cfg(test)]
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// An answer that a bullet, an indent or an earlier message would spoil.
const ANSWER: &str = "{\n  \"retries\": 3\n}";
const CUT_OFF: &str = "did not finish: the answer was cut off at the model's output limit";

/// A scratch home, with a repository and a stand-in for one agent.
struct StandIn {
    agent: &'static str,
    home: TempDir,
}

impl StandIn {
    fn printing(agent: &'static str, records: &[Value]) -> Self {
        let stand_in = Self { agent, home: TempDir::new().unwrap() };
        let lines: Vec<_> = records.iter().map(Value::to_string).collect();
        stand_in.write("records", &lines.join("\n"));
        stand_in.write("app/main.rs", "");
        let commit = "git init -qb main && git -c user.name=A -c user.email=a@example.com \
                      commit -qm Start --allow-empty";
        assert!(stand_in.command("sh").args(["-c", commit]).status().unwrap().success());
        stand_in.after("")
    }

    /// Makes the stand-in run `script` before it prints its records.
    fn after(self, script: &str) -> Self {
        let program = format!("bin/{}", self.agent);
        let script = format!("#!/bin/sh\necho \"$@\" >~/arguments\n{script}\ncat ~/records\n");
        self.write(&program, &script);
        let executable = fs::Permissions::from_mode(0o755);
        fs::set_permissions(self.home.path().join(program), executable).unwrap();
        self
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.home.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn command(&self, program: &str) -> Command {
        let home = self.home.path();
        let path = format!("{}/bin:/usr/local/bin:/usr/bin:/bin", home.display());
        let mut command = Command::new(program);
        command.env_clear().env("HOME", home).env("TMPDIR", home).env("PATH", path);
        command.current_dir(home.join("app"));
        command
    }

    /// Returns what `agentcall --json` prints.
    fn agentcall(&self, arguments: &[&str]) -> Value {
        let mut command = self.command(env!("CARGO_BIN_EXE_agentcall"));
        let output = command.arg("--json").args(arguments).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    }

    #[track_caller]
    fn assert_answers(&self, answer: &str) {
        let report = self.agentcall(&[self.agent, "task"]);
        assert_eq!(report["answer"], answer, "{report}");
        assert_eq!(report["exit_code"], 0);
    }

    #[track_caller]
    fn assert_fails(&self, cause: &str) {
        let report = self.agentcall(&[self.agent, "task"]);
        assert_eq!(report["error"], format!("{} {cause}", self.agent), "{report}");
        assert_eq!(report["answer"], Value::Null);
        assert_eq!(report["exit_code"], 1);
    }

    /// Checks that the stand-in's last call had these words among its arguments.
    #[track_caller]
    fn assert_was_given(&self, words: &str) {
        let arguments = fs::read_to_string(self.home.path().join("arguments")).unwrap();
        assert!(arguments.contains(words), "{arguments}");
    }
}

#[test]
fn opencode_is_judged_by_its_last_step() {
    let text = |text: &str| json!({"type": "text", "part": {"text": text}});
    let step = |reason: &str| json!({"type": "step_finish", "part": {"reason": reason}});
    let whole = [text("Looking."), step("tool-calls"), text(ANSWER), step("stop")];
    StandIn::printing("opencode", &whole).assert_answers(ANSWER);
    let cut = [text("A summary."), step("stop"), text("Half"), step("length")];
    StandIn::printing("opencode", &cut).assert_fails(CUT_OFF);
}

#[test]
fn a_users_file_without_end_is_finished_by_any_record() {
    let file = r#"
        program = "mine"
        [answer]
        parts = [{ when = { "/kind" = ["text"] }, text = "{/text}" }]
        finished = { "/kind" = ["done"] }
        errors = ["/why"]"#;
    let mine = |records: &[Value]| {
        let stand_in = StandIn::printing("mine", records);
        stand_in.write(".config/agentcall/agents.d/mine.toml", file);
        stand_in
    };
    let text = json!({"kind": "text", "text": ANSWER});
    mine(&[text.clone(), json!({"kind": "done"}), json!({"kind": "usage"})]).assert_answers(ANSWER);
    mine(&[text, json!({"why": "no quota"})]).assert_fails("did not finish: no quota");
}

/// Returns a message in the stream format that Claude Code and grok share.
fn assistant(block: Value) -> Value {
    json!({"type": "assistant", "message": {"content": [block]}})
}

fn says(text: &str) -> Value {
    assistant(json!({"type": "text", "text": text}))
}

fn result(text: &str, stop_reason: &str) -> Value {
    json!({
        "type": "result", "subtype": "success", "is_error": false,
        "result": text, "stop_reason": stop_reason,
    })
}

#[test]
fn grok_reads_without_its_sandbox_and_gives_only_its_last_message() {
    let records = [says("Looking."), says(ANSWER), result(ANSWER, "end_turn")];
    let no_bubblewrap = r#"case "$*" in *--sandbox*) exit 1; esac"#;
    let grok = StandIn::printing("grok", &records).after(no_bubblewrap);
    grok.assert_answers(ANSWER);
    grok.assert_was_given("streaming-messages-json --tools read_file,grep,list_dir");
}

#[test]
fn grok_fails_when_it_stops_early() {
    StandIn::printing("grok", &[result("Half", "max_tokens")]).assert_fails(CUT_OFF);
    StandIn::printing("grok", &[result("Half", "cancelled")])
        .assert_fails("did not finish: it stopped with the reason cancelled");
    let error = json!({"type": "result", "is_error": true, "errors": ["Not signed in"]});
    StandIn::printing("grok", &[error]).assert_fails("did not finish: Not signed in");
}

#[test]
fn a_coderabbit_finding_without_instructions_gives_its_comment() {
    let records = [
        json!({
            "type": "finding", "severity": "major", "fileName": "a.rs",
            "codegenInstructions": "Close the file.", "comment": "It leaks.",
        }),
        json!({
            "type": "finding", "severity": "minor", "fileName": "b.rs",
            "codegenInstructions": "", "comment": "A typo.",
        }),
        json!({"type": "finding", "severity": "info", "fileName": "c.rs", "comment": "Unused."}),
        json!({"type": "complete", "status": "review_completed", "findings": 3}),
    ];
    StandIn::printing("coderabbit", &records).assert_answers(
        "[major] a.rs: Close the file.\n[minor] b.rs: A typo.\n[info] c.rs: Unused.\nFindings: 3",
    );
}

#[test]
fn only_a_whole_coderabbit_review_counts_as_clean() {
    let review = |status: &str, outcome: &str, unreviewed: u32| {
        let record = json!({
            "type": "complete", "findings": 0, "message": "Its words.",
            "status": status, "outcome": outcome, "unreviewedFileCount": unreviewed,
        });
        StandIn::printing("coderabbit", &[record])
    };
    review("review_completed", "completed", 0).assert_answers("Findings: 0");
    review("review_completed", "completed_with_warnings", 0).assert_answers("Findings: 0");
    review("review_skipped", "", 0)
        .assert_fails("did not finish: the review was skipped. Its words.");
    review("review_completed", "failed", 0)
        .assert_fails("did not finish: the review failed. Its words.");
    review("review_completed", "completed_with_warnings", 2)
        .assert_fails("did not finish: 2 of the files went unreviewed");
    review("review_completed", "abandoned", 0)
        .assert_fails("did not finish: the review ended as review_completed abandoned");
}

#[test]
fn kimi_gives_only_its_final_message() {
    let call = json!({"role": "assistant", "content": "Looking.", "tool_calls": [{"id": "1"}]});
    let records = [
        call.clone(),
        json!({"role": "tool", "content": "A file."}),
        json!({"role": "assistant", "content": ANSWER}),
        json!({"role": "meta", "content": "How to resume."}),
    ];
    let kimi = StandIn::printing("kimi", &records);
    kimi.assert_answers(ANSWER);
    kimi.assert_was_given("--output-format stream-json");
    StandIn::printing("kimi", &[call])
        .after("echo Stopped >&2")
        .assert_fails("gave an empty answer: Stopped");
}

#[test]
fn agy_gives_its_response_and_may_edit_in_rw() {
    let record = json!({"status": "SUCCESS", "response": ANSWER, "denied_actions": []});
    let agy = StandIn::printing("agy", &[record]);
    agy.assert_answers(ANSWER);
    agy.assert_was_given("--output-format json --sandbox -p task");
    assert_eq!(agy.agentcall(&["agy", "-m", "rw", "task"])["answer"], ANSWER);
    agy.assert_was_given("--mode accept-edits");
}

#[test]
fn agy_fails_when_its_turn_ends_early() {
    let denied = json!([{"action": "command"}]);
    let cases = [
        (
            json!({"status": "SUCCESS", "response": "Half", "denied_actions": denied}),
            "its settings do not allow the action command",
        ),
        (
            json!({"status": "SUCCESS", "response": "Half", "finished_reason": "print_timeout"}),
            "print_timeout",
        ),
        (json!({"status": "ERROR", "response": "Half", "error": "Cut off"}), "Cut off"),
    ];
    for (record, cause) in cases {
        StandIn::printing("agy", &[record]).assert_fails(&format!("did not finish: {cause}"));
    }
}

fn request_to_go_on() -> Value {
    let block = json!({"type": "text", "text": "Output token limit hit."});
    json!({"type": "user", "isSynthetic": true, "message": {"content": [block]}})
}

#[test]
fn claude_fails_when_its_result_is_only_the_end_of_the_answer() {
    let records = [says("The sta"), request_to_go_on(), says("rt."), result("rt.", "end_turn")];
    let claude = StandIn::printing("claude", &records);
    claude.assert_fails(CUT_OFF);
    claude.assert_was_given("--output-format stream-json --verbose");
}

#[test]
fn claude_may_be_cut_off_before_its_answer() {
    let tool = assistant(json!({"type": "tool_use"}));
    let thought = assistant(json!({"type": "thinking"}));
    let in_subagent = |mut record: Value| {
        record["parent_tool_use_id"] = json!("call");
        record
    };
    let beginnings = [
        vec![says("A long pla"), request_to_go_on(), tool.clone()],
        vec![says("Looking."), tool, thought, request_to_go_on()],
        vec![in_subagent(says("A long repo")), in_subagent(request_to_go_on())],
    ];
    for mut records in beginnings {
        records.extend([says(ANSWER), result(ANSWER, "end_turn")]);
        StandIn::printing("claude", &records).assert_answers(ANSWER);
    }
}

/// Returns a copilot that prints records of these types, and then a turn with [`ANSWER`].
fn copilot_after(types: &[&str]) -> StandIn {
    let mut records: Vec<_> = types.iter().map(|kind| json!({"type": kind})).collect();
    records.extend([
        json!({"type": "assistant.message_delta"}),
        json!({"type": "assistant.message", "data": {"content": ANSWER}}),
        json!({"type": "assistant.turn_end"}),
        json!({"type": "result", "exitCode": 0}),
    ]);
    StandIn::printing("copilot", &records)
}

#[test]
fn copilot_fails_only_when_it_drops_the_start_of_the_answer() {
    let delta = "assistant.message_delta";
    let turn_end = "assistant.turn_end";
    let copilot = copilot_after(&[delta, turn_end]);
    copilot.assert_fails(CUT_OFF);
    copilot.assert_was_given("--stream on");
    copilot_after(&[delta, "assistant.message", turn_end]).assert_answers(ANSWER);
    copilot_after(&[delta, turn_end, "tool.execution_start", turn_end]).assert_answers(ANSWER);
    copilot_after(&["assistant.reasoning_delta", turn_end]).assert_answers(ANSWER);
}

fn glm(records: &[Value]) -> StandIn {
    StandIn::printing("glm", records).after("echo Launching; echo Model; echo Starting")
}

#[test]
fn glms_banner_is_no_part_of_the_answer() {
    glm(&[says(ANSWER), result(ANSWER, "end_turn")]).assert_answers(ANSWER);
    let probe = glm(&[result("OK", "end_turn")]).agentcall(&["--probe", "glm"]);
    assert_eq!(probe[0]["status"], "ok");
    glm(&[result("", "end_turn")])
        .after("echo Launching; echo Stopped >&2")
        .assert_fails("gave an empty answer: Stopped");
    glm(&[says("The sta"), request_to_go_on(), result("rt.", "end_turn")]).assert_fails(CUT_OFF);
}

#[test]
fn glm_takes_a_model() {
    let glm = glm(&[result(ANSWER, "end_turn")]);
    assert_eq!(glm.agentcall(&["glm", "-M", "big", "task"])["answer"], ANSWER);
    glm.assert_was_given("--yolo -p --output-format stream-json --verbose -m big");
}
