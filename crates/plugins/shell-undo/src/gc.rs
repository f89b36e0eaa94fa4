//! Keeps the stores within their age limit and their size cap.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use base::file::FileStamp;
use host::Plugin;
use host::options::Saved;
use jiff::{SignedDuration, Timestamp};

use crate::state::{Hash, State};
use crate::step::Running;
use crate::store::{Shelf, Store, bytes_under};
use crate::{Context, ShellUndo, disk};

/// Past this share of the cap, the oldest things go until the stores are down to the second.
const FULL_PERCENT: u64 = 90;
const ROOMY_PERCENT: u64 = 75;
/// What is newer than this is never removed to make room.
const MIN_AGE: SignedDuration = SignedDuration::from_hours(1);
const BETWEEN_MEASUREMENTS: SignedDuration = SignedDuration::from_mins(5);
const BETWEEN_COLLECTIONS: SignedDuration = SignedDuration::from_hours(24);

fn share_of_cap(context: &Context, percent: u64) -> u64 {
    context.options.max_store_bytes() / 100 * percent
}

/// Starts a collection in the background if one is due.
pub fn start_if_due(context: &Context) -> Result<()> {
    let is_full = || bytes_under(context.state.path()) > share_of_cap(context, FULL_PERCENT);
    if is_due(context, "collected", BETWEEN_COLLECTIONS)?
        || is_due(context, "measured", BETWEEN_MEASUREMENTS)? && is_full()
    {
        base::process::continue_in_background(&["gc"])?;
    }
    Ok(())
}

/// The time of the file `marker` says when this last returned true, or was first called.
fn is_due(context: &Context, marker: &str, interval: SignedDuration) -> Result<bool> {
    let last = FileStamp::of(&context.state.path().join(marker));
    let is_due =
        last.is_some_and(|last| context.machine.now.duration_since(last.modified) > interval);
    if is_due || last.is_none() {
        context.state.write(marker, b"")?;
    }
    Ok(is_due)
}

/// Removes what is older than `max_age`, and then more while the stores are too full.
pub fn collect(context: &Context, mut max_age: SignedDuration) -> Result<()> {
    // With unreadable settings the limits would be the defaults, and those may be far tighter.
    Saved::from_settings(&context.machine, ShellUndo::MANIFEST.name)?;
    let mut limit = share_of_cap(context, FULL_PERCENT);
    loop {
        // One damaged store must not keep the others from shrinking.
        let mut outcome = Ok(());
        for shelf in Shelf::all(&context.state) {
            outcome = outcome.and(collect_in(&shelf, context.machine.now - max_age));
        }
        if bytes_under(context.state.path()) <= limit || max_age <= MIN_AGE {
            return outcome;
        }
        limit = share_of_cap(context, ROOMY_PERCENT);
        max_age = MIN_AGE.max(max_age / 2);
    }
}

fn collect_in(shelf: &Shelf, cutoff: Timestamp) -> Result<()> {
    let store = shelf.lock()?;
    prune(&store, cutoff)?;
    if store.roots()?.is_empty() && store.latest_steps(1, |_| true)?.is_empty() {
        fs::remove_dir_all(shelf.path())?;
    }
    Ok(())
}

fn prune(store: &Store, cutoff: Timestamp) -> Result<()> {
    store.atomically(|| {
        // A command whose follower was killed stays running until the project's next snapshot.
        let running = store.running_steps()?;
        let is_in_use = running.iter().filter_map(|step| step.running()).any(Running::is_followed);
        for step in store
            .all_steps(|step| step.started < cutoff && (!is_in_use || step.running().is_none()))?
        {
            store.remove_step(step.id)?;
        }
        if store.running_steps()?.is_empty() {
            forget_unused_roots(store, cutoff)?;
        }
        Ok(())
    })?;
    // Files are removed from the disk at once, so this waits until the above is committed.
    store.atomically(|| store.keep_only_contents(&used_contents(store)?))?;
    store.shrink()
}

fn forget_unused_roots(store: &Store, cutoff: Timestamp) -> Result<()> {
    let mut live = HashSet::new();
    for root in store.roots()? {
        if root.used_ns < disk::nanoseconds(cutoff) {
            store.forget_root(&root.path)?;
        } else if root.listing.is_some() {
            live.insert(root.path);
        }
    }
    let is_live = |path: &Path| path.ancestors().any(|start| live.contains(start));
    for folder in store.all_folders()? {
        if !is_live(&folder) {
            store.forget_folder(&folder)?;
        }
    }
    for git_dir in store.git_dirs()? {
        if !is_live(&git_dir) {
            store.set_refs(&git_dir, None)?;
        }
    }
    Ok(())
}

fn used_contents(store: &Store) -> Result<HashSet<Hash>> {
    let mut used = HashSet::new();
    let mut mark =
        |state: State| used.extend(state.as_file().and_then(|file| file.hash().copied()));
    for root in store.roots()? {
        for entry in root.listing.into_iter().flatten() {
            mark(entry.state);
        }
    }
    for folder in store.all_folders()? {
        for entry in store.listing(&folder)?.into_iter().flatten() {
            mark(entry.state);
        }
    }
    for step in store.all_steps(|_| true)? {
        store.visit_changes(step.id, |change| {
            for state in [change.before, change.after].into_iter().flatten() {
                mark(state);
            }
        })?;
    }
    Ok(used)
}
