//! Everything that the row shows, gathered in one place.

use jiff::{Timestamp, Zoned};
use limits::{ClaudeWindow, Reading};
use transcript::codex::{Limit, MAIN_LIMIT};

use crate::next_event::{self, NextEvent};
use crate::options::Segment;
use crate::session::Session;
use crate::{Context, codex};

/// The owner of Codex's main limit.
pub const CODEX: &str = "Codex";

#[derive(Debug, Default)]
pub struct Facts {
    pub clock: Zoned,
    pub session: Session,
    pub gauges: Vec<Gauge>,
    pub next_event: Option<NextEvent>,
}

/// One limit's place in the row.
#[derive(Debug)]
pub struct Gauge {
    pub segment: Segment,
    /// Whose limit it is, where that is not Claude's.
    pub owner: Option<String>,
    pub label: String,
    /// Nothing when the figure is unknown: never reported, or reset since.
    pub reading: Option<Reading>,
}

impl Facts {
    pub fn now(&self) -> Timestamp {
        self.clock.timestamp()
    }

    pub fn gather(context: &Context, session: Session) -> Self {
        let (now, is_shown) =
            (context.machine.now, |segment| context.options.segments.contains(&segment));
        let clock = now.to_zoned(context.machine.time_zone());
        // Other sessions and plugins rely on this reading, so it is shared even when not shown.
        let (standing, shared) = limits::share(&context.machine, &session.limits);
        context.tolerate(shared);

        let mut gauges = Vec::new();
        if !standing.readings.is_empty() {
            for (segment, kind) in [
                (Segment::FiveHour, ClaudeWindow::FiveHour),
                (Segment::SevenDay, ClaudeWindow::SevenDay),
            ] {
                gauges.push(Gauge::new(
                    segment,
                    None,
                    kind.label().to_owned(),
                    standing.readings.get(&kind).cloned(),
                    now,
                ));
            }
        }
        if let Some(window) = session.limits.spend_limit {
            let at = session.limits.cache.and_then(|cache| cache.last_request()).unwrap_or(now);
            gauges.push(Gauge::new(
                Segment::Spend,
                None,
                "spend".to_owned(),
                Some(Reading::new(window, at)),
                now,
            ));
        }
        if is_shown(Segment::Codex) {
            gauges.extend(
                codex::limits(context, clock.date())
                    .iter()
                    .flat_map(|limit| codex_gauges(limit, now)),
            );
        }
        gauges.retain(|gauge| is_shown(gauge.segment));

        let next_event = is_shown(Segment::Next)
            .then(|| context.tolerate(next_event::read(context)))
            .flatten()
            .flatten();
        Self { clock, session, gauges, next_event }
    }
}

impl Gauge {
    pub fn new(
        segment: Segment,
        owner: Option<String>,
        label: String,
        reading: Option<Reading>,
        now: Timestamp,
    ) -> Self {
        Self { segment, owner, label, reading: reading.filter(|reading| reading.is_current(now)) }
    }

    /// `Claude 5h`, `Codex 7d`.
    pub fn full_name(&self) -> String {
        format!("{} {}", self.owner.as_deref().unwrap_or("Claude"), self.label)
    }
}

fn codex_gauges(limit: &Limit, now: Timestamp) -> Vec<Gauge> {
    let is_main = limit.id == MAIN_LIMIT;
    let owner = if is_main {
        CODEX.to_owned()
    } else {
        base::text::clip(limit.name.as_ref().unwrap_or(&limit.id), 20)
    };
    let gauges = limit.windows.iter().map(|&window| {
        let reading = Some(Reading::new(window, limit.at));
        Gauge::new(Segment::Codex, Some(owner.clone()), length_label(window.minutes), reading, now)
    });
    // A model's own limit earns its space only while it is in use.
    gauges
        .filter(|gauge| {
            is_main
                || gauge.reading.as_ref().is_some_and(|reading| reading.window.used_percent > 0.0)
        })
        .collect()
}

/// Codex has written 299 and 10079 for five hours and a week, so lengths are rounded.
fn length_label(minutes: Option<u32>) -> String {
    let minutes = u64::from(minutes.unwrap_or(0));
    match (minutes + 30) / 60 {
        _ if minutes == 0 => "limit".to_owned(),
        _ if minutes < 55 => format!("{minutes}m"),
        hours @ ..24 => format!("{hours}h"),
        hours => format!("{}d", (hours + 12) / 24),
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
