//! Which row of a table is its header.
//!
//! It is the first, unless that is plainly a title. A wrong guess would cost a row its answer, so
//! a first row that may be either is refused.

use anyhow::{Context, Result, bail, ensure};

use super::Each;
use super::columns::{self, is_filled};
use super::dialect::declared_separator;

/// A header is not looked for below this many rows.
const MAX_TITLE_ROWS: usize = 20;

/// A row that is not empty, from the start of a table.
pub struct SampleRow {
    pub line: usize,
    pub cells: Vec<String>,
}

impl SampleRow {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| is_filled(cell)).count()
    }

    /// Returns how many cells there are up to the last that is filled.
    fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| is_filled(cell)).map_or(0, |last| last + 1)
    }

    /// Whether it has names with no gap between them. pandas leaves the first one empty.
    fn has_only_names(&self) -> bool {
        let cells = &self.cells[..self.reach()];
        let has_gap = cells.iter().skip(1).any(|cell| !is_filled(cell));
        !has_gap && !cells.iter().any(|cell| is_number(cell) || cell.contains('\n'))
    }
}

#[derive(PartialEq, Eq)]
pub struct Header {
    /// The columns of a table with no header are named by their numbers.
    pub names: Vec<String>,
    pub is_in_file: bool,
    /// How many rows that are not empty stand above the first that needs an answer.
    pub rows_above_data: usize,
}

impl Header {
    pub fn title_rows(&self) -> usize {
        self.rows_above_data - usize::from(self.is_in_file)
    }
}

pub fn find(all_rows: &[SampleRow], separator: u8, each: &Each) -> Result<Header> {
    let first = all_rows.first().context("it has no rows")?;
    let first_line = format!("{}\n", first.cells.join(&char::from(separator).to_string()));
    let skipped = usize::from(declared_separator(first_line.as_bytes()).is_some());
    let rows = &all_rows[skipped..];
    ensure!(!rows.is_empty(), "it has no rows");
    let index = match (each.header_row, &each.column) {
        (Some(0), _) => {
            let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
            let names = (1..=width).map(|number| number.to_string()).collect();
            return Ok(Header { names, is_in_file: false, rows_above_data: skipped });
        }
        (Some(line), _) => {
            let index = rows.iter().position(|row| row.line == line);
            index.with_context(|| format!("no row starts on line {line}"))?
        }
        (None, Some(wanted)) => index_by_columns(rows, separator, wanted)?,
        (None, None) => index_by_shape(rows, separator)?,
    };
    let names = rows[index].cells.clone();
    Ok(Header { names, is_in_file: true, rows_above_data: skipped + index + 1 })
}

fn index_by_columns(rows: &[SampleRow], separator: u8, wanted: &str) -> Result<usize> {
    let has_columns = |index: usize| columns::find(wanted, &rows[index].cells).is_ok();
    let by_shape = index_by_shape(rows, separator).unwrap_or(0);
    if has_columns(by_shape) {
        return Ok(by_shape);
    }
    // A row that is no fuller than one above it is data, unless it is set apart.
    let mut fullest_above = 0;
    for (index, row) in rows.iter().enumerate().take(MAX_TITLE_ROWS) {
        if (row.filled() > fullest_above || is_set_apart(rows, index)) && has_columns(index) {
            return Ok(index);
        }
        fullest_above = fullest_above.max(row.filled());
    }
    if let Err(error) = columns::find(wanted, &rows[by_shape].cells) {
        bail!("{error}. If line {} is not the header, give --header-row", rows[by_shape].line);
    }
    Ok(by_shape)
}

fn index_by_shape(rows: &[SampleRow], separator: u8) -> Result<usize> {
    let first = &rows[0];
    let Some(index) = header_below_titles(rows) else {
        let starts_with_value =
            |row: &SampleRow| is_number(&row.cells[0]) || is_address(&row.cells[0]);
        let counts_from_zero =
            first.cells.iter().zip(0..).all(|(cell, at)| *cell == at.to_string());
        ensure!(
            counts_from_zero || !rows.iter().all(starts_with_value),
            "line {line} looks like a row, not a header: give --header-row 0 if there is no \
             header, or else --header-row {line}",
            line = first.line
        );
        return Ok(0);
    };
    let header = &rows[index];
    let is_a_phrase = first.filled() == 1 && first.cells[0].trim().contains(' ');
    // A CSV whose first row is too short is valid only if that is a title.
    let is_valid_no_other_way = separator == b',' && first.cells.len() == 1;
    let is_unlike_a_header = first.filled() == 1 || first.cells.len() < header.cells.len();
    if (is_set_apart(rows, index) && first.filled() < header.filled())
        || (is_unlike_a_header && is_above_numbers(rows, index))
        || is_a_phrase
        || is_valid_no_other_way
    {
        return Ok(index);
    }
    bail!(
        "line {first} may be a title or the header: give --header-row {first} or --header-row {}",
        header.line,
        first = first.line
    )
}

/// Returns the row that would be the header, if the first row could be a title.
fn header_below_titles(rows: &[SampleRow]) -> Option<usize> {
    let first = &rows[0];
    let widest = rows.iter().map(SampleRow::reach).max()?;
    let is_too_short = first.cells.len() < widest;
    let is_lone_cell = first.reach() == 1 && widest > 1;
    let is_full = |index: &usize| {
        let row = &rows[*index];
        row.cells.len() >= widest && row.reach() * 2 > widest && row.filled() >= first.filled()
    };
    let index = (1..rows.len().min(MAX_TITLE_ROWS)).find(is_full)?;
    let header = &rows[index];
    // In `slow, but fine` and `Home | Acme` the separator is part of a sentence.
    let is_prose = is_too_short && header.cells.iter().any(|cell| cell.starts_with(' '));
    // One row that is too long must not turn all the rows above it into titles.
    let next_is_as_long = rows.get(index + 1)?.cells.len() > first.cells.len() || !is_too_short;
    let is_fuller = header.filled() > first.filled();
    let signs = [is_fuller, is_set_apart(rows, index), is_above_numbers(rows, index)];
    let has_two_signs = signs.into_iter().filter(|&sign| sign).count() >= 2;
    let is_near = index == 1 || is_set_apart(rows, index);
    let may_be_a_title = is_too_short || is_lone_cell || (has_two_signs && is_near);
    (may_be_a_title && header.has_only_names() && !is_prose && next_is_as_long).then_some(index)
}

/// Whether there is an empty row above this one. Some programs put one after every row.
fn is_set_apart(rows: &[SampleRow], index: usize) -> bool {
    let has_gap_below = |at: usize| {
        let lines = 1 + rows[at].cells.concat().matches('\n').count();
        rows.get(at + 1).is_some_and(|next| next.line > rows[at].line + lines)
    };
    (0..index).any(has_gap_below) && !has_gap_below(index)
}

fn is_above_numbers(rows: &[SampleRow], index: usize) -> bool {
    rows.get(index + 1).is_some_and(|next| next.cells.iter().any(|cell| is_number(cell)))
}

fn is_address(cell: &str) -> bool {
    !cell.trim().contains(' ')
        && (cell.trim_start_matches('@').contains('@') || cell.contains("://"))
}

/// Dates, times and amounts count too.
fn is_number(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}
