//! The threshold, as a number of tokens or as a share of the model's context window.

use std::fmt;

use base::text;
use host::Plugin;
use host::options::{Kind, Saved};
use zone::Scale;

use crate::options::{DEFAULT_THRESHOLD, THRESHOLD_VARIABLE};
use crate::{Context, Smartzone};

const MAX_TOKENS: u64 = 100_000_000;
/// Only the mod learns the window. Without it, the smaller of Claude's windows is assumed.
const ASSUMED_WINDOW: u64 = 200_000;
const MAX_QUOTED_COLUMNS: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Threshold {
    Tokens(u64),
    Percent(f64),
}

impl Threshold {
    fn parse(text: &str) -> Option<Self> {
        let Some(number) = text.trim().strip_suffix('%') else {
            let tokens = Kind::Whole { min: 1, max: MAX_TOKENS }.parse(text)?;
            return Some(Self::Tokens(tokens.as_u64()?));
        };
        let percent: f64 = number.trim().parse().ok()?;
        if percent > 0.0 && percent <= 100.0 { Some(Self::Percent(percent)) } else { None }
    }

    /// A bad variable gives way to the saved option, and a bad option to the default.
    pub fn in_force(context: &Context) -> Self {
        Self::parse(&context.options.threshold)
            .or_else(|| Self::saved(context))
            .unwrap_or(Self::Tokens(DEFAULT_THRESHOLD))
    }

    fn saved(context: &Context) -> Option<Self> {
        let saved = Saved::from_settings(&context.machine, Smartzone::MANIFEST.name).ok()?;
        Self::parse(saved.get("threshold")?)
    }

    fn tokens(self, window: Option<u64>) -> u64 {
        match self {
            Self::Tokens(tokens) => tokens,
            Self::Percent(percent) => {
                let window = window.unwrap_or(ASSUMED_WINDOW) as f64;
                ((window * percent / 100.0).round() as u64).max(1)
            }
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tokens(tokens) => write!(formatter, "{} tokens", text::tokens(*tokens)),
            Self::Percent(percent) => write!(formatter, "{percent}% of the model's window"),
        }
    }
}

pub fn scale(context: &Context, window: Option<u64>) -> Scale {
    let threshold = Threshold::in_force(context).tokens(window);
    Scale { threshold, step: context.options.step.into() }
}

/// Says what is wrong with the threshold that was given, if anything is.
pub fn complaint(context: &Context) -> Option<String> {
    let given = &context.options.threshold;
    if Threshold::parse(given).is_some() {
        return None;
    }
    let name = match context.machine.variable(THRESHOLD_VARIABLE) {
        Some(_) => THRESHOLD_VARIABLE,
        None => "The option threshold",
    };
    let given = text::excerpt(given, MAX_QUOTED_COLUMNS);
    let used = Threshold::in_force(context);
    Some(format!("{name} is \"{given}\", but must be a size such as 90k or 40%. Using {used}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_is_tokens_or_a_share_of_the_window() {
        let tokens = |text| Threshold::parse(text).map(|parsed| parsed.tokens(Some(1_000_000)));
        for text in ["400000", "400k", "4e5", "400_000", "400,000", "40%", " 40.0 % "] {
            assert_eq!(tokens(text), Some(400_000), "{text}");
        }
        for text in ["", "%", "0", "0%", "-5%", "101%", "NaN%", "40%%", "4k%", "lots"] {
            assert_eq!(tokens(text), None, "{text}");
        }
        assert_eq!(Threshold::Percent(7.5).tokens(None), 15_000);
    }
}
