//! Whether the present pace would spend a window before it resets.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Reading, Window};

const SAMPLES_PER_LOOKBACK: i32 = 10;
const LOOKBACKS_PER_SHORT_WINDOW: i32 = 10;
const DAY: SignedDuration = SignedDuration::from_hours(24);
/// Usage that falls by more percentage points than this shows that the window was reset early.
const MAX_JITTER: f64 = 1.0;

/// Earlier readings of the same window, oldest first, as `(time, percent used)`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History(Vec<(Timestamp, f64)>);

/// Returns the span over which the present pace is measured. A long window is judged over a whole
/// day, so that one busy afternoon is not projected through the nights.
fn lookback(length: SignedDuration) -> SignedDuration {
    if length > DAY { DAY } else { length / LOOKBACKS_PER_SHORT_WINDOW }
}

impl Reading {
    /// Moves on to a later reading, and remembers this one while it says something about pace.
    pub(crate) fn advance(&mut self, window: Window, at: Timestamp) {
        let has_reset = self.window.resets_at.is_some_and(|reset| reset <= at)
            || window.used_percent < self.window.used_percent - MAX_JITTER;
        match window.length() {
            Some(length) if !has_reset => self.keep_as_sample(at, lookback(length)),
            _ => self.history.0.clear(),
        }
        self.window = window;
        self.at = at;
    }

    /// Adds this reading to the history, unless it is close to the readings on both sides of it.
    fn keep_as_sample(&mut self, next_at: Timestamp, lookback: SignedDuration) {
        let samples = &mut self.history.0;
        let spacing = lookback / SAMPLES_PER_LOOKBACK;
        let is_far = |time: Timestamp| time.duration_since(self.at).abs() >= spacing;
        // The reading before a pause matters too: it shows that nothing was used meanwhile.
        if is_far(next_at) || samples.last().is_none_or(|&(last_at, _)| is_far(last_at)) {
            samples.push((self.at, self.window.used_percent));
        }
        // One sample from before the lookback stays, so that its start can be interpolated.
        let outdated =
            samples.iter().filter(|(time, _)| next_at.duration_since(*time) > lookback).count();
        samples.drain(..outdated.saturating_sub(1));
    }

    /// Returns how long the rest of the limit would last at the present pace. Returns `None` when
    /// it would last until the reset, is already spent, or has no known pace.
    pub fn runs_out_in(&self, now: Timestamp) -> Option<SignedDuration> {
        let length = self.window.length()?;
        let resets_at = self.window.resets_at?;
        let opened_at = resets_at.checked_sub(length).ok()?;
        let lookback = lookback(length);

        let used_before = self.used_at(now.checked_sub(lookback).ok()?, opened_at);
        let used_lately = self.window.used_percent - used_before;
        let left = 100.0 - self.window.used_percent;
        if used_lately <= 0.0 || left <= 0.0 {
            return None;
        }
        let seconds = lookback.as_secs_f64() * left / used_lately;
        let lasts = SignedDuration::try_from_secs_f64(seconds).ok()?;
        if lasts < resets_at.duration_since(now) { Some(lasts) } else { None }
    }

    /// Interpolates between the window's empty start, the samples and this reading.
    fn used_at(&self, time: Timestamp, opened_at: Timestamp) -> f64 {
        let mut earlier_at = opened_at;
        let mut earlier_used = 0.0;
        let latest = (self.at, self.window.used_percent);
        for &(later_at, later_used) in self.history.0.iter().chain([&latest]) {
            if time <= earlier_at {
                break;
            }
            if time < later_at {
                let gap = later_at.duration_since(earlier_at);
                let share = time.duration_since(earlier_at).div_duration_f64(gap);
                return earlier_used + share * (later_used - earlier_used);
            }
            earlier_at = later_at;
            earlier_used = later_used;
        }
        earlier_used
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
        let (first_at, first_used) = samples[0];
        let mut reading = Reading::new(window(first_used), minute(first_at));
        for &(at, used) in &samples[1..] {
            reading.advance(window(used), minute(at));
        }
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
