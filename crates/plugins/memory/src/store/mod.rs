//! Notes on disk, as they really are.

pub mod links;
mod locate;

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use base::file;
use base::frontmatter::Frontmatter;
use base::state::stable_hash;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

pub use self::locate::Places;

pub const FILE_LIMIT: u64 = 1 << 20;
pub const MAIN_INDEX: &str = "MEMORY.md";
pub const COLD_INDEX: &str = "MEMORY-cold-index.md";
const TEAM_INDEXES: [&str; 2] = ["INDEX.md", "README.md"];
const MAX_LEVELS: usize = 8;
const MAX_ENTRIES: usize = 100_000;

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
    /// Its path within the store, with `/`.
    pub id: String,
    pub path: PathBuf,
    pub text: String,
    pub front: Frontmatter,
}

#[derive(Debug, Default)]
pub struct Store {
    pub dir: PathBuf,
    /// In order of path.
    pub notes: Vec<Note>,
    pub indexes: Vec<Note>,
    /// Each file that could not be read, with the cause.
    pub unreadable: Vec<(String, String)>,
}

/// Names are the same whatever their case, and with `_` or a space for `-`.
pub fn normal_name(name: &str) -> String {
    let lower = name.trim().nfc().collect::<String>().to_lowercase();
    lower.strip_suffix(".md").unwrap_or(&lower).replace(['_', ' '], "-")
}

pub fn is_index(id: &str, is_team: bool) -> bool {
    [MAIN_INDEX, COLD_INDEX]
        .iter()
        .chain(TEAM_INDEXES.iter().filter(|_| is_team))
        .any(|name| name.eq_ignore_ascii_case(id))
}

impl Note {
    pub fn read(dir: &Path, id: &str) -> std::io::Result<Self> {
        let path = dir.join(id);
        let text = file::read_text(&path, FILE_LIMIT)?;
        Ok(Self { id: id.to_owned(), front: Frontmatter::parse(&text), text, path })
    }

    pub fn stem(&self) -> &str {
        let file = self.id.rsplit('/').next().unwrap_or(&self.id);
        &file[..file.len() - ".md".len()]
    }

    pub fn name(&self) -> &str {
        Some(self.front.get("name")).filter(|name| !name.is_empty()).unwrap_or(self.stem())
    }

    pub fn body(&self) -> &str {
        &self.text[self.front.body_start..]
    }

    /// With none in its frontmatter, its first line.
    pub fn description(&self) -> &str {
        let first_line = || {
            self.body()
                .lines()
                .map(|line| line.trim_matches(['#', ' ', '-']))
                .find(|line| !line.is_empty())
                .unwrap_or_default()
        };
        Some(self.front.get("description"))
            .filter(|text| !text.is_empty())
            .unwrap_or_else(first_line)
    }

    pub fn kind(&self) -> String {
        self.front.get("type").split_whitespace().next().unwrap_or("unknown").to_lowercase()
    }

    pub fn line_end(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.text[..offset].matches('\n').count()
    }
}

impl Store {
    /// A folder that does not exist is an empty store.
    pub fn read(dir: &Path, is_team: bool) -> Self {
        let mut ids = Vec::new();
        walk(dir, &mut |id, _| ids.push(id.to_owned()));
        ids.sort_unstable();
        // With no MEMORY.md of its own, a store that is linted alone is laid out as a team's.
        let is_team = is_team || !ids.iter().any(|id| id == MAIN_INDEX);
        let mut store = Self { dir: dir.to_owned(), ..Self::default() };
        for id in ids {
            match Note::read(dir, &id) {
                Ok(note) if is_index(&id, is_team) => store.indexes.push(note),
                Ok(note) => store.notes.push(note),
                Err(error) => store.unreadable.push((id, error.to_string())),
            }
        }
        store
    }

    pub fn files(&self) -> impl Iterator<Item = &Note> + Clone {
        self.notes.iter().chain(&self.indexes)
    }

    /// For each note, the position of its twin among `others`: the one at its path, or of its name.
    pub fn twins_in(&self, others: &Self) -> Vec<Option<usize>> {
        let keys = |note: &Note| {
            [
                normal_name(&note.id),
                normal_name(
                    Some(note.front.get("name"))
                        .filter(|name| !name.is_empty())
                        .unwrap_or(&note.id),
                ),
            ]
        };
        let by_key: std::collections::HashMap<_, _> = others
            .notes
            .iter()
            .enumerate()
            .flat_map(|(index, note)| keys(note).map(|key| (key, index)))
            .collect();
        self.notes
            .iter()
            .map(|note| keys(note).iter().find_map(|key| by_key.get(key).copied()))
            .collect()
    }
}

impl Places {
    pub fn dirs(&self) -> impl Iterator<Item = (&Path, bool)> {
        [(&self.local, false), (&self.team, true)]
            .into_iter()
            .filter_map(|(dir, is_team)| Some((dir.as_deref()?, is_team)))
    }

    /// The local store and the team's.
    pub fn read(&self) -> [Store; 2] {
        [(&self.local, false), (&self.team, true)].map(|(dir, is_team)| {
            dir.as_ref().map(|dir| Store::read(dir, is_team)).unwrap_or_default()
        })
    }

    /// Changes whenever a note is added, changed or removed. Nothing when there is no file at all.
    pub fn fingerprint(&self) -> Option<u64> {
        let mut sum = None;
        for (dir, is_team) in self.dirs() {
            walk(dir, &mut |id, metadata| {
                let modified = metadata
                    .modified()
                    .ok()
                    .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
                    .unwrap_or_default();
                // Copying tools can put back the modification time, but not this.
                #[cfg(unix)]
                let changed = std::os::unix::fs::MetadataExt::ctime_nsec(metadata) as u64;
                #[cfg(not(unix))]
                let changed = 0;
                let facts = [
                    stable_hash(id.as_bytes()),
                    metadata.len(),
                    modified.as_nanos() as u64,
                    changed,
                    is_team.into(),
                ];
                sum = Some(
                    stable_hash(facts.map(u64::to_le_bytes).as_flattened())
                        .wrapping_add(sum.unwrap_or(0)),
                );
            });
        }
        sum
    }
}

/// Visits each Markdown file, in no order. Hidden files and folders are skipped.
fn walk(dir: &Path, visit: &mut dyn FnMut(&str, &Metadata)) {
    let (mut waiting, mut entries) = (vec![String::new()], 0);
    while let Some(folder) = waiting.pop() {
        let mut id = folder.clone();
        for entry in fs::read_dir(dir.join(&folder))
            .into_iter()
            .flatten()
            .flatten()
            .take(MAX_ENTRIES.saturating_sub(entries))
        {
            entries += 1;
            let name = entry.file_name();
            let Some(name) = name.to_str().filter(|name| !name.starts_with('.')) else { continue };
            let Ok(own) = entry.metadata() else { continue };
            let is_link = own.is_symlink();
            let metadata = if is_link { fs::metadata(entry.path()).unwrap_or(own) } else { own };
            id.replace_range(folder.len().., name);
            // A link back up the tree would list every note again.
            let leads_back = || {
                is_link
                    && base::path::real_path(&entry.path()).is_ok_and(|target| {
                        base::path::resolve(&dir.join(&folder)).starts_with(target)
                    })
            };
            if metadata.is_dir() && folder.matches('/').count() < MAX_LEVELS && !leads_back() {
                waiting.push(format!("{id}/"));
            } else if !metadata.is_dir()
                && name.as_bytes()[name.len().saturating_sub(3)..].eq_ignore_ascii_case(b".md")
            {
                visit(&id, &metadata);
            }
        }
    }
}
