//! How a bulk job went.

use std::fmt;

use serde_json::Value;

use super::row::{Answer, Content, Row};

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
    /// The files that got no answer, because they are not text.
    pub binary_files: usize,
    /// Each label, with the number of rows that got it.
    pub labels: Vec<(String, usize)>,
    pub last_failure: Option<String>,
}

impl Summary {
    pub(super) fn count(&mut self, row: &Row, answer: &Answer) {
        self.rows += 1;
        match answer {
            Err(_) if matches!(row.content, Content::Binary(_)) => self.binary_files += 1,
            Err(why) => {
                self.failed += 1;
                self.last_failure = Some(why.clone());
            }
            Ok(Value::String(result)) => {
                if let Some((_, rows)) = self.labels.iter_mut().find(|(label, _)| label == result) {
                    *rows += 1;
                }
            }
            Ok(_) => {}
        }
    }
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
        if self.binary_files > 0 {
            write!(formatter, ", binary files not sent: {}", self.binary_files)?;
        }
        if !self.labels.is_empty() {
            let counts: Vec<_> =
                self.labels.iter().map(|(label, rows)| format!("{label}: {rows}")).collect();
            write!(formatter, ". Labels: {}", counts.join(", "))?;
        }
        if let Some(why) = &self.last_failure {
            write!(formatter, ". Run the same job again to retry the failed rows: {why}")?;
        }
        Ok(())
    }
}
