//! Usage windows, the pace at which they fill, and the readings that sessions share.

#![warn(missing_docs)]

mod account;
mod pace;
mod report;
mod shared;
mod window;

pub use account::{Account, signed_in_account, uses_other_billing};
pub use report::{ModUsage, PromptCache, Report, StatusLineLimits, Ttl};
pub use shared::{Standing, check_sharing, share, standing};
pub use window::{ClaudeWindow, Reading, Window};
