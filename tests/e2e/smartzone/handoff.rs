//! Saving handoffs, and who gets them.

use std::fs;
use std::path::Path;

use harness::{Run, Sandbox};
use insta::assert_snapshot;
use serde_json::{Value, json};

const NOTES: &str = "# Retry work\n\nThe secret word is marmalade.";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.init_repository(&sandbox.project);
    sandbox.hook("smartzone", "SessionStart", json!({}));
    sandbox
}

fn save(sandbox: &Sandbox, folder: &Path, notes: &str) -> String {
    let mut command = sandbox.keel("smartzone", &["handoff", "save", "--json"]);
    command.current_dir(folder).env("CLAUDE_CODE_SESSION_ID", "writer");
    let saved = command.feed(notes).json();
    saved["path"].as_str().unwrap().to_owned()
}

fn start(sandbox: &Sandbox, source: &str, folder: &Path) -> Value {
    sandbox.hook("smartzone", "SessionStart", json!({"source": source, "cwd": folder}))
}

fn end(sandbox: &mut Sandbox, session: &str, process: &str) {
    sandbox.set("CLAUDE_PID", process);
    sandbox.hook("smartzone", "SessionEnd", json!({"reason": "clear", "session_id": session}));
}

/// What a new session learns of the handoff.
#[derive(Debug, PartialEq)]
enum Delivery {
    Nothing,
    /// The person sees its title.
    Mentioned,
    /// The person sees its title, and the model gets its text.
    Loaded,
}

#[track_caller]
fn delivery(sandbox: &Sandbox, source: &str) -> Delivery {
    let reply = start(sandbox, source, &sandbox.project);
    let has_title = reply["systemMessage"].to_string().contains("Retry work");
    if reply.to_string().contains("marmalade") {
        assert!(has_title, "the handoff was loaded without telling the person: {reply}");
        return Delivery::Loaded;
    }
    if has_title { Delivery::Mentioned } else { Delivery::Nothing }
}

