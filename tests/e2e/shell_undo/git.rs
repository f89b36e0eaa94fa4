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
    assert!(undo_in_part(&sandbox, &[]).contains("kept copy/.git"));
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
