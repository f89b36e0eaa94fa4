//! GitHub's command line, and GitLab's, which is modelled on it.

use base::file;
use protected::{Address, Checkout, Edit, Target};
use shell::flags::{Flag, Flags, Style, Syntax};
use shell::{Answer, Call, Nested, UNKNOWN, is_known, quote};

use super::Judge;
use super::git::Push;
use super::git_changes::folder_for;
use crate::attempt::{Action, Attempt};

const WITH_VALUE: &str = "-R --repo -t --title -b --body -F --body-file -B --base -H --head --label --assignee \
    -n --notes --notes-file --notes-start-tag --target --subject --match-head-commit -A --author-email --reviewer \
    --milestone --project -T --template --comment-body --branch-repo --source --branch --description --name --ref \
    --field --raw-field -e --env -o --org --app --json -q --jq --remote --homepage --visibility --default-branch";

/// Stands for a repository of the user's own that the command creates.
const NEW_REPOSITORY: &str = "https://github.com/you/new-repository";

/// An alias cannot take one of these names.
const COMMANDS: &str = "alias api attestation auth browse cache codespace completion config extension gist gpg-key \
    help issue label mr org pr project release repo ruleset run search secret ssh-key status variable version workflow";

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

impl Judge<'_> {
    pub(super) fn gh(&mut self, call: &Call) -> Answer {
        let arguments = call.arguments();
        if arguments.first().is_some_and(|word| word == "api") {
            self.gh_api(call, &arguments[1..]);
            return Answer::Harmless;
        }
        let flags = Flags::parse(arguments, WITH_VALUE);
        let (command, subcommand, rest) = match &flags.operands[..] {
            _ if flags.has("--help") || arguments.last().is_some_and(|word| word == "-h") => {
                return Answer::Harmless;
            }
            [command, ..] if shell::is_skipped(command) => return Answer::runs_skipped_code(),
            [command, ..] if !shell::is_among(command, COMMANDS) => {
                return self.gh_alias(call, command);
            }
            [command, subcommand, rest @ ..] => (*command, *subcommand, rest),
            _ => return Answer::Harmless,
        };
        let action = Action::of(call, format!("{} {command} {subcommand}", call.program()));

        let writes = match (command, subcommand) {
            ("pr", "close") => flags.has("-d --delete-branch"),
            // An approval can set off an automatic merge.
            ("pr", "review") => flags.has("-a --approve"),
            ("issue", "develop") => !flags.has("-l --list"),
            ("repo", "deploy-key" | "autolink") => {
                rest.first().is_some_and(|verb| ["add", "create", "delete"].contains(verb))
            }
            ("secret" | "variable", _) if flags.has("-o --org -u --user") => false,
            ("repo" | "alias", "create" | "new" | "clone" | "fork" | "set-default" | "set")
            | ("repo", "view") => {
                return self.gh_setup(call, action, &flags, rest);
            }
            _ => WRITES.iter().any(|(known, verbs)| {
                *known == command && (!is_known(subcommand) || shell::is_among(subcommand, verbs))
            }),
        };
        if writes {
            let action = action.guessed_if(!is_known(subcommand));
            let named = match (command, subcommand) {
                ("repo", "rename" | "deploy-key" | "autolink") => None,
                ("repo", _) => repo_operand(arguments),
                ("pr" | "mr" | "issue", _) => {
                    rest.iter().copied().find(|operand| operand.contains("://"))
                }
                _ => None,
            };
            self.gh_write(
                call,
                action,
                flags.value("--branch-repo").or(named).or(flags.value("-R --repo")),
            );
        }
        // A later command may be given these pull requests by URL, wherever it runs.
        let prints_urls = subcommand == "create"
            || flags.values("-q --jq --template").any(|query| query.contains("url"));
        match (command, flags.value("-R --repo")) {
            ("pr" | "search", Some(name)) if prints_urls => {
                Answer::Prints(format!("https://{UNKNOWN}/{name}/-/{UNKNOWN}\n").into())
            }
            _ if subcommand == "checkout" || subcommand == "download" => Answer::EditsFiles,
            ("search", None) => {
                Answer::Prints(format!("https://{UNKNOWN}/{UNKNOWN}/{UNKNOWN}\n").into())
            }
            _ => Answer::Harmless,
        }
    }

    /// Judges a write to the named repository, or else to the one that gh would choose.
    pub(super) fn gh_write(&mut self, call: &Call, action: Action, named: Option<&str>) {
        if let Some(name) = named.or(call.variable("GH_REPO")) {
            // A bare name belongs to the signed-in user, who is not known here.
            let name =
                if name.contains('/') { name.to_owned() } else { format!("{UNKNOWN}/{name}") };
            return self.reaches(action, Target::of_name(&name));
        }
        if let Some(clone) = self.clone_to_follow(&action, call, &call.enter([])) {
            let base = self
                .clones
                .config(Some(&clone), call.own_variables(), &[])
                .and_then(|config| config.base_repository());
            self.add(Attempt::Publish {
                action,
                from: Some(clone),
                to: base.map(Vec::from_iter).into(),
            });
        }
    }

    /// Commands that make a repository, or set up what a later one would do.
    fn gh_setup(
        &mut self,
        call: &Call,
        action: Action,
        flags: &Flags,
        operands: &[&str],
    ) -> Answer {
        let here = call.dir().and_then(|dir| self.clones.find(dir));
        match (&flags.operands[..2], operands) {
            (["alias", "set"], [name, definition]) => {
                self.gh_aliases.push((
                    name.to_string(),
                    format!("{}{definition}", if flags.has("-s --shell") { "!" } else { "" }),
                ));
            }
            (["repo", "set-default"], [name]) => {
                self.clones.edit(here.as_ref(), Edit::ChooseForGh(name.to_string()))
            }
            (["repo", how @ ("clone" | "fork")], [name, folder @ ..])
                if *how == "clone" || flags.has("--clone") =>
            {
                let url = Address::parse(name).map_or(UNKNOWN.to_owned(), |address| {
                    format!(
                        "https://{}/{}",
                        address.host.as_deref().unwrap_or("github.com"),
                        address.path
                    )
                });
                let Some(top) = call.path(
                    folder
                        .first()
                        .filter(|folder| !folder.starts_with('-'))
                        .unwrap_or(&folder_for(name)),
                ) else {
                    return Answer::Unknown;
                };
                let top = self.note_clone(&url, "origin", top);
                self.clones
                    .find(&top)
                    .filter(|_| *how == "fork")
                    .into_iter()
                    .for_each(|clone| self.note_fork(&clone));
                return Answer::Fills(top);
            }
            (["repo", "fork"], []) if call.arguments().iter().any(|word| word == "--remote") => {
                here.iter().for_each(|clone| self.note_fork(clone))
            }
            (["repo", "create" | "new"], _) => {
                if let Some(name) = operands.first().filter(|name| name.contains('/')) {
                    self.reaches(action.clone(), Target::of_name(name));
                }
                if flags.has("--push") {
                    let source = Flags::parse(call.arguments(), "-s --source").value("-s --source");
                    self.push(
                        action,
                        call,
                        &call.enter(source),
                        &Push { remote: Some(NEW_REPOSITORY), ..Push::default() },
                    );
                }
            }
            (["repo", "view"], [])
                if call.is_captured()
                    && self.mentions_publishing
                    && flags.value("-q --jq") == Some(".nameWithOwner") =>
            {
                let config = self.clones.config(here.as_ref(), call.own_variables(), &[]);
                if let Ok(Some(Target::Server(address))) =
                    config.and_then(|config| config.base_repository())
                {
                    return Answer::Prints(format!("{}\n", address.path).into());
                }
            }
            _ => {}
        }
        Answer::Harmless
    }

    /// gh renames the origin to upstream, and makes the new fork the origin.
    fn note_fork(&mut self, clone: &Checkout) {
        self.clones.edit(
            Some(clone),
            Edit::RenameRemote { name: "origin".to_owned(), new_name: Some("upstream".to_owned()) },
        );
        self.clones.edit(
            Some(clone),
            Edit::AddRemote { name: "origin".to_owned(), url: NEW_REPOSITORY.to_owned() },
        );
    }

    fn gh_alias(&mut self, call: &Call, name: &str) -> Answer {
        let own = self
            .gh_aliases
            .iter()
            .rfind(|(known, _)| known == name)
            .map(|(_, definition)| definition.clone());
        let Some(definition) = own.or_else(|| saved_alias(call, name)) else {
            return Answer::Harmless;
        };
        let arguments = &call.arguments()[1..];
        if let Some(text) = definition.strip_prefix('!') {
            return Nested::with_arguments(text, arguments).into();
        }
        let unused = arguments
            .iter()
            .enumerate()
            .filter(|(index, _)| !definition.contains(&format!("${}", index + 1)));
        let unused: Vec<_> = unused.map(|(_, word)| quote(word)).collect();
        Nested::with_arguments(format!("gh {definition} {}", unused.join(" ")), arguments).into()
    }
}

