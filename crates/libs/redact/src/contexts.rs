//! Credentials that can be told by what stands before them.

use std::ops::Range;
use std::sync::LazyLock;

use crate::looks::{contains, is_placeholder, is_random, span, switches};
use crate::search::Searcher;
use crate::{Found, names, values};

type Rule = fn(&[u8], Range<usize>) -> Option<Found>;

const LONGEST_NAME: usize = 64;
const RULES: &[(&[&str], Rule)] = &[
    (&["key", "token", "secret", "pass", "pw", "auth", "cred", "_pat", "sig"], named),
    (&["://"], url_password),
    (&["-----begin "], private_key),
    (&["bearer ", "basic ", "tion: token ", "tion: apikey ", "tion: bot "], authorization),
    (&["cookie:", "cookie\":"], cookies),
    (&[" -u ", " --user ", " --user="], user_and_password),
    (&[" -p"], password_flag),
    (&["identified by ", "securestring "], quoted_password),
    (&["redis-cli "], redis_password),
    (&["@tcp("], dsn_password),
    (&["hooks.slack.com/", "/api/webhooks/", "webhook.office.com/"], webhook),
];

/// Each cue with its place in `RULES`.
static CUES: LazyLock<Searcher<usize>> = LazyLock::new(|| {
    Searcher::new(
        RULES
            .iter()
            .enumerate()
            .flat_map(|(rule, (cues, _))| cues.iter().map(move |cue| (*cue, rule))),
    )
});

pub fn find(text: &[u8], found: &mut Vec<Found>) {
    let mut covered = 0;
    let mut name_end = 0;
    for (cue, rule) in CUES.find_iter(text) {
        let is_name = rule == 0;
        if cue.start < covered || is_name && cue.start < name_end {
            continue;
        }
        if is_name {
            name_end = cue.end + span(&text[cue.end..], in_name);
        }
        if let Some((range, class)) = RULES[rule].1(text, cue) {
            covered = range.end;
            found.push((range, class));
        }
    }
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'`\\<>".contains(&byte)
}

fn named(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let start = cue.start
        - text[..cue.start]
            .iter()
            .rev()
            .take(LONGEST_NAME)
            .take_while(|&&byte| in_name(byte))
            .count();
    let start = start + usize::from(start > 0 && start < cue.start && text[start - 1] == b'\\');
    let name = start..cue.end + span(&text[cue.end..], in_name);
    let is_candidate = name.len() <= 2 * LONGEST_NAME
        && text[name.end - 1] != b'.'
        && text.get(name.end).is_some_and(|byte| b"=:\"'`\\]*>(|? \t\r\n".contains(byte));
    let kind = names::kind_of(&text[is_candidate.then_some(name.clone())?])?;
    Some((values::after(text, name, kind)?, "credential"))
}

fn password(text: &[u8], range: Range<usize>) -> Option<Found> {
    let value = &text[range.clone()];
    (!is_placeholder(value) && ![&b"password"[..], b"pass"].contains(&value))
        .then_some((range, "password"))
}

fn url_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let rest = &text[cue.end..text.len().min(cue.end + 512)];
    let user = span(rest, |byte| in_word(byte) && !b":/?#[".contains(&byte));
    if rest.get(user) != Some(&b':') {
        // A token can stand alone as the user.
        let at = rest[..user].iter().position(|&byte| byte == b'@')?;
        return (at >= 20 && is_random(&rest[..at])).then_some((cue.end..cue.end + at, "token"));
    }
    let after = &rest[user + 1..][..span(&rest[user + 1..], in_word)];
    let port = span(after, |byte| byte.is_ascii_digit());
    if port > 0 && after.get(port).is_none_or(|byte| b"/?,".contains(byte)) {
        return None;
    }
    let first = after.iter().position(|&byte| byte == b'@')?;
    let authority = first + span(&after[first..], |byte| !b"/?,".contains(&byte));
    let start = cue.end + user + 1;
    password(text, start..start + after[..authority].iter().rposition(|&byte| byte == b'@')?)
}

