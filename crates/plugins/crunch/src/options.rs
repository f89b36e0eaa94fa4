use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The plugin's options.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Providers
    /// The providers to try, in order. Empty means all of them.
    pub providers: Vec<String>,
    /// # Your own hosts
    /// Other machines that count as local, and so may get unredacted text.
    pub own_hosts: Vec<String>,
    /// # Cloud in protected repositories
    /// Let work from a protected repository go to cloud providers.
    pub cloud_in_protected: bool,
    /// # Local ports
    /// Where to look for a model server on this machine.
    pub local_ports: Vec<u16>,
    /// # Timeout
    /// Milliseconds for each attempt.
    #[schemars(range(min = 1, max = 3_600_000))]
    pub timeout_ms: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            providers: Vec::new(),
            own_hosts: Vec::new(),
            cloud_in_protected: false,
            local_ports: vec![11434, 1234, 8080, 8000],
            timeout_ms: 60_000,
        }
    }
}

impl Options {
    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.into())
    }
}

impl host::options::Options for Options {
    // The two options that widen where text may go have no variable, since the model could set one.
    const VARIABLES: &'static [(&'static str, &'static str)] = &[
        ("providers", "CRUNCH_PROVIDERS"),
        ("local_ports", "CRUNCH_LOCAL_PORTS"),
        ("timeout_ms", "CRUNCH_TIMEOUT_MS"),
    ];
}
