//! Several things change one tree at once. The tests play each command's part, to fix the order.

use serde_json::json;

use super::held::Held;
use super::*;

#[test]
fn two_sessions_each_get_what_their_command_names() {
    let sandbox = shop();
    let mut first = Held::start(&sandbox, "a");
    let mut second = Held::start(&sandbox, "b");
    let removal = first.begin("sleep 5; rm -r notes");
    let script = second.begin("python3 tidy.py");
    sh(&sandbox, "rm -r notes .env");
    second.end(&script);
    first.end(&removal);

    cli(&sandbox, &["undo", "1", "--yes"]).ok();
    assert!(exists(&sandbox, "notes/plan.md") && !exists(&sandbox, ".env"));
    cli(&sandbox, &["undo", "2", "--yes"]).ok();
    assert!(exists(&sandbox, ".env"));
}

#[test]
fn what_either_of_two_commands_may_have_done_is_kept_until_it_is_asked_for() {
    let sandbox = shop();
    let mut first = Held::start(&sandbox, "a");
    let mut second = Held::start(&sandbox, "b");
    let long = first.begin("python3 long.py");
    sh(&sandbox, "rm LICENSE");
    let short = second.begin("python3 short.py");
    sh(&sandbox, "rm .env");
    second.end(&short);
    first.end(&long);

    let report = undo_in_part(&sandbox, &["1"]);
    assert!(report.contains("kept .env: another command was running too"), "{report}");
    assert!(exists(&sandbox, "LICENSE") && !exists(&sandbox, ".env"));
    cli(&sandbox, &["undo", "2", "--yes", "--file", ".env"]).ok();
    assert!(exists(&sandbox, ".env"));
}

#[test]
fn an_edit_during_a_command_is_not_taken_back_with_it() {
    let sandbox = shop();
    let mut held = Held::start(&sandbox, "a");
    let understood = held.begin("sleep 9 && rm uploads/*.pdf");
    sh(&sandbox, "rm uploads/*.pdf; echo by-the-person >> notes/plan.md; echo new > uploads/new");
    held.end(&understood);
    undo(&sandbox);
    assert!(exists(&sandbox, "uploads/receipt.pdf") && exists(&sandbox, "uploads/new"));
    assert!(read(&sandbox, "notes/plan.md").contains("by-the-person"));

    let opaque = held.begin("npm test");
    Held::start(&sandbox, "b").send(json!({"edit": "src/price.js"}));
    sh(&sandbox, "echo by-a-tool > src/price.js; rm .env");
    held.end(&opaque);
    assert!(undo_in_part(&sandbox, &[]).contains("kept src/price.js: an editing tool wrote it"));
    assert!(exists(&sandbox, ".env"));
}

#[test]
fn a_background_command_surely_did_only_what_it_names() {
    let sandbox = shop();
    let mut held = Held::start(&sandbox, "a");
    let server = held.announce("rm .env; npm run dev", true, false)["result"].take();
    sh(&sandbox, "rm .env; echo by-anybody >> notes/plan.md");
    held.run("rm LICENSE");
    assert!(cli(&sandbox, &["undo", "1", "--yes"]).stderr.contains("still running"));
    undo(&sandbox);
    assert!(exists(&sandbox, "LICENSE") && !exists(&sandbox, ".env"));

    held.end(&server);
    assert!(undo_in_part(&sandbox, &["1"]).contains("ran in the background"));
    assert!(exists(&sandbox, ".env") && read(&sandbox, "notes/plan.md").contains("by-anybody"));
}

#[test]
fn many_commands_at_once_are_each_undone_alone() {
    let sandbox = shop();
    sh(&sandbox, "for n in $(seq 12); do echo $n > file-$n-; done");
    let before = picture(&sandbox.project);
    std::thread::scope(|scope| {
        for number in 1..=12 {
            let sandbox = &sandbox;
            scope.spawn(move || run(sandbox, &format!("sleep 0.1; rm file-{number}-")));
        }
    });
    for command in listed(&sandbox) {
        assert_eq!(command["counts"]["deleted"], 1, "{command}");
        undo(&sandbox);
    }
    assert_eq!(picture(&sandbox.project), before);
}

#[test]
fn a_search_or_a_background_git_takes_no_other_work_for_its_own() {
    let sandbox = shop();
    let mut held = Held::start(&sandbox, "a");
    let search = held.begin("find . -name '*.tmp' -delete");
    let script = held.begin("python3 generate.py");
    sh(&sandbox, "echo made > made.txt");
    held.end(&script);
    held.end(&search);
    assert!(undo_in_part(&sandbox, &["1"]).contains("another command was running too"));
    // Together, they leave no doubt.
    cli(&sandbox, &["undo", "--turn", "--yes"]).ok();
    assert!(!exists(&sandbox, "made.txt"));

    let server = held.announce("git pull; npm run dev", true, false)["result"].take();
    sh(&sandbox, "git commit -qam Mine");
    held.end(&server);
    undo_in_part(&sandbox, &[]);
    assert_eq!(sh(&sandbox, "git log -1 --format=%s"), "Mine\n");
}

#[test]
fn a_command_that_the_mod_has_lost_track_of_casts_no_doubt() {
    let sandbox = shop();
    let mut held = Held::start(&sandbox, "a");
    held.begin("npm test");
    held.followed.clear();
    held.run("perl -e 'unlink q(.env)'");
    undo(&sandbox);
    assert!(exists(&sandbox, ".env"));
}
