//! Git's own losses.

use super::*;

const PRUNE: &str = "git reflog expire --expire=now --all && git gc -q --prune=now";

fn with_history() -> Sandbox {
    let sandbox = shop();
    sh(
        &sandbox,
        "git stash -q; git checkout -qb coupons; echo coupon > coupon.js; git add coupon.js
        git commit -qm Coupons; git tag -a v1 -m One; git checkout -q main
        for n in 1 2; do echo $n >> src/price.js; git stash push -qm \"Try $n\"; done
        git stash apply -q 'stash@{2}'; echo staged > staged.js; git add staged.js",
    );
    sandbox
}

#[test]
fn refs_stashes_and_the_index_come_back_even_after_a_prune() {
    let sandbox = with_history();
    for command in [
        "git branch -qD coupons && git tag -d v1",
        &format!("git branch -qD coupons && git tag -d v1 && {PRUNE}"),
        "git stash drop -q 'stash@{1}'",
        &format!("git stash clear && {PRUNE}"),
        "git stash -qu",
        &format!("git reset -q --hard HEAD~ && {PRUNE}"),
        "git commit -qam Third && git checkout -qb next",
        "git checkout -qf --detach coupons",
        "git branch -m coupons coupons/old",
        "git clean -qfdx",
        "git remote add origin ../elsewhere",
        "rm .git/index",
    ] {
        assert_round_trip(&sandbox, command);
    }
}

#[test]
fn a_deleted_or_damaged_repository_comes_back() {
    let sandbox = with_history();
    sh(&sandbox, "git clone -q --bare --single-branch . ../origin.git");
    for command in [
        "rm -rf .git",
        "cd .. && rm -rf app",
        "cd .. && rm -rf app && git clone -q origin.git app",
        "rm -rf .git && git init -q",
    ] {
        assert_round_trip(&sandbox, command);
    }
    // A redo would not repeat these, as it leaves a working repository in working order.
    let before = git_picture(&sandbox);
    for command in [
        "rm -rf .git/objects/??",
        "rm -rf .git/refs",
        "chmod -R u+w .git; find . -type f -exec truncate -s 0 {} +",
    ] {
        run(&sandbox, command);
        assert_ne!(git_picture(&sandbox), before, "{command}");
        undo(&sandbox);
        assert_eq!(git_picture(&sandbox), before, "{command}");
    }
}

#[test]
fn a_removed_worktree_comes_back_with_its_uncommitted_work() {
    let sandbox = with_history();
    sh(&sandbox, "git worktree add -qb search ../search; echo only > ../search/search.js");
    let before = picture(&sandbox.home.join("search"));
    assert_round_trip(&sandbox, "git worktree remove --force search && git branch -qD search");
    assert_eq!(picture(&sandbox.home.join("search")), before);
    assert_eq!(sh(&sandbox, "git -C ../search status --short"), "?? search.js\n");

    // A command in a worktree belongs to the same project.
    let mut in_worktree =
        sandbox.keel("shell-undo", &["run", "git clean -qf; git branch -qD coupons"]);
    in_worktree.current_dir(sandbox.home.join("search")).run().ok();
    undo(&sandbox);
    assert_eq!(picture(&sandbox.home.join("search")), before);
    sh(&sandbox, "git rev-parse coupons");
}

#[test]
fn later_work_in_git_neither_stops_an_undo_nor_is_lost_by_it() {
    let sandbox = with_history();
    let second = sh(&sandbox, "git rev-parse HEAD");
    run(&sandbox, "git branch -qD coupons && git tag -d v1 && git reset -q --hard HEAD~");
    sh(
        &sandbox,
        &format!(
            "git status; echo later > later.js; git add later.js; git branch other
        git stash clear; {PRUNE}"
        ),
    );
    cli(&sandbox, &["undo", "1", "--yes"]).ok();
    assert_eq!(sh(&sandbox, "git rev-parse HEAD"), second);
    assert_eq!(sh(&sandbox, "git show coupons:coupon.js; git fsck --no-dangling"), "coupon\n");
    let status = sh(&sandbox, "git status --short -uno; git branch --list other");
    assert_eq!(status, "A  later.js\n M src/cart.js\nA  staged.js\n  other\n");
}

