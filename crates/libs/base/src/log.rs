//! A state file that keeps only its latest entries.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::state::StateFile;

/// One entry of a [`Log`]. Its constants describe the log's file.
pub trait LogEntry: Serialize + DeserializeOwned {
    /// The version of the file's format.
    const VERSION: u32;
    /// How many entries are kept.
    const MAX_ENTRIES: usize;
    /// The order of the entries in the file.
    const ORDER: Order;
}

/// Which end of a log is the latest.
pub enum Order {
    /// A new entry goes to the front.
    NewestFirst,
    /// A new entry goes to the back.
    OldestFirst,
}

/// A list that drops its oldest entry when it is full.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Log<T> {
    /// These are in the order that [`LogEntry::ORDER`] gives.
    pub entries: Vec<T>,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { entries: Vec::new() }
    }
}

impl<T: LogEntry> StateFile for Log<T> {
    const VERSION: u32 = T::VERSION;
}

impl<T: LogEntry> Log<T> {
    /// Adds the latest entry.
    pub fn add(&mut self, entry: T) {
        match T::ORDER {
            Order::NewestFirst => {
                self.entries.insert(0, entry);
                self.entries.truncate(T::MAX_ENTRIES);
            }
            Order::OldestFirst => {
                self.entries.push(entry);
                let excess = self.entries.len().saturating_sub(T::MAX_ENTRIES);
                self.entries.drain(..excess);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Number<const IS_NEWEST_FIRST: bool>(u32);

    impl<const IS_NEWEST_FIRST: bool> LogEntry for Number<IS_NEWEST_FIRST> {
        const VERSION: u32 = 1;
        const MAX_ENTRIES: usize = 2;
        const ORDER: Order = if IS_NEWEST_FIRST { Order::NewestFirst } else { Order::OldestFirst };
    }

    fn stored_after_three<const IS_NEWEST_FIRST: bool>() -> String {
        let mut log = Log::default();
        for number in 1..=3 {
            log.add(Number::<IS_NEWEST_FIRST>(number));
        }
        serde_json::to_string(&log).unwrap()
    }

    #[test]
    fn a_log_is_stored_as_a_plain_list_of_its_latest_entries() {
        assert_eq!(stored_after_three::<true>(), "[3,2]");
        assert_eq!(stored_after_three::<false>(), "[2,3]");
    }
}
