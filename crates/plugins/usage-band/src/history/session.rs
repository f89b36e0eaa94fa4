//! `usage-band session`: one session in detail.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Context as _, Result, bail};
use base::file::FileStamp;
use base::text;
use host::view::{Row, Tone, View};
use serde_json::{Value, json};
use transcript::{Log, ToolResults};

use super::ledger::Ledger;
use super::report::time;
use super::shares::{self, Shares};
use super::store::{self, Consulted};
use super::sums::{self, Names};
use super::table::{self, Column, Line};
use super::{Prices, titles};
use crate::Context;

const SHOWN_TOOLS: usize = 10;
const SHOWN_MATCHES: usize = 5;
const MAX_TOOL_COLUMNS: usize = 36;
const TOOL_COLUMNS: [Column; 5] = [
    Column::left(4, Tone::Text),      // Tool
    Column::right(4, Tone::Text),     // Tokens
    Column::left(3, Tone::Success),   // Bar
    Column::right(2, Tone::Inactive), // Results
    Column::right(1, Tone::Inactive), // Largest
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The start of its id, or a part of its title [default: this session, or the latest]
    #[arg(value_name = "ID|TITLE")]
    wanted: Option<String>,
    /// Print JSON, with every part
    #[arg(long)]
    json: bool,
}

struct Detail {
    id: String,
    title: Option<String>,
    first_ms: i64,
    largest_context: u32,
    shares: Shares,
    /// The results in the main conversation, the largest first. It is `None` if the log is gone.
    tools: Option<Vec<(String, ToolResults)>>,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<()> {
    let prices = Prices::load(context)?;
    let Consulted { answer: detail, mut notes } = store::consult(context, |ledger| {
        let names = Names::of(ledger, &prices)?;
        // A mistake in the name is no fault of the ledger's, so it is passed up as an answer.
        match choose(context, ledger, &names, arguments.wanted.as_deref()) {
            Ok(id) => Detail::gather(ledger, &names, id).map(Ok),
            Err(mistake) => Ok(Err(mistake)),
        }
    })?;
    let detail = detail?;
    notes.extend(detail.shares.caveats());
    if arguments.json {
        return Ok(writeln!(io::stdout(), "{:#}", detail.json(&notes))?);
    }
    let page = detail.page(context, &notes).draw(table::terminal_columns(&context.machine), true);
    Ok(write!(anstream::stdout(), "{page}")?)
}

fn choose(
    context: &Context,
    ledger: &Ledger,
    names: &Names,
    wanted: Option<&str>,
) -> Result<String> {
    let mut last_ms_of: BTreeMap<&str, i64> = BTreeMap::new();
    ledger.each_in(&(i64::MIN..i64::MAX), |entry| {
        if let Some(source) = names.sources.get(&entry.log) {
            let last_ms = last_ms_of.entry(&source.owner.session).or_default();
            *last_ms = entry.usage.at_ms.max(*last_ms);
        }
    })?;
    let mut sessions: Vec<_> = last_ms_of.keys().copied().collect();
    sessions.sort_by_key(|id| -last_ms_of[id]);
    let Some(wanted) = wanted else {
        let present = context.machine.session_id().filter(|id| last_ms_of.contains_key(id));
        return Ok(present.or(sessions.first().copied()).context("no usage was found")?.to_owned());
    };
    if last_ms_of.contains_key(wanted) {
        return Ok(wanted.to_owned());
    }
    let titles = titles::read(ledger, names, |_| true)?;
    let title_of = |id: &str| titles.get(id).map_or("", String::as_str);
    let words = wanted.to_lowercase();
    sessions.retain(|id| id.starts_with(&words) || title_of(id).to_lowercase().contains(&words));
    match sessions[..] {
        [] => bail!("no session's id starts with {wanted:?}, and no title has it"),
        [only] => Ok(only.to_owned()),
        _ => {
            let latest = sessions.iter().take(SHOWN_MATCHES);
            let listed: Vec<_> = latest.map(|id| format!("{id} {}", title_of(id))).collect();
            bail!("{} sessions match {wanted:?}. The latest: {}", sessions.len(), listed.join("; "))
        }
    }
}

impl Detail {
    fn gather(ledger: &Ledger, names: &Names, id: String) -> Result<Self> {
        let mut entries = Vec::new();
        ledger.each_in(&(i64::MIN..i64::MAX), |entry| {
            if names.sources.get(&entry.log).is_some_and(|source| source.owner.session == id) {
                entries.push(entry);
            }
        })?;
        Ok(Self {
            title: titles::read(ledger, names, |other| other == id)?.remove(&id),
            first_ms: entries.iter().map(|entry| entry.usage.at_ms).min().unwrap_or(0),
            largest_context: entries.iter().map(|entry| entry.usage.context).max().unwrap_or(0),
            tools: tool_results(ledger, names, &id)?,
            shares: Shares::of(entries, names, |_, _, _| true),
            id,
        })
    }

