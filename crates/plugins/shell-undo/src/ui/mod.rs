//! What people, and the model, are shown.

pub mod diff;
pub mod outline;
pub mod pages;
pub mod sentences;

use std::path::{Path, PathBuf};

use base::path::resolve;
use base::{Machine, text};

/// Writes paths as shortly as they can still be understood.
pub struct Names {
    tree: PathBuf,
    home: PathBuf,
}

impl Names {
    pub fn new(machine: &Machine, tree: &Path) -> Self {
        Self { tree: tree.to_owned(), home: resolve(&machine.home) }
    }

    pub fn of(&self, path: &Path) -> String {
        let inside =
            path.strip_prefix(&self.tree).ok().filter(|inside| !inside.as_os_str().is_empty());
        let name = match (inside, path.strip_prefix(&self.home)) {
            (Some(inside), _) => inside.to_owned(),
            (None, Ok(in_home)) => Path::new("~").join(in_home),
            (None, Err(_)) => path.to_owned(),
        };
        text::plain(&name.to_string_lossy())
    }
}
