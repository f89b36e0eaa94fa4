//! Counts the terms of notes.
//!
//! A note's cues are phrases that should recall it, and its binds are the files that it is about.

use std::path::PathBuf;

use anyhow::Result;
use base::text;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::entry::{Field, Lengths, Posting, Summary, Uses, bind_term, mention_term, path_term};
use super::languages::Languages;
use super::survey::Candidate;
use super::words::Analyser;
use crate::binds::{Bind, binds_of};
use crate::mentions::{paths_in, phrases_in};
use crate::rot;
use crate::store::Note;

const MAX_SUMMARY_COLUMNS: usize = 300;
/// Each is looked for on the disk when its note is recalled.
const MAX_RELIED_ON: usize = 30;

/// A note or an index that has binds.
#[derive(Serialize, Deserialize)]
pub struct BindingFile {
    /// An index has no position.
    pub position: Option<u32>,
    pub path: PathBuf,
    pub binds: Vec<Bind>,
}

/// The entries of some notes. A posting refers to a note by its position in `summaries`.
#[derive(Default)]
pub struct Built {
    pub languages: Languages,
    /// For each term, the notes that have it.
    pub postings: HashMap<u64, Vec<Posting>>,
    /// Each note's [`Summary`], encoded.
    pub summaries: Vec<Vec<u8>>,
    pub lengths: Vec<Lengths>,
    pub identities: Vec<u64>,
    pub binding_files: Vec<BindingFile>,
}

pub fn build(
    candidates: Vec<Candidate>,
    indexes: &[Note],
    languages: Languages,
    keep_short: &str,
) -> Result<Built> {
    let mut built = Built { languages, ..Built::default() };
    let mut analyser = Analyser::new(languages, keep_short);
    // One map serves every note, so that it has to grow only once.
    let mut uses = HashMap::default();
    for mut candidate in candidates {
        // A note that has gone since it was listed changes the next listing.
        let Ok(note) = candidate.take_note() else { continue };
        let cues =
            if note.has_cues() { Some(note.front.get("cues")) } else { candidate.written_cues };
        let position = u32::try_from(built.summaries.len())?;

        let mut lengths = Lengths::default();
        for (field, text) in texts(&note, &candidate.index_line, cues) {
            analyser.terms(text, &mut |term, _| {
                let uses: &mut Uses = uses.entry(term.hash).or_default();
                uses[field] = uses[field].saturating_add(1);
                lengths[field] += 1;
            });
        }
        for (term, uses) in uses.drain() {
            built.postings.entry(term).or_default().push(Posting { note: position, uses });
        }

        let summary = summary_of(&note, &candidate, cues.is_some());
        built.add_names(position, &note, &summary.binds);
        built.summaries.push(postcard::to_stdvec(&summary)?);
        built.lengths.push(lengths);
        built.identities.push(candidate.identity);
        built.add_binds(Some(position), summary.path, summary.binds);
    }
    for index in indexes {
        built.add_binds(None, index.path.clone(), binds_of(index));
    }
    Ok(built)
}

impl Built {
    /// Lets a note be found by its own path, and by the files and commands that it binds or names.
    fn add_names(&mut self, position: u32, note: &Note, binds: &[Bind]) {
        let mut add = |term, is_central| {
            self.postings.entry(term).or_default().push(Posting::of_name(position, is_central));
        };
        add(path_term(&note.path), false);
        for bind in binds {
            add(bind_term(&bind.path), false);
        }
        for mention in phrases_in(note).into_iter().chain(paths_in(note)) {
            add(mention_term(&mention.text), mention.is_central);
        }
    }

    fn add_binds(&mut self, position: Option<u32>, path: PathBuf, binds: Vec<Bind>) {
        if !binds.is_empty() {
            self.binding_files.push(BindingFile { position, path, binds });
        }
    }
}

/// Returns each text that is searched, with the field that it counts towards.
fn texts<'a>(note: &'a Note, index_line: &'a str, cues: Option<&'a str>) -> [(Field, &'a str); 6] {
    [
        (Field::Name, note.id.trim_end_matches(".md")),
        (Field::Name, note.front.get("name")),
        (Field::Description, note.description()),
        (Field::Description, index_line),
        (Field::Body, note.body()),
        (Field::Cues, cues.unwrap_or_default()),
    ]
}

fn summary_of(note: &Note, candidate: &Candidate, has_cues: bool) -> Summary {
    let relied_on = rot::relied_on(note).into_iter().take(MAX_RELIED_ON);
    Summary {
        path: note.path.clone(),
        name: text::excerpt(note.name(), MAX_SUMMARY_COLUMNS),
        kind: text::excerpt(&note.kind(), MAX_SUMMARY_COLUMNS),
        description: text::excerpt(note.description(), MAX_SUMMARY_COLUMNS),
        store: candidate.origin,
        binds: binds_of(note),
        has_cues,
        relies_on: relied_on.map(|mention| mention.text).collect(),
    }
}
