//! The cached index. A search reads only the few parts of it that it needs.
//!
//! ```text
//! header    version, fingerprint, languages, notes, buckets     five u64
//! offsets   of each bucket, each summary, the binds, the end    u32 each
//! buckets   for each term: hash u64, count u32, postings        note u32, two f32
//! summaries JSON, one for each note
//! binds     JSON, the notes that have any
//! ```

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow, ensure};
use base::state::{StateDir, file_name_for};
use serde::de::DeserializeOwned;

use super::build::{Built, build};
use super::entry::{Posting, Summary};
use super::words::Languages;
use crate::Context;
use crate::binds::Bind;
use crate::store::Places;

const VERSION: u64 = 1;
const HEADER_BYTES: u64 = 5 * 8;
const TERMS_PER_BUCKET: usize = 8;

trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

pub struct Index {
    source: Box<dyn Source>,
    length: u64,
    fingerprint: u64,
    pub languages: Languages,
    pub notes: u64,
    buckets: u64,
}

fn cache_of(context: &Context, places: &Places) -> (StateDir, String) {
    let key = format!(
        "{:?} {:?} {} {}",
        places.local,
        places.team,
        context.options.keep_short,
        host::VERSION
    );
    (context.state.child("indexes"), file_name_for(&key))
}

impl Index {
    /// Runs `work` on an index of the notes as they are now. Nothing if there are no notes.
    pub fn with_current<T>(
        context: &Context,
        places: &Places,
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(fingerprint) = places.fingerprint() else { return Ok(None) };
        let cached = Self::cached(context, places).filter(|index| index.fingerprint == fingerprint);
        match cached.map(|mut index| work(&mut index)) {
            Some(Ok(result)) => Ok(Some(result)),
            // A damaged cache is as good as none.
            _ => work(&mut Self::rebuild(context, places, fingerprint)?).map(Some),
        }
    }

    /// The same on the index as it was last built, which spares looking at every note.
    pub fn with_latest<T>(
        context: &Context,
        places: &Places,
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        match Self::cached(context, places).map(|mut index| work(&mut index)) {
            Some(Ok(result)) => Ok(Some(result)),
            _ => Self::with_current(context, places, work),
        }
    }

    fn cached(context: &Context, places: &Places) -> Option<Self> {
        let (folder, name) = cache_of(context, places);
        Self::open(Box::new(File::open(folder.path().join(name)).ok()?)).ok()
    }

    fn rebuild(context: &Context, places: &Places, fingerprint: u64) -> Result<Self> {
        let stores = places.read();
        for (store, (id, cause)) in stores
            .iter()
            .flat_map(|store| store.unreadable.iter().map(move |file| (store, file)))
            .take(3)
        {
            context.tolerate::<()>(Err(anyhow!(
                "cannot read {}: {cause}",
                store.dir.join(id).display()
            )));
        }
        let bytes = encode(build(&stores, &context.options.keep_short), fingerprint)?;
        let (folder, name) = cache_of(context, places);
        folder.sweep(context.machine.now);
        context.tolerate(folder.write(&name, &bytes));
        Self::open(Box::new(Cursor::new(bytes)))
    }

    fn open(mut source: Box<dyn Source>) -> Result<Self> {
        let mut header = [[0; 8]; 5];
        source.read_exact(header.as_flattened_mut())?;
        let [version, fingerprint, languages, notes, buckets] = header.map(u64::from_le_bytes);
        let length = source.seek(SeekFrom::End(0))?;
        ensure!(
            version == VERSION && (1..length).contains(&buckets) && notes < length,
            "the index is damaged"
        );
        let mut index = Self {
            source,
            length,
            fingerprint,
            languages: Languages(languages as u32),
            notes,
            buckets,
        };
        // The last offset is the file's length, so a file that was cut short is noticed.
        ensure!(index.span(buckets + notes)?.end == length, "the index is incomplete");
        Ok(index)
    }

    fn span(&mut self, section: u64) -> Result<std::ops::Range<u64>> {
        let mut offsets = [[0; 4]; 2];
        self.source.seek(SeekFrom::Start(HEADER_BYTES + 4 * section))?;
        self.source.read_exact(offsets.as_flattened_mut())?;
        let [start, end] = offsets.map(u32::from_le_bytes).map(u64::from);
        ensure!(HEADER_BYTES < start && start <= end && end <= self.length, "the index is damaged");
        Ok(start..end)
    }

    fn section(&mut self, section: u64) -> Result<Vec<u8>> {
        let span = self.span(section)?;
        let mut bytes = vec![0; (span.end - span.start) as usize];
        self.source.seek(SeekFrom::Start(span.start))?;
        self.source.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn json<T: DeserializeOwned>(&mut self, section: u64) -> Result<T> {
        Ok(serde_json::from_slice(&self.section(section)?)?)
    }

    pub fn postings(&mut self, term: u64) -> Result<Vec<Posting>> {
        let bucket = self.section(term % self.buckets)?;
        let mut words = bucket.as_chunks::<4>().0;
        while let [low, high, count, rest @ ..] = words {
            let (postings, after) = rest
                .split_at_checked(3 * u32::from_le_bytes(*count) as usize)
                .context("the index is damaged")?;
            if [*low, *high].as_flattened() == term.to_le_bytes() {
                let posting = |[note, plain, cued]: &[[u8; 4]; 3]| Posting {
                    note: u32::from_le_bytes(*note),
                    strength: f32::from_le_bytes(*plain),
                    strength_with_cues: f32::from_le_bytes(*cued),
                };
                return Ok(postings.as_chunks::<3>().0.iter().map(posting).collect());
            }
            words = after;
        }
        Ok(Vec::new())
    }

    pub fn summary(&mut self, note: u32) -> Result<Summary> {
        self.json(self.buckets + u64::from(note))
    }

    /// The notes and indexes that bind any file.
    pub fn binding(&mut self) -> Result<Vec<(PathBuf, Vec<Bind>)>> {
        self.json(self.buckets + self.notes)
    }
}

fn encode(built: Built, fingerprint: u64) -> Result<Vec<u8>> {
    let buckets = built.postings.len() / TERMS_PER_BUCKET + 1;
    let mut sections = vec![Vec::new(); buckets];
    for (term, postings) in built.postings {
        let bucket = &mut sections[(term % buckets as u64) as usize];
        bucket.extend(term.to_le_bytes().into_iter().chain((postings.len() as u32).to_le_bytes()));
        for Posting { note, strength, strength_with_cues } in postings {
            bucket.extend_from_slice(
                [note.to_le_bytes(), strength.to_le_bytes(), strength_with_cues.to_le_bytes()]
                    .as_flattened(),
            );
        }
    }
    for summary in &built.summaries {
        sections.push(serde_json::to_vec(summary)?);
    }
    sections.push(serde_json::to_vec(&built.binding)?);

    let header = [
        VERSION,
        fingerprint,
        built.languages.0.into(),
        built.summaries.len() as u64,
        buckets as u64,
    ];
    let mut bytes = header.map(u64::to_le_bytes).concat();
    let mut offset = bytes.len() + 4 * (sections.len() + 1);
    for length in sections.iter().map(Vec::len).chain([0]) {
        bytes.extend(
            u32::try_from(offset).context("the notes are too large to index")?.to_le_bytes(),
        );
        offset += length;
    }
    sections.iter().for_each(|section| bytes.extend_from_slice(section));
    Ok(bytes)
}
