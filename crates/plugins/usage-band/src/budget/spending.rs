//! What all sessions have cost today. Each adds its own share as it goes, budget or no budget.

use anyhow::Result;
use base::state::StateFile;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::Context;

const FILE: &str = "today.json";

#[derive(Default, Serialize, Deserialize)]
struct Day {
    date: Date,
    usd: f64,
}

impl StateFile for Day {
    const VERSION: u32 = 1;
}

/// Adds what the session has cost since `counted_usd`, which moves on only if that was saved.
pub fn add(context: &Context, today: Date, counted_usd: &mut f64, session_usd: f64) -> Result<()> {
    if session_usd <= *counted_usd {
        return Ok(());
    }
    let mut day = context.state.edit::<Day>(FILE);
    if day.date != today {
        *day = Day { date: today, usd: 0.0 };
    }
    day.usd += session_usd - *counted_usd;
    day.save()?;
    *counted_usd = session_usd;
    Ok(())
}

pub fn total(context: &Context, today: Date) -> f64 {
    let day: Day = context.state.read(FILE);
    if day.date == today { day.usd } else { 0.0 }
}
