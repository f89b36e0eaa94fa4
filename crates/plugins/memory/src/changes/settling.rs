//! The end of a change: finishing it or undoing it, without destroying what others wrote meanwhile.
//!
//! Everything here goes by the journal and the files alone, and can be cut short and run again.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write as _};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use base::state::StateDir;

use super::journal::{Digest, Journal, Phase, Write, read_regular_file};
use super::renames::{self, identity, is_taken};
use super::writers;

const MAX_WAIT_FOR_WRITERS: Duration = Duration::from_secs(1);

/// Settles the change that a killed process left, if there is one. The caller holds the lock.
pub fn recover(state: &StateDir) -> Result<Vec<String>> {
    let cannot =
        || format!("cannot put right the interrupted change in {}", Journal::path(state).display());
    let Some(mut journal) = Journal::load(state).with_context(cannot)? else {
        return Ok(Vec::new());
    };
    let mut remarks = Vec::new();
    if is_made(&journal) {
        remarks.push("An interrupted change to the notes was finished.".to_owned());
        finish(&journal, state, &mut remarks).with_context(cannot)?;
    } else {
        remarks.push("An interrupted change to the notes was undone.".to_owned());
        undo(&mut journal, state, &mut remarks).with_context(cannot)?;
    }
    Ok(remarks)
}

/// Returns whether the change got past its last step, so that it is to be finished and not undone.
fn is_made(journal: &Journal) -> bool {
    if journal.phase != Phase::Checked {
        return false;
    }
    match &journal.rename {
        Some(rename) => is_taken(&rename.to) && identity(&rename.from).ok() != rename.identity,
        None => true,
    }
}

/// Removes the displaced files of a change that was made.
pub fn finish(journal: &Journal, state: &StateDir, remarks: &mut Vec<String>) -> Result<()> {
    for write in &journal.writes {
        if let Some(before) = write.before {
            retire(&write.spare, before, &write.destination, remarks)
                .with_context(|| cannot_settle(write))?;
        }
    }
    if let Some(rename) = &journal.rename
        && is_taken(&rename.from)
    {
        remarks.push(format!(
            "{} was written again after the rename, and was left as it is.",
            rename.from.display()
        ));
    }
    Ok(remove_if_present(&Journal::path(state))?)
}

/// Puts every note back. What was appended to a new file meanwhile is appended to the old one.
pub fn undo(journal: &mut Journal, state: &StateDir, remarks: &mut Vec<String>) -> Result<()> {
    let remarks_before = remarks.len();
    if journal.phase == Phase::Checked {
        // A kill from here on must not look like a change that was made. The undoing goes on
        // even if the disk is too full to record that.
        let _ = journal.enter(Phase::Exchanging, state);
    }
    if journal.phase == Phase::Staging {
        for write in &journal.writes {
            remove_if_present(&write.spare).with_context(|| cannot_settle(write))?;
        }
    } else {
        undo_writes(journal, remarks)?;
    }
    for folder in &journal.new_folders {
        // This fails for a folder in which someone has put a file, as it should.
        let _ = fs::remove_dir(folder);
    }
    if remarks.len() == remarks_before {
        let _ = fs::remove_dir_all(&journal.backup);
    } else {
        remarks.push(format!("The originals are in {}", journal.backup.display()));
    }
    Ok(remove_if_present(&Journal::path(state))?)
}

fn undo_writes(journal: &Journal, remarks: &mut Vec<String>) -> Result<()> {
    let mut spares = Vec::new();
    for write in &journal.writes {
        let contents = take_back(write, remarks).with_context(|| cannot_settle(write))?;
        spares.push((write, contents));
    }
    let held_open = writers::wait_for_close(&journal.spare_prefix, MAX_WAIT_FOR_WRITERS);
    for (write, contents) in spares {
        let settled = if held_open.contains(write.spare.file_name().unwrap_or_default()) {
            keep_beside(&write.spare, &write.note, remarks)
        } else {
            retire(&write.spare, contents, &write.note, remarks)
        };
        settled.with_context(|| cannot_settle(write))?;
    }
    Ok(())
}

