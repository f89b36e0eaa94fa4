//! The providers, as data: the built-in table, the user's file, and variables.

pub mod cooldowns;
pub mod exchange;
pub mod local;

use std::io::ErrorKind;
use std::net::IpAddr;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base::{Machine, file};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Options;

const FILE_LIMIT: u64 = 1 << 20;
pub const LOCAL: &str = "local";

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provider {
    #[serde(skip)]
    pub name: String,
    pub base: String,
    /// The variables that may hold its key. With none, it needs no key.
    pub keys: Vec<String>,
    #[serde(skip)]
    pub key: Option<String>,
    pub model: String,
    pub input_tokens: usize,
    pub output_tokens: usize,
    pub requests_per_minute: Option<usize>,
    pub concurrency: usize,
    pub json: JsonSupport,
    pub training: String,
    /// More fields for each request.
    pub body: Map<String, Value>,
    #[serde(skip)]
    pub is_ollama: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JsonSupport {
    Schema,
    Object,
    None,
}

impl Default for Provider {
    fn default() -> Self {
        Self {
            name: String::new(),
            base: String::new(),
            keys: Vec::new(),
            key: None,
            model: String::new(),
            input_tokens: 24_000,
            output_tokens: 4_096,
            requests_per_minute: None,
            concurrency: 4,
            json: JsonSupport::Schema,
            training: "may train on input, for all that is known".into(),
            body: Map::new(),
            is_ollama: false,
        }
    }
}

impl Provider {
    pub fn is_usable(&self) -> bool {
        (self.keys.is_empty() || self.key.is_some()) && !self.base.contains("{account}")
    }

    pub fn host(&self) -> String {
        let uri = self.base.parse::<ureq::http::Uri>().unwrap_or_default();
        uri.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase()
    }

    pub fn is_on_loopback(&self) -> bool {
        self.host() == "localhost"
            || self.host().parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    /// A proxy such as LiteLLM on loopback forwards to the cloud, so only `local` is trusted there.
    pub fn is_own(&self, options: &Options) -> bool {
        self.name == LOCAL && self.is_on_loopback()
            || options.own_hosts.iter().any(|host| host.eq_ignore_ascii_case(&self.host()))
    }

    pub fn variable(&self, setting: &str) -> String {
        format!("CRUNCH_{}_{setting}", self.name.to_uppercase().replace('-', "_"))
    }
}

/// The environment, then the keys saved as plugin options, then the key files.
pub struct Variables<'a> {
    machine: &'a Machine,
    stored: Vec<(String, String)>,
}

impl<'a> Variables<'a> {
    pub fn read(machine: &'a Machine) -> Result<Self> {
        let saved =
            machine.variables_after("KEEL_SAVED_").filter(|(_, value)| !value.starts_with("${"));
        let mut stored: Vec<_> =
            saved.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let named = machine.path_variable("CRUNCH_ENV_FILE");
        ensure!(
            named.as_ref().is_none_or(|file| file.exists()),
            "CRUNCH_ENV_FILE names a file that does not exist"
        );
        for file in named.into_iter().chain([base::keys::usual_file(machine)]) {
            stored.extend(base::keys::read(&file)?);
        }
        Ok(Self { machine, stored })
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let stored = self
            .stored
            .iter()
            .filter(move |(known, _)| known == name)
            .map(|(_, value)| value.as_str());
        self.machine
            .variable(name)
            .into_iter()
            .chain(stored)
            .map(str::trim)
            .filter(|value| !value.is_empty())
    }

    fn get(&self, name: &str) -> Option<String> {
        self.all(name).next().map(str::to_owned)
    }
}

fn read_if_present(file: &Path) -> Result<String> {
    match file::read_text(file, FILE_LIMIT) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.with_context(|| format!("cannot read {}", file.display())),
    }
}

/// The providers in their order, with or without a key, and every key that the user has.
pub fn load(machine: &Machine, options: &Options) -> Result<(Vec<Provider>, Vec<String>)> {
    type Tables = Map<String, Value>;
    let (variables, file) =
        (Variables::read(machine)?, machine.home.join(".config/crunch/providers.toml"));
    let mut tables: Tables = toml::from_str(include_str!("built_in.toml"))?;
    // The parser's full message would quote the line, which may hold a key.
    let own: Tables = toml::from_str(&read_if_present(&file)?)
        .map_err(|error| anyhow::anyhow!("cannot read {}: {}", file.display(), error.message()))?;
    for (name, fields) in own {
        let Value::Object(fields) = fields else {
            anyhow::bail!("in {}, {name} must be a [table]", file.display())
        };
        let table = tables.entry(name).or_insert(Value::Null);
        fields.into_iter().for_each(|(key, value)| table[key] = value);
    }

    let (mut providers, mut keys) = (Vec::new(), Vec::new());
    for (name, table) in tables {
        let mut provider = Provider::deserialize(table)
            .with_context(|| format!("in {}, [{name}] is wrong", file.display()))?;
        provider.name = name;
        let names =
            provider.keys.iter().cloned().chain([provider.variable("KEY")]).collect::<Vec<_>>();
        let own_keys: Vec<_> =
            names.iter().flat_map(|name| variables.all(name)).map(str::to_owned).collect();
        provider.key = own_keys.first().cloned();
        keys.extend(own_keys);
        provider.model = variables.get(&provider.variable("MODEL")).unwrap_or(provider.model);
        provider.base = variables
            .get(&provider.variable("BASE"))
            .unwrap_or(provider.base)
            .trim_end_matches('/')
            .to_owned();
        if let Some(account) = variables.get("CLOUDFLARE_ACCOUNT_ID") {
            provider.base = provider.base.replace("{account}", &account);
        }
        let is_found_later = provider.name == LOCAL && provider.base.is_empty();
        ensure!(
            is_found_later || provider.base.starts_with("http"),
            "the base of {} must be a URL that starts with http",
            provider.name
        );
        ensure!(
            provider.name == LOCAL || !provider.model.is_empty(),
            "{} needs a model",
            provider.name
        );
        providers.push(provider);
    }
    providers.sort_by_key(|provider| provider.name == LOCAL);
    if !options.providers.is_empty() {
        let find = |name: &String| {
            providers
                .iter()
                .find(|provider| provider.name.eq_ignore_ascii_case(name))
                .cloned()
                .with_context(|| format!("there is no provider named {name:?}"))
        };
        providers = options.providers.iter().map(find).collect::<Result<_>>()?;
    }
    Ok((providers, keys))
}
