//! The checks of a pull request's newest commit.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    Running,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub workflow: String,
    pub outcome: Outcome,
    /// The page with its log.
    pub url: String,
    pub started_at: Option<Timestamp>,
}

/// A check run, or by the other names of its fields a commit status.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Viewed {
    #[serde(alias = "context")]
    name: String,
    workflow_name: String,
    /// A check run has none until it has ended.
    #[serde(alias = "state")]
    conclusion: String,
    #[serde(alias = "targetUrl")]
    details_url: String,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
}

/// gh gives the year 1 for a time that has not come yet.
fn if_known(time: Option<Timestamp>) -> Option<Timestamp> {
    time.filter(|time| *time > Timestamp::UNIX_EPOCH)
}

impl Viewed {
    fn outcome(&self) -> Outcome {
        match &*self.conclusion {
            "SUCCESS" | "NEUTRAL" | "SKIPPED" => Outcome::Passed,
            "FAILURE" | "ERROR" | "TIMED_OUT" | "CANCELLED" | "ACTION_REQUIRED"
            | "STARTUP_FAILURE" => Outcome::Failed,
            _ => Outcome::Running,
        }
    }

    /// Runs that overlap both count, as when a push and a pull request each start the workflow.
    fn is_replaced_by(&self, other: &Self) -> bool {
        let Some(ended_at) = if_known(self.completed_at) else { return false };
        // A run that was skipped has tested nothing.
        if other.conclusion == "SKIPPED" {
            return false;
        }
        let other_started_at = if_known(other.started_at).unwrap_or(Timestamp::MAX);
        if self.conclusion == "CANCELLED" && other.conclusion != "CANCELLED" {
            return Some(other_started_at) >= self.started_at;
        }
        other_started_at > ended_at
    }

    fn identity(&self) -> (&str, &str) {
        (&self.workflow_name, &self.name)
    }
}

/// GitHub keeps listing a run after the same check has been started again.
pub fn latest_runs(mut runs: Vec<Viewed>) -> Vec<Check> {
    runs.sort_by(|one, other| one.identity().cmp(&other.identity()));
    let mut checks = Vec::new();
    for twins in runs.chunk_by(|one, other| one.identity() == other.identity()) {
        for run in twins {
            let mut others = twins.iter().filter(|other| !std::ptr::eq(*other, run));
            if others.any(|other| run.is_replaced_by(other)) {
                continue;
            }
            checks.push(Check {
                name: run.name.clone(),
                workflow: run.workflow_name.clone(),
                outcome: run.outcome(),
                url: run.details_url.clone(),
                started_at: if_known(run.started_at),
            });
        }
    }
    checks
}
