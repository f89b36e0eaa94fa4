//! Limits in the row: `5h ■■■■□ 76% left (resets 1h59m)`.

use base::text;
use host::view::{Group, Tone};
use jiff::SignedDuration;
use limits::Reading;

use super::{Painter, priority, tone};
use crate::alerts::Level;
use crate::facts::{CODEX, Gauge};
use crate::options::Segment;

const BAR_CELLS: usize = 5;
const OLD_AFTER: SignedDuration = SignedDuration::from_mins(15);

/// The priorities of one gauge's parts.
#[derive(Clone, Copy)]
struct Ranks {
    figure: u8,
    word: u8,
    bar: u8,
    reset: u8,
    pace: u8,
}

impl Painter<'_> {
    /// One group for each owner of the gauges in `segments`.
    pub(super) fn gauges(&self, segments: &[Segment]) -> Vec<Group> {
        let in_segment =
            |segment| self.facts.gauges.iter().filter(move |gauge| gauge.segment == segment);
        let gauges: Vec<&Gauge> = segments.iter().copied().flat_map(in_segment).collect();
        gauges
            .chunk_by(|one, next| one.owner == next.owner)
            .map(|gauges| self.group(gauges))
            .collect()
    }

    fn group(&self, gauges: &[&Gauge]) -> Group {
        let readings = || gauges.iter().filter_map(|gauge| gauge.reading.as_ref());
        let owner = gauges[0].owner.as_deref();
        let figure = match (owner, readings().map(|reading| self.level(reading)).max()) {
            (None, _) => priority::CLAUDE,
            (Some(_), Some(Level::Amber | Level::Red)) => priority::URGENT_CODEX,
            (Some(CODEX), Some(Level::Green)) => priority::CODEX,
            (Some(_), _) => priority::MINOR_CODEX,
        };
        let ranks = match owner {
            None => Ranks {
                figure,
                word: priority::OTHER_WORDS,
                bar: priority::BAR,
                reset: priority::RESET,
                pace: priority::PACE,
            },
            Some(_) => Ranks {
                figure,
                word: priority::OTHER_WORDS,
                bar: priority::CODEX_BAR,
                reset: priority::CODEX_RESET,
                pace: priority::CODEX_PACE,
            },
        };

        let mut group = Group::default();
        if let Some(owner) = owner {
            group.push(figure, Tone::Inactive, format!("{owner} "));
        }
        let first_known = gauges.iter().position(|gauge| gauge.reading.is_some());
        for (index, gauge) in gauges.iter().enumerate() {
            group.push(
                figure,
                Tone::Inactive,
                format!("{}{}", if index > 0 { self.glyphs.dot } else { "" }, gauge.label),
            );
            let word = if owner.is_none() && Some(index) == first_known {
                priority::FIRST_WORD
            } else {
                ranks.word
            };
            match &gauge.reading {
                Some(reading) => self.reading(&mut group, reading, Ranks { word, ..ranks }),
                None => group.push(figure, Tone::Inactive, format!(" {}", self.glyphs.unknown)),
            }
        }
        let age = readings().map(|reading| self.facts.now().duration_since(reading.at)).max();
        if let Some(age) = age.filter(|&age| age >= OLD_AFTER) {
            group.push(figure, Tone::Inactive, ",");
            group.push(priority::RESET_WORD.min(figure), Tone::Inactive, " read");
            group.push(figure, Tone::Inactive, format!(" {} ago", text::duration(age)));
        }
        group
    }

    fn level(&self, reading: &Reading) -> Level {
        self.figure(reading.window.used_percent).1
    }

    fn reading(&self, group: &mut Group, reading: &Reading, ranks: Ranks) {
        let (now, used_percent) = (self.facts.now(), reading.window.used_percent);
        let (percent, level) = self.figure(used_percent);
        // No part outlasts the figure that it describes.
        let capped = |priority: u8| priority.min(ranks.figure);

        let full = ((usize::from(percent) * BAR_CELLS + 50) / 100).max(usize::from(percent > 0));
        group.push(capped(ranks.bar), tone(level), format!(" {}", self.glyphs.full.repeat(full)));
        group.push(capped(ranks.bar), Tone::Inactive, self.glyphs.empty.repeat(BAR_CELLS - full));
        self.percentage(group, ranks.figure, ranks.word, used_percent);

        if let Some(reset) = reading.window.resets_at {
            let priority =
                capped(if level == Level::Green { ranks.reset } else { priority::URGENT_RESET });
            let word = if ranks.figure == priority::CLAUDE {
                priority::RESET_WORD
            } else {
                priority::OTHER_WORDS
            };
            group.push(priority, Tone::Inactive, " (");
            group.push(word.min(priority), Tone::Inactive, "resets ");
            group.push(
                priority,
                Tone::Inactive,
                format!("{})", text::duration(reset.duration_since(now))),
            );
        }
        if let Some(lasts) = reading.runs_out_in(now) {
            group.push(
                capped(ranks.pace),
                Tone::Warning,
                format!(" out in {}", text::duration(lasts)),
            );
        }
    }
}
