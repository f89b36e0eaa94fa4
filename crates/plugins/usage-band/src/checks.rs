//! What `usage-band doctor` tries.

use anyhow::Result;
use base::text;
use host::doctor::Check;

use crate::codex::Index;
use crate::history::{Prices, store};
use crate::{Context, next_event};

pub fn all(context: &Context) -> Vec<Check> {
    let next_event =
        next_event::read(context).map(|event| event.map_or("none".to_owned(), |event| event.text));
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
            next_event,
            r#"Write it as {"next_date": "2027-03-04", "next_text": "Demo"}, or clear next_file."#,
        ),
    ]
}

fn claude(context: &Context) -> Result<String> {
    let standing = limits::standing(&context.machine, "")?;
    let newest = standing.readings.values().map(|reading| reading.at).max();
    Ok(match (standing.account, newest) {
        (None, _) => {
            "no account is signed in, so each session shows only its own readings".to_owned()
        }
        (_, None) => "no reading yet; one comes with the next reply on a subscription".to_owned(),
        (_, Some(at)) => {
            format!("last read {} ago", text::duration(context.machine.now.duration_since(at)))
        }
    })
}

fn codex(context: &Context) -> Result<String> {
    let (home, now) = (transcript::codex::home(&context.machine), context.machine.now);
    let mut index = Index::default();
    index.refresh(&home, context.machine.time_zone().to_datetime(now).date(), now);
    if let Some(fault) = index.faults.pop() {
        return Err(fault);
    }
    Ok(match index.limits.first() {
        Some(limit) => format!(
            "last read {} ago, in {}",
            text::duration(now.duration_since(limit.at)),
            home.display()
        ),
        None => format!("hidden, as no log of the last month in {} has limits", home.display()),
    })
}
