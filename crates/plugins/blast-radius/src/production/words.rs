//! What the words of a command say about where it goes.

use shell::is_among;

const PRODUCTION: &str = "prod production prd";
const NEGATIONS: &str = "non pre no not";
const REHEARSAL_STAGES: &str = "dev develop development stage staging stg test testing qa uat \
    sandbox local preview demo preprod nonprod";

/// Splits a word into lower-case tokens: `db:migrateProd2` has `db`, `migrate` and `prod`. A word
/// with spaces is a message or a query, and has none.
fn tokens(word: &str) -> impl Iterator<Item = String> {
    let word = if word.contains(char::is_whitespace) { "" } else { word };
    let is_same_token =
        |one: &u8, next: &u8| !(one.is_ascii_lowercase() && next.is_ascii_uppercase());
    let parts = word
        .split(|c: char| !c.is_alphabetic())
        .flat_map(move |part| part.as_bytes().chunk_by(is_same_token));
    parts.map(|token| String::from_utf8_lossy(token).to_ascii_lowercase())
}

/// Whether one of a word's tokens is in the list.
pub fn mentions(word: &str, list: &str) -> bool {
    tokens(word).any(|token| is_among(&token, list))
}

/// Whether a word names production. `non-prod` and `preProd` do not.
pub fn is_production(word: &str) -> bool {
    let mut follows_negation = false;
    for token in tokens(word) {
        if !follows_negation && is_among(&token, PRODUCTION) {
            return true;
        }
        follows_negation = is_among(&token, NEGATIONS);
    }
    false
}

/// Whether a word names an environment that is not production, such as staging.
pub fn is_rehearsal_stage(word: &str) -> bool {
    mentions(word, REHEARSAL_STAGES)
}
