use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Threshold
    /// Look for another login once a window is this many percent used.
    #[schemars(range(min = 1, max = 100))]
    pub threshold: u32,
    /// # Cooldown
    /// The least minutes between two switches.
    #[schemars(range(max = 1_440))]
    pub cooldown_minutes: u32,
    /// # swappy
    /// The swappy program.
    pub swappy: String,
    /// # Dry run
    /// Say what would happen, and change nothing.
    pub dry_run: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { threshold: 95, cooldown_minutes: 15, swappy: "swappy".into(), dry_run: false }
    }
}

impl host::options::Options for Options {
    const VARIABLES: &'static [(&'static str, &'static str)] = &[
        ("threshold", "SWAPPY_GUARD_THRESHOLD"),
        ("cooldown_minutes", "SWAPPY_GUARD_COOLDOWN_MIN"),
        ("swappy", "SWAPPY_BIN"),
        ("dry_run", "SWAPPY_GUARD_DRYRUN"),
    ];
}
