//! A snapshot: it reads what is on the disk, saves what is new, and records what differs from the
//! baseline. It writes only in the store.

mod blame;
mod compare;
mod exclusions;
mod save;
mod walk;
mod watcher;

use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use base::path::resolve;
use base::process::Deadline;
use foldhash::HashMap;
use foldhash::quality::FixedState;
use jiff::Timestamp;
use regenerable::Regenerable;

pub use self::blame::Blame;
use self::compare::{Comparison, Findings};
use self::exclusions::Exclusions;
use self::save::{Saver, Unread};
use self::walk::{Depth, Seen, Walk};
use self::watcher::Identity;
pub use self::watcher::Watcher;
use crate::project::Project;
use crate::reach::{Effect, Named};
use crate::step::Step;
use crate::store::{Entry, Flag, Listing, Room, RootRow, Store};
use crate::{Context, disk};

pub const MAX_PROJECT_ENTRIES: usize = 500_000;
pub const MAX_NAMED_ENTRIES: usize = 100_000;
/// What is only mentioned is seldom harmed, so it is saved only if that is cheap.
const MAX_MENTIONED_ENTRIES: usize = 2_000;
const MAX_MENTIONED_BYTES: u64 = 50_000_000;
/// What a command names is worth a longer wait than the rest.
const TIME_FOR_NAMED_FILES: Duration = Duration::from_secs(60);
const UNFINISHED_FOLDERS_IN_A_SECOND: usize = 1_000;
const HOUR_NS: i64 = 3_600_000_000_000;
/// A project that was too large is not counted again for this long.
const RECOUNT_AFTER_NS: i64 = 24 * HOUR_NS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    /// The watcher is believed, if there is one.
    WhatChanged,
    Everything,
}

pub struct Snapshot<'a> {
    context: &'a Context,
    project: &'a Project,
    store: &'a Store,
    blame: Blame<'a>,
    watcher: Option<&'a mut Watcher>,
    exclusions: Exclusions<'a>,
    room: Room,
    named: BTreeMap<PathBuf, Effect>,
    /// No more files are copied after this, unless they are named.
    until: Deadline,
    outcome: Outcome,
}

#[derive(Default)]
pub struct Outcome {
    /// The paths at and under which the baseline is now up to date.
    pub roots: HashSet<PathBuf>,
    /// The steps that ended with it, and changed something.
    pub ended: Vec<Step>,
    /// The project and the named folders that have too many entries to be saved.
    pub too_large: Vec<PathBuf>,
    /// There was no time for some files, so another snapshot should follow.
    pub has_unread_files: bool,
    /// The watcher may trust these once the snapshot is committed.
    watched: Vec<(PathBuf, Identity)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum RootKind {
    Project,
    Named(Effect),
    /// It was covered before a command that has now ended.
    Revisited,
}

impl Outcome {
    pub fn confirm_to(&self, watcher: &mut Watcher) {
        for (root, identity) in &self.watched {
            watcher.trust(root, *identity);
        }
    }
}

impl<'a> Snapshot<'a> {
    pub fn new(
        context: &'a Context,
        project: &'a Project,
        store: &'a Store,
        blame: Blame<'a>,
        watcher: Option<&'a mut Watcher>,
        until: Deadline,
    ) -> Self {
        let stores = resolve(context.state.path());
        let room = Room::new(&stores, context.options.max_store_bytes());
        let exclusions = Exclusions {
            regenerable: Regenerable::new(&context.options.regenerable),
            fingerprint: FixedState::default().hash_one(&context.options.regenerable),
            config_dir: resolve(&context.machine.config_dir()),
            stores,
            tree: &project.tree,
            common_dir: project.common_dir.as_deref(),
            may_grow: !blame.has_suspects(),
        };
        let named = BTreeMap::new();
        let outcome = Outcome::default();
        Self { context, project, store, blame, watcher, exclusions, room, named, until, outcome }
    }

    /// Covers the project, the paths in `named`, and all that was covered for the ending steps.
    pub fn take(mut self, coverage: Coverage, named: &[Named]) -> Result<Outcome> {
        self.named = named.iter().map(|named| (named.path.clone(), named.effect)).collect();
        let mut roots = Vec::new();
        for folder in self.project.folders() {
            roots.push((folder.to_owned(), RootKind::Project));
        }
        for running in self.blame.ending() {
            let named = running.reach.named.iter();
            self.named.extend(named.map(|named| (named.path.clone(), named.effect)));
            roots.extend(running.roots.iter().map(|root| (root.0.clone(), RootKind::Revisited)));
        }
        // The paths are sorted, so a folder comes before what is in it.
        for Named { path, effect } in named {
            roots.push((first_missing(path).to_owned(), RootKind::Named(*effect)));
        }

        let mut covered = HashSet::new();
        for (path, kind) in roots {
            let is_covered = path.ancestors().any(|start| covered.contains(start));
            let is_skipped =
                || matches!(kind, RootKind::Named(_)) && self.exclusions.skips_named(&path);
            let is_known_to_be_too_large = self.outcome.too_large.contains(&path)
                && kind == RootKind::Named(Effect::Mentioned);
            if !is_covered
                && !is_known_to_be_too_large
                && !is_skipped()
                && self.root(&path, kind, coverage)?
            {
                covered.insert(path);
            }
        }
        self.outcome.roots = covered;
        self.outcome.ended = self.blame.finish()?;
        Ok(self.outcome)
    }

