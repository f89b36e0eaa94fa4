//! How near each budget is.

use base::text;
use host::view::{Group, Tone};

use super::{Painter, label, marks, priority, tone};
use crate::alerts::{Level, percent_left};
use crate::budget::{Budget, Meter};

impl Painter<'_> {
    /// Draws `budget 5h 72/85% · session $3.20/$5`, or that the turn is waiting.
    pub(super) fn budgets(&self) -> Option<Group> {
        let meters = &self.facts.meters;
        let is_awaited = |meter: &&Meter| self.facts.awaited.as_ref() == Some(&meter.label);
        if let Some(meter) = meters.iter().filter(is_awaited).find(|meter| meter.is_reached()) {
            let wait = text::duration(meter.resets_at?.duration_since(self.facts.now()));
            let words = format!("paused for {wait} (Esc stops)");
            return Some(Group::of(priority::PAUSED, Tone::Warning, words));
        }
        let mut shown: Vec<_> =
            Budget::ALL.into_iter().filter_map(|one| nearest(meters, one)).collect();
        shown.sort_by(|one, other| other.used_percent().total_cmp(&one.used_percent()));
        let mut group = label(self.priority_of(shown.first()?), "budget ");
        for (index, meter) in shown.iter().enumerate() {
            let priority =
                if index == 0 { self.priority_of(meter) } else { priority::OTHER_BUDGETS };
            let dot = if index == 0 { "" } else { self.glyphs.dot };
            let level = self.level_of(meter);
            let used = meter.budget.amount(meter.used);
            let figures =
                format!("{}/{}", used.trim_end_matches('%'), meter.budget.amount(meter.line));
            group.push(priority, Tone::Inactive, format!("{dot}{} ", meter.label));
            group.push(priority, tone(level), format!("{figures}{}", marks(level)));
        }
        Some(group)
    }

    fn level_of(&self, meter: &Meter) -> Level {
        Level::of(percent_left(meter.used_percent()), self.options)
    }

    fn priority_of(&self, meter: &Meter) -> u8 {
        if self.level_of(meter) == Level::Green {
            priority::BUDGET
        } else {
            priority::URGENT_BUDGET
        }
    }
}

fn nearest(meters: &[Meter], budget: Budget) -> Option<&Meter> {
    let own = meters.iter().filter(|meter| meter.budget == budget);
    own.max_by(|one, other| one.used_percent().total_cmp(&other.used_percent()))
}
