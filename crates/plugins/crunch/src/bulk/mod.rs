//! `--each`: many rows to a request, each back in its own place.

mod censor;
mod table;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::{fmt, mem};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressDrawTarget, ProgressStyle};
use serde_json::{Value, json};

use self::table::{Answer, Table};
use crate::Job;
use crate::chain::{Cause, Failure, locked};
use crate::job::in_parallel;
use crate::journal::hash;
use crate::providers::exchange::Prompt;
use crate::task::{object_schema, parse_json};

const ROWS_IN_MEMORY: usize = 2_000;
const BYTES_IN_MEMORY: usize = 4 << 20;
/// A value that would be removed from a credential column of any kind but a PIN's.
const SAMPLE_CREDENTIAL: &str = "a1B2c3D4e5F6";
const PACK_ROWS: usize = 50;
const PACK_BYTES: usize = 12_000;
/// This many failures in a row mean that the rest would fail too.
const PATIENCE: usize = 12;
const PACKING: &str = "Each line of the input is a separate text with an id. Do the task for each text alone. \
    Reply with JSON only, with one entry for every id: {\"results\": [{\"id\": 1, \"result\": the answer}]}";

/// How a bulk job went.
#[derive(Debug, Default)]
pub struct Summary {
    pub rows: usize,
    pub failed: usize,
    /// Answered by an earlier run, or as a repeat of an earlier row.
    pub reused: usize,
    pub requests: usize,
    pub redactions: usize,
    /// Left out, because they stand above the header.
    pub title_rows: usize,
    pub last_failure: Option<String>,
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { rows, failed, reused, requests, redactions, .. } = self;
        write!(
            formatter,
            "rows: {rows}, failed: {failed}, reused: {reused}, requests: {requests}, credentials redacted: {redactions}"
        )?;
        if self.title_rows > 0 {
            write!(formatter, ", title rows left out: {}", self.title_rows)?;
        }
        self.last_failure.iter().try_for_each(|why| {
            write!(formatter, ". Run the same job again to retry the failed rows: {why}")
        })
    }
}

/// A row's hash, and its redacted text.
type Item = (u64, String);

struct Batch<'a> {
    job: &'a Job,
    answers: Mutex<HashMap<u64, Answer>>,
    /// How much has gone wrong since the last success, and the latest cause.
    trouble: Mutex<(usize, String)>,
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
        let ending = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let input = File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        self.run_table(Table::open(input, &ending, column)?, column, output)
    }

    /// The same for rows that come through a pipe.
    pub fn run_each_from(
        &self,
        mut input: impl Read,
        column: Option<&str>,
        output: impl Write,
    ) -> Result<Summary> {
        self.check_rows_task(column)?;
        // Rows are read more than once. The file has no name, so nothing is left however the program ends.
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
        // A bad line is found before anything is paid for.
        let (total, with_text) = table.rows()?.try_fold((0, 0), |(all, with_text), row| {
            row.map(|row| (all + 1, with_text + usize::from(!row.text.is_empty())))
        })?;
        ensure!(
            with_text > 0,
            "no row has any text{}",
            column.map(|name| format!(" in {name:?}")).unwrap_or_default()
        );
        let progress = &self.chain.progress;
        progress.set_length(total);
        progress
            .set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {eta} left")?);
        if !self.chain.is_quiet {
            progress.set_draw_target(ProgressDrawTarget::stderr());
        }

        let batch = Batch { job: self, answers: Mutex::default(), trouble: Mutex::default() };
        let (mut output, mut summary, mut rows) =
            (BufWriter::new(output), Summary::default(), table.rows()?.peekable());
        table.write_header(&mut output)?;
        while rows.peek().is_some() {
            let (mut window, mut bytes) = (Vec::new(), 0);
            while window.len() < ROWS_IN_MEMORY
                && bytes < BYTES_IN_MEMORY
                && let Some(row) = rows.next().transpose()?
            {
                bytes += row.cells.iter().map(String::len).sum::<usize>();
                self.redactions.fetch_add(row.redactions, Ordering::Relaxed);
                window.push(row);
            }
            let window: Vec<_> = window.into_iter().map(|row| (hash(&row.text), row)).collect();
            summary.reused +=
                batch.answer_all(window.iter().map(|(key, row)| (*key, row.text.as_str())))?;
            let answers = mem::take(&mut *locked(&batch.answers));
            summary.rows += window.len();
            progress.set_position(summary.rows as u64);
            for (key, row) in &window {
                if let Err(why) = &answers[key] {
                    (summary.failed, summary.last_failure) =
                        (summary.failed + 1, Some(why.clone()));
                }
                table.write(&mut output, row, &answers[key])?;
            }
            progress.suspend(|| output.flush())?;
        }
        progress.finish_and_clear();
        Ok(Summary {
            requests: self.chain.requests.load(Ordering::Relaxed),
            redactions: self.redactions.load(Ordering::Relaxed),
            title_rows: table.title_rows(),
            ..summary
        })
    }
}

