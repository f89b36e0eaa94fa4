//! A pull request as `gh pr view --json` gives it, and what that means for its author.

mod checks;
mod reviews;
#[cfg(test)]
pub mod tests;

use serde::{Deserialize, Serialize};

pub use self::checks::{Check, Outcome};
pub use self::reviews::{Review, Stance};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum State {
    Open,
    Merged,
    Closed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub url: String,
    pub title: String,
    pub state: State,
    pub is_draft: bool,
    /// The newest commit.
    pub head: String,
    pub merging: Merging,
    /// Whether the repository's rules ask for more approvals.
    pub lacks_approvals: bool,
    /// The people and teams that have been asked for a review.
    pub awaited: Vec<String>,
    /// Each reviewer's review that counts, and the comments that they made after it.
    pub reviews: Vec<Review>,
    /// This is `None` if the login may not read them.
    pub checks: Option<Vec<Check>>,
}

/// What GitHub says about merging.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Merging {
    Allowed,
    Conflicts,
    Behind,
    /// A rule or a check stands in the way, or GitHub has not worked it out yet.
    NotYet,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Merged,
    Closed,
    ChangesRequested,
    Draft,
    ReadyToMerge,
    Approved,
    AwaitingReview,
    Commented,
    NoReview,
}

/// gh's own fields. It prints an empty string where GitHub gives null, and may print null for
/// an empty list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Viewed {
    url: String,
    title: String,
    state: State,
    is_draft: bool,
    #[serde(default)]
    author: Account,
    head_ref_oid: String,
    #[serde(default)]
    mergeable: String,
    #[serde(default)]
    merge_state_status: String,
    #[serde(default)]
    review_decision: String,
    review_requests: Option<Vec<Account>>,
    reviews: Option<Vec<reviews::Viewed>>,
    status_check_rollup: Option<Vec<checks::Viewed>>,
}

#[derive(Default, Deserialize)]
struct Account {
    /// A team has a slug in place of a login.
    #[serde(default, alias = "slug")]
    login: String,
}

impl Pull {
    pub fn from_json(json: &[u8]) -> serde_json::Result<Self> {
        let viewed: Viewed = serde_json::from_slice(json)?;
        let merging = match (&*viewed.mergeable, &*viewed.merge_state_status) {
            ("CONFLICTING", _) | (_, "DIRTY") => Merging::Conflicts,
            (_, "BEHIND") => Merging::Behind,
            (_, "CLEAN" | "HAS_HOOKS") => Merging::Allowed,
            _ => Merging::NotYet,
        };
        // gh marks an app as such where it is an author, but not where it is a reviewer.
        let author = viewed.author.login.trim_start_matches("app/");
        Ok(Self {
            url: viewed.url,
            title: viewed.title,
            state: viewed.state,
            is_draft: viewed.is_draft,
            merging,
            lacks_approvals: viewed.review_decision == "REVIEW_REQUIRED",
            awaited: viewed
                .review_requests
                .into_iter()
                .flatten()
                .map(|account| account.login)
                .collect(),
            reviews: reviews::that_count(
                viewed.reviews.unwrap_or_default(),
                author,
                &viewed.head_ref_oid,
            ),
            checks: viewed.status_check_rollup.map(checks::latest_runs),
            head: viewed.head_ref_oid,
        })
    }

    pub fn checks_that(&self, outcome: Outcome) -> Vec<&Check> {
        self.checks.iter().flatten().filter(|check| check.outcome == outcome).collect()
    }

    pub fn has_checks(&self) -> bool {
        self.checks.as_ref().is_some_and(|checks| !checks.is_empty())
    }

    pub fn reviews_that(&self, stance: Stance) -> Vec<&Review> {
        self.reviews.iter().filter(|review| review.stance == stance).collect()
    }

    pub fn verdict(&self) -> Verdict {
        let has = |stance| !self.reviews_that(stance).is_empty();
        match self.state {
            State::Merged => Verdict::Merged,
            State::Closed => Verdict::Closed,
            State::Open if has(Stance::Objects) => Verdict::ChangesRequested,
            State::Open if self.is_draft => Verdict::Draft,
            State::Open if self.is_ready() => Verdict::ReadyToMerge,
            State::Open if has(Stance::Approves) => Verdict::Approved,
            State::Open if !self.awaited.is_empty() => Verdict::AwaitingReview,
            State::Open if has(Stance::Comments) => Verdict::Commented,
            State::Open => Verdict::NoReview,
        }
    }

    /// A repository with no rules lets anything be merged, even before its checks have begun. So
    /// something must have vouched for the pull request too.
    fn is_ready(&self) -> bool {
        let is_approved = !self.reviews_that(Stance::Approves).is_empty();
        let is_vouched_for = is_approved || (self.has_checks() && self.awaited.is_empty());
        let have_checks_passed =
            self.checks.iter().flatten().all(|check| check.outcome == Outcome::Passed);
        self.merging == Merging::Allowed
            && !self.lacks_approvals
            && have_checks_passed
            && is_vouched_for
    }
}
