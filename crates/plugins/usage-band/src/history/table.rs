//! Rows whose cells line up, and whose columns give way together as the room narrows.

use base::text;
use host::view::{Group, Row, Tone};

const BAR_CELLS: usize = 12;

#[derive(Clone, Copy)]
pub struct Column {
    pub priority: u8,
    pub is_number: bool,
    pub tone: Tone,
}

/// Each line has a tone of its own, or takes its columns'.
pub fn align(columns: &[Column], lines: &[(Option<Tone>, Vec<String>)]) -> Vec<Row> {
    let width_of = |index: usize| {
        lines.iter().map(|(_, cells)| text::width(&text::plain(&cells[index]))).max()
    };
    let widths: Vec<_> = (0..columns.len()).map(|index| width_of(index).unwrap_or(0)).collect();
    let row = |(tone, cells): &(Option<Tone>, Vec<String>)| {
        let groups = cells.iter().zip(columns).zip(&widths).map(|((cell, column), width)| {
            let padding = " ".repeat(width - text::width(&text::plain(cell)));
            let padded = if column.is_number { padding + cell } else { format!("{cell}{padding}") };
            Group::of(column.priority, tone.unwrap_or(column.tone), padded)
        });
        Row::join(groups, "  ")
    };
    lines.iter().map(row).collect()
}

/// Anything above nothing gets a sliver.
pub fn bar(share: f64, ascii: bool) -> String {
    let eighths = (share.clamp(0.0, 1.0) * (BAR_CELLS * 8) as f64).ceil() as usize;
    if ascii {
        return "#".repeat(eighths.div_ceil(8));
    }
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// Keeps the end of a path, which is the part that tells it from others.
pub fn clip_label(label: &str, columns: usize) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    let label = text::plain(label);
    if label.contains(['/', '\\']) {
        reversed(&text::clip(&reversed(&label), columns))
    } else {
        text::clip(&label, columns)
    }
}

/// The terminal's width, or no limit for a pipe.
pub fn terminal_columns(machine: &base::Machine) -> usize {
    let measured = console::Term::stdout().size_checked().map(|(_, columns)| columns.into());
    measured.or_else(|| machine.variable("COLUMNS")?.parse().ok()).unwrap_or(usize::MAX)
}
