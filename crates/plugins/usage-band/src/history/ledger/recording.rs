//! Writes what was read from some logs into the ledger, as one transaction.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::{Statement, Transaction, params};
use transcript::requests::{Request, UNKNOWN_MODEL};

use super::stamps::StoredStamp;
use super::{Entry, Ledger, SELECT_REQUESTS, entry, pack, stored_path};
use crate::history::job::Reading;

const ADD_LOG: &str = "INSERT OR IGNORE INTO logs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
/// An owner's field that a reading did not find keeps its earlier value.
const UPDATE_LOG: &str = "
    UPDATE logs SET
        session = coalesce(nullif(?3, ''), session),
        project = coalesce(nullif(?4, ''), project),
        subagent = coalesce(nullif(?5, ''), subagent),
        size = ?6, modified_ns = ?7, bookmark = ?8, damaged_lines = ?9
    WHERE path = ?1 RETURNING id
";

/// With this cache a batch is written once, at its end. Reading is quicker with the small default.
const CACHE_FOR_WRITING: &str = "PRAGMA cache_size = -16000";

/// Stores the requests and the bookmarks together, or neither.
pub struct Recording<'a> {
    transaction: Transaction<'a>,
    add_log: Statement<'a>,
    update_log: Statement<'a>,
    add_mark: Statement<'a>,
    find_mark: Statement<'a>,
    model_ids: HashMap<Arc<str>, i64>,
    /// The requests wait until the end, so that they can be stored in the order of their keys.
    pending: Vec<Pending>,
}

struct Pending {
    log: i64,
    request: Request,
}

impl<'a> Recording<'a> {
    pub fn start(ledger: &'a Ledger) -> Result<Self> {
        ledger.0.execute_batch(CACHE_FOR_WRITING)?;
        Ok(Self {
            transaction: ledger.0.unchecked_transaction()?,
            add_log: ledger.0.prepare(ADD_LOG)?,
            update_log: ledger.0.prepare(UPDATE_LOG)?,
            add_mark: ledger.0.prepare("INSERT OR IGNORE INTO codex_marks VALUES (?)")?,
            find_mark: ledger.0.prepare("SELECT 1 FROM codex_marks WHERE key = ?")?,
            model_ids: ledger.models()?.into_iter().map(|(id, name)| (name.into(), id)).collect(),
            pending: Vec::new(),
        })
    }

    /// An original must be added before the logs that copy from it.
    pub fn add(&mut self, mut readings: Vec<Reading>) -> Result<()> {
        self.drop_replays(&mut readings)?;
        for reading in readings {
            let log = self.save_log(&reading)?;
            for mut request in reading.scan.requests {
                request.model = self.save_model(request.model)?;
                self.pending.push(Pending { log, request });
            }
        }
        Ok(())
    }

    pub fn commit(mut self) -> Result<()> {
        // In key order, SQLite fills one page after another. The sort is stable, so among equal
        // copies of a request, the oldest log's comes first and stays.
        self.pending.sort_by_cached_key(|pending| pending.request.key);
        self.save_requests()?;
        Ok(self.transaction.commit()?)
    }

    fn drop_replays(&mut self, readings: &mut [Reading]) -> Result<()> {
        let mut marks: Vec<_> = readings.iter().flat_map(|reading| &reading.scan.marks).collect();
        marks.sort_unstable();
        for mark in marks {
            self.add_mark.execute([mark])?;
        }
        for reading in readings {
            let adopted = reading.scan.drop_replayed(|mark| self.find_mark.exists([mark]))?;
            for mark in adopted {
                self.add_mark.execute([mark])?;
            }
        }
        Ok(())
    }

    /// Returns the log's id.
    fn save_log(&mut self, reading: &Reading) -> Result<i64> {
        let Reading { job, scan, fault } = reading;
        let stamp =
            if fault.is_some() { StoredStamp::FAILED } else { StoredStamp::of(&job.log.stamp) };
        let values = params![
            stored_path(&job.log.path),
            job.agent.name(),
            scan.owner.session,
            scan.owner.project,
            scan.owner.subagent,
            stamp.size,
            stamp.modified_ns,
            serde_json::to_string(&scan.bookmark)?,
            scan.damaged_lines,
        ];
        if self.add_log.execute(values)? == 1 {
            return Ok(self.transaction.last_insert_rowid());
        }
        Ok(self.update_log.query_row(values, |row| row.get(0))?)
    }

    /// Returns the copy of the name that all requests share, so that each log's own can be freed.
    fn save_model(&mut self, name: Arc<str>) -> Result<Arc<str>> {
        if let Some((shared, _)) = self.model_ids.get_key_value(&name) {
            return Ok(Arc::clone(shared));
        }
        self.transaction.execute("INSERT INTO models (name) VALUES (?)", [&name])?;
        self.model_ids.insert(Arc::clone(&name), self.transaction.last_insert_rowid());
        Ok(name)
    }

    /// Stores each request, unless a copy of it that ranks as high is stored already.
    fn save_requests(&self) -> Result<()> {
        let into = "INTO requests VALUES (?, ?, ?, ?, ?)";
        let mut insert = self.transaction.prepare(&format!("INSERT OR IGNORE {into}"))?;
        let mut replace = self.transaction.prepare(&format!("REPLACE {into}"))?;
        let mut select = self.transaction.prepare(&format!("{SELECT_REQUESTS} WHERE key = ?"))?;
        let unknown_model = self.model_ids.get(UNKNOWN_MODEL);
        // Copies of a request follow one another, so remembering one spares asking for it.
        let mut last_written: Option<(i64, Entry)> = None;
        for Pending { log, request } in &self.pending {
            let model = self.model_ids[&request.model];
            let new = Entry { log: *log, model, usage: request.usage };
            for key in request.keys() {
                let row = (key, new.log, new.model, new.usage.at_ms, pack(&new.usage));
                let stored = match last_written {
                    Some((last_key, written)) if last_key == key => written,
                    _ if insert.execute(row)? == 1 => {
                        last_written = Some((key, new));
                        break;
                    }
                    _ => select.query_row([key], entry)?,
                };
                if !request.is_copy_of(&stored.usage) {
                    continue;
                }
                let gains_model = unknown_model == Some(&stored.model) && stored.log == new.log;
                if stored.usage.rank() < new.usage.rank() || gains_model {
                    replace.execute(row)?;
                    last_written = Some((key, new));
                }
                break;
            }
        }
        Ok(())
    }
}
