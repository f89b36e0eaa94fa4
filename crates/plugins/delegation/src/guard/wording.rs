//! What the caps say.

use std::fmt;

use super::ledger::{Budget, Status};
use crate::options::Scope;
use crate::{Context, agentcall_command};

fn wait(seconds: i64) -> String {
    match (seconds / 60, seconds % 60) {
        (0, seconds) => format!("{seconds} s"),
        (minutes, 0) => format!("{minutes} min"),
        (minutes, seconds) => format!("{minutes} min {seconds} s"),
    }
}

impl Status {
    fn period(&self) -> String {
        let place =
            if self.scope == Scope::Machine { "on this machine" } else { "in this session" };
        format!("in the last {} minutes {place}", self.window_minutes)
    }

    /// `what` is the kind of agent that `budget` counts.
    pub fn refusal(
        &self,
        context: &Context,
        what: &str,
        budget: &Budget,
        has_cheaper_way: bool,
    ) -> String {
        let (used, cap) = (budget.used, budget.cap.unwrap_or_default());
        let standing = match budget.next_slot_seconds {
            Some(seconds) => format!(
                "{used} {what} started {}, and the cap is {cap}. The next slot opens in {}",
                self.period(),
                wait(seconds)
            ),
            None => format!("the cap on {what} is 0, so no slot will open"),
        };
        let cheaper = if has_cheaper_way {
            "call again with a cheaper model (sonnet or haiku), "
        } else {
            ""
        };
        let executors =
            Some(base::text::plain(&context.options.executors)).filter(|text| !text.is_empty());
        let executors = executors.or_else(|| {
            agentcall::installed_builder(&context.machine, &context.options.nudge_agent)
        });
        let handoff = executors.map(|names| {
            format!("hand it to {names} with {}, ", agentcall_command(&context.machine))
        });
        format!(
            "delegation refused this: {standing}. For now, {cheaper}do the work yourself, {}or ask the user, who can run /subagent-caps lift.",
            handoff.unwrap_or_default()
        )
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Started {}:", self.period())?;
        for (name, budget) in [
            ("Subagents", &self.all),
            ("Of those, premium", &self.premium),
            ("Workflow agents", &self.workflow),
        ] {
            let cap = budget.cap.map_or(", no cap".to_owned(), |cap| format!(" of {cap}"));
            let next =
                budget.next_slot_seconds.map(|seconds| format!(", next slot in {}", wait(seconds)));
            write!(formatter, "\n  {name}: {}{cap}{}", budget.used, next.unwrap_or_default())?;
        }
        self.lifted_for_seconds.map_or(Ok(()), |seconds| {
            write!(formatter, "\nThe caps are lifted for {}.", wait(seconds))
        })
    }
}
