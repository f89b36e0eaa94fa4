//! The words of a refusal and of the status.

use std::fmt;

use super::admission::Refusal;
use super::ledger::{Budget, Status};
use super::usage::{NearlySpent, Scope};
use crate::{Context, agentcall_command};

fn wait(seconds: i64) -> String {
    match (seconds / 60, seconds % 60) {
        (0, seconds) => format!("{seconds} s"),
        (minutes, 0) => format!("{minutes} min"),
        (minutes, seconds) => format!("{minutes} min {seconds} s"),
    }
}

/// Returns the names of those who could take the work instead: the user's own words, or else an
/// installed agent.
fn executors(context: &Context) -> Option<String> {
    let named = base::text::plain(&context.options.executors);
    if !named.is_empty() {
        return Some(named);
    }
    agentcall::installed_builder(&context.machine, &context.options.nudge_agent)
}

impl Status {
    /// Tells the model which cap is full, for how long, and what it can do instead.
    pub fn refusal(&self, context: &Context, refusal: Refusal) -> String {
        let (agents, budget) = self.cap_behind(refusal);
        let standing = self.full_cap(agents, budget);
        let cheaper = if refusal == Refusal::PremiumCapUnlessCheaper {
            "call again with a cheaper model (sonnet or haiku), "
        } else {
            ""
        };
        let handoff = match executors(context) {
            Some(names) => {
                format!("hand it to {names} with {}, ", agentcall_command(&context.machine))
            }
            None => String::new(),
        };
        format!(
            "delegation refused this: {standing}. For now, {cheaper}do the work yourself, \
             {handoff}or ask the user, who can run /subagent-caps lift."
        )
    }

    /// Tells the person which cap is full, and how to lift it.
    pub fn refusal_for_person(&self, refusal: Refusal, spent: Option<&NearlySpent>) -> String {
        let (agents, budget) = self.cap_behind(refusal);
        let cap = budget.cap.unwrap_or_default();
        let shared = match (self.scope, spent) {
            (Scope::Session, _) => String::new(),
            (Scope::Machine, None) => " for all sessions".to_owned(),
            (Scope::Machine, Some(spent)) => format!(" for all sessions, as {spent}"),
        };
        format!(
            "delegation refused a subagent: the cap is {cap} {agents} in {} min{shared}. \
             To allow more: /subagent-caps lift",
            self.window_minutes
        )
    }

    pub fn move_for_person(&self, cheaper: &str) -> String {
        format!(
            "delegation: past {} premium subagents, the rest use {cheaper}. /subagent-caps lift",
            self.premium.cap.unwrap_or_default()
        )
    }

    pub fn move_for_model(&self, cheaper: &str) -> String {
        format!(
            "delegation moved this subagent to {cheaper}, because the cap of {} premium subagents \
             is reached.",
            self.premium.cap.unwrap_or_default()
        )
    }

    /// Returns the kind of agent that the full cap counts, and how it stands.
    fn cap_behind(&self, refusal: Refusal) -> (&'static str, &Budget) {
        match refusal {
            Refusal::TotalCap => ("subagents", &self.all),
            Refusal::PremiumCap | Refusal::PremiumCapUnlessCheaper => {
                ("premium subagents", &self.premium)
            }
            Refusal::WorkflowCap => ("workflow agents", &self.workflow),
        }
    }

    /// `agents` names the kind of agent that `budget` counts.
    fn full_cap(&self, agents: &str, budget: &Budget) -> String {
        let Some(seconds) = budget.next_slot_seconds else {
            return format!("the cap on {agents} is 0, so no slot will open");
        };
        format!(
            "{} {agents} started {}, and the cap is {}. The next slot opens in {}",
            budget.used,
            self.period(),
            budget.cap.unwrap_or_default(),
            wait(seconds)
        )
    }

    fn period(&self) -> String {
        let place = match self.scope {
            Scope::Machine => "on this machine",
            Scope::Session => "in the session",
        };
        format!("in the last {} minutes {place}", self.window_minutes)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Started {}:", self.period())?;
        write!(out, "\n  Subagents: {}", self.all)?;
        write!(out, "\n  Of those, premium: {}", self.premium)?;
        write!(out, "\n  Workflow agents: {}", self.workflow)?;
        if let Some(seconds) = self.lifted_for_seconds {
            write!(out, "\nThe caps are lifted for {}.", wait(seconds))?;
        }
        Ok(())
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.cap {
            Some(cap) => write!(out, "{} of {cap}", self.used)?,
            None => write!(out, "{}, no cap", self.used)?,
        }
        if let Some(seconds) = self.next_slot_seconds {
            write!(out, ", next slot in {}", wait(seconds))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_shows_each_cap_and_its_wait() {
        let full = |used, seconds| Budget {
            used,
            cap: Some(2),
            is_full: true,
            next_slot_seconds: Some(seconds),
        };
        let status = Status {
            window_minutes: 10,
            scope: Scope::Session,
            all: full(3, 45),
            premium: full(2, 125),
            workflow: Budget { used: 7, cap: None, is_full: false, next_slot_seconds: None },
            lifted_for_seconds: Some(300),
        };
        let expected = [
            "Started in the last 10 minutes in the session:",
            "  Subagents: 3 of 2, next slot in 45 s",
            "  Of those, premium: 2 of 2, next slot in 2 min 5 s",
            "  Workflow agents: 7, no cap",
            "The caps are lifted for 5 min.",
        ];
        assert_eq!(status.to_string(), expected.join("\n"));
    }
}
