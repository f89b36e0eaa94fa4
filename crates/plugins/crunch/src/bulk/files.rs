//! Whole files as rows.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base::text::inert_cell;
use ignore::WalkBuilder;
use input::NotText;

use super::row::{Content, Row};
use crate::unpack;

/// Returns the files that are named and, in order, those inside the folders that are named.
///
/// Hidden files, files that git ignores and links are left out of a folder.
pub fn list(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let kind = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        if !kind.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut walk = WalkBuilder::new(path);
        // An `.ignore` file could bring back what git ignores.
        walk.ignore(false).require_git(false).sort_by_file_name(Ord::cmp);
        for entry in walk.build() {
            let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                files.push(entry.into_path());
            }
        }
    }
    Ok(files)
}

pub fn row(file: &Path) -> Row {
    let content = match unpack::text_in(file) {
        Ok(text) => Content::Text(text.trim().to_owned()),
        Err(error) if NotText::inside(&error).is_some() => Content::Binary(error.to_string()),
        Err(error) => Content::Unreadable(error.to_string()),
    };
    let name = file.strip_prefix(".").unwrap_or(file).to_string_lossy();
    Row { cells: vec![inert_cell(&name)], content, redactions: 0 }
}
