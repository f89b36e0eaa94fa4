//! One table of git's spellings, run against both guards, so that they cannot come to disagree.
//!
//! The clone's only remote, `upstream`, is protected, and holds a commit that a forced push drops.
//! So repo-guard denies whatever really pushes there, and blast-radius measures the loss.

use harness::{Run, Sandbox};
use serde_json::json;

/// Each of these forces `main` onto `upstream`.
const FORCED_PUSHES: &str = r#"
    git push -f upstream main
    git push upstream +main
    git push -uf upstream main
    git push --force-w upstream main
    git push --force-with-lease=main upstream HEAD:main
    git push -f -n --no-dry-run upstream main
    git push -o ci.skip -f -- upstream main
    git push -f
    git push -f --repo upstream
    git remote add fork ../fork.git && git -c remote.pushDefault=upstream push -f
    git -C src push -f
    git -C .. -C app --no-pager push -f
    git -c alias.up='push -f' up
    git config alias.up 'push -f' && git up
    git config alias.up '!git push -f' && git up
    git saved-alias
    git rebase -x 'git push -f upstream main' HEAD~1
    git rebase --exe='git push -f upstream main' HEAD~1
    git bisect run git push -f upstream main
"#;

/// Each of these deletes the branch `old` from `upstream`.
const DELETIONS: &str = r#"
    git push --del upstream old
    git push -d upstream old
    git push upstream :old
"#;

/// None of these reaches a remote.
const REHEARSALS: &str = r#"
    git push -f -n upstream main
    git push -fn upstream main
    git push -f --dry upstream main
    git push -f --no-dry-run --dry-run
    git -c alias.try='push -n' try -f
    git config alias.up 'push -f'
    git log --grep 'git push -f'
    git help push
"#;

/// Each of these takes `PAYLOAD` for a command to run.
const CARRIERS: &str = r#"
    git submodule foreach 'PAYLOAD'
    git rebase -x 'PAYLOAD' HEAD~1
    git bisect run PAYLOAD
    git config alias.go '!PAYLOAD' && git go
"#;

fn clone_behind_a_protected_remote() -> Sandbox {
    let sandbox = Sandbox::new();
    let git = |arguments: &str| {
        sandbox.git(&sandbox.project, &arguments.split(' ').collect::<Vec<_>>());
    };
    sandbox.init_repository(&sandbox.project);
    sandbox.write("app/src/main.rs", "fn main() {}\n");
    git("init --bare ../acme/app.git");
    git("remote add upstream ../acme/app.git");
    git("add src");
    git("commit --allow-empty -m First");
    git("-c protocol.file.allow=always submodule add ./ library");
    git("commit -m Dropped");
    git("push upstream main main:old");
    git("commit --allow-empty --amend -m Rewritten");
    git("config push.default current");
    sandbox.git(&sandbox.project, &["config", "alias.saved-alias", "push --force"]);
    for clone in ["app", "app/library"] {
        sandbox.write(format!("{clone}/src/main.rs"), "fn main() { edited() }\n");
    }
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app"}]"#);
    sandbox
}

fn rows(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|row| !row.is_empty())
}

fn guard_verdict(sandbox: &Sandbox, command: &str) -> String {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    let reply = sandbox.hook("repo-guard", "PreToolUse", call);
    reply["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("pass").to_owned()
}

fn loss_preview(sandbox: &Sandbox, command: &str) -> String {
    sandbox.keel("blast-radius", &["explain", command]).run().stdout
}

fn is_flagged(sandbox: &Sandbox, command: &str) -> bool {
    sandbox.keel("blast-radius", &["explain", command]).run().code == Some(1)
}

#[test]
fn both_guards_see_the_same_push() {
    let sandbox = clone_behind_a_protected_remote();
    for command in rows(FORCED_PUSHES) {
        assert_eq!(guard_verdict(&sandbox, command), "deny", "{command}");
        let preview = loss_preview(&sandbox, command);
        assert!(preview.contains("1 commit off upstream/main"), "{command}\n{preview}");
    }
    for command in rows(DELETIONS) {
        assert_eq!(guard_verdict(&sandbox, command), "deny", "{command}");
        let preview = loss_preview(&sandbox, command);
        assert!(preview.contains("upstream/old"), "{command}\n{preview}");
    }
}

#[test]
fn both_guards_pass_a_rehearsal() {
    let sandbox = clone_behind_a_protected_remote();
    for command in rows(REHEARSALS) {
        assert_eq!(guard_verdict(&sandbox, command), "pass", "{command}");
        assert!(!is_flagged(&sandbox, command), "{command}");
    }
}

#[test]
fn both_guards_follow_a_command_that_git_runs() {
    let sandbox = clone_behind_a_protected_remote();
    for carrier in rows(CARRIERS) {
        let push = carrier.replace("PAYLOAD", "git push git@example.com:acme/app.git main");
        assert_eq!(guard_verdict(&sandbox, &push), "deny", "{push}");
        for loss in ["git reset --hard", "rm -rf src"] {
            let command = carrier.replace("PAYLOAD", loss);
            assert!(is_flagged(&sandbox, &command), "{command}");
        }
        let harmless = carrier.replace("PAYLOAD", "git status");
        assert_eq!(guard_verdict(&sandbox, &harmless), "pass", "{harmless}");
        assert!(!is_flagged(&sandbox, &harmless), "{harmless}");
    }
    let preview = loss_preview(&sandbox, "git config alias.nuke 'reset --hard' && git nuke");
    assert!(preview.contains("src/main.rs"), "{preview}");
}
