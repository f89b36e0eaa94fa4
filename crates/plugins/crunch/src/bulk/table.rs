//! The rows of one file: lines, JSON, a table or a workbook.

use std::io::{self, BufRead, Read};

use anyhow::{Context, Result, bail, ensure};
use base::text::inert_cell;
use csv::StringRecord;
use redact::{Redactor, Scope};
use serde_json::{Map, Value};

use super::columns::{self, is_filled};
use super::dialect::Dialect;
use super::output::Shape;
use super::row::{self, Content, NameFilter, Row};
use super::spool::Spool;
use super::{Each, censor, json, workbook};
use crate::unpack::Unread;

type Cells<'a> = Box<dyn Iterator<Item = Result<Vec<String>>> + 'a>;

enum Format {
    Lines,
    /// One object to a line. With no `fields`, the whole object is sent.
    Json {
        fields: Vec<String>,
        was_array: bool,
    },
    /// The `columns` are the places of those that are sent.
    Delimited {
        dialect: Dialect,
        columns: Vec<usize>,
        was_workbook: bool,
    },
}

/// How credentials are kept out of the rows' texts.
enum Censoring {
    Off,
    /// Each value is judged by its field's name.
    ByName,
    /// The texts are also taken from this copy of the file, which lacks its credentials.
    ByNameAndCopy(Spool),
}

pub struct Table {
    /// The rows, in UTF-8.
    spool: Spool,
    format: Format,
    line_end: u8,
    censoring: Censoring,
    /// Whether the input came as a spreadsheet saves it, so that the output will go back into one.
    pub needs_mark: bool,
    /// The input's encoding, unless it was UTF-8.
    pub encoding: Option<&'static str>,
}

impl Table {
    /// Reads `input` and finds its format. `extension` is that of its name, in lower case.
    pub fn open(input: impl Read, extension: &str, each: &Each) -> Result<Self> {
        let input = Unread::new(input)?;
        if input.is_zip() {
            let zip = Spool::copy_of(input.bytes())?;
            let spool = workbook::sheet_as_csv(&zip, each.sheet.as_deref())?;
            let each = Each { separator: Some(b','), ..each.clone() };
            let format = delimited(&spool, b',', &each, true)?;
            return Ok(Self { needs_mark: true, ..Self::new(spool, format)? });
        }
        ensure!(each.sheet.is_none(), "it is not a workbook, so it has no sheets");
        let mut text = input.text()?;
        let (spool, format) = detect_format(Spool::copy_of(&mut text)?, extension, each)?;
        let encoding = text.other_encoding();
        let needs_mark = text.has_mark() || encoding.is_some();
        Ok(Self { needs_mark, encoding, ..Self::new(spool, format)? })
    }

    fn new(spool: Spool, format: Format) -> Result<Self> {
        let start = spool.sample()?.bytes;
        let line_end =
            if start.contains(&b'\r') && !start.contains(&b'\n') { b'\r' } else { b'\n' };
        let censoring = Censoring::Off;
        Ok(Self { spool, format, line_end, censoring, needs_mark: false, encoding: None })
    }

    /// Keeps credentials out of the rows' texts from here on.
    ///
    /// Returns the number of those that were found by reading the file as a whole.
    pub fn censor(&mut self, redactor: &Redactor) -> Result<usize> {
        let input = self.spool.read()?;
        let copy = match &self.format {
            // Each line names its own fields, so no copy is needed.
            Format::Json { .. } => {
                self.censoring = Censoring::ByName;
                return Ok(0);
            }
            Format::Lines => censor::copy(input, redactor, Scope::Everything, b"\r\n")?,
            // The other rules would run on into the next cell, so they wait for each row's text.
            Format::Delimited { dialect, .. } => {
                let structure = [b'\r', b'\n', b'"', dialect.syntax.separator];
                censor::copy(input, redactor, Scope::Tables, &structure)?
            }
        };
        self.censoring = Censoring::ByNameAndCopy(copy.spool);
        Ok(copy.redactions)
    }

    pub fn title_rows(&self) -> usize {
        match &self.format {
            Format::Delimited { dialect, .. } => dialect.header.title_rows(),
            _ => 0,
        }
    }

    pub fn shape(&self) -> Shape {
        match &self.format {
            Format::Lines => Shape::Lines,
            Format::Json { was_array: true, .. } => Shape::JsonArray,
            Format::Json { was_array: false, .. } => Shape::JsonLines,
            Format::Delimited { dialect: Dialect { syntax, header }, .. } => Shape::Delimited {
                separator: syntax.separator,
                header: header.is_in_file.then(|| self.as_written(header.names.clone())),
            },
        }
    }

