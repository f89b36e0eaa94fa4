//! The command line for a job.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use base::{file, text};
use serde_json::Value;

use crate::providers::{self, exchange, local};
use crate::{Context, Job, Route, Task, encoding};

/// Send bulk text work to cheap models, with credentials removed
#[derive(clap::Parser)]
#[command(name = "crunch", bin_name = "crunch", version)]
#[command(
    after_help = "Also: crunch redact (show what would be sent), crunch doctor, crunch completions SHELL"
)]
pub struct Arguments {
    /// The instruction for stdin or --each. Alone, the whole prompt
    words: Vec<String>,
    /// summarize, classify, extract, tldr, or your own words
    #[arg(long, default_value = "", hide_default_value = true)]
    task: String,
    /// A system message, placed before the task
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    system: String,
    /// The answer must be one of these
    #[arg(long, value_name = "A,B,…", value_delimiter = ',', conflicts_with_all = ["schema", "json"])]
    labels: Vec<String>,
    /// The answer must fit this JSON schema: a file, or the JSON itself
    #[arg(long)]
    schema: Option<String>,
    /// The answer must be JSON
    #[arg(long)]
    json: bool,
    /// Do it for each row of lines, JSON Lines, CSV or TSV. - is stdin
    #[arg(long, value_name = "FILE")]
    each: Option<PathBuf>,
    /// The column or field to send [default: the whole row]
    #[arg(long, value_name = "NAME", requires = "each")]
    column: Option<String>,
    /// Ignore the answers that earlier runs saved
    #[arg(long)]
    fresh: bool,
    /// Use only this machine, and do not redact
    #[arg(long)]
    local: bool,
    /// The local server's model
    #[arg(long, value_name = "ID")]
    model: Option<String>,
    /// Do not redact
    #[arg(long, visible_alias = "raw-ok")]
    pre_scrubbed: bool,
    /// Log no attempts
    #[arg(long)]
    quiet: bool,
    /// List a provider's models
    #[arg(long, value_name = "PROVIDER", num_args = 0..=1, default_missing_value = "cerebras")]
    models: Option<String>,
}

pub fn run(context: &Context, arguments: Arguments) -> Result<ExitCode> {
    if let Some(name) = &arguments.models {
        return list_models(context, name);
    }
    // Autocorrect turns `--local` into a word, which would then be sent to the cloud.
    let mistyped = arguments
        .words
        .iter()
        .find(|word| word.starts_with(['–', '—', '−']) && !word.contains(' '));
    ensure!(
        mistyped.is_none(),
        "{} looks like a mistyped flag, so nothing was sent",
        mistyped.map_or("", String::as_str)
    );

    let has_piped_text = arguments.each.is_none() && !io::stdin().is_terminal();
    let piped =
        if has_piped_text { encoding::text_of(&base::stdin::read()?) } else { String::new() };
    let words = arguments.words.join(" ");
    let (instruction, text) = if piped.trim().is_empty() && arguments.each.is_none() {
        (String::new(), words)
    } else {
        (words, piped)
    };
    let schema = arguments
        .schema
        .as_deref()
        .map(read_schema)
        .transpose()?
        .or(arguments.json.then_some(Value::Bool(true)));
    let labels = arguments
        .labels
        .iter()
        .map(|label| label.trim().to_owned())
        .filter(|label| !label.is_empty())
        .collect();
    let task = Task { system: arguments.system, task: arguments.task, instruction, labels, schema };

    let files = arguments
        .each
        .as_deref()
        .into_iter()
        .chain([Path::new("/dev/stdin")])
        .filter_map(|file| base::path::real_path(file).ok().filter(|file| file.is_file()));
    let origins = files
        .filter_map(|file| file.parent().map(Path::to_owned))
        .chain([std::env::current_dir()?])
        .collect();
    let Arguments { local, pre_scrubbed, model, fresh, quiet, .. } = arguments;
    let job = Job::new(
        &context.machine,
        &context.options,
        &task,
        Route { local, pre_scrubbed, model, origins, fresh, quiet },
    )?;

    let Some(file) = arguments.each else {
        let answer = job.run(&text)?;
        let shown = answer
            .as_str()
            .filter(|_| task.schema.is_none())
            .map_or_else(|| format!("{answer:#}"), str::to_owned);
        writeln!(io::stdout(), "{}", text::for_screen(&shown, &io::stdout()))?;
        return Ok(ExitCode::SUCCESS);
    };
    let column = arguments.column.as_deref();
    let summary = if file == Path::new("-") {
        job.run_each_from(io::stdin(), column, io::stdout())?
    } else if file.exists() && !file.is_file() {
        job.run_each_from(std::fs::File::open(&file)?, column, io::stdout())?
    } else {
        job.run_each(&file, column, io::stdout())?
    };
    if !quiet || summary.failed > 0 {
        eprintln!("crunch: {summary}");
    }
    Ok(if summary.failed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn read_schema(given: &str) -> Result<Value> {
    let json = if given.trim_start().starts_with('{') {
        given.to_owned()
    } else {
        file::read_text(given.as_ref(), 1 << 20).with_context(|| format!("cannot read {given}"))?
    };
    serde_json::from_str(&json).context("the schema is not valid JSON")
}

fn list_models(context: &Context, name: &str) -> Result<ExitCode> {
    let (providers, _) = providers::load(&context.machine, &context.options)?;
    let mut provider = providers
        .into_iter()
        .find(|provider| provider.name == name)
        .with_context(|| format!("there is no provider named {name:?}"))?;
    ensure!(provider.is_usable(), "{name} is not set up: it needs {}", provider.keys.join(" or "));
    if name == providers::LOCAL {
        provider = local::find(&provider, &context.options.local_ports)?;
    }
    let (url, list, id) = match provider.base.strip_suffix("/ai/v1") {
        Some(account) => (format!("{account}/ai/models/search"), "result", "name"),
        None => (format!("{}/models", provider.base), "data", "id"),
    };
    let reply =
        exchange::get(&provider, &url, Duration::from_millis(context.options.timeout_ms.into()))?;
    for model in
        reply[list].as_array().with_context(|| format!("{name} does not list its models"))?
    {
        writeln!(io::stdout(), "{}", text::plain(model[id].as_str().unwrap_or_default()))?;
    }
    Ok(ExitCode::SUCCESS)
}
