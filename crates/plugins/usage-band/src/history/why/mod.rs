//! `usage-band why`: what filled the present window.

mod page;

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::Result;
use host::view::View;
use jiff::{SignedDuration, Timestamp};
use limits::{ClaudeWindow, Reading};
use serde_json::{Value, json};
use transcript::codex::MAIN_LIMIT;
use transcript::requests::{Agent, Flags, Tokens, Usage};

use super::ledger::Entry;
use super::sums::{self, Names, Sum};
use super::{Prices, store, table};
use crate::Context;

/// Less than this is the ordinary churn at the end of a conversation.
const SMALLEST_REBUILD: u32 = 2_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Which limit [default: 5h, unless Codex has only a weekly limit]
    #[arg(value_name = "5h|7d", value_parser = parse_window)]
    window: Option<ClaudeWindow>,
    /// Whose limit
    #[arg(long, default_value = "claude", value_parser = super::report::agent_parser(), ignore_case = true)]
    agent: Agent,
    /// Print JSON, with every part
    #[arg(long)]
    json: bool,
}

pub fn parse_window(text: &str) -> Result<ClaudeWindow, &'static str> {
    let named = ClaudeWindow::BOTH
        .into_iter()
        .find(|window| window.label().eq_ignore_ascii_case(text.trim()));
    named.ok_or("the window is 5h or 7d")
}

/// Largest first.
type Parts = Vec<(String, Sum)>;

