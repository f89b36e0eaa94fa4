//! Budgets: where each line is, how near the session has come, and what the person has answered.

pub mod command;
mod question;
pub mod spending;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::question::{Verdict, decide, verdict};
use crate::facts::Gauge;
use crate::options::Options;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Budget {
    /// A percentage of each of the limits.
    Window,
    /// Dollars for this session.
    Session,
    /// Dollars for this day, across all sessions.
    Day,
}

impl Budget {
    pub const ALL: [Self; 3] = [Self::Window, Self::Session, Self::Day];

    pub fn option(self) -> &'static str {
        match self {
            Self::Window => "pause_at",
            Self::Session => "session_budget",
            Self::Day => "daily_budget",
        }
    }

    /// Returns `85%`, `$5` or `$2.50`.
    pub fn amount(self, amount: f64) -> String {
        match self {
            Self::Window => format!("{}%", amount.floor()),
            Self::Session | Self::Day if amount.fract() == 0.0 => format!("${amount}"),
            Self::Session | Self::Day => format!("${amount:.2}"),
        }
    }
}

/// How much of one budget is used. Each limit has a meter of its own.
#[derive(Debug, Clone, PartialEq)]
pub struct Meter {
    pub budget: Budget,
    /// `session`, `today`, or a limit's label such as `5h`.
    pub label: String,
    pub used: f64,
    /// Where the turn pauses, with whatever more the person has allowed.
    pub line: f64,
    pub resets_at: Option<Timestamp>,
}

impl Meter {
    pub fn is_reached(&self) -> bool {
        self.used >= self.line
    }

    pub fn used_percent(&self) -> f64 {
        100.0 * self.used / self.line
    }
}

/// What has been used, of all that a budget can be set for.
#[derive(Default)]
pub struct Use<'a> {
    pub limits: &'a [Gauge],
    pub session_usd: f64,
    pub day_usd: f64,
    pub midnight: Option<Timestamp>,
}

/// What the person has said in this session. It holds for all of the session's agents.
#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// What `/budget` has set in place of the options. `None` turns a budget off.
    set_here: BTreeMap<Budget, Option<f64>>,
    /// The lines that the person has moved by going on, under their meters' labels.
    raised: BTreeMap<String, Raise>,
    answer: Option<Answer>,
}

#[derive(Serialize, Deserialize)]
struct Raise {
    line: f64,
    until: Option<Timestamp>,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
enum Answer {
    Stop,
    /// Wait for the reset of the meter with this label.
    Wait(String),
}

impl State {
    /// Returns the budget that is in force, or `None` if it is off.
    pub fn amount(&self, budget: Budget, options: &Options) -> Option<f64> {
        if let Some(&amount) = self.set_here.get(&budget) {
            return amount;
        }
        match budget {
            Budget::Window => options.pause_at.map(f64::from),
            Budget::Session => options.session_budget,
            Budget::Day => options.daily_budget,
        }
    }

    pub fn meters(&self, used: &Use, options: &Options, now: Timestamp) -> Vec<Meter> {
        let mut meters = Vec::new();
        let mut add = |budget, label: &str, used, resets_at| {
            let Some(mut line) = self.amount(budget, options) else { return };
            if let Some(raise) = self.raised.get(label)
                && raise.until.is_none_or(|until| now < until)
            {
                line = line.max(raise.line);
            }
            meters.push(Meter { budget, label: label.to_owned(), used, line, resets_at });
        };
        for gauge in used.limits {
            if let Some(reading) = &gauge.reading {
                let window = reading.window;
                add(Budget::Window, &gauge.label, window.used_percent, window.resets_at);
            }
        }
        add(Budget::Session, SESSION, used.session_usd, None);
        add(Budget::Day, "today", used.day_usd, used.midnight);
        meters
    }

    /// Returns the label of the meter whose reset the session is waiting for.
    pub fn awaited(&self) -> Option<&str> {
        match &self.answer {
            Some(Answer::Wait(label)) => Some(label),
            _ => None,
        }
    }

    /// An answer is for one turn, so after the person's next prompt they are asked again.
    pub fn forget_answer(&mut self) {
        self.answer = None;
    }

    /// `/clear` starts the session's cost from nothing.
    pub fn start_conversation(&mut self) {
        self.raised.remove(SESSION);
    }
}

const SESSION: &str = "session";
