//! What cannot be saved, and the limits of the store.

use serde_json::json;

use super::held::Held;
use super::*;

fn stored_bytes(sandbox: &Sandbox) -> u64 {
    let entries = WalkDir::new(sandbox.home.join(".claude/keel/shell-undo")).into_iter().flatten();
    entries.map(|entry| entry.metadata().unwrap().len()).sum()
}

fn in_store(sandbox: &Sandbox, name: &str) -> PathBuf {
    let entries = WalkDir::new(sandbox.home.join(".claude/keel/shell-undo")).into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).find(|path| path.ends_with(name)).unwrap()
}

#[test]
fn the_person_is_asked_only_before_the_destruction_of_what_cannot_be_saved() {
    let sandbox = shop();
    sh(&sandbox, "head -c 2000000 /dev/urandom > uploads/big.bin; cp uploads/big.bin ~/big.bin");
    let mut held = Held::start(&sandbox, "a");
    held.options = json!({"max_file_mb": 1});
    sh(&sandbox, "echo more >> uploads/big.bin");
    let mut question = |command: &str| {
        let reply = held.announce(command, false, true);
        if !reply["result"].is_null() {
            held.end(&reply["result"]);
        }
        reply["denial"].as_str().unwrap_or_default().to_owned()
    };
    for command in ["rm -r uploads", ": > uploads/big.bin", "cp .env ~/big.bin", "rm ~/*.bin"] {
        assert!(
            question(command).contains("big.bin cannot be saved, as it is larger"),
            "{command}"
        );
    }
    for command in ["rm -rf ~/.claude/keel", "rm -rf ~"] {
        assert!(question(command).contains("holds shell-undo's own saved copies"), "{command}");
    }
    for command in [
        "rm uploads/receipt.pdf",
        "python3 train.py uploads/big.bin ~/big.bin ~",
        "echo x >> uploads/big.bin",
        "mv uploads media",
        "cp uploads/big.bin copy.bin",
        "cp .env ~/",
    ] {
        assert_eq!(question(command), "", "{command}");
    }
}

#[test]
fn where_nobody_can_be_asked_the_gap_is_recorded_and_nothing_more_is_lost() {
    let sandbox = shop();
    configure(&sandbox, json!({"max_file_mb": 1}));
    sh(&sandbox, "head -c 2000000 /dev/zero | tee big.bin > uploads/other.bin");
    let said = run(&sandbox, "rm -r uploads");
    assert!(said.contains("destroyed uploads/other.bin, which could not be saved"), "{said}");
    assert!(listed(&sandbox)[0]["gaps"][0].as_str().unwrap().contains("max_file_mb"));
    assert!(
        undo_in_part(&sandbox, &[]).contains("cannot restore uploads/other.bin: there is no copy")
    );
    assert!(exists(&sandbox, "uploads/receipt.pdf"));

    run(&sandbox, "gzip big.bin");
    assert!(undo_in_part(&sandbox, &[]).contains("kept big.bin.gz: it may be all that is left"));
    assert!(exists(&sandbox, "big.bin.gz"));
}

#[test]
fn the_store_stays_under_its_cap_and_still_saves_small_files() {
    let sandbox = shop();
    configure(&sandbox, json!({"max_store_mb": 10}));
    sh(&sandbox, "for n in $(seq 8); do head -c 2000000 /dev/urandom > uploads/$n.bin; done");
    assert_round_trip(&sandbox, "rm -r notes");
    assert!(stored_bytes(&sandbox) < 6_000_000);
    assert!(
        run(&sandbox, "rm -r uploads").contains("the disk or the store (max_store_mb) is full")
    );
    assert!(stored_bytes(&sandbox) < 10_000_000);
}

#[test]
fn gc_keeps_what_can_be_undone_until_it_is_told_to_remove_all() {
    let sandbox = shop();
    sh(&sandbox, "head -c 3000000 /dev/urandom > uploads/big.bin");
    run(&sandbox, "perl -e 1");
    let before = picture(&sandbox.project);
    run(&sandbox, "rm -r uploads");
    cli(&sandbox, &["gc"]).ok();
    undo(&sandbox);
    assert_eq!(picture(&sandbox.project), before);
    assert!(cli(&sandbox, &["gc", "--all"]).ok().contains("take 0.0 MB"));
    assert!(listed(&sandbox).is_empty());
    assert_round_trip(&sandbox, "rm -r uploads");
}

#[test]
fn a_missing_or_damaged_copy_replaces_nothing() {
    let sandbox = shop();
    sh(&sandbox, "head -c 2000000 /dev/urandom > big.bin");
    run(&sandbox, "echo small > big.bin");
    let copy = fs::read_dir(in_store(&sandbox, "large")).unwrap().next().unwrap().unwrap().path();
    fs::write(&copy, "rot").unwrap();
    assert!(undo_in_part(&sandbox, &[]).contains("its saved copy is damaged"));
    fs::remove_file(&copy).unwrap();
    assert!(undo_in_part(&sandbox, &[]).contains("its saved copy is missing"));
    assert_eq!(read(&sandbox, "big.bin"), "small\n");
}

#[test]
fn a_store_that_cannot_be_used_stops_no_command_and_is_not_overwritten() {
    let sandbox = shop();
    run(&sandbox, "touch a");
    let database = in_store(&sandbox, "store.db");
    fs::remove_file(in_store(&sandbox, "store.db-wal")).unwrap();
    fs::write(&database, "not a database at all, but it may be of use to somebody").unwrap();
    assert!(run(&sandbox, "rm a").contains("this command cannot be undone: cannot open"));
    assert!(!exists(&sandbox, "a"));
    assert!(fs::read_to_string(database).unwrap().starts_with("not a database"));
    assert!(cli(&sandbox, &["doctor"]).stdout.contains("Move that folder away"));

    let said = run(&sandbox, "rm -rf ~/.claude/keel/shell-undo");
    assert!(said.contains("cannot be undone"), "{said}");
    let said = run(&sandbox, "rm -rf ~/.claude/keel/shell-undo");
    assert!(said.contains("the saved copies have been deleted"), "{said}");
}

#[test]
fn a_home_directory_is_not_copied_but_what_is_named_in_it_is() {
    let sandbox = shop();
    sh(&sandbox, "head -c 3000000 /dev/urandom > ~/film.bin; echo list > ~/todo.txt");
    let at_home =
        |arguments: &[&str]| sandbox.keel("shell-undo", arguments).current_dir(&sandbox.home).run();
    assert!(at_home(&["run", "rm todo.txt"]).stderr.contains("only what the command names"));
    assert!(stored_bytes(&sandbox) < 1_000_000);
    at_home(&["undo", "--yes"]).ok();
    assert!(sandbox.home.join("todo.txt").exists());
}
