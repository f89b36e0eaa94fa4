//! Holds a guard to its time and memory, even while it is stuck in a system call.
//!
//! Claude Code lets a call through when its hook times out or dies, so a guard must always answer.

use std::fmt;
use std::sync::Mutex;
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

/// Runs `work`, hands its answer to `deliver`, and ends the process with the code that returns.
///
/// If `work` overruns, another thread delivers the answer of `stand_in` instead. That must not
/// touch a disk, as a disk may be what the work is waiting for.
pub fn watch<T>(
    deadline: Deadline,
    work: impl FnOnce() -> T,
    stand_in: impl FnOnce(Overrun) -> T + Send,
    deliver: impl Fn(T) -> u8 + Sync,
) -> ! {
    let only_one_answer = Mutex::new(());
    #[expect(clippy::exit, reason = "a thread that is stuck cannot be joined")]
    let finish = |answer: T| -> ! {
        let _held_until_exit = only_one_answer.lock();
        std::process::exit(deliver(answer).into())
    };
    thread::scope(|scope| {
        // Where no thread can be started, the work still watches its own deadline.
        let _ = thread::Builder::new().spawn_scoped(scope, || {
            let overrun = wait_for_overrun(deadline.extended_by(TIME_TO_ANSWER));
            finish(stand_in(overrun));
        });
        finish(work())
    })
}

fn wait_for_overrun(deadline: Deadline) -> Overrun {
    thread::sleep(TIME_BEFORE_FIRST_LOOK);
    while !deadline.has_passed() {
        if memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem > MAX_MEMORY) {
            return Overrun::Memory;
        }
        thread::sleep(TIME_BETWEEN_LOOKS);
    }
    Overrun::Time
}
