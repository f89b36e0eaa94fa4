//! Whole verdicts, from a tool call to a decision, in clones that are written by hand.

use std::fs;
use std::time::Duration;

use base::Machine;
use base::process::Deadline;
use host::options::Saved;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

/// A home with three clones: `listed` is in the list by its folder, `named` by its origin's slug,
/// and `own` not at all.
struct World {
    context: Context,
    _scratch: TempDir,
}

impl World {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = base::path::resolve(scratch.path());
        for (folder, slug) in [("listed", "dev/listed"), ("named", "acme/app"), ("own", "dev/own")]
        {
            let git_dir = home.join(folder).join(".git");
            fs::create_dir_all(git_dir.join("objects")).unwrap();
            fs::create_dir_all(git_dir.join("refs")).unwrap();
            fs::write(git_dir.join("HEAD"), "ref: refs/heads/main\n").unwrap();
            let remote = format!("[remote \"origin\"]\nurl = https://example.com/{slug}\n");
            fs::write(git_dir.join("config"), remote).unwrap();
        }
        let machine = Machine::new(&home, jiff::Timestamp::UNIX_EPOCH, &[]);
        let mut context = Context::new(machine, Ok(Saved::default()));
        context.deadline = Deadline::after(Duration::from_secs(600));
        context.options.protect = vec!["acme/*".to_owned(), "~/listed".to_owned()];
        Self { context, _scratch: scratch }
    }

    fn verdict(&self, dir: &str, tool: &str, arguments: Value) -> &'static str {
        let payload = json!({
            "hook_event_name": "PreToolUse",
            "cwd": self.context.machine.home.join(dir),
            "tool_name": tool,
            "tool_input": arguments,
        });
        let payload = payload.to_string();
        let input = hook::Input::parse(payload.as_bytes()).unwrap();
        match RepoGuard::on_hook(&self.context, &input).unwrap().decision {
            Some((Decision::Deny, _)) => "deny",
            Some((Decision::Ask, _)) => "ask",
            None => "pass",
        }
    }

    /// Each line is `verdict directory command`.
    #[track_caller]
    fn check(&self, tool: &str, table: &str) {
        for line in table.lines() {
            let (expected, rest) = line.trim().split_once(' ').unwrap();
            let (dir, command) = rest.trim().split_once(' ').unwrap();
            assert_eq!(self.verdict(dir, tool, json!({"command": command})), expected, "{line}");
        }
    }
}

#[test]
fn a_push_is_judged_by_where_it_starts_and_where_it_goes() {
    World::new().check(
        "Bash",
        "deny named git push
        deny listed git push https://example.com/dev/elsewhere
        deny own git push https://example.com/ACME/other.git
        deny own git push https://example.com/dev/listed
        deny own cd ../named && release-it
        pass own git push
        pass named git push https://example.com/dev/fork
        pass named git push --dry-run; git commit -m 'git push'",
    );
}

#[test]
fn what_is_unsure_asks_and_is_never_denied() {
    World::new().check(
        "Bash",
        r#"ask own git -C "$(pick)" push
        ask own git push "$REMOTE"
        ask named unheard-of git push
        ask named git "$(verb)" # push
        ask own for n in {1..99999}; do ./step$n; done
        pass own unheard-of git push"#,
    );
}

#[test]
fn a_forge_may_be_talked_to_but_not_written_to() {
    World::new().check(
        "Bash",
        "deny named gh pr create --fill
        deny own gh pr merge 1 -R acme/app
        deny named gh pr review 1 --approve
        deny named gh alias set m 'pr merge'; gh m 1
        deny own gh repo fork acme/app --clone && cd app && gh pr create
        deny own curl -X PUT https://api.github.com/repos/acme/app/pulls/1/merge
        ask own gh api graphql -f query='mutation { mergePullRequest(input: {}) { id } }'
        pass named gh pr review 1 --comment -b ok; gh issue create -t bug; gh pr merge --help
        pass named gh repo fork --remote && git push
        pass own curl -d a=b https://example.org/repos/acme/app/hooks",
    );
}

#[test]
fn an_mcp_tool_is_judged_by_its_name_and_its_repository() {
    let world = World::new();
    let verdict = |tool: &str, owner: &str| {
        world.verdict("own", tool, json!({"owner": owner, "repo": "app"}))
    };
    assert_eq!(verdict("mcp__github__push_files", "acme"), "deny");
    assert_eq!(verdict("mcp__forge__mergePullRequest", "acme"), "deny");
    assert_eq!(verdict("mcp__github__push_files", "dev"), "pass");
    assert_eq!(verdict("mcp__github__get_file_contents", "acme"), "pass");
    assert_eq!(verdict("mcp__github__add_issue_comment", "acme"), "pass");
    assert_eq!(world.verdict("own", "mcp__github__merge_pull_request", json!({})), "ask");
    assert_eq!(world.verdict("named", "mcp__git__git_push", json!({})), "deny");
}

#[test]
fn powershell_is_followed_while_it_is_plain() {
    World::new().check(
        "PowerShell",
        r"deny own Set-Location ..\named; GIT.exe push
        ask own $remote = 'origin'; git push $remote
        pass own git push",
    );
}

#[test]
fn only_the_person_changes_the_list() {
    let world = World::new();
    world.check(
        "Bash",
        "ask own echo [] > ../.claude/protected-repos.json
        ask own cp protected-repos.json ../.claude/
        ask own repo-guard remove acme/app
        ask own claude plugin disable repo-guard@keel
        pass own sed -n 1p ../.claude/protected-repos.json; repo-guard list",
    );
    let edit = json!({"file_path": "../.claude/protected-repos.json"});
    assert_eq!(world.verdict("own", "Edit", edit), "ask");
}

#[test]
fn a_fault_asks_only_before_a_call_that_may_publish() {
    let world = World::new();
    let asks = |payload: &str| {
        let fault = hook::Fault::new(payload, "it is broken");
        RepoGuard::on_fault(&world.context, &fault).decision.is_some()
    };
    assert!(asks(r#"{"hook_event_name": "PreToolUse", "tool_input": {"command": "ls\ngit push"#));
    assert!(!asks(r#"{"hook_event_name": "PreToolUse", "tool_input": {"command": "ls"#));
    assert!(!asks(r#"{"hook_event_name": "PostToolUse", "tool_input": {"command": "git push"#));
    assert!(!asks(r#"{"tool_name": "Write", "tool_input": {"content": "git push"#));
}
