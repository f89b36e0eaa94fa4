//! One request to one provider, and what its reply really means.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Response};
use ureq::{Agent, Body, RequestBuilder};

use super::{JsonSupport, Provider};

const USUAL_WAIT: SignedDuration = SignedDuration::from_secs(20);
const DAY: SignedDuration = SignedDuration::from_hours(24);
const TOO_LONG: [&str; 9] = [
    "context length",
    "context_length",
    "context size",
    "context_size",
    "context window",
    "context_window",
    "too large",
    "too long",
    "maximum context",
];
const SPENT: [&str; 10] = [
    "per day",
    "per-day",
    "daily",
    "(tpd)",
    "(rpd)",
    "3036",
    "balance",
    "insufficient",
    "locked",
    "arrears",
];
const RETIRED: [&str; 8] = [
    "decommissioned",
    "deprecated",
    "model_not_found",
    "invalid model",
    "not a valid model",
    "unknown model",
    "no such model",
    "does not exist",
];

pub struct Prompt<'a> {
    pub system: &'a str,
    pub user: &'a str,
    /// `true` asks for any JSON.
    pub schema: Option<&'a Value>,
}

impl Prompt<'_> {
    pub fn bytes(&self) -> usize {
        self.system.len() + self.user.len()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Wait(SignedDuration),
    SpentFor(SignedDuration),
    /// This input never fits.
    TooLong,
    /// The key or the model is wrong, so no other request will do better.
    Misconfigured,
    FormatRefused,
    BadAnswer,
    Unreachable,
}

pub type Outcome = Result<String, (Fault, String)>;

/// Follows no redirect, which would carry the text to a host that nobody chose.
pub fn agent(provider: &Provider, deadline: Duration, is_direct: bool) -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_global(Some(deadline));
    if is_direct || provider.is_on_loopback() { config.proxy(None) } else { config }.build().into()
}

fn signed<B>(request: RequestBuilder<B>, provider: &Provider) -> RequestBuilder<B> {
    match &provider.key {
        Some(key) => request.header("authorization", format!("Bearer {key}")),
        None => request,
    }
}

pub fn get(provider: &Provider, url: &str, deadline: Duration) -> anyhow::Result<Value> {
    let mut response =
        signed(agent(provider, deadline, provider.name == super::LOCAL).get(url), provider)
            .call()?;
    anyhow::ensure!(
        response.status().is_success(),
        "{} answered {}",
        provider.name,
        response.status()
    );
    Ok(serde_json::from_str(&response.body_mut().read_to_string()?)?)
}

pub fn send(agent: &Agent, provider: &Provider, prompt: &Prompt, with_format: bool) -> Outcome {
    let system =
        (!prompt.system.is_empty()).then(|| json!({"role": "system", "content": prompt.system}));
    let messages: Value =
        system.into_iter().chain([json!({"role": "user", "content": prompt.user})]).collect();
    let mut body = json!({"model": provider.model, "messages": messages, "stream": false});
    let schema = prompt.schema.filter(|_| with_format && provider.json != JsonSupport::None);
    let url = if provider.is_ollama {
        // Its OpenAI route cuts a long input without a word.
        (body["truncate"], body["shift"]) = (false.into(), false.into());
        body["options"] = json!({"temperature": 0.2, "num_predict": provider.output_tokens});
        schema.into_iter().for_each(|schema| {
            body["format"] = if schema.is_object() { schema.clone() } else { "json".into() }
        });
        format!("{}/api/chat", provider.base.trim_end_matches("/v1"))
    } else {
        (body["temperature"], body["max_tokens"]) = (0.2.into(), provider.output_tokens.into());
        match schema {
            Some(schema) if schema.is_object() && provider.json == JsonSupport::Schema => {
                body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}});
            }
            Some(_) => body["response_format"] = json!({"type": "json_object"}),
            None => {}
        }
        format!("{}/chat/completions", provider.base)
    };
    provider.body.iter().for_each(|(key, value)| body[key] = value.clone());
    let response =
        signed(agent.post(url), provider).content_type("application/json").send(body.to_string());
    read(
        response.map_err(|error| (Fault::Unreachable, error.to_string()))?,
        provider,
        prompt,
        schema.is_some(),
    )
}

