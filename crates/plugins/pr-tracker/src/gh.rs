//! Reading a pull request through the GitHub CLI.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use base::process::{self, Deadline};
use base::text;
use serde::{Deserialize, Serialize};

use crate::pull::Pull;

pub const TIME_LIMIT: Duration = Duration::from_secs(20);
pub const HOW_TO_INSTALL: &str = "Install the GitHub CLI from https://cli.github.com.";

const FIELDS: &str = "url,title,state,isDraft,author,headRefOid,mergeable,mergeStateStatus,\
                      reviewDecision,reviewRequests,reviews";
const CHECKS_FIELD: &str = "statusCheckRollup";
/// This is gh's exit code when it has no login at all.
const NEEDS_LOGIN: i64 = 4;
const COMPLAINT_COLUMNS: usize = 200;

/// Why a pull request could not be read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    Missing,
    SignedOut,
    RateLimited,
    Offline,
    /// This holds gh's own words.
    Other(String),
}

impl Failure {
    fn from_complaint(exit_code: Option<i64>, stderr: &str) -> Self {
        let has = |words: &[&str]| words.iter().any(|word| stderr.contains(word));
        if has(&["rate limit", "HTTP 429"]) {
            Self::RateLimited
        } else if exit_code == Some(NEEDS_LOGIN) || has(&["HTTP 401"]) {
            Self::SignedOut
        } else if has(&["error connecting to", "dial tcp", "timeout", "HTTP 5"]) {
            Self::Offline
        } else {
            let words = stderr.lines().find(|line| !line.trim().is_empty());
            let words = words.unwrap_or("gh failed and gave no reason");
            Self::Other(text::excerpt(words.trim_end_matches('.'), COMPLAINT_COLUMNS))
        }
    }

    /// A few words for a row.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Missing => "gh is missing",
            Self::SignedOut => "gh is signed out",
            Self::RateLimited => "rate limited",
            Self::Offline => "offline",
            Self::Other(_) => "cannot be read",
        }
    }

    /// The cause, and what to do about it.
    pub fn explain(&self) -> String {
        match self {
            Self::Missing => format!("gh was not found. {HOW_TO_INSTALL}"),
            Self::SignedOut => "gh is not signed in. Run gh auth login.".to_owned(),
            Self::RateLimited => "GitHub's rate limit was reached. It is asked later.".to_owned(),
            Self::Offline => "GitHub cannot be reached. It is asked again later.".to_owned(),
            Self::Other(words) => format!("{words}."),
        }
    }
}

fn command() -> Command {
    let mut gh = Command::new("gh");
    // The first two would put colours into the JSON, and the others a trace before an error.
    for variable in ["GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG"] {
        gh.env_remove(variable);
    }
    // The person did not type this command, so it asks GitHub for the pull request and no more.
    gh.env("GH_NO_UPDATE_NOTIFIER", "1").env("GH_TELEMETRY", "0");
    gh
}

pub fn version() -> Result<String> {
    let printed = process::stdout_within(command().arg("--version"), TIME_LIMIT)?;
    Ok(printed.lines().next().unwrap_or_default().to_owned())
}

/// Reads the pull request that gh, started in `folder`, finds by `selector`. With no selector that
/// is the one of the current branch.
pub fn view(folder: &Path, selector: &[&str]) -> Result<Pull, Failure> {
    let deadline = Deadline::after(TIME_LIMIT);
    match view_fields(folder, selector, &format!("{FIELDS},{CHECKS_FIELD}"), deadline) {
        // A fine-grained token may read a pull request but not its checks.
        Err(Failure::Other(words)) if words.contains(CHECKS_FIELD) => {
            view_fields(folder, selector, FIELDS, deadline)
        }
        outcome => outcome,
    }
}

fn view_fields(
    folder: &Path,
    selector: &[&str],
    fields: &str,
    deadline: Deadline,
) -> Result<Pull, Failure> {
    let mut gh = command();
    gh.current_dir(folder).args(["pr", "view"]).args(selector).args(["--json", fields]);
    let output = process::output_within(&mut gh, deadline.left()).map_err(|error| {
        match error.downcast_ref::<io::Error>() {
            Some(cause) if cause.kind() == io::ErrorKind::NotFound => Failure::Missing,
            Some(_) => Failure::Other(format!("{error:#}")),
            // Only the time limit gives an error of another type.
            None => Failure::Offline,
        }
    })?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(Failure::from_complaint(output.status.code(), &stderr));
    }
    Pull::from_json(&output.stdout)
        .map_err(|error| Failure::Other(format!("gh's answer makes no sense: {error}")))
}
