//! `--each`: many rows to a request, each back in its own place.

mod batch;
mod censor;
mod columns;
mod dialect;
pub mod files;
mod header;
mod json;
mod output;
mod pack;
mod quotes;
#[cfg(test)]
mod round_trip;
mod row;
mod source;
mod spool;
mod summary;
mod table;
mod workbook;

use std::collections::HashSet;
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::sync::atomic::Ordering;

use anyhow::{Result, bail, ensure};

use self::batch::Batch;
use self::output::{Added, Output};
use self::pack::{Item, Packer};
use self::row::{Content, Row};
pub use self::source::Source;
pub use self::summary::Summary;
use crate::Job;
use crate::journal::hash;
use crate::plan::Plan;

/// The limits on a window, which is the rows that are in memory at one time.
const MAX_WINDOW_ROWS: usize = 2_000;
const MAX_WINDOW_BYTES: usize = 4 << 20;
/// A value that would be removed from a credential column of any kind but a PIN's.
const SAMPLE_CREDENTIAL: &str = "a1B2c3D4e5F6";

/// Which rows a job takes, what it sends of each, and where the result goes.
#[derive(Debug, Clone, Default)]
pub struct Each {
    /// The columns or fields to send, with commas between them.
    pub column: Option<String>,
    pub sheet: Option<String>,
    pub separator: Option<u8>,
    /// The line that the header is on, or 0 if there is none.
    pub header_row: Option<usize>,
    pub limit: Option<usize>,
    pub result_column: Option<String>,
}

impl Each {
    fn of_column(column: Option<&str>) -> Self {
        Self { column: column.map(str::to_owned), ..Self::default() }
    }
}

impl Job {
    /// Runs the task on each row of a file, or on each file of a folder.
    pub fn run_each(
        &self,
        file: &Path,
        column: Option<&str>,
        output: impl Write,
    ) -> Result<Summary> {
        let each = Each::of_column(column);
        self.run_rows(Source::at(&[file.to_owned()], &each)?, &each, output)
    }

    /// Does as [`Self::run_each`] does, for rows that come through a pipe.
    pub fn run_each_from(
        &self,
        input: impl Read,
        column: Option<&str>,
        output: impl Write,
    ) -> Result<Summary> {
        let each = Each::of_column(column);
        self.run_rows(Source::piped(input, &each)?, &each, output)
    }

    pub(crate) fn run_rows(
        &self,
        mut source: Source,
        each: &Each,
        output: impl Write,
    ) -> Result<Summary> {
        let progress = &self.chain.progress;
        progress.start(self.prepare(&mut source, each)?)?;
        let tables = source.tables();
        let mut summary = Summary {
            title_rows: tables.iter().map(|table| table.title_rows()).sum(),
            labels: self.judge.labels().iter().map(|label| (label.clone(), 0)).collect(),
            ..Summary::default()
        };
        let added = Added::new(each.result_column.as_deref(), self.schema.as_ref());
        let needs_mark = tables.iter().any(|table| table.needs_mark);
        let mut output = Output::start(BufWriter::new(output), source.shape(), added, needs_mark)?;
        let batch = Batch::new(self);
        let mut rows = source.rows(each.limit).peekable();
        while rows.peek().is_some() {
            let window = next_window(&mut rows)?;
            let keys: Vec<_> = window.iter().map(|row| hash(row.text())).collect();
            let answers =
                batch.answer_all(keys.iter().copied().zip(window.iter().map(Row::text)))?;
            self.chain.check_not_cancelled()?;
            summary.reused += answers.reused;
            for (key, row) in keys.iter().zip(&window) {
                self.redactions.fetch_add(row.redactions, Ordering::Relaxed);
                let answer = match &row.content {
                    Content::Text(_) => &answers.by_key[key],
                    Content::Binary(why) | Content::Unreadable(why) => &Err(why.clone()),
                };
                summary.count(row, answer);
                output.write(row, answer)?;
            }
            progress.reach(summary.rows);
            progress.suspend(|| output.flush())?;
        }
        progress.finish();
        output.finish()?;
        summary.requests = self.chain.requests.load(Ordering::Relaxed);
        summary.redactions = self.redactions.load(Ordering::Relaxed);
        Ok(summary)
    }

    /// Works out what [`Self::run_rows`] would send.
    pub(crate) fn plan_rows(&self, mut source: Source, each: &Each) -> Result<Plan> {
        let mut plan = Plan::of(self);
        plan.rows = Some(self.prepare(&mut source, each)?);
        let capacity = self.chain.capacity(self.reach());
        let mut seen = HashSet::new();
        let mut rows = source.rows(each.limit).peekable();
        while rows.peek().is_some() {
            let mut packer = Packer::new(capacity);
            for row in next_window(&mut rows)? {
                let text = row.text();
                if text.is_empty() {
                    continue;
                }
                if plan.first_text.is_empty() {
                    plan.first_text = self.scrub(text);
                }
                let key = hash(text);
                if seen.insert(key) && self.saved_answer(key)?.is_none() {
                    packer.add(Item { key, text: String::new() }, text.len());
                    plan.requests += self.requests_for(text.len(), capacity) - 1;
                } else {
                    plan.reused += 1;
                }
            }
            plan.requests += packer.packs.len();
        }
        Ok(plan)
    }

    /// Finds whatever is wrong with the job before anything is paid for, and counts its rows.
    fn prepare(&self, source: &mut Source, each: &Each) -> Result<usize> {
        ensure!(
            !self.wording.is_empty(),
            "say what to do with each row, with --task, --labels or words"
        );
        if let Some(redactor) = self.redactor() {
            for name in columns::names_in(each.column.as_deref().unwrap_or_default()) {
                ensure!(
                    !row::is_credential(name, SAMPLE_CREDENTIAL),
                    "{name:?} seems to hold credentials: use --local, or --pre-scrubbed if it does \
                     not"
                );
            }
            self.redactions.fetch_add(source.censor(redactor)?, Ordering::Relaxed);
        }
        if let Some(encoding) = source.tables().iter().find_map(|table| table.encoding) {
            self.chain.log(&format!("read as {encoding}"));
        }
        count_rows(source, each)
    }
}

fn count_rows(source: &Source, each: &Each) -> Result<usize> {
    let mut count = 0;
    let mut has_text = false;
    for row in source.rows(each.limit) {
        count += 1;
        if !row?.text().is_empty() {
            has_text = true;
        }
    }
    if has_text {
        return Ok(count);
    }
    match (source, &each.column) {
        (Source::Files(_), _) => bail!("no file has any text: each is empty, binary or unreadable"),
        (Source::Tables(_), Some(name)) => bail!("no row has any text in {name:?}"),
        (Source::Tables(_), None) => bail!("no row has any text"),
    }
}

fn next_window(rows: impl Iterator<Item = Result<Row>>) -> Result<Vec<Row>> {
    let mut window = Vec::new();
    let mut bytes = 0;
    for row in rows {
        let row = row?;
        bytes += row.text().len().max(row.cells.iter().map(String::len).sum());
        window.push(row);
        if window.len() >= MAX_WINDOW_ROWS || bytes >= MAX_WINDOW_BYTES {
            break;
        }
    }
    Ok(window)
}
