//! Notes on disk, as they really are.

pub mod links;
mod listing;
mod locate;
mod names;
mod walk;

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use base::file;
use base::frontmatter::Frontmatter;
use serde::{Deserialize, Serialize};

pub use self::listing::{ListedFile, Listing, fingerprint_of};
pub use self::locate::Places;
pub use self::names::{Label, Resolver, normal_name, twins};

pub const MAX_FILE_BYTES: u64 = 1 << 20;
/// The index that Claude Code loads into every session.
pub const MAIN_INDEX: &str = "MEMORY.md";
const COLD_INDEX: &str = "MEMORY-cold-index";
/// The further files that are indexes in a team's store.
pub const TEAM_INDEXES: [&str; 2] = ["INDEX.md", "README.md"];

/// Whose a store is. The number goes into each file's fingerprint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StoreKind {
    Local = 0,
    Team = 1,
}

/// Which of the stores hold a note.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Local,
    Team,
    /// The team's copy of a note that is also local.
    Both,
}

/// A Markdown file of a store: a note or an index.
#[derive(Debug)]
pub struct Note {
    /// The file's path within the store, with `/` between its parts.
    pub id: String,
    pub path: PathBuf,
    pub text: String,
    pub front: Frontmatter,
}

/// One folder of notes.
#[derive(Debug, Default)]
pub struct Store {
    pub dir: PathBuf,
    /// The notes, in order of path.
    pub notes: Vec<Note>,
    pub indexes: Vec<Note>,
    pub unreadable: Vec<Unreadable>,
}

/// A Markdown file that could not be read.
#[derive(Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub cause: String,
}

impl Unreadable {
    pub fn error(&self) -> anyhow::Error {
        anyhow!("cannot read {}: {}", self.path.display(), self.cause)
    }
}

/// The stores of one [`Places`]. A store that is not in use is empty.
#[derive(Debug, Default)]
pub struct Stores {
    pub local: Store,
    pub team: Store,
}

impl Stores {
    /// Returns the local store and then the team's.
    pub fn both(&self) -> [&Store; 2] {
        [&self.local, &self.team]
    }
}

/// The index for the entries that do not fit in the main one, or in the cold one before it.
pub fn cold_index(number: usize) -> String {
    if number == 1 { format!("{COLD_INDEX}.md") } else { format!("{COLD_INDEX}-{number}.md") }
}

pub fn is_index(id: &str, kind: StoreKind) -> bool {
    let is_one_of = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(id));
    let is_cold =
        id.get(..COLD_INDEX.len()).is_some_and(|start| start.eq_ignore_ascii_case(COLD_INDEX));
    is_cold || is_one_of(&[MAIN_INDEX]) || (kind == StoreKind::Team && is_one_of(&TEAM_INDEXES))
}

impl Note {
    pub fn new(id: String, path: PathBuf, text: String) -> Self {
        let front = Frontmatter::parse(&text);
        Self { id, path, text, front }
    }

    pub fn read(dir: &Path, id: &str) -> std::io::Result<Self> {
        let path = dir.join(id);
        let text = file::read_text(&path, MAX_FILE_BYTES)?;
        Ok(Self::new(id.to_owned(), path, text))
    }

    pub fn label(&self) -> Label<'_> {
        Label { id: &self.id, given_name: self.front.get("name") }
    }

    pub fn stem(&self) -> &str {
        self.label().stem()
    }

    pub fn name(&self) -> &str {
        self.label().name()
    }

    pub fn body(&self) -> &str {
        &self.text[self.front.body_start..]
    }

    /// Returns the description in the frontmatter, or else the body's first line.
    pub fn description(&self) -> &str {
        let description = self.front.get("description");
        if !description.is_empty() {
            return description;
        }
        self.body()
            .lines()
            .map(|line| line.trim_matches(['#', ' ', '-']))
            .find(|line| !line.is_empty())
            .unwrap_or_default()
    }

    pub fn has_cues(&self) -> bool {
        !self.front.get("cues").is_empty()
    }

    pub fn kind(&self) -> String {
        self.front.get("type").split_whitespace().next().unwrap_or("unknown").to_lowercase()
    }

    pub fn line_end(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }
}

/// Numbers the lines of one text in one pass, however many are asked for.
pub struct LineNumbers<'a> {
    text: &'a str,
    offset: usize,
    number: usize,
}

impl<'a> LineNumbers<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, offset: 0, number: 1 }
    }

    /// Returns the number of the line that holds this byte. The offsets must come in order.
    pub fn at(&mut self, offset: usize) -> usize {
        self.number += self.text[self.offset..offset].matches('\n').count();
        self.offset = offset;
        self.number
    }
}

impl Store {
    /// Reads every Markdown file in a folder. A folder that does not exist is an empty store.
    pub fn read(dir: &Path, kind: StoreKind) -> Self {
        let listing = Listing::of(dir, kind);
        let mut store = Self { dir: dir.to_owned(), ..Self::default() };
        for ListedFile { id, .. } in listing.in_order() {
            match Note::read(dir, id) {
                Ok(note) if listing.is_index(id) => store.indexes.push(note),
                Ok(note) => store.notes.push(note),
                Err(error) => {
                    let cause = error.to_string();
                    store.unreadable.push(Unreadable { path: dir.join(id), cause });
                }
            }
        }
        store
    }

    /// Returns the notes and then the indexes.
    pub fn files(&self) -> impl Iterator<Item = &Note> + Clone {
        self.notes.iter().chain(&self.indexes)
    }

    pub fn index(&self, id: &str) -> Option<&Note> {
        self.indexes.iter().find(|index| index.id == id)
    }

    pub fn labels(&self) -> impl Iterator<Item = Label<'_>> {
        self.notes.iter().map(Note::label)
    }
}

impl Places {
    /// Returns the folders that are in use, the local one first.
    pub fn dirs(&self) -> impl Iterator<Item = (&Path, StoreKind)> {
        [(&self.local, StoreKind::Local), (&self.team, StoreKind::Team)]
            .into_iter()
            .filter_map(|(dir, kind)| Some((dir.as_deref()?, kind)))
    }

    pub fn read(&self) -> Stores {
        let mut stores = Stores::default();
        if let Some(dir) = &self.local {
            stores.local = Store::read(dir, StoreKind::Local);
        }
        if let Some(dir) = &self.team {
            stores.team = Store::read(dir, StoreKind::Team);
        }
        stores
    }
}
