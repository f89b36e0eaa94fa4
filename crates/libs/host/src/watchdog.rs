//! Holds a guard to its time and memory, even while it is stuck in a system call.
//!
//! Claude Code lets a call through when its hook times out or dies, so a guard must always answer.

use std::fmt;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use base::process::Deadline;

/// How long a guard may work. Each loop and child process watches this deadline itself.
pub const TIME_TO_WORK: Duration = Duration::from_millis(2_000);
/// Work that has met its deadline gets this long to answer with what it has found.
const TIME_TO_ANSWER: Duration = Duration::from_millis(400);
/// The promise is 50 MB. The rest is room for what can be allocated between two looks.
const MAX_MEMORY: usize = 40_000_000;
const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(1);
/// An ordinary hook has ended by then, and so never pays for a look.
const TIME_BEFORE_FIRST_LOOK: Duration = Duration::from_millis(5);

/// Why the work was abandoned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overrun {
    /// The deadline passed.
    Time,
    /// The process grew too large.
    Memory,
}

impl fmt::Display for Overrun {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Time => {
                "checking it took too long, perhaps because a disk or a mount does not answer"
            }
            Self::Memory => "checking it needs too much memory",
        })
    }
}

/// Runs `work`, hands its answer to `deliver`, and ends the process with the status that returns.
///
/// If `work` overruns, another thread delivers the answer of `stand_in` instead. That must not
/// touch a disk, as a disk may be what the work is waiting for.
pub fn answer_and_exit<T>(
    deadline: Deadline,
    work: impl FnOnce() -> T,
    stand_in: impl FnOnce(Overrun) -> T + Send,
    deliver: impl Fn(T) -> u8 + Sync,
) -> ! {
    // Exiting at once spares the wait for the other thread.
    answer_and_go_on(deadline, work, stand_in, |answer| exit(deliver(answer)));
    unreachable!("delivering an answer ends the process")
}

/// The same, but the process ends only after an overrun.
pub(crate) fn answer_and_go_on<T>(
    deadline: Deadline,
    work: impl FnOnce() -> T,
    stand_in: impl FnOnce(Overrun) -> T + Send,
    deliver: impl Fn(T) -> u8 + Sync,
) {
    // Whichever thread holds this lock and finds it false gives the one answer.
    let is_answered = Mutex::new(false);
    let lock = || is_answered.lock().unwrap_or_else(PoisonError::into_inner);
    let (is_working, work_ends) = mpsc::channel::<()>();
    let watch = || {
        let Some(overrun) = wait_for_overrun(deadline.extended_by(TIME_TO_ANSWER), work_ends)
        else {
            return;
        };
        let answer = stand_in(overrun);
        let is_answered = lock();
        if !*is_answered {
            exit(deliver(answer));
        }
    };
    thread::scope(|scope| {
        // Where no thread can be started, the work still watches its own deadline.
        let _ = thread::Builder::new().spawn_scoped(scope, watch);
        let answer = work();
        *lock() = true;
        deliver(answer);
        drop(is_working);
    });
}

#[expect(clippy::exit, reason = "a thread that is stuck cannot be joined")]
fn exit(status: u8) -> ! {
    std::process::exit(status.into())
}

/// Returns `None` if the work ends first, which it shows by closing the channel.
fn wait_for_overrun(deadline: Deadline, work_ends: Receiver<()>) -> Option<Overrun> {
    let mut wait = TIME_BEFORE_FIRST_LOOK;
    while work_ends.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        if deadline.has_passed() {
            return Some(Overrun::Time);
        }
        if memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem > MAX_MEMORY) {
            return Some(Overrun::Memory);
        }
        wait = TIME_BETWEEN_LOOKS;
    }
    None
}
