//! The band's side of the mod. Every event measures the session, and every reply draws the row.

use host::mods::{Effect, Reply};
use host::view::{Group, Row, View};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::alerts::{self, Announced};
use crate::budget::{self, Budget, Use, Verdict, command, spending};
use crate::facts::Facts;
use crate::history::{logins, store};
use crate::session::{Measurement, Session};
use crate::{Context, cold_cache, corrections, row};

/// Why the session was measured, if not only to draw the band again.
#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// A request is about to be sent. A denial stops it, or with a pane of choices is a question.
    /// A result means that it must wait, and be put again when the view is due to be refreshed.
    Request,
    /// The person has answered that question. The answer is empty if they did not, or nobody could.
    Answer(String),
    /// The person has typed a prompt. A denial is a question, whose last choice sends the prompt.
    Prompt,
    /// The person has typed `/budget` with these arguments.
    Budget(String),
}

/// What the mod keeps for us between events.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// `/clear` changes the session's id but keeps its limits, so the first id stands for it.
    first_session: Option<String>,
    present_session: Option<String>,
    /// How much of the present session's cost is in the day's total, or is from before it resumed.
    counted_usd: f64,
    announced: Option<Announced>,
    cache_owner: corrections::CacheOwner,
    budgets: budget::State,
    login: logins::Recorded,
}

pub fn answer(
    context: &Context,
    measurement: &Measurement,
    occasion: Option<&Occasion>,
    memory: &mut Memory,
) -> Reply {
    let mut facts = gather(context, measurement, memory);
    let now = facts.now();
    let options = &context.options;
    let mut reply = Reply::default();
    let mut refusal = None;
    if let Some(Occasion::Budget(arguments)) = occasion {
        refusal = command::apply(&mut memory.budgets, arguments).err();
    }
    let used = use_so_far(context, &facts, occasion, memory);
    let budgets = &mut memory.budgets;
    let meters = budgets.meters(&used, options, now);
    let mut refresh_after_ms = row::next_change_ms(&facts);
    match occasion {
        None => {}
        Some(Occasion::Request) => match budget::verdict(budgets, &meters, options, now) {
            Verdict::Go => {}
            Verdict::Ask { question, choices } => ask(&mut reply, question, &choices),
            Verdict::Stop(words) => reply.denial = Some(words),
            Verdict::WaitUntil(reset) => {
                let wait_ms = reset.duration_since(now).as_millis().try_into().unwrap_or(u32::MAX);
                refresh_after_ms = refresh_after_ms.min(wait_ms);
                reply.result = Some(reset.to_string());
            }
        },
        Some(Occasion::Answer(choice)) => budget::decide(budgets, &meters, options, choice),
        Some(Occasion::Prompt) => {
            budgets.forget_answer();
            if let Some(question) = cold_cache::question(context, &facts) {
                ask(&mut reply, question, &cold_cache::CHOICES.map(str::to_owned));
            }
        }
        Some(Occasion::Budget(_)) => {
            reply.result = Some(match &refusal {
                Some(error) => command::refusal(error),
                None => command::describe(budgets, &used, options, now),
            });
        }
    }

    facts.meters = budgets.meters(&used, options, now);
    facts.awaited = budgets.awaited().map(str::to_owned);
    reply.view = View { rows: vec![row::draw(&facts, options)] };
    reply.refresh_after_ms = Some(refresh_after_ms);
    reply.effects.extend(alerts::toast(&mut memory.announced, &facts, options).map(Effect::Toast));
    reply
}

fn gather(context: &Context, measurement: &Measurement, memory: &mut Memory) -> Facts {
    store::keep_current(context);
    let present_id = context.machine.session_id().unwrap_or_default().to_owned();
    if memory.present_session.as_ref() != Some(&present_id) {
        memory.present_session = Some(present_id.clone());
        memory.counted_usd = measurement.start.usd;
        memory.budgets.start_conversation();
        memory.login = logins::Recorded::from(measurement.start.at_ms as i64);
    }
    let first_id = memory.first_session.get_or_insert(present_id).clone();
    let mut session = Session::from_mod(first_id, measurement);
    session.present_id = context.machine.session_id().map(str::to_owned);
    corrections::recall_ceiling(context, &mut session);
    corrections::notice_model_switch(&mut memory.cache_owner, &mut session);
    let facts = Facts::gather(context, session);

    let usd = facts.session.cost_usd.unwrap_or(0.0);
    context.tolerate(spending::add(context, facts.clock.date(), &mut memory.counted_usd, usd));
    context.tolerate(logins::record(context, &facts, &mut memory.login));
    facts
}

fn use_so_far<'a>(
    context: &Context,
    facts: &'a Facts,
    occasion: Option<&Occasion>,
    memory: &Memory,
) -> Use<'a> {
    let session_usd = facts.session.cost_usd.unwrap_or(0.0);
    let mut used = Use { limits: &facts.limits, session_usd, ..Use::default() };
    let has_day_budget = memory.budgets.amount(Budget::Day, &context.options).is_some();
    if has_day_budget || matches!(occasion, Some(Occasion::Budget(_))) {
        // What could not be saved counts all the same.
        let unsaved = (session_usd - memory.counted_usd).max(0.0);
        used.day_usd = spending::total(context, facts.clock.date()) + unsaved;
        let midnight = facts.clock.tomorrow().and_then(|tomorrow| tomorrow.start_of_day());
        used.midnight = midnight.ok().map(|midnight| midnight.timestamp());
    }
    used
}

fn ask(reply: &mut Reply, question: String, choices: &[String]) {
    let row = |choice: &String| Row::join([Group::button(1, choice, choice.clone())], "");
    reply.denial = Some(question);
    reply.pane = Some(View { rows: choices.iter().map(row).collect() });
}
