//! memory in the real Claude Code.

use std::path::Path;

use harness::{Reply, Run, Sandbox, Terminal};
use serde_json::json;

use super::Notes;

#[test]
fn from_a_worktrees_subdirectory_the_note_and_the_changed_file_reach_the_model() {
    let notes = Notes::in_sandbox(Sandbox::with_plugins(&["memory"]));
    let sandbox = &notes.sandbox;
    sandbox.write("app/ops/deploy.sh", "old");
    sandbox.init_repository(&sandbox.project);
    notes.run(&["bind", "ops/deploy.sh", "--to", "deploy-slots"]).ok();
    sandbox.git(&sandbox.project, &["worktree", "add", "../side"]);
    let start = sandbox.write("side/ops/deploy.sh", "new").with_file_name("");
    sandbox.trust(&start);
    sandbox.trust(&sandbox.home.join("side"));

    sandbox.api.on("production", [Reply::text("Noted.")]);
    let mut terminal =
        Terminal::open(sandbox.claude(&["--permission-mode", "manual"]).current_dir(&start), 160);
    terminal.wait_for("Some notes may be out of date: ops/deploy.sh has changed");
    terminal.say("deploy this straight to production");
    terminal.wait_for("Noted.");
    let seen = notes.tidy(&sandbox.api.model_saw());
    assert!(seen.contains("- STORE/feedback_deploy_slots.md: ops/deploy.sh has changed"), "{seen}");
    assert!(seen.contains("★ STORE/feedback_deploy_slots.md (feedback): Deploy through"), "{seen}");
}

/// Claude Code names its memory directory in what it sends the model.
#[track_caller]
fn assert_same_directory(sandbox: &Sandbox, start: &Path) {
    let report = sandbox.keel("memory", &["lint", "--json"]).current_dir(start).run().json();
    let ours = report["dir"].as_str().unwrap();
    sandbox.claude(&["-p", "Hello"]).current_dir(start).run().ok();
    let request = sandbox.api.requests().pop().unwrap().to_string();
    assert!(
        request.contains(&format!("`{}/`", ours.trim_end_matches('/'))),
        "from {}, Claude Code does not use {ours}",
        start.display()
    );
}

#[test]
fn the_directory_is_the_one_that_claude_code_uses() {
    let mut sandbox = Sandbox::new();
    let home = sandbox.home.clone();
    let app = sandbox.project.clone();
    sandbox.write("app/sub/file", "");
    sandbox.init_repository(&app);
    sandbox.git(&app, &["worktree", "add", "../side"]);
    sandbox.git(&home, &["clone", "--bare", "app", "bare.git"]);
    sandbox.git(&home.join("bare.git"), &["worktree", "add", "../from-bare"]);
    sandbox.git(
        &app,
        &["-c", "protocol.file.allow=always", "submodule", "add", "../bare.git", "module"],
    );
    let long = sandbox
        .write(format!("{}/{}/file", "d.é😀".repeat(20), "x".repeat(120)), "")
        .with_file_name("");
    for start in
        [app.join("sub"), home.join("side/sub"), home.join("from-bare"), app.join("module"), long]
    {
        assert_same_directory(&sandbox, &start);
    }

    let files = [
        ".claude/settings.json",
        "app/.claude/settings.json",
        "app/sub/.claude/settings.json",
        "side/.claude/settings.local.json",
        "app/.claude/settings.local.json",
        "app/sub/.claude/settings.local.json",
    ];
    for (number, file) in files.into_iter().enumerate() {
        sandbox.edit_json(file, |settings| {
            settings["autoMemoryDirectory"] = format!("~/notes-{number}").into()
        });
        for start in [app.join("sub"), home.join("side"), home.join("side/sub")] {
            assert_same_directory(&sandbox, &start);
        }
    }

    sandbox.set("CLAUDE_CONFIG_DIR", home.join("config"));
    sandbox.set("CLAUDE_CODE_PROJECT_DIR_NAME", "named");
    assert_same_directory(&sandbox, &home.join("from-bare"));
}

#[test]
fn a_plan_is_checked_when_it_is_presented() {
    let notes = Notes::in_sandbox(Sandbox::with_plugins(&["memory"]));
    let plan = "# Plan\n\n1. Rename the billing helpers and update their tests.\n\
                2. Deploy straight to production.\n";
    notes.sandbox.api.on("Think it over", [Reply::text("Thinking.")]);
    notes
        .sandbox
        .api
        .on("Present it", [Reply::tool("ExitPlanMode", json!({})), Reply::text("Going ahead.")]);
    let mut terminal = Terminal::open(&notes.sandbox.claude(&["--permission-mode", "plan"]), 160);
    terminal.say("Think it over");
    terminal.wait_for("Thinking.");
    // Claude Code chooses the plan's file, and names it to the model.
    let seen = notes.sandbox.api.model_saw();
    let plan_file = seen.split_whitespace().find(|word| word.contains("/.claude/plans/")).unwrap();
    notes.sandbox.write(plan_file.trim_end_matches('.'), plan);
    terminal.say("Present it");
    terminal.wait_for("1. Yes");
    std::thread::sleep(std::time::Duration::from_millis(600));
    terminal.press("\r");
    terminal.wait_for("Going ahead.");
    terminal.wait_for("Notes that may apply: deploy-slots");
    assert!(notes.sandbox.api.model_saw().contains("Saved notes bear on this plan"));
}

#[test]
fn the_model_hears_of_missing_cues_and_of_a_bound_file_and_can_run_the_skills() {
    let notes = Notes::in_sandbox(Sandbox::with_plugins(&["memory"]));
    let sandbox = &notes.sandbox;
    let file = sandbox.write("app/deploy.sh", "old");
    notes.run(&["bind", "deploy.sh", "--to", "deploy-slots"]).ok();
    let content = "---\nname: new\ndescription: Use tabs\n---\nTabs.";
    let save =
        Reply::tool("Write", json!({"file_path": notes.dir.join("new.md"), "content": content}));
    let edit =
        Reply::tool("Edit", json!({"file_path": file, "old_string": "old", "new_string": "new"}));
    sandbox.api.on("WORK", [save, Reply::tool("Read", json!({"file_path": file})), edit]);
    sandbox.claude(&["-p", "WORK", "--permission-mode", "acceptEdits"]).run().ok();
    let seen = sandbox.api.model_saw();
    assert!(
        seen.contains("new.md has no cues") && seen.contains("the file that you just edited"),
        "{seen}"
    );

    for skill in ["/memory:check", "/memory:tidy"] {
        sandbox.claude(&["-p", skill]).run().ok();
        let seen = sandbox.api.model_saw();
        assert!(
            seen.contains("/plugins/memory/bin/memory\"") && !seen.contains("CLAUDE_PLUGIN_ROOT"),
            "{seen}"
        );
    }
}
