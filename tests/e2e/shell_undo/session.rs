//! shell-undo in the real Claude Code.

use harness::{Reply, Terminal, eventually};
use serde_json::json;

use super::*;

const LOSS: &str = "destroyed the only copy of";

fn installed() -> Sandbox {
    let sandbox = Sandbox::with_plugins(&["shell-undo"]);
    sh(&sandbox, FIXTURE);
    sandbox
}

fn accepting_edits(sandbox: &Sandbox, columns: u16) -> Terminal {
    let arguments = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];
    Terminal::open(&sandbox.claude(&arguments), columns)
}

fn script(sandbox: &Sandbox, cue: &str, commands: &[&str]) {
    let calls = commands.iter().map(|command| Reply::bash(command));
    sandbox.api.on(cue, calls.chain([Reply::text(&format!("{cue} is over."))]));
}

fn play(terminal: &mut Terminal, cue: &str) {
    terminal.say(cue);
    terminal.wait_for(&format!("{cue} is over."));
}

/// A dialog ignores keys for its first moments.
fn choose(terminal: &mut Terminal, dialog: &str, keys: &str) {
    terminal.wait_for(dialog);
    std::thread::sleep(std::time::Duration::from_secs(1));
    terminal.press(keys);
}

#[test]
fn the_pane_brings_back_a_deleted_folder_and_tells_the_model() {
    let sandbox = installed();
    let before = picture(&sandbox.project);
    script(&sandbox, "TIDY", &["ls", "rm -rf src"]);
    script(&sandbox, "NEXT", &[]);
    let mut terminal = accepting_edits(&sandbox, 160);
    play(&mut terminal, "TIDY");
    terminal.wait_for(&format!("`rm -rf src` {LOSS} src/cart.js. /shell-undo brings it back."));
    let requests = sandbox.api.requests().len();

    terminal.say("/shell-undo");
    terminal.wait_for("2 files deleted");
    terminal.click("[ Show ]");
    terminal.wait_for("deleted src/cart.js");
    terminal.click("[ Diff ]");
    terminal.wait_for("-export const vat = 0.2");
    terminal.click("[ Back ]");
    terminal.click("[ Undo all ]");
    terminal.wait_for("Undid `rm -rf src`");
    assert_eq!(picture(&sandbox.project), before);
    assert_eq!(sandbox.api.requests().len(), requests);

    terminal.press("\x1b");
    terminal.wait_until_gone("[ Redo ]");
    play(&mut terminal, "NEXT");
    assert!(sandbox.api.model_saw().contains("brought back src/ (2 files)"));
}

#[test]
fn the_keyboard_undoes_a_whole_turn() {
    let sandbox = installed();
    script(&sandbox, "FIRST", &["rm LICENSE"]);
    script(&sandbox, "TIDY", &["echo more >> notes/plan.md", "cd notes && rm plan.md ../.env"]);
    let mut terminal = accepting_edits(&sandbox, 80);
    play(&mut terminal, "FIRST");
    let before = picture(&sandbox.project);
    play(&mut terminal, "TIDY");
    terminal.say("/shell-undo");
    choose(&mut terminal, "[ Undo turn (2) ]", "\t\t\t\r");
    terminal.wait_for("Undid 2 commands");
    assert_eq!(picture(&sandbox.project), before);
}

#[test]
fn rewind_offers_to_undo_the_commands_that_it_goes_back_past() {
    let sandbox = installed();
    let agent = json!({"description": "Tidy", "prompt": "INSIDE"});
    let plan = sandbox.project.join("notes/plan.md");
    let edit = json!({"file_path": plan, "old_string": "Monday", "new_string": "Tuesday"});
    script(&sandbox, "FIRST", &["rm LICENSE"]);
    sandbox.api.on("INSIDE", [Reply::bash("rm -rf uploads")]);
    let calls = [
        Reply::tool("Agent", agent),
        Reply::bash("rm -rf src; sed -i s/Friday/Monday/ notes/plan.md"),
        Reply::tool("Read", json!({"file_path": plan})),
        Reply::tool("Edit", edit),
        Reply::text("TIDY is over."),
    ];
    sandbox.api.on("TIDY", calls);
    let mut terminal = accepting_edits(&sandbox, 120);
    play(&mut terminal, "FIRST");
    let before = picture(&sandbox.project);
    play(&mut terminal, "TIDY");

    terminal.wait_for("Agent \"Tidy\" finished");
    terminal.wait_until_gone("esc to interrupt");
    assert!(read(&sandbox, "notes/plan.md").contains("Tuesday"));

    terminal.say("/rewind");
    choose(&mut terminal, "Restore the code and/or conversation", "\x1b[A");
    choose(&mut terminal, "TIDY", "\r");
    choose(&mut terminal, "Restore code and conversation", "\r");
    choose(
        &mut terminal,
        "This goes back past 2 commands (4 files deleted, 1 changed). Undo that too?",
        "\r",
    );
    terminal.wait_for("Undid 2 commands");
    assert_eq!(picture(&sandbox.project), before);
}

