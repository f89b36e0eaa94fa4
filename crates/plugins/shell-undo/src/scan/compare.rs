//! Moves the baseline on to what was seen, and reports each difference.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::blame::Blame;
use super::walk::Seen;
use crate::git::{self, Part, refs};
use crate::state::{Gap, Ref, State, is_folder, is_same};
use crate::step::{Change, Subject};
use crate::store::{FolderRow, Listing, Refs, SMALL_FILE_BYTES, Store};

pub struct Comparison<'a, 'b> {
    store: &'a Store,
    blame: &'a mut Blame<'b>,
    common_dir: Option<&'a Path>,
    /// The folders that surely were not there before. Of any other folder that the baseline lacks,
    /// nothing is known, so what is in it is never reported as new.
    born: HashSet<PathBuf>,
    /// The git directories in which something changed, and whether that was where refs are stored.
    git_dirs: BTreeMap<PathBuf, bool>,
    pub findings: Findings,
}

/// What the caller may have to act on.
#[derive(Default)]
pub struct Findings {
    pub dropped_folders: Vec<PathBuf>,
    /// A file has gained a second name, through which it changes with no event in its own folder.
    pub has_new_hard_link: bool,
    /// Something that git seldom changes has changed, so its objects may have been overwritten too.
    pub suspects_objects: bool,
}

impl<'a, 'b> Comparison<'a, 'b> {
    pub fn new(store: &'a Store, blame: &'a mut Blame<'b>, common_dir: Option<&'a Path>) -> Self {
        let findings = Findings::default();
        Self { store, blame, common_dir, born: HashSet::new(), git_dirs: BTreeMap::new(), findings }
    }

    pub fn folder(&mut self, seen: &Seen) -> Result<()> {
        let mut old = self.store.listing(&seen.path)?;
        let mut row = row_for(seen, self.common_dir);
        let is_unchanged = old.as_ref() == Some(&seen.listing);
        if old.is_none() && self.born.contains(&seen.path) {
            old = Some(Listing::new());
        }
        self.listings(&seen.path, old, &seen.listing)?;
        if row.has_gaps {
            row.digest = None;
        }
        if is_unchanged && row.digest.is_none() {
            return Ok(());
        }
        self.store.set_listing(&seen.path, &row, &seen.listing)
    }

    /// `old` is `None` if nothing is known of what was there.
    pub fn listings(&mut self, folder: &Path, old: Option<Listing>, new: &Listing) -> Result<()> {
        let Some(old) = old else {
            if new.iter().any(|entry| entry.name.as_os_str() == refs::HEAD) {
                self.note_git_file(&folder.join(refs::HEAD));
            }
            return Ok(());
        };
        let mut old: BTreeMap<_, _> =
            old.into_iter().map(|entry| (entry.name.into_os_string(), entry.state)).collect();
        for entry in new {
            let before = old.remove(entry.name.as_os_str());
            if before.as_ref() != Some(&entry.state) {
                self.entry(folder.join(&entry.name), before, Some(entry.state.clone()))?;
            }
        }
        for (name, before) in old {
            self.entry(folder.join(name), Some(before), None)?;
        }
        Ok(())
    }

    fn entry(
        &mut self,
        path: PathBuf,
        before: Option<State>,
        mut after: Option<State>,
    ) -> Result<()> {
        // A file that has given way to a skipped folder is gone all the same.
        if matches!(before, Some(State::File(_))) && after == Some(State::Skipped) && path.is_dir()
        {
            after = None;
        }
        let has_other_names = |state: &Option<State>| {
            state.as_ref().and_then(State::as_file).is_some_and(|file| file.has_other_names)
        };
        self.findings.has_new_hard_link |= has_other_names(&after) && !has_other_names(&before);
        let is_unknown = before == Some(State::Skipped) || after == Some(State::Skipped);
        if is_folder(before.as_ref()) && !is_folder(after.as_ref()) {
            self.drop_folder(&path, is_unknown)?;
        }
        // A file that was replaced by its equal is recorded too, as that explains where its inode
        // went. It counts as no change.
        let inode = |state: &Option<State>| state.as_ref()?.as_file().map(|file| file.stamp.inode);
        if is_unknown || is_same(before.as_ref(), after.as_ref()) && inode(&before) == inode(&after)
        {
            return Ok(());
        }
        if is_folder(after.as_ref()) && !is_folder(before.as_ref()) {
            self.born.insert(path.clone());
        }
        let part = self.note_git_file(&path);
        self.findings.suspects_objects |=
            part == Some(Part::Other) && before.is_some() && after.is_some();
        self.blame.assign(Change { subject: Subject::at(path), before, after, doubt: None })
    }

