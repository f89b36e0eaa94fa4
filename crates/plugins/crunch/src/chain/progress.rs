//! What a job says on stderr while it runs.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use base::text;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::locked;

/// With no terminal, a line is printed for each of this many equal shares of the rows.
const SHARES: u64 = 4;
/// A job that is quicker than this needs only its summary.
const QUIET_START: Duration = Duration::from_secs(5);

pub struct Progress {
    is_quiet: bool,
    bar: ProgressBar,
    shares_told: AtomicU64,
    topics_told: Mutex<HashSet<String>>,
}

impl Progress {
    pub fn new(is_quiet: bool) -> Self {
        Self {
            is_quiet,
            bar: ProgressBar::hidden(),
            shares_told: AtomicU64::new(0),
            topics_told: Mutex::default(),
        }
    }

    pub fn log(&self, line: &str) {
        if !self.is_quiet {
            self.bar.suspend(|| eprintln!("crunch: {}", text::plain(line)));
        }
    }

    /// Logs `line` unless its `topic` has come up before, as it does at every request of a job.
    pub fn log_once(&self, topic: &str, line: &str) {
        if locked(&self.topics_told).insert(topic.to_owned()) {
            self.log(line);
        }
    }

    /// Starts to count rows.
    pub fn start(&self, rows: usize) -> Result<()> {
        self.bar.set_length(rows as u64);
        self.bar
            .set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {eta} left")?);
        if !self.is_quiet {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        Ok(())
    }

    pub fn advance(&self, rows: usize) {
        self.bar.inc(rows as u64);
        let Some(all) = self.bar.length() else { return };
        let done = self.bar.position();
        let shares = done * SHARES / all.max(1);
        let is_new = self.shares_told.fetch_max(shares, Ordering::Relaxed) < shares;
        if is_new && done < all && self.bar.elapsed() > QUIET_START && !io::stderr().is_terminal() {
            self.log(&format!("{} of {} rows", text::thousands(done), text::thousands(all)));
        }
    }

    /// Sets the count, which then takes in the rows that needed no request or got no answer.
    pub fn reach(&self, rows: usize) {
        self.bar.set_position(rows as u64);
    }

    /// Hides the bar while `write` writes to the terminal.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }
}
