//! Carries a decision out, once, however many sessions reach it together.

use std::time::Duration;

use anyhow::Result;
use base::text;
use jiff::SignedDuration;

use crate::handover::{self, Switch};
use crate::history::announce;
use crate::policy::{self, Decision};
use crate::records::{Ledger, Millis, Observation, Stamp};
use crate::swappy::Swappy;
use crate::{Context, sign_in};

const LOCK: &str = "switch.lock";

/// What is left to do once a decision is in the ledger.
enum Action {
    Nothing,
    Announce { text: String, is_urgent: bool },
    Switch(Switch),
}

pub fn until(time: Millis, now: Millis) -> String {
    text::duration(SignedDuration::from_millis(time - now))
}

pub fn describe(decision: &Decision, now: Millis) -> String {
    match decision {
        Decision::Stay(reason) => format!("stay: {reason}"),
        Decision::Capped { until: time } => {
            format!(
                "stay: no other login has room, and the earliest reset is in {}",
                until(*time, now)
            )
        }
        Decision::Cooling { until: time } => {
            format!("stay: the cooldown runs for another {}", until(*time, now))
        }
        Decision::Switch { to, is_gamble: false } => format!("switch to {to}"),
        Decision::Switch { to, is_gamble: true } => format!("switch to {to}, whose use is unknown"),
    }
}

/// The switch that swappy is working on at this moment.
pub fn running(context: &Context) -> Option<Switch> {
    let switch = handover::pending(context)?;
    match context.state.lock_within(LOCK, Duration::ZERO) {
        Ok(_) => None,
        Err(_) => Some(switch),
    }
}

/// What would happen, in words. It changes nothing.
pub fn preview(context: &Context, seen: Option<&Observation>) -> Result<String> {
    if let Err(mismatch) = sign_in::check(context) {
        return Ok(format!("stay: {mismatch}"));
    }
    if let Some(switch) = running(context) {
        return Ok(format!("wait: swappy is still switching to {}", switch.to));
    }
    let Some(seen) = seen else { return Ok("stay: there is no reading yet".to_owned()) };
    let (logins, now) =
        (Swappy::find(context)?.logins(context)?, context.machine.now.as_millisecond());
    Ok(describe(
        &policy::decide(seen, Ledger::read(&context.machine), &logins, &context.options, now).0,
        now,
    ))
}

/// Returns what a dry run has to say.
pub fn consider(context: &Context, seen: &Observation) -> Result<Option<String>> {
    let (machine, options, now) =
        (&context.machine, &context.options, context.machine.now.as_millisecond());
    if !policy::deserves_a_look(&seen.reading, &Ledger::read(machine), options, now) {
        return Ok(None);
    }
    let is_hot = seen.reading.is_hot(options, now);
    if options.dry_run {
        let preview =
            || preview(context, Some(seen)).unwrap_or_else(|error| format!("stay: {error:#}"));
        return Ok(is_hot.then(|| format!("rotate, in a dry run, would {}.", preview())));
    }
    // This leaves the ledger alone, since sessions that do use the saved login share it.
    if let Err(mismatch) = sign_in::check(context) {
        let today = machine.now.strftime("%F");
        if is_hot && context.state.child("told").claim(&format!("{mismatch} on {today}")) {
            announce(
                context,
                &format!("A limit is near, but no login was switched: {mismatch}."),
                false,
            )?;
        }
        return Ok(None);
    }
    let swappy = match Swappy::find(context) {
        Ok(swappy) => swappy,
        Err(error) if context.state.child("told").claim("swappy is missing") => {
            return announce(context, &format!("{error}."), false).map(|()| None);
        }
        Err(_) => return Ok(None),
    };
    // Whoever holds the lock is already dealing with it.
    context.state.create()?;
    let Ok(lock) = context.state.lock(LOCK) else { return Ok(None) };
    match decide(context, &swappy, seen, is_hot)? {
        Action::Nothing => {}
        Action::Announce { text, is_urgent } => {
            drop(lock);
            announce(context, &text, is_urgent)?;
        }
        Action::Switch(switch) => handover::start(context, &switch, lock)?,
    }
    Ok(None)
}

/// Decides, and saves what was learnt. The caller holds the lock.
fn decide(context: &Context, swappy: &Swappy, seen: &Observation, is_hot: bool) -> Result<Action> {
    let machine = &context.machine;
    let now = machine.now.as_millisecond();
    let mut ledger = Ledger::read(machine);
    let logins = match swappy.logins(context) {
        Ok(logins) => logins,
        Err(error) => {
            let matters = is_hot && !policy::is_cooling(ledger.stamp, &context.options, now);
            ledger.probed_at = now;
            if !matters {
                ledger.save(machine)?;
                return Ok(Action::Nothing);
            }
            ledger.stamp = Stamp { at_ms: now, failed: true, stayed: false };
            ledger.save(machine)?;
            let text = format!("A limit is near, but no login was switched: {error:#}.");
            return Ok(Action::Announce { text, is_urgent: true });
        }
    };
    if let Some(switch) = handover::pending(context) {
        handover::conclude_unseen(context, &switch, &logins)?;
        return Ok(Action::Nothing);
    }

    let (decision, mut ledger) = policy::decide(seen, ledger, &logins, &context.options, now);
    if let Decision::Switch { .. } = decision {
        // Claimed first, so that a crash in mid-switch cannot lead to a second one.
        ledger.stamp = Stamp { at_ms: now, ..Stamp::default() };
    }
    ledger.save(machine)?;
    let from = logins.active;
    Ok(match decision {
        Decision::Stay(_) => Action::Nothing,
        Decision::Cooling { until: time } => {
            let text = format!(
                "{from} is exhausted, but the cooldown runs for another {}. `swappy use NAME` switches now.",
                until(time, now)
            );
            announce_once(context, &format!("{from} is cooling until {time}"), text)
        }
        Decision::Capped { until: time } => {
            let text = format!(
                "{from} is at its limit, and no other login has room. The earliest reset is in {}.",
                until(time, now)
            );
            announce_once(context, &format!("{from} is capped until {time}"), text)
        }
        Decision::Switch { to, is_gamble } => Action::Switch(Switch {
            swappy: swappy.path().to_owned(),
            from,
            to,
            is_gamble,
            is_slow: false,
        }),
    })
}

fn announce_once(context: &Context, key: &str, text: String) -> Action {
    if context.state.child("told").claim(key) {
        Action::Announce { text, is_urgent: false }
    } else {
        Action::Nothing
    }
}
