//! Adding repositories to the list, and removing them.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use base::path::resolve;
use base::repository::Repository;
use git_model::{Address, Clones, Coverage, Target};
use protected::Entry;

use crate::{Context, load_list};

const LOCK: &str = "list.lock";

/// Protects the repository with this name, or the current clone. Returns what to tell the person.
pub fn add(context: &Context, name: Option<&str>) -> Result<String> {
    let entry = entry_for(context, name)?;
    if let Some(dir) = &entry.dir {
        let shown = dir.display();
        ensure!(dir.is_dir(), "{shown} is neither a folder nor owner/name, owner/* or a URL");
        let is_clone = Repository::at(dir).is_some();
        ensure!(
            name.is_some() || is_clone,
            "{shown} is not in a git repository; name a folder or a slug"
        );
    }
    let _lock = context.state.lock(LOCK)?;
    let list = load_list(context);
    let is_same = |known: &Entry| {
        known.name().eq_ignore_ascii_case(&entry.name())
            && (entry.dir.is_none() || has_same_dir(known, &entry))
    };
    if list.entries.iter().any(is_same) {
        return Ok(format!("Already protected: {}", describe(&entry)));
    }
    protected::add(&list.file, &entry)?;
    Ok(format!("Protected {}", describe(&entry)))
}

/// Stops protecting a repository. Returns the lines to tell the person.
pub fn remove(context: &Context, name: Option<&str>) -> Result<Vec<String>> {
    let wanted = entry_for(context, name)?;
    let _lock = context.state.lock(LOCK)?;
    let list = load_list(context);
    // Other clones of the same repository may have entries of their own, which must stay.
    let is_listed_by_dir = list.entries.iter().any(|known| has_same_dir(known, &wanted));
    let matches = if is_listed_by_dir { has_same_dir } else { has_same_slug };
    let removed = protected::remove(&list.file, &context.machine, |known| matches(known, &wanted))?;

    let entries = load_list(context).entries;
    let remaining = entries.iter().find(|known| matches(known, &wanted) || covers(known, &wanted));
    let remark = remaining.map(|entry| {
        format!("It is still covered by {}, in the list or the option protect.", entry.name())
    });
    if removed.is_empty() {
        let complaint = format!("{} is not in {}", wanted.name(), list.file.display());
        match remark {
            Some(remark) => bail!("{complaint}. {remark}"),
            None => bail!("{complaint}"),
        }
    }
    let lines = removed.iter().map(|entry| format!("Removed {}", describe(entry)));
    Ok(lines.chain(remark).collect())
}

pub fn describe(entry: &Entry) -> String {
    match (&entry.address, &entry.dir) {
        (Some(address), Some(dir)) => format!("{address} and the clone at {}", dir.display()),
        _ => entry.name(),
    }
}

/// A name that could be a slug or a plain folder is refused, as the wrong guess protects nothing.
fn entry_for(context: &Context, name: Option<&str>) -> Result<Entry> {
    let name = name.unwrap_or(".");
    let path = resolve(&std::path::absolute(context.machine.expand_home(Path::new(name)))?);
    let looks_like_slug = !name.starts_with(['.', '/', '~']) && Address::parse(name).is_some();
    if looks_like_slug && Repository::at(&path).is_none() {
        ensure!(
            !path.is_dir(),
            "{name} is both a folder and a slug: write ./{name} for the folder, or a URL for the \
             repository"
        );
        return Entry::of_text(name, &context.machine);
    }

    let mut clones = Clones::new(context.deadline);
    let clone = if path.is_dir() { clones.find(&path) } else { None };
    let Some(clone) = clone else { return Ok(Entry { address: None, dir: Some(path) }) };
    let address = match clones.origins(&clone)?.into_iter().next() {
        Some(Target::Server(address)) => Some(address.through_ssh_config(&context.machine.home)),
        _ => None,
    };
    // A worktree may be gone tomorrow, so the main clone is what is listed.
    let main_top =
        Repository::find(&path).map_or(path, |repository| repository.main_top().to_owned());
    Ok(Entry { address, dir: Some(main_top) })
}

fn has_same_dir(known: &Entry, wanted: &Entry) -> bool {
    wanted.dir.is_some() && known.dir.as_deref().map(resolve) == wanted.dir
}

fn has_same_slug(known: &Entry, wanted: &Entry) -> bool {
    let (Some(one), Some(other)) = (&known.address, &wanted.address) else { return false };
    one.path.eq_ignore_ascii_case(&other.path) && covers(known, wanted)
}

fn covers(known: &Entry, wanted: &Entry) -> bool {
    let (Some(one), Some(other)) = (&known.address, &wanted.address) else { return false };
    one.covers(other) == Coverage::Yes
}