fn read(
    mut response: Response<Body>,
    provider: &Provider,
    prompt: &Prompt,
    has_format: bool,
) -> Outcome {
    let text = response
        .body_mut()
        .read_to_string()
        .map_err(|error| (Fault::Unreachable, error.to_string()))?;
    let parsed: Value = serde_json::from_str(&text).unwrap_or_default();
    let reply = parsed.get(0).unwrap_or(&parsed);
    let choice = if provider.is_ollama { reply } else { &reply["choices"][0] };
    let error = [&reply["error"], &choice["error"], &reply["errors"][0]]
        .into_iter()
        .find(|error| !error.is_null());
    if error.is_some() || !response.status().is_success() {
        let inner = error
            .and_then(|error| error["code"].as_u64())
            .filter(|_| response.status().is_success());
        let status = inner.unwrap_or(response.status().as_u16().into());
        let message = error
            .and_then(|error| error["message"].as_str().or(error.as_str()))
            .or(reply["message"].as_str())
            .unwrap_or(&text);
        let details = error.map_or(text.clone(), Value::to_string).to_lowercase();
        let (fault, advice) = classify(status, &details, response.headers(), provider, has_format);
        return Err((fault, format!("{advice}HTTP {status}: {message}")));
    }

    match choice["finish_reason"].as_str().or(choice["done_reason"].as_str()) {
        None | Some("stop") => {}
        Some(reason @ ("model_context_window_exceeded" | "model_length")) => {
            return Err((Fault::TooLong, format!("the input does not fit ({reason})")));
        }
        Some(reason) => {
            return Err((Fault::BadAnswer, format!("the answer was cut off ({reason})")));
        }
    }
    let tokens_read = reply["usage"]["prompt_tokens"]
        .as_u64()
        .or(reply["prompt_eval_count"].as_u64())
        .unwrap_or(0) as usize;
    // Each word is at least one token. Ollama does not count what it had cached.
    let is_short_of_words =
        !provider.is_ollama && tokens_read < prompt.user.split_whitespace().count() * 4 / 5;
    let is_at_a_window = tokens_read.is_multiple_of(512) && tokens_read * 5 < prompt.user.len();
    if tokens_read >= 256 && (is_short_of_words || is_at_a_window) {
        return Err((Fault::TooLong, format!("it read only {tokens_read} tokens of the input")));
    }
    let content = &choice["message"]["content"];
    let parts = content
        .as_array()
        .into_iter()
        .flatten()
        .filter(|part| part["type"] == "text")
        .map(|part| &part["text"]);
    let answer: String = parts.chain([content]).filter_map(Value::as_str).collect();
    let answer = match answer.trim().strip_prefix("<think>") {
        Some(thought) => thought.split_once("</think>").map_or("", |(_, after)| after.trim()),
        None => answer.trim(),
    };
    if answer.is_empty() {
        Err((Fault::BadAnswer, "the answer was empty".into()))
    } else {
        Ok(answer.to_owned())
    }
}

fn classify(
    status: u64,
    details: &str,
    headers: &HeaderMap,
    provider: &Provider,
    has_format: bool,
) -> (Fault, String) {
    let says = |words: &[&str]| words.iter().any(|word| details.contains(word));
    let until_midnight =
        DAY - SignedDuration::from_secs(Timestamp::now().as_second() % DAY.as_secs());
    let (fault, advice) = match status {
        413 => (Fault::TooLong, "the input does not fit. "),
        401 | 403 => (Fault::Misconfigured, "its key was refused. "),
        402 => (Fault::SpentFor(SignedDuration::from_hours(1)), "out of credit. "),
        429 if says(&["request too large"]) => (Fault::TooLong, "the input does not fit. "),
        429 if says(&SPENT) => {
            (Fault::SpentFor(reset(headers).unwrap_or(until_midnight)), "done for today. ")
        }
        429 => (Fault::Wait(reset(headers).unwrap_or(USUAL_WAIT)), "rate limited. "),
        503 if says(&["loading"]) => (Fault::Wait(SignedDuration::from_secs(3)), "still loading. "),
        _ if says(&TOO_LONG) => (Fault::TooLong, "the input does not fit. "),
        _ if [404, 410].contains(&status) || says(&RETIRED) => {
            let (model, name, variable) =
                (&provider.model, &provider.name, provider.variable("MODEL"));
            return (
                Fault::Misconfigured,
                format!(
                    "{model} seems to be retired: choose one from `crunch --models {name}` and set {variable}. "
                ),
            );
        }
        400 | 422 if has_format => (Fault::FormatRefused, ""),
        200 | 400 | 422 => (Fault::BadAnswer, ""),
        _ => (Fault::Unreachable, ""),
    };
    (fault, advice.to_owned())
}

/// Vendors give seconds, `2m59.56s`, an HTTP date, or a time in epoch seconds or milliseconds.
fn reset(headers: &HeaderMap) -> Option<SignedDuration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let parse = |text: &str| {
        let now = Timestamp::now();
        match text.parse::<f64>() {
            Ok(number) if number > 1e12 => {
                SignedDuration::try_from_secs_f64(number / 1e3 - now.as_second() as f64).ok()
            }
            Ok(number) if number > 1e9 => {
                SignedDuration::try_from_secs_f64(number - now.as_second() as f64).ok()
            }
            Ok(seconds) => SignedDuration::try_from_secs_f64(seconds).ok(),
            Err(_) => text.parse().ok().or_else(|| {
                Some(jiff::fmt::rfc2822::parse(text).ok()?.timestamp().duration_since(now))
            }),
        }
    };
    let limits = ["", "-requests", "-requests-day", "-tokens", "-tokens-minute"];
    let resets = |only_spent: bool| {
        let chosen = limits.iter().filter(move |limit| {
            !only_spent || header(&format!("x-ratelimit-remaining{limit}")) == Some("0")
        });
        chosen.filter_map(|limit| parse(header(&format!("x-ratelimit-reset{limit}"))?))
    };
    let wait = header("retry-after")
        .and_then(parse)
        .or_else(|| resets(true).max())
        .or_else(|| resets(false).min())?;
    Some(wait.clamp(SignedDuration::from_millis(100), DAY))
}
