//! From a word to the arguments that it becomes.

use std::path::PathBuf;

use glob::Pattern;

use super::{Shell, Tracer, patterns};
use crate::files::WriteMode;
use crate::syntax::{Parameter, Part, Word};
use crate::{SKIPPED, TEXT_LIMIT, UNKNOWN, is_known, is_skipped, mark_for};

/// The words of one command. All that come after them are skipped as one.
const MAX_FIELDS: usize = 40_000;
const NAMES_IN_A_STEP: usize = 2;

/// An argument under construction, in pieces that say whether they were quoted.
type Field = Vec<(String, bool)>;

struct Fields {
    finished: Vec<Field>,
    current: Field,
    splits: bool,
}

impl Fields {
    fn finish(&mut self) {
        let field = std::mem::take(&mut self.current);
        if field.is_empty() || self.finished.len() > MAX_FIELDS {
            return;
        }
        let is_last = self.finished.len() == MAX_FIELDS;
        self.finished.push(if is_last { vec![(SKIPPED.to_owned(), true)] } else { field });
    }

    fn push_value(&mut self, value: &str, is_quoted: bool) {
        if is_quoted || !self.splits {
            return self.current.push((value.to_owned(), is_quoted));
        }
        for (index, piece) in value.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.finish();
            }
            self.current.extend((!piece.is_empty()).then(|| (piece.to_owned(), false)));
        }
    }
}

fn text_of(field: Field) -> String {
    field.into_iter().map(|(text, _)| text).reduce(|text, more| text + &more).unwrap_or_default()
}

fn pattern_of(field: &Field) -> String {
    field
        .iter()
        .map(|(text, is_quoted)| if *is_quoted { Pattern::escape(text) } else { text.clone() })
        .collect()
}

