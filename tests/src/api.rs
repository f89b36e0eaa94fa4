//! A scripted Messages API.
//!
//! The newest user message that contains a cue picks that cue's replies, and the number of
//! assistant messages since then picks one of them. So the server keeps no conversation state.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::samples;
use crate::server::{Answer, Request, Server};

const COMPACTION_CUE: &str = "create a detailed summary";
/// How many seconds after the API's start each window resets.
const FIVE_HOUR_RESET: i64 = 2 * 3_600;
const SEVEN_DAY_RESET: i64 = 84 * 3_600;

/// The usage windows, in percent used.
#[derive(Debug, Clone, Copy)]
struct Limits {
    five_hour: f64,
    seven_day: f64,
}

/// One scripted message from the model.
#[derive(Debug, Clone)]
pub struct Reply {
    blocks: Vec<Value>,
    context_tokens: u64,
    limits: Option<Limits>,
    is_rate_limited: bool,
    delay: Duration,
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self {
            blocks: vec![json!({"type": "text", "text": text})],
            context_tokens: 3_210,
            limits: None,
            is_rate_limited: false,
            delay: Duration::ZERO,
        }
    }

    pub fn tool(name: &str, input: Value) -> Self {
        Self { blocks: Vec::new(), ..Self::text("") }.and_tool(name, input)
    }

    pub fn bash(command: &str) -> Self {
        Self::tool("Bash", json!({"command": command}))
    }

    /// Returns the 429 of a spent 5-hour window.
    pub fn rate_limited() -> Self {
        Self { is_rate_limited: true, ..Self::text("").limits(100.0, 50.0) }
    }

    /// Adds a call that runs in parallel with the others.
    pub fn and_tool(mut self, name: &str, input: Value) -> Self {
        self.blocks.push(json!({"type": "tool_use", "name": name, "input": input}));
        self
    }

    /// The answer is held back for this long, while other requests go on.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn context(self, context_tokens: u64) -> Self {
        Self { context_tokens, ..self }
    }

    /// The windows reset two hours, and three and a half days, after the API started.
    pub fn limits(self, five_hour: f64, seven_day: f64) -> Self {
        Self { limits: Some(Limits { five_hour, seven_day }), ..self }
    }
}

struct Script {
    started: i64,
    five_hour_reset: i64,
    cues: Vec<(String, Vec<Reply>)>,
    otherwise: Reply,
    requests: Vec<Value>,
    usages: Vec<Value>,
}

pub struct Api {
    script: Arc<Mutex<Script>>,
    server: Server,
}

impl Api {
    pub(crate) fn start() -> Self {
        let started = Timestamp::now().as_second();
        let script = Script {
            started,
            five_hour_reset: started + FIVE_HOUR_RESET,
            cues: Vec::new(),
            otherwise: Reply::text("ok"),
            requests: Vec::new(),
            usages: Vec::new(),
        };
        let script = Arc::new(Mutex::new(script));
        let shared = Arc::clone(&script);
        let server = Server::start(move |request| {
            let (answer, delay) = shared.lock().unwrap().answer(&request);
            std::thread::sleep(delay);
            answer
        });
        let api = Self { script, server };
        api.on(COMPACTION_CUE, [Reply::text("<summary>Earlier work.</summary>")]);
        api
    }

