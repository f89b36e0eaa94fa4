//! `test`, `[` and `[[`, where the answer can be known.

use super::shell::Status;
use super::{Shell, Tracer, patterns};
use crate::syntax::{Part, Word};
use crate::{files, is_known};

impl Tracer<'_> {
    pub(super) fn double_bracket_test(&mut self, words: &[Word], shell: &mut Shell) -> Status {
        let is = |word: &Word, operator: &str| matches!(&word[..], [Part::Text { text, is_quoted: false }] if text == operator);
        let has_brackets = words.iter().any(|word| is(word, "(") || is(word, ")"));
        let mut clause = |words: &[Word]| match words {
            [subject, operator, pattern]
                if ["==", "=", "!="].iter().any(|equality| is(operator, equality)) =>
            {
                let matches =
                    patterns::matches(&self.pattern(pattern, shell), &self.joined(subject, shell));
                if is(operator, "!=") { matches.negated() } else { matches }
            }
            _ => {
                let words: Vec<_> = words.iter().map(|word| self.joined(word, shell)).collect();
                self.test(&words, shell)
            }
        };
        let mut all_of = |words: &[Word]| {
            words.split(|word| is(word, "&&")).map(&mut clause).fold(Status::Success, both)
        };
        let none = words
            .split(|word| is(word, "||"))
            .map(|words| all_of(words).negated())
            .fold(Status::Success, both);
        if has_brackets { Status::Either } else { none.negated() }
    }

    pub(super) fn test(&self, words: &[String], shell: &Shell) -> Status {
        if !words.iter().all(|word| is_known(word)) || words.len() > 4 {
            return Status::Either;
        }
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let (is_negated, words) =
            words.strip_prefix(&["!"]).map_or((false, &words[..]), |rest| (true, rest));
        let holds = match *words {
            [text] | ["-n", text] => Some(!text.is_empty()),
            ["-z", text] => Some(text.is_empty()),
            [one, "=" | "==", other] => Some(one == other),
            [one, "!=", other] => Some(one != other),
            [one, operator, other] => compare(one, operator, other),
            [operator @ ("-d" | "-e" | "-f"), path] => files::join(shell.dir.as_deref(), path)
                .filter(|_| !self.files.may_have_changed && !self.files.was_edited)
                .map(|path| {
                    let (is_directory, is_file) = (
                        self.files.is_directory(&path),
                        path.is_file() || self.files.was_written(&path),
                    );
                    operator != "-f" && is_directory || operator != "-d" && is_file
                }),
            _ => None,
        };
        holds.map_or(Status::Either, |holds| (holds != is_negated).into())
    }
}

fn both(one: Status, other: Status) -> Status {
    match (one, other) {
        (Status::Failure, _) | (_, Status::Failure) => Status::Failure,
        (Status::Success, Status::Success) => Status::Success,
        _ => Status::Either,
    }
}

fn compare(one: &str, operator: &str, other: &str) -> Option<bool> {
    let order = one.parse::<i64>().ok()?.cmp(&other.parse().ok()?);
    Some(match operator {
        "-eq" => order.is_eq(),
        "-ne" => order.is_ne(),
        "-lt" => order.is_lt(),
        "-le" => order.is_le(),
        "-gt" => order.is_gt(),
        "-ge" => order.is_ge(),
        _ => return None,
    })
}
