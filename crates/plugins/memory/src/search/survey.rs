//! Chooses the notes to index, and finds out which of them differ from the last full build.
//!
//! A note's entry depends on more than its own file: on the line that lists it in an index such as
//! `MEMORY.md`, on cues that a model has written, and on a twin in the team's store. All of that
//! can be worked out from the notes' [`Card`]s, so an unchanged note is not read again.

use std::io;
use std::path::Path;

use base::state::stable_hash;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::cues::{WrittenCues, key_of};
use crate::store::links::links;
use crate::store::{Label, Listing, Note, Origin, Resolver, StoreKind, Unreadable, twins};

const MAX_INDEX_LINE_CHARACTERS: usize = 600;

/// What is remembered of a note's file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Card {
    fingerprint: u64,
    given_name: String,
    /// It is `None` if the note has cues of its own.
    cue_key: Option<String>,
}

/// What a full build keeps, so that a later survey can tell what has changed.
#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    pub cards: Vec<Card>,
    /// The [`Candidate::identity`] of the note at each position of the build.
    pub identities: Vec<u64>,
}

/// A note that belongs in the index, with what its store adds to it.
pub struct Candidate<'a> {
    /// It changes whenever the note's entry would.
    pub identity: u64,
    /// The line that lists the note in an index, or an empty string.
    pub index_line: String,
    pub written_cues: Option<&'a str>,
    pub origin: Origin,
    file: NoteFile<'a>,
}

impl Candidate<'_> {
    /// Hands over the note, which is read now unless the survey has read it.
    pub fn take_note(&mut self) -> io::Result<Note> {
        match self.file.note.take() {
            Some(note) => Ok(*note),
            None => Note::read(self.file.dir, self.file.id),
        }
    }

    /// The note's text, if the survey has read it.
    pub fn text(&self) -> Option<&str> {
        Some(&self.file.note.as_ref()?.text)
    }

    pub fn card(&self) -> Card {
        self.file.card.clone()
    }
}

#[derive(Default)]
pub struct Survey<'a> {
    pub candidates: Vec<Candidate<'a>>,
    /// The files such as `MEMORY.md`.
    pub indexes: Vec<Note>,
    pub unreadable: Vec<Unreadable>,
}

struct NoteFile<'a> {
    dir: &'a Path,
    id: &'a str,
    card: Card,
    /// A note is read only if it has no card yet.
    note: Option<Box<Note>>,
}

impl NoteFile<'_> {
    fn label(&self) -> Label<'_> {
        Label { id: self.id, given_name: &self.card.given_name }
    }
}

/// The notes of one store, and the line that lists each.
#[derive(Default)]
struct Shelf<'a> {
    files: Vec<NoteFile<'a>>,
    index_lines: Vec<String>,
}

impl<'a> Survey<'a> {
    /// Of a note that is in both stores, only the team's copy is chosen.
    pub fn of(listings: &'a [Listing], written: &'a WrittenCues, cards: Vec<Card>) -> Self {
        let mut cards = cards.into_iter().map(|card| (card.fingerprint, card)).collect();
        let mut survey = Self::default();
        let mut local = Shelf::default();
        let mut team = Shelf::default();
        for listing in listings {
            let shelf = survey.read_shelf(listing, &mut cards);
            match listing.kind {
                StoreKind::Local => local = shelf,
                StoreKind::Team => team = shelf,
            }
        }

        let twins =
            twins(local.files.iter().map(NoteFile::label), team.files.iter().map(NoteFile::label));
        let mut team_origins = vec![Origin::Team; team.files.len()];
        survey.candidates.reserve(local.files.len() + team.files.len());
        for ((file, line), twin) in local.files.into_iter().zip(local.index_lines).zip(twins) {
            match twin {
                Some(twin) => team_origins[twin] = Origin::Both,
                None => survey.candidates.push(candidate(file, line, written, Origin::Local)),
            }
        }
        for ((file, line), origin) in team.files.into_iter().zip(team.index_lines).zip(team_origins)
        {
            survey.candidates.push(candidate(file, line, written, origin));
        }
        survey
    }

    fn read_shelf(&mut self, listing: &'a Listing, cards: &mut HashMap<u64, Card>) -> Shelf<'a> {
        let dir = listing.dir.as_path();
        let mut files = Vec::with_capacity(listing.files.len());
        let mut indexes = Vec::new();
        for listed in listing.in_order() {
            let id = listed.id.as_str();
            let is_index = listing.is_index(id);
            if !is_index && let Some(card) = cards.remove(&listed.fingerprint) {
                files.push(NoteFile { dir, id, card, note: None });
                continue;
            }
            match Note::read(dir, id) {
                Ok(index) if is_index => indexes.push(index),
                Ok(note) => {
                    let card = card_of(&note, listed.fingerprint);
                    files.push(NoteFile { dir, id, card, note: Some(Box::new(note)) });
                }
                Err(error) => {
                    self.unreadable
                        .push(Unreadable { path: dir.join(id), cause: error.to_string() });
                }
            }
        }
        let index_lines = index_lines(&files, &indexes);
        self.indexes.extend(indexes);
        Shelf { files, index_lines }
    }
}

fn card_of(note: &Note, fingerprint: u64) -> Card {
    let cue_key = if note.has_cues() { None } else { Some(key_of(note)) };
    Card { fingerprint, given_name: note.label().given_name.to_owned(), cue_key }
}

fn candidate<'a>(
    file: NoteFile<'a>,
    index_line: String,
    written: &'a WrittenCues,
    origin: Origin,
) -> Candidate<'a> {
    let written_cues = file.card.cue_key.as_ref().and_then(|key| written.under(key));
    let facts = [
        file.card.fingerprint,
        stable_hash(index_line.as_bytes()),
        written_cues.map_or(0, |cues| stable_hash(cues.as_bytes())),
        origin as u64,
    ];
    let identity = stable_hash(facts.map(u64::to_le_bytes).as_flattened());
    Candidate { identity, index_line, written_cues, origin, file }
}

/// Returns, for each note, the first line of an index that lists it.
fn index_lines(files: &[NoteFile], indexes: &[Note]) -> Vec<String> {
    let resolver = Resolver::new(files.iter().map(NoteFile::label));
    let mut lines = vec![String::new(); files.len()];
    for index in indexes {
        let mut links = links(&index.text);
        // A line describes the note that it links to first.
        links.dedup_by_key(|link| link.line_number);
        // The links are taken backwards so that an earlier line overwrites a later one.
        for link in links.iter().rev() {
            let Some(position) = resolver.loosely(&index.id, link) else { continue };
            let line = &index.text[link.line.clone()];
            lines[position] = match line.char_indices().nth(MAX_INDEX_LINE_CHARACTERS) {
                Some((end, _)) => line[..end].to_owned(),
                None => line.to_owned(),
            };
        }
    }
    lines
}
