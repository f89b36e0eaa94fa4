//! Rows in, and the same rows out with a result added.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};

use anyhow::{Context, Result, bail, ensure};
use redact::{Redactor, Scope};
use serde_json::{Map, Value};

use super::censor;
use crate::encoding::{self, Mark};
use crate::job::as_text_or_json;

const SAMPLE_BYTES: u64 = 64 << 10;
const SAMPLE_ROWS: usize = 40;
const MARKER: &str = "[REDACTED:credential]";

pub type Answer = Result<Value, String>;

pub struct Row {
    /// Its cells, or the whole line.
    pub cells: Vec<String>,
    /// What the model is given.
    pub text: String,
    /// How many cells were left out of `text` for their column's name alone.
    pub redactions: usize,
}

type Cells<'a> = Box<dyn Iterator<Item = Result<Vec<String>>> + 'a>;

enum Format {
    Lines,
    JsonLines,
    Delimited { delimiter: u8, titles: usize, header: Vec<String>, column: Option<usize> },
}

pub struct Table {
    file: File,
    /// The same rows without their credentials.
    censored: Option<File>,
    hides_credentials: bool,
    column: Option<String>,
    format: Format,
    line_end: u8,
    has_quoting: bool,
}

/// From the start, so only one reader of a file may be in use at a time.
fn decoded(mut file: &File) -> Result<impl Read> {
    file.rewind()?;
    Ok(encoding::decoded(file, Mark::Strip)?)
}

/// Without empty rows.
fn records(
    input: impl Read,
    delimiter: u8,
    has_quoting: bool,
) -> impl Iterator<Item = csv::Result<csv::StringRecord>> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .quoting(has_quoting)
        .from_reader(input);
    reader.into_records().filter(|record| {
        !record.as_ref().is_ok_and(|cells| cells.iter().all(|cell| cell.trim().is_empty()))
    })
}

/// The parser would take the rows after such a quote into one cell.
fn stray_quote(input: impl Read, delimiter: u8) -> Result<Option<usize>> {
    let (mut line, mut opened_on, mut is_inside, mut starts_cell) = (1, None, false, true);
    for byte in BufReader::new(input).bytes() {
        let byte = byte?;
        let ends_cell = !is_inside && [delimiter, b'\r', b'\n'].contains(&byte);
        match byte {
            b'"' if starts_cell || opened_on.is_some() => {
                (opened_on, is_inside) = (opened_on.or(Some(line)), !is_inside)
            }
            _ if ends_cell => opened_on = None,
            _ if opened_on.is_some() && !is_inside && byte != b' ' => return Ok(opened_on),
            _ => {}
        }
        (line, starts_cell) = (line + usize::from(byte == b'\n'), ends_cell);
    }
    Ok(opened_on.filter(|_| is_inside))
}

fn is_named(name: &str, wanted: &str) -> bool {
    name.trim().to_lowercase() == wanted.trim().to_lowercase()
}

impl Table {
    /// `ending` is that of the file's name, in lower case.
    pub fn open(file: File, ending: &str, column: Option<&str>) -> Result<Self> {
        let mut sample = Vec::new();
        decoded(&file)?.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let format = match ending {
            "jsonl" | "ndjson" => Format::JsonLines,
            "csv" | "tsv" => {
                delimited(&sample, column, if ending == "tsv" { b'\t' } else { b',' })?
            }
            _ if sample.trim_ascii_start().starts_with(b"{\"") => Format::JsonLines,
            _ if column.is_some() => delimited(&sample, column, b',')?,
            _ => Format::Lines,
        };
        let line_end =
            if sample.contains(&b'\r') && !sample.contains(&b'\n') { b'\r' } else { b'\n' };
        let mut has_quoting = true;
        if let Format::Delimited { delimiter, .. } = format
            && let Some(line) = stray_quote(decoded(&file)?, delimiter)?
        {
            // Many programs write TSV in which a quote is only text.
            ensure!(
                delimiter == b'\t',
                "the quoted cell that starts on line {line} is not closed properly"
            );
            has_quoting = false;
        }
        let column = column.map(str::to_owned);
        Ok(Self {
            file,
            censored: None,
            hides_credentials: false,
            column,
            format,
            line_end,
            has_quoting,
        })
    }

    /// From here on, rows' texts lack the credentials that only the whole file shows. Returns their number.
    pub fn censor(&mut self, redactor: &Redactor) -> Result<usize> {
        self.hides_credentials = true;
        let input = decoded(&self.file)?;
        let censored = match self.format {
            // Each line names its own fields.
            Format::JsonLines => return Ok(0),
            Format::Lines => censor::copy(input, redactor, Scope::Everything, b"\r\n")?,
            // The other rules would run on into the next cell here, so they are applied to each row's text.
            Format::Delimited { delimiter, .. } => {
                censor::copy(input, redactor, Scope::Tables, &[b'\r', b'\n', b'"', delimiter])?
            }
        };
        self.censored = Some(censored.file);
        Ok(censored.redactions)
    }

