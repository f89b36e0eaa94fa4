//! Putting staged files in place, and making sure that nobody's write was displaced.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use base::state::StateDir;

use super::journal::{Journal, Phase, Write, sync_folder};
use super::signals::Signals;
use super::staging::{Draft, blame};
use super::{Changes, Conflict, renames, settling, writers};
use crate::Context;

const MAX_WAIT_FOR_WRITERS: Duration = Duration::from_millis(100);
const NOTHING_CHANGED: &str = "nothing was changed";

/// Makes all of the changes or none, and returns the backup's folder if there is one. Whatever the
/// outcome, `remarks` gets what the person should know besides.
pub fn run(
    context: &Context,
    changes: &Changes,
    signals: &Signals,
    remarks: &mut Vec<String>,
) -> Result<Option<PathBuf>> {
    let state = &context.state;
    let mut draft = Draft::new(state, changes, context.machine.now).context(NOTHING_CHANGED)?;
    let outcome = stage_and_commit(&mut draft, state, signals);
    let mut journal = draft.journal;

    if let Err(cause) = outcome {
        if let Err(error) = settling::undo(&mut journal, state, remarks) {
            bail!(
                "{cause:#}. Undoing the change failed too, and the next memory command will try \
                 again: {error:#}"
            );
        }
        return Err(cause.context(NOTHING_CHANGED));
    }
    if let Err(error) = settling::finish(&journal, state, remarks) {
        remarks.push(format!(
            "The change was made, and the next memory command will tidy up after it: {error:#}"
        ));
    }
    Ok(if journal.backup.exists() { Some(journal.backup) } else { None })
}

fn stage_and_commit(draft: &mut Draft, state: &StateDir, signals: &Signals) -> Result<()> {
    draft.stage(state, signals)?;
    let journal = &mut draft.journal;
    // Most conflicts arise during staging, and finding them now shows nobody half a change.
    for write in &journal.writes {
        ensure_as_planned(write, &write.note)?;
    }
    for write in &journal.writes {
        signals.check()?;
        ensure_as_planned(write, &write.note)?;
        put_in_place(write)?;
    }
    check_displaced(journal, state)?;
    signals.check()?;
    rename_note(journal)
}

/// Fails unless `file` holds what the plan was made from.
fn ensure_as_planned(write: &Write, file: &Path) -> Result<()> {
    if let Some(before) = write.before {
        ensure!(before.matches_file(file), Conflict::Changed(write.note.clone()));
    }
    Ok(())
}

pub fn put_in_place(write: &Write) -> Result<()> {
    if write.before.is_none() {
        return take_free_name(&write.spare, &write.note);
    }
    match renames::exchange(&write.spare, &write.note) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!(Conflict::Changed(write.note.clone()))
        }
        exchanged => blame(exchanged, "replace", &write.note)?,
    }
    ensure_as_planned(write, &write.spare)
}

/// Checks that each displaced file is as planned. Nobody can newly open such a file, so once its
/// writers are gone the comparison is final.
pub fn check_displaced(journal: &mut Journal, state: &StateDir) -> Result<()> {
    let held_open = writers::wait_for_close(&journal.spare_prefix, MAX_WAIT_FOR_WRITERS);
    let mut folders = HashSet::new();
    for write in &journal.writes {
        let name = write.spare.file_name().unwrap_or_default();
        ensure!(!held_open.contains(name), Conflict::HeldOpen(write.note.clone()));
        ensure_as_planned(write, &write.spare)?;
        if let Some(folder) = write.note.parent() {
            folders.insert(folder);
        }
    }
    for folder in folders {
        sync_folder(folder);
    }
    if let Some(rename) = &mut journal.rename {
        rename.identity = Some(blame(renames::identity(&rename.from), "read", &rename.from)?);
    }
    journal.enter(Phase::Checked, state)
}

/// The rename comes last and so is never undone. It takes along whatever was written to the note
/// meanwhile.
pub fn rename_note(journal: &Journal) -> Result<()> {
    let Some(rename) = &journal.rename else { return Ok(()) };
    take_free_name(&rename.from, &rename.to)?;
    sync_folder(rename.to.parent().unwrap_or(&rename.to));
    Ok(())
}

fn take_free_name(from: &Path, to: &Path) -> Result<()> {
    match renames::to_free_name(from, to) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!(Conflict::Appeared(to.to_owned()))
        }
        renamed => blame(renamed, "create", to),
    }
}
