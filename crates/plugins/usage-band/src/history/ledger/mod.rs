//! The SQLite database: every request, and how far each log has been read.

mod recording;
mod stamps;

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Row};
use transcript::requests::{Agent, Bookmark, Flags, Owner, Scan, Tokens, Usage};

pub use self::recording::Recording;
pub use self::stamps::Stamps;

/// A ledger's `user_version` says how many of these it has had. Never edit one: add another.
const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE logs (
        id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, agent TEXT NOT NULL,
        session TEXT NOT NULL, project TEXT NOT NULL, subagent TEXT NOT NULL,
        size INTEGER NOT NULL, modified_ns INTEGER NOT NULL,
        bookmark TEXT NOT NULL, damaged_lines INTEGER NOT NULL
    );
    CREATE TABLE models (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE requests (
        key INTEGER PRIMARY KEY, log INTEGER NOT NULL, model INTEGER NOT NULL, \
        at_ms INTEGER NOT NULL,
        counts BLOB NOT NULL
    );
    CREATE TABLE codex_marks (key INTEGER PRIMARY KEY);
",
    // The transcripts that are left are read again, for their titles and for ids that are reused.
    "UPDATE logs SET size = -1, bookmark = '{}' WHERE agent = 'claude'",
    // A report asks for these few logs, and would otherwise go through them all.
    "
    CREATE INDEX codex_logs ON logs (id) WHERE agent = 'codex';
    CREATE INDEX damaged_logs ON logs (id) WHERE damaged_lines > 0;
",
];

/// Adds what only the attached ledger `other` has.
const ABSORB: &str = "
    INSERT OR IGNORE INTO logs
        SELECT NULL, path, agent, session, project, subagent, size, modified_ns, bookmark, damaged_lines
        FROM other.logs;
    INSERT OR IGNORE INTO models SELECT NULL, name FROM other.models;
    INSERT OR IGNORE INTO codex_marks SELECT key FROM other.codex_marks;
    INSERT OR IGNORE INTO requests
        SELECT key, logs.id, models.id, at_ms, counts FROM other.requests
        JOIN other.logs AS their_log ON their_log.id = log
        JOIN main.logs AS logs ON logs.path = their_log.path
        JOIN other.models AS their_model ON their_model.id = model
        JOIN main.models AS models ON models.name = their_model.name;
";

const SELECT_REQUESTS: &str = "SELECT log, model, at_ms, counts FROM requests";

/// Large pages need fewer system calls. This counts only for a new ledger.
const PAGE_SIZE: &str = "PRAGMA page_size = 16384";

/// A request's counts, as eight little-endian numbers in one column. With a column for each,
/// fetching them took half the time of a report.
type PackedCounts = [u8; 32];

pub struct Ledger(Connection);

/// A stored request.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub log: i64,
    pub model: i64,
    pub usage: Usage,
}

/// The log that a stored request came from.
pub struct Source {
    pub agent: Agent,
    pub owner: Owner,
}

pub struct DamagedLog {
    pub path: String,
    pub lines: u32,
}

