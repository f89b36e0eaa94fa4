//! Tools of GitHub's MCP server and its relatives.

use std::path::Path;

use host::hook::Input;
use protected::Target;

use super::Judge;
use super::api::is_open_topic;
use crate::attempt::Action;

const READING: [&str; 9] =
    ["get", "list", "search", "read", "download", "fetch", "view", "show", "compare"];
const PUBLISHING: [&str; 6] = ["push", "merge", "pull", "release", "branch", "commit"];

impl Judge<'_> {
    pub(super) fn mcp(&mut self, input: &Input, dir: &Path) {
        let Some((server, tool)) = input.tool_name.rsplit_once("__") else { return };
        let spaced: String = tool
            .chars()
            .flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_lowercase())])
            .flatten()
            .collect();
        let words: Vec<_> = spaced.split(['_', '-']).filter(|word| !word.is_empty()).collect();
        let has_any = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let first_of = |names: &[&str]| names.iter().find_map(|name| input.argument(name));

        if has_any(&["write", "edit"]) {
            first_of(&["path", "file_path"]).into_iter().for_each(|path| {
                self.written(
                    Action::certain(tool),
                    &dir.join(self.context.machine.expand_home(path.as_ref())),
                )
            });
        }
        let is_approval =
            first_of(&["event"]).is_some_and(|event| event.eq_ignore_ascii_case("approve"));
        if has_any(&READING) && !has_any(&["create", "update", "delete"])
            || is_open_topic(tool, is_approval)
        {
            return;
        }

        let repository = first_of(&[
            "repo",
            "repository",
            "repo_full_name",
            "repository_full_name",
            "project_id",
        ]);
        let slug = match (first_of(&["owner", "org"]), repository) {
            (Some(owner), Some(name)) if !name.contains('/') => Some(format!("{owner}/{name}")),
            (_, name) => name.filter(|name| name.contains('/')),
        };
        let is_forge = [server, tool].iter().any(|name| {
            ["github", "gitlab", "gitea", "forgejo"]
                .iter()
                .any(|forge| name.to_lowercase().contains(forge))
        });
        let action = Action::certain(format!("The MCP tool {tool}"));
        match slug {
            // Many other tools take a repository's name, only to read about it.
            Some(slug)
                if is_forge
                    || has_any(&PUBLISHING)
                    || has_any(&["file", "files", "workflow", "tag"]) =>
            {
                self.reaches(action, Target::of_name(&slug))
            }
            None if has_any(&["git"]) && has_any(&["push"]) => {
                let folder = first_of(&["repo_path", "repoPath", "path", "directory", "cwd"])
                    .unwrap_or(".".to_owned());
                let remote =
                    first_of(&["remote"]).map(|remote| shell::quote(&remote)).unwrap_or_default();
                self.shell(format!("git -C {} push {remote}", shell::quote(&folder)), dir);
            }
            None if is_forge && has_any(&PUBLISHING) => {
                self.unknown_target(action, "it names no repository")
            }
            _ => {}
        }
    }
}
