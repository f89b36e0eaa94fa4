//! Credentials that can be told by their shape alone.

use crate::Found;
use crate::looks::{contains, is_placeholder, is_random, longest_run, span, switches};

const SHORTEST: usize = 20;
const VENDOR_PREFIXES: &str = "sk- sk_ rk_live_ rk_test_ csk- gsk_ xai- pplx- nvapi- r8_ hf_ AIza GOCSPX- ya29. ghp_ gho_ ghu_ ghs_ ghr_ \
    github_pat_ glpat- gldt- glrt- glptt- glsa_ glc_ xoxb- xoxa- xoxp- xoxr- xoxs- xoxe xapp- whsec_ SG. npm_ pypi- rubygems_ dop_v1_ \
    doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ hvs. hvb. hvr. dp.pt. dp.st. dckr_pat_ lin_api_ ntn_ sq0atp- sq0csp- PMAK- ATATT ATBB \
    AGE-SECRET-KEY-1 sntrys_ sntryu_ sbp_ nfp_ figd_ pul- tskey- xkeysib- NRAK- pscale_ fm2_ sk.eyJ ops_eyJ dapi CCIPAT_ AKCp";
/// A prefix with one of these parts marks a credential, whoever issued it.
const SECRET_PARTS: [&str; 10] =
    ["sk", "key", "pat", "api", "secret", "token", "tok", "live", "prod", "apikey"];
/// And these mark an id or a hash.
const PUBLIC_PARTS: [&str; 28] = [
    "msg", "toolu", "srvtoolu", "req", "call", "chatcmpl", "resp", "run", "file", "user", "org",
    "cus", "evt", "sub", "price", "pk", "pi", "cs", "id", "dpl", "sha256", "sha384", "sha512",
    "sha1", "sha", "git", "rev", "hash",
];

const IN_TOKEN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        byte += 1;
    }
    table
};

pub fn find(text: &[u8], found: &mut Vec<Found>) {
    let in_token = |byte: &&u8| IN_TOKEN[usize::from(**byte)];
    let mut start = 0;
    while let Some(probe) = text.get(start..start + SHORTEST) {
        // From the end, so that most short words are never looked at.
        let run = probe.iter().rev().take_while(in_token).count();
        if run < SHORTEST {
            start += SHORTEST - run;
            continue;
        }
        let end = start + text[start..].iter().take_while(in_token).count();
        found.extend(secret_in(text, start, end).map(|range| (range, "token")));
        start = end;
    }
}

fn secret_in(text: &[u8], start: usize, end: usize) -> Option<std::ops::Range<usize>> {
    let end = end - text[start..end].iter().rev().take_while(|&&byte| byte == b'.').count();
    // An escape such as `\n`, `%3D` or a colour code runs into the token.
    let escape = match (start.checked_sub(1).map(|before| text[before]), &text[start..end]) {
        (Some(b'\\'), [b'u', ..]) => 5,
        (Some(b'\\'), _) => 1,
        (Some(b'%'), _) => 2,
        (Some(b'[' | b';'), [b'0'..=b'9', b'm', ..]) => 2,
        (Some(b'[' | b';'), [b'0'..=b'9', b'0'..=b'9', b'm', ..]) => 3,
        (Some(b':'), word @ [b'A', b'A', ..])
            if word.len() >= 34 && start > 1 && text[start - 2].is_ascii_digit() =>
        {
            return Some(
                start
                    - 1
                    - text[..start - 1]
                        .iter()
                        .rev()
                        .take_while(|byte| byte.is_ascii_digit())
                        .count()..end,
            );
        }
        _ => 0,
    };
    let after_marks =
        (start + 1..end.min(start + 64)).filter(|&at| !text[at - 1].is_ascii_alphanumeric());
    let mut starts =
        [start, start + escape].into_iter().chain(after_marks).filter(|at| at + SHORTEST <= end);
    let is_in_base64 = start > 0
        && text[start - 1] == b'+'
        && start > 1
        && text[start - 2].is_ascii_alphanumeric();
    let is_secret = |&at: &usize| {
        has_known_shape(&text[at..end])
            || at == start + escape && !is_in_base64 && has_general_shape(&text[at..end])
    };
    let at = starts
        .find(is_secret)
        .or_else(|| stands_alone(text, start + escape, end).then_some(start + escape))?;
    let has_base64_tail = text.get(end).is_some_and(|byte| b"=+".contains(byte));
    Some(
        at..end
            + span(&text[end..], |byte| {
                has_base64_tail && (byte.is_ascii_alphanumeric() || b"=+/".contains(&byte))
            }),
    )
}