    /// Returns the rows below the header that are not empty.
    pub fn rows(&self) -> Result<impl Iterator<Item = Result<Row>>> {
        let mut originals = self.cells_in(&self.spool)?;
        let mut copies = match &self.censoring {
            Censoring::ByNameAndCopy(spool) => Some(self.cells_in(spool)?),
            _ => None,
        };
        let mut names = Vec::new();
        if let Format::Delimited { dialect, .. } = &self.format {
            names.clone_from(&dialect.header.names);
            if dialect.header.is_in_file {
                originals.next().transpose()?;
                // What was taken for the header may be a row, so its cells are censored too.
                if let Some(copies) = &mut copies {
                    names = next_copy(copies)?;
                }
            }
        }
        Ok(originals.map(move |cells| self.row(&names, cells?, copies.as_mut())))
    }

    /// Returns the cells of each row that is not empty, from the header on.
    fn cells_in<'a>(&'a self, spool: &'a Spool) -> Result<Cells<'a>> {
        let input = spool.read()?;
        if let Format::Delimited { dialect: Dialect { syntax, header }, .. } = &self.format {
            let records = syntax.records(input).skip(header.title_rows());
            return Ok(Box::new(records.map(|record| padded(&record?, header.names.len(), spool))));
        }
        let lines = lines(input, self.line_end).zip(1..);
        Ok(Box::new(lines.filter_map(|(line, number)| {
            let cells = self.cells_of_line(line);
            cells.with_context(|| format!("line {number} cannot be read")).transpose()
        })))
    }

    /// Returns `None` for an empty line.
    fn cells_of_line(&self, line: io::Result<Vec<u8>>) -> Result<Option<Vec<String>>> {
        let mut line = String::from_utf8(line?)?;
        line.truncate(line.trim_end_matches('\r').len());
        if !is_filled(&line) {
            return Ok(None);
        }
        if matches!(self.format, Format::Json { .. }) {
            serde_json::from_str::<Map<String, Value>>(&line).context("it is not a JSON object")?;
        }
        Ok(Some(vec![line]))
    }

    /// Makes a row of `cells`. If there are `copies`, its text comes from the next of them.
    fn row(&self, names: &[String], cells: Vec<String>, copies: Option<&mut Cells>) -> Result<Row> {
        let copy = copies.map(next_copy).transpose()?;
        let shown = copy.as_ref().unwrap_or(&cells);
        let is_on = !matches!(self.censoring, Censoring::Off);
        let mut filter = NameFilter { is_on, redactions: 0 };
        let text = match &self.format {
            Format::Lines => shown[0].trim().to_owned(),
            Format::Delimited { columns, .. } => {
                let named = |&column: &usize| (names[column].as_str(), shown[column].as_str());
                filter.text_of(&columns.iter().map(named).collect::<Vec<_>>())
            }
            Format::Json { fields, .. } if fields.is_empty() => {
                filter.text_of_object(shown[0].trim())?
            }
            Format::Json { fields, .. } => filter.text_of_fields(&shown[0], fields)?,
        };
        let cells = self.as_written(cells);
        Ok(Row { cells, content: Content::Text(text), redactions: filter.redactions })
    }

    /// What was text in a workbook must not become a formula in CSV.
    fn as_written(&self, cells: Vec<String>) -> Vec<String> {
        match self.format {
            Format::Delimited { was_workbook: true, .. } => {
                cells.into_iter().map(without_formula).collect()
            }
            _ => cells,
        }
    }
}

fn lines(mut input: impl BufRead, end: u8) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut read_next = move || {
        let mut limited = input.by_ref().take(row::MAX_BYTES);
        let mut line = Vec::new();
        let length = limited.read_until(end, &mut line)?;
        row::check_length(&limited)?;
        line.pop_if(|last| *last == end);
        Ok((length > 0).then_some(line))
    };
    std::iter::from_fn(move || read_next().transpose())
}

