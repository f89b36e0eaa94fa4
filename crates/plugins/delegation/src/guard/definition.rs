//! The Markdown files in which a project, the user or a plugin defines an agent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::frontmatter::Frontmatter;
use base::{Machine, file};
use serde::Deserialize;
use walkdir::WalkDir;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FOLDER_DEPTH: usize = 4;

pub struct Definition {
    pub model: Option<String>,
}

impl Definition {
    /// Finds the definition that Claude Code would use. A plugin's agent is named `plugin:name`.
    pub fn find(machine: &Machine, cwd: &Path, agent: &str) -> Option<Self> {
        if agent.is_empty() {
            return None;
        }
        let folders = match agent.split_once(':') {
            Some((plugin, _)) => plugin_folders(machine, plugin)?,
            None => project_and_user_folders(machine, cwd),
        };
        let name = agent.rsplit(':').next()?;
        folders.iter().find_map(|folder| Self::find_in(&folder.join("agents"), name))
    }

    fn find_in(folder: &Path, name: &str) -> Option<Self> {
        // A file is usually named after its agent, which spares reading the others.
        if let Some(definition) = Self::read(&folder.join(format!("{name}.md")), name) {
            return Some(definition);
        }
        let entries = WalkDir::new(folder).follow_links(true).max_depth(MAX_FOLDER_DEPTH);
        entries
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().extension().is_some_and(|ending| ending == "md"))
            .find_map(|entry| Self::read(entry.path(), name))
    }

    /// Returns `None` unless the file defines the agent called `name`.
    fn read(path: &Path, name: &str) -> Option<Self> {
        let front = Frontmatter::parse(&file::read_text(path, MAX_FILE_BYTES).ok()?);
        let stem = path.file_stem()?.to_str()?;
        let defined = front.field("name").map_or(stem, |field| &field.value);
        if !defined.eq_ignore_ascii_case(name) {
            return None;
        }
        // An unquoted description often holds lines that look like fields, but those are indented.
        let field = front.fields.iter().find(|field| field.key == "model" && field.indent == 0);
        let model = field.map(|field| without_comment(&field.value));
        Some(Self { model: model.filter(|model| !model.is_empty()).map(str::to_owned) })
    }
}

fn without_comment(value: &str) -> &str {
    value.split(" #").next().unwrap_or_default().trim()
}

/// Returns the `.claude` folders from the project upwards, and then the user's.
fn project_and_user_folders(machine: &Machine, cwd: &Path) -> Vec<PathBuf> {
    let project = machine.path_variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| cwd.to_owned());
    let below_home = project.ancestors().take_while(|dir| *dir != machine.home);
    let mut folders: Vec<_> = below_home.map(|dir| dir.join(".claude")).collect();
    folders.push(machine.config_dir());
    folders
}

/// Claude Code's `installed_plugins.json`.
#[derive(Deserialize)]
struct Installed {
    /// The installations of each `plugin@marketplace`.
    plugins: BTreeMap<String, Vec<Installation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Installation {
    install_path: PathBuf,
}

fn plugin_folders(machine: &Machine, plugin: &str) -> Option<Vec<PathBuf>> {
    let path = machine.config_dir().join("plugins/installed_plugins.json");
    let json = file::read_text(&path, MAX_FILE_BYTES).ok()?;
    let installed: Installed = serde_json::from_str(&json).ok()?;
    let mut folders = Vec::new();
    for (id, installations) in installed.plugins {
        let name = id.split('@').next().unwrap_or_default();
        if name.eq_ignore_ascii_case(plugin) {
            folders.extend(installations.into_iter().map(|installed| installed.install_path));
        }
    }
    Some(folders)
}
