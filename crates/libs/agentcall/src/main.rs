use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

fn main() -> ExitCode {
    // `doctor` recognises Keel's programs by the name in their help.
    let matches = agentcall::Arguments::command().after_long_help("Part of Keel.").get_matches();
    match agentcall::Arguments::from_arg_matches(&matches) {
        Ok(arguments) => agentcall::run(&arguments),
        Err(error) => error.exit(),
    }
}
