//! The protocol between a mod's TypeScript shell and its binary.

use base::json::Fields;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::view::View;

pub const PROTOCOL_VERSION: u32 = 1;

pub struct Request<'a> {
    pub version: u32,
    /// Claude Code gives options to the mod, but not to the mod's child.
    pub options: Map<String, Value>,
    /// The previous reply's `memory`.
    pub memory: Value,
    /// JSON, in a shape that each mod and its binary agree on.
    pub event: &'a str,
}

impl<'a> Request<'a> {
    pub fn parse(json: &'a [u8]) -> anyhow::Result<Self> {
        let fields = Fields::parse(json)?;
        let event = str::from_utf8(fields.raw("event").unwrap_or_default())?;
        Ok(Self {
            version: fields.get("version"),
            options: fields.get("options"),
            memory: fields.get("memory"),
            event,
        })
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Reply {
    pub version: u32,
    pub view: View,
    /// What a pane shows about this event alone.
    pub pane: Option<View>,
    pub effects: Vec<Effect>,
    /// The answer to a slash command or a tool call.
    pub result: Option<String>,
    /// Why the event is refused, or put to the person.
    pub denial: Option<String>,
    /// When the view goes out of date by itself.
    pub refresh_after_ms: Option<u32>,
    /// Kept by the mod for as long as it is loaded, and sent with the next request.
    #[cfg_attr(feature = "typescript", ts(type = "unknown"))]
    pub memory: Value,
}

impl Default for Reply {
    fn default() -> Self {
        Self {
            version: PROTOCOL_VERSION,
            view: View::default(),
            pane: None,
            effects: Vec::new(),
            result: None,
            denial: None,
            refresh_after_ms: None,
            memory: Value::Null,
        }
    }
}

#[derive(Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum Effect {
    Toast(String),
    /// A line in the conversation that only the person sees.
    Log(String),
    /// A notification outside the window, by whatever means the person has set up.
    Notify(String),
    /// Text for the clipboard.
    Copy(String),
    /// A note that the model reads with its next request.
    Tell(String),
}

impl Effect {
    /// Claude Code puts the plugin's name before a logged line itself.
    pub(crate) fn drop_name(&mut self, name: &str) {
        if let Self::Log(line) = self
            && let Some(rest) = line
                .strip_prefix(name)
                .and_then(|rest| rest.strip_prefix(": ").or(rest.strip_prefix(" is on: ")))
        {
            *line = rest.to_owned();
        }
    }
}
