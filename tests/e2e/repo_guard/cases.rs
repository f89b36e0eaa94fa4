//! Labelled shell commands. A label is either `executed`, from running the command against local
//! bare repositories, or `model-labelled`. The commands are only ever data here.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::Value;

use super::{Fixture, verdict};

fn score(cases: &str) {
    let fixture = Fixture::new();
    let in_fixture =
        |text: &Value| text.as_str().unwrap().replace("{ROOT}", fixture.root.to_str().unwrap());
    let is_wrong = |case: &Value| {
        let reply = fixture.bash(&in_fixture(&case["cwd"]), &in_fixture(&case["command"]));
        !matches!(
            (case["expect"].as_str().unwrap(), verdict(&reply)),
            ("deny", "deny") | ("ask", "ask") | ("allow", "pass")
        )
    };
    let wrong: Vec<Value> =
        cases.lines().map(|line| serde_json::from_str(line).unwrap()).filter(is_wrong).collect();
    assert!(wrong.is_empty() && !cases.is_empty(), "{wrong:#?}");
}

#[test]
fn the_reference_cases() {
    score(include_str!("data/cases.jsonl"));
}

#[test]
fn the_cases_written_without_sight_of_the_guard() {
    score(include_str!("data/blind-cases.jsonl"));
}

#[test]
fn earlier_parts_of_a_command_change_where_it_leads() {
    Fixture::new().check(
        "Bash",
        r#"
        deny work/blog git clone git@github.com:acme/infra.git /tmp/keel-x && cd /tmp/keel-x/docs && git push
        pass work/payments d=$(mktemp -d) && git clone git@github.com:dev/blog.git "$d" && cd "$d" && git push
        pass work/payments mkdir tmp/new && cd tmp/new && git init && git remote add origin git@github.com:dev/new.git && git push
        deny work/blog git clone ../payments ../copy && git -C ../copy push
        pass scratch/second git remote set-url origin git@github.com:dev/payments.git && git push
        deny work/myfork git remote rename upstream up && git switch -c fix up/main && git push
        pass work/myfork git switch -c feature/x && git push
        deny work/blog git config alias.up push && git -C ../payments -c alias.x=push x
        deny work/blog gh repo set-default acme/infra && gh pr merge 1
        deny work/blog git push "$(git -C ../infra remote get-url origin)" main
        deny work/payments git switch pages && cd site && git push
        deny work/payments git pull && test -f NEW.md && git push
        pass work for r in blog payments-docs; do cd $r && git pull && git push && cd ..; done
        pass work/blog gh repo fork acme/infra --clone && cd infra && git push -u origin x
        deny work/blog gh repo fork acme/infra --clone && cd infra && gh pr create --fill
        deny work/site git submodule add work:infra libs/infra && git -C libs/infra push
        ask work/blog cd "$(find .. -name payments)" && make release
        ask work/blog sed -i s/dev/acme/ .git/config && git push
        ask work/blog cp -r ../payments ../copy && cd ../copy && git push
        "#,
    );
}

#[test]
fn other_ways_to_publish() {
    Fixture::new().check(
        "Bash",
        r#"
        deny work/payments npx release-it --ci
        pass work/payments npx semantic-release --dry-run
        deny work/payments python3 -c 'import os; os.system("git push")'
        deny work/blog glab mr merge 4 -R https://gitlab.com/acme/payments
        deny work/blog curl -X PUT https://gitlab.example.com/api/v4/projects/acme%2Fpayments/merge_requests/4/merge
        deny work/blog wget --method=DELETE https://api.github.com/repos/acme/infra/git/refs/heads/x
        deny work/payments gh pr review 4 --approve
        deny work/blog gh pr review 4 -a -R acme/infra
        deny work/payments yarn release-it
        deny work/payments python -m mkdocs gh-deploy
        deny work/payments npx run-s test release
        pass work/payments npm version --json && npx release-it --changelog
        pass work/payments python3 -c 's.replace("os.system(\"git push\")", "") # os.system("git push")'
        pass work/payments sh -c 'while getopts hm: o; do case $o in h) exit;; esac; done; git push' _ -m x -h
        ask work/payments doppler run -- npm run release
        pass work/payments curl -X POST http://localhost:3000/repos/acme/payments/pulls -d x=1
        deny work/blog gh api graphql -f r=acme/infra -f query='mutation($r: String!) { createCommitOnBranch(input: {branch: {repositoryNameWithOwner: $r}}) { commit { oid } } }'
        ask work/blog ssh build 'cd /srv/app && git push'
        ask work/payments $GIT push
        "#,
    );
}

