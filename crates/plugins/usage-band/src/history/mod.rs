//! Usage history: a ledger of requests, and the reports that are made from it.

mod indexer;
mod job;
mod ledger;
pub mod logins;
mod prices;
mod progress;
pub mod report;
pub mod session;
mod shares;
pub mod store;
mod sums;
mod table;
mod titles;
pub mod why;

pub use prices::Prices;
