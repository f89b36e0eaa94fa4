//! `cargo xtask`: everything that is done to the repository rather than by a plugin.

#![allow(clippy::print_stdout)]

mod bench;
mod catalogue;
mod checks;
mod demo;
mod generate;
mod install;
mod judge;
#[cfg(test)]
mod layout;
mod picture;
mod release;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::checks::{Archives, Formatting};

/// Keel's build tasks
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the plugins, install them into your Claude Code, and put their commands on your PATH
    Install(install::Arguments),
    /// Open the real Claude Code with the plugins, in a scratch home and with no account
    Demo,
    /// Play some of the demo, and save the screen as the README's picture
    Picture,
    /// Fetch what the tests need, and run them
    Test {
        /// Run only the tests whose names contain this
        filter: Option<String>,
        /// Have the download tests serve the archives of a real `dist build`
        #[arg(long)]
        dist: bool,
    },
    /// Check formatting, lints and types
    Lint {
        /// Reformat instead of complaining
        #[arg(long)]
        fix: bool,
    },
    /// Fuzz the parsers. A finding is saved in crates/dev/fuzz/cases, where it is a test
    Fuzz {
        #[arg(long, default_value_t = 300)]
        seconds: u32,
    },
    /// Set the version of every crate, manifest and launcher
    Version { version: String },
    /// Pin a release's archives in every plugin's release.lock
    Pin {
        /// The folder that holds the published archives
        archives: PathBuf,
        /// Where the launchers will find them
        url: String,
    },
    /// Time the plugins against an empty program behind the same launcher
    Bench(bench::Arguments),
    /// Measure memory's judge with your own account. It makes about 140 calls to Haiku
    Judge,
    /// Rewrite the files that are derived from Rust types and from templates/
    Generate,
    /// Rebuild the binaries that the plugins in this checkout run
    Build {
        /// [default: all]
        plugins: Vec<String>,
    },
}

fn main() -> ExitCode {
    if let Err(error) = run(Task::parse()) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Install(arguments) => install::run(&arguments),
        Task::Demo => demo::run(),
        Task::Picture => picture::run(),
        Task::Test { filter, dist: false } => checks::test(filter.as_deref(), Archives::Packed),
        Task::Test { filter, dist: true } => checks::test(filter.as_deref(), Archives::Dist),
        Task::Lint { fix: false } => checks::lint(Formatting::Check),
        Task::Lint { fix: true } => checks::lint(Formatting::Fix),
        Task::Fuzz { seconds } => checks::fuzz(seconds),
        Task::Version { version } => release::set_version(&version),
        Task::Pin { archives, url } => release::pin(&archives, &url),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Judge => judge::run(),
        Task::Generate => generate::run(),
        Task::Build { plugins } => install::build(&catalogue::select(&plugins)?),
    }
}
