//! `/subagent-caps`. Only a slash command can lift the caps, since the model can run a subcommand.

use anyhow::Result;

use super::ledger::{Ledger, Lift, Status};
use super::usage::Scope;
use crate::Context;
use crate::options::minutes;

const DEFAULT_LIFT_MINUTES: u32 = 30;
const MAX_LIFT_MINUTES: u32 = 1_440;

#[derive(Debug, PartialEq, Eq)]
enum Request {
    Status,
    Lift { minutes: u32 },
    Restore,
}

impl Request {
    fn parse(arguments: &str) -> Option<Self> {
        let arguments = arguments.to_lowercase();
        let words: Vec<_> = arguments.split_whitespace().collect();
        match words[..] {
            [] | ["status"] => Some(Self::Status),
            ["restore"] => Some(Self::Restore),
            ["lift"] => Some(Self::Lift { minutes: DEFAULT_LIFT_MINUTES }),
            ["lift", length] => Some(Self::Lift { minutes: parse_minutes(length)? }),
            _ => None,
        }
    }
}

fn parse_minutes(length: &str) -> Option<u32> {
    let number = length.trim_end_matches("min").trim_end_matches('m');
    number.parse().ok().filter(|minutes| (1..=MAX_LIFT_MINUTES).contains(minutes))
}

/// Carries out the command, and returns the text to show.
pub fn on_command(context: &Context, session: &str, arguments: &str) -> Result<String> {
    let Some(request) = Request::parse(arguments) else {
        return Ok(format!(
            "Give nothing, lift, lift MINUTES (1 to {MAX_LIFT_MINUTES}) or restore."
        ));
    };
    if request == Request::Status {
        return Ok(Status::read(context, session).to_string());
    }
    let now = context.machine.now;
    let scope = Scope::read(context, session);
    let mut ledger = Ledger::open(context);
    ledger.end_lifts(scope, session);
    if let Request::Lift { minutes: length } = request {
        ledger.lifts.push(Lift { until: now + minutes(length), session: session.to_owned() });
    }
    let status = ledger.status(&context.options, scope, now, session);
    ledger.save()?;
    Ok(status.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_understood_in_any_case_and_spacing() {
        let cases = [
            ("", Request::Status),
            (" status ", Request::Status),
            ("Restore", Request::Restore),
            ("lift", Request::Lift { minutes: 30 }),
            ("lift 1", Request::Lift { minutes: 1 }),
            ("LIFT   45M", Request::Lift { minutes: 45 }),
            ("lift 1440min", Request::Lift { minutes: 1_440 }),
        ];
        for (arguments, request) in cases {
            assert_eq!(Request::parse(arguments), Some(request), "{arguments:?}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        let wrong_lengths = ["lift 0", "lift 1441", "lift -5", "lift 1.5", "lift 2h", "lift min"];
        let wrong_words = ["raise", "lift 5 min", "restore 5", "status now"];
        for arguments in wrong_lengths.into_iter().chain(wrong_words) {
            assert_eq!(Request::parse(arguments), None, "{arguments:?}");
        }
    }
}
