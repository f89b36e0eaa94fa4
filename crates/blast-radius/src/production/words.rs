//! What the words of a command say about where it goes.

pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(word))
}

/// `db:migrateProd2` has `db`, `migrate` and `Prod`. A word with spaces is a message or a query, and has none.
fn tokens(word: &str) -> impl Iterator<Item = &str> + Clone {
    let word = if word.contains(char::is_whitespace) { "" } else { word };
    let is_same_token = |one: &u8, next: &u8| !(one.is_ascii_lowercase() && next.is_ascii_uppercase());
    let parts = word.split(|c: char| !c.is_alphabetic()).flat_map(move |part| part.as_bytes().chunk_by(is_same_token));
    parts.filter_map(|token| str::from_utf8(token).ok())
}

pub fn mentions(word: &str, list: &str) -> bool {
    tokens(word).any(|token| is_among(token, list))
}

pub fn is_production(word: &str) -> bool {
    let before = std::iter::once("").chain(tokens(word));
    tokens(word)
        .zip(before)
        .any(|(token, before)| is_among(token, "prod production prd") && !is_among(before, "non pre no not"))
}

pub fn is_rehearsal_stage(word: &str) -> bool {
    mentions(
        word,
        "dev develop development stage staging stg test testing qa uat sandbox local preview demo preprod nonprod",
    )
}
