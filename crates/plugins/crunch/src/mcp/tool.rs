//! The one tool, which keeps to the project's files.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use base::path::resolve;
use base::repository::{Repository, git_command};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::destination::Destination;
use crate::bulk::{Each, Source, files};
use crate::job::as_text_or_json;
use crate::{Context, Job, Route, Task, origins, unpack};

/// A longer answer would fill the context that the tool is there to save.
const MAX_REPLY_BYTES: usize = 20_000;
const GIT_DEADLINE: Duration = Duration::from_secs(10);
const DESCRIPTION: &str = "Has a cheap model summarise, classify or extract from a project file, \
    without the file entering your context. Credentials are removed first.";

// The doc comments on these fields are what the model reads about them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Call {
    /// A file in the project, or with `each` a folder.
    input: PathBuf,
    /// summarize, classify, extract, tldr, or an instruction.
    task: String,
    /// A new file for the answer. Required with `each`.
    output: Option<PathBuf>,
    /// Do the task for each row of lines, JSON, CSV, TSV or .xlsx, or each file of a folder.
    #[serde(default)]
    each: bool,
    /// With `each`, the columns or fields to send, such as subject,body or message.text.
    column: Option<String>,
    /// With `each`, a workbook's sheet.
    sheet: Option<String>,
    /// With `each`, what separates the cells, if that was not detected.
    separator: Option<char>,
    /// With `each`, the header's line or 0 for none, if that was not detected.
    header_row: Option<usize>,
    /// With `each`, the name of the added column.
    result_column: Option<String>,
    /// With `each`, take only this many rows.
    limit: Option<NonZeroUsize>,
    /// The answer must be one of these.
    #[serde(default)]
    labels: Vec<String>,
    /// The answer must fit this JSON schema.
    schema: Option<serde_json::Map<String, Value>>,
    /// Use only a model on this machine.
    #[serde(default)]
    local: bool,
}

pub fn listing(name: &str) -> Value {
    json!({"name": name, "description": DESCRIPTION, "inputSchema": schemars::schema_for!(Call)})
}

pub fn call(context: &Context, arguments: &Value, is_cancelled: Arc<AtomicBool>) -> Result<String> {
    let call = Call::deserialize(arguments)?;
    let project = match context.machine.path_variable("CLAUDE_PROJECT_DIR") {
        Some(folder) => resolve(&folder),
        None => resolve(&std::env::current_dir()?),
    };
    let input = inside(&project, &call.input)?;
    let destination = match &call.output {
        Some(output) => Some(Destination::new(context, &project, inside(&project, output)?)?),
        None => None,
    };
    ensure!(input.is_file() || (call.each && input.is_dir()), "{} is not a file", input.display());

    let job = job_for(context, &call, &project, &input, is_cancelled)?;
    if call.each {
        let destination = destination.context("each needs an output file")?;
        return write_rows(&job, &call.each()?, &input, &destination);
    }
    let text =
        unpack::text_in(&input).with_context(|| format!("cannot read {}", input.display()))?;
    let answer = as_text_or_json(&job.run(&text)?);
    let Some(destination) = destination else {
        let bytes = answer.len();
        ensure!(bytes <= MAX_REPLY_BYTES, "the answer has {bytes} bytes: give an output file");
        return Ok(answer);
    };
    let mut draft = destination.draft()?;
    writeln!(draft, "{answer}")?;
    job.chain.check_not_cancelled()?;
    destination.publish(draft)?;
    Ok(format!("Wrote {}.", destination.path.display()))
}

impl Call {
    fn each(&self) -> Result<Each> {
        ensure!(self.separator.is_none_or(|c| c.is_ascii()), "the separator must be ASCII");
        Ok(Each {
            column: self.column.clone(),
            sheet: self.sheet.clone(),
            separator: self.separator.map(|separator| separator as u8),
            header_row: self.header_row,
            limit: self.limit.map(usize::from),
            result_column: self.result_column.clone(),
        })
    }
}

/// Returns where `path` really leads, which must be inside the project.
fn inside(project: &Path, path: &Path) -> Result<PathBuf> {
    let resolved = resolve(&project.join(path));
    ensure!(resolved.starts_with(project), "{} is outside the project", path.display());
    Ok(resolved)
}

fn job_for(
    context: &Context,
    call: &Call,
    project: &Path,
    input: &Path,
    is_cancelled: Arc<AtomicBool>,
) -> Result<Job> {
    let files = files::list(&[input.to_owned()])?;
    let mut origins = origins::of_files(files.iter().map(PathBuf::as_path));
    origins.push(project.to_owned());
    let task = Task {
        task: call.task.clone(),
        labels: call.labels.clone(),
        schema: call.schema.clone().map(Value::Object),
        ..Task::default()
    };
    let route = Route { local: call.local, origins, quiet: true, is_cancelled, ..Route::default() };
    let job = Job::new(&context.machine, &context.options, &task, route)?;
    if may_be_ignored(input, input.parent().unwrap_or(project)) {
        job.keep_local("git ignores the file");
    }
    Ok(job)
}

/// Returns a report, which is an error if any row failed.
fn write_rows(job: &Job, each: &Each, input: &Path, destination: &Destination) -> Result<String> {
    let mut source = Source::at(&[input.to_owned()], each)?;
    if let Source::Files(files) = &mut source {
        // The output of an earlier try may lie in the same folder.
        files.retain(|file| *file != destination.path);
    }
    let mut draft = destination.draft()?;
    let summary = job.run_rows(source, each, &mut draft)?;
    destination.publish(draft)?;
    let report = format!("Wrote {}. {summary}", destination.path.display());
    if summary.failed > 0 {
        destination.mark_as_unfinished()?;
    }
    ensure!(summary.failed == 0, "{report}");
    Ok(report)
}

/// In a repository, a file counts as ignored unless git itself says that it is not.
fn may_be_ignored(file: &Path, folder: &Path) -> bool {
    const NOT_IGNORED: i64 = 1;
    if Repository::find(folder).is_none() {
        return false;
    }
    let mut git = git_command(folder);
    git.args(["check-ignore", "-q", "--no-index", "--"]).arg(file);
    match base::process::output_within(&mut git, GIT_DEADLINE) {
        Ok(output) => output.status.code() != Some(NOT_IGNORED),
        Err(_) => true,
    }
}
