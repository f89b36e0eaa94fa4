//! A kill at any moment leaves everything recoverable.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

const KILLS: u32 = 12;
const TREE: &str = "for d in $(seq 12); do mkdir -p data/$d; for f in $(seq 25); do
    echo $d $f > data/$d/$f; done; done; head -c 3000000 /dev/urandom > data/big";
const DAMAGE: &str = "rm -r data/[2-9] data/big notes; echo file > notes; mkdir new; echo x > new/x
    sed -i s/1/one/ data/1/*; git stash -q; git branch -qm renamed";

/// Kills the binary after `delay`, unless it has ended by then.
fn kill_after(sandbox: &Sandbox, arguments: &[&str], delay: Duration) {
    let mut command = sandbox.keel("shell-undo", arguments);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(delay);
    child.kill().unwrap();
    child.wait().unwrap();
}

fn time_of(work: impl FnOnce() -> String) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

#[test]
fn a_killed_snapshot_does_not_harm_the_next() {
    let sandbox = shop();
    sh(&sandbox, TREE);
    let whole = time_of(|| run(&sandbox, "perl -e 1"));
    for moment in 1..=KILLS {
        fs::remove_dir_all(sandbox.home.join(".claude/keel/shell-undo/projects")).unwrap();
        kill_after(&sandbox, &["run", "perl -e 1"], whole * moment / KILLS);
        let before = picture(&sandbox.project);
        run(&sandbox, "rm -r data");
        undo(&sandbox);
        assert_eq!(picture(&sandbox.project), before);
    }
}

#[test]
fn a_command_whose_end_was_not_seen_can_still_be_undone() {
    let sandbox = shop();
    let before = picture(&sandbox.project);
    let command = "perl -e 'unlink q(.env)'; rm -r src; echo new > LICENSE; kill -9 $PPID";
    assert_eq!(cli(&sandbox, &["run", command]).code, None);
    sh(&sandbox, "echo afterwards > later.txt");
    assert!(undo_in_part(&sandbox, &[]).contains("kept later.txt: the command's end was not seen"));
    sh(&sandbox, "rm later.txt");
    assert_eq!(picture(&sandbox.project), before);
}

#[test]
fn a_killed_restore_is_finished_by_asking_again_and_can_be_reversed() {
    let sandbox = shop();
    sh(&sandbox, TREE);
    let state = || (picture(&sandbox.project), git_picture(&sandbox));
    let before = state();
    run(&sandbox, DAMAGE);
    let after = state();
    let whole = time_of(|| undo(&sandbox));
    cli(&sandbox, &["redo"]).ok();
    for moment in 1..=KILLS {
        kill_after(&sandbox, &["undo", "1", "--yes"], whole * moment / KILLS);
        // A git that it had started goes on by itself.
        std::thread::sleep(Duration::from_millis(50));
        cli(&sandbox, &["undo", "1", "--yes"]).ok();
        assert_eq!(state(), before, "at {moment}");
        cli(&sandbox, &["redo"]).ok();
        assert_eq!(state(), after, "at {moment}");
    }
}
