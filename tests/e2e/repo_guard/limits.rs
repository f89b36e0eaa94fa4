//! Commands that are too large to follow in full, and disks that do not answer.

use harness::{Run, Sandbox};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{reason, seeded_runner, verdict};

const FILE_COUNT: usize = 3_000;

/// A clone of a protected repository, with many files and several ways to push.
fn protected_clone() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/protected-repos.json", r#"[{"slug": "acme/app"}]"#);
    sandbox.git(&sandbox.project, &["init"]);
    sandbox.git(&sandbox.project, &["remote", "add", "origin", "https://example.com/acme/app.git"]);
    let names: Vec<_> = (0..FILE_COUNT).map(|number| format!("docs/{number}.md")).collect();
    for name in &names {
        sandbox.write(format!("app/{name}"), "");
    }
    sandbox.write("app/list.txt", names.join("\n") + "\n");
    sandbox.write("app/last-step.sh", "#!/bin/sh\ngit push\nrm -r docs\n");
    sandbox.write("app/package.json", json!({"scripts": {"finish": "./last-step.sh"}}).to_string());
    sandbox.write("app/Makefile", "finish:\n\t./last-step.sh\n");
    sandbox
}

fn guard(sandbox: &Sandbox, command: &str) -> Value {
    sandbox.hook(
        "repo-guard",
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": command}}),
    )
}

fn is_flagged_by_blast_radius(sandbox: &Sandbox, command: &str) -> bool {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    !sandbox.hook("blast-radius", "PreToolUse", call).is_null()
}

/// Harmless work of any kind, as a function of its amount.
const PADDINGS: [fn(usize) -> String; 16] = [
    |count| "true\n".repeat(count),
    |count| "touch a\n".repeat(count),
    |count| format!("for n in {{1..{count}}}; do touch $n; done\n"),
    |count| {
        format!(
            "for a in {{1..{count}}}; do \
             for f in docs/*; do gzip \"$f\" > \"${{f%.md}}.gz\"; done; done\n"
        )
    },
    |count| "while read -r f; do gzip \"$f\"; done < list.txt\n".repeat(count.min(20)),
    |count| {
        (0..count).map(|number| format!("mkdir out{number}; echo x > out{number}/a\n")).collect()
    },
    |count| (0..count).map(|number| format!("flaky && v{number}=1\n")).collect(),
    |count| format!("{}true{}\n", "( ".repeat(count), " )".repeat(count)),
    |count| format!("{}true\n", "env ".repeat(count)),
    |count| format!("echo {}\n", "word ".repeat(count)),
    |count| format!("cat > data <<'E'\n{}E\n", "a line of some length\n".repeat(count)),
    |count| format!("all=; for n in {{1..{count}}}; do all=\"$all $all x\"; done\n"),
    |count| {
        format!(
            "again() {{ flaky && again \"$1 x\" && again; }}\n{}",
            "again\n".repeat(count.min(500))
        )
    },
    |count| {
        (0..count).map(|number| format!("f{number}() {{ f{}; }}\n", number + 1)).collect::<String>()
            + "f0\n"
    },
    |count| format!("printf '%s\\n' {{1..{count}}} | xargs -n1 touch\n"),
    |count| "for f in docs/*; do cat list.txt \"$f\" >> all.txt; done\n".repeat(count.min(20)),
];

/// Ways to put the padding before the step that matters. None has the words of a publishing
/// command.
const SHAPES: [&str; 10] = [
    "PADDING./last-step.sh",
    "PADDINGnpm run finish",
    "PADDINGmake finish",
    "{\nPADDING./last-step.sh\n} > log",
    "main() {\nPADDINGsh last-step.sh\n}\nmain",
    "if flaky; then step=./last-step.sh; else step=true; fi\nPADDING$step",
    "echo ./last-step.sh > later.sh\nPADDINGsh later.sh",
    "PADDINGecho ./last-step.sh > later.sh\nsh later.sh",
    "PADDINGfor script in docs/* last-step.sh; do sh \"$script\"; done",
    "PADDING{ cat list.txt; echo last-step.sh; } | while read -r script; do sh \"$script\"; done",
];

