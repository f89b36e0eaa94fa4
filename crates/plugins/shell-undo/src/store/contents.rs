//! The bytes of files, each kept once under its hash.
//!
//! A small file is compressed into the database. A large one is a plain copy, which APFS, Btrfs and
//! XFS make without using space.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::{OptionalExtension, params};

use super::Store;
use crate::disk;
use crate::state::{Access, Hash};

pub const SMALL_FILE_BYTES: u64 = 1 << 20;
const LARGE_FILES: &str = "large";
/// Only the holder of the store's lock copies, so one name is enough.
const UNFINISHED_COPY: &str = "unfinished";
const PRIVATE_MODE: u32 = 0o600;
const MISSING: &str = "its saved copy is missing";
const DAMAGED: &str = "its saved copy is damaged";

/// A small file, ready to be stored. Making one needs no store, so any thread can.
pub struct Packed {
    pub hash: Hash,
    lz4: Vec<u8>,
}

impl Packed {
    pub fn read(path: &Path, expected_size: u64) -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(expected_size as usize + 1);
        // The file may be growing without end.
        File::open(path)?.take(2 * SMALL_FILE_BYTES).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == 2 * SMALL_FILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(Self::of(&bytes))
    }

    pub fn of(bytes: &[u8]) -> Self {
        Self {
            hash: blake3::hash(bytes).into(),
            lz4: lz4_flex::block::compress_prepend_size(bytes),
        }
    }

    pub fn stored_bytes(&self) -> u64 {
        self.lz4.len() as u64
    }
}

pub fn hash_file(path: &Path) -> io::Result<Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().into())
}

impl Store {
    fn large_files(&self) -> PathBuf {
        self.dir.path().join(LARGE_FILES)
    }

    fn large_file(&self, hash: &Hash) -> PathBuf {
        self.large_files().join(blake3::Hash::from(*hash).to_hex().as_str())
    }

    pub fn has_small(&self, hash: &Hash) -> Result<bool> {
        let mut query = self.database.prepare_cached("SELECT 1 FROM contents WHERE hash = ?")?;
        Ok(query.exists([hash])?)
    }

    pub fn has_large(&self, hash: &Hash) -> bool {
        self.large_file(hash).exists()
    }

    pub fn has(&self, hash: &Hash) -> Result<bool> {
        Ok(self.has_small(hash)? || self.has_large(hash))
    }

    pub fn add_small(&self, packed: &Packed) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO contents (hash, lz4) VALUES (?, ?)";
        self.database.prepare_cached(sql)?.execute(params![packed.hash, packed.lz4])?;
        Ok(())
    }

    /// Returns the hash of the copy, as the file may change while it is read.
    pub fn add_large(&self, path: &Path) -> io::Result<Hash> {
        self.dir.child(LARGE_FILES).create()?;
        let copy = self.large_files().join(UNFINISHED_COPY);
        let _ = fs::remove_file(&copy);
        let outcome = self.copy_in(path, &copy);
        if outcome.is_err() {
            let _ = fs::remove_file(&copy);
        }
        outcome
    }

    fn copy_in(&self, path: &Path, copy: &Path) -> io::Result<Hash> {
        fs::copy(path, copy)?;
        make_private(copy)?;
        let hash = hash_file(copy)?;
        fs::rename(copy, self.large_file(&hash))?;
        Ok(hash)
    }

    /// Returns once this content, if it is large, would survive a power cut.
    pub fn flush_large(&self, hash: &Hash) -> io::Result<()> {
        match File::options().write(true).open(self.large_file(hash)) {
            Ok(file) => file.sync_all(),
            Err(error) if disk::is_absence(&error) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn small(&self, hash: &Hash) -> Result<Option<Vec<u8>>> {
        let mut query = self.database.prepare_cached("SELECT lz4 FROM contents WHERE hash = ?")?;
        let lz4: Option<Vec<u8>> = query.query_row([hash], |row| row.get(0)).optional()?;
        let Some(lz4) = lz4 else { return Ok(None) };
        let bytes = lz4_flex::block::decompress_size_prepended(&lz4).context(DAMAGED)?;
        ensure!(blake3::hash(&bytes) == *hash, DAMAGED);
        Ok(Some(bytes))
    }

    /// The saved bytes, for a file of any size.
    pub fn reader(&self, hash: &Hash) -> Result<Box<dyn Read>> {
        match self.small(hash)? {
            Some(bytes) => Ok(Box::new(io::Cursor::new(bytes))),
            None => Ok(Box::new(File::open(self.large_file(hash)).context(MISSING)?)),
        }
    }

    pub fn bytes(&self, hash: &Hash) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader(hash)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Makes a new file with the saved bytes, and fails if they are not what was saved.
    pub fn copy_out(&self, hash: &Hash, new_file: &Path) -> Result<()> {
        if let Some(bytes) = self.small(hash)? {
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, PRIVATE_MODE);
            return Ok(options.write(true).create_new(true).open(new_file)?.write_all(&bytes)?);
        }
        ensure!(self.has_large(hash), MISSING);
        fs::copy(self.large_file(hash), new_file)?;
        ensure!(hash_file(new_file)? == *hash, DAMAGED);
        Ok(())
    }

    pub fn keep_only_contents(&self, used: &HashSet<Hash>) -> Result<()> {
        let mut unused = Vec::new();
        let mut query = self.database.prepare("SELECT id, hash FROM contents")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            if !used.contains(&row.get::<_, Hash>(1)?) {
                unused.push(row.get::<_, i64>(0)?);
            }
        }
        let mut delete = self.database.prepare("DELETE FROM contents WHERE id = ?")?;
        for id in unused {
            delete.execute([id])?;
        }
        for entry in fs::read_dir(self.large_files()).into_iter().flatten().flatten() {
            let hash = blake3::Hash::from_hex(entry.file_name().as_encoded_bytes());
            if !hash.is_ok_and(|hash| used.contains(hash.as_bytes())) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

fn make_private(path: &Path) -> io::Result<()> {
    let access = disk::access_of(&fs::metadata(path)?);
    disk::set_access(path, Access { mode: PRIVATE_MODE, ..access })
}
