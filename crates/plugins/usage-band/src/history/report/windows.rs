//! Past five-hour windows. Those that the band saw are exact, and the others are worked out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use transcript::requests::Agent;

use crate::history::ledger::{Ledger, Source};
use crate::history::logins::Logins;
use crate::history::sums::Names;

const HOUR_MS: i64 = 3_600_000;
const LENGTH_MS: i64 = 5 * HOUR_MS;

/// Whose limit a request counts towards. Accounts are told apart only if several are known.
pub type Holder<'a> = (Agent, Option<&'a str>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Window {
    pub span_ms: Range<i64>,
    pub is_estimate: bool,
}

pub struct Windows<'a> {
    logins: &'a Logins,
    has_several_accounts: bool,
    /// Each holder's windows, in order.
    by_holder: BTreeMap<Holder<'a>, Vec<Window>>,
}

impl<'a> Windows<'a> {
    /// Goes through every request, since each window's start depends on the one before.
    pub fn of(ledger: &Ledger, names: &Names, logins: &'a Logins) -> Result<Self> {
        let has_several_accounts = logins.accounts().len() > 1;
        let mut windows = Self { logins, has_several_accounts, by_holder: BTreeMap::new() };
        let mut times: BTreeMap<_, Vec<_>> = BTreeMap::new();
        ledger.each_in(&(i64::MIN..i64::MAX), |entry| {
            if let Some(source) = names.sources.get(&entry.log) {
                let at_ms = entry.usage.at_ms;
                times.entry(windows.holder(source, at_ms)).or_default().push(at_ms);
            }
        })?;
        for (holder, mut times) in times {
            let known_ends = match holder {
                (Agent::Codex, _) => BTreeSet::new(),
                (Agent::Claude, None) if has_several_accounts => BTreeSet::new(),
                (Agent::Claude, account) => logins.window_ends(account),
            };
            times.sort_unstable();
            windows.by_holder.insert(holder, cover(&times, &known_ends));
        }
        Ok(windows)
    }

    pub fn holder(&self, source: &Source, at_ms: i64) -> Holder<'a> {
        let account = self.logins.account_of(&source.owner.session, at_ms);
        (source.agent, account.filter(|_| self.has_several_accounts))
    }

    /// Returns the window of a request that is in the ledger.
    pub fn at(&self, holder: Holder<'a>, at_ms: i64) -> &Window {
        let windows = &self.by_holder[&holder];
        &windows[windows.partition_point(|window| window.span_ms.end <= at_ms)]
    }
}

/// Returns the windows that `times`, which are in order, fall in.
fn cover(times: &[i64], known_ends: &BTreeSet<i64>) -> Vec<Window> {
    let mut windows: Vec<Window> = Vec::new();
    for &at_ms in times {
        let last_end = windows.last().map_or(i64::MIN, |window| window.span_ms.end);
        if at_ms < last_end {
            continue;
        }
        let next_known = known_ends.range(at_ms + 1..).next().map(|&end| end - LENGTH_MS..end);
        let window = match next_known {
            Some(known) if known.start <= at_ms => {
                Window { span_ms: known.start.max(last_end)..known.end, is_estimate: false }
            }
            _ => {
                let start = (at_ms - at_ms.rem_euclid(HOUR_MS)).max(last_end);
                let end = next_known.map_or(i64::MAX, |known| known.start).min(start + LENGTH_MS);
                Window { span_ms: start..end, is_estimate: true }
            }
        };
        windows.push(window);
    }
    windows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_starts_on_the_hour_of_its_first_request_unless_its_end_is_known() {
        const MINUTE_MS: i64 = 60_000;
        let times = [70, 359, 360, 500, 540, 820, 835].map(|minutes| minutes * MINUTE_MS);
        let known_ends = BTreeSet::from([830 * MINUTE_MS]);
        let in_minutes = |window: Window| {
            (window.span_ms.start / MINUTE_MS, window.span_ms.end / MINUTE_MS, window.is_estimate)
        };
        assert_eq!(
            cover(&times, &known_ends).into_iter().map(in_minutes).collect::<Vec<_>>(),
            [(60, 360, true), (360, 530, true), (530, 830, false), (830, 1_130, true)]
        );
    }
}
