//! A task, ready to be run on texts: redacted, routed, and split if need be.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread;

use anyhow::{Result, anyhow, ensure};
use base::Machine;
use base::json::as_text;
use base::state::StateDir;
use protected::List;
use serde_json::{Value, json};

use crate::chain::{Cause, Chain, Failure, locked};
use crate::journal::{Journal, hash};
use crate::providers::exchange::Prompt;
use crate::scrub::Scrubber;
use crate::task::{Judge, Task, object_schema};
use crate::{Options, providers};

const WORKERS: usize = 4;
const SMALLEST_PART: usize = 400;
const COMBINE: &str = "The text was too long, so it was split. You are given the answers for its parts, in order. Combine them into one answer, and leave no part out.";

/// Where text may go, and in what form.
#[derive(Debug, Clone, Default)]
pub struct Route {
    /// Unredacted, and only to this machine.
    pub local: bool,
    /// Skip redaction.
    pub pre_scrubbed: bool,
    /// The local server's model.
    pub model: Option<String>,
    /// Folders that the work comes from. If one is in a protected repository, the work stays local.
    pub origins: Vec<PathBuf>,
    /// Ignore the answers that an earlier run saved.
    pub fresh: bool,
    /// Log no attempts on stderr.
    pub quiet: bool,
}

/// One task, to run on any number of texts.
pub struct Job {
    pub(crate) chain: Chain,
    pub(crate) judge: Judge,
    pub(crate) wording: String,
    pub(crate) schema: Option<Value>,
    pub(crate) redactions: AtomicUsize,
    scrubber: Option<Scrubber>,
    stays_local: AtomicBool,
    journal: OnceLock<Result<Mutex<Journal>, String>>,
    state: StateDir,
    route: Route,
}

impl Job {
    pub fn new(machine: &Machine, options: &Options, task: &Task, route: Route) -> Result<Self> {
        let (mut providers, keys) = providers::load(machine, options)?;
        for provider in providers.iter_mut().filter(|provider| provider.name == providers::LOCAL) {
            provider.model = route.model.clone().unwrap_or(provider.model.clone());
        }
        let (state, judge) = (StateDir::shared(machine).child("crunch"), Judge::of(task)?);
        let mut job = Self {
            scrubber: (!route.local && !route.pre_scrubbed).then(|| Scrubber::new(machine, &keys)),
            chain: Chain::new(providers, keys, options.clone(), state.clone(), route.quiet),
            schema: None,
            judge,
            wording: String::new(),
            redactions: AtomicUsize::new(0),
            stays_local: route.local.into(),
            journal: OnceLock::new(),
            state,
            route,
        };
        if !job.route.local && !options.cloud_in_protected {
            let list = List::of_repo_guard(machine);
            let protection = |origin: &Path| {
                list.entry_for(origin, machine).map_or_else(
                    |error| Some(format!("{error:#}")),
                    |entry| Some(format!("{} is protected", entry?.name())),
                )
            };
            job.route
                .origins
                .iter()
                .find_map(|origin| protection(origin))
                .inspect(|reason| job.keep_local(reason));
        }
        job.wording = job.scrub(&task.wording());
        // A schema that redaction would change is only described, in the wording.
        job.schema = job.judge.answer_schema(task).filter(|schema| {
            let json = schema.to_string();
            job.scrub(&json).trim() == json
        });
        Ok(job)
    }

    pub(crate) fn keep_local(&self, reason: &str) {
        if !self.stays_local.swap(true, Ordering::SeqCst) {
            self.chain.log(&format!("{reason}, so this stays on this machine"));
        }
    }

    pub(crate) fn stays_local(&self) -> bool {
        self.stays_local.load(Ordering::SeqCst)
    }

    pub(crate) fn scrub(&self, text: &str) -> String {
        let Some(scrubber) = &self.scrubber else { return text.to_owned() };
        let (clean, count) = scrubber.scrub(text).unwrap_or_else(|error| {
            self.keep_local(&format!("{error:#}"));
            (text.to_owned(), 0)
        });
        self.redactions.fetch_add(count, Ordering::Relaxed);
        clean
    }

    /// The built-in redactor, if it is the one in use.
    pub(crate) fn redactor(&self) -> Option<&redact::Redactor> {
        self.scrubber
            .as_ref()
            .filter(|scrubber| scrubber.is_built_in())
            .map(|scrubber| &scrubber.built_in)
    }

