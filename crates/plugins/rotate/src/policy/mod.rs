//! When to switch and where to. Nothing here reads a file or the clock.
//!
//! A reading is *hot* when one of its windows has reached the threshold, and *exhausted* when one
//! is wholly used.

#[cfg(test)]
mod tests;

use crate::options::Options;
use crate::records::{Ledger, Millis, Observation, Reading, Stamp, Window};

const MINUTE: Millis = 60_000;
/// How far in the future a time may lie, since another process can have read the clock later.
const CLOCK_SLACK: Millis = MINUTE;
/// No decision rests on an older reading of the active login.
const MAX_READING_AGE: Millis = 6 * 60 * MINUTE;
/// A reading that is not hot is recorded only while it is younger than this.
const FRESH: Millis = 5 * MINUTE;
/// How often swappy is asked for its profiles while no limit is near.
const PROBE_EVERY: Millis = MINUTE;
/// How long after a change of login a reading may still be the previous login's.
const QUIET: Millis = 2 * MINUTE;
/// The wait after a failure, in place of the cooldown.
const BACK_OFF: Millis = 2 * MINUTE;
/// How long a profile's reading is kept, which is a day more than the longest window.
const EXPIRY: Millis = 8 * 24 * 60 * MINUTE;
/// A profile within this many points of the threshold would have to be left again at once.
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
    /// The login stays as it is, for this reason.
    Stay(&'static str),
    /// The login is exhausted, but the cooldown runs until this time.
    Cooling { until: Millis },
    /// The login is at its limit, and no login has room before this time.
    Capped { until: Millis },
    /// Another profile takes over. The switch is a gamble if that profile's use is unknown.
    Switch { to: String, is_gamble: bool },
}

impl Window {
    fn reset_time(self) -> Millis {
        self.resets_at * 1_000
    }

    /// Returns the percentage used, which is 0 once the window has reset.
    fn used(self, now: Millis) -> f64 {
        if self.reset_time() > now { self.used_percentage } else { 0.0 }
    }

    /// Returns the later of two readings of a window. Use only grows until the reset, so a lower
    /// figure is an older one.
    fn later(new: Option<Self>, old: Option<Self>) -> Option<Self> {
        let (Some(new), Some(old)) = (new, old) else { return new.or(old) };
        let is_older = if new.resets_at == old.resets_at {
            new.used_percentage < old.used_percentage
        } else {
            new.resets_at < old.resets_at
        };
        Some(if is_older { old } else { new })
    }
}

/// How much of a profile is used. Loads are compared by the fullest window, and then by the sum.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Load {
    fullest: f64,
    sum: f64,
}

impl Reading {
    fn windows(&self) -> impl Iterator<Item = Window> {
        [self.five_hour, self.seven_day].into_iter().flatten()
    }

    fn fullest(&self, now: Millis) -> f64 {
        self.windows().map(|window| window.used(now)).fold(0.0, f64::max)
    }

    fn load(&self, now: Millis) -> Load {
        let sum = self.windows().map(|window| window.used(now)).sum();
        Load { fullest: self.fullest(now), sum }
    }

    /// Returns the reset times, by which one login's readings are told from another's.
    fn resets(&self) -> [Option<i64>; 2] {
        [self.five_hour, self.seven_day].map(|window| Some(window?.resets_at))
    }

    pub fn is_hot(&self, options: &Options, now: Millis) -> bool {
        self.fullest(now) >= options.threshold.into()
    }

    /// Returns when the last of the hot windows resets, or `None` if no window is hot.
    fn hot_until(&self, options: &Options, now: Millis) -> Option<Millis> {
        let hot = self.windows().filter(|window| window.used(now) >= options.threshold.into());
        hot.map(Window::reset_time).max()
    }

    fn is_exhausted(&self, now: Millis) -> bool {
        self.fullest(now) >= EXHAUSTED
    }

    fn is_fresh(&self, now: Millis) -> bool {
        now - self.ts < FRESH
    }

    fn is_usable(&self, now: Millis) -> bool {
        let age = now - self.ts;
        (-CLOCK_SLACK..=MAX_READING_AGE).contains(&age) && self.windows().next().is_some()
    }

