//! Past decisions, and those that the person has not yet heard of.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use base::log::{Log, LogEntry, Order};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Context;

const FILE: &str = "history.json";
const NOTIFY_DEADLINE: Duration = Duration::from_secs(3);

type History = Log<Entry>;

impl LogEntry for Entry {
    const VERSION: u32 = 1;
    const MAX_ENTRIES: usize = 200;
    const ORDER: Order = Order::OldestFirst;
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub text: String,
    is_told: bool,
}

/// Returns the entries, oldest first.
pub fn read(context: &Context) -> Vec<Entry> {
    context.state.read::<History>(FILE).entries
}

/// Records it and shows it on the desktop. A session says it at its next chance.
pub fn announce(context: &Context, text: &str, is_urgent: bool) -> Result<()> {
    let (mut history, text) = (context.state.edit::<History>(FILE), base::text::plain(text));
    // The clock is read here because a switch can end minutes after its process began.
    history.add(Entry { at: Timestamp::now(), text: text.clone(), is_told: false });
    let saved = history.save();

    let mut notifier =
        Command::new(if cfg!(target_os = "macos") { "osascript" } else { "notify-send" });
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
    let _ = base::process::output_within(notifier.arg(text), NOTIFY_DEADLINE);
    saved
}

pub fn take_untold(context: &Context) -> Vec<String> {
    if !context.machine.is_attended() || read(context).iter().all(|entry| entry.is_told) {
        return Vec::new();
    }
    let mut history = context.state.edit::<History>(FILE);
    let untold = history.entries.iter_mut().filter_map(|entry| {
        (!std::mem::replace(&mut entry.is_told, true)).then(|| format!("rotate: {}", entry.text))
    });
    let untold = untold.collect();
    context.tolerate(history.save());
    untold
}
