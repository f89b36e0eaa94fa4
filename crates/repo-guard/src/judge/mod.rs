//! Finds what a tool call would publish, and where.

mod api;
mod gh;
mod git;
mod git_changes;
mod list_changes;
mod mcp;
mod powershell;
mod release_tools;

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context as _, Result};
use host::git::Repository;
use host::hook::{Decision, Input};
use protected::{Address, Checkout, Clones, Entry, List, Target};
use shell::git::Git;
use shell::{Answer, Call, Directory, Observer, Start};

use crate::Context;
use crate::finding::Finding;

pub struct Judge<'a> {
    context: &'a Context,
    list: &'a List,
    clones: Clones,
    /// gh aliases that the command itself sets.
    gh_aliases: Vec<(String, String)>,
    /// Whether it is worth starting git only to learn what it prints.
    mentions_publishing: bool,
    /// The call that is being judged may never run.
    is_guess: bool,
    findings: Vec<Finding>,
    /// Publishing that was let through, for `explain`.
    pub passed: Vec<String>,
}

/// Whether text that cannot be followed has the words of a publishing command.
pub fn could_publish(text: &str) -> bool {
    let has_word = |word: &str| {
        let is_edge = |neighbour: Option<char>| !neighbour.is_some_and(char::is_alphanumeric);
        text.match_indices(word)
            .any(|(at, _)| is_edge(text[..at].chars().next_back()) && is_edge(text[at + word.len()..].chars().next()))
    };
    has_word("push") && ["git", "hub", "github"].into_iter().any(has_word)
        || ["gh", "glab"].into_iter().any(has_word)
            && ["pr", "mr", "release", "api", "repo", "workflow", "secret"].into_iter().any(has_word)
        || text.contains("api.github.com")
}

impl<'a> Judge<'a> {
    pub fn new(context: &'a Context, list: &'a List) -> Self {
        let (clones, gh_aliases, findings, passed) = Default::default();
        Self { context, list, clones, gh_aliases, mentions_publishing: false, is_guess: false, findings, passed }
    }

    /// Denials first.
    pub fn into_findings(mut self) -> Vec<Finding> {
        self.findings.sort_by_key(|finding| Reverse(finding.decision));
        self.findings
    }

    pub fn tool_call(&mut self, input: &Input) -> Result<()> {
        let dir = if input.cwd.is_absolute() { input.cwd.clone() } else { std::env::current_dir().unwrap_or_default() };
        let command = || input.argument("command").context("the call has no command text");
        match input.tool_name.as_str() {
            // A monitor may watch a socket instead.
            "Monitor" if input.argument("command").is_none() => {}
            "Bash" | "Monitor" | "" => self.shell(command()?, &dir),
            "PowerShell" => self.powershell(&command()?, &dir),
            name if name.starts_with("mcp__") => self.mcp(input, &dir),
            _ => self.edit(input),
        }
        Ok(())
    }

    pub fn shell(&mut self, text: String, dir: &Path) {
        self.mentions_publishing = text.contains("push") || text.contains("gh ");
        shell::trace(
            &text.into(),
            &Start { machine: &self.context.machine, dir, wrappers: &self.context.options.wrappers },
            self,
        );
    }

    fn find(&mut self, decision: Decision, action: &str, repository: Option<String>, rule: String) {
        let decision = if self.is_guess { Decision::Ask } else { decision };
        let action = if self.is_guess { format!("This may run {action}, which") } else { action.to_owned() };
        let action = host::text::clip(&host::text::plain(&action.replace(shell::UNKNOWN, "…")), 120);
        let finding = Finding { decision, action, repository, rule };
        if self.findings.len() < 20 && !self.findings.contains(&finding)
            || decision == Decision::Deny && self.findings.iter().all(|known| known.decision != decision)
        {
            self.findings.push(finding);
        }
    }

    fn ask(&mut self, action: &str, rule: impl Into<String>) {
        self.find(Decision::Ask, action, None, rule.into());
    }

    fn unknown_target(&mut self, action: &str, why: &str) {
        self.ask(action, format!("may reach a protected repository: {why}"));
    }

