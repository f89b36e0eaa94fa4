//! Whose thread a Codex log is.

use serde::Deserialize;

/// The payload of a `session_meta` line.
#[derive(Default, Deserialize)]
pub struct Meta {
    pub id: Option<String>,
    session_id: Option<String>,
    pub cwd: Option<String>,
    pub forked_from_id: Option<String>,
    parent_thread_id: Option<String>,
    agent_role: Option<String>,
    #[serde(default)]
    source: serde_json::Value,
}

impl Meta {
    pub fn parse(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct MetaLine {
            payload: Meta,
        }
        let line: MetaLine = serde_json::from_str(&base::text::decode(line)).ok()?;
        Some(line.payload)
    }

    /// Returns the thread that started this one as a subagent.
    pub fn parent(&self) -> Option<&str> {
        self.parent_thread_id.as_deref().or_else(|| self.spawn_field("parent_thread_id"))
    }

    /// Returns `None` when the thread is not a subagent's.
    pub fn subagent_role(&self) -> Option<&str> {
        let subagent = &self.source["subagent"];
        if self.parent().is_none() && subagent.is_null() {
            return None;
        }
        let role = self.agent_role.as_deref().or_else(|| self.spawn_field("agent_role"));
        Some(role.or(subagent.as_str()).unwrap_or("default"))
    }

    /// Returns the session that the thread `id` counts towards.
    pub fn root_session<'a>(&'a self, id: &'a str) -> &'a str {
        let Some(parent) = self.parent() else { return id };
        match &self.session_id {
            Some(root) if root != id => root,
            _ => parent,
        }
    }

    fn spawn_field(&self, name: &str) -> Option<&str> {
        self.source["subagent"]["thread_spawn"][name].as_str()
    }
}
