//! Whether a loss on this machine could be put right, and who else it would hit.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base::file::birth_time;
use base::path::resolve;

use crate::risk::{FileState, LostFile, Risk, Verdict};
use crate::scene::Scene;
use crate::sessions;

/// The session that the command belongs to.
#[derive(Default)]
pub struct Session<'a> {
    pub id: Option<&'a str>,
    pub started: Option<SystemTime>,
}

/// `dir` is where the whole command starts.
pub fn settle(risk: &mut Risk, scene: &Scene, session: &Session, dir: &Path) {
    let impact = &mut risk.impact;
    if impact.verdict != Verdict::Loss || impact.paths.is_empty() {
        return;
    }
    if let Some(sentence) = sessions::other_editor(scene.machine, session.id, &impact.paths) {
        impact.summary.push(sentence);
    }
    if scene.undo().is_on {
        // It asks by itself about what it cannot save.
        impact.is_unrecoverable = false;
        if impact.is_complete && scene.undo().would_hold(&impact.paths) {
            impact.summary.push("shell-undo will hold a copy.".to_owned());
        }
        return;
    }
    // Git's commands sweep up a whole session's work, where `rm` tidies up after it.
    let is_tracked = |file: &LostFile| file.state == FileState::Modified;
    let may_be_tidying =
        !risk.command.starts_with("git ") && !impact.lost_files.iter().any(is_tracked);
    let is_scratch = |file: &PathBuf| {
        is_temporary(file, dir, scene) || (may_be_tidying && is_from(session, file))
    };
    impact.is_unrecoverable = !impact.paths.iter().all(is_scratch);
}

/// A project that is itself in the temporary folder is no scratch work.
fn is_temporary(file: &Path, dir: &Path, scene: &Scene) -> bool {
    let folders = [scene.machine.path_variable("TMPDIR"), Some(PathBuf::from("/tmp"))];
    let mut folders = folders.into_iter().flatten().map(|folder| resolve(&folder));
    folders.any(|folder| file.starts_with(&folder) && !dir.starts_with(&folder))
}

/// An editor that replaces a file gives it a new birth time too, so a `.env` never counts.
fn is_from(session: &Session, file: &Path) -> bool {
    if file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
        return false;
    }
    let made = file.symlink_metadata().ok().and_then(|found| birth_time(file, &found));
    session.started.is_some_and(|started| made.is_some_and(|made| made >= started))
}
