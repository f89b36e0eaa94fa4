//! SQLite keeps one database in up to three files, which only make sense together.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::raw_path;

/// These hold data. The index that ends in `-shm` is made again from them.
const JOURNAL_ENDINGS: [&str; 2] = ["-wal", "-journal"];
const INDEX_ENDING: &str = "-shm";
const HEADER: [u8; 16] = *b"SQLite format 3\0";

pub fn is_database(path: &Path) -> bool {
    let mut start = [0; HEADER.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == HEADER
}

pub fn journals(database: &Path) -> [PathBuf; 2] {
    JOURNAL_ENDINGS.map(|ending| with_ending(database, ending))
}

pub fn companions(database: &Path) -> impl Iterator<Item = PathBuf> {
    journals(database).into_iter().chain([with_ending(database, INDEX_ENDING)])
}

/// The database that a path would be a companion of, or else the path itself.
pub fn database_of(path: &Path) -> PathBuf {
    let bytes = raw_path::bytes(path);
    let mut endings = JOURNAL_ENDINGS.iter().chain(&[INDEX_ENDING]);
    let stem = endings.find_map(|ending| bytes.strip_suffix(ending.as_bytes()));
    raw_path::from_bytes(stem.unwrap_or(bytes))
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}
