//! The list of plugins.

use std::path::PathBuf;

use anyhow::{Result, bail};
use harness::workspace;
use host::options::{Spec, specs};
use host::{Manifest, Plugin};

pub struct Entry {
    pub manifest: Manifest,
    pub options: Vec<Spec>,
    pub is_core: bool,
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
        Entry::of::<rotate::Rotate>(),
        Entry::of::<blast_radius::BlastRadius>(),
        Entry::of::<needs_you::NeedsYou>(),
    ]
}

/// The plugins with these names, or all of them if there are no names.
pub fn select(names: &[String]) -> Result<Vec<Entry>> {
    let all = all();
    let known: Vec<_> = all.iter().map(Entry::name).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!("there is no plugin named {unknown:?}; choose from {}", known.join(", "));
    }
    Ok(all
        .into_iter()
        .filter(|entry| names.is_empty() || names.iter().any(|name| name == entry.name()))
        .collect())
}
