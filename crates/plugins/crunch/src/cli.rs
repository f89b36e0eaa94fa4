//! The command line for a job.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use base::{file, text};
use serde_json::Value;

use crate::providers::{Setup, exchange, local};
use crate::{Context, Job, Route, Task, encoding};

const MAX_SCHEMA_BYTES: u64 = 1 << 20;

/// Send bulk text work to cheap models, with credentials removed
#[derive(clap::Parser)]
#[command(name = "crunch", bin_name = "crunch", version)]
#[command(after_help = "Also: crunch redact (show what would be sent), crunch doctor, \
                  crunch completions SHELL")]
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
    #[arg(long, value_name = "A,B,…", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["schema", "json"])]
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
    let looks_like_flag = |word: &&String| word.starts_with(['–', '—', '−']) && !word.contains(' ');
    if let Some(word) = arguments.words.iter().find(looks_like_flag) {
        bail!("{word} looks like a mistyped flag, so nothing was sent");
    }
    match &arguments.each {
        Some(file) => run_on_rows(context, &arguments, file),
        None => run_on_text(context, &arguments),
    }
}

fn run_on_text(context: &Context, arguments: &Arguments) -> Result<ExitCode> {
    let mut piped = String::new();
    if !io::stdin().is_terminal() {
        piped = encoding::text_of(&base::stdin::read()?);
    }
    // The words are the instruction for what is piped in, or else they are the whole prompt.
    let words = arguments.words.join(" ");
    let (instruction, text) =
        if piped.trim().is_empty() { (String::new(), words) } else { (words, piped) };
    let task = arguments.task(instruction)?;
    let job = Job::new(&context.machine, &context.options, &task, arguments.route()?)?;
    let shown = match job.run(&text)? {
        Value::String(answer) if task.schema.is_none() => answer,
        json => format!("{json:#}"),
    };
    writeln!(io::stdout(), "{}", text::for_screen(&shown, &io::stdout()))?;
    Ok(ExitCode::SUCCESS)
}

fn run_on_rows(context: &Context, arguments: &Arguments, file: &Path) -> Result<ExitCode> {
    let task = arguments.task(arguments.words.join(" "))?;
    let job = Job::new(&context.machine, &context.options, &task, arguments.route()?)?;
    let column = arguments.column.as_deref();
    let summary = if file == Path::new("-") {
        job.run_each_from(io::stdin(), column, io::stdout())?
    } else if file.exists() && !file.is_file() {
        // A named pipe, such as the shell's `<(…)`, can be read only once.
        job.run_each_from(File::open(file)?, column, io::stdout())?
    } else {
        job.run_each(file, column, io::stdout())?
    };
    if !arguments.quiet || summary.failed > 0 {
        eprintln!("crunch: {summary}");
    }
    Ok(if summary.failed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Arguments {
    fn task(&self, instruction: String) -> Result<Task> {
        let schema = match &self.schema {
            Some(given) => Some(read_schema(given)?),
            None if self.json => Some(Value::Bool(true)),
            None => None,
        };
        let labels = self.labels.iter().map(|label| label.trim().to_owned());
        Ok(Task {
            system: self.system.clone(),
            task: self.task.clone(),
            instruction,
            labels: labels.filter(|label| !label.is_empty()).collect(),
            schema,
        })
    }

    fn route(&self) -> Result<Route> {
        let mut origins = Vec::new();
        if let Some(folder) = self.each.as_deref().and_then(folder_of) {
            origins.push(folder);
        }
        // The shell may have opened a file in a protected repository as stdin.
        if let Some(folder) = folder_of(Path::new("/dev/stdin")) {
            origins.push(folder);
        }
        origins.push(std::env::current_dir()?);
        Ok(Route {
            local: self.local,
            pre_scrubbed: self.pre_scrubbed,
            model: self.model.clone(),
            origins,
            fresh: self.fresh,
            quiet: self.quiet,
        })
    }
}

/// Returns the folder that `file` is really in, or `None` if it is not an ordinary file.
fn folder_of(file: &Path) -> Option<PathBuf> {
    let file = base::path::real_path(file).ok()?;
    if !file.is_file() {
        return None;
    }
    file.parent().map(Path::to_owned)
}

fn read_schema(given: &str) -> Result<Value> {
    let json = if given.trim_start().starts_with('{') {
        given.to_owned()
    } else {
        file::read_text(given.as_ref(), MAX_SCHEMA_BYTES)
            .with_context(|| format!("cannot read {given}"))?
    };
    serde_json::from_str(&json).context("the schema is not valid JSON")
}

fn list_models(context: &Context, name: &str) -> Result<ExitCode> {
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
    Ok(ExitCode::SUCCESS)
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
