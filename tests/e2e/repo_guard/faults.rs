//! Lists as people write them, and everything that can go wrong.

use harness::{Marketplace, Run, Sandbox, samples};
use serde_json::{Value, json};

use super::{Fixture, reason, verdict};

const LIST: &str = ".claude/protected-repos.json";
const OVERSIZED_PAYLOAD_BYTES: usize = 65 * 1024 * 1024;

#[test]
fn every_form_of_entry_protects() {
    let fixture = Fixture::new();
    let dir = fixture.root.join("work/payments");
    for entry in [
        json!({"slug": "acme/*"}),
        json!({"slug": "https://github.com/ACME/payments.git"}),
        json!({"Slug": " git@github.com:acme/payments.git ", "dir": null, "note": "ours"}),
        json!({"dir": dir}),
        json!({"dir": "~/../links/current/"}),
        json!("acme/payments"),
    ] {
        fixture.sandbox.write(LIST, format!("\u{feff}[\r\n{entry}\r\n]\r\n"));
        fixture.check(
            "Bash",
            "deny work/hotfix-tree git push
            deny scratch/sshalias git push
            pass work/blog git push",
        );
    }
    fixture.sandbox.write(LIST, r#"[{"slug": "gitlab.com/acme/payments"}]"#);
    fixture.check(
        "Bash",
        "pass scratch/sshalias git push
        deny work/blog git push git@gitlab.com:acme/payments",
    );
}

#[test]
fn the_variable_moves_the_list_and_the_options_add_to_it() {
    let mut fixture = Fixture::new();
    fixture.sandbox.set(
        "PROTECTED_REPOS_FILE",
        fixture.sandbox.write("other.json", r#"[{"slug": "dev/blog"}]"#),
    );
    fixture.sandbox.set("CLAUDE_PLUGIN_ROOT", "/plugin");
    fixture.sandbox.set("CLAUDE_PLUGIN_OPTION_PROTECT", "acme/infra, ~/code");
    fixture.sandbox.set("CLAUDE_PLUGIN_OPTION_WRAPPERS", "with-vpn");
    fixture.check(
        "Bash",
        "deny work/blog with-vpn --eu git push
        deny work/infra git push
        pass work/payments git push
        deny home git -C code/mob* push",
    );
}

#[test]
fn with_no_list_nothing_is_protected_and_the_person_is_told_once() {
    let fixture = Fixture::new();
    std::fs::remove_file(fixture.sandbox.home.join(LIST)).unwrap();
    let reply = fixture.bash("work/payments", "git push");
    assert_eq!(verdict(&reply), "pass", "{reply}");
    assert!(reply["systemMessage"].to_string().contains("nothing is protected"), "{reply}");
    assert!(fixture.bash("work/payments", "git push").is_null());
    assert!(fixture.sandbox.hook("repo-guard", "SessionStart", json!({})).is_null());
}

#[test]
fn one_bad_entry_leaves_the_others_in_force_and_is_reported() {
    let fixture = Fixture::new();
    let list = r#"[
        null,
        {"slug": "payments", "dir": "~/../work/blog"},
        {"slug": "acme/infra"}
    ]"#;
    fixture.sandbox.write(LIST, list);
    let reply = fixture.bash("work/infra", "git push");
    let message = fixture.without_root(reply["systemMessage"].as_str().unwrap());
    insta::assert_snapshot!(message, @r#"
    repo-guard: The entry on line 2 of /home/.claude/protected-repos.json is not in full force: it has neither a slug nor a dir.
    repo-guard: The entry on line 3 of /home/.claude/protected-repos.json is not in full force: "payments" is not owner/name, owner/* or a URL.
    repo-guard: acme/infra is protected. Run it yourself:
    ! git push
    "#);
    assert_eq!(verdict(&reply), "deny");
    assert_eq!(verdict(&fixture.bash("work/blog", "git push")), "deny");
    assert!(fixture.bash("work/infra", "ls").is_null());
    assert_eq!(fixture.sandbox.keel("repo-guard", &["doctor"]).run().code, Some(1));
}

#[test]
fn an_unreadable_list_makes_publishing_ask_and_nothing_else() {
    let fixture = Fixture::new();
    fixture.sandbox.write(LIST, "[\n{\"slug\": \"acme/infra\"}\n{\"slug\": \"acme/payments\"}]");
    let reply = fixture.bash("work/blog", "git push");
    assert_eq!(verdict(&reply), "ask", "{reply}");
    assert!(reason(&reply).contains(LIST), "{reply}");
    assert!(reason(&reply).contains("line 3"), "{reply}");
    fixture.check(
        "Bash",
        "ask work/blog gh release create v1
        pass work/infra git commit -am x && git push --dry-run",
    );
}

#[test]
fn text_that_does_not_parse_asks_only_if_it_could_publish() {
    Fixture::new().check(
        "Bash",
        "pass work/blog echo 'unclosed; ls
        ask work/blog echo 'unclosed; git push
        ask work/blog echo 'unclosed; ./release.sh",
    );
}

#[test]
fn a_broken_payload_asks_only_if_it_could_publish() {
    let fixture = Fixture::new();
    let hook = |payload: String| fixture.sandbox.keel("repo-guard", &["hook"]).feed(payload).ok();
    let start =
        r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "#;
    assert_eq!(hook(format!("{start}\"ls")), "");
    for rest in [
        "\"git push".to_owned(),
        "[\"git\", \"push\"]}}".to_owned(),
        format!("\"{}\"}}}}", "x".repeat(OVERSIZED_PAYLOAD_BYTES)),
    ] {
        assert!(hook(format!("{start}{rest}")).contains("\"ask\""));
    }
    assert!(hook(format!("{start}\"git -C ../infra push # \\ud83d\"}}}}")).contains("\"deny\""));
}

#[test]
fn without_git_or_a_place_for_state_it_still_guards() {
    let mut fixture = Fixture::new();
    fixture.sandbox.write(".claude/keel", "");
    fixture.sandbox.hide_programs(&["git"]);
    fixture.check(
        "Bash",
        "deny work/payments git push
        ask work/blog git push
        pass work/blog git status",
    );
}

#[test]
fn without_its_binary_the_launcher_asks_about_git_and_gh_only() {
    let mut sandbox = Sandbox::new();
    sandbox.hide_programs(&["cargo"]);
    let marketplace = Marketplace::cloned(&sandbox);
    let call = |tool: &str, input: Value| {
        let payload = samples::hook(
            "PreToolUse",
            &sandbox,
            json!({"cwd": "/home/me/git/app", "tool_name": tool, "tool_input": input}),
        );
        let reply = marketplace.hook(&sandbox, "repo-guard").feed(payload.to_string()).ok();
        verdict(&serde_json::from_str(&reply).unwrap_or_default()).to_owned()
    };
    assert_eq!(call("Bash", json!({"command": "git push"})), "pass");
    sandbox.write(LIST, r#"[{"slug": "acme/infra"}]"#);
    assert_eq!(call("Bash", json!({"command": "ls\ngit push"})), "ask");
    assert_eq!(call("mcp__github__push_files", json!({})), "ask");
    assert_eq!(call("Bash", json!({"command": "ls digits high"})), "pass");
    assert_eq!(call("Write", json!({"content": "git push"})), "pass");
}
