//! The repairs that lose nothing. None of them removes a note.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use base::text;

use super::{Finding, Repair, cut_off};
use crate::changes::{Changes, Edit, replaced};
use crate::store::links::path_between;
use crate::store::{COLD_INDEX, MAIN_INDEX, Note, Store, TEAM_INDEXES};

/// The limit on the title of a new index entry, and on its description.
const MAX_ENTRY_PART_COLUMNS: usize = 120;

/// Plans every repair that the findings offer.
pub fn repairs(store: &Store, findings: &[Finding]) -> Changes {
    let mut edits = HashMap::<&Path, Vec<Edit>>::new();
    let mut orphans = HashSet::new();
    for finding in findings {
        match &finding.repair {
            Some(Repair::Replace(edit)) => {
                edits.entry(&finding.file).or_default().push(edit.clone())
            }
            Some(Repair::AddToIndex) => {
                orphans.insert(&finding.file);
            }
            None => {}
        }
    }
    let mut repaired =
        |file: &Note| replaced(&file.text, edits.remove(file.path.as_path()).unwrap_or_default());

    let mut changes = Changes::default();
    for note in &store.notes {
        changes.edit(note, repaired(note));
    }
    let mut index_texts = HashMap::new();
    for index in &store.indexes {
        index_texts.insert(index.id.as_str(), repaired(index));
    }
    let orphans = store.notes.iter().filter(|note| orphans.contains(&note.path));
    add_entries(store, orphans, &mut index_texts);

    for index in &store.indexes {
        changes.edit(index, index_texts.remove(index.id.as_str()).unwrap_or_default());
    }
    // The texts that are left are new indexes, unless the file is there and could not be read.
    for (id, text) in index_texts {
        let path = store.dir.join(id);
        if !path.exists() {
            changes.create(path, text);
        }
    }
    changes
}

/// Adds an entry for each note to `index_texts`, which holds the text of each index by its id.
fn add_entries<'a>(
    store: &Store,
    notes: impl Iterator<Item = &'a Note>,
    index_texts: &mut HashMap<&str, String>,
) {
    let line_end = store.indexes.first().map_or("\n", Note::line_end);
    let mut candidates = [MAIN_INDEX].into_iter().chain(TEAM_INDEXES);
    let mut target = candidates.find(|id| store.index(id).is_some()).unwrap_or(MAIN_INDEX);
    for note in notes {
        let entry = entry_for(note) + line_end;
        // Once Claude Code would stop loading the main index, the rest go to the cold one.
        if target == MAIN_INDEX {
            let main = index_texts.get(MAIN_INDEX).map_or("", |text| text.trim_end());
            if cut_off(&format!("{main}\n{entry}")).is_some() {
                target = COLD_INDEX;
            }
        }
        let text = index_texts.entry(target).or_default();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push_str(line_end);
        }
        text.push_str(&entry);
    }
}

fn entry_for(note: &Note) -> String {
    let title = entry_part(note.name());
    let description = entry_part(note.description());
    let target = path_between(MAIN_INDEX, &note.id);
    if description.is_empty() {
        format!("- [{title}]({target})")
    } else {
        format!("- [{title}]({target}) — {description}")
    }
}

/// Brackets are removed so that the text cannot end the entry's link or start another.
fn entry_part(words: &str) -> String {
    text::clip(&text::plain(words).replace(['[', ']'], ""), MAX_ENTRY_PART_COLUMNS)
}
