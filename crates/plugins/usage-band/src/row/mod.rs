//! The row: a plain function of the facts and the options.

mod budgets;
mod gauges;
mod priority;

use base::text;
use host::view::{Group, Row, Tone};

use crate::alerts::{Level, percent_left};
use crate::facts::Facts;
use crate::options::{Options, Segment, Show};
use crate::session::{Cache, ContextFill};
use crate::smart_zone::Overrun;

const MAX_NAME_COLUMNS: usize = 32;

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

/// A percentage as it is shown, and how alarming it is.
#[derive(Clone, Copy)]
struct Figure {
    percent: u8,
    level: Level,
}

pub fn draw(facts: &Facts, options: &Options) -> Row {
    let glyphs = if options.ascii { &ASCII } else { &UNICODE };
    let painter = Painter { facts, options, glyphs };
    let mut segments = Vec::new();
    for &segment in &options.segments {
        if !segments.contains(&segment) {
            segments.push(segment);
        }
    }
    let mut groups = Vec::new();
    // Claude's limits share one group when they stand next to each other.
    for run in segments.chunk_by(|&one, &next| is_claude_limit(one) && is_claude_limit(next)) {
        let group = match run[0] {
            Segment::FiveHour | Segment::SevenDay | Segment::Spend | Segment::Codex => {
                groups.extend(painter.gauges(run));
                continue;
            }
            Segment::Context => painter.context(),
            Segment::Cache => painter.cache(),
            Segment::Cost => painter.cost(),
            Segment::Budget => painter.budgets(),
            Segment::Model => painter.model(),
            Segment::Branch => painter.branch(),
            Segment::Next => painter.next_event(),
            Segment::Clock => Some(painter.clock()),
        };
        if let Some(group) = group {
            groups.push(group);
        }
    }
    Row::join(groups, glyphs.separator)
}

fn is_claude_limit(segment: Segment) -> bool {
    matches!(segment, Segment::FiveHour | Segment::SevenDay | Segment::Spend)
}

/// Returns the milliseconds until the clock or the cache's countdown next changes.
pub fn next_change_ms(facts: &Facts) -> u32 {
    const MINUTE: i64 = 60_000;
    // Timers can fire a moment early.
    const MARGIN: i64 = 50;
    let now = facts.now().as_millisecond();
    let mut wait = MINUTE - now.rem_euclid(MINUTE);
    if let Some(cache) = facts.session.limits.cache
        && let Some(expiry) = cache.expires_at()
    {
        let warm_for = expiry.as_millisecond() - now;
        if warm_for > 0 {
            wait = wait.min(warm_for % MINUTE);
        }
    }
    (wait + MARGIN) as u32
}

/// Starts a group with text in the quiet tone of a label.
fn label(priority: u8, text: impl AsRef<str>) -> Group {
    Group::of(priority, Tone::Inactive, text)
}

