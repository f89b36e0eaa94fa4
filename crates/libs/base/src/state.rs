//! Files under `<config>/keel/`. They are private, versioned, locked while they change, and
//! replaced atomically.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Machine;
use crate::file::FileStamp;

const LOCK_WAIT: Duration = Duration::from_millis(500);
/// A lock is tried about this many times within the wait for it.
const LOCK_TRIES: u32 = 500;
const MAX_PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(10);
const SECONDS_IN_A_DAY: i64 = 86_400;
const SWEEP_AFTER: SignedDuration = SignedDuration::from_hours(30 * 24);

/// A JSON file of state. A damaged one starts afresh.
pub trait StateFile: Default + Serialize + DeserializeOwned {
    /// The version of the file's format. An older file starts afresh, and a newer one is never
    /// overwritten.
    const VERSION: u32;
    /// Whether the file holds what nothing could rebuild. A damaged one is then kept under another
    /// name.
    const IS_ONLY_COPY: bool = false;
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    data: T,
}

/// A directory of state files. It is made when the first of them is written.
#[derive(Debug, Clone)]
pub struct StateDir(PathBuf);

impl StateDir {
    /// The directory that all plugins share.
    pub fn shared(machine: &Machine) -> Self {
        Self::in_config(&machine.config_dir())
    }

    /// The same, in another configuration directory.
    pub fn in_config(config_dir: &Path) -> Self {
        Self(config_dir.join("keel"))
    }

    /// A directory inside this one.
    pub fn child(&self, name: &str) -> Self {
        Self(self.0.join(name))
    }

