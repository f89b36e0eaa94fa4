//! Private temporary folders, which outlive a killed run only until the next one starts.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const PREFIX: &str = "agentcall-";
/// The file that a run keeps locked while it is alive. The system unlocks it however the run ends.
const LOCK_NAME: &str = ".agentcall-lock";
/// The text of the lock file. It is written once the lock is held, so a folder that is still being
/// set up is never taken for an abandoned one.
const SIGNATURE: &[u8] = b"agentcall removes this folder once this file is unlocked.\n";
#[cfg(unix)]
const OWNER_ONLY: u32 = 0o700;

/// A folder that only the user can enter. It is deleted when it is dropped.
pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX);
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(OWNER_ONLY));
        let folder = builder.tempdir()?;
        let mut lock = private_file(&folder.path().join(LOCK_NAME))?;
        // On a disk without locks no other run could tell that this one is alive, so the folder
        // stays unsigned and none removes it.
        if lock.lock().is_ok() {
            lock.write_all(SIGNATURE)?;
        }
        Ok(Self { path: base::path::resolve(&folder.keep()), _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a file in the folder, and returns its path.
    pub fn write(&self, name: &str, contents: &str) -> io::Result<PathBuf> {
        let path = self.path.join(name);
        private_file(&path)?.write_all(contents.as_bytes())?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What cannot be removed now keeps its lock file, so the next run tries again.
        let _ = remove(&self.path);
    }
}

/// Removes the folders of this user's runs that were killed.
pub fn sweep() {
    let Ok(entries) = fs::read_dir(std::env::temp_dir()) else { return };
    for entry in entries.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            // Somebody else's folder, or one that will not go, is no reason to fail this run.
            let _ = remove_if_abandoned(&entry.path());
        }
    }
}

fn remove_if_abandoned(folder: &Path) -> io::Result<()> {
    let lock_path = folder.join(LOCK_NAME);
    if !is_own_folder(&folder.symlink_metadata()?) || !lock_path.symlink_metadata()?.is_file() {
        return Ok(());
    }
    let lock = File::options().read(true).write(true).open(lock_path)?;
    let mut signature = Vec::new();
    (&lock).take(SIGNATURE.len() as u64 + 1).read_to_end(&mut signature)?;
    if signature == SIGNATURE && lock.try_lock().is_ok() {
        remove(folder)?;
    }
    Ok(())
}

#[cfg(unix)]
fn is_own_folder(found: &fs::Metadata) -> bool {
    found.is_dir()
        && std::os::unix::fs::MetadataExt::uid(found) == rustix::process::geteuid().as_raw()
}

/// On Windows, each user has a temporary folder of their own.
#[cfg(not(unix))]
fn is_own_folder(found: &fs::Metadata) -> bool {
    found.is_dir()
}

fn private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

/// The lock file goes last, so that a removal that is cut short is finished by the next run.
fn remove(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path()).or_else(|_| remove_read_only(&entry.path()))?;
        } else if entry.file_name() != LOCK_NAME {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_dir_all(folder)
}

/// Removes folders that even their owner may not write. An agent's tools can leave those behind,
/// as Go's module cache does.
fn remove_read_only(top: &Path) -> io::Result<()> {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        make_private(&folder)?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            }
        }
    }
    fs::remove_dir_all(top)
}

/// Gives the user every right to `folder`, and others none.
pub fn make_private(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(OWNER_ONLY))?;
    #[cfg(not(unix))]
    let _ = folder;
    Ok(())
}
