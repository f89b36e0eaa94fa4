//! What a request would have cost at API prices.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use base::file;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Deserialize;
use toml::Value;
use transcript::requests::{Flags, Tokens, Usage};

use crate::Context;

const BUILT_IN: &str = include_str!("prices.toml");
const WEB_SEARCH_USD: f64 = 0.01;
const MAX_REFERRALS: usize = 8;
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_RATE: f64 = 1e9;

/// Dollars for a million tokens.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rates {
    #[serde(default = "always", rename = "from", deserialize_with = "day_in_ms")]
    from_ms: i64,
    /// The rates apply only to a context larger than this.
    above: Option<u32>,
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write_5m: f64,
    cache_write_1h: f64,
    /// The factor for fast mode. Without one, a fast request is unpriced.
    fast: Option<f64>,
    /// The same for the tier that Codex has above fast mode.
    ultrafast: Option<f64>,
    /// The factor for inference that is kept within the United States.
    us: Option<f64>,
}

/// These rates weigh an unpriced model against the others. They are never shown as a cost.
pub const TYPICAL: Rates = Rates {
    from_ms: always(),
    above: None,
    input: 4.0,
    output: 20.0,
    cache_read: 0.2,
    cache_write_5m: 5.0,
    cache_write_1h: 8.0,
    fast: None,
    ultrafast: None,
    us: None,
};

const fn always() -> i64 {
    i64::MIN
}

fn day_in_ms<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    let day = match Value::deserialize(deserializer)? {
        Value::Datetime(day) => day.to_string().parse::<Date>(),
        other => other.as_str().unwrap_or_default().parse(),
    };
    let midnight = day.and_then(|day| day.to_zoned(TimeZone::UTC));
    Ok(midnight.map_err(serde::de::Error::custom)?.timestamp().as_millisecond())
}

impl Rates {
    pub fn usd(&self, tokens: &Tokens) -> f64 {
        let parts = [
            (tokens.input, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read),
            (tokens.cache_write_5m, self.cache_write_5m),
            (tokens.cache_write_1h, self.cache_write_1h),
        ];
        parts.iter().map(|&(count, rate)| f64::from(count) * rate).sum::<f64>() / 1e6
    }

    fn applies_to(&self, usage: &Usage) -> bool {
        usage.at_ms >= self.from_ms && self.above.is_none_or(|above| usage.context > above)
    }

    fn is_valid(&self) -> bool {
        let numbers = [
            self.input,
            self.output,
            self.cache_read,
            self.cache_write_5m,
            self.cache_write_1h,
            self.fast.unwrap_or(1.0),
            self.ultrafast.unwrap_or(1.0),
            self.us.unwrap_or(1.0),
        ];
        numbers.iter().all(|number| (0.0..MAX_RATE).contains(number))
    }
}

/// One model's rates. The last that applies to a request is its price.
#[derive(Debug, Default, Clone)]
pub struct Price(Vec<Rates>);

impl Price {
    /// Returns `None` if the price is unknown.
    pub fn usd(&self, usage: &Usage) -> Option<f64> {
        let rates = self.0.iter().rfind(|rates| rates.applies_to(usage))?;
        let mut usd = rates.usd(&usage.tokens);
        if usage.flags.has(Flags::FAST) {
            usd *= rates.fast?;
        }
        if usage.flags.has(Flags::ULTRAFAST) {
            usd *= rates.ultrafast?;
        }
        if usage.flags.has(Flags::US_ONLY) {
            usd *= rates.us.unwrap_or(1.0);
        }
        Some(usd + f64::from(usage.web_searches) * WEB_SEARCH_USD)
    }
}

#[derive(Debug, Default)]
pub struct Prices(BTreeMap<String, Entry>);

#[derive(Debug)]
enum Entry {
    Rates(Vec<Rates>),
    SameAs(String),
}

impl Prices {
    /// When `prices.toml` was taken from its sources.
    pub const DATE: &str = "2027-01-02";

    pub fn load(context: &Context) -> Result<Self> {
        let mut prices = Self::default();
        prices.add(BUILT_IN)?;
        if !context.options.prices_file.is_empty() {
            let path = context.machine.expand_home(context.options.prices_file.as_ref());
            let added = prices.add_file(&path);
            added.with_context(|| format!("cannot read the prices in {}", path.display()))?;
        }
        Ok(prices)
    }

    pub fn of(&self, model: &str) -> Price {
        let mut name = model;
        for _ in 0..MAX_REFERRALS {
            match self.0.get(&key_for(name)).or_else(|| self.0.get(&plain_name(name))) {
                Some(Entry::SameAs(other)) => name = other,
                Some(Entry::Rates(rates)) => return Price(rates.clone()),
                None => break,
            }
        }
        Price::default()
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        self.add(&file::read_text(path, MAX_FILE_BYTES)?)
    }

    /// Adds a TOML table. A model's known rates still apply wherever its new ones do not.
    fn add(&mut self, table: &str) -> Result<()> {
        let mut referrals = Vec::new();
        for (model, value) in toml::from_str::<toml::Table>(table)? {
            let entry = match value {
                Value::String(other) => {
                    referrals.push((model.clone(), other.clone()));
                    Entry::SameAs(other)
                }
                _ => {
                    let Price(mut rates) = self.of(&model);
                    rates.extend(rates_in(value).with_context(|| format!("for {model}"))?);
                    Entry::Rates(rates)
                }
            };
            self.0.insert(key_for(&model), entry);
        }
        for (model, other) in referrals {
            let Price(rates) = self.of(&model);
            ensure!(!rates.is_empty(), "for {model}: {other} has no price");
        }
        Ok(())
    }
}

