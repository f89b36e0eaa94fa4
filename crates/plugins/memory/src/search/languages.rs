//! Which languages the notes are written in.

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

/// Each language's commonest words, by which it is recognised, and its stemmer.
const LANGUAGES: &[(&str, Algorithm)] = include!(concat!(env!("OUT_DIR"), "/languages.rs"));
/// The position of English in [`LANGUAGES`].
const ENGLISH: usize = 0;

/// How many words at the start of a text are looked at.
const SAMPLE_WORDS: usize = 200;
/// How many of a language's common words it takes to say that a text is written in it.
const MIN_COMMON_WORDS: u32 = 3;
const MIN_PERCENT_OF_TEXTS: usize = 10;

/// A set of [`LANGUAGES`], one bit each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Languages(pub u32);

impl Languages {
    /// Returns English, and each language in which a tenth or more of the texts are written.
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut by_word = HashMap::<&str, Self>::default();
        for (language, (words, _)) in LANGUAGES.iter().enumerate() {
            for word in words.split(' ') {
                by_word.entry(word).or_default().insert(language);
            }
        }

        let mut texts_by_language = [0; LANGUAGES.len()];
        let mut total = 0;
        for text in texts {
            if let Some(language) = language_of(text, &by_word) {
                texts_by_language[language] += 1;
            }
            total += 1;
        }

        let mut languages = Self::default();
        languages.insert(ENGLISH);
        for (language, count) in texts_by_language.into_iter().enumerate() {
            if count > 0 && count * 100 >= total * MIN_PERCENT_OF_TEXTS {
                languages.insert(language);
            }
        }
        languages
    }

    pub fn common_words(self) -> impl Iterator<Item = &'static str> {
        self.entries().flat_map(|(words, _)| words.split(' '))
    }

    /// Returns the stemmers in the order in which to apply them. Notes in any language are full of
    /// English terms, so English comes last.
    pub fn stemmers(self) -> Vec<Stemmer> {
        self.entries().rev().map(|(_, algorithm)| Stemmer::create(algorithm)).collect()
    }

    fn entries(self) -> impl DoubleEndedIterator<Item = (&'static str, Algorithm)> {
        (0..LANGUAGES.len())
            .filter(move |&language| self.contains(language))
            .map(|language| LANGUAGES[language])
    }

    fn insert(&mut self, language: usize) {
        self.0 |= 1 << language;
    }

    fn contains(self, language: usize) -> bool {
        self.0 & (1 << language) != 0
    }
}

/// Returns the language whose common words the text uses most, or `None` if it uses too few.
fn language_of(text: &str, by_word: &HashMap<&str, Languages>) -> Option<usize> {
    let mut hits = [0; LANGUAGES.len()];
    for word in text.split_whitespace().take(SAMPLE_WORDS) {
        let is_one_letter = word.chars().nth(1).is_none();
        if is_one_letter {
            continue;
        }
        let Some(languages) = by_word.get(word) else { continue };
        for (language, count) in hits.iter_mut().enumerate() {
            if languages.contains(language) {
                *count += 1;
            }
        }
    }
    // The earlier language wins a tie, and English is the first.
    let mut best = ENGLISH;
    for (language, &count) in hits.iter().enumerate() {
        if count > hits[best] {
            best = language;
        }
    }
    if hits[best] >= MIN_COMMON_WORDS { Some(best) } else { None }
}
