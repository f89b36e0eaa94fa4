//! The builtins that set variables from the shell's input or from its arguments.

use super::shell::Status;
use super::{Shell, Tracer};
use crate::{SKIPPED, Text, UNKNOWN, is_known};

mod read {
    crate::flags! {
        style: Exact;
        ARRAY = with_value("-a");
        CHARACTER_COUNT = with_value("-n -N");
        DESCRIPTOR = with_value("-u");
        OTHERS = with_value("-d -p -t");
    }
}

impl Tracer<'_> {
    pub(super) fn read(&mut self, arguments: &[String], shell: &mut Shell) -> Status {
        let flags = read::SYNTAX.parse(arguments);
        let is_followed = !flags.has(read::DESCRIPTOR)
            && !flags.has(read::CHARACTER_COUNT)
            && !flags.has(read::ARRAY);
        let Line { text, status } =
            if is_followed { Line::take(shell) } else { Line::unknown(shell) };
        let separators = match shell.get("IFS", self.start.machine) {
            Some(values) => values.concat(),
            None => " \t".to_owned(),
        };
        let names = if flags.operands.is_empty() {
            vec![flags.value(read::ARRAY).unwrap_or("REPLY")]
        } else {
            flags.operands
        };
        let mut rest = &*text;
        for (position, name) in names.iter().enumerate() {
            // The last name gets all that is left.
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

    pub(super) fn mapfile(&mut self, arguments: &[String], shell: &mut Shell) -> Status {
        let stdin = shell.stdin.take().unwrap_or(UNKNOWN.into());
        let name = arguments.last().map_or("MAPFILE", String::as_str);
        shell.set(name, stdin.lines().map(str::to_owned).collect(), self.start.machine);
        self.sources.assign(name, self.sources.position());
        Status::Success
    }

    pub(super) fn getopts(&mut self, arguments: &[String], shell: &mut Shell) -> Status {
        let [letters, name, ..] = arguments else { return Status::Failure };
        let machine = self.start.machine;
        let position = match shell.get("OPTIND", machine) {
            Some(values) => values.concat().parse().ok(),
            None => Some(1),
        };
        let found = match position {
            Some(position) => FoundFlag::at(position, &shell.arguments, letters),
            None => Some(FoundFlag::unknown()),
        };
        let Some(FoundFlag { letter, value, next_position }) = found else {
            return Status::Failure;
        };
        let status = if is_known(&next_position) { Status::Success } else { Status::Either };
        shell.set(name, vec![letter], machine);
        shell.set("OPTARG", vec![value], machine);
        shell.set("OPTIND", vec![next_position], machine);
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

/// What one `getopts` finds, as the text of the three variables that it sets.
struct FoundFlag {
    letter: String,
    value: String,
    next_position: String,
}

impl FoundFlag {
    fn unknown() -> Self {
        Self {
            letter: UNKNOWN.to_owned(),
            value: UNKNOWN.to_owned(),
            next_position: UNKNOWN.to_owned(),
        }
    }

    /// Returns `None` when the flags have ended. In `letters`, `:` follows each that takes a value.
    fn at(position: usize, arguments: &[String], letters: &str) -> Option<Self> {
        let word = arguments.get(position)?;
        let may_be_flag = word.starts_with('-') || word.starts_with(UNKNOWN);
        if word == "--" || !may_be_flag {
            return None;
        }
        // Several flags in one word are not followed.
        if word.len() != "-x".len() || !is_known(word) {
            return Some(Self::unknown());
        }
        let letter = word[1..].to_owned();
        let mut value = String::new();
        let mut next_position = position + 1;
        if letters.contains(&format!("{letter}:")) {
            value = arguments.get(next_position).cloned().unwrap_or_default();
            next_position += 1;
        }
        Some(Self { letter, value, next_position: next_position.to_string() })
    }
}
