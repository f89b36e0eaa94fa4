//! How many tokens a Claude Code conversation holds now.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::{fmt, fs};

use base::json::or_default;
use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::backwards::Backwards;
use crate::estimate::Estimate;

const MAX_SEARCH_BYTES: u64 = 256 << 20;

/// The size of a conversation's context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct LiveContext {
    /// The size in tokens.
    pub tokens: u64,
    /// Where the figure comes from.
    #[serde(rename = "source")]
    pub basis: Basis,
}

/// The source of a [`LiveContext`], from the most exact to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The API's count for the last reply.
    Usage,
    /// Claude Code's figure for what a compaction left.
    Compaction,
    /// The length of the conversation's text.
    Estimate,
}

/// Measures the transcript from byte `start` on. Returns `None` when no line there looks like a
/// transcript's.
pub fn live_context(path: &Path, start: u64) -> io::Result<Option<LiveContext>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = File::open(path)?;
    let end = metadata.len();
    // A transcript that is shorter than it was has been replaced.
    let start = if start > end { 0 } else { start };
    let floor = start.max(end.saturating_sub(MAX_SEARCH_BYTES));
    let mut lines = Backwards::new(&file, floor..end);
    let mut is_transcript = false;
    let mut has_reply = false;
    let mut left_by_compaction = None;
    // These are read only if no usage is found, because one can hold many megabytes.
    let mut unmeasured = Vec::new();

    while let Some(line) = lines.previous()? {
        let long_line;
        let mut bytes = line.head;
        let mut header = Header::of(bytes);
        if !line.is_whole() && header.needs_whole_line() {
            long_line = read(&file, &line.range)?;
            bytes = &long_line;
            header = Header::of(bytes);
        }
        let Some(kind) = header.kind else { continue };
        is_transcript = true;
        if header.is_sidechain == Some(true) {
            continue;
        }
        match Evidence::of(kind, bytes) {
            Evidence::Usage(tokens) => {
                return Ok(Some(LiveContext { tokens, basis: Basis::Usage }));
            }
            Evidence::Conversation => {
                has_reply |= matches!(kind, Kind::Assistant);
                unmeasured.push(line.range);
            }
            Evidence::Compaction(tokens) => {
                left_by_compaction = tokens;
                break;
            }
            Evidence::Irrelevant => {}
        }
    }
    if !is_transcript {
        return Ok(None);
    }
    if !has_reply && let Some(tokens) = left_by_compaction {
        return Ok(Some(LiveContext { tokens, basis: Basis::Compaction }));
    }
    let mut estimate = Estimate::default();
    for range in &unmeasured {
        estimate.add_line(&read(&file, range)?);
    }
    let tokens = estimate.tokens().saturating_add(left_by_compaction.unwrap_or(0));
    Ok(Some(LiveContext { tokens, basis: Basis::Estimate }))
}

/// What one line says about the size of the context.
enum Evidence {
    /// The line states the size.
    Usage(u64),
    /// The line is part of the context, and counts towards an estimate.
    Conversation,
    /// The context starts after this line, which may say how much the compaction left.
    Compaction(Option<u64>),
    Irrelevant,
}

impl Evidence {
    fn of(kind: Kind, line: &[u8]) -> Self {
        match kind {
            Kind::User => Self::Conversation,
            Kind::Assistant => Self::of_reply(line),
            Kind::System => Self::of_system_line(line),
            Kind::Bookkeeping => Self::Irrelevant,
        }
    }

    fn of_reply(line: &[u8]) -> Self {
        let Some(record) = Record::of_main_conversation(line) else { return Self::Irrelevant };
        match record.message.usage.context_tokens() {
            0 => Self::Conversation,
            tokens => Self::Usage(tokens),
        }
    }

    fn of_system_line(line: &[u8]) -> Self {
        let Some(record) = Record::of_main_conversation(line) else { return Self::Irrelevant };
        if record.subtype != "compact_boundary" {
            return Self::Irrelevant;
        }
        Self::Compaction(record.compact_metadata.post_tokens.filter(|&tokens| tokens > 0))
    }
}