    /// Returns false if the root was left out for its size.
    fn root(&mut self, path: &Path, kind: RootKind, coverage: Coverage) -> Result<bool> {
        let now_ns = disk::nanoseconds(Timestamp::now());
        let row = self.store.root(path)?;
        let mut row = row.unwrap_or(RootRow {
            path: path.into(),
            made_ns: now_ns,
            used_ns: 0,
            listing: None,
        });
        let was_too_large = row.listing.is_none() && now_ns - row.used_ns < RECOUNT_AFTER_NS;
        if kind == RootKind::Project && was_too_large {
            self.outcome.too_large.push(path.to_owned());
            return Ok(false);
        }

        let identity = Identity {
            inode: path.symlink_metadata().map_or(0, |found| disk::stamp_of(&found).inode),
            baseline_made_ns: row.made_ns,
        };
        let mut changed = None;
        if kind == RootKind::Project
            && let Some(watcher) = self.watcher.as_deref_mut()
        {
            changed = watcher.take_changed(path, identity);
        }
        let mut findings = match changed {
            Some(changed) if coverage == Coverage::WhatChanged => {
                let starts = self.starts(path, changed)?;
                match self.pass(&mut row, kind, Depth::Unwatched, starts)? {
                    Some(findings) if !findings.has_new_hard_link => Some(findings),
                    _ => self.pass(&mut row, kind, Depth::All, vec![path.into()])?,
                }
            }
            _ => self.pass(&mut row, kind, Depth::All, vec![path.into()])?,
        };
        let was_watched = self.watcher.as_ref().is_some_and(|watcher| watcher.is_watching(path));
        if !was_watched && findings.as_ref().is_some_and(|findings| findings.suspects_objects) {
            findings = self.pass(&mut row, kind, Depth::LooseObjectsToo, vec![path.into()])?;
        }

        if findings.is_none() {
            self.give_up(row, kind, now_ns)?;
            return Ok(false);
        }
        if kind == RootKind::Project {
            self.outcome.has_unread_files |=
                !self.store.flagged(Flag::IsUnfinished, path, 1)?.is_empty();
            self.outcome.watched.push((path.to_owned(), identity));
        }
        Ok(true)
    }

    fn give_up(&mut self, row: RootRow, kind: RootKind, now_ns: i64) -> Result<()> {
        if kind != RootKind::Named(Effect::Mentioned) {
            self.outcome.too_large.push(row.path.clone());
        }
        if kind != RootKind::Project {
            // What it says would be out of date when the command ends.
            return if row.listing.is_some() { self.store.forget_root(&row.path) } else { Ok(()) };
        }
        if let Some(watcher) = self.watcher.as_deref_mut() {
            watcher.forget(&row.path);
        }
        self.store.set_root(&RootRow { listing: None, used_ns: now_ns, ..row })
    }

    /// The folders to read when the watcher is believed.
    fn starts(&self, root: &Path, mut starts: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        starts.extend(self.store.flagged(Flag::HasHardLinks, root, usize::MAX)?);
        // Reading more folders than there is time to save would only be repeated by the next slice.
        let limit = (self.until.left().as_secs() as usize + 1) * UNFINISHED_FOLDERS_IN_A_SECOND;
        let unfinished = self.store.flagged(Flag::IsUnfinished, root, limit)?;
        if unfinished.len() == limit {
            for (path, _) in self.named.iter().filter(|(_, effect)| **effect > Effect::Mentioned) {
                starts.extend(self.store.flagged(Flag::IsUnfinished, path, usize::MAX)?);
            }
        }
        starts.extend(unfinished);
        // A write through a memory map raises no event, so what is named is looked at anyway.
        let parents = self.named.keys().filter_map(|path| path.parent());
        starts.extend(parents.filter(|folder| folder.starts_with(root)).map(Path::to_owned));
        starts.retain(|folder| {
            self.watcher.as_ref().is_some_and(|watcher| watcher.is_watching(folder))
        });
        starts.sort();
        starts.dedup();
        Ok(starts)
    }

