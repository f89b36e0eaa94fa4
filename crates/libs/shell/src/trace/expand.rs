//! From a word to the arguments that it becomes.

use std::path::Path;

use glob::Pattern;

use super::patterns::{self, WILDCARDS};
use super::{Shell, Tracer};
use crate::files::WriteMode;
use crate::syntax::{Part, Script, Word};
use crate::{SKIPPED, UNKNOWN, is_known};

/// One command has this many words at most. All that come after them are skipped as one.
const MAX_FIELDS: usize = 40_000;
const NAMES_IN_A_STEP: usize = 2;

/// What becomes of a word that is a glob.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Globs {
    /// It is replaced by the paths that match it.
    Expand,
    /// It stays as it is written.
    Keep,
}

/// An argument under construction.
pub(super) type Field = Vec<Piece>;

/// A stretch of an argument. Only an unquoted one can make the argument a glob.
pub(super) struct Piece {
    pub text: String,
    pub is_quoted: bool,
}

/// The arguments that some words have become so far.
pub(super) struct Fields {
    finished: Vec<Field>,
    current: Field,
    /// Whether white space in an unquoted value starts a new argument.
    pub splits: bool,
}

impl Fields {
    /// Ends the present argument, if one has begun.
    pub fn finish(&mut self) {
        let mut field = std::mem::take(&mut self.current);
        if field.is_empty() || self.finished.len() > MAX_FIELDS {
            return;
        }
        if self.finished.len() == MAX_FIELDS {
            field = vec![Piece { text: SKIPPED.to_owned(), is_quoted: true }];
        }
        self.finished.push(field);
    }

    pub fn push_quoted(&mut self, text: impl Into<String>) {
        self.current.push(Piece { text: text.into(), is_quoted: true });
    }

    fn push_unquoted(&mut self, text: &str) {
        self.current.push(Piece { text: text.to_owned(), is_quoted: false });
    }

    /// Adds the result of an expansion, which may be split into several arguments.
    pub fn push_value(&mut self, value: &str, is_quoted: bool) {
        if is_quoted || !self.splits {
            self.current.push(Piece { text: value.to_owned(), is_quoted });
            return;
        }
        for (index, piece) in value.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.finish();
            }
            if !piece.is_empty() {
                self.push_unquoted(piece);
            }
        }
    }
}

fn text_of(field: Field) -> String {
    // Starting from the first piece spares a copy of it.
    field.into_iter().map(|piece| piece.text).reduce(|text, more| text + &more).unwrap_or_default()
}

fn pattern_of(field: &Field) -> String {
    field
        .iter()
        .map(
            |piece| if piece.is_quoted { Pattern::escape(&piece.text) } else { piece.text.clone() },
        )
        .collect()
}

fn is_known_glob(field: &Field) -> bool {
    field.iter().any(|piece| !piece.is_quoted && piece.text.contains(WILDCARDS))
        && field.iter().all(|piece| is_known(&piece.text))
}

