use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::*;

fn transcript(lines: &[Value]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    fs::write(&file, text + "{\"type\":\"user\",\"mess").unwrap();
    file
}

fn recap(lines: &[Value]) -> Recap {
    Recap::read(transcript(lines).path()).unwrap()
}

fn said(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"content": content.into()}})
}

fn with(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

fn call(name: &str, input: Value, result: Value) -> [Value; 2] {
    let block = json!({"type": "tool_use", "id": "t", "name": name, "input": input});
    let answer = json!([{"tool_use_id": "t", "content": "text", "is_error": result == "failed"}]);
    [
        json!({"type": "assistant", "message": {"content": [block]}}),
        with(said(answer), "toolUseResult", result),
    ]
}

#[test]
fn only_what_the_person_typed_is_a_prompt() {
    let skill = "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n\
                 <command-args>the build</command-args>";
    let recap = recap(&[
        said("<command-name>/clear</command-name>"),
        said("Add retries"),
        with(said("A skill's text"), "isMeta", true),
        with(said("A summary"), "isCompactSummary", true),
        with(said("A subagent's brief"), "isSidechain", true),
        with(said("A task ended"), "origin", json!({"kind": "task-notification"})),
        said("[Request interrupted by user]"),
        said(json!([{"type": "image"}, {"type": "text", "text": "Like this"}])),
        said(skill),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also"}}),
    ]);
    assert_eq!(recap.first_prompt.as_deref(), Some("Add retries"));
    assert_eq!(recap.last_prompts, ["Like this", "/fix the build", "Also"]);
}

#[test]
fn the_first_prompt_and_the_last_eight_are_kept() {
    let lines: Vec<_> = (1..=20).map(|number| said(number.to_string())).collect();
    let recap = recap(&lines);
    assert_eq!(recap.prompt_count, 20);
    assert_eq!(recap.first_prompt.as_deref(), Some("1"));
    assert_eq!(recap.last_prompts.join(" "), "13 14 15 16 17 18 19 20");
}

#[test]
fn a_failed_edit_and_a_closed_task_are_left_out() {
    let create =
        |id, subject| call("TaskCreate", json!({"subject": subject}), json!({"task": {"id": id}}));
    let update =
        |id, status| call("TaskUpdate", json!({"taskId": id, "status": status}), json!({}));
    let calls = [
        call("Write", json!({"file_path": "/a"}), json!({})),
        call("NotebookEdit", json!({"notebook_path": "/b"}), json!({})),
        call("Edit", json!({"file_path": "/c"}), json!("failed")),
        call("Read", json!({"file_path": "/d"}), json!({})),
        call("Edit", json!({"file_path": "/a"}), json!({})),
        create("1", "Done"),
        create("2", "Dropped"),
        create("3", "Begun"),
        update("1", "completed"),
        update("2", "deleted"),
        update("3", "in_progress"),
    ];
    let recap = recap(calls.as_flattened());
    assert_eq!(recap.edited_files, ["/a", "/b"]);
    let begun = Task { subject: "Begun".into(), status: Status::InProgress, id: Some("3".into()) };
    assert_eq!(recap.open_tasks, [begun]);
}

#[test]
fn the_last_todo_list_counts() {
    let list = |todos| call("TodoWrite", json!({"todos": todos}), json!({}));
    let calls = [
        list(json!([{"content": "One", "status": "pending"}])),
        list(json!([{"content": "One", "status": "completed"}, {"content": "Two"}])),
    ];
    let two = Task { subject: "Two".into(), status: Status::Pending, id: None };
    assert_eq!(recap(calls.as_flattened()).open_tasks, [two]);
}

#[test]
fn later_prompts_are_counted() {
    let at = |line, hour: u8| with(line, "timestamp", format!("2027-01-02T{hour}:00:00Z"));
    let file = transcript(&[
        at(said("Before"), 10),
        at(json!({"type": "assistant"}), 11),
        at(said("After"), 13),
        at(said("<command-name>/clear</command-name>"), 14),
    ]);
    assert_eq!(prompts_since(file.path(), "2027-01-02T12:00:00Z".parse().unwrap()).unwrap(), 1);
}
