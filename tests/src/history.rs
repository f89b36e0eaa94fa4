//! An invented Claude Code history, and the totals that a reader must find in it.
//!
//! It has what real ones have: a line for each content block, resumed sessions that copy lines,
//! side questions that replay a message, advisors, usage quoted in other lines, and torn last
//! lines.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

const FIELDS: [&str; 6] =
    ["requests", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h"];
const MODELS: [&str; 3] = ["claude-opus-4-7", "claude-sonnet-4-6", "claude-haiku-4-5-20251001"];
const ADVISOR: &str = MODELS[0];
const ADVISOR_OUTPUT_TOKENS: u64 = 900;
const PROJECTS: [&str; 4] =
    ["/home/dev/shop", "/home/dev/my.site", "/home/dev/work/mobile app", "/home/dev/日本語"];
const CODE: &str = "  let total = rows.get(\"id\").map(|row| row.sum()) ; // café → ✓ C:\\temp\n  \
                    return { ok: true }\n";
const MAX_CODE_REPEATS: usize = 2_000;
const TORN_LINE: &str = r#"{"message":{"id":"torn","usage":{"output_tokens":7"#;
const COPIED_LINES: usize = 40;
const DAY_MS: i64 = 86_400_000;
/// The mean time from one request to the next.
const MEAN_GAP_MS: i64 = 20_000;

/// For each UTC day and model: the requests, and then the tokens of input, output, cache reads,
/// 5-minute cache writes and 1-hour cache writes.
pub type Totals = BTreeMap<(String, String), [u64; 6]>;

/// Returns the totals in the output of `report daily --json`.
pub fn reported(report: &Value) -> Totals {
    let mut totals = Totals::new();
    for row in report["rows"].as_array().unwrap() {
        let day = row["day"].as_str().unwrap().to_owned();
        let model = row["model"].as_str().unwrap().to_owned();
        totals.insert((day, model), FIELDS.map(|field| row[field].as_u64().unwrap()));
    }
    totals
}

/// The SplitMix64 generator, so that a seed always gives the same history.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) % limit
    }

    fn one_in(&mut self, chances: u64) -> bool {
        self.below(chances) == 0
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn id(&mut self) -> String {
        format!("{:016x}-{:016x}", self.below(u64::MAX), self.below(u64::MAX))
    }

    /// Returns text that is mostly short, and now and then up to `2^doublings` times as long.
    fn prose(&mut self, doublings: u64) -> String {
        let limit = 2 << (self.below(doublings + 1) * self.below(doublings + 1) / doublings);
        let repeats = 1 + self.below(limit) as usize;
        CODE.repeat(repeats.min(MAX_CODE_REPEATS))
    }
}

/// A transcript that is being invented.
struct Transcript<'a> {
    text: String,
    /// The fields that end each of its lines.
    envelope: &'a Value,
    is_sidechain: bool,
}

impl Transcript<'_> {
    /// Adds a line that has the fields of `body`, and returns that line.
    fn add(&mut self, body: Value, time: Timestamp, random: &mut Random) -> Value {
        let mut line = json!({"parentUuid": random.id(), "isSidechain": self.is_sidechain});
        let ending = json!({"uuid": random.id(), "timestamp": format!("{time:.3}")});
        for part in [&body, &ending, self.envelope] {
            line.as_object_mut().unwrap().extend(part.as_object().unwrap().clone());
        }
        self.text.push_str(&line.to_string());
        self.text.push('\n');
        line
    }
}

/// An invented request to the model.
struct Request {
    time: Timestamp,
    model: &'static str,
    /// The `usage` on the reply's last line.
    usage: Value,
}

pub struct History {
    /// The totals, which are booked as each request is invented and never read from the files.
    pub truth: Totals,
    pub files: Vec<PathBuf>,
    folder: PathBuf,
    random: Random,
    now_ms: i64,
    /// The first lines of the last session, which the next one may copy as a resumed session does.
    copyable: String,
}

impl History {
    /// Starts four weeks ago.
    pub fn new(config: &Path, seed: u64) -> Self {
        Self {
            truth: Totals::new(),
            files: Vec::new(),
            folder: config.join("projects"),
            random: Random(seed),
            now_ms: Timestamp::now().as_millisecond() - 28 * DAY_MS,
            copyable: String::new(),
        }
    }

    /// Starts so that this many requests end about now.
    pub fn ending_now(self, requests: i64) -> Self {
        Self { now_ms: Timestamp::now().as_millisecond() - requests * MEAN_GAP_MS, ..self }
    }

    /// Adds sessions of about `requests` requests each, until they have `bytes`.
    pub fn grow(&mut self, bytes: u64, requests: u64) {
        let mut written = 0;
        while written < bytes {
            written += self.add_session(requests);
        }
    }

    /// Resumes every fifth transcript, as after a crash if its last line is torn.
    pub fn append(&mut self) {
        let envelope = &json!({});
        for path in self.files.clone().iter().step_by(5) {
            let mut transcript = Transcript { text: "\n".into(), envelope, is_sidechain: false };
            self.add_exchange(&mut transcript);
            let mut file = File::options().append(true).open(path).unwrap();
            file.write_all(transcript.text.as_bytes()).unwrap();
        }
    }

