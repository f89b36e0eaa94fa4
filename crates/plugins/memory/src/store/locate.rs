//! Where Claude Code keeps a project's auto-memory.

use std::path::{Path, PathBuf};

use base::Machine;
use base::json::or_default;
use base::path::resolve;
use base::repository::Repository;
use host::settings;
use serde::{Deserialize, Serialize};

/// The folders of notes that apply to one piece of work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Places {
    /// Claude Code's own folder, or `None` when auto-memory is turned off.
    pub local: Option<PathBuf>,
    pub team: Option<PathBuf>,
    /// Where a relative bind starts: the top of the working tree.
    pub project: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    #[serde(default, deserialize_with = "or_default")]
    auto_memory_enabled: Option<bool>,
    #[serde(default, deserialize_with = "or_default")]
    auto_memory_directory: Option<PathBuf>,
}

impl Places {
    /// Finds the places of a session that was started in `start`.
    pub fn find(machine: &Machine, start: &Path, team_dir: &str) -> Self {
        let start = resolve(start);
        let repository = Repository::find(&start);
        let layers: Vec<Settings> = settings::layers(machine, &start, repository.as_ref());

        let mut local = None;
        if is_turned_on(machine, &layers) {
            // All the worktrees of a repository share its notes.
            let root = repository.as_ref().map_or(start.as_path(), Repository::main_top);
            local = Some(local_dir(machine, &layers, root));
        }
        let project = repository.map_or(start, |repository| repository.top);
        let team = match team_dir {
            "" => None,
            dir => Some(project.join(machine.expand_home(dir.as_ref()))),
        };
        Self { local, team, project }
    }
}

fn is_turned_on(machine: &Machine, layers: &[Settings]) -> bool {
    let disabled = machine.variable("CLAUDE_CODE_DISABLE_AUTO_MEMORY").map(str::to_lowercase);
    match disabled.as_deref() {
        Some("1" | "true" | "yes" | "on") => false,
        Some("0" | "false" | "no" | "off") => true,
        _ => layers.iter().find_map(|layer| layer.auto_memory_enabled).unwrap_or(true),
    }
}

fn local_dir(machine: &Machine, layers: &[Settings], root: &Path) -> PathBuf {
    if let Some(chosen) = layers.iter().find_map(|layer| layer.auto_memory_directory.as_ref()) {
        let chosen = machine.expand_home(chosen);
        if chosen.is_absolute() {
            return chosen;
        }
    }
    let name = match machine.variable("CLAUDE_CODE_PROJECT_DIR_NAME") {
        Some(name) if machine.variable("CLAUDE_CONFIG_DIR").is_some() => name.to_owned(),
        _ => base::projects::folder_name(root),
    };
    machine.config_dir().join("projects").join(name).join("memory")
}
