//! Binds: a note's record of the files that it describes, as `path@hash`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base::file::FileStamp;
use base::state::{Document, StateFile};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Context;
use crate::store::Note;
use crate::store::links::prose_lines;

const HASH_DIGITS: usize = 12;
const MAX_CACHED: usize = 5_000;
/// A file that changed this recently might change again without its time moving.
const SETTLING_TIME: SignedDuration = SignedDuration::from_secs(2);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bind {
    pub path: String,
    pub hash: String,
    /// Where the hash is written.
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
        if self == Self::Changed { "has changed" } else { "is missing" }
    }
}

/// A relative path counts only under `binds:`, since `- actions/checkout@a81bbbf8298c` looks the same.
pub fn binds_of(note: &Note) -> Vec<Bind> {
    let (mut binds, mut is_listing) = (Vec::new(), false);
    if !note.text.contains('@') {
        return binds;
    }
    for (offset, line, _) in prose_lines(&note.text) {
        let content = line.trim_start_matches([' ', '\t', '#']);
        let end = offset + line.len();
        if let Some(item) = content.strip_prefix("- ").or(content.strip_prefix("* ")) {
            let is_absolute = |bind: &Bind| {
                bind.path.starts_with(['/', '~']) || Path::new(&bind.path).is_absolute()
            };
            binds.extend(
                parse(item, end - item.len()).filter(|bind| is_listing || is_absolute(bind)),
            );
        } else if !content.is_empty() {
            let (key, inline) = content.split_once(':').unwrap_or((content, ""));
            is_listing = key.trim_matches(['*', ' ']).eq_ignore_ascii_case("binds");
            let mut start = end - inline.len();
            for item in inline.split_inclusive(',').filter(|_| is_listing) {
                binds.extend(parse(item, start));
                start += item.len();
            }
        }
    }
    binds
}

fn parse(item: &str, offset: usize) -> Option<Bind> {
    item.match_indices('@').find_map(|(at, _)| {
        let digits = item[at + 1..].bytes().take_while(u8::is_ascii_hexdigit).count();
        let after = item[at + 1 + digits..].trim_start_matches(['"', '\'', '`', ']', ',']);
        let is_end = after.trim().is_empty()
            || after.starts_with([' ', '\t'])
                && !after.trim_start().starts_with(char::is_alphanumeric);
        let written = item[..at].trim_start_matches([' ', '[']);
        let path = written.trim_matches(['"', '\'', '`']);
        let path = if written.starts_with('"') {
            path.replace("\\\"", "\"").replace("\\\\", "\\")
        } else {
            path.to_owned()
        };
        let (hash, span) =
            (item[at + 1..][..digits].to_lowercase(), offset + at + 1..offset + at + 1 + digits);
        ((HASH_DIGITS..=64).contains(&digits) && is_end && !path.is_empty()).then_some(Bind {
            path,
            hash,
            span,
        })
    })
}

/// A list item for YAML, quoted only where it has to be.
pub fn item(path: &str, hash: &str) -> String {
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/._-~@+".contains(c))
        && !path.starts_with(['@', '-']);
    let bind = format!("{path}@{hash}");
    format!("- {}", if is_plain { bind } else { serde_json::Value::from(bind).to_string() })
}

#[derive(Default, Serialize, Deserialize)]
struct Cache(BTreeMap<PathBuf, (FileStamp, String)>);

impl StateFile for Cache {
    const VERSION: u32 = 1;
}

/// Hashes the bound files, each only when it has changed.
pub struct Hasher<'a> {
    context: &'a Context,
    project: &'a Path,
    cache: Option<Document<Cache>>,
}

impl<'a> Hasher<'a> {
    pub fn new(context: &'a Context, project: &'a Path) -> Self {
        Self { context, project, cache: None }
    }

    pub fn locate(&self, path: &str) -> PathBuf {
        self.project.join(self.context.machine.expand_home(path.as_ref()))
    }

    fn digest(&mut self, path: &Path) -> io::Result<String> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let hash = || {
            let mut hasher = Sha256::new();
            io::copy(&mut File::open(path)?, &mut hasher)
                .map(|_| format!("{:x}", hasher.finalize()))
        };
        // Reading the cache costs more than hashing a small file.
        let stamp = FileStamp::from(&metadata);
        if stamp.len < 64 << 10
            || self.context.machine.now.duration_since(stamp.modified) < SETTLING_TIME
        {
            return hash();
        }
        let cache = self.cache.get_or_insert_with(|| self.context.state.edit("hashes.json"));
        if cache.0.get(path).is_none_or(|(known, _)| *known != stamp) {
            cache.0.insert(path.to_owned(), (stamp, hash()?));
        }
        Ok(cache.0[path].1.clone())
    }

    pub fn short_hash(&mut self, path: &Path) -> Result<String> {
        Ok(self.digest(path)?[..HASH_DIGITS].to_owned())
    }

    pub fn staleness(&mut self, bind: &Bind) -> Option<Staleness> {
        match self.digest(&self.locate(&bind.path)) {
            Ok(digest) => (!digest.starts_with(&bind.hash)).then_some(Staleness::Changed),
            Err(_) => Some(Staleness::Missing),
        }
    }
}

