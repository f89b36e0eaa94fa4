//! The band, and the same items for a terminal.

use base::text;
use host::view::{Group, Row, Tone, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::board::{Board, Item};

const COPIED_COLUMNS: usize = 150;
const USUAL_ITEMS: usize = 3;
const USUAL_COMMAND_LINES: usize = 3;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Height {
    CountOnly,
    #[default]
    Usual,
    Everything,
}

/// What a button does. Its JSON is the button's name.
#[derive(Debug, Serialize, Deserialize)]
pub enum Press {
    Copy(u32),
    Done(u32),
    Resize(Height),
}

fn button(label: &str, press: Press) -> Group {
    Group::button(0, label, serde_json::json!(press).to_string())
}

fn command_lines(item: &Item) -> Vec<String> {
    if item.command.is_none() {
        return Vec::new();
    }
    item.to_copy().lines().map(str::to_owned).collect()
}

impl Height {
    fn max_items(self) -> usize {
        match self {
            Self::CountOnly => 0,
            Self::Usual => USUAL_ITEMS,
            Self::Everything => usize::MAX,
        }
    }

    fn max_command_lines(self) -> usize {
        if self == Self::Everything { usize::MAX } else { USUAL_COMMAND_LINES }
    }
}

pub fn draw(board: &Board, height: Height, note: Option<Row>) -> View {
    let mut rows = Vec::new();
    // A short terminal may show only one row, and an only item says more than its count does.
    let is_heading_last = board.items.len() == 1 && height == Height::Usual;
    if !board.items.is_empty() && !is_heading_last {
        rows.push(heading(board, height));
    }
    // The note is near the top, because a tall band's last rows are hidden.
    if let Some(note) = note {
        rows.push(note);
    }
    for item in board.items.iter().rev().take(height.max_items()) {
        rows.extend(item_rows(item, height.max_command_lines()));
    }
    if is_heading_last {
        rows.push(heading(board, height));
    }
    View { rows }
}

fn heading(board: &Board, height: Height) -> Row {
    let title = match board.items.len() {
        1 => "1 item needs you".to_owned(),
        count => format!("{count} items need you"),
    };
    let toggle = match height {
        Height::CountOnly => button("Show", Press::Resize(Height::Usual)),
        Height::Usual | Height::Everything => button("Hide", Press::Resize(Height::CountOnly)),
    };
    let mut groups = vec![Group::of(0, Tone::Warning, title), toggle];
    let has_long_command =
        board.items.iter().any(|item| command_lines(item).len() > USUAL_COMMAND_LINES);
    if height == Height::Usual && (board.items.len() > USUAL_ITEMS || has_long_command) {
        groups.push(button("Show all", Press::Resize(Height::Everything)));
    }
    Row::join(groups, " ")
}

fn item_rows(item: &Item, max_lines: usize) -> Vec<Row> {
    let groups = [
        button("Done", Press::Done(item.id)),
        button("Copy", Press::Copy(item.id)),
        Group::of(0, Tone::Text, format!("#{} {}", item.id, item.text)),
    ];
    let mut rows = vec![Row { wraps: true, ..Row::join(groups, " ") }];
    let lines = command_lines(item);
    for line in lines.iter().take(max_lines) {
        rows.push(Row::prose([(Tone::Heading, format!("  {line}"))]));
    }
    if lines.len() > max_lines {
        let more = text::counted((lines.len() - max_lines) as u64, "more line");
        rows.push(Row::prose([(Tone::Inactive, format!("  and {more}"))]));
    }
    rows
}

pub fn copy_note(copied: &str, failure: Option<&str>) -> Row {
    if let Some(reason) = failure {
        return Row::prose([(
            Tone::Error,
            format!("Nothing was copied ({reason}). needs-you list prints it."),
        )]);
    }
    let mut lines = copied.lines();
    let first_line = text::clip(lines.next().unwrap_or_default(), COPIED_COLUMNS);
    let mut parts = vec![(Tone::Success, "Copied:".to_owned()), (Tone::Text, first_line)];
    let more_lines = lines.count() as u64;
    if more_lines > 0 {
        parts.push((Tone::Inactive, format!("and {}", text::counted(more_lines, "more line"))));
    }
    Row::prose(parts)
}

pub fn listing(boards: &[Board], now: Timestamp) -> View {
    if boards.is_empty() {
        return View { rows: vec![Row::prose([(Tone::Text, "No session is waiting for you.")])] };
    }
    let mut rows = Vec::new();
    for board in boards {
        if !rows.is_empty() {
            rows.push(Row::blank());
        }
        let project = board.project.display().to_string();
        let resume = format!("claude --resume {}", board.session);
        rows.push(Row::prose([(Tone::Heading, project), (Tone::Inactive, resume)]));
        for item in &board.items {
            let words = format!("  #{} {}", item.id, item.text);
            let age = format!("{} ago", text::duration(now.duration_since(item.asked_at)));
            rows.push(Row::prose([(Tone::Text, words), (Tone::Inactive, age)]));
            for line in command_lines(item) {
                rows.push(Row::prose([(Tone::Warning, format!("     {line}"))]));
            }
        }
    }
    View { rows }
}
