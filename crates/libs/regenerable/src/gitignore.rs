//! Whether a `.gitignore` names a path.
//!
//! Only the plain forms are understood: a name, a path, and either with `*`. Any other line counts
//! for nothing, and a `!` line that might apply counts against. So the answer errs towards "no".

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use glob::{MatchOptions, Pattern};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Gitignores(Mutex<HashMap<PathBuf, Arc<Gitignore>>>);

/// What one folder says about the paths below it.
struct Gitignore {
    lines: Vec<Line>,
    /// A `.gitignore` further up belongs to another repository.
    is_top: bool,
}

struct Line {
    pattern: Pattern,
    is_negated: bool,
}

impl Gitignores {
    pub fn ignores(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        for folder in path.ancestors().skip(1) {
            let Ok(relative) = path.strip_prefix(folder) else { break };
            let gitignore = self.of(folder);
            let applies = |line: &&Line| line.pattern.matches_path_with(relative, options);
            if let Some(line) = gitignore.lines.iter().rfind(applies) {
                return !line.is_negated;
            }
            if gitignore.is_top {
                break;
            }
        }
        false
    }

    fn of(&self, folder: &Path) -> Arc<Gitignore> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = known.entry(folder.to_owned());
        Arc::clone(entry.or_insert_with(|| Arc::new(Gitignore::read(folder))))
    }
}

impl Gitignore {
    fn read(folder: &Path) -> Self {
        let text = base::file::read_text(&folder.join(".gitignore"), MAX_BYTES).unwrap_or_default();
        let lines = text.lines().filter_map(Line::parse).collect();
        Self { lines, is_top: folder.join(".git").exists() }
    }
}

impl Line {
    fn parse(text: &str) -> Option<Self> {
        let is_negated = text.starts_with('!');
        let text = text.trim_start_matches('!').trim_end().trim_end_matches('/');
        // A line that ignores everything says nothing about what a folder is for.
        if text.starts_with('#') || !is_negated && text.trim_matches(['*', '/', '.']).is_empty() {
            return None;
        }
        let pattern = if text.contains('/') {
            Pattern::new(text.trim_start_matches('/'))
        } else {
            Pattern::new(&format!("**/{text}"))
        };
        Some(Self { pattern: pattern.ok()?, is_negated })
    }
}