    pub fn title_rows(&self) -> usize {
        if let Format::Delimited { titles, .. } = self.format { titles } else { 0 }
    }

    pub fn rows(&self) -> Result<impl Iterator<Item = Result<Row>>> {
        let mut originals = self.cells_in(&self.file)?;
        let mut copies = self.censored.as_ref().map(|file| self.cells_in(file)).transpose()?;
        let mut names = Vec::new();
        if matches!(self.format, Format::Delimited { .. }) {
            // What was taken for the header may be a row, so its cells are censored too.
            names = originals.next().transpose()?.unwrap_or_default();
            if let Some(copies) = &mut copies {
                names = copies.next().transpose()?.unwrap_or_default();
            }
        }
        Ok(originals.map(move |cells| {
            let cells = cells?;
            let copy = match &mut copies {
                Some(copies) => Some(copies.next().context("the file changed while it was read")??),
                None => None,
            };
            let row = self.row_of(&names, copy.as_ref().unwrap_or(&cells))?;
            Ok(Row { cells, ..row })
        }))
    }

    /// The cells of each row that is not empty, from the header on. A line is one cell.
    fn cells_in<'a>(&'a self, file: &'a File) -> Result<Cells<'a>> {
        let input = decoded(file)?;
        let Format::Delimited { delimiter, titles, header, .. } = &self.format else {
            let lines = BufReader::new(input).split(self.line_end).zip(1..);
            return Ok(Box::new(lines.filter_map(|(line, number)| {
                self.cells_of_line(line)
                    .with_context(|| format!("line {number} cannot be read"))
                    .transpose()
            })));
        };
        Ok(Box::new(records(input, *delimiter, self.has_quoting).skip(*titles).map(
            move |record| {
                let record = record?;
                let line = record.position().map_or(0, csv::Position::line);
                ensure!(
                    record.iter().skip(header.len()).all(|cell| cell.trim().is_empty()),
                    "line {line} has more cells than the header: a cell may lack its quotes"
                );
                let mut cells: Vec<_> = record.iter().map(str::to_owned).collect();
                cells.resize(header.len(), String::new());
                Ok(cells)
            },
        )))
    }

    fn cells_of_line(&self, line: std::io::Result<Vec<u8>>) -> Result<Option<Vec<String>>> {
        let line = line?;
        let line = str::from_utf8(&line)?.trim_end_matches('\r');
        if line.trim().is_empty() {
            return Ok(None);
        }
        if matches!(self.format, Format::JsonLines) {
            serde_json::from_str::<serde::de::IgnoredAny>(line)
                .context("it is not a JSON object")?;
            ensure!(line.trim_start().starts_with('{'), "it is not a JSON object");
        }
        Ok(Some(vec![line.to_owned()]))
    }

    /// A row with the text for `cells`, and no cells yet.
    fn row_of(&self, names: &[String], cells: &[String]) -> Result<Row> {
        let mut redactions = 0;
        let mut is_hidden = |name: &str, value: &str| {
            let is_credential = self.hides_credentials && redact::is_credential(name.trim(), value);
            redactions += usize::from(is_credential);
            is_credential
        };
        let text = match &self.format {
            Format::Lines => cells[0].clone(),
            Format::Delimited { column: Some(column), .. } => {
                if is_hidden(&names[*column], &cells[*column]) {
                    MARKER.to_owned()
                } else {
                    cells[*column].clone()
                }
            }
            Format::Delimited { column: None, .. } => {
                let mut fields = Vec::new();
                for (name, cell) in names.iter().zip(cells) {
                    let value = if is_hidden(name, cell) { MARKER } else { cell.trim() };
                    fields.push(format!("{}: {}", name.trim(), Value::from(value)));
                }
                fields.join("\n")
            }
            Format::JsonLines => {
                let mut fields: Map<String, Value> = serde_json::from_str(&cells[0])?;
                if let Some(column) = &self.column {
                    field_text(&fields, column)
                } else {
                    let mut is_changed = false;
                    for (name, value) in &mut fields {
                        if (value.is_string() || value.is_number())
                            && is_hidden(name, &as_text_or_json(value))
                        {
                            *value = MARKER.into();
                            is_changed = true;
                        }
                    }
                    if is_changed { Value::Object(fields).to_string() } else { cells[0].clone() }
                }
            }
        };
        Ok(Row { cells: Vec::new(), text: text.trim().to_owned(), redactions })
    }

    pub fn write_header(&self, output: &mut impl Write) -> Result<()> {
        let Format::Delimited { delimiter, header, .. } = &self.format else { return Ok(()) };
        let added = ["result", "error"]
            .map(|name| unused(name, |name| header.iter().any(|known| is_named(known, name))));
        write_cells(output, *delimiter, header.iter().chain(&added))
    }

