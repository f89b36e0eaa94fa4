//! Undoes what any shell command did to a project's files and to git.
//!
//! A project's store has a baseline, which is every file as it was last seen. A snapshot before a
//! command brings it up to date. The snapshot after the command records how it differs, as a step.
//! Undoing a step puts back each thing that is still as the step left it.

mod commands;
mod disk;
mod events;
mod gc;
mod git;
mod history;
mod loss;
mod options;
mod pane;
mod project;
mod protect;
mod raw_path;
mod reach;
mod restore;
mod run;
mod scan;
mod session;
mod sqlite;
mod state;
mod step;
mod store;
mod tally;
mod ui;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use base::repository::git_version;
use base::text::counted;
use host::doctor::Check;
use host::hook::{Event, Registration};
use host::{Manifest, Plugin, Replaces, mods};
use regenerable::Regenerable;

use crate::commands::{Command, megabytes};
use crate::events::ModEvent;
use crate::options::Options;
pub use crate::project::Project;
pub use crate::reach::Reach;
use crate::session::Memory;
use crate::store::{Room, Shelf, bytes_under};

type Context = host::Context<ShellUndo>;

pub struct ShellUndo;

impl Plugin for ShellUndo {
    const MANIFEST: Manifest = Manifest {
        name: "shell-undo",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["undo", "rewind", "backup", "safety", "git"],
        hooks: &[Registration::on(Event::SessionStart)],
        shortcuts: &[],
    };
    const REPLACES: Replaces = Replaces::plugins(&["oops", "turnback"]);
    type Options = Options;
    type Command = Command;
    type ModEvent = ModEvent;
    type ModMemory = Memory;

    fn what_is_active(_: &Context) -> String {
        "/shell-undo takes back what a shell command did to your files".to_owned()
    }

    fn on_mod(context: &Context, event: &ModEvent, memory: &mut Memory) -> Result<mods::Reply> {
        events::answer(context, event, memory)
    }

    fn checks(context: &Context) -> Vec<Check> {
        vec![
            Check::new(
                "stores",
                check_stores(context),
                "Move that folder away. A new store is then made, without the old commands.",
            ),
            Check::new(
                "room",
                check_room(context),
                "Free some disk space, run `shell-undo gc`, or raise max_store_mb.",
            ),
            Check::new(
                "patterns",
                check_patterns(context),
                "Correct them with /plugin configure shell-undo.",
            ),
            Check::new("git", git_version(), "Install git 2.31 or later."),
        ]
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        commands::run(context, command)
    }
}

fn check_stores(context: &Context) -> Result<String> {
    let shelves = Shelf::all(&context.state);
    for shelf in &shelves {
        shelf.check()?;
    }
    let size = megabytes(bytes_under(context.state.path()));
    Ok(format!("{size} for {}", counted(shelves.len() as u64, "project")))
}

fn check_room(context: &Context) -> Result<String> {
    let left = Room::new(context.state.path(), context.options.max_store_bytes()).measure();
    ensure!(left > 0, "no more files can be saved");
    Ok(format!("{} more can be saved", megabytes(left)))
}

fn check_patterns(context: &Context) -> Result<String> {
    let invalid = Regenerable::invalid_patterns(&context.options.regenerable);
    ensure!(invalid.is_empty(), "regenerable has {}, which cannot be used", invalid.join(", "));
    Ok("usable".to_owned())
}