/// `gh repo` gives some short flags values that they do not take elsewhere.
fn repo_operand(arguments: &[String]) -> Option<&str> {
    Syntax {
        flags: &[WITH_VALUE, "-s -d -h --add-topic --remove-topic"].map(Flag::with_value),
        style: Style::Exact,
    }
    .parse(arguments)
    .operands
    .get(2)
    .copied()
}

/// From the `aliases:` map of gh's `config.yml`.
fn saved_alias(call: &Call, name: &str) -> Option<String> {
    let in_home = |variable: &str, rest: &str| Some(format!("{}{rest}", call.variable(variable)?));
    let folder = in_home("GH_CONFIG_DIR", "")
        .or(in_home("XDG_CONFIG_HOME", "/gh"))
        .or(in_home("AppData", "/GitHub CLI"))
        .or(in_home("HOME", "/.config/gh"))?;
    let config = file::read_text(&call.path(&folder)?.join("config.yml"), 1 << 20).ok()?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = config
        .lines()
        .skip_while(|line| line.trim_end() != "aliases:")
        .skip(1)
        .filter(|line| !line.trim().is_empty());
    let (level, value) = lines
        .by_ref()
        .take_while(|line| indent(line) > 0 || line.starts_with('#'))
        .find_map(|line| {
            let (key, value) = line.split_once(':')?;
            (key.trim().trim_matches(['\'', '"']) == name).then(|| (indent(line), value.trim()))
        })?;
    let continuation: Vec<_> =
        lines.take_while(|line| indent(line) > level).map(str::trim).collect();
    let whole = [&[value], &continuation[..]].concat().join(" ");
    Some(match value.chars().next()? {
        '|' => continuation.join("\n"),
        '>' => continuation.join(" "),
        '\'' => whole.strip_prefix('\'')?.rsplit_once('\'')?.0.replace("''", "'"),
        '"' => serde_json::from_str(&whole).ok()?,
        _ => whole,
    })
}
