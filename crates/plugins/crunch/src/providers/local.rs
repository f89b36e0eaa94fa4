//! Finds a model server on this machine, and makes sure of what it is before it gets any text.

use std::mem;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use super::{Provider, exchange};

const PROBE_DEADLINE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Software {
    /// llama.cpp has one window, in tokens, for whatever model it serves.
    LlamaCpp {
        window: Option<u64>,
    },
    Vllm,
    Ollama,
    LmStudio,
    /// The server lists models as OpenAI does, and so may be a proxy for a cloud.
    Unknown,
}

struct Server {
    software: Software,
    models: Vec<Value>,
}

/// Returns the local provider with its address and its model filled in, and any other as it is.
pub fn resolve(configured: &Provider, ports: &[u16]) -> Result<Provider> {
    if !configured.is_local() {
        return Ok(configured.clone());
    }
    if configured.base.is_empty() {
        return search(configured, ports);
    }
    // The user named this address, so unknown software is trusted there.
    let server = probe(configured)
        .with_context(|| format!("no model server answers at {}", configured.host()))?;
    with_model(configured.clone(), &server)
}

fn search(configured: &Provider, ports: &[u16]) -> Result<Provider> {
    let mut failure = None;
    for port in ports {
        // A stranger on the port must not get the key either.
        let base = format!("http://127.0.0.1:{port}/v1");
        let candidate = Provider { base, key: None, ..configured.clone() };
        let Some(server) = probe(&candidate) else { continue };
        if server.software == Software::Unknown {
            continue;
        }
        match with_model(candidate, &server) {
            Ok(found) => return Ok(Provider { key: configured.key.clone(), ..found }),
            Err(error) => failure = Some(error),
        }
    }
    Err(failure.unwrap_or_else(|| anyhow!("no Ollama, LM Studio, llama.cpp or vLLM is running")))
}

/// Asks a server what it is. Returns `None` when nothing at the address lists models.
fn probe(provider: &Provider) -> Option<Server> {
    let root = provider.root();
    let fetch = |url: String| exchange::get(provider, &url, PROBE_DEADLINE).unwrap_or_default();
    let fetch_list = |url, key: &str| Some(mem::take(fetch(url).get_mut(key)?.as_array_mut()?));

    let models = fetch_list(format!("{}/models", provider.base), "data")?;
    match models.first().and_then(|model| model["owned_by"].as_str()) {
        Some("llamacpp") => {
            let window =
                fetch(format!("{root}/props"))["default_generation_settings"]["n_ctx"].as_u64();
            return Some(Server { software: Software::LlamaCpp { window }, models });
        }
        Some("vllm") => return Some(Server { software: Software::Vllm, models }),
        _ => {}
    }
    if let Some(models) = fetch_list(format!("{root}/api/tags"), "models") {
        return Some(Server { software: Software::Ollama, models });
    }
    if let Some(mut models) = fetch_list(format!("{root}/api/v0/models"), "data")
        && models.iter().any(|model| model["state"].is_string())
    {
        // The models that are loaded come first.
        models.sort_by_key(|model| model["state"] != "loaded");
        return Some(Server { software: Software::LmStudio, models });
    }
    Some(Server { software: Software::Unknown, models })
}

/// Gives `provider` a model that runs on this machine, and limits that fit the model's window.
fn with_model(mut provider: Provider, server: &Server) -> Result<Provider> {
    let model = if provider.model.is_empty() {
        let first = server.models.iter().find(|model| is_chat_model(model) && !is_remote(model));
        Some(first.context("the local server has no chat model that runs on this machine")?)
    } else {
        server.model_named(&provider.model)
    };
    if model.is_some_and(is_remote) || is_cloud_name(&provider.model) {
        bail!("{} runs in Ollama's cloud, not on this machine", provider.model);
    }
    provider.is_ollama = server.software == Software::Ollama;
    match model {
        Some(model) => provider.model = name_of(model).to_owned(),
        None if provider.is_ollama => bail!("Ollama has no model named {}", provider.model),
        // Other servers may load a model that they do not list, or ignore the name.
        None => {}
    }
    if let Some(window @ 1..) = server.window(model) {
        let window = window as usize;
        provider.output_tokens = provider.output_tokens.min(window / 3);
        provider.input_tokens = window - provider.output_tokens;
    }
    Ok(provider)
}

impl Server {
    fn model_named(&self, name: &str) -> Option<&Value> {
        let tagged = format!("{name}:latest");
        self.models.iter().find(|model| {
            name_of(model).eq_ignore_ascii_case(name)
                || name_of(model).eq_ignore_ascii_case(&tagged)
        })
    }

    /// Returns the tokens that input and output may take together, if the server says.
    fn window(&self, model: Option<&Value>) -> Option<u64> {
        if let Software::LlamaCpp { window: Some(window) } = self.software {
            return Some(window);
        }
        let model = model?;
        model["max_model_len"].as_u64().or(model["loaded_context_length"].as_u64())
    }
}

fn name_of(model: &Value) -> &str {
    model["id"].as_str().or(model["name"].as_str()).unwrap_or_default()
}

fn is_chat_model(model: &Value) -> bool {
    !name_of(model).contains("embed") && model["type"] != "embeddings"
}

fn is_remote(model: &Value) -> bool {
    model["remote_host"].as_str().is_some_and(|host| !host.is_empty())
        || is_cloud_name(name_of(model))
}

fn is_cloud_name(model: &str) -> bool {
    let model = model.to_lowercase();
    model.ends_with(":cloud") || model.ends_with("-cloud")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn choose(model: &str, software: Software) -> Result<Provider> {
        let models = vec![
            json!({"name": "far", "remote_host": "https://ollama.invalid"}),
            json!({"name": "big:120b-Cloud"}),
            json!({"name": "a-embed"}),
            json!({"name": "near:latest", "max_model_len": 3_000}),
        ];
        let provider = Provider { model: model.into(), ..Provider::default() };
        with_model(provider, &Server { software, models })
    }

    #[test]
    fn the_model_is_the_named_one_or_the_first_that_chats_on_this_machine() {
        assert_eq!(choose("", Software::Ollama).unwrap().model, "near:latest");
        assert_eq!(choose("Near", Software::Ollama).unwrap().model, "near:latest");
        assert_eq!(choose("unlisted", Software::Vllm).unwrap().model, "unlisted");
        assert!(choose("unlisted", Software::Ollama).is_err());
    }

    #[test]
    fn a_model_in_the_cloud_is_refused() {
        for model in ["far", "big:120b-cloud", "unlisted:cloud"] {
            let error = choose(model, Software::Unknown).err().unwrap();
            assert!(error.to_string().contains("Ollama's cloud"), "{model}");
        }
    }

    #[test]
    fn input_and_output_share_the_window() {
        let vllm = choose("", Software::Vllm).unwrap();
        assert_eq!([vllm.input_tokens, vllm.output_tokens], [2_000, 1_000]);
        let llama = choose("", Software::LlamaCpp { window: Some(600) }).unwrap();
        assert_eq!([llama.input_tokens, llama.output_tokens], [400, 200]);
    }
}
