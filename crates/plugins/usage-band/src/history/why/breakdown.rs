//! A window's requests, added up in each of the ways that `why` shows.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use limits::{ClaudeWindow, Reading};
use transcript::requests::{Agent, Flags, Owner, Usage};

use super::rebuild::Rebuild;
use crate::Context;
use crate::history::Prices;
use crate::history::ledger::Entry;
use crate::history::store::{self, Consulted};
use crate::history::sums::{self, Model, Names, Sum};

/// Named sums, the largest first.
pub type Parts = Vec<(String, Sum)>;

pub struct Breakdown {
    pub agent: Agent,
    pub window: ClaudeWindow,
    /// The limit's own reading. Without one, the window is taken to end now.
    pub reading: Option<Reading>,
    pub total: Sum,
    pub timeline: Timeline,
    pub projects: Parts,
    pub sessions: Parts,
    /// Each session's project.
    pub project_of: BTreeMap<String, String>,
    pub models: Parts,
    pub subagents: Parts,
    pub rebuilds: Parts,
    pub notes: Vec<String>,
}

/// The window, cut into slots of equal length.
pub struct Timeline {
    pub start: Timestamp,
    pub end: Timestamp,
    step: SignedDuration,
    pub slots: Vec<Sum>,
}

/// The sums while they are being added up. Names are borrowed, as there are many requests.
#[derive(Default)]
struct Tally<'a> {
    total: Sum,
    projects: BTreeMap<&'a str, Sum>,
    sessions: BTreeMap<&'a str, Sum>,
    project_of: BTreeMap<&'a str, &'a str>,
    models: BTreeMap<&'a str, Sum>,
    subagents: BTreeMap<&'a str, Sum>,
    rebuilds: BTreeMap<&'a str, Sum>,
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
        let mut timeline = Timeline::new(window, resets_at.unwrap_or(context.machine.now));
        let start_ms = timeline.start.as_millisecond();
        let Consulted { answer: (names, entries), mut notes } =
            store::consult(context, |ledger| {
                // A request from before the window can show that one within it was a rebuild.
                let mut entries = Vec::new();
                ledger.each_of_logs_active_since(start_ms, |entry| entries.push(entry))?;
                Ok((Names::of(ledger, prices)?, entries))
            })?;

        let tally = Tally::of(entries, &names, agent, &mut timeline);
        let models = tally.models.iter().map(|(name, sum)| (*name, sum));
        notes.extend(sums::caveats(&tally.total, models));
        let project_of =
            tally.project_of.into_iter().map(|(session, project)| (session.into(), project.into()));
        Ok(Self {
            agent,
            window,
            reading,
            total: tally.total,
            timeline,
            projects: ranked(tally.projects),
            sessions: ranked(tally.sessions),
            project_of: project_of.collect(),
            models: ranked(tally.models),
            subagents: ranked(tally.subagents),
            rebuilds: ranked(tally.rebuilds),
            notes,
        })
    }

    /// Returns how much of the total this is, from 0 to 1.
    pub fn share(&self, sum: &Sum) -> f64 {
        if self.total.weight > 0.0 { sum.weight / self.total.weight } else { 0.0 }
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

    /// Returns `None` for a time outside the window.
    fn slot_at(&mut self, at_ms: i64) -> Option<&mut Sum> {
        let index = (at_ms - self.start.as_millisecond()).div_euclid(self.step.as_millis() as i64);
        self.slots.get_mut(usize::try_from(index).ok()?)
    }
}

impl<'a> Tally<'a> {
    /// Adds up the agent's requests that fall within the timeline, and fills the timeline in.
    fn of(
        mut entries: Vec<Entry>,
        names: &'a Names,
        agent: Agent,
        timeline: &mut Timeline,
    ) -> Self {
        // This puts each request straight after the one before it in its conversation.
        entries.sort_by_key(|entry| {
            (entry.log, entry.usage.flags.has(Flags::SUBAGENT), entry.usage.at_ms)
        });
        let mut tally = Self::default();
        let mut previous = None;
        for entry in &entries {
            // An advisor's pass is not a step of the conversation, so it is never compared.
            let mut before = None;
            if !entry.usage.flags.has(Flags::ADVISOR) {
                before = previous;
                previous = Some(entry);
            }
            let Some((source, model)) = names.look_up(entry) else { continue };
            if source.agent != agent {
                continue;
            }
            let Some(slot) = timeline.slot_at(entry.usage.at_ms) else { continue };

            let sum = Sum::of(&entry.usage, &model.price);
            slot.add(&sum);
            tally.add(&sum, &source.owner, model, role(&source.owner, &entry.usage));
            if let Some(before) = before
                && let Some(rebuild) = Rebuild::between(before, entry)
            {
                let resent = Sum::of(&rebuild.usage, &model.price);
                tally.rebuilds.entry(rebuild.cause).or_default().add(&resent);
            }
        }
        tally
    }

    fn add(&mut self, sum: &Sum, owner: &'a Owner, model: &'a Model, role: &'a str) {
        self.total.add(sum);
        self.projects.entry(&owner.project).or_default().add(sum);
        self.sessions.entry(&owner.session).or_default().add(sum);
        self.project_of.entry(&owner.session).or_insert(&owner.project);
        self.models.entry(&model.name).or_default().add(sum);
        self.subagents.entry(role).or_default().add(sum);
    }
}

/// Names who made a request, as the table of subagents shows it.
fn role<'a>(owner: &'a Owner, usage: &Usage) -> &'a str {
    if usage.flags.has(Flags::ADVISOR) {
        "advisor"
    } else if !owner.subagent.is_empty() {
        &owner.subagent
    } else if usage.flags.has(Flags::SUBAGENT) {
        "other subagents"
    } else {
        "main conversation"
    }
}

fn ranked(parts: BTreeMap<&str, Sum>) -> Parts {
    let mut parts: Parts = parts.into_iter().map(|(name, sum)| (name.to_owned(), sum)).collect();
    parts.sort_by(|(_, one), (_, next)| next.weight.total_cmp(&one.weight));
    parts
}
