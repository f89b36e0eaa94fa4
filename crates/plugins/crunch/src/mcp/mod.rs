//! The MCP server. Each call has a thread, so that a ping or a cancellation is seen at once.

mod destination;
mod tool;

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Scope};

use anyhow::Result;
use serde_json::{Value, json};

use crate::Context;

const PROTOCOL_VERSION: &str = "2025-06-18";
const TOOL: &str = "crunch";

/// JSON-RPC's codes.
#[derive(Clone, Copy)]
enum Code {
    ParseError = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
}

/// Serves until stdin ends, and then finishes the calls that are running.
pub fn serve(context: &Context) -> Result<()> {
    thread::scope(|threads| {
        let mut server = Server { context, threads, cancellations: HashMap::new() };
        for line in io::stdin().lock().split(b'\n') {
            server.receive(&line?)?;
        }
        Ok(())
    })
}

struct Server<'scope, 'env> {
    context: &'env Context,
    threads: &'scope Scope<'scope, 'env>,
    /// What stops each call, under the call's id.
    cancellations: HashMap<String, Arc<AtomicBool>>,
}

impl Server<'_, '_> {
    fn receive(&mut self, line: &[u8]) -> io::Result<()> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        let Ok(message) = serde_json::from_slice::<Value>(line) else {
            return refuse(&Value::Null, Code::ParseError, "the message is not JSON");
        };
        let params = &message["params"];
        match (message.get("id"), message["method"].as_str()) {
            (Some(id), Some(method)) => self.answer(id, method, params),
            (None, Some("notifications/cancelled")) => {
                if let Some(flag) = self.cancellations.remove(&params["requestId"].to_string()) {
                    flag.store(true, Ordering::Relaxed);
                }
                Ok(())
            }
            (None, Some(_)) => Ok(()),
            (_, None) => refuse(&message["id"], Code::InvalidRequest, "the message has no method"),
        }
    }

    fn answer(&mut self, id: &Value, method: &str, params: &Value) -> io::Result<()> {
        let is_enabled = self.context.is_enabled();
        let result = match method {
            "initialize" => json!({
                "protocolVersion": PROTOCOL_VERSION,
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "crunch", "version": host::VERSION},
            }),
            "ping" => json!({}),
            "tools/list" if is_enabled => json!({"tools": [tool::listing(TOOL)]}),
            "tools/list" => json!({"tools": []}),
            "tools/call" if is_enabled && params["name"] == TOOL => {
                self.start_call(id.clone(), params["arguments"].clone());
                return Ok(());
            }
            "tools/call" => return refuse(id, Code::InvalidParams, "no such tool"),
            _ => return refuse(id, Code::MethodNotFound, "no such method"),
        };
        reply(id, &result)
    }

    fn start_call(&mut self, id: Value, arguments: Value) {
        // A flag that no thread shares any more belongs to a call that has ended.
        self.cancellations.retain(|_, flag| Arc::strong_count(flag) > 1);
        let is_cancelled = Arc::new(AtomicBool::new(false));
        self.cancellations.insert(id.to_string(), Arc::clone(&is_cancelled));
        let context = self.context;
        self.threads.spawn(move || {
            let outcome = tool::call(context, &arguments, Arc::clone(&is_cancelled));
            // The protocol wants no reply to a call that was cancelled.
            if is_cancelled.load(Ordering::Relaxed) {
                return Ok(());
            }
            let is_error = outcome.is_err();
            let text = outcome.unwrap_or_else(|error| format!("{error:#}"));
            reply(&id, &json!({"content": [{"type": "text", "text": text}], "isError": is_error}))
        });
    }
}

fn reply(id: &Value, result: &Value) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{}", json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

fn refuse(id: &Value, code: Code, message: &str) -> io::Result<()> {
    let error = json!({"code": code as i32, "message": message});
    writeln!(io::stdout().lock(), "{}", json!({"jsonrpc": "2.0", "id": id, "error": error}))
}
