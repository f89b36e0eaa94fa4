//! The levels, and the sizes at which they begin.

use serde::{Deserialize, Serialize};

/// The sizes at which the levels begin, in tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scale {
    /// Where the first level begins.
    pub threshold: u64,
    /// The distance to the second level, and from there to the third.
    pub step: u64,
}

/// How long a context has grown. Beyond [`Level::FAR_PAST`], each doubling is one level more.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Level(u8);

impl Level {
    /// The context is under the threshold.
    pub const UNDER: Self = Self(0);
    /// It has reached the threshold.
    pub const PAST: Self = Self(1);
    /// It is one step further.
    pub const WELL_PAST: Self = Self(2);
    /// It is two steps further.
    pub const FAR_PAST: Self = Self(3);

    /// The words that go before the threshold, as in "well past 75k".
    pub fn words(self) -> &'static str {
        match self {
            Self::UNDER => "under",
            Self::PAST => "past",
            Self::WELL_PAST => "well past",
            _ => "far past",
        }
    }
}

impl Scale {
    /// The level of a context of this size.
    pub fn level(self, tokens: u64) -> Level {
        let well_past = self.threshold.saturating_add(self.step);
        let far_past = well_past.saturating_add(self.step).max(1);
        if tokens >= far_past {
            let doublings = (tokens / far_past).ilog2() as u8;
            Level(Level::FAR_PAST.0 + doublings)
        } else if tokens >= well_past {
            Level::WELL_PAST
        } else if tokens >= self.threshold {
            Level::PAST
        } else {
            Level::UNDER
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_steps_are_followed_by_doublings() {
        let scale = Scale { threshold: 75_000, step: 25_000 };
        let sizes = [74_999, 75_000, 99_999, 100_000, 125_000, 249_999, 250_000, 500_000, u64::MAX];
        assert_eq!(sizes.map(|tokens| scale.level(tokens).0), [0, 1, 1, 2, 3, 3, 4, 5, 50]);
    }

    #[test]
    fn a_damaged_scale_still_gives_a_level() {
        assert_eq!(Scale { threshold: 0, step: 0 }.level(0), Level::WELL_PAST);
        assert_eq!(Scale { threshold: u64::MAX, step: u64::MAX }.level(5), Level::UNDER);
    }
}
