//! Simple commands: assignments, functions and programs.

use std::rc::Rc;

use super::calls::Callee;
use super::shell::{Flow, Function, Status};
use super::{Shell, Shells, Tracer};
use crate::call::program_name;
use crate::syntax::{Part, Word, is_name_byte};
use crate::{Answer, Call, Directory, Nested, UNKNOWN, is_skipped, programs};

/// Looking at a program may mean looking at files.
const STEPS_FOR_A_PROGRAM: usize = 7;

struct Assignment<'a> {
    name: &'a str,
    appends: bool,
    value: Word,
}

impl<'a> Assignment<'a> {
    fn of(word: &'a Word) -> Option<Self> {
        let Part::Text { text, is_quoted: false } = word.first()? else { return None };
        let (name, rest) = text.split_at(
            text.bytes().position(|byte| !is_name_byte(byte)).filter(|&length| length > 0)?,
        );
        // One element of an array is not tracked, so it is added as one more possible value.
        let element = || rest.strip_prefix('[')?.split_once("]=").map(|(_, value)| value);
        let start = rest.strip_prefix('=').or(rest.strip_prefix("+=")).or_else(element)?;
        let start =
            (!start.is_empty()).then(|| Part::Text { text: start.to_owned(), is_quoted: false });
        let value: Word = start.into_iter().chain(word[1..].iter().cloned()).collect();
        let value = if rest.starts_with('[') { vec![Part::Array(vec![value])] } else { value };
        Some(Self { name, appends: !rest.starts_with('='), value })
    }
}

