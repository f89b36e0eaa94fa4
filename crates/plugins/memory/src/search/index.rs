//! The index as a search sees it: the last full build, and what has changed since.
//!
//! The changed notes take the positions after those of the full build, where their old entries are
//! hidden.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::entry::{Lengths, Posting, Summary, path_term};
use super::languages::Languages;
use super::segment::Segment;
use super::weights::Weights;
use crate::binds::Bind;

/// How the segment of changed notes stands to the full build.
#[derive(Serialize, Deserialize)]
pub struct Patch {
    /// The fingerprint of the full build that this belongs to.
    pub full_build: u64,
    /// The positions of the notes that have changed or gone, in order.
    pub hidden: Vec<u32>,
}

impl Patch {
    fn hides(&self, position: u32) -> bool {
        self.hidden.binary_search(&position).is_ok()
    }
}

pub struct Index {
    pub(super) full: Segment,
    pub(super) changed: Option<(Segment, Patch)>,
}

impl Index {
    pub fn languages(&self) -> Languages {
        self.full.languages
    }

    pub(super) fn fingerprint(&self) -> u64 {
        self.changed.as_ref().map_or(self.full.fingerprint, |(segment, _)| segment.fingerprint)
    }

    pub(super) fn changed_notes(&self) -> u32 {
        self.changed.as_ref().map_or(0, |(segment, _)| segment.notes)
    }

    pub fn notes(&self) -> usize {
        let hidden = self.changed.as_ref().map_or(0, |(_, patch)| patch.hidden.len());
        ((self.full.notes + self.changed_notes()) as usize).saturating_sub(hidden)
    }

    /// Returns the postings of a term, in order of position.
    pub fn postings(&mut self, term: u64) -> Result<Vec<Posting>> {
        let mut postings = self.full.postings(term)?;
        if let Some((segment, patch)) = &mut self.changed {
            postings.retain(|posting| !patch.hides(posting.note));
            for Posting { note, uses } in segment.postings(term)? {
                postings.push(Posting { note: self.full.notes.saturating_add(note), uses });
            }
        }
        Ok(postings)
    }

    pub(super) fn weights(&mut self) -> Result<Weights> {
        let mut lengths = self.full.lengths()?;
        if let Some((segment, patch)) = &mut self.changed {
            for &position in &patch.hidden {
                if let Some(hidden) = lengths.get_mut(position as usize) {
                    *hidden = Lengths::default();
                }
            }
            lengths.extend(segment.lengths()?);
        }
        Ok(Weights::new(&lengths, self.notes()))
    }

    pub fn summary(&mut self, position: u32) -> Result<Summary> {
        match (&mut self.changed, position.checked_sub(self.full.notes)) {
            (Some((segment, _)), Some(position)) => segment.summary(position),
            _ => self.full.summary(position),
        }
    }

    /// Returns the notes at these paths, less any that is gone.
    pub fn summaries_at(&mut self, paths: &[&PathBuf]) -> Result<Vec<Summary>> {
        let mut summaries = Vec::new();
        for path in paths {
            for posting in self.postings(path_term(path))? {
                summaries.push(self.summary(posting.note)?);
            }
        }
        Ok(summaries)
    }

    /// Returns the path and the binds of each note or index that has any.
    pub fn binds_by_file(&mut self) -> Result<Vec<(PathBuf, Vec<Bind>)>> {
        let mut files = self.full.binding_files()?;
        if let Some((segment, patch)) = &mut self.changed {
            // Each segment has the binds of all indexes, so only the newer one's are kept.
            files.retain(|file| file.position.is_some_and(|position| !patch.hides(position)));
            files.extend(segment.binding_files()?);
        }
        Ok(files.into_iter().map(|file| (file.path, file.binds)).collect())
    }
}
