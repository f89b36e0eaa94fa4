//! Paths as a preview shows them.

use std::path::Path;

/// A path from `dir` if it is inside that, and otherwise in full.
pub fn shown_from(dir: Option<&Path>, path: &Path) -> String {
    dir.and_then(|dir| path.strip_prefix(dir).ok()).unwrap_or(path).display().to_string()
}
