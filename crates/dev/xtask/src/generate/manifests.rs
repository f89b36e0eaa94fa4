//! The JSON files that Claude Code reads.

use host::{MARKETPLACE, Manifest, VERSION};
use serde_json::{Map, Value, json};

use super::options;
use crate::catalogue::Entry;

const BUNDLE: &str =
    "The six core plugins in one install: limits, context, memory, guards and cheap models";
const AUTHOR: &str = "The Keel contributors";

/// `command` keeps a missing script from ending the shell with status 2, which would block the user.
const HOOK_COMMAND: &str = r#"command . "${CLAUDE_PLUGIN_ROOT}/scripts/hook.sh"; exit 1"#;
const HOOK_TIMEOUT_SECONDS: u32 = 20;

pub fn catalogue(plugins: &[Entry]) -> String {
    let listing = |(name, about)| json!({"name": name, "source": format!("./plugins/{name}"), "description": about});
    let plugins = plugins.iter().map(|plugin| (plugin.name(), plugin.manifest.description));
    pretty(&json!({
        "name": MARKETPLACE,
        "owner": {"name": AUTHOR},
        "description": "Fast native plugins for people who work in Claude Code all day",
        "plugins": std::iter::once((MARKETPLACE, BUNDLE)).chain(plugins).map(listing).collect::<Value>(),
    }))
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
    let mut manifest = identity(MARKETPLACE, BUNDLE, &["bundle", "usage", "memory", "guard"]);
    manifest["dependencies"] =
        plugins.iter().filter(|plugin| plugin.is_core).map(Entry::name).collect();
    pretty(&manifest)
}

pub fn plugin(plugin: &Entry) -> String {
    let mut manifest =
        identity(plugin.name(), plugin.manifest.description, plugin.manifest.keywords);
    manifest["userConfig"] = json!(options::user_config(&plugin.options));
    if let Some(keys) = plugin.mcp_keys {
        let mut variables = Map::new();
        for key in keys {
            let option = key.to_lowercase();
            let description = "Only for the MCP tool. The command reads the variable of this name, or its key file.";
            manifest["userConfig"][&option] = json!({"type": "string", "title": key, "description": description, "sensitive": true, "default": ""});
            variables
                .insert(format!("KEEL_SAVED_{key}"), format!("${{user_config.{option}}}").into());
        }
        let launcher = format!("${{CLAUDE_PLUGIN_ROOT}}/bin/{}", plugin.name());
        manifest["mcpServers"][plugin.name()] =
            json!({"command": "sh", "args": [launcher, "mcp"], "env": variables});
    }
    pretty(&manifest)
}

pub fn hooks(manifest: &Manifest) -> String {
    let mut events = Map::new();
    for registration in manifest.hooks {
        let handler = json!({"type": "command", "shell": "bash", "command": HOOK_COMMAND, "timeout": HOOK_TIMEOUT_SECONDS});
        let mut group = json!({"hooks": [handler]});
        if registration.is_async {
            group["hooks"][0]["async"] = true.into();
        }
        if let Some(matcher) = registration.matcher {
            group["matcher"] = matcher.into();
        }
        events.insert(format!("{:?}", registration.event), json!([group]));
    }
    let mut hooks = json!({"hooks": events});
    if manifest.has_mod {
        hooks["modules"] = json!(["./register.ts"]);
    }
    pretty(&hooks)
}

fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}
