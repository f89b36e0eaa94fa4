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

/// Lines carry each tool result twice, and much else that is never sent.
const BYTES_PER_TOKEN: u64 = 20;
const SEARCH_LIMIT: u64 = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct LiveContext {
    pub tokens: u64,
    #[serde(rename = "source")]
    pub basis: Basis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The API's count for the last reply.
    Usage,
    /// Claude Code's figure for what a compaction left.
    Compaction,
    /// The size of the conversation's own lines.
    Estimate,
}

/// Measures the transcript from byte `start` on. Nothing if no line there is a transcript's.
pub fn live_context(path: &Path, start: u64) -> io::Result<Option<LiveContext>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = File::open(path)?;
    let end = metadata.len();
    // A transcript that is shorter than it was has been replaced.
    let start = if start > end { 0 } else { start };
    let mut lines = Backwards::new(&file, start.max(end.saturating_sub(SEARCH_LIMIT))..end);
    let mut conversation_bytes = None;

    while let Some(line) = lines.previous()? {
        let mut header = Header::of(line.head);
        let is_settled = matches!(
            (header.kind, header.is_sidechain),
            (Some(Kind::Bookkeeping), _) | (Some(Kind::User), Some(_))
        );
        let needs_all = !line.is_whole() && !is_settled;
        let long_line = if needs_all { read(&file, &line.range)? } else { Vec::new() };
        let bytes = if needs_all { &long_line } else { line.head };
        if needs_all {
            header = Header::of(bytes);
        }
        let Some(kind) = header.kind else { continue };
        let counted = conversation_bytes.get_or_insert(0);
        let record = matches!(kind, Kind::Assistant | Kind::System)
            .then(|| serde_json::from_slice::<Record>(without_bom(bytes)));
        match (kind, record) {
            _ if header.is_sidechain == Some(true) => {}
            (_, Some(Ok(Record { is_sidechain: true, .. }) | Err(_))) => {}
            (Kind::Assistant, Some(Ok(record))) => match record.message.usage.context_tokens() {
                0 => *counted += line.range.end - line.range.start,
                tokens => return Ok(Some(LiveContext { tokens, basis: Basis::Usage })),
            },
            (Kind::System, Some(Ok(record))) if record.subtype == "compact_boundary" => {
                match record.compact_metadata.post_tokens {
                    Some(tokens @ 1..) => {
                        return Ok(Some(LiveContext { tokens, basis: Basis::Compaction }));
                    }
                    _ => break,
                }
            }
            (Kind::User, _) => *counted += line.range.end - line.range.start,
            _ => {}
        }
    }
    Ok(conversation_bytes
        .map(|bytes| LiveContext { tokens: bytes / BYTES_PER_TOKEN, basis: Basis::Estimate }))
}

fn read(mut file: &File, range: &Range<u64>) -> io::Result<Vec<u8>> {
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
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
            if self
                .kind
                .is_some_and(|kind| self.is_sidechain.is_some() || !matches!(kind, Kind::User))
            {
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
        let passes =
            self.iterations.iter().rev().filter(|pass| pass.kind.as_deref() == Some("message"));
        passes.chain([self]).map(Self::input_side).find(|&tokens| tokens > 0).unwrap_or(0)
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
        let usage = json!({"input_tokens": tokens / 2, "cache_creation_input_tokens": null, "cache_read_input_tokens": tokens / 2});
        json!({"isSidechain": false, "message": {"content": [], "usage": usage}, "type": "assistant"})
    }

    fn with(mut line: Value, pointer: &str, value: Value) -> Value {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        line.pointer_mut(parent).unwrap()[key] = value;
        line
    }

    fn boundary(post_tokens: Option<u64>) -> Value {
        json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"postTokens": post_tokens}})
    }

    fn measure_text(text: &str) -> Option<(u64, Basis)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        live_context(file.path(), 0).unwrap().map(|found| (found.tokens, found.basis))
    }

    fn measure(lines: &[Value]) -> Option<(u64, Basis)> {
        measure_text(&lines.iter().map(|line| format!("{line}\n")).collect::<String>())
    }

    /// Lines that may follow the last reply, none of which is a measure of the context.
    fn distractions() -> Vec<Value> {
        let large = "x".repeat(200_000);
        vec![
            reply(0),
            with(reply(999), "/isSidechain", json!(true)),
            json!({"type": "assistant", "message": reply(998)["message"], "isSidechain": true}),
            json!({"type": "user", "message": {"content": reply(997).to_string()}, "toolUseResult": reply(996)["message"]}),
            json!({"message": {"content": large}, "toolUseResult": boundary(Some(5)), "type": "user"}),
            json!({"type": "progress", "data": {"message": reply(995)}}),
            json!({"type": "api-request-blob", "message": reply(994)["message"]}),
            json!({"attachment": {"type": "assistant", "text": large}, "type": "attachment"}),
            json!({"type": "system", "subtype": "informational"}),
            json!([1, 2]),
        ]
    }

    #[test]
    fn the_last_pass_of_a_reply_is_its_context() {
        let passes = json!([{"type": "message", "input_tokens": 50}, {"type": "message", "input_tokens": 60}, {"type": "advisor_message", "input_tokens": 7}]);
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
        assert_eq!(measure(&lines), Some((2_000, Basis::Estimate)));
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
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn nothing_after_the_last_reply_changes_the_measure(
            after in prop::collection::vec(prop::sample::select(distractions()), 0..6), torn_at in 0..150usize,
        ) {
            let lines: String = [reply(10), reply(80_000)].iter().chain(&after).map(|line| format!("{line}\n")).collect();
            let torn = json!({"type": "assistant", "message": reply(70)["message"], "uuid": "x".repeat(40)}).to_string();
            prop_assert_eq!(measure_text(&(lines + &torn[..torn_at])), Some((80_000, Basis::Usage)));
        }
    }
}
