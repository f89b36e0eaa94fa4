//! Each prediction, against what the command then really destroys.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use harness::{Run, Sandbox};
use serde_json::Value;

pub fn fixture() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.command("sh").feed(include_str!("fixture.sh")).ok();
    sandbox
}

pub fn explain(sandbox: &Sandbox, command: &str) -> Value {
    let ran = sandbox.keel("blast-radius", &["explain", "--json", "-"]).feed(command);
    serde_json::from_str(&ran.stdout).expect(&ran.stderr)
}

/// Every file under `top`, with its contents.
fn files(top: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = walkdir::WalkDir::new(top)
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());
    let contents = |path: &Path| {
        fs::read_link(path)
            .map_or_else(|_| fs::read(path).unwrap(), |to| to.into_os_string().into_encoded_bytes())
    };
    entries
        .map(|entry| {
            (entry.path().strip_prefix(top).unwrap().display().to_string(), contents(entry.path()))
        })
        .collect()
}

/// The commits that have a name here, or on the remote.
fn commits(sandbox: &Sandbox, command: &str) -> BTreeSet<String> {
    let script = match command.split(' ').nth(1) {
        Some("push") => "git -C ../origin.git rev-list --all",
        _ => {
            "git rev-list HEAD --branches --tags --remotes; git stash list --format=%H; git -C vendor/lib --git-dir=.git rev-list --all"
        }
    };
    sandbox.command("sh").args(["-c", script]).run().stdout.lines().map(str::to_owned).collect()
}

fn check(command: &str) {
    let sandbox = fixture();
    if command.starts_with("rm") {
        sandbox.git(&sandbox.project, &["update-index", "--assume-unchanged", "src/hidden.rs"]);
        sandbox.write("app/src/hidden.rs", "edited out of git's sight");
    }
    let (before, commits_before) = (files(&sandbox.project), commits(&sandbox, command));
    let staged_before = sandbox.git(&sandbox.project, &["grep", "--cached", "-h", " staged$"]);
    let analysis = explain(&sandbox, command);
    assert!(files(&sandbox.project) == before, "measuring {command} changed something");
    let risks = analysis["risks"].as_array().unwrap();
    let predicted = |list: &str, field: &str| -> BTreeSet<String> {
        let items = risks
            .iter()
            .flat_map(|risk| risk[list].as_array().unwrap().iter().map(move |item| (risk, item)));
        let name =
            |(risk, item): (&Value, &Value)| match Path::new(risk["directory"].as_str().unwrap())
                .join(item[field].as_str()?)
            {
                _ if item["state"] == "stashed" => None,
                path if field == "path" => {
                    Some(path.strip_prefix(&sandbox.project).unwrap().display().to_string())
                }
                _ => item[field].as_str().map(str::to_owned),
            };
        items.filter_map(name).collect()
    };

    sandbox.command("bash").args(["-c", command]).run().ok();
    let after = files(&sandbox.project);
    let ask_git = |script: &str| sandbox.command("sh").args(["-c", script]).run().stdout;
    let in_git = ask_git(
        "git show origin/main~1 HEAD HEAD@{1} | sed 's/^+//'; git grep --cached -h ''; echo ../docs",
    );
    let is_kept = |text: &[u8]| {
        String::from_utf8_lossy(text).lines().all(|line| in_git.lines().any(|kept| kept == line))
    };
    let is_own = |path: &&String| !path.starts_with(".git/");
    let gone: Vec<_> =
        before.keys().filter(is_own).filter(|path| after.get(*path) != before.get(*path)).collect();
    let mut lost: BTreeSet<_> = gone
        .iter()
        .filter(|path| !is_kept(&before[**path]) || before[**path].is_empty())
        .map(|path| path.to_string())
        .collect();
    lost.retain(|path| path != "local.txt" && path != "shared.txt");
    let is_on_disk = |line: &str| after.values().any(|text| text.trim_ascii() == line.as_bytes());
    let unstaged =
        staged_before.lines().filter(|line| !is_kept(line.as_bytes()) && !is_on_disk(line));
    lost.extend(unstaged.map(|line| line.trim_end_matches(" staged").to_owned()));

    assert!(!risks.is_empty(), "{command}");
    assert_eq!(predicted("lost_files", "path"), lost, "{command}");
    assert_eq!(
        predicted("lost_commits", "id"),
        &commits_before - &commits(&sandbox, command),
        "{command}"
    );
    if risks.iter().all(|risk| risk["deleted"].is_object()) {
        let sum = |field: &str| {
            risks
                .iter()
                .map(|risk| risk["deleted"][field].as_u64().unwrap() as usize)
                .sum::<usize>()
        };
        assert_eq!(
            (sum("files"), sum("bytes")),
            (gone.len(), gone.iter().map(|path| before[*path].len()).sum()),
            "{command}"
        );
    }
}

#[test]
fn recursive_rm() {
    [
        "rm -rf src",
        "rm -r -- src/tmp/deep src/tmp docs",
        "rm -rf *",
        "rm -rf src/link",
        "rm -rf src/link/ || true",
        "rm -rf missing",
        "rm -f src/* || true",
        "rm -fR vendor .env",
        "d=src; cd $d && cd tmp && nice -n 5 rm --recursive ./{deep,../build}",
        "for d in build docs; do rm -rf \"$d\"; done",
    ]
    .into_iter()
    .for_each(check);
}

#[test]
fn find() {
    [
        "find . -name '*.log' -delete",
        "find src -type f ! -name '*.rs' -mtime +30 -delete",
        "find src docs -maxdepth 1 \\( -iname 'E*' -o -type l -o -size +24c \\) -type f -delete",
        "find . -path ./vendor -prune -o -type d -name build -prune -exec rm -rf {} +",
        "find src -mmin -5 -path '*/tmp/*' -type f -exec rm {} \\;",
        "find src -name '*.log' -print0 | xargs -0 rm -f",
        "find . -name build -type d -print0 | xargs -0 rm -rf",
    ]
    .into_iter()
    .for_each(check);
}

#[test]
fn git_discarding_changes() {
    [
        "git reset --hard",
        "git reset --hard origin/main",
        "git reset --hard idea",
        "git checkout -- .",
        "git checkout src/edited.rs src/staged.rs",
        "git checkout HEAD -- src",
        "git checkout idea -- notes.txt",
        "git checkout -f idea",
        "git switch --discard-changes merged",
        "git restore .",
        "git rm -rf docs",
        "git -C src restore --staged --worktree .",
        "git restore --source=HEAD docs src/staged.rs",
        "git -c alias.nuke='reset --hard' nuke",
    ]
    .into_iter()
    .for_each(check);
}

#[test]
fn git_clean() {
    [
        "git clean -f",
        "git clean -fdq",
        "git clean -ffdx",
        "git clean -fdX",
        "git clean -fd -e '*.rs' src",
        "cd src && git clean --force -d",
    ]
    .into_iter()
    .for_each(check);
}

#[test]
fn git_dropping_commits() {
    [
        "git stash drop",
        "git stash drop 'stash@{1}'",
        "git stash clear",
        "git branch -D idea",
        "git branch -D idea-copy merged",
        "git branch --delete --force idea idea-copy",
        "git branch -f idea main",
        "git push -f",
        "git push -uf origin main",
        "git push --force-with-lease origin idea:review",
        "git push origin +main:review",
        "git push origin --delete review",
    ]
    .into_iter()
    .for_each(check);
}
