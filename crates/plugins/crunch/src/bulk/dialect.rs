//! How a CSV or TSV file is written: its delimiter, its quoting and the place of its header.

use std::io::{BufReader, Read};

use anyhow::{Result, bail, ensure};
use csv::StringRecord;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
const SAMPLE_ROWS: usize = 40;

pub struct Dialect {
    pub delimiter: u8,
    /// This is false when a quote is only text.
    has_quoting: bool,
    /// How many rows stand above the header.
    pub title_rows: usize,
    pub header: Vec<String>,
    /// The place of the one column that is sent, or `None` if whole rows are.
    pub column: Option<usize>,
}

/// How well a delimiter explains a sample. The fields are compared in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    splits_header: bool,
    rows_of_one_width: usize,
    columns: usize,
    is_usual: bool,
}

impl Dialect {
    /// Finds the dialect of the file that starts with `sample`. The `usual` delimiter wins a tie.
    pub fn detect(sample: &[u8], column: Option<&str>, usual: u8) -> Result<Self> {
        let candidates = DELIMITERS
            .into_iter()
            .filter_map(|delimiter| Self::scored(sample, column, delimiter, usual));
        let Some((dialect, _)) = candidates.max_by_key(|(_, score)| *score) else {
            match column {
                Some(name) => bail!("no header has a column named {name:?}"),
                None => bail!("the file has no rows, or is not UTF-8"),
            }
        };
        // `title` above `Home | Acme` can be read either way, and a wrong guess would drop a row.
        if column.is_none() && dialect.title_rows == 1 && dialect.delimiter != usual {
            let first_row = dialect.records(sample).flatten().next();
            ensure!(
                first_row.is_none_or(|row| row.len() != 1),
                "the first line may be a title, or the header of a single column: name the column \
                 with --column"
            );
        }
        Ok(dialect)
    }

    /// Reads the sample with one delimiter. Returns `None` when no row can then be the header.
    fn scored(
        sample: &[u8],
        column: Option<&str>,
        delimiter: u8,
        usual: u8,
    ) -> Option<(Self, Score)> {
        let mut dialect =
            Self { delimiter, has_quoting: true, title_rows: 0, header: Vec::new(), column: None };
        let rows: Vec<_> = dialect.records(sample).take(SAMPLE_ROWS).flatten().collect();
        dialect.title_rows = header_index(&rows, column)?;
        let header = &rows[dialect.title_rows];
        dialect.header = header.iter().map(str::to_owned).collect();
        dialect.column = match column {
            Some(name) => header.iter().position(|cell| is_named(cell, name)),
            None if header.len() == 1 => Some(0),
            None => None,
        };
        let rows_as_wide =
            |row: &StringRecord| rows.iter().filter(|other| other.len() == row.len()).count();
        let score = Score {
            splits_header: header.len() > 1,
            rows_of_one_width: rows.iter().map(rows_as_wide).max().unwrap_or(0),
            columns: header.len(),
            is_usual: delimiter == usual,
        };
        Some((dialect, score))
    }

    /// Reads the whole file for a stray quote, after which the parser would take rows into a cell.
    pub fn check_quotes(&mut self, input: impl Read) -> Result<()> {
        let Some(line) = stray_quote(input, self.delimiter)? else { return Ok(()) };
        // Many programs write TSV in which a quote is only text.
        ensure!(
            self.delimiter == b'\t',
            "the quoted cell that starts on line {line} is not closed properly"
        );
        self.has_quoting = false;
        Ok(())
    }

    /// Returns the rows of `input` that are not empty, with the titles and the header.
    pub fn records<R: Read>(
        &self,
        input: R,
    ) -> impl Iterator<Item = csv::Result<StringRecord>> + use<R> {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.delimiter)
            .quoting(self.has_quoting)
            .from_reader(input);
        reader.into_records().filter(|record| match record {
            Ok(cells) => cells.iter().any(is_filled),
            Err(_) => true,
        })
    }
}

pub fn is_named(name: &str, wanted: &str) -> bool {
    name.trim().to_lowercase() == wanted.trim().to_lowercase()
}

pub fn is_filled(cell: &str) -> bool {
    !cell.trim().is_empty()
}

/// The header is the first row that has `column` and is more than half as full as the fullest.
fn header_index(rows: &[StringRecord], column: Option<&str>) -> Option<usize> {
    let filled = |row: &StringRecord| row.iter().filter(|cell| is_filled(cell)).count();
    let fullest = rows.iter().map(filled).max()?;
    let is_full_enough = |row: &StringRecord| {
        // pandas leaves the heading of its index empty.
        let has_unnamed_index = row[0].is_empty() && filled(row) + 1 == row.len();
        let headings = if has_unnamed_index { row.len() } else { filled(row) };
        headings * 2 > fullest
    };
    let has_column =
        |row: &StringRecord| column.is_none_or(|name| row.iter().any(|cell| is_named(cell, name)));
    rows.iter()
        .position(|row| has_column(row) && is_full_enough(row))
        .or_else(|| rows.iter().position(has_column))
}

