//! One thing that a call would do, and why it is stopped.

use host::hook::Decision;
use protected::List;
use serde::{Deserialize, Serialize};

/// It never holds the command's own text, so neither a reason nor the log can leak a credential.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub decision: Decision,
    /// Such as `git push` or `gh pr merge`.
    pub action: String,
    /// The protected repository, where it is known.
    pub repository: Option<String>,
    /// Completes a sentence that starts with the action.
    pub rule: String,
}

impl Finding {
    pub fn sentence(&self) -> String {
        format!("{} {}.", self.action, self.rule)
    }

    pub fn reason(&self, list: &List) -> String {
        let sentence = self.sentence();
        match self.decision {
            Decision::Ask => format!("repo-guard: {sentence}"),
            Decision::Deny => format!(
                "repo-guard: {sentence} The agent never publishes there (see {}). Nothing was run. Do not look for \
                 another way: leave the exact command for the person to run. Local commits, fetches, issues and \
                 comments are fine.",
                list.file.display()
            ),
        }
    }
}
