//! Protected content on its way into crunch, and local repositories as origins.

use std::path::Path;

use harness::{Run, Sandbox};
use serde_json::json;

use super::{Fixture, reason};

#[test]
fn piping_protected_files_into_crunch_from_outside_asks() {
    let fixture = Fixture::new();
    for clone in ["payments", "blog"] {
        fixture.sandbox.write(format!("../work/{clone}/src/a.rs"), "fn main() {}\n");
    }
    fixture.check(
        "Bash",
        r#"
        ask  work      cat payments/src/a.rs | crunch --task tldr
        ask  work/blog cat ../payments/src/*.rs | head -50 | /plugins/crunch/bin/crunch --task tldr
        ask  work      grep -h fn pay*/src/*.rs | crunch --each - --labels a,b
        ask  work      git -C payments log | timeout 9 crunch --task summarize
        ask  work      (cd payments && git diff) | crunch --task summarize
        ask  work      rg TODO | crunch --task summarize
        ask  work      find payments -name '*.rs' | xargs cat | crunch --task tldr
        ask  work      for f in payments/src/*; do cat "$f"; done | crunch --task tldr
        ask  work      crunch --task tldr < payments/src/a.rs
        ask  work      crunch "Explain $(sed 3q payments/src/a.rs)"
        ask  work      crunch --each <(cat payments/src/a.rs) --task tldr
        ask  work      text=$(cat payments/src/a.rs); echo "$text" | crunch --task tldr
        ask  work      cat payments/src/a.rs > notes; cat notes | crunch --task tldr
        ask  work      git --git-dir=../scratch/sshalias/.git show | crunch --task tldr
        ask  work/payments cat src/a.rs | (cd .. && crunch --task tldr)
        ask  work      find payments -type f -exec sh -c 'cat "$1" | crunch --task tldr' _ {} \;
        ask  work      cp payments/src/a.rs copy; cat copy | crunch --task tldr
        ask  work      cp -r payments/src blog; crunch --each blog/src/a.rs --task tldr
        ask  work      git -C payments diff --output=../changes; crunch --task tldr < ../changes
        ask  work      sort -o sorted payments/src/a.rs; crunch --task tldr < sorted
        ask  work      cat payments/src/a.rs | parallel --pipe -j2 crunch --task tldr
        ask  work      GIT_DIR=payments/.git git show | crunch --task tldr
        ask  work      python3 -c 'print(open("payments/src/a.rs").read())' | crunch --task tldr
        ask  work      gh pr diff 7 -R acme/payments | crunch --task tldr
        ask  work      gh pr diff https://github.com/acme/payments/pull/7 | crunch --task tldr
        ask  work      gh api /repos/acme/payments/contents/a.rs | crunch --task tldr
        pass work      gh pr diff 7 -R me/blog | crunch --task tldr
        pass work      cp payments/src/a.rs .; cat blog/src/a.rs | crunch --task tldr
        pass work/payments cat src/a.rs | crunch --task tldr
        pass work      cat payments/src/a.rs | crunch --local --task tldr
        pass work      cat payments/src/a.rs | crunch redact
        pass work      cat blog/src/a.rs | crunch --task tldr
        pass work      cat payments/src/a.rs | wc -l; echo payments/src/a.rs | crunch --task tldr
        pass work      crunch --each payments/src/a.rs --task tldr
        pass work      cat blog/src/a.rs | crunch --task tldr > payments/summary.txt
        "#,
    );
    let command = "cat payments/src/a.rs | crunch --task tldr";
    assert!(reason(&fixture.bash("work", command)).contains("protected repository acme/payments"));

    fixture.sandbox.edit_json(".claude/settings.json", |settings| {
        settings["pluginConfigs"]["crunch@keel"]["options"]["cloud_in_protected"] = true.into();
    });
    assert!(fixture.bash("work", command).is_null());
}

#[test]
fn a_listed_clone_protects_an_origin_that_is_a_local_path() {
    let sandbox = Sandbox::new();
    let home = sandbox.home.display();
    for bare in ["server/my app.git", "server/other.git"] {
        sandbox.git(&sandbox.home, &["init", "--bare", bare]);
    }
    sandbox.git(&sandbox.home, &["clone", "server/my app.git", "listed"]);
    sandbox.git(&sandbox.home, &["clone", "server/my app.git", "second"]);
    std::os::unix::fs::symlink("server", sandbox.home.join("link")).unwrap();
    sandbox.write(".claude/protected-repos.json", r#"[{"dir": "~/listed"}]"#);
    let verdict = |command: &str| {
        let call = json!({
            "cwd": sandbox.home.join("second"),
            "tool_name": "Bash",
            "tool_input": {"command": command},
        });
        super::verdict(&sandbox.hook("repo-guard", "PreToolUse", call)).to_owned()
    };
    for remote in [
        "origin",
        "'../server/my app'",
        "'../link/my app.git/'",
        "'~/server/my app.git'",
        "'~/listed/../server/my app.git'",
        &format!("file://{home}/server/my%20app.git"),
        &format!("'file://localhost{home}/server/my app'"),
    ] {
        assert_eq!(verdict(&format!("git push {remote} main")), "deny", "{remote}");
    }
    assert_eq!(verdict("git push ../server/other.git main"), "pass");
}

/// Returns whether crunch and agentcall treat `dir` as protected, and checks that they agree.
fn is_protected(sandbox: &Sandbox, dir: &Path) -> bool {
    let crunch = sandbox.keel("crunch", &["--task", "tldr"]).current_dir(dir).feed("text");
    let stays_local = crunch.stderr.contains("stays on this machine");
    let agentcall = sandbox.keel("agentcall", &["-m", "rw", "gemini", "hi"]).current_dir(dir).run();
    let is_refused = agentcall.stderr.contains("is protected");
    assert_eq!(stays_local, is_refused, "{dir:?}");
    stays_local
}

#[test]
fn a_clone_that_fetches_protected_content_holds_it_wherever_it_pushes() {
    let mut sandbox = Sandbox::new();
    sandbox.stand_in("gemini", r#"echo '{"response": "done"}'"#);
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app"}]"#);
    sandbox.init_repository(&sandbox.project);
    sandbox.git(&sandbox.project, &["remote", "add", "origin", "https://example.com/acme/app.git"]);
    sandbox.git(
        &sandbox.project,
        &["remote", "set-url", "--push", "origin", "https://example.com/me/app.git"],
    );
    sandbox.git(&sandbox.home, &["clone", "app", "copy"]);
    for name in ["other", "app/nested", "by-branch", "mirrored"] {
        sandbox.init_repository(&sandbox.home.join(name));
    }
    let url = "https://example.com/acme/app.git";
    sandbox.git(&sandbox.home.join("by-branch"), &["config", "branch.main.remote", url]);
    let mirrored = sandbox.home.join("mirrored");
    sandbox.git(&mirrored, &["remote", "add", "origin", url]);
    sandbox.git(&mirrored, &["config", "url.https://mirror.example/7.git.insteadOf", url]);

    for name in ["app", "copy", "app/nested", "by-branch", "mirrored"] {
        assert!(is_protected(&sandbox, &sandbox.home.join(name)), "{name}");
    }
    assert!(!is_protected(&sandbox, &sandbox.home.join("other")));

    let push = json!({"tool_name": "Bash", "tool_input": {"command": "git push"}});
    assert!(sandbox.hook("repo-guard", "PreToolUse", push).is_null());
}

#[test]
fn keels_launchers_hide_neither_crunch_nor_what_shell_undo_runs() {
    let fixture = Fixture::new();
    fixture.sandbox.write("../work/payments/a.rs", "fn main() {}\n");
    let plugins = harness::workspace::root().join("plugins");
    std::os::unix::fs::symlink(plugins.join("crunch/bin/crunch"), fixture.root.join("work/cheap"))
        .unwrap();
    let table = r#"
        ask  work          cat payments/a.rs | PLUGINS/crunch/bin/crunch --task tldr
        ask  work          cat payments/a.rs | sh PLUGINS/crunch/bin/crunch --task tldr
        ask  work          cat payments/a.rs | ./cheap --task tldr
        ask  work          shell-undo run 'cat payments/a.rs | crunch --task tldr'
        pass work          cat payments/a.rs | PLUGINS/crunch/bin/crunch --local --task tldr
        deny work          PLUGINS/shell-undo/bin/shell-undo run 'cd payments && git push'
        deny work/payments shell-undo run 'git push'
        pass work/blog     shell-undo run 'git push'
        pass work/payments PLUGINS/repo-guard/bin/repo-guard explain 'git push'
        ask  work/payments PLUGINS/repo-guard/bin/repo-guard remove
        "#;
    fixture.check("Bash", &table.replace("PLUGINS", plugins.to_str().unwrap()));
}
