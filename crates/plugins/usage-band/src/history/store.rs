//! The ledger's file: who may use it when, and what happens when it is damaged or unwanted.

use std::fs::{self, File, TryLockError};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use base::file::FileStamp;
use base::state::StateDir;
use base::text;
use host::Plugin;
use jiff::SignedDuration;

use super::indexer;
use super::ledger::{self, Ledger};
use super::logins;
use crate::{Context, UsageBand};

const NAME: &str = UsageBand::MANIFEST.name;
const FILE: &str = "ledger.sqlite";
const LOCK: &str = "ledger.lock";
/// This lock is held by the one background indexer that is waiting for its turn.
const QUEUE_LOCK: &str = "indexer.lock";
const LAST_STARTED: &str = "indexer.started";
const DAMAGED_PREFIX: &str = "ledger.damaged-";
const PATIENCE: Duration = Duration::from_secs(100);
const INDEX_EVERY: SignedDuration = SignedDuration::from_hours(1);
const USAGE_ERROR: u8 = 2;

/// An answer from the ledger, with what the person should know about it.
pub struct Consulted<T> {
    pub answer: T,
    pub notes: Vec<String>,
}

/// Where an update of the ledger goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    /// The update is saved. The caller must hold the lock.
    File,
    /// The update is made to a copy, which is then thrown away.
    Memory,
}

/// Updates the ledger and asks it something.
pub fn consult<T>(context: &Context, ask: impl Fn(&Ledger) -> Result<T>) -> Result<Consulted<T>> {
    let mut notes = Vec::new();
    let lock = lock_for_saving(context, &mut notes)?;
    let storage = if lock.is_some() { Storage::File } else { Storage::Memory };
    let answer = update_and_ask(context, storage, ask, &mut notes)?;
    if let Some(path) = damaged_ledgers(context).last() {
        notes.push(format!(
            "A damaged ledger was set aside as {}. What only it held is missing here.",
            path.display()
        ));
    }
    Ok(Consulted { answer, notes })
}

/// Returns `None` when nothing is to be saved, as when history is off or cannot be written.
fn lock_for_saving(context: &Context, notes: &mut Vec<String>) -> Result<Option<File>> {
    // A ledger holds the usage of its own config folder, and of no other.
    if !context.options.history || folders(context).len() > 1 {
        return Ok(None);
    }
    match context.state.lock_within(LOCK, PATIENCE) {
        Ok(lock) => Ok(Some(lock)),
        Err(error) if error.is::<TryLockError>() => {
            Err(error.context("another usage-band has the ledger"))
        }
        Err(error) => {
            let folder = context.state.path().display();
            notes.push(format!("Nothing was saved, as {folder} is not writable: {error}."));
            Ok(None)
        }
    }
}

/// If the ledger turns out to be damaged, this sets it aside and tries once more with a new one.
fn update_and_ask<T>(
    context: &Context,
    storage: Storage,
    ask: impl Fn(&Ledger) -> Result<T>,
    notes: &mut Vec<String>,
) -> Result<T> {
    let path = context.state.path().join(FILE);
    let mut attempt = || -> Result<T> {
        let ledger = open(context, &path, storage)?;
        let unreadable = indexer::update(&ledger, &context.machine)?;
        let answer = ask(&ledger)?;
        if let Some(first) = unreadable.first() {
            let logs = text::counted(unreadable.len() as u64, "log");
            notes.push(format!("{logs} could not be read, such as {first}."));
        }
        Ok(answer)
    };
    let cannot_use = || format!("cannot use {}", path.display());
    match attempt() {
        Err(error) if storage == Storage::File && ledger::is_damage(&error) => {
            set_aside(context, &path).with_context(cannot_use)?;
            attempt().with_context(cannot_use)
        }
        outcome => outcome.with_context(cannot_use),
    }
}

fn open(context: &Context, path: &Path, storage: Storage) -> Result<Ledger> {
    match storage {
        Storage::File => {
            // The file is created here, because SQLite would make it readable by everyone.
            context.state.open(FILE, File::options().create(true))?;
            Ledger::open(path)
        }
        Storage::Memory => {
            let ledger = Ledger::in_memory(path)?;
            for other in folders(context).iter().skip(1).map(|folder| folder.join(FILE)) {
                if other.exists() {
                    ledger
                        .absorb(&other)
                        .with_context(|| format!("cannot add {}", other.display()))?;
                }
            }
            Ok(ledger)
        }
    }
}

