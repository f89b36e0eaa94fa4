//! The band, and the same items for a terminal.

use base::text;
use host::view::{Group, Row, Tone, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::board::{Board, Item};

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
    item.command
        .iter()
        .flat_map(|_| item.to_copy().lines().map(str::to_owned).collect::<Vec<_>>())
        .collect()
}

pub fn draw(board: &Board, height: Height, note: Option<Row>) -> View {
    let count = board.items.len();
    if count == 0 {
        return View { rows: Vec::from_iter(note) };
    }
    let (most_items, most_lines) = match height {
        Height::CountOnly => (0, 0),
        Height::Usual => (USUAL_ITEMS, USUAL_COMMAND_LINES),
        Height::Everything => (count, usize::MAX),
    };
    let (mut rows, mut is_cut) = (Vec::new(), count > most_items);
    for item in board.items.iter().rev().take(most_items) {
        let words = Group::of(0, Tone::Text, format!("#{} {}", item.id, item.text));
        let line = Row::join(
            [button("Done", Press::Done(item.id)), button("Copy", Press::Copy(item.id)), words],
            " ",
        );
        rows.push(Row { wraps: true, ..line });
        let lines = command_lines(item);
        rows.extend(
            lines
                .iter()
                .take(most_lines)
                .map(|line| Row::prose([(Tone::Heading, format!("  {line}"))])),
        );
        if lines.len() > most_lines {
            is_cut = true;
            rows.push(Row::prose([(
                Tone::Inactive,
                format!("  and {}", text::counted((lines.len() - most_lines) as u64, "more line")),
            )]));
        }
    }
    let title =
        if count == 1 { "1 item needs you".to_owned() } else { format!("{count} items need you") };
    let toggle = match height {
        Height::CountOnly => button("Show", Press::Resize(Height::Usual)),
        _ => button("Hide", Press::Resize(Height::CountOnly)),
    };
    let all = (is_cut && height == Height::Usual)
        .then(|| button("Show all", Press::Resize(Height::Everything)));
    let heading =
        Row::join([Group::of(0, Tone::Warning, title), toggle].into_iter().chain(all), " ");
    // The note is near the top, because a tall band's last rows are hidden.
    View { rows: [heading].into_iter().chain(note).chain(rows).collect() }
}

pub fn copy_note(copied: &str, failure: Option<&str>) -> Row {
    let more_lines = copied.lines().count().saturating_sub(1) as u64;
    let more = (more_lines > 0)
        .then(|| (Tone::Inactive, format!("and {}", text::counted(more_lines, "more line"))));
    let first_line = (Tone::Text, text::clip(copied.lines().next().unwrap_or_default(), 150));
    match failure {
        Some(reason) => Row::prose([(
            Tone::Error,
            format!("Nothing was copied ({reason}). needs-you list prints it."),
        )]),
        None => {
            Row::prose([(Tone::Success, "Copied:".to_owned()), first_line].into_iter().chain(more))
        }
    }
}

pub fn listing(boards: &[Board], now: Timestamp) -> View {
    let mut rows = Vec::new();
    for board in boards {
        rows.extend((!rows.is_empty()).then(Row::blank));
        let resume = format!("claude --resume {}", board.session);
        rows.push(Row::prose([
            (Tone::Heading, board.project.display().to_string()),
            (Tone::Inactive, resume),
        ]));
        for item in &board.items {
            let age = format!("{} ago", text::duration(now.duration_since(item.asked_at)));
            rows.push(Row::prose([
                (Tone::Text, format!("  #{} {}", item.id, item.text)),
                (Tone::Inactive, age),
            ]));
            rows.extend(
                command_lines(item)
                    .iter()
                    .map(|line| Row::prose([(Tone::Warning, format!("     {line}"))])),
            );
        }
    }
    rows.extend(
        boards.is_empty().then(|| Row::prose([(Tone::Text, "No session is waiting for you.")])),
    );
    View { rows }
}