impl Drop for Hasher<'_> {
    fn drop(&mut self) {
        if let Some(mut cache) = self.cache.take() {
            if cache.0.len() > MAX_CACHED {
                cache.0.clear();
            }
            self.context.tolerate(cache.save());
        }
    }
}

/// The note's text with these items added to its `binds:`, wherever that is.
pub fn with_items(note: &Note, items: &[String]) -> String {
    let (text, line_end) = (&note.text, note.line_end());
    let list = |indent: usize| {
        items
            .iter()
            .map(|item| format!("{line_end}{}{item}", " ".repeat(indent)))
            .collect::<String>()
    };
    let (replaced, new) = match (note.front.field("binds"), &note.front.span) {
        (Some(field), _)
            if text[field.span.clone()].starts_with(['\r', '\n'])
                || field.value.starts_with('#') && text[field.span.clone()].contains('\n') =>
        {
            let last_line = text[field.span.clone()].lines().last().unwrap_or_default();
            (field.span.end..field.span.end, list(last_line.len() - last_line.trim_start().len()))
        }
        // An inline value becomes a list.
        (Some(field), _) => {
            let (entries, comment) = inline_entries(&text[field.span.clone()]);
            let indent = " ".repeat(field.indent + 2);
            let kept: String =
                entries.iter().map(|entry| format!("{line_end}{indent}- {entry}")).collect();
            (
                text[..field.span.start].trim_end().len()..field.span.end,
                format!("{comment}{kept}{}", list(field.indent + 2)),
            )
        }
        (None, Some(span)) if note.front.is_unclosed => {
            (span.end..span.end, format!("{line_end}binds:{}", list(2)))
        }
        (None, Some(span)) => (span.end..span.end, format!("binds:{}{line_end}", list(2))),
        (None, None) => (0..0, format!("---{line_end}binds:{}{line_end}---{line_end}", list(2))),
    };
    format!("{}{new}{}", &text[..replaced.start], &text[replaced.end..])
}

/// The entries of `[a, "b, c"] # why` as they are written, and the comment.
fn inline_entries(value: &str) -> (Vec<&str>, String) {
    let (mut entries, mut start, mut quote, mut end) = (Vec::new(), 0, None, value.len());
    for (at, c) in value.char_indices() {
        match (c, quote) {
            ('"' | '\'', None) if value[start..at].trim_matches([' ', '[']).is_empty() => {
                quote = Some(c)
            }
            (_, Some(open)) if c == open => quote = None,
            (',', None) => {
                entries.push(&value[start..at]);
                start = at + 1;
            }
            ('#', None) if at == 0 || value[..at].ends_with(' ') => {
                end = at;
                break;
            }
            _ => {}
        }
    }
    entries.push(&value[start..end]);
    let bare = entries
        .into_iter()
        .map(|entry| entry.trim().trim_matches(['[', ']']).trim())
        .filter(|entry| !entry.is_empty());
    (bare.collect(), if end < value.len() { format!(" {}", &value[end..]) } else { String::new() })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use base::frontmatter::Frontmatter;

    fn note(text: &str) -> Note {
        Note {
            id: "a.md".into(),
            path: PathBuf::new(),
            text: text.into(),
            front: Frontmatter::parse(text),
        }
    }

    fn paths(text: &str) -> Vec<String> {
        binds_of(&note(&text.replace('H', "0123456789ab")))
            .into_iter()
            .map(|bind| bind.path)
            .collect()
    }

    #[test]
    fn binds_are_read_however_they_are_written() {
        let listed = "---\nmetadata:\n  binds:\n    - src/a b.rs@H  # why\n    - \"/x/@scope/c\"@H\n    - 'C:\\d@H'\n---\n- ~/e@H\n";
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
                "Body", "---\nname: a\n---\nBody", "---\r\nbinds:\r\n- old@H\r\nname: a\r\n---\r\nBody", "---\nbinds: []\n---\nBody",
                "---\nmetadata:\n  binds: [old@H]\n  type: user\n---\nBody", "---\nbinds:\n---\nBody", "---\nname: a\n\nBody",
            ]),
        ) {
            let before = note(&start.replace('H', "0123456789ab"));
            let after = with_items(&before, &[item(&path, "0123456789ab")]);
            prop_assert_eq!(paths(&after), [paths(start), vec![path]].concat(), "{}", after);
            prop_assert_eq!(note(&after).body().trim().to_owned(), "Body");
        }
    }
}
