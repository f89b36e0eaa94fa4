//! A breakdown as `why --json` prints it.

use serde_json::{Value, json};

use super::BASIS;
use super::breakdown::Breakdown;

impl Breakdown {
    pub(super) fn json(&self) -> Value {
        let shares = &self.shares;
        let mut sessions = shares.parts_json(&shares.sessions);
        for (index, (id, _)) in shares.sessions.iter().enumerate() {
            sessions[index]["title"] = json!(self.titles.get(id));
        }
        let mut timeline = Vec::new();
        for (index, sum) in self.timeline.slots.iter().enumerate() {
            timeline.push(shares.part_json(
                "start",
                json!(self.timeline.start_of_slot(index)),
                sum,
            ));
        }
        json!({
            "basis": BASIS,
            "agent": self.agent,
            "window": self.window.label(),
            "start": self.timeline.start,
            "end": self.timeline.end,
            "used_percent": self.reading.as_ref().map(|reading| reading.window.used_percent),
            "total": shares.part_json("name", json!("total"), &shares.total),
            "projects": shares.parts_json(&shares.projects),
            "sessions": sessions,
            "models": shares.parts_json(&shares.models),
            "subagents": shares.parts_json(&shares.subagents),
            "cache_rebuilds": shares.parts_json(&shares.rebuilds),
            "timeline": timeline,
            "notes": self.notes,
        })
    }
}
