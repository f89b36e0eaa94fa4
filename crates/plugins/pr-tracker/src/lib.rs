//! Keeps a session's pull requests in sight.

mod address;
mod band;
mod command;
mod draft;
mod events;
mod gh;
mod listing;
mod poll;
mod pull;
mod tool_use;
mod watchlist;

use std::process::ExitCode;

use anyhow::{Context as _, Result};
use host::doctor::Check;
use host::hook::{self, Event, Registration};
use host::{Manifest, Plugin, Replaces, mods};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::address::Address;
use crate::events::{Memory, ModEvent};
pub use crate::pull::Pull;

type Context = host::Context<PrTracker>;

pub struct PrTracker;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// # Notify
    /// Raise a notification when a check fails, a review arrives or a pull request is ready to merge.
    pub notify: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { notify: true }
    }
}

impl host::options::Options for Options {}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the pull requests of every session, as they were last read
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Read one pull request, and store it for every session
    #[command(hide = true)]
    Poll { url: String },
}

impl Plugin for PrTracker {
    const MANIFEST: Manifest = Manifest {
        name: "pr-tracker",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["github", "pull-requests", "reviews", "ci"],
        hooks: &[Registration::on(Event::SessionStart)],
        shortcuts: &[],
    };
    const IS_CORE: bool = false;
    const REPLACES: Replaces = Replaces::plugins(&["pr-tracker"]);
    type Options = Options;
    type Command = Command;
    type ModEvent = ModEvent;
    type ModMemory = Memory;

    fn what_is_active(_: &Context) -> String {
        "the pull requests that this session opens are shown above the prompt".to_owned()
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        if input.event == Event::SessionStart {
            watchlist::folder(context).sweep(context.machine.now);
            poll::folder(context).sweep(context.machine.now);
        }
        Ok(hook::Reply::default())
    }

    fn on_mod(context: &Context, event: &ModEvent, memory: &mut Memory) -> Result<mods::Reply> {
        Ok(events::answer(context, event, memory))
    }

    fn checks(context: &Context) -> Vec<Check> {
        let sessions = listing::sessions(context);
        let gh = match gh::version() {
            Err(_) if sessions.is_empty() => Check::not_set_up("gh", gh::HOW_TO_INSTALL),
            version => Check::new("gh", version, gh::HOW_TO_INSTALL),
        };
        let fix = "Put that right, then run /pr-tracker refresh in the session.";
        vec![gh, Check::new("pull requests", listing::health(&sessions), fix)]
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        match command {
            Command::List { json } => listing::print(context, json)?,
            Command::Poll { url } => {
                let address = Address::parse(&url).context("that is no pull request's address")?;
                // Nobody reads this process's errors, so they go to the log that `doctor` shows.
                context.tolerate(poll::run(context, &address));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