#[test]
fn the_binary_adds_the_git_facts() {
    let sandbox = sandbox();
    sandbox.write("app/README.md", "changed");
    let subfolder = sandbox.write("app/src/日本 語\n.rs", "").with_file_name("");
    sandbox.git(&subfolder, &["add", "."]);
    let saved =
        fs::read_to_string(save(&sandbox, &subfolder, &format!("\u{feff}{NOTES}\r\n"))).unwrap();
    let commit = sandbox.git(&sandbox.project, &["rev-parse", "HEAD"]);
    let saved = saved.replace(commit.trim(), "HEAD").replace(sandbox.home.to_str().unwrap(), "~");
    let mut settings = insta::Settings::clone_current();
    settings.add_filter("Time: .*", "Time: now");
    let _guard = settings.bind_to_scope();
    assert_snapshot!(saved, @r#"
    # Retry work

    The secret word is marmalade.

    ## When this was written

    - Time: now
    - Directory: ~/app
    - Branch: main
    - Commit: HEAD Start
    - Uncommitted files: 2

           M README.md
          A  "src/日本 語\n.rs"
    "#);
    assert!(!sandbox.git(&sandbox.project, &["status", "--short"]).contains("??"));
}

#[test]
fn handoffs_never_overwrite_each_other_and_the_latest_is_loaded() {
    let mut sandbox = sandbox();
    let paths = ["one", "two", "three"]
        .map(|word| save(&sandbox, &sandbox.project, &format!("{NOTES} Draft {word}.")));
    let listed = sandbox.keel("smartzone", &["handoff", "list"]).run().ok();
    assert!(listed.lines().eq(paths.iter().rev()), "{listed}");
    end(&mut sandbox, "writer", "1");
    let reply = start(&sandbox, "clear", &sandbox.project).to_string();
    assert!(reply.contains("Draft three") && !reply.contains("Draft two"), "{reply}");
}

#[test]
fn only_the_writers_successor_loads_it_and_only_once() {
    let mut sandbox = sandbox();
    save(&sandbox, &sandbox.project, NOTES);
    assert_eq!(delivery(&sandbox, "startup"), Delivery::Mentioned);

    end(&mut sandbox, "writer", "1");
    end(&mut sandbox, "bystander", "2");
    assert_eq!(delivery(&sandbox, "clear"), Delivery::Mentioned);
    sandbox.set("CLAUDE_PID", "1");
    assert_eq!(delivery(&sandbox, "clear"), Delivery::Loaded);
    assert_eq!(delivery(&sandbox, "clear"), Delivery::Nothing);
    let other = json!({"source": "startup", "session_id": "other"});
    assert!(sandbox.hook("smartzone", "SessionStart", other).is_null());
}

#[test]
fn only_the_newest_is_mentioned_until_the_person_dismisses_them() {
    let mut sandbox = sandbox();
    sandbox.keel("smartzone", &["handoff", "save"]).feed("# Older work").ok();
    let path = save(&sandbox, &sandbox.project, NOTES);
    assert_eq!(
        start(&sandbox, "startup", &sandbox.project)["systemMessage"],
        "[smart-zone] Handoff \"Retry work\", <1m old: /smartzone:pick-up or :dismiss"
    );
    let dismiss = || sandbox.keel("smartzone", &["handoff", "dismiss"]).run().ok();
    assert_eq!(dismiss(), "Dismissed \"Retry work\" and 1 older handoff. No file was removed.\n");
    assert_snapshot!(dismiss(), @"No handoff is waiting here.");
    assert!(start(&sandbox, "startup", &sandbox.project).is_null());
    assert!(Path::new(&path).exists());
    end(&mut sandbox, "writer", "1");
    assert_eq!(delivery(&sandbox, "clear"), Delivery::Loaded);
}

#[test]
fn a_loaded_one_says_how_old_it_is_and_what_has_changed() {
    let mut sandbox = sandbox();
    for name in ["committed", "edited", "untouched", "deleted"] {
        sandbox.write(format!("app/{name}"), "before");
    }
    save(&sandbox, &sandbox.project, NOTES);
    let earlier = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(3);
    sandbox.edit_json(".claude/keel/smartzone/offers.json", |offers| {
        offers["data"][0]["written_at"] = json!(earlier)
    });
    sandbox.git(&sandbox.project, &["switch", "--create", "side"]);
    sandbox.git(&sandbox.project, &["add", "committed"]);
    sandbox.git(&sandbox.project, &["commit", "--message", "Add backoff"]);
    sandbox.write("app/edited", "afterwards");
    sandbox.write("app/README.md", "afterwards");
    fs::remove_file(sandbox.project.join("deleted")).unwrap();
    let now = jiff::Timestamp::now();
    let prompt = json!({"type": "user", "message": {"content": "More"}, "timestamp": now});
    sandbox.write("transcript.jsonl", prompt.to_string());

    end(&mut sandbox, "writer", "1");
    let reply = start(&sandbox, "clear", &sandbox.project);
    assert_eq!(
        reply["systemMessage"],
        "[smart-zone] Loaded the handoff \"Retry work\", 3h old. Since then: now on side, 1 new \
         commit, 3 changed files, 1 later prompt. Say \"continue\" to pick it up."
    );
    let briefing = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    let details = " Add backoff\n- changed file: README.md\n- changed file: deleted\n\
                   - changed file: edited\n";
    assert!(briefing.contains("3h ago") && briefing.contains(details), "{briefing}");
}

#[test]
fn it_is_called_current_only_if_the_worktree_could_be_compared() {
    let sandbox = sandbox();
    sandbox.write("app/draft", "uncommitted");
    let pick_up = || sandbox.keel("smartzone", &["handoff", "pick-up"]).run().ok();
    save(&sandbox, &sandbox.project, NOTES);
    assert!(pick_up().contains("Nothing has changed since."));

    // An earlier version stored no baseline, and fewer fields.
    save(&sandbox, &sandbox.project, NOTES);
    fs::remove_dir_all(sandbox.home.join(".claude/keel/smartzone/baselines")).unwrap();
    sandbox.edit_json(".claude/keel/smartzone/offers.json", |offers| {
        let offer = offers["data"][0].as_object_mut().unwrap();
        offer.remove("is_dismissed");
        offer.remove("transcript");
    });
    let loaded = pick_up();
    assert!(loaded.contains("could not be compared") && loaded.contains("marmalade"), "{loaded}");
}

#[test]
fn it_never_reaches_another_worktree_or_project() {
    let mut sandbox = sandbox();
    sandbox.git(&sandbox.project, &["worktree", "add", "trees/side"]);
    save(&sandbox, &sandbox.project, NOTES);
    let elsewhere = [sandbox.project.join("trees/side"), sandbox.home.clone()];
    for folder in &elsewhere {
        assert!(start(&sandbox, "startup", folder).is_null());
    }
    end(&mut sandbox, "writer", "1");
    let reply = start(&sandbox, "clear", &elsewhere[0]);
    assert!(
        reply["hookSpecificOutput"].is_null() && reply.to_string().contains("was not loaded here"),
        "{reply}"
    );
}

#[test]
fn after_a_day_only_the_writer_still_gets_it() {
    let mut sandbox = sandbox();
    save(&sandbox, &sandbox.project, NOTES);
    let yesterday = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(25);
    sandbox.edit_json(".claude/keel/smartzone/offers.json", |offers| {
        offers["data"][0]["written_at"] = json!(yesterday)
    });
    assert!(start(&sandbox, "startup", &sandbox.project).is_null());
    end(&mut sandbox, "writer", "1");
    assert_eq!(delivery(&sandbox, "clear"), Delivery::Loaded);
}

#[test]
fn a_long_one_outside_git_arrives_within_claude_codes_limit() {
    let mut sandbox = Sandbox::new();
    save(
        &sandbox,
        &sandbox.write("app/sub/file", "").with_file_name(""),
        &format!("{NOTES}\n{}", "😀 and more\n".repeat(5_000)),
    );
    end(&mut sandbox, "writer", "1");
    let reply = start(&sandbox, "clear", &sandbox.project);
    let text = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!(text.encode_utf16().count() <= 10_000);
    assert!(text.contains("marmalade"));
    assert!(text.contains("Read the rest"));
}

#[test]
fn empty_and_oversized_notes_are_refused() {
    let sandbox = sandbox();
    for (notes, cause) in [(" \n".to_owned(), "empty"), ("x".repeat(2 << 20), "1 MiB")] {
        let ran = sandbox.keel("smartzone", &["handoff", "save"]).feed(notes);
        assert!(ran.code == Some(1) && ran.stderr.contains(cause), "{ran:?}");
    }
}
