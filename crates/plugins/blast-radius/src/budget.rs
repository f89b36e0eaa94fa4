//! The time that all of one command's measurements share.

use std::cell::Cell;
use std::time::{Duration, Instant};

use base::process::Deadline;

/// All of one command's walks through folders share this much time.
const WALKING: Duration = Duration::from_millis(400);
const COUNTING_AFTER_SEARCH: Duration = Duration::from_millis(100);
const STEPS_BETWEEN_CLOCK_READS: usize = 256;
/// Once a tree has proved too large, the answer is rough anyway and should come soon.
const IN_ALL_IF_ROUGH: Duration = Duration::from_millis(800);

/// No more files are counted, because their names would not fit in a guard's memory.
pub const MAX_FILES: usize = 100_000;

pub struct Budget {
    deadline: Deadline,
    started: Instant,
    walked: Cell<Duration>,
    is_rough: Cell<bool>,
}

impl Budget {
    pub fn start(deadline: Deadline) -> Self {
        Self {
            deadline,
            started: Instant::now(),
            walked: Cell::default(),
            is_rough: Cell::new(false),
        }
    }

    pub fn left(&self) -> Duration {
        if self.is_rough.get() {
            IN_ALL_IF_ROUGH.saturating_sub(self.started.elapsed())
        } else {
            self.deadline.left()
        }
    }

    /// Calls `step` until it returns `false` or time is up, and returns whether it came to its end.
    /// Each walk gets a few steps, so that a small tree is still measured after a huge one.
    pub fn walk(&self, mut step: impl FnMut() -> bool) -> bool {
        let start = Instant::now();
        let allowed = WALKING.saturating_sub(self.walked.get()).min(self.left());
        let mut is_complete = true;
        let mut steps = 0;
        while step() {
            steps += 1;
            if steps % STEPS_BETWEEN_CLOCK_READS == 0 && start.elapsed() >= allowed {
                is_complete = false;
                self.is_rough.set(true);
                break;
            }
        }
        self.walked.set(self.walked.get() + start.elapsed());
        is_complete
    }

    /// A walk that leaves some time to count what it found.
    pub fn search(&self, step: impl FnMut() -> bool) -> bool {
        let is_complete = self.walk(step);
        self.walked.set(self.walked.get().min(WALKING - COUNTING_AFTER_SEARCH));
        is_complete
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_that_runs_out_of_time_leaves_some_for_counting() {
        let budget = Budget::start(Deadline::after(Duration::from_secs(60)));
        budget.walked.set(WALKING);
        assert!(!budget.search(|| true));
        assert_eq!(WALKING - budget.walked.get(), COUNTING_AFTER_SEARCH);
    }
}