/// Returns the format, with the rows rewritten if it needs that.
fn detect_format(spool: Spool, extension: &str, each: &Each) -> Result<(Spool, Format)> {
    let sample = spool.sample()?.bytes;
    let start = sample.trim_ascii_start();
    let is_table = each.column.is_some() || each.separator.is_some() || each.header_row.is_some();
    let starts_an_object =
        start.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""));
    let starts_on_its_own_line = start.starts_with(b"{\n") || start.starts_with(b"{\r");
    let format = match extension {
        "csv" => delimited(&spool, b',', each, false)?,
        "tsv" | "tab" => delimited(&spool, b'\t', each, false)?,
        "jsonl" | "ndjson" if !start.starts_with(b"[") => json_format(&spool, each, false)?,
        _ if start.starts_with(b"[") => match json::array_as_lines(&spool) {
            Ok(lines) => return json_format(&lines, each, true).map(|format| (lines, format)),
            // A log's lines may start with a bracket too, but hardly as an array of rows does.
            Err(error) if extension.contains("json") || starts_an_array_of_rows(start) => {
                return Err(error);
            }
            Err(_) if is_table => delimited(&spool, b',', each, false)?,
            Err(_) => Format::Lines,
        },
        _ if starts_an_object && (extension == "json" || starts_on_its_own_line) => {
            let lines = json::objects_as_lines(&spool)?;
            return json_format(&lines, each, false).map(|format| (lines, format));
        }
        _ if starts_an_object && (is_table || !has_plain_lines(start)) => {
            json_format(&spool, each, false)?
        }
        _ if is_table => delimited(&spool, b',', each, false)?,
        _ => Format::Lines,
    };
    Ok((spool, format))
}

fn starts_an_array_of_rows(start: &[u8]) -> bool {
    match start[1..].trim_ascii_start() {
        [b'[', row @ ..] => row.trim_ascii_start().starts_with(b"\""),
        first => first.starts_with(b"{"),
    }
}

/// A log may mix JSON with plain lines.
fn has_plain_lines(sample: &[u8]) -> bool {
    let mut lines = sample.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.any(|line| !line.is_empty() && !line.starts_with(b"{"))
}

fn delimited(spool: &Spool, usual: u8, each: &Each, was_workbook: bool) -> Result<Format> {
    let dialect = Dialect::detect(spool, usual, each)?;
    let names = &dialect.header.names;
    let columns = match &each.column {
        Some(wanted) => columns::find(wanted, names)?,
        None => (0..names.len()).collect(),
    };
    Ok(Format::Delimited { dialect, columns, was_workbook })
}

/// Fails if no row has one of the fields that are wanted, since that is a typing mistake.
fn json_format(spool: &Spool, each: &Each, was_array: bool) -> Result<Format> {
    let Some(wanted) = &each.column else { return Ok(Format::Json { fields: vec![], was_array }) };
    let fields: Vec<_> = columns::names_in(wanted).map(str::to_owned).collect();
    ensure!(!fields.is_empty(), "--column names no field");
    let mut unseen = fields.clone();
    for line in lines(spool.read()?, b'\n') {
        let line = line?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        // A bad line is reported with its number when the rows are counted.
        let Ok(row) = serde_json::from_slice::<Map<String, Value>>(&line) else {
            return Ok(Format::Json { fields, was_array });
        };
        if row.contains_key(wanted) {
            return Ok(Format::Json { fields: vec![wanted.clone()], was_array });
        }
        unseen.retain(|path| columns::field(&row, path).is_none());
        if unseen.is_empty() {
            return Ok(Format::Json { fields, was_array });
        }
    }
    bail!("no row has a field named {:?}", unseen[0])
}

fn without_formula(cell: String) -> String {
    let inert = inert_cell(&cell);
    if inert.starts_with('\'') { inert } else { cell }
}

fn next_copy(copies: &mut Cells) -> Result<Vec<String>> {
    copies.next().context("a row was lost in redaction")?
}