impl Batch<'_> {
    /// Returns how many needed no request.
    fn answer_all<'a>(&self, rows: impl Iterator<Item = (u64, &'a str)>) -> Result<usize> {
        let (job, mut packs, mut bytes, mut reused) = (self.job, Vec::<Vec<Item>>::new(), 0, 0);
        let room = (job.chain.capacity(job.stays_local()) / 2).min(PACK_BYTES);
        for (key, text) in rows {
            let mut answers = locked(&self.answers);
            if answers.contains_key(&key) {
                reused += usize::from(!text.is_empty());
                continue;
            }
            let saved = if text.is_empty() {
                Some(Value::Null)
            } else {
                locked(job.journal()?).get(key).inspect(|_| reused += 1)
            };
            if saved.is_none() {
                let (item, size) = ((key, job.scrub(text)), text.len() + 24);
                match packs.last_mut() {
                    Some(pack) if pack.len() < PACK_ROWS && bytes + size <= room => {
                        (pack.push(item), bytes += size)
                    }
                    _ => (packs.push(vec![item]), bytes = size),
                };
            }
            answers.insert(key, saved.ok_or_else(|| "not answered".to_owned()));
        }
        in_parallel(&packs, |pack| self.answer_pack(pack))?;
        Ok(reused)
    }

    fn answer_pack(&self, pack: &[Item]) -> Result<()> {
        let (trouble, last_cause) = locked(&self.trouble).clone();
        let outcome = match pack {
            [] => return Ok(()),
            _ if trouble >= PATIENCE => {
                Err(Failure { cause: Cause::Unavailable, message: last_cause })
            }
            [(key, text)] => self
                .job
                .answer(&self.job.wording, text)
                .map(|answer| HashMap::from([(*key, answer)]))
                .map_err(|error| {
                    error.downcast().unwrap_or_else(|error: anyhow::Error| Failure {
                        cause: Cause::BadAnswer,
                        message: format!("{error:#}"),
                    })
                }),
            _ => self.ask(pack),
        };
        match outcome {
            Ok(answered) => {
                locked(self.job.journal()?)
                    .add(answered.iter().map(|(key, answer)| (*key, answer)))?;
                self.job.chain.progress.inc(answered.len() as u64);
                locked(&self.trouble).0 = 0;
                let missing: Vec<_> =
                    pack.iter().filter(|(key, _)| !answered.contains_key(key)).cloned().collect();
                locked(&self.answers)
                    .extend(answered.into_iter().map(|(key, answer)| (key, Ok(answer))));
                self.answer_pack(&missing)
            }
            Err(failure) if failure.cause != Cause::Unavailable && pack.len() > 1 => {
                pack.chunks(pack.len().div_ceil(2)).try_for_each(|half| self.answer_pack(half))
            }
            Err(Failure { cause, message }) => {
                locked(&self.answers)
                    .extend(pack.iter().map(|(key, _)| (*key, Err(message.clone()))));
                let mut trouble = locked(&self.trouble);
                *trouble = (
                    trouble.0 + if cause == Cause::Unavailable { PATIENCE / 3 } else { 1 },
                    message,
                );
                Ok(())
            }
        }
    }

    /// At least one row's answer.
    fn ask(&self, pack: &[Item]) -> Result<HashMap<u64, Value>, Failure> {
        let job = self.job;
        let lines: String = pack
            .iter()
            .zip(1..)
            .map(|((_, text), id)| format!("{}\n", json!({"id": id, "text": text})))
            .collect();
        let result = job.schema.clone().unwrap_or(json!({"type": "string"}));
        let entry = object_schema(json!({"id": {"type": "integer"}, "result": result}));
        // A `$ref` would point at the wrong root once it is nested.
        let can_nest = result.is_object()
            && !result.to_string().contains("\"$ref\"")
            && (job.schema.is_some() || !job.judge.wants_json);
        let list = json!({"type": "array", "items": entry, "maxItems": pack.len()});
        let schema = if can_nest { object_schema(json!({"results": list})) } else { true.into() };
        let prompt = Prompt {
            system: &format!("{}\n\n{PACKING}", job.wording),
            user: &lines,
            schema: Some(&schema),
        };
        job.chain.ask(&prompt, job.stays_local(), |answer| {
            let reply = parse_json(answer)?;
            let mut seen = HashMap::new();
            for entry in reply.get("results").unwrap_or(&reply).as_array().into_iter().flatten() {
                let id = base::json::as_text(&entry["id"])
                    .parse::<usize>()
                    .ok()
                    .and_then(|id| pack.get(id.checked_sub(1)?));
                // One wrong id may mean that all of them have slipped.
                let (key, _) = id.ok_or("the answer has an id that was not asked for")?;
                let accepted =
                    entry.get("result").and_then(|result| job.judge.accept(result.clone()).ok());
                seen.entry(*key).and_modify(|twice| *twice = None).or_insert(accepted);
            }
            let answered: HashMap<_, _> =
                seen.into_iter().filter_map(|(key, answer)| Some((key, answer?))).collect();
            if answered.is_empty() { Err("no row got a valid answer".into()) } else { Ok(answered) }
        })
    }
}
