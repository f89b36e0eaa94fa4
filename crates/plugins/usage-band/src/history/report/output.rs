//! A report as JSON records, CSV or a table.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::Result;
use base::json::as_text;
use base::text;
use host::view::{Row, Tone};
use jiff::tz::TimeZone;
use serde_json::{Map, Value, json};
use transcript::requests::Agent;

use super::{Grouping, Key, Report, time};
use crate::Context;
use crate::history::sums::{self, Sum};
use crate::history::table::{self, Column};

impl Report {
    pub(super) fn record(&self, by: Grouping, key: &Key, sum: &Sum) -> Map<String, Value> {
        let mut record = Map::from_iter([(by.field().to_owned(), json!(key.group))]);
        if by == Grouping::Session {
            record.insert("project".into(), json!(self.projects.get(&key.group)));
            record.insert("last_request".into(), json!(time(sum.last_ms)));
        }
        record.extend([("agent".into(), json!(key.agent)), ("model".into(), json!(key.model))]);
        record.extend(serde_json::from_value::<Map<_, _>>(json!(sum)).unwrap_or_default());
        record.insert("cost_usd".into(), json!(sum.cost_usd()));
        record
    }

    pub(super) fn write_csv(&self, by: Grouping) -> Result<()> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let blank = Key { group: String::new(), agent: Agent::Claude, model: String::new() };
        writer.write_record(self.record(by, &blank, &Sum::default()).keys())?;
        for (key, sum) in &self.rows {
            writer.write_record(
                self.record(by, key, sum).values().map(|value| text::inert_cell(&as_text(value))),
            )?;
        }
        Ok(io::stdout().write_all(&writer.into_inner()?)?)
    }

    /// Periods and sessions end with the latest, nearest the prompt. The others start with the largest.
    pub(super) fn table(
        &self,
        context: &Context,
        by: Grouping,
        zone: &TimeZone,
        total: &Sum,
        room: usize,
    ) -> Vec<Row> {
        let mut groups: BTreeMap<&str, Sum> = BTreeMap::new();
        self.rows.iter().for_each(|(key, sum)| groups.entry(&key.group).or_default().add(sum));
        let mut groups = Vec::from_iter(groups);
        match by {
            Grouping::Session => groups.sort_by_key(|(_, sum)| sum.last_ms),
            Grouping::Project | Grouping::Model => {
                groups.sort_by(|(_, one), (_, next)| next.weight.total_cmp(&one.weight))
            }
            _ => {}
        }
        let largest = groups.iter().map(|(_, sum)| sum.weight).fold(0.0, f64::max);
        let label = |group: &str, sum: &Sum| match by {
            Grouping::Session => {
                let last = zone.to_datetime(time(sum.last_ms)).strftime("%Y-%m-%d");
                format!("{last} {}", sums::session_label(group, &self.projects[group]))
            }
            Grouping::Project => sums::project_label(group, &context.machine.home),
            _ => group.to_owned(),
        };
        let cells = |label: &str, sum: &Sum, bar: String| {
            let tokens = [
                sum.input,
                sum.output,
                sum.cache_read,
                sum.cache_write_5m + sum.cache_write_1h,
                sum.tokens(),
            ];
            let start = [
                table::clip_label(label, room.saturating_sub(20).clamp(10, 40)),
                text::thousands(sum.requests),
            ];
            start
                .into_iter()
                .chain(tokens.map(text::tokens))
                .chain([sum.cost_text(), bar])
                .collect()
        };

        let mut first = by.field().to_owned();
        first[..1].make_ascii_uppercase();
        let titles = [
            &first,
            "Requests",
            "Input",
            "Output",
            "Cache read",
            "Cache write",
            "Tokens",
            "Cost",
            "",
        ];
        let mut lines = vec![(Some(Tone::Heading), titles.map(str::to_owned).into())];
        for (group, sum) in &groups {
            lines.push((
                None,
                cells(
                    &label(group, sum),
                    sum,
                    table::bar(sum.weight / largest, context.options.ascii),
                ),
            ));
        }
        lines.push((Some(Tone::Heading), cells("Total", total, String::new())));
        let number = |priority| Column { priority, is_number: true, tone: Tone::Text };
        let words = |priority, tone| Column { priority, is_number: false, tone };
        let [label, bar] = [words(9, Tone::Text), words(7, Tone::Success)];
        table::align(
            &[
                label,
                number(6),
                number(4),
                number(5),
                number(3),
                number(2),
                number(8),
                number(9),
                bar,
            ],
            &lines,
        )
    }
}
