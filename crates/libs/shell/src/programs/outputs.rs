//! The files that a program fills by itself, with no redirection.

use std::path::{Path, PathBuf};

use crate::Call;
use crate::flags::Syntax;

/// Past this many copied files, their whole destination counts as filled.
const MAX_COPIES: usize = 16;

mod writer {
    crate::flags! {
        style: Exact;
        OUTPUT = with_value("-o --output");
    }
}

/// The files and folders that get their text from what the program reads.
pub fn outputs(call: &Call) -> Vec<PathBuf> {
    match call.program() {
        "cp" | "install" | "ln" | "mv" | "rsync" => copies(call).unwrap_or_default(),
        "git" | "pandoc" | "sort" => {
            let flags = writer::SYNTAX.parse(call.arguments());
            flags.values(writer::OUTPUT).filter_map(|file| call.path(file)).collect()
        }
        _ => Vec::new(),
    }
}

fn copies(call: &Call) -> Option<Vec<PathBuf>> {
    let operands = Syntax::ONLY_SWITCHES.parse(call.arguments()).operands;
    let (destination, originals) = operands.split_last()?;
    let destination = call.path(destination)?;
    // With `a/` or `a/.`, the contents of a folder are copied, under names that are not given.
    let is_named = |original: &&str| crate::is_known(original) && !original.ends_with(['/', '.']);
    let keeps_names = originals.len() <= MAX_COPIES && originals.iter().all(is_named);
    if !keeps_names || !call.files.is_directory(&destination) {
        return Some(vec![destination]);
    }
    let names = originals.iter().filter_map(|original| Path::new(original).file_name());
    Some(names.map(|name| destination.join(name)).collect())
}
