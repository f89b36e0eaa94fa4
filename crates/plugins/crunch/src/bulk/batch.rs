//! Gets an answer for every row, asking again in smaller packs for those that have none.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::mem;
use std::sync::Mutex;

use anyhow::Result;
use serde_json::Value;

use super::pack::{self, Item, Packer};
use super::row::Answer;
use crate::Job;
use crate::chain::{Answered, Cause, Failure, locked};
use crate::job::in_parallel;
use crate::providers::exchange::Prompt;

/// This many bad answers in a row mean that the rest would fail too.
const PATIENCE: usize = 12;
/// Finding no provider at all counts as this many bad answers.
const UNAVAILABLE_WEIGHT: usize = PATIENCE / 3;

/// The results of one request, under their rows' keys.
type Results = Answered<HashMap<u64, Value>>;

/// What has gone wrong since the last success.
#[derive(Default)]
struct Trouble {
    weight: usize,
    last_message: String,
}

impl Trouble {
    fn add(&mut self, failure: Failure) {
        self.weight += if failure.cause == Cause::Unavailable { UNAVAILABLE_WEIGHT } else { 1 };
        self.last_message = failure.message;
    }

    /// Fails once no more requests should be made.
    fn check(&self) -> Result<(), Failure> {
        if self.weight >= PATIENCE {
            return Err(Failure { cause: Cause::Unavailable, message: self.last_message.clone() });
        }
        Ok(())
    }
}

/// The answers for some rows, under the rows' keys.
pub struct Answers {
    pub by_key: HashMap<u64, Answer>,
    /// How many rows with text needed no request.
    pub reused: usize,
}

/// The state that a bulk job's threads share.
pub struct Batch<'a> {
    job: &'a Job,
    answers: Mutex<HashMap<u64, Answer>>,
    trouble: Mutex<Trouble>,
}

impl<'a> Batch<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, answers: Mutex::default(), trouble: Mutex::default() }
    }

    /// Answers each of `rows`, which are keys with their texts.
    pub fn answer_all<'r>(&self, rows: impl Iterator<Item = (u64, &'r str)>) -> Result<Answers> {
        let job = self.job;
        let mut packer = Packer::new(job.chain.capacity(job.reach()));
        let mut answers = HashMap::new();
        let mut reused = 0;
        for (key, text) in rows {
            if text.is_empty() {
                answers.insert(key, Ok(Value::Null));
                continue;
            }
            // A row that repeats an earlier one shares its answer.
            let Entry::Vacant(entry) = answers.entry(key) else {
                reused += 1;
                continue;
            };
            if let Some(saved) = job.saved_answer(key)? {
                entry.insert(Ok(saved));
                reused += 1;
            } else {
                entry.insert(Err("not answered".to_owned()));
                packer.add(Item { key, text: job.scrub(text) }, text.len());
            }
        }
        *locked(&self.answers) = answers;
        in_parallel(&packer.packs, |pack| self.answer_pack(pack))?;
        Ok(Answers { by_key: mem::take(&mut locked(&self.answers)), reused })
    }

    /// Records an answer or a failure for each row. It fails only if progress cannot be saved.
    fn answer_pack(&self, pack: &[Item]) -> Result<()> {
        if pack.is_empty() {
            return Ok(());
        }
        match self.ask(pack) {
            Ok(results) => {
                let is_missing = |item: &&Item| !results.value.contains_key(&item.key);
                let missing: Vec<_> = pack.iter().filter(is_missing).cloned().collect();
                self.record(results)?;
                self.answer_pack(&missing)
            }
            // One row may have spoilt the answer, or the pack may be too long.
            Err(failure) if failure.cause != Cause::Unavailable && pack.len() > 1 => {
                let (first, second) = pack.split_at(pack.len().div_ceil(2));
                self.answer_pack(first)?;
                self.answer_pack(second)
            }
            Err(failure) => {
                let failed = pack.iter().map(|item| (item.key, Err(failure.message.clone())));
                locked(&self.answers).extend(failed);
                locked(&self.trouble).add(failure);
                Ok(())
            }
        }
    }

    fn record(&self, results: Results) -> Result<()> {
        let Answered { value: results, by } = results;
        locked(self.job.journal()?).add(&by, results.iter().map(|(key, result)| (*key, result)))?;
        self.job.chain.progress.advance(results.len());
        locked(&self.trouble).weight = 0;
        locked(&self.answers).extend(results.into_iter().map(|(key, result)| (key, Ok(result))));
        Ok(())
    }

    /// Returns the result for at least one of the rows.
    fn ask(&self, pack: &[Item]) -> Result<Results, Failure> {
        locked(&self.trouble).check()?;
        let job = self.job;
        if let [item] = pack {
            let Answered { value, by } =
                job.answer(&job.wording, &item.text).map_err(as_failure)?;
            return Ok(Answered { value: HashMap::from([(item.key, value)]), by });
        }
        let prompt = Prompt {
            system: &format!("{}\n\n{}", job.wording, pack::INSTRUCTION),
            user: &pack::lines(pack),
            schema: Some(&pack::schema(pack, job.schema.as_ref(), &job.judge)),
        };
        job.chain.ask(&prompt, job.reach(), |answer| pack::results(pack, answer, &job.judge))
    }
}

fn as_failure(error: anyhow::Error) -> Failure {
    match error.downcast() {
        Ok(failure) => failure,
        Err(other) => Failure { cause: Cause::BadAnswer, message: format!("{other:#}") },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_gives_up_sooner_on_absent_providers_than_on_bad_answers() {
        for (cause, failures) in [(Cause::Unavailable, 3), (Cause::BadAnswer, 12)] {
            let mut trouble = Trouble::default();
            for number in 1..=failures {
                trouble.check().unwrap();
                trouble.add(Failure { cause, message: number.to_string() });
            }
            assert_eq!(trouble.check().unwrap_err().message, failures.to_string());
        }
    }
}
