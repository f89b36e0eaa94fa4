//! The rows as they came, each with its result added.

use std::io::Write;

use anyhow::Result;
use base::text::inert_cell;
use serde_json::{Map, Value};

use super::columns::is_named;
use super::row::{Answer, Row};
use crate::job::as_text_or_json;

const ROW_BUFFER_BYTES: usize = 256;
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(PartialEq, Eq)]
pub enum Shape {
    Lines,
    JsonLines,
    JsonArray,
    Delimited { separator: u8, header: Option<Vec<String>> },
}

/// What is added to each row.
pub struct Added {
    /// The name of the whole result.
    pub name: String,
    /// The result's fields, if each gets a column in a table instead.
    pub fields: Vec<String>,
}

impl Added {
    /// A result that was given a name stays whole.
    pub fn new(name: Option<&str>, schema: Option<&Value>) -> Self {
        match name {
            Some(name) => Self { name: name.to_owned(), fields: Vec::new() },
            None => {
                Self { name: "result".into(), fields: schema.map(fields_of).unwrap_or_default() }
            }
        }
    }
}

/// Returns no field unless the schema names all that an answer is meant to have.
fn fields_of(schema: &Value) -> Vec<String> {
    let may_add_fields = ["patternProperties", "allOf", "anyOf", "oneOf", "if", "$ref"];
    let is_open = schema["additionalProperties"].is_object()
        || schema["additionalProperties"] == true
        || may_add_fields.iter().any(|keyword| schema.get(keyword).is_some());
    match schema["properties"].as_object() {
        Some(properties) if !is_open => properties.keys().cloned().collect(),
        _ => Vec::new(),
    }
}

pub struct Output<W> {
    writer: W,
    shape: Shape,
    added: Added,
    is_empty: bool,
}

impl<W: Write> Output<W> {
    /// Writes what comes before the first row. Excel needs the mark to read a table as UTF-8.
    pub fn start(mut writer: W, shape: Shape, added: Added, needs_mark: bool) -> Result<Self> {
        match &shape {
            Shape::Lines | Shape::JsonLines => {}
            Shape::JsonArray => write!(writer, "[")?,
            Shape::Delimited { separator, header } => {
                if needs_mark {
                    write!(writer, "{BYTE_ORDER_MARK}")?;
                }
                if let Some(header) = header {
                    write_cells(&mut writer, *separator, &longer_header(header, &added))?;
                }
            }
        }
        Ok(Self { writer, shape, added, is_empty: true })
    }

    pub fn write(&mut self, row: &Row, answer: &Answer) -> Result<()> {
        let line = &row.cells[0];
        match self.shape {
            Shape::Lines => write_line(&mut self.writer, line, answer)?,
            Shape::JsonLines => {
                self.write_object(line, answer)?;
                writeln!(self.writer)?;
            }
            Shape::JsonArray => {
                writeln!(self.writer, "{}", if self.is_empty { "" } else { "," })?;
                self.write_object(line, answer)?;
            }
            Shape::Delimited { separator, .. } => {
                let added = self.added_cells(answer);
                write_cells(&mut self.writer, separator, row.cells.iter().chain(&added))?;
            }
        }
        self.is_empty = false;
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }

    pub fn finish(mut self) -> Result<()> {
        if self.shape == Shape::JsonArray {
            writeln!(self.writer, "\n]")?;
        }
        self.flush()
    }

    fn added_cells(&self, answer: &Answer) -> Vec<String> {
        let (result, error) = match answer {
            Ok(result) => (result, ""),
            Err(error) => (&Value::Null, error.as_str()),
        };
        let mut cells: Vec<_> =
            self.added.fields.iter().map(|field| result_cell(&result[field])).collect();
        if cells.is_empty() {
            cells.push(result_cell(result));
        }
        cells.push(inert_cell(error));
        cells
    }

    /// Adds a field to the line as it was written, so that no number loses digits.
    fn write_object(&mut self, line: &str, answer: &Answer) -> Result<()> {
        let fields: Map<String, Value> = serde_json::from_str(line)?;
        let (name, value) = match answer {
            Ok(result) => (self.added.name.as_str(), result),
            Err(error) => ("error", &Value::from(error.as_str())),
        };
        let name = Value::from(unused_name(name, |name| fields.contains_key(name)));
        let comma = if fields.is_empty() { "" } else { "," };
        let line = line.trim();
        let unclosed = &line[..line.len() - "}".len()];
        Ok(write!(self.writer, "{unclosed}{comma}{name}:{value}}}")?)
    }
}

fn longer_header(header: &[String], added: &Added) -> Vec<String> {
    let mut wanted = added.fields.clone();
    if wanted.is_empty() {
        wanted.push(added.name.clone());
    }
    wanted.push("error".to_owned());
    let mut names = header.to_vec();
    for name in wanted {
        let is_taken = |name: &str| names.iter().any(|known| is_named(known, name));
        names.push(unused_name(&inert_cell(&name), is_taken));
    }
    names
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

fn write_cells<'a>(
    output: &mut impl Write,
    separator: u8,
    cells: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    let mut line = csv::WriterBuilder::new()
        .delimiter(separator)
        .buffer_capacity(ROW_BUFFER_BYTES)
        .from_writer(Vec::new());
    line.write_record(cells)?;
    Ok(output.write_all(&line.into_inner()?)?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::row::Content;
    use super::*;

    fn written(shape: Shape, added: Added, cells: &[&str], answers: &[Answer]) -> String {
        let mut bytes = Vec::new();
        let mut output = Output::start(&mut bytes, shape, added, false).unwrap();
        let cells = cells.iter().map(|&cell| cell.to_owned()).collect();
        let row = Row { cells, content: Content::Text(String::new()), redactions: 0 };
        for answer in answers {
            output.write(&row, answer).unwrap();
        }
        output.finish().unwrap();
        String::from_utf8(bytes).unwrap()
    }

    fn table() -> Shape {
        Shape::Delimited { separator: b';', header: Some(vec!["id".into(), "Result".into()]) }
    }

    #[test]
    fn a_result_takes_no_name_that_is_in_use_and_is_never_a_formula() {
        let answers = [Ok("=1\n2".into()), Err("why".into())];
        let write = |shape, cells| written(shape, Added::new(None, None), cells, &answers);
        assert_eq!(
            write(table(), &["1", "b"]),
            "id;Result;result_2;error\n1;b;\"'=1\n2\";\n1;b;;why\n"
        );
        assert_eq!(
            write(Shape::JsonArray, &["{\"error\": 1.10}"]),
            "[\n{\"error\": 1.10,\"result\":\"=1\\n2\"},\n{\"error\": 1.10,\"error_2\":\"why\"}\n]\n"
        );
        assert_eq!(write(Shape::Lines, &["a"]), "a\t'=1 2\na\t\tFAILED: why\n");
    }

    #[test]
    fn a_schemas_fields_become_columns_unless_the_result_is_named_or_may_have_more() {
        let schema = json!({"properties": {"id": {}, "tags": {}, "error": {}}});
        let answers = [Ok(json!({"tags": [1], "id": "@x"})), Err("why".into())];
        let write = |added| written(table(), added, &["1", "b"], &answers);
        assert_eq!(
            write(Added::new(None, Some(&schema))),
            "id;Result;id_2;tags;error;error_2\n1;b;'@x;[1];;\n1;b;;;;why\n"
        );
        assert!(
            write(Added::new(Some("facts"), Some(&schema))).starts_with("id;Result;facts;error\n")
        );
        let open = json!({"properties": {"id": {}}, "additionalProperties": true});
        assert!(Added::new(None, Some(&open)).fields.is_empty());
    }
}
