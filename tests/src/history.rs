//! An invented Claude Code history, and the totals that a reader must find in it.
//!
//! It has what real ones have: a line for each content block, resumed sessions that copy lines, side
//! questions that replay a message, advisors, usage quoted in other lines, and torn last lines.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

const FIELDS: [&str; 6] =
    ["requests", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h"];
const MODELS: [&str; 3] = ["claude-opus-4-7", "claude-sonnet-4-6", "claude-haiku-4-5-20251001"];
const PROJECTS: [&str; 4] =
    ["/home/dev/shop", "/home/dev/my.site", "/home/dev/work/mobile app", "/home/dev/日本語"];
const CODE: &str = "  let total = rows.get(\"id\").map(|row| row.sum()) ; // café → ✓ C:\\temp\n  return { ok: true }\n";

/// By UTC day and model.
pub type Totals = BTreeMap<(String, String), [u64; 6]>;

/// The totals in `report daily --json`.
pub fn reported(report: &Value) -> Totals {
    let key =
        |row: &Value| ["day", "model"].map(|field| row[field].as_str().unwrap().to_owned()).into();
    let rows = report["rows"].as_array().unwrap().iter();
    rows.map(|row| (key(row), FIELDS.map(|field| row[field].as_u64().unwrap()))).collect()
}

pub struct History {
    /// Booked as each request is invented, never by reading the files.
    pub truth: Totals,
    pub files: Vec<PathBuf>,
    folder: PathBuf,
    random: u64,
    now_ms: i64,
    text: String,
    copyable: String,
}

impl History {
    pub fn new(config: &Path, seed: u64) -> Self {
        let (truth, files, copyable) = Default::default();
        let now_ms = Timestamp::now().as_millisecond() - 28 * 86_400_000;
        Self {
            truth,
            files,
            folder: config.join("projects"),
            random: seed,
            now_ms,
            text: CODE.repeat(2_000),
            copyable,
        }
    }

    /// Starts so that this many requests end about now.
    pub fn ending_now(self, requests: i64) -> Self {
        Self { now_ms: Timestamp::now().as_millisecond() - requests * 20_000, ..self }
    }

    /// SplitMix64.
    fn below(&mut self, limit: u64) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) % limit
    }

    fn id(&mut self) -> String {
        format!("{:016x}-{:016x}", self.below(u64::MAX), self.below(u64::MAX))
    }

    /// Mostly short, and now and then up to `2^doublings` times as long.
    fn prose(&mut self, doublings: u64) -> String {
        let longest = 2 << (self.below(doublings + 1) * self.below(doublings + 1) / doublings);
        let lines = 1 + self.below(longest) as usize;
        self.text[..(lines * CODE.len()).min(self.text.len())].to_owned()
    }

    /// Adds sessions of about `requests` requests each, until they have `bytes`.
    pub fn grow(&mut self, bytes: u64, requests: u64) {
        let mut written = 0;
        while written < bytes {
            let (session, cwd) = (self.id(), PROJECTS[self.below(4) as usize]);
            let name: String =
                cwd.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
            let path = self.folder.join(name).join(format!("{session}.jsonl"));
            let envelope = json!({"userType": "external", "cwd": cwd, "sessionId": session, "version": "2.1.358"});
            let mut own = String::new();
            let mut last = Value::Null;
            for _ in 0..=self.below(2 * requests) {
                last = self.exchange(&mut own, &envelope, false);
            }
            let copied =
                if self.below(8) == 0 { std::mem::take(&mut self.copyable) } else { String::new() };
            self.copyable = own.split_inclusive('\n').take(40).collect();
            let torn = if self.below(5) == 0 {
                r#"{"message":{"id":"torn","usage":{"output_tokens":7"#
            } else {
                ""
            };
            written += self.write(path.clone(), &[&copied, &own, torn].concat());

            for _ in 0..self.below(2 + requests / 20) {
                (last["isSidechain"], last["requestId"]) = (true.into(), self.id().into());
                let mut aside = format!("{last}\n");
                (0..=self.below(requests / 8 + 1))
                    .for_each(|_| drop(self.exchange(&mut aside, &envelope, true)));
                let path =
                    path.with_extension("").join(format!("subagents/agent-{}.jsonl", self.id()));
                written += self.write(path.clone(), &aside);
                fs::write(path.with_extension("meta.json"), r#"{"agentType": "Explore"}"#).unwrap();
            }
        }
    }

    /// Resumes every fifth transcript, as after a crash if its last line is torn.
    pub fn append(&mut self) {
        for path in self.files.clone().iter().step_by(5) {
            let mut text = "\n".to_owned();
            self.exchange(&mut text, &json!({}), false);
            std::io::Write::write_all(
                &mut fs::File::options().append(true).open(path).unwrap(),
                text.as_bytes(),
            )
            .unwrap();
        }
    }

    fn write(&mut self, path: PathBuf, text: &str) -> u64 {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        self.files.push(path);
        text.len() as u64
    }

    /// One reply and its tool's result. Returns the reply's last line.
    fn exchange(&mut self, out: &mut String, envelope: &Value, is_sidechain: bool) -> Value {
        self.now_ms += self.below(40_000) as i64;
        let time = Timestamp::from_millisecond(self.now_ms).unwrap();
        let model = MODELS[self.below(3) as usize];
        let [input, output, read, short, long] =
            [9, 2_000, 150_000, 3_000, 3_000].map(|most| 1 + self.below(most));
        let mut book = |model: &str, counts: [u64; 6]| {
            let sums =
                self.truth.entry((time.strftime("%F").to_string(), model.to_owned())).or_default();
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        };
        book(model, [1, input, output, read, short, long]);
        let mut usage = json!({
            "input_tokens": input, "cache_creation_input_tokens": short + long, "cache_read_input_tokens": read,
            "output_tokens": output, "cache_creation": {"ephemeral_1h_input_tokens": long, "ephemeral_5m_input_tokens": short},
        });
        let mut passes = vec![usage.clone()];
        passes[0]["type"] = "message".into();
        if read % 50 == 0 {
            book(MODELS[0], [1, read, 900, 0, 0, 0]);
            passes.push(
                json!({"type": "advisor_message", "model": MODELS[0], "input_tokens": read, "output_tokens": 900}),
            );
        }
        (usage["server_tool_use"], usage["service_tier"]) =
            (json!({"web_search_requests": 0}), "standard".into());

        let (id, request) = (self.id(), (self.below(4) > 0).then(|| self.id()));
        let mut write = |history: &mut Self, body: Value| {
            let mut line = json!({"parentUuid": history.id(), "isSidechain": is_sidechain});
            let ending = json!({"uuid": history.id(), "timestamp": format!("{time:.3}")});
            for part in [&body, &ending, envelope] {
                line.as_object_mut().unwrap().extend(part.as_object().unwrap().clone());
            }
            out.extend([&line.to_string(), "\n"]);
            line
        };
        let mut last = Value::Null;
        for blocks_left in (0..=self.below(3)).rev() {
            let is_final = blocks_left == 0;
            usage["output_tokens"] = if is_final { output } else { 1 }.into();
            usage["iterations"] = json!(is_final.then_some(&passes));
            let message = json!({
                "model": model, "id": id, "type": "message", "role": "assistant",
                "content": [{"type": "text", "text": self.prose(6)}], "stop_reason": is_final.then_some("tool_use"), "usage": usage,
            });
            last =
                write(self, json!({"message": message, "requestId": request, "type": "assistant"}));
        }
        let result =
            self.prose(11) + &if self.below(50) == 0 { last.to_string() } else { String::new() };
        let message =
            json!({"role": "user", "content": [{"type": "tool_result", "content": result}]});
        write(
            self,
            json!({"type": "user", "message": message, "toolUseResult": {"stdout": result, "usage": usage}}),
        );
        if is_sidechain {
            write(self, json!({"type": "progress", "data": {"message": last}}));
        }
        last
    }
}
