use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    agentcall::run(&agentcall::Arguments::parse())
}
