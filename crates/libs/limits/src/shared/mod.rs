//! `<config>/keel/limits.json`: each account's newest reading, whichever session took it.

use std::collections::BTreeMap;

use anyhow::Result;
use base::Machine;
use base::file::FileStamp;
use base::state::{StateDir, StateFile};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    Account, ClaudeWindow, Reading, Report, Window, signed_in_account, uses_other_billing,
};

const FILE: &str = "limits.json";
const MAX_SESSIONS: usize = 64;
const KEEP_FOR: SignedDuration = SignedDuration::from_hours(8 * 24);
/// A time further ahead than this was taken before the clock was set back.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(60);

type Readings = BTreeMap<ClaudeWindow, Reading>;

/// The best that is known of the limits that apply to a session.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Standing {
    pub account: Option<Account>,
    /// Empty when no subscription applies, or nothing is known. A reading may have expired.
    pub readings: Readings,
}

#[derive(Default, Serialize, Deserialize)]
struct Store {
    /// `.claude.json` can run to megabytes, so it is parsed only when it has changed.
    login: Option<(FileStamp, Option<Account>)>,
    owners: Vec<(Owner, Readings)>,
    /// Least recently changed first.
    sessions: Vec<Sighting>,
}

impl StateFile for Store {
    const VERSION: u32 = 1;
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Owner {
    Account(Account),
    /// With no account on file, two sessions may well hold different tokens.
    Session(String),
}

/// What a session last reported, so that a repeat of it is not taken for a new response.
#[derive(Serialize, Deserialize)]
struct Sighting {
    session: String,
    account: Option<String>,
    /// When the session was found to have changed account. Earlier responses are the old one's.
    switched_at: Option<Timestamp>,
    last_request: Option<Timestamp>,
    /// `(percent used, reset in epoch seconds)` of the 5-hour and 7-day windows.
    figures: [Option<(f64, i64)>; 2],
}

/// Adds a session's report to the shared readings. The standing is good even when the second
/// value says that something could not be read or saved.
pub fn share(machine: &Machine, report: &Report) -> (Standing, Result<()>) {
    let mut store = StateDir::shared(machine).edit::<Store>(FILE);
    let never_had_limits = report.windows.is_empty()
        && store.sessions.iter().all(|known| known.session != report.session);
    if never_had_limits && (report.cache.is_some() || uses_other_billing(machine)) {
        // It has been answered without any, or is about to be: the subscription does not apply.
        return (Standing::default(), Ok(()));
    }
    match store.account(machine) {
        Ok(account) => (store.add(account, report, machine.now), store.save()),
        Err(error) => (Store::default().add(None, report, machine.now), Err(error)),
    }
}

/// The signed-in account's readings, for a caller that has none of its own.
pub fn standing(machine: &Machine, session: &str) -> Result<Standing> {
    let mut store: Store = StateDir::shared(machine).read(FILE);
    let account = store.account(machine)?;
    Ok(store.add(
        account,
        &Report { session: session.to_owned(), ..Report::default() },
        machine.now,
    ))
}

/// Fails with whatever would keep a reading from being shared.
pub fn check_sharing(machine: &Machine) -> Result<()> {
    StateDir::shared(machine).edit::<Store>(FILE).save()
}

impl Store {
    fn account(&mut self, machine: &Machine) -> Result<Option<Account>> {
        let Some(stamp) = FileStamp::of(&machine.claude_json()) else { return Ok(None) };
        if self.login.as_ref().is_none_or(|(known, _)| *known != stamp) {
            self.login = Some((stamp, signed_in_account(machine)?));
        }
        Ok(self.login.as_ref().and_then(|(_, account)| account.clone()))
    }

    fn add(&mut self, account: Option<Account>, report: &Report, now: Timestamp) -> Standing {
        let owner =
            account.clone().map_or_else(|| Owner::Session(report.session.clone()), Owner::Account);
        let position = self.owners.iter().position(|(known, _)| *known == owner);
        let mut readings = position.map(|index| self.owners[index].1.clone()).unwrap_or_default();
        readings.retain(|_, reading| reading.at.duration_since(now) < CLOCK_SLACK);

        let mut undated = Readings::new();
        for (kind, window, dating) in self.date(account.as_ref(), report, now) {
            match (dating, readings.get_mut(&kind)) {
                (Some(at), Some(known)) if at > known.at => known.advance(window, at),
                (Some(at), None) => drop(readings.insert(kind, Reading::new(window, at))),
                (None, known) if known.as_ref().is_none_or(|known| !known.is_current(now)) => {
                    undated.insert(kind, Reading::new(window, now));
                }
                _ => {}
            }
        }

        match position {
            Some(index) => self.owners[index].1.clone_from(&readings),
            None => self.owners.push((owner, readings.clone())),
        }
        self.sweep(now);
        // A figure of unknown age is better than none for its own session, but is never passed on.
        readings.extend(undated);
        Standing { account, readings }
    }

    /// The report's windows, each with the time of the response that it came from, if known.
    fn date(
        &mut self,
        account: Option<&Account>,
        report: &Report,
        now: Timestamp,
    ) -> Vec<(ClaudeWindow, Window, Option<Timestamp>)> {
        if report.windows.is_empty() {
            return Vec::new();
        }
        let last_request = report.cache.and_then(|cache| cache.last_request());
        let figures = ClaudeWindow::BOTH.map(|kind| {
            let window = report.windows.get(&kind)?;
            Some((window.used_percent, window.resets_at.unwrap_or_default().as_second()))
        });
        let account = account.map(Account::short_key);
        let position = self.sessions.iter().position(|sighting| sighting.session == report.session);
        let previous = position.map(|index| &self.sessions[index]);
        let switched_at = previous.and_then(|previous| {
            if previous.account == account { previous.switched_at } else { Some(now) }
        });

        let mut dated = Vec::new();
        for (index, kind) in ClaudeWindow::BOTH.into_iter().enumerate() {
            let Some(&window) = report.windows.get(&kind) else { continue };
            let at = match previous {
                Some(previous) if previous.figures[index] == figures[index] => last_request,
                _ if report.is_fresh => Some(now),
                // A subagent's response moves the limits but not the main conversation's cache.
                Some(previous)
                    if last_request.is_none() || !is_later(last_request, previous.last_request) =>
                {
                    Some(now)
                }
                _ => last_request,
            };
            let at = at.map(|at| at.min(now));
            if switched_at.is_none() || at > switched_at {
                dated.push((kind, window, at));
            }
        }

        let has_changed = previous.is_none_or(|previous| {
            previous.figures != figures
                || previous.account != account
                || is_later(last_request, previous.last_request)
        });
        if has_changed {
            self.sessions.retain(|sighting| sighting.session != report.session);
            self.sessions.push(Sighting {
                session: report.session.clone(),
                account,
                switched_at,
                last_request,
                figures,
            });
        }
        dated
    }

    fn sweep(&mut self, now: Timestamp) {
        self.sessions.drain(..self.sessions.len().saturating_sub(MAX_SESSIONS));
        self.owners.retain(|(owner, readings)| {
            let is_forgotten =
                matches!(owner, Owner::Session(id) if self.sessions.iter().all(|known| known.session != *id));
            !is_forgotten && readings.values().any(|reading| now.duration_since(reading.at) < KEEP_FOR)
        });
    }
}

/// The status line rounds to whole seconds where a mod does not, and both report one session.
fn is_later(time: Option<Timestamp>, than: Option<Timestamp>) -> bool {
    time.is_some_and(|time| {
        than.is_none_or(|than| time.duration_since(than) > SignedDuration::from_secs(1))
    })
}

#[cfg(test)]
mod tests;
