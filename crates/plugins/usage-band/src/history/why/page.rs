//! A breakdown as the terminal and the pane show it.

use base::text;
use host::view::{Group, Row, Tone, View};
use jiff::Timestamp;
use limits::ClaudeWindow;
use transcript::requests::Agent;

use super::BASIS;
use super::breakdown::Breakdown;
use crate::history::{shares, sums, table};
use crate::{Context, alerts};

/// The chart's marks, from an empty slot to the busiest.
const LEVELS: [char; TOP_LEVEL + 1] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const ASCII_LEVELS: [char; TOP_LEVEL + 1] = ['_', '.', ':', '-', '=', '+', '*', '#', '@'];
const TOP_LEVEL: usize = 8;

impl Breakdown {
    pub(super) fn page(&self, context: &Context) -> View {
        let mut rows = vec![self.title(context), self.buttons()];
        if self.shares.total.requests == 0 {
            let words = "No request of this window is in this machine's logs.";
            rows.push(Row::prose([(Tone::Text, words)]));
        } else {
            let summary = Row::prose([(Tone::Text, self.shares.summary())]);
            rows.extend([summary, Row::blank(), self.chart(context), self.axis(context)]);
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
        let shares = &self.shares;
        let session_label = |id: &str| {
            let is_present = context.machine.session_id() == Some(id);
            match self.titles.get(id) {
                Some(title) if is_present => format!("this one: {title}"),
                Some(title) => title.clone(),
                None if is_present => sums::session_label("this one", &shares.project_of[id]),
                None => sums::session_label(id, &shares.project_of[id]),
            }
        };
        let mut lines = shares.section(context, "Projects", &shares.projects, project_label);
        lines.extend(shares.section(context, "Sessions", &shares.sessions, session_label));
        lines.extend(shares.common_sections(context));
        table::align(&shares::COLUMNS, &lines)
    }
}
