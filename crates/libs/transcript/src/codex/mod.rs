//! Codex's rollout logs.

mod rate_limits;

use std::path::{Path, PathBuf};

use base::Machine;

pub use rate_limits::{Limit, MAIN_LIMIT, SEARCH_LIMIT, latest_limits};

pub fn home(machine: &Machine) -> PathBuf {
    machine.path_variable("CODEX_HOME").unwrap_or_else(|| machine.home.join(".codex"))
}

/// The folders that hold logs. Only the first is split by date.
pub fn log_folders(home: &Path) -> [PathBuf; 2] {
    [home.join("sessions"), home.join("archived_sessions")]
}
