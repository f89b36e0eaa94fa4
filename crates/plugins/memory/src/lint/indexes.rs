//! The indexes: entries that lead nowhere, notes that no entry leads to, and length.

use super::{Finding, Kind, Repair};
use crate::binds::Hasher;
use crate::changes::Edit;
use crate::store::links::{Link, Style, links, names, path_between, relative_to};
use crate::store::{MAIN_INDEX, Note, Resolver, Store, normal_name};

const MAX_LOADED_LINES: usize = 200;
/// Claude Code counts characters as JavaScript does, in UTF-16 units.
const MAX_LOADED_UNITS: usize = 25_000;

/// Whether this `MEMORY.md` leaves a tenth of what is loaded free, for the notes that are to come.
pub fn has_room(text: &str) -> bool {
    text.lines().count() <= MAX_LOADED_LINES * 9 / 10
        && text.encode_utf16().count() <= MAX_LOADED_UNITS * 9 / 10
}

/// Says how much of this `MEMORY.md` Claude Code leaves out, or returns `None` if it loads it all.
pub fn cut_off(text: &str) -> Option<String> {
    let text = text.trim();
    let mut loaded = 0;
    let mut units = 0;
    for line in text.split_inclusive('\n').take(MAX_LOADED_LINES) {
        units += line.encode_utf16().count();
        if units > MAX_LOADED_UNITS {
            break;
        }
        loaded += 1;
    }
    let lines = text.lines().count();
    if loaded >= lines {
        return None;
    }
    Some(format!(
        "Claude Code loads only the first {loaded} of its {lines} lines \
         (the limit is 200 lines or 25,000 characters)"
    ))
}

pub fn is_subfolder_index(note: &Note) -> bool {
    note.id.contains('/')
        && ["index", "readme", "memory"].contains(&note.stem().to_lowercase().as_str())
}

pub fn lint(store: &Store, hasher: &Hasher) -> Vec<Finding> {
    let resolver = Resolver::new(store.labels());
    let mut findings = Vec::new();
    let mut is_listed = vec![false; store.notes.len()];
    let subfolder_indexes = store.notes.iter().filter(|note| is_subfolder_index(note));
    for index in store.indexes.iter().chain(subfolder_indexes) {
        for name in names(&index.text) {
            mark_named(store, index, &name, &resolver, &mut is_listed);
        }
        let links = links(&index.text);
        for on_line in links.chunk_by(|one, next| one.line_number == next.line_number) {
            for link in on_line {
                let meant = resolver.loosely(&index.id, link);
                match meant {
                    Some(position) => is_listed[position] = true,
                    None => mark_linked_folder(store, index, link, &mut is_listed),
                }
                if !is_broken(store, index, link, hasher) {
                    continue;
                }
                let message = format!("{} does not exist", link.target);
                let mut finding = Finding::new(Kind::BrokenIndexEntry, &index.path, &message)
                    .on_line(link.line_number);
                if !resolver.is_ambiguous(link.target.rsplit('/').next().unwrap_or_default()) {
                    finding.repair = match meant {
                        Some(position) => Some(relinking(index, link, &store.notes[position])),
                        None => removal(index, link, on_line),
                    };
                }
                findings.push(finding);
            }
        }
    }

    for (note, is_listed) in store.notes.iter().zip(is_listed) {
        if !is_listed {
            let finding = Finding::new(Kind::Orphan, &note.path, "no index lists it");
            findings.push(Finding { repair: Some(Repair::AddToIndex), ..finding });
        }
    }
    if let Some(main) = store.index(MAIN_INDEX)
        && let Some(message) = cut_off(&main.text)
    {
        findings.push(Finding::new(Kind::IndexTooLong, &main.path, &message));
    }
    findings
}

/// An index may list notes by their names alone, by a wildcard or by their folder.
fn mark_named(
    store: &Store,
    index: &Note,
    name: &Link,
    resolver: &Resolver,
    is_listed: &mut [bool],
) {
    if !name.target.contains('*') {
        match resolver.loosely(&index.id, name) {
            Some(position) => is_listed[position] = true,
            None if name.target.ends_with('/') => mark_linked_folder(store, index, name, is_listed),
            None => {}
        }
        return;
    }
    // `*.md` says nothing of any note in particular.
    let wildcard = normal_name(&name.target).replace("**/", "").replace("**", "*");
    let Ok(pattern) = glob::Pattern::new(&wildcard) else { return };
    if !wildcard.contains(char::is_alphanumeric) {
        return;
    }
    for (note, is_listed) in store.notes.iter().zip(is_listed) {
        let spellings = [&note.id, note.stem(), note.name()];
        *is_listed = *is_listed || spellings.iter().any(|name| pattern.matches(&normal_name(name)));
    }
}

/// A link to a folder lists every note in it.
fn mark_linked_folder(store: &Store, index: &Note, link: &Link, is_listed: &mut [bool]) {
    let Some(folder) = relative_to(&index.id, &link.target) else { return };
    if folder.is_empty() || !store.dir.join(&folder).is_dir() {
        return;
    }
    let prefix = folder + "/";
    for (position, note) in store.notes.iter().enumerate() {
        if note.id.starts_with(&prefix) {
            is_listed[position] = true;
        }
    }
}

fn is_broken(store: &Store, index: &Note, link: &Link, hasher: &Hasher) -> bool {
    if link.style != Style::Markdown || !link.target.ends_with(".md") {
        return false;
    }
    let Some(id) = relative_to(&index.id, &link.target) else { return false };
    // An index may also link to the project's own documents, which are not entries.
    !store.dir.join(id).exists() && !hasher.locate(&link.target).exists()
}

/// Points a broken entry at the note that it meant.
fn relinking(index: &Note, link: &Link, meant: &Note) -> Repair {
    Repair::Replace(Edit { span: link.span.clone(), text: path_between(&index.id, &meant.id) })
}

/// Removes the line of a broken entry. Returns `None` if the line may say more than that entry.
fn removal(index: &Note, link: &Link, on_line: &[Link]) -> Option<Repair> {
    let line = &index.text[link.line.clone()];
    let starts_with_link = line.trim_start().trim_start_matches(['-', '*', ' ']).starts_with('[');
    let is_only_target = on_line.iter().all(|other| other.target == link.target);
    let is_in_same_folder = !link.target.trim_start_matches("./").contains('/');
    if !(starts_with_link && is_only_target && is_in_same_folder) {
        return None;
    }
    let next_line = match index.text[link.line.end..].find('\n') {
        Some(at) => link.line.end + at + 1,
        None => index.text.len(),
    };
    Some(Repair::Replace(Edit { span: link.line.start..next_line, text: String::new() }))
}
