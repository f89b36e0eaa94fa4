//! Reads the JSON Lines logs of Claude Code and Codex. Neither format is stable, so unknown
//! fields, nulls and lines that do not parse are passed over.

mod backwards;
pub mod codex;
mod live_context;

pub use live_context::{Basis, LiveContext, live_context};
