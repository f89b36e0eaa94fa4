//! Requests in a Codex rollout.
//!
//! A newer log has a record with an id for each response, and then a `token_count` that says the
//! same. An older one has only the counts, which a fork replays under new timestamps.

use base::skim::{Raw, Skim};
use base::state::stable_hash;
use serde::{Deserialize, Serialize};

use super::{Flags, Line, Request, Scan, Tokens, Usage, key_of, milliseconds, model_named};
use crate::Log;

/// In place of a request's figures, this marks a thread whose own log has been read.
const SEEN: u64 = 0;
/// The variant of a key that is made from a response's id, and not from a thread's.
const RESPONSE: u64 = u64::MAX;

/// What the earlier lines of a log say about the later ones.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    id: String,
    model: String,
    total: Counts,
    /// How often the running total has started again, after which the same figures can recur.
    restarts: u64,
    /// Whether a record has already counted the next `token_count`.
    is_covered: bool,
    /// The threads whose requests this log may still be replaying, the nearest first.
    ancestors: Vec<String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Counts {
    /// All the input, including the cached and the written tokens.
    input: u64,
    cached: u64,
    written: u64,
    output: u64,
}

/// The payload of a `session_meta` line.
#[derive(Default, Deserialize)]
struct Meta {
    id: Option<String>,
    session_id: Option<String>,
    cwd: Option<String>,
    forked_from_id: Option<String>,
    parent_thread_id: Option<String>,
    agent_role: Option<String>,
    #[serde(default)]
    source: serde_json::Value,
}

#[derive(Default)]
struct Record<'a> {
    kind: Raw<'a>,
    event: Raw<'a>,
    timestamp: Raw<'a>,
    model: Raw<'a>,
    response_id: Raw<'a>,
    last: Counts,
    total: Counts,
}

pub struct Reader<'a> {
    scan: &'a mut Scan,
    log: &'a Log,
}

impl<'a> Reader<'a> {
    pub fn new(scan: &'a mut Scan, log: &'a Log) -> Self {
        if scan.owner.session.is_empty() {
            let name = log.path.file_name().unwrap_or_default().to_string_lossy();
            scan.owner.session = name.split('.').next().unwrap_or_default().to_owned();
        }
        Self { scan, log }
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
            (b"session_meta", _) => self.meta(line),
            (b"turn_context", _) if !record.model.is_empty() => {
                thread.model = record.model.decode()
            }
            (b"token_usage_record", _) if !record.response_id.is_empty() => {
                thread.is_covered = true;
                self.add(&record, key_of(record.response_id.0, RESPONSE), None);
            }
            (b"event_msg", b"token_count") if thread.is_new_count(&record) => {
                self.token_count(&record);
            }
            _ => {}
        }
        Line::Understood
    }

    fn token_count(&mut self, record: &Record) {
        let thread = self.scan.bookmark.codex.get_or_insert_default();
        if record.total.input < thread.total.input {
            thread.restarts += 1;
        }
        thread.total = record.total;

        let figures = record.figures();
        let id = if thread.id.is_empty() { &self.scan.owner.session } else { &thread.id };
        self.scan.marks.push(key_of(id.as_bytes(), figures));
        if thread.is_covered {
            thread.is_covered = false;
            return;
        }
        let key = key_of(id.as_bytes(), figures.wrapping_add(thread.restarts));
        self.add(record, key, Some(figures));
    }

    /// The first `session_meta` names the log's own thread. Any later one was copied from an
    /// ancestor.
    fn meta(&mut self, line: &[u8]) {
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
        owner.project = meta.cwd.unwrap_or_default();
    }

    fn add(&mut self, record: &Record, key: i64, figures: Option<u64>) {
        let Scan { requests, bookmark, owner, .. } = &mut *self.scan;
        let usage = Usage {
            at_ms: milliseconds(record.timestamp, self.log),
            tokens: record.last.tokens(),
            context: narrow(record.last.input),
            web_searches: 0,
            flags: Flags(Flags::COMPLETE).with(Flags::SUBAGENT, !owner.subagent.is_empty()),
        };
        let name = match &bookmark.codex {
            Some(thread) if record.model.is_empty() => Raw(thread.model.as_bytes()),
            _ => record.model,
        };
        let model = model_named(name, requests);
        requests.push(Request { key, model, usage, figures });
    }
}

