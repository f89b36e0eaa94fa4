//! Where text comes from, and whether that keeps it on this machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::Machine;
use base::repository::Repository;
use protected::List;

/// Returns a folder for each repository that `files` are really in, and those outside any.
pub fn of_files<'a>(files: impl IntoIterator<Item = &'a Path>) -> Vec<PathBuf> {
    let mut folders = BTreeSet::new();
    for file in files {
        if let Ok(mut file) = base::path::real_path(file)
            && file.is_file()
            && file.pop()
        {
            folders.insert(file);
        }
    }
    let top_of = |folder: PathBuf| Repository::find(&folder).map_or(folder, |found| found.top);
    let tops: BTreeSet<_> = folders.into_iter().map(top_of).collect();
    tops.into_iter().collect()
}

/// Returns why work from `origins` must stay local, or `None` if it need not.
pub fn protection(machine: &Machine, origins: &[PathBuf]) -> Option<String> {
    let list = List::of_repo_guard(machine);
    for origin in origins {
        match list.entry_for(origin, machine) {
            Ok(None) => {}
            Ok(Some(entry)) => return Some(format!("{} is protected", entry.name())),
            // A folder that cannot be checked may be protected.
            Err(error) => return Some(format!("{error:#}")),
        }
    }
    None
}
