//! Carries a decision out, once, however many sessions reach it together.

use anyhow::Result;
use host::text;
use jiff::SignedDuration;

use crate::Context;
use crate::history::announce;
use crate::policy::{self, Decision};
use crate::records::{Ledger, Millis, Observation, Stamp};
use crate::swappy::Swappy;

pub fn until(time: Millis, now: Millis) -> String {
    text::duration(SignedDuration::from_millis(time - now))
}

pub fn describe(decision: &Decision, now: Millis) -> String {
    match decision {
        Decision::Stay(reason) => format!("stay: {reason}"),
        Decision::Capped { until: time } => {
            format!("stay: no other login has room, and the earliest reset is in {}", until(*time, now))
        }
        Decision::Cooling { until: time } => format!("stay: the cooldown runs for another {}", until(*time, now)),
        Decision::Switch { to, is_gamble: false } => format!("switch to {to}"),
        Decision::Switch { to, is_gamble: true } => format!("switch to {to}, whose use is unknown"),
    }
}

/// What would happen, in words. It changes nothing.
pub fn preview(context: &Context, seen: &Observation) -> Result<String> {
    let (logins, now) = (Swappy::find(context)?.logins(context)?, context.machine.now.as_millisecond());
    Ok(describe(&policy::decide(seen, Ledger::read(&context.machine), &logins, &context.options, now).0, now))
}

/// Returns what a dry run has to say.
pub fn consider(context: &Context, seen: &Observation) -> Result<Option<String>> {
    let (machine, options, now) = (&context.machine, &context.options, context.machine.now.as_millisecond());
    if !policy::deserves_a_look(&seen.reading, &Ledger::read(machine), options, now) {
        return Ok(None);
    }
    let is_hot = seen.reading.is_hot(options, now);
    if options.dry_run {
        let preview = || preview(context, seen).unwrap_or_else(|error| format!("stay: {error:#}"));
        return Ok(is_hot.then(|| format!("rotate, in a dry run, would {}.", preview())));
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
    let Ok(lock) = context.state.lock("switch.lock") else { return Ok(None) };
    let news = act(context, &swappy, seen, is_hot)?;
    drop(lock);
    news.map_or(Ok(()), |(text, is_urgent)| announce(context, &text, is_urgent)).map(|()| None)
}

fn act(context: &Context, swappy: &Swappy, seen: &Observation, is_hot: bool) -> Result<Option<(String, bool)>> {
    let (machine, options, now) = (&context.machine, &context.options, context.machine.now.as_millisecond());
    let mut ledger = Ledger::read(machine);
    let failure = Stamp { at_ms: now, failed: true, stayed: false };
    let logins = match swappy.logins(context) {
        Ok(logins) => logins,
        Err(error) => {
            let matters = is_hot && !policy::is_cooling(ledger.stamp, options, now);
            (ledger.probed_at, ledger.stamp) = (now, if matters { failure } else { ledger.stamp });
            ledger.save(machine)?;
            return Ok(matters.then(|| (format!("A limit is near, but no login was switched: {error:#}."), true)));
        }
    };

    let (decision, mut ledger) = policy::decide(seen, ledger, &logins, options, now);
    if let Decision::Switch { .. } = decision {
        // Claimed first, so that a crash in mid-switch cannot lead to a second one.
        ledger.stamp = Stamp { at_ms: now, ..Stamp::default() };
    }
    ledger.save(machine)?;
    let from = &logins.active;
    let news = match decision {
        Decision::Stay(_) => return Ok(None),
        Decision::Cooling { until: time } => {
            let is_news = context.state.child("told").claim(&format!("{from} is cooling until {time}"));
            let text = format!(
                "{from} is exhausted, but the cooldown runs for another {}. `swappy use NAME` switches now.",
                until(time, now)
            );
            return Ok(is_news.then_some((text, false)));
        }
        Decision::Capped { until: time } => {
            let is_news = context.state.child("told").claim(&format!("{from} is capped until {time}"));
            let text = format!(
                "{from} is at its limit, and no other login has room. The earliest reset is in {}.",
                until(time, now)
            );
            return Ok(is_news.then_some((text, false)));
        }
        Decision::Switch { to, is_gamble } => match swappy.switch(&to) {
            Ok(()) => {
                ledger.arrive(&to, now);
                (
                    format!(
                        "Switched from {from}, which is near its limit, to {to}{}.",
                        if is_gamble { ", whose use is unknown" } else { "" }
                    ),
                    false,
                )
            }
            Err(error) => {
                ledger.stamp = failure;
                (format!("Could not switch from {from} to {to}: {error:#}."), true)
            }
        },
    };
    context.tolerate(ledger.save(machine));
    Ok(Some(news))
}