struct Breakdown {
    agent: Agent,
    window: ClaudeWindow,
    /// Without one, the window is taken to end now.
    reading: Option<Reading>,
    start: Timestamp,
    total: Sum,
    timeline: Vec<Sum>,
    projects: Parts,
    sessions: Parts,
    /// Each session's.
    project_of: BTreeMap<String, String>,
    models: Parts,
    subagents: Parts,
    rebuilds: Parts,
    notes: Vec<String>,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<()> {
    let known = || {
        ClaudeWindow::BOTH
            .into_iter()
            .find(|&window| current_reading(context, arguments.agent, window).is_some())
    };
    let window = arguments.window.or_else(|| known().filter(|_| arguments.agent == Agent::Codex));
    let breakdown =
        Breakdown::gather(context, arguments.agent, window.unwrap_or(ClaudeWindow::FiveHour))?;
    if arguments.json {
        return Ok(writeln!(io::stdout(), "{:#}", breakdown.json())?);
    }
    let page = breakdown.page(context).draw(table::terminal_columns(&context.machine), true);
    Ok(write!(anstream::stdout(), "{page}")?)
}

pub fn pane(context: &Context, window: ClaudeWindow) -> Result<View> {
    Ok(Breakdown::gather(context, Agent::Claude, window)?.page(context))
}

fn current_reading(context: &Context, agent: Agent, window: ClaudeWindow) -> Option<Reading> {
    let (machine, now) = (&context.machine, context.machine.now);
    let reading = match agent {
        Agent::Claude => {
            let standing = limits::standing(machine, machine.session_id().unwrap_or_default());
            context.tolerate(standing)?.readings.remove(&window)?
        }
        Agent::Codex => {
            let limits = crate::codex::limits(context, machine.time_zone().to_datetime(now).date());
            let limit = limits.iter().find(|limit| limit.id == MAIN_LIMIT)?;
            let is_same = |minutes: u32| minutes.abs_diff(window.minutes()) < 30;
            Reading::new(
                *limit.windows.iter().find(|found| found.minutes.is_some_and(is_same))?,
                limit.at,
            )
        }
    };
    (reading.window.resets_at.is_some() && reading.is_current(now)).then_some(reading)
}

fn length(window: ClaudeWindow) -> SignedDuration {
    SignedDuration::from_mins(window.minutes().into())
}

/// Ten minutes, or six hours.
fn step(window: ClaudeWindow) -> SignedDuration {
    length(window) / if window == ClaudeWindow::FiveHour { 30 } else { 28 }
}

impl Breakdown {
    fn gather(context: &Context, agent: Agent, window: ClaudeWindow) -> Result<Self> {
        let (prices, reading) = (Prices::load(context)?, current_reading(context, agent, window));
        let end = reading
            .as_ref()
            .and_then(|reading| reading.window.resets_at)
            .unwrap_or(context.machine.now);
        let start = end - length(window);
        let ((names, mut entries), mut notes) = store::consult(context, |ledger| {
            let mut entries = Vec::new();
            ledger
                .each_of_logs_active_since(start.as_millisecond(), |entry| entries.push(entry))?;
            Ok((Names::of(ledger, &prices)?, entries))
        })?;
        entries.sort_by_key(|entry| {
            (entry.log, entry.usage.flags.has(Flags::SUBAGENT), entry.usage.at_ms)
        });

        let step_ms = step(window).as_millis() as i64;
        let mut timeline =
            vec![Sum::default(); (length(window).as_millis() as i64 / step_ms) as usize];
        let [mut projects, mut sessions, mut models, mut subagents, mut rebuilds] =
            [(); 5].map(|()| BTreeMap::new());
        let (mut total, mut project_of, mut previous) = (Sum::default(), BTreeMap::new(), None);
        for entry @ Entry { usage, .. } in &entries {
            let is_advisor = usage.flags.has(Flags::ADVISOR);
            let before = if is_advisor { None } else { previous.replace(entry) };
            let Some((source, model)) =
                names.sources.get(&entry.log).zip(names.models.get(&entry.model))
            else {
                continue;
            };
            let slot =
                usize::try_from((usage.at_ms - start.as_millisecond()).div_euclid(step_ms)).ok();
            let Some(slot) =
                slot.and_then(|slot| timeline.get_mut(slot)).filter(|_| source.agent == agent)
            else {
                continue;
            };

            let (sum, owner) = (Sum::of(usage, &model.price), &source.owner);
            let role = match owner.subagent.as_str() {
                _ if is_advisor => "advisor",
                "" if usage.flags.has(Flags::SUBAGENT) => "other subagents",
                "" => "main conversation",
                named => named,
            };
            slot.add(&sum);
            total.add(&sum);
            add(&mut projects, &owner.project, &sum);
            add(&mut sessions, &owner.session, &sum);
            add(&mut models, &model.name, &sum);
            add(&mut subagents, role, &sum);
            project_of.entry(owner.session.as_str()).or_insert(owner.project.as_str());
            if let Some((cause, rebuilt)) = before.and_then(|before| rebuild(before, entry)) {
                add(&mut rebuilds, cause, &Sum::of(&rebuilt, &model.price));
            }
        }
        notes.extend(sums::unpriced_note(models.iter().map(|(name, sum)| (*name, sum))));
        notes.extend(total.incomplete_note());
        let project_of = project_of
            .into_iter()
            .map(|(session, project)| (session.into(), project.into()))
            .collect();
        let [projects, sessions, models, subagents, rebuilds] =
            [projects, sessions, models, subagents, rebuilds].map(ranked);
        Ok(Self {
            agent,
            window,
            reading,
            start,
            total,
            timeline,
            projects,
            sessions,
            project_of,
            models,
            subagents,
            rebuilds,
            notes,
        })
    }

    fn share(&self, sum: &Sum) -> f64 {
        if self.total.weight > 0.0 { sum.weight / self.total.weight } else { 0.0 }
    }

