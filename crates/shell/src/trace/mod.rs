//! Walking a script as a shell would, along every path that it could take.

mod builtins;
mod conditions;
mod expand;
mod patterns;
mod shell;
mod simple;

use std::path::Path;
use std::rc::Rc;

use host::Machine;

pub(crate) use self::patterns::glob;
pub use self::patterns::glob_pattern;
pub(crate) use self::shell::Shell;
use self::shell::{Flow, Function, Status, settle};
use crate::Text;
use crate::files::{self, Files};
use crate::syntax::{self, Chain, Command, Kind, Part, Pipeline, Redirect, Script, Word};
use crate::{Answer, Call, TEXT_LIMIT, UNKNOWN, is_known};

/// Commands that may be visited in all, and in one script that the command starts.
const STEPS: usize = 300_000;
const STEPS_IN_A_SCRIPT: usize = 20_000;
/// Scripts, functions, aliases and wrappers inside one another.
const MOST_CALLS: usize = 24;
const MOST_BLOCKS: usize = 2 * syntax::MOST_LEVELS;
/// A loop whose condition is unknown is walked twice, to see what one pass does to the next.
const UNCERTAIN_PASSES: usize = 2;
const MOST_PASSES: usize = 1_000;

pub trait Observer {
    /// A program would be started.
    fn on_call(&mut self, call: &Call) -> Answer;

    /// A redirection would write to this file. Its name may hold [`UNKNOWN`].
    fn on_write(&mut self, _path: &Path) {}

    /// This text would run, but could not be followed.
    fn on_unreadable(&mut self, text: &str, why: &str);
}

pub struct Start<'a> {
    pub machine: &'a Machine,
    pub dir: &'a Path,
    /// More programs that run the command in their arguments.
    pub wrappers: &'a [String],
}

pub fn trace(text: &Text, start: &Start, observer: &mut dyn Observer) {
    let mut tracer =
        Tracer { start, observer, files: Files::default(), steps_left: STEPS, calls: 0, blocks: 0, gave_up: None };
    // A NUL in the text would pass for the mark of the unknown.
    let cleaned = (!is_known(text)).then(|| text.replace('\0', "").into());
    tracer.text(cleaned.as_ref().unwrap_or(text), Shell::new(start.dir));
}

/// The states that the shell could be in.
type Shells = Vec<Shell>;

struct Tracer<'a> {
    start: &'a Start<'a>,
    observer: &'a mut dyn Observer,
    files: Files,
    steps_left: usize,
    calls: usize,
    blocks: usize,
    /// Why the text that is being walked was abandoned.
    gave_up: Option<&'static str>,
}

