//! Globs and braces.

use std::fs;
use std::path::Path;

use glob::{MatchOptions, Pattern};

use super::shell::Status;
use crate::syntax::{Part, Word};
use crate::{SKIPPED, is_known, mark_for};

const MAX_NAMES_READ: usize = 20_000;
const MAX_ALTERNATIVES: usize = 4_096;
const MAX_OPENING_BRACES: usize = 256;
/// The matcher backtracks, so its time grows steeply with the number of stars.
const MAX_STARS: usize = 4;
const LONGEST_SUBJECT: usize = 512;

/// Nothing for a pattern that cannot be matched quickly.
pub fn glob_pattern(pattern: &str) -> Option<Pattern> {
    let mut pattern = pattern.replace("[^", "[!");
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    let is_simple =
        is_known(&pattern) && !pattern.contains("[:") && pattern.matches('*').count() <= MAX_STARS;
    is_simple.then(|| Pattern::new(&pattern).ok())?
}

pub fn matches(pattern: &str, subject: &str) -> Status {
    match glob_pattern(pattern) {
        _ if pattern == "*" => Status::Success,
        Some(pattern) if is_known(subject) && subject.len() <= LONGEST_SUBJECT => {
            pattern.matches(subject).into()
        }
        _ => Status::Either,
    }
}

/// `${value#pattern}` and its three relatives.
pub fn trim(value: &str, operator: &str, pattern: &str) -> String {
    let mark = mark_for(&[value, pattern]);
    if !is_known(value) || value.len() > LONGEST_SUBJECT {
        return mark.to_owned();
    }
    let Some(pattern) = glob_pattern(pattern) else { return mark.to_owned() };
    let cuts =
        (0..=value.len()).filter(|&cut| value.is_char_boundary(cut)).map(|cut| value.split_at(cut));
    let mut rests = cuts.filter_map(|(start, end)| match operator.starts_with('#') {
        true => pattern.matches(start).then_some(end),
        false => pattern.matches(end).then_some(start),
    });
    if matches!(operator, "#" | "%%") { rests.next() } else { rests.next_back() }
        .unwrap_or(value)
        .to_owned()
}

/// The paths that match, in order, and how many names were read. Nothing if that cannot be told.
pub fn glob(pattern: &str, dir: Option<&Path>) -> (Option<Vec<String>>, usize) {
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let Some(dir) = dir.or(pattern.starts_with('/').then_some(Path::new("/"))) else {
        return (None, 0);
    };
    let (mut found, mut names_read) = (vec![String::new()], 0);
    for component in pattern.split_inclusive('/') {
        let (name, slash) = component.split_at(component.trim_end_matches('/').len());
        if !name.contains(['*', '?', '[']) {
            found.iter_mut().for_each(|path| path.push_str(component));
            continue;
        }
        // A bracket that is never closed is plain text, and matches nothing.
        let Some(name) = glob_pattern(name) else {
            return ((!name.contains([']', '*'])).then(Vec::new), names_read);
        };
        let mut next = Vec::new();
        for path in &found {
            for entry in fs::read_dir(dir.join(path)).into_iter().flatten().flatten() {
                names_read += 1;
                if names_read > MAX_NAMES_READ {
                    return (None, names_read);
                }
                let entry = entry.file_name();
                next.extend(
                    entry
                        .to_str()
                        .filter(|entry| name.matches_with(entry, options))
                        .map(|entry| format!("{path}{entry}{slash}")),
                );
            }
        }
        found = next;
    }
    // A match for the last component was just seen. Anything after it has to be looked for.
    if !pattern.rsplit('/').next().is_some_and(|last| last.contains(['*', '?', '['])) {
        found.retain(|path| dir.join(path).symlink_metadata().is_ok());
    }
    found.sort();
    (Some(found), names_read)
}

/// The words that `a{b,c}` and `{1..3}` stand for. Nothing if the word has no such braces.
pub fn expand_braces(word: &Word) -> Option<Vec<Word>> {
    let (mut words, mut waiting) = (Vec::new(), expand_first_braces(word)?);
    waiting.reverse();
    while let Some(word) = waiting.pop() {
        match expand_first_braces(&word) {
            _ if words.len() + waiting.len() > MAX_ALTERNATIVES => {
                return Some(vec![skipped(word)]);
            }
            Some(more) => waiting.extend(more.into_iter().rev()),
            None => words.push(word),
        }
    }
    Some(words)
}

/// A word whose value is skipped, though the commands inside it still run.
fn skipped(word: Word) -> Word {
    vec![Part::Opaque(word), Part::Text { text: SKIPPED.to_owned(), is_quoted: true }]
}

fn expand_first_braces(word: &Word) -> Option<Vec<Word>> {
    word.iter().enumerate().find_map(|(index, part)| {
        let Part::Text { text, is_quoted: false } = part else { return None };
        let (open, close, alternatives) =
            text.match_indices('{').take(MAX_OPENING_BRACES).find_map(|(open, _)| {
                let close = open + 1 + text[open + 1..].find(['{', '}'])?;
                Some((
                    open,
                    close,
                    alternatives(&text[open + 1..close])
                        .filter(|_| text[close..].starts_with('}'))?,
                ))
            })?;
        let replaced = |alternative: &String| {
            let mut word = word.clone();
            word[index] = Part::Text {
                text: format!("{}{alternative}{}", &text[..open], &text[close + 1..]),
                is_quoted: false,
            };
            word
        };
        Some(if text.len() > 8 * LONGEST_SUBJECT {
            vec![skipped(word.clone())]
        } else {
            alternatives.iter().map(replaced).collect()
        })
    })
}

fn alternatives(inside: &str) -> Option<Vec<String>> {
    if inside.contains(',') {
        return Some(inside.split(',').take(MAX_ALTERNATIVES + 2).map(str::to_owned).collect());
    }
    let (first, last) = inside.split_once("..")?;
    Some(
        (first.parse::<u32>().ok()?..=last.parse().ok()?)
            .take(MAX_ALTERNATIVES + 2)
            .map(|number| number.to_string())
            .collect(),
    )
}
