//! Git commands that destroy work. Recognising one starts no process; measuring it does.

mod commits;
mod files;
mod push;

use std::path::Path;

use anyhow::Result;
use base::repository::Repository;
use shell::flags::Flags;
use shell::git::{Git, PUSH_WITH_VALUE};

use crate::deletion;
use crate::probe::Probe;
use crate::risk::Impact;

const WITH_VALUE: &str =
    "-b -B -c -C --create --force-create --orphan -s --source -e --exclude --pathspec-from-file";

const RESOLUTIONS: &str = "which resolved conflicts and edits go with it";

pub enum Destructive<'a> {
    /// Makes the files, or those in `paths`, match a commit or the index.
    Overwrite(files::Overwrite<'a>),
    Reset(&'a str),
    MoveBranch {
        name: &'a str,
        to: &'a str,
    },
    Clean(Flags<'a>),
    /// Nothing for all of them.
    DropStash(Option<&'a str>),
    DeleteBranches(Vec<&'a str>),
    Push(Flags<'a>),
    Unmeasured(&'static str),
}

/// Git accepts any unambiguous start of a long flag.
fn has_long(flags: &Flags, flag: &str) -> bool {
    flags.given.iter().any(|given| given.spelling.len() > 3 && flag.starts_with(&given.spelling))
}

pub fn recurses(flags: &Flags, probe: &Probe) -> bool {
    let has_any = Repository::find(probe.dir)
        .is_some_and(|repository| repository.top.join(".gitmodules").exists());
    let by_default = || {
        probe
            .text(&["config", "--type=bool", "submodule.recurse"])
            .is_ok_and(|value| value == "true")
    };
    has_any
        && !flags.has("--no-recurse-submodules")
        && (flags.has("--recurse-submodules") || by_default())
}

pub fn recognise<'a>(git: &Git<'a>, dir: Option<&Path>) -> Vec<Destructive<'a>> {
    let with_value = match git.subcommand {
        "push" => PUSH_WITH_VALUE,
        "branch" => "",
        _ => WITH_VALUE,
    };
    let flags = Flags::parse(git.arguments, with_value);
    let (is_forced, operands) =
        (flags.has("-f") || has_long(&flags, "--force"), flags.operands.clone());
    if flags.has("-h --help -n -p --patch -i --interactive") || has_long(&flags, "--dry-run") {
        return Vec::new();
    }
    let one = match (git.subcommand, &operands[..]) {
        ("checkout" | "restore", _) if flags.has("--pathspec-from-file") => {
            Destructive::Unmeasured("its paths are in a file")
        }
        ("checkout" | "switch", _) => return checkout(git, &flags, dir),
        ("restore", [_, ..]) if flags.has("-W --worktree") || !flags.has("-S --staged") => {
            let with_index = flags.has("-S --staged");
            let source = flags.value("-s --source").or(with_index.then_some("HEAD"));
            Destructive::Overwrite(files::Overwrite {
                source,
                paths: operands,
                with_index,
                removes: true,
            })
        }
        ("reset", _) if has_long(&flags, "--hard") => {
            Destructive::Reset(operands.first().unwrap_or(&"HEAD"))
        }
        ("reset", _) if flags.has("--merge") => Destructive::Unmeasured(RESOLUTIONS),
        ("merge" | "rebase" | "cherry-pick" | "revert" | "am", _)
            if flags.has("--abort --skip") =>
        {
            Destructive::Unmeasured(RESOLUTIONS)
        }
        ("submodule", ["update" | "deinit", ..]) if is_forced => {
            Destructive::Unmeasured("the changes in the submodules")
        }
        ("rm", [_, ..]) if is_forced && !flags.has("--cached") => {
            Destructive::Overwrite(files::Overwrite {
                source: None,
                paths: operands,
                with_index: true,
                removes: true,
            })
        }
        ("clean", _) if is_forced || !git.settings().is_empty() => Destructive::Clean(flags),
        ("stash", ["drop", which @ ..]) => {
            Destructive::DropStash(Some(which.first().unwrap_or(&"0")))
        }
        ("stash", ["clear"]) => Destructive::DropStash(None),
        ("branch", _) if flags.has("-r --remotes") => return Vec::new(),
        ("branch", [_, ..]) if flags.has("-D") || is_forced && flags.has("-d --delete") => {
            Destructive::DeleteBranches(operands)
        }
        ("branch", [name, to @ ..]) if is_forced && !flags.has("-m -c --move --copy") => {
            Destructive::MoveBranch { name, to: to.first().unwrap_or(&"HEAD") }
        }
        ("branch", [from, name]) if flags.has("-M -C") => {
            Destructive::MoveBranch { name, to: from }
        }
        ("branch", [name]) if flags.has("-M -C") => Destructive::MoveBranch { name, to: "HEAD" },
        ("push", _) if push::is_destructive(&flags) => Destructive::Push(flags),
        _ => return Vec::new(),
    };
    vec![one]
}

fn checkout<'a>(git: &Git<'a>, flags: &Flags<'a>, dir: Option<&Path>) -> Vec<Destructive<'a>> {
    let may_be_path = |word: &str| {
        word.contains(['*', '?'])
            || word.starts_with(':')
            || dir.map_or(word == ".", |dir| dir.join(word).symlink_metadata().is_ok())
    };
    let operands = &flags.operands[..];
    let after_dashes = git.arguments.iter().rev().position(|word| word == "--");
    let revisions = match (after_dashes, operands) {
        _ if git.subcommand == "switch" || flags.has("-b -B --orphan --detach") => operands.len(),
        (Some(paths), _) => operands.len().saturating_sub(paths),
        (None, [first, ..]) => usize::from(!may_be_path(first)),
        (None, []) => 0,
    };
    let (source, paths) = (operands[..revisions].first().copied(), operands[revisions..].to_vec());
    let source = source.map(|source| if source == "-" { "@{-1}" } else { source });
    if !paths.is_empty() {
        return vec![Destructive::Overwrite(files::Overwrite {
            source,
            paths,
            with_index: source.is_some(),
            removes: false,
        })];
    }
    let to = source.unwrap_or("HEAD");
    let is_forced = flags.has("-f --force --discard-changes");
    let overwrite = is_forced.then(|| Destructive::Overwrite(files::Overwrite::all(to)));
    overwrite
        .into_iter()
        .chain(flags.value("-B -C --force-create").map(|name| Destructive::MoveBranch { name, to }))
        .collect()
}

impl Destructive<'_> {
    pub fn measure(&self, probe: &Probe) -> Result<Impact> {
        let mut impact = Impact::new();
        match self {
            Self::Overwrite(overwrite) => overwrite.measure(probe, &mut impact)?,
            Self::Reset(to) => {
                files::Overwrite::all(to).measure(probe, &mut impact)?;
                if *to != "HEAD" {
                    commits::move_branch(probe, None, to, &mut impact)?;
                }
            }
            Self::MoveBranch { name, to } => {
                commits::move_branch(probe, Some(name), to, &mut impact)?
            }
            Self::Clean(flags) => return deletion::clean(probe, flags),
            Self::DropStash(which) => commits::drop_stashes(probe, *which, &mut impact)?,
            Self::DeleteBranches(names) => commits::delete_branches(probe, names, &mut impact)?,
            Self::Push(flags) => push::measure(probe, flags, &mut impact)?,
            Self::Unmeasured(why) => impact.doubt(why),
        }
        Ok(impact)
    }
}
