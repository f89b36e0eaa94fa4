//! Requests in a Codex rollout.
//!
//! A newer log has a record with an id for each response, and then a `token_count` that says the
//! same. An older one has only the counts, which a fork replays under new timestamps.

mod meta;
mod record;

use std::collections::HashSet;
use std::sync::Arc;

use base::skim::{Raw, Skim};
use serde::{Deserialize, Serialize};

use self::meta::Meta;
use self::record::{Counts, Record, narrow};
use super::{
    Flags, Id, Line, Request, Scan, UNKNOWN_MODEL, Usage, key_of, milliseconds, model_named,
};
use crate::Log;

/// In place of a request's figures, this marks a thread whose own log has been read.
const SEEN: u64 = 0;
/// The variant of a key that is made from a response's id, and not from a thread's.
const RESPONSE: u64 = u64::MAX;
/// A fork writes what it replays all at once, and no model answers as quickly as this.
const MAX_REPLAY_GAP_MS: i64 = 500;

/// What the earlier lines of a log say about the later ones.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    id: String,
    model: String,
    /// The service tier, such as `priority`.
    tier: String,
    total: Counts,
    /// How often the running total has started again, after which the same figures can recur.
    restarts: u64,
    /// Whether a record has already counted the next `token_count`.
    is_covered: bool,
    /// The threads whose requests this log may still be replaying, the nearest first.
    ancestors: Vec<String>,
    /// When the log was begun, or else when the last request that it replayed was written.
    replay_ms: Option<i64>,
}

pub struct Reader<'a> {
    scan: &'a mut Scan,
    log: &'a Log,
    /// The figures of the counts that this reading has passed.
    seen: HashSet<u64>,
    /// Whether a line came that cannot be judged, or applied, without all the lines before it.
    pub needs_earlier_lines: bool,
}

impl<'a> Reader<'a> {
    pub fn new(scan: &'a mut Scan, log: &'a Log) -> Self {
        if scan.owner.session.is_empty() {
            let name = log.path.file_name().unwrap_or_default().to_string_lossy();
            scan.owner.session = name.split('.').next().unwrap_or_default().to_owned();
        }
        Self { scan, log, seen: HashSet::new(), needs_earlier_lines: false }
    }

    pub fn line(&mut self, line: &[u8]) -> Line {
        let mut record = Record::default();
        let mut skim = Skim::new(line);
        let is_whole = skim.peek() == Some(b'{')
            && skim.object(|key, value| record.field(key, value)).is_some();
        if !is_whole {
            return if record.is_irrelevant() { Line::Understood } else { Line::Broken };
        }
        let thread = self.scan.bookmark.codex.get_or_insert_default();
        match (record.kind.0, record.event.0) {
            (b"session_meta", _) => self.meta(line, &record),
            (b"turn_context", _) | (b"event_msg", b"thread_settings_applied") => {
                self.apply_settings(&record);
            }
            (b"token_usage_record", _) if !record.response_id.is_empty() => {
                thread.is_covered = true;
                self.add(&record, record.last, key_of(record.response_id.0, RESPONSE), None);
            }
            (b"event_msg", b"token_count") => self.token_count(&record),
            _ => {}
        }
        Line::Understood
    }

    fn apply_settings(&mut self, record: &Record) {
        let thread = self.scan.bookmark.codex.get_or_insert_default();
        // Settings that are applied without a tier have the standard one.
        if record.tier.is_some() || record.kind.0 == b"event_msg" {
            thread.tier = record.tier.unwrap_or_default().decode();
        }
        if record.model.is_empty() {
            return;
        }
        // A resumed log has counts before it first names its model.
        if thread.model.is_empty() {
            self.needs_earlier_lines |= thread.total != Counts::default();
            let model = model_named(record.model, &[]);
            for request in &mut self.scan.requests {
                if &*request.model == UNKNOWN_MODEL {
                    request.model = Arc::clone(&model);
                }
            }
        }
        thread.model = record.model.decode();
    }

    fn token_count(&mut self, record: &Record) {
        let thread = self.scan.bookmark.codex.get_or_insert_default();
        let figures = record.figures();
        if record.total == Counts::default() {
            // An overflowing context wipes the running total, and the same figures may then recur.
            if record.has_total {
                self.seen.clear();
            }
            return;
        }
        if record.total == thread.total || !self.seen.insert(figures) {
            return;
        }
        let rise = record.total.since(thread.total);
        self.needs_earlier_lines |= rise != Some(record.last);
        let used = record.used_since(thread.total);
        if record.total.input < thread.total.input {
            thread.restarts += 1;
        }
        thread.total = record.total;

        let id = if thread.id.is_empty() { &self.scan.owner.session } else { &thread.id };
        self.scan.marks.push(key_of(id.as_bytes(), figures));
        if thread.is_covered {
            thread.is_covered = false;
            return;
        }
        let key = key_of(id.as_bytes(), figures.wrapping_add(thread.restarts));
        self.add(record, used, key, Some(figures));
    }

