use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Threshold
    /// Warn when the context holds this many tokens. 90k, 1e5 and 100_000 are all fine.
    #[schemars(range(min = 1, max = 100_000_000))]
    pub threshold: u32,
    /// # Step
    /// Warn more firmly after this many further tokens, and once more after as many again.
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
        Self { threshold: 75_000, step: 25_000, repeat: false, tell_model: true }
    }
}

impl host::options::Options for Options {
    const VARIABLES: &'static [(&'static str, &'static str)] = &[("threshold", "SMARTZONE_TOKENS")];
}
