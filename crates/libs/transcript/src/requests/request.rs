//! One request, and how its copies are told from other requests.

use std::sync::Arc;

use super::{Flags, Usage, key_of};

/// The name of a model that the log does not give.
pub const UNKNOWN_MODEL: &str = "unknown";

/// One API request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// A key that is the same for every copy of the request, in any log.
    pub key: i64,
    /// The model's name as it was logged, or [`UNKNOWN_MODEL`].
    pub model: Arc<str>,
    /// What the request used.
    pub usage: Usage,
    /// A hash of the token counts of a Codex request that has no id. Only they tell such a request
    /// from a fork's replay of it.
    pub(super) figures: Option<u64>,
    pub(super) id: Id,
}

/// How far a request's id can be trusted. Some relays give every reply the same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Id {
    Unique,
    /// A reply with another amount of input is another request.
    Doubtful,
    /// Its log has used the id twice, so a reply at another time is another request too.
    Reused,
}

impl Request {
    /// Whether `other`, which has the same key, is this same request.
    pub fn is_copy_of(&self, other: &Usage) -> bool {
        let own = &self.usage;
        let are_complete = own.flags.has(Flags::COMPLETE) && other.flags.has(Flags::COMPLETE);
        let has_same_input = own.tokens.input_side() == other.tokens.input_side();
        match self.id {
            Id::Unique => true,
            Id::Doubtful => has_same_input || !are_complete,
            Id::Reused => has_same_input && own.at_ms == other.at_ms,
        }
    }

    /// Returns its key, and then those to take while another request has the one before.
    pub fn keys(&self) -> impl Iterator<Item = i64> {
        let variants = [self.usage.tokens.input_side().into(), self.usage.at_ms as u64];
        let others = variants.into_iter().map(|variant| key_of(&self.key.to_le_bytes(), variant));
        std::iter::once(self.key).chain(others)
    }
}
