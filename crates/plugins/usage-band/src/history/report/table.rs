//! A report as a table for the terminal.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use base::text;
use host::view::{Row, Tone, View};
use jiff::tz::TimeZone;
use transcript::requests::Agent;

use super::records::cost_basis;
use super::{Grouping, Question, Report, time};
use crate::Context;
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
const MAX_LABEL_COLUMNS: usize = 56;

/// One group's requests, with those of all its agents and models added up.
#[derive(Default)]
struct Group<'a> {
    name: &'a str,
    has_codex: bool,
    total: Sum,
    models: BTreeMap<&'a str, Sum>,
}

impl Report {
    pub(super) fn print_table(
        &self,
        context: &Context,
        question: &Question,
        notes: &[String],
    ) -> Result<()> {
        let room = table::terminal_columns(&context.machine);
        let note = |words: &str| Row::prose([(Tone::Inactive, words)]);
        let mut rows = Vec::new();
        if self.rows.is_empty() {
            rows.push(Row::prose([(Tone::Text, "No usage was found.")]));
        } else {
            rows.extend(self.table(context, question, room));
            rows.push(note(&cost_basis(context)));
            rows.extend(self.hint().map(note));
        }
        rows.extend(notes.iter().map(|words| note(words)));
        Ok(write!(anstream::stdout(), "{}", View { rows }.draw(room, true))?)
    }

    fn hint(&self) -> Option<&'static str> {
        if self.windows.values().any(|(window, _)| window.is_estimate) {
            return Some(
                "~ marks a window that is taken to start on the hour of its first request.",
            );
        }
        match self.by {
            Grouping::Session => {
                Some("`usage-band session TITLE` shows one, by its title or its id.")
            }
            Grouping::Account => Some("An account is known for the sessions that the band ran in."),
            _ => None,
        }
    }

    fn table(&self, context: &Context, question: &Question, room: usize) -> Vec<Row> {
        let groups = self.groups();
        let largest = groups.iter().map(|group| group.total.weight).fold(0.0, f64::max);
        let label_columns =
            room.saturating_sub(FIGURE_COLUMNS).clamp(MIN_LABEL_COLUMNS, MAX_LABEL_COLUMNS);

        let mut lines = vec![Line { tone: Some(Tone::Heading), cells: titles(self.by) }];
        for group in &groups {
            let label =
                table::clip_label(&self.label(context, question.zone, group), label_columns);
            let bar = table::bar(group.total.weight / largest, &context.options);
            lines.push(Line { tone: None, cells: cells(label, &group.total, bar) });
            if question.arguments.breakdown && self.by != Grouping::Model {
                for (model, sum) in &group.models {
                    let label =
                        format!("  {}", table::clip_label(model, label_columns - "  ".len()));
                    lines.push(Line {
                        tone: Some(Tone::Inactive),
                        cells: cells(label, sum, "".into()),
                    });
                }
            }
        }
        let total = cells("Total".to_owned(), &self.total(), String::new());
        lines.push(Line { tone: Some(Tone::Heading), cells: total });
        table::align(&COLUMNS, &lines)
    }

    /// Periods, windows and sessions end with the latest, which is then nearest the prompt. The
    /// other groups start with the largest.
    fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: BTreeMap<&str, Group> = BTreeMap::new();
        for (key, sum) in &self.rows {
            let group = groups.entry(&key.group).or_default();
            group.name = &key.group;
            group.has_codex |= key.agent == Agent::Codex;
            group.total.add(sum);
            group.models.entry(&key.model).or_default().add(sum);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        match self.by {
            Grouping::Daily | Grouping::Weekly | Grouping::Monthly | Grouping::Windows => {}
            Grouping::Session => groups.sort_by_key(|group| group.total.last_ms),
            Grouping::Project | Grouping::Model | Grouping::Account => {
                groups.sort_by(|one, next| next.total.weight.total_cmp(&one.total.weight));
            }
        }
        groups
    }

    fn label(&self, context: &Context, zone: &TimeZone, group: &Group) -> String {
        let local = |ms, pattern| zone.to_datetime(time(ms)).strftime(pattern).to_string();
        match self.by {
            Grouping::Session => {
                let name = match self.titles.get(group.name) {
                    Some(title) => title.clone(),
                    None => sums::session_label(group.name, &self.project_of[group.name]),
                };
                format!("{} {name}", local(group.total.last_ms, "%Y-%m-%d"))
            }
            Grouping::Windows => {
                let (window, account) = &self.windows[group.name];
                let start = local(window.span_ms.start, "%Y-%m-%d %H:%M");
                let end = local(window.span_ms.end, "%H:%M");
                let mark = if window.is_estimate { "~" } else { " " };
                let holder =
                    if group.has_codex { "Codex" } else { account.as_deref().unwrap_or("") };
                format!("{start}-{end}{mark} {holder}").trim_end().to_owned()
            }
            Grouping::Project => sums::project_label(group.name, &context.machine.home),
            _ => group.name.to_owned(),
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
