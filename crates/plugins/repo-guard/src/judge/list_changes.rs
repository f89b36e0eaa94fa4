//! Changes to the protected list, or to the guard itself, which only the person should make.

use std::path::Path;

use base::path::resolve;
use host::hook::Input;
use protected::Edit;
use shell::flags::Flags;
use shell::{Call, UNKNOWN, is_known};

use super::Judge;
use crate::attempt::Action;

const RULE: &str = "would change what repo-guard protects, which is for the person to decide";
const WRITING_CODE: [&str; 12] = [
    "write", "dump(", "'w", "\"w", "'a'", "\"a\"", "r+", "unlink", "remove", "rename", "rmSync",
    ">",
];

impl<'a> Judge<'a> {
    pub(super) fn list_name(&self) -> &'a str {
        self.list.file.file_name().and_then(|name| name.to_str()).unwrap_or("protected-repos.json")
    }

    pub(super) fn edit(&mut self, input: &Input) {
        let Some(path) = input.edited_file() else { return };
        self.written(Action::certain("This edit"), &path);
        let mentions_guard = |field| {
            input.argument(field).is_some_and(|text| {
                text.contains("repo-guard") || text.contains("PROTECTED_REPOS_FILE")
            })
        };
        let is_settings = path.ends_with(".claude/settings.json")
            || path.ends_with(".claude/settings.local.json")
            || path == self.context.machine.config_dir().join("settings.json");
        if is_settings && ["old_string", "new_string", "content"].into_iter().any(mentions_guard) {
            self.ask(Action::certain("This edit"), RULE);
        }
    }

    pub(super) fn written(&mut self, action: Action, path: &Path) {
        if self.is_list(path) {
            self.ask(action, RULE);
        } else if path.ends_with(".git/config") || path.ends_with(".gitconfig") {
            // After an edit by hand, a push could go anywhere.
            self.clones.edit(None, Edit::Set(UNKNOWN.to_owned(), String::new()));
        }
    }

    fn is_list(&self, path: &Path) -> bool {
        let has_its_name =
            path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(self.list_name()));
        if !is_known(&path.to_string_lossy()) {
            return has_its_name;
        }
        // Most paths are ruled out without resolving them.
        (has_its_name || path.is_symlink() || self.list.file.is_symlink())
            && resolve(path) == resolve(&self.list.file)
    }

    pub(super) fn list_changes_by(&mut self, call: &Call) {
        let (program, arguments) = (call.program(), call.arguments());
        if shell::only_reads(program) {
            return;
        }
        let has = |words: &[&str]| arguments.iter().any(|word| words.contains(&word.as_str()));
        let names_guard = || {
            arguments
                .iter()
                .any(|word| word.starts_with("repo-guard") || word == "keel" || word == "--all")
        };
        if program.starts_with("repo-guard")
            && arguments.first().is_some_and(|word| word == "add" || word == "remove")
            || program == "claude"
                && has(&["plugin", "plugins"])
                && has(&["disable", "uninstall", "remove", "configure"])
                && names_guard()
        {
            return self.ask(Action::of(call, program), RULE);
        }

        let flags = Flags::parse(arguments, "-t --target-directory");
        let path_of = |word: &str| {
            call.dir().unwrap_or(Path::new(UNKNOWN)).join(word.strip_prefix("of=").unwrap_or(word))
        };
        let is_in_place = flags.has("-i --in-place --inplace");
        let written: &[&str] = match (program, &flags.operands[..]) {
            ("cp" | "install" | "rsync" | "ln" | "mv", [sources @ .., last]) => {
                let folder = flags.value("-t --target-directory").unwrap_or(last);
                let landing = sources.iter().chain([last]).filter_map(|source| {
                    Some(path_of(folder).join(Path::new(source).file_name()?))
                });
                landing.for_each(|path| self.written(Action::of(call, program), &path));
                if program == "mv" { &flags.operands } else { std::slice::from_ref(last) }
            }
            ("sed" | "awk" | "gawk" | "yq" | "perl" | "ruby", operands) if is_in_place => operands,
            (
                "sed" | "awk" | "gawk" | "yq" | "sort" | "jsonlint" | "find" | "sudo" | "env"
                | "xargs" | "sh" | "bash",
                _,
            ) if !has(&["-delete", "-o"]) => &[],
            ("git", [subcommand, ..])
                if !["checkout", "restore", "rm", "mv"].contains(subcommand) =>
            {
                &[]
            }
            ("gh" | "repo-guard" | "claude", _) => &[],
            _ if ["python", "node", "ruby", "perl"]
                .iter()
                .any(|language| program.starts_with(language)) =>
            {
                let code = arguments.join(" ") + call.stdin();
                if code.contains(self.list_name())
                    && WRITING_CODE.iter().any(|sign| code.contains(sign))
                {
                    self.ask(Action::of(call, program), RULE);
                }
                &[]
            }
            (_, operands) => operands,
        };
        for path in written.iter().map(|word| path_of(word)) {
            self.written(Action::of(call, program), &path);
        }
        // Removing or moving a folder takes the list with it.
        let taken = match (program, &flags.operands[..]) {
            ("rm" | "trash", operands) | ("mv", [operands @ .., _]) => operands,
            _ => &[],
        };
        let holds_list = |word: &&str| {
            call.path(word).is_some_and(|path| {
                path.is_dir() && resolve(&self.list.file).starts_with(resolve(&path))
            })
        };
        if taken.iter().any(holds_list)
            || program == "find" && has(&["-delete"]) && has(&[self.list_name()])
        {
            self.ask(Action::of(call, program), RULE);
        }
    }
}
