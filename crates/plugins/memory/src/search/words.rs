//! From text in any language to the terms that are matched.

use base::state::stable_hash;
use foldhash::{HashMap, HashSet};
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Each language's commonest words, by which it is recognised, and its stemmer. English is first.
const LANGUAGES: &[(&str, Algorithm)] = include!(concat!(env!("OUT_DIR"), "/languages.rs"));

/// What people say to an agent whatever they want from it.
const FILLER: &str = "please could would want need let lets make get got also like thanks thank okay yes use using \
    still really actually something anything thing things way one two might must may shall well going think know";
const SHORT_WORDS: &str = "ai ci cd db ha ip js ml os pr qa ts ui ux vm";
/// Chinese particles and pronouns, which part the words around them.
const PARTICLES: &str =
    "的了是在我你他她它们們吗嗎呢吧把被和与與就都也这這那个個请請帮幫么麼得着啊很还還给給让讓";
const LONGEST_WORD: usize = 64;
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

/// A set of [`LANGUAGES`], one bit each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Languages(pub u32);

impl Languages {
    /// Those in which a tenth or more of the texts are written.
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut owners = HashMap::<&str, u32>::default();
        for (bit, (words, _)) in LANGUAGES.iter().enumerate() {
            words.split(' ').for_each(|word| *owners.entry(word).or_default() |= 1 << bit);
        }
        let (mut votes, mut total) = ([0; LANGUAGES.len()], 0);
        for text in texts {
            let mut hits = [0; LANGUAGES.len()];
            for owners in text
                .split_whitespace()
                .take(200)
                .filter(|word| word.chars().nth(1).is_some())
                .filter_map(|word| owners.get(word))
            {
                hits.iter_mut().enumerate().for_each(|(bit, hits)| *hits += owners >> bit & 1);
            }
            // English wins a tie.
            let (best, count) =
                hits.iter().enumerate().rev().max_by_key(|(_, count)| **count).unwrap_or((0, &0));
            votes[best] += usize::from(*count >= 3);
            total += 1;
        }
        Self(
            votes
                .iter()
                .enumerate()
                .filter(|(_, votes)| **votes > 0 && **votes * 10 >= total)
                .fold(1, |set, (bit, _)| set | 1 << bit),
        )
    }

    fn each(self) -> impl DoubleEndedIterator<Item = (&'static str, Algorithm)> {
        LANGUAGES
            .iter()
            .copied()
            .enumerate()
            .filter(move |(bit, _)| self.0 >> bit & 1 == 1)
            .map(|(_, language)| language)
    }
}

pub struct Analyser {
    stemmers: Vec<Stemmer>,
    skipped: HashSet<&'static str>,
    kept: Vec<String>,
    /// Stemming is most of the work, and words repeat.
    seen: HashMap<String, Option<u64>>,
}

impl Analyser {
    pub fn new(languages: Languages, keep_short: &str) -> Self {
        let skipped = languages
            .each()
            .flat_map(|(words, _)| words.split(' '))
            .chain(FILLER.split(' '))
            .collect();
        let kept = keep_short
            .split([' ', ','])
            .chain(SHORT_WORDS.split(' '))
            .map(str::to_lowercase)
            .collect();
        // Notes in any language are full of English terms, so English has the last word.
        let stemmers =
            languages.each().rev().map(|(_, algorithm)| Stemmer::create(algorithm)).collect();
        Self { stemmers, skipped, kept, seen: HashMap::default() }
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
        let is_joiner = |c: char| matches!(c, '_' | '-' | '.' | '+' | '#');
        let tokens = text.split(|c: char| {
            !c.is_alphanumeric() && !is_joiner(c) && (c.is_ascii() || !is_combining_mark(c))
        });
        for token in tokens.filter(|token| !token.is_empty()) {
            let mut rest = token;
            while let Some(first) = rest.chars().next() {
                let length = if rest.is_ascii() {
                    None
                } else {
                    rest.find(|c| script_of(c) != script_of(first))
                };
                let (run, after) = rest.split_at(length.unwrap_or(rest.len()));
                match script_of(first) {
                    Script::Spaced => self.token(run, is_joiner, found),
                    Script::Unspaced => pairs(run, found),
                    Script::Katakana => found(
                        Term {
                            hash: stable_hash(run.trim_end_matches('ー').as_bytes()),
                            shape: Shape::Word,
                        },
                        run,
                    ),
                    Script::Grammar => {}
                }
                rest = after;
            }
        }
    }

