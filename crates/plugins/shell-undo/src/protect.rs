//! What happens before a command, after it, and while none runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use base::path::resolve;
use base::process::Deadline;
use base::text;
use jiff::Timestamp;

use crate::Context;
use crate::project::Project;
use crate::raw_path::RawPath;
use crate::reach::{Effect, Named, Reach};
use crate::scan::{Blame, Coverage, MAX_NAMED_ENTRIES, Outcome, Snapshot, Watcher};
use crate::state::Gap;
use crate::step::{Kind, Origin, Progress, Running, Step};
use crate::store::{Flag, Shelf, Store};
use crate::ui::Names;

/// This much of a command is kept, to be shown.
const COMMAND_CHARACTERS: usize = 2_000;
const MAX_GAPS: usize = 5;

/// One project, with its store locked.
pub struct Protector<'a> {
    context: &'a Context,
    pub project: Project,
    pub store: Store,
    watcher: Option<&'a mut Watcher>,
    /// How long one snapshot may spend on copying files that no command names.
    pub patience: Duration,
}

/// A command that is about to run.
pub struct Command<'a> {
    pub text: &'a str,
    pub reach: Reach,
    pub origin: Origin,
    /// The process that will report its end.
    pub follower: u32,
    pub is_in_background: bool,
}

/// What is known once the snapshot before a command has been taken.
pub struct Readiness {
    /// Why something that the command destroys could not be saved. The person should be asked.
    pub objections: Vec<String>,
    /// The same for what it may change.
    pub gaps: Vec<String>,
    pub outcome: Outcome,
}

impl<'a> Protector<'a> {
    pub fn open(
        context: &'a Context,
        project: Project,
        watcher: Option<&'a mut Watcher>,
        patience: Duration,
    ) -> Result<Self> {
        let store = Shelf::of(&context.state, &project.key).lock()?;
        Ok(Self { context, project, store, watcher, patience })
    }

    /// Takes a snapshot, which is the last for the running steps that `has_ended` picks.
    pub fn snapshot(
        &mut self,
        coverage: Coverage,
        named: &[Named],
        has_ended: impl Fn(&Step) -> bool,
    ) -> Result<Outcome> {
        self.snapshot_with(coverage, named, has_ended, |_| {})
    }

    pub fn snapshot_with(
        &mut self,
        coverage: Coverage,
        named: &[Named],
        has_ended: impl Fn(&Step) -> bool,
        prepare: impl FnOnce(&mut Blame),
    ) -> Result<Outcome> {
        let Self { context, project, store, watcher, patience } = self;
        let outcome = store.atomically(|| {
            let mut blame = Blame::new(store, project, Timestamp::now(), has_ended)?;
            prepare(&mut blame);
            let until = Deadline::after(*patience);
            Snapshot::new(context, project, store, blame, watcher.as_deref_mut(), until)
                .take(coverage, named)
        })?;
        if let Some(watcher) = watcher {
            outcome.confirm_to(watcher);
        }
        Ok(outcome)
    }

    /// Saves all that a command could change.
    pub fn prepare(&mut self, reach: &mut Reach) -> Result<Readiness> {
        let stores = resolve(self.context.state.path());
        let names = Names::new(&self.context.machine, &self.project.tree);
        let mut refusals = Vec::new();
        reach.named.retain(|Named { path, effect }| {
            let holds_the_store = stores.starts_with(path) || path.starts_with(&stores);
            if holds_the_store && *effect == Effect::Destroyed {
                refusals.push(format!("{} holds shell-undo's own saved copies", names.of(path)));
            }
            // Reading a whole home directory would take long, and only to find it too large.
            !holds_the_store || *effect != Effect::Mentioned
        });

        let named = &reach.named;
        let outcome = self.snapshot(Coverage::WhatChanged, named, |_| false)?;
        let unsaved = self.unsaved(named, &outcome)?;
        let mut readiness = Readiness { objections: refusals, gaps: Vec::new(), outcome };
        for (path, gap) in unsaved {
            let sentence = format!("{} cannot be saved, as {}", names.of(&path), gap.cause());
            readiness.objections.push(sentence);
        }
        for Named { path, effect } in named {
            if readiness.outcome.too_large.contains(path) && *effect != Effect::Mentioned {
                let limit = text::thousands(MAX_NAMED_ENTRIES as u64);
                readiness.add(*effect, format!("{} has more than {limit} files", names.of(path)));
            }
        }
        Ok(readiness)
    }

    /// Some of the files that the command destroys, and that the baseline has no copy of.
    fn unsaved(&self, named: &[Named], outcome: &Outcome) -> Result<Vec<(PathBuf, Gap)>> {
        let mut unsaved = Vec::new();
        for Named { path, .. } in named.iter().filter(|named| named.effect == Effect::Destroyed) {
            let parent = path.parent().unwrap_or(path);
            let mut listings = Vec::new();
            if parent.ancestors().any(|start| outcome.roots.contains(start)) {
                if self.store.has_gaps(parent)? {
                    listings.push((parent.to_owned(), self.store.listing(parent)?));
                }
            } else {
                listings.push((
                    parent.to_owned(),
                    self.store.root(path)?.and_then(|root| root.listing),
                ));
            }
            for folder in self.store.flagged(Flag::HasGaps, path, MAX_GAPS)? {
                let listing = self.store.listing(&folder)?;
                listings.push((folder, listing));
            }
            for (folder, listing) in listings {
                for entry in listing.into_iter().flatten() {
                    let file = folder.join(&entry.name);
                    if let Some(gap) = entry.state.as_file().and_then(|found| found.gap())
                        && file.starts_with(path)
                    {
                        unsaved.push((file, gap));
                    }
                }
            }
            if unsaved.len() >= MAX_GAPS {
                break;
            }
        }
        unsaved.truncate(MAX_GAPS);
        Ok(unsaved)
    }

    /// Records that a command runs from now on.
    pub fn begin(&self, command: Command, readiness: Readiness) -> Result<Step> {
        let Command { text, reach, origin, follower, is_in_background } = command;
        let was_understood = reach.is_exact;
        let roots = readiness.outcome.roots.into_iter().map(RawPath).collect();
        let follower = Some(follower);
        let running =
            Running { follower, is_in_background, reach, roots, edited_by_tools: Vec::new() };
        let mut step = Step {
            command: text.chars().take(COMMAND_CHARACTERS).collect(),
            origin,
            was_understood,
            progress: Progress::Running(running),
            gaps: [readiness.objections, readiness.gaps].concat(),
            ..Step::new(Kind::Command, &self.project, Timestamp::now())
        };
        self.store.add_step(&mut step)?;
        Ok(step)
    }

    /// Changes what is known of the running steps.
    pub fn amend_running(&self, amend: impl Fn(&Origin, &mut Running)) -> Result<()> {
        for mut step in self.store.running_steps()? {
            if let Progress::Running(running) = &mut step.progress {
                amend(&step.origin, running);
            }
            self.store.update_step(&step)?;
        }
        Ok(())
    }

    pub fn common_dir(&self) -> Option<&Path> {
        self.project.common_dir.as_deref()
    }
}

impl Readiness {
    fn add(&mut self, effect: Effect, sentence: String) {
        if effect == Effect::Destroyed {
            self.objections.push(sentence);
        } else {
            self.gaps.push(sentence);
        }
    }

    /// What the person is asked, if anything.
    pub fn question(&self) -> Option<String> {
        let first = self.objections.first()?;
        let more = if self.objections.len() > 1 { ", and there is more" } else { "" };
        Some(format!("This command could not be undone: {first}{more}. Run it anyway?"))
    }
}
