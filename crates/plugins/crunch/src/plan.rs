//! `--dry-run`: what a job would send, and to whom.

use std::fmt;

use base::text::{clip, plain, thousands};

use crate::Job;

const MAX_SHOWN_LINES: usize = 20;
const MAX_SHOWN_WIDTH: usize = 500;

pub struct Plan {
    /// The first provider that is ready, with its model.
    provider: Option<String>,
    instruction: String,
    /// This is `None` for a job on one text.
    pub rows: Option<usize>,
    pub reused: usize,
    /// How many requests it takes if none fails.
    pub requests: usize,
    /// The text, or the first row that has any, redacted.
    pub first_text: String,
}

impl Plan {
    /// Starts a plan with nothing to send.
    pub fn of(job: &Job) -> Self {
        Self {
            provider: job.chain.first_answerer(job.reach()),
            instruction: job.wording.clone(),
            rows: None,
            reused: 0,
            requests: 0,
            first_text: String::new(),
        }
    }

    pub fn for_text(job: &Job, text: &str) -> Self {
        // A failure to redact changes the provider, so that comes first.
        let first_text = job.scrub(text);
        let requests = job.requests_for(first_text.len(), job.chain.capacity(job.reach()));
        Self { requests, first_text, ..Self::of(job) }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(rows) = self.rows {
            let reused = thousands(self.reused as u64);
            writeln!(formatter, "Rows: {}, reused: {reused}", thousands(rows as u64))?;
        }
        writeln!(formatter, "Requests: {}, if none fails", thousands(self.requests as u64))?;
        let provider = self.provider.as_deref().unwrap_or("none is ready; see `crunch doctor`");
        writeln!(formatter, "Provider: {}", plain(provider))?;
        if !self.instruction.is_empty() {
            write_block(formatter, "Instruction", &self.instruction)?;
        }
        let what = if self.rows.is_some() { "First row" } else { "Text" };
        write_block(formatter, &format!("{what}, as it would be sent"), &self.first_text)?;
        writeln!(formatter, "Nothing was sent.")
    }
}

fn write_block(formatter: &mut fmt::Formatter, heading: &str, text: &str) -> fmt::Result {
    writeln!(formatter, "{heading}:")?;
    let mut lines = text.lines();
    for line in lines.by_ref().take(MAX_SHOWN_LINES) {
        writeln!(formatter, "  {}", clip(&plain(line), MAX_SHOWN_WIDTH))?;
    }
    match lines.count() {
        0 => Ok(()),
        more => writeln!(formatter, "  … and {} more", base::text::counted(more as u64, "line")),
    }
}
