//! What `usage-band doctor` tries.

use anyhow::Result;
use base::text;
use host::doctor::Check;

use crate::codex::Index;
use crate::history::{Prices, store};
use crate::{Context, next_event};

pub fn all(context: &Context) -> Vec<Check> {
    vec![
        Check::new(
            "Claude limits",
            claude(context),
            "Start Claude Code, which repairs this file or says how to.",
        ),
        Check::new(
            "sharing",
            limits::check_sharing(&context.machine).map(|()| "works".to_owned()),
            "Update the plugin, or delete that file.",
        ),
        Check::new(
            "Codex limits",
            codex(context),
            "Make the file readable, or move it out of Codex's folder.",
        ),
        Check::new(
            "history",
            store::describe(context),
            "Move that file out of its folder. A new ledger is made from the logs that remain.",
        ),
        Check::new(
            "prices",
            Prices::load(context).map(|_| format!("built in, of {}", Prices::DATE)),
            "Correct that file, or clear prices_file.",
        ),
        Check::new(
            "next event",
            next_event_text(context),
            r#"Write it as {"next_date": "2027-03-04", "next_text": "Demo"}, or clear next_file."#,
        ),
    ]
}

fn claude(context: &Context) -> Result<String> {
    let standing = limits::standing(&context.machine, "")?;
    if standing.account.is_none() {
        return Ok("no account is signed in, so each session shows only its own readings".into());
    }
    let Some(newest) = standing.readings.values().map(|reading| reading.at).max() else {
        return Ok("no reading yet; one comes with the next reply on a subscription".into());
    };
    Ok(format!("last read {} ago", text::duration(context.machine.now.duration_since(newest))))
}

fn codex(context: &Context) -> Result<String> {
    let home = transcript::codex::home(&context.machine);
    let now = context.machine.now;
    let today = context.machine.time_zone().to_datetime(now).date();
    let mut index = Index::default();
    index.refresh(&home, today, now);
    if let Some(fault) = index.faults.pop() {
        return Err(fault);
    }
    let home = home.display();
    let Some(limit) = index.limits.first() else {
        return Ok(format!("hidden, as no log of the last month in {home} has limits"));
    };
    Ok(format!("last read {} ago, in {home}", text::duration(now.duration_since(limit.at))))
}

fn next_event_text(context: &Context) -> Result<String> {
    match next_event::read(context)? {
        Some(event) => Ok(event.text),
        None => Ok("none".to_owned()),
    }
}
