//! Reads the JSON Lines logs of Claude Code and Codex. Neither format is stable, so unknown
//! fields, nulls and lines that do not parse are passed over.

mod backwards;
pub mod codex;
