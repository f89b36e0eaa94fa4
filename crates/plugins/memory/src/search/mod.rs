//! Which notes a text is about.
//!
//! A text is scored in several *readings*: all of its prose, each sentence alone, and the prose
//! with each short paste. A note's score is the best that any reading gives it.

mod build;
mod cache;
mod entry;
mod index;
mod languages;
mod prose;
mod segment;
mod survey;
mod weights;
mod words;

use anyhow::Result;
use foldhash::HashMap;

pub use self::entry::{Summary, bind_term, mention_term};
pub use self::index::Index;
pub use self::languages::Languages;
use self::weights::{Strength, Weights};
pub use self::words::Analyser;
use self::words::Shape;

/// The score at which a note is shown at once, although a judge will look at it too.
pub const SURE: f32 = 1.4;
/// The score at which a note is worth interrupting for, when there is no judge.
pub const STRONG: f32 = 1.13;
/// The score at which a note is worth a look before a plan is carried out.
pub const LIKELY: f32 = 1.0;
/// The score at which a note is worth listing when someone asks.
pub const WEAK: f32 = 0.3;

/// The evidence that makes a score of 1.
const BAR: f32 = 0.31;
/// Cues give a note more chances to match, so with their help it has to do better.
const BAR_WITH_CUES: f32 = 0.42;
/// One shared word is often chance, so the best one counts this much less.
const BEST_WORD_DISCOUNT: f32 = 0.4;
const FIRST_READING_TRUST: f32 = 1.0;
/// Each further reading is a further chance to match, so its score counts less.
const OTHER_READING_TRUST: f32 = 0.85;
/// These are added to the real notes, because in a very small store a word that three notes use is
/// not yet a common one.
const IMAGINED_NOTES: f32 = 20.0;
/// Up to this mass a score is divided by about the root of the reading's mass. Beyond it, the
/// divisor grows in step with the mass.
const LONG_READING_MASS: f32 = 25.0;

const MAX_TERMS: usize = 600;
const MAX_SENTENCES: usize = 120;
/// A short paste is often the very subject of a prompt. A long one matches something in any store.
const MAX_PASTE_BYTES: usize = 1_000;
const MAX_PASTES: usize = 4;

#[derive(Debug)]
pub struct Match {
    pub note: Summary,
    pub score: f32,
    /// Each matching word, and its share of the score.
    pub words: Vec<(String, f32)>,
}

#[derive(Default)]
struct QueryTerm {
    text: String,
    /// How telling the term is: 1 if at most one note has it, and less the more do.
    rarity: f32,
    /// What the term adds to the length of a reading.
    mass: f32,
    strengths: Vec<Strength>,
}

/// What the terms of one reading say for one note.
#[derive(Clone, Copy, Default)]
struct Evidence {
    plain: Tally,
    with_cues: Tally,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    sum: f32,
    best_word: f32,
}

impl Tally {
    fn add(&mut self, word: f32) {
        self.sum += word;
        self.best_word = self.best_word.max(word);
    }

    fn discounted(self) -> f32 {
        self.sum - BEST_WORD_DISCOUNT * self.best_word
    }
}

/// A note's best score so far.
#[derive(Clone, Copy, Default)]
struct Best {
    score: f32,
    /// The position in [`Search::readings`] of the reading that gave the score.
    reading: usize,
}

struct Search<'a> {
    index: &'a mut Index,
    analyser: Analyser,
    weights: Weights,
    /// Every term of the text, by its hash.
    terms: HashMap<u64, QueryTerm>,
    /// The distinct terms of each reading that has been scored.
    readings: Vec<Vec<u64>>,
    /// One entry for each position of the index.
    best: Vec<Best>,
}

/// Returns the notes that score at least `min_score`, best first.
pub fn search(
    index: &mut Index,
    keep_short: &str,
    text: &str,
    min_score: f32,
    max_matches: usize,
) -> Result<Vec<Match>> {
    let mut search = Search::new(index, keep_short)?;
    let prompt = prose::split(text);
    let prose_terms = search.terms_of(&prompt.prose)?;
    search.score(prose_terms.clone(), FIRST_READING_TRUST);

    // A long request or a plan is about several things.
    for sentence in sentences(&prompt.prose).take(MAX_SENTENCES) {
        let terms = search.terms_of(sentence)?;
        if terms.len() < prose_terms.len() {
            search.score(terms, OTHER_READING_TRUST);
        }
    }
    let short_pastes = prompt.pastes.iter().filter(|paste| paste.len() <= MAX_PASTE_BYTES);
    for paste in short_pastes.take(MAX_PASTES) {
        let pasted_terms = search.terms_of(paste)?;
        search.score([&prose_terms[..], &pasted_terms].concat(), OTHER_READING_TRUST);
    }
    search.matches(min_score, max_matches)
}

fn sentences(prose: &str) -> impl Iterator<Item = &str> {
    prose.split(['\n', '?', '!', '。', '？', '！']).flat_map(|line| line.split(". "))
}