impl Tracer<'_> {
    pub(super) fn simple(&mut self, words: &[Word], mut shell: Shell) -> Shells {
        let assignments: Vec<_> = words.iter().map_while(Assignment::of).collect();
        let Some((first, rest)) = words[assignments.len()..].split_first() else {
            assignments.iter().for_each(|assignment| self.assign(assignment, &mut shell));
            let has_substitution =
                words.iter().flatten().any(|part| matches!(part, Part::Substitution { .. }));
            if words.is_empty() && shell.output.is_some() {
                // `$(< file)`.
                shell.print(shell.stdin.clone().unwrap_or(UNKNOWN.into()));
            }
            return vec![shell.ending(if has_substitution {
                Status::Either
            } else {
                Status::Success
            })];
        };

        let first_source = self.sources.position();
        let mut expanded = self.fields(std::slice::from_ref(first), &mut shell, false);
        let name = expanded.first().cloned().unwrap_or_default();
        if matches!(name.as_str(), "export" | "local" | "declare" | "typeset" | "readonly") {
            self.declare(&name, rest, &mut shell);
            return vec![shell.ending(Status::Success)];
        }
        // Reading directories for the likes of grep would only cost time.
        let globs = !programs::only_reads(program_name(&name))
            || shell.output.is_some() && programs::has_known_output(&name);
        expanded.extend(self.fields(rest, &mut shell, globs));

        let kept = shell.shadowed.len();
        for assignment in &assignments {
            shell.shadow(assignment.name);
            self.assign(assignment, &mut shell);
            shell.export(assignment.name);
        }
        self.sources.start_feeding(first_source);
        let mut shells = match shell.functions.get(&name).cloned() {
            Some(function) => self.function(&function, expanded, shell),
            None => self.builtin_or_program(&expanded, shell),
        };
        self.sources.stop_feeding();
        shells.iter_mut().for_each(|shell| shell.unshadow(kept));
        shells
    }

    fn assign(&mut self, assignment: &Assignment, shell: &mut Shell) {
        let first_source = self.sources.position();
        let earlier = shell
            .get(assignment.name, self.start.machine)
            .filter(|_| assignment.appends)
            .unwrap_or_default();
        let values = match &assignment.value[..] {
            [Part::Array(items)] => [&earlier[..], &self.fields(items, shell, true)].concat(),
            value => vec![earlier.concat() + &self.joined(value, shell)],
        };
        self.budget.spend(values.len() / 16 + shell.variables.len() / 16);
        self.sources.assign(assignment.name, first_source);
        shell.set(assignment.name, values, self.start.machine);
    }

    fn declare(&mut self, builtin: &str, words: &[Word], shell: &mut Shell) {
        let mut exports = builtin == "export";
        for word in words {
            let assignment = Assignment::of(word);
            let text = assignment
                .as_ref()
                .map_or_else(|| self.joined(word, shell), |assignment| assignment.name.to_owned());
            if text.starts_with('-') {
                exports |= text.contains('x');
                continue;
            }
            let (name, quoted_value) =
                text.split_once('=').map_or((&*text, None), |(name, value)| (name, Some(value)));
            if builtin == "local" {
                shell.shadow(name);
            }
            match &assignment {
                Some(assignment) => self.assign(assignment, shell),
                None if builtin == "local" || quoted_value.is_some() => {
                    shell.set(
                        name,
                        Vec::from_iter(quoted_value.map(str::to_owned)),
                        self.start.machine,
                    );
                }
                None => {}
            }
            if exports {
                shell.export(name);
            }
        }
    }

    fn function(&mut self, function: &Function, mut words: Vec<String>, shell: Shell) -> Shells {
        words[0] = shell.arguments.first().cloned().unwrap_or_default();
        self.with_arguments(Some(words), shell, |tracer, shell| {
            let callee = Callee::Function(function.clone());
            tracer
                .unless_repeated(callee, shell, |tracer, shell| tracer.command(&function.0, shell))
        })
    }

    /// Walks a function or a sourced file, which ends at `return` and may have arguments of its own.
    pub(super) fn with_arguments(
        &mut self,
        words: Option<Vec<String>>,
        mut shell: Shell,
        walk: impl FnOnce(&mut Self, Shell) -> Shells,
    ) -> Shells {
        let outer = words.map(|words| std::mem::replace(&mut shell.arguments, words.into()));
        let mut shells = self.called(shell, walk);
        for shell in &mut shells {
            shell.flow = if shell.flow == Flow::Returning { Flow::Running } else { shell.flow };
            if let Some(outer) = &outer {
                shell.arguments = Rc::clone(outer);
            }
        }
        shells
    }

    pub(super) fn program(&mut self, words: &[String], mut shell: Shell) -> Shell {
        if !programs::only_reads(program_name(&words[0])) {
            self.budget.spend(STEPS_FOR_A_PROGRAM);
        }
        self.has_run_skipped_code |= is_skipped(&words[0]);
        let call = Call {
            words,
            machine: self.start.machine,
            shell: &shell,
            files: &self.files,
            sources: &self.sources,
            budget: &self.budget,
        };
        let answer = match self.observer.on_call(&call) {
            Answer::Unknown => programs::model(&call, self.start.wrappers),
            answer => answer,
        };
        if call.is_captured() && programs::may_print_files(call.program()) {
            self.sources.add(program_name(&words[0]), &words[1..], shell.dir.as_ref());
        }
        programs::apply_to_files(
            words,
            &shell,
            &mut self.files,
            self.sources.since(self.sources.position()),
        );
        shell.status = Status::Either;
        match answer {
            Answer::Unknown => {
                self.files.may_have_changed = true;
                shell.print(UNKNOWN);
            }
            Answer::EditsFiles => {
                self.files.was_edited = true;
                shell.print(UNKNOWN);
            }
            Answer::Harmless => shell.print(UNKNOWN),
            Answer::Prints(text) => {
                shell.print(text);
                shell.status = Status::Success;
            }
            Answer::Fills(folder) => {
                self.files.fill_directory(&folder);
                shell.print(format!("{}\n", folder.display()));
                shell.status = Status::Success;
            }
            Answer::Runs(commands) => {
                shell =
                    self.subshell(shell, |tracer, shell| tracer.started_by(words, commands, shell));
                shell.status = Status::Either;
            }
        }
        shell
    }

    /// Walks the commands that the program with these words starts.
    fn started_by(&mut self, words: &[String], commands: Vec<Nested>, mut shell: Shell) -> Shells {
        // If a command's directory turns out to be unknown, one of these words may be why.
        shell.is_dir_skipped |= words.iter().any(|word| is_skipped(word));
        self.unless_repeated(Callee::Program(words.to_vec()), shell, |tracer, mut shell| {
            for nested in commands {
                shell = tracer.subshell(shell, |tracer, shell| {
                    tracer.called(shell, |tracer, shell| tracer.nested(nested, &shell))
                });
            }
            vec![shell]
        })
    }

    fn nested(&mut self, nested: Nested, parent: &Shell) -> Shells {
        self.budget.spend(1);
        if self.budget.is_spent() {
            return Shells::new();
        }
        let mut shell = parent.child();
        match nested.dir {
            Some(Directory::Missing) => return Shells::new(),
            Some(Directory::Known(dir)) => shell.dir = Some(dir.into()),
            Some(Directory::Unknown) => shell.dir = None,
            None => {}
        }
        for (name, value) in nested.variables {
            shell.set(&name, Vec::from_iter(value), self.start.machine);
            shell.export(&name);
        }
        shell.is_guess |= nested.is_guess;
        shell.is_remote |= nested.is_remote;
        let Some(text) = nested.text else { return self.builtin_or_program(&nested.words, shell) };
        shell.arguments =
            if nested.words.is_empty() { ["sh".to_owned()].into() } else { nested.words.into() };
        self.text(&text.into(), shell)
    }
}
