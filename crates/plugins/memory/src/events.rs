//! What the mod reports, and the answers to it.

use std::path::PathBuf;

use anyhow::Result;
use host::mods::Reply;
use limits::ModUsage;
use serde::Deserialize;
use ts_rs::TS;

use crate::Context;
use crate::hooks::{Conversation, actions, edits};
use crate::model::{Helper, Outcome, Pauses, Ticket};
use crate::rot::Losses;

#[derive(Deserialize, TS)]
pub struct ModEvent {
    conversation: Conversation,
    happening: Happening,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
enum Happening {
    /// The mod has loaded.
    Loaded { is_interactive: bool },
    /// The person has sent a prompt.
    Prompt {
        text: String,
        #[ts(type = "Pick<import('claude-code').SessionUsage, 'rateLimits'>")]
        usage: ModUsage,
    },
    /// There is time to write cues.
    Idle {
        #[ts(type = "Pick<import('claude-code').SessionUsage, 'rateLimits'>")]
        usage: ModUsage,
    },
    /// A call to the model has ended.
    Answered {
        #[ts(type = "unknown")]
        ticket: Ticket,
        outcome: Outcome,
    },
    /// The agent runs this shell command.
    Command(String),
    /// The agent has edited this file.
    Edit(PathBuf),
    /// Claude Code has recalled notes by itself.
    OwnRecall,
    /// There is time to ask git what the notes name that is gone.
    Survey,
}

pub fn answer(context: &Context, event: &ModEvent, pauses: &mut Pauses) -> Result<Reply> {
    let ModEvent { conversation, happening } = event;
    let mut helper = Helper { context, conversation, pauses };
    let mut reply = Reply::default();
    let next = match happening {
        Happening::Prompt { text, usage } => helper.judge(text, usage)?,
        Happening::Idle { usage } => helper.write_cues(usage)?,
        Happening::Answered { ticket, outcome } => helper.take_in(ticket, outcome)?,
        Happening::Loaded { is_interactive } => {
            helper.start(*is_interactive);
            return Ok(reply);
        }
        Happening::Command(command) => {
            return Ok(Reply::advising(actions::on_command(context, conversation, command)?));
        }
        Happening::Edit(file) => {
            let file = conversation.cwd.join(file);
            return Ok(Reply::advising(edits::after_edit(context, conversation, &file)?));
        }
        Happening::OwnRecall => {
            Pauses::note_own_recall(context);
            return Ok(reply);
        }
        Happening::Survey => {
            let places = conversation.places(context);
            Losses::survey(context, &places.project, &places.read())?;
            return Ok(reply);
        }
    };
    reply.result = Some(serde_json::to_string(&next)?);
    Ok(reply)
}
