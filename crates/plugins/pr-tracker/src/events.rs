//! What the mod's events do, and what is shown afterwards.

use std::path::PathBuf;

use anyhow::Result;
use base::text;
use host::mods::{Effect, Reply};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::band::{self, Press};
use crate::gh::Failure;
use crate::tool_use::ToolUse;
use crate::watchlist::{self, Followed};
use crate::{Context, command, draft, poll};

const NOTIFICATION_COLUMNS: usize = 200;
const LOOK_WHILE_READING: SignedDuration = SignedDuration::from_millis(500);
/// Another session may have read a pull request before it was due.
const LONGEST_BETWEEN_LOOKS: SignedDuration = SignedDuration::from_secs(20);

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
    /// A tool has been used in a way that may concern a pull request.
    Used(ToolUse),
    /// The person has typed `/pr-tracker`, and these words after it.
    Command(String),
    /// The person has pressed the button with this name.
    Press(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// The session of the last event. `/clear` changes it.
    session: String,
    /// The troubles that the person has been told about.
    told: Vec<String>,
}

impl Memory {
    fn say_once(&mut self, reply: &mut Reply, trouble: String) {
        if !self.told.contains(&trouble) {
            reply.effects.push(Effect::Log(trouble.clone()));
            self.told.push(trouble);
        }
    }
}

pub fn answer(context: &Context, event: &ModEvent, memory: &mut Memory) -> Reply {
    let mut reply = Reply::default();
    if let Err(error) = act(context, event, memory, &mut reply) {
        let cause = text::plain(&format!("{error:#}"));
        match event.action {
            Action::Command(_) => reply.result = Some(cause),
            _ => reply.effects.push(Effect::Log(cause)),
        }
    }
    let mut followed = watchlist::current(context, &event.session);
    // Under `claude -p` a pull request joins, for a later resume, but nobody would see a reading.
    if context.machine.is_attended() {
        for one in &mut followed {
            attend(context, one, memory, &mut reply);
        }
        reply.refresh_after_ms = next_look_ms(&followed, context.machine.now);
    }
    reply.view = band::draw(&followed, context.machine.now);
    reply
}

fn act(context: &Context, event: &ModEvent, memory: &mut Memory, reply: &mut Reply) -> Result<()> {
    let ModEvent { session, cwd, action } = event;
    let earlier_session = std::mem::replace(&mut memory.session, session.clone());
    match action {
        // These start a new session, but the person's pull requests are still open.
        Action::Begin { source } if source == "clear" || source == "fork" => {
            for address in watchlist::read(context, &earlier_session).addresses.iter().rev() {
                watchlist::change(context, session, |list| list.add(address))?;
            }
        }
        Action::Begin { .. } | Action::Refresh => {}
        Action::Used(call) => {
            let deeds = call.deeds(&context.machine, cwd, context.deadline);
            for address in &deeds.opened {
                watchlist::change(context, session, |list| list.add(address))?;
            }
            if deeds.may_have_changed {
                watchlist::hasten_all(context, session)?;
            }
        }
        Action::Command(words) => reply.result = Some(command::run(context, session, cwd, words)?),
        Action::Press(button) => match serde_json::from_str(button)? {
            Press::Dismiss(address) => watchlist::dismiss(context, session, &[address])?,
            Press::Draft(address) => {
                let pull = poll::read(context, &address).pull;
                reply.effects.extend(pull.map(|pull| Effect::Fill(draft::of(&address, &pull))));
            }
        },
    }
    Ok(())
}

fn attend(context: &Context, followed: &mut Followed, memory: &mut Memory, reply: &mut Reply) {
    let Followed { address, poll } = followed;
    match poll::attend(context, address, poll) {
        Ok(changes) if changes.is_empty() || !context.options.notify => {}
        Ok(changes) => {
            let news = format!("{address}: {}", changes.join("; "));
            reply.effects.push(Effect::Notify(text::excerpt(&news, NOTIFICATION_COLUMNS)));
        }
        Err(error) => memory.say_once(reply, text::plain(&format!("{error:#}"))),
    }
    match &poll.failure {
        Some(failure @ Failure::Other(_)) => {
            memory.say_once(reply, format!("{address}: {}", failure.explain()));
        }
        Some(failure) => memory.say_once(reply, failure.explain()),
        None => {}
    }
}

fn next_look_ms(followed: &[Followed], now: Timestamp) -> Option<u32> {
    let wait = |one: &Followed| match one.poll.time_until_due(now) {
        None => LOOK_WHILE_READING,
        Some(left) if left.is_positive() => left.min(LONGEST_BETWEEN_LOOKS),
        // The reading could not be started, and trying again at once would not help.
        Some(_) => LONGEST_BETWEEN_LOOKS,
    };
    let soonest = followed.iter().map(wait).min()?;
    u32::try_from(soonest.as_millis() + 1).ok()
}
