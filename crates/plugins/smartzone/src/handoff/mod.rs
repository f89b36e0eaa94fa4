//! Notes that carry work from one session into the next.

mod delivery;
mod document;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use base::path::resolve;
use base::repository::Repository;
use base::text;
use serde::Serialize;

pub use delivery::{on_clear, on_session_start};

use crate::Context;

const NOTES_LIMIT: usize = 1 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Save the Markdown on stdin, with this worktree's git facts, and print where
    ///
    /// The first line names the handoff. When the session that ran this is cleared, the new
    /// session loads it.
    Save {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List this worktree's handoffs, newest first
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

/// Where work happens: a git worktree, or a plain folder.
#[derive(Debug, Clone, PartialEq, Serialize, serde::Deserialize)]
struct Place {
    root: PathBuf,
    is_worktree: bool,
}

impl Place {
    fn of(dir: &Path, home: &Path) -> Self {
        // A home directory kept in git must not make one project of everything in it.
        let worktree = Repository::find(dir)
            .map(|repository| repository.top)
            .filter(|top| *top != resolve(home));
        Self { is_worktree: worktree.is_some(), root: worktree.unwrap_or_else(|| resolve(dir)) }
    }
}

pub fn run(context: &Context, command: Command) -> Result<String> {
    let here = std::env::current_dir().context("cannot tell the current directory")?;
    let place = Place::of(&here, &context.machine.home);
    match command {
        Command::Save { json } => save(context, place, json),
        Command::List { json: true } => {
            Ok(serde_json::to_string_pretty(&document::list(context, &place))?)
        }
        Command::List { json: false } => {
            let lines: Vec<_> = document::list(context, &place)
                .iter()
                .map(|saved| text::plain(&saved.path.to_string_lossy()))
                .collect();
            Ok(if lines.is_empty() {
                "No handoff has been saved here.".to_owned()
            } else {
                lines.join("\n")
            })
        }
    }
}

fn save(context: &Context, place: Place, as_json: bool) -> Result<String> {
    ensure!(
        !io::stdin().is_terminal(),
        "give the notes on stdin, as in: smartzone handoff save < notes.md"
    );
    let bytes = base::stdin::read()?;
    ensure!(
        bytes.len() <= NOTES_LIMIT,
        "the notes are larger than the limit of 1 MiB; link to files instead of copying them"
    );
    let notes = text::decode(&bytes);
    ensure!(!notes.trim().is_empty(), "the notes on stdin are empty, so nothing was saved");

    let saved = document::save(context, &place, notes.trim())?;
    let path = saved.path.display();
    delivery::offer(context, place, &saved)
        .with_context(|| format!("saved {path}, but no session will be told of it"))?;
    let next = match context.machine.session_id() {
        Some(_) => "Saved. After /clear, the new session loads it.",
        None => "Saved. For a day, new sessions here are told that it exists.",
    };
    Ok(if as_json { serde_json::to_string(&saved)? } else { format!("{next}\n{path}") })
}
