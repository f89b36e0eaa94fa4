use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::pace::History;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaudeWindow {
    FiveHour,
    SevenDay,
}

impl ClaudeWindow {
    pub const BOTH: [Self; 2] = [Self::FiveHour, Self::SevenDay];

    pub fn minutes(self) -> u32 {
        match self {
            Self::FiveHour => 5 * 60,
            Self::SevenDay => 7 * 24 * 60,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::FiveHour => "5h",
            Self::SevenDay => "7d",
        }
    }
}

/// One limit, as a response reported it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub used_percent: f64,
    pub resets_at: Option<Timestamp>,
    pub minutes: Option<u32>,
}

impl Window {
    pub fn length(&self) -> Option<SignedDuration> {
        self.minutes
            .filter(|&minutes| minutes > 0)
            .map(|minutes| SignedDuration::from_mins(minutes.into()))
    }
}

/// A window, and when it was so.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub window: Window,
    pub at: Timestamp,
    pub(crate) history: History,
}

impl Reading {
    pub fn new(window: Window, at: Timestamp) -> Self {
        Self { window, at, history: History::default() }
    }

    /// False once the window has reset: what was used since then is unknown, not zero.
    pub fn is_current(&self, now: Timestamp) -> bool {
        const SHORTEST_WINDOW: SignedDuration = SignedDuration::from_hours(5);
        match self.window.resets_at {
            Some(reset) => now < reset,
            None => now.duration_since(self.at) < self.window.length().unwrap_or(SHORTEST_WINDOW),
        }
    }
}
