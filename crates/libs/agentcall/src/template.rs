//! The `{name}` placeholders in an adapter.

/// Replaces each `{name}` that `value_of` knows, and never looks inside what it put there.
pub fn fill(template: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = template.split('{');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |filled, piece| {
        let known = piece.split_once('}').and_then(|(name, rest)| Some(value_of(name)? + rest));
        filled + &known.unwrap_or_else(|| format!("{{{piece}"))
    })
}