impl Painter<'_> {
    fn figure(&self, used_percent: f64) -> Figure {
        let left = percent_left(used_percent);
        let percent = match self.options.show {
            Show::Left => left,
            Show::Used => 100 - left,
        };
        Figure { percent, level: Level::of(left, self.options) }
    }

    fn percentage(&self, group: &mut Group, priority: u8, word_priority: u8, figure: Figure) {
        let marks = marks(figure.level);
        group.push(priority, tone(figure.level), format!(" {}%{marks}", figure.percent));
        group.push(word_priority.min(priority), Tone::Inactive, self.word());
    }

    fn word(&self) -> &'static str {
        match self.options.show {
            Show::Left => " left",
            Show::Used => " used",
        }
    }

    fn context(&self) -> Option<Group> {
        let fill = self.facts.session.context?;
        if let Some(overrun) = self.facts.overrun {
            return Some(self.long_context(fill, overrun));
        }
        let used_percent = fill.used_percent();
        let mut group = label(priority::CONTEXT, "ctx");
        if let Some(tokens) = fill.tokens {
            // With no percentage, the count is the only figure and stays as long as the label.
            let priority =
                if used_percent.is_some() { priority::CONTEXT_TOKENS } else { priority::CONTEXT };
            let about = if fill.is_estimate { "~" } else { "" };
            group.push(priority, Tone::Text, format!(" {about}{}", text::tokens(tokens)));
        }
        if let Some(ceiling) = fill.ceiling {
            let ceiling = format!("/{}", text::tokens(ceiling));
            group.push(priority::CONTEXT_CEILING, Tone::Inactive, ceiling);
        }
        if let Some(used_percent) = used_percent {
            let is_first_figure = self.facts.gauges.iter().all(|gauge| gauge.reading.is_none());
            let word_priority =
                if is_first_figure { priority::FIRST_WORD } else { priority::CONTEXT_WORD };
            let figure = self.figure(used_percent);
            self.percentage(&mut group, priority::CONTEXT, word_priority, figure);
        }
        Some(group)
    }

    /// Draws `ctx 131k!! far past 75k, 64% left of 367k`, with nothing in green.
    fn long_context(&self, fill: ContextFill, overrun: Overrun) -> Group {
        let level = if overrun.level < zone::Level::FAR_PAST { Level::Amber } else { Level::Red };
        let words = format!(" {} {}", overrun.level.words(), text::tokens(overrun.threshold));
        let marks = marks(level);
        let mut group = label(priority::CONTEXT, "ctx");
        let tokens = fill.tokens.unwrap_or(0);
        if tokens == 0 || (fill.is_estimate && tokens < overrun.threshold) {
            // smartzone went by its own estimate, which Claude Code's figures would contradict.
            group.push(priority::CONTEXT, tone(level), format!("{words}{marks}"));
            return group;
        }
        let about = if fill.is_estimate { "~" } else { "" };
        let size = format!(" {about}{}{marks}", text::tokens(tokens));
        group.push(priority::CONTEXT, tone(level), size);
        group.push(priority::OVERRUN_WORDS, tone(level), words);

        let Some(used_percent) = fill.used_percent() else { return group };
        let figure = self.figure(used_percent);
        if figure.level == Level::Green {
            let room = format!(", {}%{}", figure.percent, self.word());
            group.push(priority::OVERRUN_ROOM, Tone::Inactive, room);
        } else {
            group.push(priority::CONTEXT, Tone::Inactive, ",");
            self.percentage(&mut group, priority::CONTEXT, priority::CONTEXT_WORD, figure);
        }
        if let Some(ceiling) = fill.ceiling {
            let ceiling = format!(" of {}", text::tokens(ceiling));
            group.push(priority::CONTEXT_CEILING, Tone::Inactive, ceiling);
        }
        group
    }

    fn cache(&self) -> Option<Group> {
        match Cache::of(&self.facts.session, self.facts.now())? {
            Cache::Warm { lasts } => {
                let mut group = label(priority::CACHE, "cache ");
                group.push(priority::CACHE, Tone::Text, text::duration(lasts));
                Some(group)
            }
            Cache::Cold { rebuild_tokens } => {
                let mut group = label(priority::COLD_CACHE, "cache ");
                group.push(priority::COLD_CACHE, Tone::Warning, "cold");
                if let Some(tokens) = rebuild_tokens {
                    let tokens = format!(" {}", text::tokens(tokens));
                    group.push(priority::COLD_CACHE, Tone::Text, tokens);
                    group.push(priority::REBUILD_WORDS, Tone::Inactive, " to rebuild");
                }
                Some(group)
            }
        }
    }

    fn cost(&self) -> Option<Group> {
        let usd = self.facts.session.cost_usd.filter(|&usd| usd >= 0.0)?;
        // Without a subscription, cost is the limit that matters.
        let has_subscription = self.facts.gauges.iter().any(|gauge| gauge.owner.is_none());
        let priority = if has_subscription { priority::COST } else { priority::BILLED_COST };
        Some(label(priority, format!("~${usd:.2}")))
    }

    fn model(&self) -> Option<Group> {
        let name = text::excerpt(&model_name(self.facts.session.model.as_ref()?), MAX_NAME_COLUMNS);
        Some(Group::of(priority::MODEL, Tone::Text, name))
    }

    fn branch(&self) -> Option<Group> {
        let name = text::excerpt(self.facts.branch.as_ref()?, MAX_NAME_COLUMNS);
        Some(Group::of(priority::BRANCH, Tone::Text, name))
    }

    fn next_event(&self) -> Option<Group> {
        let event = self.facts.next_event.as_ref()?;
        let when = event.when(&self.facts.clock, self.options.clock)?;
        let when = text::excerpt(&when, MAX_NAME_COLUMNS);
        let what = text::excerpt(&event.text, MAX_NAME_COLUMNS);
        let gap = if when.is_empty() || what.is_empty() { "" } else { " " };
        let mut group = label(priority::NEXT_EVENT, format!("{when}{gap}"));
        group.push(priority::NEXT_EVENT, Tone::Text, what);
        Some(group)
    }

    fn clock(&self) -> Group {
        label(priority::CLOCK, self.options.clock.format(self.facts.clock.time()))
    }
}

/// Returns `Opus 5.6` for `claude-opus-5-6[1m]`, and an id of another form as it is.
fn model_name(id: &str) -> String {
    let Some(name) = id.strip_prefix("claude-") else { return id.to_owned() };
    let mut parts = name.split(['-', '[']);
    let mut family = parts.next().unwrap_or_default().to_owned();
    let version: Vec<_> = parts.take_while(|part| part.parse::<u8>().is_ok()).collect();
    if version.is_empty() || !family.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return id.to_owned();
    }
    family[..1].make_ascii_uppercase();
    format!("{family} {}", version.join("."))
}

/// The marks carry the level where there is no colour.
fn marks(level: Level) -> &'static str {
    match level {
        Level::Green => "",
        Level::Amber => "!",
        Level::Red => "!!",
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
