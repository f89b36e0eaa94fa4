//! How strongly each note is about each of its terms: BM25F, without the part that needs a query.

use std::path::PathBuf;

use base::text;
use foldhash::HashMap;

use super::entry::{Posting, Summary, bind_term};
use super::words::{Analyser, Languages};
use crate::binds::{Bind, binds_of};
use crate::store::links::{Resolver, links};
use crate::store::{Note, Origin, Store};

const SATURATION: f32 = 2.0;
const DESCRIPTION_COLUMNS: usize = 300;
const INDEX_LINE_BYTES: usize = 600;

const FIELDS: usize = 4;
const CUES: usize = 3;
/// For the name, the description and index line, the body, and the cues: `(weight, how much a
/// field's length counts against it)`.
const WEIGHTS: [(f32, f32); FIELDS] = [(3.0, 0.4), (3.0, 0.4), (0.5, 1.0), (3.0, 0.0)];

pub struct Built {
    pub languages: Languages,
    pub postings: HashMap<u64, Vec<Posting>>,
    pub summaries: Vec<Summary>,
    pub binding: Vec<(PathBuf, Vec<Bind>)>,
}

/// For each note, the first line of an index that lists it.
fn index_lines(store: &Store) -> Vec<&str> {
    let (resolver, mut lines) = (Resolver::new(store.notes.iter()), vec![""; store.notes.len()]);
    for index in &store.indexes {
        let mut links = links(&index.text);
        links.dedup_by_key(|link| link.line_number);
        for link in links.iter().rev() {
            let line = &index.text[link.line.clone()];
            if let Some(note) = resolver.loosely(&index.id, link) {
                lines[note] =
                    line.char_indices().nth(INDEX_LINE_BYTES).map_or(line, |(end, _)| &line[..end]);
            }
        }
    }
    lines
}

pub fn build(stores: &[Store; 2], keep_short: &str) -> Built {
    let [local, team] = stores;
    let twins = local.twins_in(team);
    let mut origins = vec![Origin::Team; team.notes.len()];
    twins.iter().flatten().for_each(|&twin| origins[twin] = Origin::Both);
    let own = local
        .notes
        .iter()
        .zip(index_lines(local))
        .zip(&twins)
        .filter(|(_, twin)| twin.is_none())
        .map(|(note, _)| (note, Origin::Local));
    let notes: Vec<((&Note, &str), Origin)> =
        own.chain(team.notes.iter().zip(index_lines(team)).zip(origins)).collect();

    let languages = Languages::of(notes.iter().map(|((note, _), _)| note.text.as_str()));
    let mut analyser = Analyser::new(languages, keep_short);
    let mut counts = HashMap::<u64, [f32; FIELDS]>::default();
    let mut count = |((note, index_line), _): &((&Note, &str), Origin)| {
        let (stem, mut lengths) = (note.id.trim_end_matches(".md"), [0.0; FIELDS]);
        let texts = [
            (0, stem),
            (0, note.front.get("name")),
            (1, note.description()),
            (1, index_line),
            (2, note.body()),
            (CUES, note.front.get("cues")),
        ];
        for (field, text) in texts {
            analyser.terms(text, &mut |term, _| {
                counts.entry(term.hash).or_default()[field] += 1.0;
                lengths[field] += 1.0;
            });
        }
        (counts.drain().collect::<Vec<_>>(), lengths)
    };
    let counted: Vec<_> = notes.iter().map(&mut count).collect();
    let mean_lengths: [f32; FIELDS] = std::array::from_fn(|field| {
        (counted.iter().map(|(_, lengths)| lengths[field]).sum::<f32>() / notes.len() as f32)
            .max(1.0)
    });

    let mut built = Built {
        languages,
        postings: HashMap::default(),
        summaries: Vec::new(),
        binding: Vec::new(),
    };
    for (position, (((note, _), origin), (counts, lengths))) in
        notes.iter().zip(counted).enumerate()
    {
        let note_number = position as u32;
        let scales: [f32; FIELDS] = std::array::from_fn(|field| {
            let (weight, slope) = WEIGHTS[field];
            // A very short field must not make each of its words count without limit.
            weight / (1.0 - slope + slope * lengths[field] / mean_lengths[field]).max(0.2)
        });
        for (term, counts) in counts {
            let strength = |fields: usize| {
                let frequency: f32 = counts
                    .iter()
                    .zip(scales)
                    .take(fields)
                    .map(|(count, scale)| count * scale)
                    .sum();
                frequency / (SATURATION + frequency)
            };
            built.postings.entry(term).or_default().push(Posting {
                note: note_number,
                strength: strength(CUES),
                strength_with_cues: strength(FIELDS),
            });
        }
        let binds = binds_of(note);
        for bind in &binds {
            built.postings.entry(bind_term(&bind.path)).or_default().push(Posting {
                note: note_number,
                strength: 0.0,
                strength_with_cues: 0.0,
            });
        }
        let [name, kind, description] = [note.name(), &note.kind(), note.description()]
            .map(|words| text::excerpt(words, DESCRIPTION_COLUMNS));
        built.summaries.push(Summary {
            path: note.path.clone(),
            name,
            kind,
            description,
            store: *origin,
            binds,
        });
    }
    let in_indexes = stores
        .iter()
        .flat_map(|store| &store.indexes)
        .map(|index| (index.path.clone(), binds_of(index)));
    let in_notes =
        built.summaries.iter().map(|summary| (summary.path.clone(), summary.binds.clone()));
    built.binding = in_notes.chain(in_indexes).filter(|(_, binds)| !binds.is_empty()).collect();
    built
}
