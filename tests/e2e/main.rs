//! The plugins as users meet them. One test program, so that it is linked only once.

#![allow(clippy::unwrap_used)]

mod blast_radius;
mod bundle;
mod crunch;
mod delegation;
mod first_hour;
mod git_spellings;
mod installing;
mod launcher;
mod memory;
mod needs_you;
mod packaging;
mod pr_tracker;
mod repo_guard;
mod rotate;
mod secret_guard;
mod shell_undo;
mod smartzone;
mod stress;
mod together;
mod tool_results;
mod upgrading;
mod usage_band;
