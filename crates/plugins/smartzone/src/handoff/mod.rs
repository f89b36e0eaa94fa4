//! Notes that carry work from one session into the next.

mod changes;
mod delivery;
mod document;
mod offer;
mod previous;
mod recovery;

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
/// Claude Code replaces hook context of over 10,000 UTF-16 units with a short preview.
const MAX_INLINE_UNITS: usize = 9_800;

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
    /// Print the handoff that is waiting here, with what has changed since, and mark it as taken
    PickUp,
    /// Stop telling new sessions of the handoffs that are waiting here
    Dismiss,
    /// Save and print a handoff made from a transcript's prompts, edited files and open tasks
    Recover {
        /// A session's .jsonl file [default: the previous session's]
        transcript: Option<PathBuf>,
    },
}

/// What comes of a request for a handoff.
pub struct Answer {
    pub for_person: String,
    pub for_model: Option<String>,
}

impl Answer {
    fn saying(line: &str) -> Self {
        Self { for_person: line.to_owned(), for_model: None }
    }

    fn printed(self) -> String {
        match self.for_model {
            Some(briefing) => {
                text::for_screen(&format!("{}\n\n{briefing}", self.for_person), &io::stdout())
            }
            None => self.for_person,
        }
    }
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
    match command {
        Command::Save { json } => {
            let saved = save(context, current_place(context)?)?;
            Ok(if json { serde_json::to_string(&saved)? } else { confirmation(context, &saved) })
        }
        Command::List { json } => {
            let handoffs = document::list(context, &current_place(context)?);
            Ok(if json { serde_json::to_string_pretty(&handoffs)? } else { listing(&handoffs) })
        }
        Command::PickUp => Ok(pick_up(context)?.printed()),
        Command::Dismiss => Ok(dismiss(context)?.printed()),
        Command::Recover { transcript } => Ok(recover(context, transcript)?.printed()),
    }
}

pub fn pick_up(context: &Context) -> Result<Answer> {
    delivery::pick_up(context, &current_place(context)?)
}

pub fn dismiss(context: &Context) -> Result<Answer> {
    delivery::dismiss(context, &current_place(context)?)
}

pub fn recover(context: &Context, transcript: Option<PathBuf>) -> Result<Answer> {
    recovery::recover(context, &current_dir()?, transcript)
}

fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the current directory")
}

fn current_place(context: &Context) -> Result<Place> {
    Ok(Place::of(&current_dir()?, &context.machine.home))
}

fn process_id(context: &Context) -> Option<String> {
    context.machine.variable("CLAUDE_PID").map(str::to_owned)
}

/// Returns what the model is told, with as many whole lines of the handoff as fit.
fn briefing(preface: &str, markdown: &str) -> String {
    let mut briefing = format!(
        "[smart-zone] {preface}\nPick it up when the user asks to continue, and check it against \
         the working tree first.\n\n"
    );
    let mut units = briefing.encode_utf16().count();
    for line in markdown.split_inclusive('\n') {
        units += line.encode_utf16().count();
        if units > MAX_INLINE_UNITS {
            briefing += "\n[Cut short here. Read the rest from the file before you go on.]";
            break;
        }
        briefing += line;
    }
    briefing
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
    if place.is_worktree {
        context.tolerate(changes::record_baseline(context, &place.root, &saved.path));
    }
    let path = saved.path.display();
    offer::add(context, place, &saved)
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
