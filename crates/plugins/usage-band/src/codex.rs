//! Codex's newest limits, at a cost that does not grow with its history.
//!
//! Resuming appends to an old log, so any log may hold the newest reading. A short history is
//! listed on every refresh. In a long one, a refresh looks at the latest logs and today's folder,
//! and a background sweep covers the rest.

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Error};
use base::file::FileStamp;
use base::state::{Document, StateFile};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use transcript::Log;
use transcript::codex::{self, Limit, MAIN_LIMIT};

use crate::Context;

const FILE: &str = "codex.json";
const WATCHED_LOGS: usize = 12;
const SWEEP_EVERY: SignedDuration = SignedDuration::from_mins(2);
/// This is longer than any window, so an older reading says nothing about today.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(32 * 24);
/// Logs of API-key sessions have no limits at all, and must not be searched without end.
const SEARCH_BUDGET: u64 = 256 << 20;

/// What is known of Codex's logs, kept so that a refresh reads only what is new.
#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    home: PathBuf,
    /// The newest reading of each limit, the main limit first.
    pub limits: Vec<Limit>,
    /// The latest logs, newest first, as they were when last read.
    watched: Vec<Log>,
    /// When every log was last listed. It is `None` for a short history, which needs no sweeps.
    swept_at: Option<Timestamp>,
    todays_folder: Option<FileStamp>,
    #[serde(skip)]
    pub faults: Vec<Error>,
}

impl StateFile for Index {
    const VERSION: u32 = 1;
}

pub fn limits(context: &Context, today: Date) -> Vec<Limit> {
    let home = codex::home(&context.machine);
    if !home.is_dir() {
        return Vec::new();
    }
    let mut index = context.state.edit::<Index>(FILE);
    let is_sweep_due = index.refresh(&home, today, context.machine.now);
    let limits = index.limits.clone();
    save(context, index);
    if is_sweep_due {
        let started = base::process::continue_in_background(&["sweep-codex"]);
        context.tolerate(started.context("cannot start the Codex sweep"));
    }
    limits
}

pub fn sweep(context: &Context) {
    let home = codex::home(&context.machine);
    // The logs are listed before the lock is taken, so that no refresh waits for the listing.
    let listing = list(&codex::log_folders(&home));
    let mut index = context.state.edit::<Index>(FILE);
    if index.home == home {
        index.absorb(listing, context.machine.now);
    }
    save(context, index);
}

/// Saves the index, which releases its lock, and records its faults.
fn save(context: &Context, mut index: Document<Index>) {
    let faults = std::mem::take(&mut index.faults);
    context.tolerate(index.save());
    for fault in faults {
        context.tolerate::<()>(Err(fault));
    }
}

fn list(folders: &[PathBuf]) -> Vec<io::Result<Log>> {
    folders.iter().flat_map(|folder| transcript::logs_in(folder)).collect()
}

impl Index {
    /// Reads what is new, and returns whether the caller should start a sweep.
    pub fn refresh(&mut self, home: &Path, today: Date, now: Timestamp) -> bool {
        let todays_folder =
            codex::sessions_folder(home).join(today.strftime("%Y/%m/%d").to_string());
        let folder_stamp = FileStamp::of(&todays_folder);
        let grown = match self.grown_logs(home) {
            Some(grown) => grown,
            None => {
                *self = Self { home: home.to_owned(), ..Self::default() };
                Vec::new()
            }
        };

        let mut is_sweep_due = false;
        let mut listing: Vec<_>;
        if let Some(swept_at) = self.swept_at {
            is_sweep_due = now.duration_since(swept_at).abs() >= SWEEP_EVERY;
            if is_sweep_due {
                self.swept_at = Some(now);
            }
            listing = grown.into_iter().map(Ok).collect();
            if folder_stamp != self.todays_folder {
                listing.extend(transcript::logs_in(&todays_folder));
            }
        } else {
            listing = list(&codex::log_folders(home));
            if listing.len() > WATCHED_LOGS {
                self.swept_at = Some(now);
            }
        }
        self.todays_folder = folder_stamp;
        self.absorb(listing, now);
        is_sweep_due
    }

