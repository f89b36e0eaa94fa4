//! Notes that carry work from one session into the next.

mod delivery;
mod document;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use base::path::resolve;
use base::repository::Repository;
use base::text;
use serde::{Deserialize, Serialize};

pub use self::delivery::{on_clear, on_session_start};
use self::document::Saved;
use crate::Context;

const MAX_NOTES_BYTES: usize = 1 << 20;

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
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Place {
    root: PathBuf,
    is_worktree: bool,
}

impl Place {
    fn of(dir: &Path, home: &Path) -> Self {
        // A home directory kept in git must not make one project of everything in it.
        if let Some(repository) = Repository::find(dir)
            && repository.top != resolve(home)
        {
            return Self { root: repository.top, is_worktree: true };
        }
        Self { root: resolve(dir), is_worktree: false }
    }
}

pub fn run(context: &Context, command: Command) -> Result<String> {
    let here = std::env::current_dir().context("cannot tell the current directory")?;
    let place = Place::of(&here, &context.machine.home);
    match command {
        Command::Save { json } => {
            let saved = save(context, place)?;
            Ok(if json { serde_json::to_string(&saved)? } else { confirmation(context, &saved) })
        }
        Command::List { json } => {
            let handoffs = document::list(context, &place);
            Ok(if json { serde_json::to_string_pretty(&handoffs)? } else { listing(&handoffs) })
        }
    }
}

/// Saves the notes on stdin, and offers them to later sessions.
fn save(context: &Context, place: Place) -> Result<Saved> {
    ensure!(
        !io::stdin().is_terminal(),
        "give the notes on stdin, as in: smartzone handoff save < notes.md"
    );
    let bytes = base::stdin::read()?;
    ensure!(
        bytes.len() <= MAX_NOTES_BYTES,
        "the notes are larger than the limit of 1 MiB; link to files instead of copying them"
    );
    let notes = text::decode(&bytes);
    ensure!(!notes.trim().is_empty(), "the notes on stdin are empty, so nothing was saved");

    let saved = document::save(context, &place, notes.trim())?;
    let path = saved.path.display();
    delivery::offer(context, place, &saved)
        .with_context(|| format!("saved {path}, but no session will be told of it"))?;
    Ok(saved)
}

fn confirmation(context: &Context, saved: &Saved) -> String {
    let next = match context.machine.session_id() {
        Some(_) => "Saved. After /clear, the new session loads it.",
        None => "Saved. For a day, new sessions here are told that it exists.",
    };
    format!("{next}\n{}", saved.path.display())
}

fn listing(handoffs: &[Saved]) -> String {
    if handoffs.is_empty() {
        return "No handoff has been saved here.".to_owned();
    }
    let lines: Vec<_> = handoffs.iter().map(|saved| shown(&saved.path)).collect();
    lines.join("\n")
}

/// Returns a path as text that is safe to print.
fn shown(path: &Path) -> String {
    text::plain(&path.to_string_lossy())
}
