//! Rows in, and the same rows out with a result added.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};

use anyhow::{Context, Result, ensure};
use base::text::inert_cell;
use csv::StringRecord;
use redact::{Redactor, Scope};
use serde_json::{Map, Value};

use super::censor;
use super::dialect::{Dialect, is_filled, is_named};
use crate::encoding::{self, Mark};
use crate::job::as_text_or_json;

const SAMPLE_BYTES: u64 = 64 << 10;
const ROW_BUFFER_BYTES: usize = 256;
const MARKER: &str = "[REDACTED:credential]";

/// A row's result, or why it has none. An empty row's result is `null`.
pub type Answer = Result<Value, String>;

pub struct Row {
    /// The cells as they were read. A line is one cell.
    pub cells: Vec<String>,
    /// What the model is given.
    pub text: String,
    /// How many cells were left out of `text` for their column's name alone.
    pub redactions: usize,
}

type Cells<'a> = Box<dyn Iterator<Item = Result<Vec<String>>> + 'a>;

enum Format {
    Lines,
    JsonLines { field: Option<String> },
    Delimited(Dialect),
}

impl Format {
    fn detect(sample: &[u8], extension: &str, column: Option<&str>) -> Result<Self> {
        let json_lines = || Self::JsonLines { field: column.map(str::to_owned) };
        Ok(match extension {
            "jsonl" | "ndjson" => json_lines(),
            "csv" => Self::Delimited(Dialect::detect(sample, column, b',')?),
            "tsv" => Self::Delimited(Dialect::detect(sample, column, b'\t')?),
            _ if sample.trim_ascii_start().starts_with(b"{\"") => json_lines(),
            _ if column.is_some() => Self::Delimited(Dialect::detect(sample, column, b',')?),
            _ => Self::Lines,
        })
    }
}

/// How credentials are kept out of the rows' texts.
enum Censoring {
    Off,
    /// Each value is judged by its field's name.
    ByName,
    /// The texts are also taken from this copy of the file, which lacks its credentials.
    ByNameAndCopy(File),
}

pub struct Table {
    file: File,
    format: Format,
    line_end: u8,
    censoring: Censoring,
}

/// Reads `file` from its start, so only one reader of a file may be in use at a time.
fn decoded(mut file: &File) -> Result<impl Read> {
    file.rewind()?;
    Ok(encoding::decoded(file, Mark::Strip)?)
}

impl Table {
    /// Finds the file's format. `extension` is that of its name, in lower case.
    pub fn open(file: File, extension: &str, column: Option<&str>) -> Result<Self> {
        let mut sample = Vec::new();
        decoded(&file)?.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let mut format = Format::detect(&sample, extension, column)?;
        if let Format::Delimited(dialect) = &mut format {
            dialect.check_quotes(decoded(&file)?)?;
        }
        let line_end =
            if sample.contains(&b'\r') && !sample.contains(&b'\n') { b'\r' } else { b'\n' };
        Ok(Self { file, format, line_end, censoring: Censoring::Off })
    }

    /// Keeps credentials out of the rows' texts from here on.
    ///
    /// Returns the number of those that were found by reading the file as a whole.
    pub fn censor(&mut self, redactor: &Redactor) -> Result<usize> {
        let input = decoded(&self.file)?;
        let copy = match &self.format {
            // Each line names its own fields, so no copy is needed.
            Format::JsonLines { .. } => {
                self.censoring = Censoring::ByName;
                return Ok(0);
            }
            Format::Lines => censor::copy(input, redactor, Scope::Everything, b"\r\n")?,
            // The other rules would run on into the next cell, so they wait for each row's text.
            Format::Delimited(dialect) => {
                let structure = [b'\r', b'\n', b'"', dialect.delimiter];
                censor::copy(input, redactor, Scope::Tables, &structure)?
            }
        };
        self.censoring = Censoring::ByNameAndCopy(copy.file);
        Ok(copy.redactions)
    }