#[test]
fn it_works_with_no_terminal_in_any_mode_and_after_the_session_has_ended() {
    let sandbox = installed();
    let before = picture(&sandbox.project);
    script(&sandbox, "TIDY", &["rm -rf src; false"]);
    for mode in ["manual", "acceptEdits", "dontAsk", "auto"] {
        let arguments =
            ["-p", "TIDY", "--permission-mode", mode, "--allowedTools", "Bash(rm:*),Bash(false)"];
        assert_eq!(sandbox.claude(&arguments).run().ok(), "TIDY is over.\n");
        assert!(!exists(&sandbox, "src"), "{mode}");
        undo(&sandbox);
        assert_eq!(picture(&sandbox.project), before, "{mode}");
    }
    assert!(sandbox.claude(&["-p", "/shell-undo redo"]).run().ok().contains("Redid `rm -rf src"));
}

#[test]
fn a_subagent_in_its_own_worktree_is_covered() {
    let sandbox = installed();
    let agent = json!({
        "description": "Tidy",
        "prompt": "INSIDE",
        "isolation": "worktree",
        "run_in_background": false,
    });
    sandbox.api.on("DELEGATE", [Reply::tool("Agent", agent)]);
    script(&sandbox, "INSIDE", &["echo found > result.txt; echo x > other", "rm result.txt"]);
    sandbox.claude(&["-p", "DELEGATE", "--allowedTools", "Bash"]).run().ok();
    undo(&sandbox);
    assert_eq!(sh(&sandbox, "cat .claude/worktrees/*/result.txt"), "found\n");
}

#[test]
fn a_background_command_is_followed_to_its_end() {
    let sandbox = installed();
    let command = "while [ ! -e ~/go ]; do sleep 0.1; done; rm -r notes";
    let call = Reply::tool("Bash", json!({"command": command, "run_in_background": true}));
    sandbox.api.on("START", [call, Reply::bash("rm LICENSE"), Reply::text("START is over.")]);
    let mut terminal = accepting_edits(&sandbox, 160);
    play(&mut terminal, "START");
    eventually("both are listed", || listed(&sandbox).len() == 2);
    assert_eq!(listed(&sandbox)[1]["is_running"], true);
    sandbox.write("go", "");
    terminal.wait_for(&format!("{LOSS} notes/plan.md"));
    terminal.say("/shell-undo undo 1");
    terminal.wait_for("brought back notes/ (1 file)");
    assert!(!exists(&sandbox, "LICENSE"));
}

#[test]
fn the_person_is_asked_before_what_cannot_be_saved_is_destroyed() {
    let sandbox = installed();
    sandbox.configure("shell-undo", &json!({"max_file_mb": "1"}));
    sandbox.write("app/big.bin", vec![0; 2_000_000]);
    script(&sandbox, "TIDY", &["rm big.bin"]);
    script(&sandbox, "AGAIN", &["rm big.bin"]);
    let mut terminal = accepting_edits(&sandbox, 160);
    terminal.say("TIDY");
    choose(&mut terminal, "big.bin cannot be saved", "\r");
    terminal.wait_for("TIDY is over.");
    assert!(
        exists(&sandbox, "big.bin") && sandbox.api.model_saw().contains("did not let this run")
    );
    terminal.say("AGAIN");
    choose(&mut terminal, "Run it anyway?", "2");
    terminal.wait_for("destroyed big.bin, which could not be saved");

    // In these, nobody can be asked.
    sandbox.write("app/big.bin", vec![0; 2_000_000]);
    sandbox.claude(&["-p", "TIDY", "--allowedTools", "Bash"]).run().ok();
    assert!(!exists(&sandbox, "big.bin"));
    sandbox.write("app/big.bin", vec![0; 2_000_000]);
    let never_asking = sandbox.claude(&["--permission-mode", "dontAsk", "--allowedTools", "Bash"]);
    play(&mut Terminal::open(&never_asking, 160), "TIDY");
    assert!(!exists(&sandbox, "big.bin"));
}