#[test]
fn judging_runs_no_part_of_the_command() {
    let fixture = Fixture::new();
    let canary = fixture.root.join("canary");
    let touch = format!("touch {}", canary.display());
    for command in [
        format!("git push $({touch}) `{touch}`"),
        format!(
            "git -c core.pager='{touch}' -c core.fsmonitor='{touch}' -c alias.x='!{touch}; git push' x"
        ),
        format!(
            "GIT_TRACE={0} GIT_TRACE2={0} GIT_SSH_COMMAND='{touch}' git push work:infra",
            canary.display()
        ),
        format!("printf 'a:\\n\\tgit push $(shell {touch})\\n' | make -f -"),
    ] {
        fixture.bash("work/infra", &command);
        assert!(!fs::exists(&canary).unwrap(), "{command}");
    }
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Ways to run a command line, each of which really runs it.
const WRAPPINGS: [fn(&str, usize) -> String; 16] = [
    |inner, _| format!("sh -c {}", quote(inner)),
    |inner, _| format!("sudo -u me env A=1 nice timeout 5 bash -ec {}", quote(inner)),
    |inner, _| {
        format!(
            "eval \"{}\"",
            inner.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$").replace('`', r"\`")
        )
    },
    |inner, _| format!("echo {} | bash", quote(inner)),
    |inner, _| format!("echo x | xargs -n1 sh -c {}", quote(inner)),
    |inner, level| format!("bash <<'END{level}'\n{inner}\nEND{level}"),
    |inner, level| format!("f{level}() {{\n{inner}\n}}; f{level}"),
    |inner, level| format!("c{level}={}; eval \"$c{level}\"", quote(inner)),
    |inner, _| format!("( {inner}\n)"),
    |inner, _| format!("{{ {inner}\n}} 2>&1 | tail -1 &"),
    |inner, _| format!("echo \"$( {inner}\n)\""),
    |inner, _| format!("cat <( {inner}\n)"),
    |inner, _| format!("if flaky; then :; else\n{inner}\nfi"),
    |inner, _| format!("for i in 1; do\n{inner}\ndone"),
    |inner, _| format!("case $(other) in a) :;; *)\n{inner}\n;; esac"),
    |inner, _| format!("true # it's fine\nflaky || {{ {inner}\n}}"),
];

#[test]
fn no_wrapping_or_quoting_hides_a_push_or_invents_one() {
    let fixture = Fixture::new();
    let spelling = |word: &'static str| {
        let (start, end) = word.split_at(1);
        prop::sample::select(vec![
            word.to_owned(),
            quote(word),
            format!("\"{start}\"{end}"),
            format!("\\{start}''{end}"),
            format!("$'{word}'"),
            format!("{start}\\\n{end}"),
        ])
    };
    let commands =
        (spelling("git"), spelling("push"), prop::collection::vec(0..WRAPPINGS.len(), 0..5));
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 300,
        failure_persistence: None,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(&commands, |(git, push, wrappings)| {
        let wrapped = |inner: String| {
            wrappings
                .iter()
                .enumerate()
                .fold(inner, |inner, (level, &way)| WRAPPINGS[way](&inner, level))
        };
        let (pushing, mentioning) =
            (wrapped(format!("{git} {push}")), wrapped(format!(": {git} {push}")));
        prop_assert_eq!(
            verdict(&fixture.bash("work/infra", &pushing)).to_owned(),
            "deny",
            "{}",
            pushing
        );
        prop_assert!(fixture.bash("work/infra", &mentioning).is_null(), "{}", mentioning);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn no_mangled_case_causes_a_fault() {
    let fixture = Fixture::new();
    let cases = include_str!("data/blind-cases.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let commands: Vec<Vec<char>> =
        cases.map(|case| case["command"].as_str().unwrap().chars().collect()).collect();
    let piece = || (prop::sample::select(commands.clone()), any::<prop::sample::Index>());
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 1_000,
        failure_persistence: None,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(
        &(piece(), "[é😀\\\\'\"$/=@ -]{0,2}", piece()),
        |((head, cut), joint, (tail, resume))| {
            let command: String = head[..cut.index(head.len())]
                .iter()
                .copied()
                .chain(joint.chars())
                .chain(tail[resume.index(tail.len())..].iter().copied())
                .collect();
            fixture.bash("work/infra", &command);
            let faults = fs::read_to_string(
                fixture.sandbox.home.join(".claude/keel/repo-guard/faults.json"),
            );
            prop_assert!(faults.is_err(), "{:?} {:?}", command, faults);
            Ok(())
        },
    );
    outcome.unwrap();
}
