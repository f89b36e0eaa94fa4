//! The commands that change the shell itself.

use std::path::Path;
use std::rc::Rc;

use super::shell::{Flow, Status};
use super::{Shell, Shells, Tracer};
use crate::flags::Flags;
use crate::{Directory, SKIPPED, Text, UNKNOWN, files, is_known, is_skipped};

impl Tracer<'_> {
    pub(super) fn builtin_or_program(&mut self, words: &[String], mut shell: Shell) -> Shells {
        let Some((name, arguments)) = words.split_first() else {
            return vec![shell.ending(Status::Success)];
        };
        let status = match name.as_str() {
            "cd" | "pushd" | "popd" => return self.change_directory(name, arguments, shell),
            "command" | "builtin" | "exec" => return self.prefixed(name, arguments, shell),
            "eval" => {
                return self.called(shell, |tracer, shell| {
                    tracer.text(&arguments.join(" ").into(), shell)
                });
            }
            "source" | "." => return self.source(arguments, shell),
            "trap" => {
                let handler = Flags::leading(arguments, "").1.first().cloned().unwrap_or_default();
                shell = self.subshell(shell, |tracer, shell| {
                    tracer
                        .called(shell, |tracer, shell| tracer.text(&handler.as_str().into(), shell))
                });
                Status::Success
            }
            "exit" | "return" | "break" | "continue" => {
                shell.flow = match name.as_str() {
                    "exit" => Flow::Exited,
                    "return" => Flow::Returning,
                    "break" => Flow::Breaking,
                    _ => Flow::Continuing,
                };
                arguments
                    .first()
                    .filter(|code| is_known(code))
                    .map_or(Status::Either, |code| (code == "0").into())
            }
            "test" | "[" => {
                self.test(arguments.strip_suffix(&["]".to_owned()]).unwrap_or(arguments), &shell)
            }
            "read" => self.read(arguments, &mut shell),
            "mapfile" | "readarray" => {
                let lines = shell
                    .stdin
                    .take()
                    .unwrap_or(UNKNOWN.into())
                    .lines()
                    .map(str::to_owned)
                    .collect();
                let name = arguments.last().map_or("MAPFILE", String::as_str);
                shell.set(name, lines, self.start.machine);
                self.sources.assign(name, self.sources.position());
                Status::Success
            }
            "getopts" => self.getopts(arguments, &mut shell),
            "unset" => {
                Flags::parse(arguments, "")
                    .operands
                    .iter()
                    .for_each(|name| shell.set(name, Vec::new(), self.start.machine));
                Status::Success
            }
            "set" | "shift" => {
                set_arguments(name, arguments, &mut shell);
                Status::Success
            }
            "true" | ":" | "shopt" | "umask" | "wait" | "alias" => Status::Success,
            "false" => Status::Failure,
            _ => return vec![self.program(words, shell)],
        };
        vec![shell.ending(status)]
    }

    fn prefixed(&mut self, builtin: &str, arguments: &[String], shell: Shell) -> Shells {
        let (flags, command) = Flags::leading(arguments, "-a");
        if flags.has("-v -V") {
            return vec![self.program(&[&["which".to_owned()], command].concat(), shell)];
        }
        let mut shells =
            self.called(shell, |tracer, shell| tracer.builtin_or_program(command, shell));
        if builtin == "exec" && !command.is_empty() {
            shells.iter_mut().for_each(|shell| shell.flow = Flow::Exited);
        }
        shells
    }

    fn source(&mut self, arguments: &[String], mut shell: Shell) -> Shells {
        let Some(text) =
            arguments.first().and_then(|file| self.files.read_named(file, &shell, &self.budget))
        else {
            return vec![shell.ending(Status::Either)];
        };
        shell.shadow("BASH_SOURCE");
        shell.set("BASH_SOURCE", arguments[..1].to_vec(), self.start.machine);
        let own = (arguments.len() > 1)
            .then(|| shell.arguments.iter().take(1).chain(&arguments[1..]).cloned().collect());
        self.with_arguments(own, shell, |tracer, shell| tracer.text(&text.into(), shell))
    }

    fn change_directory(
        &mut self,
        builtin: &str,
        arguments: &[String],
        mut shell: Shell,
    ) -> Shells {
        let (flags, operands) = Flags::leading(arguments, "");
        let unchanged = shell.clone().ending(Status::Failure);
        let remembered = |dir: Option<Rc<Path>>| {
            dir.map_or(Directory::Unknown, |dir| Directory::Known(dir.to_path_buf()))
        };
        let destination = match (builtin, operands.first().map(String::as_str)) {
            _ if shell.is_remote => Directory::Unknown,
            ("popd", _) | ("pushd", None) => {
                shell.pushed_dirs.pop().map_or(Directory::Missing, remembered)
            }
            (_, Some("-")) => remembered(shell.previous_dir.clone()),
            (_, target) => {
                let target =
                    target.or(shell.exported("HOME", self.start.machine)).unwrap_or(UNKNOWN);
                let logical =
                    files::join(shell.dir.as_deref(), target).map(|path| files::logical(&path));
                match logical.filter(|path| !flags.has("-P") && self.files.is_directory(path)) {
                    Some(path) => Directory::Known(path),
                    None => self.files.enter(shell.dir.as_deref(), target),
                }
            }
        };
        if builtin == "pushd" {
            shell.pushed_dirs.push(shell.dir.clone());
        }
        shell.is_dir_skipped |= operands.first().is_some_and(|target| is_skipped(target));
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

    fn getopts(&mut self, arguments: &[String], shell: &mut Shell) -> Status {
        let [letters, name, ..] = arguments else { return Status::Failure };
        let next = shell
            .get("OPTIND", self.start.machine)
            .map_or(Some(1), |index| index.concat().parse::<usize>().ok());
        let (letter, value, next) =
            match next.map(|next| (next, shell.arguments.get(next).map_or("", String::as_str))) {
                Some((_, word)) if word == "--" || !word.starts_with(['-', '\0']) => {
                    return Status::Failure;
                }
                Some((next, word)) if word.len() == 2 && is_known(word) => {
                    let value = letters
                        .contains(&format!("{}:", &word[1..]))
                        .then(|| shell.arguments.get(next + 1).cloned());
                    (
                        word[1..].to_owned(),
                        value.clone().flatten().unwrap_or_default(),
                        (next + 1 + usize::from(value.is_some())).to_string(),
                    )
                }
                _ => [UNKNOWN; 3].map(str::to_owned).into(),
            };
        let status = if is_known(&next) { Status::Success } else { Status::Either };
        for (name, value) in [(name.as_str(), letter), ("OPTARG", value), ("OPTIND", next)] {
            shell.set(name, vec![value], self.start.machine);
        }
        status
    }

    fn read(&mut self, arguments: &[String], shell: &mut Shell) -> Status {
        let flags = Flags::parse(arguments, "-a -d -n -N -p -t -u");
        let Line { text, status } =
            if flags.has("-u -n -N -a") { Line::unknown(shell) } else { Line::take(shell) };
        let separators =
            shell.get("IFS", self.start.machine).map_or(" \t".to_owned(), |values| values.concat());
        let names = if flags.operands.is_empty() {
            vec![flags.value("-a").unwrap_or("REPLY")]
        } else {
            flags.operands
        };
        let mut rest = &*text;
        for (position, name) in names.iter().enumerate() {
            let mut value = rest;
            if position + 1 < names.len() && is_known(rest) {
                (value, rest) =
                    rest.trim_start().split_once(|c| separators.contains(c)).unwrap_or((rest, ""));
            }
            shell.set(name, vec![value.trim().to_owned()], self.start.machine);
            self.sources.assign(name, self.sources.position());
        }
        self.budget.spend_on_bytes(text.len());
        status
    }
}

