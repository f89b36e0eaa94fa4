//! The one shape that every plugin has.

use std::process::ExitCode;

use anyhow::{Result, bail};
use base::Machine;
use base::process::Deadline;
use base::state::StateDir;

use crate::doctor::Check;
use crate::options::{self, Options, Resolved, Saved, Source};
use crate::watchdog::{Overrun, TIME_TO_WORK};
use crate::{faults, hook, mods};

/// What the generator writes into the catalogue and the plugin's directory.
#[derive(Debug, Clone, Copy)]
pub struct Manifest {
    pub name: &'static str,
    pub description: &'static str,
    pub keywords: &'static [&'static str],
    pub hooks: &'static [hook::Registration],
    pub has_mod: bool,
    /// More commands for its `bin/`, each as `(name, the subcommand that it runs)`.
    pub shortcuts: &'static [(&'static str, &'static str)],
}

/// Other tools that do a plugin's work, which `doctor` looks for.
pub struct Replaces {
    /// Each is an event, and letters in the name of the script that is wired to it.
    pub hooks: &'static [(hook::Event, &'static str)],
    pub plugins: &'static [&'static str],
}

impl Replaces {
    pub const fn hooks(hooks: &'static [(hook::Event, &'static str)]) -> Self {
        Self { hooks, plugins: &[] }
    }

    pub const fn plugins(plugins: &'static [&'static str]) -> Self {
        Self { hooks: &[], plugins }
    }
}

pub trait Plugin: Sized {
    const MANIFEST: Manifest;
    /// Otherwise it is installed only by name.
    const IS_CORE: bool = true;
    /// A guard's hook and mod always answer within the time and memory that [`crate::watchdog`] allows.
    const IS_GUARD: bool = false;
    /// Set if `<name> mcp` is an MCP server. Each is a sensitive option, which it gets as `KEEL_SAVED_<key>`.
    const MCP_KEYS: Option<&'static [&'static str]> = None;
    const REPLACES: Replaces = Replaces::hooks(&[]);
    type Options: Options;
    /// The plugin's own subcommands.
    type Command: clap::Subcommand;

    /// Completes the first-run line "NAME is on: ...".
    fn what_is_active(context: &Context<Self>) -> String;

    fn on_hook(_context: &Context<Self>, _input: &hook::Input) -> Result<hook::Reply> {
        Ok(hook::Reply::default())
    }

    /// The answer to a tool call that `on_hook` could not judge. The fault is already in the log, so
    /// only a guard has more to say.
    fn on_fault(_context: &Context<Self>, _payload: &str, _cause: &str) -> hook::Reply {
        hook::Reply::default()
    }

    fn on_mod(_context: &Context<Self>, _request: &mods::Request) -> Result<mods::Reply> {
        Ok(mods::Reply::default())
    }

    /// A guard's answer when `on_hook` overruns. It runs on another thread, and must touch no disk.
    fn on_hook_overrun(
        _context: &Context<Self>,
        _input: &hook::Input,
        _overrun: Overrun,
    ) -> hook::Reply {
        hook::Reply::default()
    }

    /// The same for `on_mod`.
    fn on_mod_overrun(
        _context: &Context<Self>,
        _request: &mods::Request,
        overrun: Overrun,
    ) -> Result<mods::Reply> {
        bail!("{overrun}")
    }

    /// Tries what the plugin depends on, for `doctor`.
    fn checks(context: &Context<Self>) -> Vec<Check>;

    fn run(context: &Context<Self>, command: Self::Command) -> Result<ExitCode>;
}

/// Everything that a plugin knows before it reads its input.
pub struct Context<P: Plugin> {
    pub machine: Machine,
    pub options: P::Options,
    /// The plugin's own directory of state.
    pub state: StateDir,
    /// When a guard must stop working, and answer with what it has.
    pub deadline: Deadline,
    pub(crate) enabled: bool,
    pub(crate) sources: Vec<(String, Source)>,
    pub(crate) complaints: Vec<String>,
    stops_mod: bool,
}

impl<P: Plugin> Context<P> {
    pub fn new(machine: Machine, saved: Result<Saved>) -> Self {
        let Resolved { values, sources, mut complaints, stops_mod } =
            options::resolve(&machine, saved.as_ref().unwrap_or(&Saved::default()));
        complaints.extend(saved.err().map(|error| format!("{error:#}. Using the defaults.")));
        let state = StateDir::shared(&machine).child(P::MANIFEST.name);
        Self {
            machine,
            options: values.own,
            state,
            deadline: Deadline::after(TIME_TO_WORK),
            enabled: values.enabled,
            sources,
            complaints,
            stops_mod: stops_mod && P::MANIFEST.has_mod,
        }
    }

    /// For a command that a person or the model runs.
    pub fn for_command() -> Result<Self> {
        let machine = Machine::read()?;
        let saved = Saved::from_settings(&machine, P::MANIFEST.name);
        Ok(Self::new(machine, saved))
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Logs a failure for `doctor`, so that it costs only the part of the work that needed it.
    pub fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result
            .inspect_err(|error| {
                faults::record(&self.state, self.machine.now, &format!("{error:#}"))
            })
            .ok()
    }

    /// True the first time that a person is there to be told this.
    pub fn is_news(&self, notice: &str) -> bool {
        self.machine.is_attended() && self.state.child("told").claim(notice)
    }

    /// The first-run line and the bad settings that the person has not yet been told about.
    pub fn take_notices(&self) -> Vec<String> {
        if !self.machine.is_attended() {
            return Vec::new();
        }
        let name = P::MANIFEST.name;
        let greeting = self.is_news("first run").then(|| {
            format!(
                "{name} is on: {}. Change it with /plugin configure {name}.",
                P::what_is_active(self)
            )
        });
        // A mod that stays off is worth saying in every session.
        let complaints =
            self.complaints.iter().filter(|complaint| self.stops_mod || self.is_news(complaint));
        let stopped = self.stops_mod.then(|| {
            format!("Claude Code will not load {name}'s mod until you correct that: /plugin configure {name}")
        });
        greeting
            .into_iter()
            .chain(complaints.map(|complaint| format!("{name}: {complaint}")))
            .chain(stopped)
            .collect()
    }
}
