//! `for`, `while` and `until`.
//!
//! A short loop is followed pass by pass. The rest of a long one is summarised: its body is walked
//! once with whatever changes from pass to pass unknown, and the command goes on after it.

use super::expand::Globs;
use super::shell::{Flow, Status};
use super::{Shell, Shells, Tracer};
use crate::syntax::{LoopKind, Script, Word};
use crate::{SKIPPED, UNKNOWN};

/// A loop whose condition is unknown is walked twice, to see what one pass does to the next.
const UNCERTAIN_PASSES: usize = 2;
/// A summary takes about this many passes itself.
const PASSES_IN_A_SUMMARY: usize = 2;

/// The states between two passes.
#[derive(Default)]
struct Progress {
    looping: Shells,
    ended: Shells,
}

impl Progress {
    fn new(shell: Shell) -> Self {
        Self { looping: vec![shell], ended: Shells::new() }
    }

    fn into_shells(mut self) -> Shells {
        self.ended.append(&mut self.looping);
        self.ended
    }
}

/// Whether a pass used up some of its input or of its arguments, which it cannot do for ever.
fn has_moved_along_a_list(before: &Shells, after: &Shells) -> bool {
    let left =
        |shell: &Shell| shell.arguments.len() + shell.stdin.as_ref().map_or(0, |stdin| stdin.len());
    after.iter().map(left).max() < before.iter().map(left).max()
}

