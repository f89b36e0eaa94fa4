//! Answers of which a CLI reports only the end.
//!
//! When a message reaches the model's output limit, some CLIs ask the model to go on, and then
//! give its last message alone as a success. The pieces cannot be joined safely, because the model
//! may repeat or skip words where it resumes.

use serde::Deserialize;
use serde_json::Value;

/// A CLI whose records show that it resumed a message.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Resumer {
    Claude,
    Copilot,
}

/// What a record tells about the main agent's answer.
enum Event {
    /// The model wrote some text.
    Text,
    /// The text so far was a message of its own, and was not cut off.
    MessageEnded,
    /// The model used a tool, so no text before this is part of the answer.
    ToolUsed,
    /// Any text that is still open was cut off here.
    Break,
}

impl Resumer {
    /// Whether some of the text after the last tool is missing from the reported answer.
    pub fn lost_the_start(self, records: &[Value]) -> bool {
        let event_in = match self {
            Self::Claude => claude_event,
            Self::Copilot => copilot_event,
        };
        let mut has_open_text = false;
        let mut is_lost = false;
        for event in records.iter().filter_map(event_in) {
            match event {
                Event::Text => has_open_text = true,
                Event::Break => is_lost |= has_open_text,
                Event::MessageEnded => has_open_text = false,
                Event::ToolUsed => {
                    has_open_text = false;
                    is_lost = false;
                }
            }
        }
        is_lost
    }
}

/// Claude Code prints each block of a message, and its own request to go on, as a record.
fn claude_event(record: &Value) -> Option<Event> {
    let is_from_subagent = record["parent_tool_use_id"].is_string();
    if is_from_subagent {
        return None;
    }
    let block = &record["message"]["content"][0];
    let text = block["text"].as_str().unwrap_or_default();
    let asks_to_go_on = || text.to_lowercase().contains("output token limit");
    match record["type"].as_str()? {
        "assistant" if block["type"] == "text" => Some(Event::Text),
        "assistant" if block["type"] == "tool_use" => Some(Event::ToolUsed),
        "user" if record["isSynthetic"] == true && asks_to_go_on() => Some(Event::Break),
        "user" | "result" => Some(Event::MessageEnded),
        _ => None,
    }
}

/// Copilot streams a message that is cut off, but ends that turn without the message's record.
fn copilot_event(record: &Value) -> Option<Event> {
    let is_from_subagent = record["agentId"].is_string();
    if is_from_subagent {
        return None;
    }
    match record["type"].as_str()? {
        "assistant.message_delta" => Some(Event::Text),
        "assistant.message" => Some(Event::MessageEnded),
        "tool.execution_start" => Some(Event::ToolUsed),
        "assistant.turn_end" => Some(Event::Break),
        _ => None,
    }
}
