//! How to call each CLI: the built-in files, and the user's own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use base::{Machine, file};
use serde::Deserialize;

use crate::answer::JsonAnswer;

/// The name and the TOML of each built-in adapter, in the order in which they are suggested.
const BUILT_IN: [(&str, &str); 11] = [
    ("codex", include_str!("../adapters/codex.toml")),
    ("copilot", include_str!("../adapters/copilot.toml")),
    ("opencode", include_str!("../adapters/opencode.toml")),
    ("gemini", include_str!("../adapters/gemini.toml")),
    ("grok", include_str!("../adapters/grok.toml")),
    ("vibe", include_str!("../adapters/vibe.toml")),
    ("kimi", include_str!("../adapters/kimi.toml")),
    ("glm", include_str!("../adapters/glm.toml")),
    ("agy", include_str!("../adapters/agy.toml")),
    ("coderabbit", include_str!("../adapters/coderabbit.toml")),
    ("claude", include_str!("../adapters/claude.toml")),
];

/// A script that gives a `NAME.sh` the variables and the `_run` function that it expects.
const DROP_IN_SHELL: &str = concat!(
    r#"dir=$3 mode=$4 model=$5 prompt=$(cat "$6"); _run() ( "$@" ); "#,
    r#"_agent=$2; . "$1"; "run_$_agent""#
);
const MAX_FILE_BYTES: u64 = 1 << 20;

/// How to call one CLI. Its command line is `args`, the mode's `args`, `model`, and then `prompt`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adapter {
    #[serde(default)]
    pub about: String,
    pub program: String,
    #[serde(default)]
    pub args: Vec<String>,
    /// What makes the agent read-only. Without it, a read-only job runs in a copy.
    pub ro: Option<Access>,
    /// What lets the agent write. Without it, the agent cannot write.
    pub rw: Option<Access>,
    /// The arguments that choose a model, if the agent has any.
    pub model: Option<Vec<String>>,
    /// The arguments that pass the prompt. Unless some argument does, the prompt goes to stdin.
    #[serde(default)]
    pub prompt: Vec<String>,
    pub needs_prompt: Option<bool>,
    /// The variable that holds its API key, then other names for that key.
    #[serde(default)]
    pub keys: Vec<String>,
    pub status: Option<Status>,
    /// Where the answer is in the agent's JSON. Without it, the answer is all of stdout.
    pub answer: Option<JsonAnswer>,
}

/// What one mode adds to the command.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Access {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Whether a read-only job runs in a copy all the same.
    pub copy: bool,
}

/// A command that fails when nobody is signed in, and spends no quota.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Status {
    pub args: Vec<String>,
    /// The words that mean that nobody is signed in, for a command that succeeds either way.
    pub signed_out: Option<String>,
}

impl Adapter {
    /// Loads the user's `NAME.toml`, or else their `NAME.sh`, or else the built-in adapter.
    pub fn load(machine: &Machine, name: &str) -> Result<Self> {
        if let Some(path) = user_file(machine, name, "toml") {
            return Self::read(&path).with_context(|| format!("cannot read {}", path.display()));
        }
        if let Some(path) = user_file(machine, name, "sh") {
            return Ok(Self::drop_in(name, &path));
        }
        let Some(text) = built_in(name) else {
            bail!("there is no agent named {name:?}; choose from {}", names(machine).join(", "));
        };
        Ok(toml::from_str(text)?)
    }

    fn read(path: &Path) -> Result<Self> {
        Ok(toml::from_str(&file::read_text(path, MAX_FILE_BYTES)?)?)
    }

    fn drop_in(name: &str, file: &Path) -> Self {
        let args = [
            "-c",
            DROP_IN_SHELL,
            "agentcall",
            &file.to_string_lossy(),
            name,
            "{dir}",
            "{mode}",
            "{model}",
        ];
        Self {
            about: format!("The drop-in {}", file.display()),
            program: "bash".into(),
            args: args.map(str::to_owned).into(),
            rw: Some(Access::default()),
            model: Some(Vec::new()),
            prompt: vec!["{prompt_file}".into()],
            ..Self::default()
        }
    }

