//! The baseline: every folder and ref as the last snapshot saw it.
//!
//! A folder with no row is unknown, which is never taken to mean that it was empty.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{Store, decode, encode};
use crate::raw_path::{self, bytes};
use crate::state::{Ref, State};

/// Takes the three values of [`range_of`].
const AT_OR_UNDER: &str = "path >= ?1 AND path < ?3 AND (path = ?1 OR path >= ?2)";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(with = "raw_path")]
    pub name: PathBuf,
    pub state: State,
}

/// A folder's entries, sorted by name.
pub type Listing = Vec<Entry>;

/// A git directory's refs, by name.
pub type Refs = BTreeMap<String, Ref>;

/// What is kept about a folder apart from its listing, so that it can be read quickly.
#[derive(Debug, Default)]
pub struct FolderRow {
    /// While the folder has this digest it has not changed. With none, it is always compared.
    pub digest: Option<i64>,
    pub large_bytes: u64,
    pub has_gaps: bool,
    pub is_unfinished: bool,
    pub has_hard_links: bool,
}

/// What folders can be looked up by.
#[derive(Debug, Clone, Copy)]
pub enum Flag {
    /// Some file in it is not saved.
    HasGaps,
    /// There was no time yet to save some file in it.
    IsUnfinished,
    /// Some file in it can change through another name, with no event here.
    HasHardLinks,
}

/// A path from which snapshots start.
pub struct RootRow {
    pub path: PathBuf,
    /// When it was first saved. A watcher knows by this that the baseline is the one it saw.
    pub made_ns: i64,
    pub used_ns: i64,
    /// It has the root's own entry, or none if nothing is there. A root that is too large to be
    /// saved has no listing.
    pub listing: Option<Listing>,
}

/// The path itself, and the bounds of the paths that are under it.
fn range_of(path: &Path) -> [Vec<u8>; 3] {
    let path = bytes(path);
    let separator = MAIN_SEPARATOR as u8;
    [path.to_vec(), [path, &[separator]].concat(), [path, &[separator + 1]].concat()]
}

impl Store {
    pub fn listing(&self, folder: &Path) -> Result<Option<Listing>> {
        let sql = "SELECT entries FROM folders JOIN listings ON listing = id WHERE path = ?";
        let mut query = self.database.prepare_cached(sql)?;
        let entries: Option<Vec<u8>> =
            query.query_row([bytes(folder)], |row| row.get(0)).optional()?;
        entries.as_deref().map(decode).transpose()
    }

    pub fn set_listing(&self, folder: &Path, row: &FolderRow, listing: &Listing) -> Result<()> {
        let sql = "REPLACE INTO listings VALUES ((SELECT listing FROM folders WHERE path = ?), ?)";
        let id =
            self.database.prepare_cached(sql)?.insert(params![bytes(folder), encode(listing)?])?;
        let FolderRow { digest, large_bytes, has_gaps, is_unfinished, has_hard_links } = *row;
        let values = params![
            bytes(folder),
            digest,
            large_bytes as i64,
            has_gaps,
            is_unfinished,
            has_hard_links,
            id
        ];
        self.database
            .prepare_cached("REPLACE INTO folders VALUES (?, ?, ?, ?, ?, ?, ?)")?
            .execute(values)?;
        Ok(())
    }

    pub fn forget_folder(&self, folder: &Path) -> Result<()> {
        let sql = "DELETE FROM listings WHERE id = (SELECT listing FROM folders WHERE path = ?)";
        self.database.prepare_cached(sql)?.execute([bytes(folder)])?;
        self.database
            .prepare_cached("DELETE FROM folders WHERE path = ?")?
            .execute([bytes(folder)])?;
        Ok(())
    }

