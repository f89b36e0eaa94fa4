//! How a table is written: its separator, its quoting and the place of its header.
//!
//! A file that is valid with one separator is read with that one. Only for the others, which have
//! a title or rows of several lengths, is the sniffer asked.

use std::io::Read;

use anyhow::{Result, anyhow, bail, ensure};
use csv::StringRecord;

use super::columns::{self, is_filled};
use super::header::{self, Header, SampleRow};
use super::quotes::{self, Stray};
use super::spool::{Sample, Spool, line_at};
use super::{Each, row};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
const SAMPLE_ROWS: usize = 200;
const USUAL_ROW_BYTES: usize = 512;
const USUAL_COLUMNS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Syntax {
    pub separator: u8,
    /// This is false when a quote is only text.
    has_quoting: bool,
}

impl Syntax {
    /// Returns the rows of `input` that are not empty, with the titles and the header.
    pub fn records<R: Read>(self, input: R) -> impl Iterator<Item = csv::Result<StringRecord>> {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.separator)
            .quoting(self.has_quoting)
            .from_reader(input.take(row::MAX_BYTES));
        let mut read_next = move || {
            reader.get_mut().set_limit(row::MAX_BYTES);
            let mut record = StringRecord::with_capacity(USUAL_ROW_BYTES, USUAL_COLUMNS);
            let outcome = reader.read_record(&mut record);
            row::check_length(reader.get_ref())?;
            Ok(outcome?.then_some(record))
        };
        std::iter::from_fn(move || read_next().transpose()).filter(|record| match record {
            Ok(cells) => cells.iter().any(is_filled),
            Err(_) => true,
        })
    }

    /// Fails at a stray quote, unless the table is one in which quotes may be only text.
    fn given(separator: u8, stray: Option<Stray>) -> Result<Self> {
        let Some(stray) = stray else { return Ok(Self { separator, has_quoting: true }) };
        ensure!(
            separator == b'\t',
            "the quoted cell that starts on line {} is not closed properly",
            stray.line()
        );
        Ok(Self { separator, has_quoting: false })
    }
}

pub struct Dialect {
    pub syntax: Syntax,
    pub header: Header,
}

impl Dialect {
    /// Finds the dialect of `spool`. `usual` is the separator that the file's name promises.
    pub fn detect(spool: &Spool, usual: u8, each: &Each) -> Result<Self> {
        let sample = spool.sample()?;
        let separator = match each.separator.or(declared_separator(&sample.bytes)) {
            Some(separator) => separator,
            None => choose_separator(&sample, usual, each)?,
        };
        let syntax = Syntax::given(separator, quotes::first_stray(spool.read()?, separator)?)?;
        let header = header::find(&rows_of(&sample, syntax)?, separator, each)?;
        Ok(Self { syntax, header })
    }
}

/// Excel takes a first line such as `sep=;` for the separator.
pub fn declared_separator(start: &[u8]) -> Option<u8> {
    match start {
        [b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] => Some(*separator),
        _ => None,
    }
}

/// The sample as one separator splits it.
struct Reading {
    separator: u8,
    rows: Vec<SampleRow>,
}

impl Reading {
    fn of(sample: &Sample, separator: u8) -> Result<Self> {
        let mut stray = quotes::first_stray(sample.bytes.as_slice(), separator)?;
        if !sample.is_whole && matches!(stray, Some(Stray::NeverClosed(_))) {
            stray = None;
        }
        Ok(Self { separator, rows: rows_of(sample, Syntax::given(separator, stray)?)? })
    }

    /// Whether the rows are all equally long.
    fn is_valid(&self) -> bool {
        self.rows.iter().all(|row| row.cells.len() == self.width())
    }

    /// A separator that only the header has is part of a column's name.
    fn splits_rows(&self) -> bool {
        let header_rows = usize::from(self.rows.len() > 1);
        self.rows[header_rows..].iter().any(|row| row.cells.len() > 1)
    }

    fn width(&self) -> usize {
        self.rows.first().map_or(0, |row| row.cells.len())
    }

    fn has_columns(&self, each: &Each) -> bool {
        let Some(wanted) = &each.column else { return true };
        self.rows.iter().any(|row| columns::find(wanted, &row.cells).is_ok())
    }

