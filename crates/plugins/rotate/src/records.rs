//! The snapshot, the ledger and the stamp. Times are epoch milliseconds, but resets are seconds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use base::json::or_default;
use base::{Machine, file};
use limits::{ClaudeWindow, Standing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

const MAX_FILE_BYTES: u64 = 1 << 20;
/// Later times are clamped to this, so that turning seconds into milliseconds cannot overflow.
const MAX_TIME: f64 = 1e14;

pub type Millis = i64;

/// Reads a time that a script may have written with a fraction.
fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    f64::deserialize(deserializer).map(|number| number.clamp(0.0, MAX_TIME) as i64)
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub used_percentage: f64,
    #[serde(deserialize_with = "whole")]
    pub resets_at: i64,
}

/// A login's two usage windows at one moment. A window that lacks either figure is read as `None`.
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

/// A reading, and the id of the account that it came from, if that is known.
#[derive(Debug, Clone, Default)]
pub struct Observation {
    pub reading: Reading,
    pub account: Option<String>,
}

/// What is known about each of swappy's profiles.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ledger {
    pub profiles: BTreeMap<String, Reading>,
    /// When swappy was last asked which profile is active.
    pub probed_at: Millis,
    /// Until this time, a reading may still come from the previous login.
    pub quiet_until: Millis,
    pub active: Option<String>,
    pub previous: Option<String>,
    /// Whether the person chose the active profile although it was near a limit.
    pub is_chosen_hot: bool,
    /// The stamp, which has a file of its own.
    #[serde(skip)]
    pub stamp: Stamp,
}

/// The last switch or attempt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Stamp {
    pub at_ms: Millis,
    pub failed: bool,
    /// Whether it records a decision to stay, which starts no cooldown. rotate only reads this.
    pub stayed: bool,
}

impl Stamp {
    pub fn switch(at_ms: Millis) -> Self {
        Self { at_ms, failed: false, stayed: false }
    }

    pub fn failure(at_ms: Millis) -> Self {
        Self { at_ms, failed: true, stayed: false }
    }
}

/// A JSON file that is in the config directory, unless its variable names another path.
struct RecordFile {
    variable: &'static str,
    name: &'static str,
}

const SNAPSHOT: RecordFile =
    RecordFile { variable: "SWAPPY_GUARD_SNAPSHOT", name: "usage-snapshot.json" };
const LEDGER: RecordFile =
    RecordFile { variable: "SWAPPY_GUARD_LEDGER", name: "swappy-usage-by-profile.json" };
const STAMP: RecordFile =
    RecordFile { variable: "SWAPPY_GUARD_STAMP", name: "swappy-guard-stamp.json" };

impl RecordFile {
    fn path(&self, machine: &Machine) -> PathBuf {
        machine.path_variable(self.variable).unwrap_or_else(|| machine.config_dir().join(self.name))
    }

    /// Returns `None` if the file is missing or malformed.
    fn read<T: DeserializeOwned>(&self, machine: &Machine) -> Option<T> {
        let json = file::read_text(&self.path(machine), MAX_FILE_BYTES).ok()?;
        serde_json::from_str(&json).ok()
    }

    fn write(&self, machine: &Machine, record: &impl Serialize) -> Result<()> {
        let mut json = serde_json::to_value(record)?;
        json["version"] = 1.into();
        let path = self.path(machine);
        file::replace(&path, &json.to_string())
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Observation {
    /// Reads what the person's own status-line script wrote.
    pub fn from_snapshot(machine: &Machine) -> Option<Self> {
        #[derive(Deserialize)]
        struct Snapshot {
            #[serde(deserialize_with = "whole")]
            ts: Millis,
            rate_limits: Reading,
            acct: Option<String>,
        }
        let Snapshot { ts, rate_limits, acct } = SNAPSHOT.read(machine)?;
        Some(Self {
            reading: Reading { ts, ..rate_limits },
            account: acct.filter(|account| !account.is_empty()),
        })
    }

    /// Converts the readings that Keel's sessions share. Returns `None` if there are none.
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
        let stamp = STAMP.read(machine).unwrap_or_default();
        Self { stamp, ..LEDGER.read(machine).unwrap_or_default() }
    }

    pub fn save(&self, machine: &Machine) -> Result<()> {
        if self.stamp != STAMP.read(machine).unwrap_or_default() {
            STAMP.write(machine, &self.stamp)?;
        }
        LEDGER.write(machine, self)
    }
}
