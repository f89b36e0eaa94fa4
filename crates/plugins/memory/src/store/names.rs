//! The names that a note goes by, and finding a note by any of them.

use std::cell::OnceCell;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::links::{Link, Style, relative_to};

/// All that it takes to know a note by name.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    /// The file's path within the store.
    pub id: &'a str,
    /// The `name` in the frontmatter, which may be empty.
    pub given_name: &'a str,
}

impl<'a> Label<'a> {
    /// Returns the file's name without its folders and its `.md`.
    pub fn stem(self) -> &'a str {
        let file = self.id.rsplit('/').next().unwrap_or(self.id);
        &file[..file.len() - ".md".len()]
    }

    /// Returns the name in the frontmatter, or else the file's.
    pub fn name(self) -> &'a str {
        if self.given_name.is_empty() { self.stem() } else { self.given_name }
    }

    /// Returns the keys by which a copy of this note is recognised in another store.
    fn twin_keys(self) -> [String; 2] {
        let name = if self.given_name.is_empty() { self.id } else { self.given_name };
        [normal_name(self.id), normal_name(name)]
    }
}

/// Returns the form in which names are compared. Case and a final `.md` do not matter, and `_` or a
/// space may stand for `-`.
pub fn normal_name(name: &str) -> String {
    let name = name.trim();
    let lower = if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfc().collect::<String>().to_lowercase()
    };
    lower.strip_suffix(".md").unwrap_or(&lower).replace(['_', ' '], "-")
}

/// Returns, for each note, the position of its twin among `others`: the note that has the same
/// path, or else the same name.
pub fn twins<'a>(
    notes: impl Iterator<Item = Label<'a>>,
    others: impl Iterator<Item = Label<'a>>,
) -> Vec<Option<usize>> {
    let mut by_key = HashMap::default();
    for (position, other) in others.enumerate() {
        for key in other.twin_keys() {
            by_key.insert(key, position);
        }
    }
    if by_key.is_empty() {
        return notes.map(|_| None).collect();
    }
    notes.map(|note| note.twin_keys().iter().find_map(|key| by_key.get(key).copied())).collect()
}

/// Finds notes by path, file name or `name`. It returns a note's position in the list that it was
/// made from.
pub struct Resolver<'a> {
    notes: Vec<Label<'a>>,
    by_path: HashMap<&'a str, usize>,
    /// Most links give an exact path, so this is worked out only when one does not.
    by_name: OnceCell<HashMap<String, Named>>,
}

struct Named {
    position: usize,
    /// How exact the spelling is. A note that has this name in a more exact one wins.
    exactness: usize,
    /// Several notes have this name in that spelling.
    is_ambiguous: bool,
}

/// Returns `None` if the name does not start with a type.
fn without_type(name: &str) -> Option<String> {
    let prefixes = ["user-", "feedback-", "project-", "reference-"];
    prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).map(str::to_owned)
}

fn by_name(notes: &[Label]) -> HashMap<String, Named> {
    let mut by_name = HashMap::<String, Named>::default();
    for (position, note) in notes.iter().enumerate() {
        let [name, stem, id] = [note.name(), note.stem(), note.id].map(normal_name);
        let spellings =
            [without_type(&name), without_type(&stem), Some(name), Some(stem), Some(id)];
        for (exactness, spelling) in spellings.into_iter().enumerate() {
            let Some(spelling) = spelling else { continue };
            let rival = by_name.get(&spelling).map(|named| named.exactness);
            if rival <= Some(exactness) {
                let is_ambiguous = rival == Some(exactness);
                by_name.insert(spelling, Named { position, exactness, is_ambiguous });
            }
        }
    }
    by_name
}

impl<'a> Resolver<'a> {
    pub fn new(notes: impl Iterator<Item = Label<'a>>) -> Self {
        let notes: Vec<_> = notes.collect();
        let by_path = notes.iter().enumerate().map(|(position, note)| (note.id, position));
        Self { by_path: by_path.collect(), notes, by_name: OnceCell::new() }
    }

    fn by_name(&self) -> &HashMap<String, Named> {
        self.by_name.get_or_init(|| by_name(&self.notes))
    }

    /// Finds the note at exactly the path that the link gives.
    pub fn exactly(&self, from: &str, link: &Link) -> Option<usize> {
        self.by_path.get(relative_to(from, &link.target)?.as_str()).copied()
    }

    /// Finds the note that the link is meant for, by its path or else by its name.
    pub fn loosely(&self, from: &str, link: &Link) -> Option<usize> {
        if let Some(position) = self.exactly(from, link) {
            return Some(position);
        }
        match link.style {
            Style::Markdown if link.target.starts_with("../") => None,
            Style::Markdown => self.named(link.target.rsplit('/').next()?),
            // The folders stay in the name: an inexact path in prose is likely a project file's.
            Style::Wiki | Style::Mention | Style::Name => self.named(&link.target),
        }
    }

    /// Returns whether several notes go by this name, in which case no change may rest on it.
    pub fn is_ambiguous(&self, name: &str) -> bool {
        self.by_name().get(&normal_name(name)).is_some_and(|named| named.is_ambiguous)
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        Some(self.by_name().get(&normal_name(name.trim_start_matches("./")))?.position)
    }
}
