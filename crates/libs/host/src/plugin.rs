//! The one shape that every plugin has.

use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ts_rs::TS;

use crate::doctor::Check;
use crate::options::Options;
use crate::watchdog::Overrun;
use crate::{Context, hook, mods};

/// What the generator writes into the catalogue and the plugin's directory.
#[derive(Debug, Clone, Copy)]
pub struct Manifest {
    /// The name of the plugin, of its crate and of its binary.
    pub name: &'static str,
    /// One line for the catalogue and for `--help`.
    pub description: &'static str,
    /// Words to find it by in the catalogue.
    pub keywords: &'static [&'static str],
    /// Its command hooks.
    pub hooks: &'static [hook::Registration],
    /// More commands for its `bin/`, each as its name and the subcommand that it runs.
    pub shortcuts: &'static [(&'static str, &'static str)],
}

/// Other tools that do a plugin's work, which `doctor` looks for.
pub struct Replaces {
    /// Each is an event, and letters in the name of the script that is wired to it.
    pub hooks: &'static [(hook::Event, &'static str)],
    /// The names of other marketplaces' plugins.
    pub plugins: &'static [&'static str],
}

impl Replaces {
    /// It replaces only hooks that are wired by hand.
    pub const fn hooks(hooks: &'static [(hook::Event, &'static str)]) -> Self {
        Self { hooks, plugins: &[] }
    }

    /// It replaces only plugins.
    pub const fn plugins(plugins: &'static [&'static str]) -> Self {
        Self { hooks: &[], plugins }
    }
}

/// A plugin. [`crate::main`] calls one of these functions for each way of starting its binary.
pub trait Plugin: Sized {
    /// How it is listed and wired.
    const MANIFEST: Manifest;
    /// Whether it is in the bundle. Otherwise it is installed only by name.
    const IS_CORE: bool = true;
    /// A guard's hook and mod always answer within the time and memory of [`crate::watchdog`].
    const IS_GUARD: bool = false;
    /// It is set if `<name> mcp` is an MCP server. Each key is a sensitive option, which the
    /// server gets as `KEEL_SAVED_<key>`.
    const MCP_KEYS: Option<&'static [&'static str]> = None;
    /// What would do the same work twice if it stayed installed.
    const REPLACES: Replaces = Replaces::hooks(&[]);

    /// Its options, with their defaults and descriptions.
    type Options: Options;
    /// Its own subcommands.
    type Command: clap::Subcommand;
    /// What its mod sends, or [`mods::OnlyLoaded`]. The mod's TypeScript type is generated from this.
    type ModEvent: DeserializeOwned + TS + Sync + 'static;
    /// What its mod keeps for it from one event to the next, which spares a file.
    type ModMemory: Default + Serialize + DeserializeOwned;

    /// Completes the first-run line "NAME is on: ...".
    fn what_is_active(context: &Context<Self>) -> String;

    /// A plugin that has nothing to work with yet is not announced.
    fn is_set_up(_context: &Context<Self>) -> bool {
        true
    }

    /// Answers a command hook.
    fn on_hook(_context: &Context<Self>, _input: &hook::Input) -> Result<hook::Reply> {
        Ok(hook::Reply::default())
    }

    /// Answers a hook whose payload could not be read, or for which `on_hook` failed or panicked.
    /// The fault is already in the log, so only a guard has more to say.
    fn on_fault(_context: &Context<Self>, _fault: &hook::Fault) -> hook::Reply {
        hook::Reply::default()
    }

    /// Answers for a guard whose `on_hook` overruns. It runs on another thread, and must touch no
    /// disk.
    fn on_hook_overrun(
        _context: &Context<Self>,
        _input: &hook::Input,
        _overrun: Overrun,
    ) -> hook::Reply {
        hook::Reply::default()
    }

    /// Answers an event of its mod.
    fn on_mod(
        _context: &Context<Self>,
        _event: &Self::ModEvent,
        _memory: &mut Self::ModMemory,
    ) -> Result<mods::Reply> {
        Ok(mods::Reply::default())
    }

    /// Answers for a guard whose `on_mod` overruns. It must touch no disk either.
    fn on_mod_overrun(
        _context: &Context<Self>,
        _event: &Self::ModEvent,
        _memory: &mut Self::ModMemory,
        overrun: Overrun,
    ) -> Result<mods::Reply> {
        bail!("{overrun}")
    }

    /// Tries what the plugin depends on, for `doctor`.
    fn checks(context: &Context<Self>) -> Vec<Check>;

    /// Runs one of its own subcommands.
    fn run(context: &Context<Self>, command: Self::Command) -> Result<ExitCode>;
}
