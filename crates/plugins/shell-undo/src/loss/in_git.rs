//! Whether git holds the bytes of a file, in its index or in a commit that the step came near.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::repository::Repository;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::git::{self, refs};
use crate::state::{File, State};
use crate::step::Change;
use crate::store::{SMALL_FILE_BYTES, Store};

const MAX_MOVED_REFS: usize = 4;
const SHA1_DIGITS: usize = 40;

pub struct InGit<'a> {
    store: &'a Store,
    ref_changes: &'a [Change],
    repository_of_folder: HashMap<PathBuf, Option<PathBuf>>,
    blobs: HashMap<PathBuf, Blobs>,
}

/// The blobs of one repository. Trees are listed only for as long as a blob is not found.
struct Blobs {
    git_dir: PathBuf,
    ids: HashSet<String>,
    unlisted: Vec<Source>,
}

enum Source {
    Index,
    Revision(String),
}

impl<'a> InGit<'a> {
    pub fn new(store: &'a Store, ref_changes: &'a [Change]) -> Self {
        Self { store, ref_changes, repository_of_folder: HashMap::new(), blobs: HashMap::new() }
    }

    pub fn has(&mut self, path: &Path, file: &File) -> Result<bool> {
        let Some(git_dir) = self.git_dir_for(path) else { return Ok(false) };
        let store = self.store;
        let ref_changes = self.ref_changes;
        let blobs =
            self.blobs.entry(git_dir.clone()).or_insert_with(|| Blobs::new(git_dir, ref_changes));
        while blobs.ids.is_empty() && blobs.list_more() {}
        let Some(digits) = blobs.ids.iter().next().map(String::len) else { return Ok(false) };
        let ids = if digits == SHA1_DIGITS {
            ids_of::<Sha1>(store, file)?
        } else {
            ids_of::<Sha256>(store, file)?
        };
        while !ids.iter().any(|id| blobs.ids.contains(id)) {
            if !blobs.list_more() {
                return is_in_lfs(store, &blobs.git_dir, file);
            }
        }
        Ok(true)
    }

    fn git_dir_for(&mut self, path: &Path) -> Option<PathBuf> {
        let folder = path.parent()?;
        if !self.repository_of_folder.contains_key(folder) {
            let git_dir = Repository::find(folder)
                .map(|found| found.git_dir)
                .or_else(|| self.of_removed_worktree());
            self.repository_of_folder.insert(folder.to_owned(), git_dir);
        }
        self.repository_of_folder[folder].clone()
    }

    fn of_removed_worktree(&self) -> Option<PathBuf> {
        let is_linked = |git_dir: &&PathBuf| refs::shared_dir(git_dir) != *git_dir;
        let linked = self.ref_changes.iter().map(|change| &change.subject.path).find(is_linked)?;
        Some(refs::shared_dir(linked).to_owned())
    }
}

impl Blobs {
    fn new(git_dir: PathBuf, ref_changes: &[Change]) -> Self {
        let mut revisions = Vec::new();
        let is_near =
            |change: &&Change| refs::shared_dir(&change.subject.path) == refs::shared_dir(&git_dir);
        for change in ref_changes.iter().filter(is_near).take(MAX_MOVED_REFS) {
            let before = change.before.as_ref().and_then(State::as_ref);
            let after = change.after.as_ref().and_then(State::as_ref);
            // The commits that were dropped are reported by themselves.
            for reference in before.into_iter().chain(after) {
                let revision = reference.value.trim_start_matches(refs::SYMBOLIC);
                revisions.push(revision.to_owned());
                if change
                    .subject
                    .reference
                    .as_ref()
                    .is_some_and(|name| name.starts_with(refs::STASH))
                {
                    // A stash keeps untracked files in its third parent.
                    revisions.push(format!("{revision}^3"));
                }
            }
        }
        revisions.push(refs::HEAD.to_owned());
        let mut unlisted: Vec<_> = revisions.into_iter().map(Source::Revision).collect();
        unlisted.push(Source::Index);
        Self { git_dir, ids: HashSet::new(), unlisted }
    }

    /// Returns false once there is nothing more to list.
    fn list_more(&mut self) -> bool {
        let Some(source) = self.unlisted.pop() else { return false };
        let listed = match &source {
            Source::Index => git::text(&self.git_dir, &["ls-files", "--stage"]),
            Source::Revision(revision) => {
                git::text(&self.git_dir, &["ls-tree", "-r", "--full-tree", revision])
            }
        };
        for line in listed.unwrap_or_default().lines() {
            let id = line.split([' ', '\t']).find(|word| word.len() >= SHA1_DIGITS);
            self.ids.extend(id.map(str::to_owned));
        }
        true
    }
}

/// The ids that git could have given these bytes. It may have stored text without its CRs.
fn ids_of<D: Digest>(store: &Store, file: &File) -> Result<Vec<String>> {
    let Some(hash) = file.hash() else { return Ok(Vec::new()) };
    if file.stamp.size > SMALL_FILE_BYTES {
        return Ok(vec![digest::<D>(&format!("blob {}\0", file.stamp.size), store.reader(hash)?)?]);
    }
    let id_of = |bytes: &[u8]| digest::<D>(&format!("blob {}\0", bytes.len()), bytes);
    let mut bytes = store.bytes(hash)?;
    let mut ids = vec![id_of(&bytes)?];
    if bytes.contains(&b'\r') {
        bytes.retain(|&byte| byte != b'\r');
        ids.push(id_of(&bytes)?);
    }
    Ok(ids)
}

fn is_in_lfs(store: &Store, git_dir: &Path, file: &File) -> Result<bool> {
    let objects = refs::shared_dir(git_dir).join("lfs/objects");
    let (true, Some(hash)) = (objects.is_dir(), file.hash()) else { return Ok(false) };
    let id = digest::<Sha256>("", store.reader(hash)?)?;
    Ok(objects.join(&id[..2]).join(&id[2..4]).join(&id).exists())
}

fn digest<D: Digest>(header: &str, mut body: impl Read) -> Result<String> {
    let mut hasher = D::new_with_prefix(header);
    let mut buffer = [0; 16 << 10];
    loop {
        let count = body.read(&mut buffer)?;
        if count == 0 {
            return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect());
        }
        hasher.update(&buffer[..count]);
    }
}
