//! Whose limits a reading describes.

use std::io;

use anyhow::{Context, Result};
use base::json::or_default;
use base::{Machine, file};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MAX_JSON_BYTES: u64 = 256 << 20;

/// Each of these sends requests somewhere other than the subscription.
const BILLING_VARIABLES: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
];

/// A login in one organisation. A login has separate limits in each that it belongs to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    /// The login's id.
    pub account_uuid: String,
    /// The organisation's id, if Claude Code has recorded one.
    #[serde(default, deserialize_with = "or_default")]
    pub organization_uuid: Option<String>,
}

impl Account {
    /// Returns a short key that is enough to notice that a session has changed account.
    pub fn short_key(&self) -> String {
        let organization = self.organization_uuid.as_deref().unwrap_or_default();
        base::state::file_name_for(&format!("{} {organization}", self.account_uuid))
    }
}

#[derive(Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
struct ClaudeJson<T> {
    #[serde(default, rename = "oauthAccount", deserialize_with = "or_default")]
    account: Option<T>,
}

/// Reads the fields of the signed-in account that `T` names. Returns `None` when no account is
/// signed in.
pub fn signed_in_account<T: DeserializeOwned>(machine: &Machine) -> Result<Option<T>> {
    let path = machine.claude_json();
    let unreadable = || format!("cannot read the account in {}", path.display());
    let json = match file::read_text(&path, MAX_JSON_BYTES) {
        Ok(json) => json,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error).with_context(unreadable),
    };
    let claude_json: ClaudeJson<T> = serde_json::from_str(&json).with_context(unreadable)?;
    Ok(claude_json.account)
}

/// Returns whether requests are billed to an API key or a cloud provider, and not to the
/// subscription. It looks only at whether a key is present.
pub fn uses_other_billing(machine: &Machine) -> bool {
    let is_set = |name: &str| !matches!(machine.variable(name), None | Some("0" | "false"));
    BILLING_VARIABLES.into_iter().any(is_set) || has_key_helper(machine)
}

fn has_key_helper(machine: &Machine) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Settings {
        api_key_helper: String,
    }
    let path = machine.config_dir().join("settings.json");
    let Ok(json) = file::read_text(&path, MAX_JSON_BYTES) else { return false };
    let Ok(settings) = serde_json::from_str::<Settings>(&json) else { return false };
    !settings.api_key_helper.is_empty()
}
