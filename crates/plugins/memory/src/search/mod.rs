//! Which notes a text is about.

mod build;
mod entry;
mod index;
mod prose;
mod words;

use anyhow::Result;
use foldhash::HashMap;

use self::entry::Posting;
pub use self::entry::{Summary, bind_term};
pub use self::index::Index;
use self::words::Shape;
pub use self::words::{Analyser, Languages};

/// The score at which a note is worth interrupting for, and worth listing when someone asks.
pub const STRONG: f32 = 1.0;
pub const WEAK: f32 = 0.3;

/// The evidence that makes a score of 1.
const BAR: f32 = 0.31;
/// Cues give a note more chances to match, so with their help it has to do better.
const BAR_WITH_CUES: f32 = 0.42;
/// One shared word is often chance, so the best one counts this much less.
const BEST_WORD_DISCOUNT: f32 = 0.4;
/// Likewise, each extra way of reading a prompt is an extra chance to match.
const OTHER_READINGS: f32 = 0.85;
/// In a very small store, a word in three notes is not yet a common one.
const IMAGINED_NOTES: f32 = 20.0;

const MAX_TERMS: usize = 600;
const MAX_SENTENCES: usize = 120;
/// A short paste is often the very subject of a prompt. A long one matches something in any store.
const LONGEST_PASTE: usize = 1_000;
const MAX_PASTES: usize = 4;

#[derive(Debug)]
pub struct Match {
    pub note: Summary,
    pub score: f32,
    /// Each matching word, and its share of the score.
    pub words: Vec<(String, f32)>,
}

struct QueryTerm {
    text: String,
    /// How telling the term is: 1 if at most one note has it, and less the more do.
    rarity: f32,
    /// What it adds to the query's length.
    mass: f32,
    postings: Vec<Posting>,
}

/// A note's matches in one reading.
#[derive(Clone, Copy, Default)]
struct Evidence {
    plain: f32,
    with_cues: f32,
    best_plain: f32,
    best_with_cues: f32,
}

struct Search<'a> {
    index: &'a mut Index,
    analyser: Analyser,
    terms: HashMap<u64, QueryTerm>,
    readings: Vec<Vec<u64>>,
    /// For each note, its best score and the reading that gave it.
    best: Vec<(f32, usize)>,
}

/// The notes that score at least `least`, best first.
pub fn search(
    index: &mut Index,
    keep_short: &str,
    text: &str,
    least: f32,
    most: usize,
) -> Result<Vec<Match>> {
    let (analyser, best) =
        (Analyser::new(index.languages, keep_short), vec![(0.0, 0); index.notes as usize]);
    let mut search =
        Search { index, analyser, terms: HashMap::default(), readings: Vec::new(), best };
    let (prose, pastes) = prose::split(text);
    let own = search.terms_of(&prose)?;
    search.score(own.clone(), 1.0);
    // A long request or a plan is about several things.
    for sentence in prose
        .split(['\n', '?', '!', '。', '？', '！'])
        .flat_map(|line| line.split(". "))
        .take(MAX_SENTENCES)
    {
        let terms = search.terms_of(sentence)?;
        if terms.len() < own.len() {
            search.score(terms, OTHER_READINGS);
        }
    }
    for paste in pastes.iter().filter(|paste| paste.len() <= LONGEST_PASTE).take(MAX_PASTES) {
        let pasted = search.terms_of(paste)?;
        search.score([&own[..], &pasted].concat(), OTHER_READINGS);
    }
    search.matches(least, most)
}