impl Tracer<'_> {
    /// The arguments that these words become.
    pub(super) fn fields(
        &mut self,
        words: &[Word],
        shell: &mut Shell,
        globs: Globs,
    ) -> Vec<String> {
        let mut fields = Fields { finished: Vec::new(), current: Field::new(), splits: true };
        for word in words {
            let alternatives = patterns::expand_braces(word);
            for word in alternatives.as_deref().unwrap_or(std::slice::from_ref(word)) {
                self.expand(word, shell, &mut fields);
                fields.finish();
            }
        }
        self.budget.spend(fields.finished.len() / NAMES_IN_A_STEP);

        let mut arguments = Vec::with_capacity(fields.finished.len());
        for field in fields.finished {
            if globs == Globs::Keep || !is_known_glob(&field) {
                arguments.push(text_of(field));
            } else if arguments.len() > MAX_FIELDS || self.budget.is_spent() {
                arguments.push(SKIPPED.to_owned());
            } else {
                arguments.extend(self.matching_paths(field, shell));
            }
        }
        arguments
    }

    fn matching_paths(&mut self, field: Field, shell: &Shell) -> Vec<String> {
        let pattern = pattern_of(&field);
        let text = text_of(field);
        let found = patterns::glob(&pattern, shell.dir.as_deref());
        self.budget.spend(found.names_read / NAMES_IN_A_STEP);
        match found.paths {
            Some(matches) if matches.is_empty() => vec![text],
            Some(matches) => matches,
            None => {
                let is_dir_unknown =
                    shell.dir.is_none() && !text.starts_with('/') && !shell.is_dir_skipped;
                vec![text.replace(WILDCARDS, if is_dir_unknown { UNKNOWN } else { SKIPPED })]
            }
        }
    }

    /// Expands a word that is neither split nor globbed, such as an assignment's value.
    pub(super) fn joined(&mut self, word: &[Part], shell: &mut Shell) -> String {
        text_of(self.unsplit(word, shell))
    }

    /// Expands a word into a pattern, in which what was quoted matches only itself.
    pub(super) fn pattern(&mut self, word: &[Part], shell: &mut Shell) -> String {
        pattern_of(&self.unsplit(word, shell))
    }

    pub(super) fn unsplit(&mut self, word: &[Part], shell: &mut Shell) -> Field {
        let mut fields = Fields { finished: Vec::new(), current: Field::new(), splits: false };
        self.expand(word, shell, &mut fields);
        fields.current
    }

    fn expand(&mut self, word: &[Part], shell: &mut Shell, fields: &mut Fields) {
        for (position, part) in word.iter().enumerate() {
            match part {
                Part::Text { text, is_quoted: true } => fields.push_quoted(text),
                Part::Text { text, .. } if position == 0 && starts_at_home(text) => {
                    let home = shell.exported("HOME", self.start.machine).unwrap_or(UNKNOWN);
                    fields.push_quoted(home);
                    fields.push_unquoted(&text[1..]);
                }
                Part::Text { text, .. } => fields.push_unquoted(text),
                Part::Document(text) => fields.push_quoted(&**text),
                Part::Parameter { parameter, is_quoted } => {
                    self.parameter(parameter, *is_quoted, shell, fields);
                }
                Part::Substitution { script, is_quoted } => {
                    let output =
                        self.output_of(shell, |tracer, shell| tracer.script(script, vec![shell]));
                    self.push_value(fields, output.trim_end_matches('\n'), *is_quoted);
                }
                Part::Process(script) => fields.push_quoted(self.file_of_output(script, shell)),
                // The words inside these two are expanded only for the commands that they run.
                Part::Opaque(inner) => {
                    self.joined(inner, shell);
                    fields.push_quoted(UNKNOWN);
                }
                Part::Array(items) => {
                    self.fields(items, shell, Globs::Keep);
                }
            }
        }
    }

    /// Walks the script of a `<(…)`, and returns the name of a made-up file that holds its output.
    fn file_of_output(&mut self, script: &Script, shell: &Shell) -> String {
        let first_source = self.sources.position();
        let output = self.output_of(shell, |tracer, shell| tracer.script(script, vec![shell]));
        let path = format!("/dev/fd/keel-{}", self.budget.steps_spent());
        let sources = self.sources.since(first_source);
        self.files.write(Path::new(&path), output, WriteMode::Replace, sources);
        path
    }

    /// Long values cost steps, so that a loop cannot double a variable without end.
    pub(super) fn push_value(&mut self, fields: &mut Fields, value: &str, is_quoted: bool) {
        self.budget.spend_on_bytes(value.len());
        fields.push_value(if self.budget.is_spent() { SKIPPED } else { value }, is_quoted);
    }
}

fn starts_at_home(text: &str) -> bool {
    text == "~" || text.starts_with("~/")
}