    /// Returns the watched logs that grew. Returns `None` when the index is void, because it is
    /// of another home or a watched log was removed or rewritten.
    fn grown_logs(&self, home: &Path) -> Option<Vec<Log>> {
        if self.home != home {
            return None;
        }
        let mut grown = Vec::new();
        for log in &self.watched {
            let stamp = FileStamp::of(&log.path)?;
            if stamp.len > log.stamp.len {
                grown.push(Log { path: log.path.clone(), stamp });
            } else if stamp != log.stamp {
                return None;
            }
        }
        Some(grown)
    }

    fn absorb(&mut self, listing: Vec<io::Result<Log>>, now: Timestamp) {
        let logs = self.changed_logs(listing);
        self.search(&logs, now);
        self.limits.retain(|limit| now.duration_since(limit.at) <= MAX_AGE);
        self.watch(logs);
    }

    /// Returns the listed logs that may hold something new, the newest first.
    fn changed_logs(&mut self, listing: Vec<io::Result<Log>>) -> Vec<Log> {
        let mut logs = Vec::new();
        for entry in listing {
            match entry {
                Ok(log) => logs.push(log),
                Err(error) => {
                    self.faults.push(Error::new(error).context("cannot list the Codex logs"));
                }
            }
        }
        logs.sort_unstable_by_key(|log| Reverse(log.stamp.modified));
        // Whatever is older than a full watch list has had its turn.
        if let Some(oldest) = self.watched.get(WATCHED_LOGS - 1) {
            logs.retain(|log| log.stamp.modified >= oldest.stamp.modified);
        }
        logs.retain(|log| !self.watched.contains(log));
        logs
    }

    /// Looks for limits in the logs, which are newest first, until the rest cannot matter.
    fn search(&mut self, logs: &[Log], now: Timestamp) {
        let mut searched_in_vain = 0;
        for (position, log) in logs.iter().enumerate() {
            // The latest logs are always read, because they may hold a model's own limit.
            let is_superseded =
                position >= WATCHED_LOGS && self.has_main_limit_after(log.stamp.modified);
            let is_too_old = now.duration_since(log.stamp.modified) > MAX_AGE;
            if is_superseded || is_too_old || searched_in_vain > SEARCH_BUDGET {
                break;
            }
            let already_read = self.bytes_read_of(log);
            match codex::latest_limits(log, already_read) {
                Ok(found) if found.is_empty() => {
                    let unread = log.stamp.len.saturating_sub(already_read);
                    searched_in_vain += unread.min(codex::MAX_SEARCH_BYTES);
                }
                Ok(found) => {
                    for limit in found {
                        self.keep_if_newer(Limit { at: limit.at.min(now), ..limit });
                    }
                }
                Err(error) => {
                    let message = format!("cannot read {}", log.path.display());
                    self.faults.push(Error::new(error).context(message));
                }
            }
        }
    }

    fn has_main_limit_after(&self, time: Timestamp) -> bool {
        self.limits.iter().any(|limit| limit.id == MAIN_LIMIT && limit.at > time)
    }

    fn bytes_read_of(&self, log: &Log) -> u64 {
        let known = self.watched.iter().find(|known| known.path == log.path);
        known.map_or(0, |known| known.stamp.len)
    }

    fn keep_if_newer(&mut self, limit: Limit) {
        if self.limits.iter().any(|known| known.id == limit.id && known.at > limit.at) {
            return;
        }
        self.limits.retain(|known| known.id != limit.id);
        if limit.id == MAIN_LIMIT {
            self.limits.insert(0, limit);
        } else {
            self.limits.push(limit);
        }
    }

