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

/// How insistent a desktop notification is.
#[derive(Debug, Clone, Copy)]
pub enum Urgency {
    Normal,
    Critical,
}

/// Returns the entries, oldest first.
pub fn read(context: &Context) -> Vec<Entry> {
    context.state.read::<History>(FILE).entries
}

/// Records `text` and shows it on the desktop. A session repeats it at its next chance.
pub fn announce(context: &Context, text: &str, urgency: Urgency) -> Result<()> {
    let text = base::text::plain(text);
    let mut history = context.state.edit::<History>(FILE);
    // The clock is read here because a switch can end minutes after its process began.
    history.add(Entry { at: Timestamp::now(), text: text.clone(), is_told: false });
    let saved = history.save();
    // Many machines have no desktop, so a failure is not worth reporting.
    let _ = base::process::output_within(notifier(urgency).arg(text), NOTIFY_DEADLINE);
    saved
}

/// Returns a command that shows its next argument on the desktop.
fn notifier(urgency: Urgency) -> Command {
    if cfg!(target_os = "macos") {
        let mut command = Command::new("osascript");
        command.args(["-e", "on run words"]);
        command.args(["-e", "display notification (item 1 of words) with title \"rotate\""]);
        command.args(["-e", "end run"]);
        return command;
    }
    let level = match urgency {
        Urgency::Normal => "normal",
        Urgency::Critical => "critical",
    };
    let mut command = Command::new("notify-send");
    command.args(["-u", level, "--", "rotate"]);
    command
}

/// Returns the lines that no session has shown yet, and marks them as shown.
pub fn take_untold(context: &Context) -> Vec<String> {
    if !context.machine.is_attended() || read(context).iter().all(|entry| entry.is_told) {
        return Vec::new();
    }
    let mut history = context.state.edit::<History>(FILE);
    let mut untold = Vec::new();
    for entry in &mut history.entries {
        if !entry.is_told {
            entry.is_told = true;
            untold.push(format!("rotate: {}", entry.text));
        }
    }
    context.tolerate(history.save());
    untold
}
