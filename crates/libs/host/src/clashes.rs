//! What else on this machine does a plugin's work, or has its name.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use base::json::or_default;
use base::repository::Repository;
use base::{Machine, text};
use serde::Deserialize;

use crate::hook::Event;
use crate::{MARKETPLACE, Plugin, settings};

/// Every launcher and binary of ours holds one of these.
const SIGNATURES: [&str; 2] = ["Keel", "keel_root"];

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

/// Fails if a hook that is wired by hand, or another marketplace's plugin, would fire as well.
pub fn doubles<P: Plugin>(machine: &Machine, dir: &Path) -> Result<String> {
    let (name, layers) = (
        P::MANIFEST.name,
        settings::layers::<Settings>(machine, dir, Repository::find(dir).as_ref()),
    );
    let plugins: BTreeMap<_, _> =
        layers.iter().rev().flat_map(|layer| &layer.enabled_plugins).collect();
    let enabled: Vec<_> = plugins
        .iter()
        .filter(|(_, state)| ***state == true)
        .filter_map(|(id, _)| id.split_once('@'))
        .collect();
    let is_installed = enabled.contains(&(name, MARKETPLACE));

    let is_twin = |(plugin, marketplace): &&(&str, &str)| {
        *marketplace != MARKETPLACE && P::REPLACES.plugins.contains(plugin)
    };
    let mut doubles: Vec<_> = enabled
        .iter()
        .filter(is_twin)
        .map(|(plugin, marketplace)| format!("the plugin {plugin}@{marketplace}"))
        .collect();
    for (event, groups) in layers.iter().flat_map(|layer| &layer.hooks) {
        for Handler { command, args } in groups.iter().flat_map(|group| &group.hooks) {
            let line = [std::slice::from_ref(command), args].concat().join(" ");
            // Only files' own names count, as a project's folder may be called anything.
            let words =
                line.split([' ', '"', '\'']).filter_map(|word| word.rsplit(['/', '\\']).next());
            let words: Vec<_> = words
                .filter(|word| !word.is_empty())
                .map(|word| word.trim_end_matches(".exe"))
                .collect();
            let is_ours = words.ends_with(&[name, "hook"]);
            let letters: String =
                words.concat().to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
            let is_replaced = |(own, hint): &(Event, &str)| {
                format!("{own:?}") == *event && letters.contains(hint)
            };
            if if is_ours { is_installed } else { P::REPLACES.hooks.iter().any(is_replaced) } {
                doubles.push(format!("the {event} hook {}", text::clip(&line, 120)));
            }
        }
    }
    ensure!(doubles.is_empty(), "the same work is also done by {}", doubles.join(", and by "));
    Ok("none".to_owned())
}

/// Fails if typing one of the plugin's commands would start another program.
pub fn shadows<P: Plugin>(machine: &Machine, dir: &Path) -> Result<String> {
    let names = P::MANIFEST.shortcuts.iter().map(|(name, _)| *name).chain([P::MANIFEST.name]);
    let is_ours = |path: &Path| {
        let bytes = std::fs::read(path).unwrap_or_default();
        SIGNATURES
            .iter()
            .any(|signature| memchr::memmem::find(&bytes, signature.as_bytes()).is_some())
    };
    let found = names.filter_map(|name| which::which_in(name, machine.variable("PATH"), dir).ok());
    let others: Vec<_> =
        found.filter(|path| !is_ours(path)).map(|path| path.display().to_string()).collect();
    ensure!(others.is_empty(), "another program comes first: {}", others.join(", "));
    Ok("no other program shadows ours".to_owned())
}
