//! Whether git tracks a path, which it may do although a `.gitignore` names it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base::file::FileStamp;
use base::process::stdout_within;
use base::repository::{Repository, git_command};

const GIT_WAIT: Duration = Duration::from_secs(10);
const MAX_REPOSITORIES: usize = 64;

/// A process that stays open asks git again only when the index has changed.
static KNOWN: Mutex<Vec<Arc<Tracked>>> = Mutex::new(Vec::new());

struct Tracked {
    top: PathBuf,
    index: FileStamp,
    /// These are sorted, as git prints them.
    paths: Vec<Box<str>>,
}

/// Whether the file, or any file in the folder, is tracked. If git cannot say, it may be.
pub fn may_be_tracked(path: &Path) -> bool {
    let Some(repository) = path.ancestors().skip(1).find_map(Repository::at) else { return false };
    let Some(index) = FileStamp::of(&repository.git_dir.join("index")) else { return false };
    let Ok(relative) = path.strip_prefix(&repository.top) else { return true };
    let relative = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let Some(tracked) = tracked_in(&repository.top, index) else { return true };
    let first_from =
        |start: &str| tracked.paths.get(tracked.paths.partition_point(|path| **path < *start));
    let folder = format!("{relative}/");
    first_from(&relative).is_some_and(|path| **path == *relative)
        || first_from(&folder).is_some_and(|path| path.starts_with(&folder))
}

fn tracked_in(top: &Path, index: FileStamp) -> Option<Arc<Tracked>> {
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.retain(|tracked| tracked.top != top || tracked.index == index);
    if let Some(tracked) = known.iter().find(|tracked| tracked.top == top) {
        return Some(Arc::clone(tracked));
    }
    let printed = stdout_within(git_command(top).args(["ls-files", "-z"]), GIT_WAIT).ok()?;
    let paths = printed.split_terminator('\0').map(Box::from).collect();
    let tracked = Arc::new(Tracked { top: top.to_owned(), index, paths });
    known.truncate(MAX_REPOSITORIES - 1);
    known.push(Arc::clone(&tracked));
    Some(tracked)
}
