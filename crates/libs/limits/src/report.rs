//! What one session says about the limits, in either of Claude Code's two spellings.

use std::collections::BTreeMap;

use base::json::{or_default, time, time_in_ms};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::{ClaudeWindow, Window};

/// A session's limits. They date from its last response, which may be hours old.
#[derive(Debug, Default, Clone)]
pub struct Report {
    /// The session's id.
    pub session: String,
    /// The subscription's windows that the session reported.
    pub windows: BTreeMap<ClaudeWindow, Window>,
    /// A gateway's budget, which belongs to no account and is not shared.
    pub spend_limit: Option<Window>,
    /// The prompt cache, which is known once this process has had a response.
    pub cache: Option<PromptCache>,
    /// Whether Claude Code said that the limits moved just now.
    pub is_fresh: bool,
}

/// How long the prompt cache lasts after a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Ttl {
    /// Five minutes.
    #[serde(rename = "5m")]
    FiveMinutes,
    /// One hour.
    #[serde(rename = "1h")]
    OneHour,
}

/// The state of the main conversation's prompt cache.
#[derive(Debug, Default, Clone, Copy, Deserialize)]
#[serde(default)]
pub struct PromptCache {
    #[serde(rename = "expiresAt", deserialize_with = "time_in_ms")]
    from_mod: Option<Timestamp>,
    #[serde(rename = "expires_at", deserialize_with = "time")]
    from_status_line: Option<Timestamp>,
    /// The cache's lifetime.
    #[serde(deserialize_with = "or_default")]
    pub ttl: Option<Ttl>,
    /// How many tokens would have to be cached again if the cache expired.
    #[serde(
        rename = "recacheTokens",
        alias = "recache_tokens_if_cold",
        deserialize_with = "or_default"
    )]
    pub rebuild_tokens: Option<u64>,
}

impl PromptCache {
    /// Returns when the cache goes cold, whichever source reported it.
    pub fn expires_at(&self) -> Option<Timestamp> {
        self.from_mod.or(self.from_status_line)
    }

    /// Returns the time of the last request. Each request restarts the cache's lifetime, so the
    /// expiry dates it.
    pub fn last_request(&self) -> Option<Timestamp> {
        let minutes = match self.ttl? {
            Ttl::FiveMinutes => 5,
            Ttl::OneHour => 60,
        };
        self.expires_at()?.checked_sub(SignedDuration::from_mins(minutes)).ok()
    }
}

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default)]
struct RawLimit {
    #[serde(deserialize_with = "or_default")]
    kind: String,
    #[serde(rename = "percentUsed", alias = "used_percentage", deserialize_with = "or_default")]
    used_percent: Option<f64>,
    #[serde(rename = "resetsAt", alias = "resets_at", deserialize_with = "time")]
    resets_at: Option<Timestamp>,
}

impl RawLimit {
    /// Returns `None` when the percentage is missing or negative.
    fn window(&self, minutes: Option<u32>) -> Option<Window> {
        let used_percent = self.used_percent.filter(|&percent| percent >= 0.0)?;
        Some(Window { used_percent, resets_at: self.resets_at, minutes })
    }
}

/// The part of a mod's `$.session.usage()` that bears on limits.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModUsage {
    #[serde(deserialize_with = "or_default")]
    rate_limits: Vec<RawLimit>,
    #[serde(deserialize_with = "or_default")]
    prompt_cache: Option<PromptCache>,
}

/// The `rate_limits` of a status-line payload.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct StatusLineLimits {
    #[serde(deserialize_with = "or_default")]
    five_hour: RawLimit,
    #[serde(deserialize_with = "or_default")]
    seven_day: RawLimit,
    #[serde(deserialize_with = "or_default")]
    spend_limit: RawLimit,
}

impl Report {
    /// Makes a report from what a mod was told.
    pub fn from_mod(session: String, usage: &ModUsage, is_fresh: bool) -> Self {
        let named = |kind: &str| {
            usage.rate_limits.iter().find(|limit| limit.kind == kind).cloned().unwrap_or_default()
        };
        let limits = StatusLineLimits {
            five_hour: named("five_hour"),
            seven_day: named("seven_day"),
            spend_limit: named("spend_limit"),
        };
        Self { is_fresh, ..Self::from_status_line(session, &limits, usage.prompt_cache) }
    }

    /// Makes a report from the parts of a status-line payload.
    pub fn from_status_line(
        session: String,
        limits: &StatusLineLimits,
        cache: Option<PromptCache>,
    ) -> Self {
        let mut windows = BTreeMap::new();
        for kind in ClaudeWindow::BOTH {
            let limit = match kind {
                ClaudeWindow::FiveHour => &limits.five_hour,
                ClaudeWindow::SevenDay => &limits.seven_day,
            };
            if let Some(window) = limit.window(Some(kind.minutes())) {
                windows.insert(kind, window);
            }
        }
        let spend_limit = limits.spend_limit.window(None);
        Self { session, windows, spend_limit, cache, is_fresh: false }
    }
}
