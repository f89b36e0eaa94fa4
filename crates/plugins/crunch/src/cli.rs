//! The command line for a job.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use base::text;
use serde_json::Value;

use crate::bulk::{Each, Source, files};
use crate::plan::Plan;
use crate::words::{self, Words};
use crate::{Context, Job, Route, Task, models, origins, unpack};

const USAGE_EXIT: u8 = 2;
/// A build that is piped in may be silent for a long time.
const STDIN_PATIENCE: Duration = Duration::from_secs(15 * 60);
const STDIN: &str = "/dev/stdin";
/// A schema that is of any use has one of these at its top.
const SCHEMA_KEYWORDS: [&str; 10] = [
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "$ref",
    "$schema",
    "allOf",
    "anyOf",
    "oneOf",
];

/// Send bulk text work to cheap models, with credentials removed
#[derive(clap::Parser)]
#[command(name = "crunch", bin_name = "crunch", version)]
#[command(after_help = "Also: crunch redact (show what would be sent), crunch doctor, \
                  crunch completions SHELL")]
pub struct Arguments {
    /// Files to read, and the instruction for them or for stdin. Alone, the whole prompt
    words: Vec<String>,
    /// summarize, classify, extract, tldr, or your own words
    #[arg(long, default_value = "", hide_default_value = true)]
    task: String,
    /// A system message, placed before the task
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    system: String,
    /// The answer must be one of these, or of the lines of this file
    #[arg(long, value_name = "A,B,…", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["schema", "json"])]
    labels: Vec<String>,
    /// The answer must fit this JSON schema: a file, or the JSON itself
    #[arg(long)]
    schema: Option<String>,
    /// The answer must be JSON
    #[arg(long)]
    json: bool,
    /// Do it for each row of lines, JSON, CSV, TSV or .xlsx, or for each file of a folder or of
    /// several. - is stdin
    #[arg(long, value_name = "PATH")]
    each: Vec<PathBuf>,
    /// The columns or fields to send, such as subject,body or message.text [default: all]
    #[arg(long, value_name = "NAMES", requires = "each")]
    column: Option<String>,
    /// The workbook's sheet
    #[arg(long, value_name = "NAME", requires = "each")]
    sheet: Option<String>,
    /// What separates the cells: one character, or tab [default: detected]
    #[arg(long, value_name = "CHARACTER", requires = "each", value_parser = parse_separator)]
    separator: Option<u8>,
    /// The line that the header is on, or 0 if there is none [default: detected]
    #[arg(long, value_name = "LINE", requires = "each")]
    header_row: Option<usize>,
    /// The name of the column or field that is added [default: result, or a schema's fields]
    #[arg(long, value_name = "NAME", requires = "each")]
    result_column: Option<String>,
    /// Take only the first N rows
    #[arg(long, value_name = "N", requires = "each")]
    limit: Option<NonZeroUsize>,
    /// Show what would be sent, and to whom, and send nothing
    #[arg(long)]
    dry_run: bool,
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
        models::list(context, name)?;
        return Ok(ExitCode::SUCCESS);
    }
    let (task, words) = match arguments.task_and_words() {
        Ok(understood) => understood,
        Err(mistake) => {
            eprintln!("crunch: {}. Nothing was sent", text::plain(&format!("{mistake:#}")));
            return Ok(USAGE_EXIT.into());
        }
    };
    if arguments.each.is_empty() {
        run_on_text(context, &arguments, task, words)
    } else {
        run_on_rows(context, &arguments, task, words)
    }
}

pub fn wait_for_stdin() -> io::Result<()> {
    input::stdin::wait("crunch", STDIN_PATIENCE)
}

fn run_on_text(
    context: &Context,
    arguments: &Arguments,
    mut task: Task,
    words: Words,
) -> Result<ExitCode> {
    let given =
        if words.paths.is_empty() { piped_text(&task)? } else { Some(text_in(&words.paths)?) };
    if given.is_none() {
        refuse_mention(&words)?;
    } else if !words.paths.is_empty() && is_piped() && !arguments.quiet {
        eprintln!("crunch: reading the files that are named, and not stdin");
    }
    // The words are the instruction for the text that is given, or else they are the whole prompt.
    let text = match given {
        Some(text) => {
            task.instruction = words.prose;
            text
        }
        None => words.prose,
    };
    let job = Job::new(&context.machine, &context.options, &task, arguments.route(&words.paths)?)?;
    if arguments.dry_run {
        write!(io::stdout(), "{}", Plan::for_text(&job, &text))?;
        return Ok(ExitCode::SUCCESS);
    }
    let shown = match job.run(&text)? {
        Value::String(answer) if task.schema.is_none() => answer,
        json => format!("{json:#}"),
    };
    writeln!(io::stdout(), "{}", text::for_screen(&shown, &io::stdout()))?;
    Ok(ExitCode::SUCCESS)
}

fn refuse_mention(words: &Words) -> Result<()> {
    let Some(mention) = &words.short_mention else { return Ok(()) };
    bail!(
        "there is no file {mention:?}: give a file as an argument of its own, or pipe the text in"
    )
}

/// Returns `None` if no text was meant to come on stdin.
fn piped_text(task: &Task) -> Result<Option<String>> {
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    wait_for_stdin()?;
    let piped = unpack::text_of(io::stdin()).context("cannot read stdin")?;
    if !piped.trim().is_empty() {
        return Ok(Some(piped));
    }
    // Many programs start a command on an empty pipe, so that shows nothing unless there is a task.
    let is_for_a_text = !task.task.is_empty() || !task.labels.is_empty() || task.schema.is_some();
    let is_named_file = base::path::real_path(STDIN.as_ref()).is_ok_and(|file| file.is_file());
    let was_meant = !piped.is_empty() || is_named_file || (is_for_a_text && is_piped());
    ensure!(!was_meant, "the input is empty. If the words are the text, add < /dev/null");
    Ok(None)
}

