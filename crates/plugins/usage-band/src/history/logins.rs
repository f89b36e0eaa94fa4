//! Which account each session used, and when that account's 5-hour windows ended.
//!
//! Transcripts say neither, so the band adds a line to a file whenever one of them changes.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;

use anyhow::Result;
use base::Machine;
use base::json::or_default;
use foldhash::HashMap;
use limits::Account;
use serde::{Deserialize, Serialize};

use super::store;
use crate::Context;
use crate::facts::Facts;
use crate::options::Segment;

/// The number in the name is the version of the format.
pub const FILE: &str = "logins-1.jsonl";

#[derive(Serialize, Deserialize)]
struct Login {
    session: String,
    from_ms: i64,
    /// This is `None` when the session was not using a subscription.
    account: Option<String>,
    window_end_ms: Option<i64>,
}

/// What a session last wrote to the file.
#[derive(Default, Serialize, Deserialize)]
pub struct Recorded {
    account_key: Option<String>,
    name: Option<String>,
    window_end_ms: Option<i64>,
    /// When that was last seen to be true. A change is noticed only after the request that made it.
    true_at_ms: i64,
}

impl From<i64> for Recorded {
    fn from(session_start_ms: i64) -> Self {
        Self { true_at_ms: session_start_ms, ..Self::default() }
    }
}

pub fn record(context: &Context, facts: &Facts, recorded: &mut Recorded) -> Result<()> {
    let Some(session) = &facts.session.present_id else { return Ok(()) };
    let five_hour = facts.limits.iter().find(|gauge| gauge.segment == Segment::FiveHour);
    let window_end = five_hour.and_then(|gauge| gauge.reading.as_ref()?.window.resets_at);
    let window_end_ms = window_end.map(|end| end.as_millisecond());
    let account_key = facts.account.as_ref().map(Account::short_key);
    let is_same_account = account_key == recorded.account_key;
    let is_news =
        !is_same_account || (window_end.is_some() && window_end_ms != recorded.window_end_ms);
    if is_news && context.options.history {
        if !is_same_account {
            recorded.name = present_account(&context.machine)?.filter(|_| facts.account.is_some());
        }
        let account = recorded.name.clone();
        let login = Login {
            session: session.clone(),
            from_ms: recorded.true_at_ms,
            account,
            window_end_ms,
        };
        // The line break comes first, in case the last line was cut short.
        let line = format!("\n{}", serde_json::to_string(&login)?);
        context
            .state
            .open(FILE, File::options().create(true).append(true))?
            .write_all(line.as_bytes())?;
        recorded.account_key = account_key;
        recorded.window_end_ms = window_end_ms;
    }
    recorded.true_at_ms = facts.now().as_millisecond();
    Ok(())
}

/// Returns the name that reports give to the account which is signed in.
pub fn present_account(machine: &Machine) -> Result<Option<String>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Profile {
        account_uuid: String,
        #[serde(default, deserialize_with = "or_default")]
        email_address: Option<String>,
        #[serde(default, deserialize_with = "or_default")]
        organization_name: Option<String>,
    }
    let Some(profile) = limits::signed_in_account::<Profile>(machine)? else { return Ok(None) };
    let person = profile.email_address.unwrap_or(profile.account_uuid);
    Ok(Some(match profile.organization_name {
        // A person's own organisation is named after their address.
        Some(organization) if !organization.contains(&person) => {
            format!("{person} ({organization})")
        }
        _ => person,
    }))
}

/// All that has been recorded, by session and in the order of time.
#[derive(Default)]
pub struct Logins(HashMap<String, Vec<Login>>);

impl Logins {
    pub fn read(context: &Context) -> Self {
        let mut sessions: HashMap<_, Vec<_>> = HashMap::default();
        for folder in store::folders(context) {
            let lines = fs::read(folder.join(FILE)).unwrap_or_default();
            for line in lines.split(|&byte| byte == b'\n') {
                if let Ok(login) = serde_json::from_slice::<Login>(line) {
                    sessions.entry(login.session.clone()).or_default().push(login);
                }
            }
        }
        for logins in sessions.values_mut() {
            logins.sort_by_key(|login| login.from_ms);
        }
        Self(sessions)
    }

    /// Returns `None` when the account is not known.
    pub fn account_of(&self, session: &str, at_ms: i64) -> Option<&str> {
        let login = self.0.get(session)?.iter().rfind(|login| login.from_ms <= at_ms)?;
        login.account.as_deref()
    }

    pub fn accounts(&self) -> BTreeSet<&str> {
        self.0.values().flatten().filter_map(|login| login.account.as_deref()).collect()
    }

    /// Returns when each known window of `account` ended, or of any account.
    pub fn window_ends(&self, account: Option<&str>) -> BTreeSet<i64> {
        let is_chosen = |login: &&Login| account.is_none() || login.account.as_deref() == account;
        self.0
            .values()
            .flatten()
            .filter(is_chosen)
            .filter_map(|login| login.window_end_ms)
            .collect()
    }
}
