//! Rows whose cells line up, and whose columns give way together as the room narrows.

use base::text;
use host::view::{Group, Row, Tone};

use crate::options::Options;

pub const BAR_CELLS: usize = 12;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

#[derive(Clone, Copy)]
pub struct Column {
    /// The column with the lowest priority is the first to go.
    priority: u8,
    alignment: Alignment,
    tone: Tone,
}

#[derive(Clone, Copy)]
enum Alignment {
    Left,
    Right,
}

impl Column {
    pub const fn left(priority: u8, tone: Tone) -> Self {
        Self { priority, alignment: Alignment::Left, tone }
    }

    pub const fn right(priority: u8, tone: Tone) -> Self {
        Self { priority, alignment: Alignment::Right, tone }
    }
}

/// One line of a table with `N` columns.
pub struct Line<const N: usize> {
    /// The tone of the whole line. Without one, each cell takes its column's.
    pub tone: Option<Tone>,
    pub cells: [String; N],
}

pub fn align<const N: usize>(columns: &[Column; N], lines: &[Line<N>]) -> Vec<Row> {
    let mut widths = [0; N];
    for line in lines {
        for (width, cell) in widths.iter_mut().zip(&line.cells) {
            *width = shown_width(cell).max(*width);
        }
    }
    let mut rows = Vec::with_capacity(lines.len());
    for line in lines {
        let groups = columns.iter().enumerate().map(|(index, column)| {
            let padded = pad(&line.cells[index], widths[index], column.alignment);
            Group::of(column.priority, line.tone.unwrap_or(column.tone), padded)
        });
        rows.push(Row::join(groups, "  "));
    }
    rows
}

fn shown_width(cell: &str) -> usize {
    text::width(&text::plain(cell))
}

fn pad(cell: &str, width: usize, alignment: Alignment) -> String {
    let padding = " ".repeat(width - shown_width(cell));
    match alignment {
        Alignment::Left => format!("{cell}{padding}"),
        Alignment::Right => format!("{padding}{cell}"),
    }
}

/// Draws a share from 0 to 1. Any share above zero gets at least a sliver.
pub fn bar(share: f64, options: &Options) -> String {
    if options.ascii {
        return ascii_bar(share);
    }
    let eighths = eighths_of_cells(share);
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

pub fn ascii_bar(share: f64) -> String {
    "#".repeat(eighths_of_cells(share).div_ceil(8))
}

fn eighths_of_cells(share: f64) -> usize {
    (share.clamp(0.0, 1.0) * (BAR_CELLS * 8) as f64).ceil() as usize
}

/// Shortens a label to fit. A path keeps its end, which is the part that tells it from others.
pub fn clip_label(label: &str, columns: usize) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    let label = text::plain(label);
    let first_word = label.split(' ').next().unwrap_or_default();
    if first_word.contains(['/', '\\']) {
        reversed(&text::clip(&reversed(&label), columns))
    } else {
        text::clip(&label, columns)
    }
}

/// Returns the terminal's width. A pipe has the width in `COLUMNS`, or else no limit.
pub fn terminal_columns(machine: &base::Machine) -> usize {
    if let Some((_rows, columns)) = console::Term::stdout().size_checked() {
        return columns.into();
    }
    machine.variable("COLUMNS").and_then(|columns| columns.parse().ok()).unwrap_or(usize::MAX)
}
