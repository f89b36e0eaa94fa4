//! Keeping the number of states small, without forgetting a command that one of them would run.
//!
//! When states are merged, a variable that differs keeps the values that it had in each. A command
//! that uses it is then walked once with each of them.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::shell::{Status, Variable};
use super::{Shell, Shells, Tracer, VALUES_IN_A_STEP};
use crate::syntax::{Part, Word};
use crate::{SKIPPED, Text, UNKNOWN, is_skipped, programs};

/// Past this many states, those that differ only in their variables are merged.
const MAX_STATES: usize = 8;
/// A command that has taken this many steps is a long one, and all such states are merged at once.
const STEPS_IN_FULL_DETAIL: usize = 20_000;
/// Past this many, even those that differ in their directory, arguments or functions are.
const MAX_UNLIKE_STATES: usize = 32;
/// A merged variable keeps this many values, and a command is walked with this many combinations.
const MAX_ALTERNATIVES: usize = 16;

impl Tracer<'_> {
    /// Drops repeats, and merges states until there are few enough to follow.
    pub(super) fn settle(&self, mut shells: Shells) -> Shells {
        if shells.len() <= 1 {
            return shells;
        }
        self.budget.spend(shells.len());
        shells = merge_where(shells, |one, other| one == other);
        let max_states =
            if self.budget.steps_spent() < STEPS_IN_FULL_DETAIL { MAX_STATES } else { 1 };
        if shells.len() > max_states {
            shells = merge_where(shells, |one, other| {
                end_alike(one, other) && one.has_same_surroundings(other)
            });
        }
        if shells.len() > MAX_UNLIKE_STATES {
            shells = merge_where(shells, end_alike);
        }
        shells
    }
}

fn end_alike(one: &Shell, other: &Shell) -> bool {
    one.flow == other.flow && one.status == other.status
}

fn merge_where(shells: Shells, are_alike: fn(&Shell, &Shell) -> bool) -> Shells {
    let mut kept = Shells::with_capacity(shells.len());
    for shell in shells {
        match kept.iter_mut().find(|known| are_alike(known, &shell)) {
            Some(known) => known.merge(&shell),
            None => kept.push(shell),
        }
    }
    kept
}

impl Shell {
    /// Makes this state stand for `other` too.
    fn merge(&mut self, other: &Self) {
        self.merge_outcome(other);
        for name in self.differing_variables(other) {
            let merged = Variable::either(self.variables.get(&name), other.variables.get(&name));
            Rc::make_mut(&mut self.variables).insert(name, merged);
        }
        self.forget_surroundings_unlike(other, SKIPPED);
    }

    /// Makes this state's status and output stand for those of `other` too.
    pub(super) fn merge_outcome(&mut self, other: &Self) {
        // A path that failed and printed nothing adds nothing, as in `$(cd "$dir" && pwd)`.
        let is_mute =
            |shell: &Self| shell.status == Status::Failure && shell.output.as_deref() == Some("");
        if is_mute(self) {
            self.output.clone_from(&other.output);
        } else if self.output != other.output && !is_mute(other) {
            let has_skipped = [&self.output, &other.output]
                .into_iter()
                .flatten()
                .any(|output| is_skipped(output));
            self.output = Some(Text::from(if has_skipped { SKIPPED } else { UNKNOWN }));
        }
        if self.status != other.status {
            self.status = Status::Either;
        }
    }

    /// Replaces each input that differs in `other` with `mark`. Doing this again and again comes to
    /// an end, which is how long loops and recursion are followed.
    pub(super) fn forget_differences_from(&mut self, other: &Self, mark: &'static str) {
        for name in self.differing_variables(other) {
            let merged = Variable::either(self.variables.get(&name), other.variables.get(&name));
            let mark = if merged.is_skipped() { SKIPPED } else { mark };
            let forgotten = Variable::new([mark.to_owned()].into(), merged.is_exported);
            Rc::make_mut(&mut self.variables).insert(name, forgotten);
        }
        self.forget_surroundings_unlike(other, mark);
    }

    /// Whether any command would do the same in both states.
    pub(super) fn has_same_inputs(&self, other: &Self) -> bool {
        self.has_same_surroundings(other) && self.variables == other.variables
    }

    fn has_same_surroundings(&self, other: &Self) -> bool {
        self.dir == other.dir
            && self.arguments == other.arguments
            && self.stdin == other.stdin
            && self.functions == other.functions
    }

    fn differing_variables(&self, other: &Self) -> BTreeSet<String> {
        if Rc::ptr_eq(&self.variables, &other.variables) {
            return BTreeSet::new();
        }
        let names = self.variables.keys().chain(other.variables.keys());
        names
            .filter(|name| self.variables.get(*name) != other.variables.get(*name))
            .cloned()
            .collect()
    }

