use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

fn main() -> ExitCode {
    // `doctor` knows our programs by this word.
    let matches = agentcall::Arguments::command().after_long_help("Part of Keel.").get_matches();
    agentcall::run(
        &agentcall::Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()),
    )
}
