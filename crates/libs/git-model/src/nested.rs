//! The commands that git itself starts.

use std::path::PathBuf;

use shell::flags::Syntax;
use shell::{Directory, Nested};

use crate::command::shell_command;
use crate::flags::{for_each_repo, sequencer, submodule};
use crate::{Git, Model};

impl Model {
    pub(crate) fn commands_run_by(&self, git: &Git) -> Vec<Nested> {
        match git.subcommand {
            "bisect" => match git.arguments.split_first() {
                Some((action, command)) if action == "run" => {
                    vec![git.at_top(Nested::words(command))]
                }
                _ => Vec::new(),
            },
            "for-each-repo" => {
                let (_, arguments) = for_each_repo::SYNTAX.leading(git.arguments);
                let words = [&["git".to_owned()], arguments].concat();
                vec![Nested::words(&words).in_dir(Directory::Unknown)]
            }
            "rebase" => git
                .flags
                .values(sequencer::EXEC)
                .map(|text| git.at_top(Nested::text(text)))
                .collect(),
            "submodule" => self.commands_in_submodules(git),
            _ => Vec::new(),
        }
    }

    fn commands_in_submodules(&self, git: &Git) -> Vec<Nested> {
        let (_, rest) = Syntax::ONLY_SWITCHES.leading(git.arguments);
        let Some(rest) = rest.strip_prefix(&["foreach".to_owned()]) else { return Vec::new() };
        let (flags, command) = submodule::SYNTAX.leading(rest);
        let Some((text, arguments)) = command.split_first() else { return Vec::new() };

        let found = self.submodules_of(git, flags.has(submodule::RECURSIVE));
        let mut dirs: Vec<_> = found.into_iter().map(Directory::Known).collect();
        // An earlier step may be what checks the submodules out.
        let may_gain_some = dirs.is_empty() && git.call.may_see_new_files();
        if may_gain_some || git.dir() == Directory::Unknown {
            dirs.push(Directory::Unknown);
        }
        let nested = git.with_settings(shell_command(text, arguments));
        dirs.into_iter().map(|dir| nested.clone().in_dir(dir)).collect()
    }

    fn submodules_of(&self, git: &Git, is_recursive: bool) -> Vec<PathBuf> {
        let Some(clone) = self.clone_of(git) else { return Vec::new() };
        let mut dirs = clone.submodules();
        let mut visited = 0;
        while is_recursive && visited < dirs.len() {
            if let Some(submodule) = self.clones.find(&dirs[visited]) {
                dirs.extend(submodule.submodules());
            }
            visited += 1;
        }
        dirs
    }
}