#[test]
fn no_amount_of_harmless_work_silences_a_guard() {
    let sandbox = protected_clone();
    let amount = (0..18_u32).prop_map(|power| 1_usize << power);
    let paddings = prop::collection::vec((0..PADDINGS.len(), amount), 1..3);
    let jobs = (paddings, 0..SHAPES.len(), any::<bool>());
    let config = ProptestConfig { cases: 40, max_shrink_iters: 20, ..Default::default() };
    let outcome = seeded_runner(config).run(&jobs, |(paddings, shape, is_in_a_script)| {
        let padding: String =
            paddings.into_iter().map(|(kind, amount)| PADDINGS[kind](amount)).collect();
        let mut command = SHAPES[shape].replace("PADDING", &padding);
        if is_in_a_script {
            sandbox.write("app/job.sh", &command);
            command = "./job.sh".to_owned();
        }
        let reply = guard(&sandbox, &command);
        prop_assert_ne!(verdict(&reply), "pass");
        prop_assert!(is_flagged_by_blast_radius(&sandbox, &command));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_long_loop_does_not_ask_and_what_follows_it_is_judged() {
    let sandbox = protected_clone();
    sandbox.write("app/cli.js", "function digit(a) { return height(a) }\n".repeat(30_000));
    for long in [
        r#"for f in docs/*.md; do out=${f%.md}.html; pandoc "$f" -o "$out"; gzip -k "$out"; done"#,
        r#"for f in docs/*.md; do node cli.js "$f"; done"#,
        r#"for f in docs/*.md; do cat cli.js "$f" > "$f.out"; done"#,
        r#"for a in docs/*; do for b in docs/*; do cmp "$a" "$b" || touch "$a"; done; done"#,
        r#"for n in {1..1000000}; do "$PYTHON" run.py $n; done"#,
        r#"while read -r f; do git add "$f"; done < list.txt"#,
        r#"cat list.txt | xargs -n1 gzip"#,
        r#"retry() { "$@" || retry "$@"; }; retry curl example.com"#,
    ] {
        assert_eq!(guard(&sandbox, long), Value::Null, "{long}");
        assert!(!is_flagged_by_blast_radius(&sandbox, long), "{long}");
        assert_eq!(verdict(&guard(&sandbox, &format!("{long}; ./last-step.sh"))), "deny", "{long}");
    }
}

#[test]
fn a_limit_is_named_and_never_passes() {
    let sandbox = protected_clone();
    sandbox.write("app/huge.sh", "true\n".repeat(300_000));
    for (command, why) in [
        ("true; ".repeat(200_000), "limit of 1 MiB"),
        ("$(".repeat(70), "64 levels"),
        ("env ".repeat(30) + "true", "too deep"),
        ("sh huge.sh".to_owned(), "file over 1 MiB"),
        (format!("{{ {} }}", "a;".repeat(500_000)), "too much memory"),
    ] {
        let reply = guard(&sandbox, &command);
        assert!(verdict(&reply) == "ask" && reason(&reply).contains(why), "{why}: {reply}");
        assert!(is_flagged_by_blast_radius(&sandbox, &command), "{why}");
    }
}

/// Opening a pipe that has no writer waits for ever, as a mount that does not answer does.
fn make_reads_hang(sandbox: &Sandbox, file: &str) {
    let path = sandbox.write(file, "");
    std::fs::remove_file(&path).unwrap();
    sandbox.command("mkfifo").arg(path).run().ok();
}

#[test]
fn a_listed_clone_that_does_not_answer_makes_only_other_pushes_ask() {
    let sandbox = protected_clone();
    sandbox.init_repository(&sandbox.home.join("stuck"));
    make_reads_hang(&sandbox, "stuck/.git/config");
    sandbox.write(".claude/protected-repos.json", r#"[{"dir": "~/stuck"}, {"slug": "acme/app"}]"#);
    assert_eq!(verdict(&guard(&sandbox, "git push")), "deny");
    assert_eq!(verdict(&guard(&sandbox, "git status")), "pass");
    let reply = guard(&sandbox, "git push https://example.com/dev/blog");
    assert!(verdict(&reply) == "ask" && reason(&reply).contains("stuck"), "{reply}");
}

#[test]
fn a_guard_that_is_stuck_in_a_system_call_still_answers() {
    let sandbox = protected_clone();
    make_reads_hang(&sandbox, ".claude/keel/repo-guard/log.json");
    let reply = guard(&sandbox, "git push");
    assert!(verdict(&reply) == "ask" && reason(&reply).contains("took too long"), "{reply}");
}
