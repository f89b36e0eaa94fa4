//! Text that a person gives a command, in whatever encoding, and however slowly.

#![warn(missing_docs)]

mod decoder;
pub mod stdin;

pub use crate::decoder::{Decoder, NotText};
