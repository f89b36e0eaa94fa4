//! shell-undo. Every command here really runs, on the sandbox's own files.

mod commands;
mod concurrency;
mod files;
mod git;
mod held;
mod kills;
mod limits;
mod notices;
mod property;
mod session;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use harness::{Ran, Run, Sandbox};
use serde_json::Value;
use walkdir::WalkDir;

const FIXTURE: &str = "
    git init -q; printf '.env\\nuploads/\\ndist/\\nnode_modules/\\n*.db*\\n' > .gitignore
    mkdir -p src docs notes uploads/2027 empty dist node_modules/left
    echo 'export const total = items => items.length' > src/cart.js
    echo 'export const vat = 0.2' > src/price.js; echo 'Run npm install.' > docs/setup.md
    git add -A; git commit -qm First; echo MIT > LICENSE; git add -A; git commit -qm Second
    echo '// an edit that was never committed' >> src/cart.js
    echo 'Ship on Friday, after the review' > notes/plan.md; echo KEY=the-only-copy > .env
    echo receipt > uploads/receipt.pdf; echo photo > uploads/2027/photo.jpg
    echo built > dist/app.js; echo left > node_modules/left/index.js
";

/// Every path under a folder with its mode and its bytes, but for what is inside `.git`.
type Picture = BTreeMap<PathBuf, String>;

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sh(&sandbox, FIXTURE);
    sandbox
}

/// Runs a script with no protection, as the person would in another terminal.
#[track_caller]
fn sh(sandbox: &Sandbox, script: &str) -> String {
    sandbox.command("bash").args(["-ec", script]).run().ok()
}

fn cli(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    let mut command = sandbox.keel("shell-undo", arguments);
    if !sandbox.project.exists() {
        command.current_dir(&sandbox.home);
    }
    command.run()
}

/// Runs a command that must succeed, and returns what was said about it.
#[track_caller]
fn run(sandbox: &Sandbox, command: &str) -> String {
    let ran = cli(sandbox, &["run", command]);
    assert_eq!(ran.code, Some(0), "{command}: {ran:?}");
    ran.stderr
}

#[track_caller]
fn undo(sandbox: &Sandbox) -> String {
    cli(sandbox, &["undo", "--yes"]).ok()
}

/// Undoes a command of which something must be kept, and returns the report.
#[track_caller]
fn undo_in_part(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let ran = cli(sandbox, &[&["undo", "--yes"], arguments].concat());
    assert_eq!((ran.code, &*ran.stderr), (Some(1), ""), "{}", ran.stdout);
    ran.stdout
}

fn listed(sandbox: &Sandbox) -> Vec<Value> {
    cli(sandbox, &["list", "--json"]).json()["commands"].as_array().unwrap().clone()
}

#[track_caller]
fn read(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.project.join(path)).unwrap()
}

fn exists(sandbox: &Sandbox, path: &str) -> bool {
    sandbox.project.join(path).symlink_metadata().is_ok()
}

fn configure(sandbox: &Sandbox, options: Value) {
    sandbox.edit_json(".claude/settings.json", |settings| {
        settings["pluginConfigs"]["shell-undo@keel"]["options"] = options;
    });
}

fn picture(top: &Path) -> Picture {
    let mut picture = Picture::new();
    let is_seen = |entry: &walkdir::DirEntry| {
        let name = entry.file_name();
        !(name == ".git" && entry.file_type().is_dir()) && name != "node_modules" && name != "dist"
    };
    for entry in WalkDir::new(top).into_iter().filter_entry(is_seen).flatten() {
        let mode = entry.metadata().unwrap().permissions().mode();
        let body = if entry.file_type().is_symlink() {
            format!("{:?}", fs::read_link(entry.path()).unwrap())
        } else if entry.file_type().is_file() {
            let bytes = fs::read(entry.path()).unwrap();
            format!(
                "{:x} {}",
                base::state::stable_hash(&bytes),
                bytes[..bytes.len().min(40)].escape_ascii()
            )
        } else {
            String::new()
        };
        picture.insert(entry.path().strip_prefix(top).unwrap().into(), format!("{mode:o} {body}"));
    }
    picture
}

/// What git means, however it happens to store it.
fn git_picture(sandbox: &Sandbox) -> String {
    let script = "git for-each-ref | grep -v -e refs/stash -e refs/remotes
        git symbolic-ref -q HEAD || git rev-parse HEAD
        git stash list --format='%H %gs'; git ls-files --stage; git worktree list
        git status --short; git config --local -l; git fsck --no-dangling --no-reflogs 2>&1";
    let mut command = sandbox.command("bash");
    command.args(["-c", &format!("cd app && {{ {script}; }}")]).current_dir(&sandbox.home);
    command.env("GIT_OPTIONAL_LOCKS", "0").run().stdout
}

/// Runs a command, and checks that undo, redo and undo each give the identical project.
#[track_caller]
fn assert_round_trip(sandbox: &Sandbox, command: &str) {
    let state = || (picture(&sandbox.project), git_picture(sandbox));
    let before = state();
    run(sandbox, command);
    let after = state();
    assert_ne!(before, after, "{command} changed nothing");
    undo(sandbox);
    assert_eq!(state(), before, "undoing {command}");
    cli(sandbox, &["redo"]).ok();
    assert_eq!(state(), after, "redoing {command}");
    undo(sandbox);
    assert_eq!(state(), before, "undoing {command} again");
}
