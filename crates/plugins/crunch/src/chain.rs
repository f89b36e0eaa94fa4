//! Tries the providers in turn, within each one's limits, until one gives an acceptable answer.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use base::state::StateDir;
use base::text;
use indicatif::ProgressBar;

use crate::Options;
use crate::providers::exchange::{self, Fault, Outcome, Prompt};
use crate::providers::{LOCAL, Provider, cooldowns, local};
use crate::scrub::without_keys;

const MINUTE: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(90);
const MAX_REFUSALS: usize = 6;
/// Cautious: logs and code take more tokens than prose.
const BYTES_PER_TOKEN: usize = 3;
pub const SET_UP: &str = "To get a provider, create a free key at https://openrouter.ai/keys and put OPENROUTER_API_KEY=… in ~/.config/claude-craft/crunch.env, or start Ollama. A key saved with /plugin configure crunch serves only the MCP tool";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Unavailable,
    BadAnswer,
    /// A smaller input may still work.
    TooLong,
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

struct Link {
    template: Provider,
    /// The local server is looked for only once it is needed.
    resolved: OnceLock<Result<(Provider, ureq::Agent), String>>,
    usage: Mutex<Usage>,
    is_free: Condvar,
}

#[derive(Default)]
struct Usage {
    in_flight: usize,
    starts: VecDeque<Instant>,
    misconfigured: Option<String>,
    refuses_format: bool,
    /// The size of the smallest request that it found too long.
    refused_bytes: Option<usize>,
}

impl Usage {
    fn capacity(&self, provider: &Provider) -> usize {
        self.refused_bytes
            .map_or(provider.input_tokens * BYTES_PER_TOKEN, |refused| refused * 3 / 4)
    }
}

pub struct Chain {
    links: Vec<Link>,
    options: Options,
    state: StateDir,
    /// A provider's error can quote one, and a local model can repeat one.
    keys: Vec<String>,
    pub is_quiet: bool,
    pub progress: ProgressBar,
    pub requests: AtomicUsize,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Chain {
    pub fn new(
        providers: Vec<Provider>,
        keys: Vec<String>,
        options: Options,
        state: StateDir,
        is_quiet: bool,
    ) -> Self {
        let link = |template| Link {
            template,
            resolved: OnceLock::new(),
            usage: Mutex::default(),
            is_free: Condvar::new(),
        };
        let links = providers.into_iter().filter(Provider::is_usable).map(link).collect();
        Self {
            links,
            options,
            state,
            keys,
            is_quiet,
            progress: ProgressBar::hidden(),
            requests: AtomicUsize::new(0),
        }
    }

    pub fn log(&self, line: &str) {
        if !self.is_quiet {
            self.progress.suspend(|| eprintln!("crunch: {}", text::plain(line)));
        }
    }

    fn resolve<'a>(&self, link: &'a Link) -> Result<&'a (Provider, ureq::Agent), &'a String> {
        let resolve = || {
            let is_local = link.template.name == LOCAL;
            let provider = if is_local {
                local::find(&link.template, &self.options.local_ports)
                    .map_err(|error| format!("{error:#}"))?
            } else {
                link.template.clone()
            };
            let agent = exchange::agent(
                &provider,
                Duration::from_millis(self.options.timeout_ms.into()),
                is_local || provider.is_own(&self.options),
            );
            Ok((provider, agent))
        };
        link.resolved.get_or_init(resolve).as_ref()
    }

