use anyhow::Result;
use harness::{Sandbox, samples};
use serde_json::json;

use super::{Bench, Case, DOCTOR, Entry};

pub const COMMIT: &str = "git add -A && git commit -m \"$(cat <<'EOF'\nFix the retry count\n\nRun git push after review.\nEOF\n)\" && git log --oneline | head -3";

pub fn run(bench: &Bench) -> Result<()> {
    let sandbox = Sandbox::new();
    let listed = (0..20)
        .map(|index| json!({"slug": format!("acme/app-{index}"), "dir": sandbox.home.join(format!("app-{index}"))}));
    sandbox
        .write(".claude/protected-repos.json", listed.collect::<serde_json::Value>().to_string());
    let scripts = json!({"scripts": {"test": "npm run lint && vitest run", "lint": "eslint src"}});
    sandbox.write("app/package.json", scripts.to_string());
    sandbox.write(
        "app/Makefile",
        "CARGO ?= cargo\ncheck: lint\n\t$(CARGO) test\nlint:\n\t$(CARGO) clippy\n",
    );
    for folder in ["app", "app-19"] {
        sandbox.init_repository(&sandbox.home.join(folder));
    }
    for [name, url] in [
        ["origin", "git@github.com:dev/app.git"],
        ["upstream", "git@github.com:acme/app-19.git"],
        ["short", "work:app-19"],
    ] {
        sandbox.git(&sandbox.project, &["remote", "add", name, url]);
    }
    sandbox.git(&sandbox.project, &["config", "url.git@github.com:acme/.insteadOf", "work:"]);

    let text = "A line of a file, \"quoted\".\n".repeat(33_000);
    let cases = [
        ("`ls -la`", "Bash", json!({"command": "ls -la"}), 1.5, ""),
        ("A commit with a here-document", "Bash", json!({"command": COMMIT}), 1.5, ""),
        ("`npm test && make check`", "Bash", json!({"command": "npm test && make check"}), 1.5, ""),
        (
            "An edit",
            "Edit",
            json!({"file_path": "src/main.rs", "old_string": "a", "new_string": "b"}),
            1.5,
            "",
        ),
        (
            "An MCP read",
            "mcp__github__get_file_contents",
            json!({"owner": "acme", "repo": "app-1"}),
            1.5,
            "",
        ),
        ("A 1 MB Write", "Write", json!({"file_path": "data.txt", "content": text}), 3.0, ""),
        (
            "A 1 MB here-document",
            "Bash",
            json!({"command": format!("cat > data.txt <<'EOF'\n{text}EOF")}),
            3.0,
            "",
        ),
        ("A push that passes", "Bash", json!({"command": "git push"}), 5.0, ""),
        (
            "A push from a listed clone",
            "Bash",
            json!({"command": "cd ../app-19 && git push"}),
            5.0,
            "deny",
        ),
        (
            "A push to a protected remote",
            "Bash",
            json!({"command": "git push upstream main"}),
            5.0,
            "deny",
        ),
        (
            "The same, through a URL rewrite",
            "Bash",
            json!({"command": "git push short main"}),
            5.0,
            "deny",
        ),
        ("`gh pr create`", "Bash", json!({"command": "gh pr create --fill"}), 5.0, "deny"),
    ];
    for (name, tool, input, target, expect) in cases {
        let payload =
            samples::hook("PreToolUse", &sandbox, json!({"tool_name": tool, "tool_input": input}))
                .to_string();
        bench.time(&sandbox, &Case { name, entry: Entry::Hook, target, expect }, |_| {
            payload.clone()
        })?;
    }
    bench.commands(
        &sandbox,
        "",
        &[
            (&["list"], "app-19"),
            (&["explain", "git push upstream"], "app-19"),
            (&["log"], "app-19"),
            DOCTOR,
        ],
    )
}
