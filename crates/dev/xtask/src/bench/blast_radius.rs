use anyhow::Result;
use harness::Sandbox;
use serde_json::json;

use super::repo_guard::COMMIT;
use super::{Bench, Case, DOCTOR, Entry, NO_TARGET};

pub fn run(bench: &Bench) -> Result<()> {
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/package.json",
        json!({"scripts": {"test": "eslint src && vitest run"}}).to_string(),
    );
    sandbox.write("app/.gitignore", "small\nlarge\nhuge\n");
    (0..2_000).for_each(|file| {
        drop(sandbox.write(format!("app/src/{}/{file}.rs", file % 50), "fn main() {}"))
    });
    sandbox.init_repository(&sandbox.project);
    for (folder, files) in [("small", 100), ("large", 30_000), ("huge", 300_000)] {
        (0..files).for_each(|file| {
            drop(sandbox.write(format!("app/{folder}/{}/{file}.js", file / 20), ""))
        });
    }
    sandbox.write("app/src/0/0.rs", "edited");

    let document =
        format!("cat > data.txt <<'EOF'\n{}EOF", "A line of a file, \"quoted\".\n".repeat(33_000));
    let harmless = r#""pane":null"#;
    let cases = [
        ("`ls -la`", "ls -la", "", 1.5, harmless),
        ("A commit with a here-document", COMMIT, "", 1.5, harmless),
        ("`git checkout main && npm test`", "git checkout main && npm test", "", 1.5, harmless),
        (
            "The same, with three patterns",
            "git checkout main && npm test",
            r"a=\bship\b;;b=deploy\.sh;;c=--live",
            1.5,
            harmless,
        ),
        ("`vercel --prod`", "vercel --prod", "", 1.5, "PRODUCTION"),
        ("A 1 MB here-document", &document, "", 3.0, harmless),
        ("`git reset --hard`, 2,000 files", "git reset --hard", "", NO_TARGET, "Discards"),
        ("`rm -rf` of 100 files", "rm -rf small", "", NO_TARGET, "100 of them"),
        ("`rm -rf` of 30,000 files", "rm -rf large", "", NO_TARGET, "30,000 of them"),
        ("`rm -rf` of 300,000 files", "rm -rf huge", "", NO_TARGET, "Deletes"),
        (
            "`find -delete` among 330,000 files",
            "find . -name '*.js' -delete",
            "",
            NO_TARGET,
            "Deletes",
        ),
    ];
    for (name, command, patterns, target, expect) in cases {
        let event = json!({"moment": "checked", "call": "c", "command": command, "cwd": sandbox.project, "is_asked": true});
        let request =
            json!({"version": 1, "options": {"patterns": patterns}, "event": event}).to_string();
        bench.time(
            &sandbox,
            &Case { name, entry: Entry::Command(&["mod"]), target, expect },
            |_| request.clone(),
        )?;
    }
    bench.commands(&sandbox, "", &[(&["explain", "git reset --hard"], "Discards"), DOCTOR])
}
