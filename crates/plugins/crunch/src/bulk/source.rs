//! Where a job's rows come from.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use redact::Redactor;

use super::output::Shape;
use super::row::Row;
use super::table::Table;
use super::{Each, files};
use crate::unpack::extension_of;

type Rows<'a> = Box<dyn Iterator<Item = Result<Row>> + 'a>;

pub enum Source {
    /// The rows of these tables, which are alike. There is at least one.
    Tables(Vec<Table>),
    /// Each of these files is one row.
    Files(Vec<PathBuf>),
}

impl Source {
    pub fn piped(input: impl Read, each: &Each) -> Result<Self> {
        let table = Table::open(input, "", each).context("cannot read stdin")?;
        Ok(Self::Tables(vec![table]))
    }

    /// One file gives its rows. Several give a row each, unless a column of theirs is named.
    pub fn at(paths: &[PathBuf], each: &Each) -> Result<Self> {
        let files = files::list(paths)?;
        ensure!(!files.is_empty(), "there is no file to read, but for hidden and ignored ones");
        let is_one_file = paths.len() == 1 && !paths[0].is_dir();
        if !is_one_file && each.column.is_none() {
            return Ok(Self::Files(files));
        }
        let mut tables: Vec<Table> = Vec::new();
        for file in &files {
            let read = || Table::open(File::open(file)?, &extension_of(file), each);
            let table = read().with_context(|| format!("cannot read {}", file.display()))?;
            ensure!(
                tables.first().is_none_or(|first| first.shape() == table.shape()),
                "{} and {} differ in their columns or their format: give each a job of its own",
                files[0].display(),
                file.display()
            );
            tables.push(table);
        }
        Ok(Self::Tables(tables))
    }

    pub fn tables(&self) -> &[Table] {
        match self {
            Self::Tables(tables) => tables,
            Self::Files(_) => &[],
        }
    }

    /// Returns the number of credentials that were found by reading each table as a whole.
    pub fn censor(&mut self, redactor: &Redactor) -> Result<usize> {
        let Self::Tables(tables) = self else { return Ok(0) };
        tables.iter_mut().map(|table| table.censor(redactor)).sum()
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Tables(tables) => tables[0].shape(),
            Self::Files(_) => {
                Shape::Delimited { separator: b',', header: Some(vec!["file".into()]) }
            }
        }
    }

    /// Returns the first `limit` rows, or all.
    pub fn rows(&self, limit: Option<usize>) -> Rows<'_> {
        let limit = limit.unwrap_or(usize::MAX);
        match self {
            Self::Tables(tables) => Box::new(tables.iter().flat_map(rows_of).take(limit)),
            Self::Files(files) => {
                Box::new(files.iter().take(limit).map(|file| Ok(files::row(file))))
            }
        }
    }
}

fn rows_of(table: &Table) -> Rows<'_> {
    match table.rows() {
        Ok(rows) => Box::new(rows),
        Err(error) => Box::new([Err(error)].into_iter()),
    }
}
