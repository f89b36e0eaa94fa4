//! Tells what a person wrote from the code and logs that they pasted.

use std::ops::Range;

const CODE_STARTS: &[&str] = &[
    "#", "//", "/*", "$ ", "\"\"\"", "@", "<", "}", "at ", "def ", "class ", "import ", "from ",
    "return ",
];
const LOG_LEVELS: &[&str] = &["INFO", "WARN", "WARNING", "DEBUG", "ERROR", "TRACE"];
/// How many pieces of a line, cut at each character that is not a letter, may hold its log level.
const LOG_LEVEL_REACH: usize = 8;
const MAX_LIST_MARKER_BYTES: usize = 3;
const MIN_SENTENCE_WORDS: usize = 5;
const MIN_SENTENCE_PLAIN_PERCENT: usize = 60;
/// Thai begins here, and the other scripts that are written without spaces come after it.
const FIRST_UNSPACED: char = '\u{e00}';
const MIN_UNSPACED_SENTENCE_CHARACTERS: usize = 4;
/// A line starts with a date or a time if this many of its first [`TIME_REACH`] bytes fit one.
const MIN_TIME_BYTES: usize = 8;
const TIME_REACH: usize = 10;

#[derive(Default)]
pub struct Prompt {
    /// The person's own words.
    pub prose: String,
    /// Each run of pasted lines.
    pub pastes: Vec<String>,
}

pub fn split(text: &str) -> Prompt {
    let mut prompt = Prompt::default();
    let mut was_pasted = false;
    for (position, part) in text.split("```").enumerate() {
        let is_fenced = position % 2 == 1;
        if is_fenced {
            prompt.pastes.push(part.to_owned());
            was_pasted = false;
            continue;
        }
        let lines: Vec<_> = part.lines().collect();
        for paragraph in lines.split(|line| line.trim().is_empty()) {
            let pasted = pasted_lines(paragraph);
            for (number, line) in paragraph.iter().enumerate() {
                let is_pasted = pasted.contains(&number);
                if is_pasted && !was_pasted {
                    prompt.pastes.push(String::new());
                }
                was_pasted = is_pasted;
                let target = match prompt.pastes.last_mut() {
                    Some(paste) if is_pasted => paste,
                    _ => &mut prompt.prose,
                };
                target.push_str(line);
                target.push('\n');
            }
        }
    }
    prompt
}

/// Comments and messages read like prose, so every line between two lines of code counts as pasted.
fn pasted_lines(paragraph: &[&str]) -> Range<usize> {
    let Some(first) = paragraph.iter().position(|line| is_code(line)) else { return 0..0 };
    let last = (first + 1..paragraph.len()).rfind(|&number| is_code(paragraph[number]));
    first..last.unwrap_or(first) + 1
}

fn is_code(line: &str) -> bool {
    let text = line.trim();
    let is_indented = line.starts_with([' ', '\t']) && line.len() - line.trim_start().len() > 1;
    if is_indented && !is_list_item(text) {
        return true;
    }
    // One `#` starts a comment, where several start a Markdown heading.
    if text.starts_with('#') && !text.starts_with("##") {
        return true;
    }
    if starts_with_time(text) {
        return true;
    }

    // A sentence may name some code and still be a sentence.
    let words = WordCounts::of(text);
    if words.make_a_sentence() || is_unspaced_sentence(text) {
        return false;
    }
    let ends_like_call = text.ends_with([')', '(', ',']) && words.plain * 2 <= words.all;
    has_log_level(text)
        || CODE_STARTS.iter().any(|start| text.starts_with(start))
        || text.contains(['=', '{', '}', ';', '|'])
        || ends_like_call
}

fn is_list_item(text: &str) -> bool {
    text.trim_start_matches(char::is_numeric).starts_with(['-', '*', '.', ')', '•'])
        && text.split(' ').next().is_some_and(|marker| marker.len() <= MAX_LIST_MARKER_BYTES)
}

fn starts_with_time(text: &str) -> bool {
    let start = text.trim_start_matches('[').bytes().take(TIME_REACH);
    start.filter(|byte| byte.is_ascii_digit() || b":-/".contains(byte)).count() >= MIN_TIME_BYTES
}

fn has_log_level(text: &str) -> bool {
    let pieces = text.split(|c: char| !c.is_alphabetic());
    pieces.take(LOG_LEVEL_REACH).any(|piece| LOG_LEVELS.contains(&piece))
}

fn is_unspaced_sentence(text: &str) -> bool {
    text.chars().filter(|&c| c >= FIRST_UNSPACED).count() >= MIN_UNSPACED_SENTENCE_CHARACTERS
}

struct WordCounts {
    /// The words that hold no digit or symbol, apart from the punctuation around them.
    plain: usize,
    all: usize,
}

impl WordCounts {
    fn of(text: &str) -> Self {
        let mut counts = Self { plain: 0, all: 0 };
        for word in text.split_whitespace() {
            let bare = word.trim_matches(|c: char| ",.?!:;'\"()*".contains(c));
            if bare.chars().all(|c| c.is_alphabetic() || !c.is_ascii() || "'-".contains(c)) {
                counts.plain += 1;
            }
            counts.all += 1;
        }
        counts
    }

    fn make_a_sentence(&self) -> bool {
        self.plain >= MIN_SENTENCE_WORDS
            && self.plain * 100 >= self.all * MIN_SENTENCE_PLAIN_PERCENT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pastes_are_set_aside_fenced_or_not() {
        let paste = "def load(path):\n    \"\"\"Read the deploy settings.\n\n    \
                     Never cache them.\"\"\"\n# Keep the staging copy\nRETRIES = 3";
        let log =
            "2027-01-02 10:00:01 the deploy of the staging slot has failed\nWARN pool: exhausted";
        for prompt in [
            format!("Why is `a = b()` slow in this file?\n{paste}\n\nAny idea?"),
            format!("Why is `a = b()` slow in this file?\n```\nplain words\n```Any idea?\n{log}"),
        ] {
            assert_eq!(split(&prompt).prose, "Why is `a = b()` slow in this file?\nAny idea?\n");
        }
    }
}