    fn forget_surroundings_unlike(&mut self, other: &Self, mark: &'static str) {
        if self.arguments != other.arguments {
            let count = self.arguments.len().max(other.arguments.len());
            let merged = (0..count).map(|position| match self.arguments.get(position) {
                Some(word) if other.arguments.get(position) == Some(word) => word.clone(),
                _ => mark.to_owned(),
            });
            self.arguments = merged.collect();
        }
        if self.functions != other.functions {
            Rc::make_mut(&mut self.functions).extend(other.functions.as_ref().clone());
        }
        if self.stdin != other.stdin {
            self.stdin = Some(mark.into());
        }
        self.is_dir_skipped |= other.is_dir_skipped;
        if self.dir != other.dir {
            self.dir = None;
            self.is_dir_skipped |= mark == SKIPPED;
        }
        if self.previous_dir != other.previous_dir {
            self.previous_dir = None;
        }
        if self.pushed_dirs != other.pushed_dirs {
            self.pushed_dirs = vec![None; self.pushed_dirs.len().max(other.pushed_dirs.len())];
        }
    }
}

impl Variable {
    /// A variable that may be either of these. `None` is one that the command has not set.
    fn either(one: Option<&Self>, other: Option<&Self>) -> Self {
        let mut alternatives = Vec::new();
        for side in [one, other] {
            let possible = match side {
                None => vec![None],
                Some(variable) if variable.alternatives.is_empty() => {
                    vec![Some(Rc::clone(&variable.values))]
                }
                Some(variable) => variable.alternatives.clone(),
            };
            alternatives.extend(possible);
        }
        alternatives.sort();
        alternatives.dedup();
        if alternatives.len() > MAX_ALTERNATIVES {
            alternatives.clear();
        }
        let is_exported = [one, other].into_iter().flatten().any(|variable| variable.is_exported);
        // Which value it has depends on how other programs end, so no limit is what hides it.
        let mark = if [one, other].into_iter().flatten().any(Self::is_skipped) {
            SKIPPED
        } else {
            UNKNOWN
        };
        Self { values: [mark.to_owned()].into(), is_exported, alternatives }
    }

    fn is_skipped(&self) -> bool {
        self.values.iter().any(|value| is_skipped(value))
    }
}

impl Tracer<'_> {
    /// Walks a command once for each combination of the values that its merged variables may have.
    pub(super) fn with_each_value(
        &mut self,
        words: &[Word],
        shell: Shell,
        mut walk: impl FnMut(&mut Self, Shell) -> Shells,
    ) -> Shells {
        let merged = merged_variables(words, &shell);
        if merged.is_empty() {
            return walk(self, shell);
        }
        let mut variants = vec![shell];
        for (name, variable) in merged {
            if variants.len() * variable.alternatives.len() <= MAX_ALTERNATIVES {
                variants = variants
                    .iter()
                    .flat_map(|shell| each_value_of(name, &variable, shell))
                    .collect();
            }
        }
        self.each(variants, |tracer, shell| {
            tracer.budget.spend(1 + shell.variables.len() / VALUES_IN_A_STEP);
            walk(tracer, shell)
        })
    }
}

/// The merged variables that these words use, if their values could decide what runs.
fn merged_variables<'a>(words: &'a [Word], shell: &Shell) -> Vec<(&'a str, Variable)> {
    if let Some([Part::Text { text: program, .. }]) = words.first().map(Vec::as_slice) {
        let only_prints = shell.output.is_none() && programs::only_reads(program);
        if only_prints || program == "test" || program == "[" {
            return Vec::new();
        }
    }
    let mut merged = Vec::new();
    for part in words.iter().flatten() {
        if let Part::Parameter { parameter, .. } = part
            && let Some(variable) = shell.variables.get(&parameter.name)
            && !variable.alternatives.is_empty()
            && merged.iter().all(|(name, _)| *name != parameter.name)
        {
            merged.push((parameter.name.as_str(), variable.clone()));
        }
    }
    merged
}

fn each_value_of(name: &str, merged: &Variable, shell: &Shell) -> Shells {
    let mut variants = Shells::new();
    for alternative in &merged.alternatives {
        let mut variant = shell.clone();
        let variables = Rc::make_mut(&mut variant.variables);
        match alternative {
            Some(values) => variables
                .insert(name.to_owned(), Variable::new(Rc::clone(values), merged.is_exported)),
            None => variables.remove(name),
        };
        variants.push(variant);
    }
    variants
}
