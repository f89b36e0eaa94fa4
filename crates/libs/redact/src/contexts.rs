//! Credentials that can be told by what stands before them.

use std::ops::Range;
use std::sync::LazyLock;

use crate::looks::{contains, is_placeholder, is_random, span, span_back, switches};
use crate::search::Searcher;
use crate::{Found, names, values};

/// How far a name may reach back from its cue. The whole name may be twice as long.
const MAX_NAME_LEAD_BYTES: usize = 64;
const MAX_URL_BYTES: usize = 512;
const MAX_COOKIE_BYTES: usize = 4_096;
const MAX_DSN_PASSWORD_BYTES: usize = 128;
/// How far a program's name may be from its password flag.
const MAX_COMMAND_BYTES: usize = 120;
/// How much other text may lie between two lines of a private key.
const MAX_KEY_GAP_BYTES: usize = 200;
const MIN_WEBHOOK_BYTES: usize = 40;

/// Finds the credential that belongs to the cue at the given place in the text.
type Rule = fn(&[u8], Range<usize>) -> Option<Found>;

#[derive(Clone, Copy)]
enum Cue {
    /// A part of a name that may be a credential's.
    Name,
    Other(Rule),
}

const NAME_CUES: [&str; 9] =
    ["key", "token", "secret", "pass", "pw", "auth", "cred", "_pat", "sig"];
