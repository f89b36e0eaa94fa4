//! `/shell-undo`, its buttons, and the offer that `/rewind` makes.

use anyhow::{Context as _, Result, bail};
use host::mods::{Effect, Reply};
use host::view::{Row, Tone, View};
use serde::Deserialize;
use ts_rs::TS;

use crate::Context;
use crate::history::History;
use crate::restore::Request;
use crate::step::{Step, StepId};
use crate::ui::pages::{Pages, Press, Report, Tense, Undo};
use crate::ui::sentences;

pub const NO_HISTORY: &str = "No shell command has changed anything in this project yet.";
const PRINTED_COMMANDS: usize = 10;
const PRINTED_LINES: usize = 12;

/// The part of a conversation that a rewind drops.
#[derive(Deserialize, TS)]
pub struct Dropped {
    session: String,
    calls: Vec<String>,
    agents: Vec<String>,
}

pub fn showing(tone: Tone, text: &str) -> Reply {
    let view = View { rows: vec![Row::prose([(tone, text)])] };
    Reply { view, result: Some(text.to_owned()), ..Reply::default() }
}

/// With no words, the pane is shown. Its `result` is for where there is no pane.
pub fn slash_command(context: &Context, history: &History, words: &str) -> Result<Reply> {
    let words = words.to_lowercase();
    let steps = match words.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["list"] => {
            history.catch_up()?;
            let pages = Pages::new(history, &context.machine);
            let printed = crate::commands::listing(&pages, &history.recent(PRINTED_COMMANDS)?);
            let result = Some(printed.draw(usize::MAX, false));
            return Ok(Reply { view: pages.list(None)?, result, ..Reply::default() });
        }
        ["undo" | "last"] => vec![history.latest_standing()?.id],
        ["turn"] => history.turn_of(&history.latest_standing()?)?,
        ["redo"] => vec![history.latest_undo()?.context("there is nothing to redo")?.id],
        ["undo", id] | [id] if id.parse::<StepId>().is_ok() => vec![id.parse()?],
        _ => bail!("try /shell-undo by itself, or with undo, undo ID, turn or redo"),
    };
    let (report, mut reply) = undo(context, history, &Undo::of(steps))?;
    reply.result = Some(View { rows: report.rows(PRINTED_LINES) }.draw(usize::MAX, false));
    Ok(reply)
}

pub fn press(context: &Context, history: &History, button: &str) -> Result<Reply> {
    let pages = Pages::new(history, &context.machine);
    let view = match serde_json::from_str(button)? {
        Press::List => pages.list(None)?,
        Press::Step { step, within } => pages.step(step, within)?,
        Press::Diff { step, change } => pages.diff(step, change)?,
        Press::Undo(order) => return Ok(undo(context, history, &order)?.1),
    };
    Ok(Reply { view, ..Reply::default() })
}

fn undo(context: &Context, history: &History, order: &Undo) -> Result<(Report, Reply)> {
    let mut request = Request { is_forced: order.is_forced, ..Request::of(order.steps.clone()) };
    if let (Some(index), [step]) = (order.change, &order.steps[..]) {
        let change = history.store.changes(*step)?.into_iter().nth(index);
        request.only.push(change.context("that change is no longer stored")?.subject);
    }
    let restore = history.restore(&request)?;
    let pages = Pages::new(history, &context.machine);
    let report = pages.report(&restore, Tense::Done);
    let mut reply = Reply { view: pages.list(Some((&report, order)))?, ..Reply::default() };
    if !restore.plan.actions.is_empty() {
        reply.effects.push(Effect::Tell(sentences::for_model(&report)));
    }
    Ok((report, reply))
}

/// The reply's `denial` is the question, if there is anything to undo.
pub fn offer_at_rewind(history: &History, dropped: &Dropped) -> Result<Reply> {
    let steps = rewound_steps(history, dropped)?;
    let ids = steps.iter().map(|step| step.id).collect();
    let preview = history.preview(&Request::of(ids))?;
    if preview.plan.actions.is_empty() {
        return Ok(Reply::default());
    }
    let mut tally = crate::tally::Tally::default();
    for step in &steps {
        tally.absorb(&step.tally);
    }
    let what = sentences::commands(&steps);
    let question = format!("This goes back past {what} ({}). Undo that too?", tally.describe());
    Ok(Reply { denial: Some(question), ..Reply::default() })
}

pub fn undo_at_rewind(context: &Context, history: &History, dropped: &Dropped) -> Result<Reply> {
    let steps = rewound_steps(history, dropped)?.iter().map(|step| step.id).collect();
    let (report, mut reply) = undo(context, history, &Undo::of(steps))?;
    // The model has forgotten these commands, so it needs no note about them.
    reply.effects.clear();
    let lines: Vec<_> = report.lines.iter().take(3).map(|(_, line)| line.as_str()).collect();
    let more = if report.lines.len() > lines.len() { "; and more" } else { "" };
    reply.result =
        Some(format!("{} {}{more}. /shell-undo can redo it.", report.headline, lines.join("; ")));
    Ok(reply)
}

/// A subagent's own subagents are not named in the conversation, so all of the session's commands
/// count from the first that is.
fn rewound_steps(history: &History, dropped: &Dropped) -> Result<Vec<Step>> {
    let mut steps = history.store.all_steps(|step| step.origin.session == dropped.session)?;
    let is_dropped = |step: &Step| {
        dropped.calls.contains(&step.origin.call) || dropped.agents.contains(&step.origin.agent)
    };
    steps.truncate(steps.iter().rposition(is_dropped).map_or(0, |first| first + 1));
    steps.retain(Step::is_standing_command);
    Ok(steps)
}
