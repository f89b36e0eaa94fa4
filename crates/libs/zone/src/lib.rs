//! How far a session's context is past smartzone's threshold.
//!
//! smartzone records the scale that it uses in each session, and usage-band reads that record. So
//! the two agree wherever the options came from, and a session without smartzone has no scale.

#![warn(missing_docs)]

mod level;
mod record;

pub use level::{Level, Scale};
pub use record::{Checkpoint, Record, RecordFile};
