//! Limits in the row: `5h ■■■■□ 76% left (resets 1h59m)`.

use base::text;
use host::view::{Group, Tone};
use jiff::SignedDuration;
use limits::Reading;

use super::{Figure, Painter, priority, tone};
use crate::alerts::Level;
use crate::facts::{CODEX, Gauge};
use crate::options::Segment;

const BAR_CELLS: usize = 5;
/// A reading this old is shown with its age.
const OLD_AFTER: SignedDuration = SignedDuration::from_mins(15);

/// The priorities of one gauge's parts.
#[derive(Clone, Copy)]
struct Priorities {
    figure: u8,
    /// The priority of "left" or "used".
    word: u8,
    bar: u8,
    reset: u8,
    /// The priority of "resets".
    reset_word: u8,
    pace: u8,
}

impl Priorities {
    const CLAUDE: Self = Self {
        figure: priority::CLAUDE,
        word: priority::OTHER_WORDS,
        bar: priority::BAR,
        reset: priority::RESET,
        reset_word: priority::RESET_WORD,
        pace: priority::PACE,
    };

    /// `worst` is the most alarming level among the owner's known readings.
    fn codex(owner: &str, worst: Option<Level>) -> Self {
        let figure = match worst {
            Some(Level::Amber | Level::Red) => priority::URGENT_CODEX,
            Some(Level::Green) if owner == CODEX => priority::CODEX,
            _ => priority::MINOR_CODEX,
        };
        Self {
            figure,
            word: priority::OTHER_WORDS,
            bar: priority::CODEX_BAR,
            reset: priority::CODEX_RESET,
            reset_word: priority::OTHER_WORDS,
            pace: priority::CODEX_PACE,
        }
    }

    /// Lowers a part's priority, so that it does not outlast the figure that it describes.
    fn capped(self, priority: u8) -> u8 {
        priority.min(self.figure)
    }
}

impl Painter<'_> {
    /// Returns one group for each owner of the gauges in `segments`.
    pub(super) fn gauges(&self, segments: &[Segment]) -> Vec<Group> {
        let mut gauges: Vec<&Gauge> = Vec::new();
        for &segment in segments {
            gauges.extend(self.facts.gauges.iter().filter(|gauge| gauge.segment == segment));
        }
        gauges
            .chunk_by(|one, next| one.owner == next.owner)
            .map(|gauges| self.group(gauges))
            .collect()
    }

    fn group(&self, gauges: &[&Gauge]) -> Group {
        let readings = || gauges.iter().filter_map(|gauge| gauge.reading.as_ref());
        let mut group = Group::default();
        let mut priorities;
        if let Some(owner) = &gauges[0].owner {
            let levels = readings().map(|reading| self.figure(reading.window.used_percent).level);
            priorities = Priorities::codex(owner, levels.max());
            group.push(priorities.figure, Tone::Inactive, format!("{owner} "));
        } else {
            priorities = Priorities { word: priority::FIRST_WORD, ..Priorities::CLAUDE };
        }

        for (index, gauge) in gauges.iter().enumerate() {
            let dot = if index > 0 { self.glyphs.dot } else { "" };
            group.push(priorities.figure, Tone::Inactive, format!("{dot}{}", gauge.label));
            let Some(reading) = &gauge.reading else {
                group.push(priorities.figure, Tone::Inactive, format!(" {}", self.glyphs.unknown));
                continue;
            };
            self.reading(&mut group, reading, priorities);
            // The word after the first figure says how to read the rest.
            priorities.word = priority::OTHER_WORDS;
        }

        if let Some(oldest) = readings().map(|reading| reading.at).min() {
            push_age(&mut group, self.facts.now().duration_since(oldest), priorities);
        }
        group
    }

    fn reading(&self, group: &mut Group, reading: &Reading, priorities: Priorities) {
        let now = self.facts.now();
        let figure = self.figure(reading.window.used_percent);
        self.bar(group, priorities.capped(priorities.bar), figure);
        self.percentage(group, priorities.figure, priorities.word, figure);

        if let Some(resets_at) = reading.window.resets_at {
            let priority = priorities.capped(match figure.level {
                Level::Green => priorities.reset,
                Level::Amber | Level::Red => priority::URGENT_RESET,
            });
            let wait = text::duration(resets_at.duration_since(now));
            group.push(priority, Tone::Inactive, " (");
            group.push(priorities.reset_word.min(priority), Tone::Inactive, "resets ");
            group.push(priority, Tone::Inactive, format!("{wait})"));
        }
        if let Some(lasts) = reading.runs_out_in(now) {
            let warning = format!(" out in {}", text::duration(lasts));
            group.push(priorities.capped(priorities.pace), Tone::Warning, warning);
        }
    }

    /// The bar is rounded to the nearest cell, but is empty only at zero.
    fn bar(&self, group: &mut Group, priority: u8, figure: Figure) {
        let full = match usize::from(figure.percent) {
            0 => 0,
            percent => ((percent * BAR_CELLS + 50) / 100).max(1),
        };
        group.push(priority, tone(figure.level), format!(" {}", self.glyphs.full.repeat(full)));
        group.push(priority, Tone::Inactive, self.glyphs.empty.repeat(BAR_CELLS - full));
    }
}

fn push_age(group: &mut Group, age: SignedDuration, priorities: Priorities) {
    if age >= OLD_AFTER {
        group.push(priorities.figure, Tone::Inactive, ",");
        group.push(priorities.capped(priority::RESET_WORD), Tone::Inactive, " read");
        group.push(priorities.figure, Tone::Inactive, format!(" {} ago", text::duration(age)));
    }
}
