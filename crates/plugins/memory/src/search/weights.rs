//! Works out how strongly a note is about a term.
//!
//! This is the half of the BM25F ranking formula that needs no query. It depends on the mean length
//! of all notes, so the index holds plain counts, and they are weighed at each search.

use super::entry::{Field, Lengths, PerField, Posting};

/// The weighted count at which a term's strength is one half. Each further use adds less.
const SATURATION: f32 = 2.0;
/// Without this floor, each word of a very short field could count without limit.
const MIN_LENGTH_FACTOR: f32 = 0.2;

/// How strongly a note is about a term, from 0 to 1.
#[derive(Clone, Copy)]
pub struct Strength {
    /// The note's position in the index.
    pub note: u32,
    /// From the note's name, description and body. A match that needs cues has a higher bar.
    pub plain: f32,
    pub with_cues: f32,
}

/// What one use of a term is worth in each field of each note.
pub struct Weights(Vec<PerField<f32>>);

impl Weights {
    /// Takes the lengths at each position of the index, of which `notes` hold a note.
    pub fn new(lengths: &[Lengths], notes: usize) -> Self {
        let mut worths = vec![PerField::default(); lengths.len()];
        for field in Field::ALL {
            let total: u64 = lengths.iter().map(|lengths| u64::from(lengths[field])).sum();
            let mean = (total as f32 / notes as f32).max(1.0);
            for (worths, lengths) in worths.iter_mut().zip(lengths) {
                worths[field] = worth(field, lengths[field] as f32, mean);
            }
        }
        Self(worths)
    }

    pub fn positions(&self) -> usize {
        self.0.len()
    }

    /// Returns `None` if a damaged index names a note that does not exist.
    pub fn strength(&self, Posting { note, uses }: Posting) -> Option<Strength> {
        let worth = self.0.get(note as usize)?;
        let weighted = |field: Field| f32::from(uses[field]) * worth[field];
        let plain = weighted(Field::Name) + weighted(Field::Description) + weighted(Field::Body);
        let with_cues = plain + weighted(Field::Cues);
        Some(Strength { note, plain: saturate(plain), with_cues: saturate(with_cues) })
    }
}

/// Returns what one use of a term is worth in a field, given the field's length in one
/// note and its mean length in all of them.
fn worth(field: Field, length: f32, mean_length: f32) -> f32 {
    let weight = match field {
        Field::Name | Field::Description | Field::Cues => 3.0,
        Field::Body => 0.5,
    };
    // At 1, a field of twice the mean length halves each word's worth. At 0, length is ignored.
    let length_penalty = match field {
        Field::Name | Field::Description => 0.4,
        Field::Body => 1.0,
        Field::Cues => 0.0,
    };
    let length_factor = 1.0 - length_penalty + length_penalty * length / mean_length;
    weight / length_factor.max(MIN_LENGTH_FACTOR)
}

/// Turns a weighted count of any size into a strength between 0 and 1.
fn saturate(weighted_count: f32) -> f32 {
    weighted_count / (SATURATION + weighted_count)
}
