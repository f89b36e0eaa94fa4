//! When a figure is amber or red, and the one toast that says so.

use std::collections::BTreeMap;

use base::text;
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
        match percent_left {
            left if left <= options.red_at => Self::Red,
            left if left <= options.amber_at => Self::Amber,
            _ => Self::Green,
        }
    }
}

/// The whole figure that is shown and judged. It is zero only when nothing is left.
pub fn percent_left(used_percent: f64) -> u8 {
    if used_percent >= 100.0 { 0 } else { 100 - (used_percent.round() as u8).min(99) }
}

/// The level of each limit that this session already knows about.
pub type Announced = BTreeMap<String, Level>;

pub fn toast(
    announced: &mut Option<Announced>,
    facts: &Facts,
    options: &Options,
) -> Option<String> {
    let mut levels = Announced::new();
    let mut sentences = Vec::new();
    for gauge in &facts.gauges {
        let Some(reading) = &gauge.reading else { continue };
        let (name, left) = (gauge.full_name(), percent_left(reading.window.used_percent));
        let level = Level::of(left, options);
        // What was already so when the session opened is in the row, and is not news.
        let known = announced
            .as_ref()
            .map_or(level, |announced| announced.get(&name).copied().unwrap_or_default());
        if level > known {
            let reset = reading
                .window
                .resets_at
                .map(|reset| text::duration(reset.duration_since(facts.now())));
            let reset = reset.map(|wait| format!(", resets in {wait}")).unwrap_or_default();
            let figure = if options.show == Show::Left {
                format!("{left}% left")
            } else {
                format!("{}% used", 100 - left)
            };
            sentences.push(text::plain(&format!("{name}: {figure}{reset}.")));
        }
        levels.insert(
            name,
            level.max(known.min(Level::of(left.saturating_sub(RECOVERY_POINTS), options))),
        );
    }
    *announced = Some(levels);
    // A plugin's second toast would replace its first, so they go as one.
    (options.toasts && !sentences.is_empty()).then(|| sentences.join(" "))
}

#[cfg(test)]
mod tests {
    use limits::{Reading, Window};

    use super::*;
    use crate::facts::Gauge;
    use crate::options::Segment;

    /// The positions in a session's series of readings at which a toast shows.
    fn toasts_at(series: &[Option<f64>]) -> Vec<usize> {
        let mut announced = None;
        let mut shows_toast = |used: Option<f64>| {
            let mut facts = Facts::default();
            let reading = used.map(|used_percent| {
                Reading::new(Window { used_percent, resets_at: None, minutes: None }, facts.now())
            });
            facts.gauges.push(Gauge::new(
                Segment::FiveHour,
                None,
                "5h".into(),
                reading,
                facts.now(),
            ));
            toast(&mut announced, &facts, &Options::default()).is_some()
        };
        (0..series.len()).filter(|&index| shows_toast(series[index])).collect()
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
