//! Who gets a handoff. The successor of the session that wrote it loads it, once. Other sessions
//! only hear that it exists.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use base::state::StateFile;
use base::{file, text};
use host::hook::{Input, Reply};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::document::Saved;
use super::{Place, shown};
use crate::Context;

const FILE: &str = "offers.json";
/// How long new sessions are told of a handoff.
const MENTION_FOR: SignedDuration = SignedDuration::from_hours(24);
/// How long a handoff waits for its writer to be cleared.
const WAIT_FOR_CLEAR: SignedDuration = SignedDuration::from_hours(30 * 24);
/// The new session starts straight after the old one ends.
const SUCCESSION_TIME: SignedDuration = SignedDuration::from_secs(60);
const MAX_OFFERS: usize = 100;
const MAX_MENTIONS: usize = 3;
/// The limit leaves room for the largest notes and the facts that are added to them.
const MAX_HANDOFF_BYTES: u64 = 2 << 20;
/// Claude Code replaces hook context of over 10,000 UTF-16 units with a short preview.
const MAX_INLINE_UNITS: usize = 9_000;

/// The offers, newest first.
#[derive(Default, Serialize, Deserialize)]
struct Offers(Vec<Offer>);

impl StateFile for Offers {
    const VERSION: u32 = 1;
}

/// A saved handoff, and how far it has come on its way to a new session.
#[derive(Serialize, Deserialize)]
struct Offer {
    path: PathBuf,
    title: String,
    place: Place,
    written_at: Timestamp,
    /// The session that saved the handoff, or `None` if it was saved outside Claude Code.
    writer: Option<String>,
    stage: Stage,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    /// The writer has not been cleared yet.
    Waiting,
    /// The writer was cleared. `/clear` gives the session a new id, so only the process links it
    /// to its successor.
    Cleared { process: Option<String>, at: Timestamp },
    /// The session with this id has been given the handoff.
    Loaded { by: String },
}

fn process_id(context: &Context) -> Option<String> {
    context.machine.variable("CLAUDE_PID").map(str::to_owned)
}

pub(super) fn offer(context: &Context, place: Place, saved: &Saved) -> Result<()> {
    let writer = context.machine.session_id().map(str::to_owned);
    let mut offers = context.state.edit::<Offers>(FILE);
    offers.0.retain(|offer| {
        let is_superseded = writer.is_some() && offer.writer == writer && offer.place == place;
        let lifetime = if offer.stage == Stage::Waiting { WAIT_FOR_CLEAR } else { MENTION_FOR };
        !is_superseded && offer.age(context) < lifetime
    });
    let offer = Offer {
        path: saved.path.clone(),
        title: saved.title.clone(),
        place,
        written_at: context.machine.now,
        writer,
        stage: Stage::Waiting,
    };
    offers.0.insert(0, offer);
    offers.0.truncate(MAX_OFFERS);
    offers.save()
}

pub fn on_clear(context: &Context, input: &Input) -> Result<()> {
    let mut offers = context.state.edit::<Offers>(FILE);
    for offer in &mut offers.0 {
        if offer.stage == Stage::Waiting && offer.was_written_by(&input.session_id) {
            offer.stage = Stage::Cleared { process: process_id(context), at: context.machine.now };
        }
    }
    offers.save()
}

pub fn on_session_start(context: &Context, input: &Input) -> Result<Reply> {
    let Offers(offers) = context.state.read(FILE);
    if offers.is_empty() {
        return Ok(Reply::default());
    }
    let here = Place::of(&input.cwd, &context.machine.home);
    if input.cause == "clear" && offers.iter().any(|offer| offer.was_just_cleared(context)) {
        return load(context, input, &here);
    }
    Ok(mention(context, input, &offers, &here))
}

impl Offer {
    fn age(&self, context: &Context) -> SignedDuration {
        context.machine.now.duration_since(self.written_at)
    }

    fn was_written_by(&self, session: &str) -> bool {
        self.writer.as_deref() == Some(session)
    }

    fn was_just_cleared(&self, context: &Context) -> bool {
        let Stage::Cleared { process, at } = &self.stage else { return false };
        *process == process_id(context) && context.machine.now.duration_since(*at) < SUCCESSION_TIME
    }

    fn may_load_in(&self, here: &Place) -> bool {
        // Outside git there is no root to find, and the model may have moved into a subfolder.
        let is_in_subfolder = !self.place.is_worktree && self.place.root.starts_with(&here.root);
        self.place == *here || is_in_subfolder
    }

    fn is_news_to(&self, context: &Context, session: &str, here: &Place) -> bool {
        let has_loaded_it = matches!(&self.stage, Stage::Loaded { by } if by == session);
        if has_loaded_it || self.was_written_by(session) {
            return false;
        }
        self.place == *here && self.age(context) < MENTION_FOR && self.path.exists()
    }
}

/// Gives the model the newest handoff of the cleared session that belongs here. The person is told
/// where any others are.
fn load(context: &Context, input: &Input, here: &Place) -> Result<Reply> {
    let mut offers = context.state.edit::<Offers>(FILE);
    let mut reply = Reply::default();
    for offer in offers.0.iter_mut().filter(|offer| offer.was_just_cleared(context)) {
        let title = &offer.title;
        let path = shown(&offer.path);
        if !offer.may_load_in(here) || reply.for_model.is_some() {
            offer.stage = Stage::Waiting;
            let root = shown(&offer.place.root);
            reply.for_person.push(format!(
                "[smart-zone] The handoff \"{title}\" belongs to {root}, so it was not loaded \
                 here. It is in {path}"
            ));
            continue;
        }

        offer.stage = Stage::Loaded { by: input.session_id.clone() };
        let markdown = file::read_text(&offer.path, MAX_HANDOFF_BYTES)
            .with_context(|| format!("cannot read {path}"));
        let line = if let Some(markdown) = context.tolerate(markdown) {
            reply.for_model = Some(briefing(&path, &markdown));
            format!("[smart-zone] Loaded the handoff \"{title}\". Say \"continue\" to pick it up.")
        } else {
            format!("[smart-zone] The handoff \"{title}\" could not be read from {path}")
        };
        reply.for_person.push(line);
    }
    context.tolerate(offers.save());
    Ok(reply)
}

/// Returns what the model is told, with as many whole lines of the handoff as fit.
fn briefing(path: &str, markdown: &str) -> String {
    let mut briefing = format!(
        "[smart-zone] The previous session left this handoff ({path}). Pick it up when the user \
         asks to continue, and check it against the working tree first.\n\n"
    );
    let mut units = path.len();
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

fn mention(context: &Context, input: &Input, offers: &[Offer], here: &Place) -> Reply {
    let lines: Vec<_> = offers
        .iter()
        .filter(|offer| offer.is_news_to(context, &input.session_id, here))
        .take(MAX_MENTIONS)
        .map(|offer| mention_line(context, offer))
        .collect();
    if lines.is_empty() {
        return Reply::default();
    }
    let for_model = format!("{}\nRead it only if the user asks.", lines.join("\n"));
    Reply { for_person: lines, for_model: Some(for_model), ..Reply::default() }
}

fn mention_line(context: &Context, offer: &Offer) -> String {
    let title = &offer.title;
    let age = text::duration(offer.age(context));
    let taken = match offer.stage {
        Stage::Loaded { .. } => ", and another has picked it up",
        _ => "",
    };
    let path = shown(&offer.path);
    format!("[smart-zone] A session here left the handoff \"{title}\" {age} ago{taken}: {path}")
}