/// Where a reader is within a cell.
#[derive(Clone, Copy)]
enum Place {
    Start,
    Unquoted,
    InQuotes {
        opened_on: usize,
    },
    /// The last quote closed the cell, unless it is the first of a doubled one.
    AfterQuote {
        opened_on: usize,
    },
}

/// Returns the line of the first quoted cell that is never closed, or that goes on after its quote.
fn stray_quote(input: impl Read, delimiter: u8) -> Result<Option<usize>> {
    let mut line = 1;
    let mut place = Place::Start;
    for byte in BufReader::new(input).bytes() {
        let byte = byte?;
        place = match (place, byte) {
            (Place::Start, b'"') => Place::InQuotes { opened_on: line },
            (Place::InQuotes { opened_on }, b'"') => Place::AfterQuote { opened_on },
            (Place::AfterQuote { opened_on }, b'"') => Place::InQuotes { opened_on },
            (Place::InQuotes { .. }, _) => place,
            _ if [delimiter, b'\r', b'\n'].contains(&byte) => Place::Start,
            (Place::AfterQuote { .. }, b' ') => place,
            (Place::AfterQuote { opened_on }, _) => return Ok(Some(opened_on)),
            (Place::Start | Place::Unquoted, _) => Place::Unquoted,
        };
        if byte == b'\n' {
            line += 1;
        }
    }
    match place {
        Place::InQuotes { opened_on } => Ok(Some(opened_on)),
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect(text: &str, column: Option<&str>) -> Result<Dialect> {
        Dialect::detect(text.as_bytes(), column, b',')
    }

    #[test]
    fn the_delimiter_is_the_one_that_most_rows_agree_on() {
        let cases = [
            ("id,text\n1,a;b;c\n2,d\n", b','),
            ("id;text\n1;a, b, c\n2;d\n", b';'),
            ("id\ttext\n1\ta|b\n", b'\t'),
            ("id|text\n1|a\n", b'|'),
            ("text\na\nb\n", b','),
        ];
        for (text, delimiter) in cases {
            assert_eq!(detect(text, None).unwrap().delimiter, delimiter, "{text}");
        }
    }

    #[test]
    fn the_header_is_found_below_titles() {
        let cases = [
            ("id,text\n1,a\n", 0),
            ("Export of May,\n\nid,text\n1,a\n", 1),
            ("Export\nMade by,Ann\nid,text,date,owner\n1,a,b,c\n", 2),
            (",text\n0,a\n1,b\n", 0),
        ];
        for (text, title_rows) in cases {
            let dialect = detect(text, None).unwrap();
            assert_eq!(dialect.title_rows, title_rows, "{text}");
            assert_eq!(dialect.header[1], "text");
        }
    }

    #[test]
    fn a_column_is_found_in_any_case_or_as_the_only_one() {
        assert_eq!(detect("id, Text \n1,a\n", Some("text")).unwrap().column, Some(1));
        assert_eq!(detect("text\na\n", None).unwrap().column, Some(0));
        assert_eq!(detect("id,text\n1,a\n", None).unwrap().column, None);
    }

    #[test]
    fn a_file_that_cannot_be_read_one_way_is_refused() {
        let cases = [
            ("title\nHome | Acme\nBlog | Acme\n", None, "may be a title"),
            ("id,text\n1,a\n", Some("body"), "no header has a column"),
            ("\n\n", None, "has no rows"),
        ];
        for (text, column, expected) in cases {
            let message = detect(text, column).err().unwrap().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn a_stray_quote_is_reported_where_its_cell_starts() {
        let cases = [
            ("a,\"b \"\"c\"\",\nd\" ,e\n", None),
            ("a,27\" wide\n", None),
            ("a\nb,\"open\nc\n", Some(2)),
            ("a\n\"Big\nb,27\" wide\n", Some(2)),
        ];
        for (text, line) in cases {
            assert_eq!(stray_quote(text.as_bytes(), b',').unwrap(), line, "{text}");
        }
    }

    #[test]
    fn a_stray_quote_is_text_in_tsv_and_an_error_in_csv() {
        let tsv = "id\ttext\n1\t\"Big\n2\tsmall\n";
        let mut dialect = detect(tsv, None).unwrap();
        dialect.check_quotes(tsv.as_bytes()).unwrap();
        assert_eq!(dialect.records(tsv.as_bytes()).count(), 3);
        let csv = tsv.replace('\t', ",");
        assert!(detect(&csv, None).unwrap().check_quotes(csv.as_bytes()).is_err());
    }
}