    /// Writes a session and its subagents, and returns their size in bytes.
    fn add_session(&mut self, requests: u64) -> u64 {
        let session = self.random.id();
        let cwd = self.random.pick(&PROJECTS);
        let project = self.folder.join(cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
        let envelope = &json!({
            "userType": "external", "cwd": cwd, "sessionId": session, "version": "2.1.358",
        });
        let mut own = Transcript { text: String::new(), envelope, is_sidechain: false };
        let mut last_reply = Value::Null;
        for _ in 0..=self.random.below(2 * requests) {
            last_reply = self.add_exchange(&mut own);
        }
        let copied = if self.random.one_in(8) { self.copyable.as_str() } else { "" };
        let torn = if self.random.one_in(5) { TORN_LINE } else { "" };
        let text = [copied, &own.text, torn].concat();
        self.copyable = own.text.split_inclusive('\n').take(COPIED_LINES).collect();
        let mut written = self.write(&project.join(format!("{session}.jsonl")), &text);

        for _ in 0..self.random.below(2 + requests / 20) {
            // A side question replays the last reply under a new request id.
            last_reply["isSidechain"] = true.into();
            last_reply["requestId"] = self.random.id().into();
            let text = format!("{last_reply}\n");
            let mut aside = Transcript { text, envelope, is_sidechain: true };
            for _ in 0..=self.random.below(requests / 8 + 1) {
                self.add_exchange(&mut aside);
            }
            let agent = self.random.id();
            let path = project.join(format!("{session}/subagents/agent-{agent}.jsonl"));
            written += self.write(&path, &aside.text);
            fs::write(path.with_extension("meta.json"), r#"{"agentType": "Explore"}"#).unwrap();
        }
        written
    }

    fn write(&mut self, path: &Path, text: &str) -> u64 {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self.files.push(path.to_owned());
        text.len() as u64
    }

    /// Adds one reply and its tool's result. Returns the reply's last line.
    fn add_exchange(&mut self, transcript: &mut Transcript) -> Value {
        let request = self.invent_request();
        let last_line = self.add_reply(transcript, &request);
        let mut result = self.random.prose(11);
        if self.random.one_in(50) {
            result += &last_line.to_string();
        }
        let body = json!({
            "type": "user",
            "message": {"role": "user", "content": [{"type": "tool_result", "content": result}]},
            "toolUseResult": {"stdout": result, "usage": request.usage},
        });
        transcript.add(body, request.time, &mut self.random);
        if transcript.is_sidechain {
            let progress = json!({"type": "progress", "data": {"message": last_line}});
            transcript.add(progress, request.time, &mut self.random);
        }
        last_line
    }

    /// Adds a line for each of the reply's content blocks, and returns the last.
    fn add_reply(&mut self, transcript: &mut Transcript, request: &Request) -> Value {
        let random = &mut self.random;
        let message_id = random.id();
        let request_id = if random.one_in(4) { None } else { Some(random.id()) };
        let unfinished_blocks = random.below(3);
        let mut add_block = |usage: &Value, stop_reason: Option<&str>| {
            let message = json!({
                "model": request.model, "id": message_id, "type": "message", "role": "assistant",
                "content": [{"type": "text", "text": random.prose(6)}],
                "stop_reason": stop_reason, "usage": usage,
            });
            let body = json!({"message": message, "requestId": request_id, "type": "assistant"});
            transcript.add(body, request.time, random)
        };
        // Only the last line has the true count of output tokens.
        let mut unfinished = request.usage.clone();
        unfinished["output_tokens"] = 1.into();
        unfinished["iterations"] = Value::Null;
        for _ in 0..unfinished_blocks {
            add_block(&unfinished, None);
        }
        add_block(&request.usage, Some("tool_use"))
    }

    /// Invents a request, and books it in the totals.
    fn invent_request(&mut self) -> Request {
        self.now_ms += self.random.below(2 * MEAN_GAP_MS as u64) as i64;
        let time = Timestamp::from_millisecond(self.now_ms).unwrap();
        let model = self.random.pick(&MODELS);
        let input = 1 + self.random.below(9);
        let output = 1 + self.random.below(2_000);
        let read = 1 + self.random.below(150_000);
        let write_5m = 1 + self.random.below(3_000);
        let write_1h = 1 + self.random.below(3_000);
        self.book(time, model, [1, input, output, read, write_5m, write_1h]);

        let mut usage = json!({
            "input_tokens": input,
            "cache_creation_input_tokens": write_5m + write_1h,
            "cache_read_input_tokens": read,
            "output_tokens": output,
            "cache_creation": {
                "ephemeral_1h_input_tokens": write_1h,
                "ephemeral_5m_input_tokens": write_5m,
            },
        });
        let mut iterations = vec![usage.clone()];
        iterations[0]["type"] = "message".into();
        let asks_advisor = read.is_multiple_of(50);
        if asks_advisor {
            self.book(time, ADVISOR, [1, read, ADVISOR_OUTPUT_TOKENS, 0, 0, 0]);
            iterations.push(json!({
                "type": "advisor_message", "model": ADVISOR,
                "input_tokens": read, "output_tokens": ADVISOR_OUTPUT_TOKENS,
            }));
        }
        usage["server_tool_use"] = json!({"web_search_requests": 0});
        usage["service_tier"] = "standard".into();
        usage["iterations"] = iterations.into();
        Request { time, model, usage }
    }

    fn book(&mut self, time: Timestamp, model: &str, counts: [u64; 6]) {
        let day = time.strftime("%F").to_string();
        let sums = self.truth.entry((day, model.to_owned())).or_default();
        for (sum, count) in sums.iter_mut().zip(counts) {
            *sum += count;
        }
    }
}
