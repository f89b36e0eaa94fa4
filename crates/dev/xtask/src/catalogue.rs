//! The list of plugins.

use std::path::PathBuf;

use anyhow::{Result, bail};
use harness::workspace;
use host::options::{Spec, specs};
use host::{Manifest, Plugin};

/// What the build tasks need to know about one plugin.
pub struct Entry {
    pub manifest: Manifest,
    pub options: Vec<Spec>,
    /// Whether the bundle installs it.
    pub is_core: bool,
    /// The API keys that its MCP server takes, or `None` if it has no server.
    pub mcp_keys: Option<&'static [&'static str]>,
    /// The text of its mod's `protocol.ts`.
    pub protocol: String,
}

impl Entry {
    fn of<P: Plugin>() -> Self {
        Self {
            manifest: P::MANIFEST,
            options: specs::<P::Options>(),
            mcp_keys: P::MCP_KEYS,
            is_core: P::IS_CORE,
            protocol: crate::generate::protocol::declarations::<P::ModEvent>(),
        }
    }

    pub fn name(&self) -> &'static str {
        self.manifest.name
    }

    pub fn dir(&self) -> PathBuf {
        workspace::root().join("plugins").join(self.name())
    }
}

pub fn all() -> Vec<Entry> {
    vec![
        Entry::of::<usage_band::UsageBand>(),
        Entry::of::<smartzone::Smartzone>(),
        Entry::of::<repo_guard::RepoGuard>(),
        Entry::of::<memory::Memory>(),
        Entry::of::<delegation::Delegation>(),
        Entry::of::<crunch::Crunch>(),
        Entry::of::<shell_undo::ShellUndo>(),
        Entry::of::<rotate::Rotate>(),
        Entry::of::<blast_radius::BlastRadius>(),
        Entry::of::<needs_you::NeedsYou>(),
        Entry::of::<secret_guard::SecretGuard>(),
        Entry::of::<pr_tracker::PrTracker>(),
    ]
}

/// Returns the plugins with these names, or all of them if there are no names.
pub fn select(names: &[String]) -> Result<Vec<Entry>> {
    let mut plugins = all();
    if names.is_empty() {
        return Ok(plugins);
    }
    let known: Vec<_> = plugins.iter().map(Entry::name).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!("there is no plugin named {unknown:?}; choose from {}", known.join(", "));
    }
    plugins.retain(|plugin| names.iter().any(|name| name == plugin.name()));
    Ok(plugins)
}
