//! Tries the providers in turn, within each one's limits, until one gives an acceptable answer.

mod fallback;
mod progress;
mod usage;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use base::state::StateDir;
use base::text;

use self::fallback::{Exhausted, MAX_WAIT, Miss};
use self::progress::Progress;
use self::usage::Usage;
use crate::providers::exchange::{self, Prompt, Proxy};
use crate::providers::reply::{Fault, Outcome, ProviderError};
use crate::providers::{Provider, cooldowns, local};
use crate::scrub::without_keys;
use crate::{Options, Route};

const MAX_REASON_LENGTH: usize = 400;
pub const SET_UP: &str = "To get a provider, create a free key at https://openrouter.ai/keys and \
    put OPENROUTER_API_KEY=… in ~/.config/crunch/crunch.env, or start Ollama. A key saved \
    with /plugin configure crunch serves only the MCP tool";
const CANCELLED: &str = "the job was cancelled";
const ONLY_LOCAL: &str =
    "This text may go only to a server on this machine, or to a host in the option own_hosts";

/// Where a text may be sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// This machine, and the hosts that the user calls their own.
    Local,
    Anywhere,
}

/// Why no provider answered. Of several causes, the later one here is reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Unavailable,
    BadAnswer,
    /// A smaller input may still work.
    TooLong,
}

/// The failure of every provider to answer one prompt.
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

pub struct Answered<T> {
    pub value: T,
    /// The provider and its model, as [`Provider::answerer`] gives them.
    pub by: String,
}

/// One provider's place in the chain.
struct Link {
    /// The provider as it is configured, which for the local one may lack an address and a model.
    configured: Provider,
    /// This is filled on first use, so that the local server is looked for only if it is needed.
    connection: OnceLock<Result<Connection, String>>,
    usage: Mutex<Usage>,
    request_ended: Condvar,
}

struct Connection {
    provider: Provider,
    agent: ureq::Agent,
}

impl Link {
    fn new(configured: Provider) -> Self {
        Self {
            configured,
            connection: OnceLock::new(),
            usage: Mutex::default(),
            request_ended: Condvar::new(),
        }
    }

    fn connect(&self, options: &Options) -> &Result<Connection, String> {
        self.connection.get_or_init(|| {
            let provider = local::resolve(&self.configured, &options.local_ports)
                .map_err(|error| format!("{error:#}"))?;
            let proxy = if provider.is_local() || provider.is_own(options) {
                Proxy::Bypassed
            } else {
                Proxy::Allowed
            };
            let agent = exchange::agent(&provider, options.timeout(), proxy);
            Ok(Connection { provider, agent })
        })
    }
}

/// The usable providers in their order, shared by all of a job's threads.
pub struct Chain {
    links: Vec<Link>,
    options: Options,
    state: StateDir,
    /// The user's keys, which a provider's error can quote and a local model can repeat.
    keys: Vec<String>,
    is_cancelled: Arc<AtomicBool>,
    pub progress: Progress,
    pub requests: AtomicUsize,
}

