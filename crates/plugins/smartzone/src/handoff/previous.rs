//! Which session came before this one.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::file::FileStamp;
use base::path::resolve;
use base::projects::folder_name;
use base::state::{StateDir, StateFile, file_name_for};
use serde::{Deserialize, Serialize};

use super::process_id;
use crate::Context;

/// Several are kept, because a second `/clear` leaves a session with nothing in it.
const MAX_CLEARED: usize = 5;

/// The transcripts of the sessions that one Claude Code process has cleared, newest first.
#[derive(Default, Serialize, Deserialize)]
struct Cleared(Vec<PathBuf>);

impl StateFile for Cleared {
    const VERSION: u32 = 1;
}

fn folder(context: &Context) -> StateDir {
    context.state.child("cleared")
}

fn file_name(context: &Context) -> Option<String> {
    Some(file_name_for(&process_id(context)?))
}

pub fn remember(context: &Context, transcript: &Path) -> Result<()> {
    let Some(name) = file_name(context) else { return Ok(()) };
    folder(context).sweep(context.machine.now);
    let mut cleared = folder(context).edit::<Cleared>(&name);
    cleared.0.insert(0, transcript.to_owned());
    cleared.0.truncate(MAX_CLEARED);
    cleared.save()
}

/// A process id is used again, so a session that did not begin with `/clear` inherits nothing.
pub fn forget(context: &Context) {
    if let Some(name) = file_name(context) {
        let _ = fs::remove_file(folder(context).path().join(name));
    }
}

/// The transcripts that may be the previous session's, the likeliest first. Those that were
/// cleared here come before the project's newest, which may be a session in another terminal.
pub fn transcripts(context: &Context, here: &Path) -> Vec<PathBuf> {
    let mut paths = match file_name(context) {
        Some(name) => folder(context).read::<Cleared>(&name).0,
        None => Vec::new(),
    };
    paths.extend(newest_first(&project_folder(context, here)));
    if let Some(session) = context.machine.session_id() {
        paths.retain(|path| path.file_stem().is_some_and(|stem| stem != session));
    }
    paths
}

/// Claude Code files a transcript under the directory in which the session was started.
fn project_folder(context: &Context, here: &Path) -> PathBuf {
    let machine = &context.machine;
    let projects = machine.config_dir().join("projects");
    if machine.variable("CLAUDE_CONFIG_DIR").is_some()
        && let Some(name) = machine.variable("CLAUDE_CODE_PROJECT_DIR_NAME")
    {
        return projects.join(name);
    }
    let start = machine.path_variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| here.to_owned());
    projects.join(folder_name(&resolve(&start)))
}

fn newest_first(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort_by_cached_key(|path| Reverse(FileStamp::of(path).map(|stamp| stamp.modified)));
    paths
}
