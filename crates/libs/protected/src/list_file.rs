//! Changing the list. It is the person's own file, so only the entry in question is touched.

use std::path::Path;

use anyhow::{Context, Result};
use base::{Machine, file};
use serde_json::json;

use crate::Entry;
use crate::list::{offset_of, read, split_entries};

pub fn add(file: &Path, entry: &Entry) -> Result<()> {
    let slug =
        entry.address.as_ref().map(|address| format!("\"slug\": {}", json!(address.to_string())));
    let dir = entry.dir.as_ref().map(|dir| format!("\"dir\": {}", json!(dir.to_string_lossy())));
    let new = format!("{{ {} }}", slug.into_iter().chain(dir).collect::<Vec<_>>().join(", "));
    change(file, |json, entries| {
        let line_end = if json.contains("\r\n") { "\r\n" } else { "\n" };
        let Some(last) = entries.last() else {
            return format!("[{line_end}  {new}{line_end}]{line_end}");
        };
        let (before, after) =
            (&json[..offset_of(last, json)], &json[offset_of(last, json) + last.len()..]);
        let spacing = &before[before.trim_end().len()..];
        format!("{before}{last},{spacing}{new}{after}")
    })
}

/// Returns the entries that were removed.
pub fn remove(
    file: &Path,
    machine: &Machine,
    is_unwanted: impl Fn(&Entry) -> bool,
) -> Result<Vec<Entry>> {
    let mut removed = Vec::new();
    change(file, |json, entries| {
        let (mut kept, mut previous_end, mut has_kept_any) = (String::new(), None, false);
        for text in entries {
            let (start, entry) = (offset_of(text, json), Entry::of_json(text, machine).0);
            let separator = &json[previous_end.unwrap_or(start)..start];
            kept += if previous_end.is_none() { &json[..start] } else { "" };
            previous_end = Some(start + text.len());
            if is_unwanted(&entry) {
                removed.push(entry);
            } else {
                kept.extend([if has_kept_any { separator } else { "" }, text]);
                has_kept_any = true;
            }
        }
        (if has_kept_any { &kept } else { kept.trim_end() }).to_owned()
            + &json[previous_end.unwrap_or(0)..]
    })?;
    Ok(removed)
}

fn change(file: &Path, edit: impl FnOnce(&str, &[&str]) -> String) -> Result<()> {
    let unreadable = || format!("{} cannot be read, so it was left as it is", file.display());
    let json = read(file).with_context(unreadable)?;
    let changed = edit(&json, &split_entries(&json).with_context(unreadable)?);
    if changed == json {
        return Ok(());
    }
    file::replace(file, &changed).with_context(|| format!("cannot write {}", file.display()))
}
