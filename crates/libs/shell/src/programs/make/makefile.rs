//! Reading a makefile's rules and variables.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;

use super::{MAX_DEPTH, USUAL_FILES};
use crate::{Call, Limit, SKIPPED, TEXT_LIMIT, is_known};

/// Generated makefiles that list every header are far larger than any script.
const MAX_FILE_BYTES: usize = 8 * TEXT_LIMIT;

pub struct Rule {
    pub targets: Vec<String>,
    pub prerequisites: Vec<String>,
    pub recipe: Vec<String>,
}

/// A makefile, together with all that it includes.
pub struct Makefile<'a> {
    pub call: &'a Call<'a>,
    pub dir: &'a Path,
    /// These variables come from the command line, so no assignment changes them.
    pub overrides: HashMap<String, String>,
    variables: HashMap<String, String>,
    pub rules: Vec<Rule>,
    /// The files that are being read, each inside the one before.
    open_files: Vec<String>,
    /// This is counted because variables that refer to each other can grow without end.
    pub expanded_bytes: Cell<usize>,
}

/// Whether make would take the present branch of a conditional. An unknown one is read.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    NotTaken,
    Unknown,
}

impl Branch {
    /// The branch that follows this one. `condition` is the rest of the `else` line.
    fn after_else(self, condition: &str) -> Self {
        match self {
            Self::Taken => Self::NotTaken,
            Self::NotTaken if condition.is_empty() => Self::Taken,
            Self::NotTaken | Self::Unknown => Self::Unknown,
        }
    }
}

impl<'a> Makefile<'a> {
    /// A makefile with no rules yet, or `None` if the directory's name is not Unicode.
    pub fn new(call: &'a Call<'a>, dir: &'a Path, overrides: &[(&str, &str)]) -> Option<Self> {
        let owned = |pairs: &[(&str, &str)]| {
            pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
        };
        Some(Self {
            call,
            dir,
            overrides: owned(overrides),
            variables: owned(&[("MAKE", "make"), ("CURDIR", dir.to_str()?)]),
            rules: Vec::new(),
            open_files: Vec::new(),
            expanded_bytes: Cell::new(0),
        })
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().flat_map(|rule| &rule.targets).map(String::as_str)
    }

    pub fn default_goal(&self) -> Option<&str> {
        match self.variables.get(".DEFAULT_GOAL") {
            Some(goal) => Some(goal),
            None => self.targets().find(|target| !target.starts_with('.') && !target.contains('%')),
        }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        match self.overrides.get(name).or(self.variables.get(name)) {
            Some(value) => Some(value),
            None => self.call.variable(name),
        }
    }

    /// Reads the named file, or else the first of the usual ones. Returns whether there was one.
    pub fn include_main_file(&mut self, named: Option<&str>) -> bool {
        if let Some(name) = named {
            return self.include(name);
        }
        for name in USUAL_FILES {
            if self.include(name) {
                return true;
            }
        }
        false
    }

    /// Reads a file, and returns whether it was there to be read.
    fn include(&mut self, name: &str) -> bool {
        if !is_known(name) || self.open_files.iter().any(|open| open == name) {
            return false;
        }
        let path = self.dir.join(name);
        let Some(text) = self.call.files.read(&path, MAX_FILE_BYTES, self.call.budget) else {
            return false;
        };
        if text == SKIPPED || self.open_files.len() > MAX_DEPTH {
            self.call.budget.note(Limit::SkippedCode);
            return true;
        }
        self.variables.entry("MAKEFILE_LIST".to_owned()).or_default().extend([" ", name]);
        self.open_files.push(name.to_owned());
        self.read(&text);
        self.open_files.pop();
        true
    }

