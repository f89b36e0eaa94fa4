//! Keel's own commands.
//!
//! Each is a script that starts a binary, and installs it if it is missing. What that script may
//! delete is its own, so the command is taken for the binary and the script is not followed.

use std::path::Path;

use base::path::resolve;

use crate::call::program_name;
use crate::{Answer, Call, Nested, is_among};

const COMMANDS: &str = "agentcall blast-radius crunch delegation memcheck memory needs-you \
    pr-tracker repo-guard rotate secret-guard shell-undo smartzone usage-band";
/// A launcher has this near its start, and someone else's script of the same name does not.
const LAUNCHER_SIGNATURE: &str = "\nkeel_root=";

mod run {
    crate::flags! {
        style: Exact;
        HELP = switch("-h --help");
    }
}

/// Returns the real path of a script that is one of our launchers. `start` is how its text begins.
pub fn launcher(call: &Call, path: &Path, start: &str) -> Option<String> {
    if !start.contains(LAUNCHER_SIGNATURE) || call.files.was_written(path) {
        return None;
    }
    let real = resolve(path);
    let is_ours = is_among(program_name(real.to_str()?), COMMANDS)
        && real.parent()?.ends_with("bin")
        && !call.files.was_written(&real);
    if is_ours { Some(real.to_str()?.to_owned()) } else { None }
}

/// What happens when `call` runs `launcher` with these arguments.
pub fn launched(call: &Call, launcher: String, arguments: &[String]) -> Answer {
    // Observers know our commands by name, which `sh` or a link of another name would hide.
    if program_name(&launcher) != call.program() {
        return Nested::words(&[&[launcher], arguments].concat()).into();
    }
    model(call).unwrap_or(Answer::Unknown)
}

/// `shell-undo run` gives its argument to bash.
pub fn model(call: &Call) -> Option<Answer> {
    let version = call.program().strip_prefix("shell-undo")?;
    // The binary's own name carries its version.
    let is_binary =
        version.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let (subcommand, arguments) = call.arguments().split_first()?;
    if !(version.is_empty() || is_binary) || subcommand != "run" {
        return None;
    }
    let flags = run::SYNTAX.parse(arguments);
    if flags.has(run::HELP) {
        return Some(Answer::Harmless);
    }
    Some(Nested::text(*flags.operands.first()?).into())
}
