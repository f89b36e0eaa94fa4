//! Whether text looks generated, or written by a person.

/// No rule reads further than this in one step, which keeps every rule linear.
pub const MAX_SPAN_BYTES: usize = 8 << 10;
/// Text that contains one of these was written to be replaced.
const PLACEHOLDER_HINTS: [&str; 11] = [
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
/// Words that stand where a value would.
const NON_VALUES: [&str; 10] = [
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

/// Counts the bytes at the start of `text` that pass, up to [`MAX_SPAN_BYTES`].
pub fn span(text: &[u8], passes: impl Fn(u8) -> bool) -> usize {
    text.iter().take(MAX_SPAN_BYTES).take_while(|&&byte| passes(byte)).count()
}

/// Counts the bytes at the end of `text` that pass.
pub fn span_back(text: &[u8], passes: impl Fn(u8) -> bool) -> usize {
    text.iter().rev().take_while(|&&byte| passes(byte)).count()
}

/// Whether `text` contains `word`, in any letter case.
pub fn contains(text: &[u8], word: &str) -> bool {
    text.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether `text` starts with `word`, in any letter case.
pub fn starts_with(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn has_digit(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit)
}

pub fn has_lowercase(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_lowercase)
}

pub fn has_uppercase(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_uppercase)
}

/// Counts the changes to upper case, and between letters and digits. Words have few.
pub fn switches(text: &[u8]) -> usize {
    text.windows(2).filter(|pair| is_switch(pair[0], pair[1])).count()
}

fn is_switch(left: u8, right: u8) -> bool {
    match left {
        b'0'..=b'9' => right.is_ascii_alphabetic(),
        b'a'..=b'z' => right.is_ascii_digit() || right.is_ascii_uppercase(),
        b'A'..=b'Z' => right.is_ascii_digit(),
        _ => false,
    }
}

/// Returns the length of the longest run of letters and digits.
pub fn longest_run(text: &[u8]) -> usize {
    text.split(|byte| !byte.is_ascii_alphanumeric()).map(<[u8]>::len).max().unwrap_or(0)
}

/// Whether `text` switches between kinds of character more often than words and names do.
pub fn is_random(text: &[u8]) -> bool {
    let switches = switches(text);
    if switches < 3 {
        return false;
    }
    if has_digit(text) && (switches >= 6 || switches * 8 >= text.len()) {
        return true;
    }
    // camelCase switches too, but never has two capitals in a row so often.
    switches * 7 >= text.len() && capital_pairs(text) >= 3
}

fn capital_pairs(text: &[u8]) -> usize {
    text.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_uppercase)).count()
}

/// Whether `text` stands for a credential without being one.
pub fn is_placeholder(text: &[u8]) -> bool {
    let is_one_byte_repeated = text.iter().all(|byte| Some(byte) == text.first());
    if is_one_byte_repeated || is_template_variable(text) {
        return true;
    }
    if NON_VALUES.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes())) {
        return true;
    }
    // A generated key can spell a hint by chance.
    switches(text) < 5 && PLACEHOLDER_HINTS.iter().any(|hint| contains(text, hint))
}

fn is_template_variable(text: &[u8]) -> bool {
    match text {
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
    }
}
