//! Finds a model server on this machine, and makes sure of what it is before it gets any text.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::Provider;
use super::exchange::get;

const PROBE_DEADLINE: Duration = Duration::from_secs(2);

pub fn find(template: &Provider, ports: &[u16]) -> Result<Provider> {
    if !template.base.is_empty() {
        return identify(template.clone(), true)?
            .with_context(|| format!("no model server answers at {}", template.host()));
    }
    let mut failure = None;
    for port in ports {
        // A stranger on the port must not get the key either.
        match identify(
            Provider { base: format!("http://127.0.0.1:{port}/v1"), key: None, ..template.clone() },
            false,
        ) {
            Ok(Some(found)) => return Ok(Provider { key: template.key.clone(), ..found }),
            other => failure = other.err().or(failure),
        }
    }
    Err(failure
        .unwrap_or_else(|| anyhow::anyhow!("no Ollama, LM Studio, llama.cpp or vLLM is running")))
}

fn identify(mut provider: Provider, is_named_by_user: bool) -> Result<Option<Provider>> {
    let root = provider.base.trim_end_matches("/v1").to_owned();
    let fetch = |url: String| get(&provider, &url, PROBE_DEADLINE).unwrap_or_default();
    let list = |mut reply: Value, key: &str| {
        reply.get_mut(key).and_then(Value::as_array_mut).map(std::mem::take)
    };
    let Some(mut models) = list(fetch(format!("{}/models", provider.base)), "data") else {
        return Ok(None);
    };

    let owner =
        models.first().and_then(|model| model["owned_by"].as_str()).unwrap_or_default().to_owned();
    let (mut is_ollama, mut window) = (false, None);
    if owner == "llamacpp" {
        window = fetch(format!("{root}/props"))["default_generation_settings"]["n_ctx"].as_u64();
    } else if owner == "vllm" {
    } else if let Some(tags) = list(fetch(format!("{root}/api/tags")), "models") {
        (models, is_ollama) = (tags, true);
    } else if let Some(mut studio) = list(fetch(format!("{root}/api/v0/models")), "data")
        .filter(|models| models.iter().any(|model| model["state"].is_string()))
    {
        studio.sort_by_key(|model| model["state"] != "loaded");
        models = studio;
    } else if !is_named_by_user {
        return Ok(None);
    }

    let name_of = |model: &Value| {
        model["id"].as_str().or(model["name"].as_str()).unwrap_or_default().to_owned()
    };
    let is_remote = |model: &Value| {
        model["remote_host"].as_str().is_some_and(|host| !host.is_empty())
            || is_cloud_name(&name_of(model))
    };
    let model = if provider.model.is_empty() {
        let chats = |model: &&Value| {
            !is_remote(model) && !name_of(model).contains("embed") && model["type"] != "embeddings"
        };
        Some(
            models
                .iter()
                .find(chats)
                .context("the local server has no chat model that runs on this machine")?,
        )
    } else {
        let wanted = [provider.model.clone(), format!("{}:latest", provider.model)];
        models
            .iter()
            .find(|model| wanted.iter().any(|name| name.eq_ignore_ascii_case(&name_of(model))))
    };
    if model.is_some_and(is_remote) || is_cloud_name(&provider.model) {
        bail!("{} runs in Ollama's cloud, not on this machine", provider.model);
    }
    if model.is_none() && is_ollama {
        bail!("Ollama has no model named {}", provider.model);
    }
    let window = window.or_else(|| {
        ["max_model_len", "loaded_context_length"].iter().find_map(|key| model?[key].as_u64())
    });
    if let Some(window) = window.map(|tokens| tokens as usize).filter(|&tokens| tokens > 0) {
        provider.output_tokens = provider.output_tokens.min(window / 3);
        provider.input_tokens = window - provider.output_tokens;
    }
    Ok(Some(Provider {
        model: model.map_or(provider.model.clone(), name_of),
        is_ollama,
        ..provider
    }))
}

fn is_cloud_name(model: &str) -> bool {
    [":cloud", "-cloud"].iter().any(|ending| model.to_lowercase().ends_with(ending))
}
