//! Who gets a handoff: the successor of the session that wrote it, once. Others hear that it exists.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use base::state::StateFile;
use base::{file, text};
use host::hook::{Input, Reply};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Place;
use super::document::Saved;
use crate::Context;

const FILE: &str = "offers.json";
const MENTION_FOR: SignedDuration = SignedDuration::from_hours(24);
const WAIT_FOR_CLEAR: SignedDuration = SignedDuration::from_hours(30 * 24);
/// The new session starts straight after the old one ends.
const SUCCESSION_TIME: SignedDuration = SignedDuration::from_secs(60);
const MAX_OFFERS: usize = 100;
const MAX_MENTIONS: usize = 3;
/// Claude Code replaces hook context of over 10,000 UTF-16 units with a short preview.
const MAX_INLINE_UNITS: usize = 9_000;

/// Newest first.
#[derive(Default, Serialize, Deserialize)]
struct Offers(Vec<Offer>);

impl StateFile for Offers {
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct Offer {
    path: PathBuf,
    title: String,
    place: Place,
    written_at: Timestamp,
    writer: Option<String>,
    stage: Stage,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Waiting,
    /// `/clear` gives the session a new id, so only the process links it to its successor.
    Cleared {
        process: Option<String>,
        at: Timestamp,
    },
    Loaded {
        by: String,
    },
}

fn process_id(context: &Context) -> Option<String> {
    context.machine.variable("CLAUDE_PID").map(str::to_owned)
}

pub(super) fn offer(context: &Context, place: Place, saved: &Saved) -> Result<()> {
    let (now, writer) = (context.machine.now, context.machine.session_id().map(str::to_owned));
    let mut offers = context.state.edit::<Offers>(FILE);
    offers.0.retain(|offer| {
        let is_superseded = writer.is_some() && offer.writer == writer && offer.place == place;
        let lifetime = if offer.stage == Stage::Waiting { WAIT_FOR_CLEAR } else { MENTION_FOR };
        !is_superseded && now.duration_since(offer.written_at) < lifetime
    });
    let (path, title) = (saved.path.clone(), saved.title.clone());
    offers
        .0
        .insert(0, Offer { path, title, place, written_at: now, writer, stage: Stage::Waiting });
    offers.0.truncate(MAX_OFFERS);
    offers.save()
}

pub fn on_clear(context: &Context, input: &Input) -> Result<()> {
    let mut offers = context.state.edit::<Offers>(FILE);
    for offer in offers.0.iter_mut().filter(|offer| {
        offer.stage == Stage::Waiting && offer.writer.as_ref() == Some(&input.session_id)
    }) {
        offer.stage = Stage::Cleared { process: process_id(context), at: context.machine.now };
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
    fn was_just_cleared(&self, context: &Context) -> bool {
        matches!(&self.stage, Stage::Cleared { process, at }
            if *process == process_id(context) && context.machine.now.duration_since(*at) < SUCCESSION_TIME)
    }

    /// Outside git there is no root to find, and the model may have moved into a subfolder.
    fn may_load_in(&self, here: &Place) -> bool {
        self.place == *here || !self.place.is_worktree && self.place.root.starts_with(&here.root)
    }
}

fn load(context: &Context, input: &Input, here: &Place) -> Result<Reply> {
    let mut offers = context.state.edit::<Offers>(FILE);
    let mut reply = Reply::default();
    for offer in offers.0.iter_mut().filter(|offer| offer.was_just_cleared(context)) {
        let (title, path) = (&offer.title, text::plain(&offer.path.to_string_lossy()));
        let line = if !offer.may_load_in(here) || reply.for_model.is_some() {
            offer.stage = Stage::Waiting;
            let root = text::plain(&offer.place.root.to_string_lossy());
            format!(
                "The handoff \"{title}\" belongs to {root}, so it was not loaded here. It is in {path}"
            )
        } else {
            offer.stage = Stage::Loaded { by: input.session_id.clone() };
            let markdown = file::read_text(&offer.path, 2 << 20)
                .with_context(|| format!("cannot read {path}"));
            reply.for_model = context.tolerate(markdown).map(|markdown| briefing(&path, &markdown));
            match reply.for_model {
                Some(_) => {
                    format!("Loaded the handoff \"{title}\". Say \"continue\" to pick it up.")
                }
                None => format!("The handoff \"{title}\" could not be read from {path}"),
            }
        };
        reply.for_person.push(format!("[smart-zone] {line}"));
    }
    context.tolerate(offers.save());
    Ok(reply)
}

fn briefing(path: &str, markdown: &str) -> String {
    let mut units = 0;
    let fits = |line: &&str| {
        units += line.encode_utf16().count();
        units + path.len() <= MAX_INLINE_UNITS
    };
    let start: String = markdown.split_inclusive('\n').take_while(fits).collect();
    let rest = if start.len() < markdown.len() {
        "\n[Cut short here. Read the rest from the file before you go on.]"
    } else {
        ""
    };
    format!(
        "[smart-zone] The previous session left this handoff ({path}). Pick it up when the user asks to continue, \
         and check it against the working tree first.\n\n{start}{rest}"
    )
}

fn mention(context: &Context, input: &Input, offers: &[Offer], here: &Place) -> Reply {
    let age = |offer: &Offer| context.machine.now.duration_since(offer.written_at);
    let is_news = |offer: &&Offer| {
        let knows_it = offer.writer.as_ref() == Some(&input.session_id)
            || matches!(&offer.stage, Stage::Loaded { by } if *by == input.session_id);
        offer.place == *here && age(offer) < MENTION_FOR && !knows_it && offer.path.exists()
    };
    let line = |offer: &Offer| {
        let taken = if matches!(offer.stage, Stage::Loaded { .. }) {
            ", and another has picked it up"
        } else {
            ""
        };
        let (ago, path) = (text::duration(age(offer)), text::plain(&offer.path.to_string_lossy()));
        format!(
            "[smart-zone] A session here left the handoff \"{}\" {ago} ago{taken}: {path}",
            offer.title
        )
    };
    let for_person: Vec<_> = offers.iter().filter(is_news).take(MAX_MENTIONS).map(line).collect();
    let for_model = (!for_person.is_empty())
        .then(|| format!("{}\nRead it only if the user asks.", for_person.join("\n")));
    Reply { for_person, for_model, ..Reply::default() }
}
