//! Restoring placeholders in a shell command, so that each value stays text.
//!
//! The command is first traced with a plain marker for each placeholder, which shows the program
//! that would get it. A value with special characters is then spelled for that program, quoted for
//! the shell, and traced again to see that it arrives whole.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::Machine;
use base::process::Deadline;
use git_model::{Git, Model};
use shell::{Answer, Call, Observer, Quoting, Quotings, Start, WriteMode, is_among};

use super::file::Target;
use super::languages::{self, Delivery};
use super::programs::{self, INTERPRETERS, SHELLS};
use super::{Refusal, Slot, filled, is_plain, outward, slots};
use crate::Context;
use crate::keeper::Keeper;

const TIME_TO_TRACE: Duration = Duration::from_secs(3);
pub const MARKER: &str = "KEELSECRET";
/// How a value may be quoted inside a text that goes to another shell, as with `ssh` or `sh -c`.
const INNER_QUOTINGS: [Quoting; 5] =
    [Quoting::LiteralDocument, Quoting::Single, Quoting::Double, Quoting::Bare, Quoting::Document];
const ODD_PLACE: &str = "cannot be quoted with certainty where it stands. Give it as a plain \
    argument, or use an Edit.";
const SEVERAL_USES: &str = "the programs that get it need it written in different ways. Repeat the \
    placeholder for each, with no variable.";
/// These take text as code, and are no programs whose arguments the tracer would show.
const EVALUATORS: &str = "alias eval trap";
/// This saves handoffs, which keep their placeholders as plans and memory notes do.
const HANDOFF_WRITER: &str = "smartzone";

pub fn restored(
    context: &Context,
    keeper: &Keeper,
    cwd: &Path,
    command: &str,
) -> Result<String, Refusal> {
    let slots = slots(keeper, command, |_| false)?;
    let machine = &context.machine;
    let tracer = Tracer { machine, keeper, cwd, deadline: Deadline::after(TIME_TO_TRACE) };
    let marked = filled(command, &slots, |slot| Ok(marker_of(slot)))?;
    let run = tracer.run(&marked, !slots.is_empty());
    if let Some(refusal) = run.refusal {
        return Err(refusal);
    }
    if !slots.is_empty() && !run.is_whole {
        return Err(Refusal::NotFollowed);
    }
    let quotings = Quotings::of(&marked);
    filled(command, &slots, |slot| {
        if run.is_only_for_a_handoff(&marker_of(slot))? {
            return Ok(slot.placeholder.to_owned());
        }
        if is_plain(&slot.secret.value) {
            return Ok(slot.secret.value.clone());
        }
        let quoting = marked.find(&marker_of(slot)).and_then(|at| quotings.at(at));
        tracer.quoted(slot, quoting.ok_or_else(|| slot.unquotable(ODD_PLACE))?, &marked, &run)
    })
}

fn marker_of(slot: &Slot) -> String {
    format!("{MARKER}{}X", slot.range.start)
}

struct Tracer<'a> {
    machine: &'a Machine,
    keeper: &'a Keeper,
    cwd: &'a Path,
    deadline: Deadline,
}

impl Tracer<'_> {
    fn run(&self, command: &str, has_markers: bool) -> Run {
        let run = Run { calls: Vec::new(), written: Vec::new(), refusal: None, is_whole: true };
        let model = Model::new(self.deadline);
        let mut recorder = Recorder { keeper: self.keeper, has_markers, model, run };
        let start =
            Start { machine: self.machine, dir: self.cwd, wrappers: &[], deadline: self.deadline };
        let was_followed = shell::trace(&command.into(), &start, &mut recorder).is_ok();
        recorder.run.is_whole &= was_followed;
        recorder.run
    }

    fn quoted(
        &self,
        slot: &Slot,
        quoting: Quoting,
        marked: &str,
        run: &Run,
    ) -> Result<String, Refusal> {
        let marker = marker_of(slot);
        let receivers = run.receivers_of(&marker);
        let Some(&(call, part)) = receivers.last() else {
            if !is_assigned(marked, &marker) {
                return Err(slot.unquotable(ODD_PLACE));
            }
            return Ok(quoting.escape(&slot.secret.meaning()));
        };
        let spelled = self.spelled_for_all(slot, &receivers, run)?;
        let expected = run.calls[call].part(part).replace(&marker, &spelled);
        for inner in INNER_QUOTINGS {
            let candidate = quoting.escape(&inner.escape(&spelled));
            let trial = self.run(&marked.replace(&marker, &candidate), false);
            if trial.has_shape_of(run) && trial.calls[call].part(part) == expected {
                return Ok(candidate);
            }
        }
        Err(slot.unquotable(ODD_PLACE))
    }

    /// Through a variable, one placeholder can reach several programs.
    fn spelled_for_all(
        &self,
        slot: &Slot,
        receivers: &[(usize, Part)],
        run: &Run,
    ) -> Result<String, Refusal> {
        let marker = &marker_of(slot);
        let targets = run.written.iter().map(|path| Target::open(self.machine, path));
        let target = targets.max_by_key(|target| target.syntax("")).unwrap_or_default();
        let mut spellings = Vec::new();
        for (number, &(call, part)) in receivers.iter().enumerate() {
            let receiver = &run.calls[call];
            let delivery = Delivery { words: &receiver.words, text: receiver.part(part), marker };
            // A script has been followed if a later program gets the marker.
            if !delivery.is_script() || number + 1 == receivers.len() {
                spellings.push(languages::spelled(slot, &delivery, &target, self.machine)?);
            }
        }
        if run.calls.iter().any(|call| call.variables.contains(marker)) {
            spellings.push(slot.secret.meaning());
        }
        spellings.dedup();
        match spellings.pop() {
            Some(spelling) if spellings.is_empty() => Ok(spelling),
            _ => Err(slot.unquotable(SEVERAL_USES)),
        }
    }
}

