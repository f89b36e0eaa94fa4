//! A stand-in for OpenAI's two APIs, for other vendors' CLIs. It calls one tool, then answers.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::server::{Answer, Server};

/// Once this is in a request, the tool has been called.
const CALL_ID: &str = "call_keel";

struct ToolCall {
    name: &'static str,
    /// The arguments, as JSON text.
    arguments: String,
}

pub struct OpenAi {
    server: Server,
    requests: Arc<Mutex<String>>,
}

impl OpenAi {
    pub const ANSWER: &str = "The final answer.";

    pub fn calling(tool: &'static str, arguments: &Value) -> Self {
        let call = Arc::new(ToolCall { name: tool, arguments: arguments.to_string() });
        let requests = Arc::<Mutex<String>>::default();
        let seen = Arc::clone(&requests);
        let served = Arc::new(AtomicU64::new(0));
        let server = Server::start(move |request| {
            let body = String::from_utf8_lossy(&request.body);
            seen.lock().unwrap().push_str(&body);
            let is_call_due = body.contains("\"tools\"") && !body.contains(CALL_ID);
            let call = if is_call_due { Some(&*call) } else { None };
            let events = match request.path.as_str() {
                "/v1/responses" => responses(call, served.fetch_add(1, Ordering::Relaxed) + 1),
                "/v1/chat/completions" => chat(call),
                _ => return Answer::not_found(),
            };
            let stream: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
            Answer::new("text/event-stream", stream)
        });
        Self { server, requests }
    }

    pub fn url(&self) -> String {
        format!("{}/v1", self.server.url())
    }

    /// Points the sandbox's Codex here.
    pub fn serve_codex(&self, sandbox: &crate::Sandbox) {
        let provider = format!(
            "name = 'mock'\nbase_url = '{}'\nwire_api = 'responses'\nrequest_max_retries = 0",
            self.url()
        );
        let config =
            format!("model = 'mock'\nmodel_provider = 'mock'\n[model_providers.mock]\n{provider}");
        sandbox.write(".codex/config.toml", config);
    }

    /// Returns the bodies of all requests so far.
    pub fn saw(&self) -> String {
        self.requests.lock().unwrap().clone()
    }
}

/// Returns the events of the Responses API. The nth response has n times these counts: 1,000 input
/// tokens, 300 of them cached, and 50 output tokens.
fn responses(call: Option<&ToolCall>, nth: u64) -> Vec<Value> {
    let item = match call {
        Some(ToolCall { name, arguments }) => json!({
            "type": "function_call", "call_id": CALL_ID, "name": name, "arguments": arguments,
        }),
        None => json!({
            "type": "message", "role": "assistant",
            "content": [{"type": "output_text", "text": OpenAi::ANSWER}],
        }),
    };
    let usage = json!({
        "input_tokens": 1_000 * nth, "input_tokens_details": {"cached_tokens": 300 * nth},
        "output_tokens": 50 * nth, "total_tokens": 1_050 * nth,
    });
    let id = format!("resp_{nth}");
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

/// Returns the events of the Chat Completions API.
fn chat(call: Option<&ToolCall>) -> Vec<Value> {
    let delta = match call {
        Some(ToolCall { name, arguments }) => {
            let function = json!({"name": name, "arguments": arguments});
            let call = json!({"index": 0, "id": CALL_ID, "type": "function", "function": function});
            json!({"role": "assistant", "content": "First, a tool.", "tool_calls": [call]})
        }
        None => json!({"role": "assistant", "content": OpenAi::ANSWER}),
    };
    let reason = if call.is_some() { "tool_calls" } else { "stop" };
    vec![
        chunk(json!({"index": 0, "delta": delta})),
        chunk(json!({"index": 0, "delta": {}, "finish_reason": reason})),
    ]
}

fn chunk(choice: Value) -> Value {
    json!({
        "id": "c", "object": "chat.completion.chunk", "created": 1, "model": "mock",
        "choices": [choice],
    })
}