#[test]
fn a_branch_that_has_moved_on_is_kept_and_its_old_commit_is_named() {
    let sandbox = shop();
    let second = sh(&sandbox, "git rev-parse --short=10 HEAD");
    run(&sandbox, "git reset -q --hard HEAD~");
    sh(&sandbox, "git commit -q --allow-empty -m Later");
    let report = undo_in_part(&sandbox, &[]);
    let line = format!("kept branch main: it has changed since (it was {})", second.trim());
    assert!(report.contains(&line), "{report}");
    assert_eq!(sh(&sandbox, "git log -1 --format=%s"), "Later\n");

    run(&sandbox, "git checkout -qb next");
    sh(&sandbox, "git commit -q --allow-empty -m Next");
    undo_in_part(&sandbox, &[]);
    assert_eq!(sh(&sandbox, "git branch --show-current"), "next\n");
}

#[test]
fn a_new_repository_is_removed_whole_or_not_at_all() {
    let sandbox = shop();
    assert_round_trip(&sandbox, "git clone -q . copy");
    run(&sandbox, "git clone -q . copy");
    sh(&sandbox, "git -C copy commit -q --allow-empty -m Mine");
    assert!(undo_in_part(&sandbox, &[]).contains("kept copy: it has changed since"));
    assert_eq!(sh(&sandbox, "cd copy; git fsck; git log -1 --format=%s"), "Mine\n");
}

#[test]
fn a_push_or_a_fetch_is_not_passed_off_as_undone() {
    let sandbox = shop();
    sh(&sandbox, "git init -q --bare ../origin.git; git remote add origin ../origin.git");
    run(&sandbox, "git push -q origin main");
    run(&sandbox, "git fetch -q && git status");
    assert_eq!(listed(&sandbox), Vec::<Value>::new());
}

#[test]
fn a_tracked_file_is_saved_though_it_is_named_like_output() {
    let sandbox = shop();
    sh(&sandbox, "git add -f dist/app.js; git commit -qm Built; echo by-hand >> dist/app.js");
    run(&sandbox, "git reset -q --hard");
    undo(&sandbox);
    assert_eq!(read(&sandbox, "dist/app.js"), "built\nby-hand\n");
}

#[test]
fn git_still_sees_an_edit_of_the_same_second_after_its_index_is_restored() {
    let sandbox = shop();
    sh(&sandbox, "echo v1 > n; git add n; echo v2 > n; sleep 1.1");
    run(&sandbox, "git reset -q");
    undo(&sandbox);
    assert_eq!(sh(&sandbox, "git status --short n"), "AM n\n");
}

#[test]
fn a_new_worktree_that_has_been_used_stays_whole() {
    let sandbox = shop();
    assert_round_trip(&sandbox, "git worktree add -q ../next");
    for work in ["echo more >> LICENSE", "echo new > new.txt"] {
        run(&sandbox, "git worktree add -q ../next");
        sh(&sandbox, &format!("cd ../next; {work}"));
        undo_in_part(&sandbox, &[]);
        assert_eq!(sh(&sandbox, "git -C ../next status -sb").lines().count(), 2, "{work}");
        sh(&sandbox, "git worktree remove --force ../next; git branch -qD next");
    }
}

#[test]
fn the_files_of_another_branch_are_left_alone() {
    let sandbox = shop();
    sh(&sandbox, "git add -A; git commit -qm All");
    run(&sandbox, "echo z > z; git add z; git commit -qm Z");
    sh(&sandbox, "git switch -qc next");
    assert!(
        undo_in_part(&sandbox, &[]).contains("kept z: another branch or commit is checked out")
    );
    assert_eq!(sh(&sandbox, "git status -sb"), "## next\n");

    sh(&sandbox, "git rm -q z; git commit -qm Gone");
    run(&sandbox, "git switch -q main");
    sh(&sandbox, "git commit -q --allow-empty -m Later");
    undo_in_part(&sandbox, &[]);
    assert_eq!(sh(&sandbox, "git status -sb"), "## main\n");
}

#[test]
fn a_repository_is_found_from_a_worktree_that_has_outlived_it() {
    let sandbox = with_history();
    sh(&sandbox, "git worktree add -q ../next");
    let before = git_picture(&sandbox);
    for arguments in [&["run", "rm -rf ../app"], &["undo", "--yes"]] {
        sandbox.keel("shell-undo", arguments).current_dir(sandbox.home.join("next")).run().ok();
    }
    assert_eq!(git_picture(&sandbox), before);
}

#[test]
fn a_repository_that_was_moved_in_is_not_removed() {
    let sandbox = shop();
    sh(&sandbox, "git init -q ~/other; git -C ~/other commit -q --allow-empty -m Only; sleep 0.1");
    run(&sandbox, "perl -e 'rename qq($ENV{HOME}/other), q(other)'");
    undo_in_part(&sandbox, &[]);
    assert_eq!(sh(&sandbox, "git -C other log --format=%s"), "Only\n");
}
