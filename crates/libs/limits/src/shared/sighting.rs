//! Works out when the figures in a session's report were true.
//!
//! A session repeats the limits of its last response however old that is, so each report is
//! compared with the session's previous one.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Account, ClaudeWindow, Report, Window};

/// The status line rounds times to whole seconds and a mod does not, yet both report one session.
const ROUNDING: SignedDuration = SignedDuration::from_secs(1);

/// What a session last reported, so that a repeat of it is not taken for a new response.
#[derive(Serialize, Deserialize)]
pub struct Sighting {
    pub session: String,
    account: Option<String>,
    /// When the session was found to have changed account. Earlier responses are the old one's.
    switched_at: Option<Timestamp>,
    last_request: Option<Timestamp>,
    /// `(percent used, reset in epoch seconds)` of the 5-hour and 7-day windows.
    figures: [Option<(f64, i64)>; 2],
}

pub struct DatedWindow {
    pub kind: ClaudeWindow,
    pub window: Window,
    /// The time of the response that reported the window, if that is known.
    pub at: Option<Timestamp>,
}

impl Sighting {
    pub fn new(
        report: &Report,
        account: Option<&Account>,
        previous: Option<&Self>,
        now: Timestamp,
    ) -> Self {
        let account = account.map(Account::short_key);
        let switched_at = match previous {
            Some(previous) if previous.account == account => previous.switched_at,
            Some(_) => Some(now),
            None => None,
        };
        let figures = ClaudeWindow::BOTH.map(|kind| {
            let window = report.windows.get(&kind)?;
            Some((window.used_percent, window.resets_at.unwrap_or_default().as_second()))
        });
        let last_request = report.cache.and_then(|cache| cache.last_request());
        Self { session: report.session.clone(), account, switched_at, last_request, figures }
    }

    /// Dates the report's windows, and leaves out those from before a change of account.
    pub fn date(
        &self,
        report: &Report,
        previous: Option<&Self>,
        now: Timestamp,
    ) -> Vec<DatedWindow> {
        let mut dated = Vec::new();
        for (index, kind) in ClaudeWindow::BOTH.into_iter().enumerate() {
            let Some(&window) = report.windows.get(&kind) else { continue };
            let at = match previous {
                Some(previous) if previous.figures[index] == self.figures[index] => {
                    self.last_request
                }
                _ if report.is_fresh => Some(now),
                // A subagent's response moves the limits but not the main conversation's cache.
                Some(previous) if !self.has_request_after(previous) => Some(now),
                _ => self.last_request,
            };
            let at = at.map(|at| at.min(now));
            if self.switched_at.is_none() || at > self.switched_at {
                dated.push(DatedWindow { kind, window, at });
            }
        }
        dated
    }

    pub fn has_changed_since(&self, previous: &Self) -> bool {
        self.figures != previous.figures
            || self.account != previous.account
            || self.has_request_after(previous)
    }

    fn has_request_after(&self, previous: &Self) -> bool {
        match (self.last_request, previous.last_request) {
            (Some(time), Some(earlier)) => time.duration_since(earlier) > ROUNDING,
            (Some(_), None) => true,
            (None, _) => false,
        }
    }
}
