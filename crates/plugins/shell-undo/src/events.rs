//! What the mod tells the binary, and what it gets back.

use std::path::PathBuf;

use anyhow::Result;
use host::mods::Reply;
use host::view::Tone;
use serde::Deserialize;
use ts_rs::TS;

use crate::Context;
use crate::history::History;
use crate::pane::{self, Dropped};
use crate::session::{self, Call, Memory, Session};

#[derive(Deserialize, TS)]
pub struct ModEvent {
    /// Where the session started.
    pub root: PathBuf,
    /// Where its shell, or that of the subagent, is now.
    pub cwd: PathBuf,
    action: Action,
}

/// The mod holds its binary open and may send an event twice, so each is safe to repeat.
#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
enum Action {
    /// The session has started, or the last snapshot had no time for some files.
    Refresh,
    /// A turn has ended.
    Review,
    /// A command is about to run. The reply's `result` is a ticket, unless it only reads.
    Before(Call),
    /// The command with this ticket has been moved to the background.
    Detached(String),
    /// The command with this ticket has ended. The reply's `result` is set if it is to be judged.
    After(String),
    /// Says whether the command with this ticket destroyed the only copy of something.
    Judge(String),
    /// An editing tool is about to write this file.
    Edit(PathBuf),
    /// The person has typed `/shell-undo` and these words.
    Slash(String),
    /// The person has pressed the button with this name.
    Press(String),
    /// The person has rewound the conversation.
    Rewound(Dropped),
    /// They want those commands undone too.
    UndoRewound(Dropped),
}

pub fn answer(context: &Context, event: &ModEvent, memory: &mut Memory) -> Result<Reply> {
    let mut session = Session { context, event, memory };
    match &event.action {
        Action::Refresh => session.refresh(),
        Action::Review => session.review(),
        Action::Before(call) => Ok(session.before(call)),
        Action::Detached(ticket) => session.detach(ticket),
        Action::After(ticket) => Ok(session.after(ticket)),
        Action::Judge(ticket) => session::judge(context, ticket),
        Action::Edit(path) => session.note_edit(path),
        Action::Slash(words) => {
            Ok(in_history(context, event, |history| pane::slash_command(context, history, words)))
        }
        Action::Press(button) => {
            Ok(in_history(context, event, |history| pane::press(context, history, button)))
        }
        Action::Rewound(dropped) => {
            Ok(in_history(context, event, |history| pane::offer_at_rewind(history, dropped)))
        }
        Action::UndoRewound(dropped) => Ok(in_history(context, event, |history| {
            pane::undo_at_rewind(context, history, dropped)
        })),
    }
}

/// The person is looking, so an error is shown to them and not only logged.
fn in_history(
    context: &Context,
    event: &ModEvent,
    work: impl FnOnce(&History) -> Result<Reply>,
) -> Reply {
    let outcome = match History::find(context, &event.root, &event.cwd) {
        Ok(Some(history)) => work(&history),
        Ok(None) => Ok(pane::showing(Tone::Inactive, pane::NO_HISTORY)),
        Err(error) => Err(error),
    };
    outcome.unwrap_or_else(|error| {
        pane::showing(Tone::Error, &base::text::plain(&format!("{error:#}")))
    })
}