impl Tracer<'_> {
    pub(super) fn fields(&mut self, words: &[Word], shell: &mut Shell, globs: bool) -> Vec<String> {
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
            let is_glob = globs
                && field
                    .iter()
                    .any(|(text, is_quoted)| !is_quoted && text.contains(['*', '?', '[']));
            if !is_glob || field.iter().any(|(text, _)| !is_known(text)) {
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
        let (matches, names_read) = patterns::glob(&pattern, shell.dir.as_deref());
        self.budget.spend(names_read / NAMES_IN_A_STEP);
        match matches {
            Some(matches) if matches.is_empty() => vec![text],
            Some(matches) => matches,
            None => {
                let is_dir_unknown =
                    shell.dir.is_none() && !text.starts_with('/') && !shell.is_dir_skipped;
                vec![text.replace(['*', '?', '['], if is_dir_unknown { UNKNOWN } else { SKIPPED })]
            }
        }
    }

    /// A word that is neither split nor globbed, such as an assignment's value.
    pub(super) fn joined(&mut self, word: &[Part], shell: &mut Shell) -> String {
        text_of(self.unsplit(word, shell))
    }

    pub(super) fn pattern(&mut self, word: &[Part], shell: &mut Shell) -> String {
        pattern_of(&self.unsplit(word, shell))
    }

    fn unsplit(&mut self, word: &[Part], shell: &mut Shell) -> Field {
        let mut fields = Fields { finished: Vec::new(), current: Field::new(), splits: false };
        self.expand(word, shell, &mut fields);
        fields.current
    }

    fn expand(&mut self, word: &[Part], shell: &mut Shell, fields: &mut Fields) {
        for (position, part) in word.iter().enumerate() {
            match part {
                Part::Text { text, is_quoted: false }
                    if position == 0 && (text == "~" || text.starts_with("~/")) =>
                {
                    let home = shell.exported("HOME", self.start.machine).unwrap_or(UNKNOWN);
                    fields.current.extend([(home.to_owned(), true), (text[1..].to_owned(), false)]);
                }
                Part::Text { text, is_quoted } => fields.current.push((text.clone(), *is_quoted)),
                Part::Document(text) => fields.current.push((text.to_string(), true)),
                Part::Parameter { parameter, is_quoted } => {
                    self.parameter(parameter, *is_quoted, shell, fields)
                }
                Part::Substitution { script, is_quoted } => {
                    let output =
                        self.output_of(shell, |tracer, shell| tracer.script(script, vec![shell]));
                    self.push_value(fields, output.trim_end_matches('\n'), *is_quoted);
                }
                Part::Process(script) => {
                    let first_source = self.sources.position();
                    let output =
                        self.output_of(shell, |tracer, shell| tracer.script(script, vec![shell]));
                    let path = format!("/dev/fd/keel-{}", self.budget.steps_spent());
                    let sources = self.sources.since(first_source);
                    self.files.write(&PathBuf::from(&path), output, WriteMode::Replace, sources);
                    fields.current.push((path, true));
                }
                Part::Opaque(inner) => {
                    self.joined(inner, shell);
                    fields.current.push((UNKNOWN.to_owned(), true));
                }
                Part::Array(items) => drop(self.fields(items, shell, false)),
            }
        }
    }

    /// Long values cost steps, so that a loop cannot double a variable without end.
    fn push_value(&mut self, fields: &mut Fields, value: &str, is_quoted: bool) {
        self.budget.spend_on_bytes(value.len());
        fields.push_value(if self.budget.is_spent() { SKIPPED } else { value }, is_quoted);
    }

    fn parameter(
        &mut self,
        parameter: &Parameter,
        is_quoted: bool,
        shell: &mut Shell,
        fields: &mut Fields,
    ) {
        let index = parameter.index.as_ref().map(|index| self.joined(index, shell));
        let selector = index
            .as_deref()
            .or(matches!(parameter.name.as_str(), "@" | "*").then_some(&parameter.name))
            .unwrap_or("0");
        let stored = shell.get(&parameter.name, self.start.machine);
        self.sources.expand(&parameter.name);
        let mut values = match (&stored, selector.parse::<usize>()) {
            (Some(all), _) if matches!(selector, "@" | "*") => all.to_vec(),
            (Some(all), Ok(position)) if all.iter().take(position).all(|value| is_known(value)) => {
                all.get(position).cloned().into_iter().collect()
            }
            (Some(all), _) if is_skipped(selector) || all.iter().any(|value| is_skipped(value)) => {
                vec![SKIPPED.to_owned()]
            }
            _ => vec![UNKNOWN.to_owned()],
        };

        if let Some((operator, operand)) = &parameter.operation {
            // A variable that has a default is taken to be unset unless it is seen to be set.
            let is_unset = stored.is_none()
                || values.is_empty()
                || operator.starts_with(':') && values.concat().is_empty();
            match operator.trim_start_matches(':') {
                "-" | "+" if is_unset == operator.ends_with('-') => {
                    let default = self.unsplit(operand, shell);
                    fields.current.extend(is_quoted.then(Default::default));
                    return default.iter().for_each(|(text, was_quoted)| {
                        fields.push_value(text, is_quoted || *was_quoted)
                    });
                }
                "+" => values.clear(),
                "=" if is_unset => {
                    values = vec![self.joined(operand, shell)];
                    shell.set(&parameter.name, values.clone(), self.start.machine);
                }
                "#" | "##" | "%" | "%%" => {
                    let pattern = self.pattern(operand, shell);
                    self.budget.spend(values.len());
                    values
                        .iter_mut()
                        .for_each(|value| *value = patterns::trim(value, operator, &pattern));
                }
                "/" | "//" => {
                    let operand = self.joined(operand, shell);
                    values
                        .iter_mut()
                        .for_each(|value| *value = replaced(value, &operand, *operator == "//"));
                }
                _ => {}
            }
        }

        if selector != "@" || !fields.splits {
            return self.push_value(fields, &values.join(" "), is_quoted);
        }
        for (position, value) in values.iter().enumerate() {
            if position > 0 {
                fields.finish();
            }
            self.push_value(fields, value, is_quoted);
        }
    }
}

/// `${value/old/new}`, for plain text.
fn replaced(value: &str, operand: &str, is_global: bool) -> String {
    let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
    if old.is_empty() || old.contains(['*', '?', '[', '#', '%']) {
        return UNKNOWN.to_owned();
    }
    if !is_known(old) || value.len().saturating_mul(new.len()) > TEXT_LIMIT {
        return mark_for(&[old]).to_owned();
    }
    value.replacen(old, new, if is_global { usize::MAX } else { 1 })
}