impl<'a> Search<'a> {
    fn new(index: &'a mut Index, keep_short: &str) -> Result<Self> {
        let weights = index.weights()?;
        Ok(Self {
            analyser: Analyser::new(index.languages(), keep_short),
            terms: HashMap::default(),
            readings: Vec::new(),
            best: vec![Best::default(); weights.positions()],
            weights,
            index,
        })
    }

    /// Returns the terms of `text`, having looked up those that are new to this search. Once there
    /// are [`MAX_TERMS`], new ones are left out.
    fn terms_of(&mut self, text: &str) -> Result<Vec<u64>> {
        let mut hashes = Vec::new();
        let mut new_terms = Vec::new();
        self.analyser.terms(text, &mut |term, word| {
            if !self.terms.contains_key(&term.hash) {
                if self.terms.len() >= MAX_TERMS {
                    return;
                }
                let text = word.to_lowercase();
                self.terms.insert(term.hash, QueryTerm { text, ..QueryTerm::default() });
                new_terms.push(term);
            }
            hashes.push(term.hash);
        });

        for term in new_terms {
            let postings = self.index.postings(term.hash)?;
            let mut strengths = Vec::with_capacity(postings.len());
            strengths.extend(postings.into_iter().filter_map(|one| self.weights.strength(one)));
            // Cues are left out of the count, so that adding some to one note costs no other note.
            let holders = strengths.iter().filter(|strength| strength.plain > 0.0).count();
            let known = self.terms.entry(term.hash).or_default();
            if holders > 0 {
                known.rarity = rarity(holders, self.index.notes());
                known.mass = known.rarity;
            } else {
                known.rarity = rarity(strengths.len().max(1), self.index.notes());
                known.mass = mass_of_unknown(term.shape);
            }
            known.strengths = strengths;
        }
        Ok(hashes)
    }

    /// Scores every note against one reading, and keeps each score that is the note's best.
    fn score(&mut self, mut reading: Vec<u64>, trust: f32) {
        reading.sort_unstable();
        reading.dedup();

        let mut mass: f32 = 0.0;
        let mut evidence = vec![Evidence::default(); self.best.len()];
        for hash in &reading {
            let term = &self.terms[hash];
            mass += term.mass;
            for strength in &term.strengths {
                let evidence = &mut evidence[strength.note as usize];
                evidence.plain.add(term.rarity * strength.plain);
                evidence.with_cues.add(term.rarity * strength.with_cues);
            }
        }

        // A long text shares some words with every note, so scores are divided by its length.
        let length = ((mass + 1.0) * (mass / LONG_READING_MASS).max(1.0)).sqrt();
        for (evidence, best) in evidence.iter().zip(&mut self.best) {
            let plain = evidence.plain.discounted() / BAR;
            let with_cues = evidence.with_cues.discounted() / BAR_WITH_CUES;
            let score = trust * plain.max(with_cues) / length;
            if score > best.score {
                *best = Best { score, reading: self.readings.len() };
            }
        }
        self.readings.push(reading);
    }

    fn matches(self, min_score: f32, max_matches: usize) -> Result<Vec<Match>> {
        let mut ranked: Vec<(u32, &Best)> =
            (0..).zip(&self.best).filter(|(_, best)| best.score >= min_score).collect();
        ranked.sort_by(|(_, one), (_, other)| other.score.total_cmp(&one.score));

        let mut matches = Vec::new();
        for (note, best) in ranked.into_iter().take(max_matches) {
            let words = self.matching_words(note, best);
            matches.push(Match { note: self.index.summary(note)?, score: best.score, words });
        }
        Ok(matches)
    }

    /// Shares out a note's score among the words that earned it, with the largest share first.
    fn matching_words(&self, note: u32, best: &Best) -> Vec<(String, f32)> {
        let mut words = Vec::new();
        for hash in &self.readings[best.reading] {
            let term = &self.terms[hash];
            if let Some(strength) = term.strengths.iter().find(|strength| strength.note == note) {
                words.push((term.text.clone(), term.rarity * strength.with_cues));
            }
        }
        let total: f32 = words.iter().map(|(_, share)| share).sum();
        for (_, share) in &mut words {
            *share *= best.score / total;
        }
        words.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        words
    }
}

/// Returns BM25's inverse document frequency for a term that `holders` of the notes have, scaled so
/// that it is 1 for a single holder.
fn rarity(holders: usize, notes: usize) -> f32 {
    let notes = notes as f32 + IMAGINED_NOTES;
    // `f32::ln` would make every hook load the system's maths library.
    let inverse_frequency =
        |holders: f32| libm::logf(1.0 + (notes - holders + 0.5) / (holders + 0.5));
    inverse_frequency(holders as f32) / inverse_frequency(1.0)
}

/// Returns the mass of a term that no note has outside its cues. One identifier, or one unspaced
/// word, makes several terms, so each of those counts less than a word.
fn mass_of_unknown(shape: Shape) -> f32 {
    match shape {
        Shape::Word => 1.0,
        Shape::Code => 0.5,
        Shape::Pair => 0.25,
    }
}