    /// Merges the logs, which are newest first, into the watch list.
    fn watch(&mut self, logs: Vec<Log>) {
        for log in logs.into_iter().take(WATCHED_LOGS) {
            self.watched.retain(|known| known.path != log.path);
            self.watched.push(log);
        }
        self.watched.sort_by_key(|log| Reverse(log.stamp.modified));
        self.watched.truncate(WATCHED_LOGS);
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::io::Write;

    use serde_json::json;
    use tempfile::TempDir;

    use super::*;

    struct Codex {
        home: TempDir,
        index: Index,
    }

    fn second(second: i64) -> Timestamp {
        Timestamp::from_second(1_798_891_200 + second).unwrap()
    }

    impl Codex {
        fn with_old_logs(count: i64) -> Self {
            let codex = Self { home: tempfile::tempdir().unwrap(), index: Index::default() };
            for n in 0..count {
                codex.append(&format!("sessions/2026/12/30/rollout-{n}.jsonl"), n - 1_000, 1);
            }
            codex
        }

        fn append(&self, name: &str, at: i64, used: u32) {
            let path = self.home.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let mut file = File::options().create(true).append(true).open(path).unwrap();
            let limits = json!({"primary": {"used_percent": used, "window_minutes": 300}});
            let payload = json!({"type": "token_count", "rate_limits": limits});
            writeln!(file, "{}", json!({"timestamp": second(at), "payload": payload})).unwrap();
            file.set_modified(second(at).into()).unwrap();
        }

        /// The percentage shown, and whether a sweep is due.
        fn refresh(&mut self, now: i64) -> (Option<f64>, bool) {
            let is_sweep_due =
                self.index.refresh(self.home.path(), jiff::civil::date(2027, 1, 2), second(now));
            (self.index.limits.first().map(|limit| limit.windows[0].used_percent), is_sweep_due)
        }
    }

    #[test]
    fn a_short_history_notices_any_change_at_once() {
        let mut codex = Codex::with_old_logs(3);
        assert_eq!(codex.refresh(0), (Some(1.0), false));
        codex.append("sessions/2026/12/30/rollout-0.jsonl", 1, 20);
        assert_eq!(codex.refresh(2), (Some(20.0), false));
        codex.append("archived_sessions/rollout-a.jsonl", 3, 30);
        assert_eq!(codex.refresh(900), (Some(30.0), false));
        fs::remove_file(codex.home.path().join("archived_sessions/rollout-a.jsonl")).unwrap();
        assert_eq!(codex.refresh(901), (Some(20.0), false));
    }

    #[test]
    fn a_long_history_notices_new_and_recent_logs_at_once() {
        let mut codex = Codex::with_old_logs(40);
        codex.refresh(0);
        codex.append("sessions/2027/01/02/rollout-new.jsonl", 1, 20);
        assert_eq!(codex.refresh(2), (Some(20.0), false));
        codex.append("sessions/2026/12/30/rollout-39.jsonl", 3, 30);
        assert_eq!(codex.refresh(4), (Some(30.0), false));
    }

    #[test]
    fn one_sweep_finds_an_old_log_that_was_resumed() {
        let mut codex = Codex::with_old_logs(40);
        codex.refresh(0);
        codex.append("sessions/2026/12/30/rollout-0.jsonl", 1, 20);
        assert_eq!(
            [codex.refresh(130), codex.refresh(131)],
            [(Some(1.0), true), (Some(1.0), false)]
        );
        codex.index.absorb(list(&codex::log_folders(codex.home.path())), second(131));
        assert_eq!(codex.refresh(132), (Some(20.0), false));
    }

    #[test]
    fn the_newest_reading_wins_over_the_newest_file() {
        let mut codex = Codex::with_old_logs(0);
        codex.append("sessions/2027/01/02/rollout-a.jsonl", -50, 10);
        codex.append("sessions/2027/01/02/rollout-b.jsonl", -20, 20);
        let touched = File::options()
            .append(true)
            .open(codex.home.path().join("sessions/2027/01/02/rollout-a.jsonl"));
        touched.unwrap().set_modified(second(-1).into()).unwrap();
        assert_eq!(codex.refresh(0), (Some(20.0), false));
    }

    #[test]
    fn a_month_without_codex_hides_it() {
        let mut codex = Codex::with_old_logs(1);
        assert_eq!(
            [codex.refresh(0), codex.refresh(40 * 86_400)],
            [(Some(1.0), false), (None, false)]
        );
    }
}
