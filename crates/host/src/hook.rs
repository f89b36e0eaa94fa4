//! What a command hook receives and answers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::json::{self, or_default};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    SessionStart,
    SessionEnd,
    UserPromptSubmit,
    PostToolBatch,
    #[default]
    #[serde(other)]
    Other,
}

/// A hook that a plugin registers.
#[derive(Debug, Clone, Copy)]
pub struct Registration {
    pub event: Event,
    pub matcher: Option<&'static str>,
}

impl Registration {
    pub const fn on(event: Event) -> Self {
        Self { event, matcher: None }
    }

    pub const fn matching(event: Event, matcher: &'static str) -> Self {
        Self { event, matcher: Some(matcher) }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Input<'a> {
    #[serde(rename = "hook_event_name", deserialize_with = "or_default")]
    pub event: Event,
    #[serde(deserialize_with = "or_default")]
    pub session_id: String,
    #[serde(deserialize_with = "or_default")]
    pub transcript_path: PathBuf,
    #[serde(deserialize_with = "or_default")]
    pub cwd: PathBuf,
    /// Set only inside a subagent.
    #[serde(deserialize_with = "or_default")]
    pub agent_id: Option<String>,
    /// Why a session starts or ends: `startup`, `resume`, `clear`, `compact` and so on.
    #[serde(rename = "source", alias = "reason", deserialize_with = "or_default")]
    pub cause: String,
    /// Left undecoded until it is wanted, because it can be megabytes long.
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
}

impl Input<'_> {
    /// What the person typed. Claude Code also submits notices of finished tasks as prompts.
    pub fn typed_prompt(&self) -> Option<String> {
        self.prompt.and_then(json::text).filter(|prompt| !prompt.starts_with("<task-notification>"))
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// Lines that the person reads.
    pub for_person: Vec<String>,
    /// Text that the model reads, and pays for on every later request.
    pub for_model: Option<String>,
}

impl Reply {
    /// The JSON to print, if there is anything to say.
    pub fn encode(&self, event: Event) -> Option<String> {
        let mut reply = serde_json::Map::new();
        if !self.for_person.is_empty() {
            reply.insert("systemMessage".into(), self.for_person.join("\n").into());
        }
        if let Some(context) = &self.for_model {
            reply.insert("hookSpecificOutput".into(), json!({ "hookEventName": event, "additionalContext": context }));
        }
        (!reply.is_empty()).then(|| serde_json::Value::Object(reply).to_string())
    }
}
