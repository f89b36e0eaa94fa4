//! Keeps what the model needs from the person in sight.

mod band;
mod board;
mod events;

use std::fs;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use base::state::StateDir;
use base::text;
use host::doctor::Check;
use host::hook::{self, Event, Registration};
use host::{Manifest, Plugin, Replaces, mods};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::board::Board;
use crate::events::{Memory, ModEvent};

type Context = host::Context<NeedsYou>;

pub struct NeedsYou;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Notify
    /// Raise a notification for each new item.
    pub notify: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { notify: true }
    }
}

impl host::options::Options for Options {}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what every session is waiting for
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

fn boards(context: &Context) -> StateDir {
    context.state.child("sessions")
}

/// What all sessions are waiting for.
#[derive(Default)]
struct Waiting {
    /// The boards with open items, the latest last.
    boards: Vec<Board>,
    unreadable_files: Vec<String>,
}

impl Waiting {
    fn read(context: &Context) -> Self {
        let folder = boards(context);
        let mut waiting = Self::default();
        for entry in fs::read_dir(folder.path()).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !name.contains(".json") || name.ends_with(".lock") {
                continue;
            }
            // A file that cannot be read comes back as an empty board.
            let board: Board = folder.read(&name);
            if board.session.is_empty() {
                waiting.unreadable_files.push(entry.path().display().to_string());
            } else if !board.items.is_empty() {
                waiting.boards.push(board);
            }
        }
        waiting.boards.sort_by_key(|board| board.items.last().map(|item| item.asked_at));
        waiting
    }

    fn ensure_all_were_read(&self) -> Result<()> {
        ensure!(
            self.unreadable_files.is_empty(),
            "cannot read {}",
            self.unreadable_files.join(", ")
        );
        Ok(())
    }
}

impl Plugin for NeedsYou {
    const MANIFEST: Manifest = Manifest {
        name: "needs-you",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["questions", "todo", "notifications", "clipboard"],
        hooks: &[Registration::on(Event::SessionStart)],
        shortcuts: &[],
    };
    const IS_CORE: bool = false;
    const REPLACES: Replaces = Replaces::plugins(&["needs-you"]);
    type Options = Options;
    type Command = Command;
    type ModEvent = ModEvent;
    type ModMemory = Memory;

    fn what_is_active(_: &Context) -> String {
        "the model can pin questions and commands for you above the prompt".to_owned()
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        if input.event != Event::SessionStart {
            return Ok(hook::Reply::default());
        }
        boards(context).sweep(context.machine.now);
        let mut reply = hook::Reply::default();
        // A summary may leave the ids out.
        if input.cause == "compact" {
            let board: Board = boards(context).read(&board::file_of(&input.session_id));
            if !board.items.is_empty() {
                let items = board.describe();
                reply.for_model =
                    Some(format!("Still pinned for the user with needs-you:\n{items}"));
            }
        }
        Ok(reply)
    }

    fn on_mod(context: &Context, event: &ModEvent, memory: &mut Memory) -> Result<mods::Reply> {
        Ok(events::answer(context, event, memory))
    }

    fn checks(context: &Context) -> Vec<Check> {
        let waiting = Waiting::read(context);
        let sessions = text::counted(waiting.boards.len() as u64, "session");
        let outcome = waiting.ensure_all_were_read().map(|()| format!("{sessions} waiting"));
        let fix = "Update the plugin, or take what you need from that file and delete it.";
        vec![Check::new("items", outcome, fix)]
    }

    fn run(context: &Context, Command::List { json }: Command) -> Result<ExitCode> {
        let waiting = Waiting::read(context);
        if json {
            let mut sessions = Vec::new();
            for Board { session, project, items, .. } in &waiting.boards {
                sessions.push(json!({"session": session, "project": project, "items": items}));
            }
            writeln!(io::stdout(), "{:#}", json!({"sessions": sessions}))?;
        } else {
            let listing = band::listing(&waiting.boards, context.machine.now);
            write!(anstream::stdout(), "{}", listing.draw(usize::MAX, true))?;
        }
        waiting.ensure_all_were_read()?;
        Ok(ExitCode::SUCCESS)
    }
}
