//! MCP tools, edits, PowerShell and the rest.

use serde_json::json;

use super::{Fixture, reason, verdict};

const PUBLISHING_TOOLS: &str = "push_files create_or_update_file delete_file create_branch \
    create_pull_request merge_pull_request update_pull_request_branch run_workflow createRelease";
const HARMLESS_TOOLS: &str = "get_file_contents list_pull_requests search_code pull_request_read \
    issue_write add_issue_comment label_write pull_request_review_write fork_repository";

#[test]
fn github_mcp_tools_follow_the_same_policy() {
    let fixture = Fixture::new();
    for (expected, names) in [("deny", PUBLISHING_TOOLS), ("pass", HARMLESS_TOOLS)] {
        for name in names.split(' ') {
            let tool = format!("mcp__plugin_github_github__{name}");
            let reply = fixture.call("work", &tool, json!({"owner": "Acme", "repo": "payments"}));
            assert_eq!(verdict(&reply), expected, "{tool}");
            let unprotected = json!({"owner": "dev", "repo": "blog"});
            assert!(fixture.call("work/payments", &tool, unprotected).is_null(), "{tool}");
        }
    }
    for (expected, tool, input) in [
        ("deny", "mcp__work__merge_pull_request", json!({"repository": "acme/infra"})),
        (
            "deny",
            "mcp__github__pull_request_review_write",
            json!({"owner": "acme", "repo": "infra", "event": "APPROVE"}),
        ),
        ("deny", "mcp__git__git_push", json!({"repo_path": "infra"})),
        ("ask", "mcp__github__merge_pull_request", json!({"id": 7})),
        ("pass", "mcp__docs__ask_question", json!({"repo": "acme/infra"})),
        ("pass", "mcp__phone__push_message", json!({"text": "git push"})),
    ] {
        assert_eq!(verdict(&fixture.call("work", tool, input)), expected, "{tool}");
    }
}

#[test]
fn changing_the_list_asks_and_reading_it_does_not() {
    let fixture = Fixture::new();
    let list = fixture.sandbox.home.join(".claude/protected-repos.json");
    std::os::unix::fs::symlink(list, fixture.root.join("work/link")).unwrap();
    for (expected, path) in [
        ("ask", "../home/.claude/protected-repos.json"),
        ("ask", "link"),
        ("pass", "blog/protected-repos.json"),
    ] {
        let reply = fixture.call("work", "Write", json!({"file_path": path, "content": "[]"}));
        assert_eq!(verdict(&reply), expected, "{path}");
    }
    let disabling = json!({
        "file_path": "../home/.claude/settings.json",
        "old_string": "\"repo-guard@keel\": true",
    });
    assert_eq!(verdict(&fixture.call("work", "Edit", disabling)), "ask");
    fixture.check(
        "Bash",
        r#"
        ask work echo '[]' > ~/.claude/protected-repos.json
        ask work cd ~/.claude && jq 'del(.[0])' protected-repos.json > t && mv t protected-repos.json
        ask work cp /tmp/protected-repos.json ~/.claude/
        ask work sudo sed -i 2d ~/.claude/prot*.json
        ask work rm -rf ~/.claude
        ask work python3 -c "open('/x/protected-repos.json', 'w')"
        ask work repo-guard remove acme/infra
        ask work claude plugin disable repo-guard
        pass work cat ~/.claude/protected-repos.json | jq . > copy.json; sed -n 1p link
        pass work cp ~/.claude/protected-repos.json /tmp/; repo-guard explain 'git push'
        "#,
    );
}

#[test]
fn powershell_is_followed_while_it_is_plain() {
    Fixture::new().check(
        "PowerShell",
        r#"
        deny work/blog Set-Location ..\payments; & Git.exe push
        pass work/blog git add .; git push
        ask work/blog Get-ChildItem .. | ForEach-Object { git -C $_.FullName push }
        ask work/blog Invoke-RestMethod -Method Put https://api.github.com/repos/acme/infra/pulls/1/merge
        pass work/payments Get-ChildItem | Where-Object { $_.Length -gt 1 }
        "#,
    );
}

#[test]
fn a_monitor_and_a_skills_shell_command_are_judged() {
    let fixture = Fixture::new();
    fixture.check("Monitor", "deny work/infra until git push; do sleep 5; done");
    assert!(
        fixture.call("work/infra", "Monitor", json!({"ws": {"url": "ws://localhost"}})).is_null()
    );
    let fields = json!({"tool_name": "Bash", "tool_input": {"command": "git -C ../infra push"}});
    let reply = fixture.sandbox.hook("repo-guard", "PreSkillShellCommand", fields);
    assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "PreSkillShellCommand");
    assert_eq!(
        fixture.without_root(reason(&reply)),
        "repo-guard: git push would write to the protected repository acme/infra. The agent never \
         publishes there (see /home/.claude/protected-repos.json). Nothing was run. Do not look \
         for another way: leave the exact command for the person to run. Local commits, fetches, \
         issues and comments are fine."
    );
}

#[test]
fn only_a_lone_v_means_version() {
    Fixture::new().check(
        "Bash",
        "
        deny work/payments cargo release patch --execute -v
        deny work/payments cargo release patch -xv
        deny work/payments cargo release -vx patch
        deny work/payments mkdocs gh-deploy -v
        deny work/payments gt submit -v
        deny work/payments semantic-release -v version
        deny work/payments jj git push -v
        deny work/payments npx gh-pages -d dist -v 'old/*'
        pass work/payments cargo release patch -v
        pass work/payments semantic-release -v
        pass work/payments goreleaser -v
        pass work/payments release-it --ci -v
        ",
    );
}
