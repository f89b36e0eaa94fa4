//! Binds: a note's record of the files that it describes, as `path@hash`.

mod hashing;
mod writing;

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::hashing::Hasher;
pub use self::writing::{item, with_items};
use crate::store::Note;
use crate::store::links::prose_lines;

/// How many digits of a hash we write, which is also the fewest that we read as a bind.
const HASH_DIGITS: usize = 12;
const MAX_HASH_DIGITS: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bind {
    pub path: String,
    pub hash: String,
    /// Where the hash is written in the note.
    #[serde(skip)]
    pub span: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Staleness {
    Changed,
    Missing,
}

impl Staleness {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Changed => "has changed",
            Self::Missing => "is missing",
        }
    }
}

/// A bind that no longer matches its file.
pub struct StaleBind<'a> {
    pub note: &'a Path,
    pub file: String,
    pub staleness: Staleness,
}

/// Finds the binds in a note. A relative path counts only under `binds:`, because elsewhere
/// `- actions/checkout@a81bbbf8298c` would look like one.
pub fn binds_of(note: &Note) -> Vec<Bind> {
    let mut binds = Vec::new();
    if !note.text.contains('@') {
        return binds;
    }
    let mut is_under_binds = false;
    for (_, line) in prose_lines(&note.text) {
        let content = line.text.trim_start_matches([' ', '\t', '#']);
        if let Some(item) = content.strip_prefix("- ").or(content.strip_prefix("* ")) {
            if let Some(bind) = parse(item, line.end() - item.len())
                && (is_under_binds || is_absolute(&bind.path))
            {
                binds.push(bind);
            }
        } else if !content.is_empty() {
            let (key, inline) = content.split_once(':').unwrap_or((content, ""));
            is_under_binds = key.trim_matches(['*', ' ']).eq_ignore_ascii_case("binds");
            if !is_under_binds {
                continue;
            }
            let mut offset = line.end() - inline.len();
            for item in inline.split_inclusive(',') {
                if let Some(bind) = parse(item, offset) {
                    binds.push(bind);
                }
                offset += item.len();
            }
        }
    }
    binds
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~']) || Path::new(path).is_absolute()
}

/// Reads a list item, which starts at `offset` in its note, as `path@hash`.
fn parse(item: &str, offset: usize) -> Option<Bind> {
    // A path may hold an `@` too, so each one is tried.
    for (at, _) in item.match_indices('@') {
        let start = at + 1;
        let digits = item[start..].bytes().take_while(u8::is_ascii_hexdigit).count();
        let end = start + digits;
        if !(HASH_DIGITS..=MAX_HASH_DIGITS).contains(&digits) || !may_follow_hash(&item[end..]) {
            continue;
        }
        let path = unquoted_path(&item[..at]);
        if !path.is_empty() {
            let hash = item[start..end].to_lowercase();
            return Some(Bind { path, hash, span: offset + start..offset + end });
        }
    }
    None
}

/// Closing punctuation and a comment may follow a hash, but a further word may not.
fn may_follow_hash(rest: &str) -> bool {
    let rest = rest.trim_start_matches(['"', '\'', '`', ']', ',']);
    let is_comment =
        rest.starts_with([' ', '\t']) && !rest.trim_start().starts_with(char::is_alphanumeric);
    rest.trim().is_empty() || is_comment
}

fn unquoted_path(written: &str) -> String {
    let written = written.trim_start_matches([' ', '[']);
    let path = written.trim_matches(['"', '\'', '`']);
    if written.starts_with('"') {
        path.replace("\\\"", "\"").replace("\\\\", "\\")
    } else {
        path.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn note(text: &str) -> Note {
        Note::new("a.md".into(), PathBuf::new(), text.into())
    }

    fn paths(text: &str) -> Vec<String> {
        binds_of(&note(&text.replace('H', "0123456789ab")))
            .into_iter()
            .map(|bind| bind.path)
            .collect()
    }

    #[test]
    fn binds_are_read_however_they_are_written() {
        let listed = "---\nmetadata:\n  binds:\n    - src/a b.rs@H  # why\n    \
                      - \"/x/@scope/c\"@H\n    - 'C:\\d@H'\n---\n- ~/e@H\n";
        assert_eq!(paths(listed), ["src/a b.rs", "/x/@scope/c", "C:\\d", "~/e"]);
        assert_eq!(paths("---\nbinds: [a@H, \"b@H\"]\n---\n## Binds\n\n- `c`@H"), ["a", "b", "c"]);
        assert_eq!(
            paths("Pin it:\n- actions/checkout@H\n```\n- /example@H\n```\n- /short@0123"),
            [""; 0]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_added_bind_is_read_back_beside_the_others(
            path in "[a-z@#é][a-z@#:,é /\\\\]{0,12}[a-z]",
            start in prop::sample::select(vec![
                "Body",
                "---\nname: a\n---\nBody",
                "---\r\nbinds:\r\n- old@H\r\nname: a\r\n---\r\nBody",
                "---\nbinds: []\n---\nBody",
                "---\nmetadata:\n  binds: [old@H]\n  type: user\n---\nBody",
                "---\nbinds:\n---\nBody",
                "---\nname: a\n\nBody",
            ]),
        ) {
            let before = note(&start.replace('H', "0123456789ab"));
            let after = with_items(&before, &[item(&path, "0123456789ab")]);
            prop_assert_eq!(paths(&after), [paths(start), vec![path]].concat(), "{}", after);
            prop_assert_eq!(note(&after).body().trim().to_owned(), "Body");
        }
    }
}
