//! The outcome of a job, and how it is printed.

use std::io::{self, Write};

use anyhow::Result;
use base::text;
use serde::Serialize;
use serde_json::json;

use crate::workspace::Worktree;

pub const FAILURE_EXIT: u8 = 1;
pub const USAGE_EXIT: u8 = 2;
/// The code that `timeout` exits with.
pub const TIMEOUT_EXIT: u8 = 124;
/// Shells report an end by a signal as this plus the signal's number.
const SIGNAL_EXIT_BASE: u8 = 128;
const MAX_CAUSE_LINES: usize = 4;
const MAX_CAUSE_COLUMNS: usize = 400;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub agent: String,
    pub ok: bool,
    pub answer: Option<String>,
    pub error: Option<String>,
    pub exit_code: u8,
    pub duration_ms: u128,
    pub worktree: Option<Worktree>,
}

impl Report {
    pub fn success(agent: &str, answer: &str) -> Self {
        let answer = Some(answer.trim_end().to_owned());
        Self { agent: agent.to_owned(), ok: true, answer, ..Self::default() }
    }

    pub fn failure(agent: &str, exit_code: u8, cause: String) -> Self {
        Self { agent: agent.to_owned(), exit_code, error: Some(cause), ..Self::default() }
    }

    pub fn cancelled(agent: &str, signal: u8) -> Self {
        Self::failure(agent, SIGNAL_EXIT_BASE + signal, format!("{agent} was cancelled"))
    }

    pub fn print_json(&self) -> Result<()> {
        writeln!(io::stdout(), "{}", json!(self))?;
        self.print_error()
    }

    /// Prints the answer on stdout, and everything else on stderr.
    pub fn print_text(&self) -> Result<()> {
        if let Some(answer) = &self.answer {
            writeln!(io::stdout(), "{}", text::for_screen(answer, &io::stdout()))?;
        }
        if let Some(worktree) = &self.worktree {
            let diff = text::for_screen(&worktree.diff, &io::stderr());
            let path = worktree.path.display();
            writeln!(io::stderr(), "{diff}agentcall: these changes are in the worktree {path}")?;
        }
        self.print_error()
    }

    fn print_error(&self) -> Result<()> {
        if let Some(error) = &self.error {
            writeln!(io::stderr(), "agentcall: {}", text::plain(error))?;
        }
        Ok(())
    }
}

/// Returns the end of a trace, where the cause is, as one line.
pub fn last_words(output: &str) -> String {
    let from_the_end = output.lines().rev().map(str::trim).filter(|line| !line.is_empty());
    let mut lines: Vec<_> = from_the_end.take(MAX_CAUSE_LINES).collect();
    lines.reverse();
    lines.dedup();
    let lines: Vec<_> = lines.iter().map(|line| text::excerpt(line, MAX_CAUSE_COLUMNS)).collect();
    lines.join(" | ")
}
