//! The commands that change the shell itself.

use super::shell::{Flow, Status};
use super::{Shell, Shells, Tracer};
use crate::flags::Syntax;
use crate::{Directory, UNKNOWN, files, is_known, is_skipped};

/// The flags of `command`, `builtin` and `exec`.
mod prefix {
    crate::flags! {
        style: Exact;
        DESCRIBE = switch("-v -V");
        OTHERS = with_value("-a");
    }
}

mod cd {
    crate::flags! {
        style: Exact;
        PHYSICAL = switch("-P");
    }
}

impl Tracer<'_> {
    pub(super) fn builtin_or_program(&mut self, words: &[String], mut shell: Shell) -> Shells {
        let Some((name, arguments)) = words.split_first() else {
            return vec![shell.ending(Status::Success)];
        };
        let status = match name.as_str() {
            "cd" | "pushd" | "popd" => return self.change_directory(name, arguments, shell),
            "command" | "builtin" | "exec" => return self.prefixed(name, arguments, shell),
            "eval" => return self.eval(arguments.join(" "), shell),
            "source" | "." => return self.source(arguments, shell),
            "trap" => return vec![self.trap(arguments, shell)],
            "exit" => leave(Flow::Exited, arguments, &mut shell),
            "return" => leave(Flow::Returning, arguments, &mut shell),
            "break" => leave(Flow::Breaking, arguments, &mut shell),
            "continue" => leave(Flow::Continuing, arguments, &mut shell),
            "test" | "[" => {
                self.test(arguments.strip_suffix(&["]".to_owned()]).unwrap_or(arguments), &shell)
            }
            "read" => self.read(arguments, &mut shell),
            "mapfile" | "readarray" => self.mapfile(arguments, &mut shell),
            "getopts" => self.getopts(arguments, &mut shell),
            "unset" => {
                for name in Syntax::ONLY_SWITCHES.parse(arguments).operands {
                    shell.set(name, Vec::new(), self.start.machine);
                }
                Status::Success
            }
            "set" => {
                set(arguments, &mut shell);
                Status::Success
            }
            "shift" => {
                shift(arguments, &mut shell);
                Status::Success
            }
            "true" | ":" | "shopt" | "umask" | "wait" | "alias" => Status::Success,
            "false" => Status::Failure,
            _ => return vec![self.program(words, shell)],
        };
        vec![shell.ending(status)]
    }

    fn eval(&mut self, text: String, shell: Shell) -> Shells {
        self.called(shell, |tracer, shell| tracer.text(&text.into(), shell))
    }

    /// A handler may run at any later time, so it is walked at once, in a copy of the shell.
    fn trap(&mut self, arguments: &[String], shell: Shell) -> Shell {
        let (_, operands) = Syntax::ONLY_SWITCHES.leading(arguments);
        let handler = operands.first().cloned().unwrap_or_default();
        self.subshell(shell, |tracer, shell| tracer.eval(handler, shell)).ending(Status::Success)
    }

    /// Walks the command after `command`, `builtin` or `exec`.
    fn prefixed(&mut self, builtin: &str, arguments: &[String], shell: Shell) -> Shells {
        let (flags, command) = prefix::SYNTAX.leading(arguments);
        if flags.has(prefix::DESCRIBE) {
            return vec![self.program(&[&["which".to_owned()], command].concat(), shell)];
        }
        let mut shells =
            self.called(shell, |tracer, shell| tracer.builtin_or_program(command, shell));
        if builtin == "exec" && !command.is_empty() {
            for shell in &mut shells {
                shell.flow = Flow::Exited;
            }
        }
        shells
    }

    fn source(&mut self, arguments: &[String], mut shell: Shell) -> Shells {
        let Some((file, passed)) = arguments.split_first() else {
            return vec![shell.ending(Status::Either)];
        };
        let Some(text) = self.files.read_named(file, &shell, &self.budget) else {
            self.observer.on_passed_over();
            return vec![shell.ending(Status::Either)];
        };
        shell.shadow("BASH_SOURCE");
        shell.set("BASH_SOURCE", vec![file.clone()], self.start.machine);
        // A file that is passed no arguments shares those of the shell.
        let own_arguments = if passed.is_empty() {
            None
        } else {
            Some(shell.arguments.iter().take(1).chain(passed).cloned().collect())
        };
        self.with_arguments(own_arguments, shell, |tracer, shell| tracer.text(&text.into(), shell))
    }

    /// Walks `cd`, `pushd` or `popd`. One that may fail leaves two states.
    fn change_directory(
        &mut self,
        builtin: &str,
        arguments: &[String],
        mut shell: Shell,
    ) -> Shells {
        let (flags, operands) = cd::SYNTAX.leading(arguments);
        let target = operands.first().map(String::as_str);
        let unchanged = shell.clone().ending(Status::Failure);
        let destination = if shell.is_remote {
            Directory::Unknown
        } else if builtin == "popd" || (builtin == "pushd" && target.is_none()) {
            match shell.pushed_dirs.pop() {
                Some(dir) => Directory::from_known(dir.as_deref()),
                None => Directory::Missing,
            }
        } else if target == Some("-") {
            Directory::from_known(shell.previous_dir.as_deref())
        } else {
            let target = target.or(shell.exported("HOME", self.start.machine)).unwrap_or(UNKNOWN);
            if flags.has(cd::PHYSICAL) {
                self.files.enter(shell.dir.as_deref(), target)
            } else {
                self.enter_logically(target, &shell)
            }
        };
        if builtin == "pushd" {
            shell.pushed_dirs.push(shell.dir.clone());
        }
        shell.is_dir_skipped |= target.is_some_and(is_skipped);
        shell.previous_dir = shell.dir.take();
        shell.status = Status::Success;
        match destination {
            Directory::Known(dir) if self.files.is_directory(&dir) => {
                vec![Shell { dir: Some(dir.into()), ..shell }]
            }
            Directory::Known(dir) => vec![Shell { dir: Some(dir.into()), ..shell }, unchanged],
            Directory::Unknown => vec![shell, unchanged],
            Directory::Missing => vec![unchanged],
        }
    }

    /// Without `-P`, `cd` first tries the path with its `..` removed from the text.
    fn enter_logically(&self, target: &str, shell: &Shell) -> Directory {
        if let Some(path) = files::join(shell.dir.as_deref(), target) {
            let logical = files::logical(&path);
            if self.files.is_directory(&logical) {
                return Directory::Known(logical);
            }
        }
        self.files.enter(shell.dir.as_deref(), target)
    }
}

/// Starts the shell on its way out of a loop, a function or the script.
fn leave(flow: Flow, arguments: &[String], shell: &mut Shell) -> Status {
    shell.flow = flow;
    match arguments.first() {
        Some(code) if is_known(code) => Status::from(code == "0"),
        _ => Status::Either,
    }
}

fn set(arguments: &[String], shell: &mut Shell) {
    let Some((first, rest)) = arguments.split_first() else { return };
    if first == "--" {
        shell.set_arguments(rest.to_vec());
    } else if !first.starts_with(['-', '+']) {
        shell.set_arguments(arguments.to_vec());
    }
}

fn shift(arguments: &[String], shell: &mut Shell) {
    let rest = match arguments.first().map_or(Ok(1), |count| count.parse::<usize>()) {
        Ok(count) => shell.arguments.iter().skip(1).skip(count).cloned().collect(),
        // An unknown count is usually the number of flags that getopts read, and there are none.
        Err(_) if shell.arguments.iter().all(|word| !word.starts_with('-')) => return,
        Err(_) => vec![UNKNOWN.to_owned()],
    };
    shell.set_arguments(rest);
}
