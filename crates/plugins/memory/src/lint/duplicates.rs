//! Notes whose descriptions say nearly the same.

use foldhash::HashMap;

use super::{Finding, Kind};
use crate::search::{Analyser, Languages};
use crate::store::Store;

const MIN_SHARED_TERMS: usize = 4;
const MIN_SIMILARITY: f32 = 0.45;
/// How many earlier notes are compared for each term. Without a limit, a store of similar notes
/// would take quadratic time.
const MAX_CANDIDATES: usize = 24;

/// Returns a description's distinct terms, in order of hash.
pub fn terms_of(analyser: &mut Analyser, description: &str) -> Vec<u64> {
    let mut terms = Vec::new();
    analyser.terms(description, &mut |term, _| terms.push(term.hash));
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// Returns the share of their terms that two descriptions have in common, or `None` if it is too
/// small to make them near-duplicates. Both lists must come from [`terms_of`].
pub fn similarity(one: &[u64], other: &[u64]) -> Option<f32> {
    let shared = one.iter().filter(|term| other.binary_search(term).is_ok()).count();
    if shared < MIN_SHARED_TERMS {
        return None;
    }
    let similarity = shared as f32 / (one.len() + other.len() - shared) as f32;
    if similarity >= MIN_SIMILARITY { Some(similarity) } else { None }
}

/// Reports each note that nearly duplicates an earlier one.
pub fn lint(store: &Store) -> Vec<Finding> {
    let languages = Languages::of(store.notes.iter().map(|note| note.text.as_str()));
    let mut analyser = Analyser::new(languages, "");
    let terms: Vec<_> =
        store.notes.iter().map(|note| terms_of(&mut analyser, note.description())).collect();
    let mut holders = HashMap::<u64, usize>::default();
    for &term in terms.iter().flatten() {
        *holders.entry(term).or_default() += 1;
    }

    let mut findings = Vec::new();
    let mut earlier_notes = HashMap::<u64, Vec<usize>>::default();
    for (position, own) in terms.iter().enumerate() {
        let rarest = rarest_terms(own, &holders);
        let closest = candidates(&rarest, &earlier_notes)
            .into_iter()
            .filter_map(|other| Some((other, similarity(own, &terms[other])?)))
            .max_by(|(_, one), (_, other)| one.total_cmp(other));
        if let Some((other, similarity)) = closest {
            let message = format!(
                "its description shares {:.0}% of its words with that of {}",
                100.0 * similarity,
                store.notes[other].id
            );
            findings.push(Finding::new(Kind::NearDuplicate, &store.notes[position].path, &message));
        }
        for term in rarest {
            earlier_notes.entry(term).or_default().push(position);
        }
    }
    findings
}

/// Returns just so many of the rarest terms that a similar description must share one of them.
/// `holders` says how many notes have each term.
fn rarest_terms(terms: &[u64], holders: &HashMap<u64, usize>) -> Vec<u64> {
    let min_shared = (terms.len() as f32 * MIN_SIMILARITY).ceil() as usize;
    let mut rarest = terms.to_vec();
    rarest.sort_by_key(|term| holders[term]);
    rarest.truncate(terms.len() + 1 - min_shared);
    rarest
}

/// Returns the positions of the latest notes that are listed under any of these terms.
fn candidates(terms: &[u64], earlier_notes: &HashMap<u64, Vec<usize>>) -> Vec<usize> {
    let mut candidates = Vec::new();
    for term in terms {
        if let Some(notes) = earlier_notes.get(term) {
            candidates.extend(notes.iter().rev().take(MAX_CANDIDATES));
        }
    }
    candidates.sort_unstable();
    candidates.dedup();
    candidates
}
