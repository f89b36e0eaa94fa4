//! Forgets the values whose placeholders are in no transcript, note or plan any more.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;
use std::io::ErrorKind::NotFound;
use std::path::PathBuf;

use anyhow::Result;
use base::file::FileStamp;
use jiff::SignedDuration;
use transcript::Log;
use walkdir::WalkDir;

use crate::vault::{self, Secret, Vault};
use crate::{Context, placeholder};

/// A session that is running may not have written its transcript, or may have none.
const GRACE: SignedDuration = SignedDuration::from_hours(48);

/// These hold the transcripts, the output that is saved beside them, memory notes, plans and
/// handoffs.
const FOLDERS: [&str; 3] = ["projects", "plans", "keel/smartzone/handoffs"];

/// Sweeps, unless that has been done today.
pub fn daily(context: &Context) -> Result<()> {
    let now = context.machine.now;
    let days = context.state.child("swept");
    if !days.claim(&now.strftime("%F").to_string()) {
        return Ok(());
    }
    days.sweep(now);
    let is_in_doubt = |secret: &Secret| {
        let is_used = secret.used_in.as_ref().is_some_and(|path| path.exists());
        !is_used && now.duration_since(secret.last_used) > GRACE
    };
    let mut doubtful = context.state.read::<Vault>(vault::FILE).secrets;
    doubtful.retain(|_, secret| is_in_doubt(secret));
    if doubtful.is_empty() {
        return Ok(());
    }
    // The transcripts themselves are read, because a fork copies placeholders without telling.
    let mut users = files_that_use(context, doubtful.keys().cloned().collect())?;
    let mut vault = context.state.edit::<Vault>(vault::FILE);
    vault.secrets.retain(|id, secret| {
        if doubtful.contains_key(id) {
            secret.used_in = users.remove(id);
            return !is_in_doubt(secret);
        }
        true
    });
    vault.save()
}

/// Finds the newest file that has each id. It fails if any of them cannot be read.
fn files_that_use(
    context: &Context,
    mut ids: BTreeSet<String>,
) -> Result<BTreeMap<String, PathBuf>> {
    let mut logs = Vec::new();
    for folder in FOLDERS.map(|name| context.machine.config_dir().join(name)) {
        if !folder.exists() {
            continue;
        }
        for entry in WalkDir::new(folder).follow_links(true) {
            let entry = match entry {
                // A broken link, or a file that has just been deleted, holds nothing.
                Err(error) if error.io_error().is_none_or(|error| error.kind() == NotFound) => {
                    continue;
                }
                entry => entry?,
            };
            if entry.file_type().is_file() {
                let stamp = FileStamp::from(&entry.metadata()?);
                logs.push(Log { path: entry.into_path(), stamp });
            }
        }
    }
    logs.sort_by_key(|log| log.stamp.modified);
    let mut users = BTreeMap::new();
    while !ids.is_empty()
        && let Some(log) = logs.pop()
    {
        for line in log.open()?.split(b'\n') {
            for mention in placeholder::whole(&line?) {
                if let Some(id) = ids.take(mention.id) {
                    users.insert(id, log.path.clone());
                }
            }
        }
    }
    Ok(users)
}