/// What one `read` gets.
struct Line {
    text: Text,
    status: Status,
}

impl Line {
    fn unknown(shell: &mut Shell) -> Self {
        shell.stdin = None;
        Self { text: UNKNOWN.into(), status: Status::Either }
    }

    /// Takes the next line off stdin.
    fn take(shell: &mut Shell) -> Self {
        let Some(stdin) = shell.stdin.clone() else { return Self::unknown(shell) };
        if &*stdin == SKIPPED {
            // It stands for any number of lines, so reading never uses it up.
            return Self { text: stdin, status: Status::Either };
        }
        let length = stdin.find('\n').unwrap_or(stdin.len());
        let text = stdin.part(0..length);
        shell.stdin = Some(stdin.part(stdin.len().min(length + 1)..stdin.len()));
        let status = if is_known(&text) { Status::from(!stdin.is_empty()) } else { Status::Either };
        Self { text, status }
    }
}

fn set_arguments(builtin: &str, arguments: &[String], shell: &mut Shell) {
    let new: Vec<String> = if builtin == "shift" {
        match arguments.first().map_or(Ok(1), |count| count.parse::<usize>()) {
            Ok(count) => shell.arguments.iter().skip(1).skip(count).cloned().collect(),
            // After getopts. With no flag to consume, nothing is shifted.
            Err(_) if shell.arguments.iter().all(|word| !word.starts_with('-')) => return,
            Err(_) => vec![UNKNOWN.to_owned()],
        }
    } else {
        match arguments.split_first() {
            Some((first, rest)) if first == "--" => rest.to_vec(),
            Some((first, _)) if !first.starts_with(['-', '+']) => arguments.to_vec(),
            _ => return,
        }
    };
    shell.arguments = shell.arguments.iter().take(1).cloned().chain(new).collect();
}
