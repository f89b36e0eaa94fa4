//! The ledger's file: who may use it when, and what happens when it is damaged or unwanted.

use std::fs::{self, File, TryLockError};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use base::file::FileStamp;
use base::text;
use jiff::SignedDuration;

use super::indexer;
use super::ledger::{self, Ledger};
use crate::Context;

const FILE: &str = "ledger.sqlite";
const LOCK: &str = "ledger.lock";
/// Held by the one background indexer that is waiting for its turn.
const QUEUE_LOCK: &str = "indexer.lock";
const LAST_STARTED: &str = "indexer.started";
const DAMAGED: &str = "ledger.damaged-";
const PATIENCE: Duration = Duration::from_secs(100);
const INDEX_EVERY: SignedDuration = SignedDuration::from_hours(1);

/// Updates the ledger and asks it something. Beside the answer comes what the person should know.
pub fn consult<T>(
    context: &Context,
    ask: impl Fn(&Ledger) -> Result<T>,
) -> Result<(T, Vec<String>)> {
    let mut notes = Vec::new();
    let lock = match context
        .options
        .history
        .then(|| context.state.lock_within(LOCK, PATIENCE))
        .transpose()
    {
        Err(error) if error.is::<TryLockError>() => {
            return Err(error.context("another usage-band has the ledger"));
        }
        Err(error) => {
            notes.push(format!(
                "Nothing was saved, as {} is not writable: {error}.",
                context.state.path().display()
            ));
            None
        }
        Ok(lock) => lock,
    };
    let (answer, unreadable) = update_and(context, lock.is_some(), ask)?;
    if let Some(first) = unreadable.first() {
        notes.push(format!(
            "{} could not be read, such as {first}.",
            text::counted(unreadable.len() as u64, "log")
        ));
    }
    notes.extend(set_aside(context).last().map(|path| {
        format!(
            "A damaged ledger was set aside as {}. What only it held is missing here.",
            path.display()
        )
    }));
    Ok((answer, notes))
}

fn update_and<T>(
    context: &Context,
    saves: bool,
    ask: impl Fn(&Ledger) -> Result<T>,
) -> Result<(T, Vec<String>)> {
    let path = context.state.path().join(FILE);
    let attempt = || {
        if saves {
            // SQLite would make it readable by everyone.
            context.state.open(FILE, File::options().create(true))?;
        }
        let ledger = if saves { Ledger::open(&path) } else { Ledger::in_memory(&path) }?;
        let unreadable = indexer::update(&ledger, &context.machine)?;
        Ok((ask(&ledger)?, unreadable))
    };
    let outcome = attempt().or_else(|error: anyhow::Error| {
        ensure!(saves && ledger::is_damage(&error), error);
        let name = format!("{DAMAGED}{}.sqlite", context.machine.now.strftime("%Y%m%dT%H%M%S%.3f"));
        fs::rename(&path, path.with_file_name(name))?;
        attempt()
    });
    outcome.with_context(|| format!("cannot use {}", path.display()))
}

fn files_starting(context: &Context, start: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(context.state.path()).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(start))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn set_aside(context: &Context) -> Vec<PathBuf> {
    files_starting(context, DAMAGED)
}

/// Starts the background indexer if it has not run for an hour. This costs one `stat` otherwise.
pub fn keep_current(context: &Context) {
    let started = FileStamp::of(&context.state.path().join(LAST_STARTED));
    if started
        .is_none_or(|stamp| context.machine.now.duration_since(stamp.modified).abs() >= INDEX_EVERY)
        && context.options.history
        && context.state.write(LAST_STARTED, b"").is_ok()
    {
        start_indexer(context);
    }
}

pub fn start_indexer(context: &Context) {
    if context.options.history {
        context.tolerate(
            base::process::continue_in_background(&["index"]).context("cannot start the indexer"),
        );
    }
}

/// One indexer works and one more may wait, so that it sees what the first was too early for.
pub fn index_in_background(context: &Context) {
    let Ok(place) = context.state.lock_within(QUEUE_LOCK, Duration::ZERO) else { return };
    let Some(_lock) =
        context.tolerate(context.state.lock_within(LOCK, PATIENCE).context("the ledger"))
    else {
        return;
    };
    drop(place);
    context.tolerate(update_and(context, true, |_| Ok(())));
}

/// Deletes the ledger, once the person has agreed at a terminal or with `--yes`.
pub fn forget(context: &Context, is_confirmed: bool) -> Result<ExitCode> {
    if !is_confirmed {
        if !io::stdin().is_terminal() {
            eprintln!(
                "usage-band: nothing was deleted, as there is no terminal to ask on. Usage whose logs are gone \
                 cannot be counted again; `usage-band forget --yes` deletes the history anyway."
            );
            return Ok(ExitCode::from(2));
        }
        eprint!("Usage whose logs are gone cannot be counted again. Delete the history? [y/N] ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(
            matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
            "nothing was deleted"
        );
    }
    let _lock = context.state.lock_within(LOCK, PATIENCE).context("cannot use the ledger")?;
    let files = [files_starting(context, FILE), set_aside(context)].concat();
    for path in &files {
        fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))?;
    }
    let mut out = io::stdout();
    writeln!(
        out,
        "{}",
        if files.is_empty() { "There was no history." } else { "Deleted the history." }
    )?;
    if context.options.history {
        writeln!(
            out,
            "Logs that are still on disk will be counted again, unless you turn the history option off."
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

/// For `doctor`, which changes nothing.
pub fn describe(context: &Context) -> Result<String> {
    let path = context.state.path().join(FILE);
    if let Some(damaged) = set_aside(context).last() {
        anyhow::bail!("a damaged ledger was set aside as {}", damaged.display());
    }
    let requests = Ledger::in_memory(&path).and_then(|ledger| ledger.verify());
    let requests = requests.with_context(|| format!("cannot read {}", path.display()))?;
    let state = if context.options.history { "on" } else { "off" };
    Ok(format!("{state}, with {} in {}", text::counted(requests.into(), "request"), path.display()))
}
