//! The environment, the clock and the home directory, read once.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

#[derive(Debug, Clone)]
pub struct Machine {
    pub home: PathBuf,
    pub now: Timestamp,
    variables: Vec<(OsString, OsString)>,
}

impl Machine {
    pub fn read() -> Result<Self> {
        let home = std::env::home_dir().context("there is no home directory: set HOME")?;
        Ok(Self { home, now: Timestamp::now(), variables: std::env::vars_os().collect() })
    }

    pub fn new(home: &Path, now: Timestamp, variables: &[(&str, &str)]) -> Self {
        let variables = variables.iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { home: home.to_owned(), now, variables }
    }

    /// A variable's text. An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.raw_variable(name)?.to_str()
    }

    pub fn path_variable(&self, name: &str) -> Option<PathBuf> {
        self.raw_variable(name).map(|path| self.expand_home(path.as_ref()))
    }

    fn raw_variable(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self
            .variables
            .iter()
            .find(|(key, _)| key == name || cfg!(windows) && key.eq_ignore_ascii_case(name))?;
        (!value.is_empty()).then_some(value)
    }

    /// The variables that start with `prefix`, named without it.
    pub fn variables_after<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.variables.iter().filter_map(move |(name, value)| {
            Some((name.to_str()?.strip_prefix(prefix)?, value.to_str()?))
        })
    }

    pub fn expand_home(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home.join(rest))
    }

    pub fn config_dir(&self) -> PathBuf {
        self.path_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| self.home.join(".claude"))
    }

    /// Claude Code's `.claude.json`, which sits beside the default config directory but inside a
    /// chosen one.
    pub fn claude_json(&self) -> PathBuf {
        self.path_variable("CLAUDE_CONFIG_DIR")
            .unwrap_or_else(|| self.home.clone())
            .join(".claude.json")
    }

    pub fn session_id(&self) -> Option<&str> {
        self.variable("CLAUDE_CODE_SESSION_ID")
    }

    /// `TimeZone::system` first lists every zone on the machine, which costs a third of the floor.
    pub fn time_zone(&self) -> TimeZone {
        let file = self
            .variable("TZ")
            .map_or("/etc/localtime".into(), |name| Path::new("/usr/share/zoneinfo").join(name));
        std::fs::read(file)
            .ok()
            .and_then(|data| TimeZone::tzif("Local", &data).ok())
            .unwrap_or_else(TimeZone::system)
    }

    /// False under `claude -p`, where nobody would read a notice.
    pub fn is_attended(&self) -> bool {
        self.variable("CLAUDE_CODE_SESSION_ATTENDED") != Some("0")
    }
}
