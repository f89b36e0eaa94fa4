//! `memory bind`, `memory stale` and `memory rebind`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use host::{git, text};
use serde_json::json;

use super::{Outcome, find_note, reindex};
use crate::Context;
use crate::binds::{self, Hasher, binds_of};
use crate::changes::{Changes, replaced};
use crate::store::{Note, Places};
use host::frontmatter::Frontmatter;

/// An absolute path stays one. Any other is written from the top of the repository, so that it
/// holds in every worktree and on a teammate's machine.
fn as_written(file: &Path, project: &Path) -> Result<String> {
    let absolute = std::path::absolute(file)?;
    let resolved = git::resolve(absolute.parent().unwrap_or(&absolute)).join(absolute.file_name().unwrap_or_default());
    let path = if file.is_absolute() { file } else { resolved.strip_prefix(project).unwrap_or(&resolved) };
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
        let hash = hasher.short_hash(file).with_context(|| format!("cannot read {}", file.display()))?;
        let pin = (as_written(file, &places.project)?, hash);
        pins.extend((!pins.contains(&pin)).then_some(pin));
    }
    let lines: String = pins.iter().map(|(path, hash)| format!("  {}\n", binds::item(path, hash))).collect();
    let Some(name) = to else { return Ok((lines, true)) };

    let stores = places.read();
    let (_, note) = find_note(&stores, name)?;
    let (known, mut updates, mut items) = (binds_of(note), Vec::new(), Vec::new());
    for (path, hash) in pins {
        match known.iter().find(|bind| git::resolve(&hasher.locate(&bind.path)) == git::resolve(&hasher.locate(&path)))
        {
            Some(bind) => updates.push((bind.span.clone(), hash)),
            None => items.push(binds::item(&path, &hash)),
        }
    }
    let mut text = replaced(&note.text, updates);
    if !items.is_empty() {
        text = binds::with_items(
            &Note { id: note.id.clone(), path: note.path.clone(), front: Frontmatter::parse(&text), text },
            &items,
        );
    }
    save(context, places, note, text)?;
    Ok((format!("Bound to {}:\n{lines}", text::plain(&note.id)), true))
}

fn save(context: &Context, places: &Places, note: &Note, text: String) -> Outcome {
    let mut changes = Changes::default();
    changes.edit(note, text);
    changes.apply(context)?;
    reindex(context, places)
}

pub fn stale(context: &Context, places: &Places, as_json: bool) -> Outcome {
    let (stores, mut hasher) = (places.read(), Hasher::new(context, &places.project));
    let binds = stores
        .iter()
        .flat_map(|store| store.files())
        .flat_map(|note| binds_of(note).into_iter().map(move |bind| (note, bind)));
    let stale: Vec<_> = binds.filter_map(|(note, bind)| Some((hasher.staleness(&bind)?, note, bind))).collect();
    let output = match stale.len() {
        _ if as_json => {
            let rows =
                stale.iter().map(|(state, note, bind)| json!({"note": note.path, "file": bind.path, "state": state}));
            format!("{:#}\n", json!({"stale": rows.collect::<Vec<_>>()}))
        }
        0 => "No bound file has changed.\n".to_owned(),
        _ => stale
            .iter()
            .map(|(state, note, bind)| {
                text::plain(&format!("{}: {} {}", note.path.display(), bind.path, state.verb())) + "\n"
            })
            .collect(),
    };
    Ok((output, stale.is_empty()))
}

pub fn rebind(context: &Context, places: &Places, name: &str) -> Outcome {
    let (stores, mut hasher) = (places.read(), Hasher::new(context, &places.project));
    let (_, note) = find_note(&stores, name)?;
    let (mut updates, mut output, mut is_whole) = (Vec::new(), String::new(), true);
    for bind in binds_of(note) {
        let line = match hasher.short_hash(&hasher.locate(&bind.path)) {
            Ok(hash) if bind.hash.starts_with(&hash) => continue,
            Ok(hash) => {
                updates.push((bind.span, hash));
                format!("Accepted {}", bind.path)
            }
            Err(_) => {
                is_whole = false;
                format!("{} is missing. Correct or remove its line in {}", bind.path, note.path.display())
            }
        };
        output += &(text::plain(&line) + "\n");
    }
    save(context, places, note, replaced(&note.text, updates))?;
    Ok((if output.is_empty() { format!("{} has no stale bind.\n", text::plain(&note.id)) } else { output }, is_whole))
}
