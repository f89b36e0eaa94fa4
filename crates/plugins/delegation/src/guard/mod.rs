//! Decides whether a subagent may start.

mod ledger;
mod model;
mod wording;

use anyhow::Result;
use base::text;
use host::hook::{self, Decision, Reply};
use jiff::SignedDuration;

pub use self::ledger::Status;
use self::ledger::{Kind, Ledger, Lift, Spawn, shares_caps};
use crate::Context;
use crate::options::{Policy, minutes};

const FRESH_READING: SignedDuration = SignedDuration::from_mins(15);
const USUAL_LIFT_MINUTES: u32 = 30;
const LONGEST_LIFT_MINUTES: u32 = 1_440;

pub fn on_spawn(context: &Context, input: &hook::Input) -> Result<Reply> {
    let choice = model::choose(&context.machine, input);
    let is_premium =
        choice.model.as_ref().map_or(!context.options.premium_models.is_empty(), |model| {
            model::is_premium(context, model)
        });
    let cheaper = context
        .options
        .over_premium_cap
        .model()
        .filter(|cheaper| !choice.is_forced && !model::is_premium(context, cheaper));

    let mut ledger = Ledger::open(context);
    let status = ledger.status(context, &input.session_id);
    let is_over_premium = is_premium && status.premium.is_full;
    let lacks_premium_slot = is_over_premium && cheaper.is_none();
    if lacks_premium_slot || status.all.is_full {
        drop(ledger);
        // Of two full caps, the one that opens later decides the wait.
        let opens = |seconds: Option<i64>| seconds.unwrap_or(i64::MAX);
        let blames_premium = lacks_premium_slot
            && (!status.all.is_full
                || opens(status.premium.next_slot_seconds) > opens(status.all.next_slot_seconds));
        let (what, budget) = if blames_premium {
            ("premium subagents", &status.premium)
        } else {
            ("subagents", &status.all)
        };
        return Ok(Reply::deciding(
            Decision::Deny,
            status.refusal(context, what, budget, !status.all.is_full && !choice.is_forced),
        ));
    }
    let kind = if is_premium && !is_over_premium { Kind::Premium } else { Kind::Cheap };
    ledger.spawns.push(Spawn {
        at: context.machine.now,
        kind,
        session: input.session_id.clone(),
        tool_use_id: input.tool_use_id.clone(),
    });
    ledger.save()?;

    if let Some(cheaper) = cheaper.filter(|_| is_over_premium) {
        let notice = format!(
            "delegation moved this subagent to {cheaper}, because the cap of {} premium subagents is reached.",
            context.options.premium_cap
        );
        return Ok(Reply {
            new_arguments: Some(input.arguments_with("model", cheaper)),
            ..telling_both(notice)
        });
    }
    Ok(match is_premium.then(|| nearly_spent(context, &input.session_id)).flatten() {
        Some(notice) if context.options.usage_asks => Reply::deciding(Decision::Ask, notice),
        notice => notice.map(telling_both).unwrap_or_default(),
    })
}

fn telling_both(notice: String) -> Reply {
    Reply { for_person: vec![notice.clone()], for_model: Some(notice), ..Reply::default() }
}

fn nearly_spent(context: &Context, session: &str) -> Option<String> {
    let now = context.machine.now;
    let readings =
        context.tolerate(limits::standing(&context.machine, session))?.readings.into_iter();
    let fresh = readings.filter(|(_, reading)| {
        reading.is_current(now) && now.duration_since(reading.at) < FRESH_READING
    });
    let (name, reading) = fresh.max_by(|(_, one), (_, other)| {
        one.window.used_percent.total_cmp(&other.window.used_percent)
    })?;
    let used = reading.window.used_percent;
    let reset = reading
        .window
        .resets_at
        .map(|reset| format!(" and resets in {}", text::duration(reset.duration_since(now))));
    (used >= context.options.usage_percent.into()).then(|| {
        format!("delegation: the {} usage window is {used:.0}% used{}, and this subagent is premium. A cheaper model would spare it.", name.label(), reset.unwrap_or_default())
    })
}

pub fn on_workflow(context: &Context, input: &hook::Input) -> Reply {
    let is_lifted = || Status::read(context, &input.session_id).lifted_for_seconds.is_some();
    match context.options.workflows {
        Policy::Deny => Reply::deciding(Decision::Deny, "delegation refused this: the user has turned workflows off. Do the work yourself, or with a few subagents.".into()),
        Policy::Ask if !is_lifted() => Reply::deciding(Decision::Ask, "delegation: a workflow can start many agents, outside the caps on subagents.".into()),
        _ => Reply::default(),
    }
}

/// The reason to refuse it, if there is one.
pub fn on_workflow_agent(context: &Context, session: &str) -> Option<String> {
    let mut ledger = Ledger::open(context);
    let status = ledger.status(context, session);
    if status.workflow.is_full {
        drop(ledger);
        return Some(status.refusal(context, "workflow agents", &status.workflow, false));
    }
    ledger.spawns.push(Spawn {
        at: context.machine.now,
        kind: Kind::Workflow,
        session: session.to_owned(),
        tool_use_id: String::new(),
    });
    let is_uncounted = context.tolerate(ledger.save()).is_none();
    (is_uncounted && status.workflow.cap.is_some())
        .then(|| "delegation could not count this agent: run delegation doctor".to_owned())
}

/// Frees the slot of a call that something else refused, or that failed to start.
pub fn give_back(context: &Context, tool_use_id: &str) -> Result<()> {
    let mut ledger = Ledger::open(context);
    ledger.spawns.retain(|spawn| tool_use_id.is_empty() || spawn.tool_use_id != tool_use_id);
    ledger.save()
}

/// Only a slash command can lift the caps, because the model could run a subcommand.
pub fn on_command(context: &Context, session: &str, arguments: &str) -> Result<String> {
    let length = |text: &str| {
        text.trim_end_matches("min")
            .trim_end_matches('m')
            .parse()
            .ok()
            .filter(|length| (1..=LONGEST_LIFT_MINUTES).contains(length))
    };
    let lift_minutes = match arguments.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["status"] => return Ok(Status::read(context, session).to_string()),
        ["restore"] => Some(0),
        ["lift"] => Some(USUAL_LIFT_MINUTES),
        ["lift", text] => length(text),
        _ => None,
    };
    let Some(lift_minutes) = lift_minutes else {
        return Ok(format!(
            "Give nothing, lift, lift MINUTES (1 to {LONGEST_LIFT_MINUTES}) or restore."
        ));
    };
    let mut ledger = Ledger::open(context);
    ledger.lifts.retain(|lift| !shares_caps(context, session, &lift.session));
    ledger.lifts.extend((lift_minutes > 0).then(|| Lift {
        until: context.machine.now + minutes(lift_minutes),
        session: session.to_owned(),
    }));
    let status = ledger.status(context, session);
    ledger.save()?;
    Ok(status.to_string())
}

pub fn check_ledger(context: &Context) -> Result<String> {
    Ledger::open(context).save().map(|()| format!("writable in {}", context.state.path().display()))
}
