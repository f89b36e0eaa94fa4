//! Git commands that publish, or that run other commands.

use std::path::PathBuf;

use anyhow::Result;
use protected::{Address, Checkout, Config, Target};
use shell::flags::Flags;
use shell::git::{Git, PUSH_WITH_VALUE};
use shell::{Answer, Call, Directory, Nested, UNKNOWN, is_known};

use super::Judge;
use crate::attempt::{Action, Attempt, Destination};

/// One push, whichever command makes it.
#[derive(Default)]
pub(super) struct Push<'a> {
    /// A remote's name or a URL. Nothing for the branch's default.
    pub remote: Option<&'a str>,
    pub settings: &'a [(String, String)],
    /// The value of `--recurse-submodules`.
    pub recursion: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Top,
    Submodule,
}

impl Judge<'_> {
    pub(super) fn git(&mut self, git: &Git) -> Answer {
        let operands = |with_value| Flags::parse(git.arguments, with_value).operands;
        let push_to = |judge: &mut Self, action: Action, remote: Option<&str>, recursion| {
            if !is_rehearsal(&Flags::parse(git.arguments, PUSH_WITH_VALUE)) {
                judge.push(
                    action,
                    git.call,
                    &git.search_start(),
                    &Push { remote, settings: &git.settings(), recursion },
                );
            }
        };
        match git.subcommand {
            "push" | "send-pack" | "http-push" => {
                let flags = Flags::parse(git.arguments, PUSH_WITH_VALUE);
                let recursion = flags
                    .value("--recurse-submodules")
                    .or(flags.has("--no-recurse-submodules").then_some("no"));
                push_to(
                    self,
                    Action::of(git.call, "git push"),
                    flags.operands.first().copied().or(flags.value("--repo")),
                    recursion,
                );
            }
            "subtree" | "lfs" | "subrepo" => {
                if let ["push", rest @ ..] =
                    &operands("-P --prefix -m --message -b --branch --annotate --onto")[..]
                {
                    push_to(
                        self,
                        Action::of(git.call, format!("git {} push", git.subcommand)),
                        rest.first().copied().filter(|_| git.subcommand != "subrepo"),
                        None,
                    );
                }
            }
            "flow"
                if operands("").contains(&"publish")
                    || Flags::parse(git.arguments, "").has("-p --push") =>
            {
                push_to(self, Action::of(git.call, "git flow"), Some("origin"), None)
            }
            "submodule" | "rebase" | "bisect" | "for-each-repo" => {
                let commands = self.commands_run_by(git);
                if !commands.is_empty() {
                    return Answer::Runs(commands);
                }
            }
            "rev-parse" | "remote" | "config" | "branch" if git.call.is_captured() => {
                if let Some(output) = self.output_of(git) {
                    return Answer::Prints((output + "\n").into());
                }
            }
            skipped if shell::is_skipped(skipped) => return Answer::runs_skipped_code(),
            unknown if !is_known(unknown) => {
                if self.mentions_publishing {
                    push_to(self, Action::certain("git push").guessed(), None, None);
                }
                return Answer::Harmless;
            }
            name if git.may_be_alias() => {
                let definition = self
                    .config_for(git)
                    .map(|config| config.get(&format!("alias.{name}")).map(str::to_owned));
                return match definition {
                    Ok(Some(definition)) => git.expand_alias(&definition).into(),
                    Ok(None) => git
                        .at_top(Nested::words(&[&[format!("git-{name}")], git.arguments].concat()))
                        .into(),
                    Err(error) => {
                        let action = Action::of(git.call, format!("git {name}"));
                        self.add(Attempt::Publish { action, from: None, to: Err(error).into() });
                        Answer::Harmless
                    }
                };
            }
            _ => {}
        }
        self.note_changes(git)
    }

    pub(super) fn push(&mut self, action: Action, call: &Call, dir: &Directory, push: &Push) {
        // A URL names its target even where the directory is unknown.
        if *dir == Directory::Unknown
            && let Some(address) = push.remote.and_then(Address::from_url)
        {
            self.reaches(action.clone(), Target::Server(address));
        }
        let mut submodules = self.push_one(&action, call, dir, push, Level::Top);
        while let Some(dir) = submodules.pop() {
            submodules.extend(self.push_one(
                &action,
                call,
                &Directory::Known(dir),
                push,
                Level::Submodule,
            ));
        }
    }

    /// Notes the push of one clone, and returns the submodules that are pushed with it.
    fn push_one(
        &mut self,
        action: &Action,
        call: &Call,
        dir: &Directory,
        push: &Push,
        level: Level,
    ) -> Vec<PathBuf> {
        let Some(clone) = self.clone_to_follow(action, call, dir) else { return Vec::new() };
        let config = match self.clones.config(Some(&clone), call.own_variables(), push.settings) {
            Ok(config) => config,
            Err(error) => {
                self.add(Attempt::Publish {
                    action: action.clone(),
                    from: Some(clone),
                    to: Err(error).into(),
                });
                return Vec::new();
            }
        };
        let remotes = match push.remote {
            Some(remote) if level == Level::Top || config.remotes().contains(&remote) => {
                vec![remote]
            }
            _ => config.default_remotes(&self.clones.branch(&clone)),
        };
        // Nothing may be published from a listed clone, however unsure the remote is.
        let nowhere = Destination::Targets(Vec::new());
        if remotes.len() > 1 {
            self.add(Attempt::Publish {
                action: action.clone(),
                from: Some(clone.clone()),
                to: nowhere,
            });
        }
        for remote in &remotes {
            // With several candidates, reaching a protected one is only a possibility.
            let action = action.clone().guessed_if(remotes.len() > 1);
            self.add(Attempt::Publish {
                action,
                from: Some(clone.clone()),
                to: config.push_targets(remote).into(),
            });
        }

        let recurses = match push.recursion.or(config.get("push.recurseSubmodules")) {
            Some(mode) => mode == "on-demand" || mode == "only",
            None => config.get("submodule.recurse") == Some("true"),
        };
        if recurses { clone.submodules() } else { Vec::new() }
    }

    pub(super) fn clone_of(&self, git: &Git) -> Option<Checkout> {
        let Directory::Known(start) = git.search_start() else { return None };
        self.clones.find(&start)
    }

    fn config_for(&mut self, git: &Git) -> Result<Config> {
        self.clones.config(self.clone_of(git).as_ref(), git.call.own_variables(), &git.settings())
    }

    fn commands_run_by(&mut self, git: &Git) -> Vec<Nested> {
        let (_, rest) = Flags::leading(git.arguments, "--config");
        match (git.subcommand, rest.split_first()) {
            ("submodule", Some((action, rest))) if action == "foreach" => {
                let (flags, command) = Flags::leading(rest, "");
                let mut dirs =
                    self.clone_of(git).map(|clone| clone.submodules()).unwrap_or_default();
                let mut visited = 0;
                while flags.has("--recursive") && visited < dirs.len() {
                    let inner = self.clones.find(&dirs[visited]).map(|clone| clone.submodules());
                    dirs.extend(inner.unwrap_or_default());
                    visited += 1;
                }
                let unknown = (git.dir() == Directory::Unknown).then_some(Directory::Unknown);
                let Some((text, arguments)) = command.split_first() else { return Vec::new() };
                let nested = Nested::with_arguments(
                    if arguments.is_empty() { text.clone() } else { format!("{text} \"$@\"") },
                    arguments,
                );
                dirs.into_iter()
                    .map(Directory::Known)
                    .chain(unknown)
                    .map(|dir| nested.clone().in_dir(dir))
                    .collect()
            }
            ("rebase", _) => Flags::parse(git.arguments, "-x --exec")
                .values("-x --exec")
                .map(|text| git.at_top(Nested::text(text)))
                .collect(),
            ("bisect", Some((action, command))) if action == "run" => {
                vec![git.at_top(Nested::words(command))]
            }
            ("for-each-repo", _) => {
                vec![
                    Nested::words(&[&["git".to_owned()], rest].concat()).in_dir(Directory::Unknown),
                ]
            }
            _ => Vec::new(),
        }
    }

    /// What git would print, for the few questions that scripts ask before they push.
    fn output_of(&mut self, git: &Git) -> Option<String> {
        let Flags { given: flags, operands } = Flags::parse(git.arguments, "");
        let flags: Vec<_> = flags.iter().map(|flag| flag.spelling.as_str()).collect();
        let clone = self.clone_of(git)?;
        match (git.subcommand, &flags[..], &operands[..]) {
            ("rev-parse", ["--show-toplevel"], []) => return Some(clone.top.to_str()?.to_owned()),
            ("rev-parse", ["--abbrev-ref"], ["HEAD"]) | ("branch", ["--show-current"], []) => {
                return Some(self.clones.branch(&clone)).filter(|name| !name.is_empty());
            }
            _ if !self.mentions_publishing => return None,
            _ => {}
        }
        match (git.subcommand, &flags[..], &operands[..]) {
            ("remote", [], []) => Some(self.config_for(git).ok()?.remotes().join("\n")),
            ("remote", [] | ["--push"], ["get-url", name]) => {
                self.config_for(git).ok()?.urls(name, !flags.is_empty()).ok()?.into_iter().next()
            }
            ("config", [] | ["--get"], [key] | ["get", key]) => {
                Some(self.config_for(git).ok()?.get(key).unwrap_or(UNKNOWN).to_owned())
            }
            _ => None,
        }
    }
}

/// A dry run or a request for help. Git accepts any unambiguous start of a long flag.
fn is_rehearsal(flags: &Flags) -> bool {
    let dry_run = flags.given.iter().rev().find_map(|flag| match flag.spelling.as_str() {
        "-n" => Some(true),
        flag if flag.len() >= "--dr".len() && "--dry-run".starts_with(flag) => Some(true),
        flag if flag.len() >= "--no-dr".len() && "--no-dry-run".starts_with(flag) => Some(false),
        _ => None,
    });
    dry_run == Some(true) || flags.has("-h --help")
}
