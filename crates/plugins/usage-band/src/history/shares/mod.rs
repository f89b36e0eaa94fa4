//! Some requests, added up in each of the ways that `why` and `session` show.

mod output;
mod rebuild;

use std::collections::BTreeMap;

use transcript::requests::{Flags, Owner, Usage};

pub use self::output::COLUMNS;
use self::rebuild::Rebuild;
use super::ledger::{Entry, Source};
use super::sums::{self, Model, Names, Sum};

/// Named sums, the largest first.
pub type Parts = Vec<(String, Sum)>;

pub struct Shares {
    pub total: Sum,
    pub projects: Parts,
    pub sessions: Parts,
    /// Each session's project.
    pub project_of: BTreeMap<String, String>,
    pub models: Parts,
    pub subagents: Parts,
    pub rebuilds: Parts,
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

impl Shares {
    /// Adds up those of `entries` that `takes` accepts. The others only show what was a rebuild.
    pub fn of(
        entries: Vec<Entry>,
        names: &Names,
        takes: impl FnMut(&Source, &Usage, &Sum) -> bool,
    ) -> Self {
        let tally = Tally::of(entries, names, takes);
        let project_of =
            tally.project_of.into_iter().map(|(session, project)| (session.into(), project.into()));
        Self {
            total: tally.total,
            projects: ranked(tally.projects),
            sessions: ranked(tally.sessions),
            project_of: project_of.collect(),
            models: ranked(tally.models),
            subagents: ranked(tally.subagents),
            rebuilds: ranked(tally.rebuilds),
        }
    }

    pub fn caveats(&self) -> Vec<String> {
        sums::caveats(&self.total, self.models.iter().map(|(name, sum)| (name.as_str(), sum)))
    }

    /// Returns how much of the total this is, from 0 to 1.
    pub fn share(&self, sum: &Sum) -> f64 {
        if self.total.weight > 0.0 { sum.weight / self.total.weight } else { 0.0 }
    }
}

impl<'a> Tally<'a> {
    fn of(
        mut entries: Vec<Entry>,
        names: &'a Names,
        mut takes: impl FnMut(&Source, &Usage, &Sum) -> bool,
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
            let sum = Sum::of(&entry.usage, &model.price);
            if !takes(source, &entry.usage, &sum) {
                continue;
            }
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