impl Ledger {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(PAGE_SIZE)?;
        Self::migrate(connection, MIGRATIONS)
    }

    /// Opens a ledger that starts as a copy of the file, if there is one, and is never saved.
    pub fn in_memory(path: &Path) -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        if path.exists() {
            connection.restore(rusqlite::MAIN_DB, path, None::<fn(_)>)?;
        }
        Self::migrate(connection, MIGRATIONS)
    }

    /// Adds the requests of the ledger at `path`, which is only read.
    pub fn absorb(&self, path: &Path) -> Result<()> {
        self.0.execute("ATTACH ? AS other", [path.to_string_lossy()])?;
        let version: u32 = self.0.query_row("PRAGMA other.user_version", [], |row| row.get(0))?;
        ensure!(version as usize <= MIGRATIONS.len(), "a newer Keel wrote it: update this plugin");
        self.0.execute_batch(ABSORB)?;
        Ok(self.0.execute_batch("DETACH other")?)
    }

    fn migrate(mut connection: Connection, migrations: &[&str]) -> Result<Self> {
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        ensure!(version as usize <= migrations.len(), "a newer Keel wrote it: update this plugin");
        if (version as usize) < migrations.len() {
            let transaction = connection.transaction()?;
            for migration in &migrations[version as usize..] {
                transaction.execute_batch(migration)?;
            }
            transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
            transaction.commit()?;
        }
        Ok(Self(connection))
    }

    /// Returns a scan that starts where the last reading of the log ended, if there was one.
    pub fn resume(&self, path: &Path) -> Result<Option<Scan>> {
        let sql =
            "SELECT session, project, subagent, bookmark, damaged_lines FROM logs WHERE path = ?";
        let scan = self.0.query_row(sql, [stored_path(path)], |row| {
            let bookmark = serde_json::from_str(&row.get::<_, String>(3)?).unwrap_or_default();
            Ok(Scan { owner: owner(row)?, bookmark, damaged_lines: row.get(4)?, ..Scan::default() })
        });
        Ok(scan.optional()?)
    }

    /// Returns where a log is, and how far it has been read.
    pub fn place_of(&self, log: i64) -> Result<(PathBuf, Bookmark)> {
        Ok(self.0.query_row("SELECT path, bookmark FROM logs WHERE id = ?", [log], |row| {
            let bookmark = serde_json::from_str(&row.get::<_, String>(1)?).unwrap_or_default();
            Ok((row.get::<_, String>(0)?.into(), bookmark))
        })?)
    }

    pub fn models(&self) -> Result<HashMap<i64, String>> {
        self.query_map("SELECT id, name FROM models", |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn sources(&self) -> Result<HashMap<i64, Source>> {
        self.sources_where("TRUE")
    }

    pub fn codex_sources(&self) -> Result<HashMap<i64, Source>> {
        self.sources_where("agent = 'codex'")
    }

    fn sources_where(&self, condition: &str) -> Result<HashMap<i64, Source>> {
        let columns = "session, project, subagent, id, agent = 'codex'";
        self.query_map(&format!("SELECT {columns} FROM logs WHERE {condition}"), |row| {
            let agent = if row.get(4)? { Agent::Codex } else { Agent::Claude };
            Ok((row.get(3)?, Source { agent, owner: owner(row)? }))
        })
    }

    /// Returns the logs that have damaged lines and were written to since then.
    pub fn damaged_logs(&self, since_ms: i64) -> Result<HashMap<i64, DamagedLog>> {
        let sql = format!(
            "SELECT id, path, damaged_lines FROM logs \
             WHERE damaged_lines > 0 AND modified_ns / 1000000 >= {since_ms}"
        );
        self.query_map(&sql, |row| {
            Ok((row.get(0)?, DamagedLog { path: row.get(1)?, lines: row.get(2)? }))
        })
    }

    /// Visits the requests within the span, in no order.
    pub fn each_in(&self, span_ms: &Range<i64>, visit: impl FnMut(Entry)) -> Result<()> {
        self.each("at_ms >= ? AND at_ms < ?", [span_ms.start, span_ms.end], visit)
    }

    /// Visits all the requests, however old, of the logs that have one since then.
    pub fn each_of_logs_active_since(&self, since_ms: i64, visit: impl FnMut(Entry)) -> Result<()> {
        self.each("log IN (SELECT log FROM requests WHERE at_ms >= ?)", [since_ms], visit)
    }

    fn each(
        &self,
        condition: &str,
        values: impl rusqlite::Params,
        mut visit: impl FnMut(Entry),
    ) -> Result<()> {
        let mut statement = self.0.prepare(&format!("{SELECT_REQUESTS} WHERE {condition}"))?;
        let mut rows = statement.query(values)?;
        while let Some(row) = rows.next()? {
            visit(entry(row)?);
        }
        Ok(())
    }

    /// Reads every page, and returns the number of requests.
    pub fn verify(&self) -> Result<u32> {
        let verdict: String = self.0.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        ensure!(verdict == "ok", "{verdict}");
        Ok(self.0.query_row("SELECT count(*) FROM requests", [], |row| row.get(0))?)
    }

    /// Collects the key and the value that `pair` makes of each row.
    fn query_map<K: Eq + std::hash::Hash, V>(
        &self,
        sql: &str,
        pair: impl FnMut(&Row) -> rusqlite::Result<(K, V)>,
    ) -> Result<HashMap<K, V>> {
        Ok(self.0.prepare(sql)?.query_map([], pair)?.collect::<Result<_, _>>()?)
    }
}

fn stored_path(path: &Path) -> Cow<'_, str> {
    // `to_string_lossy` is many times slower than `to_str`, even when it has nothing to replace.
    path.to_str().map_or_else(|| path.to_string_lossy(), Cow::Borrowed)
}

