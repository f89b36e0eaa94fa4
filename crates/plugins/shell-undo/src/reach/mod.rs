//! What a command could change, as far as its text tells.

mod claims;
mod file_tools;
mod readers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::Machine;
use base::path::resolve;
use base::process::Deadline;
use base::repository::Repository;
use git_model::{Git, Model};
use serde::{Deserialize, Serialize};
use shell::{Answer, Call, Directory, Observer, Start, Text, WriteMode, is_among, is_known};

pub use self::claims::{Claim, Claims};
use self::file_tools::{Links, Target};
use crate::project::Project;
use crate::{git, raw_path, sqlite};

const TIME_TO_TRACE: Duration = Duration::from_millis(500);
const MAX_MENTIONS: usize = 200;
/// Longer text is not searched for paths.
const MAX_CODE_BYTES: usize = 64 << 10;
/// Nothing here is a person's file.
const NOT_FILES: [&str; 3] = ["/dev", "/proc", "/sys"];
/// A program that is given a path in one of these only reads it.
const SYSTEM_FOLDERS: [&str; 8] =
    ["/usr", "/bin", "/sbin", "/lib", "/opt", "/nix", "/System", "/Library"];
/// These are given keys and folders that they leave alone, and that need no copy.
const LEAVE_ARGUMENTS_ALONE: &str = "code open ssh ssh-add xdg-open";
/// These subcommands of git can lose work.
const GIT_MAY_LOSE: &str = "branch checkout clean filter-branch filter-repo gc merge mv prune pull \
    rebase reflog reset restore rm stash switch tag update-ref worktree";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reach {
    pub named: Vec<Named>,
    /// Every step of it is understood, so it changes nothing but what it names.
    pub is_exact: bool,
    /// It runs a git command that writes, or names something in a git directory.
    pub changes_git: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Named {
    #[serde(with = "raw_path")]
    pub path: PathBuf,
    pub effect: Effect,
}

/// What the command is likely to do to a path, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effect {
    /// It is given to a program of which nothing is known.
    Mentioned,
    /// It, or something in it, is changed.
    Changed,
    /// It is deleted or overwritten.
    Destroyed,
}

impl Reach {
    pub fn of(command: &Text, cwd: &Path, project: &Project, machine: &Machine) -> Self {
        let deadline = Deadline::after(TIME_TO_TRACE);
        let mut reader = Reader {
            command,
            project,
            model: Model::new(deadline),
            named: BTreeMap::new(),
            made: Vec::new(),
            searched: Vec::new(),
            mentions: 0,
            is_exact: true,
            changes_git: false,
        };
        let start = Start { machine, dir: &resolve(cwd), wrappers: &[], deadline };
        let was_followed = shell::trace(command, &start, &mut reader).is_ok();
        Self {
            named: reader.named.into_iter().map(|(path, effect)| Named { path, effect }).collect(),
            is_exact: reader.is_exact && was_followed,
            changes_git: reader.changes_git,
        }
    }

    pub fn destroys_something(&self) -> bool {
        self.named.iter().any(|named| named.effect == Effect::Destroyed && named.path.exists())
    }

    pub fn only_reads(&self) -> bool {
        self.is_exact && self.named.is_empty()
    }
}

struct Reader<'a> {
    command: &'a str,
    project: &'a Project,
    model: Model,
    named: BTreeMap<PathBuf, Effect>,
    /// What earlier steps link, move or copy into place. A path through one may lead anywhere.
    made: Vec<PathBuf>,
    /// Where `find` and its like have searched. An unknown target may be among their results.
    searched: Vec<PathBuf>,
    mentions: usize,
    is_exact: bool,
    changes_git: bool,
}

