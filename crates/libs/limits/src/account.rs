//! Whose limits a reading describes.

use std::io;

use anyhow::{Context, Result};
use base::json::or_default;
use base::{Machine, file};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const CLAUDE_JSON_LIMIT: u64 = 256 << 20;

/// One login has separate limits in each organisation that it belongs to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub account_uuid: String,
    #[serde(default, deserialize_with = "or_default")]
    pub organization_uuid: Option<String>,
}

impl Account {
    /// Enough to notice that a session has changed account.
    pub(crate) fn short_key(&self) -> String {
        base::state::file_name_for(&format!(
            "{} {}",
            self.account_uuid,
            self.organization_uuid.as_deref().unwrap_or_default()
        ))
    }
}

#[derive(Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
struct ClaudeJson<T> {
    #[serde(default, rename = "oauthAccount", deserialize_with = "or_default")]
    account: Option<T>,
}

/// The fields that a caller wants of the signed-in account.
pub fn signed_in_account<T: DeserializeOwned>(machine: &Machine) -> Result<Option<T>> {
    let path = machine.claude_json();
    let unreadable = || format!("cannot read the account in {}", path.display());
    match file::read_text(&path, CLAUDE_JSON_LIMIT) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        json => Ok(serde_json::from_str::<ClaudeJson<T>>(&json.with_context(unreadable)?)
            .with_context(unreadable)?
            .account),
    }
}

/// Whether requests are set up to go past the subscription. Only a key's presence is looked at.
pub fn uses_other_billing(machine: &Machine) -> bool {
    [
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_VERTEX",
        "CLAUDE_CODE_USE_FOUNDRY",
    ]
    .iter()
    .any(|name| !matches!(machine.variable(name), None | Some("0" | "false")))
        || has_key_helper(machine)
}

fn has_key_helper(machine: &Machine) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Settings {
        api_key_helper: String,
    }
    let json = file::read_text(&machine.config_dir().join("settings.json"), CLAUDE_JSON_LIMIT)
        .unwrap_or_default();
    serde_json::from_str(&json).is_ok_and(|Settings { api_key_helper }| !api_key_helper.is_empty())
}
