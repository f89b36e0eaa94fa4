//! The services that run models, and how to talk to them.

pub mod cooldowns;
pub mod exchange;
pub mod local;
pub mod reply;
mod resets;
mod setup;

use std::net::IpAddr;

use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::setup::Setup;
use crate::Options;

/// The name of the provider that stands for the user's own model server.
pub const LOCAL: &str = "local";
const ACCOUNT_PLACEHOLDER: &str = "{account}";

/// One table of `built_in.toml` or of the user's `providers.toml`.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provider {
    #[serde(skip)]
    pub name: String,
    /// The address of its API. The local provider has none until its server is found.
    pub base: String,
    /// The variables that may hold its key. With none, it needs no key.
    pub keys: Vec<String>,
    #[serde(skip)]
    pub key: Option<String>,
    pub model: String,
    /// How much one request may hold.
    pub input_tokens: usize,
    pub output_tokens: usize,
    pub requests_per_minute: Option<usize>,
    pub concurrency: usize,
    /// The request's field for `output_tokens`.
    pub output_field: String,
    pub json: JsonSupport,
    /// What it does with its input, in words that follow its name in `crunch doctor`.
    pub training: String,
    /// More fields for each request.
    pub body: Map<String, Value>,
    #[serde(skip)]
    pub is_ollama: bool,
}

/// The most that a provider can be asked about the form of its answer.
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
            output_field: "max_tokens".into(),
            json: JsonSupport::Schema,
            training: "may train on input, for all that is known".into(),
            body: Map::new(),
            is_ollama: false,
        }
    }
}

impl Provider {
    pub fn is_local(&self) -> bool {
        self.name == LOCAL
    }

    /// Whether it has the key and the account that it needs.
    pub fn is_usable(&self) -> bool {
        (self.keys.is_empty() || self.key.is_some()) && !self.base.contains(ACCOUNT_PLACEHOLDER)
    }

    /// Names the provider and its model, on one line.
    pub fn answerer(&self) -> String {
        base::text::plain(&format!("{}: {}", self.name, self.model))
    }

    /// Returns the address under which a local server has its own routes.
    pub fn root(&self) -> &str {
        self.base.trim_end_matches("/v1")
    }

    pub fn host(&self) -> String {
        let uri = self.base.parse::<ureq::http::Uri>().unwrap_or_default();
        uri.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase()
    }

    pub fn is_on_loopback(&self) -> bool {
        let host = self.host();
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    /// Whether it may get text that must not go to a cloud.
    ///
    /// A proxy such as LiteLLM on loopback forwards to the cloud, so only `local` is trusted there.
    pub fn is_own(&self, options: &Options) -> bool {
        (self.is_local() && self.is_on_loopback())
            || options.own_hosts.iter().any(|host| host.eq_ignore_ascii_case(&self.host()))
    }

    /// Returns the name of the variable for a setting, such as `CRUNCH_GROQ_MODEL`.
    pub fn variable(&self, setting: &str) -> String {
        format!("CRUNCH_{}_{setting}", self.name.to_uppercase().replace('-', "_"))
    }
}