fn rates_in(value: Value) -> Result<Vec<Rates>> {
    // TOML reads `[gpt-5.1]` as a table `1` within a table `gpt-5`.
    let is_split_name = |key: &String| key.starts_with(|c: char| c.is_ascii_digit());
    let mut rows: Vec<Rates> = match value {
        Value::Array(_) => value.try_into()?,
        Value::Table(fields) if fields.keys().any(is_split_name) => {
            bail!("put a name with a dot in quotes")
        }
        _ => vec![value.try_into()?],
    };
    ensure!(rows.iter().all(Rates::is_valid), "a price must be a number, 0 or more");
    rows.sort_by_key(|rates| (rates.from_ms, rates.above));
    Ok(rows)
}

/// A name with a provider's prefix keeps it, because a price for `azure/gpt-5` is not one for
/// `gpt-5`.
fn key_for(model: &str) -> String {
    if model.contains('/') { model.trim().to_lowercase() } else { plain_name(model) }
}

/// Strips what providers put around a model's name, so that `us.anthropic.claude-x-20250101-v1:0`
/// becomes `claude-x`.
fn plain_name(model: &str) -> String {
    let name = model.trim().to_lowercase().replace('.', "-");
    let name = name.rsplit('/').next().unwrap_or_default();
    let name = name.find("claude-").map_or(name, |start| &name[start..]);
    let name = name.split(['[', '@']).next().unwrap_or_default();
    let parts: Vec<_> = name.split('-').collect();
    let mut parts = parts.as_slice();
    while let Some(shorter) = without_version(parts) {
        parts = shorter;
    }
    parts.join("-")
}

/// Takes one version or date off the end of a name's parts. Returns `None` if there is neither.
fn without_version<'a>(parts: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let is_digits =
        |part: &str, count| part.len() == count && part.bytes().all(|byte| byte.is_ascii_digit());
    let suffix_parts = match parts {
        [_, .., "latest" | "v1" | "v1:0" | "v2:0"] => 1,
        [_, .., date] if is_digits(date, 8) => 1,
        [_, .., year, month, day]
            if is_digits(year, 4) && is_digits(month, 2) && is_digits(day, 2) =>
        {
            3
        }
        _ => return None,
    };
    Some(&parts[..parts.len() - suffix_parts])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prices(own: &str) -> Result<Prices> {
        let mut prices = Prices::default();
        prices.add(BUILT_IN)?;
        prices.add(own)?;
        Ok(prices)
    }

    fn million_of_each(day: &str, context: u32, flags: u8) -> Usage {
        let [input, output, cache_read, cache_write_5m, cache_write_1h] = [1_000_000; 5];
        let at_ms = format!("{day}T12:00Z").parse::<jiff::Timestamp>().unwrap().as_millisecond();
        let tokens = Tokens { input, output, cache_read, cache_write_5m, cache_write_1h };
        Usage { at_ms, tokens, context, web_searches: 0, flags: Flags(flags) }
    }

    #[test]
    fn the_price_follows_the_day_the_context_and_the_mode() {
        let prices = prices("").unwrap();
        let usd = |model, day, context, flags| {
            prices.of(model).usd(&million_of_each(day, context, flags))
        };
        assert_eq!(usd("claude-opus-4-6", "2026-03-01", 200_000, 0), Some(46.75));
        assert_eq!(usd("claude-opus-4-6", "2026-03-01", 200_001, 0), Some(81.0));
        assert_eq!(usd("claude-opus-4-6", "2026-03-13", 200_001, 0), Some(46.75));
        assert_eq!(usd("claude-opus-5", "2026-12-01", 1, Flags::FAST), Some(93.5));
        assert_eq!(usd("claude-haiku-4-5", "2026-12-01", 1, Flags::FAST), None);
    }

    #[test]
    fn providers_spellings_are_known_and_a_new_model_is_not_guessed() {
        let prices = prices("").unwrap();
        let is_priced =
            |model| prices.of(model).usd(&million_of_each("2026-12-01", 1, 0)).is_some();
        for model in [
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
            "claude-sonnet-4@20250514",
            "anthropic/Claude-Opus-4.7[1m]",
            "gpt-5.1-codex-max",
            "gpt-5.5-2026-04-23",
        ] {
            assert!(is_priced(model), "{model}");
        }
        assert!(!["claude-opus-5-9", "gpt-5-turbo", "unknown", ""].into_iter().any(is_priced));
    }

    #[test]
    fn own_prices_replace_add_and_are_checked() {
        let rates = "input = 1\noutput = 1\ncache_read = 1\ncache_write_5m = 1\ncache_write_1h = 1";
        let own =
            prices(&format!("twin = 'claude-opus-5'\n[claude-opus-5]\nfrom = 2026-01-01\n{rates}"))
                .unwrap();
        assert_eq!(own.of("twin").usd(&million_of_each("2026-12-01", 1, 0)), Some(5.0));
        assert_eq!(own.of("twin").usd(&million_of_each("2025-12-01", 1, 0)), Some(46.75));
        let complaint = |own: &str| format!("{:#}", prices(own).unwrap_err());
        assert!(complaint("[new]\ninput = 1").contains("for new: missing field `output`"));
        assert!(complaint(&format!("[gpt-7.1]\n{rates}")).contains("in quotes"));
        assert!(complaint(&format!("[new]\n{rates}\nfast = nan")).contains("0 or more"));
    }
}
