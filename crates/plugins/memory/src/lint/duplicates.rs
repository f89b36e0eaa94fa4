//! Notes whose descriptions say nearly the same.

use foldhash::HashMap;

use super::{Finding, Kind};
use crate::search::{Analyser, Languages};
use crate::store::Store;

const LEAST_SHARED: usize = 4;
const LEAST_SIMILARITY: f32 = 0.45;
/// How many earlier notes are compared for each word, which keeps a uniform store from being quadratic.
const MAX_CANDIDATES: usize = 24;

/// A description's distinct terms, in order of hash.
pub fn terms_of(analyser: &mut Analyser, description: &str) -> Vec<u64> {
    let mut terms = Vec::new();
    analyser.terms(description, &mut |term, _| terms.push(term.hash));
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// The share of their words that two descriptions have in common, if that makes them near-duplicates.
pub fn similarity(one: &[u64], other: &[u64]) -> Option<f32> {
    let shared = one.iter().filter(|term| other.binary_search(term).is_ok()).count();
    let similarity = shared as f32 / (one.len() + other.len() - shared) as f32;
    (shared >= LEAST_SHARED && similarity >= LEAST_SIMILARITY).then_some(similarity)
}

pub fn lint(store: &Store) -> Vec<Finding> {
    let mut analyser =
        Analyser::new(Languages::of(store.notes.iter().map(|note| note.text.as_str())), "");
    let terms: Vec<_> =
        store.notes.iter().map(|note| terms_of(&mut analyser, note.description())).collect();
    let mut holders = HashMap::<u64, usize>::default();
    terms.iter().flatten().for_each(|term| *holders.entry(*term).or_default() += 1);

    let (mut earlier, mut findings) = (HashMap::<u64, Vec<usize>>::default(), Vec::new());
    for (position, own) in terms.iter().enumerate() {
        // Two similar sets must share one of their rarest words, so only those are looked up.
        let mut rarest = own.clone();
        rarest.sort_by_key(|term| holders[term]);
        rarest.truncate(own.len() + 1 - (own.len() as f32 * LEAST_SIMILARITY).ceil() as usize);
        let mut candidates: Vec<_> = rarest
            .iter()
            .filter_map(|term| earlier.get(term))
            .flat_map(|notes| notes.iter().rev().take(MAX_CANDIDATES))
            .copied()
            .collect();
        candidates.sort_unstable();
        candidates.dedup();
        let similar = candidates
            .into_iter()
            .filter_map(|other| Some((other, similarity(own, &terms[other])?)));
        if let Some((other, similarity)) =
            similar.max_by(|(_, one), (_, other)| one.total_cmp(other))
        {
            let message = format!(
                "its description shares {:.0}% of its words with that of {}",
                100.0 * similarity,
                store.notes[other].id
            );
            findings.push(Finding::new(
                Kind::NearDuplicate,
                &store.notes[position].path,
                None,
                message,
            ));
        }
        rarest.iter().for_each(|term| earlier.entry(*term).or_default().push(position));
    }
    findings
}
