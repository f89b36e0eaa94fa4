//! The row: a plain function of the facts and the options.

mod gauges;
mod priority;

use base::text;
use host::view::{Group, Row, Tone};
use jiff::SignedDuration;

use crate::alerts::{Level, percent_left};
use crate::facts::Facts;
use crate::options::{Options, Segment, Show};

const EVENT_COLUMNS: usize = 32;

struct Glyphs {
    separator: &'static str,
    dot: &'static str,
    full: &'static str,
    empty: &'static str,
    unknown: &'static str,
}

const UNICODE: Glyphs =
    Glyphs { separator: " │ ", dot: " · ", full: "■", empty: "□", unknown: "–" };
const ASCII: Glyphs = Glyphs { separator: " | ", dot: ", ", full: "#", empty: "-", unknown: "?" };

struct Painter<'a> {
    facts: &'a Facts,
    options: &'a Options,
    glyphs: &'static Glyphs,
}

pub fn draw(facts: &Facts, options: &Options) -> Row {
    let painter = Painter { facts, options, glyphs: if options.ascii { &ASCII } else { &UNICODE } };
    let mut segments = Vec::new();
    for &segment in &options.segments {
        segments.extend((!segments.contains(&segment)).then_some(segment));
    }
    let is_claude = |segment: &Segment| {
        matches!(segment, Segment::FiveHour | Segment::SevenDay | Segment::Spend)
    };
    let runs = segments.chunk_by(|one, next| is_claude(one) && is_claude(next));
    let groups = runs.flat_map(|run| match run[0] {
        Segment::Context => Vec::from_iter(painter.context()),
        Segment::Cache => Vec::from_iter(painter.cache()),
        Segment::Cost => Vec::from_iter(painter.cost()),
        Segment::Next => Vec::from_iter(painter.next_event()),
        Segment::Clock => vec![alone(priority::CLOCK, options.clock.format(facts.clock.time()))],
        Segment::FiveHour | Segment::SevenDay | Segment::Spend | Segment::Codex => {
            painter.gauges(run)
        }
    });
    Row::join(groups, painter.glyphs.separator)
}

/// Milliseconds until the clock or the cache's countdown next changes.
pub fn next_change_ms(facts: &Facts) -> u32 {
    const MINUTE: i64 = 60_000;
    // Timers can fire a moment early.
    const MARGIN: i64 = 50;
    let now = facts.now().as_millisecond();
    let expiry = facts
        .session
        .limits
        .cache
        .and_then(|cache| cache.expires_at())
        .map(|at| at.as_millisecond());
    let cache_tick =
        expiry.filter(|&expiry| expiry > now).map_or(MINUTE, |expiry| (expiry - now) % MINUTE);
    (cache_tick.min(MINUTE - now.rem_euclid(MINUTE)) + MARGIN) as u32
}

fn alone(priority: u8, text: String) -> Group {
    Group::of(priority, Tone::Inactive, text)
}

impl Painter<'_> {
    /// The percentage to show, and how alarming it is.
    fn figure(&self, used_percent: f64) -> (u8, Level) {
        let left = percent_left(used_percent);
        (
            if self.options.show == Show::Left { left } else { 100 - left },
            Level::of(left, self.options),
        )
    }

    /// The marks carry the level where there is no colour.
    fn percentage(&self, group: &mut Group, priority: u8, word_priority: u8, used_percent: f64) {
        let (percent, level) = self.figure(used_percent);
        let marks = "!".repeat(level as usize);
        group.push(priority, tone(level), format!(" {percent}%{marks}"));
        group.push(
            word_priority.min(priority),
            Tone::Inactive,
            if self.options.show == Show::Left { " left" } else { " used" },
        );
    }

    fn context(&self) -> Option<Group> {
        let fill = self.facts.session.context?;
        let mut group = alone(priority::CONTEXT, "ctx".to_owned());
        if let Some(tokens) = fill.tokens {
            let priority = if fill.used_percent().is_some() {
                priority::CONTEXT_TOKENS
            } else {
                priority::CONTEXT
            };
            group.push(
                priority,
                Tone::Text,
                format!(" {}{}", if fill.is_estimate { "~" } else { "" }, text::tokens(tokens)),
            );
        }
        if let Some(ceiling) = fill.ceiling {
            group.push(
                priority::CONTEXT_CEILING,
                Tone::Inactive,
                format!("/{}", text::tokens(ceiling)),
            );
        }
        if let Some(used_percent) = fill.used_percent() {
            let is_first_figure = self.facts.gauges.iter().all(|gauge| gauge.reading.is_none());
            let word_priority =
                if is_first_figure { priority::FIRST_WORD } else { priority::CONTEXT_WORD };
            self.percentage(&mut group, priority::CONTEXT, word_priority, used_percent);
        }
        Some(group)
    }

    fn cache(&self) -> Option<Group> {
        let session = &self.facts.session;
        let rebuild_tokens = match session.limits.cache {
            Some(cache) => {
                let warm_for = cache.expires_at()?.duration_since(self.facts.now());
                if warm_for > SignedDuration::ZERO && !session.is_cache_for_another_model {
                    // After a compaction, the prompt is warm and the conversation is not.
                    cache.rebuild_tokens.or(session
                        .context
                        .filter(|fill| !fill.is_estimate)
                        .and_then(|fill| fill.tokens))?;
                    let mut group = alone(priority::CACHE, "cache ".to_owned());
                    group.push(priority::CACHE, Tone::Text, text::duration(warm_for));
                    return Some(group);
                }
                cache.rebuild_tokens.or(session.context.and_then(|fill| fill.tokens))
            }
            None => Some(session.resumed_cold?),
        };
        let mut group = alone(priority::COLD_CACHE, "cache ".to_owned());
        group.push(priority::COLD_CACHE, Tone::Warning, "cold");
        if let Some(tokens) = rebuild_tokens {
            group.push(priority::COLD_CACHE, Tone::Text, format!(" {}", text::tokens(tokens)));
            group.push(priority::REBUILD_WORDS, Tone::Inactive, " to rebuild");
        }
        Some(group)
    }

    fn cost(&self) -> Option<Group> {
        let usd = self.facts.session.cost_usd.filter(|&usd| usd >= 0.0)?;
        // Without a subscription, cost is the limit that matters.
        let has_subscription = self.facts.gauges.iter().any(|gauge| gauge.owner.is_none());
        Some(alone(
            if has_subscription { priority::COST } else { priority::BILLED_COST },
            format!("~${usd:.2}"),
        ))
    }

    fn next_event(&self) -> Option<Group> {
        let event = self.facts.next_event.as_ref()?;
        let when = event.when(&self.facts.clock, self.options.clock)?;
        let [when, what] = [&when, &event.text].map(|words| text::excerpt(words, EVENT_COLUMNS));
        let gap = if when.is_empty() || what.is_empty() { "" } else { " " };
        let mut group = alone(priority::NEXT_EVENT, format!("{when}{gap}"));
        group.push(priority::NEXT_EVENT, Tone::Text, what);
        Some(group)
    }
}

fn tone(level: Level) -> Tone {
    match level {
        Level::Green => Tone::Success,
        Level::Amber => Tone::Warning,
        Level::Red => Tone::Error,
    }
}

#[cfg(test)]
mod tests;
