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

/// The boards with open items, the latest last, and the files that are not readable as boards.
fn waiting(context: &Context) -> (Vec<Board>, Vec<String>) {
    let (folder, mut open, mut unreadable) = (boards(context), Vec::new(), Vec::new());
    for entry in fs::read_dir(folder.path()).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        match (name.contains(".json") && !name.ends_with(".lock"))
            .then(|| folder.read::<Board>(&name))
        {
            Some(board) if board.session.is_empty() => {
                unreadable.push(entry.path().display().to_string())
            }
            board => open.extend(board.filter(|board| !board.items.is_empty())),
        }
    }
    open.sort_by_key(|board| board.items.last().map(|item| item.asked_at));
    (open, unreadable)
}

impl Plugin for NeedsYou {
    const MANIFEST: Manifest = Manifest {
        name: "needs-you",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["questions", "todo", "notifications", "clipboard"],
        hooks: &[Registration::on(Event::SessionStart)],
        has_mod: true,
        shortcuts: &[],
    };
    const IS_CORE: bool = false;
    const REPLACES: Replaces = Replaces::plugins(&["needs-you"]);
    type Options = Options;
    type Command = Command;

    fn what_is_active(_: &Context) -> String {
        "the model can pin questions and commands for you above the prompt".to_owned()
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        if input.event != Event::SessionStart {
            return Ok(hook::Reply::default());
        }
        boards(context).sweep(context.machine.now);
        // A summary may leave the ids out.
        let board = (input.cause == "compact")
            .then(|| boards(context).read::<Board>(&board::file_of(&input.session_id)));
        let open = board.filter(|board| !board.items.is_empty());
        let for_model = open.map(|board| {
            format!("Still pinned for the user with needs-you:\n{}", board.describe())
        });
        Ok(hook::Reply { for_model, ..hook::Reply::default() })
    }

    fn on_mod(context: &Context, request: &mods::Request) -> Result<mods::Reply> {
        events::answer(context, request)
    }

    fn checks(context: &Context) -> Vec<Check> {
        let (open, unreadable) = waiting(context);
        let items = || {
            ensure!(unreadable.is_empty(), "cannot read {}", unreadable.join(", "));
            Ok(format!("{} waiting", text::counted(open.len() as u64, "session")))
        };
        vec![Check::new(
            "items",
            items(),
            "Update the plugin, or take what you need from that file and delete it.",
        )]
    }

    fn run(context: &Context, Command::List { json }: Command) -> Result<ExitCode> {
        let (open, unreadable) = waiting(context);
        if json {
            let sessions = open
                .iter()
                .map(|board| json!({"session": board.session, "project": board.project, "items": board.items}));
            writeln!(io::stdout(), "{:#}", json!({"sessions": Vec::from_iter(sessions)}))?;
        } else {
            write!(
                anstream::stdout(),
                "{}",
                band::listing(&open, context.machine.now).draw(usize::MAX, true)
            )?;
        }
        ensure!(unreadable.is_empty(), "cannot read {}", unreadable.join(", "));
        Ok(ExitCode::SUCCESS)
    }
}
