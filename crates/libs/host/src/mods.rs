//! The protocol between a mod's TypeScript shell and its binary.
//!
//! A request is one JSON object, and so is its reply. The types of both are generated into each
//! mod's `protocol.ts`, together with the plugin's own [`crate::Plugin::ModEvent`].

use anyhow::{Context as _, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use crate::hook;
use crate::view::View;

/// A mod and a binary that differ in this cannot work together.
pub const PROTOCOL_VERSION: u32 = 2;

/// The event of a mod that is there only to deliver the welcome and any complaint about an option.
#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case", rename = "ModEvent")]
pub enum OnlyLoaded {
    /// The mod has loaded.
    Loaded,
}

/// What the shell sends.
#[derive(Deserialize)]
pub(crate) struct Request<Event> {
    version: u32,
    /// Claude Code gives options to the mod, but not to the mod's child.
    #[serde(default)]
    pub options: Map<String, Value>,
    /// It comes from the previous reply, and is null at first.
    #[serde(default)]
    pub memory: Value,
    pub event: Event,
}

impl<Event: DeserializeOwned> Request<Event> {
    pub(crate) fn parse(json: &[u8]) -> Result<Self> {
        let request = serde_json::from_slice::<Self>(json);
        // Another version's event is unlikely to parse, and then the version is the cause to name.
        let version = match &request {
            Ok(request) => Some(request.version),
            Err(_) => base::json::Fields::parse(json).ok().map(|fields| fields.get("version")),
        };
        ensure!(
            version.is_none_or(|version| version == PROTOCOL_VERSION),
            "the mod and the binary differ in version: reinstall the plugin"
        );
        request.context("cannot read the mod's request")
    }
}

/// A plugin's answer to one event.
#[derive(Debug, Default, Serialize, TS)]
pub struct Reply {
    /// What the mod shows from now on.
    pub view: View,
    /// What a pane shows about this event alone.
    pub pane: Option<View>,
    /// The shell carries these out, once each.
    pub effects: Vec<Effect>,
    /// The answer to a slash command or a tool call.
    pub result: Option<String>,
    /// Why the event is refused, or put to the person.
    pub denial: Option<String>,
    /// When the view goes out of date by itself. The shell then sends the mod's refresh event.
    pub refresh_after_ms: Option<u32>,
}

impl Reply {
    /// Advice that goes with a tool's result. The text for the model is this reply's result.
    pub fn advising(advice: hook::Reply) -> Self {
        let effects = advice.for_person.into_iter().map(Effect::Log).collect();
        Self { result: advice.for_model, effects, ..Self::default() }
    }

    /// Advice that nothing waits for. The model reads it with its next request.
    pub fn telling(advice: hook::Reply) -> Self {
        let mut reply = Self::advising(advice);
        reply.effects.extend(reply.result.take().map(Effect::Tell));
        reply
    }
}

/// What the binary prints for one request.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    /// The plugin answered.
    Answer {
        /// Its answer.
        reply: Reply,
        /// The shell keeps this while the mod is loaded, and sends it with the next request.
        #[ts(type = "unknown")]
        memory: Value,
    },
    /// It could not, for this reason.
    Fault(String),
}

/// Something that the shell does once, besides drawing.
#[derive(Debug, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum Effect {
    /// A message that shows for a few seconds.
    Toast(String),
    /// A line in the conversation that only the person sees.
    Log(String),
    /// A notification outside the window, by whatever means the person has set up.
    Notify(String),
    /// Text for the clipboard.
    Copy(String),
    /// Text for the prompt editor, after whatever the person has typed. It is not sent.
    Fill(String),
    /// A note that the model reads with its next request.
    Tell(String),
}

impl Effect {
    /// Claude Code puts the plugin's name before a logged line itself.
    pub(crate) fn drop_name(&mut self, name: &str) {
        let Self::Log(line) = self else { return };
        let Some(after_name) = line.strip_prefix(name) else { return };
        if let Some(rest) = after_name.strip_prefix(": ").or(after_name.strip_prefix(" is on: ")) {
            *line = rest.to_owned();
        }
    }
}
