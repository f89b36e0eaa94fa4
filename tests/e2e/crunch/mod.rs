pub mod bulk;
mod failures;
mod inputs;
mod mcp;
mod privacy;
mod real_server;
mod running;
mod tables;
mod temporary;

use std::process::Command;
use std::sync::{Arc, Mutex};

use harness::Sandbox;
use harness::server::{Answer, Server};
use serde_json::{Value, json};

/// A provider on loopback that keeps all that it receives.
pub struct Provider {
    server: Server,
    received: Arc<Mutex<Vec<Received>>>,
}

/// A request that had a body.
struct Received {
    authorization: String,
    body: Value,
}

impl Provider {
    /// Starts a server that gives `reply` the path and the body of each request.
    fn serving(reply: impl Fn(&str, &Value) -> Answer + Send + Sync + 'static) -> Self {
        let received = Arc::new(Mutex::new(Vec::new()));
        // The server clones its handler.
        let reply = Arc::new(reply);
        let kept = Arc::clone(&received);
        let server = Server::start(move |request| {
            let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
            if !request.body.is_empty() {
                let authorization = request.authorization;
                kept.lock().unwrap().push(Received { authorization, body: body.clone() });
            }
            reply(&request.path, &body)
        });
        Self { server, received }
    }

    /// Lists one model, and gives `reply` the user's message.
    fn answering(reply: impl Fn(&str) -> Answer + Send + Sync + 'static) -> Self {
        Self::serving(move |path, body| match path {
            "/v1/models" => status(200, &json!({"data": [{"id": "small"}]})),
            "/v1/chat/completions" => {
                let message = body["messages"].as_array().unwrap().last().unwrap();
                reply(message["content"].as_str().unwrap())
            }
            _ => Answer::not_found(),
        })
    }

    fn saying(text: &'static str) -> Self {
        Self::answering(move |_| said(text))
    }

    /// Points the built-in provider `name` at this server, and gives it a key.
    pub fn acting_as(self, sandbox: &mut Sandbox, name: &str) -> Self {
        sandbox.set(&format!("CRUNCH_{name}_BASE"), format!("{}/v1", self.server.url()));
        sandbox.set(&format!("{name}_API_KEY"), format!("dummy-{name}"));
        self
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.received.lock().unwrap().iter().map(|request| request.body.clone()).collect()
    }

    fn first_authorization(&self) -> String {
        self.received.lock().unwrap()[0].authorization.clone()
    }

    /// Returns all the bodies as one text.
    fn saw(&self) -> String {
        self.bodies().iter().map(Value::to_string).collect()
    }
}

fn status(status: u16, body: &Value) -> Answer {
    Answer { status, ..Answer::new("application/json", body.to_string()) }
}

fn choice(content: impl Into<Value>, reason: &str) -> Value {
    json!({"choices": [{"message": {"content": content.into()}, "finish_reason": reason}]})
}

fn said(text: &str) -> Answer {
    status(200, &choice(text, "stop"))
}

fn crunch(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    sandbox.keel("crunch", arguments)
}

/// Returns the line that calls the MCP tool with `arguments`.
fn tool_call(arguments: &Value) -> String {
    let params = json!({"name": "crunch", "arguments": arguments});
    json!({"id": 1, "method": "tools/call", "params": params}).to_string()
}
