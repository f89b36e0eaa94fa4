//! Whether the present pace would spend a window before it resets.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Reading, Window};

const SAMPLES_PER_LOOKBACK: i32 = 10;

/// Earlier readings of the same window, oldest first, as `(time, percent used)`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History(Vec<(Timestamp, f64)>);

/// The span that "present" covers. A long window is judged over a whole day, so that one busy
/// afternoon is not projected through the nights.
fn lookback(length: SignedDuration) -> SignedDuration {
    const DAY: SignedDuration = SignedDuration::from_hours(24);
    if length > DAY { DAY } else { length / 10 }
}

impl Reading {
    /// Moves on to a later reading, and remembers this one while it says something about pace.
    pub(crate) fn advance(&mut self, window: Window, at: Timestamp) {
        let samples = &mut self.history.0;
        let has_reset = self.window.resets_at.is_some_and(|reset| reset <= at)
            || window.used_percent < self.window.used_percent - 1.0;
        match window.length().map(lookback) {
            Some(lookback) if !has_reset => {
                let spacing = lookback / SAMPLES_PER_LOOKBACK;
                let is_far_from =
                    |one: Timestamp, other: Timestamp| one.duration_since(other).abs() >= spacing;
                // The reading before a pause matters too: it shows that nothing was used meanwhile.
                if is_far_from(at, self.at)
                    || samples.last().is_none_or(|&(last, _)| is_far_from(self.at, last))
                {
                    samples.push((self.at, self.window.used_percent));
                }
                let outdated =
                    samples.iter().filter(|(time, _)| at.duration_since(*time) > lookback).count();
                samples.drain(..outdated.saturating_sub(1));
            }
            _ => samples.clear(),
        }
        (self.window, self.at) = (window, at);
    }

    /// How long the rest would last at the present pace, if that is not until the reset.
    pub fn runs_out_in(&self, now: Timestamp) -> Option<SignedDuration> {
        let (length, reset) = (self.window.length()?, self.window.resets_at?);
        let lookback = lookback(length);
        let used_before =
            self.used_at(now.checked_sub(lookback).ok()?, reset.checked_sub(length).ok()?);
        let (burnt, left) =
            (self.window.used_percent - used_before, 100.0 - self.window.used_percent);
        if burnt <= 0.0 || left <= 0.0 {
            return None;
        }
        let lasts =
            SignedDuration::try_from_secs_f64(lookback.as_secs_f64() * left / burnt).ok()?;
        (lasts < reset.duration_since(now)).then_some(lasts)
    }

    /// Interpolates between the window's empty start, the samples and this reading.
    fn used_at(&self, time: Timestamp, start: Timestamp) -> f64 {
        let mut before = (start, 0.0);
        for &after in self.history.0.iter().chain(&[(self.at, self.window.used_percent)]) {
            if time <= before.0 {
                break;
            }
            if time < after.0 {
                let share = time
                    .duration_since(before.0)
                    .div_duration_f64(after.0.duration_since(before.0));
                return before.1 + share * (after.1 - before.1);
            }
            before = after;
        }
        before.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minute(minute: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + 60 * minute).unwrap()
    }

    /// A window that opened at minute zero, read at each `(minute, percent)`.
    fn read(minutes: u32, samples: &[(i64, f64)]) -> Reading {
        let window = |used_percent| Window {
            used_percent,
            resets_at: Some(minute(minutes.into())),
            minutes: Some(minutes),
        };
        let mut reading = Reading::new(window(samples[0].1), minute(samples[0].0));
        samples[1..].iter().for_each(|&(at, used)| reading.advance(window(used), minute(at)));
        reading
    }

    fn minutes_left(reading: &Reading, now: i64) -> Option<i64> {
        reading.runs_out_in(minute(now)).map(|left| (left.as_secs() + 30) / 60)
    }

    #[test]
    fn a_lone_reading_gives_the_average_since_the_window_opened() {
        assert_eq!(minutes_left(&read(300, &[(120, 60.0)]), 120), Some(80));
        assert_eq!(minutes_left(&read(300, &[(180, 24.0)]), 180), None);
    }

    #[test]
    fn a_burst_counts_though_the_average_is_low() {
        assert_eq!(
            minutes_left(&read(300, &[(170, 10.0), (185, 25.0), (200, 40.0)]), 200),
            Some(60)
        );
    }

    #[test]
    fn a_pause_ends_the_warning() {
        assert_eq!(minutes_left(&read(300, &[(60, 60.0)]), 95), None);
        assert_eq!(
            minutes_left(&read(300, &[(58, 30.0), (59, 45.0), (60, 60.0), (150, 61.0)]), 150),
            None
        );
    }

    #[test]
    fn a_first_afternoon_is_not_projected_through_the_week() {
        assert_eq!(minutes_left(&read(10_080, &[(300, 10.0)]), 300), None);
        assert_eq!(minutes_left(&read(10_080, &[(300, 25.0)]), 300), Some(3 * 24 * 60));
    }

    #[test]
    fn history_stays_small_and_ends_at_an_early_reset() {
        let samples: Vec<_> = (1..290).map(|at| (at, at as f64 / 3.0)).collect();
        let mut reading = read(300, &samples);
        assert!(reading.history.0.len() <= 12);
        reading.advance(Window { used_percent: 1.0, ..reading.window }, minute(291));
        assert_eq!(reading.history, History::default());
    }
}
