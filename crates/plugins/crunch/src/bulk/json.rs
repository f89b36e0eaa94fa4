//! JSON that is not one row to a line, rewritten so that it is.

use std::fmt;
use std::io::{self, Write};

use anyhow::{Context, Result, bail};
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::spool::Spool;

/// Rewrites an array. An item that is no object becomes the field `text` of one.
pub fn array_as_lines(input: &Spool) -> Result<Spool> {
    Spool::written_by(|output| {
        let mut json = serde_json::Deserializer::from_reader(input.read()?);
        let read = json.deserialize_seq(Items(output)).and_then(|()| json.end());
        read.context("it is not a valid JSON array of rows")
    })
}

/// Rewrites objects that follow one another over any number of lines, as jq prints them.
pub fn objects_as_lines(input: &Spool) -> Result<Spool> {
    Spool::written_by(|output| {
        let json = serde_json::Deserializer::from_reader(input.read()?);
        let mut objects = json.into_iter::<Box<RawValue>>().peekable();
        let mut is_first = true;
        while let Some(object) = objects.next() {
            let object = object.context("it is not valid JSON")?;
            if is_first && objects.peek().is_none() {
                refuse_wrapper(&object)?;
            }
            is_first = false;
            write_line(output, &object)?;
        }
        Ok(())
    })
}

/// The rows that are meant are probably those of a list inside the object.
fn refuse_wrapper(object: &RawValue) -> Result<()> {
    let fields: Map<String, Value> = serde_json::from_str(object.get())?;
    if let Some((name, _)) = fields.iter().find(|(_, value)| value.is_array()) {
        bail!("it is one object, not a list of rows: pipe in its list, as from `jq .{name}`");
    }
    Ok(())
}

/// Only spacing is removed, so that no number loses digits. No JSON string has a line break.
fn write_line(output: &mut impl Write, item: &RawValue) -> io::Result<()> {
    // Such a row has no names to send it with, or to tell a password by.
    if item.get().starts_with('[') {
        return Err(io::Error::other("a row is a list, but must be an object or a string"));
    }
    let is_object = item.get().starts_with('{');
    let line: String = item.get().split(['\r', '\n']).map(str::trim_ascii).collect();
    if is_object { writeln!(output, "{line}") } else { writeln!(output, "{{\"text\":{line}}}") }
}

struct Items<W>(W);

impl<'de, W: Write> Visitor<'de> for Items<W> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            write_line(&mut self.0, &item).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
