//! Limits, context, cache and cost in one row, above the prompt or as a status line; and the
//! history of where they went.

mod alerts;
mod band;
mod budget;
mod checks;
mod codex;
mod cold_cache;
mod corrections;
mod facts;
mod history;
mod next_event;
mod options;
mod row;
mod session;
mod smart_zone;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result};
use host::doctor::Check;
use host::hook::{self, Event, Registration};
use host::view::{Row, Tone, View};
use host::{Manifest, Plugin, Replaces, mods};
use serde::Deserialize;
use ts_rs::TS;

use crate::band::{Memory, Occasion};
use crate::facts::Facts;
use crate::history::{report, store, why};
use crate::options::Options;
use crate::session::{Measurement, Session};

type Context = host::Context<UsageBand>;

/// Claude Code indents a status line and keeps a margin after it.
const STATUS_LINE_MARGINS: usize = 4;

pub struct UsageBand;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show tokens and cost by day, week, month, 5-hour window, session, project, model or account
    Report(report::Arguments),
    /// Show one session in detail, with the tools whose results filled its context
    Session(history::session::Arguments),
    /// Show what used up the present 5-hour or 7-day window
    Why(why::Arguments),
    /// Delete the usage history
    Forget {
        /// Do not ask first. Required when there is no terminal
        #[arg(long, short)]
        yes: bool,
    },
    /// Draw the row from a Claude Code status-line payload on stdin
    Statusline {
        /// Fit the row to this many columns [default: the terminal's, from COLUMNS]
        #[arg(long, value_name = "N")]
        columns: Option<usize>,
    },
    /// Look through every Codex log for newer limits
    #[command(hide = true)]
    SweepCodex,
    /// Bring the history up to date
    #[command(hide = true)]
    Index,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ModEvent {
    /// The band is to be drawn again.
    Refresh(Box<Measurement>),
    /// Something has happened that the budgets have a say in.
    Check { measurement: Box<Measurement>, occasion: Occasion },
    /// The answer is to come after this many milliseconds. Claude Code gives up on a hook that
    /// waits for long, unless it is waiting for a process.
    Sleep(u32),
    /// The person has typed `/usage-why` with this argument, or pressed this button in its pane.
    Why(String),
}

impl Plugin for UsageBand {
    const MANIFEST: Manifest = Manifest {
        name: "usage-band",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["usage", "rate-limits", "context", "statusline", "codex", "cost"],
        hooks: &[Registration::on(Event::SessionStart), Registration::on(Event::SessionEnd)],
        shortcuts: &[],
    };
    const REPLACES: Replaces = Replaces::plugins(&["usage-band"]);
    type Options = Options;
    type Command = Command;
    type ModEvent = ModEvent;
    type ModMemory = Memory;

    fn what_is_active(_: &Context) -> String {
        "your limits, context and cache are above the prompt, and /usage-why shows where they went"
            .to_owned()
    }

    fn on_hook(context: &Context, input: &hook::Input) -> Result<hook::Reply> {
        match input.event {
            Event::SessionStart => store::keep_current(context),
            // The next start may come after Claude Code has cleaned this transcript up.
            Event::SessionEnd => store::start_indexer(context),
            _ => {}
        }
        Ok(hook::Reply::default())
    }

    fn on_mod(context: &Context, event: &ModEvent, memory: &mut Memory) -> Result<mods::Reply> {
        Ok(match event {
            ModEvent::Refresh(measurement) => band::answer(context, measurement, None, memory),
            ModEvent::Check { measurement, occasion } => {
                band::answer(context, measurement, Some(occasion), memory)
            }
            ModEvent::Sleep(ms) => {
                std::thread::sleep(Duration::from_millis((*ms).into()));
                mods::Reply::default()
            }
            ModEvent::Why(window) => why_pane(context, window),
        })
    }

    fn checks(context: &Context) -> Vec<Check> {
        checks::all(context)
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        match command {
            Command::Statusline { columns } => status_line(context, columns)?,
            Command::Report(arguments) => report::run(context, &arguments)?,
            Command::Session(arguments) => history::session::run(context, &arguments)?,
            Command::Why(arguments) => why::run(context, &arguments)?,
            Command::Forget { yes } => return store::forget(context, yes),
            Command::SweepCodex => codex::sweep(context),
            Command::Index => store::index_in_background(context),
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn why_pane(context: &Context, window: &str) -> mods::Reply {
    let window = if window.trim().is_empty() { "5h" } else { window };
    let window = why::parse_window(window).map_err(anyhow::Error::msg);
    let view = match window.and_then(|window| why::pane(context, window)) {
        Ok(view) => view,
        Err(error) => View { rows: vec![Row::prose([(Tone::Error, format!("{error:#}"))])] },
    };
    mods::Reply { result: Some(view.draw(usize::MAX, false)), view, ..mods::Reply::default() }
}

fn status_line(context: &Context, columns: Option<usize>) -> Result<()> {
    let payload = base::stdin::read()?;
    let session = Session::from_status_line(&payload)
        .context("expected Claude Code's status-line JSON on stdin")?;
    store::keep_current(context);
    let columns = columns.or_else(|| room_in_terminal(context)).unwrap_or(usize::MAX);
    // Stdout is a pipe here, but Claude Code draws the colours that it finds in it.
    let with_colour = context.machine.variable("NO_COLOR").is_none();
    let row = row::draw(&Facts::gather(context, session), &context.options);
    Ok(writeln!(io::stdout(), "{}", row.draw(columns, with_colour))?)
}

fn room_in_terminal(context: &Context) -> Option<usize> {
    let columns: usize = context.machine.variable("COLUMNS")?.parse().ok()?;
    Some(columns.saturating_sub(STATUS_LINE_MARGINS))
}
