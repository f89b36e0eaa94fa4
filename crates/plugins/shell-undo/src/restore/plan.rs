//! What a restore would do, and what it would leave alone.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::state::{Gap, Hash, State, is_same};
use crate::step::{Change, Doubt, Subject};

#[derive(Default)]
pub struct Plan {
    pub actions: BTreeMap<Subject, Action>,
    pub kept: BTreeMap<Subject, Kept>,
    /// The contents that were put together for this plan, such as a merged index.
    pub made: HashMap<Hash, Vec<u8>>,
    /// Each of these is removed whole, or not at all.
    pub new_repositories: Vec<NewRepository>,
}

#[derive(Debug, Clone)]
pub struct NewRepository {
    pub git_dir: PathBuf,
    /// Its working tree, if that is new too.
    pub tree: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Action {
    /// What is there now.
    pub from: Option<State>,
    pub to: Option<State>,
}

/// Something that stays as it is.
#[derive(Debug, Clone)]
pub struct Kept {
    pub reason: Reason,
    /// What it would have become.
    pub wanted: Option<State>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    ChangedSince,
    Doubtful(Doubt),
    /// There is no copy of what it was.
    NeverSaved(Gap),
    /// No copy could be made of what it is now.
    CannotBeSaved(Gap),
    MayBeTheOnlyCopy,
    /// A database and its journal only make sense together.
    DatabaseInUse,
    OtherCheckout,
    NotEmpty,
    Blocked,
    Failed(String),
}

impl Reason {
    pub fn describe(&self) -> String {
        match self {
            Self::ChangedSince => "it has changed since".to_owned(),
            Self::Doubtful(doubt) => doubt.reason().to_owned(),
            Self::NeverSaved(gap) => format!("there is no copy, as {}", gap.cause()),
            Self::CannotBeSaved(gap) => format!("it cannot be saved first, as {}", gap.cause()),
            Self::MayBeTheOnlyCopy => "it may be all that is left of something unsaved".to_owned(),
            Self::DatabaseInUse => "the database or its journal has changed since".to_owned(),
            Self::OtherCheckout => "another branch or commit is checked out now".to_owned(),
            Self::NotEmpty => "other files are in it".to_owned(),
            Self::Blocked => "a file or a link is where its folder should be".to_owned(),
            Self::Failed(cause) => cause.clone(),
        }
    }

    /// Whether the person can overrule it.
    pub fn yields_to_force(&self) -> bool {
        matches!(
            self,
            Self::ChangedSince
                | Self::OtherCheckout
                | Self::Doubtful(_)
                | Self::MayBeTheOnlyCopy
                | Self::DatabaseInUse
        )
    }
}

impl Action {
    /// Whether only the mode differs, so that no bytes are replaced.
    pub fn is_only_mode(&self) -> bool {
        let (Some(State::File(from)), Some(State::File(to))) = (&self.from, &self.to) else {
            return false;
        };
        match (from.hash(), to.hash()) {
            (Some(one), Some(other)) => one == other,
            _ => from.stamp.ignoring_metadata() == to.stamp.ignoring_metadata(),
        }
    }
}

impl Plan {
    /// `present` is what is there before any action of this plan.
    pub fn set(&mut self, subject: Subject, present: Option<State>, to: Option<State>) {
        if is_same(present.as_ref(), to.as_ref()) {
            self.actions.remove(&subject);
        } else {
            self.actions.insert(subject, Action { from: present, to });
        }
    }

    pub fn keep(&mut self, subject: Subject, reason: Reason, wanted: Option<State>) {
        self.kept.entry(subject).or_insert(Kept { reason, wanted });
    }

    /// Takes back the action for `subject`, if it has one.
    pub fn withdraw(&mut self, subject: &Subject, reason: Reason) {
        if let Some(action) = self.actions.remove(subject) {
            self.keep(subject.clone(), reason, action.to);
        }
    }

    pub fn action_at(&self, path: &Path) -> Option<&Action> {
        self.actions.get(&Subject::at(path.to_owned()))
    }

    /// The actions, as the changes that they would make.
    pub fn changes(&self) -> impl Iterator<Item = Change> {
        self.actions.iter().map(|(subject, action)| Change {
            subject: subject.clone(),
            before: action.from.clone(),
            after: action.to.clone(),
            doubt: None,
        })
    }
}