pub(crate) fn read(mut file: &File, range: &Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    User,
    Assistant,
    System,
    #[serde(other)]
    Bookkeeping,
}

/// A line's own `type`, found without reading on into a tool result of many megabytes.
#[derive(Default)]
struct Header {
    kind: Option<Kind>,
    is_sidechain: Option<bool>,
}

impl Header {
    fn of(line: &[u8]) -> Self {
        let mut header = Self::default();
        // The visitor stops early, which the parser can only report as an error.
        let _ =
            serde_json::Deserializer::from_slice(without_bom(line)).deserialize_map(&mut header);
        header
    }

    /// Returns whether the rest of the line could change what it counts for.
    fn needs_whole_line(&self) -> bool {
        match self.kind {
            Some(Kind::Bookkeeping) => false,
            Some(Kind::User) => self.is_sidechain.is_none(),
            Some(Kind::Assistant | Kind::System) | None => true,
        }
    }

    /// Only a user's line needs `isSidechain` here, because it is never parsed as a [`Record`].
    fn is_complete(&self) -> bool {
        match self.kind {
            None => false,
            Some(Kind::User) => self.is_sidechain.is_some(),
            Some(_) => true,
        }
    }
}

impl<'de> Visitor<'de> for &mut Header {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a transcript line")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<&str>()? {
            match key {
                "type" => self.kind = fields.next_value()?,
                "isSidechain" => self.is_sidechain = fields.next_value()?,
                _ => {
                    fields.next_value::<IgnoredAny>()?;
                }
            }
            if self.is_complete() {
                return Err(A::Error::custom(""));
            }
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    #[serde(deserialize_with = "or_default")]
    is_sidechain: bool,
    #[serde(deserialize_with = "or_default")]
    subtype: String,
    #[serde(deserialize_with = "or_default")]
    compact_metadata: CompactMetadata,
    #[serde(deserialize_with = "or_default")]
    message: Message,
}

