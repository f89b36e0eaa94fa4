//! The real Claude Code in a scratch home, against a scripted API on loopback.
//!
//! ```no_run
//! use harness::{Reply, Sandbox};
//!
//! let sandbox = Sandbox::with_plugins(&["usage-band"]);
//! sandbox.api.on("HELLO", [Reply::text("Hi.").limits(23.5, 61.0)]);
//! let mut terminal = sandbox.terminal(120);
//! terminal.say("HELLO");
//! terminal.wait_for("76% left");
//! ```
//!
//! Whatever goes wrong here panics with its cause, as a failed assertion would.

#![allow(clippy::unwrap_used)]

mod api;
pub mod first_release;
mod forge;
mod github;
pub mod history;
mod marketplace;
mod openai;
mod run;
pub mod samples;
mod sandbox;
pub mod server;
mod terminal;
pub mod workspace;

pub use api::{Api, Reply};
pub use forge::Forge;
pub use github::GitHub;
pub use marketplace::Marketplace;
pub use openai::OpenAi;
pub use run::{Ran, Run, eventually};
pub use sandbox::Sandbox;
pub use terminal::Terminal;