impl Search<'_> {
    fn terms_of(&mut self, text: &str) -> Result<Vec<u64>> {
        let (mut hashes, mut new) = (Vec::new(), Vec::new());
        self.analyser.terms(text, &mut |term, text| {
            let is_new = !self.terms.contains_key(&term.hash);
            if is_new && self.terms.len() < MAX_TERMS {
                self.terms.insert(
                    term.hash,
                    QueryTerm {
                        text: text.to_lowercase(),
                        rarity: 1.0,
                        mass: 1.0,
                        postings: Vec::new(),
                    },
                );
                new.push(term);
            }
            hashes.extend(self.terms.contains_key(&term.hash).then_some(term.hash));
        });

        let notes = self.index.notes as f32 + IMAGINED_NOTES;
        // `f32::ln` would make every hook load the system's maths library.
        let idf = |holders: usize| {
            libm::logf(1.0 + (notes - holders as f32 + 0.5) / (holders as f32 + 0.5))
        };
        for term in new {
            let postings = self.index.postings(term.hash)?;
            // Cues are left out of the count, so that adding some to one note costs no other note.
            let holders = postings.iter().filter(|posting| posting.strength > 0.0).count();
            let rarity = idf(if holders > 0 { holders } else { postings.len().max(1) }) / idf(1);
            let mass = match term.shape {
                _ if holders > 0 => rarity,
                Shape::Word => 1.0,
                Shape::Code => 0.5,
                Shape::Pair => 0.25,
            };
            self.terms.entry(term.hash).and_modify(|known| {
                (known.rarity, known.mass, known.postings) = (rarity, mass, postings)
            });
        }
        Ok(hashes)
    }

    /// A long text shares some words with every note, so scores are divided by its length.
    fn score(&mut self, mut reading: Vec<u64>, trust: f32) {
        reading.sort_unstable();
        reading.dedup();
        let terms = || reading.iter().map(|hash| &self.terms[hash]);
        let mass: f32 = terms().map(|term| term.mass).sum();
        let length = ((mass + 1.0) * (mass / 25.0).max(1.0)).sqrt();

        let mut evidence = vec![Evidence::default(); self.best.len()];
        for (term, posting) in
            terms().flat_map(|term| term.postings.iter().map(move |posting| (term, posting)))
        {
            let Some(sum) = evidence.get_mut(posting.note as usize) else { continue };
            let (plain, with_cues) =
                (term.rarity * posting.strength, term.rarity * posting.strength_with_cues);
            (sum.plain, sum.best_plain) = (sum.plain + plain, sum.best_plain.max(plain));
            (sum.with_cues, sum.best_with_cues) =
                (sum.with_cues + with_cues, sum.best_with_cues.max(with_cues));
        }
        for (sum, best) in evidence.iter().zip(&mut self.best) {
            let plain = (sum.plain - BEST_WORD_DISCOUNT * sum.best_plain) / BAR;
            let with_cues =
                (sum.with_cues - BEST_WORD_DISCOUNT * sum.best_with_cues) / BAR_WITH_CUES;
            let score = trust * plain.max(with_cues) / length;
            *best = if score > best.0 { (score, self.readings.len()) } else { *best };
        }
        self.readings.push(reading);
    }

    fn matches(self, least: f32, most: usize) -> Result<Vec<Match>> {
        let mut ranked: Vec<_> =
            (0..).zip(self.best).filter(|(_, (score, _))| *score >= least).collect();
        ranked.sort_by(|(_, (one, _)), (_, (other, _))| other.total_cmp(one));
        let explain = |(note, (score, reading)): (u32, (f32, usize))| {
            let share = |term: &QueryTerm| {
                Some((
                    term.text.clone(),
                    term.rarity
                        * term
                            .postings
                            .iter()
                            .find(|posting| posting.note == note)?
                            .strength_with_cues,
                ))
            };
            let mut words: Vec<_> =
                self.readings[reading].iter().filter_map(|hash| share(&self.terms[hash])).collect();
            let total: f32 = words.iter().map(|(_, share)| share).sum();
            words.iter_mut().for_each(|(_, share)| *share *= score / total);
            words.sort_by(|(_, one), (_, other)| other.total_cmp(one));
            Ok(Match { note: self.index.summary(note)?, score, words })
        };
        ranked.into_iter().take(most).map(explain).collect()
    }
}
