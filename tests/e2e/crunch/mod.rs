mod bulk;
mod failures;
mod mcp;
mod privacy;
mod real_server;
mod tables;
mod temporary;

use std::process::Command;
use std::sync::{Arc, Mutex};

use harness::Sandbox;
use harness::server::{Answer, Server};
use serde_json::{Value, json};

/// A provider on loopback that keeps all that it receives.
struct Provider {
    server: Server,
    received: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Provider {
    /// `reply` gets the path and the body.
    fn serving(reply: impl Fn(&str, &Value) -> Answer + Send + Sync + 'static) -> Self {
        let (received, reply) = (Arc::<Mutex<Vec<_>>>::default(), Arc::new(reply));
        let kept = Arc::clone(&received);
        let server = Server::start(move |request| {
            let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
            kept.lock()
                .unwrap()
                .extend((!request.body.is_empty()).then(|| (request.authorization, body.clone())));
            reply(&request.path, &body)
        });
        Self { server, received }
    }

    /// Lists one model, and gives `reply` the user's message.
    fn answering(reply: impl Fn(&str) -> Answer + Send + Sync + 'static) -> Self {
        Self::serving(move |path, body| match path {
            "/v1/models" => status(200, &json!({"data": [{"id": "small"}]})),
            "/v1/chat/completions" => reply(
                body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap(),
            ),
            _ => Answer::not_found(),
        })
    }

    fn saying(text: &'static str) -> Self {
        Self::answering(move |_| said(text))
    }

    fn acting_as(self, sandbox: &mut Sandbox, name: &str) -> Self {
        sandbox.set(&format!("CRUNCH_{name}_BASE"), format!("{}/v1", self.server.url()));
        sandbox.set(&format!("{name}_API_KEY"), format!("dummy-{name}"));
        self
    }

    fn bodies(&self) -> Vec<Value> {
        self.received.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }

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
