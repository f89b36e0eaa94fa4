//! Comparing a bind with its file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::file::FileStamp;
use base::state::{Document, StateFile};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Bind, HASH_DIGITS, Staleness};
use crate::Context;

const MAX_CACHED: usize = 5_000;
/// Reading the cache costs more than hashing a file that is smaller than this.
const MIN_CACHED_BYTES: u64 = 64 << 10;
/// A file that changed this recently might change again without its time moving.
const SETTLING_TIME: SignedDuration = SignedDuration::from_secs(2);

/// The hash of each large file, with the stamp that the file had when it was hashed.
#[derive(Default, Serialize, Deserialize)]
struct Cache(BTreeMap<PathBuf, (FileStamp, String)>);

impl StateFile for Cache {
    const VERSION: u32 = 1;
}

/// Hashes bound files. A large one is hashed again only when it has changed.
pub struct Hasher<'a> {
    context: &'a Context,
    project: &'a Path,
    /// The cache is opened for the first large file, and saved when the hasher is dropped.
    cache: Option<Document<Cache>>,
}

impl<'a> Hasher<'a> {
    pub fn new(context: &'a Context, project: &'a Path) -> Self {
        Self { context, project, cache: None }
    }

    /// Returns the file that a path in a note refers to.
    pub fn locate(&self, path: &str) -> PathBuf {
        self.project.join(self.context.machine.expand_home(path.as_ref()))
    }

    fn digest(&mut self, path: &Path) -> io::Result<String> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let stamp = FileStamp::from(&metadata);
        let age = self.context.machine.now.duration_since(stamp.modified);
        if stamp.len < MIN_CACHED_BYTES || age < SETTLING_TIME {
            return sha256_of(path);
        }
        let cache = self.cache.get_or_insert_with(|| self.context.state.edit("hashes.json"));
        if let Some((known_stamp, digest)) = cache.0.get(path)
            && *known_stamp == stamp
        {
            return Ok(digest.clone());
        }
        let digest = sha256_of(path)?;
        cache.0.insert(path.to_owned(), (stamp, digest.clone()));
        Ok(digest)
    }

    pub fn short_hash(&mut self, path: &Path) -> Result<String> {
        Ok(self.digest(path)?[..HASH_DIGITS].to_owned())
    }

    /// Returns `None` if the bound file is as it was.
    pub fn staleness(&mut self, bind: &Bind) -> Option<Staleness> {
        match self.digest(&self.locate(&bind.path)) {
            Ok(digest) if digest.starts_with(&bind.hash) => None,
            Ok(_) => Some(Staleness::Changed),
            Err(_) => Some(Staleness::Missing),
        }
    }
}

impl Drop for Hasher<'_> {
    fn drop(&mut self) {
        if let Some(mut cache) = self.cache.take() {
            if cache.0.len() > MAX_CACHED {
                cache.0.clear();
            }
            self.context.tolerate(cache.save());
        }
    }
}

fn sha256_of(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}
