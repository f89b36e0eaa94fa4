//! Tells a file that was replaced from one that was edited.

use std::collections::HashMap;

use anyhow::Result;

use crate::state::File;
use crate::store::{SMALL_FILE_BYTES, Store};

pub fn has_shrunk(before: &File, after: &File) -> bool {
    after.stamp.size < before.stamp.size / 2
}

/// Whether most of what a file said is gone. Words are compared, and not lines, because a formatter
/// changes every line.
pub fn is_replaced(store: &Store, before: &File, after: &File) -> Result<bool> {
    let are_small = before.stamp.size.max(after.stamp.size) <= SMALL_FILE_BYTES;
    let (true, Some(old), Some(new)) = (are_small, before.hash(), after.hash()) else {
        return Ok(has_shrunk(before, after));
    };
    Ok(loses_most_words(&store.bytes(old)?, &store.bytes(new)?))
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_in_a_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    text.split(move |byte| !is_in_a_word(byte)).filter(|word| !word.is_empty())
}

fn loses_most_words(old: &[u8], new: &[u8]) -> bool {
    if new.starts_with(old) {
        return false;
    }
    let mut left: HashMap<&[u8], usize> = HashMap::new();
    for word in words(new) {
        *left.entry(word).or_default() += 1;
    }
    let mut total = 0;
    let mut lost = 0;
    for word in words(old) {
        total += word.len();
        match left.get_mut(word) {
            Some(count) if *count > 0 => *count -= 1,
            _ => lost += word.len(),
        }
    }
    2 * lost > total
}
