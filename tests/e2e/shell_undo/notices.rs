//! It speaks when the only copy of something is destroyed, and at no other time.

use super::held::Held;
use super::*;

fn with_branches() -> Sandbox {
    let sandbox = shop();
    sh(
        &sandbox,
        "git stash -q; git branch merged; git checkout -qb coupons; echo c > coupon.js
        echo 'Quite another text' > docs/setup.md; git add coupon.js docs; git commit -qm Coupons
        git checkout -q main; git stash apply -q; echo 'KEY=' > .env.example",
    );
    sandbox
}

#[test]
fn the_loss_of_an_only_copy_is_told_in_one_line() {
    let sandbox = with_branches();
    for (command, lost) in [
        ("rm -rf src", "src/cart.js."),
        ("rm -rf uploads .env", ".env, uploads/2027/photo.jpg and 1 more."),
        ("cp .env.example .env", ".env."),
        (": > notes/plan.md", "notes/plan.md."),
        ("git reset -q --hard", "src/cart.js."),
        ("git checkout -q -- .", "src/cart.js."),
        ("git branch -qD coupons", "branch coupons."),
        ("git stash drop -q", "stash \"WIP on main"),
        ("rm -rf .git", "a git repository."),
    ] {
        let said = run(&sandbox, command);
        assert!(said.contains(&format!("destroyed the only copy of {lost}")), "{command}: {said}");
        assert_eq!(said.lines().count(), 1);
        undo(&sandbox);
    }
    sh(&sandbox, "git add -A");
    assert!(run(&sandbox, "git reset -q --hard").contains("the only copy of .env.example"));
    sh(&sandbox, "git checkout -q coupons");
    assert!(
        run(&sandbox, "git reset -q --hard HEAD~").contains("the latest work on branch coupons.")
    );
}

#[test]
fn ordinary_work_is_passed_over_in_silence() {
    let sandbox = with_branches();
    for command in [
        "rm -rf docs node_modules dist",
        "sed -i s/total/count/ src/cart.js",
        "echo 'And then rest.' >> notes/plan.md",
        "fold -sw 10 notes/plan.md > tmp && mv tmp notes/plan.md",
        "mv notes plans",
        "gzip plans/plan.md && gunzip plans/plan.md.gz && gzip .env",
        "echo db > a.db; echo wal > a.db-wal",
        "perl -e 'unlink q(a.db-wal)'",
        "mkdir scratch && echo x > scratch/a && rm -r scratch",
        "git checkout -q docs && git branch -qd merged",
        "git stash -qu",
        "git checkout -q coupons",
        "git commit -q --amend -m Better",
        "git checkout -q main && git stash pop -q",
        "git commit -qam Third",
        "git reset -q --soft HEAD~",
        "git commit -qm Again && git checkout -q coupons && git rebase -q main",
    ] {
        assert_eq!(run(&sandbox, command), "", "{command}");
    }
}

#[test]
fn a_session_may_overwrite_its_own_output() {
    let sandbox = shop();
    let mut held = Held::start(&sandbox, "a");
    let mut said = |command: &str| {
        let ticket = held.begin(command);
        sh(&sandbox, command);
        held.end(&ticket);
        held.send(serde_json::json!({"judge": ticket}))["effects"].to_string()
    };
    assert_eq!(said("echo 3 tests failed > out.txt"), "[]");
    assert_eq!(said("echo all is well > out.txt"), "[]");
    assert!(said("echo gone > notes/plan.md").contains("/shell-undo brings it back."));
}

#[test]
fn an_aborted_merge_loses_only_what_was_resolved() {
    let sandbox = with_branches();
    sh(
        &sandbox,
        "echo 'A third text' > docs/setup.md; git commit -qam Third; git merge -q coupons || true",
    );
    assert_eq!(run(&sandbox, "git merge --abort"), "");
    sh(&sandbox, "git merge -q coupons || true; echo 'Both texts' > docs/setup.md");
    assert!(run(&sandbox, "git merge --abort").contains("the only copy of docs/setup.md."));
}
