//! The model on its own, in a clone whose settings are written by hand.

use std::fs;
use std::time::Duration;

use base::Machine;
use base::path::resolve;
use base::process::Deadline;
use shell::{Answer, Call, Observer, Start};

use super::*;

/// Notes where each push goes, and each run of the made-up program `mark`.
struct Recorder {
    model: Model,
    seen: Vec<String>,
}

impl Observer for Recorder {
    fn on_call(&mut self, call: &Call) -> Answer {
        if call.program() == "mark" {
            self.seen.push(shell::display(call.words));
        }
        let Some(git) = Git::of(call) else { return Answer::Unknown };
        if let Some(push) = Push::of(&git) {
            let config = self.model.config_of(&git).unwrap();
            let branch = self.model.clones.branch(&self.model.clone_of(&git).unwrap());
            let remotes = push
                .remote
                .map_or_else(|| config.default_remotes(branch.as_deref()), |remote| vec![remote]);
            for remote in remotes {
                let verb = if push.is_destructive() { "force" } else { "push" };
                let targets = config.push_targets(remote).unwrap();
                self.seen.extend(targets.iter().map(|target| format!("{verb} {target}")));
            }
        }
        self.model.follow(&git).unwrap()
    }

    fn on_unreadable(&mut self, text: &str, why: &str) {
        panic!("{why}: {text}");
    }
}

/// Each line is `command => what it does`, in a clone with these remotes of `acme`.
#[track_caller]
fn check(remotes: &[&str], table: &str) {
    let scratch = tempfile::tempdir().unwrap();
    let top = resolve(scratch.path());
    for folder in [".git/objects", ".git/refs"] {
        fs::create_dir_all(top.join(folder)).unwrap();
    }
    fs::write(top.join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
    let remote = |name| format!("[remote \"{name}\"]\nurl = https://github.com/acme/{name}\n");
    fs::write(top.join(".git/config"), remotes.iter().map(remote).collect::<String>()).unwrap();

    let machine = Machine::new(&top, jiff::Timestamp::UNIX_EPOCH, &[]);
    let deadline = Deadline::after(Duration::from_secs(600));
    for (command, expected) in table.lines().filter_map(|line| line.split_once("=>")) {
        let mut recorder = Recorder { model: Model::new(deadline), seen: Vec::new() };
        recorder.model.asks_for_output = true;
        // This keeps the settings of whoever runs the tests out of it.
        let command = format!("export GIT_CONFIG_GLOBAL=none GIT_CONFIG_NOSYSTEM=1; {command}");
        let start = Start { machine: &machine, dir: &top, wrappers: &[], deadline };
        shell::trace(&command.as_str().into(), &start, &mut recorder).unwrap();
        recorder.seen.dedup();
        assert_eq!(recorder.seen.join(", "), expected.trim(), "for: {command}");
    }
}

#[test]
fn flags_are_read_as_git_reads_them() {
    check(
        &["origin"],
        "git push --dry =>
        git push -n --no-dry-run => push acme/origin
        git push -o -n => push acme/origin
        git push --del origin old => force acme/origin
        git push --force-w => force acme/origin
        git push --force --no-force => push acme/origin
        git push origin +main => force acme/origin
        git push --help =>",
    );
}

#[test]
fn the_default_remote_is_chosen_as_git_chooses_it() {
    check(&["upstream"], "git push => push acme/upstream");
    check(
        &["origin", "fork"],
        "git push => push acme/origin
        git -c remote.pushDefault=fork push => push acme/fork
        git switch -c fix --track fork/fix; git push => push acme/fork
        git switch -c fix --no-track fork/fix; git push => push acme/origin
        git branch -u fork/main; git push => push acme/fork
        git remote remove origin; git push => push acme/fork
        git remote rename fork new; git push new => push acme/fork
        git remote set-url --push origin https://github.com/me/app; git push => push me/app
        git config include.path more; git push => push acme/origin, push an unknown repository",
    );
}

#[test]
fn aliases_and_nested_commands_are_followed() {
    check(
        &["origin"],
        "git config alias.up 'push -f'; git up => force acme/origin
        git -c alias.go='!mark 1' go 2 => mark 1 2
        git rebase --exe 'mark 1' -x 'mark 2' HEAD~1 => mark 1, mark 2
        git cherry-pick -x abc =>
        git bisect run mark 1 => mark 1
        git submodule update --init; git submodule -q foreach --recursive mark 1 => mark 1
        mark $(git remote) $(git branch --show-current) => mark origin main",
    );
}
