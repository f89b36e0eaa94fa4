//! From text in any language to the terms that are matched.

use std::ops::RangeInclusive;

use base::state::stable_hash;
use foldhash::{HashMap, HashSet};
use rust_stemmers::Stemmer;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::languages::Languages;

/// What people say to an agent whatever they want from it.
const FILLER: &str = "please could would want need let lets make get got also like thanks thank \
    okay yes use using still really actually something anything thing things way one two might \
    must may shall well going think know";
/// Words that are kept although they are short.
const SHORT_WORDS: &str = "ai ci cd db ha ip js ml os pr qa ts ui ux vm";
/// Chinese particles and pronouns, which part the words around them.
const PARTICLES: &str =
    "的了是在我你他她它们們吗嗎呢吧把被和与與就都也这這那个個请請帮幫么麼得着啊很还還给給让讓";
const ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36f}';
const MIN_WORD_LETTERS: usize = 3;
const MAX_WORD_BYTES: usize = 64;
/// How much of a stem is kept, unless the word is known to be English.
const PREFIX_LETTERS: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Word,
    /// An identifier such as `max_retries`, or one of its parts.
    Code,
    /// Two characters of a script that is written without spaces. Many pairs straddle two words.
    Pair,
}

#[derive(Debug, Clone, Copy)]
pub struct Term {
    pub hash: u64,
    pub shape: Shape,
}

impl Term {
    fn new(text: &str, shape: Shape) -> Self {
        Self { hash: stable_hash(text.as_bytes()), shape }
    }
}

/// Turns text into terms. Notes and prompts must go through analysers with the same settings.
pub struct Analyser {
    stemmers: Vec<Stemmer>,
    /// The words that are too common to be terms.
    skipped: HashSet<&'static str>,
    /// The words that are terms however short or common they are.
    kept: Vec<String>,
    /// The results of [`Self::hash_of`]. Stemming is most of the work, and words repeat.
    seen: HashMap<String, Option<u64>>,
}

impl Analyser {
    pub fn new(languages: Languages, keep_short: &str) -> Self {
        let skipped = languages.common_words().chain(FILLER.split(' ')).collect();
        let kept = keep_short
            .split([' ', ','])
            .chain(SHORT_WORDS.split(' '))
            .map(str::to_lowercase)
            .collect();
        Self { stemmers: languages.stemmers(), skipped, kept, seen: HashMap::default() }
    }

    /// Calls `found` with each term and the text that it came from.
    pub fn terms(&mut self, text: &str, found: &mut impl FnMut(Term, &str)) {
        let composed: String;
        let text = if text.is_ascii() {
            text
        } else {
            composed = text.nfkc().collect();
            &composed
        };
        for mut token in text.split(is_separator) {
            while let Some(first) = token.chars().next() {
                let script = script_of(first);
                let (run, rest) = token.split_at(run_length(token, script));
                match script {
                    Script::Spaced => self.spaced_terms(run, found),
                    Script::Unspaced => pairs(run, found),
                    // A loanword is spelled with or without the final mark of a long vowel.
                    Script::Katakana => {
                        found(Term::new(run.trim_end_matches('ー'), Shape::Word), run);
                    }
                    Script::Grammar => {}
                }
                token = rest;
            }
        }
    }

    /// Calls `found` for a word, or for each part of an identifier and then for the whole of it.
    fn spaced_terms(&mut self, token: &str, found: &mut impl FnMut(Term, &str)) {
        // A name such as "c++" or "c#" stays whole if the person asked for it.
        if token.ends_with(['+', '#'])
            && self.kept.iter().any(|kept| kept.eq_ignore_ascii_case(token))
        {
            found(Term::new(&token.to_lowercase(), Shape::Word), token);
            return;
        }
        let token = token.trim_matches(is_joiner);
        if token.len() > MAX_WORD_BYTES {
            return;
        }
        let parts = || token.split(is_joiner).flat_map(camel_parts);
        let shape = if parts().nth(1).is_some() { Shape::Code } else { Shape::Word };
        for part in parts() {
            if let Some(hash) = self.hash_of(part) {
                found(Term { hash, shape }, part);
            }
        }
        if shape == Shape::Code {
            // With their parts joined up, `GitHub` matches `github` and `log-in` matches `login`.
            let whole: String = token.chars().filter(|&c| !is_joiner(c)).collect();
            if let Some(hash) = self.hash_of(&whole) {
                found(Term { hash, shape }, token);
            }
        }
    }

    /// Returns the hash of a word's stem, or `None` if the word is not worth matching.
    fn hash_of(&mut self, word: &str) -> Option<u64> {
        if let Some(known) = self.seen.get(word) {
            return *known;
        }
        let lower = word.to_lowercase();
        let hash = if self.is_worth_matching(&lower) {
            Some(stable_hash(self.stem(lower).as_bytes()))
        } else {
            None
        };
        self.seen.insert(word.to_owned(), hash);
        hash
    }

