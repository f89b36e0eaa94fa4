//! What a command hook receives and answers.

use std::path::PathBuf;

use base::json::Fields;
use serde::{Deserialize, Serialize};
use serde_json::json;

const TEXT_END_BYTES: usize = 4 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    SessionStart,
    SessionEnd,
    UserPromptSubmit,
    PreToolUse,
    PreSkillShellCommand,
    PostToolUse,
    PostToolBatch,
    Stop,
    StopFailure,
    #[default]
    #[serde(other)]
    Other,
}

/// A hook that a plugin registers.
#[derive(Debug, Clone, Copy)]
pub struct Registration {
    pub event: Event,
    pub matcher: Option<&'static str>,
    /// The session does not wait for it, and only the model hears from it.
    pub is_async: bool,
}

impl Registration {
    pub const fn on(event: Event) -> Self {
        Self { event, matcher: None, is_async: false }
    }

    pub const fn matching(event: Event, matcher: &'static str) -> Self {
        Self { matcher: Some(matcher), ..Self::on(event) }
    }

    pub const fn in_background(self) -> Self {
        Self { is_async: true, ..self }
    }
}

#[derive(Debug, Default)]
pub struct Input<'a> {
    pub event: Event,
    pub session_id: String,
    pub transcript_path: PathBuf,
    pub cwd: PathBuf,
    /// Set only inside a subagent.
    pub agent_id: Option<String>,
    /// Why a session starts or ends: `startup`, `resume`, `clear`, `compact` and so on.
    pub cause: String,
    pub tool_name: String,
    pub tool_use_id: String,
    /// The model that makes a tool call.
    pub model: Option<String>,
    arguments: Fields<'a>,
    fields: Fields<'a>,
}

impl<'a> Input<'a> {
    pub fn parse(payload: &'a [u8]) -> anyhow::Result<Self> {
        let fields = Fields::parse(payload)?;
        Ok(Self {
            event: fields.get("hook_event_name"),
            session_id: fields.get("session_id"),
            transcript_path: fields.get("transcript_path"),
            cwd: fields.get("cwd"),
            agent_id: fields.text("agent_id"),
            cause: fields.text("source").or_else(|| fields.text("reason")).unwrap_or_default(),
            tool_name: fields.get("tool_name"),
            tool_use_id: fields.get("tool_use_id"),
            model: fields.text("model"),
            arguments: fields.object("tool_input"),
            fields,
        })
    }

    /// A text argument of the tool call.
    pub fn argument(&self, name: &str) -> Option<String> {
        self.arguments.text(name)
    }

    /// The same, less its middle if it is long.
    pub fn argument_ends(&self, name: &str) -> Option<String> {
        self.arguments.text_ends(name, TEXT_END_BYTES)
    }

    /// All the arguments, with one of them replaced.
    pub fn arguments_with(&self, name: &str, value: &str) -> serde_json::Value {
        let mut arguments = self.arguments.to_value();
        arguments[name] = value.into();
        arguments
    }

    /// The file that an editing tool changes.
    pub fn edited_file(&self) -> Option<PathBuf> {
        Some(self.cwd.join(self.argument("file_path").or_else(|| self.argument("notebook_path"))?))
    }

    /// What the person typed, less the middle of a very long paste. Claude Code also submits
    /// notices of finished tasks as prompts.
    pub fn typed_prompt(&self) -> Option<String> {
        self.fields
            .text_ends("prompt", TEXT_END_BYTES)
            .filter(|prompt| !prompt.starts_with("<task-notification>"))
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// Lines that the person reads.
    pub for_person: Vec<String>,
    /// Text that the model reads, and pays for on every later request.
    pub for_model: Option<String>,
    /// With its reason, which both read.
    pub decision: Option<(Decision, String)>,
    /// Replaces the tool call's arguments.
    pub new_arguments: Option<serde_json::Value>,
}

/// There is no `Allow`: that would skip the person's own permission prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Ask,
    Deny,
}

impl Reply {
    pub fn deciding(decision: Decision, reason: String) -> Self {
        Self { decision: Some((decision, reason)), ..Self::default() }
    }

    /// The JSON to print, if there is anything to say.
    pub fn encode(&self, event: Event) -> Option<String> {
        let mut reply = serde_json::Map::new();
        if !self.for_person.is_empty() {
            reply.insert("systemMessage".into(), self.for_person.join("\n").into());
        }
        let mut specific = json!({ "hookEventName": event });
        if let Some(context) = &self.for_model {
            specific["additionalContext"] = json!(context);
        }
        if let Some((decision, reason)) = &self.decision {
            (specific["permissionDecision"], specific["permissionDecisionReason"]) =
                (json!(decision), json!(reason));
        }
        if let Some(arguments) = &self.new_arguments {
            specific["updatedInput"] = arguments.clone();
        }
        if self.for_model.is_some() || self.decision.is_some() || self.new_arguments.is_some() {
            reply.insert("hookSpecificOutput".into(), specific);
        }
        (!reply.is_empty()).then(|| serde_json::Value::Object(reply).to_string())
    }
}