    /// Returns the width of the header, if no row has text beyond it.
    fn table_width(&self, each: &Each) -> Result<Option<usize>> {
        let header = header::find(&self.rows, self.separator, each)?;
        let width = header.names.len();
        let fits = |row: &SampleRow| !row.cells.iter().skip(width).any(|cell| is_filled(cell));
        Ok(self.rows[header.rows_above_data..].iter().all(fits).then_some(width))
    }
}

fn choose_separator(sample: &Sample, usual: u8, each: &Each) -> Result<u8> {
    let mut readings = Vec::new();
    for separator in SEPARATORS {
        if let Ok(reading) = Reading::of(sample, separator)
            && reading.splits_rows()
        {
            readings.push(reading);
        }
    }
    if readings.iter().any(|reading| reading.has_columns(each)) {
        readings.retain(|reading| reading.has_columns(each));
    }
    let is_valid = |reading: &&Reading| reading.is_valid();
    let mut valid: Vec<_> = readings.iter().filter(is_valid).map(|one| one.separator).collect();
    if valid.contains(&usual) {
        // Commas and bars are ordinary text in the other kinds of table.
        valid.retain(|&other| other == usual || (usual == b',' && other != b'|'));
    }
    match valid[..] {
        [] => choose_for_irregular_rows(sample, usual, readings, each),
        [only] => Ok(only),
        [first, second, ..] => Err(anyhow!(
            "its cells may be separated by {:?} or by {:?}: say which with --separator",
            char::from(first),
            char::from(second)
        )),
    }
}

fn choose_for_irregular_rows(
    sample: &Sample,
    usual: u8,
    mut readings: Vec<Reading>,
    each: &Each,
) -> Result<u8> {
    let sniffed = csv_nose::Sniffer::new().sniff_bytes(&sample.bytes);
    let likely = sniffed.map_or(usual, |metadata| metadata.dialect.delimiter);
    readings.sort_by_key(|reading| (reading.separator != likely, reading.separator != usual));
    let mut doubt = None;
    for reading in &readings {
        match reading.table_width(each) {
            Ok(Some(2..)) => return Ok(reading.separator),
            Ok(_) => {}
            Err(error) => doubt = doubt.or(Some(error)),
        }
    }
    if let Some(doubt) = doubt {
        bail!(doubt);
    }
    // It is one column, or broken. The separator that splits the first row best shows where.
    let splits_first_row = readings.iter().find(|reading| reading.width() > 1);
    Ok(splits_first_row.map_or(usual, |reading| reading.separator))
}

