use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MEGABYTE: u64 = 1_000_000;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Size cap
    /// The megabytes that the saved copies of all projects may take. The oldest go first.
    #[schemars(range(min = 10, max = 10_000_000))]
    pub max_store_mb: u32,
    /// # Largest file
    /// A file of more megabytes than this is not saved.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_file_mb: u32,
    /// # Age limit
    /// The days for which a command can be undone.
    #[schemars(range(min = 1, max = 3650))]
    pub keep_days: u32,
    /// # Regenerable output
    /// More files and folders that need no saving, such as renders or *.ckpt. !dist saves one that
    /// would be left out.
    pub regenerable: Vec<String>,
    /// # Tell about losses
    /// Show a line when a command has destroyed the only copy of something.
    pub tell_losses: bool,
}

impl Options {
    pub fn max_store_bytes(&self) -> u64 {
        u64::from(self.max_store_mb) * MEGABYTE
    }

    pub fn max_file_bytes(&self) -> u64 {
        u64::from(self.max_file_mb) * MEGABYTE
    }

    pub fn max_age(&self) -> SignedDuration {
        SignedDuration::from_hours(i64::from(self.keep_days) * 24)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_store_mb: 10_000,
            max_file_mb: 1_000,
            keep_days: 14,
            regenerable: Vec::new(),
            tell_losses: true,
        }
    }
}

impl host::options::Options for Options {}
