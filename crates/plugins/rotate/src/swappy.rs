//! swappy, which holds the logins and does the switch.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use base::Machine;
use base::file::FileStamp;
use base::process::stdout_within;
use serde::Deserialize;

use crate::Context;
use crate::policy::Logins;
use crate::records::Millis;
use crate::sign_in::as_swappy_sees;

/// `swappy ls` changes nothing, so it is safe to end it.
const LIST_DEADLINE: Duration = Duration::from_secs(5);
const UNKNOWN_EMAIL: &str = "?";

pub struct Swappy(PathBuf);

impl Swappy {
    pub fn find(context: &Context) -> Result<Self> {
        let name = &context.options.swappy;
        match which::which(context.machine.expand_home(name.as_ref())) {
            Ok(path) => Ok(Self(path)),
            Err(_) => bail!("{name} is not installed, so no login will be switched"),
        }
    }

    pub fn logins(&self, context: &Context) -> Result<Logins> {
        let listing = stdout_within(Command::new(&self.0).arg("ls"), LIST_DEADLINE)?;
        let rows: Vec<_> = listing.lines().filter_map(Row::parse).collect();
        let signed_in: SignedIn =
            limits::signed_in_account(&as_swappy_sees(&context.machine))?.unwrap_or_default();
        let active = active_row(&rows, signed_in.email_address.as_deref())?;
        Ok(Logins {
            profiles: rows.iter().map(|row| row.name.to_owned()).collect(),
            active: active.name.to_owned(),
            account: signed_in.account_uuid,
            changed_at: last_change(&context.machine),
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

/// Returns when swappy last wrote its state, or 0 if it never has.
fn last_change(machine: &Machine) -> Millis {
    let config =
        machine.path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| machine.home.join(".config"));
    match FileStamp::of(&config.join("swappy/state.json")) {
        Some(stamp) => stamp.modified.as_millisecond(),
        None => 0,
    }
}

/// Finds the profile in use. The star in `swappy ls` goes stale after a `/login`, so this goes
/// first by who is signed in, as swappy itself does.
fn active_row<'a>(rows: &'a [Row<'a>], email: Option<&str>) -> Result<&'a Row<'a>> {
    let is_signed_in = |row: &Row| email.is_some_and(|email| row.email.eq_ignore_ascii_case(email));
    let owners: Vec<_> = rows.iter().filter(|row| is_signed_in(row)).collect();
    if let [owner] = owners[..] {
        return Ok(owner);
    }
    let starred: Vec<_> = rows.iter().filter(|row| row.is_starred).collect();
    let [starred] = starred[..] else { bail!("`swappy ls` shows no single active profile") };
    if email.is_none() || is_signed_in(starred) {
        return Ok(starred);
    }
    ensure!(
        owners.is_empty(),
        "several of swappy's profiles have your email address: run `swappy use NAME`"
    );
    ensure!(
        starred.email == UNKNOWN_EMAIL,
        "the login in use is none of swappy's profiles: run `swappy save NAME`"
    );
    Ok(starred)
}

/// A line of `swappy ls`, such as `* home dev@example.com`.
struct Row<'a> {
    is_starred: bool,
    name: &'a str,
    email: &'a str,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.strip_prefix("* ").or(line.strip_prefix("  "))?.split_whitespace();
        let name = words.next().filter(|name| is_profile_name(name))?;
        let email = words.next().unwrap_or(UNKNOWN_EMAIL);
        Some(Self { is_starred: line.starts_with('*'), name, email })
    }
}

/// The name is passed to `swappy use`, which must not take it for a flag.
fn is_profile_name(word: &str) -> bool {
    !word.starts_with('-') && word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'))
}

/// The account in Claude Code's `.claude.json`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignedIn {
    account_uuid: Option<String>,
    email_address: Option<String>,
}