const RULES: &[(&[&str], Rule)] = &[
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

static CUES: LazyLock<Searcher<Cue>> = LazyLock::new(|| {
    let mut cues = Vec::from(NAME_CUES.map(|word| (word, Cue::Name)));
    for (words, rule) in RULES {
        cues.extend(words.iter().map(|word| (*word, Cue::Other(*rule))));
    }
    Searcher::new(cues)
});

pub fn find(text: &[u8], found: &mut Vec<Found>) {
    let mut credential_end = 0;
    let mut name_end = 0;
    for (place, cue) in CUES.find_iter(text) {
        if place.start < credential_end {
            continue;
        }
        let credential = match cue {
            // A name such as `secret_key` has several cues, and is judged once.
            Cue::Name if place.start < name_end => continue,
            Cue::Name => {
                name_end = place.end + span(&text[place.end..], in_name);
                named(text, name_start(text, place.start)..name_end)
            }
            Cue::Other(rule) => rule(text, place),
        };
        if let Some((range, class)) = credential {
            credential_end = range.end;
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

/// Returns at most `length` bytes that end at `end`.
fn before(text: &[u8], end: usize, length: usize) -> &[u8] {
    &text[end.saturating_sub(length)..end]
}

fn name_start(text: &[u8], cue: usize) -> usize {
    let start = cue - span_back(before(text, cue, MAX_NAME_LEAD_BYTES), in_name);
    // The `n` of a `\n` is no part of the name.
    if start < cue && text[..start].ends_with(b"\\") { start + 1 } else { start }
}

fn named(text: &[u8], name: Range<usize>) -> Option<Found> {
    if name.len() > 2 * MAX_NAME_LEAD_BYTES || text[name.end - 1] == b'.' {
        return None;
    }
    // No other byte can lead to a value, and this check is cheaper than reading the name.
    if !b"=:\"'`\\]*>(|? \t\r\n".contains(text.get(name.end)?) {
        return None;
    }
    let kind = names::kind_of(&text[name.clone()])?;
    Some((values::after(text, name, kind)?, "credential"))
}

/// Takes `range` for a password, unless it only shows where one would go.
fn password(text: &[u8], range: Range<usize>) -> Option<Found> {
    let value = &text[range.clone()];
    if is_placeholder(value) || matches!(value, b"password" | b"pass") {
        return None;
    }
    Some((range, "password"))
}

/// Reads `scheme://user:password@host` and `scheme://token@host`.
fn url_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let url = &text[cue.end..text.len().min(cue.end + MAX_URL_BYTES)];
    let user_length = span(url, |byte| in_word(byte) && !b":/?#[".contains(&byte));
    let Some(rest) = url[user_length..].strip_prefix(b":") else {
        let length = url[..user_length].iter().position(|&byte| byte == b'@')?;
        if length < 20 || !is_random(&url[..length]) {
            return None;
        }
        return Some((cue.end..cue.end + length, "token"));
    };
    let rest = &rest[..span(rest, in_word)];
    let ends_host = |byte: u8| b"/?,".contains(&byte);
    // In `host:8080/a@b`, the colon leads to a port.
    let digits = span(rest, |byte| byte.is_ascii_digit());
    if digits > 0 && rest.get(digits).is_none_or(|&byte| ends_host(byte)) {
        return None;
    }
    // The password may hold an `@` itself, so it ends at the last one before the path.
    let first_at = rest.iter().position(|&byte| byte == b'@')?;
    let host_end = first_at + span(&rest[first_at..], |byte| !ends_host(byte));
    let length = rest[..host_end].iter().rposition(|&byte| byte == b'@')?;
    let start = cue.end + user_length + 1;
    password(text, start..start + length)
}

/// Reads a key to its footer or, if it was cut short, as far as the lines look like a key's.
fn private_key(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let label_end =
        cue.end + span(&text[cue.end..], |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    if !contains(&text[cue.end..label_end], "PRIVATE KEY") {
        return None;
    }
    let start = label_end + span(&text[label_end..], |byte| byte == b'-');
    let in_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let mut at = start;
    let mut end = start;
    // Between a key's lines there may be escapes, quotes, headers or a log's prefix.
    while at < text.len() && at - end < MAX_KEY_GAP_BYTES && !text[at..].starts_with(b"-----BEGIN")
    {
        let has_lines = end > start;
        if text[at..].starts_with(b"-----END") {
            if has_lines {
                end = at;
            }
            break;
        }
        let run = &text[at..at + span(&text[at..], in_base64)];
        let is_full_line = run.len() >= 40 || (run.len() >= 16 && switches(run) >= 2);
        let is_padded_last_line = has_lines && at - end <= "\r\n".len() && run.ends_with(b"=");
        if is_full_line || is_padded_last_line {
            end = at + run.len();
        }
        at += run.len().max(1);
    }
    if end > start { Some((start..end, "private-key")) } else { None }
}

/// Reads the word after `Bearer` or another scheme of HTTP's `Authorization` header.
fn authorization(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let length = span(&text[cue.end..], |byte| in_name(byte) || b"+/=~|:%".contains(&byte));
    let value = &text[cue.end..cue.end + length];
    if length < 8 {
        return None;
    }
    // "Basic" and "bearer" are words of prose too, so less is asked after the header's name.
    let is_in_header = || contains(&text[cue.start.saturating_sub(24)..cue.end], "authorization");
    let is_token = is_random(value) || ((switches(value) >= 1 || length >= 20) && is_in_header());
    if !is_token || is_placeholder(value) {
        return None;
    }
    Some((cue.end..cue.end + length, "token"))
}

/// Takes all the cookies of a header, if any of them looks generated.
fn cookies(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let equals = cue.end + span(&text[cue.end..], |byte| in_name(byte) || b" \"".contains(&byte));
    if text.get(equals) != Some(&b'=') {
        return None;
    }
    let range = equals + 1..cookies_end(text, equals);
    let mut cookies = text[range.clone()].split(|byte| b"; ".contains(byte));
    if !cookies.any(|cookie| cookie.len() >= 16 && is_random(cookie)) {
        return None;
    }
    Some((range, "cookie"))
}

fn cookies_end(text: &[u8], first_equals: usize) -> usize {
    let limit = text.len().min(first_equals + MAX_COOKIE_BYTES);
    let mut is_quoted = false;
    for at in first_equals + 1..limit {
        let opens_value =
            || text[at - 1] == b'=' && text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric);
        match text[at] {
            // A quote ends the header, unless it is around one value.
            b'"' if is_quoted || opens_value() => is_quoted = !is_quoted,
            b' ' if text[at - 1] == b';' => {}
            byte if in_word(byte) => {}
            _ => return at,
        }
    }
    limit
}

/// Returns the place of the argument that starts at `at`, without its quotes.
fn argument(text: &[u8], at: usize) -> Range<usize> {
    match text.get(at) {
        Some(&quote @ (b'"' | b'\'')) => {
            let start = at + 1;
            start..start + span(&text[start..], |byte| byte != quote && byte != b'\n')
        }
        _ => at..at + span(&text[at..], in_word),
    }
}

/// Reads `curl -u user:password`.
fn user_and_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let both = argument(text, cue.end);
    let colon = both.start + text[both.clone()].iter().position(|&byte| byte == b':')?;
    let user = &text[both.start..colon];
    let value = &text[colon + 1..both.end];
    // `docker run -u` takes a user and a group, such as `app:app` or `1000:1000`.
    if user == value || value.iter().all(u8::is_ascii_digit) {
        return None;
    }
    // `date -u +%H:%M` takes a format, and other programs take a URL.
    if user.starts_with(b"+") || value.starts_with(b"//") {
        return None;
    }
    password(text, colon + 1..both.end)
}

/// Reads `mysql -pPASSWORD` and `sshpass -p PASSWORD`.
fn password_flag(text: &[u8], cue: Range<usize>) -> Option<Found> {
    // The cue is found in any letter case, but `-P` gives a port.
    if text[cue.end - 1] != b'p' {
        return None;
    }
    let is_apart = text.get(cue.end) == Some(&b' ');
    let programs: &[&str] =
        if is_apart { &["sshpass", " login", "mongo"] } else { &["mysql", "mariadb"] };
    let command =
        before(text, cue.start, MAX_COMMAND_BYTES).rsplit(|byte| b"\n|;&".contains(byte)).next()?;
    if !programs.iter().any(|program| contains(command, program)) {
        return None;
    }
    let value = argument(text, if is_apart { cue.end + 1 } else { cue.end });
    // `docker run --name mongo -p 80:80` gives ports.
    if text[value.clone()].iter().all(|&byte| byte.is_ascii_digit() || byte == b':') {
        return None;
    }
    password(text, value)
}

/// Reads `redis-cli -a PASSWORD`.
fn redis_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    const FLAG: &[u8] = b" -a ";
    let command = &text[cue.start..text.len().min(cue.end + MAX_COMMAND_BYTES)];
    let line = command.split(|&byte| byte == b'\n').next()?;
    let flag = cue.start + line.windows(FLAG.len()).position(|part| part == FLAG)?;
    password(text, argument(text, flag + FLAG.len()))
}

/// Reads `user:password@tcp(host)`, which Go's MySQL driver takes.
fn dsn_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let backwards = before(text, cue.start, MAX_DSN_PASSWORD_BYTES).iter().rev();
    let length = backwards.take_while(|&&byte| in_word(byte)).position(|&byte| byte == b':')?;
    password(text, cue.start - length..cue.start)
}

/// Reads SQL's `IDENTIFIED BY 'password'` and PowerShell's `ConvertTo-SecureString 'password'`.
fn quoted_password(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let value = argument(text, cue.end);
    let is_quoted = value.start > cue.end;
    if is_quoted { password(text, value) } else { None }
}

/// Reads the path of a webhook, since anyone who knows it can post there.
fn webhook(text: &[u8], cue: Range<usize>) -> Option<Found> {
    let length = span(&text[cue.end..], |byte| in_name(byte) || b"/@".contains(&byte));
    let path = cue.end..cue.end + length;
    if length < MIN_WEBHOOK_BYTES || !is_random(&text[path.clone()]) {
        return None;
    }
    Some((path, "webhook"))
}
