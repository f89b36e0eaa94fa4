//! A handoff on disk: plain Markdown that is never overwritten or removed.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use base::repository::git_command;
use base::state::{StateDir, file_name_for};
use base::{process, text};
use serde::Serialize;

use super::{Place, shown};
use crate::Context;

const MAX_FILES: usize = 40;
const TITLE_COLUMNS: usize = 80;
const SLUG_CHARACTERS: usize = 40;
const GIT_DEADLINE: Duration = Duration::from_secs(15);

#[derive(Serialize)]
pub struct Saved {
    pub title: String,
    pub path: PathBuf,
}

/// Returns the folder for a place's handoffs. It is outside the repository, so that a handoff
/// cannot be committed or reach another worktree by a merge.
fn folder(context: &Context, place: &Place) -> StateDir {
    let name = slug(&place.root.file_name().unwrap_or_default().to_string_lossy());
    let unique = file_name_for(&place.root.to_string_lossy());
    context.state.child("handoffs").child(&format!("{name}-{unique}"))
}

pub(super) fn save(context: &Context, place: &Place, notes: &str) -> Result<Saved> {
    let title = title_of(notes);
    let written = context.machine.now.to_zoned(context.machine.time_zone());
    let repository = if place.is_worktree {
        // The notes are worth keeping whatever is wrong with git.
        git_facts(&place.root)
            .unwrap_or_else(|error| format!("- Git facts are missing: {error:#}\n"))
    } else {
        "- Not a git repository\n".to_owned()
    };
    let time = written.strftime("%Y-%m-%d %H:%M %:z");
    let root = shown(&place.root);
    let markdown = format!(
        "{notes}\n\n## When this was written\n\n- Time: {time}\n- Directory: {root}\n{repository}"
    );

    let folder = folder(context, place);
    let stem = format!("{}-{}", written.strftime("%Y-%m-%d-%H%M%S"), slug(&title));
    let path = write_new(&folder, &stem, &markdown)
        .with_context(|| format!("cannot write to {}", folder.path().display()))?;
    Ok(Saved { title, path })
}

/// Writes `stem.md`, or `stem_2.md` and so on if that name is taken, and returns its path.
fn write_new(folder: &StateDir, stem: &str, markdown: &str) -> std::io::Result<PathBuf> {
    folder.create()?;
    let mut file = tempfile::NamedTempFile::new_in(folder.path())?;
    file.write_all(markdown.as_bytes())?;
    file.as_file().sync_all()?;
    let mut path = folder.path().join(format!("{stem}.md"));
    let mut copy = 1;
    loop {
        file = match file.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => taken.file,
            Err(failure) => return Err(failure.error),
        };
        copy += 1;
        path.set_file_name(format!("{stem}_{copy}.md"));
    }
}

/// Returns a place's handoffs, newest first.
pub(super) fn list(context: &Context, place: &Place) -> Vec<Saved> {
    let mut handoffs = Vec::new();
    let Ok(entries) = fs::read_dir(folder(context, place).path()) else { return handoffs };
    for entry in entries.flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|extension| extension == "md") {
            let title = title_of(&first_line(&path).unwrap_or_default());
            handoffs.push(Saved { title, path });
        }
    }
    // Each file's name starts with the time at which it was written.
    handoffs.sort_by(|one, other| other.path.cmp(&one.path));
    handoffs
}

fn first_line(path: &Path) -> Option<String> {
    let file = File::open(path).ok()?;
    BufReader::new(file).lines().next()?.ok()
}

fn title_of(notes: &str) -> String {
    let first_line = text::plain(notes.lines().next().unwrap_or_default());
    text::clip(first_line.trim_start_matches('#').trim(), TITLE_COLUMNS)
}

fn slug(title: &str) -> String {
    let words: Vec<_> =
        title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").to_lowercase().chars().take(SLUG_CHARACTERS).collect();
    if slug.is_empty() { "handoff".to_owned() } else { slug.trim_end_matches('-').to_owned() }
}

fn git_facts(root: &Path) -> Result<String> {
    let git = |arguments: &[&str]| {
        process::stdout_within(git_command(root).args(arguments), GIT_DEADLINE)
    };
    let status = git(&["status", "--porcelain", "--branch", "--untracked-files=normal"])?;
    let commit = git(&["log", "-1", "--no-show-signature", "--format=%H %s"])
        .unwrap_or_else(|_| "none yet".to_owned());

    let mut lines = status.lines().map(text::plain);
    // The first line reads `## main...origin/main`, and each of the others names a file.
    let header = lines.next().unwrap_or_default();
    let branch = header.trim_start_matches("## ").replace("...", ", tracking ");
    let files: Vec<_> = lines.collect();
    let mut facts = format!("- Branch: {branch}\n- Commit: {}\n", text::plain(commit.trim()));
    if files.is_empty() {
        return Ok(facts + "- Nothing is uncommitted\n");
    }
    facts += &format!("- Uncommitted files: {}\n\n", files.len());
    for file in files.iter().take(MAX_FILES) {
        facts += &format!("      {file}\n");
    }
    if files.len() > MAX_FILES {
        facts += &format!("      and {} more\n", files.len() - MAX_FILES);
    }
    Ok(facts)
}
