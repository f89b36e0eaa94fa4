//! Settings files that more than one plugin reads.

use std::path::{Path, PathBuf};

use base::repository::Repository;
use base::{Machine, file};
use serde::de::DeserializeOwned;

pub(crate) const FILE_LIMIT: u64 = 16 << 20;
const MAX_LAYERS: usize = 5;

const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

/// Reads the settings files that apply to a session started in `start`, the strongest first. A file
/// that is missing or does not parse is left out.
pub fn layers<T: DeserializeOwned>(
    machine: &Machine,
    start: &Path,
    repository: Option<&Repository>,
) -> Vec<T> {
    let mut files = Vec::with_capacity(MAX_LAYERS);
    files.push(PathBuf::from(MANAGED));
    // From a subdirectory, the repository's local file applies and its shared one does not.
    if let Some(top) = repository.map(Repository::main_top)
        && top != start
    {
        files.push(top.join(".claude/settings.local.json"));
    }
    files.push(start.join(".claude/settings.local.json"));
    files.push(start.join(".claude/settings.json"));
    files.push(machine.config_dir().join("settings.json"));
    files.iter().filter_map(|path| read(path)).collect()
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let json = file::read_text(path, FILE_LIMIT).ok()?;
    serde_json::from_str(&json).ok()
}