/// A long run of mixed case and digits that is no piece of base64, a path or an id.
fn stands_alone(text: &[u8], start: usize, end: usize) -> bool {
    let Some(word) =
        text.get(start..end).filter(|word| word.len() >= 40 && longest_run(word) >= 40)
    else {
        return false;
    };
    let (before, after) = (text[..start].last().unwrap_or(&b' '), text.get(end).unwrap_or(&b'\n'));
    let is_whole_line = b"\nn".contains(before) && b"\r\n\\".contains(after);
    let is_base64 = b"+/,:".contains(before)
        || b"+/=".contains(after)
        || is_whole_line && !word.contains(&b'.');
    let is_mixed =
        word.iter().any(u8::is_ascii_uppercase) && word.iter().any(u8::is_ascii_lowercase);
    let is_public = ["AAAA", "0x", "Qm"]
        .iter()
        .chain(&PUBLIC_PARTS)
        .any(|start| word.starts_with(start.as_bytes()))
        || contains(&text[start.saturating_sub(16)..start], "ssh-");
    word.len() <= 200
        && is_mixed
        && !is_base64
        && !is_public
        && is_random(word)
        && switches(word) * 4 >= word.len()
}

fn has_known_shape(word: &[u8]) -> bool {
    static PREFIXES: std::sync::LazyLock<Vec<Vec<&str>>> = std::sync::LazyLock::new(|| {
        let mut by_first_byte = vec![Vec::new(); 128];
        VENDOR_PREFIXES
            .split_whitespace()
            .for_each(|prefix| by_first_byte[usize::from(prefix.as_bytes()[0])].push(prefix));
        by_first_byte
    });
    let body = PREFIXES[usize::from(word[0])]
        .iter()
        .find_map(|prefix| word.strip_prefix(prefix.as_bytes()));
    if body.is_some_and(|body| {
        body.len() >= 16
            && (longest_run(body) >= 16 || switches(body) >= 3)
            && !is_placeholder(body)
    }) {
        return true;
    }
    let lengths = || word.split(|&byte| byte == b'.').map(<[u8]>::len).take(6).collect::<Vec<_>>();
    match word {
        [b'e', b'y', b'J', ..] => lengths().len() >= 3,
        [b'A', b'K' | b'S', b'I', b'A', rest @ ..] => {
            rest.len() == 16
                && rest.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        }
        // Mailchimp, Discord and Z.ai.
        _ if word.len() <= 37 && word.get(32..35) == Some(b"-us") => {
            word[..32].iter().all(u8::is_ascii_hexdigit)
        }
        [b'M' | b'N' | b'O', ..] if word.len() >= 59 => {
            matches!(lengths()[..], [23..=28, 6, 27..=64])
        }
        _ => {
            word.len() == 49
                && lengths() == [32, 16]
                && word[..32].iter().all(u8::is_ascii_hexdigit)
        }
    }
}

/// Most vendors now issue a short lower-case prefix and a long random body.
fn has_general_shape(word: &[u8]) -> bool {
    let is_mark = |byte: &u8| b"_-".contains(byte);
    let is_label = |part: &&[u8]| {
        (2..=10).contains(&part.len())
            && part[0].is_ascii_lowercase()
            && !part.iter().any(u8::is_ascii_uppercase)
            && switches(part) <= 1
    };
    let labels: Vec<_> = word.split(is_mark).take(4).take_while(is_label).collect();
    let Some(body) =
        word.get(labels.iter().map(|label| label.len() + 1).sum()..).filter(|_| !labels.is_empty())
    else {
        return false;
    };
    let has_any = |parts: &[&str]| {
        labels.iter().any(|label| parts.iter().any(|part| part.as_bytes() == *label))
    };
    let is_mixed =
        body.iter().any(u8::is_ascii_uppercase) && body.iter().any(u8::is_ascii_lowercase);
    let is_tagged_hex = matches!(labels[..], [label] if label.len() <= 4 && word[label.len()] == b'_')
        && longest_run(body) >= 40;
    let is_telling = is_mixed && body.len() >= 30
        || is_tagged_hex
        || has_any(&SECRET_PARTS) && labels.len() <= 3 && longest_run(body) >= 24;
    is_telling
        && !body.contains(&b'.')
        && !has_any(&PUBLIC_PARTS)
        && is_random(body)
        && switches(body) * 5 >= body.len()
}
