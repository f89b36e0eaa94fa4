//! The protected-repository list, and which repository a directory or a remote is.

mod address;
mod clones;
mod config;
mod list;
mod list_file;
mod lookup;

pub use address::{Address, Coverage, Target};
pub use clones::{Checkout, Clones};
pub use config::{Config, Edit};
pub use list::{Entry, List};
pub use list_file::{add, remove};
pub use lookup::{Lookup, Protection};
