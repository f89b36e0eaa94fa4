//! One project's store: a SQLite database, and a folder for the contents of large files.
//!
//! Each snapshot is one transaction, so a kill leaves the store as the last snapshot left it.

mod baseline;
mod contents;
mod room;
mod steps;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base::state::{StateDir, stable_hash};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

pub use self::baseline::{Entry, Flag, FolderRow, Listing, Refs, RootRow};
pub use self::contents::{Packed, SMALL_FILE_BYTES, hash_file};
pub use self::room::{Room, bytes_under, is_disk_full};
use crate::raw_path;

const DATABASE: &str = "store.db";
const JOURNAL: &str = "store.db-wal";
/// This file holds the path of the project.
const PROJECT: &str = "project";
/// Each opening reads the whole journal, but emptying it waits for the disk.
const MAX_JOURNAL_BYTES: u64 = 256 << 10;
const STEPS_TO_CHECK: usize = 100;
const LOCK_WAIT: Duration = Duration::from_secs(120);

/// A store's `user_version` says how many of these it has had. Never edit one: add another.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE contents (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, lz4 BLOB NOT NULL);
    CREATE TABLE roots (
        path BLOB PRIMARY KEY, made_ns INTEGER NOT NULL, used_ns INTEGER NOT NULL,
        listing BLOB
    ) WITHOUT ROWID;
    CREATE TABLE folders (
        path BLOB PRIMARY KEY, digest INTEGER, large_bytes INTEGER NOT NULL,
        has_gaps INTEGER NOT NULL, is_unfinished INTEGER NOT NULL, has_hard_links INTEGER NOT NULL,
        listing INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX has_gaps ON folders (path) WHERE has_gaps;
    CREATE INDEX is_unfinished ON folders (path) WHERE is_unfinished;
    CREATE INDEX has_hard_links ON folders (path) WHERE has_hard_links;
    CREATE TABLE listings (id INTEGER PRIMARY KEY, entries BLOB NOT NULL);
    CREATE TABLE refs (git_dir BLOB PRIMARY KEY, refs BLOB NOT NULL);
    CREATE TABLE steps (id INTEGER PRIMARY KEY, is_running INTEGER NOT NULL, step BLOB NOT NULL);
    CREATE INDEX running_steps ON steps (id) WHERE is_running;
    CREATE TABLE changes (
        step INTEGER NOT NULL, path BLOB NOT NULL, reference TEXT NOT NULL, states BLOB NOT NULL,
        PRIMARY KEY (step, path, reference)
    ) WITHOUT ROWID;
"];

pub struct Store {
    database: Connection,
    dir: StateDir,
    /// It is held by whoever changes the store, or the files of its project.
    _lock: Option<File>,
}

/// Where a project's store is, or would be.
#[derive(Debug, Clone)]
pub struct Shelf {
    pub project: PathBuf,
    dir: StateDir,
}

impl Shelf {
    pub fn of(state: &StateDir, project: &Path) -> Self {
        let name = format!("{:016x}", stable_hash(raw_path::bytes(project)));
        Self { project: project.to_owned(), dir: state.child("projects").child(&name) }
    }

    pub fn all(state: &StateDir) -> Vec<Self> {
        let mut shelves = Vec::new();
        for entry in fs::read_dir(state.child("projects").path()).into_iter().flatten().flatten() {
            if let Ok(project) = fs::read(entry.path().join(PROJECT)) {
                shelves.push(Self::of(state, &raw_path::from_bytes(&project)));
            }
        }
        shelves
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn exists(&self) -> bool {
        self.path().join(DATABASE).exists()
    }

    /// Call this after a command, since opening the store would make a new one and hide the loss.
    pub fn ensure_it_survived(&self) -> Result<()> {
        ensure!(self.exists(), "the saved copies have been deleted");
        Ok(())
    }

    /// Reads the latest steps. Reading all of the database could take minutes.
    pub fn check(&self) -> Result<()> {
        let steps = self.read()?.latest_steps(STEPS_TO_CHECK, |_| true);
        steps.map(drop).with_context(|| format!("cannot read {}", self.path().display()))
    }

    /// Opens the store for reading, which waits for nobody.
    pub fn read(&self) -> Result<Store> {
        self.open(None)
    }

    /// Waits for any other snapshot or restore of this project, and opens the store.
    pub fn lock(&self) -> Result<Store> {
        self.open(Some(lock(&self.dir)?))
    }

    fn open(&self, lock: Option<File>) -> Result<Store> {
        if !self.exists() {
            self.dir.write(PROJECT, raw_path::bytes(&self.project))?;
            // SQLite would make the file readable to everybody.
            self.dir.open(DATABASE, File::options().create(true))?;
        }
        let path = self.path().join(DATABASE);
        let database = connect(&path).with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Store { database, dir: self.dir.clone(), _lock: lock })
    }
}

fn lock(dir: &StateDir) -> Result<File> {
    let lock = dir.lock_within("lock", LOCK_WAIT);
    lock.with_context(|| format!("cannot use {}", dir.path().display()))
}

fn connect(path: &Path) -> Result<Connection> {
    let mut database = Connection::open(path)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    database.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0;")?;
    if version_of(&database)? != MIGRATIONS.len() {
        migrate(&mut database)?;
    }
    Ok(database)
}

fn version_of(database: &Connection) -> Result<usize> {
    let version: u32 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(version as usize <= MIGRATIONS.len(), "a newer Keel wrote it: update this plugin");
    Ok(version as usize)
}

fn migrate(database: &mut Connection) -> Result<()> {
    database.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")?;
    let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in &MIGRATIONS[version_of(&transaction)?..] {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}

impl Store {
    /// Keeps all that `work` writes, or none of it.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction =
            rusqlite::Transaction::new_unchecked(&self.database, TransactionBehavior::Immediate)?;
        let outcome = work()?;
        transaction.commit()?;
        Ok(outcome)
    }

    pub fn needs_settling(&self) -> bool {
        let journal = fs::metadata(self.dir.path().join(JOURNAL));
        journal.is_ok_and(|journal| journal.len() > MAX_JOURNAL_BYTES)
    }

    /// Empties the journal if it has grown. Call this where nobody is waiting.
    pub fn settle(&self) -> Result<()> {
        if self.needs_settling() { self.flush() } else { Ok(()) }
    }

    /// Returns once all that is in the database would survive a power cut.
    pub fn flush(&self) -> Result<()> {
        Ok(self.database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// Gives the space of what was removed back to the disk.
    pub fn shrink(&self) -> Result<()> {
        // The pragma frees one page for each row that is fetched.
        self.database.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
        self.flush()
    }

    /// Lets others change the store, while this goes on reading it or waits.
    pub fn unlock(&mut self) {
        self._lock = None;
    }

    pub fn lock_again(&mut self) -> Result<()> {
        self._lock = Some(lock(&self.dir)?);
        Ok(())
    }
}

fn encode(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value)?)
}

fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).context("a record in the store is damaged")
}

#[cfg(test)]
mod tests;
