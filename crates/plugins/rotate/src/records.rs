//! The snapshot, the ledger and the stamp. Times are epoch milliseconds, but resets are seconds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use base::json::or_default;
use base::{Machine, file};
use limits::{ClaudeWindow, Standing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

const FILE_LIMIT: u64 = 1 << 20;

pub type Millis = i64;

fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    f64::deserialize(deserializer).map(|number| number.clamp(0.0, 1e14) as i64)
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub used_percentage: f64,
    #[serde(deserialize_with = "whole")]
    pub resets_at: i64,
}

/// A window that lacks either figure is missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    #[serde(deserialize_with = "whole")]
    pub ts: Millis,
    #[serde(deserialize_with = "or_default")]
    pub five_hour: Option<Window>,
    #[serde(deserialize_with = "or_default")]
    pub seven_day: Option<Window>,
}

#[derive(Debug, Clone, Default)]
pub struct Observation {
    pub reading: Reading,
    pub account: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ledger {
    pub profiles: BTreeMap<String, Reading>,
    pub probed_at: Millis,
    /// Until then, a reading may still come from the login before.
    pub quiet_until: Millis,
    pub active: Option<String>,
    pub previous: Option<String>,
    /// The person chose the active profile although it was near a limit.
    pub is_chosen_hot: bool,
    #[serde(skip)]
    pub stamp: Stamp,
}

/// The last switch or attempt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Stamp {
    pub at_ms: Millis,
    pub failed: bool,
    pub stayed: bool,
}

const SNAPSHOT: (&str, &str) = ("SWAPPY_GUARD_SNAPSHOT", "usage-snapshot.json");
const LEDGER: (&str, &str) = ("SWAPPY_GUARD_LEDGER", "swappy-usage-by-profile.json");
const STAMP: (&str, &str) = ("SWAPPY_GUARD_STAMP", "swappy-guard-stamp.json");

fn path(machine: &Machine, (variable, name): (&str, &str)) -> PathBuf {
    machine.path_variable(variable).unwrap_or_else(|| machine.config_dir().join(name))
}

fn read<T: DeserializeOwned>(machine: &Machine, file: (&str, &str)) -> Option<T> {
    serde_json::from_str(&file::read_text(&path(machine, file), FILE_LIMIT).ok()?).ok()
}

impl Observation {
    /// What the person's own status-line script wrote.
    pub fn from_snapshot(machine: &Machine) -> Option<Self> {
        #[derive(Deserialize)]
        struct Snapshot {
            #[serde(deserialize_with = "whole")]
            ts: Millis,
            rate_limits: Reading,
            acct: Option<String>,
        }
        let Snapshot { ts, rate_limits, acct } = read(machine, SNAPSHOT)?;
        Some(Self {
            reading: Reading { ts, ..rate_limits },
            account: acct.filter(|account| !account.is_empty()),
        })
    }

    pub fn from_standing(Standing { account, readings }: Standing) -> Option<Self> {
        let [five_hour, seven_day] = ClaudeWindow::BOTH.map(|kind| {
            let window = readings.get(&kind)?.window;
            Some(Window {
                used_percentage: window.used_percent,
                resets_at: window.resets_at?.as_second(),
            })
        });
        let ts = readings.values().map(|reading| reading.at.as_millisecond()).max()?;
        Some(Self {
            reading: Reading { ts, five_hour, seven_day },
            account: account.map(|account| account.account_uuid),
        })
    }
}

impl Ledger {
    pub fn read(machine: &Machine) -> Self {
        Self {
            stamp: read(machine, STAMP).unwrap_or_default(),
            ..read(machine, LEDGER).unwrap_or_default()
        }
    }

    pub fn save(&self, machine: &Machine) -> Result<()> {
        let stamp = (self.stamp != read(machine, STAMP).unwrap_or_default())
            .then(|| (STAMP, serde_json::json!(self.stamp)));
        stamp.into_iter().chain([(LEDGER, serde_json::json!(self))]).try_for_each(
            |(file, mut json)| {
                json["version"] = 1.into();
                let file = path(machine, file);
                file::replace(&file, &json.to_string())
                    .with_context(|| format!("cannot write {}", file.display()))
            },
        )
    }
}