    fn merged_over(self, known: Self) -> Self {
        Self {
            ts: self.ts.max(known.ts),
            five_hour: Window::later(self.five_hour, known.five_hour),
            seven_day: Window::later(self.seven_day, known.seven_day),
        }
    }
}

/// Whether a reading is worth starting swappy for. Far from a limit, that is once a minute.
pub fn deserves_a_look(reading: &Reading, ledger: &Ledger, options: &Options, now: Millis) -> bool {
    let is_due = reading.is_fresh(now) && (now - ledger.probed_at).abs() > PROBE_EVERY;
    reading.is_usable(now) && (is_due || reading.is_hot(options, now))
}

fn cooldown_end(stamp: Stamp, options: &Options) -> Millis {
    if stamp.failed {
        return stamp.at_ms + BACK_OFF;
    }
    stamp.at_ms + Millis::from(options.cooldown_minutes) * MINUTE
}

pub fn is_cooling(stamp: Stamp, options: &Options, now: Millis) -> bool {
    !stamp.stayed && stamp.at_ms <= now + CLOCK_SLACK && now < cooldown_end(stamp, options)
}

/// Returns the decision, and the ledger with what was learnt.
pub fn decide(
    seen: &Observation,
    mut ledger: Ledger,
    logins: &Logins,
    options: &Options,
    now: Millis,
) -> (Decision, Ledger) {
    ledger.catch_up(logins, options, now);
    if let Some(reason) = doubt(seen, &ledger, logins, now) {
        return (Decision::Stay(reason), ledger);
    }
    ledger.record(seen.reading, &logins.active, options, now);
    let decision = reason_to_stay(&seen.reading, &ledger, options, now)
        .unwrap_or_else(|| choose(&seen.reading, &ledger, logins, options, now));
    (decision, ledger)
}

/// Returns a reason to think that the reading is not the active login's.
fn doubt(
    seen: &Observation,
    ledger: &Ledger,
    logins: &Logins,
    now: Millis,
) -> Option<&'static str> {
    let reading = &seen.reading;
    if !reading.is_usable(now) {
        return Some("the reading is old, from the future or empty");
    }
    if seen.account.is_some() && logins.account.is_some() && seen.account != logins.account {
        return Some("the reading is another account's");
    }
    // A quiet time that ends later than any could was recorded before the clock was set back.
    let is_in_quiet_time =
        reading.ts < ledger.quiet_until && ledger.quiet_until <= now + QUIET + CLOCK_SLACK;
    if reading.ts < logins.changed_at || is_in_quiet_time {
        return Some("the reading spans a change of login");
    }
    if is_from_former_login(reading, ledger, &logins.active) {
        return Some("the reading is a former login's");
    }
    None
}

/// An idle session goes on reporting its last figures, even after the login has changed.
fn is_from_former_login(reading: &Reading, ledger: &Ledger, active: &str) -> bool {
    let has_same_resets = |known: &Reading| known.resets() == reading.resets();
    if let Some(own) = ledger.profiles.get(active) {
        return !has_same_resets(own) && ledger.profiles.values().any(has_same_resets);
    }
    // Two logins can share their reset times, so one that has no reading yet is compared only with
    // the login just before it.
    let previous = ledger.previous.as_ref().and_then(|name| ledger.profiles.get(name));
    previous.is_some_and(has_same_resets)
}

/// Returns a decision to stay, or `None` if it is time to look for another login.
fn reason_to_stay(
    reading: &Reading,
    ledger: &Ledger,
    options: &Options,
    now: Millis,
) -> Option<Decision> {
    if !reading.is_hot(options, now) {
        return Some(Decision::Stay("no window is near its limit"));
    }
    if is_cooling(ledger.stamp, options, now) {
        if reading.is_exhausted(now) {
            return Some(Decision::Cooling { until: cooldown_end(ledger.stamp, options) });
        }
        return Some(Decision::Stay("the cooldown is running"));
    }
    if ledger.is_chosen_hot && !reading.is_exhausted(now) {
        return Some(Decision::Stay("you chose this login, and it is not yet exhausted"));
    }
    None
}

