//! The value that follows a credential's name, in any common syntax.

use std::ops::Range;

use crate::looks::{contains, is_placeholder, is_random, longest_run, span, starts_with, switches};
use crate::names::Kind;

const TYPES: [&str; 8] =
    ["str", "text", "varchar", "bytes", "number", "boolean", "unknown", "password"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    /// An unquoted word is text, as in `NAME=word` or `<name>word</name>`.
    Literal,
    /// It may be code or prose, as in `name = word`.
    Loose,
    /// Only space lies between.
    Adjacent,
}

fn is_quote(byte: u8) -> bool {
    b"\"'`".contains(&byte)
}

fn skip(text: &[u8], at: usize, bytes: &[u8]) -> usize {
    at + span(&text[at..text.len().min(at + 80)], |byte| bytes.contains(&byte))
}

pub fn after(text: &[u8], name: Range<usize>, kind: Kind) -> Option<Range<usize>> {
    let (start, syntax) = value_start(text, &name)?;
    let escapes = span(&text[start..], |byte| byte == b'\\');
    let quote = text.get(start + escapes).copied().filter(|&byte| is_quote(byte));
    let range = match quote {
        Some(quote) => quoted(text, start + escapes + 1, quote, escapes),
        None => bare(text, &name, start, kind, syntax),
    };
    let (value, written_name) = (&text[range.clone()], &text[name.clone()]);
    let is_link = contains(value, "://")
        || (value.starts_with(b"/") || value.starts_with(b"./") || value.starts_with(b"~/"))
            && !is_random(value);
    if value.len() < 4
        || is_placeholder(value)
        || is_link
        || value.eq_ignore_ascii_case(written_name)
    {
        return None;
    }
    let head = span(value, |byte| byte.is_ascii_alphanumeric() || b"_.:&*@?".contains(&byte));
    let is_call = value.get(head).is_some_and(|byte| b"([<{".contains(byte))
        && (!is_random(&value[..head]) && switches(value) < 5 || head == 0);
    let is_words =
        value.iter().all(|&byte| byte.is_ascii_alphabetic() || b"_.-: &?".contains(&byte))
            && !is_random(value);
    let is_chosen = value.last().is_some_and(u8::is_ascii_digit) || value.contains(&b'@');
    let is_member = value.contains(&b'.') && head == value.len() && !is_random(value) && !is_chosen;
    let is_variable = !written_name.iter().any(u8::is_ascii_lowercase);
    let is_call =
        is_call && !(syntax == Syntax::Literal && is_variable && value[0].is_ascii_uppercase());
    let is_generated = value.len() >= 12
        && !value.contains(&b' ')
        && (is_random(value) || longest_run(value) >= 20 && !is_words);
    let is_secret = match (kind, syntax) {
        _ if quote.is_none() && (is_call || is_member)
            || quote == Some(b'`') && value.contains(&b'_') && !is_random(value) =>
        {
            false
        }
        // A bare "key" is mostly a map's or a cache's.
        (Kind::Generated, _) if written_name.eq_ignore_ascii_case(b"key") => {
            is_generated && value.iter().any(u8::is_ascii_uppercase) && longest_run(value) >= 20
                || is_generated && follows(text, &name, b"?&")
        }
        (Kind::Generated, Syntax::Adjacent) => {
            is_generated && value.len() >= 20 && value.iter().any(u8::is_ascii_uppercase)
        }
        (Kind::Generated, _) => is_generated || value.len() >= 8 && is_random(value),
        (Kind::Password, Syntax::Adjacent) if quote.is_none() => {
            value.len() >= 8 && switches(value) >= 1 && value.iter().any(u8::is_ascii_digit)
        }
        // Labels and messages are quoted too, and so are the names of variables.
        _ if quote.is_some() => {
            !(is_words
                && (value.contains(&b' ')
                    && (value[0].is_ascii_uppercase() || contains(value, "password"))
                    || value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase)))
        }
        (_, Syntax::Literal) => !is_words || !value.contains(&b'_') || is_variable,
        _ if is_words => {
            is_setting(text, &name, &range) && !TYPES.iter().any(|word| word.as_bytes() == value)
        }
        _ => value.iter().any(u8::is_ascii_alphanumeric),
    };
    is_secret.then_some(range)
}

fn follows(text: &[u8], name: &Range<usize>, bytes: &[u8]) -> bool {
    name.start > 0 && bytes.contains(&text[name.start - 1])
}

fn starts_line(text: &[u8], name: &Range<usize>) -> bool {
    text[..name.start]
        .iter()
        .rev()
        .take(80)
        .find(|byte| !b" \t".contains(byte))
        .is_none_or(|&byte| byte == b'\n')
}

/// A whole line of YAML. Under a lower-case name, a capital means a type.
fn is_setting(text: &[u8], name: &Range<usize>, value: &Range<usize>) -> bool {
    starts_line(text, name)
        && text[name.end] == b':'
        && !(text[name.start].is_ascii_uppercase() && text[name.end - 1].is_ascii_lowercase())
        && text.get(value.end).is_none_or(|byte| b"\r\n".contains(byte))
        && text[value.clone()].iter().all(|&byte| {
            byte.is_ascii_lowercase()
                || b" -".contains(&byte)
                || byte.is_ascii_uppercase() && text[name.end - 1].is_ascii_uppercase()
        })
}

