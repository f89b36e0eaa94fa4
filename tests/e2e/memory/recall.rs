//! The hooks, without Claude Code.

use std::fs;

use harness::eventually;
use insta::assert_snapshot;
use serde_json::json;

use super::{DEPLOYS, Notes};

const ON_TOPIC: &str = "deploy this straight to production";

#[test]
fn a_note_is_shown_once_a_session_and_again_after_compaction() {
    let notes = Notes::new();
    let prompt = || notes.hook("UserPromptSubmit", json!({"prompt": ON_TOPIC}));
    assert_snapshot!(prompt(), @"
    [memory] Saved notes that may apply. Read one before you rely on it (★ is a decision):
    ★ STORE/feedback_deploy_slots.md (feedback): Deploy through the staging slot and swap, never straight to production
    ");
    for (source, is_shown) in [("resume", false), ("compact", true)] {
        notes.hook("SessionStart", json!({"source": source}));
        assert_eq!(!prompt().is_empty(), is_shown, "{source}");
    }
}

#[test]
fn other_prompts_and_task_notifications_get_silence() {
    let notes = Notes::new();
    let long_paste =
        format!("what does this do?\n{}", "    deploy(staging_slot, production)\n".repeat(30_000));
    for prompt in
        ["thanks", "center the login form", &format!("<task-notification>{ON_TOPIC}"), &long_paste]
    {
        assert_eq!(notes.recall(prompt), "");
    }
    assert!(notes.recall(&format!("{long_paste}\nNow {ON_TOPIC}")).contains("deploy_slots"));
}

#[test]
fn added_changed_and_removed_notes_are_noticed_at_once() {
    let notes = Notes::new();
    assert_eq!(notes.recall("rotate the kafka certificates"), "");
    let path = notes.write("deep/er/note.md", "# Rotate kafka certificates by hand\r\n");
    assert!(
        notes
            .recall("rotate the kafka certificates")
            .contains(".md: Rotate kafka certificates by hand")
    );
    notes.write("deep/er/note.md", "# Refill mango trebuchets by hand\r\n");
    assert!(notes.recall("refill the mango trebuchets").contains("note.md"));
    fs::remove_file(path).unwrap();
    assert_eq!(notes.recall("refill the mango trebuchets"), "");
}

#[test]
fn unreadable_notes_and_a_damaged_or_unwritable_index_cost_nothing_else() {
    let notes = Notes::new();
    notes.write("huge.md", vec![b'x'; 2 << 20]);
    notes.write("binary.md", b"\xff\xfe\0\xd8---\0");
    std::os::unix::fs::symlink("nowhere", notes.dir.join("dead.md")).unwrap();
    std::os::unix::fs::symlink("..", notes.dir.join("api/loop")).unwrap();
    assert_eq!(notes.recall(ON_TOPIC).lines().count(), 2);

    let folder = notes.sandbox.home.join(".claude/keel/memory/indexes");
    let index = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .max_by_key(|path| path.metadata().unwrap().len())
        .unwrap();
    let whole = fs::read(&index).unwrap();
    for damaged in [
        whole[..whole.len() / 2].to_vec(),
        [&whole[..40], &vec![0xff; whole.len() - 40]].concat(),
        Vec::new(),
    ] {
        fs::write(&index, damaged).unwrap();
        assert_eq!(notes.recall(ON_TOPIC).lines().count(), 2);
    }
    fs::remove_dir_all(&folder).unwrap();
    fs::write(&folder, "").unwrap();
    assert_eq!(notes.recall(ON_TOPIC).lines().count(), 2);
}

#[test]
fn the_teams_copy_wins_and_lint_reports_the_difference() {
    let mut notes = Notes::new();
    notes.sandbox.write("team/slots.md", DEPLOYS.replace("and swap", "on Tuesdays"));
    notes.sandbox.write("team/oncall.md", "Page the oncall rota before a failover");
    notes.sandbox.write("team/README.md", "Deploy to production: [a](slots.md), [b](oncall.md)");
    notes.sandbox.set("CLAUDE_TEAM_MEMORY_DIR", "~/team");
    let prompt = format!("{ON_TOPIC}. Page the oncall rota. Verify webhook signatures");
    assert_snapshot!(notes.recall(&prompt), @"
    [memory] Saved notes that may apply. Read one before you rely on it (★ is a decision):
    - STORE/api/webhooks.md (reference) [local]: rule: verify each webhook signature before parsing
    - ~/team/oncall.md [team]: Page the oncall rota before a failover
    ★ ~/team/slots.md (feedback) [both]: Deploy through the staging slot on Tuesdays, never straight to production
    ");
    assert!(
        notes
            .run(&["lint"])
            .stdout
            .contains("warning feedback_deploy_slots.md: differs from the team's ~/team/slots.md")
    );
}

#[test]
fn short_words_count_when_they_are_kept() {
    let mut notes = Notes::new();
    notes.write("go.md", "---\ndescription: Go on the Pi\n---\n");
    assert_eq!(notes.recall("go on pi"), "");
    notes.sandbox.set("CLAUDE_MEM_KEEP_SHORT", "go pi");
    assert!(notes.recall("go on pi").contains("go.md"));
}

#[test]
fn a_saved_note_is_told_once_of_missing_cues_and_of_its_twin() {
    let notes = Notes::new();
    notes.recall("hello");
    let save = |id: &str, text: &str| {
        notes.hook(
            "PostToolUse",
            json!({"tool_name": "Write", "tool_input": {"file_path": notes.write(id, text)}}),
        )
    };
    let twin =
        "---\ndescription: Never deploy straight to production, swap the staging slot\n---\n";
    assert_eq!(
        save("again.md", twin),
        "[memory] again.md nearly duplicates STORE/feedback_deploy_slots.md. If they are one \
         fact, merge them. again.md has no cues. Add one frontmatter line, `cues: a, b, c`, with \
         a dozen everyday words that someone would type when it matters and that its name and \
         description lack: symptoms, synonyms, task verbs."
    );
    assert_eq!(save("again.md", twin), "");
    assert_eq!(save("MEMORY.md", ""), "");
    assert_eq!(save("cued.md", "---\nmetadata:\n  cues: a, b\n---\n"), "");

    // A bind that the model writes itself is known to the very next edits.
    save("bound.md", "---\ncues: a\nbinds:\n  - src/app.rs@0123456789ab\n---\nKeep it small.");
    let edit = |path: &str| {
        notes.hook("PostToolUse", json!({"tool_name": "Edit", "tool_input": {"file_path": path}}))
    };
    assert_eq!(edit("lib/app.rs"), "");
    eventually("the bound note is surfaced", || edit("src/app.rs").contains("STORE/bound.md"));
    assert_eq!(edit("src/app.rs"), "");
}

#[test]
fn session_start_reports_stale_binds_and_a_cut_index_in_a_few_lines() {
    let notes = Notes::new();
    notes.hook("SessionStart", json!({"source": "startup"}));
    notes.sandbox.write("app/f0", "new");
    notes.write(
        "many.md",
        (0..8).map(|n| format!("- ~/app/f{n}@0123456789ab\n")).collect::<String>(),
    );
    notes.write("MEMORY.md", "- line\n".repeat(201));
    let reply = notes.sandbox.hook("memory", "SessionStart", json!({"source": "startup"}));
    assert_snapshot!(reply["systemMessage"].as_str().unwrap(), @"
    [memory] Some notes may be out of date: ~/app/f0 has changed, ~/app/f1 is missing, ~/app/f2 is missing, and more. /memory:tidy reviews them.
    [memory] MEMORY.md is being cut off: Claude Code loads only the first 200 of its 201 lines (the limit is 200 lines or 25,000 characters). /memory:tidy shortens it.
    ");
    assert_eq!(
        reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().lines().count(),
        7
    );
}

/// Returns every match of some prompts, with its score.
fn scores(notes: &Notes) -> Vec<(String, serde_json::Value)> {
    let mut scores = Vec::new();
    for prompt in [ON_TOPIC, "kafka certificates", "mango trebuchet", "topic7 topic8 topic9"] {
        let report = notes.run(&["check", "--json", prompt]).stdout;
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        for found in report["matches"].as_array().unwrap() {
            scores.push((format!("{prompt}: {}", found["path"]), found["score"].clone()));
        }
    }
    scores.sort_by(|one, other| one.0.cmp(&other.0));
    scores
}

#[test]
fn an_update_leaves_the_full_build_alone_and_scores_as_a_new_one_would() {
    let notes = Notes::new();
    for number in 0..100 {
        notes.write(&format!("n{number}.md"), format!("# About topic{number}\nIt is plain.\n"));
    }
    let before = scores(&notes);
    let folder = notes.sandbox.home.join(".claude/keel/memory/indexes");
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let full_build = files.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let bytes = fs::read(&full_build).unwrap();

    notes.write("added.md", "# Rotate kafka certificates by hand\n");
    assert!(notes.recall("rotate the kafka certificates").contains("added.md"));
    notes.write("n7.md", "# Deploy topic9 to production\n");
    fs::remove_file(notes.dir.join("n8.md")).unwrap();
    // This changes the entry of a note whose own file stays as it was.
    notes.write("MEMORY.md", notes.read("MEMORY.md") + "- [[n3]]: the mango trebuchet\n");
    let updated = scores(&notes);
    assert!(updated.iter().any(|(found, _)| found == r#"mango trebuchet: "STORE/n3.md""#));
    assert_ne!(updated, before);
    assert_eq!(fs::read(&full_build).unwrap(), bytes);

    fs::remove_dir_all(&folder).unwrap();
    assert_eq!(scores(&notes), updated);
}
