//! The environment, the clock and the home directory, read once.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// What a process knows of its surroundings. Tests make one up with [`Machine::new`].
#[derive(Debug, Clone)]
pub struct Machine {
    /// The user's home directory.
    pub home: PathBuf,
    /// The time at which the machine was read.
    pub now: Timestamp,
    variables: Vec<(OsString, OsString)>,
}

impl Machine {
    /// Reads the real environment and clock.
    pub fn read() -> Result<Self> {
        let home = std::env::home_dir().context("there is no home directory: set HOME")?;
        Ok(Self { home, now: Timestamp::now(), variables: std::env::vars_os().collect() })
    }

    /// A machine with only these variables.
    pub fn new(home: &Path, now: Timestamp, variables: &[(&str, &str)]) -> Self {
        let variables = variables.iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { home: home.to_owned(), now, variables }
    }

    /// A variable's text. An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.raw_variable(name)?.to_str()
    }

    /// A variable that holds a path, with a leading `~` expanded.
    pub fn path_variable(&self, name: &str) -> Option<PathBuf> {
        self.raw_variable(name).map(|path| self.expand_home(path.as_ref()))
    }

    fn raw_variable(&self, name: &str) -> Option<&OsStr> {
        let is_named =
            |key: &OsStr| key == name || (cfg!(windows) && key.eq_ignore_ascii_case(name));
        let (_, value) = self.variables.iter().find(|(key, _)| is_named(key))?;
        if value.is_empty() { None } else { Some(value) }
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

    /// Replaces a leading `~` with the home directory.
    pub fn expand_home(&self, path: &Path) -> PathBuf {
        match path.strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => path.to_owned(),
        }
    }

    /// Claude Code's configuration directory.
    pub fn config_dir(&self) -> PathBuf {
        self.config_dirs().swap_remove(0)
    }

    /// The configuration directory, and any others that follow it in a list with commas. Claude
    /// Code takes no such list, but people give one to tools that report on its logs.
    pub fn config_dirs(&self) -> Vec<PathBuf> {
        let Some(whole) = self.path_variable("CLAUDE_CONFIG_DIR") else {
            return vec![self.home.join(".claude")];
        };
        let list = self.variable("CLAUDE_CONFIG_DIR").unwrap_or_default();
        let parts = list.split(',').map(str::trim).filter(|part| !part.is_empty());
        let dirs: Vec<_> = parts.map(|part| self.expand_home(part.as_ref())).collect();
        // A folder's own name may have a comma in it.
        let is_list = list.contains(',')
            && dirs.iter().any(|dir| dir.is_dir())
            && !whole.join(".claude.json").exists()
            && !whole.join("projects").exists();
        if is_list { dirs } else { vec![whole] }
    }

    /// Claude Code's `.claude.json`, which sits beside the default config directory but inside a
    /// chosen one.
    pub fn claude_json(&self) -> PathBuf {
        let is_chosen = self.raw_variable("CLAUDE_CONFIG_DIR").is_some();
        if is_chosen { self.config_dir() } else { self.home.clone() }.join(".claude.json")
    }

    /// The id of the Claude Code session that started this process, if one did.
    pub fn session_id(&self) -> Option<&str> {
        self.variable("CLAUDE_CODE_SESSION_ID")
    }

    /// The local time zone.
    ///
    /// Its file is read directly, because `TimeZone::system` first lists every zone on the machine,
    /// which costs a third as much as starting a process.
    pub fn time_zone(&self) -> TimeZone {
        let file = match self.variable("TZ") {
            Some(name) => Path::new("/usr/share/zoneinfo").join(name),
            None => PathBuf::from("/etc/localtime"),
        };
        if let Ok(data) = std::fs::read(file)
            && let Ok(zone) = TimeZone::tzif("Local", &data)
        {
            return zone;
        }
        TimeZone::system()
    }

    /// Whether somebody would read a notice. Nobody would under `claude -p`.
    pub fn is_attended(&self) -> bool {
        self.variable("CLAUDE_CODE_SESSION_ATTENDED") != Some("0")
    }
}