    fn json(&self) -> Value {
        let part = |field: &str, name: Value, sum: &Sum| {
            let share = (self.share(sum) * 1e4).round() / 1e4;
            json!({field: name, "share": share, "requests": sum.requests, "tokens": sum.tokens(), "cost_usd": sum.cost_usd()})
        };
        let list = |parts: &Parts| {
            Value::from_iter(parts.iter().map(|(name, sum)| part("name", json!(name), sum)))
        };
        let slots = self.timeline.iter().zip(0..);
        json!({
            "basis": page::BASIS, "agent": self.agent, "window": self.window.label(),
            "start": self.start, "end": self.start + length(self.window),
            "used_percent": self.reading.as_ref().map(|reading| reading.window.used_percent),
            "total": part("name", json!("total"), &self.total),
            "projects": list(&self.projects), "sessions": list(&self.sessions), "models": list(&self.models),
            "subagents": list(&self.subagents), "cache_rebuilds": list(&self.rebuilds),
            "timeline": Value::from_iter(slots.map(|(sum, slot)| part("start", json!(self.start + step(self.window) * slot), sum))),
            "notes": self.notes,
        })
    }
}

fn add<'a>(parts: &mut BTreeMap<&'a str, Sum>, name: &'a str, sum: &Sum) {
    parts.entry(name).or_default().add(sum);
}

fn ranked(parts: BTreeMap<&str, Sum>) -> Parts {
    let mut parts: Parts = parts.into_iter().map(|(name, sum)| (name.to_owned(), sum)).collect();
    parts.sort_by(|(_, one), (_, next)| next.weight.total_cmp(&one.weight));
    parts
}

/// The part of a request that sent again what the one before it had already cached, and why.
fn rebuild(before: &Entry, entry: &Entry) -> Option<(&'static str, Usage)> {
    let (earlier, usage) = (before.usage, entry.usage);
    let is_same_conversation = before.log == entry.log
        && earlier.flags.has(Flags::SUBAGENT) == usage.flags.has(Flags::SUBAGENT);
    let resent =
        earlier.context.saturating_sub(usage.tokens.cache_read).min(usage.tokens.uncached());
    if !is_same_conversation || resent < SMALLEST_REBUILD.max(earlier.context / 20) {
        return None;
    }
    let lifetime_ms = if earlier.tokens.cache_write_1h > 0 { 3_600_000 } else { 300_000 };
    let cause = match () {
        () if before.model != entry.model => "change of model",
        () if usage.context < earlier.context / 10 * 9 => "compaction or rewind",
        () if usage.at_ms - earlier.at_ms > lifetime_ms => "expired in a pause",
        () => "changed prompt or tools",
    };
    let part = |count: u32| {
        (u64::from(count) * u64::from(resent) / u64::from(usage.tokens.uncached())) as u32
    };
    let Tokens { input, cache_write_5m, cache_write_1h, .. } = usage.tokens;
    let [input, cache_write_5m, cache_write_1h] = [input, cache_write_5m, cache_write_1h].map(part);
    let tokens = Tokens { input, cache_write_5m, cache_write_1h, ..Tokens::default() };
    Some((cause, Usage { tokens, web_searches: 0, ..usage }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(minute: i64, model: i64, cache_read: u32, cache_write_1h: u32) -> Entry {
        let tokens = Tokens { cache_read, cache_write_1h, output: 100, ..Tokens::default() };
        let usage = Usage {
            at_ms: minute * 60_000,
            tokens,
            context: cache_read + cache_write_1h,
            ..Usage::default()
        };
        Entry { log: 1, model, usage }
    }

    #[test]
    fn a_rebuild_is_only_what_was_cached_before_and_names_its_cause() {
        let before = request(0, 1, 99_000, 1_000);
        let after =
            |entry| rebuild(&before, &entry).map(|(cause, usage)| (cause, usage.tokens.uncached()));
        assert_eq!(after(request(50, 1, 100_000, 40_000)), None);
        assert_eq!(after(Entry { log: 2, ..request(1, 1, 0, 100_000) }), None);
        assert_eq!(after(request(61, 1, 15_000, 90_000)), Some(("expired in a pause", 85_000)));
        assert_eq!(after(request(50, 1, 0, 101_000)), Some(("changed prompt or tools", 100_000)));
        assert_eq!(after(request(1, 2, 0, 101_000)), Some(("change of model", 100_000)));
        assert_eq!(after(request(1, 1, 15_000, 9_000)), Some(("compaction or rewind", 9_000)));
    }
}
