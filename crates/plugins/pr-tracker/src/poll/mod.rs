//! The reading of one pull request, which all sessions share: when it is due, and what was new.

mod news;
#[cfg(test)]
mod tests;

use anyhow::{Context as _, Result};
use base::state::{self, StateDir, StateFile};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use self::news::News;
use crate::gh::{self, Failure};
use crate::pull::{Outcome, Pull, State};
use crate::{Address, Context};

const SHORTEST_WAIT: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_WAIT_FOR_CHECKS: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(5);
const SHORTEST_WAIT_AFTER_FAILURE: SignedDuration = SignedDuration::from_secs(30);
const SHORTEST_WAIT_WHEN_LIMITED: SignedDuration = SignedDuration::from_mins(5);
const LONGEST_WAIT_WHEN_LIMITED: SignedDuration = SignedDuration::from_mins(30);
/// A reading that has not ended by now was killed, so another may begin.
const LONGEST_READING: SignedDuration = SignedDuration::from_secs(30);
const LINGER_AFTER_END: SignedDuration = SignedDuration::from_mins(2);
const OLD_AFTER: SignedDuration = SignedDuration::from_mins(10);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Poll {
    /// The last reading that succeeded, and its time.
    pub pull: Option<Pull>,
    pub read_at: Timestamp,
    /// Why the latest reading failed, if it did.
    pub failure: Option<Failure>,
    due_at: Timestamp,
    wait: SignedDuration,
    /// When the reading that is under way began.
    reading_since: Option<Timestamp>,
    news: News,
}

impl StateFile for Poll {
    const VERSION: u32 = 1;
}

impl Poll {
    pub fn has_ended(&self) -> bool {
        self.pull.as_ref().is_some_and(|pull| pull.state != State::Open)
    }

    pub fn is_over(&self, now: Timestamp) -> bool {
        self.has_ended() && now.duration_since(self.read_at) > LINGER_AFTER_END
    }

    pub fn is_old(&self, now: Timestamp) -> bool {
        self.failure.is_some() || now.duration_since(self.read_at) > OLD_AFTER
    }

    fn is_being_read(&self, now: Timestamp) -> bool {
        self.reading_since.is_some_and(|since| now.duration_since(since).abs() < LONGEST_READING)
    }

    /// Returns `None` while a reading is under way.
    pub fn time_until_due(&self, now: Timestamp) -> Option<SignedDuration> {
        if self.is_being_read(now) {
            return None;
        }
        let left = self.due_at.duration_since(now);
        // More is left than was ever waited for if the clock has been put back.
        Some(if left > LONGEST_WAIT_WHEN_LIMITED { SignedDuration::ZERO } else { left })
    }

    fn is_due(&self, now: Timestamp) -> bool {
        self.time_until_due(now).is_some_and(|left| !left.is_positive())
    }

    /// Something may have changed, so the pull request is read now and again soon after.
    fn hasten(&mut self, now: Timestamp) {
        // GitHub may ban a client that goes on asking after it has been limited.
        if self.failure != Some(Failure::RateLimited) {
            self.due_at = now;
            self.wait = SignedDuration::ZERO;
        }
    }

    fn record(&mut self, outcome: Result<Pull, Failure>, now: Timestamp) {
        let (shortest, longest) = match &outcome {
            Err(Failure::RateLimited) => (SHORTEST_WAIT_WHEN_LIMITED, LONGEST_WAIT_WHEN_LIMITED),
            Err(_) => (SHORTEST_WAIT_AFTER_FAILURE, LONGEST_WAIT),
            // An ended pull request leaves the band before this, and is not read again.
            Ok(pull) if pull.state != State::Open => (LONGEST_WAIT, LONGEST_WAIT),
            Ok(pull) if pull.checks_that(Outcome::Running).is_empty() => {
                (SHORTEST_WAIT, LONGEST_WAIT)
            }
            Ok(_) => (SHORTEST_WAIT, LONGEST_WAIT_FOR_CHECKS),
        };
        match outcome {
            Ok(pull) => {
                if self.pull.as_ref() != Some(&pull) {
                    self.wait = SignedDuration::ZERO;
                }
                self.news.learn(self.pull.as_ref(), &pull);
                self.pull = Some(pull);
                self.read_at = now;
                self.failure = None;
            }
            Err(failure) => self.failure = Some(failure),
        }
        self.wait = self.wait.saturating_mul(2).clamp(shortest, longest);
        // A push that came during this reading may be missing from it.
        let was_hastened = self.reading_since.take().is_some_and(|since| self.due_at > since);
        self.due_at = now + self.wait;
        if was_hastened {
            self.hasten(now);
        }
    }
}

pub fn folder(context: &Context) -> StateDir {
    context.state.child("pulls")
}

fn file_of(address: &Address) -> String {
    format!("{}.json", state::file_name_for(&address.key()))
}

pub fn read(context: &Context, address: &Address) -> Poll {
    folder(context).read(&file_of(address))
}

fn change<T>(context: &Context, address: &Address, work: impl FnOnce(&mut Poll) -> T) -> Result<T> {
    let mut poll = folder(context).edit::<Poll>(&file_of(address));
    let outcome = work(&mut poll);
    poll.save()?;
    Ok(outcome)
}

pub fn hasten(context: &Context, address: &Address) -> Result<()> {
    change(context, address, |poll| poll.hasten(context.machine.now))
}

pub fn record(context: &Context, address: &Address, outcome: Result<Pull, Failure>) -> Result<()> {
    // gh may have taken many seconds, so the context's time is past.
    change(context, address, |poll| poll.record(outcome, Timestamp::now()))
}

/// Reads the pull request now, and stores the outcome.
pub fn run(context: &Context, address: &Address) -> Result<()> {
    record(context, address, gh::view(&context.machine.home, &[&address.url()]))
}

/// Starts a reading in the background if one is due, and takes what the person has not been told.
/// The lock gives each of those to one session alone.
pub fn attend(context: &Context, address: &Address, poll: &mut Poll) -> Result<Vec<String>> {
    let now = context.machine.now;
    if !poll.is_due(now) && !poll.news.has_untold() {
        return Ok(Vec::new());
    }
    let (is_due, untold) = change(context, address, |poll| {
        let is_due = poll.is_due(now);
        if is_due {
            poll.reading_since = Some(now);
        }
        (is_due, poll.news.take_untold())
    })?;
    *poll = read(context, address);
    if is_due {
        base::process::continue_in_background(&["poll", &address.url()])
            .context("cannot start a reading")?;
    }
    Ok(untold)
}