    fn is_worth_matching(&self, word: &str) -> bool {
        let is_name_like_s3 =
            word.starts_with(char::is_alphabetic) && word.ends_with(char::is_numeric);
        let is_long_enough = word.chars().count() >= MIN_WORD_LETTERS || is_name_like_s3;
        if is_long_enough && !self.skipped.contains(word) {
            return true;
        }
        self.kept.iter().any(|kept| kept == word)
    }

    fn stem(&self, word: String) -> String {
        let is_english = self.stemmers.len() == 1 && word.is_ascii();
        let mut stem = word;
        for stemmer in &self.stemmers {
            stem = stemmer.stem(&stem).into_owned();
        }
        if is_english || stem.chars().count() > 2 * PREFIX_LETTERS {
            return stem;
        }
        // Endings that no stemmer knows, or that were typed without accents, are simply cut.
        stem.nfd().filter(|c| !ACCENTS.contains(c)).take(PREFIX_LETTERS).collect()
    }
}

/// Returns whether `c` joins the parts of an identifier or a name.
fn is_joiner(c: char) -> bool {
    matches!(c, '_' | '-' | '.' | '+' | '#')
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric() && !is_joiner(c) && (c.is_ascii() || !is_combining_mark(c))
}

/// Returns how many bytes at the start of `token` are in `script`, which is its first letter's.
fn run_length(token: &str, script: Script) -> usize {
    if token.is_ascii() {
        return token.len();
    }
    token.find(|c| script_of(c) != script).unwrap_or(token.len())
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Spaced,
    /// Thai, Lao, Chinese and Korean, in which spaces do not mark where each word ends.
    Unspaced,
    Katakana,
    /// Hiragana and particles, which do the work of endings and function words.
    Grammar,
}

fn script_of(c: char) -> Script {
    match c {
        ..'\u{e00}' => Script::Spaced,
        '\u{3040}'..='\u{309f}' => Script::Grammar,
        '\u{30a0}'..='\u{30ff}' => Script::Katakana,
        '\u{3400}'..='\u{9fff}' if PARTICLES.contains(c) => Script::Grammar,
        '\u{e00}'..='\u{eff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' => {
            Script::Unspaced
        }
        _ => Script::Spaced,
    }
}

/// Calls `found` for every two neighbouring characters, or for the only one.
fn pairs(run: &str, found: &mut impl FnMut(Term, &str)) {
    let starts = run.char_indices().map(|(start, _)| start);
    let ends = starts.clone().skip(2).chain([run.len()]);
    for (start, end) in starts.zip(ends) {
        let pair = &run[start..end];
        found(Term::new(pair, Shape::Pair), pair);
    }
}

/// Splits `parseHTTPHeader` into `parse`, `HTTP` and `Header`.
fn camel_parts(mut word: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if word.is_empty() {
            return None;
        }
        let end = (1..word.len()).find(|&at| starts_camel_part(word.as_bytes(), at));
        let (part, rest) = word.split_at(end.unwrap_or(word.len()));
        word = rest;
        Some(part)
    })
}

fn starts_camel_part(word: &[u8], at: usize) -> bool {
    if !word[at].is_ascii_uppercase() {
        return false;
    }
    let previous = word[at - 1];
    // After an acronym a new part needs two small letters, so that `URLs` stays whole.
    let starts_word =
        word.get(at + 1..at + 3).is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
    previous.is_ascii_lowercase() || (previous.is_ascii_uppercase() && starts_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hashes(analyser: &mut Analyser, text: &str) -> Vec<u64> {
        let mut hashes = Vec::new();
        analyser.terms(text, &mut |term, _| hashes.push(term.hash));
        hashes
    }

    /// Returns whether two texts share a term, in a store whose only note is `store_text`.
    fn shared(store_text: &str, keep_short: &str, one: &str, other: &str) -> bool {
        let mut analyser = Analyser::new(Languages::of([store_text].into_iter()), keep_short);
        let one = hashes(&mut analyser, one);
        let other = hashes(&mut analyser, other);
        one.iter().any(|hash| other.contains(hash))
    }

    #[test]
    fn forms_of_a_word_meet() {
        for (store_text, one, other) in [
            ("", "Webhooks", "a webhook"),
            ("", "parseHTTPHeader", "headers"),
            ("", "GitHub", "github"),
            ("", "cafe\u{301}", "CAFE"),
            ("das ist nicht der", "Rechnungen", "die Rechnung"),
            ("los que para una del", "configuracion", "las configuraciones"),
            ("это не так что как", "миграции", "миграцию"),
            ("", "数据库迁移失败", "先备份数据库"),
            ("", "サーバーを再起動する", "サーバの設定"),
            ("", "배포를 하면", "배포가 실패"),
        ] {
            assert!(shared(store_text, "", one, other), "{one}");
        }
    }

    #[test]
    fn function_words_and_short_ones_do_not_unless_they_are_kept() {
        let text = "please, it is nicht go してください 的";
        assert!(!shared("das ist nicht der", "", text, text));
        assert!(shared("", "go c++", "in Go", "go"));
        assert!(shared("", "go c++", "C++", "c++"));
        assert!(shared("", "", "the DB", "db"));
    }
}
