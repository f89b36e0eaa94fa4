//! A report as JSON records or CSV.

use std::io::{self, Write};

use anyhow::Result;
use base::json::as_text;
use base::text;
use serde_json::{Map, Value, json};
use transcript::requests::Agent;

use super::{Grouping, Key, Report, time};
use crate::Context;
use crate::history::Prices;
use crate::history::sums::Sum;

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
        if self.by == Grouping::Windows {
            let (window, account) = self.windows.get(&key.group).cloned().unzip();
            let span = window.as_ref().map(|window| &window.span_ms);
            record.insert("window".into(), json!(span.map(|span| time(span.start))));
            record.insert("end".into(), json!(span.map(|span| time(span.end))));
            record.insert("is_estimate".into(), json!(window.map(|window| window.is_estimate)));
            record.insert("account".into(), json!(account.flatten()));
        }
        record.insert("agent".into(), json!(key.agent));
        record.insert("model".into(), json!(key.model));
        if let Value::Object(counts) = json!(sum) {
            record.extend(counts);
        }
        record.insert("cost_usd".into(), json!(sum.cost_usd()));
        if self.by == Grouping::Session {
            record.insert("title".into(), json!(self.titles.get(&key.group)));
        }
        record
    }
}

pub fn cost_basis(context: &Context) -> String {
    let own = if context.options.prices_file.is_empty() { "" } else { " and your own" };
    format!(
        "Cost is the API-price equivalent, at prices of {}{own}. \
         A subscription is not billed this.",
        Prices::DATE
    )
}