/// Returns whether an error means that the file's contents are wrong.
pub fn is_damage(error: &anyhow::Error) -> bool {
    use rusqlite::Error::{
        FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error,
    };
    use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase, Unknown};
    match error.downcast_ref::<rusqlite::Error>() {
        Some(
            FromSqlConversionFailure(..)
            | IntegralValueOutOfRange(..)
            | InvalidColumnType(..)
            | Utf8Error(..),
        ) => true,
        // SQLite reports a missing table or a bad header as `Unknown`.
        Some(error) => {
            matches!(error.sqlite_error_code(), Some(DatabaseCorrupt | NotADatabase | Unknown))
        }
        None => false,
    }
}

/// Reads the first three columns of a row.
fn owner(row: &Row) -> rusqlite::Result<Owner> {
    Ok(Owner { session: row.get(0)?, project: row.get(1)?, subagent: row.get(2)? })
}

fn pack(usage: &Usage) -> PackedCounts {
    let Tokens { input, output, cache_read, cache_write_5m, cache_write_1h } = usage.tokens;
    let Usage { context, web_searches, flags: Flags(flags), .. } = *usage;
    let counts = [
        input,
        output,
        cache_read,
        cache_write_5m,
        cache_write_1h,
        context,
        web_searches,
        flags.into(),
    ];
    std::array::from_fn(|index| counts[index / 4].to_le_bytes()[index % 4])
}

/// Reads a row of [`SELECT_REQUESTS`].
fn entry(row: &Row) -> rusqlite::Result<Entry> {
    let packed: PackedCounts = row.get(3)?;
    let (numbers, _) = packed.as_chunks();
    let [input, output, cache_read, cache_write_5m, cache_write_1h, context, web_searches, flags] =
        std::array::from_fn(|index| u32::from_le_bytes(numbers[index]));
    let tokens = Tokens { input, output, cache_read, cache_write_5m, cache_write_1h };
    let usage =
        Usage { at_ms: row.get(2)?, tokens, context, web_searches, flags: Flags(flags as u8) };
    Ok(Entry { log: row.get(0)?, model: row.get(1)?, usage })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A ledger as format 1 left it. It stays as it is when the format changes.
    fn of_version_one() -> (tempfile::TempDir, std::path::PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.sqlite");
        Connection::open(&path).unwrap().execute_batch(include_str!("ledger-1.sql")).unwrap();
        (folder, path)
    }

    fn stored(ledger: &Ledger) -> Vec<(i64, u32)> {
        let mut stored = Vec::new();
        ledger
            .each_in(&(0..i64::MAX), |entry| stored.push((entry.model, entry.usage.tokens.output)))
            .unwrap();
        stored
    }

    #[test]
    fn the_first_format_opens_whole() {
        let (_folder, path) = of_version_one();
        let ledger = Ledger::open(&path).unwrap();
        assert_eq!((stored(&ledger), ledger.verify().unwrap()), (vec![(1, 50)], 1));
        assert_eq!(ledger.sources().unwrap()[&1].owner.project, "/home/dev/shop");
        let resumed = ledger.resume("/logs/a.jsonl".as_ref()).unwrap().unwrap();
        assert_eq!(resumed.bookmark.position, 0);
    }

    #[test]
    fn a_migration_happens_whole_or_not_at_all_and_an_older_keel_then_keeps_out() {
        let (_folder, path) = of_version_one();
        let migrate = |next| {
            Ledger::migrate(Connection::open(&path).unwrap(), &[MIGRATIONS, &[next]].concat())
        };
        assert!(migrate("UPDATE requests SET model = 0; SELECT nonsense").is_err());
        assert_eq!(stored(&Ledger::open(&path).unwrap()), [(1, 50)]);
        for _ in 0..2 {
            assert_eq!(
                stored(&migrate("UPDATE requests SET model = model + 1").unwrap()),
                [(2, 50)]
            );
        }
        let error = Ledger::open(&path).err().unwrap();
        assert!(error.to_string().contains("newer Keel") && !is_damage(&error));
    }
}
