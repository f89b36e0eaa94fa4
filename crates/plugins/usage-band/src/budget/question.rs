//! What happens to a request at a budget's line.

use base::text;
use host::options::parse_amount;
use jiff::Timestamp;

use super::{Answer, Budget, Meter, Raise, State};
use crate::options::Options;

const STOP: &str = "Stop";
const GO_ON: &str = "Go on for";
const WAIT: &str = "Wait for the reset";
/// Going on allows this many more points of a limit, or this share more of a dollar budget.
const MORE_POINTS: f64 = 5.0;
const MORE_SHARE: f64 = 0.25;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Go,
    /// The first choice is the safe one, since the person may be typing when it appears.
    Ask {
        question: String,
        choices: Vec<String>,
    },
    /// The turn ends with these words in place of the model's.
    Stop(String),
    WaitUntil(Timestamp),
}

pub fn verdict(state: &mut State, meters: &[Meter], options: &Options, now: Timestamp) -> Verdict {
    let Some(meter) = binding(meters) else {
        state.answer = None;
        return Verdict::Go;
    };
    match (&state.answer, meter.resets_at) {
        (Some(Answer::Stop), _) => Verdict::Stop(format!(
            "usage-band stopped this turn before its next request. {} The work is unfinished, and \
             nothing is lost. To go on, change the budget with /budget or the option {}.",
            cause(meter),
            meter.budget.option()
        )),
        (Some(Answer::Wait(label)), Some(reset)) if *label == meter.label => {
            Verdict::WaitUntil(reset)
        }
        _ => {
            let more = meter.budget.amount(usual_more(state, meter, options));
            let mut choices = vec![STOP.to_owned(), format!("{GO_ON} {more} more")];
            if let Some(reset) = meter.resets_at {
                choices.push(format!("{WAIT} ({})", text::duration(reset.duration_since(now))));
            }
            Verdict::Ask { question: format!("{} Go on?", cause(meter)), choices }
        }
    }
}

/// Takes the person's choice, or the amount that they typed. No answer at all means stop, and one
/// that is not understood leaves the question open.
pub fn decide(state: &mut State, meters: &[Meter], options: &Options, choice: &str) {
    let Some(meter) = binding(meters) else { return };
    let more = if choice.starts_with(GO_ON) {
        Some(usual_more(state, meter, options))
    } else {
        parse_amount(choice.trim().trim_end_matches('%'))
    };
    if let Some(more) = more {
        let raise = Raise { line: meter.used + more, until: meter.resets_at };
        state.raised.insert(meter.label.clone(), raise);
    } else if choice.starts_with(WAIT) {
        state.answer = Some(Answer::Wait(meter.label.clone()));
    } else if choice.is_empty() || choice.trim().eq_ignore_ascii_case(STOP) {
        state.answer = Some(Answer::Stop);
    }
}

/// Of the budgets that are reached, returns the one that would hold the longest.
fn binding(meters: &[Meter]) -> Option<&Meter> {
    let reached = meters.iter().filter(|meter| meter.is_reached());
    reached.max_by_key(|meter| meter.resets_at.unwrap_or(Timestamp::MAX))
}

fn usual_more(state: &State, meter: &Meter, options: &Options) -> f64 {
    if meter.budget == Budget::Window {
        return MORE_POINTS;
    }
    let budget = state.amount(meter.budget, options).unwrap_or(meter.line);
    (budget * MORE_SHARE * 100.0).ceil() / 100.0
}

fn cause(meter: &Meter) -> String {
    let used = meter.budget.amount(meter.used);
    let line = meter.budget.amount(meter.line);
    match meter.budget {
        Budget::Window => {
            format!("The {} limit is {used} used, and is set to pause at {line}.", meter.label)
        }
        Budget::Session => format!("This session has cost {used}, and its budget is {line}."),
        Budget::Day => {
            format!("Today's sessions have cost {used}, and the day's budget is {line}.")
        }
    }
}