impl Tracer<'_> {
    pub(super) fn for_loop(
        &mut self,
        name: &str,
        items: &[Word],
        body: &Script,
        mut shell: Shell,
    ) -> Shells {
        let first_source = self.sources.position();
        let items = self.fields(items, &mut shell, Globs::Expand);
        self.sources.assign(name, first_source);

        if items.is_empty() {
            self.observer.on_passed_over();
        }

        let dir = shell.dir.clone();
        let machine = self.start.machine;
        let pass_with = |tracer: &mut Self, item: &str, progress: &mut Progress| {
            for shell in &mut progress.looping {
                shell.set(name, vec![item.to_owned()], machine);
            }
            tracer.pass(body, progress);
        };

        let steps_before = self.budget.steps_spent();
        let mut progress = Progress::new(shell);
        let mut may_summarise = true;
        for (index, item) in items.iter().enumerate() {
            pass_with(self, item, &mut progress);
            if progress.looping.is_empty() || self.budget.is_spent() {
                break;
            }
            let rest = &items[index + 1..];
            let steps_for_a_pass = (self.budget.steps_spent() - steps_before) / (index + 1);
            let is_long =
                steps_for_a_pass.saturating_mul(rest.len()) > self.budget.steps_for_a_loop();
            if may_summarise && is_long && rest.len() > PASSES_IN_A_SUMMARY {
                // The body will not see these items, though it may read the files that they name.
                let first_source = self.sources.position();
                self.sources.add(crate::sources::NO_PROGRAM, rest, dir.as_ref());
                self.sources.assign(name, first_source);
                let any_pass = |tracer: &mut Self, progress: &mut Progress| {
                    pass_with(tracer, SKIPPED, progress)
                };
                if self.summarise(&mut progress, any_pass) {
                    break;
                }
                may_summarise = false;
            }
        }
        progress.into_shells()
    }

    pub(super) fn while_loop(
        &mut self,
        condition: &Script,
        kind: LoopKind,
        body: &Script,
        shell: Shell,
    ) -> Shells {
        let goes_on_after = match kind {
            LoopKind::While => Status::Success,
            LoopKind::Until => Status::Failure,
        };
        // This returns whether the condition might have ended the loop.
        let test_and_pass = |tracer: &mut Self, progress: &mut Progress| {
            let tested = tracer.script(condition, std::mem::take(&mut progress.looping));
            let branches = tracer.split(tested, goes_on_after);
            let may_end = !branches.skipped.is_empty();
            progress.ended.extend(branches.skipped);
            progress.looping = branches.taken;
            tracer.pass(body, progress);
            may_end
        };

        let steps_before = self.budget.steps_spent();
        let mut progress = Progress::new(shell);
        let mut uncertain_passes = 0;
        let mut may_summarise = true;
        while !progress.looping.is_empty() && !self.budget.is_spent() {
            let before = progress.looping.clone();
            let may_end = test_and_pass(self, &mut progress);
            if progress.looping.iter().all(|shell| before.contains(shell)) {
                break;
            }
            if may_end && !has_moved_along_a_list(&before, &progress.looping) {
                uncertain_passes += 1;
            }
            let mut pass = |tracer: &mut Self, progress: &mut Progress| {
                test_and_pass(tracer, progress);
            };
            if uncertain_passes >= UNCERTAIN_PASSES {
                // Only running it would tell how many more passes there are, and what they leave.
                for shell in std::mem::take(&mut progress.looping) {
                    let any_pass = self.widen(shell, UNKNOWN, &mut progress.ended, &mut pass);
                    progress.looping.push(any_pass);
                }
                break;
            }
            let is_long = self.budget.steps_spent() - steps_before > self.budget.steps_for_a_loop();
            if may_summarise && is_long {
                if self.summarise(&mut progress, pass) {
                    break;
                }
                may_summarise = false;
            }
        }
        progress.into_shells().into_iter().map(|shell| shell.ending(Status::Either)).collect()
    }

    /// Walks the body once.
    fn pass(&mut self, body: &Script, progress: &mut Progress) {
        self.budget.spend(1);
        let mut looping = Shells::new();
        for mut shell in self.script(body, std::mem::take(&mut progress.looping)) {
            let goes_round = matches!(shell.flow, Flow::Running | Flow::Continuing);
            if goes_round || shell.flow == Flow::Breaking {
                shell.flow = Flow::Running;
                shell.status = Status::Either;
            }
            if goes_round {
                looping.push(shell);
            } else {
                progress.ended.push(shell);
            }
        }
        progress.looping = self.settle(looping);
        progress.ended = self.settle(std::mem::take(&mut progress.ended));
    }

    /// Follows all of a loop's remaining passes at once, and returns whether that was enough.
    ///
    /// It is not enough when the passes differ in which commands they run, as in `bash "$script"`,
    /// or in the directory that they leave behind. `progress` then stays as it was.
    fn summarise(
        &mut self,
        progress: &mut Progress,
        mut pass: impl FnMut(&mut Self, &mut Progress),
    ) -> bool {
        let had_run_skipped_code = std::mem::take(&mut self.has_run_skipped_code);
        let mut summary = Progress::default();
        let mut has_moved = false;
        for shell in &progress.looping {
            let any_pass = self.widen(shell.clone(), SKIPPED, &mut summary.ended, &mut pass);
            has_moved |= any_pass.dir != shell.dir;
            summary.looping.push(any_pass);
        }
        let is_enough = !has_moved && !self.has_run_skipped_code;
        self.has_run_skipped_code = had_run_skipped_code;
        if is_enough {
            progress.looping = summary.looping;
            progress.ended.append(&mut summary.ended);
        }
        is_enough
    }

    /// Replaces whatever a pass changes with `mark`, until a pass changes nothing more. The state
    /// that is left stands for the start of every later pass.
    fn widen(
        &mut self,
        mut state: Shell,
        mark: &'static str,
        ended: &mut Shells,
        pass: &mut impl FnMut(&mut Self, &mut Progress),
    ) -> Shell {
        loop {
            let mut progress = Progress::new(state.clone());
            pass(self, &mut progress);
            ended.append(&mut progress.ended);
            let mut wider = state.clone();
            for mut next in progress.looping {
                next.forget_differences_from(&wider, mark);
                if next.output != wider.output {
                    next.output = Some(mark.into());
                }
                wider = next;
            }
            if wider.has_same_inputs(&state) || self.budget.is_spent() {
                return wider;
            }
            state = wider;
        }
    }
}
