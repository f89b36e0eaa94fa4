//! The policy for GitHub's command line, and for GitLab's, which is modelled on it.

mod aliases;
mod flags;
mod setup;

use git_model::Target;
use shell::flags::Flags;
use shell::{Answer, Call, UNKNOWN, is_among, is_known, is_skipped};

use super::Judge;
use crate::attempt::{Action, Attempt};

/// An alias cannot take one of these names.
const COMMANDS: &str = "alias api attestation auth browse cache codespace completion config \
    extension gist gpg-key help issue label mr org pr project release repo ruleset run search \
    secret ssh-key status variable version workflow";

/// For each command, the subcommands that write to the repository itself.
const WRITES: [(&str, &str); 9] = [
    ("pr", "create new merge revert update-branch"),
    ("mr", "create new merge accept rebase approve"),
    ("release", "create new delete delete-asset edit upload"),
    ("repo", "sync edit update delete rename archive unarchive transfer"),
    ("workflow", "run enable disable"),
    ("run", "rerun cancel delete"),
    ("secret", "set delete remove"),
    ("variable", "set delete remove"),
    ("cache", "delete"),
];

/// A command line such as `gh pr merge 7`.
struct Gh<'a> {
    call: &'a Call<'a>,
    command: &'a str,
    subcommand: &'a str,
    /// The operands after the subcommand.
    operands: &'a [&'a str],
    flags: &'a Flags<'a>,
}

impl Judge<'_> {
    pub(super) fn gh(&mut self, call: &Call) -> Answer {
        let arguments = call.arguments();
        let flags = match arguments.first().map(String::as_str) {
            Some("api") => {
                self.gh_api(call, &arguments[1..]);
                return Answer::Harmless;
            }
            Some("repo") => flags::repo::SYNTAX.parse(arguments),
            _ => flags::SYNTAX.parse(arguments),
        };
        // Before another word, `-h` may be the short form of `--homepage`.
        if flags.has(flags::HELP) || arguments.last().is_some_and(|word| word == "-h") {
            return Answer::Harmless;
        }
        let gh = match &flags.operands[..] {
            [command, ..] if is_skipped(command) => return Answer::runs_skipped_code(),
            [command, ..] if !is_among(command, COMMANDS) => return self.gh_alias(call, command),
            [command, subcommand, operands @ ..] => {
                Gh { call, command, subcommand, operands, flags: &flags }
            }
            _ => return Answer::Harmless,
        };

        if let Some(answer) = self.gh_setup(&gh) {
            return answer;
        }
        if gh.writes() {
            let action = gh.action().guessed_if(!is_known(gh.subcommand));
            self.gh_write(call, action, gh.named_repository());
        }
        gh.effect()
    }

    /// Notes a write to the named repository, or else to the one that gh would choose.
    pub(super) fn gh_write(&mut self, call: &Call, action: Action, named: Option<&str>) {
        if let Some(name) = named.or(call.variable("GH_REPO")) {
            // A bare name belongs to the signed-in user, who is not known here.
            let name =
                if name.contains('/') { name.to_owned() } else { format!("{UNKNOWN}/{name}") };
            return self.reaches(action, Target::of_name(&name));
        }
        let Some(clone) = self.record_or_find_clone(&action, call, &call.enter([])) else { return };
        let config = self.model.clones.config(Some(&clone), call.own_variables(), &[]);
        let targets = config.and_then(|config| config.base_repository()).map(Vec::from_iter);
        self.add(Attempt::Publish { action, from: Some(clone), to: targets.into() });
    }
}

impl<'a> Gh<'a> {
    fn action(&self) -> Action {
        Action::of(
            self.call,
            format!("{} {} {}", self.call.program(), self.command, self.subcommand),
        )
    }

    /// Whether it writes to a repository. An unknown subcommand may be any.
    fn writes(&self) -> bool {
        match (self.command, self.subcommand) {
            ("pr", "close") => self.flags.has(flags::DELETE_BRANCH),
            // An approval can set off an automatic merge.
            ("pr", "review") => self.flags.has(flags::APPROVE),
            ("issue", "develop") => !self.flags.has(flags::LIST),
            ("repo", "deploy-key" | "autolink") => {
                matches!(self.operands, ["add" | "create" | "delete", ..])
            }
            ("secret" | "variable", _)
                if self.flags.has(flags::ORG) || self.flags.has(flags::USER) =>
            {
                false
            }
            (command, subcommand) => {
                let Some((_, writing)) = WRITES.iter().find(|(known, _)| *known == command) else {
                    return false;
                };
                !is_known(subcommand) || is_among(subcommand, writing)
            }
        }
    }

    /// The repository that a flag or an operand names, if any does.
    fn named_repository(&self) -> Option<&'a str> {
        let in_operands = match (self.command, self.subcommand) {
            ("repo", "rename" | "deploy-key" | "autolink") => None,
            ("repo", _) => self.operands.first(),
            ("pr" | "mr" | "issue", _) => {
                self.operands.iter().find(|operand| operand.contains("://"))
            }
            _ => None,
        };
        self.flags
            .value(flags::BRANCH_REPO)
            .or(in_operands.copied())
            .or(self.flags.value(flags::REPO))
    }

    /// What it prints or changes. A later command may be given its pull requests by URL.
    fn effect(&self) -> Answer {
        let mut formats = self.flags.values(flags::QUERY).chain(self.flags.values(flags::TEMPLATE));
        let prints_urls =
            self.subcommand == "create" || formats.any(|format| format.contains("url"));
        match (self.command, self.flags.value(flags::REPO)) {
            ("pr" | "search", Some(name)) if prints_urls => {
                Answer::Prints(format!("https://{UNKNOWN}/{name}/-/{UNKNOWN}\n").into())
            }
            _ if matches!(self.subcommand, "checkout" | "download") => Answer::EditsFiles,
            ("search", None) => {
                Answer::Prints(format!("https://{UNKNOWN}/{UNKNOWN}/{UNKNOWN}\n").into())
            }
            _ => Answer::Harmless,
        }
    }
}