impl Thread {
    /// A count may be logged twice, and an overflowing context writes one that has only a total.
    fn is_new_count(&self, record: &Record) -> bool {
        record.total != self.total && record.last != Counts::default()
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

impl Meta {
    fn parse(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct MetaLine {
            payload: Meta,
        }
        let line: MetaLine = serde_json::from_str(&base::text::decode(line)).ok()?;
        Some(line.payload)
    }

    /// Returns the thread that started this one as a subagent.
    fn parent(&self) -> Option<&str> {
        self.parent_thread_id.as_deref().or_else(|| self.spawn_field("parent_thread_id"))
    }

    /// Returns `None` when the thread is not a subagent's.
    fn subagent_role(&self) -> Option<&str> {
        let subagent = &self.source["subagent"];
        if self.parent().is_none() && subagent.is_null() {
            return None;
        }
        let role = self.agent_role.as_deref().or_else(|| self.spawn_field("agent_role"));
        Some(role.or(subagent.as_str()).unwrap_or("default"))
    }

    /// Returns the session that the thread `id` counts towards.
    fn root_session<'a>(&'a self, id: &'a str) -> &'a str {
        let Some(parent) = self.parent() else { return id };
        match &self.session_id {
            Some(root) if root != id => root,
            _ => parent,
        }
    }

    fn spawn_field(&self, name: &str) -> Option<&str> {
        self.source["subagent"]["thread_spawn"][name].as_str()
    }
}

impl Scan {
    /// Drops the requests that a Codex fork opens with, as far as an ancestor's marks show them.
    ///
    /// If the parent's log was never seen, the fork's copy counts in its place. Then this returns
    /// more marks to keep, so that the parent's other forks do not count those requests again.
    pub fn drop_replayed<E>(
        &mut self,
        mut is_marked: impl FnMut(i64) -> Result<bool, E>,
    ) -> Result<Vec<i64>, E> {
        let Some(thread) = self.bookmark.codex.as_mut() else { return Ok(Vec::new()) };
        let Some(parent) = thread.ancestors.first().cloned() else { return Ok(Vec::new()) };
        for request in std::mem::take(&mut self.requests) {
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
        if !is_marked(key_of(parent.as_bytes(), SEEN))? {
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

impl<'a> Record<'a> {
    /// Hashes the counts, which are all that identifies a request in an older log.
    fn figures(&self) -> u64 {
        let Self { total, last, .. } = self;
        let numbers =
            [total.input, total.cached, total.output, last.input, last.cached, last.output];
        stable_hash(numbers.map(u64::to_le_bytes).as_flattened())
    }

    /// Returns `None`, which stops the skim, once the line is known to be of no interest.
    fn continue_if_relevant(&self) -> Option<()> {
        if self.is_irrelevant() { None } else { Some(()) }
    }

    fn is_irrelevant(&self) -> bool {
        match self.kind.0 {
            b"" | b"session_meta" | b"turn_context" | b"token_usage_record" => false,
            b"event_msg" => !matches!(self.event.0, b"" | b"token_count"),
            _ => true,
        }
    }

    fn field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"type" => self.kind = value.text()?,
            b"timestamp" => self.timestamp = value.text()?,
            b"payload" => value.object(|key, value| self.payload_field(key, value))?,
            _ => value.skip()?,
        }
        self.continue_if_relevant()
    }

    fn payload_field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"type" => self.event = value.text()?,
            b"model" => self.model = value.text()?,
            b"response_id" => self.response_id = value.text()?,
            b"usage" => self.last = Counts::read(value)?,
            b"info" => value.object(|key, value| self.info_field(key, value))?,
            _ => value.skip()?,
        }
        self.continue_if_relevant()
    }

    fn info_field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"last_token_usage" => self.last = Counts::read(value)?,
            b"total_token_usage" => self.total = Counts::read(value)?,
            _ => value.skip()?,
        }
        Some(())
    }
}

impl Counts {
    fn read(object: &mut Skim) -> Option<Self> {
        let mut counts = Self::default();
        object.object(|key, value| {
            let count = match key {
                b"input_tokens" => &mut counts.input,
                b"cached_input_tokens" => &mut counts.cached,
                b"cache_write_input_tokens" => &mut counts.written,
                b"output_tokens" => &mut counts.output,
                _ => return value.skip(),
            };
            *count = value.total()?;
            Some(())
        })?;
        Some(counts)
    }

    fn tokens(&self) -> Tokens {
        let cache_read = narrow(self.cached);
        let cache_write_5m = narrow(self.written);
        Tokens {
            input: narrow(self.input).saturating_sub(cache_read).saturating_sub(cache_write_5m),
            output: narrow(self.output),
            cache_read,
            cache_write_5m,
            cache_write_1h: 0,
        }
    }
}

/// A count that is absurdly large for one request is taken as 0.
fn narrow(count: u64) -> u32 {
    count.try_into().unwrap_or(0)
}
