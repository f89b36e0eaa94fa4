//! The rows above the prompt, and the same rows as a list.

use base::text;
use host::view::{Group, Row, Tone, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::poll::Poll;
use crate::pull::{Merging, Outcome, Pull, Stance, State, Verdict};
use crate::watchlist::Followed;
use crate::{Address, draft};

const MAX_ROWS: usize = 4;
const NAMES_SHOWN: usize = 2;
const NAME_COLUMNS: usize = 24;
/// The title is cut at the edge, but lesser things give way to this much of it.
const TITLE_COLUMNS: usize = 20;
const SEPARATOR: &str = "  ";

// As the terminal narrows, a row loses its parts in this order.
const OWNER: u8 = 0;
const DETAIL: u8 = 1;
const DISMISS: u8 = 2;
const TITLE: u8 = 3;
const REVIEWERS: u8 = 4;
const BUTTON: u8 = 5;
const ESSENTIAL: u8 = 6;

/// What a button does. Its JSON is the button's name.
#[derive(Debug, Serialize, Deserialize)]
pub enum Press {
    Draft(Address),
    Dismiss(Address),
}

pub fn draw(followed: &[Followed], now: Timestamp) -> View {
    let mut shown: Vec<_> = followed.iter().collect();
    if shown.len() > MAX_ROWS {
        shown.sort_by_key(|one| !one.poll.pull.as_ref().is_some_and(needs_author));
        shown.truncate(MAX_ROWS - 1);
    }
    let mut rows: Vec<_> = shown.iter().map(|one| row(one, buttons(one), now)).collect();
    if shown.len() < followed.len() {
        let more = format!("and {} more: /pr-tracker lists them", followed.len() - shown.len());
        rows.push(Row::prose([(Tone::Inactive, more)]));
    }
    View { rows }
}

pub fn listing(followed: &[Followed], now: Timestamp) -> View {
    View { rows: followed.iter().map(|one| row(one, Vec::new(), now)).collect() }
}

fn needs_author(pull: &Pull) -> bool {
    let is_broken =
        pull.merging == Merging::Conflicts || !pull.checks_that(Outcome::Failed).is_empty();
    matches!(pull.verdict(), Verdict::ChangesRequested | Verdict::ReadyToMerge)
        || (pull.state == State::Open && is_broken)
}

fn buttons(Followed { address, poll }: &Followed) -> Vec<Group> {
    let button = |priority, label, press: Press| {
        Group::button(priority, label, serde_json::json!(press).to_string())
    };
    let mut buttons = Vec::new();
    if poll.pull.as_ref().is_some_and(draft::has_subject) {
        buttons.push(button(BUTTON, "Fix", Press::Draft(address.clone())));
    }
    buttons.push(button(DISMISS, "x", Press::Dismiss(address.clone())));
    buttons
}

fn row(Followed { address, poll }: &Followed, buttons: Vec<Group>, now: Timestamp) -> Row {
    let mut name = Group::of(OWNER, Tone::Inactive, format!("{}/", address.owner));
    name.push(ESSENTIAL, Tone::Heading, format!("{}#{}", address.repository, address.number));
    let mut groups = vec![name, age(poll, now)];
    let Some(pull) = &poll.pull else {
        groups.extend(buttons);
        return Row::join(groups, SEPARATOR);
    };

    groups.push(verdict(pull));
    if pull.state == State::Open {
        groups.extend([checks(pull), merging(pull)]);
    }
    groups.extend(buttons);
    groups.push(Group::of(TITLE, Tone::Text, text::clip(&pull.title, TITLE_COLUMNS)));
    let mut row = Row::join(groups, SEPARATOR);
    if let [.., separator, title] = &mut row.segments[..] {
        title.text = text::plain(&pull.title);
        // A terminal with no links prints the URL after the text, so the link has to come last.
        title.link = Some(address.url());
        // Where there is no room for its share, the title still takes what is left.
        separator.min_columns = 0;
        title.min_columns = 0;
    }
    if poll.is_old(now) {
        for segment in &mut row.segments {
            segment.tone = Tone::Inactive;
        }
    }
    row
}

fn age(poll: &Poll, now: Timestamp) -> Group {
    let trouble = poll.failure.as_ref().map(|failure| failure.label());
    if poll.pull.is_none() {
        return Group::of(ESSENTIAL, Tone::Inactive, trouble.unwrap_or("reading"));
    }
    let mut group = Group::default();
    if poll.is_old(now) {
        let age = text::duration(now.duration_since(poll.read_at));
        group.push(ESSENTIAL, Tone::Inactive, format!("{age} old"));
    }
    if let Some(trouble) = trouble {
        group.push(REVIEWERS, Tone::Inactive, format!(", {trouble}"));
    }
    group
}

fn verdict(pull: &Pull) -> Group {
    let (tone, words, stance) = match pull.verdict() {
        Verdict::Merged => (Tone::Success, "merged", None),
        Verdict::Closed => (Tone::Inactive, "closed", None),
        Verdict::ChangesRequested => (Tone::Error, "changes requested", Some(Stance::Objects)),
        Verdict::Draft => (Tone::Inactive, "draft", None),
        Verdict::ReadyToMerge => (Tone::Success, "ready to merge", Some(Stance::Approves)),
        Verdict::Approved => (Tone::Success, "approved", Some(Stance::Approves)),
        Verdict::AwaitingReview => (Tone::Warning, "awaiting review", None),
        Verdict::Commented => (Tone::Warning, "commented on", Some(Stance::Comments)),
        Verdict::NoReview => (Tone::Inactive, "no review", None),
    };
    let mut group = Group::of(ESSENTIAL, tone, words);
    let reviews = stance.map(|stance| pull.reviews_that(stance)).unwrap_or_default();
    let are_all_older = reviews.iter().all(|review| review.is_of_older_commit);
    if !reviews.is_empty() {
        let names = reviews.iter().map(|review| {
            let is_marked = review.is_of_older_commit && !are_all_older;
            format!("{}{}", review.reviewer, if is_marked { " (older commit)" } else { "" })
        });
        let link = if pull.verdict() == Verdict::ReadyToMerge { ", approved by" } else { " by" };
        group.push(REVIEWERS, tone, format!("{link} {}", first_few(names)));
        if are_all_older {
            group.push(ESSENTIAL, Tone::Warning, " (older commit)");
        }
    }
    let awaited = first_few(pull.awaited.iter().cloned());
    match pull.verdict() {
        Verdict::AwaitingReview => group.push(REVIEWERS, tone, format!(" by {awaited}")),
        Verdict::Merged | Verdict::Closed | Verdict::Draft => {}
        _ if !awaited.is_empty() => {
            group.push(DETAIL, Tone::Inactive, format!(", awaiting {awaited}"));
        }
        _ => {}
    }
    if pull.verdict() == Verdict::Approved && pull.lacks_approvals {
        group.push(ESSENTIAL, Tone::Warning, ", needs more");
    }
    group
}

fn checks(pull: &Pull) -> Group {
    if pull.checks.is_none() {
        return Group::of(DETAIL, Tone::Inactive, "checks hidden from this login");
    }
    let failed = pull.checks_that(Outcome::Failed);
    let running = pull.checks_that(Outcome::Running).len();
    let passed = pull.checks_that(Outcome::Passed).len();
    let mut parts = Vec::new();
    if !failed.is_empty() {
        let names = failed.iter().map(|check| text::clip(&check.name, NAME_COLUMNS));
        parts.push((Tone::Error, format!("{} failed", first_few(names))));
    }
    if running > 0 {
        parts.push((Tone::Warning, format!("{running} running")));
    }
    if passed > 0 {
        parts.push((Tone::Success, format!("{passed} passed")));
    }
    let mut group = Group::default();
    for (index, (tone, words)) in parts.into_iter().enumerate() {
        match index {
            0 => group.push(ESSENTIAL, tone, words),
            _ => group.push(DETAIL, tone, format!(", {words}")),
        }
    }
    group
}

fn merging(pull: &Pull) -> Group {
    match pull.merging {
        Merging::Conflicts => Group::of(ESSENTIAL, Tone::Error, "conflicts"),
        Merging::Behind => Group::of(ESSENTIAL, Tone::Warning, "behind"),
        Merging::Allowed | Merging::NotYet => Group::default(),
    }
}

/// Returns a list such as `lint, test +3`.
pub fn first_few(names: impl Iterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for name in names {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    if distinct.len() <= NAMES_SHOWN {
        return distinct.join(", ");
    }
    format!("{} +{}", distinct[..NAMES_SHOWN].join(", "), distinct.len() - NAMES_SHOWN)
}
