//! Recalls the right auto-memory note at the right moment, and keeps the notes true.

mod binds;
mod changes;
mod checks;
mod commands;
mod cues;
mod events;
mod hooks;
mod lint;
mod mentions;
mod model;
mod options;
mod rename;
mod rot;
mod search;
mod store;

use std::process::ExitCode;

use anyhow::Result;
use host::doctor::Check;
use host::hook::{self, Event, Registration};
use host::{Manifest, Plugin, Replaces, mods};

use crate::options::Options;

type Context = host::Context<Memory>;

pub struct Memory;

impl Plugin for Memory {
    const MANIFEST: Manifest = Manifest {
        name: "memory",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["memory", "recall", "notes", "lint"],
        hooks: &[
            Registration::on(Event::SessionStart),
            Registration::on(Event::UserPromptSubmit),
            Registration::matching(Event::PreToolUse, "ExitPlanMode"),
        ],
        shortcuts: &[("memcheck", "check")],
    };
    const REPLACES: Replaces =
        Replaces::hooks(&[(Event::UserPromptSubmit, "preflight"), (Event::SessionStart, "stale")]);
    type Options = Options;
    type Command = commands::Command;
    type ModEvent = events::ModEvent;
    type ModMemory = model::Pauses;

    fn what_is_active(context: &Context) -> String {
        let reminder = "the model is reminded of its saved notes when they apply";
        if context.options.use_model {
            return format!("{reminder}. Haiku helps to pick them");
        }
        reminder.to_owned()
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        hooks::answer(context, input)
    }

    fn on_mod(
        context: &Context,
        event: &Self::ModEvent,
        pauses: &mut Self::ModMemory,
    ) -> Result<mods::Reply> {
        events::answer(context, event, pauses)
    }

    fn checks(context: &Context) -> Vec<Check> {
        checks::all(context)
    }

    fn run(context: &Context, command: Self::Command) -> Result<ExitCode> {
        commands::run(context, command)
    }
}
