//! Carries a decision out, once, however many sessions reach it together.

use std::time::Duration;

use anyhow::Result;
use base::text;
use jiff::SignedDuration;

use crate::handover::{self, Switch};
use crate::history::{Urgency, announce};
use crate::policy::{self, Decision};
use crate::records::{Ledger, Millis, Observation, Stamp};
use crate::swappy::Swappy;
use crate::{Context, sign_in};

const LOCK: &str = "switch.lock";

/// What is left to do once a decision is in the ledger.
enum Action {
    Nothing,
    Announce { text: String, urgency: Urgency },
    Switch(Switch),
}

/// Returns the span from `now` to `time`, such as `1h05m`.
pub fn until(time: Millis, now: Millis) -> String {
    text::duration(SignedDuration::from_millis(time - now))
}

fn describe(decision: &Decision, now: Millis) -> String {
    match decision {
        Decision::Stay(reason) => format!("stay: {reason}"),
        Decision::Capped { until: time } => {
            let wait = until(*time, now);
            format!("stay: no other login has room, and the earliest reset is in {wait}")
        }
        Decision::Cooling { until: time } => {
            format!("stay: the cooldown runs for another {}", until(*time, now))
        }
        Decision::Switch { to, is_gamble: false } => format!("switch to {to}"),
        Decision::Switch { to, is_gamble: true } => format!("switch to {to}, whose use is unknown"),
    }
}

/// Returns the switch that swappy is working on at this moment.
pub fn running(context: &Context) -> Option<Switch> {
    let switch = handover::pending(context)?;
    match context.state.lock_within(LOCK, Duration::ZERO) {
        Ok(_) => None,
        Err(_) => Some(switch),
    }
}

/// Says what would happen, and changes nothing.
pub fn preview(context: &Context, seen: Option<&Observation>) -> Result<String> {
    if let Err(mismatch) = sign_in::check(context) {
        return Ok(format!("stay: {mismatch}"));
    }
    if let Some(switch) = running(context) {
        return Ok(format!("wait: swappy is still switching to {}", switch.to));
    }
    let Some(seen) = seen else { return Ok("stay: there is no reading yet".to_owned()) };
    let logins = Swappy::find(context)?.logins(context)?;
    let now = context.machine.now.as_millisecond();
    let ledger = Ledger::read(&context.machine);
    let (decision, _) = policy::decide(seen, ledger, &logins, &context.options, now);
    Ok(describe(&decision, now))
}

/// Acts on a reading. In a dry run it returns what it would have done, if a limit is near.
pub fn consider(context: &Context, seen: &Observation) -> Result<Option<String>> {
    let now = context.machine.now.as_millisecond();
    let ledger = Ledger::read(&context.machine);
    if !policy::deserves_a_look(&seen.reading, &ledger, &context.options, now) {
        return Ok(None);
    }
    if !context.options.dry_run {
        act(context, seen)?;
        return Ok(None);
    }
    if !is_near_limit(context, seen) {
        return Ok(None);
    }
    let preview = preview(context, Some(seen)).unwrap_or_else(|error| format!("stay: {error:#}"));
    Ok(Some(format!("rotate, in a dry run, would {preview}.")))
}

fn is_near_limit(context: &Context, seen: &Observation) -> bool {
    seen.reading.is_hot(&context.options, context.machine.now.as_millisecond())
}

/// Returns true to only one caller for each `key`, across all sessions.
fn is_first_to_tell(context: &Context, key: &str) -> bool {
    context.state.child("told").claim(key)
}

fn act(context: &Context, seen: &Observation) -> Result<()> {
    // A mismatch leaves the ledger alone, since sessions that do use the saved login share it.
    if let Err(mismatch) = sign_in::check(context) {
        let today = context.machine.now.strftime("%F");
        if is_near_limit(context, seen)
            && is_first_to_tell(context, &format!("{mismatch} on {today}"))
        {
            let text = format!("A limit is near, but no login was switched: {mismatch}.");
            announce(context, &text, Urgency::Normal)?;
        }
        return Ok(());
    }
    let swappy = match Swappy::find(context) {
        Ok(swappy) => swappy,
        Err(error) => {
            if is_first_to_tell(context, "swappy is missing") {
                announce(context, &format!("{error}."), Urgency::Normal)?;
            }
            return Ok(());
        }
    };
    context.state.create()?;
    let Ok(lock) = context.state.lock(LOCK) else {
        // Whoever holds the lock is already dealing with the limit.
        return Ok(());
    };
    match decide(context, &swappy, seen)? {
        Action::Nothing => Ok(()),
        Action::Announce { text, urgency } => {
            drop(lock);
            announce(context, &text, urgency)
        }
        Action::Switch(switch) => handover::start(context, &switch, lock),
    }
}

/// Decides, and saves what was learnt. The caller holds the lock.
fn decide(context: &Context, swappy: &Swappy, seen: &Observation) -> Result<Action> {
    let now = context.machine.now.as_millisecond();
    let ledger = Ledger::read(&context.machine);
    let logins = match swappy.logins(context) {
        Ok(logins) => logins,
        Err(error) => return record_failed_listing(context, ledger, seen, &error),
    };
    if let Some(switch) = handover::pending(context) {
        handover::conclude_unseen(context, &switch, &logins)?;
        return Ok(Action::Nothing);
    }

    let (decision, mut ledger) = policy::decide(seen, ledger, &logins, &context.options, now);
    if let Decision::Switch { .. } = decision {
        // The cooldown starts first, so that a crash in mid-switch cannot lead to a second one.
        ledger.stamp = Stamp::switch(now);
    }
    ledger.save(&context.machine)?;
    Ok(action_for(context, swappy, decision, logins.active))
}

/// The failure is announced only if it may have stood in the way of a switch.
fn record_failed_listing(
    context: &Context,
    mut ledger: Ledger,
    seen: &Observation,
    error: &anyhow::Error,
) -> Result<Action> {
    let now = context.machine.now.as_millisecond();
    ledger.probed_at = now;
    if !is_near_limit(context, seen) || policy::is_cooling(ledger.stamp, &context.options, now) {
        ledger.save(&context.machine)?;
        return Ok(Action::Nothing);
    }
    ledger.stamp = Stamp::failure(now);
    ledger.save(&context.machine)?;
    let text = format!("A limit is near, but no login was switched: {error:#}.");
    Ok(Action::Announce { text, urgency: Urgency::Critical })
}

/// `from` is the active profile.
fn action_for(context: &Context, swappy: &Swappy, decision: Decision, from: String) -> Action {
    let now = context.machine.now.as_millisecond();
    match decision {
        Decision::Stay(_) => Action::Nothing,
        Decision::Cooling { until: time } => {
            let text = format!(
                "{from} is exhausted, but the cooldown runs for another {}. `swappy use NAME` \
                 switches now.",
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
        Decision::Switch { to, is_gamble } => {
            let swappy = swappy.path().to_owned();
            Action::Switch(Switch { swappy, from, to, is_gamble, is_slow: false })
        }
    }
}

fn announce_once(context: &Context, key: &str, text: String) -> Action {
    if is_first_to_tell(context, key) {
        Action::Announce { text, urgency: Urgency::Normal }
    } else {
        Action::Nothing
    }
}
