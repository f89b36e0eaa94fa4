//! Everything that the row shows, gathered in one place.

use base::repository::Repository;
use jiff::{Timestamp, Zoned};
use limits::{Account, ClaudeWindow, Reading, Report, Standing};
use transcript::codex::{Limit, MAIN_LIMIT};

use crate::budget::Meter;
use crate::next_event::{self, NextEvent};
use crate::options::Segment;
use crate::session::Session;
use crate::smart_zone::{self, Overrun};
use crate::{Context, codex};

/// The owner of Codex's main limit.
pub const CODEX: &str = "Codex";
const MAX_OWNER_COLUMNS: usize = 20;

#[derive(Debug, Default)]
pub struct Facts {
    pub clock: Zoned,
    pub session: Session,
    /// The account whose subscription the session uses.
    pub account: Option<Account>,
    /// Claude's limits, whether or not they are shown.
    pub limits: Vec<Gauge>,
    pub gauges: Vec<Gauge>,
    pub meters: Vec<Meter>,
    /// The label of the meter whose reset the turn is waiting for.
    pub awaited: Option<String>,
    pub branch: Option<String>,
    pub next_event: Option<NextEvent>,
    pub overrun: Option<Overrun>,
}

/// One limit's place in the row.
#[derive(Debug, Clone)]
pub struct Gauge {
    pub segment: Segment,
    /// Whose limit it is, where that is not Claude's.
    pub owner: Option<String>,
    pub label: String,
    /// The figure, or `None` when it was never reported or the window has reset since.
    pub reading: Option<Reading>,
}

impl Facts {
    pub fn now(&self) -> Timestamp {
        self.clock.timestamp()
    }

    pub fn gather(context: &Context, session: Session) -> Self {
        let now = context.machine.now;
        let is_shown = |segment| context.options.segments.contains(&segment);
        let clock = now.to_zoned(context.machine.time_zone());
        // Other sessions and plugins rely on this reading, so it is shared even when not shown.
        let (standing, shared) = limits::share(&context.machine, &session.limits);
        context.tolerate(shared);

        let limits = claude_gauges(&standing, &session.limits, now);
        let mut gauges = limits.clone();
        if is_shown(Segment::Codex) {
            for limit in codex::limits(context, clock.date()) {
                gauges.extend(codex_gauges(&limit, now));
            }
        }
        gauges.retain(|gauge| is_shown(gauge.segment));

        let next_event = if is_shown(Segment::Next) {
            context.tolerate(next_event::read(context)).flatten()
        } else {
            None
        };
        let overrun =
            if is_shown(Segment::Context) { smart_zone::overrun(context, &session) } else { None };
        let repository =
            if is_shown(Segment::Branch) { Repository::find(&session.folder) } else { None };
        Self {
            clock,
            session,
            account: standing.account,
            limits,
            gauges,
            meters: Vec::new(),
            awaited: None,
            branch: repository.and_then(|repository| repository.head()),
            next_event,
            overrun,
        }
    }
}

impl Gauge {
    /// Drops the reading if its window has reset by `now`.
    pub fn new(
        segment: Segment,
        owner: Option<String>,
        label: String,
        reading: Option<Reading>,
        now: Timestamp,
    ) -> Self {
        Self { segment, owner, label, reading: reading.filter(|reading| reading.is_current(now)) }
    }

    /// Returns a name such as `Claude 5h` or `Codex 7d`.
    pub fn full_name(&self) -> String {
        format!("{} {}", self.owner.as_deref().unwrap_or("Claude"), self.label)
    }
}

fn claude_gauges(standing: &Standing, report: &Report, now: Timestamp) -> Vec<Gauge> {
    let mut gauges = Vec::new();
    if !standing.readings.is_empty() {
        for kind in ClaudeWindow::BOTH {
            let segment = match kind {
                ClaudeWindow::FiveHour => Segment::FiveHour,
                ClaudeWindow::SevenDay => Segment::SevenDay,
            };
            let reading = standing.readings.get(&kind).cloned();
            gauges.push(Gauge::new(segment, None, kind.label().to_owned(), reading, now));
        }
    }
    if let Some(window) = report.spend_limit {
        let at = report.cache.and_then(|cache| cache.last_request()).unwrap_or(now);
        let reading = Some(Reading::new(window, at));
        gauges.push(Gauge::new(Segment::Spend, None, "spend".to_owned(), reading, now));
    }
    gauges
}

fn codex_gauges(limit: &Limit, now: Timestamp) -> Vec<Gauge> {
    let is_main = limit.id == MAIN_LIMIT;
    let owner = if is_main {
        CODEX.to_owned()
    } else {
        base::text::clip(limit.name.as_ref().unwrap_or(&limit.id), MAX_OWNER_COLUMNS)
    };
    let mut gauges = Vec::new();
    for &window in &limit.windows {
        let reading = Reading::new(window, limit.at);
        // A model's own limit earns its space only while it is in use.
        let is_in_use = reading.is_current(now) && window.used_percent > 0.0;
        if is_main || is_in_use {
            let label = length_label(window.minutes);
            gauges.push(Gauge::new(Segment::Codex, Some(owner.clone()), label, Some(reading), now));
        }
    }
    gauges
}

/// Codex has written 299 and 10079 for five hours and a week, so lengths are rounded.
fn length_label(minutes: Option<u32>) -> String {
    const NEARLY_AN_HOUR: u64 = 55;
    let minutes = u64::from(minutes.unwrap_or(0));
    let hours = (minutes + 30) / 60;
    let days = (hours + 12) / 24;
    if minutes == 0 {
        "limit".to_owned()
    } else if minutes < NEARLY_AN_HOUR {
        format!("{minutes}m")
    } else if hours < 24 {
        format!("{hours}h")
    } else {
        format!("{days}d")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_are_labelled_by_length() {
        let labels =
            [None, Some(15), Some(299), Some(300), Some(1_440), Some(10_079), Some(43_200)]
                .map(length_label);
        assert_eq!(labels, ["limit", "15m", "5h", "5h", "1d", "7d", "30d"]);
    }
}
