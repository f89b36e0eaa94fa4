//! Commands that change the store, beside other writers, failing writes and signals.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::thread;

use harness::{Run, Sandbox};
use serde_json::json;

use super::Notes;

const RENAME: &[&str] = &["rename", "hub", "core"];

/// Returns a store in which this many notes link to `hub`, and only `hub` is indexed.
fn linked(count: usize) -> Notes {
    let notes = Notes::empty(Sandbox::new());
    for number in 0..count {
        notes.write(&format!("n{number}.md"), "note [[hub]]\n");
    }
    notes.write("hub.md", "---\nname: hub\n---\nhub\n");
    notes.write("MEMORY.md", "- [hub](hub.md)\n");
    notes
}

/// Returns every file with its bytes and every folder with `None`, hidden ones included.
fn contents(notes: &Notes) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut contents = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&notes.dir).into_iter().flatten() {
        let path = entry.path().strip_prefix(&notes.dir).unwrap().to_owned();
        contents.insert(path, fs::read(entry.path()).ok());
    }
    contents
}

fn start(notes: &Notes, arguments: &[&str]) -> Child {
    notes
        .sandbox
        .keel("memory", arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Returns once the rename has rewritten its first link, or has ended.
fn rename_until_first_link(notes: &Notes) -> Child {
    let mut child = start(notes, RENAME);
    while !notes.read("n0.md").contains("core") && child.try_wait().unwrap().is_none() {
        thread::yield_now();
    }
    child
}

fn open_index(notes: &Notes) -> File {
    File::options().append(true).open(notes.dir.join("MEMORY.md")).unwrap()
}

#[test]
fn every_line_appended_while_a_command_runs_is_in_the_store_once() {
    for arguments in [RENAME, &["lint", "--fix"]] {
        let notes = linked(60);
        let mut child = start(&notes, arguments);
        let mut written = Vec::new();
        while child.try_wait().unwrap().is_none() {
            let line = format!("fact {}", written.len());
            open_index(&notes).write_all(format!("{line}\n").as_bytes()).unwrap();
            written.push(line);
            // Gaps of every length let some attempts get as far as the exchange.
            thread::sleep(std::time::Duration::from_millis(written.len() as u64));
        }
        let index = notes.read("MEMORY.md");
        for line in &written {
            assert_eq!(index.lines().filter(|found| found == line).count(), 1, "{line} in {index}");
        }
    }
}

#[test]
fn a_line_written_in_mid_rename_leads_to_a_new_plan() {
    let notes = linked(300);
    let mut child = rename_until_first_link(&notes);
    open_index(&notes).write_all(b"- fact\n").unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(notes.read("MEMORY.md"), "- [hub](core.md)\n- fact\n");
    assert_eq!(notes.read("n0.md"), "note [[core]]\n");
}

#[test]
fn links_written_to_other_notes_in_mid_rename_are_repaired() {
    let notes = linked(300);
    notes.write("plain.md", "plain\n");
    let mut child = rename_until_first_link(&notes);
    notes.write("plain.md", "plain [[hub]]\n");
    notes.write("sub/new.md", "[[hub|alias]] [hub](../hub.md)\n");
    assert!(child.wait().unwrap().success());
    assert_eq!(notes.read("plain.md"), "plain [[core]]\n");
    assert_eq!(notes.read("sub/new.md"), "[[core|alias]] [hub](../core.md)\n");
}

#[test]
fn a_note_that_takes_the_old_name_in_mid_rename_keeps_its_links() {
    let notes = linked(300);
    let mut child = rename_until_first_link(&notes);
    notes.write("sub/hub.md", "another hub\n");
    notes.write("sub/new.md", "[[hub]]\n");
    assert!(child.wait().unwrap().success());
    assert_eq!(notes.read("sub/new.md"), "[[hub]]\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_late_link_that_cannot_be_repaired_fails_the_rename() {
    let notes = linked(300);
    let mut held_open = File::create(notes.dir.join("plain.md")).unwrap();
    let ran = thread::scope(|scope| {
        let rename = scope.spawn(|| notes.run(RENAME));
        while !notes.read("n0.md").contains("core") && !rename.is_finished() {
            thread::yield_now();
        }
        held_open.write_all(b"[[hub]]\n").unwrap();
        rename.join().unwrap()
    });
    assert_eq!(ran.code, Some(1));
    assert!(ran.stderr.contains("correct them in STORE/plain.md"), "{}", ran.stderr);
    assert!(notes.dir.join("core.md").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_is_held_open_for_writing_is_not_replaced() {
    let notes = linked(2);
    let before = contents(&notes);
    let mut index = open_index(&notes);
    let refused = notes.run(RENAME);
    assert_eq!(refused.code, Some(1));
    assert!(
        refused.stderr.contains("nothing was changed: a program has STORE/MEMORY.md open"),
        "{}",
        refused.stderr
    );
    assert_eq!(contents(&notes), before);
    index.write_all(b"- late\n").unwrap();
    assert!(notes.read("MEMORY.md").ends_with("- late\n"));
}

#[test]
fn a_write_past_the_file_size_limit_leaves_the_store_as_it_was() {
    let notes = linked(2);
    notes.write("z.md", "note [[hub]]\n".repeat(10_000));
    let before = contents(&notes);
    let memory = notes.sandbox.keel("memory", &[]);
    let mut limited = notes.sandbox.command("sh");
    limited
        .args(["-c", r#"ulimit -f 32; exec "$0" rename hub deep/er/core"#])
        .arg(memory.get_program());
    let failed = limited.run();
    assert_eq!(failed.code, Some(1));
    assert!(failed.stderr.contains("nothing was changed: cannot write"), "{}", failed.stderr);
    assert_eq!(contents(&notes), before);
}

#[test]
fn a_signal_leaves_the_store_whole_and_a_kill_is_put_right_by_the_next_run() {
    let renamed = linked(300);
    let before = contents(&renamed);
    renamed.run(RENAME).ok();
    let after = contents(&renamed);

    for (signal, next_run) in
        [("TERM", "none"), ("HUP", "none"), ("KILL", "command"), ("KILL", "session")]
    {
        let notes = linked(300);
        let mut child = rename_until_first_link(&notes);
        if child.try_wait().unwrap().is_none() {
            let kill = format!("kill -s {signal} {}", child.id());
            notes.sandbox.command("sh").args(["-c", &kill]).run().ok();
        }
        child.wait().unwrap();
        if next_run == "command" {
            notes.run(&["stale"]).ok();
        } else if next_run == "session" {
            notes.hook("SessionStart", json!({}));
        }
        let found = contents(&notes);
        assert!(found == before || found == after, "{signal}, then {next_run}");
    }
}

#[test]
fn commands_that_run_together_all_land() {
    let notes = linked(0);
    notes.write("all.md", "[[a0]] [[a1]] [[a2]] [[a3]]\n");
    for number in 0..4 {
        notes.write(&format!("a{number}.md"), "A fact.\n");
    }
    let mut children = Vec::new();
    for number in 0..4 {
        children.push(start(&notes, &["rename", &format!("a{number}"), &format!("b{number}")]));
    }
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(notes.read("all.md"), "[[b0]] [[b1]] [[b2]] [[b3]]\n");
}

#[test]
fn files_keep_their_links_permissions_and_encodings() {
    let little_endian = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let big_endian = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes));
    let notes = linked(1);
    let little = notes.write("little.md", little_endian("\u{feff}é [[hub]]\r\n"));
    let big = notes.write("big.md", big_endian("\u{feff}é [[hub]]\r\n"));
    let outside = notes.sandbox.write("outside.md", "\u{feff}[[hub]]\r\nend");
    fs::set_permissions(&outside, Permissions::from_mode(0o640)).unwrap();
    symlink(&outside, notes.dir.join("outer.md")).unwrap();
    symlink("n0.md", notes.dir.join("alias.md")).unwrap();

    notes.run(RENAME).ok();
    assert_eq!(fs::read(little).unwrap(), little_endian("\u{feff}é [[core]]\r\n"));
    assert_eq!(fs::read(big).unwrap(), big_endian("\u{feff}é [[core]]\r\n"));
    assert_eq!(notes.read("outer.md"), "\u{feff}[[core]]\r\nend");
    assert_eq!(notes.read("alias.md"), "note [[core]]\n");
    assert_eq!(fs::metadata(outside).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(notes.dir.join("outer.md").is_symlink() && notes.dir.join("alias.md").is_symlink());

    notes.write("latin.md", b"caf\xe9 [[core]]\n");
    let before = contents(&notes);
    assert!(notes.run(&["rename", "core", "hub"]).stderr.contains("is not UTF-8"));
    assert_eq!(contents(&notes), before);
}
