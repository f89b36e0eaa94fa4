//! What a plugin knows before it reads its input.

use anyhow::Result;
use base::Machine;
use base::process::Deadline;
use base::state::StateDir;

use crate::options::{self, Resolved, Saved, Source};
use crate::watchdog::TIME_TO_WORK;
use crate::{Plugin, faults, welcome};

/// The machine, the options and the state of one plugin, for one call.
pub struct Context<P: Plugin> {
    /// The environment, the clock and the home directory.
    pub machine: Machine,
    /// The options in force.
    pub options: P::Options,
    /// The plugin's own directory of state.
    pub state: StateDir,
    /// When a guard must stop working, and answer with what it has.
    pub deadline: Deadline,
    /// The process stays open for a mod's later events, so it may keep things in memory for them.
    pub is_held: bool,
    pub(crate) enabled: bool,
    pub(crate) sources: Vec<(String, Source)>,
    pub(crate) complaints: Vec<String>,
    /// A saved option is so wrong that Claude Code will not load the plugin's mod.
    stops_mod: bool,
}

impl<P: Plugin> Context<P> {
    /// If the saved options could not be read, the defaults are used and the person is told.
    pub fn new(machine: Machine, saved: Result<Saved>) -> Self {
        let Resolved { values, sources, mut complaints, stops_mod } =
            options::resolve(&machine, saved.as_ref().unwrap_or(&Saved::default()));
        if let Err(error) = saved {
            complaints.push(format!("{error:#}. Using the defaults."));
        }
        Self {
            state: StateDir::shared(&machine).child(P::MANIFEST.name),
            machine,
            options: values.own,
            deadline: Deadline::after(TIME_TO_WORK),
            is_held: false,
            enabled: values.enabled,
            sources,
            complaints,
            stops_mod,
        }
    }

    /// The context of a command that a person or the model runs.
    pub fn for_command() -> Result<Self> {
        let machine = Machine::read()?;
        let saved = Saved::from_settings(&machine, P::MANIFEST.name);
        Ok(Self::new(machine, saved))
    }

    /// Whether the option `enabled` is on.
    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Logs a failure for `doctor`, so that it costs only the part of the work that needed it.
    pub fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            faults::record(&self.state, self.machine.now, &format!("{error:#}"));
        }
        result.ok()
    }

    /// Returns true the first time that a person is there to be told this.
    pub fn is_news(&self, notice: &str) -> bool {
        self.machine.is_attended() && self.state.child("told").claim(notice)
    }

    /// The welcome and the bad settings that the person has not yet been told about.
    pub fn take_notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        if !self.machine.is_attended() {
            return notices;
        }
        notices.extend(welcome::take(self));
        // A mod that stays off is worth saying in every session.
        notices.extend(self.take_complaints(self.stops_mod));
        notices
    }

    /// The bad settings that are news, or with `repeats` all of them.
    pub(crate) fn take_complaints(&self, repeats: bool) -> Vec<String> {
        let name = P::MANIFEST.name;
        let mut notices = Vec::new();
        for complaint in &self.complaints {
            if self.is_news(complaint) || repeats {
                notices.push(format!("{name}: {complaint}"));
            }
        }
        if self.stops_mod && !notices.is_empty() {
            notices.push(format!(
                "Claude Code will not load {name}'s mod until you correct that: \
                 /plugin configure {name}"
            ));
        }
        notices
    }
}
