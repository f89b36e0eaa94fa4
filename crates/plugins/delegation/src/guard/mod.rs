//! Holds subagents and workflows to their caps.
//!
//! This module gathers the facts and records the outcome. [`admission`] makes the decision.

mod admission;
mod command;
mod definition;
mod ledger;
mod model;
mod usage;
mod wording;

use anyhow::Result;
use base::state::Document;
use host::hook::{self, Decision, Reply};

use self::admission::{Admission, Refusal, Subagent, admit};
pub use self::command::on_command;
pub use self::ledger::Status;
use self::ledger::{Kind, Ledger, Spawn, Topic};
use self::usage::{NearlySpent, Scope};
use crate::Context;
use crate::options::Policy;

/// Answers a call that would start a subagent, and counts the subagent if it may start.
pub fn on_spawn(context: &Context, input: &hook::Input) -> Result<Reply> {
    let session = &input.session_id;
    let choice = model::choose(&context.machine, input);
    let subagent = Subagent::of(&choice, &context.options, &context.machine);
    let nearly_spent = NearlySpent::read(context, session);
    let scope = Scope::of(context.options.scope, nearly_spent.as_ref());

    let mut ledger = Ledger::open(context);
    let status = ledger.status(&context.options, scope, context.machine.now, session);
    let mut reply = Reply::default();
    let kind = match admit(subagent, &status) {
        Admission::Cheap => Kind::Cheap,
        Admission::Premium => {
            if let Some(nearly_spent) = &nearly_spent {
                reply = usage_reply(context, nearly_spent, &mut ledger, session);
            }
            Kind::Premium
        }
        Admission::MovedTo(cheaper) => {
            reply.new_arguments = Some(input.arguments_with("model", cheaper));
            reply.for_model = Some(status.move_for_model(cheaper));
            if ledger.is_news(context, session, Topic::Move) {
                reply.for_person.push(status.move_for_person(cheaper));
            }
            Kind::Cheap
        }
        Admission::Refused(refusal) => {
            // Among parallel calls, Claude Code shows a refusal as "Not run", without its reason.
            if is_refusal_news(context, ledger, session) {
                reply.for_person.push(status.refusal_for_person(refusal, nearly_spent.as_ref()));
            }
            reply.decision = Some((Decision::Deny, status.refusal(context, refusal)));
            return Ok(reply);
        }
    };
    ledger.spawns.push(Spawn {
        at: context.machine.now,
        kind,
        session: session.clone(),
        tool_use_id: input.tool_use_id.clone(),
    });
    ledger.save()?;
    Ok(reply)
}

/// This releases the ledger, so that other hooks need not wait while the refusal's wording
/// searches PATH for other agents.
fn is_refusal_news(context: &Context, mut ledger: Document<Ledger>, session: &str) -> bool {
    let is_news = ledger.is_news(context, session, Topic::Refusal);
    if is_news {
        context.tolerate(ledger.save());
    }
    is_news
}

fn usage_reply(
    context: &Context,
    nearly_spent: &NearlySpent,
    ledger: &mut Ledger,
    session: &str,
) -> Reply {
    let warning = nearly_spent.warning();
    if context.options.usage_asks {
        return Reply::deciding(Decision::Ask, warning);
    }
    let mut reply = Reply { for_model: Some(warning.clone()), ..Reply::default() };
    if ledger.is_news(context, session, Topic::Usage) {
        reply.for_person.push(warning);
    }
    reply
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
    let scope = Scope::read(context, session);
    let mut ledger = Ledger::open(context);
    let status = ledger.status(&context.options, scope, context.machine.now, session);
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
