//! When to switch and where to. Nothing here reads a file or the clock.

#[cfg(test)]
mod tests;

use crate::options::Options;
use crate::records::{Ledger, Millis, Observation, Reading, Stamp, Window};

pub const MINUTE: Millis = 60_000;
const OLDEST_READING: Millis = 6 * 60 * MINUTE;
const FRESH: Millis = 5 * MINUTE;
const QUIET: Millis = 2 * MINUTE;
const BACK_OFF: Millis = 2 * MINUTE;
const EXPIRY: Millis = 8 * 24 * 60 * MINUTE;
/// A profile this close to the threshold would have to be left again at once.
const MARGIN: f64 = 5.0;
const EXHAUSTED: f64 = 100.0;

/// Who is signed in, and who else could be.
#[derive(Debug, Clone, Default)]
pub struct Logins {
    pub profiles: Vec<String>,
    pub active: String,
    pub account: Option<String>,
    /// When swappy last changed anything.
    pub changed_at: Millis,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Decision {
    Stay(&'static str),
    /// Exhausted, while the cooldown runs until this time.
    Cooling {
        until: Millis,
    },
    /// Stuck, with nowhere to go before this time.
    Capped {
        until: Millis,
    },
    Switch {
        to: String,
        is_gamble: bool,
    },
}

impl Window {
    pub fn used(self, now: Millis) -> f64 {
        if self.resets_at * 1_000 > now { self.used_percentage } else { 0.0 }
    }
}

impl Reading {
    fn windows(&self) -> impl Iterator<Item = Window> {
        self.five_hour.into_iter().chain(self.seven_day)
    }

    fn fullest(&self, now: Millis) -> f64 {
        self.windows().map(|window| window.used(now)).fold(0.0, f64::max)
    }

    fn resets(&self) -> [Option<i64>; 2] {
        [self.five_hour, self.seven_day].map(|window| Some(window?.resets_at))
    }

    pub fn is_hot(&self, options: &Options, now: Millis) -> bool {
        self.fullest(now) >= options.threshold.into()
    }

    fn is_usable(&self, now: Millis) -> bool {
        (-MINUTE..=OLDEST_READING).contains(&(now - self.ts)) && self.windows().next().is_some()
    }

    /// Use only grows within a window, so a lower figure is an older one.
    fn merged_over(self, known: Self) -> Self {
        let later = |new: Option<Window>, old: Option<Window>| {
            old.into_iter().chain(new).max_by(|one, other| {
                one.resets_at
                    .cmp(&other.resets_at)
                    .then(one.used_percentage.total_cmp(&other.used_percentage))
            })
        };
        Self {
            ts: self.ts.max(known.ts),
            five_hour: later(self.five_hour, known.five_hour),
            seven_day: later(self.seven_day, known.seven_day),
        }
    }
}

/// Whether a reading is worth starting swappy for. Far from a limit, that is once a minute.
pub fn deserves_a_look(reading: &Reading, ledger: &Ledger, options: &Options, now: Millis) -> bool {
    let is_due = now - reading.ts < FRESH && (now - ledger.probed_at).abs() > MINUTE;
    reading.is_usable(now) && (is_due || reading.is_hot(options, now))
}

fn cooldown_end(stamp: Stamp, options: &Options) -> Millis {
    stamp.at_ms
        + if stamp.failed { BACK_OFF } else { Millis::from(options.cooldown_minutes) * MINUTE }
}

pub fn is_cooling(stamp: Stamp, options: &Options, now: Millis) -> bool {
    !stamp.stayed && stamp.at_ms <= now + MINUTE && now < cooldown_end(stamp, options)
}

/// The decision, and the ledger with what was learnt.
pub fn decide(
    seen: &Observation,
    mut ledger: Ledger,
    logins: &Logins,
    options: &Options,
    now: Millis,
) -> (Decision, Ledger) {
    let last_seen = std::mem::replace(&mut ledger.probed_at, now);
    ledger.profiles.retain(|name, reading| {
        logins.profiles.contains(name) && (-MINUTE..EXPIRY).contains(&(now - reading.ts))
    });
    if ledger.active.as_ref().is_some_and(|known| *known != logins.active) {
        // It may have happened hours before anyone looked.
        ledger.arrive(
            &logins.active,
            if (last_seen + 1..now).contains(&logins.changed_at) { logins.changed_at } else { now },
        );
        ledger.is_chosen_hot =
            ledger.profiles.get(&logins.active).is_some_and(|reading| reading.is_hot(options, now));
    }
    ledger.active = Some(logins.active.clone());
    if let Some(reason) = doubt(seen, &ledger, logins, now) {
        return (Decision::Stay(reason), ledger);
    }

    let reading = seen.reading;
    let is_hot = reading.is_hot(options, now);
    // Even an old hot reading is kept, or the profile would look unmeasured once it is left.
    if is_hot || now - reading.ts < FRESH {
        let known = ledger.profiles.entry(logins.active.clone()).or_default();
        *known = reading.merged_over(*known);
    }
    ledger.is_chosen_hot &= is_hot;
    let decision = match () {
        () if !is_hot => Decision::Stay("no window is near its limit"),
        () if is_cooling(ledger.stamp, options, now) && reading.fullest(now) >= EXHAUSTED => {
            Decision::Cooling { until: cooldown_end(ledger.stamp, options) }
        }
        () if is_cooling(ledger.stamp, options, now) => Decision::Stay("the cooldown is running"),
        () if ledger.is_chosen_hot && reading.fullest(now) < EXHAUSTED => {
            Decision::Stay("you chose this login, and it is not yet exhausted")
        }
        () => choose(&reading, &ledger, logins, options, now),
    };
    (decision, ledger)
}

/// Why the reading may not be the active login's.
fn doubt(
    seen: &Observation,
    ledger: &Ledger,
    logins: &Logins,
    now: Millis,
) -> Option<&'static str> {
    let has_resets_of = |name: Option<&String>| {
        name.and_then(|name| ledger.profiles.get(name))
            .is_some_and(|known| known.resets() == seen.reading.resets())
    };
    let is_a_former_login = has_resets_of(ledger.previous.as_ref())
        || ledger.profiles.contains_key(&logins.active)
            && ledger.profiles.keys().any(|name| has_resets_of(Some(name)));
    match () {
        () if !seen.reading.is_usable(now) => Some("the reading is old, from the future or empty"),
        () if seen
            .account
            .as_ref()
            .zip(logins.account.as_ref())
            .is_some_and(|(read, current)| read != current) =>
        {
            Some("the reading is another account's")
        }
        () if seen.reading.ts < logins.changed_at
            || seen.reading.ts < ledger.quiet_until
                && ledger.quiet_until <= now + QUIET + MINUTE =>
        {
            Some("the reading spans a change of login")
        }
        // An idle session goes on reporting its last figures.
        () if is_a_former_login && !has_resets_of(Some(&logins.active)) => {
            Some("the reading is a former login's")
        }
        () => None,
    }
}

fn choose(
    reading: &Reading,
    ledger: &Ledger,
    logins: &Logins,
    options: &Options,
    now: Millis,
) -> Decision {
    let threshold = f64::from(options.threshold);
    let is_exhausted = reading.fullest(now) >= EXHAUSTED;
    let is_stuck =
        is_exhausted || reading.five_hour.is_some_and(|window| window.used(now) >= threshold);

    let others = logins
        .profiles
        .iter()
        .filter(|name| **name != logins.active)
        .map(|name| (name, ledger.profiles.get(name)));
    let open = others.filter(|(_, known)| known.is_none_or(|known| !known.is_hot(options, now)));
    let (measured, unmeasured): (Vec<_>, Vec<_>) = open.partition(|(_, known)| {
        known.is_some_and(|known| known.windows().count() >= reading.windows().count())
    });
    let load = |known: &Reading| {
        (known.fullest(now), known.windows().map(|window| window.used(now)).sum::<f64>())
    };
    let best = measured
        .into_iter()
        .filter_map(|(name, known)| Some((name, load(known?))))
        .min_by(|(_, one), (_, other)| one.0.total_cmp(&other.0).then(one.1.total_cmp(&other.1)));

    let healthy = best
        .filter(|(_, (fullest, _))| *fullest <= (threshold - MARGIN).max(0.0))
        .map(|(name, _)| (name, false));
    let gamble = unmeasured.first().filter(|_| is_stuck).map(|(name, _)| (*name, true));
    let last_resort = best.filter(|_| is_exhausted).map(|(name, _)| (name, false));
    match healthy.or(gamble).or(last_resort) {
        Some((name, is_gamble)) => Decision::Switch { to: name.clone(), is_gamble },
        None if is_stuck => {
            // A profile opens once all of its hot windows have reset.
            let opens = |known: &Reading| {
                known
                    .windows()
                    .filter(|window| window.used(now) >= threshold)
                    .map(|window| window.resets_at * 1_000)
                    .max()
            };
            Decision::Capped {
                until: ledger.profiles.values().filter_map(opens).min().unwrap_or(now),
            }
        }
        None => Decision::Stay("no other login is known to be healthy, and this one still works"),
    }
}

impl Ledger {
    /// Notes a change of login, whoever made it.
    pub fn arrive(&mut self, name: &str, now: Millis) {
        self.previous = self.active.replace(name.to_owned());
        (self.quiet_until, self.is_chosen_hot) = (now + QUIET, false);
        self.stamp = Stamp { at_ms: now, ..Stamp::default() };
    }
}
