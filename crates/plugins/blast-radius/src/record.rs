//! The production commands of this turn, for the band.

use base::text;
use host::view::{Group, Row, Tone, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::analysis::Touch;
use crate::page;

const MAX_ENDED: usize = 3;

#[derive(Default, Serialize, Deserialize)]
pub struct Record(Vec<Entry>);

#[derive(Serialize, Deserialize)]
struct Entry {
    /// The id of the tool call.
    call: String,
    touch: Touch,
    started: Option<Timestamp>,
    /// When and how the call ended, in the band's words.
    ending: Option<String>,
}

/// What Claude Code says of a finished call.
#[derive(Deserialize, ts_rs::TS)]
pub struct Outcome {
    is_error: bool,
    is_interrupted: bool,
    is_in_background: bool,
}

impl Record {
    /// Notes what a call would touch, before it is approved.
    pub fn expect(&mut self, call: &str, touches: &[Touch]) {
        self.0.retain(|entry| entry.call != call);
        self.0.extend(touches.iter().map(|touch| Entry {
            call: call.into(),
            touch: touch.clone(),
            started: None,
            ending: None,
        }));
    }

    pub fn start(&mut self, call: &str, now: Timestamp) {
        for entry in &mut self.0 {
            if entry.call == call {
                entry.started = Some(now);
            }
        }
    }

    /// A call that never started touched nothing, so it leaves no line.
    pub fn end(&mut self, call: &str, outcome: &Outcome, machine: &base::Machine) {
        self.0.retain(|entry| entry.call != call || entry.started.is_some());
        let how = match outcome {
            Outcome { is_interrupted: true, .. } => "interrupted",
            Outcome { is_error: true, .. } => "failed",
            Outcome { is_in_background: true, .. } => "left running",
            _ => "succeeded",
        };
        for entry in self.0.iter_mut().filter(|entry| entry.call == call) {
            let time = machine.time_zone().to_datetime(entry.started.unwrap_or(machine.now));
            entry.ending = Some(format!("{} production, {how}:", time.strftime("%H:%M")));
        }
    }

    pub fn forget_ended(&mut self) {
        self.0.retain(|entry| entry.ending.is_none());
    }

    pub fn band(&self) -> View {
        let ended: Vec<_> = self
            .0
            .iter()
            .filter_map(|entry| Some((entry.ending.as_ref()?, &entry.touch)))
            .collect();
        let (earlier, latest) = ended.split_at(ended.len().saturating_sub(MAX_ENDED));
        let dim = |text: String| Row::join([Group::of(0, Tone::Inactive, text)], "");
        let mut rows = Vec::new();
        if !earlier.is_empty() {
            rows.push(dim(text::counted(earlier.len() as u64, "earlier production command")));
        }
        for (ending, touch) in latest {
            rows.push(dim(format!("{ending} {} ({})", touch.command, touch.label)));
        }
        for entry in &self.0 {
            if entry.started.is_some() && entry.ending.is_none() {
                rows.push(page::banner(&entry.touch));
            }
        }
        View { rows }
    }
}
