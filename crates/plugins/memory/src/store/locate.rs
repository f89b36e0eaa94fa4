//! Where Claude Code keeps a project's auto-memory.

use std::path::{Path, PathBuf};

use base::Machine;
use base::json::or_default;
use base::path::resolve;
use base::repository::Repository;
use host::settings;
use serde::{Deserialize, Serialize};

/// The notes that apply to one piece of work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Places {
    /// Nothing when auto-memory is turned off.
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
    /// For a session that was started in `start`.
    pub fn find(machine: &Machine, start: &Path, team_dir: &str) -> Self {
        let start = resolve(start);
        let repository = Repository::find(&start);
        let layers: Vec<Settings> = settings::layers(machine, &start, repository.as_ref());
        let is_on = match machine
            .variable("CLAUDE_CODE_DISABLE_AUTO_MEMORY")
            .map(str::to_lowercase)
            .as_deref()
        {
            Some("1" | "true" | "yes" | "on") => false,
            Some("0" | "false" | "no" | "off") => true,
            _ => layers.iter().find_map(|layer| layer.auto_memory_enabled).unwrap_or(true),
        };
        let chosen = layers
            .iter()
            .find_map(|layer| layer.auto_memory_directory.as_ref())
            .map(|dir| machine.expand_home(dir));
        let local = chosen.filter(|dir| dir.is_absolute()).unwrap_or_else(|| {
            let given = machine
                .variable("CLAUDE_CONFIG_DIR")
                .and(machine.variable("CLAUDE_CODE_PROJECT_DIR_NAME"));
            let name = given.map_or_else(
                || {
                    base::projects::folder_name(
                        repository.as_ref().map_or(&start, |found| found.main_top()),
                    )
                },
                str::to_owned,
            );
            machine.config_dir().join("projects").join(name).join("memory")
        });
        let project = repository.map_or(start, |repository| repository.top);
        let team =
            (!team_dir.is_empty()).then(|| project.join(machine.expand_home(team_dir.as_ref())));
        Self { local: is_on.then_some(local), team, project }
    }
}
