//! The limits that Codex records with each response.

use std::fs::File;
use std::io::{self, BufRead, Read};

use base::json::{or_default, time};
use jiff::{SignedDuration, Timestamp};
use limits::Window;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use crate::Log;
use crate::backwards::{Backwards, HEAD};

/// The id of the limit that covers the whole account. Any other limit covers one model.
pub const MAIN_LIMIT: &str = "codex";

/// How much of one log is searched: the end of a plain one, the start of a compressed one.
pub const MAX_SEARCH_BYTES: u64 = 64 << 20;
/// How far back a model's own limit is looked for, once the main limit has been found.
const RECENT_BYTES: u64 = 1 << 20;
const MAX_FIRST_LINE_BYTES: u64 = 1 << 20;
/// A fork opens by copying its parent's events, old limits included, under new timestamps.
const REPLAY_TIME: SignedDuration = SignedDuration::from_secs(2);

/// One of Codex's limits, as a response reported it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    /// [`MAIN_LIMIT`], or the id of a model's own limit.
    pub id: String,
    /// The name to show, if Codex gave one.
    pub name: Option<String>,
    /// When the limit was reported.
    pub at: Timestamp,
    /// The limit's windows, the shortest first.
    pub windows: Vec<Window>,
}

/// Returns the last record of each limit, newest first. The first `already_read` bytes of a plain
/// log are not searched.
pub fn latest_limits(log: &Log, already_read: u64) -> io::Result<Vec<Limit>> {
    let finder = Finder::new("\"rate_limits\"");
    let limit_in = |line: &[u8]| {
        finder.find(line)?;
        parse(line, log.stamp.modified)
    };
    let mut found = if log.is_compressed() {
        search_forwards(log, limit_in)?
    } else {
        search_backwards(log, already_read, limit_in)?
    };
    if found.is_empty() {
        if already_read == 0 {
            // A log may well have no limits, but a damaged one is reported.
            first_record(log)?;
        }
    } else if let Some(forked_at) = fork_time(log) {
        found.retain(|limit| limit.at.duration_since(forked_at) > REPLAY_TIME);
    }
    Ok(found)
}

fn search_forwards(log: &Log, limit_in: impl Fn(&[u8]) -> Option<Limit>) -> io::Result<Vec<Limit>> {
    let mut found: Vec<Limit> = Vec::new();
    for line in log.open()?.take(MAX_SEARCH_BYTES).split(b'\n') {
        if let Some(limit) = limit_in(&line?) {
            found.retain(|known| known.id != limit.id);
            found.insert(0, limit);
        }
    }
    Ok(found)
}