    pub fn title_rows(&self) -> usize {
        match &self.format {
            Format::Delimited(dialect) => dialect.title_rows,
            _ => 0,
        }
    }

    /// Returns the rows below the header that are not empty.
    pub fn rows(&self) -> Result<impl Iterator<Item = Result<Row>>> {
        let mut originals = self.cells_in(&self.file)?;
        let mut copies = match &self.censoring {
            Censoring::ByNameAndCopy(file) => Some(self.cells_in(file)?),
            _ => None,
        };
        let mut names = Vec::new();
        if matches!(self.format, Format::Delimited(_)) {
            names = originals.next().transpose()?.unwrap_or_default();
            // What was taken for the header may be a row, so its cells are censored too.
            if let Some(copies) = &mut copies {
                names = copies.next().transpose()?.unwrap_or_default();
            }
        }
        Ok(originals.map(move |cells| self.row(&names, cells?, copies.as_mut())))
    }

    /// Returns the cells of each row that is not empty, from the header on.
    fn cells_in<'a>(&'a self, file: &'a File) -> Result<Cells<'a>> {
        let input = decoded(file)?;
        if let Format::Delimited(dialect) = &self.format {
            let records = dialect.records(input).skip(dialect.title_rows);
            return Ok(Box::new(records.map(|record| padded(&record?, dialect.header.len()))));
        }
        let lines = BufReader::new(input).split(self.line_end).zip(1..);
        Ok(Box::new(lines.filter_map(|(line, number)| {
            let cells = self.cells_of_line(line);
            cells.with_context(|| format!("line {number} cannot be read")).transpose()
        })))
    }

    /// Returns `None` for an empty line.
    fn cells_of_line(&self, line: io::Result<Vec<u8>>) -> Result<Option<Vec<String>>> {
        let line = line?;
        let line = str::from_utf8(&line)?.trim_end_matches('\r');
        if !is_filled(line) {
            return Ok(None);
        }
        if matches!(self.format, Format::JsonLines { .. }) {
            serde_json::from_str::<serde::de::IgnoredAny>(line)
                .context("it is not a JSON object")?;
            ensure!(line.trim_start().starts_with('{'), "it is not a JSON object");
        }
        Ok(Some(vec![line.to_owned()]))
    }

    /// Makes a row of `cells`. If there are `copies`, its text comes from the next of them.
    fn row(&self, names: &[String], cells: Vec<String>, copies: Option<&mut Cells>) -> Result<Row> {
        let copy = match copies {
            Some(copies) => Some(copies.next().context("the file changed while it was read")??),
            None => None,
        };
        let shown = copy.as_ref().unwrap_or(&cells);
        let mut filter = NameFilter { censoring: &self.censoring, redactions: 0 };
        let text = match &self.format {
            Format::Lines => shown[0].clone(),
            Format::Delimited(dialect) => match dialect.column {
                Some(column) => filter.cell(&names[column], &shown[column]).to_owned(),
                None => filter.named_cells(names, shown),
            },
            Format::JsonLines { field: Some(field) } => {
                field_text(&serde_json::from_str(&shown[0])?, field)
            }
            Format::JsonLines { field: None } => filter.json_line(&shown[0])?,
        };
        Ok(Row { cells, text: text.trim().to_owned(), redactions: filter.redactions })
    }

    pub fn write_header(&self, output: &mut impl Write) -> Result<()> {
        let Format::Delimited(dialect) = &self.format else { return Ok(()) };
        let is_taken = |name: &str| dialect.header.iter().any(|known| is_named(known, name));
        let added = [unused_name("result", is_taken), unused_name("error", is_taken)];
        write_cells(output, dialect.delimiter, dialect.header.iter().chain(&added))
    }