    pub fn write(&self, output: &mut impl Write, row: &Row, answer: &Answer) -> Result<()> {
        let (result, error) = match answer {
            Ok(Value::Null) => (String::new(), String::new()),
            Ok(result) => (base::text::inert_cell(&as_text_or_json(result)), String::new()),
            Err(error) => (String::new(), base::text::inert_cell(error)),
        };
        match &self.format {
            Format::Delimited { delimiter, .. } => {
                write_cells(output, *delimiter, row.cells.iter().chain([&result, &error]))?
            }
            Format::Lines if answer.is_err() => {
                writeln!(output, "{}\t\tFAILED: {error}", row.cells[0])?
            }
            Format::Lines => {
                writeln!(output, "{}\t{}", row.cells[0], result.replace(['\n', '\t'], " "))?
            }
            Format::JsonLines => {
                // The line is kept as it was written, so that no number loses digits.
                let (line, fields) = (
                    row.cells[0].trim(),
                    serde_json::from_str::<Map<String, Value>>(&row.cells[0])?,
                );
                let (name, value) = answer
                    .clone()
                    .map_or_else(|error| ("error", error.into()), |result| ("result", result));
                let (name, comma) = (
                    unused(name, |name| fields.contains_key(name)),
                    if fields.is_empty() { "" } else { "," },
                );
                writeln!(output, "{}{comma}\"{name}\":{value}}}", &line[..line.len() - 1])?;
            }
        }
        Ok(())
    }
}

fn field_text(fields: &Map<String, Value>, column: &str) -> String {
    let in_any_case =
        || fields.iter().find(|(name, _)| is_named(name, column)).map(|(_, value)| value);
    match fields.get(column).or_else(in_any_case) {
        None | Some(Value::Null) => String::new(),
        Some(value) => as_text_or_json(value),
    }
}

fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    [name.to_owned()]
        .into_iter()
        .chain((2..).map(|number| format!("{name}_{number}")))
        .find(|name| !is_taken(name))
        .unwrap_or_default()
}

fn write_cells<'a>(
    output: &mut impl Write,
    delimiter: u8,
    cells: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let mut line =
        csv::WriterBuilder::new().delimiter(delimiter).buffer_capacity(256).from_writer(Vec::new());
    line.write_record(cells)?;
    Ok(output.write_all(&line.into_inner()?)?)
}

/// The delimiter is the one under which most rows agree on a width, and the header is the
/// first row that is more than half as full as the fullest.
fn delimited(sample: &[u8], column: Option<&str>, usual: u8) -> Result<Format> {
    let read = |delimiter| {
        let rows: Vec<_> = records(sample, delimiter, true).take(SAMPLE_ROWS).flatten().collect();
        let count = |width: usize| rows.iter().filter(|row| row.len() == width).count();
        let width = rows
            .iter()
            .map(csv::StringRecord::len)
            .max_by_key(|&width| (count(width), width))
            .unwrap_or(0);
        let filled =
            |row: &csv::StringRecord| row.iter().filter(|cell| !cell.trim().is_empty()).count();
        // As pandas writes.
        let has_unnamed_index =
            |row: &csv::StringRecord| row[0].is_empty() && filled(row) + 1 == row.len();
        let fullest = rows.iter().map(filled).max().unwrap_or(0);
        let has_column = |row: &csv::StringRecord| {
            column.is_none_or(|name| row.iter().any(|cell| is_named(cell, name)))
        };
        let titles = rows
            .iter()
            .position(|row| {
                has_column(row) && (filled(row) + usize::from(has_unnamed_index(row))) * 2 > fullest
            })
            .or_else(|| rows.iter().position(has_column))?;
        let header: Vec<_> = rows.get(titles)?.iter().map(str::to_owned).collect();
        let score = (header.len() > 1, count(width), header.len(), delimiter == usual);
        let column = column
            .and_then(|name| header.iter().position(|cell| is_named(cell, name)))
            .or((header.len() == 1).then_some(0));
        Some((score, Format::Delimited { delimiter, titles, header, column }))
    };
    match (
        [b',', b';', b'\t', b'|'].into_iter().filter_map(read).max_by_key(|(score, _)| *score),
        column,
    ) {
        (Some((_, Format::Delimited { delimiter, titles: 1, .. })), None)
            if delimiter != usual
                && records(sample, delimiter, true)
                    .flatten()
                    .next()
                    .is_some_and(|first| first.len() == 1) =>
        {
            bail!(
                "the first line may be a title, or the header of a single column: name the column with --column"
            )
        }
        (Some((_, format)), _) => Ok(format),
        (None, Some(name)) => {
            bail!("no header has a column named {name:?}")
        }
        (None, None) => bail!("the file has no rows, or is not UTF-8"),
    }
}
