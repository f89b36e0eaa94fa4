//! Keeps the stores within their age limit and their size cap.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use base::file::FileStamp;
use jiff::{SignedDuration, Timestamp};

use crate::state::{Hash, State};
use crate::store::{Shelf, Store, bytes_under};
use crate::{Context, disk};

/// Past this share of the cap, the oldest things go until the stores are down to the second.
const FULL_PERCENT: u64 = 90;
const ROOMY_PERCENT: u64 = 75;
/// What is newer than this is never removed to make room.
const MIN_AGE: SignedDuration = SignedDuration::from_mins(10);
const BETWEEN_COLLECTIONS: SignedDuration = SignedDuration::from_hours(24);
/// This file's time says when the last collection began.
const MARKER: &str = "collected";

fn share_of_cap(context: &Context, percent: u64) -> u64 {
    context.options.max_store_bytes() / 100 * percent
}

/// Starts a collection in the background if one is due.
pub fn start_if_due(context: &Context, has_stored_much: bool) -> Result<()> {
    let Some(marker) = FileStamp::of(&context.state.path().join(MARKER)) else {
        return context.state.write(MARKER, b"");
    };
    let since = context.machine.now.duration_since(marker.modified);
    let is_full = || bytes_under(context.state.path()) > share_of_cap(context, FULL_PERCENT);
    if since > BETWEEN_COLLECTIONS || has_stored_much && since > MIN_AGE && is_full() {
        context.state.write(MARKER, b"")?;
        base::process::continue_in_background(&["gc"])?;
    }
    Ok(())
}

/// Removes what is older than `max_age`, and then more while the stores are too full.
pub fn collect(context: &Context, mut max_age: SignedDuration) -> Result<()> {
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

/// Shrinks a store that the caller has locked. Returns whether that freed anything.
pub fn make_room(context: &Context, store: &Store) -> Result<bool> {
    let used = bytes_under(context.state.path());
    let mut max_age = context.options.max_age();
    loop {
        prune(store, context.machine.now - max_age)?;
        let left = bytes_under(context.state.path());
        if left <= context.options.max_store_bytes() / 2 || max_age <= MIN_AGE {
            return Ok(left < used);
        }
        max_age = MIN_AGE.max(max_age / 4);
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
        let is_in_use = running
            .iter()
            .filter_map(|step| step.running())
            .any(|running| disk::is_running(running.follower));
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