fn search_backwards(
    log: &Log,
    already_read: u64,
    limit_in: impl Fn(&[u8]) -> Option<Limit>,
) -> io::Result<Vec<Limit>> {
    let end = log.stamp.len;
    // Going back a little picks up a line that was half written last time.
    let floor = already_read.saturating_sub(HEAD).max(end.saturating_sub(MAX_SEARCH_BYTES));
    let mut lines = Backwards::new(File::open(&log.path)?, floor..end);
    let mut found: Vec<Limit> = Vec::new();
    while let Some(line) = lines.previous()? {
        let is_recent = end - line.range.end <= RECENT_BYTES;
        if !is_recent && found.iter().any(|known| known.id == MAIN_LIMIT) {
            break;
        }
        if line.is_whole()
            && let Some(limit) = limit_in(line.head)
            && found.iter().all(|known| known.id != limit.id)
        {
            found.push(limit);
        }
    }
    Ok(found)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    #[serde(deserialize_with = "time")]
    timestamp: Option<Timestamp>,
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(rename = "type", deserialize_with = "or_default")]
    kind: String,
    #[serde(deserialize_with = "or_default")]
    rate_limits: RateLimits,
    #[serde(deserialize_with = "or_default")]
    forked_from_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RateLimits {
    limit_id: Option<String>,
    limit_name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    primary: Slot,
    #[serde(deserialize_with = "or_default")]
    secondary: Slot,
    // The oldest logs spell the two slots flat.
    primary_used_percent: Option<f64>,
    primary_window_minutes: Option<f64>,
    secondary_used_percent: Option<f64>,
    secondary_window_minutes: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Slot {
    used_percent: Option<f64>,
    window_minutes: Option<f64>,
    #[serde(deserialize_with = "time")]
    resets_at: Option<Timestamp>,
    resets_in_seconds: Option<f64>,
}

impl RateLimits {
    /// Returns the windows that have a percentage, the shortest first.
    fn windows(&self, at: Timestamp) -> Vec<Window> {
        let primary = Slot {
            used_percent: self.primary.used_percent.or(self.primary_used_percent),
            window_minutes: self.primary.window_minutes.or(self.primary_window_minutes),
            ..self.primary
        };
        let secondary = Slot {
            used_percent: self.secondary.used_percent.or(self.secondary_used_percent),
            window_minutes: self.secondary.window_minutes.or(self.secondary_window_minutes),
            ..self.secondary
        };
        let mut windows: Vec<_> =
            [primary, secondary].iter().filter_map(|slot| slot.window(at)).collect();
        windows.sort_by_key(|window| window.minutes);
        windows
    }
}

impl Slot {
    fn window(&self, at: Timestamp) -> Option<Window> {
        Some(Window {
            used_percent: self.used_percent.filter(|&percent| percent >= 0.0)?,
            resets_at: self.reset_time(at),
            minutes: self.window_minutes.map(|minutes| minutes as u32),
        })
    }

    /// Older logs give the reset in seconds after `at`, the time of the record.
    fn reset_time(&self, at: Timestamp) -> Option<Timestamp> {
        if self.resets_at.is_some() {
            return self.resets_at;
        }
        at.checked_add(SignedDuration::from_secs(self.resets_in_seconds? as i64)).ok()
    }
}

fn parse(line: &[u8], file_time: Timestamp) -> Option<Limit> {
    let record: Record = serde_json::from_slice(line).ok()?;
    if record.payload.kind != "token_count" {
        return None;
    }
    let at = record.timestamp.unwrap_or(file_time);
    let limits = record.payload.rate_limits;
    let windows = limits.windows(at);
    if windows.is_empty() {
        return None;
    }
    let id = limits.limit_id.unwrap_or_else(|| MAIN_LIMIT.to_owned());
    Some(Limit { id, name: limits.limit_name, at, windows })
}

/// Returns when the log was forked from another, or `None` if it is not a fork.
fn fork_time(log: &Log) -> Option<Timestamp> {
    let record = first_record(log).ok()?;
    if record.payload.forked_from_id.is_some() { record.timestamp } else { None }
}

/// Fails if the first line is complete and yet not a record, which means that the log is damaged.
fn first_record(log: &Log) -> io::Result<Record> {
    let mut first_line = Vec::new();
    log.open()?.take(MAX_FIRST_LINE_BYTES).read_until(b'\n', &mut first_line)?;
    if !first_line.ends_with(b"\n") {
        return Ok(Record::default());
    }
    serde_json::from_slice(&first_line)
        .map_err(|error| io::Error::other(format!("it is not a Codex log: {error}")))
}

#[cfg(test)]
mod tests {
    use base::file::FileStamp;
    use serde_json::{Value, json};

    use super::*;

    const NOON: i64 = 1_798_891_200;

    fn record(second: u32, rate_limits: Value) -> String {
        let timestamp = format!("2027-01-02T12:00:{second:02}.000Z");
        json!({"timestamp": timestamp, "type": "event_msg",
               "payload": {"type": "token_count", "info": null, "rate_limits": rate_limits}})
        .to_string()
    }

    fn main_limit(second: u32, used: u32) -> String {
        record(
            second,
            json!({"limit_id": "codex", "primary": {"used_percent": used, "window_minutes": 300}}),
        )
    }

    fn read(name: &str, bytes: &[u8]) -> io::Result<Vec<Limit>> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(name);
        std::fs::write(&path, bytes)?;
        latest_limits(&Log { stamp: FileStamp::of(&path).unwrap(), path }, 0)
    }

    /// Each window as `(percent, minutes, seconds from noon to the reset)`.
    fn windows(lines: &[String]) -> Vec<(f64, Option<u32>, Option<i64>)> {
        let limits = read("rollout.jsonl", lines.join("\r\n").as_bytes()).unwrap();
        let windows = limits.iter().flat_map(|limit| &limit.windows);
        windows
            .map(|w| (w.used_percent, w.minutes, w.resets_at.map(|at| at.as_second() - NOON)))
            .collect()
    }

    #[test]
    fn reads_all_three_formats() {
        let current = json!({
            "primary": {"used_percent": 7.5, "window_minutes": 10_080, "resets_at": NOON + 99},
            "secondary": null,
        });
        assert_eq!(windows(&[record(0, current)]), [(7.5, Some(10_080), Some(99))]);

        let older = json!({
            "secondary": {"used_percent": 8, "window_minutes": 299, "resets_in_seconds": 60},
        });
        assert_eq!(windows(&[record(5, older)]), [(8.0, Some(299), Some(65))]);

        let oldest = json!({"primary_used_percent": 1, "primary_window_minutes": 10_080,
                            "secondary_used_percent": 2, "secondary_window_minutes": 300});
        assert_eq!(
            windows(&[record(0, oldest)]),
            [(2.0, Some(300), None), (1.0, Some(10_080), None)]
        );
    }

    #[test]
    fn nothing_after_the_last_real_reading_hides_it() {
        let quotation = json!({"type": "message", "output": main_limit(4, 98)});
        let lines = [
            main_limit(0, 10),
            main_limit(1, 20),
            record(2, json!({"limit_id": "premium", "primary": null, "secondary": null})),
            record(3, Value::Null),
            json!({"type": "response_item", "payload": quotation}).to_string(),
            json!({"payload": {"output": "x".repeat(3_000_000)}}).to_string(),
            main_limit(5, 99)[..120].to_owned(),
        ];
        assert_eq!(windows(&lines), [(20.0, Some(300), None)]);
    }

    #[test]
    fn another_limit_is_kept_beside_the_main_one() {
        let spark = record(1, json!({"limit_id": "spark", "primary": {"used_percent": 3}}));
        assert_eq!(
            windows(&[spark, main_limit(2, 10)]),
            [(10.0, Some(300), None), (3.0, None, None)]
        );
    }

    #[test]
    fn a_forks_replay_is_not_a_new_reading() {
        let meta = json!({
            "timestamp": "2027-01-02T12:00:00Z",
            "type": "session_meta",
            "payload": {"forked_from_id": "p"},
        });
        assert_eq!(windows(&[meta.to_string(), main_limit(0, 10)]), []);
        assert_eq!(
            windows(&[meta.to_string(), main_limit(0, 10), main_limit(9, 30)]),
            [(30.0, Some(300), None)]
        );
    }

    #[test]
    fn reads_a_compressed_log_and_reports_a_damaged_one() {
        let text = [main_limit(0, 10), main_limit(1, 20)].join("\n");
        let packed = ruzstd::encoding::compress_to_vec(
            text.as_bytes(),
            ruzstd::encoding::CompressionLevel::Fastest,
        );
        assert_eq!(read("rollout.jsonl.zst", &packed).unwrap()[0].windows[0].used_percent, 20.0);
        assert!(read("rollout.jsonl.zst", b"not zstd").is_err());
        assert!(read("rollout.jsonl", b"garbage\n").is_err());
    }
}