    fn token(
        &mut self,
        token: &str,
        is_joiner: fn(char) -> bool,
        found: &mut impl FnMut(Term, &str),
    ) {
        // Such as "c++" or "c#", if the person asked for them.
        if token.ends_with(['+', '#'])
            && self.kept.iter().any(|kept| kept.eq_ignore_ascii_case(token))
        {
            return found(
                Term { hash: stable_hash(token.to_lowercase().as_bytes()), shape: Shape::Word },
                token,
            );
        }
        let token = token.trim_matches(is_joiner);
        if token.len() > LONGEST_WORD {
            return;
        }
        let parts = || token.split(is_joiner).flat_map(camel_parts);
        let shape = if parts().nth(1).is_some() { Shape::Code } else { Shape::Word };
        for part in parts() {
            self.word(part).into_iter().for_each(|hash| found(Term { hash, shape }, part));
        }
        if shape == Shape::Code {
            // Joined up, `GitHub` meets `github` and `log-in` meets `login`.
            let whole: String = token.chars().filter(|&c| !is_joiner(c)).collect();
            self.word(&whole)
                .into_iter()
                .for_each(|hash| found(Term { hash, shape: Shape::Code }, token));
        }
    }

    fn word(&mut self, word: &str) -> Option<u64> {
        if let Some(known) = self.seen.get(word) {
            return *known;
        }
        let lower = word.to_lowercase();
        let is_short = lower.chars().count() <= 2
            && !(lower.starts_with(char::is_alphabetic) && lower.ends_with(char::is_numeric));
        let is_kept =
            !is_short && !self.skipped.contains(lower.as_str()) || self.kept.contains(&lower);
        let hash = is_kept.then(|| stable_hash(self.stem(lower).as_bytes()));
        self.seen.insert(word.to_owned(), hash);
        hash
    }

    fn stem(&self, word: String) -> String {
        let is_english = self.stemmers.len() == 1 && word.is_ascii();
        let stem =
            self.stemmers.iter().fold(word, |word, stemmer| stemmer.stem(&word).into_owned());
        if is_english || stem.chars().count() > 2 * PREFIX_LETTERS {
            return stem;
        }
        // Endings that no stemmer knows, or that were typed without accents, are simply cut.
        stem.nfd().filter(|&c| !('\u{300}'..='\u{36f}').contains(&c)).take(PREFIX_LETTERS).collect()
    }
}

#[derive(PartialEq)]
enum Script {
    Spaced,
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

fn pairs(run: &str, found: &mut impl FnMut(Term, &str)) {
    let starts = run.char_indices().map(|(start, _)| start);
    let ends = starts.clone().skip(2).chain([run.len()]);
    for pair in starts.zip(ends).map(|(start, end)| &run[start..end]) {
        found(Term { hash: stable_hash(pair.as_bytes()), shape: Shape::Pair }, pair);
    }
}

/// `parseHTTPHeader` as `parse`, `HTTP` and `Header`.
fn camel_parts(mut word: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let bytes = word.as_bytes();
        let starts_part = |at: usize| {
            let ends_acronym = bytes[at - 1].is_ascii_uppercase()
                && bytes[at + 1..].iter().take(2).filter(|byte| byte.is_ascii_lowercase()).count()
                    == 2;
            bytes[at].is_ascii_uppercase() && (bytes[at - 1].is_ascii_lowercase() || ends_acronym)
        };
        let part;
        (part, word) =
            word.split_at((1..bytes.len()).find(|&at| starts_part(at)).unwrap_or(bytes.len()));
        (!part.is_empty()).then_some(part)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared(store_text: &str, keep_short: &str, one: &str, other: &str) -> bool {
        let mut analyser = Analyser::new(Languages::of([store_text].into_iter()), keep_short);
        let [one, other] = [one, other].map(|text| {
            let mut hashes = Vec::new();
            analyser.terms(text, &mut |term, _| hashes.push(term.hash));
            hashes
        });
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
        assert!(!shared(
            "das ist nicht der",
            "",
            "please, it is nicht go してください 的",
            "please, it is nicht go してください 的"
        ));
        assert!(
            shared("", "go c++", "in Go", "go")
                && shared("", "go c++", "C++", "c++")
                && shared("", "", "the DB", "db")
        );
    }
}
