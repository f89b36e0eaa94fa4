//! Which provider is tried next, and when waiting is worth it.

use std::time::Duration;

use super::Cause;
use crate::providers::reply::Fault;

/// A provider that asks for a longer wait is given up on.
pub const MAX_WAIT: Duration = Duration::from_secs(90);
/// After this many rate-limited requests for one prompt, no provider is waited for.
const MAX_REFUSALS: usize = 6;

/// One provider's failure to answer.
pub struct Miss {
    pub fault: Fault,
    pub reason: String,
    /// This is false when the provider was skipped, as it is during a cooldown.
    pub was_sent: bool,
}

/// What is left when every provider has been given up on.
#[derive(Debug)]
pub struct Exhausted {
    pub cause: Cause,
    pub reasons: Vec<String>,
}

/// Asks the providers in order, and then again those that only asked for a short wait.
pub fn first_answer<P: Copy, T>(
    mut providers: Vec<P>,
    mut ask: impl FnMut(P) -> Result<T, Miss>,
    mut sleep: impl FnMut(Duration),
) -> Result<T, Exhausted> {
    let mut exhausted = Exhausted { cause: Cause::Unavailable, reasons: Vec::new() };
    let mut refusals = 0;
    loop {
        let mut waiting = Vec::new();
        let mut shortest_wait = MAX_WAIT;
        for provider in providers {
            let miss = match ask(provider) {
                Ok(answer) => return Ok(answer),
                Err(miss) => miss,
            };
            if miss.was_sent && matches!(miss.fault, Fault::Wait(_)) {
                refusals += 1;
            }
            if let Some(wait) = miss.fault.wait()
                && wait.unsigned_abs() <= MAX_WAIT
                && refusals < MAX_REFUSALS
            {
                waiting.push(provider);
                shortest_wait = shortest_wait.min(wait.unsigned_abs());
            } else {
                exhausted.cause = exhausted.cause.max(cause_of(miss.fault));
                exhausted.reasons.push(miss.reason);
            }
        }
        if waiting.is_empty() {
            return Err(exhausted);
        }
        sleep(shortest_wait);
        providers = waiting;
    }
}

fn cause_of(fault: Fault) -> Cause {
    match fault {
        Fault::TooLong => Cause::TooLong,
        Fault::BadAnswer | Fault::FormatRefused => Cause::BadAnswer,
        Fault::Wait(_) | Fault::SpentFor(_) | Fault::Misconfigured | Fault::Unreachable => {
            Cause::Unavailable
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    struct Run {
        /// The providers that were asked and the seconds that were slept, in order.
        steps: String,
        result: Result<char, Exhausted>,
    }

    /// Runs the providers `a`, `b` and `c`, which fail with `faults` in turn and then answer.
    fn run(faults: &[Fault]) -> Run {
        let steps = std::cell::RefCell::new(Vec::new());
        let mut faults = faults.iter();
        let ask = |provider: char| {
            steps.borrow_mut().push(provider.to_string());
            match faults.next() {
                Some(&fault) => Err(Miss { fault, reason: provider.into(), was_sent: true }),
                None => Ok(provider),
            }
        };
        let sleep = |wait: Duration| steps.borrow_mut().push(wait.as_secs().to_string());
        let result = first_answer(vec!['a', 'b', 'c'], ask, sleep);
        Run { steps: steps.into_inner().join(" "), result }
    }

    fn wait(seconds: i64) -> Fault {
        Fault::Wait(SignedDuration::from_secs(seconds))
    }

    #[test]
    fn the_first_answer_ends_the_search() {
        assert_eq!(run(&[]).steps, "a");
        assert_eq!(run(&[Fault::BadAnswer]).result.unwrap(), 'b');
    }

    #[test]
    fn a_later_provider_is_asked_before_any_wait() {
        assert_eq!(run(&[wait(1), wait(1)]).steps, "a b c");
    }

    #[test]
    fn only_short_waits_are_waited_for_and_the_shortest_first() {
        assert_eq!(run(&[Fault::Unreachable, wait(30), wait(5)]).steps, "a b c 5 b");
        assert_eq!(run(&[wait(91), wait(90), Fault::Misconfigured]).steps, "a b c 90 b");
    }

    #[test]
    fn providers_that_keep_refusing_are_given_up_on() {
        let run = run(&[wait(1); 20]);
        assert_eq!(run.steps, "a b c 1 a b c 1 a b");
        assert_eq!(run.result.unwrap_err().reasons, ["c", "a", "b"]);
    }

    #[test]
    fn waiting_for_our_own_limit_is_no_refusal() {
        let mut skips = 0;
        let ask = |()| {
            if skips == 2 * MAX_REFUSALS {
                return Ok(());
            }
            skips += 1;
            Err(Miss { fault: wait(1), reason: String::new(), was_sent: false })
        };
        assert!(first_answer(vec![()], ask, |_| ()).is_ok());
    }

    #[test]
    fn the_cause_that_the_caller_can_do_most_about_is_reported() {
        let cases = [
            ([Fault::Unreachable, wait(600), Fault::Misconfigured], Cause::Unavailable),
            ([Fault::FormatRefused, Fault::Unreachable, wait(600)], Cause::BadAnswer),
            ([Fault::TooLong, Fault::BadAnswer, Fault::Unreachable], Cause::TooLong),
        ];
        for (faults, cause) in cases {
            assert_eq!(run(&faults).result.unwrap_err().cause, cause, "{faults:?}");
        }
    }
}
