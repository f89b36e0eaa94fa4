//! The changes to a pull request that need its author.

use std::collections::BTreeSet;

use base::state::stable_hash;
use serde::{Deserialize, Serialize};

use crate::band;
use crate::pull::{Outcome, Pull, State, Verdict};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct News {
    /// A hash of each thing that has been noticed. GitHub's answers flicker, so comparing a reading
    /// with only the one before would tell some things twice.
    noticed: BTreeSet<u64>,
    untold: Vec<String>,
    has_had_checks: bool,
}

impl News {
    pub fn learn(&mut self, earlier: Option<&Pull>, pull: &Pull) {
        let mut changes = Vec::new();
        let mut is_new = |what: String| self.noticed.insert(stable_hash(what.as_bytes()));

        let mut failed = pull.checks_that(Outcome::Failed);
        failed
            .retain(|check| is_new(format!("{} {} {:?}", pull.head, check.name, check.started_at)));
        if !failed.is_empty() {
            let names = failed.iter().map(|check| check.name.clone());
            changes.push(format!("{} failed", band::first_few(names)));
        }

        for review in &pull.reviews {
            let change = format!("{} {}", review.reviewer, review.stance.deed());
            if is_new(format!("{change} {:?}", review.submitted_at)) && !changes.contains(&change) {
                changes.push(change);
            }
        }

        // Just after a push, the new commit's checks are not listed yet.
        let awaits_checks = self.has_had_checks && !pull.has_checks();
        let is_ready = pull.verdict() == Verdict::ReadyToMerge && !awaits_checks;
        if is_ready && is_new(format!("{} is ready", pull.head)) {
            changes.push("ready to merge".to_owned());
        }
        self.has_had_checks |= pull.has_checks();

        // The first reading is no change, and nothing needs the author once it has ended.
        if earlier.is_some() && pull.state == State::Open {
            self.untold.extend(changes);
        } else {
            self.untold.clear();
        }
    }

    pub fn has_untold(&self) -> bool {
        !self.untold.is_empty()
    }

    pub fn take_untold(&mut self) -> Vec<String> {
        std::mem::take(&mut self.untold)
    }
}
