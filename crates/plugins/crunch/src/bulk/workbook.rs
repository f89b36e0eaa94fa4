//! One sheet of an `.xlsx` workbook, rewritten as CSV.

use std::io::{Read, Seek};

use anyhow::{Context, Result, bail};
use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::columns::is_named;
use super::spool::Spool;

const SECONDS_IN_A_DAY: f64 = 86_400.0;

pub fn sheet_as_csv(zip: &Spool, wanted: Option<&str>) -> Result<Spool> {
    let mut workbook =
        Xlsx::new(zip.read()?).context("it is a zip archive, but not an .xlsx workbook")?;
    let name = choose_sheet(&mut workbook, wanted)?;
    // A sheet may state no size, or a wrong one.
    let mut width = 0;
    for_each_cell(&mut workbook, &name, |_, column, _| {
        width = width.max(column + 1);
        Ok(())
    })?;
    Spool::written_by(|output| {
        let mut csv = csv::Writer::from_writer(output);
        let mut cells = vec![String::new(); width];
        let mut rows_written = 0;
        for_each_cell(&mut workbook, &name, |row, column, text| {
            // Empty rows are kept, so that a line's number is its row's.
            while rows_written < row {
                csv.write_record(&cells)?;
                cells.fill(String::new());
                rows_written += 1;
            }
            cells[column] = text;
            Ok(())
        })?;
        csv.write_record(&cells)?;
        Ok(csv.flush()?)
    })
}

fn choose_sheet(workbook: &mut Xlsx<impl Read + Seek>, wanted: Option<&str>) -> Result<String> {
    let mut candidates = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if wanted.is_some_and(|wanted| is_named(&sheet.name, wanted)) {
            return Ok(sheet.name);
        }
        if sheet.typ == SheetType::WorkSheet
            && sheet.visible == SheetVisible::Visible
            && workbook.worksheet_cells_reader(&sheet.name)?.next_cell()?.is_some()
        {
            candidates.push(sheet.name);
        }
    }
    let names = candidates.join(", ");
    match (wanted, &candidates[..]) {
        (Some(wanted), _) => bail!("no sheet is named {wanted:?}. It has: {names}"),
        (None, []) => bail!("it has no rows"),
        (None, [only]) => Ok(only.clone()),
        (None, _) => bail!("it has several sheets, so name one with --sheet: {names}"),
    }
}

/// Calls `visit` with the row, the column and the text of each cell that has any.
fn for_each_cell(
    workbook: &mut Xlsx<impl Read + Seek>,
    sheet: &str,
    mut visit: impl FnMut(usize, usize, String) -> Result<()>,
) -> Result<()> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        let text = text_of(cell.get_value());
        if !text.is_empty() {
            visit(row as usize, column as usize, text)?;
        }
    }
    Ok(())
}

fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(time) => text_of_time(time),
        DataRef::Error(error) => error.to_string(),
    }
}

fn text_of_time(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    // A time of day is stored as a duration of less than a day.
    if time.is_duration() || days < 1.0 {
        let sign = if days < 0.0 { "-" } else { "" };
        let seconds = (days.abs() * SECONDS_IN_A_DAY).round() as u64;
        return format!(
            "{sign}{:02}:{:02}:{:02}",
            seconds / 3_600,
            seconds / 60 % 60,
            seconds % 60
        );
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    let date = format!("{year}-{month:02}-{day:02}");
    if days.fract() == 0.0 { date } else { format!("{date} {hour:02}:{minute:02}:{second:02}") }
}