/// The other profiles that are not known to be hot.
#[derive(Default)]
struct Candidates<'a> {
    /// The one with the least load, of those that have been measured.
    best: Option<(&'a str, Load)>,
    /// The first one that has no reading, or a reading of fewer windows than the active login's.
    unmeasured: Option<&'a str>,
}

impl<'a> Candidates<'a> {
    fn find(
        reading: &Reading,
        ledger: &Ledger,
        logins: &'a Logins,
        options: &Options,
        now: Millis,
    ) -> Self {
        let mut found = Self::default();
        for name in logins.profiles.iter().filter(|name| **name != logins.active) {
            match ledger.profiles.get(name) {
                Some(known) if known.is_hot(options, now) => {}
                Some(known) if known.windows().count() >= reading.windows().count() => {
                    let load = known.load(now);
                    if found.best.is_none_or(|(_, least)| load < least) {
                        found.best = Some((name, load));
                    }
                }
                _ => found.unmeasured = found.unmeasured.or(Some(name)),
            }
        }
        found
    }
}

/// Picks a login to replace a hot one. The worse the hot one's state, the less it asks of the next.
fn choose(
    reading: &Reading,
    ledger: &Ledger,
    logins: &Logins,
    options: &Options,
    now: Millis,
) -> Decision {
    let threshold = f64::from(options.threshold);
    let candidates = Candidates::find(reading, ledger, logins, options, now);
    if let Some((name, load)) = candidates.best
        && load.fullest <= (threshold - MARGIN).max(0.0)
    {
        return Decision::Switch { to: name.to_owned(), is_gamble: false };
    }
    // The rest of a 7-day window lasts for hours, but the rest of a 5-hour window does not.
    let is_five_hour_hot = reading.five_hour.is_some_and(|window| window.used(now) >= threshold);
    if !is_five_hour_hot && !reading.is_exhausted(now) {
        return Decision::Stay("no other login is known to be healthy, and this one still works");
    }
    if let Some(name) = candidates.unmeasured {
        return Decision::Switch { to: name.to_owned(), is_gamble: true };
    }
    if let Some((name, _)) = candidates.best
        && reading.is_exhausted(now)
    {
        return Decision::Switch { to: name.to_owned(), is_gamble: false };
    }
    let openings = ledger.profiles.values().filter_map(|known| known.hot_until(options, now));
    Decision::Capped { until: openings.min().unwrap_or(now) }
}

impl Ledger {
    /// Notes a change of login, whoever made it.
    pub fn arrive(&mut self, name: &str, now: Millis) {
        self.previous = self.active.replace(name.to_owned());
        self.quiet_until = now + QUIET;
        self.is_chosen_hot = false;
        self.stamp = Stamp::switch(now);
    }

    /// Forgets the profiles that are gone or expired, and notes a switch that the person has made.
    fn catch_up(&mut self, logins: &Logins, options: &Options, now: Millis) {
        self.profiles.retain(|name, reading| {
            logins.profiles.contains(name) && (-CLOCK_SLACK..EXPIRY).contains(&(now - reading.ts))
        });
        if self.active.as_ref().is_some_and(|known| *known != logins.active) {
            // The switch may have happened hours before anyone looked.
            let is_dated = self.probed_at < logins.changed_at && logins.changed_at < now;
            self.arrive(&logins.active, if is_dated { logins.changed_at } else { now });
            let known = self.profiles.get(&logins.active);
            self.is_chosen_hot = known.is_some_and(|reading| reading.is_hot(options, now));
        }
        self.active = Some(logins.active.clone());
        self.probed_at = now;
    }

    /// Takes in a reading of the active profile.
    fn record(&mut self, reading: Reading, active: &str, options: &Options, now: Millis) {
        let is_hot = reading.is_hot(options, now);
        // Even an old hot reading is kept, or the profile would look unmeasured once it is left.
        if is_hot || reading.is_fresh(now) {
            let known = self.profiles.entry(active.to_owned()).or_default();
            *known = reading.merged_over(*known);
        }
        if !is_hot {
            self.is_chosen_hot = false;
        }
    }
}
