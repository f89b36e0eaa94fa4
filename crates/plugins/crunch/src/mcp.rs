//! The MCP server: one tool, which keeps to the project's files.

use std::fs::{self, File};
use std::io::{self, BufRead, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use base::path::resolve;
use base::repository::{Repository, git_command};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::job::as_text_or_json;
use crate::{Context, Job, Route, Task, encoding};

const PROTOCOL_VERSION: &str = "2025-06-18";
/// JSON-RPC's code for an unknown method.
const METHOD_NOT_FOUND: i32 = -32601;
/// A longer answer would fill the context that the tool is there to save.
const MAX_REPLY_BYTES: usize = 20_000;
const GIT_DEADLINE: Duration = Duration::from_secs(10);
const DESCRIPTION: &str = "Has a cheap model summarise, classify or extract from a project file, \
    without the file entering your context. Credentials are removed first.";

// The doc comments on these fields are what the model reads about them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Call {
    /// A file in the project.
    input: PathBuf,
    /// summarize, classify, extract, tldr, or an instruction.
    task: String,
    /// A new file for the answer. Required with `each`.
    output: Option<PathBuf>,
    /// Do the task for each row of lines, JSON Lines, CSV or TSV.
    #[serde(default)]
    each: bool,
    /// With `each`, the column or field to send.
    column: Option<String>,
    /// The answer must be one of these.
    #[serde(default)]
    labels: Vec<String>,
    /// The answer must fit this JSON schema.
    schema: Option<serde_json::Map<String, Value>>,
    /// Use only a model on this machine.
    #[serde(default)]
    local: bool,
}

pub fn serve(context: &Context) -> Result<()> {
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?).unwrap_or_default();
        let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else {
            continue;
        };
        let reply = match result_of(context, method, &request["params"]) {
            Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            None => {
                let error = json!({"code": METHOD_NOT_FOUND, "message": "no such method"});
                json!({"jsonrpc": "2.0", "id": id, "error": error})
            }
        };
        writeln!(io::stdout(), "{reply}")?;
    }
    Ok(())
}

/// Returns `None` for a method that this server does not have.
fn result_of(context: &Context, method: &str, params: &Value) -> Option<Value> {
    Some(match method {
        "initialize" => json!({
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "crunch", "version": host::VERSION},
        }),
        "ping" => json!({}),
        "tools/list" if context.is_enabled() => {
            let schema = schemars::schema_for!(Call);
            let tool = json!({"name": "crunch", "description": DESCRIPTION, "inputSchema": schema});
            json!({"tools": [tool]})
        }
        "tools/list" => json!({"tools": []}),
        "tools/call" => {
            let outcome = call_tool(context, &params["arguments"]);
            let is_error = outcome.is_err();
            let text = outcome.unwrap_or_else(|error| format!("{error:#}"));
            json!({"content": [{"type": "text", "text": text}], "isError": is_error})
        }
        _ => return None,
    })
}

fn call_tool(context: &Context, arguments: &Value) -> Result<String> {
    let call = Call::deserialize(arguments)?;
    let project = match context.machine.path_variable("CLAUDE_PROJECT_DIR") {
        Some(folder) => resolve(&folder),
        None => resolve(&std::env::current_dir()?),
    };
    let input = inside(&project, &call.input)?;
    let output = match &call.output {
        Some(output) => Some(inside(&project, output)?),
        None => None,
    };
    ensure!(input.is_file(), "{} is not a file", input.display());
    match &output {
        Some(output) => check_output(&project, output)?,
        None => ensure!(!call.each, "each needs an output file"),
    }

    let job = job_for(context, &call, &project, &input)?;
    if let Some(output) = &output {
        return write_answer(&job, &call, &input, output);
    }
    let answer = answer_for(&job, &input)?;
    let bytes = answer.len();
    ensure!(bytes <= MAX_REPLY_BYTES, "the answer has {bytes} bytes: give an output file");
    Ok(answer)
}

/// Returns where `path` really leads, which must be inside the project.
fn inside(project: &Path, path: &Path) -> Result<PathBuf> {
    let resolved = resolve(&project.join(path));
    ensure!(resolved.starts_with(project), "{} is outside the project", path.display());
    Ok(resolved)
}

fn check_output(project: &Path, output: &Path) -> Result<()> {
    let exists = output.symlink_metadata().is_ok();
    ensure!(!exists, "{} exists, and is never overwritten", output.display());
    // A new file under .git or .claude can run code.
    let mut parts = output.strip_prefix(project)?.iter();
    let is_hidden = parts.any(|part| part.as_encoded_bytes().starts_with(b"."));
    ensure!(!is_hidden, "the output may not be a hidden file or in a hidden folder");
    Ok(())
}

fn job_for(context: &Context, call: &Call, project: &Path, input: &Path) -> Result<Job> {
    let folder = input.parent().unwrap_or(project);
    let task = Task {
        task: call.task.clone(),
        labels: call.labels.clone(),
        schema: call.schema.clone().map(Value::Object),
        ..Task::default()
    };
    let route = Route {
        local: call.local,
        origins: vec![project.to_owned(), folder.to_owned()],
        quiet: true,
        ..Route::default()
    };
    let job = Job::new(&context.machine, &context.options, &task, route)?;
    if may_be_ignored(input, folder) {
        job.keep_local("git ignores the file");
    }
    Ok(job)
}

fn answer_for(job: &Job, input: &Path) -> Result<String> {
    let answer = job.run(&read_text(input)?)?;
    Ok(as_text_or_json(&answer))
}

/// Writes the answer to `output`, and returns a report. If any row failed, the report is an error.
fn write_answer(job: &Job, call: &Call, input: &Path, output: &Path) -> Result<String> {
    let folder = output.parent().context("the output is not in a folder")?;
    fs::create_dir_all(folder)?;
    // The draft holds the rows unredacted. It has no name, so no interruption leaves it behind.
    let mut draft = tempfile::tempfile_in(folder)?;
    if !call.each {
        writeln!(draft, "{}", answer_for(job, input)?)?;
        publish(&mut draft, output)?;
        return Ok(format!("Wrote {}. ", output.display()));
    }
    let summary = job.run_each(input, call.column.as_deref(), &mut draft)?;
    publish(&mut draft, output)?;
    let report = format!("Wrote {}. {summary}", output.display());
    ensure!(summary.failed == 0, "{report}");
    Ok(report)
}

fn read_text(file: &Path) -> Result<String> {
    ensure!(
        file.metadata()?.len() <= base::stdin::INPUT_LIMIT,
        "it is larger than the limit of {} MiB",
        base::stdin::INPUT_LIMIT >> 20
    );
    Ok(encoding::text_of(&fs::read(file)?))
}

/// Copies the draft to a new file that only the user can read.
fn publish(draft: &mut File, output: &Path) -> io::Result<()> {
    draft.rewind()?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(output)?;
    if let Err(error) = io::copy(draft, &mut file) {
        fs::remove_file(output)?;
        return Err(error);
    }
    Ok(())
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
