//! How to call each CLI: the built-in files, and the user's own.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base::{Machine, file};
use serde::Deserialize;

use crate::answer::JsonAnswer;

/// In the order in which they are suggested.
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

/// Gives a `NAME.sh` the variables and the `_run` function that it expects.
const DROP_IN_SHELL: &str = r#"dir=$3 mode=$4 model=$5 prompt=$(cat "$6"); _run() ( "$@" ); _agent=$2; . "$1"; "run_$_agent""#;
const FILE_LIMIT: u64 = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adapter {
    #[serde(default)]
    pub about: String,
    pub program: String,
    #[serde(default)]
    pub args: Vec<String>,
    /// Without it, a read-only job runs in a copy.
    pub ro: Option<Access>,
    /// Without it, the agent cannot write.
    pub rw: Option<Access>,
    pub model: Option<Vec<String>>,
    #[serde(default)]
    pub prompt: Vec<String>,
    pub needs_prompt: Option<bool>,
    /// The variable that holds its API key, then other names for that key.
    #[serde(default)]
    pub keys: Vec<String>,
    pub status: Option<Status>,
    /// Without it, the answer is all of stdout.
    pub answer: Option<JsonAnswer>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Access {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub copy: bool,
}

/// A command that fails when nobody is signed in, and spends no quota.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Status {
    pub args: Vec<String>,
    /// What it prints instead of failing.
    pub signed_out: Option<String>,
}

impl Adapter {
    pub fn load(machine: &Machine, name: &str) -> Result<Self> {
        let own = |ending| {
            Some(user_dir(machine).join(format!("{name}.{ending}")))
                .filter(|file| is_name(name) && file.exists())
        };
        if let Some(file) = own("toml") {
            let parse =
                || Ok::<_, anyhow::Error>(toml::from_str(&file::read_text(&file, FILE_LIMIT)?)?);
            return parse().with_context(|| format!("cannot read {}", file.display()));
        }
        if let Some(file) = own("sh") {
            return Ok(Self::drop_in(name, &file));
        }
        let built_in = BUILT_IN.iter().find(|(known, _)| *known == name);
        let (_, file) = built_in.with_context(|| {
            format!("there is no agent named {name:?}; choose from {}", names(machine).join(", "))
        })?;
        Ok(toml::from_str(file)?)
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

    /// The variable for its API key, and the key from the environment or else from the key file.
    pub fn key(&self, machine: &Machine) -> Result<Option<(String, String)>> {
        let Some(variable) = self.keys.first() else { return Ok(None) };
        if let Some(key) = self.keys.iter().find_map(|name| machine.variable(name)) {
            return Ok(Some((variable.clone(), key.to_owned())));
        }
        let file = machine
            .path_variable("AGENTCALL_ENV")
            .unwrap_or_else(|| base::keys::usual_file(machine));
        for (name, key) in base::keys::read(&file)? {
            if self.keys.contains(&name) && !key.is_empty() {
                return Ok(Some((variable.clone(), key)));
            }
        }
        Ok(None)
    }
}

fn user_dir(machine: &Machine) -> PathBuf {
    let dir = machine
        .path_variable("AGENTCALL_AGENTS_D")
        .unwrap_or_else(|| machine.home.join(".config/agentcall/agents.d"));
    base::path::resolve(&dir)
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c != '-')
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'))
}

pub fn names(machine: &Machine) -> Vec<String> {
    let mut names: Vec<_> = BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).collect();
    let name_of = |file: fs::DirEntry| {
        let file = file.file_name().into_string().ok()?;
        let name = file.strip_suffix(".toml").or(file.strip_suffix(".sh"))?.to_owned();
        (is_name(&name) && !names.contains(&name)).then_some(name)
    };
    let own: BTreeSet<_> = fs::read_dir(user_dir(machine))
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(name_of)
        .collect();
    names.extend(own);
    names
}

/// The first installed agent that can write. claude spends the same limits, so it must be asked for.
pub fn installed_builder(machine: &Machine, preferred: &str) -> Option<String> {
    let others = names(machine).into_iter().filter(|name| name != "claude");
    [preferred.to_owned()].into_iter().chain(others).find(|name| {
        Adapter::load(machine, name)
            .is_ok_and(|adapter| adapter.rw.is_some() && adapter.find_program(machine).is_some())
    })
}

/// Starts a user's file, as a copy of the built-in one if there is one.
pub fn create(machine: &Machine, name: &str) -> Result<PathBuf> {
    ensure!(is_name(name), "a name may hold only lower-case letters, digits, _ and -");
    let file = user_dir(machine).join(format!("{name}.toml"));
    for taken in [&file, &file.with_extension("sh")] {
        ensure!(taken.symlink_metadata().is_err(), "{} already exists", taken.display());
    }
    let built_in = BUILT_IN.iter().find(|(known, _)| *known == name);
    let template = built_in.map_or(include_str!("new_adapter.toml"), |(_, file)| file);
    fs::create_dir_all(user_dir(machine))?;
    fs::write(&file, template.replace("@NAME@", name))?;
    Ok(file)
}
