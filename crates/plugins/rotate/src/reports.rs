//! `rotate status` and `rotate log`.

use anyhow::Result;
use base::text;
use serde_json::json;

use crate::records::{Ledger, Millis, Window};
use crate::swappy::Swappy;
use crate::switching::{self, until};
use crate::{Context, history, newest_observation};

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn status(context: &Context, format: &Format) -> Result<String> {
    let logins = Swappy::find(context)?.logins(context)?;
    let ledger = Ledger::read(&context.machine);
    let decision = switching::preview(context, newest_observation(context).as_ref())?;
    if format.json {
        let mut profiles = Vec::new();
        for name in &logins.profiles {
            profiles.push(json!({"name": name, "reading": ledger.profiles.get(name)}));
        }
        let status = json!({"active": logins.active, "profiles": profiles, "decision": decision});
        return Ok(status.to_string());
    }

    let now = context.machine.now.as_millisecond();
    let mut lines = Vec::new();
    for name in &logins.profiles {
        let star = if *name == logins.active { '*' } else { ' ' };
        let usage = match ledger.profiles.get(name) {
            Some(reading) => format!(
                "5h {}, 7d {}, read {} ago",
                describe(reading.five_hour, now),
                describe(reading.seven_day, now),
                until(now, reading.ts)
            ),
            None => "not measured".to_owned(),
        };
        lines.push(format!("{star} {name:<16} {usage}"));
    }
    lines.push(format!("Now it would {decision}."));
    Ok(lines.join("\n"))
}

fn describe(window: Option<Window>, now: Millis) -> String {
    let Some(window) = window else { return "unknown".to_owned() };
    let reset = window.resets_at * 1_000;
    if reset <= now {
        return "reset".to_owned();
    }
    format!("{:.0}% (resets in {})", window.used_percentage, until(reset, now))
}

pub fn log(context: &Context, format: &Format) -> String {
    let entries = history::read(context);
    if format.json {
        let entries = entries.iter().map(|entry| json!({"at": entry.at, "text": entry.text}));
        return entries.collect::<serde_json::Value>().to_string();
    }
    if entries.is_empty() {
        return "Nothing has happened yet.".to_owned();
    }
    let zone = context.machine.time_zone();
    let mut lines = Vec::new();
    for entry in &entries {
        let time = zone.to_datetime(entry.at).strftime("%F %R");
        lines.push(format!("{time}  {}", text::plain(&entry.text)));
    }
    lines.join("\n")
}
