//! Shares as the lines of a table, and as JSON.

use base::text;
use host::view::Tone;
use serde_json::{Value, json};

use super::{Parts, Shares};
use crate::Context;
use crate::history::sums::Sum;
use crate::history::table::{self, Column};

const SHOWN_PARTS: usize = 4;
const MAX_LABEL_COLUMNS: usize = 32;
/// A smaller share would be rounded to 0%.
const MIN_SHOWN_SHARE: f64 = 0.005;

pub const COLUMNS: [Column; 5] = [
    Column::left(4, Tone::Text),      // Label
    Column::right(4, Tone::Text),     // Share
    Column::left(3, Tone::Success),   // Bar
    Column::right(2, Tone::Inactive), // Cost
    Column::right(1, Tone::Inactive), // Tokens
];

type Line = table::Line<{ COLUMNS.len() }>;

impl Shares {
    pub fn summary(&self) -> String {
        let requests = text::counted(self.total.requests, "request");
        let tokens = text::tokens(self.total.tokens());
        format!("{requests}, {tokens} tokens, {}", self.total.cost_text())
    }

    /// Returns the sections that say something even of a single session.
    pub fn common_sections(&self, context: &Context) -> Vec<Line> {
        let mut lines = self.section(context, "Models", &self.models, str::to_owned);
        lines.extend(self.section(context, "Subagents", &self.subagents, str::to_owned));
        lines.extend(self.section(context, "Cache rebuilds", &self.rebuilds, str::to_owned));
        lines
    }

    pub fn section(
        &self,
        context: &Context,
        title: &str,
        parts: &Parts,
        label: impl Fn(&str) -> String,
    ) -> Vec<Line> {
        let mut lines = vec![words(Tone::Text, ""), words(Tone::Heading, title)];
        if parts.is_empty() {
            lines.push(words(Tone::Inactive, "none"));
        }
        // "1 more" would take as much room as the part that it hides.
        let count = if parts.len() > SHOWN_PARTS + 1 { SHOWN_PARTS } else { parts.len() };
        let (shown, rest) = parts.split_at(count);
        for (name, sum) in shown {
            lines.push(self.line(context, &label(name), sum));
        }
        if !rest.is_empty() {
            let others = Sum::total(rest.iter().map(|(_, sum)| sum));
            lines.push(self.line(context, &format!("{} more", rest.len()), &others));
        }
        lines
    }

    fn line(&self, context: &Context, label: &str, sum: &Sum) -> Line {
        let share = self.share(sum);
        let percent = if share < MIN_SHOWN_SHARE {
            "<1%".to_owned()
        } else {
            format!("{:.0}%", 100.0 * share)
        };
        let cells = [
            table::clip_label(label, MAX_LABEL_COLUMNS),
            percent,
            table::bar(share, &context.options),
            sum.cost_text(),
            text::tokens(sum.tokens()),
        ];
        Line { tone: None, cells }
    }

    pub fn parts_json(&self, parts: &Parts) -> Value {
        parts.iter().map(|(name, sum)| self.part_json("name", json!(name), sum)).collect()
    }

    pub fn part_json(&self, label_field: &str, label: Value, sum: &Sum) -> Value {
        json!({
            label_field: label,
            "share": (self.share(sum) * 1e4).round() / 1e4,
            "requests": sum.requests,
            "tokens": sum.tokens(),
            "cost_usd": sum.cost_usd(),
        })
    }
}

/// Makes a line that has only a label.
fn words(tone: Tone, text: &str) -> Line {
    Line { tone: Some(tone), cells: [text, "", "", "", ""].map(str::to_owned) }
}
