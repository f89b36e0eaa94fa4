//! Functions, scripts and wrappers inside one another, and recursion among them.

use super::shell::{Function, Status};
use super::{Shell, Shells, Tracer};
use crate::{Limit, SKIPPED, UNKNOWN};

const MAX_CALLS: usize = 24;
/// Past this depth of recursion, whatever changes from call to call is forgotten, so that it ends.
const EXACT_RECURSIONS: usize = 3;

/// Something that may call itself.
#[derive(PartialEq)]
pub(super) enum Callee {
    Function(Function),
    /// A program that runs other commands, by its words.
    Program(Vec<String>),
}

/// A call that has started and not yet returned.
pub(super) struct ActiveCall {
    callee: Callee,
    start: Shell,
}

impl Tracer<'_> {
    /// Walks one level deeper, unless that is too deep.
    pub(super) fn called(
        &mut self,
        shell: Shell,
        walk: impl FnOnce(&mut Self, Shell) -> Shells,
    ) -> Shells {
        if self.calls >= MAX_CALLS {
            self.budget.note(Limit::Calls);
            return vec![shell.ending(Status::Either)];
        }
        self.calls += 1;
        let shells = walk(self, shell);
        self.calls -= 1;
        shells
    }

    /// Walks a call, unless the same call is already being walked and so would show nothing new.
    pub(super) fn unless_repeated(
        &mut self,
        callee: Callee,
        mut shell: Shell,
        walk: impl FnOnce(&mut Self, Shell) -> Shells,
    ) -> Shells {
        let outer_starts: Vec<_> = self
            .active_calls
            .iter()
            .filter(|call| call.callee == callee)
            .map(|call| &call.start)
            .collect();
        if outer_starts.len() >= EXACT_RECURSIONS
            && let Some(innermost) = outer_starts.last()
        {
            shell.forget_differences_from(innermost, SKIPPED);
        }
        if outer_starts.iter().any(|start| start.has_same_inputs(&shell)) {
            shell.print(UNKNOWN);
            return vec![shell.ending(Status::Either)];
        }

        self.active_calls.push(ActiveCall { callee, start: shell.clone() });
        let shells = walk(self, shell);
        self.active_calls.pop();
        shells
    }
}
