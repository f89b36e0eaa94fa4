//! Limits, context, cache and cost in one row: above the prompt, or as a status line.

mod alerts;
mod checks;
mod codex;
mod corrections;
mod facts;
mod next_event;
mod options;
mod row;
mod session;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use host::doctor::Check;
use host::hook::{Event, Registration};
use host::view::View;
use host::{Manifest, Plugin, mods};
use serde::{Deserialize, Serialize};

use crate::alerts::Announced;
use crate::facts::Facts;
use crate::options::Options;
use crate::session::Session;

type Context = host::Context<UsageBand>;

/// Claude Code indents a status line and keeps a margin after it.
const STATUS_LINE_MARGINS: usize = 4;

pub struct UsageBand;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Draw the row from a Claude Code status-line payload on stdin
    Statusline {
        /// Fit the row to this many columns [default: the terminal's, from COLUMNS]
        #[arg(long, value_name = "N")]
        columns: Option<usize>,
    },
    /// Look through every Codex log for newer limits
    #[command(hide = true)]
    SweepCodex,
}

/// What the mod keeps for us between refreshes.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// `/clear` changes the session's id but keeps its limits, so the first id stands for it.
    first_session: Option<String>,
    announced: Option<Announced>,
    cache_owner: corrections::CacheOwner,
}

impl Plugin for UsageBand {
    const MANIFEST: Manifest = Manifest {
        name: "usage-band",
        description: env!("CARGO_PKG_DESCRIPTION"),
        keywords: &["usage", "rate-limits", "context", "statusline", "codex"],
        // The hook only fetches the binary and gives notices, also when the mod cannot load.
        hooks: &[Registration::on(Event::SessionStart)],
        has_mod: true,
        shortcuts: &[],
    };
    type Options = Options;
    type Command = Command;

    fn what_is_active(_: &Context) -> String {
        "your limits, context and cache are above the prompt".to_owned()
    }

    fn on_mod(context: &Context, request: &mods::Request) -> Result<mods::Reply> {
        let mut memory = Memory::deserialize(&request.memory).unwrap_or_default();
        let id =
            memory.first_session.get_or_insert_with(|| context.machine.session_id().unwrap_or_default().to_owned());
        let mut session = Session::from_mod(id.clone(), request.event.get()).context("cannot read the mod's event")?;
        corrections::recall_ceiling(context, &mut session);
        corrections::notice_model_switch(&mut memory.cache_owner, &mut session);
        let facts = Facts::gather(context, session);
        let toast = alerts::toast(&mut memory.announced, &facts, &context.options);
        Ok(mods::Reply {
            view: View { rows: vec![row::draw(&facts, &context.options)] },
            effects: toast.map(mods::Effect::Toast).into_iter().collect(),
            refresh_after_ms: Some(row::next_change_ms(&facts)),
            memory: serde_json::to_value(memory)?,
            ..mods::Reply::default()
        })
    }

    fn checks(context: &Context) -> Vec<Check> {
        checks::all(context)
    }

    fn run(context: &Context, command: Command) -> Result<ExitCode> {
        match command {
            Command::Statusline { columns } => status_line(context, columns)?,
            Command::SweepCodex => codex::sweep(context),
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn status_line(context: &Context, columns: Option<usize>) -> Result<()> {
    let session =
        Session::from_status_line(&host::read_stdin()?).context("expected Claude Code's status-line JSON on stdin")?;
    let terminal_columns = || context.machine.variable("COLUMNS")?.parse::<usize>().ok();
    let columns = columns.or_else(|| Some(terminal_columns()?.saturating_sub(STATUS_LINE_MARGINS)));
    // Stdout is a pipe here, but Claude Code draws the colours that it finds in it.
    let with_colour = context.machine.variable("NO_COLOR").is_none();
    let row = row::draw(&Facts::gather(context, session), &context.options);
    Ok(writeln!(io::stdout(), "{}", row.draw(columns.unwrap_or(usize::MAX), with_colour))?)
}
