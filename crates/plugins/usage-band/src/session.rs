//! What Claude Code says about one session, through the mod or the status line.

use std::path::{Path, PathBuf};

use base::json::or_default;
use jiff::{SignedDuration, Timestamp};
use limits::{ModUsage, PromptCache, Report, StatusLineLimits};
use serde::Deserialize;
use ts_rs::TS;

#[derive(Debug, Default)]
pub struct Session {
    /// The id since the last `/clear`. The limits are reported under the first one.
    pub present_id: Option<String>,
    pub limits: Report,
    pub context: Option<ContextFill>,
    pub cost_usd: Option<f64>,
    /// The size of a resumed conversation whose cache had already expired.
    pub resumed_cold: Option<u64>,
    pub model: Option<String>,
    pub is_cache_for_another_model: bool,
    pub folder: PathBuf,
}

#[derive(Debug, Default, Clone, Copy)]
pub struct ContextFill {
    pub tokens: Option<u64>,
    /// No response has measured this context yet.
    pub is_estimate: bool,
    /// Where Claude Code compacts, or the model's window if it never does.
    pub ceiling: Option<u64>,
    pub source: CeilingSource,
    /// The status line gives this, but not the ceiling.
    reported_percent: Option<f64>,
}

impl ContextFill {
    pub fn used_percent(&self) -> Option<f64> {
        if self.reported_percent.is_some() {
            return self.reported_percent;
        }
        Some(100.0 * self.tokens? as f64 / self.ceiling? as f64)
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum CeilingSource {
    /// A variable or a setting sets it, or there is no automatic compaction.
    #[default]
    #[serde(rename = "env", alias = "settings")]
    Person,
    #[serde(rename = "model-default")]
    ModelDefault,
    #[serde(other)]
    Server,
}

/// The state of the prompt cache.
pub enum Cache {
    Warm { lasts: SignedDuration },
    Cold { rebuild_tokens: Option<u64> },
}

impl Cache {
    /// Returns `None` when too little is known to say anything.
    pub fn of(session: &Session, now: Timestamp) -> Option<Self> {
        let Some(cache) = session.limits.cache else {
            let tokens = session.resumed_cold?;
            return Some(Self::Cold { rebuild_tokens: Some(tokens) });
        };
        let lasts = cache.expires_at()?.duration_since(now);
        let fill = session.context.unwrap_or_default();
        if lasts <= SignedDuration::ZERO || session.is_cache_for_another_model {
            return Some(Self::Cold { rebuild_tokens: cache.rebuild_tokens.or(fill.tokens) });
        }
        // After a compaction, the prompt is warm but the conversation is not, until a reply has
        // measured it.
        let is_measured = fill.tokens.is_some() && !fill.is_estimate;
        if cache.rebuild_tokens.is_none() && !is_measured {
            return None;
        }
        Some(Self::Warm { lasts })
    }
}

/// What the mod reads from Claude Code for each refresh.
#[derive(Default, Deserialize, TS)]
#[serde(default)]
pub struct Measurement {
    #[serde(deserialize_with = "or_default")]
    #[ts(type = "Pick<import('claude-code').SessionUsage, 'rateLimits' | 'promptCache'>")]
    limits: ModUsage,
    /// A response has changed the limits just now.
    limits_moved: bool,
    #[serde(deserialize_with = "or_default")]
    context: ModContext,
    #[serde(deserialize_with = "or_default")]
    #[ts(type = "import('claude-code').SessionUsage['cost']")]
    cost: Cost,
    #[serde(deserialize_with = "or_default")]
    resumed: Resumed,
    #[serde(deserialize_with = "or_default")]
    pub start: Start,
    folder: PathBuf,
}

/// When this process took the conversation up, and what the conversation had cost by then.
#[derive(Default, Deserialize, TS)]
#[serde(default)]
pub struct Start {
    pub at_ms: f64,
    pub usd: f64,
}

#[derive(Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(optional_fields)]
struct ModContext {
    tokens: Option<u32>,
    window: Option<u32>,
    total_tokens: Option<u32>,
    auto_compact_threshold: Option<u32>,
    #[ts(as = "Option<String>")]
    autocompact_source: Option<CeilingSource>,
    model: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cost {
    #[serde(alias = "total_cost_usd")]
    usd: Option<f64>,
}

/// The part of a conversation's start that says whether its cache is cold.
#[derive(Default, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
struct Resumed {
    context_tokens: Option<u32>,
    prompt_cache_likely_expired: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StatusLine {
    #[serde(deserialize_with = "or_default")]
    session_id: String,
    #[serde(deserialize_with = "or_default")]
    rate_limits: StatusLineLimits,
    #[serde(deserialize_with = "or_default")]
    prompt_cache: Option<PromptCache>,
    #[serde(deserialize_with = "or_default")]
    context_window: StatusLineContext,
    #[serde(deserialize_with = "or_default")]
    cost: Cost,
    #[serde(deserialize_with = "or_default")]
    model: StatusLineModel,
    #[serde(deserialize_with = "or_default")]
    cwd: PathBuf,
    #[serde(deserialize_with = "or_default")]
    transcript_path: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StatusLineModel {
    id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StatusLineContext {
    #[serde(deserialize_with = "or_default")]
    current_usage: Option<InputTokens>,
    #[serde(deserialize_with = "or_default")]
    used_percentage: Option<f64>,
    #[serde(deserialize_with = "or_default")]
    remaining_percentage: Option<f64>,
}

#[derive(Deserialize)]
struct InputTokens {
    input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
}

impl InputTokens {
    fn total(&self) -> u64 {
        let parts =
            [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens];
        parts.into_iter().flatten().map(u64::from).sum()
    }
}

impl ModContext {
    fn fill(&self) -> Option<ContextFill> {
        let tokens = self.tokens.or(self.total_tokens)?;
        let (ceiling, source) = match self.auto_compact_threshold {
            Some(threshold) => (Some(threshold), self.autocompact_source.unwrap_or_default()),
            None => (self.window, CeilingSource::Person),
        };
        Some(ContextFill {
            tokens: Some(tokens.into()),
            is_estimate: self.tokens.is_none(),
            ceiling: ceiling.filter(|&ceiling| ceiling > 0).map(u64::from),
            source,
            reported_percent: None,
        })
    }
}

impl StatusLineContext {
    /// Returns `None` before the first reply.
    fn fill(&self, transcript: &Path) -> Option<ContextFill> {
        let tokens = self.current_usage.as_ref().map(InputTokens::total);
        if tokens == Some(0) {
            // No conversation is empty after a reply, so that reply reported no usage.
            let tokens = transcript::live_context(transcript, 0).ok()??.tokens;
            return Some(ContextFill {
                tokens: Some(tokens),
                is_estimate: true,
                ..Default::default()
            });
        }
        let reported_percent =
            self.used_percentage.or(self.remaining_percentage.map(|left| 100.0 - left));
        if tokens.is_none() && reported_percent.is_none() {
            return None;
        }
        Some(ContextFill { tokens, reported_percent, ..ContextFill::default() })
    }
}

impl Session {
    pub fn from_mod(id: String, measurement: &Measurement) -> Self {
        let Measurement { limits, limits_moved, context, cost, resumed, folder, .. } = measurement;
        let resumed_cold = match resumed.prompt_cache_likely_expired {
            Some(true) => resumed.context_tokens.map(u64::from),
            Some(false) | None => None,
        };
        Self {
            present_id: None,
            limits: Report::from_mod(id, limits, *limits_moved),
            context: context.fill(),
            cost_usd: cost.usd,
            resumed_cold,
            model: context.model.clone(),
            is_cache_for_another_model: false,
            folder: folder.clone(),
        }
    }

    pub fn from_status_line(payload: &[u8]) -> serde_json::Result<Self> {
        let line: StatusLine = serde_json::from_slice(payload)?;
        let context = line.context_window.fill(&line.transcript_path);
        let present_id = Some(line.session_id.clone());
        let mut limits =
            Report::from_status_line(line.session_id, &line.rate_limits, line.prompt_cache);
        // With no cache to date them by, new figures are as old as the redraw that they caused.
        limits.is_fresh = context.is_some() && line.prompt_cache.is_none();
        Ok(Self {
            present_id,
            limits,
            context,
            cost_usd: line.cost.usd,
            model: line.model.id,
            folder: line.cwd,
            ..Self::default()
        })
    }
}