/// Whether the marker is in the value of `NAME=…`, in a command that evaluates no text.
fn is_assigned(command: &str, marker: &str) -> bool {
    let mut words = command.split(|mark: char| mark.is_whitespace() || ";&|(".contains(mark));
    let evaluates = words.clone().any(|word| is_among(word, EVALUATORS));
    let word = words.find(|word| word.contains(marker)).unwrap_or_default();
    let Some((name, _)) = word.split_once('=') else { return false };
    !evaluates && name.chars().all(|mark| mark.is_ascii_alphanumeric() || mark == '_')
}

/// What a command would run.
struct Run {
    calls: Vec<Recorded>,
    /// The files that it would write text into.
    written: Vec<PathBuf>,
    refusal: Option<Refusal>,
    /// All of the command could be followed.
    is_whole: bool,
}

struct Recorded {
    words: Vec<String>,
    stdin: String,
    /// The values of the variables that the command exports to it, one after another.
    variables: String,
}

#[derive(Clone, Copy)]
enum Part {
    Word(usize),
    Stdin,
}

impl Recorded {
    /// Other programs further down a pipe get what the first was meant to print.
    fn runs_its_input(&self) -> bool {
        let takes_code = |name| is_among(name, SHELLS) || is_among(name, INTERPRETERS);
        self.words.iter().any(|word| takes_code(programs::name(word)))
    }

    fn part(&self, part: Part) -> &str {
        match part {
            Part::Word(number) => &self.words[number],
            Part::Stdin => &self.stdin,
        }
    }
}

impl Run {
    /// The calls that get a marker. A wrapper or a nested shell comes before the program it starts.
    fn receivers_of(&self, marker: &str) -> Vec<(usize, Part)> {
        let mut receivers = Vec::new();
        for (number, call) in self.calls.iter().enumerate() {
            if let Some(word) = call.words.iter().position(|word| word.contains(marker)) {
                receivers.push((number, Part::Word(word)));
            } else if call.stdin.contains(marker) && (receivers.is_empty() || call.runs_its_input())
            {
                receivers.push((number, Part::Stdin));
            }
        }
        receivers
    }

    fn is_only_for_a_handoff(&self, marker: &str) -> Result<bool, Refusal> {
        let mut receivers = Vec::new();
        for call in &self.calls {
            if call.stdin.contains(marker) || call.words.iter().any(|word| word.contains(marker)) {
                receivers.extend(call.words.first().map(|program| programs::name(program)));
            }
        }
        if !receivers.contains(&HANDOFF_WRITER) {
            return Ok(false);
        }
        let passes_it_on = |name| is_among(name, outward::COPIERS) || is_among(name, SHELLS);
        let has_other_use = !self.written.is_empty()
            || receivers.iter().any(|name| *name != HANDOFF_WRITER && !passes_it_on(name));
        if has_other_use { Err(Refusal::InHandoff) } else { Ok(true) }
    }

    fn has_shape_of(&self, other: &Self) -> bool {
        let lengths =
            |run: &Self| run.calls.iter().map(|call| call.words.len()).collect::<Vec<_>>();
        self.is_whole && lengths(self) == lengths(other)
    }
}

struct Recorder<'a> {
    keeper: &'a Keeper,
    has_markers: bool,
    model: Model,
    run: Run,
}

impl Observer for Recorder<'_> {
    fn on_call(&mut self, call: &Call) -> Answer {
        self.run.calls.push(Recorded {
            words: call.words.to_vec(),
            stdin: call.stdin().to_owned(),
            variables: call.own_variables().map(|(_, value)| value).collect(),
        });
        let edits_in_place =
            call.program() == "sed" && call.arguments().iter().any(|word| word.starts_with("-i"));
        if (edits_in_place || call.program() == "tee")
            && let Some(file) = call.arguments().last()
        {
            self.run.written.extend(call.path(file));
        }
        // A Write has restored the placeholders in notes that were put in a file first.
        if call.program() == HANDOFF_WRITER && self.keeper.has_known_value(call.stdin()) {
            self.run.refusal = Some(Refusal::InHandoff);
        }
        if self.run.refusal.is_none() {
            self.run.refusal = outward::refusal(call, self.keeper, self.has_markers);
        }
        match Git::of(call) {
            Some(git) => self.model.follow(&git).unwrap_or(Answer::Unknown),
            None => Answer::Unknown,
        }
    }

    fn on_write(&mut self, path: &Path, _mode: WriteMode) {
        if !path.starts_with("/dev") {
            self.run.written.push(path.to_owned());
        }
    }

    fn on_unreadable(&mut self, text: &str, _why: &str) {
        self.run.is_whole &= !text.contains(MARKER);
    }
}
