//! Whether two edits look like steps of one sweep.

use std::collections::BTreeMap;
use std::path::Path;

use base::state::stable_hash;
use serde::{Deserialize, Serialize};

const MAX_WORDS: usize = 48;
/// Of the smaller edit's changed words.
const LEAST_SHARED: f32 = 0.4;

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
    /// Hashes of the words that came or went.
    words: Vec<u32>,
}

impl Shape {
    /// `file` is relative to its project.
    pub fn of(file: &Path, old: &str, new: &str) -> Self {
        let mut words = changed(old, new, |c| !c.is_alphabetic());
        if words.is_empty() {
            words = changed(old, new, |c| c.is_alphabetic() || c.is_whitespace());
        }
        Self { role: role(file), words }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let shared = self.words.iter().filter(|word| other.words.contains(word)).count();
        let (fewer, more) =
            (self.words.len().min(other.words.len()), self.words.len().max(other.words.len()));
        self.role == other.role
            && shared as f32 >= LEAST_SHARED * fewer.max(more.div_ceil(3)) as f32
    }
}

fn changed(old: &str, new: &str, separates: fn(char) -> bool) -> Vec<u32> {
    let mut balance = BTreeMap::<u32, i32>::new();
    for (text, step) in [(old, -1), (new, 1)] {
        for word in text.split(separates).filter(|word| !word.is_empty()) {
            *balance.entry(stable_hash(word.as_bytes()) as u32).or_default() += step;
        }
    }
    // The lowest hashes are a fair sample, and the same one for alike edits.
    balance
        .into_iter()
        .filter(|(_, count)| *count != 0)
        .map(|(hash, _)| hash)
        .take(MAX_WORDS)
        .collect()
}

fn role(file: &Path) -> Role {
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
