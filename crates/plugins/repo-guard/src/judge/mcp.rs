//! The policy for the tools of GitHub's MCP server and its relatives.

use std::path::Path;

use git_model::Target;
use host::hook::Input;
use shell::{is_among, quote};

use super::Judge;
use super::api::is_open_topic;
use crate::attempt::Action;

const READING: &str = "compare download fetch get list read search show view";
const CHANGING: &str = "create delete update";
const PUBLISHING: &str = "branch commit merge pull push release";
const REPOSITORY_CONTENT: &str = "file files tag workflow";
const FORGES: [&str; 4] = ["github", "gitlab", "gitea", "forgejo"];

/// The words in a tool's name, whether that is in snake, kebab or camel case.
struct Words(Vec<String>);

impl Words {
    fn of(name: &str) -> Self {
        let mut spaced = String::new();
        for character in name.chars() {
            if character.is_uppercase() {
                spaced.push('_');
            }
            spaced.push(character.to_ascii_lowercase());
        }
        Self(spaced.split(['_', '-']).map(str::to_owned).collect())
    }

    fn has_any(&self, wanted: &str) -> bool {
        self.0.iter().any(|word| is_among(word, wanted))
    }
}

impl Judge<'_> {
    pub(super) fn mcp(&mut self, input: &Input, dir: &Path) {
        let Some((_, tool)) = input.tool_name.rsplit_once("__") else { return };
        let words = Words::of(tool);
        if words.has_any("write edit")
            && let Some(path) = first_argument(input, "path file_path")
        {
            let path = dir.join(self.context.machine.expand_home(path.as_ref()));
            self.written(Action::certain(tool), &path);
        }

        let only_reads = words.has_any(READING) && !words.has_any(CHANGING);
        let is_approval =
            input.argument("event").is_some_and(|event| event.eq_ignore_ascii_case("approve"));
        if only_reads || is_open_topic(tool, is_approval) {
            return;
        }

        let is_forge = FORGES.iter().any(|forge| input.tool_name.to_lowercase().contains(forge));
        let action = Action::certain(format!("The MCP tool {tool}"));
        if let Some(slug) = named_repository(input) {
            // Many other tools take a repository's name, only to read about it.
            if is_forge || words.has_any(PUBLISHING) || words.has_any(REPOSITORY_CONTENT) {
                self.reaches(action, Target::of_name(&slug));
            }
        } else if words.has_any("git") && words.has_any("push") {
            self.shell(push_command(input), dir);
        } else if is_forge && words.has_any(PUBLISHING) {
            self.unknown_target(action, "it names no repository");
        }
    }
}

/// Servers differ in what they call the same argument.
fn first_argument(input: &Input, names: &str) -> Option<String> {
    names.split(' ').find_map(|name| input.argument(name))
}

fn named_repository(input: &Input) -> Option<String> {
    let name =
        first_argument(input, "repo repository repo_full_name repository_full_name project_id")?;
    if name.contains('/') {
        return Some(name);
    }
    Some(format!("{}/{name}", first_argument(input, "owner org")?))
}

/// The shell command that a git server's push tool stands for.
fn push_command(input: &Input) -> String {
    let folder = first_argument(input, "repo_path repoPath path directory cwd");
    let remote = input.argument("remote").map(|remote| quote(&remote));
    format!(
        "git -C {} push {}",
        quote(folder.as_deref().unwrap_or(".")),
        remote.unwrap_or_default()
    )
}