#[cfg(unix)]
fn is_piped() -> bool {
    use std::os::unix::fs::FileTypeExt;
    Path::new(STDIN).metadata().is_ok_and(|stdin| stdin.file_type().is_fifo())
}

#[cfg(not(unix))]
fn is_piped() -> bool {
    false
}

/// Returns the text of one file, or the texts of several, each below its name.
fn text_in(files: &[PathBuf]) -> Result<String> {
    let mut all = String::new();
    for file in files {
        let name = file.display();
        ensure!(!file.is_dir(), "{name} is a folder: use --each {name}");
        ensure!(unpack::extension_of(file) != "xlsx", "{name} is a workbook: use --each {name}");
        let text = unpack::text_in(file).with_context(|| format!("cannot read {name}"))?;
        ensure!(!text.trim().is_empty(), "{name} is empty");
        if files.len() == 1 {
            return Ok(text);
        }
        all += &format!("File {name}:\n{}\n\n", text.trim_end());
        let limit = base::stdin::INPUT_LIMIT;
        ensure!(all.len() as u64 <= limit, "the files are over the limit of {} MiB", limit >> 20);
    }
    Ok(all)
}

fn run_on_rows(
    context: &Context,
    arguments: &Arguments,
    mut task: Task,
    words: Words,
) -> Result<ExitCode> {
    task.instruction = words.prose;
    let each = arguments.each();
    let paths = [arguments.each.clone(), words.paths].concat();
    let (source, files) = if paths == [Path::new("-")] {
        wait_for_stdin()?;
        (Source::piped(io::stdin(), &each)?, Vec::new())
    } else {
        (Source::at(&paths, &each)?, files::list(&paths)?)
    };
    let job = Job::new(&context.machine, &context.options, &task, arguments.route(&files)?)?;
    if arguments.dry_run {
        write!(io::stdout(), "{}", job.plan_rows(source, &each)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let summary = job.run_rows(source, &each, io::stdout())?;
    if !arguments.quiet || summary.failed > 0 {
        eprintln!("crunch: {}", text::plain(&summary.to_string()));
    }
    Ok(if summary.failed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Arguments {
    /// Fails if the command line cannot mean what it says.
    fn task_and_words(&self) -> Result<(Task, Words)> {
        let schema = match &self.schema {
            Some(given) => Some(read_schema(given)?),
            None if self.json => Some(Value::Bool(true)),
            None => None,
        };
        let mut labels = Vec::new();
        for given in &self.labels {
            labels.extend(read_labels(given)?);
        }
        ensure!(
            !words::is_file_name(&self.task),
            "--task needs a task, and {} is the name of a file",
            self.task
        );
        let task = Task {
            system: self.system.clone(),
            task: self.task.clone(),
            instruction: String::new(),
            labels,
            schema,
        };
        task.check_labels()?;
        let words = words::sort(&self.words, ".".as_ref())?;
        if !words.paths.is_empty() {
            refuse_mention(&words)?;
        }
        Ok((task, words))
    }

    fn each(&self) -> Each {
        Each {
            column: self.column.clone(),
            sheet: self.sheet.clone(),
            separator: self.separator,
            header_row: self.header_row,
            limit: self.limit.map(usize::from),
            result_column: self.result_column.clone(),
        }
    }

    fn route(&self, files: &[PathBuf]) -> Result<Route> {
        // The shell may have opened a file in a protected repository as stdin.
        let mut origins =
            origins::of_files(files.iter().map(PathBuf::as_path).chain([STDIN.as_ref()]));
        origins.push(std::env::current_dir()?);
        Ok(Route {
            local: self.local,
            pre_scrubbed: self.pre_scrubbed,
            model: self.model.clone(),
            origins,
            fresh: self.fresh,
            quiet: self.quiet,
            ..Route::default()
        })
    }
}

fn parse_separator(given: &str) -> Result<u8> {
    match given.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [separator] if !b"\"\r\n".contains(separator) => Ok(*separator),
        _ => bail!("it must be one ASCII character, or tab"),
    }
}

fn read_labels(given: &str) -> Result<Vec<String>> {
    // The shell has taken the labels after the space for other words.
    ensure!(!given.trim_end().ends_with(','), "the labels end in a comma: leave no space after it");
    let mut list = given.to_owned();
    let is_one_word = !given.contains(',');
    if is_one_word && (words::is_file_name(given) || Path::new(given).is_file()) {
        list = unpack::text_in(given.as_ref()).with_context(|| format!("cannot read {given}"))?;
    }
    // A label on a line of its own may have a comma in it.
    let separators: &[char] =
        if list.trim().contains(['\r', '\n']) { &['\r', '\n'] } else { &[','] };
    let labels = list.split(separators).map(str::trim).filter(|label| !label.is_empty());
    let labels: Vec<_> = labels.map(str::to_owned).collect();
    ensure!(!labels.is_empty(), "--labels has no label");
    Ok(labels)
}

fn read_schema(given: &str) -> Result<Value> {
    let json = if given.trim_start().starts_with('{') {
        given.to_owned()
    } else {
        unpack::text_in(given.as_ref()).with_context(|| format!("cannot read {given}"))?
    };
    let schema: Value = serde_json::from_str(&json).context("the schema is not valid JSON")?;
    // Unknown keywords are allowed, so every answer would fit an example.
    let is_example = schema.as_object().is_some_and(|fields| {
        !fields.is_empty() && !fields.keys().any(|key| SCHEMA_KEYWORDS.contains(&key.as_str()))
    });
    ensure!(!is_example, "the schema looks like an example: a JSON schema has \"properties\"");
    Ok(schema)
}
