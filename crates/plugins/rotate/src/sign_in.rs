//! Whether this Claude Code uses the one login that swappy switches, which is the saved one in its
//! default place.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use base::Machine;
use base::path::resolve;
use base::state::{StateDir, StateFile, file_name_for};
use limits::Account;
use serde::{Deserialize, Serialize};

use crate::Context;

const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const TOKEN_VARIABLE: &str = "CLAUDE_CODE_OAUTH_TOKEN";

/// Why a switch would change a login that this Claude Code does not use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mismatch {
    OtherConfigDir,
    OtherKeychainItem,
    OtherIdentity,
    Token,
    OtherBilling,
}

impl Mismatch {
    pub fn fix(self) -> &'static str {
        match self {
            Self::OtherConfigDir | Self::OtherKeychainItem | Self::OtherIdentity => {
                "Start Claude Code without CLAUDE_CONFIG_DIR, or turn rotate off here."
            }
            Self::Token | Self::OtherBilling => {
                "Remove that setting and sign in with /login, or turn rotate off here."
            }
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::OtherConfigDir => {
                "swappy switches only the login in ~/.claude, and CLAUDE_CONFIG_DIR names another \
                 folder"
            }
            Self::OtherKeychainItem => {
                "with CLAUDE_CONFIG_DIR set, the login is in a keychain item that swappy does not \
                 switch"
            }
            Self::OtherIdentity => {
                "with CLAUDE_CONFIG_DIR set, Claude Code names one account in \
                 ~/.claude/.claude.json, and swappy finds another in ~/.claude.json"
            }
            Self::Token => {
                "the session signs in with CLAUDE_CODE_OAUTH_TOKEN, which swappy cannot switch"
            }
            Self::OtherBilling => {
                "the session uses an API key or a cloud provider, which swappy cannot switch"
            }
        })
    }
}

impl std::error::Error for Mismatch {}

/// What the mod has learnt about its session. Claude Code hides the token's variable from hooks and
/// commands, so they look here.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SignIn {
    #[default]
    Unknown,
    /// The session has no token and gets a subscription's limits, so it is not using an API key.
    SavedLogin,
    Token,
}

impl StateFile for SignIn {
    const VERSION: u32 = 1;
}

impl SignIn {
    fn recorded(context: &Context) -> Self {
        match context.machine.session_id() {
            Some(session) => sessions(context).read(&file_name_for(session)),
            None => Self::Unknown,
        }
    }

    pub fn record(self, context: &Context) -> Result<()> {
        let Some(session) = context.machine.session_id() else { return Ok(()) };
        if Self::recorded(context) == self {
            return Ok(());
        }
        sessions(context).sweep(context.machine.now);
        let mut record = sessions(context).edit::<Self>(&file_name_for(session));
        *record = self;
        record.save()
    }
}

fn sessions(context: &Context) -> StateDir {
    context.state.child("sessions")
}

/// Fails unless a switch by swappy would reach this session.
pub fn check(context: &Context) -> Result<(), Mismatch> {
    let machine = &context.machine;
    if let Some(config_dir) = machine.path_variable(CONFIG_VARIABLE) {
        check_config_dir(machine, &config_dir)?;
    }
    let sign_in = SignIn::recorded(context);
    if sign_in == SignIn::Token || machine.variable(TOKEN_VARIABLE).is_some() {
        return Err(Mismatch::Token);
    }
    if sign_in != SignIn::SavedLogin && limits::uses_other_billing(machine) {
        return Err(Mismatch::OtherBilling);
    }
    Ok(())
}

fn check_config_dir(machine: &Machine, config_dir: &Path) -> Result<(), Mismatch> {
    let config_dir = std::path::absolute(config_dir).map_err(|_| Mismatch::OtherConfigDir)?;
    if resolve(&config_dir) != resolve(&machine.home.join(".claude")) {
        return Err(Mismatch::OtherConfigDir);
    }
    if cfg!(target_os = "macos") {
        return Err(Mismatch::OtherKeychainItem);
    }
    // The token is shared, but the variable moves the file that says whose it is. If the two files
    // disagree, swappy would save the token under the wrong profile.
    let ours = account_id(machine);
    if ours.is_some() && ours != account_id(&as_swappy_sees(machine)) {
        return Err(Mismatch::OtherIdentity);
    }
    Ok(())
}

/// Returns the machine without its variables, because swappy goes by the home directory alone.
pub fn as_swappy_sees(machine: &Machine) -> Machine {
    Machine::new(&machine.home, machine.now, &[])
}

fn account_id(machine: &Machine) -> Option<String> {
    let account: Account = limits::signed_in_account(machine).ok()??;
    Some(account.account_uuid)
}
