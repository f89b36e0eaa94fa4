//! Whether two edits look like steps of one sweep.

use std::collections::BTreeMap;
use std::path::Path;

use base::state::stable_hash;
use serde::{Deserialize, Serialize};

const MAX_WORDS: usize = 48;
/// The part of the smaller edit's words that the other edit must have too.
const MIN_SHARED: f32 = 0.4;
/// An edit counts as at least a third the size of the other, so that a small one is not like every
/// large one that happens to hold its words.
const MAX_SIZE_RATIO: usize = 3;

/// What a file is for. A change, its test and its documentation share words, but are no sweep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Role {
    Source,
    Test,
    Prose,
    Settings,
}

/// An edit without its text.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shape {
    role: Role,
    /// The hashes of the words that the edit added or removed.
    words: Vec<u32>,
}

impl Shape {
    /// `file` is relative to its project.
    pub fn of(file: &Path, old: &str, new: &str) -> Self {
        let mut words = changed_words(old, new, |c| !c.is_alphabetic());
        if words.is_empty() {
            // An edit that changes no word is known by its numbers and punctuation.
            words = changed_words(old, new, |c| c.is_alphabetic() || c.is_whitespace());
        }
        Self { role: role(file), words }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        if self.role != other.role {
            return false;
        }
        let shared = self.words.iter().filter(|word| other.words.contains(word)).count();
        let smaller = self.words.len().min(other.words.len());
        let larger = self.words.len().max(other.words.len());
        let size = smaller.max(larger.div_ceil(MAX_SIZE_RATIO));
        shared as f32 >= MIN_SHARED * size as f32
    }
}

/// Returns the hashes of the words that occur more often in one text than in the other.
fn changed_words(old: &str, new: &str, is_separator: fn(char) -> bool) -> Vec<u32> {
    let mut balance = BTreeMap::<u32, i32>::new();
    for (text, step) in [(old, -1), (new, 1)] {
        for word in text.split(is_separator).filter(|word| !word.is_empty()) {
            *balance.entry(stable_hash(word.as_bytes()) as u32).or_default() += step;
        }
    }
    // The lowest hashes are a fair sample, and alike edits get the same sample.
    let changed = balance.into_iter().filter(|(_, count)| *count != 0);
    changed.map(|(hash, _)| hash).take(MAX_WORDS).collect()
}

fn role(file: &Path) -> Role {
    // The underscore makes a word of the `Test` in `CartTest.java`.
    let path = file.to_string_lossy().replace("Test", "_test").to_lowercase();
    let is_test = path
        .split(['/', '\\', '.', '_', '-'])
        .any(|part| ["test", "tests", "spec", "specs"].contains(&part));
    match path.rsplit('.').next().unwrap_or_default() {
        "md" | "mdx" | "rst" | "txt" | "adoc" | "changelog" | "readme" => Role::Prose,
        "json" | "toml" | "yaml" | "yml" | "ini" | "lock" => Role::Settings,
        _ if is_test => Role::Test,
        _ => Role::Source,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(old: &str, new: &str) -> Shape {
        Shape::of("src/cart.rs".as_ref(), old, new)
    }

    #[track_caller]
    fn are_alike(one: &Shape, other: &Shape) -> bool {
        assert_eq!(one.is_like(other), other.is_like(one));
        one.is_like(other)
    }

    #[test]
    fn the_same_change_is_alike_whatever_surrounds_it() {
        let rename = edit("let user = fetch(id);", "let user = load(id);");
        assert!(are_alike(&rename, &edit("orders.push(fetch(key))", "orders.push(load(key))")));
        assert!(!are_alike(&rename, &edit("let user = fetch(id);", "let owner = fetch(id);")));
    }

    #[test]
    fn two_fifths_of_the_changed_words_must_be_shared() {
        let five_words = edit("", "a b c d e");
        assert!(are_alike(&five_words, &edit("", "a b x y z")));
        assert!(!are_alike(&five_words, &edit("", "a w x y z")));
    }

    #[test]
    fn a_small_edit_is_not_like_a_large_one_that_holds_its_words() {
        let small = edit("", "a");
        assert!(are_alike(&small, &edit("", "a b c")));
        assert!(!are_alike(&small, &edit("", "a b c d e f g h i")));
    }

    #[test]
    fn an_edit_that_changes_no_word_is_known_by_its_numbers() {
        let bump = edit("retries = 3", "retries = 5");
        assert!(are_alike(&bump, &edit("attempts = 3", "attempts = 5")));
        assert!(!are_alike(&bump, &edit("retries = 10", "retries = 20")));
    }

    #[test]
    fn large_edits_keep_the_same_bounded_sample() {
        let words: Vec<_> = (1..=200).map(|length| "w".repeat(length)).collect();
        let whole = edit("", &words.join(" "));
        assert_eq!(whole.words.len(), MAX_WORDS);
        assert!(are_alike(&whole, &edit("", &words[20..].join(" "))));
    }

    #[test]
    fn a_change_is_not_like_the_same_change_in_its_test() {
        let in_test = Shape::of("tests/cart.rs".as_ref(), "fetch", "load");
        assert!(!are_alike(&edit("fetch", "load"), &in_test));
    }

    #[test]
    fn a_files_role_comes_from_its_path() {
        let cases = [
            ("src/latest.rs", Role::Source),
            ("src/cart.spec.ts", Role::Test),
            ("src/CartTest.java", Role::Test),
            (r"app\tests\cart.py", Role::Test),
            ("tests/notes.md", Role::Prose),
            ("README", Role::Prose),
            ("Cargo.toml", Role::Settings),
        ];
        for (file, expected) in cases {
            assert_eq!(role(file.as_ref()), expected, "{file}");
        }
    }
}