    fn read(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        let mut open_branches = Vec::new();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            self.call.budget.spend(1);
            if self.call.budget.is_spent() {
                return;
            }
            let is_active = !open_branches.contains(&Branch::NotTaken);
            if let Some(command) = line.strip_prefix('\t')
                && let Some(rule) = self.rules.last_mut()
            {
                if is_active {
                    rule.recipe.push(command.to_owned());
                }
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (directive, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            let rest = rest.trim();
            match directive {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                    open_branches.push(self.first_branch(directive, rest));
                }
                "else" => {
                    if let Some(branch) = open_branches.last_mut() {
                        *branch = branch.after_else(rest);
                    }
                }
                "endif" => {
                    open_branches.pop();
                }
                "define" => self.define(rest, &mut lines),
                _ if !is_active => {}
                "include" | "-include" | "sinclude" => {
                    for name in self.expand(rest, &[]).split_whitespace() {
                        self.include(name);
                    }
                }
                "export" | "override" => self.statement(rest),
                _ => self.statement(line),
            }
        }
    }

    /// Takes the lines up to `endef` as a variable's value.
    fn define(&mut self, heading: &str, lines: &mut std::str::Lines) {
        let name = heading.trim_end_matches(['=', ':', ' ']);
        let body: Vec<_> = lines.take_while(|line| line.trim() != "endef").collect();
        self.variables.insert(name.to_owned(), body.join("\n"));
    }

    fn first_branch(&self, directive: &str, operands: &str) -> Branch {
        let holds = if directive.ends_with("def") {
            self.variable(operands).is_some_and(|value| !value.is_empty())
        } else if let Some(are_equal) = self.are_equal(operands) {
            are_equal
        } else {
            return Branch::Unknown;
        };
        let is_negated = directive.starts_with("ifn");
        if holds == is_negated { Branch::NotTaken } else { Branch::Taken }
    }

    /// Compares the two sides of `(one,other)`. Returns `None` if either is unknown.
    fn are_equal(&self, operands: &str) -> Option<bool> {
        let operands = self.expand(operands.strip_prefix('(')?.strip_suffix(')')?, &[]);
        if !is_known(&operands) || operands.contains('$') {
            return None;
        }
        let (one, other) = operands.split_once(',')?;
        Some(one.trim() == other.trim())
    }

    /// Reads an assignment or a rule, by which of their operators comes first.
    fn statement(&mut self, line: &str) {
        // The colons of `:=` and `::=` belong to an assignment.
        let colon =
            line.find(':').filter(|&at| !line[at..].trim_start_matches(':').starts_with('='));
        if let Some(equals) = line.find('=')
            && colon.is_none_or(|colon| equals < colon)
        {
            self.assign(&line[..equals], line[equals + 1..].trim());
        } else if let Some(colon) = colon {
            self.add_rule(&line[..colon], line[colon..].trim_start_matches(':'));
        }
    }

    /// `left` is all that comes before the `=`, so it ends with the `+` of `+=` and the like.
    fn assign(&mut self, left: &str, value: &str) {
        let name = left.trim_end_matches([':', '?', '+', '!', ' ', '\t']);
        if left.ends_with('+')
            && let Some(earlier) = self.variables.get_mut(name)
        {
            earlier.extend([" ", value]);
            return;
        }
        let value = match (left.chars().last(), self.variable(name)) {
            (Some('?'), Some(_)) => return,
            (Some('+'), Some(earlier)) => format!("{earlier} {value}"),
            (Some('!'), _) => format!("$(shell {value})"),
            // It is expanded now, and must not be expanded again when it is used.
            (Some(':'), _) => self.expand(value, &[]).replace('$', "$$"),
            _ => value.to_owned(),
        };
        self.variables.insert(name.to_owned(), value);
    }

    fn add_rule(&mut self, targets: &str, after_colon: &str) {
        let (prerequisites, recipe) = match after_colon.split_once(';') {
            Some((prerequisites, command)) => (prerequisites, vec![command.to_owned()]),
            None => (after_colon, Vec::new()),
        };
        if prerequisites.contains('=') {
            // A variable that is set for one target is taken to be set for all.
            self.statement(prerequisites.trim());
            return;
        }
        let words = |text| self.expand(text, &[]).split_whitespace().map(str::to_owned).collect();
        self.rules.push(Rule {
            targets: words(targets),
            prerequisites: words(prerequisites),
            recipe,
        });
    }
}
