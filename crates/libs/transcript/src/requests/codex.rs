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

/// What the earlier lines of a log say about the later ones.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    id: String,
    model: String,
    total: Counts,
    restarts: u64,
    /// A record has already counted the next `token_count`.
    is_covered: bool,
    /// Whose requests this log may still be replaying, nearest first.
    ancestors: Vec<String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Counts {
    /// With the cached and the written tokens.
    input: u64,
    cached: u64,
    written: u64,
    output: u64,
}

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
        let (mut record, mut skim) = (Record::default(), Skim::new(line));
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
                self.add(&record, key_of(record.response_id.0, u64::MAX), None);
            }
            // An overflowing context writes a count that has only a total.
            (b"event_msg", b"token_count")
                if record.total != thread.total && record.last != Counts::default() =>
            {
                thread.restarts += u64::from(record.total.input < thread.total.input);
                thread.total = record.total;
                let numbers = [record.total, record.last]
                    .map(|counts| [counts.input, counts.cached, counts.output]);
                let figures = stable_hash(
                    numbers.map(|three| three.map(u64::to_le_bytes)).as_flattened().as_flattened(),
                );
                let id = if thread.id.is_empty() { &self.scan.owner.session } else { &thread.id }
                    .as_bytes();
                self.scan.marks.push(key_of(id, figures));
                let key = key_of(id, figures.wrapping_add(thread.restarts));
                if !std::mem::take(&mut thread.is_covered) {
                    self.add(&record, key, Some(figures));
                }
            }
            _ => {}
        }
        Line::Understood
    }

    /// The first names the log's own thread. Any later one was copied from an ancestor.
    fn meta(&mut self, line: &[u8]) {
        #[derive(Deserialize)]
        struct Line {
            payload: Meta,
        }
        let Ok(Line { payload: meta }) = serde_json::from_str(&base::text::decode(line)) else {
            return;
        };
        let (thread, owner) =
            (self.scan.bookmark.codex.get_or_insert_default(), &mut self.scan.owner);
        let id = meta.id.unwrap_or_default();
        if !thread.id.is_empty() {
            thread
                .ancestors
                .extend((id != thread.id && !thread.ancestors.contains(&id)).then_some(id));
            return;
        }
        self.scan.marks.push(key_of(id.as_bytes(), SEEN));
        let subagent = &meta.source["subagent"];
        let spawned = |field: &str| subagent["thread_spawn"][field].as_str().map(str::to_owned);
        let parent = meta.parent_thread_id.or_else(|| spawned("parent_thread_id"));
        if parent.is_some() || !subagent.is_null() {
            let role = meta.agent_role.or_else(|| spawned("agent_role"));
            owner.subagent =
                role.unwrap_or_else(|| subagent.as_str().unwrap_or("default").to_owned());
        }
        let root = meta.session_id.filter(|root| parent.is_some() && *root != id);
        owner.session = root.or(parent.clone()).unwrap_or_else(|| id.clone());
        owner.project = meta.cwd.unwrap_or_default();
        (thread.id, thread.ancestors) =
            (id, meta.forked_from_id.into_iter().chain(parent).collect());
    }

    fn add(&mut self, record: &Record, key: i64, figures: Option<u64>) {
        let Scan { requests, bookmark, owner, .. } = &mut *self.scan;
        let Counts { input, cached, written, output } = record.last;
        let [input, cached, written, output] =
            [input, cached, written, output].map(|count| count.try_into().unwrap_or(0_u32));
        let uncached = input.saturating_sub(cached).saturating_sub(written);
        let usage = Usage {
            at_ms: milliseconds(record.timestamp, self.log),
            tokens: Tokens {
                input: uncached,
                output,
                cache_read: cached,
                cache_write_5m: written,
                cache_write_1h: 0,
            },
            context: input,
            web_searches: 0,
            flags: Flags(Flags::COMPLETE).with(Flags::SUBAGENT, !owner.subagent.is_empty()),
        };
        let turn_model =
            bookmark.codex.as_ref().map(|thread| Raw(thread.model.as_bytes())).unwrap_or_default();
        let model =
            model_named(if record.model.is_empty() { turn_model } else { record.model }, requests);
        requests.push(Request { key, model, usage, figures });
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
                let mut is_replay = false;
                for ancestor in &thread.ancestors {
                    is_replay |= is_marked(key_of(ancestor.as_bytes(), figures))?;
                }
                if is_replay {
                    continue;
                }
                thread.ancestors.clear();
            }
            self.requests.push(request);
        }
        let mut adopted = Vec::new();
        if !is_marked(key_of(parent.as_bytes(), SEEN))? {
            for request in &mut self.requests {
                let Some(figures) = request.figures else { continue };
                // Under the key that the parent would give it, in case that log turns up after all.
                request.key ^= key_of(thread.id.as_bytes(), 0) ^ key_of(parent.as_bytes(), 0);
                adopted.push(key_of(parent.as_bytes(), figures));
            }
        }
        Ok(adopted)
    }
}

impl<'a> Record<'a> {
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
        (!self.is_irrelevant()).then_some(())
    }

    fn payload_field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"type" => self.event = value.text()?,
            b"model" => self.model = value.text()?,
            b"response_id" => self.response_id = value.text()?,
            b"usage" => self.last = Counts::read(value)?,
            b"info" => value.object(|key, value| match key {
                b"last_token_usage" => Counts::read(value).map(|counts| self.last = counts),
                b"total_token_usage" => Counts::read(value).map(|counts| self.total = counts),
                _ => value.skip(),
            })?,
            _ => value.skip()?,
        }
        (!self.is_irrelevant()).then_some(())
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
            value.total().map(|found| *count = found)
        })?;
        Some(counts)
    }
}
