//! A task, ready to be run on texts: redacted, routed, and split if need be.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use anyhow::{Result, anyhow, ensure};
use base::Machine;
use base::state::StateDir;
use serde_json::{Value, json};

use crate::Options;
use crate::chain::{Answered, Cause, Chain, Failure, Reach, locked};
use crate::journal::{Journal, hash};
use crate::origins;
use crate::providers::Setup;
use crate::providers::exchange::Prompt;
use crate::scrub::Scrubber;
use crate::task::{Judge, Task, object_schema};

const WORKERS: usize = 4;
const MIN_PART_BYTES: usize = 400;
const COMBINE: &str = "The text was too long, so it was split. You are given the answers \
    for its parts, in order. Combine them into one answer, and leave no part out.";

/// Where text may go, and in what form.
#[derive(Debug, Clone, Default)]
pub struct Route {
    /// Send the text only to this machine, and do not redact it.
    pub local: bool,
    /// Skip redaction.
    pub pre_scrubbed: bool,
    /// The local server's model.
    pub model: Option<String>,
    /// The folders that the work comes from. It stays local if one is in a protected repository.
    pub origins: Vec<PathBuf>,
    /// Ignore the answers that an earlier run saved.
    pub fresh: bool,
    /// Log no attempts on stderr.
    pub quiet: bool,
    /// Once another thread sets this, no further request is made and the job fails.
    pub is_cancelled: Arc<AtomicBool>,
}

/// One task, to run on any number of texts.
pub struct Job {
    pub(crate) chain: Chain,
    pub(crate) judge: Judge,
    /// The system message, redacted.
    pub(crate) wording: String,
    /// The schema that providers are given for one answer.
    pub(crate) schema: Option<Value>,
    pub(crate) redactions: AtomicUsize,
    /// This is `None` when the route skips redaction.
    scrubber: Option<Scrubber>,
    stays_local: AtomicBool,
    /// This is opened on first use, because one short text needs none.
    journal: OnceLock<Result<Mutex<Journal>, String>>,
    state: StateDir,
    route: Route,
}

impl Job {
    /// Reads the providers and prepares `task`. Nothing is sent yet.
    pub fn new(machine: &Machine, options: &Options, task: &Task, route: Route) -> Result<Self> {
        let Setup { mut providers, keys } = Setup::load(machine, options)?;
        if let Some(model) = &route.model {
            for provider in providers.iter_mut().filter(|provider| provider.is_local()) {
                provider.model.clone_from(model);
            }
        }
        let state = StateDir::shared(machine).child("crunch");
        let judge = Judge::of(task)?;
        let skips_redaction = route.local || route.pre_scrubbed;
        let mut job = Self {
            scrubber: if skips_redaction { None } else { Some(Scrubber::new(machine, &keys)) },
            chain: Chain::new(providers, keys, options.clone(), state.clone(), &route),
            schema: None,
            judge,
            wording: String::new(),
            redactions: AtomicUsize::new(0),
            stays_local: route.local.into(),
            journal: OnceLock::new(),
            state,
            route,
        };
        if !job.route.local
            && !options.cloud_in_protected
            && let Some(reason) = origins::protection(machine, &job.route.origins)
        {
            job.keep_local(&reason);
        }
        job.wording = job.scrub(&task.wording());
        if let Some(schema) = task.answer_schema() {
            // A schema that redaction would change is only described, in the wording.
            let json = schema.to_string();
            if job.scrub(&json).trim() == json {
                job.schema = Some(schema);
            }
        }
        Ok(job)
    }

    /// Keeps all further text from the cloud, and logs the first reason that is given.
    pub(crate) fn keep_local(&self, reason: &str) {
        let was_local = self.stays_local.swap(true, Ordering::SeqCst);
        if !was_local {
            self.chain.log(&format!("{reason}, so this stays on this machine"));
        }
    }

    pub(crate) fn reach(&self) -> Reach {
        if self.stays_local.load(Ordering::SeqCst) { Reach::Local } else { Reach::Anywhere }
    }

