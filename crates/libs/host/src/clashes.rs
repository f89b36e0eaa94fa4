//! What else on this machine does a plugin's work, or has its name.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use base::json::or_default;
use base::repository::Repository;
use base::{Machine, text};
use serde::Deserialize;

use crate::{MARKETPLACE, Plugin, settings};

/// Every launcher and binary of ours holds one of these.
const SIGNATURES: [&str; 2] = ["Keel", "keel_root"];
const MAX_COMMAND_COLUMNS: usize = 120;

/// The parts of one settings file that can make work happen twice.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    #[serde(deserialize_with = "or_default")]
    hooks: BTreeMap<String, Vec<HookGroup>>,
    #[serde(deserialize_with = "or_default")]
    enabled_plugins: BTreeMap<String, serde_json::Value>,
}

#[derive(Deserialize)]
struct HookGroup {
    #[serde(default)]
    hooks: Vec<Handler>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Handler {
    command: String,
    args: Vec<String>,
}

impl Handler {
    fn command_line(&self) -> String {
        [std::slice::from_ref(&self.command), &self.args].concat().join(" ")
    }
}

/// A plugin as the settings name it: `name@marketplace`.
#[derive(PartialEq)]
struct PluginId<'a> {
    name: &'a str,
    marketplace: &'a str,
}

/// Fails if another marketplace's plugin, or a hook that is wired by hand, does this plugin's work.
///
/// On success it returns the sentence that `doctor` prints.
pub fn check_no_duplicate_work<P: Plugin>(machine: &Machine, dir: &Path) -> Result<String> {
    let layers = settings::layers::<Settings>(machine, dir, Repository::find(dir).as_ref());
    let enabled = enabled_plugins(&layers);
    let mut duplicates = duplicate_plugins::<P>(&enabled);
    duplicates.extend(duplicate_hooks::<P>(&layers, &enabled));
    ensure!(
        duplicates.is_empty(),
        "the same work is also done by {}",
        duplicates.join(", and by ")
    );
    Ok("none".to_owned())
}

/// The names of Keel's own plugins that are turned on here, the bundle's included.
pub fn enabled_own_plugins(machine: &Machine) -> Vec<String> {
    let dir = std::env::current_dir().unwrap_or_default();
    let layers = settings::layers::<Settings>(machine, &dir, Repository::find(&dir).as_ref());
    let mut names = Vec::new();
    for PluginId { name, marketplace } in enabled_plugins(&layers) {
        // A project's settings may be anybody's, and the name becomes that of a folder.
        if marketplace == MARKETPLACE && name.chars().all(|c| c.is_ascii_lowercase() || c == '-') {
            names.push(name.to_owned());
        }
    }
    names
}

/// The plugins that are turned on. `layers` has the strongest settings first.
fn enabled_plugins(layers: &[Settings]) -> Vec<PluginId<'_>> {
    // The strongest layer that mentions a plugin decides for it.
    let mut is_on_by_id = BTreeMap::new();
    for layer in layers {
        for (id, setting) in &layer.enabled_plugins {
            is_on_by_id.entry(id).or_insert(setting.as_bool() == Some(true));
        }
    }
    let mut enabled = Vec::new();
    for (id, is_on) in is_on_by_id {
        if is_on && let Some((name, marketplace)) = id.split_once('@') {
            enabled.push(PluginId { name, marketplace });
        }
    }
    enabled
}

/// Describes each enabled plugin from another marketplace that this plugin replaces.
fn duplicate_plugins<P: Plugin>(enabled: &[PluginId]) -> Vec<String> {
    let mut duplicates = Vec::new();
    for PluginId { name, marketplace } in enabled {
        if *marketplace != MARKETPLACE && P::REPLACES.plugins.contains(name) {
            duplicates.push(format!("the plugin {name}@{marketplace}"));
        }
    }
    duplicates
}

/// Describes each hook in the settings that runs this plugin a second time, or that runs a script
/// which this plugin replaces.
fn duplicate_hooks<P: Plugin>(layers: &[Settings], enabled: &[PluginId]) -> Vec<String> {
    let name = P::MANIFEST.name;
    let is_installed = enabled.contains(&PluginId { name, marketplace: MARKETPLACE });
    let mut duplicates = Vec::new();
    for (event, groups) in layers.iter().flat_map(|layer| &layer.hooks) {
        for handler in groups.iter().flat_map(|group| &group.hooks) {
            let line = handler.command_line();
            let words = words_without_folders(&line);
            let runs_our_binary = words.ends_with(&[name, "hook"]);
            let is_duplicate = if runs_our_binary {
                // Wiring our binary by hand is fine, unless the plugin wires it as well.
                is_installed
            } else {
                runs_replaced_script::<P>(event, &words)
            };
            if is_duplicate {
                let shown = text::clip(&line, MAX_COMMAND_COLUMNS);
                duplicates.push(format!("the {event} hook {shown}"));
            }
        }
    }
    duplicates
}

/// A command's words, with each path cut down to its file's name, less any `.exe`. A project's
/// folder may be called anything, so it says nothing of what runs.
fn words_without_folders(command_line: &str) -> Vec<&str> {
    command_line
        .split([' ', '"', '\''])
        .filter_map(|word| word.rsplit(['/', '\\']).next())
        .filter(|word| !word.is_empty())
        .map(|word| word.trim_end_matches(".exe"))
        .collect()
}

/// Whether a hook on `event` with these words runs one of the scripts that this plugin replaces.
fn runs_replaced_script<P: Plugin>(event: &str, words: &[&str]) -> bool {
    // Only letters are compared, so that `push-guard.sh` and `push_guard.py` both match.
    let letters: String =
        words.concat().to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    P::REPLACES.hooks.iter().any(|(replaced_event, script_letters)| {
        format!("{replaced_event:?}") == event && letters.contains(script_letters)
    })
}

/// Fails if typing one of the plugin's commands would start another program.
///
/// On success it returns the sentence that `doctor` prints.
pub fn check_commands_on_path<P: Plugin>(machine: &Machine, dir: &Path) -> Result<String> {
    let shortcuts = P::MANIFEST.shortcuts.iter().map(|(name, _)| *name);
    let mut others = Vec::new();
    for name in shortcuts.chain([P::MANIFEST.name]) {
        if let Ok(path) = which::which_in(name, machine.variable("PATH"), dir)
            && !is_our_program(&path)
        {
            others.push(path.display().to_string());
        }
    }
    ensure!(others.is_empty(), "another program comes first: {}", others.join(", "));
    Ok("no other program shadows ours".to_owned())
}

fn is_our_program(path: &Path) -> bool {
    let bytes = std::fs::read(path).unwrap_or_default();
    SIGNATURES.iter().any(|signature| memchr::memmem::find(&bytes, signature.as_bytes()).is_some())
}