impl Reader<'_> {
    fn name(&mut self, path: &Path, effect: Effect, links: Links) {
        if NOT_FILES.iter().any(|folder| path.starts_with(folder)) {
            return;
        }
        let mut places = Vec::new();
        if let (Some(folder), Some(name)) = (path.parent(), path.file_name()) {
            places.push(resolve(folder).join(name));
        }
        if links == Links::Followed || places.is_empty() {
            // Writing to a link that leads nowhere makes the file that it names.
            self.is_exact &= path.exists() || !path.is_symlink();
            places.push(resolve(path));
        }
        for place in places {
            self.is_exact &= !self.made.iter().any(|made| place.starts_with(made));
            let common_dir = self.project.common_dir.as_deref();
            self.changes_git |=
                effect > Effect::Mentioned && git::locate(&place, common_dir).is_some();
            if !place.starts_with(&self.project.tree) || self.project.is_too_wide {
                self.name_journals(&place, effect);
            }
            let known = self.named.entry(place).or_insert(effect);
            *known = effect.max(*known);
        }
    }

    /// A SQLite database is worthless without the journal that goes with it.
    fn name_journals(&mut self, database: &Path, effect: Effect) {
        if sqlite::is_database(database) {
            for journal in sqlite::companions(database) {
                self.named.entry(journal).or_insert(effect.min(Effect::Changed));
            }
        }
    }

    fn name_target(&mut self, call: &Call, target: &Target) {
        let effect =
            if call.is_guess() { target.effect.min(Effect::Changed) } else { target.effect };
        // Even `rm` goes through a link whose name ends in a slash.
        let links = if target.word.ends_with(['/', '.']) { Links::Followed } else { target.links };
        if let Some(path) = call.path(&target.word) {
            return self.name(&path, effect, links);
        }
        self.is_exact = false;
        for folder in std::mem::take(&mut self.searched) {
            self.name(&folder, Effect::Changed, Links::Followed);
        }
        let known_start = target.word.split(shell::UNKNOWN).next().unwrap_or_default();
        if let Some((folder, _)) = known_start.rsplit_once('/') {
            match call.path(folder) {
                // A pattern with too many matches to list.
                Some(folder) if shell::is_skipped(&target.word) => {
                    self.name(&folder, Effect::Changed, Links::Followed);
                }
                Some(folder) => self.mention(&folder),
                None => {}
            }
        }
    }

    fn mention(&mut self, path: &Path) {
        if self.mentions < MAX_MENTIONS
            && !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
        {
            self.mentions += 1;
            self.name(path, Effect::Mentioned, Links::Followed);
        }
    }

    fn file_tool(&mut self, call: &Call, targets: &[Target]) {
        // Patterns were matched before any step had run, and under bash's default options.
        let has_patterns = self.command.contains(['*', '?', '[']);
        let has_options =
            ["**", "shopt", "setopt", "*("].iter().any(|sign| self.command.contains(sign));
        if has_options || has_patterns && (call.follows_changes() || !self.named.is_empty()) {
            self.is_exact = false;
        }
        for target in targets {
            self.name_target(call, target);
        }
        if is_among(call.program(), "cp install ln mv rsync") {
            let paths = targets.iter().filter_map(|target| call.path(&target.word));
            self.made.extend(paths.take(MAX_MENTIONS).map(|path| resolve(&path)));
        }
    }

    fn note_search(&mut self, call: &Call) {
        if !call.is_captured() || !is_among(call.program(), "find grep ls rg") {
            return;
        }
        // Only a word that starts like a path outside is one. `/` is likelier a pattern.
        let leads_outside = |word: &&String| word.starts_with(['/', '.']) && word.len() > 1;
        let paths =
            call.arguments().iter().filter(leads_outside).filter_map(|word| call.path(word));
        for path in paths.chain(call.dir().map(Path::to_owned)).take(MAX_MENTIONS) {
            if path.exists() && !resolve(&path).starts_with(&self.project.tree) {
                self.searched.push(path);
            }
        }
    }

    fn unknown_program(&mut self, call: &Call) {
        self.is_exact = false;
        if is_among(call.program(), LEAVE_ARGUMENTS_ALONE) {
            return;
        }
        if let Some(dir) = call.dir() {
            self.mention(dir);
        }
        for word in call.arguments() {
            if let Some(path) = call.path(word).filter(|path| !word.is_empty() && path.exists()) {
                self.mention(&path);
            } else {
                self.mention_paths_in(call, word);
            }
        }
        self.mention_paths_in(call, call.stdin());
    }

    /// Finds the paths in an argument such as `--out=/a/b`, or in a line of Python.
    fn mention_paths_in(&mut self, call: &Call, code: &str) {
        if code.len() > MAX_CODE_BYTES {
            return;
        }
        let quoted = code.split(['"', '\'', '`']).filter(|piece| piece.contains(' '));
        for piece in code.split(['"', '\'', '`', '=', ',', ' ', '\n']).chain(quoted) {
            let is_path = ["/", "~/", "../"].iter().any(|start| piece.starts_with(start));
            if !is_path || !is_known(piece) || piece.trim_matches(['/', '~', '.']).is_empty() {
                continue;
            }
            let path = call.machine.expand_home(piece.as_ref());
            let path = call.dir().map_or(path.clone(), |dir| dir.join(path));
            let is_in_a_folder =
                path.parent().is_some_and(|folder| folder.parent().is_some() && folder.is_dir());
            if is_in_a_folder {
                self.mention(&path);
            }
        }
    }

    fn git(&mut self, git: &Git) -> Answer {
        if !readers::git_only_reads(git) {
            self.changes_git = true;
            self.unknown_program(git.call);
            if is_among(git.subcommand, GIT_MAY_LOSE) {
                self.name_repository(git);
            }
        }
        self.model.follow(git).unwrap_or(Answer::Unknown)
    }

    fn name_repository(&mut self, git: &Git) {
        let Directory::Known(dir) = git.search_start() else { return };
        let Some(repository) = Repository::find(&dir) else { return };
        if !repository.top.starts_with(&self.project.tree) || self.project.is_too_wide {
            self.name(&repository.top, Effect::Changed, Links::Followed);
            self.name(&repository.common_dir, Effect::Changed, Links::Followed);
        }
        // Git takes any unique ending of a worktree's path as its name.
        if let ("worktree", ["remove" | "move", name, ..]) =
            (git.subcommand, &git.flags.operands[..])
        {
            let named = git.path(name).map(|path| resolve(&path));
            for tree in git::linked_worktrees(&repository.common_dir) {
                if tree.ends_with(name) || named.as_ref() == Some(&tree) || !is_known(name) {
                    self.name(&tree, Effect::Destroyed, Links::Followed);
                }
            }
        }
    }
}