impl Record {
    /// Returns `None` for a subagent's line, and for one that does not parse.
    fn of_main_conversation(line: &[u8]) -> Option<Self> {
        let record: Self = serde_json::from_slice(without_bom(line)).ok()?;
        if record.is_sidechain { None } else { Some(record) }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CompactMetadata {
    post_tokens: Option<u64>,
}

#[derive(Default, Deserialize)]
struct Message {
    usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    #[serde(rename = "type")]
    kind: Option<String>,
    input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    #[serde(deserialize_with = "or_default")]
    iterations: Vec<Usage>,
}

impl Usage {
    /// The top level adds up every pass of a reply. Only the last pass is the context.
    fn context_tokens(&self) -> u64 {
        for pass in self.iterations.iter().rev() {
            let tokens = pass.input_side();
            if pass.kind.as_deref() == Some("message") && tokens > 0 {
                return tokens;
            }
        }
        self.input_side()
    }

    fn input_side(&self) -> u64 {
        [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens]
            .into_iter()
            .flatten()
            .map(u64::from)
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn reply(tokens: u64) -> Value {
        let usage = json!({
            "input_tokens": tokens / 2,
            "cache_creation_input_tokens": null,
            "cache_read_input_tokens": tokens / 2,
        });
        let message = json!({"content": [], "usage": usage});
        json!({"isSidechain": false, "message": message, "type": "assistant"})
    }

    fn with(mut line: Value, pointer: &str, value: Value) -> Value {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        line.pointer_mut(parent).unwrap()[key] = value;
        line
    }

    fn boundary(post_tokens: Option<u64>) -> Value {
        let metadata = json!({"postTokens": post_tokens});
        json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": metadata})
    }

    fn measure_text(text: &str) -> Option<(u64, Basis)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        live_context(file.path(), 0).unwrap().map(|found| (found.tokens, found.basis))
    }

    fn measure(lines: &[Value]) -> Option<(u64, Basis)> {
        measure_text(&text_of(lines))
    }

    fn text_of(lines: &[Value]) -> String {
        lines.iter().map(|line| format!("{line}\n")).collect()
    }

    /// Lines that may follow the last reply, none of which is a measure of the context.
    fn distractions() -> Vec<Value> {
        let large = "x".repeat(200_000);
        vec![
            reply(0),
            with(reply(999), "/isSidechain", json!(true)),
            json!({"type": "assistant", "message": reply(998)["message"], "isSidechain": true}),
            json!({
                "type": "user",
                "message": {"content": reply(997).to_string()},
                "toolUseResult": reply(996)["message"],
            }),
            json!({
                "message": {"content": large},
                "toolUseResult": boundary(Some(5)),
                "type": "user",
            }),
            json!({"type": "progress", "data": {"message": reply(995)}}),
            json!({"type": "api-request-blob", "message": reply(994)["message"]}),
            json!({"attachment": {"type": "assistant", "text": large}, "type": "attachment"}),
            json!({"type": "system", "subtype": "informational"}),
            json!([1, 2]),
        ]
    }

    #[test]
    fn the_last_pass_of_a_reply_is_its_context() {
        let passes = json!([
            {"type": "message", "input_tokens": 50},
            {"type": "message", "input_tokens": 60},
            {"type": "advisor_message", "input_tokens": 7},
        ]);
        for (iterations, tokens) in [(passes, 60), (json!([]), 110), (Value::Null, 110)] {
            assert_eq!(
                measure(&[with(reply(110), "/message/usage/iterations", iterations)]),
                Some((tokens, Basis::Usage))
            );
        }
    }

    #[test]
    fn a_compaction_voids_earlier_usage_until_the_next_reply() {
        assert_eq!(
            measure(&[reply(90_000), boundary(Some(3_136))]),
            Some((3_136, Basis::Compaction))
        );
        assert_eq!(
            measure(&[reply(90_000), boundary(Some(3_136)), reply(20_000)]),
            Some((20_000, Basis::Usage))
        );
    }

    #[test]
    fn with_neither_figure_only_the_conversation_after_the_boundary_counts() {
        let said = json!({"type": "user", "message": {"content": "x".repeat(39_960)}});
        let bookkeeping = json!({"type": "api-request-shape", "tools": "x".repeat(500_000)});
        let lines = [
            said.clone(),
            reply(90_000),
            boundary(None),
            said.clone(),
            bookkeeping,
            with(said, "/isSidechain", json!(true)),
        ];
        assert_eq!(measure(&lines), Some((9_990, Basis::Estimate)));
    }

    #[test]
    fn replies_without_usage_add_to_what_a_compaction_left() {
        let text = json!([{"type": "text", "text": "word ".repeat(8_000)}]);
        let lines = [boundary(Some(3_000)), with(reply(0), "/message/content", text)];
        assert_eq!(measure(&lines), Some((13_000, Basis::Estimate)));
    }

    #[test]
    fn a_reply_of_many_megabytes_is_read() {
        let long = with(reply(80_000), "/message/content", json!(["é".repeat(3_000_000)]));
        assert_eq!(measure(&[reply(10), long]), Some((80_000, Basis::Usage)));
    }

    #[test]
    fn a_bom_crlf_and_spacing_change_nothing() {
        let spaced = reply(80_000).to_string().replace(':', ": ").replace(',', ", ");
        assert_eq!(
            measure_text(&format!("\u{feff}{spaced}\r\n\r\n")),
            Some((80_000, Basis::Usage))
        );
    }

    #[test]
    fn other_files_have_no_measure() {
        assert_eq!([measure_text(""), measure_text(&"not json\n".repeat(500_000))], [None, None]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            cases: 64,
            ..Default::default()
        })]

        #[test]
        fn nothing_after_the_last_reply_changes_the_measure(
            after in prop::collection::vec(prop::sample::select(distractions()), 0..6),
            torn_at in 0..150usize,
        ) {
            let message = &reply(70)["message"];
            let torn = json!({"type": "assistant", "message": message, "uuid": "x".repeat(40)});
            let mut text = text_of(&[reply(10), reply(80_000)]);
            text += &text_of(&after);
            text += &torn.to_string()[..torn_at];
            prop_assert_eq!(measure_text(&text), Some((80_000, Basis::Usage)));
        }
    }
}
