//! The list of protected repositories, and what each of its entries takes in.

#![warn(missing_docs)]

mod entry;
mod list;
mod list_file;
mod lookup;

pub use entry::Entry;
pub use list::List;
pub use list_file::{add, remove};
pub use lookup::{Lookup, Protection};