impl Tracer<'_> {
    fn text(&mut self, text: &Text, shell: Shell) -> Shells {
        if text.len() > TEXT_LIMIT {
            self.observer.on_unreadable(text, "it is larger than the limit of 1 MiB");
            return vec![shell.ending(Status::Either)];
        }
        let parsed = syntax::parse(text);
        // One tangled script must not use up the steps of the commands after it.
        let reserved = if self.calls == 0 { 0 } else { self.steps_left.saturating_sub(STEPS_IN_A_SCRIPT) };
        self.steps_left -= reserved;
        self.spend(text.len() / 64);
        let shells = self.script(&parsed.script, vec![shell]);
        self.steps_left += reserved;
        if let Some(why) = self.gave_up.take() {
            self.observer.on_unreadable(text, why);
        } else if let Some((why, rest)) = parsed.failure {
            self.observer.on_unreadable(rest, why);
        }
        shells
    }

    /// Returns whether there are steps left.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        if self.steps_left == 0 {
            self.gave_up = Some("it has too many steps to follow");
        }
        self.steps_left > 0
    }

    fn called(&mut self, shell: Shell, walk: impl FnOnce(&mut Self, Shell) -> Shells) -> Shells {
        if self.calls >= MOST_CALLS {
            self.gave_up = Some("its scripts, functions or aliases go too deep");
            return vec![shell.ending(Status::Either)];
        }
        self.calls += 1;
        let shells = walk(self, shell);
        self.calls -= 1;
        shells
    }

    /// Applies `step` to each shell that is still running.
    fn each(&mut self, shells: Shells, mut step: impl FnMut(&mut Self, Shell) -> Shells) -> Shells {
        let mut next = Shells::new();
        for shell in shells {
            if shell.flow == Flow::Running { next.extend(step(self, shell)) } else { next.push(shell) }
        }
        settle(next)
    }

    fn script(&mut self, script: &Script, mut shells: Shells) -> Shells {
        for chain in script {
            shells
                .iter_mut()
                .filter(|shell| shell.flow == Flow::Running)
                .for_each(|shell| shell.status = Status::Either);
            shells = self.each(settle(shells), |tracer, shell| match chain.is_background {
                true => {
                    vec![tracer.subshell(shell, |tracer, shell| tracer.chain(chain, shell)).ending(Status::Success)]
                }
                false => tracer.chain(chain, shell),
            });
        }
        shells
    }

    fn chain(&mut self, chain: &Chain, shell: Shell) -> Shells {
        let mut shells = self.pipeline(&chain.first, shell);
        for (after_success, pipeline) in &chain.rest {
            let (taken, skipped) = split(shells, *after_success);
            shells = self.each(taken, |tracer, shell| tracer.pipeline(pipeline, shell));
            shells.extend(skipped);
        }
        shells
    }

    fn pipeline(&mut self, pipeline: &Pipeline, shell: Shell) -> Shells {
        let mut shells = match &pipeline.commands[..] {
            [only] => self.command(only, shell),
            [earlier @ .., last] => {
                let mut piped = shell.clone();
                for command in earlier {
                    piped.stdin = Some(self.output_of(&piped, |tracer, shell| tracer.command(command, shell)));
                }
                vec![Shell { stdin: shell.stdin, ..self.subshell(piped, |tracer, shell| tracer.command(last, shell)) }]
            }
            [] => vec![shell],
        };
        if pipeline.is_negated {
            shells.iter_mut().for_each(|shell| shell.status = shell.status.negated());
        }
        shells
    }

    /// Walks in a copy of the shell. Only its status and output come back.
    fn subshell(&mut self, mut shell: Shell, walk: impl FnOnce(&mut Self, Shell) -> Shells) -> Shell {
        let ends = walk(self, shell.clone());
        if let Some(end) = ends.into_iter().reduce(Shell::merged) {
            (shell.status, shell.output) = (end.status, end.output);
        }
        shell
    }

    fn output_of(&mut self, shell: &Shell, walk: impl FnOnce(&mut Self, Shell) -> Shells) -> Text {
        self.subshell(Shell { output: Some(Text::default()), ..shell.clone() }, walk).output.unwrap_or_default()
    }

    fn command(&mut self, command: &Command, shell: Shell) -> Shells {
        if self.blocks >= MOST_BLOCKS {
            self.gave_up = Some("it is nested too deeply");
        }
        if self.blocks >= MOST_BLOCKS || !self.spend(1) {
            return vec![shell.ending(Status::Either)];
        }
        self.blocks += 1;
        let shells = if command.redirects.is_empty() {
            self.kind(&command.kind, shell)
        } else {
            self.redirected(command, shell)
        };
        self.blocks -= 1;
        shells
    }

    fn redirected(&mut self, command: &Command, mut shell: Shell) -> Shells {
        let (outer_stdin, mut has_input, mut stdout) = (shell.stdin.clone(), false, None);
        for redirect in &command.redirects {
            match redirect {
                Redirect::Here(body) => {
                    let text = match body.get().map_or(&[][..], Vec::as_slice) {
                        [Part::Document(text)] => text.clone(),
                        body => self.joined(body, &mut shell).into(),
                    };
                    (shell.stdin, has_input) = (Some(text), true);
                }
                Redirect::Input(source) => {
                    let source = self.joined(source, &mut shell);
                    let path = files::join(shell.dir.as_deref(), &source);
                    (shell.stdin, has_input) =
                        (path.and_then(|path| self.files.read(&path).ok()).map(Text::from), true);
                }
                Redirect::Output { target, is_stdout, appends } => {
                    let target = self.joined(target, &mut shell);
                    let path = shell.dir.as_deref().unwrap_or(Path::new(UNKNOWN)).join(&target);
                    let file = (target != "/dev/null").then_some((path, *appends));
                    file.iter().for_each(|(path, _)| self.observer.on_write(path));
                    stdout = if *is_stdout { Some(file) } else { stdout };
                }
            }
        }
        let outer_output =
            stdout.as_ref().map(|file| std::mem::replace(&mut shell.output, file.as_ref().map(|_| Text::default())));
        let mut shells = self.kind(&command.kind, shell);
        for shell in &mut shells {
            if let Some(outer_output) = &outer_output {
                let printed = std::mem::replace(&mut shell.output, outer_output.clone());
                if let (Some(Some((path, appends))), Some(printed)) = (stdout.take(), printed) {
                    self.files.write(&path, printed, appends);
                }
            }
            if has_input {
                shell.stdin.clone_from(&outer_stdin);
            }
        }
        shells
    }

    fn kind(&mut self, kind: &Kind, mut shell: Shell) -> Shells {
        match kind {
            Kind::Simple(words) => self.simple(words, shell),
            Kind::Subshell(body) => vec![self.subshell(shell, |tracer, shell| tracer.script(body, vec![shell]))],
            Kind::Group(body) => self.script(body, vec![shell]),
            Kind::If { condition, then, otherwise } => {
                let (taken, skipped) = split(self.script(condition, vec![shell]), true);
                let mut shells = self.script(then, taken);
                shells.extend(
                    self.script(otherwise, skipped.into_iter().map(|shell| shell.ending(Status::Either)).collect()),
                );
                shells
            }
            Kind::Loop { condition, runs_while, body } => self.while_loop(condition, *runs_while, body, shell),
            Kind::For { name, items, body } => self.for_loop(name, items, body, shell),
            Kind::Case { subject, arms } => self.case(subject, arms, shell),
            Kind::Function { name, body } => {
                Rc::make_mut(&mut shell.functions).insert(name.clone(), Function(Rc::clone(body)));
                vec![shell.ending(Status::Success)]
            }
            Kind::Test(words) => {
                let status = self.double_bracket_test(words, &mut shell);
                vec![shell.ending(status)]
            }
        }
    }

    fn while_loop(&mut self, condition: &Script, runs_while: bool, body: &Script, shell: Shell) -> Shells {
        let (mut looping, mut done, mut uncertain_passes) = (vec![shell], Shells::new(), 0);
        for _ in 0..MOST_PASSES {
            let (taken, ended) = split(self.script(condition, looping.clone()), runs_while);
            uncertain_passes += usize::from(!ended.is_empty());
            done.extend(ended);
            let next = self.pass(body, taken, &mut done);
            let is_stuck = next == looping;
            looping = next;
            if looping.is_empty() || is_stuck || uncertain_passes >= UNCERTAIN_PASSES {
                break;
            }
        }
        done.into_iter().chain(looping).map(|shell| shell.ending(Status::Either)).collect()
    }

    fn for_loop(&mut self, name: &str, items: &[Word], body: &Script, mut shell: Shell) -> Shells {
        let items = self.fields(items, &mut shell, true);
        let (mut looping, mut done) = (vec![shell], Shells::new());
        for item in items {
            looping.iter_mut().for_each(|shell| shell.set(name, vec![item.clone()], self.start.machine));
            looping = self.pass(body, looping, &mut done);
        }
        done.extend(looping);
        done
    }

    /// One pass through a loop's body. Returns the shells that go round again.
    fn pass(&mut self, body: &Script, shells: Shells, done: &mut Shells) -> Shells {
        let mut looping = Shells::new();
        for mut shell in self.script(body, shells) {
            let goes_on = matches!(shell.flow, Flow::Running | Flow::Continuing);
            if goes_on || shell.flow == Flow::Breaking {
                (shell.flow, shell.status) = (Flow::Running, Status::Either);
            }
            if goes_on { looping.push(shell) } else { done.push(shell) }
        }
        *done = settle(std::mem::take(done));
        settle(looping)
    }

    fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, Script)], mut shell: Shell) -> Shells {
        let subject = self.joined(subject, &mut shell);
        let mut shells = Shells::new();
        for (patterns, body) in arms {
            let matches: Vec<_> = patterns
                .iter()
                .map(|pattern| patterns::matches(&self.pattern(pattern, &mut shell), &subject))
                .collect();
            if matches.iter().any(|&status| status != Status::Failure) {
                shells.extend(self.script(body, vec![shell.clone()]));
            }
            if matches.contains(&Status::Success) {
                return shells;
            }
        }
        shells.push(shell.ending(Status::Success));
        shells
    }
}

/// The shells that go on after this outcome, and those that do not. An unsure one does both.
fn split(shells: Shells, after_success: bool) -> (Shells, Shells) {
    let wanted = Status::from(after_success);
    let (mut taken, mut skipped) = (Shells::new(), Shells::new());
    for shell in shells {
        if shell.flow != Flow::Running || shell.status == wanted.negated() {
            skipped.push(shell);
            continue;
        }
        if shell.status == Status::Either {
            skipped.push(shell.clone().ending(wanted.negated()));
        }
        taken.push(shell.ending(wanted));
    }
    (settle(taken), settle(skipped))
}
