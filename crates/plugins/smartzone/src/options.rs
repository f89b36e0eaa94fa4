use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const DEFAULT_THRESHOLD: u64 = 75_000;
pub const THRESHOLD_VARIABLE: &str = "SMARTZONE_TOKENS";

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Threshold
    /// Warn when the context holds this many tokens, such as 90k, 1e5 or 100_000, or this share of
    /// the model's window, such as 40%.
    pub threshold: String,
    /// # Step
    /// Warn more firmly after this many further tokens, and once more after as many again. After
    /// that, remind at each doubling.
    #[schemars(range(min = 1, max = 100_000_000))]
    pub step: u32,
    /// # Repeat on every prompt
    /// Warn on every prompt past the threshold, not only once for each level.
    pub repeat: bool,
    /// # Tell the model
    /// Give the warning to the model as well as to you.
    pub tell_model: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threshold: DEFAULT_THRESHOLD.to_string(),
            step: 25_000,
            repeat: false,
            tell_model: true,
        }
    }
}

impl host::options::Options for Options {
    const VARIABLES: &'static [(&'static str, &'static str)] = &[("threshold", THRESHOLD_VARIABLE)];
}