    /// Reads, saves and compares once. Returns `None` if the root is too large.
    fn pass(
        &mut self,
        row: &mut RootRow,
        kind: RootKind,
        depth: Depth,
        mut starts: Vec<PathBuf>,
    ) -> Result<Option<Findings>> {
        let root = row.path.clone();
        let now_ns = disk::nanoseconds(Timestamp::now());
        let (Some(parent), Some(name)) = (root.parent(), root.file_name()) else { return Ok(None) };
        let Ok(state) = disk::look(&root, now_ns) else { return Ok(Some(Findings::default())) };
        if !crate::state::is_folder(state.as_ref()) {
            starts.clear();
        }
        if row.listing.is_none() {
            self.forget_stale_folders(&root)?;
        }
        let digests = if depth == Depth::Unwatched {
            HashMap::default()
        } else {
            self.store.digests(&root)?
        };
        let max_entries = match kind {
            RootKind::Project | RootKind::Revisited => MAX_PROJECT_ENTRIES,
            RootKind::Named(Effect::Mentioned) => MAX_MENTIONED_ENTRIES,
            RootKind::Named(_) => MAX_NAMED_ENTRIES,
        };
        let exclusions = &self.exclusions;
        let walk = Walk { root: &root, depth, max_entries, exclusions, digests: &digests, now_ns };
        let watcher = if kind == RootKind::Project { self.watcher.as_deref_mut() } else { None };
        let Some(mut folders) = walk.run(starts, watcher) else { return Ok(None) };
        drop(digests);

        // The root's own entry is handled as if it were alone in its folder.
        let listing = Listing::from_iter(state.map(|state| Entry { name: name.into(), state }));
        folders.insert(0, Seen { path: parent.to_owned(), listing, digest: None });
        let unread = self.carry_over(row, &mut folders)?;
        let unread_bytes: u64 = unread.iter().map(|file| file.size).sum();
        if kind == RootKind::Named(Effect::Mentioned) && unread_bytes > MAX_MENTIONED_BYTES {
            return Ok(None);
        }
        self.save(&root, &mut folders, unread)?;
        self.compare(row, folders, now_ns).map(Some)
    }

    /// A new root may hold folders that an older root left in the baseline, and that have gone.
    fn forget_stale_folders(&self, root: &Path) -> Result<()> {
        for folder in self.store.folders_under(root)? {
            if !folder.is_dir() && !folder.starts_with(&self.project.tree) {
                self.store.forget_folder(&folder)?;
            }
        }
        Ok(())
    }

    fn carry_over(&self, row: &RootRow, folders: &mut [Seen]) -> Result<Vec<Unread>> {
        let mut unread = Vec::new();
        for (index, seen) in folders.iter_mut().enumerate() {
            let old =
                if index == 0 { row.listing.clone() } else { self.store.listing(&seen.path)? };
            save::carry_over(&self.exclusions, &old.unwrap_or_default(), seen, index, &mut unread);
        }
        Ok(unread)
    }

    fn save(&mut self, root: &Path, folders: &mut [Seen], unread: Vec<Unread>) -> Result<()> {
        let is_named = |file: &Unread| {
            let path = file.path(folders);
            path.ancestors().any(|start| self.named.get(start) > Some(&Effect::Mentioned))
        };
        let (named, others): (Vec<_>, Vec<_>) = unread.into_iter().partition(is_named);
        // Large files may fill half of the store, which leaves the rest for the history.
        let half = self.context.options.max_store_bytes() / 2;
        let has_large_others = others.iter().any(|file| file.is_large());
        let replaced_bytes: u64 = others.iter().map(|file| file.replaced_large_bytes).sum();
        let mut saver = Saver {
            store: self.store,
            room: &mut self.room,
            max_file_bytes: self.context.options.max_file_bytes(),
            large_allowance: half,
            common_dir: self.project.common_dir.as_deref(),
        };
        saver.save(folders, named, self.until.extended_by(TIME_FOR_NAMED_FILES))?;
        if has_large_others {
            saver.large_allowance =
                (half + replaced_bytes).saturating_sub(self.store.large_bytes(root)?);
        }
        saver.save(folders, others, self.until)
    }

    fn compare(&mut self, row: &mut RootRow, folders: Vec<Seen>, now_ns: i64) -> Result<Findings> {
        let common_dir = self.project.common_dir.as_deref();
        let mut comparison = Comparison::new(self.store, &mut self.blame, common_dir);
        let mut folders = folders.into_iter();
        if let Some(own) = folders.next() {
            comparison.listings(&own.path, row.listing.clone(), &own.listing)?;
            if row.listing.as_ref() != Some(&own.listing) || now_ns - row.used_ns > HOUR_NS / 60 {
                row.listing = Some(own.listing);
                row.used_ns = now_ns;
                self.store.set_root(row)?;
            }
        }
        for seen in folders {
            // A folder that the watcher reported may be under one that has just been dropped.
            let dropped = comparison.findings.dropped_folders.last();
            if !dropped.is_some_and(|dropped| seen.path.starts_with(dropped)) {
                comparison.folder(&seen)?;
            }
        }
        comparison.refs()?;
        if let Some(watcher) = self.watcher.as_deref_mut() {
            for folder in &comparison.findings.dropped_folders {
                watcher.forget(folder);
            }
        }
        Ok(comparison.findings)
    }
}

/// A command may make the folders above a path too.
fn first_missing(path: &Path) -> &Path {
    let missing = path.ancestors().take_while(|start| start.symlink_metadata().is_err());
    missing.last().unwrap_or(path)
}