/// To its footer, or as far as the lines look like a key's if it was cut short.
fn private_key(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let label = span(&text[cue.end..], |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    contains(&text[cue.end..][..label], "PRIVATE KEY").then_some(())?;
    let start = cue.end + label + span(&text[cue.end + label..], |byte| byte == b'-');
    let in_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let (mut at, mut end) = (start, start);
    // Between a key's lines there may be escapes, quotes, headers or a log's prefix.
    while at < text.len() && at - end < 200 && !text[at..].starts_with(b"-----BEGIN") {
        if text[at..].starts_with(b"-----END") {
            return (end > start).then_some((start..at, "private-key"));
        }
        let run = span(&text[at..], in_base64);
        if run >= 16 && switches(&text[at..at + run]) >= 2
            || run >= 40
            || run > 0 && end > start && at - end <= 2 && text[at + run - 1] == b'='
        {
            end = at + run;
        }
        at += run.max(1);
    }
    (end > start).then_some((start..end, "private-key"))
}

fn authorization(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let range = cue.end
        ..cue.end + span(&text[cue.end..], |byte| in_name(byte) || b"+/=~|:%".contains(&byte));
    let (value, is_header) = (
        &text[range.clone()],
        contains(&text[cue.start.saturating_sub(24)..cue.end], "authorization"),
    );
    let is_secret = value.len() >= 8
        && (is_random(value) || is_header && (switches(value) >= 1 || value.len() >= 20));
    (is_secret && !is_placeholder(value)).then_some((range, "token"))
}

fn cookies(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let name = cue.end + span(&text[cue.end..], |byte| in_name(byte) || b" \"".contains(&byte));
    (text.get(name) == Some(&b'=')).then_some(())?;
    // A quote ends the header, unless it is around one value.
    let (mut end, mut is_quoted) = (name + 1, false);
    while let Some(&byte) = text.get(end).filter(|_| end - name < 4_096) {
        if byte == b'"'
            && (is_quoted
                || text[end - 1] == b'='
                    && text.get(end + 1).is_some_and(u8::is_ascii_alphanumeric))
        {
            is_quoted = !is_quoted;
        } else if !in_word(byte) && (byte != b' ' || text[end - 1] != b';') {
            break;
        }
        end += 1;
    }
    let is_secret = |part: &[u8]| part.len() >= 16 && is_random(part);
    text[name + 1..end]
        .split(|byte| b"; ".contains(byte))
        .any(is_secret)
        .then_some((name + 1..end, "cookie"))
}

/// The argument at `at`, without its quotes.
fn argument(text: &[u8], at: usize) -> Range<usize> {
    match text.get(at) {
        Some(&quote @ (b'"' | b'\'')) => {
            at + 1..at + 1 + span(&text[at + 1..], |byte| byte != quote && byte != b'\n')
        }
        _ => at..at + span(&text[at..], in_word),
    }
}

fn user_and_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let both = argument(text, cue.end);
    let start = both.start + text[both.clone()].iter().position(|&byte| byte == b':')? + 1;
    // Not `docker run -u 1000:1000`, `date -u +%H:%M` or a URL.
    let (user, value) = (&text[both.start..start - 1], &text[start..both.end]);
    let is_other = user == value
        || user.starts_with(b"+")
        || value.starts_with(b"//")
        || value.iter().all(u8::is_ascii_digit);
    password(text, start..both.end).filter(|_| !is_other)
}

fn password_flag(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let before = text[cue.start.saturating_sub(120)..cue.start]
        .rsplit(|byte| b"\n|;&".contains(byte))
        .next()?;
    let is_apart = text.get(cue.end) == Some(&b' ');
    let programs: &[&str] =
        if is_apart { &["sshpass", " login", "mongo"] } else { &["mysql", "mariadb"] };
    (text[cue.end - 1] == b'p' && programs.iter().any(|program| contains(before, program)))
        .then_some(())?;
    password(text, argument(text, cue.end + usize::from(is_apart))).filter(|(range, _)| {
        !text[range.clone()].iter().all(|&byte| byte.is_ascii_digit() || byte == b':')
    })
}

fn redis_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let line =
        text[cue.start..text.len().min(cue.end + 120)].split(|&byte| byte == b'\n').next()?;
    password(
        text,
        argument(text, cue.start + line.windows(4).position(|flag| flag == b" -a ")? + 4),
    )
}

fn dsn_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let length = text[..cue.start]
        .iter()
        .rev()
        .take(128)
        .take_while(|&&byte| in_word(byte))
        .position(|&byte| byte == b':')?;
    password(text, cue.start - length..cue.start)
}

fn quoted_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    password(text, argument(text, cue.end)).filter(|(range, _)| range.start > cue.end)
}

fn webhook(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let range =
        cue.end..cue.end + span(&text[cue.end..], |byte| in_name(byte) || b"/@".contains(&byte));
    (range.len() >= 40 && is_random(&text[range.clone()])).then_some((range, "webhook"))
}
