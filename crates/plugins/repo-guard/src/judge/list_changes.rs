//! Changes to the protected list, or to the guard itself, which only the person should make.

use std::path::{Path, PathBuf};

use base::path::resolve;
use git_model::Edit;
use host::hook::Input;
use shell::flags::Flags;
use shell::{Call, UNKNOWN, is_among, is_known};

use super::Judge;
use crate::attempt::Action;

const RULE: &str = "would change what repo-guard protects, which is for the person to decide";

const COPIERS: &str = "cp install ln mv rsync";
const EDITORS: &str = "awk gawk perl ruby sed yq";
/// These only read their operands, or run them, unless a flag says otherwise.
const MOSTLY_READERS: &str = "awk bash env find gawk jsonlint sed sh sort sudo xargs yq";
const INTERPRETERS: [&str; 4] = ["python", "node", "ruby", "perl"];
/// Code that names the list and has one of these may write it.
const SIGNS_OF_WRITING: [&str; 12] = [
    "write", "dump(", "'w", "\"w", "'a'", "\"a\"", "r+", "unlink", "remove", "rename", "rmSync",
    ">",
];

/// The few flags that matter here, which the programs above spell alike.
mod flags {
    shell::flags! {
        style: Exact;
        IN_PLACE = switch("-i --in-place --inplace");
        TARGET_FOLDER = with_value("-t --target-directory");
    }
}

impl<'a> Judge<'a> {
    pub(super) fn list_name(&self) -> &'a str {
        self.list.file.file_name().and_then(|name| name.to_str()).unwrap_or("protected-repos.json")
    }

    /// Judges one of Claude Code's own editing tools.
    pub(super) fn edit(&mut self, input: &Input) {
        let Some(path) = input.edited_file() else { return };
        self.written(Action::certain("This edit"), &path);

        let is_settings = path.ends_with(".claude/settings.json")
            || path.ends_with(".claude/settings.local.json")
            || path == self.context.machine.config_dir().join("settings.json");
        if !is_settings {
            return;
        }
        let mut texts = ["old_string", "new_string", "content"]
            .into_iter()
            .filter_map(|name| input.argument(name));
        if texts.any(|text| text.contains("repo-guard") || text.contains("PROTECTED_REPOS_FILE")) {
            self.ask(Action::certain("This edit"), RULE);
        }
    }

    /// Notes that an action writes to a file.
    pub(super) fn written(&mut self, action: Action, path: &Path) {
        if self.is_list(path) {
            self.ask(action, RULE);
        } else if path.ends_with(".git/config") || path.ends_with(".gitconfig") {
            // After an edit by hand, a push could go anywhere.
            self.model.clones.edit(None, Edit::Unknown);
        }
    }

    fn is_list(&self, path: &Path) -> bool {
        let has_its_name =
            path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(self.list_name()));
        if !is_known(&path.to_string_lossy()) {
            return has_its_name;
        }
        // Most paths are ruled out without resolving them.
        let may_be_it = has_its_name || path.is_symlink() || self.list.file.is_symlink();
        may_be_it && resolve(path) == resolve(&self.list.file)
    }

    /// Judges any program by the files that it would change.
    pub(super) fn list_changes_by(&mut self, call: &Call) {
        if shell::only_reads(call.program()) {
            return;
        }
        let action = Action::of(call, call.program());
        let flags = flags::SYNTAX.parse(call.arguments());
        if changes_guard(call)
            || self.is_code_that_writes_list(call)
            || self.takes_list_away(call, &flags)
        {
            self.ask(action.clone(), RULE);
        }
        for path in written_paths(call, &flags) {
            self.written(action.clone(), &path);
        }
    }

    fn is_code_that_writes_list(&self, call: &Call) -> bool {
        if !is_interpreter(call.program()) {
            return false;
        }
        let code = call.arguments().join(" ") + call.stdin();
        code.contains(self.list_name()) && SIGNS_OF_WRITING.iter().any(|sign| code.contains(sign))
    }

    /// Removing or moving a folder takes the list with it.
    fn takes_list_away(&self, call: &Call, flags: &Flags) -> bool {
        let taken = match (call.program(), &flags.operands[..]) {
            ("find", _) => return has_word(call, "-delete") && has_word(call, self.list_name()),
            ("rm" | "trash", operands) | ("mv", [operands @ .., _]) => operands,
            _ => return false,
        };
        let mut folders =
            taken.iter().filter_map(|word| call.path(word)).filter(|path| path.is_dir());
        folders.any(|folder| resolve(&self.list.file).starts_with(resolve(&folder)))
    }
}

/// Whether it is `repo-guard add` or `remove`, or a `claude plugin` command that weakens the guard.
fn changes_guard(call: &Call) -> bool {
    let has_any = |words: &str| call.arguments().iter().any(|word| is_among(word, words));
    if call.program().starts_with("repo-guard") {
        return call.arguments().first().is_some_and(|word| word == "add" || word == "remove");
    }
    if call.program() != "claude" {
        return false;
    }
    let names_guard =
        has_any("keel --all") || call.arguments().iter().any(|word| word.starts_with("repo-guard"));
    names_guard && has_any("plugin plugins") && has_any("disable uninstall remove configure")
}

/// The files that a program may write. An unknown one may write any of its operands.
fn written_paths(call: &Call, flags: &Flags) -> Vec<PathBuf> {
    let program = call.program();
    let operands = &flags.operands[..];
    if is_among(program, COPIERS) && !operands.is_empty() {
        return paths_written_by_copier(call, flags);
    }
    let writes_operands = if is_among(program, EDITORS) && flags.has(flags::IN_PLACE) {
        true
    } else if is_among(program, MOSTLY_READERS) {
        has_word(call, "-delete") || has_word(call, "-o")
    } else if program == "git" {
        matches!(operands, ["checkout" | "restore" | "rm" | "mv", ..])
    } else {
        !is_among(program, "claude gh repo-guard") && !is_interpreter(program)
    };
    if !writes_operands {
        return Vec::new();
    }
    operands.iter().map(|word| path_of(call, word)).collect()
}

/// The last operand may be the new file, or the folder that the others land in.
fn paths_written_by_copier(call: &Call, flags: &Flags) -> Vec<PathBuf> {
    let Some((last, sources)) = flags.operands.split_last() else { return Vec::new() };
    let folder = path_of(call, flags.value(flags::TARGET_FOLDER).unwrap_or(last));
    let names = flags.operands.iter().filter_map(|operand| Path::new(operand).file_name());
    let mut paths: Vec<_> = names.map(|name| folder.join(name)).collect();
    paths.push(path_of(call, last));
    if call.program() == "mv" {
        paths.extend(sources.iter().map(|source| path_of(call, source)));
    }
    paths
}

/// The path may be partly unknown. `dd` names its output as `of=PATH`.
fn path_of(call: &Call, word: &str) -> PathBuf {
    call.dir().unwrap_or(Path::new(UNKNOWN)).join(word.strip_prefix("of=").unwrap_or(word))
}

fn has_word(call: &Call, word: &str) -> bool {
    call.arguments().iter().any(|argument| argument == word)
}

/// A name may end in a version, as `python3.12` does.
fn is_interpreter(program: &str) -> bool {
    INTERPRETERS.iter().any(|language| program.starts_with(language))
}
