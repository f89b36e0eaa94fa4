//! The values of `$name`, `${name[index]}` and `${name:-operand}`.

use super::expand::Fields;
use super::{Shell, Tracer, patterns};
use crate::syntax::{Operation, Parameter, Word};
use crate::{SKIPPED, TEXT_LIMIT, UNKNOWN, is_known, is_skipped, mark_for};

impl Tracer<'_> {
    pub(super) fn parameter(
        &mut self,
        parameter: &Parameter,
        is_quoted: bool,
        shell: &mut Shell,
        fields: &mut Fields,
    ) {
        let name = parameter.name.as_str();
        let selector = match &parameter.index {
            Some(index) => &self.joined(index, shell),
            None if matches!(name, "@" | "*") => name,
            None => "0",
        };
        let stored = shell.get(name, self.start.machine);
        self.sources.expand(name);
        let mut values = match &stored {
            Some(all) => select(all, selector),
            None => vec![UNKNOWN.to_owned()],
        };

        if let Some(operation @ Operation { operator, operand }) = &parameter.operation {
            // A variable that has a default is taken to be unset unless it is seen to be set.
            let is_unset = stored.is_none()
                || values.is_empty()
                || (operator.starts_with(':') && values.iter().all(String::is_empty));
            match operator.trim_start_matches(':') {
                "-" if is_unset => return self.push_operand(operand, is_quoted, shell, fields),
                "+" if is_unset => values.clear(),
                "+" => return self.push_operand(operand, is_quoted, shell, fields),
                "=" if is_unset => {
                    values = vec![self.joined(operand, shell)];
                    shell.set(name, values.clone(), self.start.machine);
                }
                "#" | "##" | "%" | "%%" => self.trim_each(&mut values, operation, shell),
                "/" | "//" => self.replace_in_each(&mut values, operation, shell),
                _ => {}
            }
        }

        if selector != "@" || !fields.splits {
            self.push_value(fields, &values.join(" "), is_quoted);
            return;
        }
        for (position, value) in values.iter().enumerate() {
            if position > 0 {
                fields.finish();
            }
            self.push_value(fields, value, is_quoted);
        }
    }

    /// Adds the operand of `${name:-operand}` or `${name:+operand}` in place of the value.
    fn push_operand(
        &mut self,
        operand: &Word,
        is_quoted: bool,
        shell: &mut Shell,
        fields: &mut Fields,
    ) {
        let pieces = self.unsplit(operand, shell);
        if is_quoted {
            // Quotes make an argument even when there is nothing between them.
            fields.push_quoted("");
        }
        for piece in pieces {
            fields.push_value(&piece.text, is_quoted || piece.is_quoted);
        }
    }

    fn trim_each(&mut self, values: &mut [String], operation: &Operation, shell: &mut Shell) {
        let pattern = self.pattern(&operation.operand, shell);
        self.budget.spend(values.len());
        for value in values {
            *value = patterns::trim(value, operation.operator, &pattern);
        }
    }

    fn replace_in_each(&mut self, values: &mut [String], operation: &Operation, shell: &mut Shell) {
        let operand = self.joined(&operation.operand, shell);
        let max_replacements = if operation.operator == "//" { usize::MAX } else { 1 };
        for value in values {
            *value = replaced(value, &operand, max_replacements);
        }
    }
}

/// Those of a variable's values that an index selects.
fn select(all: &[String], selector: &str) -> Vec<String> {
    if matches!(selector, "@" | "*") {
        return all.to_vec();
    }
    // An unknown value may stand for several, which would move those after it.
    if let Ok(position) = selector.parse::<usize>()
        && all.iter().take(position).all(|value| is_known(value))
    {
        return all.get(position..=position).unwrap_or_default().to_vec();
    }
    if is_skipped(selector) || all.iter().any(|value| is_skipped(value)) {
        return vec![SKIPPED.to_owned()];
    }
    vec![UNKNOWN.to_owned()]
}

/// Works out `${value/old/new}`, where `old` is plain text.
fn replaced(value: &str, operand: &str, max_replacements: usize) -> String {
    let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
    if old.is_empty() || old.contains(['*', '?', '[', '#', '%']) {
        return UNKNOWN.to_owned();
    }
    if !is_known(old) || value.len().saturating_mul(new.len()) > TEXT_LIMIT {
        return mark_for(&[old]).to_owned();
    }
    value.replacen(old, new, max_replacements)
}
