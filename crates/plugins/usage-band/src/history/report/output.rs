//! A report as JSON records, CSV or a table.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::Result;
use base::json::as_text;
use base::text;
use host::view::{Row, Tone, View};
use jiff::tz::TimeZone;
use serde_json::{Map, Value, json};
use transcript::requests::Agent;

use super::{Grouping, Key, Report, time};
use crate::Context;
use crate::history::Prices;
use crate::history::sums::{self, Sum};
use crate::history::table::{self, Column, Line};

const COLUMNS: [Column; 9] = [
    Column::left(9, Tone::Text),    // Label
    Column::right(6, Tone::Text),   // Requests
    Column::right(4, Tone::Text),   // Input
    Column::right(5, Tone::Text),   // Output
    Column::right(3, Tone::Text),   // Cache read
    Column::right(2, Tone::Text),   // Cache write
    Column::right(8, Tone::Text),   // Tokens
    Column::right(9, Tone::Text),   // Cost
    Column::left(7, Tone::Success), // Bar
];

/// A label leaves this much of the terminal for the figures beside it.
const FIGURE_COLUMNS: usize = 20;
const MIN_LABEL_COLUMNS: usize = 10;
const MAX_LABEL_COLUMNS: usize = 40;

impl Report {
    pub(super) fn print_json(&self, context: &Context, notes: &[String]) -> Result<()> {
        let rows: Vec<_> = self.rows.iter().map(|(key, sum)| self.record(key, sum)).collect();
        let document = json!({
            "rows": rows,
            "incomplete_requests": self.total().incomplete,
            "cost_basis": cost_basis(context),
            "notes": notes,
        });
        Ok(writeln!(io::stdout(), "{document:#}")?)
    }

    pub(super) fn print_csv(&self, notes: &[String]) -> Result<()> {
        for note in notes {
            eprintln!("usage-band: {}", text::plain(note));
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        // The header comes from a blank record, so that an empty report has one too.
        let blank = Key { group: String::new(), agent: Agent::Claude, model: String::new() };
        writer.write_record(self.record(&blank, &Sum::default()).keys())?;
        for (key, sum) in &self.rows {
            let record = self.record(key, sum);
            writer.write_record(record.values().map(|value| text::inert_cell(&as_text(value))))?;
        }
        Ok(io::stdout().write_all(&writer.into_inner()?)?)
    }

    fn record(&self, key: &Key, sum: &Sum) -> Map<String, Value> {
        let mut record = Map::new();
        record.insert(self.by.field().into(), json!(key.group));
        if self.by == Grouping::Session {
            record.insert("project".into(), json!(self.project_of.get(&key.group)));
            record.insert("last_request".into(), json!(time(sum.last_ms)));
        }
        record.insert("agent".into(), json!(key.agent));
        record.insert("model".into(), json!(key.model));
        if let Value::Object(counts) = json!(sum) {
            record.extend(counts);
        }
        record.insert("cost_usd".into(), json!(sum.cost_usd()));
        record
    }

    pub(super) fn print_table(
        &self,
        context: &Context,
        zone: &TimeZone,
        notes: &[String],
    ) -> Result<()> {
        let room = table::terminal_columns(&context.machine);
        let mut rows = Vec::new();
        if self.rows.is_empty() {
            rows.push(Row::prose([(Tone::Text, "No usage was found.")]));
        } else {
            rows.extend(self.table(context, zone, room));
            rows.push(Row::prose([(Tone::Inactive, cost_basis(context))]));
        }
        rows.extend(notes.iter().map(|note| Row::prose([(Tone::Inactive, note)])));
        Ok(write!(anstream::stdout(), "{}", View { rows }.draw(room, true))?)
    }

    fn table(&self, context: &Context, zone: &TimeZone, room: usize) -> Vec<Row> {
        let groups = self.groups();
        let largest = groups.iter().map(|(_, sum)| sum.weight).fold(0.0, f64::max);
        let label_columns =
            room.saturating_sub(FIGURE_COLUMNS).clamp(MIN_LABEL_COLUMNS, MAX_LABEL_COLUMNS);

        let mut lines = vec![Line { tone: Some(Tone::Heading), cells: titles(self.by) }];
        for (group, sum) in &groups {
            let label = table::clip_label(&self.label(context, zone, group, sum), label_columns);
            let bar = table::bar(sum.weight / largest, &context.options);
            lines.push(Line { tone: None, cells: cells(label, sum, bar) });
        }
        let total = cells("Total".to_owned(), &self.total(), String::new());
        lines.push(Line { tone: Some(Tone::Heading), cells: total });
        table::align(&COLUMNS, &lines)
    }

    /// Adds up each group's agents and models. Periods and sessions end with the latest, which is
    /// then nearest the prompt. Projects and models start with the largest.
    fn groups(&self) -> Vec<(&str, Sum)> {
        let mut groups: BTreeMap<&str, Sum> = BTreeMap::new();
        for (key, sum) in &self.rows {
            groups.entry(&key.group).or_default().add(sum);
        }
        let mut groups = Vec::from_iter(groups);
        match self.by {
            Grouping::Daily | Grouping::Weekly | Grouping::Monthly => {}
            Grouping::Session => groups.sort_by_key(|(_, sum)| sum.last_ms),
            Grouping::Project | Grouping::Model => {
                groups.sort_by(|(_, one), (_, next)| next.weight.total_cmp(&one.weight));
            }
        }
        groups
    }

    fn label(&self, context: &Context, zone: &TimeZone, group: &str, sum: &Sum) -> String {
        match self.by {
            Grouping::Session => {
                let last_day = zone.to_datetime(time(sum.last_ms)).strftime("%Y-%m-%d");
                format!("{last_day} {}", sums::session_label(group, &self.project_of[group]))
            }
            Grouping::Project => sums::project_label(group, &context.machine.home),
            _ => group.to_owned(),
        }
    }
}

fn titles(by: Grouping) -> [String; COLUMNS.len()] {
    let mut label = by.field().to_owned();
    label[..1].make_ascii_uppercase();
    [&label, "Requests", "Input", "Output", "Cache read", "Cache write", "Tokens", "Cost", ""]
        .map(str::to_owned)
}

fn cells(label: String, sum: &Sum, bar: String) -> [String; COLUMNS.len()] {
    [
        label,
        text::thousands(sum.requests),
        text::tokens(sum.input),
        text::tokens(sum.output),
        text::tokens(sum.cache_read),
        text::tokens(sum.cache_write_5m + sum.cache_write_1h),
        text::tokens(sum.tokens()),
        sum.cost_text(),
        bar,
    ]
}

fn cost_basis(context: &Context) -> String {
    let own = if context.options.prices_file.is_empty() { "" } else { " and your own" };
    format!(
        "Cost is the API-price equivalent, at prices of {}{own}. \
         A subscription is not billed this.",
        Prices::DATE
    )
}