    pub fn find_program(&self, machine: &Machine) -> Option<PathBuf> {
        which::which(machine.expand_home(self.program.as_ref())).ok()
    }

    pub fn reads_in_a_copy(&self) -> bool {
        self.ro.as_ref().is_none_or(|access| access.copy)
    }

    /// Returns the variable for the agent's API key, and the key itself, from the environment or
    /// else from the key file.
    pub fn key(&self, machine: &Machine) -> Result<Option<(String, String)>> {
        let Some(variable) = self.keys.first() else { return Ok(None) };
        if let Some(key) = self.keys.iter().find_map(|name| machine.variable(name)) {
            return Ok(Some((variable.clone(), key.to_owned())));
        }
        let stored = match machine.path_variable("AGENTCALL_ENV") {
            Some(file) => base::keys::read(&file)?,
            None => base::keys::read_usual(machine)?,
        };
        for (name, key) in stored {
            if self.keys.contains(&name) && !key.is_empty() {
                return Ok(Some((variable.clone(), key)));
            }
        }
        Ok(None)
    }
}

fn built_in(name: &str) -> Option<&'static str> {
    let (_, text) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
    Some(text)
}

fn user_dir(machine: &Machine) -> PathBuf {
    let dir = machine
        .path_variable("AGENTCALL_AGENTS_D")
        .unwrap_or_else(|| machine.home.join(".config/agentcall/agents.d"));
    base::path::resolve(&dir)
}

/// Returns `None` if the user has no such file.
fn user_file(machine: &Machine, name: &str, extension: &str) -> Option<PathBuf> {
    if !is_name(name) {
        return None;
    }
    let path = user_dir(machine).join(format!("{name}.{extension}"));
    if path.exists() { Some(path) } else { None }
}

fn is_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('-')
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'))
}

/// Returns the names of the built-in agents, and then those that the user has added.
pub fn names(machine: &Machine) -> Vec<String> {
    let mut names: Vec<_> = BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).collect();
    let Ok(entries) = fs::read_dir(user_dir(machine)) else { return names };
    let mut added = BTreeSet::new();
    for entry in entries.flatten() {
        let Ok(file) = entry.file_name().into_string() else { continue };
        if let Some((name, "toml" | "sh")) = file.rsplit_once('.')
            && is_name(name)
            && built_in(name).is_none()
        {
            added.insert(name.to_owned());
        }
    }
    names.extend(added);
    names
}

/// Returns the name of an installed agent that can write, trying `preferred` first.
///
/// `claude` spends the same limits as the caller, so it is returned only when it is preferred.
pub fn installed_builder(machine: &Machine, preferred: &str) -> Option<String> {
    let can_build = |name: &str| {
        let Ok(adapter) = Adapter::load(machine, name) else { return false };
        adapter.rw.is_some() && adapter.find_program(machine).is_some()
    };
    if can_build(preferred) {
        return Some(preferred.to_owned());
    }
    names(machine).into_iter().find(|name| name != "claude" && can_build(name))
}

/// Starts a user's file, as a copy of the built-in one if there is one.
pub fn create(machine: &Machine, name: &str) -> Result<PathBuf> {
    ensure!(is_name(name), "a name may hold only lower-case letters, digits, _ and -");
    let file = user_dir(machine).join(format!("{name}.toml"));
    for taken in [&file, &file.with_extension("sh")] {
        ensure!(taken.symlink_metadata().is_err(), "{} already exists", taken.display());
    }
    let template = built_in(name).unwrap_or(include_str!("new_adapter.toml"));
    fs::create_dir_all(user_dir(machine))?;
    fs::write(&file, template.replace("@NAME@", name))?;
    Ok(file)
}