    pub(crate) fn journal(&self) -> Result<&Mutex<Journal>> {
        let id = || {
            format!(
                "{:?}",
                (&self.wording, self.route.local, self.route.pre_scrubbed, &self.route.model)
            )
        };
        let open = || {
            Journal::open(&self.state, &id(), self.route.fresh)
                .map(Mutex::new)
                .map_err(|error| format!("{error:#}"))
        };
        self.journal.get_or_init(open).as_ref().map_err(|error| anyhow!("{error}"))
    }

    /// The answer for one text of any length: a string, or JSON if the task has a schema.
    pub fn run(&self, text: &str) -> Result<Value> {
        ensure!(!text.trim().is_empty(), "there is no text: give some words, or pipe them in");
        let clean = self.scrub(text);
        if let count @ 1.. = self.redactions.load(Ordering::Relaxed) {
            self.chain.log(&format!("credentials redacted: {count}"));
        }
        self.answer(&self.wording, &clean)
    }

    pub(crate) fn answer(&self, system: &str, text: &str) -> Result<Value> {
        // Providers want an object at the top.
        let schema = self.schema.clone().map(|schema| {
            if self.judge.wants_json { schema } else { object_schema(json!({"label": schema})) }
        });
        let format = if self.judge.wants_json || schema.is_none() {
            ""
        } else {
            " Give it as JSON: {\"label\": …}"
        };
        let prompt =
            Prompt { system: &format!("{system}{format}"), user: text, schema: schema.as_ref() };
        match self.chain.ask(&prompt, self.stays_local(), |answer| self.judge.accept_text(answer)) {
            Err(Failure { cause: Cause::TooLong, .. }) if text.len() > SMALLEST_PART => {
                self.answer_in_parts(system, text)
            }
            answer => Ok(answer?),
        }
    }

    fn answer_in_parts(&self, system: &str, text: &str) -> Result<Value> {
        ensure!(
            !self.wording.is_empty(),
            "the text is too long for one request: say what to do with --task or words, so that it can be split"
        );
        let room =
            self.chain.capacity(self.stays_local()).saturating_sub(system.len() + COMBINE.len());
        ensure!(room >= SMALLEST_PART, "the instruction alone is too long for the provider");
        let parts = split(text, room.min(text.len() * 3 / 5));
        self.chain.log(&format!("split into {} parts", parts.len()));
        let journal = self.journal()?;
        let answer_part = |part: &&str| {
            let key = hash(&format!("{system}\0{part}"));
            if let Some(saved) = locked(journal).get(key) {
                return Ok(as_text_or_json(&saved));
            }
            let answer = self.answer(system, part)?;
            locked(journal).add([(key, &answer)]).map(|()| as_text_or_json(&answer))
        };
        let answers = in_parallel(&parts, answer_part)?;
        let numbered: String = answers
            .iter()
            .zip(1..)
            .map(|(answer, number)| format!("Part {number}: {answer}\n"))
            .collect();
        // A rewrite, such as a translation, does not shrink, and combining it would lose text.
        if numbered.len() * 2 > text.len() {
            ensure!(
                !self.judge.wants_json,
                "the answers for the parts are too long to combine into one JSON value: use --each"
            );
            self.chain.log("the answers are long, so they are joined in order");
            return self.judge.accept(answers.join("\n").into()).map_err(|why| anyhow!(why));
        }
        self.answer(&format!("{}\n\n{COMBINE}", self.wording), &numbered)
    }
}

pub fn as_text_or_json(answer: &Value) -> String {
    if answer.is_string() { as_text(answer) } else { answer.to_string() }
}

/// At line ends where it can, else at spaces.
fn split(mut text: &str, size: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while text.len() > size {
        let head = &text[..(0..=size).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)];
        let cut = ['\n', ' ']
            .iter()
            .find_map(|mark| head.rfind(*mark).filter(|&at| at > size / 2))
            .map_or(head.len(), |at| at + 1);
        parts.push(&text[..cut]);
        text = &text[cut..];
    }
    parts.push(text);
    parts.retain(|part| !part.trim().is_empty());
    parts
}

/// Keeps the order, and starts nothing new after a failure.
pub fn in_parallel<T: Sync, R: Send + Sync>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (next, results) =
        (AtomicUsize::new(0), items.iter().map(|_| OnceLock::new()).collect::<Vec<_>>());
    let worker = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return };
            if results[index].get_or_init(|| work(item)).is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
        }
    };
    thread::scope(|scope| (0..WORKERS.min(items.len())).for_each(|_| drop(scope.spawn(worker))));
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
