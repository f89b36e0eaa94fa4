//! Where the value that follows a name starts and ends, in any common syntax.

use std::ops::Range;

use crate::looks::{MAX_SPAN_BYTES, has_lowercase, span, span_back, starts_with};
use crate::names::Kind;

/// The most padding that is skipped in one place.
const MAX_GAP_BYTES: usize = 80;
const MAX_TYPE_BYTES: usize = 40;

/// How a value is joined to its name, which says how far an unquoted word can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// An unquoted word is text, as in `NAME=word` or `<name>word</name>`.
    Literal,
    /// An unquoted word may be code or prose, as in `name = word`.
    Loose,
    /// The word merely comes next, as in `name word` or `name is word`.
    Adjacent,
}

/// A name and the value that it is given.
pub struct Assignment<'a> {
    text: &'a [u8],
    name: Range<usize>,
    /// The value's place in the text, without its quotes.
    pub value: Range<usize>,
    /// The quote that opens the value.
    pub quote: Option<u8>,
    pub syntax: Syntax,
}

impl<'a> Assignment<'a> {
    /// Returns `None` when what follows the name does not give it a value.
    pub fn read(text: &'a [u8], name: Range<usize>, kind: Kind) -> Option<Self> {
        let start = value_start(text, &name)?;
        // JSON inside a JSON string has backslashes before its quotes.
        let escapes = span(&text[start.at..], |byte| byte == b'\\');
        let quote = text.get(start.at + escapes).copied().filter(|&byte| is_quote(byte));
        let value = match quote {
            Some(quote) => quoted_value(text, start.at + escapes + 1, quote, escapes),
            None => bare_value(text, &name, start, kind),
        };
        Some(Self { text, name, value, quote, syntax: start.syntax })
    }

    pub fn name(&self) -> &'a [u8] {
        &self.text[self.name.clone()]
    }

    pub fn value(&self) -> &'a [u8] {
        &self.text[self.value.clone()]
    }

    pub fn has_upper_case_name(&self) -> bool {
        !has_lowercase(self.name())
    }

    /// Whether this is a parameter in a URL's query.
    pub fn is_in_query(&self) -> bool {
        matches!(self.text[..self.name.start].last(), Some(b'?' | b'&'))
    }

    /// Whether `name: value` is all that its line holds.
    pub fn is_whole_line_with_colon(&self) -> bool {
        starts_line(self.text, self.name.start)
            && self.text[self.name.end] == b':'
            && ends_line(self.text, self.value.end)
    }
}

/// Where a value starts, counting its quote.
#[derive(Clone, Copy)]
struct Start {
    at: usize,
    syntax: Syntax,
}

fn is_quote(byte: u8) -> bool {
    b"\"'`".contains(&byte)
}

/// Returns the first place from `at` on that holds none of `bytes`.
fn skip(text: &[u8], at: usize, bytes: &[u8]) -> usize {
    at + span(&text[at..text.len().min(at + MAX_GAP_BYTES)], |byte| bytes.contains(&byte))
}

fn skip_blanks(text: &[u8], at: usize) -> usize {
    skip(text, at, b" \t")
}

fn starts_line(text: &[u8], at: usize) -> bool {
    let mut before = text[..at].iter().rev().take(MAX_GAP_BYTES);
    before.find(|byte| !b" \t".contains(byte)).is_none_or(|&byte| byte == b'\n')
}

fn ends_line(text: &[u8], at: usize) -> bool {
    text.get(at).is_none_or(|byte| b"\r\n".contains(byte))
}

fn value_start(text: &[u8], name: &Range<usize>) -> Option<Start> {
    // The name may be closed by a quote, a bracket or Markdown's stars.
    let closed = skip(text, name.end, b"\\\"'`]*");
    let is_closed = closed > name.end;
    let at = skip_blanks(text, closed);
    if let Some(start) = expression_start(text, name, at) {
        return string_at(text, start);
    }
    // In Kubernetes and .NET the name is itself a value, and a field called `value` follows it.
    let field = skip(text, at, b" \t\r\n,\\\"");
    if field > name.end && starts_with(&text[field..], "value") {
        return after_field_name(text, field + "value".len());
    }

    let start_after = |length, syntax| Some(Start { at: skip_blanks(text, at + length), syntax });
    let touches_name = at == name.end;
    match &text[at..] {
        // A comparison and a path assign no value.
        [b'=', b'=', ..] | [b':', b':', ..] => None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => start_after(2, Syntax::Loose),
        // `NAME= word` leaves the variable empty in a shell.
        [b'=', b' ' | b'\t', ..] if touches_name => start_after(1, Syntax::Adjacent),
        [b'=', ..] if touches_name => start_after(1, Syntax::Literal),
        [b'=', ..] => start_after(1, Syntax::Loose),
        [b'>', ..] if touches_name && text[..name.start].ends_with(b"<") => {
            Some(Start { at: at + 1, syntax: Syntax::Literal })
        }
        [b':', ..] => Some(after_colon(text, at)),
        // The name is a first argument, as in `setenv("NAME", "word")`.
        [b',', ..] if is_closed && matches!(text[..name.start], [.., b'(', b'"' | b'\'']) => {
            string_at(text, skip_blanks(text, at + 1))
        }
        // The remaining forms need a bare name with a blank after it.
        _ if is_closed || touches_name => None,
        [b'i', b's', b' ' | b':', ..] => start_after(3, Syntax::Adjacent),
        // Another flag follows, so this one has no value.
        [b'-', ..] => None,
        // `--password` and `--passwd` are followed by the password itself.
        _ if matches!(text[name.clone()], [b'-', b'-', .., b'd']) => {
            Some(Start { at, syntax: Syntax::Literal })
        }
        _ => Some(Start { at, syntax: Syntax::Adjacent }),
    }
}