/// Returns exactly `width` cells. Cells past that may only be empty.
fn padded(record: &StringRecord, width: usize, spool: &Spool) -> Result<Vec<String>> {
    if record.iter().skip(width).any(is_filled) {
        let line = spool.line_at(record.position().map_or(0, csv::Position::byte))?;
        bail!(
            "line {line} has more cells than the header: a cell may lack its quotes or have a space \
             before them, or the file may need --separator or --header-row"
        );
    }
    let mut cells: Vec<_> = record.iter().map(str::to_owned).collect();
    cells.resize(width, String::new());
    Ok(cells)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(contents: &str, extension: &str, column: Option<&str>) -> Result<Table> {
        let each = Each { column: column.map(str::to_owned), ..Each::default() };
        Table::open(contents.as_bytes(), extension, &each)
    }

    fn texts(table: &Table) -> Result<Vec<String>> {
        table.rows()?.map(|row| Ok(row?.text().to_owned())).collect()
    }

    #[test]
    fn the_format_follows_the_extension_and_then_the_contents() {
        let cases = [
            ("\u{feff}id,text\r\n1,a\r\n", "csv", None, "id: \"1\"\ntext: \"a\""),
            ("id,text\n1,a\n", "", Some("text"), "a"),
            ("id,x,text\n1,2,a\n", "", Some("text,id"), "text: \"a\"\nid: \"1\""),
            ("id,text\r\r", "txt", None, "id,text"),
            ("[INFO] up\n", "log", None, "[INFO] up"),
            ("{\"Text\": \"a\"}\n", "", Some("text"), "a"),
            (
                "{\"a\": {\"b\": 1}, \"c\": 2, \"d\": 3}\n",
                "",
                Some("a.b,c"),
                "a.b: \"1\"\nc: \"2\"",
            ),
            ("{ \"n\": 1.10 }\n", "jsonl", None, "{ \"n\": 1.10 }"),
            ("[\r\n {\r\n  \"n\": 1.10\r\n }\r\n]", "", None, "{\"n\": 1.10}"),
            ("[\"a\"]", "json", Some("text"), "a"),
            ("{\n  \"n\": 1\n}\n", "", None, "{\"n\": 1}"),
        ];
        for (contents, extension, column, text) in cases {
            assert_eq!(texts(&open(contents, extension, column).unwrap()).unwrap(), [text]);
        }
    }

    #[test]
    fn a_log_that_only_starts_with_json_is_lines() {
        let table = open("{\"a\":1}\nplain\n", "log", None).unwrap();
        assert_eq!(texts(&table).unwrap(), ["{\"a\":1}", "plain"]);
    }

    #[test]
    fn a_bad_file_is_reported_with_the_cause() {
        let cases = [
            ("id,text\n1,a\n2,b\n3,c,d\n", "csv", None, "line 4 has more cells"),
            ("id;text\r\n\r\n1;a\r\n3;c;d\r\n", "csv", None, "line 4 has more cells"),
            ("name,note\nAnn,slow,very\nBob,good\n", "csv", None, "line 2 has more cells"),
            ("Your note\nslow, very\ngood, fine\n", "csv", None, "line 2 has more cells"),
            ("{}\n\n[1]\n", "jsonl", None, "line 3 cannot be read"),
            ("[{\"a\": 1},\n", "", None, "not a valid JSON array"),
            ("[[\"password\"], [\"dog\"]]", "", None, "a row is a list"),
            ("{}\n{\"t\": \"\\ud83d\"}\n", "jsonl", None, "line 2 cannot be read"),
            ("{\"items\": [{\"a\": 1}]}", "json", None, "`jq .items`"),
            ("{\"a\": 1}\n", "jsonl", Some("a,b"), "no row has a field named \"b\""),
        ];
        for (contents, extension, column, cause) in cases {
            let read = open(contents, extension, column).and_then(|table| texts(&table));
            let message = format!("{:#}", read.unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn a_row_past_the_limit_is_refused_but_as_much_in_two_rows_is_not() {
        let half = "a".repeat(row::MAX_BYTES as usize / 2 + 100_000);
        let forms = [("id,text\n", "1,\"§\"\n", "csv"), ("", "§\n", "txt")];
        for (header, row, extension) in forms {
            let one = header.to_owned() + &row.replace('§', &half.repeat(2));
            let error = texts(&open(&one, extension, None).unwrap()).unwrap_err();
            assert!(format!("{error:#}").contains("limit of 16 MiB"), "{error:#}");
            let two = header.to_owned() + &row.replace('§', &half).repeat(2);
            assert_eq!(texts(&open(&two, extension, None).unwrap()).unwrap().len(), 2);
        }
    }

    #[test]
    fn a_password_is_kept_from_the_model_but_not_from_the_output() {
        let cases = [
            ("name,password\nann,my dog\n", "csv"),
            ("name,password\nann,my dog\n", "txt"),
            ("{\"name\":\"ann\",\"Passwort\":\"my dog\"}\n", "jsonl"),
            ("[{\"name\":\"ann\",\"Passwort\":\"my dog\"}]", "json"),
        ];
        for (contents, extension) in cases {
            let mut table = open(contents, extension, None).unwrap();
            assert!(texts(&table).unwrap().concat().contains("my dog"));
            table.censor(&Redactor::new([])).unwrap();
            let sent = texts(&table).unwrap().concat();
            assert!(sent.contains("ann") && !sent.contains("dog"), "{sent}");
            let last = table.rows().unwrap().last().unwrap().unwrap();
            assert!(last.cells.concat().contains("my dog"));
        }
    }
}