/// Returns this plugin's state folder in each config folder that was given.
pub fn folders(context: &Context) -> Vec<PathBuf> {
    let state_in = |config: &PathBuf| StateDir::in_config(config).child(NAME).path().to_owned();
    context.machine.config_dirs().iter().map(state_in).collect()
}

fn set_aside(context: &Context, path: &Path) -> io::Result<()> {
    let time = context.machine.now.strftime("%Y%m%dT%H%M%S%.3f");
    fs::rename(path, path.with_file_name(format!("{DAMAGED_PREFIX}{time}.sqlite")))
}

fn files_starting(context: &Context, start: &str) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(context.state.path()) else { return Vec::new() };
    let mut paths: Vec<_> = entries
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(start))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// Returns the ledgers that were set aside, the oldest first.
fn damaged_ledgers(context: &Context) -> Vec<PathBuf> {
    files_starting(context, DAMAGED_PREFIX)
}

/// Starts the background indexer if it has not run for an hour. This costs one `stat` otherwise.
pub fn keep_current(context: &Context) {
    if let Some(started) = FileStamp::of(&context.state.path().join(LAST_STARTED))
        && context.machine.now.duration_since(started.modified).abs() < INDEX_EVERY
    {
        return;
    }
    // If the start cannot be recorded, every refresh would start another indexer.
    if context.options.history && context.state.write(LAST_STARTED, b"").is_ok() {
        start_indexer(context);
    }
}

pub fn start_indexer(context: &Context) {
    if context.options.history && folders(context).len() == 1 {
        let started = base::process::continue_in_background(&["index"]);
        context.tolerate(started.context("cannot start the indexer"));
    }
}

/// One indexer works and one more may wait, so that it sees what the first was too early for.
pub fn index_in_background(context: &Context) {
    let Ok(place_in_queue) = context.state.lock_within(QUEUE_LOCK, Duration::ZERO) else { return };
    let lock = context.state.lock_within(LOCK, PATIENCE).context("the ledger");
    let Some(_lock) = context.tolerate(lock) else { return };
    drop(place_in_queue);
    // The notes are dropped, as nobody is there to read them. The next report makes them again.
    context.tolerate(update_and_ask(context, Storage::File, |_| Ok(()), &mut Vec::new()));
}

/// Deletes the ledger, once the person has agreed at a terminal or with `--yes`.
pub fn forget(context: &Context, is_confirmed: bool) -> Result<ExitCode> {
    if !is_confirmed {
        if !io::stdin().is_terminal() {
            eprintln!(
                "usage-band: nothing was deleted, as there is no terminal to ask on. Usage whose \
                 logs are gone cannot be counted again; `usage-band forget --yes` deletes the \
                 history anyway."
            );
            return Ok(ExitCode::from(USAGE_ERROR));
        }
        ensure!(ask_to_delete()?, "nothing was deleted");
    }
    let _lock = context.state.lock_within(LOCK, PATIENCE).context("cannot use the ledger")?;
    let files = [
        files_starting(context, FILE),
        files_starting(context, logins::FILE),
        damaged_ledgers(context),
    ]
    .concat();
    for path in &files {
        fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))?;
    }
    let outcome = if files.is_empty() { "There was no history." } else { "Deleted the history." };
    let mut out = io::stdout();
    writeln!(out, "{outcome}")?;
    if context.options.history {
        writeln!(
            out,
            "Logs that are still on disk will be counted again, unless you turn the history \
             option off."
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

fn ask_to_delete() -> io::Result<bool> {
    eprint!("Usage whose logs are gone cannot be counted again. Delete the history? [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Describes the ledger for `doctor`, without changing it.
pub fn describe(context: &Context) -> Result<String> {
    let path = context.state.path().join(FILE);
    if let Some(damaged) = damaged_ledgers(context).last() {
        anyhow::bail!("a damaged ledger was set aside as {}", damaged.display());
    }
    let requests = Ledger::in_memory(&path).and_then(|ledger| ledger.verify());
    let requests = requests.with_context(|| format!("cannot read {}", path.display()))?;
    let state = if context.options.history { "on" } else { "off" };
    Ok(format!("{state}, with {} in {}", text::counted(requests.into(), "request"), path.display()))
}
