//! A breakdown as `why --json` prints it.

use serde_json::{Value, json};

use super::BASIS;
use super::breakdown::{Breakdown, Parts};
use crate::history::sums::Sum;

impl Breakdown {
    pub(super) fn json(&self) -> Value {
        let mut timeline = Vec::new();
        for (index, sum) in self.timeline.slots.iter().enumerate() {
            timeline.push(self.part_json("start", json!(self.timeline.start_of_slot(index)), sum));
        }
        json!({
            "basis": BASIS,
            "agent": self.agent,
            "window": self.window.label(),
            "start": self.timeline.start,
            "end": self.timeline.end,
            "used_percent": self.reading.as_ref().map(|reading| reading.window.used_percent),
            "total": self.part_json("name", json!("total"), &self.total),
            "projects": self.parts_json(&self.projects),
            "sessions": self.parts_json(&self.sessions),
            "models": self.parts_json(&self.models),
            "subagents": self.parts_json(&self.subagents),
            "cache_rebuilds": self.parts_json(&self.rebuilds),
            "timeline": timeline,
            "notes": self.notes,
        })
    }

    fn parts_json(&self, parts: &Parts) -> Value {
        parts.iter().map(|(name, sum)| self.part_json("name", json!(name), sum)).collect()
    }

    fn part_json(&self, label_field: &str, label: Value, sum: &Sum) -> Value {
        json!({
            label_field: label,
            "share": (self.share(sum) * 1e4).round() / 1e4,
            "requests": sum.requests,
            "tokens": sum.tokens(),
            "cost_usd": sum.cost_usd(),
        })
    }
}
