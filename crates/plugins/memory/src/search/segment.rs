//! One file of the index. A search reads only the few parts of it that it needs.
//!
//! ```text
//! header    version, fingerprint, languages, notes, buckets     five u64
//! offsets   of each section below, and the end                  u32 each
//! buckets   for each term: hash u64, count u32, postings        note u32, four u8
//! summaries one for each note                                   postcard, as is the rest
//! lengths   of each note's fields
//! binds     the notes and indexes that have any
//! appendix  whatever the segment's user keeps there
//! ```

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::build::{BindingFile, Built};
use super::entry::{Lengths, PerField, Posting, Summary};
use super::languages::Languages;

const VERSION: u64 = 3;
const HEADER_FIELDS: usize = 5;
const HEADER_BYTES: usize = HEADER_FIELDS * size_of::<u64>();
const OFFSET_BYTES: usize = size_of::<u32>();
/// How many four-byte words a posting takes.
const POSTING_WORDS: usize = 2;
const TERMS_PER_BUCKET: usize = 8;

/// The sections after the summaries.
#[derive(Clone, Copy)]
enum Last {
    Lengths,
    Binds,
    Appendix,
}

/// The cached file, or the bytes of a segment that was just built.
trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

pub struct Segment {
    source: Box<dyn Source>,
    length: u64,
    /// It stands for the state of all notes, and of their cues, when this was built.
    pub fingerprint: u64,
    pub languages: Languages,
    pub notes: u32,
    buckets: u64,
}

impl Segment {
    pub fn from_file(path: &Path) -> Result<Self> {
        Self::open(Box::new(File::open(path)?))
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::open(Box::new(Cursor::new(bytes)))
    }

    fn open(mut source: Box<dyn Source>) -> Result<Self> {
        let mut header = [[0; size_of::<u64>()]; HEADER_FIELDS];
        source.read_exact(header.as_flattened_mut())?;
        let [version, fingerprint, languages, notes, buckets] = header.map(u64::from_le_bytes);
        let length = source.seek(SeekFrom::End(0))?;
        ensure!(
            version == VERSION && (1..length).contains(&buckets) && notes < length,
            "the index is damaged"
        );
        let languages = Languages(languages as u32);
        let notes = notes.try_into()?;
        let mut segment = Self { source, length, fingerprint, languages, notes, buckets };
        // The last offset is the file's length, so a file that was cut short is noticed.
        let end = segment.span(segment.number_of(Last::Appendix))?.end;
        ensure!(end == length, "the index is incomplete");
        Ok(segment)
    }

    fn number_of(&self, section: Last) -> u64 {
        self.buckets + u64::from(self.notes) + section as u64
    }

    /// Returns where a section lies in the file. The sections are numbered from the first bucket.
    fn span(&mut self, section: u64) -> Result<Range<u64>> {
        let mut offsets = [[0; OFFSET_BYTES]; 2];
        self.source.seek(SeekFrom::Start(HEADER_BYTES as u64 + OFFSET_BYTES as u64 * section))?;
        self.source.read_exact(offsets.as_flattened_mut())?;
        let [start, end] = offsets.map(|offset| u64::from(u32::from_le_bytes(offset)));
        let is_inside = (HEADER_BYTES as u64) < start && start <= end && end <= self.length;
        ensure!(is_inside, "the index is damaged");
        Ok(start..end)
    }

    fn section(&mut self, section: u64) -> Result<Vec<u8>> {
        let span = self.span(section)?;
        let mut bytes = vec![0; (span.end - span.start) as usize];
        self.source.seek(SeekFrom::Start(span.start))?;
        self.source.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn decoded<T: DeserializeOwned>(&mut self, section: u64) -> Result<T> {
        Ok(postcard::from_bytes(&self.section(section)?)?)
    }

    /// Returns the postings of a term, in order of note.
    pub fn postings(&mut self, term: u64) -> Result<Vec<Posting>> {
        let bucket = self.section(term % self.buckets)?;
        let (mut words, _) = bucket.as_chunks::<4>();
        while let [hash_low, hash_high, count, rest @ ..] = words {
            let length = POSTING_WORDS * u32::from_le_bytes(*count) as usize;
            let (postings, after) =
                rest.split_at_checked(length).context("the index is damaged")?;
            if [*hash_low, *hash_high].as_flattened() == term.to_le_bytes() {
                let (postings, _) = postings.as_chunks::<POSTING_WORDS>();
                return Ok(postings.iter().map(decode_posting).collect());
            }
            words = after;
        }
        Ok(Vec::new())
    }

    pub fn summary(&mut self, note: u32) -> Result<Summary> {
        self.decoded(self.buckets + u64::from(note))
    }

    pub fn lengths(&mut self) -> Result<Vec<Lengths>> {
        let lengths: Vec<Lengths> = self.decoded(self.number_of(Last::Lengths))?;
        ensure!(lengths.len() == self.notes as usize, "the index is damaged");
        Ok(lengths)
    }

    pub fn binding_files(&mut self) -> Result<Vec<BindingFile>> {
        self.decoded(self.number_of(Last::Binds))
    }

    pub fn appendix<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.decoded(self.number_of(Last::Appendix))
    }
}

fn decode_posting([note, uses]: &[[u8; 4]; POSTING_WORDS]) -> Posting {
    Posting { note: u32::from_le_bytes(*note), uses: PerField(*uses) }
}

pub fn encode(built: Built, fingerprint: u64, appendix: &impl Serialize) -> Result<Vec<u8>> {
    let buckets = (built.postings.len() / TERMS_PER_BUCKET + 1) as u64;
    let notes = built.summaries.len() as u64;
    let mut terms: Vec<_> = built.postings.into_iter().collect();
    terms.sort_unstable_by_key(|(term, _)| term % buckets);
    let mut terms = terms.into_iter().peekable();
    let mut after_buckets = built.summaries;
    after_buckets.push(postcard::to_stdvec(&built.lengths)?);
    after_buckets.push(postcard::to_stdvec(&built.binding_files)?);
    after_buckets.push(postcard::to_stdvec(appendix)?);

    let header = [VERSION, fingerprint, built.languages.0.into(), notes, buckets];
    let mut bytes = header.map(u64::to_le_bytes).concat();
    let offsets_end = HEADER_BYTES + OFFSET_BYTES * (buckets as usize + after_buckets.len() + 1);
    bytes.resize(offsets_end, 0);
    let mut offsets = vec![encode_offset(bytes.len())?];
    for bucket in 0..buckets {
        while let Some((term, postings)) = terms.next_if(|(term, _)| term % buckets == bucket) {
            bytes.extend(term.to_le_bytes());
            bytes.extend((postings.len() as u32).to_le_bytes());
            for Posting { note, uses } in postings {
                bytes.extend_from_slice([note.to_le_bytes(), uses.0].as_flattened());
            }
        }
        offsets.push(encode_offset(bytes.len())?);
    }
    for section in after_buckets {
        bytes.extend(section);
        offsets.push(encode_offset(bytes.len())?);
    }
    bytes[HEADER_BYTES..offsets_end].copy_from_slice(offsets.as_flattened());
    Ok(bytes)
}

fn encode_offset(offset: usize) -> Result<[u8; OFFSET_BYTES]> {
    let offset = u32::try_from(offset).context("the notes are too large to index")?;
    Ok(offset.to_le_bytes())
}
