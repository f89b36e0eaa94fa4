//! What a provider's reply really means, whatever its status says.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use ureq::http::{HeaderMap, StatusCode};

use super::exchange::Prompt;
use super::{Provider, resets};

const USUAL_WAIT: SignedDuration = SignedDuration::from_secs(20);
const LOADING_WAIT: SignedDuration = SignedDuration::from_secs(3);
const NO_CREDIT_WAIT: SignedDuration = SignedDuration::from_hours(1);
/// A smaller count of tokens read is too small to be a model's whole window.
const MIN_WINDOW_TOKENS: usize = 256;
/// Models' windows are multiples of this.
const WINDOW_STEP_TOKENS: usize = 512;
/// The words with which vendors say that the input does not fit.
const TOO_LONG: [&str; 10] = [
    "context length",
    "context_length",
    "context size",
    "context_size",
    "context window",
    "context_window",
    "too large",
    "too long",
    "maximum context",
    "exceeds max length",
];
/// The words with which vendors say that the day's quota or the credit is used up.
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
/// The words with which OpenRouter says that its moderation refused this one input.
const FLAGGED: [&str; 2] = ["flagged", "moderation"];
/// The words with which OpenRouter says that the account's settings rule out every route.
const RULED_OUT: [&str; 3] = ["data policy", "settings/privacy", "guardrail"];
/// The fields of an error that hold the vendor's own words. Others may quote the model or the input.
const OWN_WORDS: [&str; 5] = ["/message", "/code", "/type", "/status", "/metadata/raw"];
/// The words with which vendors say that they no longer have a model.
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

/// The kind of a provider's failure, which decides what is tried next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The provider is busy or rate limited.
    Wait(SignedDuration),
    /// Its quota or its credit is used up.
    SpentFor(SignedDuration),
    /// This input never fits.
    TooLong,
    /// The key or the model is wrong, so no other request will do better.
    Misconfigured,
    /// The request may succeed without its schema.
    FormatRefused,
    BadAnswer,
    Unreachable,
}

