//! What the words of a command say about where it goes.

use shell::is_among;

/// `db:migrateProd2` has `db`, `migrate` and `prod`. A word with spaces is a message or a query, and has none.
fn tokens(word: &str) -> impl Iterator<Item = String> {
    let word = if word.contains(char::is_whitespace) { "" } else { word };
    let is_same_token =
        |one: &u8, next: &u8| !(one.is_ascii_lowercase() && next.is_ascii_uppercase());
    let parts = word
        .split(|c: char| !c.is_alphabetic())
        .flat_map(move |part| part.as_bytes().chunk_by(is_same_token));
    parts.map(|token| String::from_utf8_lossy(token).to_ascii_lowercase())
}

pub fn mentions(word: &str, list: &str) -> bool {
    tokens(word).any(|token| is_among(&token, list))
}

pub fn is_production(word: &str) -> bool {
    let mut is_negated = false;
    tokens(word).any(|token| {
        !std::mem::replace(&mut is_negated, is_among(&token, "non pre no not"))
            && is_among(&token, "prod production prd")
    })
}

pub fn is_rehearsal_stage(word: &str) -> bool {
    mentions(
        word,
        "dev develop development stage staging stg test testing qa uat sandbox local preview demo preprod nonprod",
    )
}
