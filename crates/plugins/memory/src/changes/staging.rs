//! Everything that can be done before a note is touched: the backup and the new files.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write as _};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use base::path::resolve;
use base::state::StateDir;
use base::text;
use jiff::{SignedDuration, Timestamp};

use super::Conflict;
use super::encoding::encode_like;
use super::journal::{self, Digest, Journal, Phase, Rename, Write, read_regular_file};
use super::plan::{Change, Changes};
use super::renames::{identity, is_taken};
use super::signals::Signals;

/// A change in bytes, with nothing written yet.
pub struct Draft {
    pub journal: Journal,
    /// The new contents for each of the journal's writes.
    contents: Vec<Vec<u8>>,
    originals: Vec<Original>,
    backup: StateDir,
}

/// A file to back up, under the path that the person knows it by.
struct Original {
    path: PathBuf,
    /// Whether a new file takes this one's place.
    is_displaced: bool,
}

impl Draft {
    pub fn new(state: &StateDir, changes: &Changes, now: Timestamp) -> Result<Self> {
        let backup = unused_backup_folder(state, now);
        let journal = Journal {
            version: journal::VERSION,
            phase: Phase::Staging,
            spare_prefix: format!(".keel-{:x}-{:x}-", now.as_microsecond(), std::process::id()),
            backup: std::path::absolute(backup.path())?,
            writes: Vec::new(),
            rename: None,
            new_folders: Vec::new(),
        };
        let mut draft = Self { journal, contents: Vec::new(), originals: Vec::new(), backup };

        // A file that symbolic links give several names is written only once. The rename's
        // text comes first, and then the text that was planned under the file's own name.
        let mut ordered: Vec<&Change> = changes.0.iter().collect();
        ordered.sort_by_cached_key(|change| (change.moved_to.is_none(), change.path.is_symlink()));
        let mut written = HashSet::new();
        for change in ordered {
            let note = resolve(&change.path);
            let is_edited = change.before.as_ref() != Some(&change.after);
            let is_displaced = is_edited && written.insert(note.clone());
            if let Some(new_path) = &change.moved_to {
                draft.add_rename(&change.path, new_path)?;
            }
            if is_displaced {
                draft.add_write(change, note)?;
            }
            if change.before.is_some() {
                draft.originals.push(Original { path: change.path.clone(), is_displaced });
            }
        }
        Ok(draft)
    }

    fn add_rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        ensure!(!is_taken(to), "{} exists already", to.display());
        let rename = Rename {
            from: std::path::absolute(from)?,
            to: std::path::absolute(to)?,
            identity: None,
        };
        self.add_folders_for(&rename.to);
        self.journal.rename = Some(rename);
        Ok(())
    }

    fn add_folders_for(&mut self, file: &Path) {
        let missing = file.ancestors().skip(1).take_while(|folder| !is_taken(folder));
        self.journal.new_folders.extend(missing.map(Path::to_owned));
    }

    fn add_write(&mut self, change: &Change, note: PathBuf) -> Result<()> {
        let mut before = None;
        let mut contents = change.after.clone().into_bytes();
        if let Some(planned_from) = &change.before {
            let original = read_unchanged(&note, planned_from)?;
            before = Some(Digest::of(&original));
            contents = encode_like(&original, &change.after);
        } else {
            ensure!(!is_taken(&change.path), Conflict::Appeared(change.path.clone()));
            self.add_folders_for(&note);
        }
        let destination = match &change.moved_to {
            Some(new_path) if !change.path.is_symlink() => resolve(new_path),
            _ => note.clone(),
        };
        let number = self.contents.len();
        let spare = note.with_file_name(format!("{}{number}.spare", self.journal.spare_prefix));
        self.journal.writes.push(Write {
            note,
            destination,
            spare,
            staged: None,
            before,
            after: Digest::of(&contents),
        });
        self.contents.push(contents);
        Ok(())
    }

    /// Writes the spares and the backup. A full disk or a read-only folder shows here.
    pub fn stage(&mut self, state: &StateDir, signals: &Signals) -> Result<()> {
        self.journal.enter(Phase::Staging, state)?;
        for folder in &self.journal.new_folders {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        for (write, contents) in self.journal.writes.iter_mut().zip(&self.contents) {
            signals.check()?;
            let staged = write_spare(write, contents);
            write.staged = Some(blame(staged, "write", &write.note)?);
        }
        for original in &self.originals {
            signals.check()?;
            blame(back_up(original, &self.backup), "back up", &original.path)?;
        }
        self.journal.enter(Phase::Exchanging, state)
    }
}

/// Names the file in an error. A file that has vanished is another writer's doing, and so a
/// [`Conflict`].
pub fn blame<T>(result: io::Result<T>, verb: &str, path: &Path) -> Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(Conflict::Changed(path.to_owned()).into())
        }
        result => result.with_context(|| format!("cannot {verb} {}", path.display())),
    }
}

fn unused_backup_folder(state: &StateDir, mut time: Timestamp) -> StateDir {
    loop {
        let folder =
            state.child("backups").child(&time.strftime("%Y-%m-%dT%H-%M-%S%.3f").to_string());
        if !is_taken(folder.path()) {
            return folder;
        }
        time += SignedDuration::from_millis(1);
    }
}

/// Reads a note. Fails unless it still holds `planned_from` and can be written back without loss.
fn read_unchanged(note: &Path, planned_from: &str) -> Result<Vec<u8>> {
    let bytes = blame(read_regular_file(note), "read", note)?;
    ensure!(text::decode(&bytes) == planned_from, Conflict::Changed(note.to_owned()));
    ensure!(
        encode_like(&bytes, planned_from) == bytes,
        "{} is not UTF-8; save it as UTF-8 first",
        note.display()
    );
    Ok(bytes)
}

/// Writes a spare with its note's owner and permissions, and returns the spare's identity.
fn write_spare(write: &Write, contents: &[u8]) -> io::Result<u128> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut spare = options.open(&write.spare)?;
    if write.before.is_some() {
        // An exchange would get round a note's being read-only, so the system is asked first.
        let original = File::options().append(true).open(&write.note)?.metadata()?;
        copy_owner(&original, &spare);
        spare.set_permissions(original.permissions())?;
    }
    spare.write_all(contents)?;
    spare.sync_all()?;
    identity(&write.spare)
}

/// Only root may give a file away, so the group is set on its own and a refusal is no failure.
#[cfg(unix)]
fn copy_owner(original: &Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, None, Some(original.gid()));
    let _ = fchown(file, Some(original.uid()), None);
}

#[cfg(not(unix))]
fn copy_owner(_original: &Metadata, _file: &File) {}

fn back_up(original: &Original, backup: &StateDir) -> io::Result<()> {
    // The store's own folder is kept in the path, as two stores may have notes of one name.
    let inner: PathBuf =
        original.path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let copy = backup.path().join(inner);
    backup.create()?;
    fs::create_dir_all(copy.parent().unwrap_or(backup.path()))?;

    // A link makes the displaced file itself the backup, so even an unnoticed write to it is kept.
    let file = resolve(&original.path);
    if original.is_displaced && has_one_name(&file) && fs::hard_link(&file, &copy).is_ok() {
        return Ok(());
    }
    fs::copy(&file, &copy)?;
    Ok(())
}

/// A file with another hard link stays in use, so it would not be a backup.
#[cfg(unix)]
fn has_one_name(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|metadata| std::os::unix::fs::MetadataExt::nlink(&metadata) == 1)
}

#[cfg(not(unix))]
fn has_one_name(_file: &Path) -> bool {
    false
}