    fn allowed(&self, stays_local: bool) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| {
            !stays_local || link.template.base.is_empty() || link.template.is_own(&self.options)
        })
    }

    /// The bytes that fit in one request to the first provider that is ready.
    pub fn capacity(&self, stays_local: bool) -> usize {
        let capacity = |link: &Link| {
            let (provider, _) = self.resolve(link).ok()?;
            let is_ready = cooldowns::remaining(&self.state, provider)
                .is_none_or(|wait| wait.unsigned_abs() < LONGEST_WAIT);
            let usage = locked(&link.usage);
            (is_ready && usage.misconfigured.is_none()).then(|| usage.capacity(provider))
        };
        self.allowed(stays_local).find_map(capacity).unwrap_or(usize::MAX)
    }

    /// `accept` says why an answer will not do. It waits only when no provider is ready.
    pub fn ask<T>(
        &self,
        prompt: &Prompt,
        stays_local: bool,
        accept: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, Failure> {
        let (mut links, mut cause, mut reasons, mut refusals) =
            (self.allowed(stays_local).collect::<Vec<_>>(), Cause::Unavailable, Vec::new(), 0);
        loop {
            let mut waiting = Vec::new();
            for link in links {
                let name = &link.template.name;
                let (outcome, was_sent) = self.attempt(link, prompt);
                let (fault, reason) = match outcome.and_then(|answer| {
                    accept(&without_keys(&self.keys, answer)).map_err(|why| (Fault::BadAnswer, why))
                }) {
                    Ok(accepted) => {
                        self.log(&format!(
                            "{name}: answered with {}",
                            self.resolve(link).map_or("", |(provider, _)| &provider.model)
                        ));
                        return Ok(accepted);
                    }
                    Err((fault, reason)) => (
                        fault,
                        format!(
                            "{name}: {}",
                            text::excerpt(&without_keys(&self.keys, reason), 400)
                        ),
                    ),
                };
                if was_sent || self.progress.length().is_none() {
                    self.log(&reason);
                }
                refusals += usize::from(was_sent && matches!(fault, Fault::Wait(_)));
                match fault {
                    Fault::Wait(wait) | Fault::SpentFor(wait)
                        if wait.unsigned_abs() <= LONGEST_WAIT && refusals < MAX_REFUSALS =>
                    {
                        waiting.push((wait.unsigned_abs(), link));
                        continue;
                    }
                    Fault::TooLong => cause = Cause::TooLong,
                    Fault::BadAnswer | Fault::FormatRefused => cause = cause.max(Cause::BadAnswer),
                    _ => {}
                }
                reasons.push(reason);
            }
            let Some(wait) = waiting.iter().map(|(wait, _)| *wait).min() else { break };
            self.log(&format!("waiting {:.0} s for a provider", wait.as_secs_f32().ceil()));
            thread::sleep(wait);
            links = waiting.into_iter().map(|(_, link)| link).collect();
        }
        if stays_local && cause == Cause::Unavailable {
            reasons
                .push("This text may go only to a server on this machine, or to a host in the option own_hosts".into());
        } else if cause == Cause::Unavailable
            && self.links.iter().all(|link| link.template.name == LOCAL)
        {
            reasons.push(SET_UP.into());
        }
        Err(Failure { cause, message: format!("no provider answered. {}", reasons.join(". ")) })
    }

    /// Also says whether a request was made.
    fn attempt(&self, link: &Link, prompt: &Prompt) -> (Outcome, bool) {
        let (provider, agent) = match self.resolve(link) {
            Ok(resolved) => resolved,
            Err(reason) => return (Err((Fault::Unreachable, reason.clone())), false),
        };
        let usage = link.is_free.wait_while(locked(&link.usage), |usage| {
            usage.in_flight >= provider.concurrency.max(1)
        });
        let mut usage = usage.unwrap_or_else(PoisonError::into_inner);
        if let Some(obstacle) = self.obstacle(provider, &mut usage, prompt) {
            return (Err(obstacle), false);
        }
        usage.starts.push_back(Instant::now());
        usage.in_flight += 1;
        let with_format = !usage.refuses_format;
        drop(usage);

        let send = |with_format| {
            self.requests.fetch_add(1, Ordering::Relaxed);
            exchange::send(agent, provider, prompt, with_format)
        };
        let mut outcome = send(with_format);
        // Not every model takes `response_format`, and answers are validated here anyway.
        if matches!(outcome, Err((Fault::FormatRefused, _))) {
            outcome = send(false);
            locked(&link.usage).refuses_format = outcome.is_ok();
        }
        let mut usage = locked(&link.usage);
        match &outcome {
            Err((Fault::Wait(length) | Fault::SpentFor(length), _)) => {
                cooldowns::start(&self.state, provider, *length)
                    .unwrap_or_else(|error| self.log(&format!("{error:#}")));
            }
            Err((Fault::Misconfigured, reason)) => usage.misconfigured = Some(reason.clone()),
            Err((Fault::TooLong, _)) => {
                usage.refused_bytes =
                    Some(prompt.bytes().min(usage.refused_bytes.unwrap_or(usize::MAX)))
            }
            _ => {}
        }
        usage.in_flight -= 1;
        link.is_free.notify_all();
        (outcome, true)
    }

    fn obstacle(
        &self,
        provider: &Provider,
        usage: &mut Usage,
        prompt: &Prompt,
    ) -> Option<(Fault, String)> {
        if let Some(reason) = &usage.misconfigured {
            return Some((Fault::Misconfigured, reason.clone()));
        }
        if let Some(wait) = cooldowns::remaining(&self.state, provider) {
            return Some((Fault::Wait(wait), format!("cooling down for {}", text::duration(wait))));
        }
        if prompt.bytes() > usage.capacity(provider) {
            return Some((Fault::TooLong, "the input does not fit".into()));
        }
        usage.starts.retain(|start| start.elapsed() < MINUTE);
        let oldest = usage.starts.front().filter(|_| {
            provider.requests_per_minute.is_some_and(|most| usage.starts.len() >= most)
        })?;
        Some((
            Fault::Wait(MINUTE.saturating_sub(oldest.elapsed()).try_into().ok()?),
            "at its limit for this minute".into(),
        ))
    }
}
