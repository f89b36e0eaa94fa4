//! Make's variables and functions.

use super::makefile::Makefile;
use crate::{SKIPPED, TEXT_LIMIT, UNKNOWN};

/// How deeply variables may refer to one another.
const MAX_LEVELS: usize = 32;
const MAX_EXPANDED_BYTES: usize = 32 * TEXT_LIMIT;

/// The names and values of the automatic variables, and of the arguments of a `$(call …)`.
type Locals = [(String, String)];

impl Makefile<'_> {
    /// Replaces each `$(…)` in the text with its value.
    pub fn expand(&self, text: &str, locals: &Locals) -> String {
        self.expand_at_level(text, locals, 0)
    }

    fn expand_at_level(&self, text: &str, locals: &Locals, level: usize) -> String {
        self.expanded_bytes.set(self.expanded_bytes.get() + text.len() + 1);
        if level > MAX_LEVELS || (level > 0 && self.expanded_bytes.get() > MAX_EXPANDED_BYTES) {
            return SKIPPED.to_owned();
        }
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let (reference, after) = split_reference(after);
            if reference == "$" {
                expanded.push('$');
            } else {
                expanded += &self.reference(reference, locals, level + 1);
            }
            rest = after;
        }
        expanded + rest
    }

    /// The value of what is inside one `$(…)`.
    fn reference(&self, reference: &str, locals: &Locals, level: usize) -> String {
        let reference = self.expand_at_level(reference, locals, level);
        match reference.split_once(' ') {
            Some(("call", arguments)) => self.call_variable(arguments, locals, level),
            Some((function, argument)) => self.function(function, argument),
            // A substitution such as `$(SOURCES:.c=.o)` is not worked out.
            None if reference.contains(':') => UNKNOWN.to_owned(),
            None => self.value_of(&reference, locals, level),
        }
    }

    fn value_of(&self, name: &str, locals: &Locals, level: usize) -> String {
        match locals.iter().find(|(local, _)| local == name) {
            Some((_, value)) => value.clone(),
            None => self.expand_at_level(self.variable(name).unwrap_or_default(), locals, level),
        }
    }

    /// Works out `$(call name,first,second)`.
    fn call_variable(&self, arguments: &str, outer: &Locals, level: usize) -> String {
        let mut locals = Vec::new();
        for (position, value) in arguments.split(',').enumerate() {
            locals.push((position.to_string(), value.trim().to_owned()));
        }
        locals.extend_from_slice(outer);
        let (_, name) = &locals[0];
        self.value_of(name, &locals, level)
    }

    fn function(&self, name: &str, argument: &str) -> String {
        match name {
            // This is left for the shell tracer, which finds both what it runs and what it prints.
            "shell" => format!("$({argument})"),
            "strip" => argument.trim().to_owned(),
            "firstword" => argument.split_whitespace().next().unwrap_or_default().to_owned(),
            "lastword" => argument.split_whitespace().last().unwrap_or_default().to_owned(),
            "abspath" | "realpath" => self.dir.join(argument.trim()).to_string_lossy().into_owned(),
            "dir" => match argument.trim().rsplit_once('/') {
                Some((folder, _)) => format!("{folder}/"),
                None => "./".to_owned(),
            },
            // Only other makefiles are looked for, as sources can number thousands.
            "wildcard" if argument.ends_with(".mk") => {
                let paths = crate::glob(argument.trim(), Some(self.dir)).paths;
                paths.unwrap_or_default().join(" ")
            }
            _ => UNKNOWN.to_owned(),
        }
    }
}

/// Takes the text after a `$`, and returns the reference and the text after that. The reference is
/// the inside of a `(…)` or `{…}`, or else one character.
fn split_reference(text: &str) -> (&str, &str) {
    let Some(inside) = text.strip_prefix(['(', '{']) else {
        return text.split_at(text.chars().next().map_or(0, char::len_utf8));
    };
    let mut depth = 0;
    for (at, byte) in inside.bytes().enumerate() {
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' if depth > 0 => depth -= 1,
            b')' | b'}' => return (&inside[..at], &inside[at + 1..]),
            _ => {}
        }
    }
    (inside, "")
}