    fn note_git_file(&mut self, path: &Path) -> Option<Part> {
        let inside = git::locate(path, self.common_dir)?;
        *self.git_dirs.entry(inside.git_dir.to_owned()).or_default() |=
            inside.part == Part::RefStorage;
        Some(inside.part)
    }

    /// Takes a folder out of the baseline. Unless it is only skipped now, all in it was deleted.
    fn drop_folder(&mut self, top: &Path, is_skipped: bool) -> Result<()> {
        for folder in self.store.folders_under(top)? {
            let listing = if is_skipped { None } else { self.store.listing(&folder)? };
            for entry in listing.into_iter().flatten().filter(|entry| entry.state != State::Skipped)
            {
                let path = folder.join(entry.name);
                self.note_git_file(&path);
                let before = Some(entry.state);
                self.blame.assign(Change {
                    subject: Subject::at(path),
                    before,
                    after: None,
                    doubt: None,
                })?;
            }
            self.store.forget_folder(&folder)?;
        }
        self.findings.dropped_folders.push(top.to_owned());
        Ok(())
    }

    /// Call this after all the folders.
    pub fn refs(&mut self) -> Result<()> {
        if let Some(common_dir) = self.common_dir {
            self.git_dirs.entry(common_dir.to_owned()).or_default();
        }
        for (git_dir, may_have_moved) in std::mem::take(&mut self.git_dirs) {
            // Refs that git could not read last time are tried again.
            let has_head = || git_dir.join(refs::HEAD).exists();
            if !may_have_moved && (self.store.knows_refs(&git_dir)? || !has_head()) {
                continue;
            }
            let old = self.store.refs(&git_dir)?;
            let new = refs::read_own(&git_dir).ok();
            self.store.set_refs(&git_dir, new.as_ref())?;
            if let Some(old) = old {
                self.ref_changes(&git_dir, old, new.unwrap_or_default())?;
            }
        }
        Ok(())
    }

    fn ref_changes(&mut self, git_dir: &Path, mut old: Refs, mut new: Refs) -> Result<()> {
        let state = |reference: Option<Ref>| reference.map(|found| State::Ref(Box::new(found)));
        for name in old.keys().chain(new.keys()).cloned().collect::<BTreeSet<_>>() {
            let before = state(old.remove(&name));
            let after = state(new.remove(&name));
            // Moving it back would not take back a fetch or a push, but only misreport the remote.
            let follows_a_remote = name.starts_with("refs/remotes/") && after.is_some();
            if !follows_a_remote && !is_same(before.as_ref(), after.as_ref()) {
                let subject = Subject { path: git_dir.to_owned(), reference: Some(name) };
                self.blame.assign(Change { subject, before, after, doubt: None })?;
            }
        }
        Ok(())
    }
}

fn row_for(seen: &Seen, common_dir: Option<&Path>) -> FolderRow {
    let mut row = FolderRow { digest: seen.digest, ..FolderRow::default() };
    let mut has_hard_links = false;
    for file in seen.listing.iter().filter_map(|entry| entry.state.as_file()) {
        has_hard_links |= file.has_other_names;
        row.has_gaps |= file.gap().is_some();
        row.is_unfinished |= file.gap() == Some(Gap::NotYet);
        if file.gap().is_none() && file.stamp.size > SMALL_FILE_BYTES {
            row.large_bytes += file.stamp.size;
        }
    }
    // A local clone shares its objects with the original, and they never change.
    row.has_hard_links = has_hard_links && git::locate(&seen.path, common_dir).is_none();
    row
}