fn rows_of(sample: &Sample, syntax: Syntax) -> Result<Vec<SampleRow>> {
    let mut rows = Vec::new();
    let mut offset = 0;
    let mut line = 1;
    // The end of a sample may cut a character, which the reader reports.
    for record in syntax.records(sample.bytes.as_slice()).take(SAMPLE_ROWS + 1).flatten() {
        let start = record.position().map_or(0, csv::Position::byte) as usize;
        let blank = sample.bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        line += line_at(&sample.bytes[offset..], (start - offset) as u64)? - 1;
        offset = start + blank;
        rows.push(SampleRow { line, cells: record.iter().map(str::to_owned).collect() });
    }
    if rows.len() > SAMPLE_ROWS || (!sample.is_whole && rows.len() > 1) {
        rows.pop();
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect(text: &str, each: &Each) -> Result<Dialect> {
        Dialect::detect(&Spool::copy_of(text.as_bytes())?, b',', each)
    }

    fn with_column(name: &str) -> Each {
        Each { column: Some(name.into()), ..Each::default() }
    }

    #[test]
    fn the_separator_and_the_header_are_found() {
        let cases = [
            ("id,text\n1,a;b;c\n2,d\n", "id text", 0),
            ("id;text\n1;a, b, c\n2;d\n", "id text", 0),
            ("id;text\n1,5;a\n2\n", "id text", 0),
            ("id\ttext\n1\ta|b\n", "id text", 0),
            ("id\ttext\n1\t\"Big\n2\tsmall\n", "id text", 0),
            ("id|text\n1|a\n", "id text", 0),
            ("id,a|b\n1,c|d\n", "id a|b", 0),
            ("id,text\r\n1,\"Hi,\nI paid; twice.\nAnn; Bob\"\r\n", "id text", 0),
            ("sep=;\r\nid;a,b\r\n1;c,d\r\n", "id a,b", 1),
            ("text\na\nb\n", "text", 0),
            ("Q1; why\ngood\n", "Q1; why", 0),
            ("name,city\r\r\nAnn,Rome\r\r\nBob,5\r\r\n", "name city", 0),
            ("Account,123,\n,,\nday,text,sum\n2026-01-02,a,-3\n", "day text sum", 1),
            ("text\na;b\nc\nd|e\n", "text", 0),
            ("title\nHome | Acme\nBlog | Acme\n", "title", 0),
            ("text\n\"a, b\"\nc\n", "text", 0),
            (",text\n0,a\n1,b\n", " text", 0),
            ("name,note,,,\nAnn,slow,,,\nBob,good,a,b,c\n", "name note   ", 0),
            ("note,,\nslow,1,2\n", "note  ", 0),
            ("country,2025,2026\nItaly,1,2\n", "country 2025 2026", 0),
            ("Export of May,\nid,text\nA-1,a\n", "id text", 1),
            ("Export,\n,\nid,text\nA-1,a\n", "id text", 1),
            ("Export\nid,text\nA-1,a\n", "id text", 1),
            ("Export\nid;text\n1;a\n", "id text", 1),
            ("Export, May\n\nid;text;date\n1;a;b\n", "id text date", 1),
            ("Export\nMade by,Ann\nid,text,date,owner\n1,a,b,c\n", "id text date owner", 2),
            ("Made by,Ann\nid,text,date\n1,a,b\n", "id text date", 1),
        ];
        for (text, names, title_rows) in cases {
            let header = detect(text, &Each::default()).expect(text).header;
            assert_eq!((header.names.join(" "), header.title_rows()), (names.into(), title_rows));
        }
    }

    #[test]
    fn a_file_that_can_be_read_two_ways_is_refused_until_it_is_said_which() {
        let on_line = |line| Each { header_row: Some(line), ..Each::default() };
        let semicolons = Each { separator: Some(b';'), ..Each::default() };
        let cases = [
            ("a;b,c\n1;2,3\n", "--separator", semicolons, "a b,c"),
            ("a;b,c\n1;2,3\n", "--separator", with_column("a"), "a b,c"),
            ("text,\nslow,late\ngood,soon\n", "may be a title", on_line(1), "text "),
            ("text,\nslow,late\ngood,soon\n", "may be a title", on_line(2), "slow late"),
            ("text,\nslow,late\ngood,soon\n", "may be a title", with_column("text"), "text "),
            ("Export,\nid,text\nA-1,a\n", "may be a title", with_column("text"), "id text"),
            ("a@b.org,slow\nc@d.org,good\n", "--header-row 0", on_line(0), "1 2"),
            ("Notes, May\n\nid,text\n1,a\n", "may be a title", with_column("text"), "id text"),
            ("Report,,May\nid,text,to\n1,a,b\n", "may be a title", on_line(2), "id text to"),
            ("1,slow\n2,good\n", "--header-row 0", on_line(0), "1 2"),
        ];
        for (text, cause, each, names) in cases {
            let message = detect(text, &Each::default()).err().expect(text).to_string();
            assert!(message.contains(cause), "{message}");
            assert_eq!(detect(text, &each).unwrap().header.names.join(" "), names);
        }
    }

    #[test]
    fn a_broken_file_is_refused_with_the_cause() {
        let cases = [
            ("id,text\n1,a\n", "body", "no header has a column named \"body\". It has: id, text"),
            ("id;text\n1;a\n", "body", "It has: id, text"),
            ("id,text\n1,body\n2,a\n", "body", "no header has"),
            ("id,text\n1,\"Big\n2,small\n", "text", "starts on line 2"),
            ("\n\n", "text", "has no rows"),
        ];
        for (text, column, cause) in cases {
            let message = detect(text, &with_column(column)).err().expect(text).to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
