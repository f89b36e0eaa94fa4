//! The repairs that lose nothing. None removes a note.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use base::text;

use super::{Finding, Repair, cut_off};
use crate::changes::{Changes, replaced};
use crate::rename::path_between;
use crate::store::{COLD_INDEX, MAIN_INDEX, Note, Store};

const HOOK_COLUMNS: usize = 120;

pub fn repairs(store: &Store, findings: &[Finding], changes: &mut Changes) {
    let (mut edits, mut orphans) = (HashMap::<&Path, Vec<_>>::new(), HashSet::new());
    for finding in findings {
        match &finding.repair {
            Some(Repair::Replace(range, text)) => {
                edits.entry(&finding.file).or_default().push((range.clone(), text.clone()))
            }
            Some(Repair::AddToIndex) => drop(orphans.insert(&finding.file)),
            None => {}
        }
    }
    let mut repaired =
        |file: &Note| replaced(&file.text, edits.remove(file.path.as_path()).unwrap_or_default());
    store.notes.iter().for_each(|note| changes.edit(note, repaired(note)));

    let has = |name: &str| store.indexes.iter().any(|index| index.id == name);
    let main_name = [MAIN_INDEX, "INDEX.md", "README.md"]
        .into_iter()
        .find(|name| has(name))
        .unwrap_or(MAIN_INDEX);
    let mut texts: HashMap<&str, String> =
        store.indexes.iter().map(|index| (index.id.as_str(), repaired(index))).collect();
    let line_end = store.indexes.first().map_or("\n", Note::line_end);
    let mut target = main_name;
    for note in store.notes.iter().filter(|note| orphans.contains(&note.path)) {
        let entry = entry_for(note) + line_end;
        // Once Claude Code would stop loading the main index, the rest go to the cold one.
        if target == MAIN_INDEX
            && cut_off(&format!(
                "{}\n{entry}",
                texts.get(target).map_or("", |text| text.trim_end())
            ))
            .is_some()
        {
            target = COLD_INDEX;
        }
        let text = texts.entry(target).or_default();
        text.extend([if text.is_empty() || text.ends_with('\n') { "" } else { line_end }, &entry]);
    }
    for index in &store.indexes {
        changes.edit(index, texts.remove(index.id.as_str()).unwrap_or_default());
    }
    // An index that could not be read is not one that is missing.
    texts
        .into_iter()
        .filter(|(name, _)| !store.dir.join(name).exists())
        .for_each(|(name, text)| changes.create(store.dir.join(name), text));
}

fn entry_for(note: &Note) -> String {
    let [title, hook] = [note.name(), note.description()]
        .map(|words| text::clip(&text::plain(words).replace(['[', ']'], ""), HOOK_COLUMNS));
    let target = path_between(MAIN_INDEX, &note.id);
    format!("- [{title}]({target}){}{hook}", if hook.is_empty() { "" } else { " — " })
}