impl Fault {
    /// Returns how long the provider should be left alone, if time is what it needs.
    pub fn wait(self) -> Option<SignedDuration> {
        match self {
            Self::Wait(wait) | Self::SpentFor(wait) => Some(wait),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct ProviderError {
    pub fault: Fault,
    /// The words for the user. They may quote a key.
    pub reason: String,
}

impl ProviderError {
    pub fn new(fault: Fault, reason: impl Into<String>) -> Self {
        Self { fault, reason: reason.into() }
    }
}

/// A provider's answer, or why there is none.
pub type Outcome = Result<String, ProviderError>;

/// An HTTP response that has been read whole.
pub struct Reply<'a> {
    pub status: StatusCode,
    pub headers: &'a HeaderMap,
    pub body: &'a str,
    pub received: Timestamp,
}

impl Reply<'_> {
    /// Returns the answer to `prompt`, if the provider read all of it and answered in full.
    pub fn answer(&self, provider: &Provider, prompt: &Prompt) -> Outcome {
        let parsed: Value = serde_json::from_str(self.body).unwrap_or_default();
        // Some vendors wrap an error in a list.
        let json = parsed.get(0).unwrap_or(&parsed);
        let choice = if provider.is_ollama { json } else { &json["choices"][0] };
        let error = [&json["error"], &choice["error"], &json["errors"][0]]
            .into_iter()
            .find(|error| !error.is_null());
        if error.is_some() || !self.status.is_success() {
            return Err(self.error(json, error, provider, prompt));
        }
        check_finished(choice)?;
        check_input_was_read(json, provider, prompt)?;
        match without_thoughts(&text_of(&choice["message"]["content"]), prompt) {
            "" => Err(ProviderError::new(Fault::BadAnswer, "the answer was empty")),
            answer => Ok(answer.to_owned()),
        }
    }

    fn error(
        &self,
        json: &Value,
        error: Option<&Value>,
        provider: &Provider,
        prompt: &Prompt,
    ) -> ProviderError {
        // A router reports the status of the provider behind it inside a successful reply.
        let status = match error.and_then(|error| error["code"].as_u64()) {
            Some(code) if self.status.is_success() => code,
            _ => self.status.as_u16().into(),
        };
        let details = own_words(error.unwrap_or(json)).unwrap_or_else(|| self.body.to_lowercase());
        let message = error
            .and_then(|error| error["message"].as_str().or(error.as_str()))
            .or(json["message"].as_str())
            .unwrap_or(self.body);
        let ProviderError { fault, reason } = self.classify(status, &details, provider, prompt);
        ProviderError::new(fault, format!("{reason}HTTP {status}: {message}"))
    }

    /// Returns the fault, with the advice that goes before the provider's own words.
    fn classify(
        &self,
        status: u64,
        details: &str,
        provider: &Provider,
        prompt: &Prompt,
    ) -> ProviderError {
        let says = |words: &[&str]| words.iter().any(|word| details.contains(word));
        let reset = || resets::from_headers(self.headers, self.received);
        let too_long = || ProviderError::new(Fault::TooLong, "the input does not fit. ");
        match status {
            413 => too_long(),
            403 if says(&FLAGGED) => ProviderError::new(Fault::BadAnswer, "it refused this text. "),
            401 | 403 => ProviderError::new(Fault::Misconfigured, "its key was refused. "),
            402 => ProviderError::new(Fault::SpentFor(NO_CREDIT_WAIT), "out of credit. "),
            429 if says(&["request too large"]) => too_long(),
            429 if says(&SPENT) => {
                let wait = reset().unwrap_or(resets::until_midnight(self.received));
                ProviderError::new(Fault::SpentFor(wait), "done for today. ")
            }
            429 => ProviderError::new(Fault::Wait(reset().unwrap_or(USUAL_WAIT)), "rate limited. "),
            503 if says(&["loading"]) => {
                ProviderError::new(Fault::Wait(LOADING_WAIT), "still loading. ")
            }
            _ if says(&TOO_LONG) => too_long(),
            404 if says(&RULED_OUT) => ProviderError::new(
                Fault::Misconfigured,
                "your account's privacy settings rule out every route to this model. ",
            ),
            404 | 410 => retired(provider),
            _ if says(&RETIRED) => retired(provider),
            400 | 422 if prompt.schema_for(provider).is_some() => {
                ProviderError::new(Fault::FormatRefused, "")
            }
            200 | 400 | 422 => ProviderError::new(Fault::BadAnswer, ""),
            _ => ProviderError::new(Fault::Unreachable, ""),
        }
    }
}

/// Returns what the vendor itself says in `error`, in lower case.
fn own_words(error: &Value) -> Option<String> {
    let mut fields: Vec<_> = OWN_WORDS.iter().filter_map(|field| error.pointer(field)).collect();
    if error.is_string() {
        fields.push(error);
    }
    let words: Vec<_> = fields.into_iter().map(base::json::as_text).collect();
    if words.is_empty() { None } else { Some(words.join(" ").to_lowercase()) }
}

fn retired(provider: &Provider) -> ProviderError {
    let Provider { model, name, .. } = provider;
    let advice = format!(
        "{model} seems to be retired: choose one from `crunch --models {name}` and set {}. ",
        provider.variable("MODEL")
    );
    ProviderError::new(Fault::Misconfigured, advice)
}

fn check_finished(choice: &Value) -> Result<(), ProviderError> {
    match choice["finish_reason"].as_str().or(choice["done_reason"].as_str()) {
        None | Some("stop") => Ok(()),
        Some(reason @ ("model_context_window_exceeded" | "model_length")) => {
            Err(ProviderError::new(Fault::TooLong, format!("the input does not fit ({reason})")))
        }
        Some(reason) => {
            Err(ProviderError::new(Fault::BadAnswer, format!("the answer was cut off ({reason})")))
        }
    }
}

/// Some servers cut a long input without a word, and only their count of tokens shows it.
fn check_input_was_read(
    json: &Value,
    provider: &Provider,
    prompt: &Prompt,
) -> Result<(), ProviderError> {
    let count = json["usage"]["prompt_tokens"].as_u64().or(json["prompt_eval_count"].as_u64());
    let tokens = count.unwrap_or(0) as usize;
    if tokens < MIN_WINDOW_TOKENS {
        return Ok(());
    }
    // Each word is at least one token, but Ollama does not count what it had cached.
    let is_short_of_words =
        !provider.is_ollama && tokens < prompt.user.split_whitespace().count() * 4 / 5;
    // A token rarely stands for more than five bytes.
    let is_at_a_window =
        tokens.is_multiple_of(WINDOW_STEP_TOKENS) && tokens * 5 < prompt.user.len();
    if is_short_of_words || is_at_a_window {
        let reason = format!("it read only {tokens} tokens of the input");
        return Err(ProviderError::new(Fault::TooLong, reason));
    }
    Ok(())
}

/// A message's content is a string, or a list of parts of which only some are text.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts
            .iter()
            .filter(|part| part["type"] == "text")
            .filter_map(|part| part["text"].as_str())
            .collect(),
        _ => String::new(),
    }
}

