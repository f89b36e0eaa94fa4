//! Requests in a Claude Code transcript: `message.usage` of the top-level assistant lines.

use std::io::{BufReader, Read};
use std::path::{self, Path};

use base::skim::{Raw, Skim};
use base::{file, projects};
use serde::Deserialize;

use super::{Flags, Id, Line, Request, Scan, Tokens, Usage, key_of, milliseconds, model_named};
use crate::{Log, TitlePlace};

/// The model of a reply that Claude Code wrote itself, with no request behind it.
const SYNTHETIC: Raw = Raw(b"<synthetic>");
const USUAL_META_BYTES: usize = 512;
const MAX_META_BYTES: u64 = 1 << 20;
/// An id of Anthropic's is `msg_` and at least this many bytes more.
const MIN_RANDOM_ID_BYTES: usize = 20;

pub struct Reader<'a> {
    scan: &'a mut Scan,
    log: &'a Log,
    /// The name of the folder that the transcript is filed under, which encodes the project's path.
    project_folder: &'a str,
    is_owner_known: bool,
    /// Whether this reading goes on from another, which may have had the first lines of a reply.
    is_continued: bool,
    turn: Turn,
}

/// How far the conversation has got since the last reply's line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    /// More lines of the same reply may follow, even after a tool's result.
    Running,
    Ended,
    /// A prompt has come since the turn ended, so the next line is another reply's.
    Prompted,
}

#[derive(Default)]
struct Record<'a> {
    kind: Raw<'a>,
    is_sidechain: Option<bool>,
    timestamp: Raw<'a>,
    cwd: Raw<'a>,
    session: Raw<'a>,
    message_id: Raw<'a>,
    request_id: Raw<'a>,
    line_id: Raw<'a>,
    model: Raw<'a>,
    stop_reason: Raw<'a>,
    usage: Pass<'a>,
    /// The input of the reply's last pass, or 0 if the passes are not listed.
    last_context: u32,
    advisors: Vec<Pass<'a>>,
}

/// A `usage` object, or one of its `iterations`.
#[derive(Default)]
struct Pass<'a> {
    kind: Raw<'a>,
    model: Raw<'a>,
    tokens: Tokens,
    /// The tokens that were cached for either lifetime.
    cache_write: u32,
    web_searches: u32,
    flags: Flags,
}

impl<'a> Reader<'a> {
    pub fn new(scan: &'a mut Scan, folder: &Path, log: &'a Log) -> Self {
        // Going through a `Path`'s components is slow enough to show with many small logs.
        let path = log.path.as_os_str().as_encoded_bytes();
        let relative_path =
            path.strip_prefix(folder.as_os_str().as_encoded_bytes()).unwrap_or(path);
        let mut names = relative_path
            .split(|&byte| path::is_separator(byte.into()))
            .filter(|name| !name.is_empty())
            .filter_map(|name| str::from_utf8(name).ok());
        let project_folder = names.next().unwrap_or_default();
        let second_name = names.next().unwrap_or(project_folder);
        let file_name = names.next_back().unwrap_or(second_name);
        let session = second_name.trim_end_matches(".jsonl");
        // Older versions kept a subagent's file beside its session's.
        if !session.starts_with("agent-") {
            scan.owner.session = session.to_owned();
        }
        if file_name.starts_with("agent-") && scan.owner.subagent.is_empty() {
            scan.owner.subagent = subagent_type(&log.path).unwrap_or_default();
        }
        let is_owner_known = is_filed_under(&scan.owner.project, project_folder);
        let is_continued = scan.bookmark.position > 0;
        Self { scan, log, project_folder, is_owner_known, is_continued, turn: Turn::Running }
    }

