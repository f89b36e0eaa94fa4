//! Reads the JSON Lines logs of Claude Code and Codex. Neither format is stable, so unknown
//! fields, nulls and lines that do not parse are passed over.

#![warn(missing_docs)]

mod backwards;
pub mod codex;
mod estimate;
mod live_context;
mod log;
pub mod recap;
pub mod requests;
mod title;
mod tool_results;
mod walk;

pub use live_context::{Basis, LiveContext, live_context};
pub use log::Log;
pub use title::TitlePlace;
pub use tool_results::{ToolResults, add_tool_results};
pub use walk::{FoundLog, logs_in, visit_logs};
