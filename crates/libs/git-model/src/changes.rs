//! Git commands that change what a later one in the same shell command would do.

use std::path::PathBuf;

use shell::flags::Flags;
use shell::{UNKNOWN, is_known};

use crate::flags::{branch, checkout, clone, config, remote, shared, switch};
use crate::{Checkout, Edit, Git, Model};

impl Model {
    /// Notes a clone that is about to be made at `top`, with one remote.
    pub fn note_clone(&mut self, url: &str, remote: &str, top: &std::path::Path) -> Checkout {
        let clone = self.clones.create(top);
        self.clones
            .edit(Some(&clone), Edit::AddRemote { name: remote.to_owned(), url: url.to_owned() });
        clone
    }

    /// Notes a new clone, submodule or worktree, and returns its folder.
    pub(crate) fn note_new_checkout(&mut self, git: &Git) -> Option<PathBuf> {
        match (git.subcommand, &git.flags.operands[..]) {
            ("clone", [source, folder @ ..]) | ("submodule", ["add", source, folder @ ..]) => {
                let top = match folder.first() {
                    Some(folder) => git.path(folder)?,
                    None if git.flags.has(clone::BARE) => {
                        git.path(&format!("{}.git", folder_for(source)))?
                    }
                    None => git.path(folder_for(source))?,
                };
                // Git records a local source by its absolute path.
                let url = match git.path(source) {
                    Some(path) if path.exists() => path.to_string_lossy().into_owned(),
                    _ => (*source).to_owned(),
                };
                self.note_clone(&url, git.flags.value(clone::ORIGIN).unwrap_or("origin"), &top);
                Some(top)
            }
            ("init", folder) => {
                let top = git.path(folder.first().unwrap_or(&"."))?;
                Some(self.clones.create(&top).top)
            }
            ("worktree", ["add", path, start @ ..]) => {
                let worktree = self.clones.add_worktree(&self.clone_of(git)?, &git.path(path)?);
                let start = start.first().copied().unwrap_or(folder_for(path));
                self.note_switch(&worktree, Some(start), &git.flags);
                Some(worktree.top)
            }
            _ => None,
        }
    }

    /// Notes a change of branch, remote or setting.
    pub(crate) fn note_changes(&mut self, git: &Git) {
        match git.subcommand {
            "branch" => self.note_new_upstream(git),
            "checkout" | "switch" => self.note_checkout(git),
            "config" => self.note_edit(git, config_edit(&git.flags)),
            "remote" => self.note_edit(git, remote_edit(&git.flags)),
            _ => {}
        }
    }

    fn note_edit(&mut self, git: &Git, edit: Option<Edit>) {
        let Some(edit) = edit else { return };
        if git.flags.has(config::FOR_ALL_CLONES) {
            self.clones.edit(None, edit);
        } else {
            self.clones.edit(self.clone_of(git).as_ref(), edit);
        }
    }

    fn note_new_upstream(&mut self, git: &Git) {
        let Some(upstream) = git.flags.value(branch::SET_UPSTREAM) else { return };
        let Some(clone) = self.clone_of(git) else { return };
        let named = git.flags.operands.first().map(|name| (*name).to_owned());
        if let Some(branch) = named.or_else(|| self.clones.branch(&clone)) {
            self.note_upstream(&clone, &branch, upstream);
        }
    }

    fn note_checkout(&mut self, git: &Git) {
        let Some(clone) = self.clone_of(git) else { return };
        let operand = git.flags.operands.first().copied();
        let names_a_file =
            operand.and_then(|word| git.path(word)).is_some_and(|path| path.exists());
        let restores_files = names_a_file || git.arguments.iter().any(|word| word == "--");
        if git.subcommand == "switch" || !restores_files {
            self.note_switch(&clone, operand, &git.flags);
        }
    }

    /// `start` is the branch to switch to, or the commit that a new branch starts from.
    fn note_switch(&mut self, clone: &Checkout, start: Option<&str>, flags: &Flags) {
        let creating = [
            checkout::CREATE,
            checkout::FORCE_CREATE,
            switch::CREATE,
            switch::FORCE_CREATE,
            shared::ORPHAN,
        ];
        let mut new_branch = creating.into_iter().find_map(|flag| flags.value(flag));
        if new_branch.is_none() && flags.has(shared::TRACK) {
            // `--track origin/fix` makes a branch called `fix`.
            new_branch = start.and_then(|start| start.split_once('/')).map(|(_, name)| name);
        }
        match new_branch.or(start) {
            Some("-") => self.clones.switch(clone, UNKNOWN),
            Some(branch) => self.clones.switch(clone, branch),
            None => {}
        }
        if let (Some(branch), Some(start)) = (new_branch, start)
            && flags.setting(shared::TRACK) != Some(false)
        {
            self.note_upstream(clone, branch, start);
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
pub fn folder_for(source: &str) -> &str {
    let name = source.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or(source);
    name.strip_suffix(".git").unwrap_or(name)
}

fn remote_edit(flags: &Flags) -> Option<Edit> {
    match flags.operands[..] {
        ["add", name, url] => Some(Edit::AddRemote { name: name.to_owned(), url: url.to_owned() }),
        ["rename", name, new_name] => {
            Some(Edit::RenameRemote { name: name.to_owned(), new_name: new_name.to_owned() })
        }
        ["remove" | "rm", name] => Some(Edit::RemoveRemote(name.to_owned())),
        ["set-url", name, url, ..] => {
            let is_for_pushes = flags.has(remote::PUSH);
            let key = format!("remote.{name}.{}", if is_for_pushes { "pushurl" } else { "url" });
            if flags.has(remote::DELETE) {
                // Git keeps the last fetch URL, but removing the last push URL uncovers that one.
                return if is_for_pushes { Some(Edit::Unset(key)) } else { None };
            }
            if flags.has(remote::ADD) {
                return Some(Edit::Add(key, url.to_owned()));
            }
            Some(Edit::Set(key, url.to_owned()))
        }
        _ => None,
    }
}

fn config_edit(flags: &Flags) -> Option<Edit> {
    if flags.has(config::GET) || flags.has(config::QUERY) {
        return None;
    }
    let (key, value) = match flags.operands[..] {
        ["get" | "list", ..] => return None,
        ["unset", key, ..] => return Some(Edit::Unset(key.to_owned())),
        [key, ..] if flags.has(config::UNSET) => return Some(Edit::Unset(key.to_owned())),
        ["set", key, value, ..] | [key, value, ..] => (key, value),
        _ => return None,
    };
    // An include brings settings that are not seen here.
    if key.starts_with("include") || !is_known(key) {
        return Some(Edit::Unknown);
    }
    if flags.has(config::ADD) {
        return Some(Edit::Add(key.to_owned(), value.to_owned()));
    }
    Some(Edit::Set(key.to_owned(), value.to_owned()))
}