/// Locks `mutex`, even if another thread panicked while holding it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Chain {
    pub fn new(
        providers: Vec<Provider>,
        keys: Vec<String>,
        options: Options,
        state: StateDir,
        route: &Route,
    ) -> Self {
        Self {
            links: providers.into_iter().filter(Provider::is_usable).map(Link::new).collect(),
            options,
            state,
            keys,
            is_cancelled: Arc::clone(&route.is_cancelled),
            progress: Progress::new(route.quiet),
            requests: AtomicUsize::new(0),
        }
    }

    pub fn log(&self, line: &str) {
        self.progress.log(line);
    }

    pub fn check_not_cancelled(&self) -> Result<(), Failure> {
        if self.is_cancelled.load(Ordering::Relaxed) {
            return Err(Failure { cause: Cause::Unavailable, message: CANCELLED.into() });
        }
        Ok(())
    }

    fn allowed(&self, reach: Reach) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| match reach {
            Reach::Anywhere => true,
            // A provider without an address is looked for on this machine only.
            Reach::Local => {
                link.configured.base.is_empty() || link.configured.is_own(&self.options)
            }
        })
    }

    /// Returns the bytes that fit in one request to the first provider that is ready.
    pub fn capacity(&self, reach: Reach) -> usize {
        match self.first_ready(reach) {
            Some((link, provider)) => locked(&link.usage).capacity(provider),
            None => usize::MAX,
        }
    }

    pub fn first_answerer(&self, reach: Reach) -> Option<String> {
        self.first_ready(reach).map(|(_, provider)| provider.answerer())
    }

    fn first_ready(&self, reach: Reach) -> Option<(&Link, &Provider)> {
        for link in self.allowed(reach) {
            let Ok(Connection { provider, .. }) = link.connect(&self.options) else { continue };
            let cooldown = cooldowns::remaining(&self.state, provider);
            let is_spent = cooldown.is_some_and(|wait| wait.unsigned_abs() >= MAX_WAIT);
            if !is_spent && locked(&link.usage).misconfigured.is_none() {
                return Some((link, provider));
            }
        }
        None
    }

    /// Whether the provider and the model that gave an answer are still among those set up.
    pub fn has_answerer(&self, by: &str) -> bool {
        let Some((name, model)) = by.split_once(": ") else { return false };
        let Some(link) = self.links.iter().find(|link| link.configured.name == name) else {
            return false;
        };
        match link.connect(&self.options) {
            Ok(connection) => connection.provider.model == model,
            // A local server that is not running cannot say that its model has changed.
            Err(_) => link.configured.model.is_empty() || link.configured.model == model,
        }
    }

    /// Returns the first answer that `accept` takes. It waits only when no provider is ready.
    pub fn ask<T>(
        &self,
        prompt: &Prompt,
        reach: Reach,
        accept: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Answered<T>, Failure> {
        let sleep = |wait: Duration| {
            let line = format!("waiting {:.0} s for a provider", wait.as_secs_f32().ceil());
            self.progress.log_once("waiting", &line);
            thread::sleep(wait);
        };
        let links = self.allowed(reach).collect();
        fallback::first_answer(links, |link| self.ask_one(link, prompt, &accept), sleep)
            .map_err(|exhausted| self.failure(exhausted, reach))
    }

    fn failure(&self, exhausted: Exhausted, reach: Reach) -> Failure {
        let Exhausted { cause, mut reasons } = exhausted;
        if cause == Cause::Unavailable {
            if reach == Reach::Local {
                reasons.push(ONLY_LOCAL.into());
            } else if self.links.iter().all(|link| link.configured.is_local()) {
                reasons.push(SET_UP.into());
            }
        }
        Failure { cause, message: format!("no provider answered. {}", reasons.join(". ")) }
    }

    /// Asks one provider, and logs how it went.
    fn ask_one<T>(
        &self,
        link: &Link,
        prompt: &Prompt,
        accept: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Answered<T>, Miss> {
        let connection = match link.connect(&self.options) {
            Ok(connection) => connection,
            Err(reason) => {
                return Err(self.skipped(link, ProviderError::new(Fault::Unreachable, reason)));
            }
        };
        let prompt = match self.take_turn(link, &connection.provider, prompt) {
            Ok(prompt) => prompt,
            Err(obstacle) => return Err(self.skipped(link, obstacle)),
        };
        let outcome = self.send(link, connection, &prompt);
        self.end_turn(link, &connection.provider, &prompt, &outcome);
        let accepted = outcome.and_then(|answer| {
            accept(&without_keys(&self.keys, answer))
                .map_err(|why| ProviderError::new(Fault::BadAnswer, why))
        });
        match accepted {
            Ok(value) => {
                let Provider { name, model, .. } = &connection.provider;
                self.progress.log_once(name, &format!("{name}: answered with {model}"));
                Ok(Answered { value, by: connection.provider.answerer() })
            }
            Err(error) => Err(Miss { was_sent: true, ..self.skipped(link, error) }),
        }
    }

    fn skipped(&self, link: &Link, obstacle: ProviderError) -> Miss {
        let reason = self.reason(link, obstacle.reason);
        let topic = format!("{} {:?}", link.configured.name, mem::discriminant(&obstacle.fault));
        self.progress.log_once(&topic, &reason);
        Miss { fault: obstacle.fault, reason, was_sent: false }
    }

    /// Makes a provider's words fit to be shown.
    fn reason(&self, link: &Link, words: String) -> String {
        let words = without_keys(&self.keys, words);
        format!("{}: {}", link.configured.name, text::excerpt(&words, MAX_REASON_LENGTH))
    }

    /// Waits until the provider takes another request, and returns the prompt as it should get it.
    fn take_turn<'a>(
        &self,
        link: &Link,
        provider: &Provider,
        prompt: &Prompt<'a>,
    ) -> Result<Prompt<'a>, ProviderError> {
        let mut usage = link
            .request_ended
            .wait_while(locked(&link.usage), |usage| usage.is_busy(provider))
            .unwrap_or_else(PoisonError::into_inner);
        if self.check_not_cancelled().is_err() {
            return Err(ProviderError::new(Fault::Unreachable, CANCELLED));
        }
        if let Some(reason) = &usage.misconfigured {
            return Err(ProviderError::new(Fault::Misconfigured, reason));
        }
        if let Some(wait) = cooldowns::remaining(&self.state, provider) {
            let reason = format!("cooling down for {}", text::duration(wait));
            return Err(ProviderError::new(Fault::Wait(wait), reason));
        }
        usage.start(provider, prompt.bytes(), Instant::now())?;
        Ok(if usage.refuses_format { prompt.without_schema() } else { *prompt })
    }

    fn send(&self, link: &Link, connection: &Connection, prompt: &Prompt) -> Outcome {
        let send = |prompt: &Prompt| {
            self.requests.fetch_add(1, Ordering::Relaxed);
            exchange::send(&connection.agent, &connection.provider, prompt)
        };
        match send(prompt) {
            // Not every model takes `response_format`, and answers are validated here anyway.
            Err(ProviderError { fault: Fault::FormatRefused, .. }) => {
                let outcome = send(&prompt.without_schema());
                locked(&link.usage).refuses_format = outcome.is_ok();
                outcome
            }
            outcome => outcome,
        }
    }

    /// Notes what the outcome shows of the provider, and lets the next request start.
    fn end_turn(&self, link: &Link, provider: &Provider, prompt: &Prompt, outcome: &Outcome) {
        let mut usage = locked(&link.usage);
        if let Err(error) = outcome
            && let Some(wait) = error.fault.wait()
            && let Err(error) = cooldowns::start(&self.state, provider, wait)
        {
            self.log(&format!("{error:#}"));
        }
        usage.end(prompt.bytes(), outcome);
        link.request_ended.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use base::Machine;

    use super::*;
    use crate::providers::LOCAL;

    /// Makes a chain that is never asked anything, from names and addresses.
    fn chain(providers: &[(&str, &str)], options: Options) -> Chain {
        let mut configured = Vec::new();
        for &(name, base) in providers {
            configured.push(Provider {
                name: name.into(),
                base: base.into(),
                ..Provider::default()
            });
        }
        let machine = Machine::new("unused".as_ref(), jiff::Timestamp::UNIX_EPOCH, &[]);
        Chain::new(configured, Vec::new(), options, StateDir::shared(&machine), &Route::default())
    }

    fn names(chain: &Chain, reach: Reach) -> Vec<&str> {
        chain.allowed(reach).map(|link| link.configured.name.as_str()).collect()
    }

    #[test]
    fn local_text_goes_only_to_the_local_server_and_to_own_hosts() {
        let providers = [
            ("cloud", "https://cloud.invalid/v1"),
            ("proxy", "http://127.0.0.1:4000/v1"),
            ("desk", "http://desk.invalid/v1"),
            (LOCAL, ""),
        ];
        let options = Options { own_hosts: vec!["Desk.invalid".into()], ..Options::default() };
        let chain = chain(&providers, options);
        assert_eq!(names(&chain, Reach::Anywhere), ["cloud", "proxy", "desk", LOCAL]);
        assert_eq!(names(&chain, Reach::Local), ["desk", LOCAL]);
    }

    #[test]
    fn a_provider_is_not_local_by_its_name_alone() {
        let chain = chain(&[(LOCAL, "http://localhost:1@far.invalid/v1")], Options::default());
        assert!(names(&chain, Reach::Local).is_empty());
    }

    #[test]
    fn advice_is_given_only_when_no_provider_was_available() {
        let message = |chain: &Chain, cause, reach| {
            chain.failure(Exhausted { cause, reasons: vec!["why".into()] }, reach).message
        };
        let bare = chain(&[(LOCAL, "")], Options::default());
        assert!(message(&bare, Cause::Unavailable, Reach::Anywhere).ends_with(SET_UP));
        assert!(message(&bare, Cause::Unavailable, Reach::Local).ends_with(ONLY_LOCAL));
        assert!(message(&bare, Cause::BadAnswer, Reach::Local).ends_with("why"));
        let set_up = chain(&[("cloud", "https://cloud.invalid/v1")], Options::default());
        assert!(message(&set_up, Cause::Unavailable, Reach::Anywhere).ends_with("why"));
    }
}
