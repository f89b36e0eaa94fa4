//! Where each reviewer stands.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Account;

const MAX_BODY_CHARS: usize = 4_000;
/// GitHub shows this name for an account that was deleted.
const DELETED_ACCOUNT: &str = "ghost";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    Approves,
    Objects,
    Comments,
}

impl Stance {
    pub fn deed(self) -> &'static str {
        match self {
            Self::Approves => "approved",
            Self::Objects => "requested changes",
            Self::Comments => "commented",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub reviewer: String,
    pub stance: Stance,
    pub is_of_older_commit: bool,
    pub body: String,
    pub submitted_at: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Viewed {
    author: Account,
    state: String,
    body: String,
    commit: Commit,
    submitted_at: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
struct Commit {
    oid: String,
}

/// As on GitHub, a comment leaves its reviewer's approval or objection standing. The author's own
/// replies are listed as reviews too, and are left out.
pub fn that_count(mut all: Vec<Viewed>, author: &str, head: &str) -> Vec<Review> {
    all.sort_by_key(|review| review.submitted_at);
    let mut reviews: Vec<Review> = Vec::new();
    for viewed in all {
        let login = viewed.author.login;
        let reviewer = if login.is_empty() { DELETED_ACCOUNT.to_owned() } else { login };
        if reviewer == author {
            continue;
        }
        let stance = match &*viewed.state {
            "APPROVED" => Some(Stance::Approves),
            "CHANGES_REQUESTED" => Some(Stance::Objects),
            "COMMENTED" => Some(Stance::Comments),
            "DISMISSED" => None,
            _ => continue,
        };
        if stance != Some(Stance::Comments) {
            reviews.retain(|earlier| earlier.reviewer != reviewer);
        }
        let Some(stance) = stance else { continue };
        reviews.push(Review {
            reviewer,
            stance,
            is_of_older_commit: viewed.commit.oid != head,
            body: shorten(viewed.body),
            submitted_at: viewed.submitted_at,
        });
    }
    reviews
}

fn shorten(mut body: String) -> String {
    if let Some((end, _)) = body.char_indices().nth(MAX_BODY_CHARS) {
        body.replace_range(end.., "\n[The rest is on GitHub.]");
    }
    body
}
