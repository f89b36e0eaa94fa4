//! One state that the shell could be in.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use base::Machine;

use crate::syntax::Command;
use crate::{SKIPPED, TEXT_LIMIT, Text, UNKNOWN, is_skipped};

/// Output that is pieced together is copied for each piece, so it is kept short.
const MAX_PRINTED_BYTES: usize = 64 << 10;

/// How the last command ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    Success,
    Failure,
    #[default]
    Either,
}

impl Status {
    pub fn negated(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
            Self::Either => Self::Either,
        }
    }
}

impl From<bool> for Status {
    fn from(succeeds: bool) -> Self {
        if succeeds { Self::Success } else { Self::Failure }
    }
}

/// Whether the shell runs the next command, or is on its way out of something.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Running,
    Continuing,
    Breaking,
    Returning,
    Exited,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Variable {
    /// One for a plain variable, any number for an array, and none once it is unset.
    pub values: Rc<[String]>,
    pub is_exported: bool,
    /// The values that it had in the states that were merged into this one, with `None` where the
    /// command had not set it. While there are any, `values` is unknown.
    pub alternatives: Vec<Option<Rc<[String]>>>,
}

impl Variable {
    pub fn new(values: Rc<[String]>, is_exported: bool) -> Self {
        Self { values, is_exported, alternatives: Vec::new() }
    }
}

#[derive(Clone)]
pub struct Function(pub Rc<Command>);

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Function {}

#[derive(Clone, Default, PartialEq)]
pub struct Shell {
    pub status: Status,
    pub flow: Flow,
    pub dir: Option<Rc<Path>>,
    /// If `dir` is `None`, that may be only because its name was [`SKIPPED`].
    pub is_dir_skipped: bool,
    pub previous_dir: Option<Rc<Path>>,
    pub pushed_dirs: Vec<Option<Rc<Path>>>,
    /// What the command line has set. The rest come from the environment.
    pub variables: Rc<BTreeMap<String, Variable>>,
    /// What to put back when the current function returns.
    pub shadowed: Vec<(String, Option<Variable>)>,
    pub functions: Rc<BTreeMap<String, Function>>,
    /// `$0`, `$1` and so on.
    pub arguments: Rc<[String]>,
    pub stdin: Option<Text>,
    /// What has been printed, while something is reading it.
    pub output: Option<Text>,
    pub is_guess: bool,
    pub is_remote: bool,
}

impl Shell {
    pub fn new(dir: &Path) -> Self {
        Self {
            dir: if dir.has_root() { Some(dir.into()) } else { None },
            arguments: ["bash".to_owned()].into(),
            ..Self::default()
        }
    }

    /// What a new shell process inherits.
    pub fn child(&self) -> Self {
        let exported = self.variables.iter().filter(|(_, variable)| variable.is_exported);
        let variables =
            Rc::new(exported.map(|(name, variable)| (name.clone(), variable.clone())).collect());
        Self { variables, shadowed: Vec::new(), pushed_dirs: Vec::new(), ..self.clone() }
    }

    pub fn ending(self, status: Status) -> Self {
        Self { status, ..self }
    }

    /// Whether it is a limit that keeps this word from being resolved as a path.
    pub fn is_skipped_path(&self, word: &str) -> bool {
        let is_dir_skipped = self.dir.is_none() && self.is_dir_skipped;
        is_skipped(word) || (is_dir_skipped && !Path::new(word).has_root())
    }

    pub fn print(&mut self, text: impl Into<Text>) {
        let text = text.into();
        match &mut self.output {
            Some(output) if output.is_empty() => *output = text,
            Some(output) if output.len() + text.len() <= MAX_PRINTED_BYTES => {
                *output = format!("{output}{text}").into()
            }
            Some(output) => *output = SKIPPED.into(),
            None => {}
        }
    }

    /// The values of a variable or of a special parameter.
    ///
    /// Returns `None` for a variable that neither the command nor our own environment sets. The
    /// agent's shell may still have it, from a profile.
    pub fn get(&self, name: &str, machine: &Machine) -> Option<Rc<[String]>> {
        let single = match name {
            "PWD" => self.text_of_dir(self.dir.as_deref()),
            "OLDPWD" => self.text_of_dir(self.previous_dir.as_deref()),
            "BASH_SOURCE" if !self.variables.contains_key(name) => self.arguments.first()?.clone(),
            // One skipped word may stand for any number of arguments.
            "#" if self.arguments.iter().any(|word| is_skipped(word)) => UNKNOWN.to_owned(),
            "#" => self.arguments.len().saturating_sub(1).to_string(),
            "@" | "*" => return Some(self.arguments.get(1..).unwrap_or_default().into()),
            _ => {
                if let Ok(position) = name.parse::<usize>() {
                    let argument = self.arguments.get(position..=position);
                    return Some(argument.unwrap_or_default().into());
                }
                if let Some(variable) = self.variables.get(name) {
                    return Some(Rc::clone(&variable.values));
                }
                machine.variable(name)?.to_owned()
            }
        };
        Some([single].into())
    }

    fn text_of_dir(&self, dir: Option<&Path>) -> String {
        match dir {
            Some(dir) => dir.to_string_lossy().into_owned(),
            None if self.is_dir_skipped => SKIPPED.to_owned(),
            None => UNKNOWN.to_owned(),
        }
    }

    /// Gives a variable its values. An empty list unsets it.
    pub fn set(&mut self, name: &str, mut values: Vec<String>, machine: &Machine) {
        let is_exported = match self.variables.get(name) {
            Some(known) => known.is_exported,
            None => machine.variable(name).is_some(),
        };
        let bytes: usize = values.iter().map(|value| value.len() + 1).sum();
        if bytes > TEXT_LIMIT {
            values = vec![SKIPPED.to_owned()];
        }
        let variable = Variable::new(values.into(), is_exported);
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), variable);
    }

    /// Replaces `$1` and those after it. `$0` stays.
    pub fn set_arguments(&mut self, arguments: Vec<String>) {
        self.arguments = self.arguments.iter().take(1).cloned().chain(arguments).collect();
    }

    pub fn export(&mut self, name: &str) {
        if let Some(variable) = Rc::make_mut(&mut self.variables).get_mut(name) {
            variable.is_exported = true;
        }
    }

    /// Remembers a variable as it is now, for [`Self::unshadow`] to put back.
    pub fn shadow(&mut self, name: &str) {
        self.shadowed.push((name.to_owned(), self.variables.get(name).cloned()));
    }

    /// Puts back all but the first `kept` shadowed variables.
    pub fn unshadow(&mut self, kept: usize) {
        let undone = self.shadowed.split_off(kept.min(self.shadowed.len()));
        for (name, earlier) in undone.into_iter().rev() {
            match earlier {
                Some(variable) => Rc::make_mut(&mut self.variables).insert(name, variable),
                None => Rc::make_mut(&mut self.variables).remove(&name),
            };
        }
    }

    /// A variable as a program would see it. An empty one counts as unset.
    pub fn exported<'a>(&'a self, name: &str, machine: &'a Machine) -> Option<&'a str> {
        let Some(variable) = self.variables.get(name) else { return machine.variable(name) };
        let value = variable.values.first()?;
        if variable.is_exported && !value.is_empty() { Some(value) } else { None }
    }

    pub fn own_exports(&self) -> impl Iterator<Item = (&str, &str)> {
        let exported = self.variables.iter().filter(|(_, variable)| variable.is_exported);
        exported
            .filter_map(|(name, variable)| Some((name.as_str(), variable.values.first()?.as_str())))
    }
}
