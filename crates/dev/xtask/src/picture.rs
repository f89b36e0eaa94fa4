//! `cargo xtask picture`: the README's picture, taken from the screen of the real Claude Code.

use std::fmt::Write;
use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use harness::{Reply, Terminal, workspace};
use vt100::{Cell, Color, Screen};

const FILE: &str = "docs/picture.svg";
const COLUMNS: u16 = 112;
/// Each turn has a prompt, the command that the model then runs, and its answer.
const TURNS: [[&str; 3]; 3] = [
    ["Which port does the app use?", "cat .env", "It uses port 3000."],
    ["Clear out the old code.", "rm -rf src", "The old code is gone."],
    ["Ship it.", "git push origin main", "That push is yours to run."],
];
/// A real model takes a moment, in which the plugins have their say.
const PAUSE: Duration = Duration::from_secs(1);
const CELL_WIDTH: u16 = 8;
const CELL_HEIGHT: u16 = 18;
const MARGIN: u16 = 14;
const FOREGROUND: &str = "#e6e6e6";
const BACKGROUND: &str = "#1b1b1f";
const FONT: &str = "13.3px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

pub fn run() -> Result<()> {
    let sandbox = crate::demo::sandbox()?;
    let claude = sandbox.claude(&["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]);
    let mut terminal = Terminal::open(&claude, COLUMNS);
    for [prompt, command, answer] in TURNS {
        let replies = [Reply::bash(command), Reply::text(answer).after(PAUSE)];
        sandbox.api.on(prompt, replies.map(|reply| reply.context(52_000).limits(74.0, 41.0)));
        terminal.say(prompt);
        terminal.wait_for(answer);
        terminal.wait_until_gone("esc to interrupt");
    }
    terminal.wait_for("26%");
    // A toast would cover the conversation.
    terminal.wait_until_gone("╭─");

    let screen = terminal.cells();
    let rows = rows_to_show(&screen).context("the prompt is not on the screen")?;
    fs::write(workspace::root().join(FILE), svg(&screen, &rows)?)?;
    println!("wrote {FILE}");
    Ok(())
}

/// Returns the rows from the first prompt down, with no two empty ones in a row.
fn rows_to_show(screen: &Screen) -> Option<Vec<u16>> {
    let lines: Vec<_> = screen.rows(0, COLUMNS).collect();
    let first = lines.iter().position(|line| line.contains(TURNS[0][0]))?;
    let is_empty = |row: usize| lines[row].trim().is_empty();
    let rows = (first..lines.len()).filter(|row| !is_empty(*row) || !is_empty(row - 1));
    Some(rows.map(|row| row as u16).collect())
}

fn svg(screen: &Screen, rows: &[u16]) -> Result<String> {
    let width = COLUMNS * CELL_WIDTH + 2 * MARGIN;
    let height = rows.len() as u16 * CELL_HEIGHT + 2 * MARGIN;
    let mut svg = String::new();
    writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">"#)?;
    writeln!(svg, "<style>text {{ font: {FONT}; white-space: pre }}</style>")?;
    writeln!(svg, r#"<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>"#)?;
    for (line, row) in (1..).zip(rows) {
        let cells: Vec<_> = (0..COLUMNS).filter_map(|column| screen.cell(*row, column)).collect();
        let y = MARGIN + line * CELL_HEIGHT - CELL_HEIGHT / 4;
        let mut x = MARGIN;
        for run in cells.chunk_by(|one, other| style(one) == style(other)) {
            let length = run.len() as u16 * CELL_WIDTH;
            let text: String = run.iter().map(|cell| character(cell)).collect();
            if !text.trim().is_empty() {
                let text = text.replace('&', "&amp;").replace('<', "&lt;");
                // The length is given so that any font keeps to the terminal's grid.
                let place = format!(r#"x="{x}" y="{y}" textLength="{length}""#);
                writeln!(svg, r#"<text {place} style="{}">{text}</text>"#, style(run[0]))?;
            }
            x += length;
        }
    }
    Ok(svg + "</svg>\n")
}

fn character(cell: &Cell) -> &str {
    match cell.contents() {
        "" => " ",
        // Few of a browser's fonts have these two.
        "⎿" => "└",
        "⏵" => "▸",
        other => other,
    }
}

fn style(cell: &Cell) -> String {
    // Claude Code's themes give every colour as red, green and blue.
    let mut style = match cell.fgcolor() {
        Color::Rgb(red, green, blue) => format!("fill: #{red:02x}{green:02x}{blue:02x}"),
        Color::Default | Color::Idx(_) => format!("fill: {FOREGROUND}"),
    };
    if cell.bold() {
        style += "; font-weight: bold";
    }
    if cell.dim() {
        style += "; opacity: 0.6";
    }
    style
}
