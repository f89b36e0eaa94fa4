//! The JSON files that Claude Code reads.

use host::hook::Registration;
use host::{MARKETPLACE, Manifest, VERSION};
use serde_json::{Map, Value, json};

use super::options;
use crate::catalogue::Entry;

const BUNDLE_DESCRIPTION: &str =
    "The core plugins in one install: undo, limits, context, memory, guards and cheap models";
const AUTHOR: &str = "The Keel contributors";

/// `command` keeps a missing script from ending the shell with status 2, which would block the
/// user.
const HOOK_COMMAND: &str = r#"command . "${CLAUDE_PLUGIN_ROOT}/scripts/hook.sh"; exit 1"#;
const HOOK_TIMEOUT_SECONDS: u32 = 20;

pub fn catalogue(plugins: &[Entry]) -> String {
    let mut listings = vec![listing(MARKETPLACE, BUNDLE_DESCRIPTION)];
    for plugin in plugins {
        listings.push(listing(plugin.name(), plugin.manifest.description));
    }
    pretty(&json!({
        "name": MARKETPLACE,
        "owner": {"name": AUTHOR},
        "description": "Fast native plugins for people who work in Claude Code all day",
        "plugins": listings,
    }))
}

fn listing(name: &str, description: &str) -> Value {
    json!({"name": name, "source": format!("./plugins/{name}"), "description": description})
}

fn identity(name: &str, description: &str, keywords: &[&str]) -> Value {
    json!({
        "name": name,
        "version": VERSION,
        "description": description,
        "author": {"name": AUTHOR},
        "license": env!("CARGO_PKG_LICENSE"),
        "keywords": keywords,
    })
}

pub fn bundle(plugins: &[Entry]) -> String {
    let mut manifest =
        identity(MARKETPLACE, BUNDLE_DESCRIPTION, &["bundle", "usage", "memory", "guard"]);
    manifest["dependencies"] =
        plugins.iter().filter(|plugin| plugin.is_core).map(Entry::name).collect();
    pretty(&manifest)
}

/// The bundle's only code is the mod that answers `/keel:doctor`.
pub fn bundle_hooks() -> String {
    pretty(&json!({"modules": ["./register.ts"]}))
}

pub fn plugin(plugin: &Entry) -> String {
    let mut manifest =
        identity(plugin.name(), plugin.manifest.description, plugin.manifest.keywords);
    manifest["userConfig"] = json!(options::user_config(&plugin.options));
    if let Some(keys) = plugin.mcp_keys {
        add_mcp_server(&mut manifest, plugin.name(), keys);
    }
    pretty(&manifest)
}

/// Each key becomes a sensitive option, which reaches the server as a variable.
fn add_mcp_server(manifest: &mut Value, name: &str, keys: &[&str]) {
    let description = "Only for the MCP tool. The command reads the variable of this name, or its \
        key file.";
    let mut variables = Map::new();
    for key in keys {
        let option = key.to_lowercase();
        manifest["userConfig"][&option] = json!({
            "type": "string",
            "title": key,
            "description": description,
            "sensitive": true,
            "default": "",
        });
        variables.insert(format!("KEEL_SAVED_{key}"), format!("${{user_config.{option}}}").into());
    }
    // On Windows, where sh is not on PATH, this name finds the launcher's `.cmd` twin.
    let launcher = format!("${{CLAUDE_PLUGIN_ROOT}}/bin/{name}");
    manifest["mcpServers"][name] = json!({"command": launcher, "args": ["mcp"], "env": variables});
}

pub fn hooks(manifest: &Manifest) -> String {
    let mut events = Map::new();
    for registration in manifest.hooks {
        let groups = events.entry(format!("{:?}", registration.event)).or_insert(json!([]));
        if let Value::Array(groups) = groups {
            groups.push(hook_group(registration));
        }
    }
    pretty(&json!({"hooks": events, "modules": ["./register.ts"]}))
}

fn hook_group(registration: &Registration) -> Value {
    let mut handler = json!({
        "type": "command",
        "shell": "bash",
        "command": HOOK_COMMAND,
        "timeout": HOOK_TIMEOUT_SECONDS,
    });
    if registration.is_async {
        handler["async"] = true.into();
    }
    let mut group = json!({"hooks": [handler]});
    if let Some(matcher) = registration.matcher {
        group["matcher"] = matcher.into();
    }
    group
}

fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

#[cfg(test)]
mod tests {
    use host::hook::Event;

    use super::*;

    #[test]
    fn one_event_keeps_all_its_matchers() {
        const HOOKS: &[Registration] = &[
            Registration::matching(Event::PostToolUse, "Bash"),
            Registration::on(Event::Stop),
            Registration::matching(Event::PostToolUse, "Edit").in_background(),
        ];
        let manifest = Manifest { hooks: HOOKS, ..crate::catalogue::all()[0].manifest };
        let json: Value = serde_json::from_str(&hooks(&manifest)).unwrap();
        let groups = json["hooks"]["PostToolUse"].as_array().unwrap();
        let matchers: Vec<_> = groups.iter().map(|group| &group["matcher"]).collect();
        assert_eq!(matchers, ["Bash", "Edit"]);
        assert_eq!(groups[1]["hooks"][0]["async"], true);
    }
}
