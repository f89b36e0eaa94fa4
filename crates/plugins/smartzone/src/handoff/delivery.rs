//! Who gets a handoff. The successor of the session that wrote it loads it, once. Until then,
//! other sessions hear that it is waiting, and the person can pick it up or dismiss it.

use anyhow::{Context as _, Result};
use base::{file, text};
use host::hook::{Input, Reply};

use super::changes::Changes;
use super::offer::{MENTION_FOR, Offer, Offers, Stage};
use super::{Answer, Place, briefing, previous, process_id, shown};
use crate::{Context, has_skills};

/// The limit leaves room for the largest notes and the facts that are added to them.
const MAX_HANDOFF_BYTES: u64 = 2 << 20;
const MENTIONED_TITLE_COLUMNS: usize = 30;
const NONE_IS_WAITING: &str = "No handoff is waiting here.";

pub fn on_clear(context: &Context, input: &Input) -> Result<()> {
    context.tolerate(previous::remember(context, &input.transcript_path));
    let is_due =
        |offer: &Offer| offer.stage == Stage::Waiting && offer.was_written_by(&input.session_id);
    if !Offers::read(context).0.iter().any(is_due) {
        return Ok(());
    }
    let mut offers = Offers::edit(context);
    for offer in &mut offers.0 {
        if is_due(offer) {
            offer.stage = Stage::Cleared { process: process_id(context), at: context.machine.now };
            offer.transcript = Some(input.transcript_path.clone());
        }
    }
    offers.save()
}

pub fn on_session_start(context: &Context, input: &Input) -> Reply {
    if input.cause != "clear" {
        previous::forget(context);
    }
    let Offers(offers) = Offers::read(context);
    if offers.is_empty() {
        return Reply::default();
    }
    let here = Place::of(&input.cwd, &context.machine.home);
    if input.cause == "clear" && offers.iter().any(|offer| offer.was_just_cleared(context)) {
        return succeed(context, input, &here);
    }
    let is_news = |offer: &&Offer| {
        offer.age(context) < MENTION_FOR && offer.is_waiting_for(&input.session_id, &here)
    };
    match offers.iter().find(is_news) {
        Some(offer) => mention(context, offer),
        None => Reply::default(),
    }
}

/// Gives the model the newest handoff of the cleared session that belongs here. The person is told
/// where any others are.
fn succeed(context: &Context, input: &Input, here: &Place) -> Reply {
    let mut offers = Offers::edit(context);
    let mut reply = Reply::default();
    let mut taken = None;
    for offer in offers.0.iter_mut().filter(|offer| offer.was_just_cleared(context)) {
        if taken.is_none() && offer.may_load_in(here) {
            offer.stage = Stage::Loaded { by: input.session_id.clone() };
            taken = Some(offer.clone());
            continue;
        }
        offer.stage = Stage::Waiting;
        let title = &offer.title;
        let root = shown(&offer.place.root);
        let path = shown(&offer.path);
        reply.for_person.push(format!(
            "[smart-zone] The handoff \"{title}\" belongs to {root}, so it was not loaded here. \
             It is in {path}"
        ));
    }
    // The lock is given up before git is asked, because other sessions wait for it only briefly.
    context.tolerate(offers.save());
    if let Some(offer) = taken {
        let answer = load(context, &offer);
        reply.for_person.insert(0, format!("[smart-zone] {}", answer.for_person));
        reply.for_model = answer.for_model;
    }
    reply
}

/// Loads the newest handoff that is waiting here.
pub fn pick_up(context: &Context, here: &Place) -> Result<Answer> {
    let session = context.machine.session_id().unwrap_or_default();
    let mut offers = Offers::edit(context);
    let Some(offer) = offers.0.iter_mut().find(|offer| offer.is_waiting_for(session, here)) else {
        return Ok(Answer::saying(NONE_IS_WAITING));
    };
    offer.stage = Stage::Loaded { by: session.to_owned() };
    let offer = offer.clone();
    offers.save()?;
    Ok(load(context, &offer))
}

/// Dismisses all that are waiting here, or the next session would mention the next oldest.
pub fn dismiss(context: &Context, here: &Place) -> Result<Answer> {
    let session = context.machine.session_id().unwrap_or_default();
    let mut offers = Offers::edit(context);
    let mut titles = Vec::new();
    for offer in offers.0.iter_mut().filter(|offer| offer.is_waiting_for(session, here)) {
        offer.is_dismissed = true;
        titles.push(offer.title.clone());
    }
    offers.save()?;
    let dismissed = match titles.as_slice() {
        [] => return Ok(Answer::saying(NONE_IS_WAITING)),
        [title] => format!("\"{title}\""),
        [title, older @ ..] => {
            format!("\"{title}\" and {}", text::counted(older.len() as u64, "older handoff"))
        }
    };
    Ok(Answer::saying(&format!("Dismissed {dismissed}. No file was removed.")))
}

fn load(context: &Context, offer: &Offer) -> Answer {
    let title = &offer.title;
    let path = shown(&offer.path);
    let markdown = file::read_text(&offer.path, MAX_HANDOFF_BYTES)
        .with_context(|| format!("cannot read {path}"));
    let Some(markdown) = context.tolerate(markdown) else {
        return Answer::saying(&format!("The handoff \"{title}\" could not be read from {path}"));
    };
    let age = text::duration(offer.age(context));
    let changes = Changes::since(context, offer);
    let summary = changes.summary();
    let preface = format!(
        "An earlier session left this handoff {age} ago ({path}).{summary}{}",
        changes.details()
    );
    Answer {
        for_person: format!(
            "Loaded the handoff \"{title}\", {age} old.{summary} Say \"continue\" to pick it up."
        ),
        for_model: Some(briefing(&preface, &markdown)),
    }
}

fn mention(context: &Context, offer: &Offer) -> Reply {
    let title = text::clip(&offer.title, MENTIONED_TITLE_COLUMNS);
    let age = text::duration(offer.age(context));
    let choices = if has_skills(context) {
        "/smartzone:pick-up or :dismiss"
    } else {
        "ask for it, or run smartzone handoff dismiss"
    };
    let for_model = format!(
        "[smart-zone] A session here left the handoff \"{}\" {age} ago: {}\n\
         Read it only if the user asks, and check it against the working tree.",
        offer.title,
        shown(&offer.path)
    );
    Reply {
        for_person: vec![format!("[smart-zone] Handoff \"{title}\", {age} old: {choices}")],
        for_model: Some(for_model),
        ..Reply::default()
    }
}