    /// The digest of each known folder at or under `root`, by the bytes of its path.
    pub fn digests(&self, root: &Path) -> Result<HashMap<Vec<u8>, Option<i64>>> {
        let sql = format!("SELECT path, digest FROM folders WHERE {AT_OR_UNDER}");
        let mut query = self.database.prepare_cached(&sql)?;
        let rows = query.query_map(range_of(root), |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn folders_under(&self, root: &Path) -> Result<Vec<PathBuf>> {
        self.paths(&format!("SELECT path FROM folders WHERE {AT_OR_UNDER}"), range_of(root))
    }

    /// Up to `limit` of the folders at or under `root` that have the flag.
    pub fn flagged(&self, flag: Flag, root: &Path, limit: usize) -> Result<Vec<PathBuf>> {
        let name = match flag {
            Flag::HasGaps => "has_gaps",
            Flag::IsUnfinished => "is_unfinished",
            Flag::HasHardLinks => "has_hard_links",
        };
        let sql = format!(
            "SELECT path FROM folders INDEXED BY {name} WHERE {name} AND {AT_OR_UNDER} LIMIT ?4"
        );
        let [path, from, to] = range_of(root);
        self.paths(&sql, params![path, from, to, i64::try_from(limit).unwrap_or(i64::MAX)])
    }

    pub fn has_gaps(&self, folder: &Path) -> Result<bool> {
        let sql = "SELECT 1 FROM folders WHERE path = ? AND has_gaps";
        Ok(self.database.prepare_cached(sql)?.exists([bytes(folder)])?)
    }

    pub fn all_folders(&self) -> Result<Vec<PathBuf>> {
        self.paths("SELECT path FROM folders", [])
    }

    fn paths(&self, sql: &str, values: impl rusqlite::Params) -> Result<Vec<PathBuf>> {
        let mut query = self.database.prepare_cached(sql)?;
        let rows =
            query.query_map(values, |row| Ok(raw_path::from_bytes(row.get_ref(0)?.as_blob()?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The size of the large files under `root` that are saved.
    pub fn large_bytes(&self, root: &Path) -> Result<u64> {
        let sql = format!("SELECT total(large_bytes) FROM folders WHERE {AT_OR_UNDER}");
        let total: f64 = self.database.query_row(&sql, range_of(root), |row| row.get(0))?;
        Ok(total as u64)
    }

    pub fn root(&self, path: &Path) -> Result<Option<RootRow>> {
        let sql = "SELECT made_ns, used_ns, listing FROM roots WHERE path = ?";
        let mut query = self.database.prepare_cached(sql)?;
        let mut rows = query.query([bytes(path)])?;
        let Some(row) = rows.next()? else { return Ok(None) };
        let listing = row.get_ref(2)?.as_blob_or_null()?.map(decode).transpose()?;
        Ok(Some(RootRow { path: path.into(), made_ns: row.get(0)?, used_ns: row.get(1)?, listing }))
    }

    pub fn roots(&self) -> Result<Vec<RootRow>> {
        let mut roots = Vec::new();
        for path in self.paths("SELECT path FROM roots", [])? {
            roots.extend(self.root(&path)?);
        }
        Ok(roots)
    }

    pub fn set_root(&self, root: &RootRow) -> Result<()> {
        let listing = root.listing.as_ref().map(encode).transpose()?;
        let values = params![bytes(&root.path), root.made_ns, root.used_ns, listing];
        self.database.prepare_cached("REPLACE INTO roots VALUES (?, ?, ?, ?)")?.execute(values)?;
        Ok(())
    }

    pub fn forget_root(&self, path: &Path) -> Result<()> {
        self.database.execute("DELETE FROM roots WHERE path = ?", [bytes(path)])?;
        Ok(())
    }

    pub fn refs(&self, git_dir: &Path) -> Result<Option<Refs>> {
        let sql = "SELECT refs FROM refs WHERE git_dir = ?";
        let refs: Option<Vec<u8>> =
            self.database.query_row(sql, [bytes(git_dir)], |row| row.get(0)).optional()?;
        refs.as_deref().map(decode).transpose()
    }

    pub fn knows_refs(&self, git_dir: &Path) -> Result<bool> {
        let mut query = self.database.prepare_cached("SELECT 1 FROM refs WHERE git_dir = ?")?;
        Ok(query.exists([bytes(git_dir)])?)
    }

    /// With `None`, the refs become unknown.
    pub fn set_refs(&self, git_dir: &Path, refs: Option<&Refs>) -> Result<()> {
        match refs {
            Some(refs) => {
                let values = params![bytes(git_dir), encode(refs)?];
                self.database.execute("REPLACE INTO refs VALUES (?, ?)", values)?
            }
            None => {
                self.database.execute("DELETE FROM refs WHERE git_dir = ?", [bytes(git_dir)])?
            }
        };
        Ok(())
    }

    pub fn git_dirs(&self) -> Result<Vec<PathBuf>> {
        self.paths("SELECT git_dir FROM refs", [])
    }
}
