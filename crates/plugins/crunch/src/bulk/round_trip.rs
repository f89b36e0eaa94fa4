//! Random tables, saved in every dialect and encoding, give every row back.

use csv::{QuoteStyle, Terminator};
use encoding_rs::WINDOWS_1252;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::Each;
use super::output::{Added, Output};
use super::table::Table;

const NAMES: [&str; 5] = ["id", "Text", "Descripción", "made on", "note"];
/// The pieces of a cell, with everything that a reader could take for structure.
const PIECES: [&str; 20] = [
    "late", "Müller", "café", "5 €", "£7", "It’s", "12", "3,50", " ", " ", ",", ", ", ";", "\t",
    "|", "\"", "'", "\n", "\r\n", "\\",
];

#[derive(Debug, Clone, Copy)]
enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16LittleEndian,
    Utf16BigEndian,
    Windows1252,
}

#[derive(Debug, Clone)]
struct Saving {
    separator: u8,
    terminator: Terminator,
    quote_style: QuoteStyle,
    encoding: Encoding,
    has_title: bool,
    names_a_column: bool,
}

prop_compose! {
    fn savings()(
        separator in select(&b",;\t|"[..]),
        terminator in select(vec![Terminator::CRLF, Terminator::Any(b'\n'), Terminator::Any(b'\r')]),
        quote_style in select(vec![QuoteStyle::Necessary, QuoteStyle::Always]),
        encoding in select(vec![
            Encoding::Utf8,
            Encoding::Utf8WithMark,
            Encoding::Utf16LittleEndian,
            Encoding::Utf16BigEndian,
            Encoding::Windows1252,
        ]),
        has_title: bool,
        names_a_column: bool,
    ) -> Saving {
        Saving { separator, terminator, quote_style, encoding, has_title, names_a_column }
    }
}

/// Returns tables with their headers, and with no row that is empty.
fn tables() -> impl Strategy<Value = Vec<Vec<String>>> {
    (2..=NAMES.len()).prop_flat_map(|width| {
        let cell = prop::collection::vec(select(&PIECES[..]), 0..6).prop_map(|all| all.concat());
        let row = prop::collection::vec(cell, width)
            .prop_filter("it is empty", |cells| !cells.concat().trim().is_empty());
        prop::collection::vec(row, 1..12).prop_map(move |mut rows| {
            rows.insert(0, NAMES[..width].iter().map(|&name| name.to_owned()).collect());
            rows
        })
    })
}

fn save(table: &[Vec<String>], saving: &Saving) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(saving.separator)
        .terminator(saving.terminator)
        .quote_style(saving.quote_style)
        .from_writer(Vec::new());
    if saving.has_title {
        let mut title = vec![""; table[0].len()];
        title[0] = "Export of May";
        writer.write_record(title).unwrap();
    }
    for row in table {
        writer.write_record(row).unwrap();
    }
    let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    let marked = format!("\u{feff}{text}");
    match saving.encoding {
        Encoding::Utf8 => text.into_bytes(),
        Encoding::Utf8WithMark => marked.into_bytes(),
        Encoding::Utf16LittleEndian => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Encoding::Utf16BigEndian => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Encoding::Windows1252 => WINDOWS_1252.encode(&text).0.into_owned(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_row_comes_back(table in tables(), saving in savings()) {
        let each = Each::of_column(saving.names_a_column.then_some("text"));
        let mut read = Table::open(save(&table, &saving).as_slice(), "csv", &each).unwrap();
        read.censor(&redact::Redactor::new([])).unwrap();
        let mut written = Vec::new();
        let mut output =
            Output::start(&mut written, read.shape(), Added::new(None, None), read.needs_mark)
                .unwrap();
        for (row, original) in read.rows().unwrap().zip(&table[1..]) {
            let row = row.unwrap();
            if saving.names_a_column {
                prop_assert_eq!(row.text(), original[1].trim());
            }
            output.write(&row, &Ok("fine".into())).unwrap();
        }
        output.finish().unwrap();

        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .delimiter(saving.separator)
            .from_reader(written.as_slice());
        let rows: Vec<Vec<String>> = reader.deserialize().map(Result::unwrap).collect();
        let without_results: Vec<_> = rows.iter().map(|row| &row[..row.len() - 2]).collect();
        prop_assert_eq!(without_results, table.iter().map(Vec::as_slice).collect::<Vec<_>>());
    }
}
