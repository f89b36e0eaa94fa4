//! A breakdown as the terminal and the pane show it.

use base::text;
use host::view::{Group, Row, Tone, View};
use jiff::Timestamp;
use limits::ClaudeWindow;
use transcript::requests::Agent;

use super::BASIS;
use super::breakdown::{Breakdown, Parts};
use crate::history::sums::{self, Sum};
use crate::history::table::{self, Column};
use crate::{Context, alerts};

const SHOWN_PARTS: usize = 4;
const MAX_LABEL_COLUMNS: usize = 26;
/// A smaller share would be rounded to 0%.
const MIN_SHOWN_SHARE: f64 = 0.005;

/// The chart's marks, from an empty slot to the busiest.
const LEVELS: [char; TOP_LEVEL + 1] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const ASCII_LEVELS: [char; TOP_LEVEL + 1] = ['_', '.', ':', '-', '=', '+', '*', '#', '@'];
const TOP_LEVEL: usize = 8;

const COLUMNS: [Column; 5] = [
    Column::left(4, Tone::Text),      // Label
    Column::right(4, Tone::Text),     // Share
    Column::left(3, Tone::Success),   // Bar
    Column::right(2, Tone::Inactive), // Cost
    Column::right(1, Tone::Inactive), // Tokens
];

type Line = table::Line<{ COLUMNS.len() }>;

impl Breakdown {
    pub(super) fn page(&self, context: &Context) -> View {
        let mut rows = vec![self.title(context), self.buttons()];
        if self.total.requests == 0 {
            let words = "No request of this window is in this machine's logs.";
            rows.push(Row::prose([(Tone::Text, words)]));
        } else {
            rows.extend([self.summary(), Row::blank(), self.chart(context), self.axis(context)]);
            rows.extend(self.tables(context));
        }
        rows.push(Row::blank());
        rows.push(Row::prose([(Tone::Inactive, BASIS)]));
        rows.extend(self.notes.iter().map(|note| Row::prose([(Tone::Inactive, note)])));
        View { rows }
    }

    fn title(&self, context: &Context) -> Row {
        let owner = match self.agent {
            Agent::Claude => "Claude",
            Agent::Codex => "Codex",
        };
        let label = self.window.label();
        let Some(reading) = &self.reading else {
            return Row::prose([
                (Tone::Heading, format!("{owner}, the last {label}")),
                (Tone::Inactive, "(the limit's own window is not known yet)".to_owned()),
            ]);
        };
        let used = 100 - alerts::percent_left(reading.window.used_percent);
        let wait = text::duration(self.timeline.end.duration_since(context.machine.now));
        Row::prose([
            (Tone::Heading, format!("{owner} {label} window")),
            (Tone::Inactive, format!("{used}% used, resets in {wait}")),
        ])
    }

    fn buttons(&self) -> Row {
        let other = match self.window {
            ClaudeWindow::FiveHour => ClaudeWindow::SevenDay,
            ClaudeWindow::SevenDay => ClaudeWindow::FiveHour,
        };
        let switch = Group::button(1, &format!("Show {}", other.label()), other.label().into());
        let refresh = Group::button(1, "Refresh", self.window.label().into());
        Row::join([switch, refresh], " ")
    }

    fn summary(&self) -> Row {
        let requests = text::counted(self.total.requests, "request");
        let tokens = text::tokens(self.total.tokens());
        let cost = self.total.cost_text();
        Row::prose([(Tone::Text, format!("{requests}, {tokens} tokens, {cost}"))])
    }

    fn chart(&self, context: &Context) -> Row {
        let marks = if context.options.ascii { ASCII_LEVELS } else { LEVELS };
        let peak = self.timeline.slots.iter().map(|sum| sum.weight).fold(0.0, f64::max);
        let mut chart = Group::default();
        for (index, sum) in self.timeline.slots.iter().enumerate() {
            let is_to_come =
                sum.requests == 0 && self.timeline.start_of_slot(index) > context.machine.now;
            let level = ((TOP_LEVEL as f64 * sum.weight / peak).ceil() as usize).min(TOP_LEVEL);
            let tone = if level == 0 { Tone::Inactive } else { Tone::Success };
            let mark = if is_to_come { ' ' } else { marks[level] };
            chart.push(1, tone, mark.to_string());
        }
        Row::join([chart], "")
    }

    /// Labels the two ends of the chart.
    fn axis(&self, context: &Context) -> Row {
        let zone = context.machine.time_zone();
        let label = |time: Timestamp| {
            let local = zone.to_datetime(time);
            match self.window {
                ClaudeWindow::FiveHour => context.options.clock.format(local.time()),
                ClaudeWindow::SevenDay => local.strftime("%a %-d").to_string(),
            }
        };
        let start = label(self.timeline.start);
        let end = label(self.timeline.end);
        let room = self.timeline.slots.len() - start.len();
        Row::join([Group::of(1, Tone::Inactive, format!("{start}{end:>room$}"))], "")
    }

    /// The sections are aligned as one table, so that their columns line up.
    fn tables(&self, context: &Context) -> Vec<Row> {
        let project_label = |project: &str| sums::project_label(project, &context.machine.home);
        let session_label = |id: &str| {
            let shown_id = if context.machine.session_id() == Some(id) { "this one" } else { id };
            sums::session_label(shown_id, &self.project_of[id])
        };
        let mut lines = self.section(context, "Projects", &self.projects, project_label);
        lines.extend(self.section(context, "Sessions", &self.sessions, session_label));
        lines.extend(self.section(context, "Models", &self.models, str::to_owned));
        lines.extend(self.section(context, "Subagents", &self.subagents, str::to_owned));
        lines.extend(self.section(context, "Cache rebuilds", &self.rebuilds, str::to_owned));
        table::align(&COLUMNS, &lines)
    }

    fn section(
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
}

/// Makes a line that has only a label.
fn words(tone: Tone, text: &str) -> Line {
    Line { tone: Some(tone), cells: [text, "", "", "", ""].map(str::to_owned) }
}
