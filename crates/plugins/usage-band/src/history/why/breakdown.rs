//! The requests of one window, by time and by share.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use limits::{ClaudeWindow, Reading};
use transcript::requests::{Agent, Usage};

use crate::Context;
use crate::history::Prices;
use crate::history::ledger::Source;
use crate::history::logins::{self, Logins};
use crate::history::shares::Shares;
use crate::history::store::{self, Consulted};
use crate::history::sums::{Names, Sum};
use crate::history::titles::{self, Titles};

pub struct Breakdown {
    pub agent: Agent,
    pub window: ClaudeWindow,
    /// The limit's own reading. Without one, the window is taken to end now.
    pub reading: Option<Reading>,
    pub timeline: Timeline,
    pub shares: Shares,
    pub titles: Titles,
    pub notes: Vec<String>,
}

/// The window, cut into slots of equal length.
pub struct Timeline {
    pub start: Timestamp,
    pub end: Timestamp,
    step: SignedDuration,
    pub slots: Vec<Sum>,
}

impl Breakdown {
    pub fn gather(
        context: &Context,
        prices: &Prices,
        agent: Agent,
        window: ClaudeWindow,
        reading: Option<Reading>,
    ) -> Result<Self> {
        let resets_at = reading.as_ref().and_then(|reading| reading.window.resets_at);
        let end = resets_at.unwrap_or(context.machine.now);
        let logins = Logins::read(context);
        let account = context.tolerate(logins::present_account(&context.machine)).flatten();
        let is_another_accounts = |source: &Source, usage: &Usage| {
            let known = logins.account_of(&source.owner.session, usage.at_ms);
            account.is_some() && known.is_some() && known != account.as_deref()
        };
        let Consulted { answer: (timeline, shares, titles), mut notes } =
            store::consult(context, |ledger| {
                let mut timeline = Timeline::new(window, end);
                // A request from before the window can show that one within it was a rebuild.
                let mut entries = Vec::new();
                let start_ms = timeline.start.as_millisecond();
                ledger.each_of_logs_active_since(start_ms, |entry| entries.push(entry))?;
                let names = Names::of(ledger, prices)?;
                let shares = Shares::of(entries, &names, |source, usage, sum| {
                    source.agent == agent
                        && !is_another_accounts(source, usage)
                        && timeline.add(usage.at_ms, sum)
                });
                let titles = titles::read(ledger, &names, |id| shares.project_of.contains_key(id))?;
                Ok((timeline, shares, titles))
            })?;
        notes.extend(shares.caveats());
        Ok(Self { agent, window, reading, timeline, shares, titles, notes })
    }
}

impl Timeline {
    fn new(window: ClaudeWindow, end: Timestamp) -> Self {
        let length = SignedDuration::from_mins(window.minutes().into());
        let step = match window {
            ClaudeWindow::FiveHour => SignedDuration::from_mins(10),
            ClaudeWindow::SevenDay => SignedDuration::from_hours(6),
        };
        let slots = vec![Sum::default(); (length.as_secs() / step.as_secs()) as usize];
        Self { start: end - length, end, step, slots }
    }

    pub fn start_of_slot(&self, index: usize) -> Timestamp {
        self.start + self.step * index as i32
    }

    /// Returns `false`, and adds nothing, for a time outside the window.
    fn add(&mut self, at_ms: i64, sum: &Sum) -> bool {
        let index = (at_ms - self.start.as_millisecond()).div_euclid(self.step.as_millis() as i64);
        let Ok(index) = usize::try_from(index) else { return false };
        let Some(slot) = self.slots.get_mut(index) else { return false };
        slot.add(sum);
        true
    }
}
