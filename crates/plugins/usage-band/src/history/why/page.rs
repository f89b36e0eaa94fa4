//! A breakdown as the terminal and the pane show it.

use base::text;
use host::view::{Group, Row, Tone, View};
use jiff::Timestamp;
use limits::ClaudeWindow;
use transcript::requests::Agent;

use super::{Breakdown, length, step};
use crate::Context;
use crate::history::sums::{self, Sum};
use crate::history::table::{self, Column};

pub const BASIS: &str = "A local estimate: shares of the API-price equivalent in this machine's logs, \
    whichever account wrote them. Other devices and the web count towards a limit too.";
const SHOWN_PARTS: usize = 4;
const LABEL_COLUMNS: usize = 26;

impl Breakdown {
    pub(super) fn page(&self, context: &Context) -> View {
        let other = ClaudeWindow::BOTH.into_iter().filter(|&other| other != self.window);
        let buttons = other.map(|other| {
            Group::button(1, &format!("Show {}", other.label()), other.label().into())
        });
        let refresh = Group::button(1, "Refresh", self.window.label().into());
        let mut rows = vec![self.title(context), Row::join(buttons.chain([refresh]), " ")];
        if self.total.requests == 0 {
            rows.push(Row::prose([(
                Tone::Text,
                "No request of this window is in this machine's logs.",
            )]));
        } else {
            let (requests, tokens) =
                (text::counted(self.total.requests, "request"), text::tokens(self.total.tokens()));
            rows.push(Row::prose([(
                Tone::Text,
                format!("{requests}, {tokens} tokens, {}", self.total.cost_text()),
            )]));
            rows.extend(self.timeline(context));
            rows.extend(self.tables(context));
        }
        rows.push(Row::blank());
        let notes = [BASIS].into_iter().chain(self.notes.iter().map(String::as_str));
        rows.extend(notes.map(|note| Row::prose([(Tone::Inactive, note)])));
        View { rows }
    }

    fn title(&self, context: &Context) -> Row {
        let owner = if self.agent == Agent::Claude { "Claude" } else { "Codex" };
        let label = self.window.label();
        let (title, detail) = match &self.reading {
            Some(reading) => {
                let left = (self.start + length(self.window)).duration_since(context.machine.now);
                let used = 100 - crate::alerts::percent_left(reading.window.used_percent);
                (
                    format!("{owner} {label} window"),
                    format!("{used}% used, resets in {}", text::duration(left)),
                )
            }
            None => (
                format!("{owner}, the last {label}"),
                "(the limit's own window is not known yet)".to_owned(),
            ),
        };
        Row::prose([(Tone::Heading, title), (Tone::Inactive, detail)])
    }

    fn timeline(&self, context: &Context) -> [Row; 3] {
        let levels: Vec<_> =
            if context.options.ascii { "_.:-=+*#@" } else { "·▁▂▃▄▅▆▇█" }.chars().collect();
        let peak = self.timeline.iter().map(|sum| sum.weight).fold(0.0, f64::max);
        let mut chart = Group::default();
        for (sum, slot) in self.timeline.iter().zip(0..) {
            let is_to_come =
                sum.requests == 0 && self.start + step(self.window) * slot > context.machine.now;
            let level = ((8.0 * sum.weight / peak).ceil() as usize).min(8);
            let tone = if level == 0 { Tone::Inactive } else { Tone::Success };
            chart.push(1, tone, if is_to_come { ' ' } else { levels[level] }.to_string());
        }
        let zone = context.machine.time_zone();
        let when = |time: Timestamp| {
            let (local, is_week) = (zone.to_datetime(time), self.window == ClaudeWindow::SevenDay);
            if is_week {
                local.strftime("%a %-d").to_string()
            } else {
                context.options.clock.format(local.time())
            }
        };
        let (start, end) = (when(self.start), when(self.start + length(self.window)));
        let axis = format!("{start}{end:>0$}", self.timeline.len() - start.len());
        [Row::blank(), Row::join([chart], ""), Row::join([Group::of(1, Tone::Inactive, axis)], "")]
    }

    fn tables(&self, context: &Context) -> Vec<Row> {
        let project = |name: &str| sums::project_label(name, &context.machine.home);
        let session = |id: &str| {
            let mark = if context.machine.session_id() == Some(id) { "this one" } else { id };
            sums::session_label(mark, &self.project_of[id])
        };
        let sections = [
            ("Projects", &self.projects, &project as &dyn Fn(&str) -> String),
            ("Sessions", &self.sessions, &session),
            ("Models", &self.models, &str::to_owned),
            ("Subagents", &self.subagents, &str::to_owned),
            ("Cache rebuilds", &self.rebuilds, &str::to_owned),
        ];
        let words =
            |tone, text: &str| (Some(tone), [text, "", "", "", ""].map(str::to_owned).into());
        let line = |label: String, sum: &Sum| {
            let share = self.share(sum);
            let percent =
                if share < 0.005 { "<1%".to_owned() } else { format!("{:.0}%", 100.0 * share) };
            let (label, bar) = (
                table::clip_label(&label, LABEL_COLUMNS),
                table::bar(share, context.options.ascii),
            );
            (None, vec![label, percent, bar, sum.cost_text(), text::tokens(sum.tokens())])
        };
        let mut lines = Vec::new();
        for (title, parts, label) in sections {
            lines.extend([words(Tone::Text, ""), words(Tone::Heading, title)]);
            let (shown, rest) = parts.split_at(if parts.len() > SHOWN_PARTS + 1 {
                SHOWN_PARTS
            } else {
                parts.len()
            });
            lines.extend(shown.iter().map(|(name, sum)| line(label(name), sum)));
            let mut others = Sum::default();
            rest.iter().for_each(|(_, sum)| others.add(sum));
            lines.extend((!rest.is_empty()).then(|| line(format!("{} more", rest.len()), &others)));
            lines.extend(parts.is_empty().then(|| words(Tone::Inactive, "none")));
        }
        let column = |priority, is_number, tone| Column { priority, is_number, tone };
        let columns = [
            column(4, false, Tone::Text),
            column(4, true, Tone::Text),
            column(3, false, Tone::Success),
            column(2, true, Tone::Inactive),
            column(1, true, Tone::Inactive),
        ];
        table::align(&columns, &lines)
    }
}
