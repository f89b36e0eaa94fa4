//! Rows of styled text that give way, by priority, as the terminal narrows.
//!
//! A mod learns the width only while it draws, when no process may start. So each segment's
//! priority and width are turned here into the narrowest row that still shows it.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use base::text;
use serde::Serialize;

/// How text looks. The tones are named after Claude Code's theme colours, so that a view follows
/// the person's theme.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ts_rs::TS)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    /// Ordinary text.
    Text,
    /// Bold text.
    Heading,
    /// Dim text, for what matters less.
    Inactive,
    /// Green text.
    Success,
    /// Yellow text.
    Warning,
    /// Red text.
    Error,
    /// A red banner.
    Alarm,
}

impl Tone {
    /// The nearest style that a plain terminal has.
    pub fn style(self) -> Style {
        match self {
            Self::Text => Style::new(),
            Self::Heading => Style::new().bold(),
            Self::Alarm => AnsiColor::Red.on_default().bold().invert(),
            Self::Inactive => Style::new().dimmed(),
            Self::Success => AnsiColor::Green.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Error => AnsiColor::Red.on_default(),
        }
    }
}

/// All that a band or a pane shows.
#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct View {
    /// The rows, from the top down.
    pub rows: Vec<Row>,
}

/// One line of a view.
#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct Row {
    /// The pieces of the row, from left to right.
    pub segments: Vec<Segment>,
    /// Whether a row that is too long goes on in the next line. Otherwise it is cut.
    pub wraps: bool,
}

/// A piece of a row that has one tone, and is shown or hidden as a whole.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Segment {
    /// The text, which is a button's label if there is a button.
    pub text: String,
    /// How the text looks.
    pub tone: Tone,
    /// The narrowest row that shows this segment.
    pub min_columns: usize,
    /// A name here makes the segment a button. A press sends the name back.
    pub button: Option<String>,
    /// A URL here makes the segment a link.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub link: Option<String>,
}

/// Segments that belong together. A separator stands between groups.
#[derive(Debug, Default)]
pub struct Group(Vec<Ranked>);

/// A segment that still has its priority, before the widths are worked out.
#[derive(Debug)]
struct Ranked {
    priority: u8,
    tone: Tone,
    text: String,
    button: Option<String>,
}

impl Ranked {
    fn new(priority: u8, tone: Tone, text: &str) -> Self {
        Self { priority, tone, text: text::plain(text), button: None }
    }

    fn width(&self) -> usize {
        let frame = if self.button.is_some() { "[  ]".len() } else { 0 };
        text::width(&self.text) + frame
    }
}

impl View {
    /// The view as lines for a terminal. Rows with buttons are left out, as none could be pressed.
    pub fn draw(&self, columns: usize, with_colour: bool) -> String {
        let mut lines = String::new();
        for row in &self.rows {
            if row.segments.iter().all(|segment| segment.button.is_none()) {
                lines += row.draw(columns, with_colour).trim_end();
                lines.push('\n');
            }
        }
        lines
    }
}

impl Group {
    /// Adds a segment. As the row narrows, the lowest priority is hidden first, and equal
    /// priorities are hidden together.
    pub fn push(&mut self, priority: u8, tone: Tone, text: impl AsRef<str>) {
        self.0.push(Ranked::new(priority, tone, text.as_ref()));
    }

    /// A group of one segment.
    pub fn of(priority: u8, tone: Tone, text: impl AsRef<str>) -> Self {
        let mut group = Self::default();
        group.push(priority, tone, text);
        group
    }

    /// A group of one button. A press sends `name` back.
    pub fn button(priority: u8, label: &str, name: String) -> Self {
        Self(vec![Ranked { button: Some(name), ..Ranked::new(priority, Tone::Text, label) }])
    }
}

impl Row {
    /// Makes a row of the groups that are not empty, with `separator` between them.
    pub fn join(groups: impl IntoIterator<Item = Group>, separator: &str) -> Self {
        let mut ranked = Vec::new();
        let mut highest_so_far = None;
        for Group(segments) in groups {
            let Some(highest) = segments.iter().map(|segment| segment.priority).max() else {
                continue;
            };
            if let Some(earlier) = highest_so_far {
                // A separator lasts while there is something on both sides of it.
                ranked.push(Ranked::new(highest.min(earlier), Tone::Inactive, separator));
            }
            highest_so_far = highest_so_far.max(Some(highest));
            ranked.extend(segments);
        }

        let sizes: Vec<_> =
            ranked.iter().map(|segment| (segment.priority, segment.width())).collect();
        let min_columns = |priority: u8| {
            // The last survivors are cut at the edge rather than hidden.
            if highest_so_far == Some(priority) {
                return 0;
            }
            // A segment needs room for itself and for all that are hidden no sooner.
            sizes.iter().filter(|(other, _)| *other >= priority).map(|(_, width)| width).sum()
        };
        let segments = ranked
            .into_iter()
            .map(|Ranked { priority, tone, text, button }| Segment {
                text,
                tone,
                min_columns: min_columns(priority),
                button,
                link: None,
            })
            .collect();
        Self { segments, wraps: false }
    }

    /// Text that is always shown whole.
    pub fn prose<T: AsRef<str>>(parts: impl IntoIterator<Item = (Tone, T)>) -> Self {
        let groups = parts.into_iter().map(|(tone, text)| Group::of(0, tone, text));
        Self { wraps: true, ..Self::join(groups, " ") }
    }

    /// An empty line.
    pub fn blank() -> Self {
        Self::prose([(Tone::Text, " ")])
    }

    /// The row as a terminal line.
    pub fn draw(&self, columns: usize, with_colour: bool) -> String {
        let mut line = String::new();
        for Segment { text, tone, min_columns, .. } in &self.segments {
            if *min_columns > columns {
                continue;
            }
            // Padding stays outside the style, where a line's end can be trimmed.
            let (words, padding) = text.split_at(text.trim_end().len());
            let style = if with_colour && !words.is_empty() { tone.style() } else { Style::new() };
            let _ = write!(line, "{style}{words}{style:#}{padding}");
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn row(groups: &[Vec<(u8, String)>]) -> Row {
        let groups = groups.iter().map(|segments| {
            let mut group = Group::default();
            for (priority, text) in segments {
                group.push(*priority, Tone::Text, text);
            }
            group
        });
        Row::join(groups, "|")
    }

    #[test]
    fn low_priorities_go_first_by_display_width() {
        let row = row(&[
            vec![(1, "会議".into())],
            vec![(9, "5h".into()), (2, " 1h".into())],
            vec![(5, "ctx".into())],
        ]);
        let drawn = [14, 13, 8, 5, 0].map(|columns| row.draw(columns, false));
        assert_eq!(drawn, ["会議|5h 1h|ctx", "5h 1h|ctx", "5h|ctx", "5h", "5h"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_row_fits_and_has_no_stray_separator(
            groups in prop::collection::vec(
                prop::collection::vec((0..6u8, "[a-c語]{1,6}"), 0..4),
                0..6,
            ),
            columns in 0..80usize,
        ) {
            let row = row(&groups);
            let line = row.draw(columns, false);
            prop_assert!(text::width(&line) <= columns || line == row.draw(0, false));
            prop_assert!(!line.starts_with('|') && !line.ends_with('|') && !line.contains("||"));
        }
    }
}