    pub fn line(&mut self, line: &[u8], offset: u64) -> Line {
        let mut record = Record::default();
        let mut skim = Skim::new(line);
        if skim.peek() != Some(b'{') {
            return Line::Broken;
        }
        // The rest of a reply's line matters while the owner is unknown, or if it may be torn.
        let may_stop_early = self.is_owner_known && line.ends_with(b"}");
        let mut has_enough = false;
        let skimmed = skim.object(|key, value| {
            record.field(key, value)?;
            has_enough = match record.kind.0 {
                b"" => false,
                b"assistant" => may_stop_early && record.is_countable(),
                _ => true,
            };
            // `None` stops the skim, as a syntax error would.
            if has_enough { None } else { Some(()) }
        });
        if skimmed.is_none() && !has_enough {
            return Line::Broken;
        }
        match record.kind.0 {
            b"assistant" if record.model != SYNTHETIC => self.count(&record),
            b"user" if self.turn == Turn::Ended => self.turn = Turn::Prompted,
            kind => {
                let title = &mut self.scan.bookmark.title;
                *title = TitlePlace::of_line(kind, offset).max(*title);
            }
        }
        Line::Understood
    }

    fn count(&mut self, record: &Record) {
        let Some(id) = record.id() else { return };
        if !self.is_owner_known {
            self.learn_owner(record);
        }
        let at_ms = milliseconds(record.timestamp, self.log);
        let flags = record.usage.flags.with(Flags::SUBAGENT, record.is_sidechain == Some(true));
        let own = Usage {
            at_ms,
            tokens: record.usage.tokens,
            context: record.context(),
            web_searches: record.usage.web_searches,
            flags: flags.with(Flags::COMPLETE, !record.stop_reason.is_empty()),
        };
        self.add(key_of(id.0, 0), record.trust(), record.model, own);
        self.turn = if record.stop_reason.0 == b"end_turn" { Turn::Ended } else { Turn::Running };
        for (advisor, number) in record.advisors.iter().zip(1..) {
            let flags = Flags(flags.without(Flags::FAST).0 | Flags::ADVISOR | Flags::COMPLETE);
            let usage = Usage {
                at_ms,
                tokens: advisor.tokens,
                context: advisor.tokens.input_side(),
                web_searches: 0,
                flags,
            };
            self.add(key_of(id.0, number), Id::Unique, advisor.model, usage);
        }
    }

    fn add(&mut self, key: i64, id: Id, model: Raw, usage: Usage) {
        if usage.tokens == Tokens::default() {
            return;
        }
        let requests = &mut self.scan.requests;
        let model = model_named(model, requests);
        let mut request = Request { key, model, usage, figures: None, id };
        let may_last_be_split = self.is_continued && requests.len() == 1;
        if let Some(last) = requests.last_mut()
            && last.key == key
        {
            // A reply is logged as a run of lines, one for each block of its content.
            let is_after_prompt = id != Id::Unique && self.turn == Turn::Prompted;
            let has_other_time = usage.at_ms != last.usage.at_ms;
            if request.is_copy_of(&last.usage) && !(is_after_prompt && has_other_time) {
                if last.usage.rank() < usage.rank() {
                    last.usage = usage;
                }
                return;
            }
            request.id = Id::Reused;
            if !may_last_be_split {
                last.id = Id::Reused;
            }
        }
        requests.push(request);
    }

    /// A line's `cwd` follows the model's `cd`, so the project is whichever of its ancestors the
    /// transcript is filed under. Until a line shows that, the first `cwd` stands in for it.
    fn learn_owner(&mut self, record: &Record) {
        let owner = &mut self.scan.owner;
        if owner.session.is_empty() {
            owner.session = record.session.decode();
        }
        let cwd = record.cwd.decode();
        // A log from Windows may be read on another system.
        let ends = cwd.rmatch_indices(['/', '\\']).map(|(separator, _)| separator.max(1));
        let mut ancestors = std::iter::once(cwd.len()).chain(ends).map(|end| &cwd[..end]);
        if let Some(project) = ancestors.find(|folder| is_filed_under(folder, self.project_folder))
        {
            owner.project = project.to_owned();
            self.is_owner_known = true;
        } else if owner.project.is_empty() {
            owner.project = cwd;
        }
    }
}

