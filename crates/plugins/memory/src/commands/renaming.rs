//! `memory rename`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use base::text;

use super::{RenameArguments, Report, apply, find_note, preview};
use crate::changes::{self, Changes};
use crate::store::{Note, Store, Stores};
use crate::{Context, rename};

/// How often links that keep arriving are repaired before the command gives up.
const MAX_REPAIRS: usize = 5;

pub fn run(context: &Context, arguments: &RenameArguments) -> Result<Report> {
    let places = arguments.place.find(context)?;
    let mut before = Stores::default();
    let mut old_path = PathBuf::new();
    let mut plan = || {
        before = places.read();
        let (store, note) = find_note(&before, &arguments.note)?;
        old_path.clone_from(&note.path);
        rename::rename(store, note, &arguments.new_name, &places.project)
    };
    if arguments.dry_run {
        return Ok(Report::success(preview(&plan()?)));
    }
    let mut output = apply(context, plan)?;

    // A change notices other writers only in the files that it changes, and a link to the old name
    // may have been written to any file.
    let (store, old) = note_at(&before, &old_path).context("the renamed note is not known")?;
    let plan_repair = || {
        let stores = places.read();
        let now = if store.dir == stores.local.dir { &stores.local } else { &stores.team };
        rename::repair_late_links(store, now, old, &arguments.new_name, &places.project)
    };
    if let Err(error) = repair(context, plan_repair, &mut output) {
        eprintln!("memory: {}", text::plain(&format!("{error:#}")));
        return Ok(Report::failure(output));
    }
    Ok(Report::success(output))
}

fn note_at<'a>(stores: &'a Stores, path: &Path) -> Option<(&'a Store, &'a Note)> {
    for store in stores.both() {
        if let Some(note) = store.files().find(|note| note.path == path) {
            return Some((store, note));
        }
    }
    None
}

/// Makes the changes that `plan` returns until it returns none, and describes them in `output`.
fn repair(
    context: &Context,
    plan: impl Fn() -> Result<Changes>,
    output: &mut String,
) -> Result<()> {
    let mut left = plan()?;
    for _ in 0..MAX_REPAIRS {
        if left.is_empty() {
            break;
        }
        match apply(context, &plan) {
            Ok(changed) => *output += &changed,
            // A conflict's own advice is to run the command again, which is too late now.
            Err(error) if changes::is_conflict(&error) => bail!(unrepaired(&left)),
            Err(error) => bail!("{} ({})", unrepaired(&left), error.root_cause()),
        }
        left = plan()?;
    }
    ensure!(left.is_empty(), unrepaired(&left));
    Ok(())
}

fn unrepaired(left: &Changes) -> String {
    let files: Vec<_> = left.paths().map(|path| path.display().to_string()).collect();
    format!(
        "the note was renamed, but links to its old name were written meanwhile and could not be \
         repaired; correct them in {}",
        files.join(", ")
    )
}
