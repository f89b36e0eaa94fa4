//! `usage-band why`: what filled the present window.

mod breakdown;
mod json;
mod page;

use std::io::{self, Write};

use anyhow::Result;
use host::view::View;
use limits::{ClaudeWindow, Reading};
use transcript::codex::MAIN_LIMIT;
use transcript::requests::Agent;

use self::breakdown::Breakdown;
use super::report::agent_parser;
use super::{Prices, table};
use crate::{Context, codex};

const BASIS: &str = "A local estimate: shares of the API-price equivalent in this machine's logs, \
    but for those of your other accounts. Other devices and the web count towards a limit too.";
/// Codex has written 299 minutes for five hours, so its windows are matched loosely.
const LENGTH_TOLERANCE_MINUTES: u32 = 30;

#[derive(clap::Args)]
pub struct Arguments {
    /// Which limit [default: 5h, unless Codex has only a weekly limit]
    #[arg(value_name = "5h|7d", value_parser = parse_window)]
    window: Option<ClaudeWindow>,
    /// Whose limit
    #[arg(long, default_value = "claude", value_parser = agent_parser(), ignore_case = true)]
    agent: Agent,
    /// Print JSON, with every part
    #[arg(long)]
    json: bool,
}

pub fn parse_window(text: &str) -> Result<ClaudeWindow, &'static str> {
    let named = ClaudeWindow::BOTH
        .into_iter()
        .find(|window| window.label().eq_ignore_ascii_case(text.trim()));
    named.ok_or("the window is 5h or 7d")
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<()> {
    let agent = arguments.agent;
    let window = arguments.window.unwrap_or_else(|| default_window(context, agent));
    let breakdown = break_down(context, agent, window)?;
    if arguments.json {
        return Ok(writeln!(io::stdout(), "{:#}", breakdown.json())?);
    }
    let page = breakdown.page(context).draw(table::terminal_columns(&context.machine), true);
    Ok(write!(anstream::stdout(), "{page}")?)
}

/// Returns the view that `/usage-why` opens.
pub fn pane(context: &Context, window: ClaudeWindow) -> Result<View> {
    Ok(break_down(context, Agent::Claude, window)?.page(context))
}

fn break_down(context: &Context, agent: Agent, window: ClaudeWindow) -> Result<Breakdown> {
    let prices = Prices::load(context)?;
    let reading = current_reading(context, agent, window);
    Breakdown::gather(context, &prices, agent, window, reading)
}

fn default_window(context: &Context, agent: Agent) -> ClaudeWindow {
    if agent == Agent::Codex {
        for window in ClaudeWindow::BOTH {
            if current_reading(context, agent, window).is_some() {
                return window;
            }
        }
    }
    ClaudeWindow::FiveHour
}

/// Returns `None` unless there is a reading that says when the present window ends.
fn current_reading(context: &Context, agent: Agent, window: ClaudeWindow) -> Option<Reading> {
    let reading = match agent {
        Agent::Claude => claude_reading(context, window)?,
        Agent::Codex => codex_reading(context, window)?,
    };
    if reading.window.resets_at.is_none() || !reading.is_current(context.machine.now) {
        return None;
    }
    Some(reading)
}

fn claude_reading(context: &Context, window: ClaudeWindow) -> Option<Reading> {
    let session = context.machine.session_id().unwrap_or_default();
    let mut standing = context.tolerate(limits::standing(&context.machine, session))?;
    standing.readings.remove(&window)
}

fn codex_reading(context: &Context, window: ClaudeWindow) -> Option<Reading> {
    let today = context.machine.time_zone().to_datetime(context.machine.now).date();
    let limits = codex::limits(context, today);
    let limit = limits.iter().find(|limit| limit.id == MAIN_LIMIT)?;
    let is_as_long = |minutes: u32| minutes.abs_diff(window.minutes()) < LENGTH_TOLERANCE_MINUTES;
    let found = limit.windows.iter().find(|found| found.minutes.is_some_and(is_as_long))?;
    Some(Reading::new(*found, limit.at))
}
