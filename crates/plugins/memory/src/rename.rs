//! Renaming a note, with every link to it.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use crate::changes::{Changes, replaced};
use crate::store::links::{Link, Resolver, Style, links, relative_to};
use crate::store::{Note, Store, is_index, normal_name};

/// The way from the file at `from` to the file at `to`, both within the store.
pub fn path_between(from: &str, to: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (from.split('/').collect(), to.split('/').collect());
    let shared = from[..from.len() - 1]
        .iter()
        .zip(&to[..to.len() - 1])
        .take_while(|(one, other)| one == other)
        .count();
    let path = "../".repeat(from.len() - 1 - shared) + &to[shared..].join("/");
    let escape = |c: char| {
        if " %#|()<>".contains(c) { format!("%{:02X}", u32::from(c)) } else { c.to_string() }
    };
    path.chars().map(escape).collect()
}

/// A bare new name stays in the note's folder; one with a `/` is a path within the store.
pub fn rename(store: &Store, old: &Note, new_name: &str, project: &Path) -> Result<Changes> {
    let file = format!("{}.md", new_name.strip_suffix(".md").unwrap_or(new_name));
    let new_id = relative_to(if new_name.contains('/') { "" } else { &old.id }, &file)
        .context("the new name must stay inside the store")?;
    let new_stem = new_id.rsplit('/').next().unwrap_or(&new_id).trim_end_matches(".md");
    let is_linkable = !new_stem.is_empty()
        && !new_id.contains(|c: char| c.is_control() || "[]()|#<>:\"`%".contains(c))
        && !new_id.split('/').any(|part| part.starts_with('.'));
    ensure!(is_linkable && !is_index(&new_id, false), "\"{new_name}\" cannot be a note's name");
    let changes_folder = Path::new(&old.id).parent() != Path::new(&new_id).parent();
    ensure!(
        !changes_folder || !old.path.is_symlink(),
        "{} is a symbolic link, so it must stay in its folder",
        old.id
    );
    let resolver = Resolver::new(store.notes.iter());
    let is_old = |position: usize| store.notes[position].id == old.id;
    if let Some(other) = resolver.named(new_stem).filter(|&position| !is_old(position)) {
        anyhow::bail!("links to \"{new_stem}\" already lead to {}", store.notes[other].id);
    }

    // A name that only repeats the file's changes with it. One in prose is a title, and stays.
    let is_slug = |name: &str| !name.contains(' ') || normal_name(name) == normal_name(old.stem());
    let name_field = old.front.field("name").filter(|field| is_slug(&field.value));
    let is_lasting_title = |target: &str| {
        name_field.is_none() && normal_name(target) == normal_name(old.front.get("name"))
    };
    let mut changes = Changes::default();
    for file in store.files() {
        let is_moved = file.id == old.id;
        let home = if is_moved { &new_id } else { &file.id };
        let relink = |link: Link| {
            let is_exact = resolver.exactly(&file.id, &link).is_some_and(is_old);
            let is_meant = is_exact
                || resolver.loosely(&file.id, &link).is_some_and(is_old)
                    && !resolver.is_ambiguous(&link.target);
            // A path may as well be a project file's, so a mere likeness does not count.
            let leads_to_old = match link.style {
                Style::Wiki => is_meant,
                Style::Markdown if is_exact => true,
                _ => {
                    is_meant
                        && (is_exact || Path::new(&old.id).ends_with(&link.target))
                        && !project.join(&link.target).exists()
                }
            };
            let target = match link.style {
                Style::Wiki if leads_to_old && !is_lasting_title(&link.target) => {
                    format!("{new_stem}{}", if link.target.ends_with(".md") { ".md" } else { "" })
                }
                Style::Markdown | Style::Mention if leads_to_old => path_between(home, &new_id),
                Style::Markdown
                    if is_moved && changes_folder && !project.join(&link.target).exists() =>
                {
                    path_between(home, &relative_to(&file.id, &link.target)?)
                }
                _ => return None,
            };
            Some((link.span, target))
        };
        let mut edits: Vec<_> = links(&file.text).into_iter().filter_map(relink).collect();
        if is_moved {
            edits.extend(name_field.map(|field| (field.span.clone(), new_stem.to_owned())));
            changes.rename(file, store.dir.join(&new_id), replaced(&file.text, edits));
        } else {
            changes.edit(file, replaced(&file.text, edits));
        }
    }
    Ok(changes)
}
