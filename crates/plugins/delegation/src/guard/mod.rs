//! Holds subagents and workflows to their caps.
//!
//! This module gathers the facts and records the outcome. [`admission`] makes the decision.

mod admission;
mod command;
mod definition;
mod ledger;
mod model;
mod wording;

use anyhow::Result;
use base::text;
use host::hook::{self, Decision, Reply};
use jiff::SignedDuration;

use self::admission::{Admission, Refusal, Subagent, admit};
pub use self::command::on_command;
pub use self::ledger::Status;
use self::ledger::{Kind, Ledger, Spawn};
use crate::Context;
use crate::options::Policy;

/// An older reading of the usage limits is too stale to warn about.
const MAX_READING_AGE: SignedDuration = SignedDuration::from_mins(15);

/// Answers a call that would start a subagent, and counts the subagent if it may start.
pub fn on_spawn(context: &Context, input: &hook::Input) -> Result<Reply> {
    let choice = model::choose(&context.machine, input);
    let subagent = Subagent::of(&choice, &context.options, &context.machine);

    let mut ledger = Ledger::open(context);
    let status = ledger.status(&context.options, context.machine.now, &input.session_id);
    let admission = admit(subagent, &status);
    let kind = match admission {
        Admission::Cheap | Admission::MovedTo(_) => Kind::Cheap,
        Admission::Premium => Kind::Premium,
        Admission::Refused(refusal) => {
            // Other hooks need not wait while the wording searches PATH for other agents.
            drop(ledger);
            return Ok(Reply::deciding(Decision::Deny, status.refusal(context, refusal)));
        }
    };
    ledger.spawns.push(Spawn {
        at: context.machine.now,
        kind,
        session: input.session_id.clone(),
        tool_use_id: input.tool_use_id.clone(),
    });
    ledger.save()?;

    Ok(match admission {
        Admission::MovedTo(cheaper) => moved_reply(context, input, cheaper),
        Admission::Premium => usage_reply(context, &input.session_id),
        _ => Reply::default(),
    })
}

fn moved_reply(context: &Context, input: &hook::Input, cheaper: &str) -> Reply {
    let notice = format!(
        "delegation moved this subagent to {cheaper}, because the cap of {} premium subagents is \
         reached.",
        context.options.premium_cap
    );
    Reply { new_arguments: Some(input.arguments_with("model", cheaper)), ..telling_both(notice) }
}

fn usage_reply(context: &Context, session: &str) -> Reply {
    match usage_warning(context, session) {
        Some(warning) if context.options.usage_asks => Reply::deciding(Decision::Ask, warning),
        Some(warning) => telling_both(warning),
        None => Reply::default(),
    }
}

fn telling_both(notice: String) -> Reply {
    Reply { for_person: vec![notice.clone()], for_model: Some(notice), ..Reply::default() }
}

/// Returns a warning if the fullest usage window is nearly spent.
fn usage_warning(context: &Context, session: &str) -> Option<String> {
    let now = context.machine.now;
    let standing = context.tolerate(limits::standing(&context.machine, session))?;
    let fresh = standing.readings.into_iter().filter(|(_, reading)| {
        reading.is_current(now) && now.duration_since(reading.at) < MAX_READING_AGE
    });
    let (name, fullest) = fresh.max_by(|(_, one), (_, other)| {
        one.window.used_percent.total_cmp(&other.window.used_percent)
    })?;
    let used = fullest.window.used_percent;
    if used < context.options.usage_percent.into() {
        return None;
    }
    let reset = match fullest.window.resets_at {
        Some(reset) => format!(" and resets in {}", text::duration(reset.duration_since(now))),
        None => String::new(),
    };
    Some(format!(
        "delegation: the {} usage window is {used:.0}% used{reset}, and this subagent is premium. \
         A cheaper model would spare it.",
        name.label()
    ))
}

/// Answers a call that would start a workflow.
pub fn on_workflow(context: &Context, input: &hook::Input) -> Reply {
    match context.options.workflows {
        Policy::Allow => Reply::default(),
        Policy::Ask if Status::read(context, &input.session_id).is_lifted() => Reply::default(),
        Policy::Ask => {
            let reason =
                "delegation: a workflow can start many agents, outside the caps on subagents.";
            Reply::deciding(Decision::Ask, reason.into())
        }
        Policy::Deny => {
            let reason = "delegation refused this: the user has turned workflows off. Do the work \
                          yourself, or with a few subagents.";
            Reply::deciding(Decision::Deny, reason.into())
        }
    }
}

/// Counts an agent that a workflow starts. Returns the reason to refuse it, if there is one.
pub fn on_workflow_agent(context: &Context, session: &str) -> Option<String> {
    let mut ledger = Ledger::open(context);
    let status = ledger.status(&context.options, context.machine.now, session);
    if status.workflow.is_full {
        drop(ledger);
        return Some(status.refusal(context, Refusal::WorkflowCap));
    }
    ledger.spawns.push(Spawn {
        at: context.machine.now,
        kind: Kind::Workflow,
        session: session.to_owned(),
        tool_use_id: String::new(),
    });
    let is_counted = context.tolerate(ledger.save()).is_some();
    if !is_counted && status.workflow.cap.is_some() {
        return Some("delegation could not count this agent: run delegation doctor".to_owned());
    }
    None
}

/// Frees the slot of a call that something else refused, or that failed to start.
pub fn give_back(context: &Context, tool_use_id: &str) -> Result<()> {
    let mut ledger = Ledger::open(context);
    ledger.forget_call(tool_use_id);
    ledger.save()
}

/// Checks for `doctor` that the ledger can be written.
pub fn check_ledger(context: &Context) -> Result<String> {
    Ledger::open(context).save()?;
    Ok(format!("writable in {}", context.state.path().display()))
}