    /// Returns `text` as it may be sent. If redaction fails, the job stays local from here on.
    pub(crate) fn scrub(&self, text: &str) -> String {
        let Some(scrubber) = &self.scrubber else { return text.to_owned() };
        match scrubber.scrub(text) {
            Ok((clean, count)) => {
                self.redactions.fetch_add(count, Ordering::Relaxed);
                clean
            }
            Err(error) => {
                self.keep_local(&format!("{error:#}"));
                text.to_owned()
            }
        }
    }

    /// Returns the built-in redactor, if it is the one in use.
    pub(crate) fn redactor(&self) -> Option<&redact::Redactor> {
        self.scrubber.as_ref()?.built_in()
    }

    pub(crate) fn journal(&self) -> Result<&Mutex<Journal>> {
        let open = || self.open_journal().map(Mutex::new).map_err(|error| format!("{error:#}"));
        self.journal.get_or_init(open).as_ref().map_err(|error| anyhow!("{error}"))
    }

    pub(crate) fn saved_answer(&self, key: u64) -> Result<Option<Value>> {
        Ok(locked(self.journal()?).get(key))
    }

    fn open_journal(&self) -> Result<Journal> {
        let route = &self.route;
        let id = format!("{:?}", (&self.wording, route.local, route.pre_scrubbed, &route.model));
        let mut journal = Journal::open(&self.state, &id)?;
        if !route.fresh {
            journal.resume(|by| self.chain.has_answerer(by))?;
        }
        Ok(journal)
    }

    /// Returns the answer for one text of any length: a string, or JSON if the task has a schema.
    pub fn run(&self, text: &str) -> Result<Value> {
        ensure!(!text.trim().is_empty(), "there is no text: give some words, or pipe them in");
        let clean = self.scrub(text);
        let count = self.redactions.load(Ordering::Relaxed);
        if count > 0 {
            self.chain.log(&format!("credentials redacted: {count}"));
        }
        Ok(self.answer(&self.wording, &clean)?.value)
    }

    /// Returns the fewest requests that a text takes: one, or one for each part and one more.
    pub(crate) fn requests_for(&self, bytes: usize, capacity: usize) -> usize {
        if self.wording.len() + bytes <= capacity {
            return 1;
        }
        bytes.div_ceil(part_bytes(&self.wording, bytes, capacity).max(MIN_PART_BYTES)) + 1
    }

    /// Answers a text that is already redacted, in parts if no provider takes it whole.
    pub(crate) fn answer(&self, system: &str, text: &str) -> Result<Answered<Value>> {
        let mut prompt = Prompt { system, user: text, schema: self.schema.as_ref() };
        // Providers want an object at the top, so a label is asked for inside one.
        let label_system;
        let label_schema;
        if let Some(schema) = &self.schema
            && !self.judge.wants_json()
        {
            label_system = format!("{system} Give it as JSON: {{\"label\": …}}");
            label_schema = object_schema(json!({"label": schema}));
            prompt = Prompt { system: &label_system, user: text, schema: Some(&label_schema) };
        }
        match self.chain.ask(&prompt, self.reach(), |answer| self.judge.accept_text(answer)) {
            Err(Failure { cause: Cause::TooLong, .. }) if text.len() > MIN_PART_BYTES => {
                self.answer_in_parts(system, text)
            }
            answer => Ok(answer?),
        }
    }

