//! The option values that Claude Code saved, from wherever this entry point can see them.

use std::collections::BTreeMap;
use std::io;

use anyhow::{Context, Result};
use base::json::{as_text, or_default};
use base::{Machine, file};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::MARKETPLACE;

/// A plugin's saved options. The values are kept as text, which is all that a hook is given.
#[derive(Debug, Default)]
pub struct Saved(Vec<(String, String)>);

#[derive(Deserialize)]
struct Settings {
    #[serde(default, rename = "pluginConfigs", deserialize_with = "or_default")]
    plugins: BTreeMap<String, Value>,
}

impl Saved {
    /// Takes the options from a JSON object, as a mod is given them.
    pub fn from_json(options: &Map<String, Value>) -> Self {
        Self(options.iter().map(|(key, value)| (key.clone(), as_text(value))).collect())
    }

    /// Takes the options from the environment, in which Claude Code passes them to a hook.
    pub fn for_hook(machine: &Machine, plugin: &str) -> Result<Self> {
        if machine.variable("CLAUDE_PLUGIN_ROOT").is_none() {
            // The hook was wired into settings.json by hand, so Claude Code passes nothing.
            return Self::from_settings(machine, plugin);
        }
        let variables = machine.variables_after("CLAUDE_PLUGIN_OPTION_");
        Ok(Self(variables.map(|(key, text)| (key.to_ascii_lowercase(), text.to_owned())).collect()))
    }

    /// Reads the options from the user's own settings file, which is the only one that Claude Code
    /// keeps them in.
    pub fn from_settings(machine: &Machine, plugin: &str) -> Result<Self> {
        let path = machine.config_dir().join("settings.json");
        let unreadable = || format!("cannot read the options in {}", path.display());
        let json = match file::read_text(&path, crate::settings::FILE_LIMIT) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(unreadable)?,
        };
        let Settings { plugins } = serde_json::from_str(&json).with_context(unreadable)?;
        let from_any_marketplace = || {
            let (_, config) =
                plugins.iter().find(|(id, _)| id.split('@').next() == Some(plugin))?;
            Some(config)
        };
        let config = plugins.get(&format!("{plugin}@{MARKETPLACE}")).or_else(from_any_marketplace);
        match config.and_then(|config| config["options"].as_object()) {
            Some(options) => Ok(Self::from_json(options)),
            None => Ok(Self::default()),
        }
    }

    /// Whether no option is saved.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An option's text. A field that was cleared in the dialog counts as unset.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(name, text)| name == key && !text.trim().is_empty())
            .map(|(_, text)| text.as_str())
    }
}
