//! The indexes: entries that lead nowhere, notes that no entry leads to, and length.

use super::{Finding, Kind, Repair};
use crate::binds::Hasher;
use crate::rename::path_between;
use crate::store::links::{Link, Resolver, Style, links, relative_to};
use crate::store::{MAIN_INDEX, Note, Store};

const LOADED_LINES: usize = 200;
const LOADED_CHARACTERS: usize = 25_000;

/// How much of this `MEMORY.md` Claude Code leaves out, in a sentence.
pub fn cut_off(text: &str) -> Option<String> {
    let (text, mut characters) = (text.trim(), 0);
    let fits = |line: &&str| {
        characters += line.encode_utf16().count();
        characters <= LOADED_CHARACTERS
    };
    let (loaded, lines) = (
        text.split_inclusive('\n').take(LOADED_LINES).take_while(fits).count(),
        text.lines().count(),
    );
    (loaded < lines).then(|| format!("Claude Code loads only the first {loaded} of its {lines} lines (the limit is 200 lines or 25,000 characters)"))
}

pub fn is_subfolder_index(note: &&Note) -> bool {
    note.id.contains('/')
        && ["index", "readme", "memory"].contains(&note.stem().to_lowercase().as_str())
}

pub fn lint(store: &Store, hasher: &Hasher) -> Vec<Finding> {
    let resolver = Resolver::new(store.notes.iter());
    let (mut findings, mut is_listed) = (Vec::new(), vec![false; store.notes.len()]);
    for index in store.indexes.iter().chain(store.notes.iter().filter(is_subfolder_index)) {
        let links = links(&index.text);
        for on_line in links.chunk_by(|one, next| one.line_number == next.line_number) {
            for link in on_line {
                let meant = resolver.loosely(&index.id, link);
                let folder = relative_to(&index.id, &link.target)
                    .filter(|id| meant.is_none() && !id.is_empty() && store.dir.join(id).is_dir())
                    .map(|id| id + "/");
                let in_folder = folder.iter().flat_map(|folder| {
                    (0..store.notes.len())
                        .filter(|&note| store.notes[note].id.starts_with(folder.as_str()))
                });
                in_folder.chain(meant).for_each(|note| is_listed[note] = true);
                if is_broken(store, index, link, hasher) {
                    let is_clear =
                        !resolver.is_ambiguous(link.target.rsplit('/').next().unwrap_or_default());
                    let repair = repair(index, link, on_line, meant.map(|note| &store.notes[note]))
                        .filter(|_| is_clear);
                    findings.push(Finding {
                        repair,
                        ..Finding::new(
                            Kind::BrokenIndexEntry,
                            &index.path,
                            Some(link.line_number),
                            format!("{} does not exist", link.target),
                        )
                    });
                }
            }
        }
    }

    for (note, _) in store.notes.iter().zip(is_listed).filter(|(_, is_listed)| !is_listed) {
        findings.push(Finding {
            repair: Some(Repair::AddToIndex),
            ..Finding::new(Kind::Orphan, &note.path, None, "no index lists it".to_owned())
        });
    }
    let main = store.indexes.iter().find(|index| index.id == MAIN_INDEX);
    findings.extend(main.and_then(|main| {
        Some(Finding::new(Kind::IndexTooLong, &main.path, None, cut_off(&main.text)?))
    }));
    findings
}

/// An index may also link to the project's own documents, which are not entries.
fn is_broken(store: &Store, index: &Note, link: &Link, hasher: &Hasher) -> bool {
    let path = relative_to(&index.id, &link.target).map(|id| store.dir.join(id));
    link.style == Style::Markdown
        && link.target.ends_with(".md")
        && path.is_some_and(|path| !path.exists())
        && !hasher.locate(&link.target).exists()
}

/// Points the entry at the note that it meant, or drops a line that is nothing but that entry.
fn repair(index: &Note, link: &Link, on_line: &[Link], meant: Option<&Note>) -> Option<Repair> {
    if let Some(note) = meant {
        return Some(Repair::Replace(link.span.clone(), path_between(&index.id, &note.id)));
    }
    let is_lone_entry = index.text[link.line.clone()]
        .trim_start()
        .trim_start_matches(['-', '*', ' '])
        .starts_with('[')
        && on_line.iter().all(|other| other.target == link.target)
        && !link.target.trim_start_matches("./").contains('/');
    let line_end = index.text[link.line.end..]
        .find('\n')
        .map_or(index.text.len(), |at| link.line.end + at + 1);
    is_lone_entry.then(|| Repair::Replace(link.line.start..line_end, String::new()))
}
