//! One request to one provider.

use std::time::Duration;

use anyhow::ensure;
use jiff::Timestamp;
use serde_json::{Value, json};
use ureq::{Agent, RequestBuilder};

use super::reply::{Fault, Outcome, ProviderError, Reply};
use super::{JsonSupport, Provider};

const TEMPERATURE: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct Prompt<'a> {
    pub system: &'a str,
    pub user: &'a str,
    /// The schema that the answer must fit. `true` asks for any JSON.
    pub schema: Option<&'a Value>,
}

impl<'a> Prompt<'a> {
    pub fn bytes(&self) -> usize {
        self.system.len() + self.user.len()
    }

    pub fn without_schema(&self) -> Self {
        Self { schema: None, ..*self }
    }

    /// Returns the schema, unless `provider` has no way to be asked for JSON.
    pub fn schema_for(&self, provider: &Provider) -> Option<&'a Value> {
        if provider.json == JsonSupport::None { None } else { self.schema }
    }
}

/// Whether a request may go through the proxy that the environment names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proxy {
    Allowed,
    Bypassed,
}

/// Makes a client that follows no redirect, which would carry the text to a host that nobody chose.
pub fn agent(provider: &Provider, deadline: Duration, proxy: Proxy) -> Agent {
    let mut config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_global(Some(deadline));
    if proxy == Proxy::Bypassed || provider.is_on_loopback() {
        config = config.proxy(None);
    }
    config.build().into()
}

fn signed<B>(request: RequestBuilder<B>, provider: &Provider) -> RequestBuilder<B> {
    match &provider.key {
        Some(key) => request.header("authorization", format!("Bearer {key}")),
        None => request,
    }
}

/// Fetches JSON, such as a list of models.
pub fn get(provider: &Provider, url: &str, deadline: Duration) -> anyhow::Result<Value> {
    let proxy = if provider.is_local() { Proxy::Bypassed } else { Proxy::Allowed };
    let mut response = signed(agent(provider, deadline, proxy).get(url), provider).call()?;
    let status = response.status();
    ensure!(status.is_success(), "{} answered {status}", provider.name);
    Ok(serde_json::from_str(&response.body_mut().read_to_string()?)?)
}

pub fn send(agent: &Agent, provider: &Provider, prompt: &Prompt) -> Outcome {
    let unreachable =
        |error: ureq::Error| ProviderError::new(Fault::Unreachable, error.to_string());
    let mut response = signed(agent.post(chat_url(provider)), provider)
        .content_type("application/json")
        .send(request_body(provider, prompt).to_string())
        .map_err(unreachable)?;
    let body = response.body_mut().read_to_string().map_err(unreachable)?;
    let reply = Reply {
        status: response.status(),
        headers: response.headers(),
        body: &body,
        received: Timestamp::now(),
    };
    reply.answer(provider, prompt)
}

fn chat_url(provider: &Provider) -> String {
    if provider.is_ollama {
        // Ollama's OpenAI route cuts a long input without a word, so its own is used.
        format!("{}/api/chat", provider.root())
    } else {
        format!("{}/chat/completions", provider.base)
    }
}

fn request_body(provider: &Provider, prompt: &Prompt) -> Value {
    let mut messages = Vec::new();
    if !prompt.system.is_empty() {
        messages.push(json!({"role": "system", "content": prompt.system}));
    }
    messages.push(json!({"role": "user", "content": prompt.user}));
    let mut body = json!({"model": provider.model, "messages": messages, "stream": false});
    let schema = prompt.schema_for(provider);
    // Thoughts count against the budget for the answer. gpt-oss can only be told to have few.
    let must_think = provider.model.contains("gpt-oss");
    if provider.is_ollama {
        body["think"] = if must_think { "low".into() } else { false.into() };
        body["truncate"] = false.into();
        body["shift"] = false.into();
        body["options"] =
            json!({"temperature": TEMPERATURE, "num_predict": provider.output_tokens});
        if let Some(schema) = schema {
            body["format"] = if schema.is_object() { schema.clone() } else { "json".into() };
        }
    } else {
        body["temperature"] = TEMPERATURE.into();
        body[&provider.output_field] = provider.output_tokens.into();
        if must_think {
            body["reasoning_effort"] = "low".into();
        }
        if let Some(schema) = schema {
            body["response_format"] = response_format(provider, schema);
        }
    }
    for (key, value) in &provider.body {
        body[key] = value.clone();
    }
    body
}

fn response_format(provider: &Provider, schema: &Value) -> Value {
    if schema.is_object() && provider.json == JsonSupport::Schema {
        json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}})
    } else {
        json!({"type": "json_object"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_asked_for_in_the_best_way_that_the_provider_has() {
        let object = json!({"type": "object"});
        let any = json!(true);
        let cases = [
            (JsonSupport::Schema, &object, Some("json_schema")),
            (JsonSupport::Schema, &any, Some("json_object")),
            (JsonSupport::Object, &object, Some("json_object")),
            (JsonSupport::None, &object, None),
        ];
        for (json, schema, format) in cases {
            let prompt = Prompt { system: "", user: "text", schema: Some(schema) };
            let body = request_body(&Provider { json, ..Provider::default() }, &prompt);
            assert_eq!(body["response_format"]["type"].as_str(), format);
            assert_eq!(body["messages"], json!([{"role": "user", "content": "text"}]));
        }
    }

    #[test]
    fn a_model_is_told_to_think_as_little_as_it_can() {
        let cases = [
            ("qwen3", true, "think", json!(false)),
            ("gpt-oss:20b", true, "think", json!("low")),
            ("openai/gpt-oss-120b", false, "reasoning_effort", json!("low")),
            ("llama-3.3", false, "reasoning_effort", Value::Null),
        ];
        for (model, is_ollama, field, value) in cases {
            let provider = Provider { model: model.into(), is_ollama, ..Provider::default() };
            let body = request_body(&provider, &Prompt { system: "", user: "text", schema: None });
            assert_eq!(body[field], value, "{model}");
        }
    }

    #[test]
    fn ollama_is_told_to_cut_nothing() {
        let base = "http://localhost:11434/v1".to_owned();
        let ollama = Provider { base, is_ollama: true, ..Provider::default() };
        let body = request_body(&ollama, &Prompt { system: "", user: "text", schema: None });
        assert_eq!(chat_url(&ollama), "http://localhost:11434/api/chat");
        assert_eq!([&body["truncate"], &body["shift"]], [false, false]);
    }
}
