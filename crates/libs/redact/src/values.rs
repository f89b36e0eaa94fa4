//! Whether the value that follows a credential's name is a credential.

use std::ops::Range;

use crate::looks::{
    contains, has_digit, has_lowercase, has_uppercase, is_placeholder, is_random, longest_run,
    span, switches,
};
use crate::names::Kind;
use crate::syntax::{Assignment, Syntax};

const MIN_VALUE_BYTES: usize = 4;
/// With less evidence, such as a name and a space, a shorter value is too often an ordinary word.
const MIN_DOUBTFUL_BYTES: usize = 8;
const MIN_GENERATED_BYTES: usize = 12;
/// Few words are as long as this, and most keys are.
const LONG_KEY_BYTES: usize = 20;
/// What follows the name in a declaration such as `password: str`.
const TYPES: [&[u8]; 8] =
    [b"str", b"text", b"varchar", b"bytes", b"number", b"boolean", b"unknown", b"password"];

/// Returns the place of the credential that is given to the name at `name`.
///
/// Returns `None` when no value follows the name, or when the value is harmless. Whatever is
/// called harmless here is sent as it is, unless its shape or its column gives it away.
pub fn after(text: &[u8], name: Range<usize>, kind: Kind) -> Option<Range<usize>> {
    let assignment = Assignment::read(text, name, kind)?;
    let value = assignment.value();

    // Removing `0`, `no` or `off` would hide settings and protect no account.
    if value.len() < MIN_VALUE_BYTES {
        return None;
    }
    // `connect(password=password)` passes a variable on.
    if value.eq_ignore_ascii_case(assignment.name()) {
        return None;
    }
    // `token = fetch()` computes a credential without holding one.
    if is_call(&assignment) {
        return None;
    }
    // `token = config.token` says where the program keeps one.
    if is_member(&assignment) {
        return None;
    }
    // In Markdown, a value such as `API_TOKEN` in backticks is the name of a variable.
    if is_name_in_backticks(&assignment) {
        return None;
    }
    // `key = ~/.ssh/id_rsa` says where one is stored.
    if is_url_or_path(value) {
        return None;
    }
    // `token = <your token>` and `token = ${TOKEN}` are filled in later.
    if is_placeholder(value) {
        return None;
    }
    let is_credential = match kind {
        Kind::Generated => is_token(&assignment),
        Kind::Password => is_password(&assignment),
    };
    if is_credential { Some(assignment.value) } else { None }
}

/// Judges the value of a name such as `token` or `key`, which has other uses too.
fn is_token(assignment: &Assignment) -> bool {
    let value = assignment.value();
    if assignment.name().eq_ignore_ascii_case(b"key") {
        // In a URL, `?key=` is how many services take their key.
        if assignment.is_in_query() {
            return looks_generated(value);
        }
        // Elsewhere, a bare `key` is mostly a map's or a cache's, such as a lower-case hash.
        return looks_generated(value)
            && has_uppercase(value)
            && longest_run(value) >= LONG_KEY_BYTES;
    }
    // In prose, `token` may be followed by any word, id or hash.
    if assignment.syntax == Syntax::Adjacent {
        return value.len() >= LONG_KEY_BYTES && has_uppercase(value) && looks_generated(value);
    }
    looks_generated(value) || (value.len() >= MIN_DOUBTFUL_BYTES && is_random(value))
}

/// Judges the value of a name such as `password`, which may be anything that a person would choose.
fn is_password(assignment: &Assignment) -> bool {
    let value = assignment.value();
    // Quoted text is the password itself, except in `"Enter it again"` and `"DB_PASSWORD"`.
    if assignment.quote.is_some() {
        return !is_label(value) && !is_variable_name(value);
    }
    match assignment.syntax {
        // `the password is wrong` is prose, and `the password is hunter22` is not.
        Syntax::Adjacent => {
            value.len() >= MIN_DOUBTFUL_BYTES && has_digit(value) && switches(value) >= 1
        }
        // `DB_PASSWORD=` is always followed by the password.
        Syntax::Literal if assignment.has_upper_case_name() => true,
        // `password=db_password` is a keyword argument.
        Syntax::Literal => !is_snake_case(value),
        // Plain words are code or prose, except in a line of YAML such as `password: open sesame`.
        Syntax::Loose if is_words(value) => is_yaml_setting(assignment) && !TYPES.contains(&value),
        // Anything else counts, unless it is only punctuation.
        Syntax::Loose => value.iter().any(u8::is_ascii_alphanumeric),
    }
}

