//! Text that is piped into crunch.
//!
//! crunch keeps a protected repository's files away from cloud providers, but it cannot see where
//! the text in a pipe or in its arguments came from.

use std::path::Path;

use host::options::Saved;
use shell::{Answer, Call};

use super::Judge;
use super::sources::places_read_by;
use crate::attempt::Attempt;

/// With any of these as its first word, crunch calls no provider.
const OWN_SUBCOMMANDS: [&str; 6] =
    ["completions", "doctor", "hook", "mcp", "redact", "--self-test"];

mod flags {
    shell::flags! {
        style: Exact;
        SENDS_NOTHING = switch("--local --dry-run --models -h --help -V --version");
        OTHERS = with_value(
            "--task --system --labels --schema --each --column --model --sheet --separator \
             --header-row --result-column --limit"
        );
    }
}

/// The launcher is `crunch`, and the binary's name carries its version.
pub(super) fn is_crunch(program: &str) -> bool {
    match program.strip_prefix("crunch-") {
        Some(version) => version.starts_with(|c: char| c.is_ascii_digit()),
        None => program == "crunch",
    }
}

impl Judge<'_> {
    pub(super) fn crunch(&mut self, call: &Call) -> Answer {
        let is_job =
            call.arguments().first().is_none_or(|word| !OWN_SUBCOMMANDS.contains(&word.as_str()));
        let sends_nothing = flags::SYNTAX.parse(call.arguments()).has(flags::SENDS_NOTHING);
        if !is_job || sends_nothing || call.is_remote() {
            return Answer::Harmless;
        }

        let sources = places_read_by(call);
        if !sources.is_empty() && !self.is_cloud_allowed() {
            self.add(Attempt::SendToCloud { sources, dir: call.dir().map(Path::to_owned) });
        }
        Answer::Harmless
    }

    fn is_cloud_allowed(&self) -> bool {
        let saved = Saved::from_settings(&self.context.machine, "crunch").unwrap_or_default();
        saved.get("cloud_in_protected") == Some("true")
    }
}