    pub fn reset_five_hours_in(&self, wait: Duration) {
        self.script.lock().unwrap().five_hour_reset = (Timestamp::now() + wait).as_second();
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Gives these replies, in order, after a user message that contains `cue`.
    pub fn on(&self, cue: &str, replies: impl IntoIterator<Item = Reply>) {
        self.script.lock().unwrap().cues.push((cue.to_owned(), replies.into_iter().collect()));
    }

    /// Gives this reply when no cue applies, or its replies have run out.
    pub fn otherwise(&self, reply: Reply) {
        self.script.lock().unwrap().otherwise = reply;
    }

    /// Returns every request of a conversation, oldest first. That leaves out side requests, such
    /// as those for titles, which have no tools.
    pub fn requests(&self) -> Vec<Value> {
        let has_tools =
            |request: &&Value| request["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        self.script.lock().unwrap().requests.iter().filter(has_tools).cloned().collect()
    }

    /// Returns the requests whose JSON holds `text`, side requests included.
    pub fn requests_with(&self, text: &str) -> Vec<Value> {
        let requests = &self.script.lock().unwrap().requests;
        requests.iter().filter(|request| request.to_string().contains(text)).cloned().collect()
    }

    /// Returns the JSON of every request so far, side requests included.
    pub fn everything_sent(&self) -> String {
        json!(self.script.lock().unwrap().requests).to_string()
    }

    /// Returns the `usage` of every reply so far.
    pub fn usages(&self) -> Vec<Value> {
        self.script.lock().unwrap().usages.clone()
    }

    /// Returns all the text in the latest request's messages, which the model has just been shown.
    pub fn model_saw(&self) -> String {
        let latest = self.requests().pop().expect("the model got no request");
        let mut text = String::new();
        collect_strings(&latest["messages"], &mut text);
        text
    }
}

fn collect_strings(value: &Value, into: &mut String) {
    match value {
        Value::String(text) => {
            into.push_str(text);
            into.push('\n');
        }
        Value::Array(items) => {
            for item in items {
                collect_strings(item, into);
            }
        }
        Value::Object(fields) => {
            for field in fields.values() {
                collect_strings(field, into);
            }
        }
        _ => {}
    }
}

impl Script {
    /// Returns the answer, and how long to hold it back.
    fn answer(&mut self, request: &Request) -> (Answer, Duration) {
        let answer = match request.path.as_str() {
            "/v1/messages" => return self.converse(serde_json::from_slice(&request.body).unwrap()),
            "/v1/messages/count_tokens" => {
                let count = json!({"input_tokens": request.body.len() / 4});
                Answer::new("application/json", count.to_string())
            }
            _ => Answer::not_found(),
        };
        (answer, Duration::ZERO)
    }

    fn converse(&mut self, body: Value) -> (Answer, Duration) {
        let messages = body["messages"].as_array().unwrap();
        let reply = self.pick(messages).unwrap_or(&self.otherwise).clone();
        let serial = self.requests.len();
        let message = message(&reply, &body["model"], serial);
        let mut answer = if reply.is_rate_limited {
            let error =
                json!({"type": "error", "error": {"type": "rate_limit_error", "message": "limit"}});
            Answer { status: 429, ..Answer::new("application/json", error.to_string()) }
        } else if body["stream"] == true {
            Answer::new("text/event-stream", event_stream(&message))
        } else {
            Answer::new("application/json", message.to_string())
        };
        answer.headers.push(("request-id".into(), format!("req_{serial:024}")));
        answer.headers.extend(self.limit_headers(&reply));
        self.requests.push(body);
        if !reply.is_rate_limited {
            self.usages.push(message["usage"].clone());
        }
        (answer, reply.delay)
    }

    fn pick(&self, messages: &[Value]) -> Option<&Reply> {
        let mut answered = 0;
        for message in messages.iter().rev() {
            if message["role"] == "assistant" {
                answered += 1;
            } else if message["role"] == "user"
                && let Some(replies) = self.replies_to(&text_of(message))
            {
                return replies.get(answered);
            }
        }
        None
    }

    /// Returns the replies of the cue that comes last in `text`.
    fn replies_to(&self, text: &str) -> Option<&[Reply]> {
        let cued = self.cues.iter().filter_map(|(cue, replies)| Some((text.rfind(cue)?, replies)));
        let (_, replies) = cued.max_by_key(|(position, _)| *position)?;
        Some(replies)
    }

    fn limit_headers(&self, reply: &Reply) -> Vec<(String, String)> {
        let Some(Limits { five_hour, seven_day }) = reply.limits else { return Vec::new() };
        let status = if reply.is_rate_limited { "rejected" } else { "allowed" };
        let headers = [
            ("status", status.to_owned()),
            ("representative-claim", "five_hour".to_owned()),
            ("reset", self.five_hour_reset.to_string()),
            ("5h-utilization", (five_hour / 100.0).to_string()),
            ("5h-reset", self.five_hour_reset.to_string()),
            ("7d-utilization", (seven_day / 100.0).to_string()),
            ("7d-reset", (self.started + SEVEN_DAY_RESET).to_string()),
        ];
        headers.map(|(name, value)| (format!("anthropic-ratelimit-unified-{name}"), value)).into()
    }
}

/// Returns a message's own text, without the results of tools.
fn text_of(message: &Value) -> String {
    match &message["content"] {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        _ => String::new(),
    }
}

fn message(reply: &Reply, model: &Value, serial: usize) -> Value {
    let mut blocks = reply.blocks.clone();
    let mut stop_reason = "end_turn";
    for (index, block) in blocks.iter_mut().enumerate() {
        if block["type"] == "tool_use" {
            block["id"] = format!("toolu_{serial:020}{index:04}").into();
            stop_reason = "tool_use";
        }
    }
    json!({
        "id": format!("msg_{serial:024}"), "type": "message", "role": "assistant", "model": model,
        "content": blocks, "stop_reason": stop_reason, "stop_sequence": null,
        "usage": samples::usage(reply.context_tokens),
    })
}

/// Returns `message` as the server-sent events of a streamed reply.
fn event_stream(message: &Value) -> String {
    let mut opening = message.clone();
    opening["content"] = json!([]);
    opening["stop_reason"] = Value::Null;
    let mut events = vec![json!({"type": "message_start", "message": opening})];
    for (index, block) in message["content"].as_array().unwrap().iter().enumerate() {
        let mut empty = block.clone();
        let delta = if block["type"] == "tool_use" {
            empty["input"] = json!({});
            json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})
        } else {
            empty["text"] = "".into();
            json!({"type": "text_delta", "text": block["text"]})
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let ending = json!({"stop_reason": message["stop_reason"], "stop_sequence": null});
    events.push(json!({"type": "message_delta", "delta": ending, "usage": message["usage"]}));
    events.push(json!({"type": "message_stop"}));
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .collect()
}