    pub fn write(&self, output: &mut impl Write, row: &Row, answer: &Answer) -> Result<()> {
        match &self.format {
            Format::Lines => write_line(output, &row.cells[0], answer),
            Format::JsonLines { .. } => write_json_line(output, &row.cells[0], answer),
            Format::Delimited(dialect) => {
                let added = match answer {
                    Ok(result) => [result_cell(result), String::new()],
                    Err(error) => [String::new(), inert_cell(error)],
                };
                write_cells(output, dialect.delimiter, row.cells.iter().chain(&added))
            }
        }
    }
}

/// Returns exactly `width` cells. Cells past that may only be empty.
fn padded(record: &StringRecord, width: usize) -> Result<Vec<String>> {
    let line = record.position().map_or(0, csv::Position::line);
    ensure!(
        !record.iter().skip(width).any(is_filled),
        "line {line} has more cells than the header: a cell may lack its quotes"
    );
    let mut cells: Vec<_> = record.iter().map(str::to_owned).collect();
    cells.resize(width, String::new());
    Ok(cells)
}

/// Builds one row's text without the values that their names give away, and counts them.
struct NameFilter<'a> {
    censoring: &'a Censoring,
    redactions: usize,
}

impl NameFilter<'_> {
    fn hides(&self, name: &str, value: &str) -> bool {
        !matches!(self.censoring, Censoring::Off) && redact::is_credential(name.trim(), value)
    }

    fn cell<'a>(&mut self, name: &str, cell: &'a str) -> &'a str {
        if !self.hides(name, cell) {
            return cell.trim();
        }
        self.redactions += 1;
        MARKER
    }

    /// Returns a `name: "value"` line for each cell.
    fn named_cells(&mut self, names: &[String], cells: &[String]) -> String {
        let mut lines = Vec::new();
        for (name, cell) in names.iter().zip(cells) {
            let value = Value::from(self.cell(name, cell));
            lines.push(format!("{}: {value}", name.trim()));
        }
        lines.join("\n")
    }

    fn json_line(&mut self, line: &str) -> Result<String> {
        let mut fields: Map<String, Value> = serde_json::from_str(line)?;
        for (name, value) in &mut fields {
            let is_scalar = value.is_string() || value.is_number();
            if is_scalar && self.hides(name, &as_text_or_json(value)) {
                *value = MARKER.into();
                self.redactions += 1;
            }
        }
        Ok(if self.redactions > 0 { Value::Object(fields).to_string() } else { line.to_owned() })
    }
}

fn field_text(fields: &Map<String, Value>, field: &str) -> String {
    let in_any_case =
        || fields.iter().find(|(name, _)| is_named(name, field)).map(|(_, value)| value);
    match fields.get(field).or_else(in_any_case) {
        None | Some(Value::Null) => String::new(),
        Some(value) => as_text_or_json(value),
    }
}

/// Returns the first of `name`, `name_2`, `name_3` and so on that is not taken.
fn unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut candidate = name.to_owned();
    let mut number = 1;
    while is_taken(&candidate) {
        number += 1;
        candidate = format!("{name}_{number}");
    }
    candidate
}

fn result_cell(result: &Value) -> String {
    if result.is_null() { String::new() } else { inert_cell(&as_text_or_json(result)) }
}

fn write_line(output: &mut impl Write, line: &str, answer: &Answer) -> Result<()> {
    match answer {
        Ok(result) => {
            writeln!(output, "{line}\t{}", result_cell(result).replace(['\n', '\t'], " "))?
        }
        Err(error) => writeln!(output, "{line}\t\tFAILED: {}", inert_cell(error))?,
    }
    Ok(())
}

/// Adds a field to the line as it was written, so that no number loses digits.
fn write_json_line(output: &mut impl Write, line: &str, answer: &Answer) -> Result<()> {
    let fields: Map<String, Value> = serde_json::from_str(line)?;
    let (name, value) = match answer {
        Ok(result) => ("result", result),
        Err(error) => ("error", &Value::from(error.as_str())),
    };
    let name = unused_name(name, |name| fields.contains_key(name));
    let comma = if fields.is_empty() { "" } else { "," };
    let line = line.trim();
    let unclosed = &line[..line.len() - "}".len()];
    Ok(writeln!(output, "{unclosed}{comma}\"{name}\":{value}}}")?)
}

