//! Listing the Markdown files of a store.

use std::fs::{self, Metadata};
use std::path::Path;

use base::path::{real_path, resolve};

const MAX_LEVELS: usize = 8;
const MAX_ENTRIES: usize = 100_000;

/// Calls `visit` with the id and the metadata of each Markdown file, in no fixed order. Hidden
/// files and folders are skipped, and symbolic links are followed.
pub fn walk(dir: &Path, visit: &mut dyn FnMut(String, &Metadata)) {
    let mut waiting = vec![String::new()];
    let mut entries_left = MAX_ENTRIES;
    while let Some(folder) = waiting.pop() {
        let Ok(entries) = fs::read_dir(dir.join(&folder)) else { continue };
        for entry in entries.flatten().take(entries_left) {
            entries_left -= 1;
            let Ok(name) = entry.file_name().into_string() else { continue };
            if name.starts_with('.') {
                continue;
            }
            let Ok(mut metadata) = entry.metadata() else { continue };
            let is_link = metadata.is_symlink();
            if is_link && let Ok(target) = fs::metadata(entry.path()) {
                metadata = target;
            }
            let mut id = name;
            id.insert_str(0, &folder);

            if metadata.is_dir() {
                let is_too_deep = folder.matches('/').count() >= MAX_LEVELS;
                if is_too_deep || (is_link && leads_back(&entry.path(), &dir.join(&folder))) {
                    continue;
                }
                waiting.push(format!("{id}/"));
            } else if is_markdown(&id) {
                visit(id, &metadata);
            }
        }
    }
}

/// Returns whether a link in `folder` leads back up the tree, which would list every note again.
fn leads_back(link: &Path, folder: &Path) -> bool {
    real_path(link).is_ok_and(|target| resolve(folder).starts_with(target))
}

fn is_markdown(name: &str) -> bool {
    name.as_bytes().last_chunk::<3>().is_some_and(|ending| ending.eq_ignore_ascii_case(b".md"))
}
