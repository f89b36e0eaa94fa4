//! A usage limit over a span of time, and a reading of it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::pace::History;

/// A window of unknown length is taken to be as short as the shortest known one.
const ASSUMED_LENGTH: SignedDuration = SignedDuration::from_hours(5);

/// One of the two limits of a Claude subscription.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaudeWindow {
    /// The 5-hour limit.
    FiveHour,
    /// The weekly limit.
    SevenDay,
}

impl ClaudeWindow {
    /// Both windows, the shorter first.
    pub const BOTH: [Self; 2] = [Self::FiveHour, Self::SevenDay];

    /// Returns the window's length in minutes.
    pub fn minutes(self) -> u32 {
        match self {
            Self::FiveHour => 5 * 60,
            Self::SevenDay => 7 * 24 * 60,
        }
    }

    /// Returns `5h` or `7d`.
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
    /// How much of the limit is used. It can pass 100.
    pub used_percent: f64,
    /// When the window ends, if the response said.
    pub resets_at: Option<Timestamp>,
    /// The window's length, if it is known.
    pub minutes: Option<u32>,
}

impl Window {
    /// Returns the window's length, or `None` when that is unknown or zero.
    pub fn length(&self) -> Option<SignedDuration> {
        match self.minutes {
            None | Some(0) => None,
            Some(minutes) => Some(SignedDuration::from_mins(minutes.into())),
        }
    }
}

/// A window as it stood at one time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The figures that were reported.
    pub window: Window,
    /// When they were reported.
    pub at: Timestamp,
    pub(crate) history: History,
}

impl Reading {
    /// Makes a reading that has no earlier ones behind it.
    pub fn new(window: Window, at: Timestamp) -> Self {
        Self { window, at, history: History::default() }
    }

    /// Returns `false` once the window has reset: what was used since then is unknown, not zero.
    pub fn is_current(&self, now: Timestamp) -> bool {
        match self.window.resets_at {
            Some(reset) => now < reset,
            None => now.duration_since(self.at) < self.window.length().unwrap_or(ASSUMED_LENGTH),
        }
    }
}
