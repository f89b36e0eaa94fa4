//! `/budget`: shows the budgets, and sets them for this session.

use anyhow::{Context, Result, bail, ensure};
use host::options::parse_amount;

use super::{Budget, State, Use};
use crate::options::Options;

const USAGE: &str = "/budget session 5, /budget day 20 and /budget pause 85 set one until you quit. \
    /budget day off turns one off, and /budget off all.";

/// Changes nothing unless all of `arguments` is understood.
pub fn apply(state: &mut State, arguments: &str) -> Result<()> {
    let arguments = arguments.to_lowercase().replace('=', " ");
    let mut words = arguments.split_whitespace();
    let mut changes = Vec::new();
    while let Some(word) = words.next() {
        match named(word) {
            Some(budget) => {
                let amount = words.next().with_context(|| format!("{word} needs an amount"))?;
                changes.push((budget, amount_for(budget, amount)?));
            }
            None if word == "off" => changes.extend(Budget::ALL.map(|budget| (budget, None))),
            None => {
                let budget = if word.ends_with('%') { Budget::Window } else { Budget::Session };
                changes.push((budget, amount_for(budget, word)?));
            }
        }
    }
    if !changes.is_empty() {
        state.set_here.extend(changes);
        state.raised.clear();
        state.answer = None;
    }
    Ok(())
}

fn named(word: &str) -> Option<Budget> {
    match word {
        "pause" | "pause_at" => Some(Budget::Window),
        "session" | "session_budget" => Some(Budget::Session),
        "day" | "daily" | "today" | "daily_budget" => Some(Budget::Day),
        _ => None,
    }
}

fn amount_for(budget: Budget, word: &str) -> Result<Option<f64>> {
    if word == "off" {
        return Ok(None);
    }
    let number = if budget == Budget::Window { word.trim_end_matches('%') } else { word };
    let Some(amount) = parse_amount(number) else { bail!("{word} is not an amount above 0") };
    ensure!(budget != Budget::Window || amount <= 100.0, "{word} is more than 100%");
    Ok(Some(amount))
}

pub fn refusal(error: &anyhow::Error) -> String {
    format!("Nothing was changed: {}.\n{USAGE}", base::text::plain(&error.to_string()))
}

pub fn describe(state: &State, used: &Use, options: &Options, now: jiff::Timestamp) -> String {
    let meters = state.meters(used, options, now);
    let mut lines = Vec::new();
    for budget in Budget::ALL {
        let (name, so_far) = match budget {
            Budget::Window => ("Pause at", limits_used(used)),
            Budget::Session => ("Session", format!("${:.2} so far", used.session_usd)),
            Budget::Day => ("Day", format!("${:.2} so far, in all sessions", used.day_usd)),
        };
        let amount = state.amount(budget, options);
        let mut setting = amount.map_or("off".to_owned(), |amount| budget.amount(amount));
        for meter in meters.iter().filter(|meter| meter.budget == budget) {
            if Some(meter.line) != amount {
                setting += &format!(", {} raised to {}", meter.label, budget.amount(meter.line));
            }
        }
        lines.push(format!("{name}: {setting} ({so_far})"));
    }
    lines.push(USAGE.to_owned());
    lines.join("\n")
}

fn limits_used(used: &Use) -> String {
    let mut limits = Vec::new();
    for gauge in used.limits {
        if let Some(reading) = &gauge.reading {
            let percent = Budget::Window.amount(reading.window.used_percent);
            limits.push(format!("{} {percent} used", gauge.label));
        }
    }
    if limits.is_empty() { "no limit is known".to_owned() } else { limits.join(", ") }
}
