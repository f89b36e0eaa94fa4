//! When a figure is amber or red, and the one toast that says so.

use std::collections::BTreeMap;

use base::text;
use jiff::Timestamp;
use limits::Window;
use serde::{Deserialize, Serialize};

use crate::facts::Facts;
use crate::options::{Options, Show};

/// How far a limit must recover before it can be announced again. Parallel sessions report a
/// little out of order, which would otherwise repeat a toast.
const RECOVERY_POINTS: u8 = 5;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Level {
    #[default]
    Green,
    Amber,
    Red,
}

impl Level {
    pub fn of(percent_left: u8, options: &Options) -> Self {
        if percent_left <= options.red_at {
            Self::Red
        } else if percent_left <= options.amber_at {
            Self::Amber
        } else {
            Self::Green
        }
    }
}

/// Returns the whole figure that is shown and judged. It is zero only when the limit is spent.
pub fn percent_left(used_percent: f64) -> u8 {
    if used_percent >= 100.0 { 0 } else { 100 - (used_percent.round() as u8).min(99) }
}

/// The level of each limit that this session already knows about.
pub type Announced = BTreeMap<String, Level>;

/// Returns a toast for the limits that have got worse since the last refresh, and updates
/// `announced`, which is `None` before the first refresh.
pub fn toast(
    announced: &mut Option<Announced>,
    facts: &Facts,
    options: &Options,
) -> Option<String> {
    let mut levels = Announced::new();
    let mut sentences = Vec::new();
    for gauge in &facts.gauges {
        let Some(reading) = &gauge.reading else { continue };
        let name = gauge.full_name();
        let left = percent_left(reading.window.used_percent);
        let level = Level::of(left, options);
        let known = match announced {
            Some(announced) => announced.get(&name).copied().unwrap_or_default(),
            // What was already so when the session opened is in the row, and is not news.
            None => level,
        };
        if level > known {
            sentences.push(sentence(&name, &reading.window, options.show, facts.now()));
        }
        let level_with_margin = Level::of(left.saturating_sub(RECOVERY_POINTS), options);
        let still_known = known.min(level_with_margin);
        levels.insert(name, level.max(still_known));
    }
    *announced = Some(levels);
    if !options.toasts || sentences.is_empty() {
        return None;
    }
    // A plugin's second toast would replace its first, so they go as one.
    Some(sentences.join(" "))
}

fn sentence(name: &str, window: &Window, show: Show, now: Timestamp) -> String {
    let left = percent_left(window.used_percent);
    let figure = match show {
        Show::Left => format!("{left}% left"),
        Show::Used => format!("{}% used", 100 - left),
    };
    let reset = match window.resets_at {
        Some(at) => format!(", resets in {}", text::duration(at.duration_since(now))),
        None => String::new(),
    };
    text::plain(&format!("{name}: {figure}{reset}."))
}

#[cfg(test)]
mod tests {
    use limits::Reading;

    use super::*;
    use crate::facts::Gauge;
    use crate::options::Segment;

    /// The positions in a session's series of readings at which a toast shows.
    fn toasts_at(series: &[Option<f64>]) -> Vec<usize> {
        let mut announced = None;
        let mut positions = Vec::new();
        for (position, used) in series.iter().enumerate() {
            let mut facts = Facts::default();
            let now = facts.now();
            let reading = used.map(|used_percent| {
                Reading::new(Window { used_percent, resets_at: None, minutes: None }, now)
            });
            facts.gauges.push(Gauge::new(Segment::FiveHour, None, "5h".into(), reading, now));
            if toast(&mut announced, &facts, &Options::default()).is_some() {
                positions.push(position);
            }
        }
        positions
    }

    #[test]
    fn one_toast_for_amber_and_one_for_red() {
        assert_eq!(
            toasts_at(&[10.0, 69.0, 70.0, 69.0, 71.0, 89.0, 90.0, 89.0, 100.0].map(Some)),
            [2, 6]
        );
    }

    #[test]
    fn a_reset_rearms_the_toasts() {
        assert_eq!(
            toasts_at(&[None, Some(95.0), None, Some(75.0), Some(2.0), Some(70.0)]),
            [1, 3, 5]
        );
    }

    #[test]
    fn a_session_that_opens_amber_is_told_only_of_red() {
        assert_eq!(toasts_at(&[75.0, 80.0, 92.0].map(Some)), [2]);
    }

    #[test]
    fn nothing_left_means_exhausted() {
        assert_eq!(
            [-3.0, 0.0, 23.5, 99.6, 100.0, 140.0].map(percent_left),
            [100, 100, 76, 1, 0, 0]
        );
    }
}
