//! Where a path really leads.

use std::path::{Component, Path, PathBuf};

/// Each ancestor that is tried costs system calls.
const MAX_ANCESTORS_TRIED: usize = 256;

/// `Path::canonicalize`, less the `\\?\` on Windows, after which neither `/` nor `..` would work.
pub fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// Resolves symlinks and `..` in as much of a path as exists.
pub fn resolve(path: &Path) -> PathBuf {
    let existing = path
        .ancestors()
        .take(MAX_ANCESTORS_TRIED)
        // Asking first is cheaper: `real_path` makes a system call for each folder before it fails.
        .filter(|start| start.exists())
        .find_map(|start| Some((real_path(start).ok()?, path.strip_prefix(start).ok()?)));
    let (mut resolved, rest) = existing.unwrap_or((PathBuf::new(), path));
    for component in rest.components() {
        match component {
            Component::ParentDir => {
                resolved.pop();
            }
            Component::CurDir => {}
            other => resolved.push(other),
        }
    }
    resolved
}
