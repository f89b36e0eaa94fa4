//! Programs that opened a file before it was displaced, and can still write to it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::thread;
use std::time::{Duration, Instant};

const PAUSE: Duration = Duration::from_millis(10);

/// Waits for programs to close the files whose names start with `prefix`, and returns the names
/// that are still open for writing when `patience` runs out.
pub fn wait_for_close(prefix: &str, patience: Duration) -> HashSet<OsString> {
    let deadline = Instant::now() + patience;
    loop {
        // The pause comes first, because a program inside `open` has no descriptor to see yet.
        thread::sleep(PAUSE);
        let names = open_for_writing(prefix);
        if names.is_empty() || Instant::now() >= deadline {
            return names;
        }
    }
}

/// Only the links are read, never the files behind them, so a dead mount cannot block this.
#[cfg(target_os = "linux")]
fn open_for_writing(prefix: &str) -> HashSet<OsString> {
    use std::fs;

    let mut names = HashSet::new();
    let Ok(processes) = fs::read_dir("/proc") else { return names };
    for process in processes.flatten() {
        let Ok(descriptors) = fs::read_dir(process.path().join("fd")) else { continue };
        for descriptor in descriptors.flatten() {
            let Ok(file) = fs::read_link(descriptor.path()) else { continue };
            let name = file.file_name().unwrap_or_default();
            if !name.as_encoded_bytes().starts_with(prefix.as_bytes()) {
                continue;
            }
            // The link's own permissions show how the file was opened.
            if descriptor.metadata().is_ok_and(|link| !link.permissions().readonly()) {
                names.insert(name.to_owned());
            }
        }
    }
    names
}

/// Other systems do not show who has a file open. A late write there reaches the backup, which is
/// the same file.
#[cfg(not(target_os = "linux"))]
fn open_for_writing(_prefix: &str) -> HashSet<OsString> {
    HashSet::new()
}
