//! Finding any of some short words in any letter case, at the speed of vector instructions.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind, packed};

/// The text is lowered in pieces that stay in the processor's cache.
const PIECE_BYTES: usize = 32 << 10;
/// The vector search compares only as many bytes as its shortest word has, and two match too often.
const MIN_WORD_BYTES: usize = 3;

enum Engine {
    Vector(packed::Searcher),
    /// The fallback for processors that lack the instructions.
    Automaton(AhoCorasick),
}

impl Engine {
    fn new(words: &[&str]) -> Self {
        let vector =
            packed::Config::new().heuristic_pattern_limits(false).builder().extend(words).build();
        match vector {
            Some(searcher) => Self::Vector(searcher),
            None => {
                let automaton =
                    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words);
                Self::Automaton(automaton.expect("the words are few and fixed"))
            }
        }
    }

    fn find_all(&self, text: &[u8]) -> Vec<aho_corasick::Match> {
        match self {
            Self::Vector(searcher) => searcher.find_iter(text).collect(),
            Self::Automaton(automaton) => automaton.find_iter(text).collect(),
        }
    }
}

/// Words in lower case, each with a meaning of type `T`.
pub struct Searcher<T> {
    engine: Engine,
    meanings: Vec<T>,
    /// The words that are too short for the engine, which are looked for one by one.
    short_words: Vec<(&'static str, T)>,
    max_word_bytes: usize,
}

impl<T: Copy> Searcher<T> {
    pub fn new(words: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let (short_words, others): (Vec<_>, Vec<_>) =
            words.into_iter().partition(|(word, _)| word.len() < MIN_WORD_BYTES);
        let (words, meanings): (Vec<_>, Vec<_>) = others.into_iter().unzip();
        let max_word_bytes = words.iter().map(|word| word.len()).max().unwrap_or(MIN_WORD_BYTES);
        Self { engine: Engine::new(&words), meanings, short_words, max_word_bytes }
    }

    /// Returns the place and the meaning of each word, in the order in which they start.
    pub fn find_iter(&self, text: &[u8]) -> impl Iterator<Item = (Range<usize>, T)> {
        (0..text.len()).step_by(PIECE_BYTES).flat_map(move |start| self.find_in_piece(text, start))
    }

    fn find_in_piece(&self, text: &[u8], start: usize) -> Vec<(Range<usize>, T)> {
        // The last word may start in this piece and end in the next.
        let end = text.len().min(start + PIECE_BYTES + self.max_word_bytes);
        // A search that ignores case cannot use vector instructions, so a copy is cheaper.
        let lowered = text[start..end].to_ascii_lowercase();
        let words = self.engine.find_all(&lowered);
        let mut found = Vec::with_capacity(words.len());
        for word in words {
            found.push((start + word.start()..start + word.end(), self.meanings[word.pattern()]));
        }
        for (word, meaning) in &self.short_words {
            for at in memchr::memmem::find_iter(&lowered, word) {
                found.push((start + at..start + at + word.len(), *meaning));
            }
        }
        found.retain(|(word, _)| word.start < start + PIECE_BYTES);
        found.sort_by_key(|(word, _)| word.start);
        found
    }
}
