//! Paths in a prompt or an answer, when a job runs somewhere other than the folder it was given.

use std::path::{Path, PathBuf};

use base::Machine;

/// Returns `text` with each path into `top` spelt without a symlink or a `~`, so that [`repoint`]
/// finds it.
pub fn with_real_paths(text: &str, top: &Path, machine: &Machine) -> String {
    let ends_path = |c: char| c.is_whitespace() || "\"'`()<>,=".contains(c);
    let mut result = String::new();
    for piece in text.split_inclusive(ends_path) {
        let word = piece.trim_end_matches(ends_path).trim_end_matches(['.', ':', '?']);
        match real_path(word, machine) {
            Some(real) if real.starts_with(top) => {
                result.push_str(&real.to_string_lossy());
                result.push_str(&piece[word.len()..]);
            }
            _ => result.push_str(piece),
        }
    }
    result
}

/// Returns `None` unless `word` is an absolute path, or one that starts at the home directory.
fn real_path(word: &str, machine: &Machine) -> Option<PathBuf> {
    if !word.starts_with('/') && !word.starts_with("~/") {
        return None;
    }
    Some(base::path::resolve(&machine.expand_home(word.as_ref())))
}

/// Replaces `from` with `to` in whole paths only: `/app` is not the start of `/app-2`, nor the end
/// of `/my/app`.
pub fn repoint(text: &str, from: &Path, to: &Path) -> String {
    let from = from.to_string_lossy();
    let to = to.to_string_lossy();
    let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let mut result = String::new();
    let mut copied_to = 0;
    for (start, found) in text.match_indices(&*from) {
        let end = start + found.len();
        // A dot may end a sentence, so the character after it decides.
        let after = text[end..].strip_prefix('.').unwrap_or(&text[end..]);
        if text[..start].ends_with(is_in_name) || after.starts_with(is_in_name) {
            continue;
        }
        result.push_str(&text[copied_to..start]);
        result.push_str(&to);
        copied_to = end;
    }
    result + &text[copied_to..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_move() {
        let text = "/app/a.rs, /app. Not /app-2, /app.old or /my/app";
        let moved = repoint(text, "/app".as_ref(), "/copy".as_ref());
        assert_eq!(moved, "/copy/a.rs, /copy. Not /app-2, /app.old or /my/app");
    }
}
