//! What the mod's events do to a session's board.

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use base::json::Fields;
use base::text;
use host::mods::{Effect, Reply, Request};
use host::view::{Row, Tone};
use serde::{Deserialize, Serialize};

use crate::band::{self, Height, Press};
use crate::board::{self, Board, Item};
use crate::{Context, boards};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    session: String,
    cwd: PathBuf,
    /// Why a conversation has just begun.
    source: String,
    tool: Option<String>,
    pressed: Option<String>,
    copied: Option<String>,
    copy_failure: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    session: String,
    height: Height,
}

pub fn answer(context: &Context, request: &Request) -> Result<Reply> {
    let event: Event =
        serde_json::from_str(request.event).context("cannot read the mod's event")?;
    let (mut memory, mut reply) =
        (Memory::deserialize(&request.memory).unwrap_or_default(), Reply::default());
    let earlier_session = std::mem::replace(&mut memory.session, event.session.clone());
    let mut note =
        event.copied.as_ref().map(|copied| band::copy_note(copied, event.copy_failure.as_deref()));
    let press = event.pressed.as_deref().map(serde_json::from_str).transpose()?;
    let file = board::file_of(&event.session);
    // As the model wrote them, so any may be missing or of another type.
    let arguments = Fields::parse(request.event.as_bytes())?.object("arguments");

    let outcome = match (&event.tool, press) {
        (Some(tool), _) => {
            change(context, &event, |board| use_tool(context, tool, &arguments, board, &mut reply))
        }
        (_, Some(Press::Done(id))) => change(context, &event, |board| {
            let done = board
                .take(id)
                .map(|item| format!("The user marked this as done: {}", item.describe()));
            reply.effects.extend(done.map(Effect::Tell));
            Ok(())
        }),
        (_, Some(Press::Copy(id))) => {
            reply.effects.extend(
                boards(context)
                    .read::<Board>(&file)
                    .take(id)
                    .map(|item| Effect::Copy(item.to_copy())),
            );
            Ok(())
        }
        (_, Some(Press::Resize(height))) => {
            memory.height = height;
            Ok(())
        }
        _ if matches!(&*event.source, "clear" | "fork") && earlier_session != event.session => {
            carry_over(context, &earlier_session, &event)
        }
        _ => Ok(()),
    };
    if let Err(error) = outcome {
        reply = Reply::default();
        match event.tool {
            Some(_) => reply.denial = Some(format!("{error:#}")),
            None => note = Some(Row::prose([(Tone::Error, format!("needs-you: {error:#}"))])),
        }
    }
    if reply.effects.iter().any(|effect| matches!(effect, Effect::Notify(_)))
        && memory.height == Height::CountOnly
    {
        memory.height = Height::Usual;
    }
    reply.effects.retain(|effect| context.options.notify || !matches!(effect, Effect::Notify(_)));
    let view = band::draw(&boards(context).read(&file), memory.height, note);
    Ok(Reply { view, memory: serde_json::to_value(memory)?, ..reply })
}

fn change(
    context: &Context,
    event: &Event,
    work: impl FnOnce(&mut Board) -> Result<()>,
) -> Result<()> {
    let mut board = boards(context).edit::<Board>(&board::file_of(&event.session));
    if board.session.is_empty() {
        (board.session, board.project) = (event.session.clone(), event.cwd.clone());
    }
    work(&mut board)?;
    board.save()
}

fn use_tool(
    context: &Context,
    tool: &str,
    arguments: &Fields,
    board: &mut Board,
    reply: &mut Reply,
) -> Result<()> {
    reply.result = Some(match tool {
        "ask" => {
            let [text, command] = ["text", "command"].map(|name| arguments.text(name));
            let item = Item::new(
                arguments.get("kind"),
                &text.unwrap_or_default(),
                command.as_deref(),
                context.machine.now,
            )?;
            let notification = Effect::Notify(text::clip(&item.text, 200));
            let (id, is_new) = board.pin(item)?;
            reply.effects.extend(is_new.then_some(notification));
            match board.twin_of(id) {
                _ if !is_new => format!("Already pinned as #{id}."),
                Some(twin) => format!(
                    "Pinned as #{id}. #{twin} has the same command: resolve it if this replaces it."
                ),
                None => format!("Pinned as #{id}."),
            }
        }
        "resolve" => {
            let id = base::json::as_text(&arguments.get("id"));
            let Some(item) =
                id.trim().trim_start_matches('#').parse().ok().and_then(|id| board.take(id))
            else {
                let open: Vec<_> = board.items.iter().map(|item| item.id).collect();
                bail!("no open item has that id; the open ones are {open:?}");
            };
            format!("Resolved #{}.", item.id)
        }
        _ if board.items.is_empty() => "Nothing is open.".to_owned(),
        _ => board.describe(),
    });
    Ok(())
}

/// `/clear` and `/branch` start a new session, but the person still has these things to do.
fn carry_over(context: &Context, earlier_session: &str, event: &Event) -> Result<()> {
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
    if event.source == "clear" {
        std::fs::remove_file(boards(context).path().join(file))?;
    }
    Ok(())
}