    /// Where the directory is, or would be.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Makes the directory and its parents, for the user alone.
    pub fn create(&self) -> io::Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0)
    }

    /// Reads a file without locking it. One that is missing or damaged gives the default.
    pub fn read<T: StateFile>(&self, name: &str) -> T {
        decode(&fs::read(self.0.join(name)).unwrap_or_default()).unwrap_or_default()
    }

    /// Locks a file and reads it. This cannot fail: what stands in the way of writing is reported
    /// by [`Document::save`], so a display still has something to show.
    pub fn edit<T: StateFile>(&self, name: &str) -> Document<T> {
        let mut lock = self.lock(&format!("{name}.lock"));
        let path = self.0.join(name);
        let stored = fs::read(&path).unwrap_or_default();
        if let Some(value) = decode(&stored) {
            return Document { value, stored, path, lock };
        }
        if version_of(&stored).is_some_and(|version| version > T::VERSION) {
            lock = Err(anyhow!("a newer Keel wrote it: update this plugin"));
        } else if T::IS_ONLY_COPY && lock.is_ok() && path.exists() {
            let kept = self.0.join(format!("{name}.damaged-{:016x}", stable_hash(&stored)));
            if let Err(error) = fs::rename(&path, kept) {
                lock = Err(error).context("it is damaged");
            }
        }
        Document { value: T::default(), stored, path, lock }
    }

    /// Locks the file `name`, waiting briefly for it. The lock is held until the file is dropped.
    pub fn lock(&self, name: &str) -> Result<File> {
        self.lock_within(name, LOCK_WAIT)
    }

    /// Does the same as [`Self::lock`], but waits for as long as `patience`.
    pub fn lock_within(&self, name: &str, patience: Duration) -> Result<File> {
        // It is readable so that a child can inherit the lock as an empty stdin.
        let file = self.open(name, File::options().create(true).read(true))?;
        let deadline = Instant::now() + patience;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    thread::sleep((patience / LOCK_TRIES).min(MAX_PAUSE_BETWEEN_TRIES));
                }
                Err(error) => return Err(error).context("it could not be locked"),
            }
        }
    }

    /// Replaces a file that is not JSON.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.0.join(name);
        self.create()
            .and_then(|()| write_atomically(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Returns `true` to exactly one caller, ever, for each `key`.
    pub fn claim(&self, key: &str) -> bool {
        self.open(&file_name_for(key), File::options().create_new(true)).is_ok()
    }

    /// Whether [`Self::claim`] has been called with this `key`.
    pub fn is_claimed(&self, key: &str) -> bool {
        self.0.join(file_name_for(key)).exists()
    }

    /// Once a day, removes the files that have not changed for a month, as Claude Code does with
    /// transcripts.
    pub fn sweep(&self, now: Timestamp) {
        if !self.claim(&format!("sweep on day {}", now.as_second() / SECONDS_IN_A_DAY)) {
            return;
        }
        let Ok(entries) = fs::read_dir(&self.0) else { return };
        for entry in entries.flatten() {
            let path = entry.path();
            if let Some(stamp) = FileStamp::of(&path)
                && now.duration_since(stamp.modified) > SWEEP_AFTER
            {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// Opens a private file for writing, and makes the directory if that is missing.
    pub fn open(&self, name: &str, options: &mut fs::OpenOptions) -> io::Result<File> {
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
        let path = self.0.join(name);
        match options.write(true).open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.create()?;
                options.open(&path)
            }
            opened => opened,
        }
    }
}

/// A safe file name for any text, such as a session id.
pub fn file_name_for(key: &str) -> String {
    format!("{:016x}", stable_hash(key.as_bytes()))
}

/// Hashes with FNV-1a, because the standard hasher may change between releases of Rust.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    bytes.iter().fold(OFFSET_BASIS, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME))
}

fn decode<T: StateFile>(bytes: &[u8]) -> Option<T> {
    let stored: Versioned<T> = serde_json::from_slice(bytes).ok()?;
    if stored.version == T::VERSION { Some(stored.data) } else { None }
}

fn version_of(bytes: &[u8]) -> Option<u32> {
    let stored: serde_json::Value = serde_json::from_slice(bytes).ok()?;
    stored["version"].as_u64()?.try_into().ok()
}

/// A state file, locked until this is saved or dropped.
pub struct Document<T> {
    value: T,
    stored: Vec<u8>,
    path: PathBuf,
    lock: Result<File>,
}

impl<T: StateFile> Document<T> {
    /// Writes the file if it changed.
    pub fn save(self) -> Result<()> {
        let bytes = serde_json::to_vec(&Versioned { version: T::VERSION, data: &self.value })?;
        if bytes == self.stored {
            return Ok(());
        }
        let failure = || format!("cannot write {}", self.path.display());
        let _held = self.lock.with_context(failure)?;
        write_atomically(&self.path, &bytes).with_context(failure)
    }
}

impl<T> Deref for Document<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Document<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default, Serialize, Deserialize)]
    struct Count(u32);

    impl StateFile for Count {
        const VERSION: u32 = 1;
    }

    fn increment(state: &StateDir) -> Result<()> {
        let mut count = state.edit::<Count>("count.json");
        count.0 += 1;
        count.save()
    }

    #[test]
    fn parallel_edits_all_land() {
        let scratch = tempfile::tempdir().unwrap();
        let state = StateDir(scratch.path().join("keel/new"));
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| increment(&state).unwrap());
            }
        });
        assert_eq!(state.read::<Count>("count.json").0, 8);
    }

    #[test]
    fn a_damaged_file_is_rebuilt_but_a_newer_one_is_kept() {
        let scratch = tempfile::tempdir().unwrap();
        let state = StateDir(scratch.path().into());
        let path = scratch.path().join("count.json");
        fs::write(&path, "{\"version\":1,\"da").unwrap();
        increment(&state).unwrap();
        assert_eq!(state.read::<Count>("count.json").0, 1);

        fs::write(&path, r#"{"version":2,"other":[]}"#).unwrap();
        assert!(format!("{:#}", increment(&state).unwrap_err()).contains("a newer Keel"));
        assert_eq!(fs::read_to_string(&path).unwrap(), r#"{"version":2,"other":[]}"#);
    }

    #[test]
    fn a_held_lock_delays_a_writer_only_briefly() {
        let scratch = tempfile::tempdir().unwrap();
        let state = StateDir(scratch.path().into());
        let _held = state.edit::<Count>("count.json");
        assert!(format!("{:#}", increment(&state).unwrap_err()).contains("could not be locked"));
    }

    #[test]
    fn a_sweep_removes_only_old_files() {
        let scratch = tempfile::tempdir().unwrap();
        let state = StateDir(scratch.path().into());
        increment(&state).unwrap();
        for (days, count) in [(29, 1), (31, 0)] {
            state.sweep(Timestamp::now() + SignedDuration::from_hours(24 * days));
            assert_eq!(state.read::<Count>("count.json").0, count);
        }
    }

    #[cfg(unix)]
    #[test]
    fn only_the_user_can_read_state() {
        use std::os::unix::fs::PermissionsExt;
        let scratch = tempfile::tempdir().unwrap();
        let state = StateDir(scratch.path().join("keel"));
        increment(&state).unwrap();
        for path in [state.0.clone(), state.0.join("count.json")] {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
        }
    }
}