    fn answer_in_parts(&self, system: &str, text: &str) -> Result<Answered<Value>> {
        ensure!(
            !self.wording.is_empty(),
            "the text is too long for one request: say what to do with --task or words, so that \
             it can be split"
        );
        let capacity = self.chain.capacity(self.reach());
        ensure!(
            capacity >= system.len() + COMBINE.len() + MIN_PART_BYTES,
            "the instruction alone is too long for the provider"
        );
        let parts = split(text, part_bytes(system, text.len(), capacity));
        self.chain.progress.log_once("split", &format!("split into {} parts", parts.len()));
        let answers = in_parallel(&parts, |part| self.answer_part(system, part))?;
        let mut numbered = String::new();
        for (answer, number) in answers.iter().zip(1..) {
            numbered += &format!("Part {number}: {answer}\n");
        }
        // A rewrite, such as a translation, does not shrink, and combining it would lose text.
        if numbered.len() * 2 > text.len() {
            ensure!(
                !self.judge.wants_json(),
                "the answers for the parts are too long to combine into one JSON value: use --each"
            );
            self.chain
                .progress
                .log_once("joined", "the answers are long, so they are joined in order");
            let value = self.judge.accept(answers.join("\n").into()).map_err(|why| anyhow!(why))?;
            // Each part is saved under its own model, so the whole can be joined again for free.
            return Ok(Answered { value, by: "several".to_owned() });
        }
        self.answer(&format!("{}\n\n{COMBINE}", self.wording), &numbered)
    }

    fn answer_part(&self, system: &str, part: &str) -> Result<String> {
        let key = hash(&format!("{system}\0{part}"));
        if let Some(saved) = self.saved_answer(key)? {
            return Ok(as_text_or_json(&saved));
        }
        let answer = self.answer(system, part)?;
        locked(self.journal()?).add(&answer.by, [(key, &answer.value)])?;
        Ok(as_text_or_json(&answer.value))
    }
}

/// A text that was refused needs parts well below its size, even if it seems to fit.
fn part_bytes(system: &str, text_bytes: usize, capacity: usize) -> usize {
    capacity.saturating_sub(system.len() + COMBINE.len()).min(text_bytes * 3 / 5)
}

pub fn as_text_or_json(answer: &Value) -> String {
    match answer {
        Value::String(text) => text.clone(),
        json => json.to_string(),
    }
}

/// Splits `text` into parts of at most `max_bytes`, and leaves out those that are blank.
fn split(mut text: &str, max_bytes: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while text.len() > max_bytes {
        let (part, rest) = text.split_at(first_cut(text, max_bytes));
        parts.push(part);
        text = rest;
    }
    parts.push(text);
    parts.retain(|part| !part.trim().is_empty());
    parts
}

/// A part ends after a line if that leaves it over half full, or else after a word, or anywhere.
fn first_cut(text: &str, max_bytes: usize) -> usize {
    let limit = (0..=max_bytes).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    for separator in ['\n', ' '] {
        if let Some(at) = text[..limit].rfind(separator)
            && at > max_bytes / 2
        {
            return at + 1;
        }
    }
    limit
}

/// Does `work` for each item on a few threads. It keeps the order, and stops at a failure.
pub fn in_parallel<T: Sync, R: Send + Sync>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let worker = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return };
            let result = results[index].get_or_init(|| work(item));
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..WORKERS.min(items.len()) {
            scope.spawn(worker);
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_split_after_a_line_or_else_after_a_word() {
        assert_eq!(split("one two\na b c d", 12), ["one two\n", "a b c d"]);
        assert_eq!(split("a\none two three", 12), ["a\none two ", "three"]);
        assert_eq!(split("a bcdefghijklmn", 12), ["a bcdefghijk", "lmn"]);
        assert_eq!(split("short", 12), ["short"]);
    }

    #[test]
    fn splitting_loses_only_blank_parts_and_cuts_no_character() {
        let text = "日本語のテキスト, café\n".repeat(20);
        for max_bytes in 4..80 {
            let parts = split(&text, max_bytes);
            assert!(parts.iter().all(|part| part.len() <= max_bytes && !part.trim().is_empty()));
            assert_eq!(parts.concat().replace([' ', '\n'], ""), text.replace([' ', '\n'], ""));
        }
    }

    #[test]
    fn parallel_work_keeps_its_order_and_reports_a_failure() {
        let items: Vec<_> = (0..100).collect();
        assert_eq!(in_parallel(&items, |&item| Ok(item)).unwrap(), items);
        let failed =
            in_parallel(&items, |&item| if item < 7 { Ok(()) } else { Err(anyhow!("{item}")) });
        assert_eq!(failed.unwrap_err().to_string(), "7");
    }
}
