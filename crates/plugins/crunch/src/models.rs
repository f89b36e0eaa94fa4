//! `--models`: what a provider has to offer.

use std::io::{self, Write};

use anyhow::{Context as _, Result, ensure};
use base::text;

use crate::Context;
use crate::providers::{Setup, exchange, local};

pub fn list(context: &Context, name: &str) -> Result<()> {
    let providers = Setup::load(&context.machine, &context.options)?.providers;
    let provider = providers
        .iter()
        .find(|provider| provider.name == name)
        .with_context(|| format!("there is no provider named {name:?}"))?;
    ensure!(provider.is_usable(), "{name} is not set up: it needs {}", provider.keys.join(" or "));
    let provider = local::resolve(provider, &context.options.local_ports)?;
    let list = ModelList::at(&provider.base);
    let reply = exchange::get(&provider, &list.url, context.options.timeout())?;
    let models = reply[list.list_field]
        .as_array()
        .with_context(|| format!("{name} does not list its models"))?;
    for model in models {
        let id = model[list.id_field].as_str().unwrap_or_default();
        writeln!(io::stdout(), "{}", text::plain(id))?;
    }
    Ok(())
}

/// Where a provider lists its models, and the fields of its reply that hold them.
struct ModelList {
    url: String,
    list_field: &'static str,
    id_field: &'static str,
}

impl ModelList {
    fn at(base: &str) -> Self {
        // Cloudflare lists its models outside its OpenAI routes.
        if let Some(account) = base.strip_suffix("/ai/v1") {
            let url = format!("{account}/ai/models/search");
            return Self { url, list_field: "result", id_field: "name" };
        }
        Self { url: format!("{base}/models"), list_field: "data", id_field: "id" }
    }
}
