//! Past decisions, and those that the person has not yet heard of.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use host::state::Rebuildable;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Context;

const FILE: &str = "history.json";
const MOST_ENTRIES: usize = 200;
const NOTIFY_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Default, Serialize, Deserialize)]
pub struct History(pub Vec<Entry>);

impl Rebuildable for History {
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub text: String,
    is_told: bool,
}

impl History {
    pub fn read(context: &Context) -> Self {
        context.state.read(FILE)
    }
}

/// Records it and shows it on the desktop. A session says it at its next chance.
pub fn announce(context: &Context, text: &str, is_urgent: bool) -> Result<()> {
    let (mut history, text) = (context.state.edit::<History>(FILE), host::text::plain(text));
    // The clock is read here because a switch can end minutes after its process began.
    history.0.push(Entry { at: Timestamp::now(), text: text.clone(), is_told: false });
    let excess = history.0.len().saturating_sub(MOST_ENTRIES);
    history.0.drain(..excess);
    let saved = history.save();

    let mut notifier = Command::new(if cfg!(target_os = "macos") { "osascript" } else { "notify-send" });
    if cfg!(target_os = "macos") {
        notifier.args([
            "-e",
            "on run words",
            "-e",
            "display notification (item 1 of words) with title \"rotate\"",
            "-e",
            "end run",
        ]);
    } else {
        notifier.args(["-u", if is_urgent { "critical" } else { "normal" }, "--", "rotate"]);
    }
    // Many machines have no desktop.
    let _ = host::process::output_within(notifier.arg(text), NOTIFY_DEADLINE);
    saved
}

pub fn take_untold(context: &Context) -> Vec<String> {
    if !context.machine.is_attended() || History::read(context).0.iter().all(|entry| entry.is_told) {
        return Vec::new();
    }
    let mut history = context.state.edit::<History>(FILE);
    let untold = history
        .0
        .iter_mut()
        .filter_map(|entry| (!std::mem::replace(&mut entry.is_told, true)).then(|| format!("rotate: {}", entry.text)));
    let untold = untold.collect();
    context.tolerate(history.save());
    untold
}
