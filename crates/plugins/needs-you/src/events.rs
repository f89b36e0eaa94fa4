//! What the mod's events do to a session's board.

use std::path::PathBuf;

use anyhow::{Result, bail};
use base::json::as_text;
use base::text;
use host::mods::{Effect, Reply};
use host::view::{Row, Tone};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::band::{self, Height, Press};
use crate::board::{self, Board, Item, Kind, Pinned};
use crate::{Context, boards};

const NOTIFICATION_COLUMNS: usize = 200;

/// Something that happened in one session.
#[derive(Deserialize, TS)]
pub struct ModEvent {
    session: String,
    cwd: PathBuf,
    action: Action,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
enum Action {
    /// The mod wants its band again.
    Refresh,
    /// A conversation has begun, for a reason such as `startup`, `clear` or `fork`.
    Begin { source: String },
    /// The model has called one of the mod's tools.
    UseTool {
        name: String,
        /// These are as the model wrote them, so any may be missing or of another type.
        #[ts(type = "unknown")]
        arguments: Value,
    },
    /// The person has pressed the button with this name.
    Press(String),
    /// The shell has tried to put text on the clipboard.
    Copied { text: String, failure: Option<String> },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// The session of the last event. `/clear` changes it.
    session: String,
    height: Height,
}

pub fn answer(context: &Context, event: &ModEvent, memory: &mut Memory) -> Reply {
    let mut note = None;
    if let Action::Copied { text, failure } = &event.action {
        note = Some(band::copy_note(text, failure.as_deref()));
    }
    let mut reply = Reply::default();
    match act(context, event, memory) {
        Ok(answer) => reply = answer,
        Err(error) if matches!(event.action, Action::UseTool { .. }) => {
            reply.denial = Some(format!("{error:#}"))
        }
        Err(error) => note = Some(Row::prose([(Tone::Error, format!("needs-you: {error:#}"))])),
    }
    let board = boards(context).read(&board::file_of(&event.session));
    reply.view = band::draw(&board, memory.height, note);
    reply
}

fn act(context: &Context, event: &ModEvent, memory: &mut Memory) -> Result<Reply> {
    let earlier_session = std::mem::replace(&mut memory.session, event.session.clone());
    match &event.action {
        Action::UseTool { name, arguments } => {
            change(context, event, |board| match name.as_str() {
                "ask" => pin(context, arguments, board, memory),
                "resolve" => resolve(arguments, board).map(with_result),
                _ if board.items.is_empty() => Ok(with_result("Nothing is open.".to_owned())),
                _ => Ok(with_result(board.describe())),
            })
        }
        Action::Press(button) => press(context, event, serde_json::from_str(button)?, memory),
        Action::Begin { source } if earlier_session != event.session => {
            carry_over(context, &earlier_session, event, source)?;
            Ok(Reply::default())
        }
        Action::Begin { .. } | Action::Refresh | Action::Copied { .. } => Ok(Reply::default()),
    }
}

fn with_result(result: String) -> Reply {
    Reply { result: Some(result), ..Reply::default() }
}

/// Runs `work` on the session's board under its lock, and saves the board.
fn change<T>(
    context: &Context,
    event: &ModEvent,
    work: impl FnOnce(&mut Board) -> Result<T>,
) -> Result<T> {
    let mut board = boards(context).edit::<Board>(&board::file_of(&event.session));
    if board.session.is_empty() {
        board.session.clone_from(&event.session);
        board.project.clone_from(&event.cwd);
    }
    let outcome = work(&mut board)?;
    board.save()?;
    Ok(outcome)
}

fn pin(
    context: &Context,
    arguments: &Value,
    board: &mut Board,
    memory: &mut Memory,
) -> Result<Reply> {
    let kind = Kind::deserialize(&arguments["kind"]).ok();
    let text = arguments["text"].as_str().unwrap_or_default();
    let item = Item::new(kind, text, arguments["command"].as_str(), context.machine.now)?;
    let notification = Effect::Notify(text::clip(&item.text, NOTIFICATION_COLUMNS));
    let id = match board.pin(item)? {
        Pinned::New(id) => id,
        Pinned::Already(id) => return Ok(with_result(format!("Already pinned as #{id}."))),
    };

    let mut result = format!("Pinned as #{id}.");
    if let Some(twin) = board.twin_of(id) {
        result += &format!(" #{twin} has the same command: resolve it if this replaces it.");
    }
    let mut reply = with_result(result);
    if context.options.notify {
        reply.effects.push(notification);
    }
    // A new item must be seen, even if the person has hidden the earlier ones.
    if memory.height == Height::CountOnly {
        memory.height = Height::Usual;
    }
    Ok(reply)
}

fn resolve(arguments: &Value, board: &mut Board) -> Result<String> {
    let id = as_text(&arguments["id"]).trim().trim_start_matches('#').parse();
    let Some(item) = id.ok().and_then(|id| board.take(id)) else {
        let open: Vec<_> = board.items.iter().map(|item| item.id).collect();
        bail!("no open item has that id; the open ones are {open:?}");
    };
    Ok(format!("Resolved #{}.", item.id))
}

fn press(context: &Context, event: &ModEvent, press: Press, memory: &mut Memory) -> Result<Reply> {
    let mut reply = Reply::default();
    match press {
        Press::Done(id) => {
            if let Some(item) = change(context, event, |board| Ok(board.take(id)))? {
                reply.effects.push(Effect::Tell(format!(
                    "The user marked this as done: {}",
                    item.describe()
                )));
            }
        }
        Press::Copy(id) => {
            let board: Board = boards(context).read(&board::file_of(&event.session));
            if let Some(item) = board.items.iter().find(|item| item.id == id) {
                reply.effects.push(Effect::Copy(item.to_copy()));
            }
        }
        Press::Resize(height) => memory.height = height,
    }
    Ok(reply)
}

/// `/clear` and `/branch` start a new session, but the person still has these things to do.
fn carry_over(
    context: &Context,
    earlier_session: &str,
    event: &ModEvent,
    source: &str,
) -> Result<()> {
    if source != "clear" && source != "fork" {
        return Ok(());
    }
    let file = board::file_of(earlier_session);
    let earlier: Board = boards(context).read(&file);
    if earlier.items.is_empty() {
        return Ok(());
    }
    change(context, event, |board| {
        *board = earlier;
        board.session.clone_from(&event.session);
        Ok(())
    })?;
    // After a fork, the earlier session can still be resumed, and keeps its own items.
    if source == "clear" {
        std::fs::remove_file(boards(context).path().join(file))?;
    }
    Ok(())
}