/// Finds the start of a default, a fallback or a setter's argument, if one opens at `at`.
fn expression_start(text: &[u8], name: &Range<usize>, at: usize) -> Option<usize> {
    match &text[at..] {
        // Terraform has `variable "name" { default = "word" }`.
        [b'{', ..] => {
            let field = skip(text, at, b"{ \t\r\n");
            if !starts_with(&text[field..], "default") {
                return None;
            }
            Some(skip(text, field + "default".len(), b" ="))
        }
        [b'|', b'|', ..] | [b'?', b'?', ..] => Some(skip_blanks(text, at + 2)),
        [b'(', ..] if is_setter(&text[name.clone()]) => Some(skip_blanks(text, at + 1)),
        _ => None,
    }
}

fn is_setter(name: &[u8]) -> bool {
    name.rsplit(|&byte| byte == b'.').next().is_some_and(|method| starts_with(method, "set"))
}

/// Where code is expected, only a string can be a credential.
fn string_at(text: &[u8], at: usize) -> Option<Start> {
    if !is_quote(*text.get(at)?) {
        return None;
    }
    Some(Start { at, syntax: Syntax::Loose })
}

fn after_field_name(text: &[u8], at: usize) -> Option<Start> {
    let mark = skip(text, at, b"\\\" ");
    if !b":=".contains(text.get(mark)?) {
        return None;
    }
    Some(Start { at: skip(text, mark + 1, b" "), syntax: Syntax::Literal })
}

fn after_colon(text: &[u8], colon: usize) -> Start {
    let start = skip(text, colon + 1, b" \t*");
    // A type may come first, as in `TOKEN: &str = "word"`.
    let in_type = |byte: u8| byte.is_ascii_alphabetic() || b"& '[]<>".contains(&byte);
    let type_end = start + span(&text[start..text.len().min(start + MAX_TYPE_BYTES)], in_type);
    if type_end > start && text[type_end - 1..].starts_with(b" = ") {
        return Start { at: type_end + "= ".len(), syntax: Syntax::Loose };
    }
    // A block in YAML starts on the next line.
    if matches!(text.get(start), Some(b'|' | b'>')) {
        return Start { at: skip(text, start, b"|>-+ \t\r\n"), syntax: Syntax::Literal };
    }
    Start { at: start, syntax: Syntax::Loose }
}

/// The value ends at a quote that is escaped exactly as the opening one was.
fn quoted_value(text: &[u8], start: usize, quote: u8, escapes: usize) -> Range<usize> {
    let limit = text.len().min(start + MAX_SPAN_BYTES);
    // A backslash that belongs to the value is written as this many.
    let escaped_backslash = 2 * escapes + 2;
    let mut end = start;
    let mut backslashes = 0;
    while end < limit && text[end] != b'\n' {
        if text[end] == quote && backslashes % escaped_backslash == escapes {
            return start..end - escapes;
        }
        backslashes = if text[end] == b'\\' { backslashes + 1 } else { 0 };
        end += 1;
    }
    // The quote is never closed, so the value is the first word.
    start..start + span(&text[start..end], |byte| !byte.is_ascii_whitespace())
}

fn bare_value(text: &[u8], name: &Range<usize>, start: Start, kind: Kind) -> Range<usize> {
    // What stands before the name shows a URL's query, a connection string or an XML element.
    let stops: &[u8] = match text[..name.start].last() {
        Some(b'?' | b'&') => b"&#",
        Some(b';') => b";",
        Some(b'<') => b"<",
        _ => b"",
    };
    let rest = &text[start.at..];
    let mut length = span(rest, |byte| {
        !byte.is_ascii_whitespace() && !is_quote(byte) && byte != b'\\' && !stops.contains(&byte)
    });
    // A passphrase may hold spaces if it has the line to itself, and the line is not code.
    if kind == Kind::Password
        && start.syntax != Syntax::Adjacent
        && starts_line(text, name.start)
        && !text[name.end..].starts_with(b" =")
    {
        let phrase = span(rest, |byte| byte.is_ascii_alphanumeric() || byte == b' ');
        if phrase > length && ends_line(rest, phrase) {
            length = rest[..phrase].trim_ascii_end().len();
        }
    }
    // Closing punctuation belongs to the code around the value, except in `${NAME}` and its kin.
    if !matches!(rest.first(), Some(b'$' | b'{' | b'%')) {
        length -= span_back(&rest[..length], |byte| b",;)}".contains(&byte));
    }
    start.at..start.at + length
}