    /// Judges an action that reaches `target`.
    fn reaches(&mut self, action: &str, target: &Target) {
        let (name, is_protected) = match target {
            Target::Unknown => ("its target".to_owned(), None),
            Target::Server(address) => (address.to_string(), self.is_protected(address)),
            Target::Folder(path) => (host::text::plain(&path.to_string_lossy()), Some(self.is_protected_folder(path))),
        };
        match (is_protected, &self.list.failure) {
            (Some(true), _) => self.find(
                Decision::Deny,
                action,
                Some(name.clone()),
                format!("would write to the protected repository {name}"),
            ),
            (_, Some(failure)) => self.unknown_target(action, failure),
            (None, _) => self.unknown_target(action, "its target is known only when it runs"),
            (Some(false), None) => {
                let note = format!("{action} reaches {name}, which is not protected.");
                self.passed.extend((self.passed.len() < 20 && !self.passed.contains(&note)).then_some(note));
            }
        }
    }

    /// Nothing if that cannot be told.
    fn is_protected(&mut self, address: &Address) -> Option<bool> {
        let address = address.clone().through_ssh_config(&self.context.machine.home);
        let mut verdict = Some(false);
        for entry in &self.list.entries {
            match entry.protected_address(&mut self.clones, &self.context.machine).map(|listed| listed.covers(&address))
            {
                Some(Some(true)) => return Some(true),
                Some(None) => verdict = None,
                _ => {}
            }
        }
        verdict
    }

    /// A listed clone, or a bare repository whose path ends in a protected name.
    fn is_protected_folder(&mut self, path: &Path) -> bool {
        let repository = Repository::at(path).or_else(|| Repository::at(Path::new(&format!("{}.git", path.display()))));
        let Repository { top, common_dir, .. } =
            repository.unwrap_or(Repository { top: path.into(), git_dir: path.into(), common_dir: path.into() });
        let as_address = Address::new(None, &top.to_string_lossy());
        self.list.entries.iter().any(|entry| {
            let has_its_name = entry.address.as_ref().is_some_and(|listed| listed.covers(&as_address) == Some(true));
            entry.lists_clone(&top, &common_dir)
                || has_its_name && top.extension().is_some_and(|ending| ending == "git")
        })
    }

    fn listing_of(&self, clone: &Checkout) -> Option<&'a Entry> {
        self.list.entries.iter().find(|entry| entry.lists_clone(&clone.top, &clone.common_dir))
    }

    /// The unlisted clone that an action starts from. Any other case has been judged on return.
    fn unlisted_clone(&mut self, action: &str, call: &Call, dir: &Directory) -> Option<Checkout> {
        let clone = match dir {
            Directory::Missing => return None,
            Directory::Known(dir) => self.clones.find(dir),
            Directory::Unknown => None,
        };
        match (&clone, clone.as_ref().and_then(|clone| self.listing_of(clone))) {
            (Some(clone), Some(entry)) => {
                let top = host::text::plain(&clone.top.to_string_lossy());
                let rule = match entry.name() {
                    name if name == top => format!("would publish from the protected repository {top}"),
                    name => format!("would publish from {top}, a listed clone of the protected repository {name}"),
                };
                self.find(Decision::Deny, action, Some(entry.name()), rule);
                return None;
            }
            (None, _) if *dir == Directory::Unknown || call.may_see_new_files() => {
                self.unknown_target(action, "its directory is known only when it runs")
            }
            _ => {}
        }
        clone
    }

    /// Judges the targets that had to be worked out, or asks if that failed.
    fn reaches_all(&mut self, action: &str, targets: Result<Vec<Target>>) {
        match targets {
            Ok(targets) => targets.iter().for_each(|target| self.reaches(action, target)),
            Err(error) => self.unknown_target(action, &host::text::plain(&format!("{error:#}"))),
        }
    }
}

impl Observer for Judge<'_> {
    fn on_call(&mut self, call: &Call) -> Answer {
        self.is_guess = call.is_guess();
        self.list_changes_by(call);
        if let Some(git) = Git::of(call) {
            return self.git(&git);
        }
        match call.program() {
            "gh" | "glab" => self.gh(call),
            "curl" | "wget" => self.http(call),
            "pwsh" | "powershell" => {
                call.dir().into_iter().for_each(|dir| self.powershell(&call.arguments().join(" "), dir));
                Answer::Harmless
            }
            _ => self.release_tool(call),
        }
    }

    fn on_write(&mut self, path: &Path) {
        self.is_guess = false;
        self.written("A redirection", path);
    }

    fn on_unreadable(&mut self, text: &str, why: &str) {
        self.is_guess = false;
        let mut targets = text
            .split("make ")
            .skip(1)
            .chain(text.split(" run ").skip(1))
            .filter_map(|rest| rest.split_whitespace().next());
        if could_publish(text) || text.contains(self.list_name()) || targets.any(release_tools::sounds_like_publishing)
        {
            self.ask("This command", format!("may publish, and cannot be followed: {why}"));
        }
    }
}
