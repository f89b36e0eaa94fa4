//! Whether text looks generated, or written by a person.

/// How many bytes at the start of `text` pass, up to a limit that keeps every rule linear.
pub fn span(text: &[u8], passes: impl Fn(u8) -> bool) -> usize {
    text.iter().take(8 << 10).take_while(|&&byte| passes(byte)).count()
}

pub fn contains(text: &[u8], word: &str) -> bool {
    text.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn starts_with(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// Changes to upper case, and between letters and digits. Words have few.
pub fn switches(text: &[u8]) -> usize {
    let switches = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    text.windows(2).filter(switches).count()
}

pub fn longest_run(text: &[u8]) -> usize {
    text.split(|byte| !byte.is_ascii_alphanumeric()).map(<[u8]>::len).max().unwrap_or(0)
}

pub fn is_random(text: &[u8]) -> bool {
    let (switches, has_digit) = (switches(text), text.iter().any(u8::is_ascii_digit));
    // camelCase switches too, but never has two capitals in a row so often.
    let capital_pairs =
        text.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_uppercase)).count();
    switches >= 3
        && (has_digit && (switches >= 6 || switches * 8 >= text.len())
            || capital_pairs >= 3 && switches * 7 >= text.len())
}

/// It stands for a credential without being one.
pub fn is_placeholder(text: &[u8]) -> bool {
    const HINTS: [&str; 11] = [
        "your",
        "example",
        "xxxxx",
        "***",
        "...",
        "…",
        "redacted",
        "placeholder",
        "changeme",
        "change-me",
        "replace",
    ];
    const NOTHING: [&str; 10] = [
        "null",
        "none",
        "true",
        "false",
        "undefined",
        "required",
        "optional",
        "string",
        "empty",
        "todo",
    ];
    let is_variable = match text {
        [b'$' | b'#', b'{' | b'(', ..]
        | [b'{', b'{', ..]
        | [b'{', .., b'}']
        | [b'<', .., b'>']
        | [b'%', .., b'%']
        | [b'%', b'(', ..] => true,
        [b'$', name @ ..] => {
            name.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_:.".contains(&byte))
                && switches(name) < 3
        }
        _ => false,
    };
    is_variable
        || text.iter().all(|byte| Some(byte) == text.first())
        || NOTHING.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
        || switches(text) < 5 && HINTS.iter().any(|hint| contains(text, hint))
}
