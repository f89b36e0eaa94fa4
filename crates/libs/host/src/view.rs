//! Rows of styled text that give way, by priority, as the terminal narrows.
//!
//! A mod learns the width only while it draws, when no process may start. So each segment's
//! priority and width are turned here into the narrowest row that still shows it.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use base::text;
use serde::Serialize;

/// Named after Claude Code's theme colours, so a view follows the person's theme.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ts_rs::TS)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Text,
    Heading,
    Inactive,
    Success,
    Warning,
    Error,
    /// A red banner.
    Alarm,
}

impl Tone {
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

#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct View {
    pub rows: Vec<Row>,
}

#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct Row {
    pub segments: Vec<Segment>,
    /// Too long a row goes on in the next line, and is not cut.
    pub wraps: bool,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Segment {
    pub text: String,
    pub tone: Tone,
    /// The narrowest row that shows this segment.
    pub min_columns: usize,
    /// Makes it a button. A press sends this name back.
    pub button: Option<String>,
}

/// Segments that belong together. A separator stands between groups.
#[derive(Debug, Default)]
pub struct Group(Vec<Ranked>);

#[derive(Debug)]
struct Ranked {
    priority: u8,
    tone: Tone,
    text: String,
    button: Option<String>,
}

impl Ranked {
    fn width(&self) -> usize {
        text::width(&self.text) + self.button.as_ref().map_or(0, |_| "[  ]".len())
    }
}

impl View {
    /// For a terminal. Buttons have no place there.
    pub fn draw(&self, columns: usize, with_colour: bool) -> String {
        let rows = self
            .rows
            .iter()
            .filter(|row| row.segments.iter().all(|segment| segment.button.is_none()));
        rows.map(|row| format!("{}\n", row.draw(columns, with_colour).trim_end())).collect()
    }
}

impl Group {
    /// The lowest priority goes first, and equal priorities go together.
    pub fn push(&mut self, priority: u8, tone: Tone, text: impl AsRef<str>) {
        self.0.push(Ranked { priority, tone, text: text::plain(text.as_ref()), button: None });
    }

    pub fn of(priority: u8, tone: Tone, text: impl AsRef<str>) -> Self {
        let mut group = Self::default();
        group.push(priority, tone, text);
        group
    }

    pub fn button(priority: u8, label: &str, name: String) -> Self {
        Self(vec![Ranked {
            priority,
            tone: Tone::Text,
            text: label.to_owned(),
            button: Some(name),
        }])
    }
}

impl Row {
    pub fn join(groups: impl IntoIterator<Item = Group>, separator: &str) -> Self {
        let mut ranked = Vec::new();
        let mut highest_so_far = None;
        for Group(segments) in groups {
            let Some(highest) = segments.iter().map(|segment| segment.priority).max() else {
                continue;
            };
            if let Some(earlier) = highest_so_far {
                // A separator lasts while there is something on both sides of it.
                ranked.push(Ranked {
                    priority: highest.min(earlier),
                    tone: Tone::Inactive,
                    text: separator.into(),
                    button: None,
                });
            }
            highest_so_far = highest_so_far.max(Some(highest));
            ranked.extend(segments);
        }

        let sizes: Vec<_> =
            ranked.iter().map(|segment| (segment.priority, segment.width())).collect();
        let min_columns = |priority: u8| match highest_so_far {
            // The last survivors are cut at the edge rather than hidden.
            Some(highest) if highest == priority => 0,
            _ => sizes.iter().filter(|(other, _)| *other >= priority).map(|(_, width)| width).sum(),
        };
        let segments = ranked
            .into_iter()
            .map(|Ranked { priority, tone, text, button }| Segment {
                text,
                tone,
                min_columns: min_columns(priority),
                button,
            })
            .collect();
        Self { segments, wraps: false }
    }

    /// Text that is always shown whole.
    pub fn prose<T: AsRef<str>>(parts: impl IntoIterator<Item = (Tone, T)>) -> Self {
        let groups = parts.into_iter().map(|(tone, text)| Group::of(0, tone, text));
        Self { wraps: true, ..Self::join(groups, " ") }
    }

    pub fn blank() -> Self {
        Self::prose([(Tone::Text, " ")])
    }

    /// The row as a terminal line.
    pub fn draw(&self, columns: usize, with_colour: bool) -> String {
        let mut line = String::new();
        for Segment { text, tone, .. } in
            self.segments.iter().filter(|segment| segment.min_columns <= columns)
        {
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
            segments.iter().for_each(|(priority, text)| group.push(*priority, Tone::Text, text));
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
            groups in prop::collection::vec(prop::collection::vec((0..6u8, "[a-c語]{1,6}"), 0..4), 0..6),
            columns in 0..80usize,
        ) {
            let row = row(&groups);
            let line = row.draw(columns, false);
            prop_assert!(text::width(&line) <= columns || line == row.draw(0, false));
            prop_assert!(!line.starts_with('|') && !line.ends_with('|') && !line.contains("||"));
        }
    }
}