/// Some models' templates write the opening tag for them, so that only the closing one is sent.
fn without_thoughts<'a>(text: &'a str, prompt: &Prompt) -> &'a str {
    const OPENING: &str = "<think>";
    const CLOSING: &str = "</think>";
    let text = text.trim();
    let Some((before, answer)) = text.split_once(CLOSING) else {
        return if text.starts_with(OPENING) { "" } else { text };
    };
    // The answer about a text that has the tag may quote it, though hardly on a line of its own.
    let is_on_its_own_line = before.ends_with('\n') && answer.starts_with('\n');
    let may_be_quoted = prompt.user.contains(CLOSING) && !is_on_its_own_line;
    let is_lone = !before.contains(OPENING) && !may_be_quoted;
    if text.starts_with(OPENING) || is_lone { answer.trim() } else { text }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const PROMPT: Prompt = Prompt { system: "", user: "text", schema: None };

    /// Reads a reply that arrives two hours before midnight, in UTC.
    fn read(status: u16, body: &Value, provider: &Provider, prompt: &Prompt) -> Outcome {
        let reply = Reply {
            status: StatusCode::from_u16(status).unwrap(),
            headers: &HeaderMap::new(),
            body: &body.to_string(),
            received: "2026-01-01T22:00:00Z".parse().unwrap(),
        };
        reply.answer(provider, prompt)
    }

    fn fault(status: u16, body: &Value, prompt: &Prompt) -> Fault {
        read(status, body, &Provider::default(), prompt).unwrap_err().fault
    }

    fn choice(content: impl Into<Value>, reason: &str) -> Value {
        json!({"choices": [{"message": {"content": content.into()}, "finish_reason": reason}]})
    }

    #[test]
    fn an_error_is_classified_by_its_status_and_its_words() {
        let cases = [
            (400, "Maximum context length exceeded", Fault::TooLong),
            (400, "The model has been decommissioned", Fault::Misconfigured),
            (400, "Prompt exceeds max length", Fault::TooLong),
            (403, "Your input was flagged", Fault::BadAnswer),
            (403, "Forbidden", Fault::Misconfigured),
            (400, "Bad request", Fault::BadAnswer),
            (401, "The key is too long", Fault::Misconfigured),
            (402, "Pay first", Fault::SpentFor(NO_CREDIT_WAIT)),
            (404, "No endpoints", Fault::Misconfigured),
            (413, "Rate limit exceeded", Fault::TooLong),
            (429, "Slow down", Fault::Wait(USUAL_WAIT)),
            (429, "Request too large for the daily limit", Fault::TooLong),
            (429, "50 requests per day", Fault::SpentFor(SignedDuration::from_hours(2))),
            (500, "Internal error", Fault::Unreachable),
            (503, "Loading model", Fault::Wait(LOADING_WAIT)),
        ];
        for (status, message, expected) in cases {
            let body = json!({"error": {"message": message}});
            assert_eq!(fault(status, &body, &PROMPT), expected, "{message}");
        }
    }

    #[test]
    fn an_error_is_found_wherever_a_vendor_puts_it() {
        let error = json!({"code": 429, "message": "slow down"});
        let cases = [
            (200, json!({"error": error})),
            (200, json!({"choices": [{"message": {"content": "half"}, "error": error}]})),
            (429, json!([{"error": error}])),
            (429, json!({"errors": [{"code": 3040, "message": "slow down"}]})),
            (429, json!({"error": "slow down"})),
            (429, json!({"message": "slow down"})),
        ];
        for (status, body) in cases {
            let error = read(status, &body, &Provider::default(), &PROMPT).unwrap_err();
            assert_eq!(error.reason, "rate limited. HTTP 429: slow down", "{body}");
        }
    }

    #[test]
    fn the_models_own_words_in_an_error_are_not_the_vendors() {
        for words in ["The file does not exist", "The line is too long"] {
            let error = json!({"code": "json_validate_failed", "failed_generation": words});
            assert_eq!(fault(400, &json!({"error": error}), &PROMPT), Fault::BadAnswer);
        }
        let relayed = json!({"message": "Provider error", "metadata": {"raw": "Input too long"}});
        assert_eq!(fault(400, &json!({"error": relayed}), &PROMPT), Fault::TooLong);
    }

    #[test]
    fn privacy_settings_are_not_taken_for_a_retired_model() {
        let body = json!({"error": {"message": "No endpoints found matching your data policy"}});
        let reason = read(404, &body, &Provider::default(), &PROMPT).unwrap_err().reason;
        assert!(reason.starts_with("your account's privacy settings"), "{reason}");
    }

    #[test]
    fn a_tag_that_the_answer_quotes_stays() {
        let prompt = Prompt { user: "Why does </think> show?", ..PROMPT };
        for answer in ["The </think> tag leaks.", "Wrap it in <think> and </think>."] {
            assert_eq!(without_thoughts(answer, &prompt), answer);
        }
        assert_eq!(without_thoughts("hm\n</think>\n\nIt leaks.", &prompt), "It leaks.");
    }

    #[test]
    fn a_bad_request_with_a_schema_is_blamed_on_the_schema() {
        let prompt = Prompt { schema: Some(&Value::Bool(true)), ..PROMPT };
        assert_eq!(fault(400, &json!({}), &prompt), Fault::FormatRefused);
    }

    #[test]
    fn a_success_without_a_whole_answer_is_a_failure() {
        let cases = [
            (choice("half", "length"), Fault::BadAnswer),
            (choice("half", "model_length"), Fault::TooLong),
            (choice(Value::Null, "stop"), Fault::BadAnswer),
            (choice("<think>hm", "stop"), Fault::BadAnswer),
            (json!("<html>"), Fault::BadAnswer),
        ];
        for (body, expected) in cases {
            assert_eq!(fault(200, &body, &PROMPT), expected, "{body}");
        }
    }

    #[test]
    fn thoughts_are_left_out() {
        let parts = json!([{"type": "thinking", "text": "hm"}, {"type": "text", "text": "Paris"}]);
        for content in
            [json!(" Paris\n"), json!("<think>hm</think>\nParis"), json!("hm</think>Paris"), parts]
        {
            let answer = read(200, &choice(content, "stop"), &Provider::default(), &PROMPT);
            assert_eq!(answer.unwrap(), "Paris");
        }
    }

    #[test]
    fn an_input_that_was_cut_in_silence_is_too_long() {
        let prompt = Prompt { user: &"word ".repeat(2_000), ..PROMPT };
        let mut body = choice("fine", "stop");
        body["usage"] = json!({"prompt_tokens": 1_000});
        assert_eq!(fault(200, &body, &prompt), Fault::TooLong);
        body["usage"] = json!({"prompt_tokens": 2_048});
        assert!(read(200, &body, &Provider::default(), &prompt).is_ok());

        let ollama = Provider { is_ollama: true, ..Provider::default() };
        let counted = |tokens| json!({"message": {"content": "fine"}, "prompt_eval_count": tokens});
        assert!(read(200, &counted(1_000), &ollama, &prompt).is_ok());
        assert!(read(200, &counted(1_024), &ollama, &prompt).is_err());
    }
}
