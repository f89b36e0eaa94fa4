//! `memory bind`, `memory stale` and `memory rebind`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use base::frontmatter::Frontmatter;
use base::path::resolve;
use base::text;
use serde_json::json;

use super::{Outcome, find_note, reindex};
use crate::Context;
use crate::binds::{self, Hasher, binds_of};
use crate::changes::{self, Changes, replaced};
use crate::store::{Note, Places};

/// An absolute path stays one. Any other is written from the top of the repository, so that it
/// holds in every worktree and on a teammate's machine.
fn as_written(file: &Path, project: &Path) -> Result<String> {
    let absolute = std::path::absolute(file)?;
    let resolved = resolve(absolute.parent().unwrap_or(&absolute))
        .join(absolute.file_name().unwrap_or_default());
    let path =
        if file.is_absolute() { file } else { resolved.strip_prefix(project).unwrap_or(&resolved) };
    let text = path
        .to_str()
        .filter(|text| !text.contains(char::is_control))
        .with_context(|| format!("{} has a name that a note cannot hold", file.display()))?;
    Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
}

pub fn bind(context: &Context, places: &Places, files: &[PathBuf], to: Option<&str>) -> Outcome {
    let mut hasher = Hasher::new(context, &places.project);
    let mut pins = Vec::new();
    for file in files {
        let hash =
            hasher.short_hash(file).with_context(|| format!("cannot read {}", file.display()))?;
        let pin = (as_written(file, &places.project)?, hash);
        pins.extend((!pins.contains(&pin)).then_some(pin));
    }
    let lines: String =
        pins.iter().map(|(path, hash)| format!("  {}\n", binds::item(path, hash))).collect();
    let Some(name) = to else { return Ok((lines, true)) };

    let id = rewrite(context, places, name, |note| with_pins(note, &pins, &hasher))?;
    Ok((format!("Bound to {}:\n{lines}", text::plain(&id)), true))
}

/// The note's text with each path pinned to its hash, whether or not the note bound it before.
fn with_pins(note: &Note, pins: &[(String, String)], hasher: &Hasher) -> String {
    let known = binds_of(note);
    let mut updates = Vec::new();
    let mut items = Vec::new();
    for (path, hash) in pins {
        let file = resolve(&hasher.locate(path));
        match known.iter().find(|bind| resolve(&hasher.locate(&bind.path)) == file) {
            Some(bind) => updates.push((bind.span.clone(), hash.clone())),
            None => items.push(binds::item(path, hash)),
        }
    }
    let text = replaced(&note.text, updates);
    if items.is_empty() {
        return text;
    }
    let updated = Note {
        id: note.id.clone(),
        path: note.path.clone(),
        front: Frontmatter::parse(&text),
        text,
    };
    binds::with_items(&updated, &items)
}

/// Gives a note the text that `edit` makes of it, and returns its id. If someone else writes to the
/// note meanwhile, `edit` is called again.
fn rewrite(
    context: &Context,
    places: &Places,
    name: &str,
    mut edit: impl FnMut(&Note) -> String,
) -> Result<String> {
    let mut id = String::new();
    changes::make(context, || {
        let stores = places.read();
        let (_, note) = find_note(&stores, name)?;
        id.clone_from(&note.id);
        let mut changes = Changes::default();
        changes.edit(note, edit(note));
        Ok(changes)
    })?;
    // The note is saved, so a failure to index it must not read as a failure of the command.
    context.tolerate(reindex(context, places));
    Ok(id)
}

pub fn stale(context: &Context, places: &Places, as_json: bool) -> Outcome {
    let (stores, mut hasher) = (places.read(), Hasher::new(context, &places.project));
    let binds = stores
        .iter()
        .flat_map(|store| store.files())
        .flat_map(|note| binds_of(note).into_iter().map(move |bind| (note, bind)));
    let stale: Vec<_> =
        binds.filter_map(|(note, bind)| Some((hasher.staleness(&bind)?, note, bind))).collect();
    let output = match stale.len() {
        _ if as_json => {
            let rows = stale.iter().map(
                |(state, note, bind)| json!({"note": note.path, "file": bind.path, "state": state}),
            );
            format!("{:#}\n", json!({"stale": rows.collect::<Vec<_>>()}))
        }
        0 => "No bound file has changed.\n".to_owned(),
        _ => stale
            .iter()
            .map(|(state, note, bind)| {
                text::plain(&format!("{}: {} {}", note.path.display(), bind.path, state.verb()))
                    + "\n"
            })
            .collect(),
    };
    Ok((output, stale.is_empty()))
}

pub fn rebind(context: &Context, places: &Places, name: &str) -> Outcome {
    let mut hasher = Hasher::new(context, &places.project);
    let mut output = String::new();
    let mut is_whole = true;
    let id = rewrite(context, places, name, |note| {
        output.clear();
        is_whole = true;
        let mut updates = Vec::new();
        for bind in binds_of(note) {
            let line = match hasher.short_hash(&hasher.locate(&bind.path)) {
                Ok(hash) if bind.hash.starts_with(&hash) => continue,
                Ok(hash) => {
                    updates.push((bind.span, hash));
                    format!("Accepted {}", bind.path)
                }
                Err(_) => {
                    is_whole = false;
                    format!(
                        "{} is missing. Correct or remove its line in {}",
                        bind.path,
                        note.path.display()
                    )
                }
            };
            output += &(text::plain(&line) + "\n");
        }
        replaced(&note.text, updates)
    })?;
    if output.is_empty() {
        output = format!("{} has no stale bind.\n", text::plain(&id));
    }
    Ok((output, is_whole))
}
