//! Git commands that change where a later push in the same command would go.

use std::path::PathBuf;

use protected::{Checkout, Edit};
use shell::flags::{Flag, Flags, Style, Syntax};
use shell::git::Git;
use shell::{Answer, UNKNOWN, is_known};

use super::Judge;

const CLONE_WITH_VALUE: &str = "-b --branch -o --origin -c --config -j --jobs -u --upload-pack --depth --filter \
    --reference --separate-git-dir --shallow-since --template";

const LEAVE_FILES_ALONE: &str =
    "add branch commit config diff fetch log push remote rev-parse show status tag";

impl Judge<'_> {
    pub(super) fn note_changes(&mut self, git: &Git) -> Answer {
        match git.subcommand {
            "clone" | "init" | "worktree" | "submodule" => {
                return self.note_new_checkout(git).map_or(Answer::Unknown, Answer::Fills);
            }
            "checkout" | "switch" | "branch" => self.note_branch(git),
            "remote" | "config" => {
                let edit = if git.subcommand == "remote" {
                    remote_edit(git.arguments)
                } else {
                    config_edit(git.arguments)
                };
                let is_for_all =
                    git.arguments.iter().any(|word| word == "--global" || word == "--system");
                if let Some(edit) = edit {
                    self.clones.edit(self.clone_of(git).filter(|_| !is_for_all).as_ref(), edit);
                }
            }
            _ => {}
        }
        if shell::is_among(git.subcommand, LEAVE_FILES_ALONE) {
            Answer::Harmless
        } else {
            Answer::EditsFiles
        }
    }

    pub(super) fn note_clone(&mut self, url: &str, remote: &str, top: PathBuf) -> PathBuf {
        let clone = self.clones.create(&top);
        self.clones
            .edit(Some(&clone), Edit::AddRemote { name: remote.to_owned(), url: url.to_owned() });
        top
    }

    fn note_new_checkout(&mut self, git: &Git) -> Option<PathBuf> {
        let flags = Syntax {
            flags: &[CLONE_WITH_VALUE, "-B --reason --initial-branch"].map(Flag::with_value),
            style: Style::Exact,
        }
        .parse(git.arguments);
        match (git.subcommand, &flags.operands[..]) {
            ("clone", [source, folder @ ..]) | ("submodule", ["add", source, folder @ ..]) => {
                let ending = if flags.has("--bare --mirror") { ".git" } else { "" };
                let top = git.path(&folder.first().map_or_else(
                    || folder_for(source).to_owned() + ending,
                    |folder| folder.to_string(),
                ))?;
                let local = git
                    .path(source)
                    .filter(|path| path.exists())
                    .map(|path| path.to_string_lossy().into_owned());
                Some(self.note_clone(
                    local.as_deref().unwrap_or(source),
                    flags.value("-o --origin").unwrap_or("origin"),
                    top,
                ))
            }
            ("init", folder) => {
                Some(self.clones.create(&git.path(folder.first().unwrap_or(&"."))?).top)
            }
            ("worktree", ["add", path, start @ ..]) => {
                let worktree = self.clones.add_worktree(&self.clone_of(git)?, &git.path(path)?);
                self.note_switch(
                    &worktree,
                    flags.value("-b -B"),
                    start.first().copied().or(Some(folder_for(path))),
                    &flags,
                );
                Some(worktree.top)
            }
            _ => None,
        }
    }

    fn note_branch(&mut self, git: &Git) {
        let flags =
            Flags::parse(git.arguments, "-b -B -c -C --create --orphan -u --set-upstream-to");
        let Some(clone) = self.clone_of(git) else { return };
        let operand = flags.operands.first().copied();
        if git.subcommand == "branch" {
            let branch = operand.map_or_else(|| self.clones.branch(&clone), str::to_owned);
            flags
                .value("-u --set-upstream-to")
                .into_iter()
                .for_each(|upstream| self.note_upstream(&clone, &branch, upstream));
        } else if !git.arguments.iter().any(|word| word == "--")
            && !operand.and_then(|path| git.path(path)).is_some_and(|path| path.exists())
        {
            self.note_switch(&clone, flags.value("-b -B -c -C --create --orphan"), operand, &flags);
        }
    }

    fn note_switch(
        &mut self,
        clone: &Checkout,
        new_branch: Option<&str>,
        start: Option<&str>,
        flags: &Flags,
    ) {
        let tracked_name = start
            .filter(|_| flags.has("-t --track"))
            .and_then(|start| Some(start.split_once('/')?.1));
        match (new_branch.or(tracked_name), start) {
            (Some(branch), Some(start)) if !flags.has("--no-track") => {
                self.clones.switch(clone, branch);
                self.note_upstream(clone, branch, start);
            }
            (Some(branch), _) | (None, Some(branch)) => {
                self.clones.switch(clone, if branch == "-" { UNKNOWN } else { branch })
            }
            (None, None) => {}
        }
    }

    fn note_upstream(&mut self, clone: &Checkout, branch: &str, upstream: &str) {
        if let Some((remote, _)) = upstream.split_once('/') {
            self.clones.edit(
                Some(clone),
                Edit::Track { branch: branch.to_owned(), remote: remote.to_owned() },
            );
        }
    }
}

/// The folder that git names after a URL.
pub(super) fn folder_for(source: &str) -> &str {
    let name = source.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or(source);
    name.strip_suffix(".git").unwrap_or(name)
}

fn remote_edit(arguments: &[String]) -> Option<Edit> {
    let flags = Flags::parse(arguments, "-t -m");
    Some(match flags.operands[..] {
        ["add", name, url] => Edit::AddRemote { name: name.to_owned(), url: url.to_owned() },
        ["rename", name, new_name] => {
            Edit::RenameRemote { name: name.to_owned(), new_name: Some(new_name.to_owned()) }
        }
        ["remove" | "rm", name] => Edit::RenameRemote { name: name.to_owned(), new_name: None },
        ["set-url", name, url, ..] if !flags.has("--delete") => {
            let key =
                format!("remote.{name}.{}", if flags.has("--push") { "pushurl" } else { "url" });
            if flags.has("--add") {
                Edit::Add(key, url.to_owned())
            } else {
                Edit::Set(key, url.to_owned())
            }
        }
        // Removing the last push URL uncovers the fetch URL.
        ["set-url", name, _] if flags.has("--push") => {
            Edit::Unset(format!("remote.{name}.pushurl"))
        }
        _ => return None,
    })
}

fn config_edit(arguments: &[String]) -> Option<Edit> {
    let flags = Flags::parse(arguments, "-f --file --type --default --blob");
    Some(match flags.operands[..] {
        _ if flags.has("--get --get-all --get-regexp -l --list --get-urlmatch") => return None,
        ["get" | "list", ..] => return None,
        ["unset", key, ..] => Edit::Unset(key.to_owned()),
        [key, ..] if flags.has("--unset --unset-all") => Edit::Unset(key.to_owned()),
        // An include brings settings that are not seen here.
        ["set", key, ..] | [key, _, ..] if key.starts_with("include") || !is_known(key) => {
            Edit::Set(UNKNOWN.to_owned(), String::new())
        }
        ["set", key, value] | [key, value, ..] if flags.has("--add --append") => {
            Edit::Add(key.to_owned(), value.to_owned())
        }
        ["set", key, value] | [key, value, ..] => Edit::Set(key.to_owned(), value.to_owned()),
        _ => return None,
    })
}
