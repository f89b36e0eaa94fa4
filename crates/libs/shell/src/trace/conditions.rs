//! `test`, `[` and `[[`, where the answer can be known.

use super::shell::Status;
use super::{Shell, Tracer, patterns};
use crate::syntax::{Part, Word};
use crate::{files, is_known};

/// A longer `test` has brackets or `-a` and `-o`, which are not followed.
const MAX_TEST_WORDS: usize = 4;

impl Tracer<'_> {
    pub(super) fn double_bracket_test(&mut self, words: &[Word], shell: &mut Shell) -> Status {
        // Every clause is expanded, even once the answer is known, as it may hold a command.
        let mut any = Status::Failure;
        for alternative in words.split(|word| is_operator(word, "||")) {
            let mut all = Status::Success;
            for clause in alternative.split(|word| is_operator(word, "&&")) {
                all = both(all, self.clause(clause, shell));
            }
            any = one_of(any, all);
        }
        let has_brackets =
            words.iter().any(|word| is_operator(word, "(") || is_operator(word, ")"));
        if has_brackets { Status::Either } else { any }
    }

    /// Tests a part of `[[ … ]]` that has no `&&` or `||` in it.
    fn clause(&mut self, words: &[Word], shell: &mut Shell) -> Status {
        if let [subject, operator, pattern] = words
            && ["==", "=", "!="].iter().any(|equality| is_operator(operator, equality))
        {
            let pattern = self.pattern(pattern, shell);
            let matches = patterns::matches(&pattern, &self.joined(subject, shell));
            return if is_operator(operator, "!=") { matches.negated() } else { matches };
        }
        let words: Vec<_> = words.iter().map(|word| self.joined(word, shell)).collect();
        self.test(&words, shell)
    }

    pub(super) fn test(&self, words: &[String], shell: &Shell) -> Status {
        if !words.iter().all(|word| is_known(word)) || words.len() > MAX_TEST_WORDS {
            return Status::Either;
        }
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        match words.strip_prefix(&["!"]) {
            Some(rest) => self.plain_test(rest, shell).negated(),
            None => self.plain_test(&words, shell),
        }
    }

    fn plain_test(&self, words: &[&str], shell: &Shell) -> Status {
        let holds = match *words {
            [text] | ["-n", text] => Some(!text.is_empty()),
            ["-z", text] => Some(text.is_empty()),
            [one, "=" | "==", other] => Some(one == other),
            [one, "!=", other] => Some(one != other),
            [one, operator, other] => compare(one, operator, other),
            [operator @ ("-d" | "-e" | "-f"), path] => self.file_test(operator, path, shell),
            _ => None,
        };
        holds.map_or(Status::Either, Status::from)
    }

    /// Returns `None` when the path is unknown, or an earlier program may have made the file.
    fn file_test(&self, operator: &str, path: &str, shell: &Shell) -> Option<bool> {
        if self.files.may_have_changed || self.files.was_edited {
            return None;
        }
        let path = files::join(shell.dir.as_deref(), path)?;
        let is_file = || path.is_file() || self.files.was_written(&path);
        Some(match operator {
            "-d" => self.files.is_directory(&path),
            "-f" => is_file(),
            _ => self.files.is_directory(&path) || is_file(),
        })
    }
}

fn is_operator(word: &Word, operator: &str) -> bool {
    matches!(&word[..], [Part::Text { text, is_quoted: false }] if text == operator)
}

fn one_of(one: Status, other: Status) -> Status {
    match (one, other) {
        (Status::Success, _) | (_, Status::Success) => Status::Success,
        (Status::Failure, Status::Failure) => Status::Failure,
        _ => Status::Either,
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
