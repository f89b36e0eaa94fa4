//! Codex's rollout logs.

mod rate_limits;

use std::path::{Path, PathBuf};

use base::Machine;

pub use rate_limits::{Limit, MAIN_LIMIT, MAX_SEARCH_BYTES, latest_limits};

/// Returns Codex's own folder: `CODEX_HOME`, or else `~/.codex`.
pub fn home(machine: &Machine) -> PathBuf {
    machine.path_variable("CODEX_HOME").unwrap_or_else(|| machine.home.join(".codex"))
}

/// Returns the folder of the logs that have not been archived. It is split by date.
pub fn sessions_folder(home: &Path) -> PathBuf {
    home.join("sessions")
}

/// Returns every folder that holds logs.
pub fn log_folders(home: &Path) -> [PathBuf; 2] {
    [sessions_folder(home), home.join("archived_sessions")]
}