/// Takes our file out of the note's place, unless someone has rewritten it. Returns what the spare
/// holds afterwards if nobody else has written to it.
fn take_back(write: &Write, remarks: &mut Vec<String>) -> io::Result<Digest> {
    settle_waiting_file(write, remarks)?;
    let Some(before) = write.before else {
        if !is_taken(&write.spare) && holds_our_text(write, &write.note) {
            fs::rename(&write.note, &write.spare)?;
        }
        return Ok(write.after);
    };
    if !is_taken(&write.spare) || identity(&write.spare).ok() == write.staged {
        return Ok(write.after);
    }
    if holds_our_text(write, &write.note) {
        renames::exchange(&write.spare, &write.note)?;
        if holds_our_text(write, &write.spare) {
            return Ok(write.after);
        }
        // It was rewritten between the look and the exchange.
        renames::exchange(&write.spare, &write.note)?;
    }
    remarks.push(format!(
        "{} was rewritten or removed meanwhile and was left so. It may hold its part of the \
         undone change.",
        write.note.display()
    ));
    Ok(before)
}

/// Returns whether a file holds what we wrote, with at most something appended.
fn holds_our_text(write: &Write, file: &Path) -> bool {
    let Ok(bytes) = read_regular_file(file) else { return false };
    if write.after.appended_in(&bytes).is_none() {
        return false;
    }
    // If our change only cut off the end, the old text also begins with ours. An editor may have
    // saved that text again, and it must not pass for ours.
    let is_old_text =
        |before: Digest| before.len > write.after.len && before.appended_in(&bytes).is_some();
    !write.before.is_some_and(is_old_text)
}

/// Completes or reverses an exchange in three steps that stopped halfway.
fn settle_waiting_file(write: &Write, remarks: &mut Vec<String>) -> io::Result<()> {
    let waiting = renames::waiting_place(&write.spare);
    if !is_taken(&waiting) {
        return Ok(());
    }
    if !is_taken(&write.spare) {
        return fs::rename(&waiting, &write.spare);
    }
    if is_taken(&write.note) {
        // Someone created it in the instant when the name was free, or we had only just linked it.
        keep_beside(&write.note, &write.note, remarks)?;
    }
    renames::to_free_name(&waiting, &write.note)
}

/// Removes a spare that should hold `expected`. Anything more is somebody's write, and is kept.
fn retire(
    spare: &Path,
    expected: Digest,
    note: &Path,
    remarks: &mut Vec<String>,
) -> io::Result<()> {
    if !is_taken(spare) {
        return Ok(());
    }
    let Ok(bytes) = read_regular_file(spare) else { return keep_beside(spare, note, remarks) };
    let Some(appended) = expected.appended_in(&bytes) else {
        return keep_beside(spare, note, remarks);
    };
    if !appended.is_empty() && append(note, appended).is_err() {
        return keep_beside(spare, note, remarks);
    }
    fs::remove_file(spare)
}

fn append(note: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(note)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// Gives a version that cannot be merged a visible name, which does not end in `.md`.
fn keep_beside(file: &Path, note: &Path, remarks: &mut Vec<String>) -> io::Result<()> {
    let mut number = 1;
    loop {
        let kept = note.with_extension(format!("kept-{number}"));
        match renames::to_free_name(file, &kept) {
            Ok(()) => {
                remarks.push(format!(
                    "{} was written to meanwhile. That version is {}.",
                    note.display(),
                    kept.display()
                ));
                return Ok(());
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(error),
        }
    }
}

/// Looks before it removes, because a read-only file system refuses even to remove what is not
/// there.
fn remove_if_present(path: &Path) -> io::Result<()> {
    if is_taken(path) { fs::remove_file(path) } else { Ok(()) }
}

fn cannot_settle(write: &Write) -> String {
    format!("cannot settle {} and {}", write.note.display(), write.spare.display())
}
