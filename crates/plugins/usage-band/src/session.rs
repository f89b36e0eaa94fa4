//! What Claude Code says about one session, through the mod or the status line.

use base::json::or_default;
use limits::{ModUsage, PromptCache, Report, StatusLineLimits};
use serde::Deserialize;

#[derive(Debug, Default)]
pub struct Session {
    pub limits: Report,
    pub context: Option<ContextFill>,
    pub cost_usd: Option<f64>,
    /// The size of a resumed conversation whose cache had already expired.
    pub resumed_cold: Option<u64>,
    pub model: Option<String>,
    pub is_cache_for_another_model: bool,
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
        let share = self
            .tokens
            .zip(self.ceiling)
            .map(|(tokens, ceiling)| 100.0 * tokens as f64 / ceiling as f64);
        self.reported_percent.or(share)
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum CeilingSource {
    /// Set by a variable or a setting, or there is no automatic compaction.
    #[default]
    #[serde(rename = "env", alias = "settings")]
    Person,
    #[serde(rename = "model-default")]
    ModelDefault,
    #[serde(other)]
    Server,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModEvent {
    #[serde(deserialize_with = "or_default")]
    limits: ModUsage,
    #[serde(deserialize_with = "or_default")]
    limits_moved: bool,
    #[serde(deserialize_with = "or_default")]
    context: ModContext,
    #[serde(deserialize_with = "or_default")]
    cost: Cost,
    #[serde(deserialize_with = "or_default")]
    resumed: Resumed,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ModContext {
    tokens: Option<u64>,
    window: Option<u64>,
    total_tokens: Option<u64>,
    auto_compact_threshold: Option<u64>,
    autocompact_source: CeilingSource,
    model: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cost {
    #[serde(alias = "total_cost_usd")]
    usd: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resumed {
    context_tokens: Option<u64>,
    prompt_cache_likely_expired: bool,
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

impl Session {
    pub fn from_mod(id: String, event: &str) -> serde_json::Result<Self> {
        let ModEvent { limits, limits_moved, context, cost, resumed } =
            serde_json::from_str(event)?;
        let tokens = context.tokens.or(context.total_tokens);
        let ceiling =
            context.auto_compact_threshold.or(context.window).filter(|&ceiling| ceiling > 0);
        let source =
            context.auto_compact_threshold.map(|_| context.autocompact_source).unwrap_or_default();
        let fill = ContextFill {
            tokens,
            is_estimate: context.tokens.is_none(),
            ceiling,
            source,
            reported_percent: None,
        };
        Ok(Self {
            limits: Report::from_mod(id, &limits, limits_moved),
            context: tokens.map(|_| fill),
            cost_usd: cost.usd,
            resumed_cold: resumed.context_tokens.filter(|_| resumed.prompt_cache_likely_expired),
            model: context.model,
            is_cache_for_another_model: false,
        })
    }

    pub fn from_status_line(payload: &[u8]) -> serde_json::Result<Self> {
        let StatusLine { session_id, rate_limits, prompt_cache, context_window, cost } =
            serde_json::from_slice(payload)?;
        let tokens = context_window.current_usage.map(|usage| {
            let parts = [
                usage.input_tokens,
                usage.cache_creation_input_tokens,
                usage.cache_read_input_tokens,
            ];
            parts.into_iter().flatten().map(u64::from).sum()
        });
        let used_percent = context_window
            .used_percentage
            .or(context_window.remaining_percentage.map(|left| 100.0 - left));
        let has_replied = tokens.is_some() || used_percent.is_some();
        Ok(Self {
            limits: Report {
                // With no cache to date it by, new figures are as old as the redraw they caused.
                is_fresh: has_replied && prompt_cache.is_none(),
                ..Report::from_status_line(session_id, &rate_limits, prompt_cache)
            },
            context: has_replied.then_some(ContextFill {
                tokens,
                reported_percent: used_percent,
                ..ContextFill::default()
            }),
            cost_usd: cost.usd,
            ..Self::default()
        })
    }
}