    fn project(&self) -> &str {
        self.shares.project_of.get(&self.id).map_or("", String::as_str)
    }

    fn json(&self, notes: &[String]) -> Value {
        let tool = |(name, results): &(String, ToolResults)| {
            let ToolResults { count, tokens, largest } = results;
            json!({"name": name, "results": count, "tokens": tokens, "largest": largest})
        };
        let shares = &self.shares;
        json!({
            "session": self.id,
            "title": self.title,
            "project": self.project(),
            "first_request": time(self.first_ms),
            "last_request": time(shares.total.last_ms),
            "largest_context": self.largest_context,
            "total": shares.part_json("name", json!("total"), &shares.total),
            "models": shares.parts_json(&shares.models),
            "subagents": shares.parts_json(&shares.subagents),
            "cache_rebuilds": shares.parts_json(&shares.rebuilds),
            "tool_results": self.tools.as_ref().map(|tools| tools.iter().map(tool).collect::<Value>()),
            "notes": notes,
        })
    }

    fn page(&self, context: &Context, notes: &[String]) -> View {
        let zone = context.machine.time_zone();
        let when = |ms| zone.to_datetime(time(ms)).strftime("%Y-%m-%d %H:%M").to_string();
        let shares = &self.shares;
        let project = sums::project_label(self.project(), &context.machine.home);
        let span = format!("{project}, {} to {}", when(self.first_ms), when(shares.total.last_ms));
        let largest = text::tokens(self.largest_context.into());
        let mut heading = vec![(Tone::Inactive, self.id.as_str())];
        if let Some(title) = &self.title {
            heading.insert(0, (Tone::Heading, title));
        }
        let mut rows = vec![
            Row::prose(heading),
            Row::prose([(Tone::Text, span)]),
            Row::prose([(Tone::Text, format!("{}, largest context {largest}", shares.summary()))]),
        ];
        rows.extend(table::align(&shares::COLUMNS, &shares.common_sections(context)));
        rows.push(Row::blank());
        rows.extend(self.tool_rows(context));
        rows.extend(notes.iter().map(|note| Row::prose([(Tone::Inactive, note)])));
        View { rows }
    }

    fn tool_rows(&self, context: &Context) -> Vec<Row> {
        let note = |words: &str| Row::prose([(Tone::Inactive, words)]);
        let tools = match self.tools.as_deref() {
            None => return vec![note("The tools' results are unknown, since the log is gone.")],
            Some([]) => return vec![note("The main conversation has no tool results.")],
            Some(tools) => tools,
        };
        let all: u64 = tools.iter().map(|(_, results)| results.tokens).sum();
        let titles = ["Tool results", "Tokens", "", "Results", "Largest"].map(str::to_owned);
        let mut lines = vec![Line { tone: Some(Tone::Heading), cells: titles }];
        for (name, results) in tools.iter().take(SHOWN_TOOLS) {
            let cells = [
                table::clip_label(name, MAX_TOOL_COLUMNS),
                text::tokens(results.tokens),
                table::bar(results.tokens as f64 / all as f64, &context.options),
                text::thousands(results.count),
                text::tokens(results.largest),
            ];
            lines.push(Line { tone: None, cells });
        }
        let mut rows = table::align(&TOOL_COLUMNS, &lines);
        rows.push(note("These went into the main conversation. Tokens are estimated from length."));
        rows
    }
}

fn tool_results(
    ledger: &Ledger,
    names: &Names,
    id: &str,
) -> Result<Option<Vec<(String, ToolResults)>>> {
    let mut tools = None;
    for (&log, source) in &names.sources {
        if source.owner.session != id || !source.owner.subagent.is_empty() {
            continue;
        }
        let (path, _) = ledger.place_of(log)?;
        // A subagent whose type is unknown has only its log's name to show what it is.
        let is_subagent =
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("agent-"));
        if let Some(stamp) = FileStamp::of(&path).filter(|_| !is_subagent) {
            transcript::add_tool_results(&Log { path, stamp }, tools.get_or_insert_default())?;
        }
    }
    Ok(tools.map(|tools| {
        let mut tools = Vec::from_iter(tools);
        tools.sort_by_key(|(_, results)| std::cmp::Reverse(results.tokens));
        tools
    }))
}
