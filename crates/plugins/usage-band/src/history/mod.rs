//! Usage history: a ledger of requests, and the reports that are made from it.

mod indexer;
mod job;
mod ledger;
mod prices;
mod progress;
pub mod report;
pub mod store;
mod sums;
mod table;
pub mod why;

pub use prices::Prices;