/// The start of `value` that could name something in code, as `&self.keys` does in `&self.keys[0]`.
fn code_name(value: &[u8]) -> &[u8] {
    &value[..span(value, |byte| byte.is_ascii_alphanumeric() || b"_.:&*@?".contains(&byte))]
}

/// Whether the value is unquoted code with a bracket, such as `fetch()`, `keys[0]` or `Vec<u8>`.
fn is_call(assignment: &Assignment) -> bool {
    if assignment.quote.is_some() {
        return false;
    }
    let value = assignment.value();
    let callee = code_name(value);
    if !value.get(callee.len()).is_some_and(|byte| b"([<{".contains(byte)) {
        return false;
    }
    // `DB_PASSWORD=Winter(24x` is a line of an env file, where there is no code.
    if assignment.syntax == Syntax::Literal
        && assignment.has_upper_case_name()
        && value[0].is_ascii_uppercase()
    {
        return false;
    }
    // A generated password can hold a bracket too.
    callee.is_empty() || (!is_random(callee) && switches(value) < 5)
}

/// Whether the value is an unquoted field, such as `settings.api_key`.
fn is_member(assignment: &Assignment) -> bool {
    let value = assignment.value();
    if assignment.quote.is_some() || !value.contains(&b'.') {
        return false;
    }
    // People choose passwords such as `Summer.Time24` and `me@home.now`.
    if value.last().is_some_and(u8::is_ascii_digit) || value.contains(&b'@') {
        return false;
    }
    code_name(value).len() == value.len() && !is_random(value)
}

fn is_name_in_backticks(assignment: &Assignment) -> bool {
    let value = assignment.value();
    assignment.quote == Some(b'`') && value.contains(&b'_') && !is_random(value)
}

fn is_url_or_path(value: &[u8]) -> bool {
    if contains(value, "://") {
        return true;
    }
    // Base64 can start with a slash too.
    matches!(value, [b'/', ..] | [b'.' | b'~', b'/', ..]) && !is_random(value)
}

fn looks_generated(value: &[u8]) -> bool {
    if value.len() < MIN_GENERATED_BYTES || value.contains(&b' ') {
        return false;
    }
    is_random(value) || (longest_run(value) >= LONG_KEY_BYTES && !is_words(value))
}

/// Whether the value could be a phrase, or a name or a type in code.
fn is_words(value: &[u8]) -> bool {
    value.iter().all(|byte| byte.is_ascii_alphabetic() || b"_.-: &?".contains(byte))
        && !is_random(value)
}

/// Whether the value is a message for a person, such as `Enter it again` or `wrong password`.
fn is_label(value: &[u8]) -> bool {
    value.contains(&b' ')
        && (value[0].is_ascii_uppercase() || contains(value, "password"))
        && is_words(value)
}

fn is_snake_case(value: &[u8]) -> bool {
    value.contains(&b'_') && is_words(value)
}

/// Whether the value is written like the environment variable `DB_PASSWORD`.
fn is_variable_name(value: &[u8]) -> bool {
    !has_lowercase(value) && is_snake_case(value)
}

/// Whether the name and the value make up a whole line of YAML.
fn is_yaml_setting(assignment: &Assignment) -> bool {
    if !assignment.is_whole_line_with_colon() {
        return false;
    }
    let name = assignment.name();
    let last = name[name.len() - 1];
    // `Password: required here` is a form's label or a sentence.
    if name[0].is_ascii_uppercase() && last.is_ascii_lowercase() {
        return false;
    }
    // Under a lower-case name, a capital means a type, as in `password: Secret`.
    let allows_capitals = last.is_ascii_uppercase();
    assignment.value().iter().all(|byte| {
        byte.is_ascii_lowercase()
            || b" -".contains(byte)
            || (allows_capitals && byte.is_ascii_uppercase())
    })
}
