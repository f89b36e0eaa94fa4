//! One change in detail.

use std::time::Duration;

use anyhow::Result;
use base::text::{self, counted};
use host::view::Tone;
use similar::{ChangeTag, TextDiff};

use super::outline::target_of;
use crate::state::State;
use crate::step::Change;
use crate::store::{SMALL_FILE_BYTES, Store};

/// After this, the diff is still right but may be longer than it need be.
const TIME_TO_DIFF: Duration = Duration::from_millis(500);
const TAB: &str = "    ";

pub struct DiffLine {
    pub tone: Tone,
    pub text: String,
}

fn line(tone: Tone, text: impl Into<String>) -> DiffLine {
    DiffLine { tone, text: text.into() }
}

pub fn lines(store: &Store, change: &Change) -> Result<Vec<DiffLine>> {
    if let (Some(before), Some(after)) =
        (text_of(store, &change.before)?, text_of(store, &change.after)?)
        && before != after
    {
        return Ok(unified(&before, &after));
    }
    Ok(vec![
        line(Tone::Error, format!("- {}", describe(change.before.as_ref()))),
        line(Tone::Success, format!("+ {}", describe(change.after.as_ref()))),
    ])
}

/// Returns `None` for what cannot be shown as text.
fn text_of(store: &Store, state: &Option<State>) -> Result<Option<String>> {
    let Some(state) = state else { return Ok(Some(String::new())) };
    let small = state.as_file().filter(|file| file.stamp.size <= SMALL_FILE_BYTES);
    let Some(hash) = small.and_then(|file| file.hash()) else { return Ok(None) };
    let bytes = store.bytes(hash)?;
    let text = text::decode(&bytes);
    Ok(if text.contains('\0') { None } else { Some(text.into_owned()) })
}

fn unified(before: &str, after: &str) -> Vec<DiffLine> {
    let diff = TextDiff::configure().timeout(TIME_TO_DIFF).diff_lines(before, after);
    let mut lines = Vec::new();
    for hunk in diff.unified_diff().iter_hunks() {
        lines.push(line(Tone::Inactive, hunk.header().to_string()));
        for change in hunk.iter_changes() {
            let (tone, sign) = match change.tag() {
                ChangeTag::Delete => (Tone::Error, '-'),
                ChangeTag::Insert => (Tone::Success, '+'),
                ChangeTag::Equal => (Tone::Text, ' '),
            };
            lines.push(line(
                tone,
                format!("{sign}{}", change.value().trim_end().replace('\t', TAB)),
            ));
        }
    }
    lines
}

fn describe(state: Option<&State>) -> String {
    match state {
        None => "nothing".to_owned(),
        Some(State::File(file)) => {
            format!("a file of {}, mode {:o}", counted(file.stamp.size, "byte"), file.access.mode)
        }
        Some(State::Folder { access }) => format!("a folder, mode {:o}", access.mode),
        Some(State::Link(target)) => format!("a link to {}", target.display()),
        Some(State::Special | State::Skipped) => "a pipe, a socket or a device".to_owned(),
        Some(State::Ref(_)) => target_of(state).unwrap_or_default(),
    }
}