    /// The first `session_meta` names the log's own thread. Any later one was copied from an
    /// ancestor.
    fn meta(&mut self, line: &[u8], record: &Record) {
        let Some(mut meta) = Meta::parse(line) else { return };
        let thread = self.scan.bookmark.codex.get_or_insert_default();
        let id = meta.id.take().unwrap_or_default();
        if !thread.id.is_empty() {
            if id != thread.id && !thread.ancestors.contains(&id) {
                thread.ancestors.push(id);
            }
            return;
        }
        self.scan.marks.push(key_of(id.as_bytes(), SEEN));

        let owner = &mut self.scan.owner;
        if let Some(role) = meta.subagent_role() {
            owner.subagent = role.to_owned();
        }
        owner.session = meta.root_session(&id).to_owned();
        let ancestors = [meta.forked_from_id.as_deref(), meta.parent()];
        thread.ancestors = ancestors.into_iter().flatten().map(str::to_owned).collect();
        thread.id = id;
        if !record.timestamp.is_empty() {
            thread.replay_ms = Some(milliseconds(record.timestamp, self.log));
        }
        owner.project = meta.cwd.unwrap_or_default();
    }

    fn add(&mut self, record: &Record, used: Counts, key: i64, figures: Option<u64>) {
        let Scan { requests, bookmark, owner, .. } = &mut *self.scan;
        let thread = bookmark.codex.get_or_insert_default();
        let flags = Flags(Flags::COMPLETE)
            .with(Flags::SUBAGENT, !owner.subagent.is_empty())
            .with(Flags::FAST, thread.tier == "priority" || thread.tier == "fast")
            .with(Flags::ULTRAFAST, thread.tier == "ultrafast");
        let usage = Usage {
            at_ms: milliseconds(record.timestamp, self.log),
            tokens: used.tokens(),
            context: narrow(record.last.input),
            web_searches: 0,
            flags,
        };
        let name =
            if record.model.is_empty() { Raw(thread.model.as_bytes()) } else { record.model };
        let model = model_named(name, requests);
        requests.push(Request { key, model, usage, figures, id: Id::Unique });
    }
}

impl Thread {
    /// Whether a request is one more of those that were written as the log was begun.
    fn is_in_opening_burst(&mut self, request: &Request) -> bool {
        let Some(replay_ms) = self.replay_ms else { return false };
        let at_ms = request.usage.at_ms;
        let is_in_burst = at_ms <= replay_ms + MAX_REPLAY_GAP_MS;
        self.replay_ms = is_in_burst.then_some(replay_ms.max(at_ms));
        is_in_burst
    }

    /// Returns whether an ancestor made a request with these figures.
    fn is_replay<E>(
        &self,
        figures: u64,
        is_marked: &mut impl FnMut(i64) -> Result<bool, E>,
    ) -> Result<bool, E> {
        for ancestor in &self.ancestors {
            if is_marked(key_of(ancestor.as_bytes(), figures))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Scan {
    /// Drops the requests that a Codex fork opens with, as far as an ancestor's marks show them.
    ///
    /// If the parent's log was never seen, their times show them. Any that are left may still be
    /// the parent's, so this returns more marks to keep, and other forks do not count them again.
    pub fn drop_replayed<E>(
        &mut self,
        mut is_marked: impl FnMut(i64) -> Result<bool, E>,
    ) -> Result<Vec<i64>, E> {
        let Some(thread) = self.bookmark.codex.as_mut() else { return Ok(Vec::new()) };
        let Some(parent) = thread.ancestors.first().cloned() else { return Ok(Vec::new()) };
        let is_orphan = !is_marked(key_of(parent.as_bytes(), SEEN))?;
        for request in std::mem::take(&mut self.requests) {
            if is_orphan && thread.is_in_opening_burst(&request) {
                continue;
            }
            if let Some(figures) = request.figures {
                if thread.is_replay(figures, &mut is_marked)? {
                    continue;
                }
                // The replay ends at the first request that is the fork's own.
                thread.ancestors.clear();
            }
            self.requests.push(request);
        }
        let mut adopted = Vec::new();
        if is_orphan {
            for request in &mut self.requests {
                let Some(figures) = request.figures else { continue };
                // The request takes the key that the parent would give it, in case the parent's log
                // turns up after all.
                request.key ^= key_of(thread.id.as_bytes(), 0) ^ key_of(parent.as_bytes(), 0);
                adopted.push(key_of(parent.as_bytes(), figures));
            }
        }
        Ok(adopted)
    }
}
