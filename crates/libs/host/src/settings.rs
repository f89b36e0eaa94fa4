//! Settings files that more than one plugin reads.

use std::path::{Path, PathBuf};

use base::repository::Repository;
use base::{Machine, file};
use serde::de::DeserializeOwned;

pub(crate) const FILE_LIMIT: u64 = 16 << 20;

const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

/// The files that apply to a session started in `start`, strongest first, as far as each parses.
pub fn layers<T: DeserializeOwned>(
    machine: &Machine,
    start: &Path,
    repository: Option<&Repository>,
) -> Vec<T> {
    // From a subdirectory, the repository's local file applies and its shared one does not.
    let repository_local = repository
        .map(Repository::main_top)
        .filter(|top| *top != start)
        .map(|top| top.join(".claude/settings.local.json"));
    let own = [
        start.join(".claude/settings.local.json"),
        start.join(".claude/settings.json"),
        machine.config_dir().join("settings.json"),
    ];
    let files = [PathBuf::from(MANAGED)].into_iter().chain(repository_local).chain(own);
    files
        .filter_map(|file| serde_json::from_str(&file::read_text(&file, FILE_LIMIT).ok()?).ok())
        .collect()
}
