//! The pull requests of all sessions, for `list` and `doctor`.

use std::fs;
use std::io::{self, Write};

use anyhow::{Result, bail};
use base::text;
use host::view::{Row, Tone, View};
use serde_json::json;

use crate::pull::Pull;
use crate::watchlist::{self, Followed, Watchlist};
use crate::{Context, band};

pub struct Session {
    id: String,
    followed: Vec<Followed>,
}

/// Returns the sessions that follow something.
pub fn sessions(context: &Context) -> Vec<Session> {
    let folder = watchlist::folder(context);
    let mut sessions = Vec::new();
    for entry in fs::read_dir(folder.path()).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.ends_with(".json") {
            continue;
        }
        let list: Watchlist = folder.read(&name);
        let followed = list.followed(context);
        if !followed.is_empty() {
            sessions.push(Session { id: list.session, followed });
        }
    }
    sessions.sort_by(|one, other| one.id.cmp(&other.id));
    sessions
}

pub fn health(sessions: &[Session]) -> Result<String> {
    for Followed { address, poll } in sessions.iter().flat_map(|session| &session.followed) {
        if let Some(failure) = &poll.failure {
            bail!("{address}: {}", failure.explain());
        }
    }
    Ok(format!("followed in {}", text::counted(sessions.len() as u64, "session")))
}

pub fn print(context: &Context, as_json: bool) -> Result<()> {
    let sessions = sessions(context);
    if as_json {
        let sessions: Vec<_> = sessions.iter().map(to_json).collect();
        return Ok(writeln!(io::stdout(), "{:#}", json!({"sessions": sessions}))?);
    }
    let mut rows = Vec::new();
    for Session { id, followed } in &sessions {
        if !rows.is_empty() {
            rows.push(Row::blank());
        }
        rows.push(Row::prose([(Tone::Heading, format!("claude --resume {id}"))]));
        rows.extend(band::listing(followed, context.machine.now).rows);
    }
    if rows.is_empty() {
        rows.push(Row::prose([(Tone::Text, "No session follows a pull request.")]));
    }
    Ok(write!(anstream::stdout(), "{}", View { rows }.draw(usize::MAX, true))?)
}

fn to_json(Session { id, followed }: &Session) -> serde_json::Value {
    let mut pull_requests = Vec::new();
    for Followed { address, poll } in followed {
        pull_requests.push(json!({
            "url": address.url(),
            "verdict": poll.pull.as_ref().map(Pull::verdict),
            "read_at": poll.pull.as_ref().map(|_| poll.read_at),
            "problem": poll.failure.as_ref().map(|failure| failure.explain()),
            "details": poll.pull,
        }));
    }
    json!({"session": id, "pull_requests": pull_requests})
}