impl<'a> Record<'a> {
    /// Returns the id that names the request, which is the best one that the line has.
    fn id(&self) -> Option<Raw<'a>> {
        [self.message_id, self.request_id, self.line_id].into_iter().find(|id| !id.is_empty())
    }

    fn trust(&self) -> Id {
        let random_part = self.message_id.0.strip_prefix(b"msg_").unwrap_or_default();
        let is_anthropics = random_part.len() >= MIN_RANDOM_ID_BYTES && !self.request_id.is_empty();
        if is_anthropics || !self.advisors.is_empty() { Id::Unique } else { Id::Doubtful }
    }

    fn context(&self) -> u32 {
        if self.last_context > 0 { self.last_context } else { self.usage.tokens.input_side() }
    }

    fn is_countable(&self) -> bool {
        self.is_sidechain.is_some() && !self.timestamp.is_empty() && !self.message_id.is_empty()
    }

    fn field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"type" => self.kind = value.text()?,
            b"isSidechain" => self.is_sidechain = Some(value.value()? == b"true"),
            b"timestamp" => self.timestamp = value.text()?,
            b"cwd" => self.cwd = value.text()?,
            b"sessionId" => self.session = value.text()?,
            b"requestId" => self.request_id = value.text()?,
            b"uuid" => self.line_id = value.text()?,
            b"message" => value.object(|key, value| self.message_field(key, value))?,
            _ => value.skip()?,
        }
        Some(())
    }

    fn message_field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"id" => self.message_id = value.text()?,
            b"model" => self.model = value.text()?,
            b"stop_reason" => self.stop_reason = value.text()?,
            b"usage" => {
                value.object(|key, value| match key {
                    b"iterations" => value.array(|item| self.iteration(item)),
                    _ => self.usage.field(key, value),
                })?;
                self.usage.split_cache_write();
            }
            _ => value.skip()?,
        }
        Some(())
    }

    /// Only an advisor's tokens are missing from the top level.
    fn iteration(&mut self, item: &mut Skim<'a>) -> Option<()> {
        let mut pass = Pass::default();
        item.object(|key, value| pass.field(key, value))?;
        pass.split_cache_write();
        match pass.kind.0 {
            b"advisor_message" => self.advisors.push(pass),
            b"message" => self.last_context = pass.tokens.input_side(),
            _ => {}
        }
        Some(())
    }
}

impl<'a> Pass<'a> {
    fn field(&mut self, key: &[u8], value: &mut Skim<'a>) -> Option<()> {
        match key {
            b"input_tokens" => self.tokens.input = value.count()?,
            b"output_tokens" => self.tokens.output = value.count()?,
            b"cache_read_input_tokens" => self.tokens.cache_read = value.count()?,
            b"cache_creation_input_tokens" => self.cache_write = value.count()?,
            b"cache_creation" => {
                self.tokens.cache_write_1h = count_in(value, b"ephemeral_1h_input_tokens")?
            }
            b"server_tool_use" => self.web_searches = count_in(value, b"web_search_requests")?,
            b"speed" => self.flags = self.flags.with(Flags::FAST, value.text()?.0 == b"fast"),
            b"inference_geo" => {
                self.flags = self.flags.with(Flags::US_ONLY, value.text()?.0 == b"us")
            }
            b"type" => self.kind = value.text()?,
            b"model" => self.model = value.text()?,
            _ => value.skip()?,
        }
        Some(())
    }

    fn split_cache_write(&mut self) {
        self.tokens.cache_write_5m = self.cache_write.saturating_sub(self.tokens.cache_write_1h);
    }
}

/// Windows gives the letter of a drive in either case.
fn is_filed_under(project: &str, folder: &str) -> bool {
    projects::folder_name(project.as_ref()).eq_ignore_ascii_case(folder)
}

/// Reads an object for the one count of this name, which is 0 if it is missing.
fn count_in(object: &mut Skim, name: &[u8]) -> Option<u32> {
    let mut count = 0;
    object.object(|key, value| {
        if key != name {
            return value.skip();
        }
        count = value.count()?;
        Some(())
    })?;
    Some(count)
}

fn subagent_type(transcript: &Path) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Meta {
        agent_type: String,
    }
    let file = file::open_without_waiting(&transcript.with_extension("meta.json")).ok()?;
    let reader = BufReader::with_capacity(USUAL_META_BYTES, file.take(MAX_META_BYTES));
    // This stops at the end of the object, which spares asking whether the file has more.
    let mut json = serde_json::Deserializer::from_reader(reader);
    Some(Meta::deserialize(&mut json).ok()?.agent_type)
}