impl Observer for Reader<'_> {
    fn on_call(&mut self, call: &Call) -> Answer {
        if call.is_remote() {
            return Answer::Harmless;
        }
        // It records its own restores, and its own `run`.
        if call.program() == "shell-undo" {
            return Answer::Harmless;
        }
        if let Some(git) = Git::of(call) {
            return self.git(&git);
        }
        // A project's own `./test` or `bin/install` is not the program of that name.
        let is_standard = !call.words[0].contains('/')
            || SYSTEM_FOLDERS.iter().any(|folder| Path::new(&call.words[0]).starts_with(folder));
        if is_standard && readers::writes_nothing_itself(call) {
            self.note_search(call);
            return Answer::Unknown;
        }
        match file_tools::targets(call) {
            Some(targets) if is_standard => self.file_tool(call, &targets),
            _ => self.unknown_program(call),
        }
        if file_tools::is_understood(call) && is_standard {
            return Answer::EditsFiles;
        }
        self.is_exact = false;
        Answer::Unknown
    }

    fn on_write(&mut self, path: &Path, mode: WriteMode) {
        if !path.to_str().is_some_and(is_known) {
            self.is_exact = false;
            return;
        }
        let effect = if mode == WriteMode::Replace { Effect::Destroyed } else { Effect::Changed };
        // Bash expands a pattern here, and refuses to write to a folder.
        self.is_exact &= !path.to_string_lossy().contains(['*', '?', '[']);
        if !path.is_dir() {
            self.name(path, effect, Links::Followed);
        }
    }

    fn on_passed_over(&mut self) {
        self.is_exact = false;
    }

    fn on_unreadable(&mut self, _text: &str, _why: &str) {
        self.is_exact = false;
    }
}

#[cfg(test)]
mod tests;