fn write_cells<'a>(
    output: &mut impl Write,
    delimiter: u8,
    cells: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let mut line = csv::WriterBuilder::new()
        .delimiter(delimiter)
        .buffer_capacity(ROW_BUFFER_BYTES)
        .from_writer(Vec::new());
    line.write_record(cells)?;
    Ok(output.write_all(&line.into_inner()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(contents: &str, extension: &str, column: Option<&str>) -> Table {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(contents.as_bytes()).unwrap();
        Table::open(file, extension, column).unwrap()
    }

    fn texts(table: &Table) -> Result<Vec<String>> {
        table.rows()?.map(|row| Ok(row?.text)).collect()
    }

    fn written(table: &Table, answer: &Answer) -> String {
        let mut output = Vec::new();
        table.write_header(&mut output).unwrap();
        for row in table.rows().unwrap() {
            table.write(&mut output, &row.unwrap(), answer).unwrap();
        }
        String::from_utf8(output).unwrap()
    }

    #[test]
    fn the_format_follows_the_extension_and_then_the_contents() {
        let cases = [
            ("\u{feff}id,text\r\n1,a\r\n", "csv", None, "id: \"1\"\ntext: \"a\""),
            ("id,text\n1,a\n", "", Some("text"), "a"),
            ("id,text\r\r", "txt", None, "id,text"),
            ("{\"Text\": \"a\"}\n", "", Some("text"), "a"),
            ("{ \"n\": 1.10 }\n", "jsonl", None, "{ \"n\": 1.10 }"),
        ];
        for (contents, extension, column, text) in cases {
            assert_eq!(texts(&open(contents, extension, column)).unwrap(), [text]);
        }
    }

    #[test]
    fn a_bad_row_is_reported_with_its_line() {
        let cases = [
            ("id,text\n1,a\n2,b\n3,c,d\n", "csv", "line 4 has more cells"),
            ("{}\n\n[1]\n", "jsonl", "line 3 cannot be read"),
        ];
        for (contents, extension, expected) in cases {
            let message = texts(&open(contents, extension, None)).unwrap_err().to_string();
            assert!(message.starts_with(expected), "{message}");
        }
    }

    #[test]
    fn a_password_is_kept_from_the_model_but_not_from_the_output() {
        let cases = [
            ("name,password\nann,my dog\n", "csv"),
            ("name,password\nann,my dog\n", "txt"),
            ("{\"name\":\"ann\",\"Passwort\":\"my dog\"}\n", "jsonl"),
        ];
        for (contents, extension) in cases {
            let mut table = open(contents, extension, None);
            assert!(texts(&table).unwrap().concat().contains("my dog"));
            table.censor(&Redactor::new([])).unwrap();
            let sent = texts(&table).unwrap().concat();
            assert!(sent.contains("ann") && !sent.contains("dog"), "{sent}");
            assert!(written(&table, &Ok("fine".into())).contains("my dog"));
        }
    }

    #[test]
    fn a_result_takes_no_name_that_is_in_use_and_is_never_a_formula() {
        let csv = open("id;Result\n1\n2;b\n", "csv", Some("id"));
        assert_eq!(
            written(&csv, &Ok("=1".into())),
            "id;Result;result_2;error\n1;;'=1;\n2;b;'=1;\n"
        );
        let json = open("{}\n{\"error\": 1.10}\n", "jsonl", None);
        assert_eq!(
            written(&json, &Err("why".into())),
            "{\"error\":\"why\"}\n{\"error\": 1.10,\"error_2\":\"why\"}\n"
        );
        let lines = open("a\n", "txt", None);
        assert_eq!(written(&lines, &Ok("b\nc".into())), "a\tb c\n");
        assert_eq!(written(&lines, &Err("why".into())), "a\t\tFAILED: why\n");
    }
}
