//! `--each`: many rows to a request, each back in its own place.

mod batch;
mod censor;
mod dialect;
mod pack;
mod table;

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressDrawTarget, ProgressStyle};

use self::batch::Batch;
use self::table::{Row, Table};
use crate::Job;
use crate::journal::hash;

/// The limits on a window, which is the rows that are in memory at one time.
const MAX_WINDOW_ROWS: usize = 2_000;
const MAX_WINDOW_BYTES: usize = 4 << 20;
/// A value that would be removed from a credential column of any kind but a PIN's.
const SAMPLE_CREDENTIAL: &str = "a1B2c3D4e5F6";

/// How a bulk job went.
#[derive(Debug, Default)]
pub struct Summary {
    pub rows: usize,
    pub failed: usize,
    /// The rows that an earlier run answered, or that repeat an earlier row.
    pub reused: usize,
    pub requests: usize,
    pub redactions: usize,
    /// The rows that were left out, because they stand above the header.
    pub title_rows: usize,
    pub last_failure: Option<String>,
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { rows, failed, reused, requests, redactions, .. } = self;
        write!(
            formatter,
            "rows: {rows}, failed: {failed}, reused: {reused}, requests: {requests}, \
             credentials redacted: {redactions}"
        )?;
        if self.title_rows > 0 {
            write!(formatter, ", title rows left out: {}", self.title_rows)?;
        }
        if let Some(why) = &self.last_failure {
            write!(formatter, ". Run the same job again to retry the failed rows: {why}")?;
        }
        Ok(())
    }
}

impl Job {
    /// Runs the task on each row of a file of lines, JSON Lines, CSV or TSV.
    pub fn run_each(
        &self,
        file: &Path,
        column: Option<&str>,
        output: impl Write,
    ) -> Result<Summary> {
        self.check_rows_task(column)?;
        let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let input = File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        self.run_table(Table::open(input, &extension, column)?, column, output)
    }

    /// Does as [`Self::run_each`] does, for rows that come through a pipe.
    pub fn run_each_from(
        &self,
        mut input: impl Read,
        column: Option<&str>,
        output: impl Write,
    ) -> Result<Summary> {
        self.check_rows_task(column)?;
        // Rows are read more than once, so they are kept in a file. It has no name, so nothing is
        // left however the program ends.
        let mut spool = tempfile::tempfile()?;
        io::copy(&mut input, &mut spool)?;
        self.run_table(Table::open(spool, "", column)?, column, output)
    }

    fn check_rows_task(&self, column: Option<&str>) -> Result<()> {
        ensure!(
            !self.wording.is_empty(),
            "say what to do with each row, with --task, --labels or words"
        );
        if let Some(name) = column
            && self.redactor().is_some()
        {
            ensure!(
                !redact::is_credential(name, SAMPLE_CREDENTIAL),
                "{name:?} seems to hold credentials: use --local, or --pre-scrubbed if it does not"
            );
        }
        Ok(())
    }

    fn run_table(
        &self,
        mut table: Table,
        column: Option<&str>,
        output: impl Write,
    ) -> Result<Summary> {
        if let Some(redactor) = self.redactor() {
            self.redactions.fetch_add(table.censor(redactor)?, Ordering::Relaxed);
        }
        self.start_progress(count_rows(&table, column)?)?;
        let progress = &self.chain.progress;
        let batch = Batch::new(self);
        let mut output = BufWriter::new(output);
        let mut summary = Summary { title_rows: table.title_rows(), ..Summary::default() };
        let mut rows = table.rows()?.peekable();
        table.write_header(&mut output)?;
        while rows.peek().is_some() {
            let window = next_window(&mut rows)?;
            let keys: Vec<_> = window.iter().map(|row| hash(&row.text)).collect();
            let texts = window.iter().map(|row| row.text.as_str());
            let answers = batch.answer_all(keys.iter().copied().zip(texts))?;
            summary.reused += answers.reused;
            summary.rows += window.len();
            progress.set_position(summary.rows as u64);
            for (key, row) in keys.iter().zip(&window) {
                self.redactions.fetch_add(row.redactions, Ordering::Relaxed);
                let answer = &answers.by_key[key];
                if let Err(why) = answer {
                    summary.failed += 1;
                    summary.last_failure = Some(why.clone());
                }
                table.write(&mut output, row, answer)?;
            }
            progress.suspend(|| output.flush())?;
        }
        progress.finish_and_clear();
        summary.requests = self.chain.requests.load(Ordering::Relaxed);
        summary.redactions = self.redactions.load(Ordering::Relaxed);
        Ok(summary)
    }

    fn start_progress(&self, rows: u64) -> Result<()> {
        let progress = &self.chain.progress;
        progress.set_length(rows);
        progress
            .set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {eta} left")?);
        if !self.chain.is_quiet {
            progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        Ok(())
    }
}

/// Reads every row, so that a bad line is found before anything is paid for.
fn count_rows(table: &Table, column: Option<&str>) -> Result<u64> {
    let mut count = 0;
    let mut has_text = false;
    for row in table.rows()? {
        count += 1;
        if !row?.text.is_empty() {
            has_text = true;
        }
    }
    if has_text {
        return Ok(count);
    }
    match column {
        Some(name) => bail!("no row has any text in {name:?}"),
        None => bail!("no row has any text"),
    }
}

fn next_window(rows: impl Iterator<Item = Result<Row>>) -> Result<Vec<Row>> {
    let mut window = Vec::new();
    let mut bytes = 0;
    for row in rows {
        let row = row?;
        bytes += row.cells.iter().map(String::len).sum::<usize>();
        window.push(row);
        if window.len() >= MAX_WINDOW_ROWS || bytes >= MAX_WINDOW_BYTES {
            break;
        }
    }
    Ok(window)
}
