//! The history: steps, and the changes under each.

use anyhow::{Context, Result};
use rusqlite::{OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};

use super::{Store, decode, encode};
use crate::raw_path::{self, bytes};
use crate::state::State;
use crate::step::{Change, Doubt, Step, StepId, Subject};

/// The part of a change that is not its key.
#[derive(Serialize, Deserialize)]
struct States {
    before: Option<State>,
    after: Option<State>,
    doubt: Option<Doubt>,
}

fn step_in(row: &Row) -> Result<Step> {
    Ok(Step { id: row.get(0)?, ..decode(row.get_ref(1)?.as_blob()?)? })
}

fn change_of(subject: Subject, states: &[u8]) -> Result<Change> {
    let States { before, after, doubt } = decode(states)?;
    Ok(Change { subject, before, after, doubt })
}

fn reference_of(subject: &Subject) -> &str {
    subject.reference.as_deref().unwrap_or_default()
}

impl Store {
    /// Stores a new step, and gives it its id.
    pub fn add_step(&self, step: &mut Step) -> Result<()> {
        let values = params![step.running().is_some(), encode(step)?];
        step.id = self
            .database
            .prepare_cached("INSERT INTO steps VALUES (NULL, ?, ?)")?
            .insert(values)?;
        Ok(())
    }

    pub fn update_step(&self, step: &Step) -> Result<()> {
        let values = params![step.id, step.running().is_some(), encode(step)?];
        self.database.prepare_cached("REPLACE INTO steps VALUES (?, ?, ?)")?.execute(values)?;
        Ok(())
    }

    pub fn remove_step(&self, id: StepId) -> Result<()> {
        self.database.prepare_cached("DELETE FROM changes WHERE step = ?")?.execute([id])?;
        self.database.prepare_cached("DELETE FROM steps WHERE id = ?")?.execute([id])?;
        Ok(())
    }

    pub fn step(&self, id: StepId) -> Result<Step> {
        let mut query = self.database.prepare_cached("SELECT id, step FROM steps WHERE id = ?")?;
        let mut rows = query.query([id])?;
        step_in(rows.next()?.with_context(|| format!("this project has no command {id}"))?)
    }

    pub fn running_steps(&self) -> Result<Vec<Step>> {
        let mut query =
            self.database.prepare_cached("SELECT id, step FROM steps WHERE is_running")?;
        query.query_and_then([], step_in)?.collect()
    }

    /// The newest `limit` steps that are wanted, newest first.
    pub fn latest_steps(
        &self,
        limit: usize,
        is_wanted: impl Fn(&Step) -> bool,
    ) -> Result<Vec<Step>> {
        let mut query =
            self.database.prepare_cached("SELECT id, step FROM steps ORDER BY id DESC")?;
        let mut rows = query.query([])?;
        let mut steps = Vec::new();
        while steps.len() < limit
            && let Some(row) = rows.next()?
        {
            let step = step_in(row)?;
            if is_wanted(&step) {
                steps.push(step);
            }
        }
        Ok(steps)
    }

    pub fn all_steps(&self, is_wanted: impl Fn(&Step) -> bool) -> Result<Vec<Step>> {
        self.latest_steps(usize::MAX, is_wanted)
    }

    pub fn change(&self, step: StepId, subject: &Subject) -> Result<Option<Change>> {
        let sql = "SELECT states FROM changes WHERE step = ? AND path = ? AND reference = ?";
        let key = params![step, bytes(&subject.path), reference_of(subject)];
        let states: Option<Vec<u8>> =
            self.database.prepare_cached(sql)?.query_row(key, |row| row.get(0)).optional()?;
        states.map(|states| change_of(subject.clone(), &states)).transpose()
    }

    pub fn set_change(&self, step: StepId, change: Change) -> Result<()> {
        let Change { subject, before, after, doubt } = change;
        let states = encode(&States { before, after, doubt })?;
        let values = params![step, bytes(&subject.path), reference_of(&subject), states];
        self.database
            .prepare_cached("REPLACE INTO changes VALUES (?, ?, ?, ?)")?
            .execute(values)?;
        Ok(())
    }

    pub fn remove_change(&self, step: StepId, subject: &Subject) -> Result<()> {
        let sql = "DELETE FROM changes WHERE step = ? AND path = ? AND reference = ?";
        let key = params![step, bytes(&subject.path), reference_of(subject)];
        self.database.prepare_cached(sql)?.execute(key)?;
        Ok(())
    }

    /// Hands over a step's changes one at a time, since there may be very many.
    pub fn visit_changes(&self, step: StepId, mut visit: impl FnMut(Change)) -> Result<()> {
        let sql = "SELECT path, reference, states FROM changes WHERE step = ?";
        let mut query = self.database.prepare_cached(sql)?;
        let mut rows = query.query([step])?;
        while let Some(row) = rows.next()? {
            let name: String = row.get(1)?;
            let subject = Subject {
                path: raw_path::from_bytes(row.get_ref(0)?.as_blob()?),
                reference: if name.is_empty() { None } else { Some(name) },
            };
            visit(change_of(subject, row.get_ref(2)?.as_blob()?)?);
        }
        Ok(())
    }

    /// A step's changes, with each folder just before what is in it.
    pub fn changes(&self, step: StepId) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.visit_changes(step, |change| changes.push(change))?;
        changes.sort_by(|one, other| one.subject.cmp(&other.subject));
        Ok(changes)
    }
}
