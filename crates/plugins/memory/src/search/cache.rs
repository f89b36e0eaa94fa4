//! Keeps the index on disk, and in step with the notes.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use base::process;
use base::state::{StateDir, file_name_for};
use foldhash::HashSet;

use super::build::build;
use super::index::{Index, Patch};
use super::languages::Languages;
use super::segment::{Segment, encode};
use super::survey::{Baseline, Candidate, Survey};
use crate::Context;
use crate::cues::WrittenCues;
use crate::store::{Listing, Places, fingerprint_of};

const TIME_TO_INDEX: Duration = Duration::from_secs(20);
/// How many unreadable notes one build records as faults.
const MAX_RECORDED_UNREADABLE: usize = 3;
/// Each update reads all notes that changed since the full build. Past this many, a new full build
/// is made in the background.
const MAX_CHANGED_NOTES: u32 = 20;
/// When more than one note in this many has changed, the store's languages may have too.
const NOTES_PER_CHANGE: usize = 10;

/// The notes as they are now.
struct Notes {
    listings: Vec<Listing>,
    /// It stands for the notes and for their written cues.
    fingerprint: u64,
}

struct Cache<'a> {
    context: &'a Context,
    places: &'a Places,
    folder: StateDir,
    name: String,
}

impl Index {
    /// Runs `work` on an index of the notes as they are now. Returns `None` if there are no notes.
    ///
    /// Damage to the cache may show only when `work` fails, so `work` then runs again on a new
    /// index.
    pub fn with_current<T>(
        context: &Context,
        places: &Places,
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let cache = Cache::new(context, places);
        let Some(notes) = cache.list_notes() else { return Ok(None) };
        if let Ok(mut index) = cache.open_updated(&notes)
            && let Ok(result) = work(&mut index)
        {
            if index.changed_notes() > MAX_CHANGED_NOTES {
                Self::refresh_in_background(context, places)?;
            }
            return Ok(Some(result));
        }
        Ok(Some(work(&mut cache.build_all(&notes)?)?))
    }

    /// Runs `work` on the index as it was last saved, which spares looking at every note. Without
    /// a usable cache, this is [`Self::with_current`].
    pub fn with_latest<T>(
        context: &Context,
        places: &Places,
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if let Ok(mut index) = Cache::new(context, places).open()
            && let Ok(result) = work(&mut index)
        {
            return Ok(Some(result));
        }
        Self::with_current(context, places, work)
    }

    /// Brings the cached index up to date.
    pub fn refresh(context: &Context, places: &Places) -> Result<()> {
        let cache = Cache::new(context, places);
        // Otherwise an index of older notes could be finished last, and replace a newer one.
        let lock = format!("{}.lock", cache.name);
        let _turn = context.tolerate(cache.folder.lock_within(&lock, TIME_TO_INDEX));
        let Some(notes) = cache.list_notes() else { return Ok(()) };
        let updated = cache.open_updated(&notes);
        if !updated.is_ok_and(|index| index.changed_notes() <= MAX_CHANGED_NOTES) {
            cache.build_all(&notes)?;
        }
        Ok(())
    }

    /// Starts a [`Self::refresh`] that nothing waits for.
    pub fn refresh_in_background(context: &Context, places: &Places) -> Result<()> {
        let places = serde_json::to_string(places)?;
        let started =
            process::continue_in_background(&["reindex", &places, &context.options.keep_short]);
        context.tolerate(started.context("cannot start indexing"));
        Ok(())
    }
}

impl<'a> Cache<'a> {
    fn new(context: &'a Context, places: &'a Places) -> Self {
        let Places { local, team, .. } = places;
        let keep_short = &context.options.keep_short;
        let name = file_name_for(&format!("{local:?} {team:?} {keep_short} {}", host::VERSION));
        Self { context, places, folder: context.state.child("indexes"), name }
    }

    fn name_of_changes(&self) -> String {
        format!("{}.changed", self.name)
    }

    fn list_notes(&self) -> Option<Notes> {
        let listings = self.places.list();
        let cues = WrittenCues::fingerprint(self.context, self.places);
        Some(Notes { fingerprint: fingerprint_of(&listings)? ^ cues, listings })
    }

    fn open(&self) -> Result<Index> {
        let full = Segment::from_file(&self.folder.path().join(&self.name))?;
        let mut changed = None;
        if let Ok(mut segment) =
            Segment::from_file(&self.folder.path().join(self.name_of_changes()))
            && let Ok(patch) = segment.appendix::<Patch>()
            && patch.full_build == full.fingerprint
        {
            changed = Some((segment, patch));
        }
        Ok(Index { full, changed })
    }

    /// Fails if only a full build will do.
    fn open_updated(&self, notes: &Notes) -> Result<Index> {
        let mut index = self.open()?;
        if index.fingerprint() != notes.fingerprint {
            index.changed = Some(self.build_changes(notes, &mut index.full)?);
        }
        Ok(index)
    }

    fn build_changes(&self, notes: &Notes, full: &mut Segment) -> Result<(Segment, Patch)> {
        let Baseline { cards, identities } = full.appendix()?;
        let written = WrittenCues::read(self.context, self.places);
        let mut survey = Survey::of(&notes.listings, &written, cards);
        // What is left of these after the next step belongs to no present note.
        let mut outdated: HashSet<u64> = identities.iter().copied().collect();
        survey.candidates.retain(|candidate| !outdated.remove(&candidate.identity));
        let changes = survey.candidates.len().max(outdated.len());
        ensure!(changes * NOTES_PER_CHANGE <= identities.len(), "too many notes have changed");
        self.record_unreadable(&survey);

        let mut patch = Patch { full_build: full.fingerprint, hidden: Vec::new() };
        for (position, identity) in (0..).zip(&identities) {
            if outdated.contains(identity) {
                patch.hidden.push(position);
            }
        }
        let keep_short = &self.context.options.keep_short;
        let built = build(survey.candidates, &survey.indexes, full.languages, keep_short)?;
        let bytes = encode(built, notes.fingerprint, &patch)?;
        Ok((self.save(&self.name_of_changes(), bytes)?, patch))
    }

    fn build_all(&self, notes: &Notes) -> Result<Index> {
        let written = WrittenCues::read(self.context, self.places);
        let survey = Survey::of(&notes.listings, &written, Vec::new());
        self.record_unreadable(&survey);
        let Survey { candidates, indexes, .. } = survey;
        let languages = Languages::of(candidates.iter().filter_map(Candidate::text));
        let cards = candidates.iter().map(Candidate::card).collect();
        let built = build(candidates, &indexes, languages, &self.context.options.keep_short)?;
        let baseline = Baseline { cards, identities: built.identities.clone() };

        self.folder.sweep(self.context.machine.now);
        // A full build of the same notes has the same fingerprint, so old changes could outlive it.
        let _ = std::fs::remove_file(self.folder.path().join(self.name_of_changes()));
        let full = self.save(&self.name, encode(built, notes.fingerprint, &baseline)?)?;
        Ok(Index { full, changed: None })
    }

    /// The segment is of use even if it cannot be saved.
    fn save(&self, name: &str, bytes: Vec<u8>) -> Result<Segment> {
        self.context.tolerate(self.folder.write(name, &bytes));
        Segment::from_bytes(bytes)
    }

    fn record_unreadable(&self, survey: &Survey) {
        for file in survey.unreadable.iter().take(MAX_RECORDED_UNREADABLE) {
            self.context.tolerate::<()>(Err(file.error()));
        }
    }
}
