//! swappy, which holds the logins and does the switch.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use host::process::stdout_within;
use host::state::FileStamp;
use serde::Deserialize;

use crate::Context;
use crate::policy::Logins;

/// With the notification's, these stay under the hook's 20 seconds.
const LIST_DEADLINE: Duration = Duration::from_secs(5);
const USE_DEADLINE: Duration = Duration::from_secs(10);

pub struct Swappy(PathBuf);

impl Swappy {
    pub fn find(context: &Context) -> Result<Self> {
        let name = &context.options.swappy;
        which::which(context.machine.expand_home(name.as_ref()))
            .map(Self)
            .ok()
            .with_context(|| format!("{name} is not installed, so no login will be switched"))
    }

    pub fn logins(&self, context: &Context) -> Result<Logins> {
        let listing = stdout_within(Command::new(&self.0).arg("ls"), LIST_DEADLINE)?;
        let rows: Vec<_> = listing.lines().filter_map(Row::parse).collect();
        let starred: Vec<_> = rows.iter().filter(|row| row.is_starred).collect();
        ensure!(starred.len() == 1, "`swappy ls` shows no single active profile");

        // The star goes stale after a /login, and switching then would file this login under that name.
        let signed_in: SignedIn = limits::signed_in_account(&context.machine)?.unwrap_or_default();
        let is_same = |email: &String| starred[0].email == "?" || starred[0].email.eq_ignore_ascii_case(email);
        ensure!(
            signed_in.email_address.as_ref().is_none_or(is_same),
            "you are not signed in as swappy's active profile, {}: run `swappy save NAME`",
            starred[0].name
        );

        let config =
            context.machine.path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| context.machine.home.join(".config"));
        Ok(Logins {
            profiles: rows.iter().map(|row| row.name.to_owned()).collect(),
            active: starred[0].name.to_owned(),
            account: signed_in.account_uuid,
            changed_at: FileStamp::of(&config.join("swappy/state.json"))
                .map_or(0, |stamp| stamp.modified.as_millisecond()),
        })
    }

    pub fn switch(&self, name: &str) -> Result<()> {
        stdout_within(Command::new(&self.0).args(["use", name]), USE_DEADLINE).map(drop)
    }
}

struct Row<'a> {
    is_starred: bool,
    name: &'a str,
    email: &'a str,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.strip_prefix("* ").or(line.strip_prefix("  "))?.split_whitespace();
        let name = words.next().filter(|name| {
            !name.starts_with('-') && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'))
        })?;
        Some(Self { is_starred: line.starts_with('*'), name, email: words.next().unwrap_or("?") })
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignedIn {
    account_uuid: Option<String>,
    email_address: Option<String>,
}
