//! Whether a change could be the work of a command.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::Effect;
use crate::raw_path::bytes;
use crate::state::{State, is_folder};
use crate::step::{Change, Running};

/// From the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    None,
    Possible,
    /// It is in a git directory, and the command runs git.
    Likely,
    Named,
}

/// A command's reach, in a form that is quick to ask about many changes.
pub struct Claims {
    named: BTreeMap<PathBuf, Effect>,
    roots: HashSet<PathBuf>,
    is_exact: bool,
    changes_git: bool,
}

impl Claims {
    pub fn new(Running { reach, roots, .. }: &Running) -> Self {
        let named = reach.named.iter().map(|named| (named.path.clone(), named.effect)).collect();
        let roots = roots.iter().map(|root| root.0.clone()).collect();
        Self { named, roots, is_exact: reach.is_exact, changes_git: reach.changes_git }
    }

    pub fn on(&self, change: &Change, is_in_git_dir: bool) -> Claim {
        let path = &change.subject.path;
        if !path.ancestors().any(|start| self.roots.contains(start)) {
            return Claim::None;
        }
        let effect = path.ancestors().filter_map(|start| self.named.get(start)).max();
        let is_only_searched =
            effect == Some(&Effect::Changed) && !self.is_exact && !self.named.contains_key(path);
        if effect > Some(&Effect::Mentioned) && !is_only_searched {
            return Claim::Named;
        }
        if is_in_git_dir && self.changes_git {
            return Claim::Likely;
        }
        if self.is_made_on_the_way(change) || !self.rules_out(change) {
            return Claim::Possible;
        }
        Claim::None
    }

    /// Whether it is a folder above a named path, as `mkdir -p` makes and `rmdir -p` removes.
    fn is_made_on_the_way(&self, change: &Change) -> bool {
        let path = change.subject.path.as_path();
        let mut later = self.named.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        (is_folder(change.before.as_ref()) || is_folder(change.after.as_ref()))
            && later.next().is_some_and(|(named, _)| named.starts_with(path))
    }

    fn rules_out(&self, change: &Change) -> bool {
        let path = change.subject.path.as_path();
        let states = [&change.before, &change.after];
        let mut files = states.into_iter().flatten().filter_map(State::as_file);
        // A backup's name starts with that of its file, and so comes soon after it.
        let earlier = self.named.range::<Path, _>((Bound::Unbounded, Bound::Excluded(path)));
        let is_backup = change.before.is_none()
            && earlier.rev().take(2).any(|(named, _)| bytes(path).starts_with(bytes(named)));
        // Patterns are not matched against a name that is not text.
        let is_text = path.to_str().is_some();
        self.is_exact && is_text && !is_backup && !files.any(|file| file.has_other_names)
    }
}
