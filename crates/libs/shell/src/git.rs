//! A git command line: its global options, subcommand and aliases.

use std::path::PathBuf;

use base::repository::Repository;

use crate::flags::Flags;
use crate::{Call, Directory, Nested, UNKNOWN, files, quote};

pub const PUSH_WITH_VALUE: &str =
    "-o --push-option --repo --receive-pack --exec --recurse-submodules";
const GLOBAL_WITH_VALUE: &str =
    "-C -c --git-dir --work-tree --namespace --config-env --attr-source";

/// An alias cannot take one of these names, so they need no look-up.
const BUILT_IN: &str = "add am annotate apply archive bisect blame branch bundle cat-file check-attr check-ignore \
    checkout cherry cherry-pick clean clone commit commit-tree config count-objects describe diff diff-files \
    diff-index diff-tree difftool fetch for-each-ref format-patch fsck gc grep hash-object help init log ls-files \
    ls-remote ls-tree merge merge-base merge-tree mergetool mv name-rev notes prune pull push range-diff read-tree \
    rebase reflog remote repack replace reset restore rev-list rev-parse revert rm send-pack shortlog show \
    show-branch show-ref sparse-checkout stash status submodule subtree switch symbolic-ref tag update-index \
    update-ref var version worktree write-tree";

/// A path as git prints it, which is in quotes if it has odd characters.
pub fn unquote(path: &str) -> String {
    path.strip_prefix('"')
        .and_then(|path| path.strip_suffix('"'))
        .map_or(path.to_owned(), crate::unescape)
}

pub struct Git<'a> {
    pub call: &'a Call<'a>,
    pub subcommand: &'a str,
    pub arguments: &'a [String],
    global: Flags<'a>,
}

impl<'a> Git<'a> {
    pub fn of(call: &'a Call<'a>) -> Option<Self> {
        let (global, rest) = Flags::leading(call.arguments(), GLOBAL_WITH_VALUE);
        let (subcommand, arguments) = rest.split_first()?;
        let is_git =
            matches!(call.program(), "git" | "hub") && !global.has("-h --help -v --version");
        is_git.then_some(Self { call, subcommand, arguments, global })
    }

    pub fn may_be_alias(&self) -> bool {
        !crate::is_among(self.subcommand, BUILT_IN)
    }

    /// Whether its repository or working tree is not the one that its directory is in.
    pub fn is_relocated(&self) -> bool {
        self.global.has("--git-dir --work-tree")
            || ["GIT_DIR", "GIT_WORK_TREE"].iter().any(|name| self.call.variable(name).is_some())
    }

    /// The directory after every `-C`.
    pub fn dir(&self) -> Directory {
        self.call.enter(self.global.values("-C").filter(|dir| !dir.is_empty()))
    }

    /// Where the search for the repository starts: the directory, or a git directory that was named.
    pub fn search_start(&self) -> Directory {
        let (dir, named) =
            (self.dir(), self.global.value("--git-dir").or(self.call.variable("GIT_DIR")));
        let from = match &dir {
            Directory::Known(dir) => Some(dir.as_path()),
            _ => None,
        };
        match named {
            Some(git_dir) if dir != Directory::Missing => {
                files::join(from, git_dir).map_or(Directory::Unknown, Directory::Known)
            }
            _ => dir,
        }
    }

    pub fn path(&self, word: &str) -> Option<PathBuf> {
        match self.dir() {
            Directory::Known(dir) => files::join(Some(&dir), word),
            _ => files::join(None, word),
        }
    }

    /// The settings from `-c` and `--config-env`, in order.
    pub fn settings(&self) -> Vec<(String, String)> {
        let direct = self
            .global
            .values("-c")
            .map(|setting| setting.split_once('=').unwrap_or((setting, "true")));
        let named =
            self.global.values("--config-env").filter_map(|setting| setting.split_once('='));
        let named =
            named.map(|(key, variable)| (key, self.call.variable(variable).unwrap_or(UNKNOWN)));
        direct.chain(named).map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    /// The command that an alias with this definition runs.
    pub fn expand_alias(&self, definition: &str) -> Nested {
        let Some(text) = definition.strip_prefix('!') else {
            let before = &self.call.words[..self.call.words.len() - self.arguments.len() - 1];
            let before: Vec<_> = before.iter().map(|word| quote(word)).collect();
            // Git splits the definition on quotes and spaces, but expands nothing in it.
            let definition =
                definition.replace(['$', '`', ';', '|', '&', '<', '>', '(', ')', '#', '*'], "_");
            return Nested::with_arguments(
                format!("command {} {definition} \"$@\"", before.join(" ")),
                self.arguments,
            );
        };
        let text =
            if self.arguments.is_empty() { text.to_owned() } else { format!("{text} \"$@\"") };
        self.at_top(Nested::with_arguments(text, self.arguments))
    }

    /// Git starts other commands at the top of the working tree, and hands its options down.
    pub fn at_top(&self, mut nested: Nested) -> Nested {
        let settings = self.settings();
        if !settings.is_empty() {
            nested
                .variables
                .push(("GIT_CONFIG_COUNT".to_owned(), Some(settings.len().to_string())));
        }
        for (index, (key, value)) in settings.into_iter().enumerate() {
            nested.variables.extend([
                (format!("GIT_CONFIG_KEY_{index}"), Some(key)),
                (format!("GIT_CONFIG_VALUE_{index}"), Some(value)),
            ]);
        }
        nested.in_dir(match self.search_start() {
            Directory::Known(start) => Directory::Known(
                Repository::find(&start).map_or(start, |repository| repository.top),
            ),
            other => other,
        })
    }
}