fn value_start(text: &[u8], name: &Range<usize>) -> Option<(usize, Syntax)> {
    let closed = skip(text, name.end, b"\\\"'`]*");
    let (at, is_quoted) = (skip(text, closed, b" \t"), closed > name.end);
    let past = |length: usize| skip(text, at + length, b" \t");
    // A literal after the name: a default, a fallback, or a setter's argument.
    let default = skip(text, at, b"{ \t\r\n");
    let literal = match &text[at..] {
        [b'{', ..] if starts_with(&text[default..], "default") => {
            Some(skip(text, default + 7, b" ="))
        }
        [b'|', b'|', ..] | [b'?', b'?', ..] => Some(past(2)),
        [b'(', ..]
            if starts_with(text[name.clone()].rsplit(|&byte| byte == b'.').next()?, "set") =>
        {
            Some(past(1))
        }
        _ => None,
    };
    if let Some(start) = literal {
        return text.get(start).copied().is_some_and(is_quote).then_some((start, Syntax::Loose));
    }
    // As in Kubernetes and .NET, where the name is itself a value.
    let next = skip(text, at, b" \t\r\n,\\\"");
    if starts_with(&text[next..], "value") && next > name.end {
        let mark = skip(text, next + 5, b"\\\" ");
        return text
            .get(mark)
            .filter(|byte| b":=".contains(byte))
            .map(|_| (skip(text, mark + 1, b" "), Syntax::Literal));
    }
    Some(match &text[at..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (past(2), Syntax::Loose),
        [b'=', ..] if at == name.end => {
            (past(1), if past(1) == at + 1 { Syntax::Literal } else { Syntax::Adjacent })
        }
        [b'=', ..] => (past(1), Syntax::Loose),
        [b'>', ..] if at == name.end && follows(text, name, b"<") => (at + 1, Syntax::Literal),
        [b':', ..] => {
            let start = skip(text, at + 1, b" \t*");
            let typed = start
                + span(&text[start..text.len().min(start + 40)], |byte| {
                    byte.is_ascii_alphabetic() || b"& '[]<>".contains(&byte)
                });
            match &text[start..] {
                _ if typed > start
                    && text[typed..].starts_with(b"= ")
                    && text[typed - 1] == b' ' =>
                {
                    (typed + 2, Syntax::Loose)
                }
                [b'|' | b'>', ..] => (skip(text, start, b"|>-+ \t\r\n"), Syntax::Literal),
                _ => (start, Syntax::Loose),
            }
        }
        [b',', ..]
            if is_quoted
                && text[..name.start].ends_with(b"(\"") | text[..name.start].ends_with(b"('") =>
        {
            (
                Some(past(1)).filter(|&start| text.get(start).copied().is_some_and(is_quote))?,
                Syntax::Loose,
            )
        }
        _ if at == closed || is_quoted => return None,
        [b'i', b's', b' ' | b':', ..] => (past(3), Syntax::Adjacent),
        [b'-', ..] => return None,
        _ => (
            at,
            if text[name.start..].starts_with(b"--") && text[name.end - 1] == b'd' {
                Syntax::Literal
            } else {
                Syntax::Adjacent
            },
        ),
    })
}

/// Ends at a quote that is escaped exactly as the opening one was.
fn quoted(text: &[u8], start: usize, quote: u8, escapes: usize) -> Range<usize> {
    let (mut end, mut backslashes) = (start, 0);
    while end < text.len().min(start + (8 << 10)) && text[end] != b'\n' {
        if text[end] == quote && backslashes % (2 * escapes + 2) == escapes {
            return start..end - escapes;
        }
        backslashes = if text[end] == b'\\' { backslashes + 1 } else { 0 };
        end += 1;
    }
    start..start + span(&text[start..end], |byte| !byte.is_ascii_whitespace())
}

fn bare(
    text: &[u8],
    name: &Range<usize>,
    start: usize,
    kind: Kind,
    syntax: Syntax,
) -> Range<usize> {
    let stops: &[u8] = match name.start.checked_sub(1).map(|before| text[before]) {
        Some(b'?' | b'&') => b"&#",
        Some(b';') => b";",
        Some(b'<') => b"<",
        _ => b"",
    };
    let rest = &text[start..];
    let mut length = span(rest, |byte| {
        !byte.is_ascii_whitespace() && !is_quote(byte) && byte != b'\\' && !stops.contains(&byte)
    });
    // A passphrase that has the line to itself.
    let phrase = span(rest, |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    if kind == Kind::Password
        && syntax != Syntax::Adjacent
        && phrase > length
        && starts_line(text, name)
        && rest.get(phrase).is_none_or(|byte| b"\r\n".contains(byte))
        && !text[name.end..].starts_with(b" =")
    {
        length = rest[..phrase].trim_ascii_end().len();
    }
    let is_bracketed = rest.first().is_some_and(|byte| b"${%".contains(byte));
    start
        ..start + length
            - rest[..length]
                .iter()
                .rev()
                .take_while(|byte| !is_bracketed && b",;)}".contains(byte))
                .count()
}
