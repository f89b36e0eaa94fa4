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

const LONGEST_REPLY: usize = 20_000;
const DESCRIPTION: &str = "Has a cheap model summarise, classify or extract from a project file, without the file entering your context. Credentials are removed first.";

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
        let tool = || json!({"name": "crunch", "description": DESCRIPTION, "inputSchema": schemars::schema_for!(Call)});
        let (key, value) = match method {
            "initialize" => (
                "result",
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "crunch", "version": host::VERSION}}),
            ),
            "ping" => ("result", json!({})),
            "tools/list" => {
                ("result", json!({"tools": Vec::from_iter(context.is_enabled().then(tool))}))
            }
            "tools/call" => {
                let outcome = call(context, &request["params"]["arguments"]);
                let is_error = outcome.is_err();
                (
                    "result",
                    json!({"content": [{"type": "text", "text": outcome.unwrap_or_else(|error| format!("{error:#}"))}], "isError": is_error}),
                )
            }
            _ => ("error", json!({"code": -32601, "message": "no such method"})),
        };
        writeln!(io::stdout(), "{}", json!({"jsonrpc": "2.0", "id": id, key: value}))?;
    }
    Ok(())
}

fn call(context: &Context, arguments: &Value) -> Result<String> {
    let call = Call::deserialize(arguments)?;
    let project = resolve(
        &context
            .machine
            .path_variable("CLAUDE_PROJECT_DIR")
            .map_or_else(std::env::current_dir, Ok)?,
    );
    let inside = |path: &Path| {
        Some(resolve(&project.join(path)))
            .filter(|path| path.starts_with(&project))
            .with_context(|| format!("{} is outside the project", path.display()))
    };
    let (input, output) = (inside(&call.input)?, call.output.as_deref().map(inside).transpose()?);
    ensure!(input.is_file(), "{} is not a file", input.display());
    ensure!(output.is_some() || !call.each, "each needs an output file");
    if let Some(output) = &output {
        ensure!(
            output.symlink_metadata().is_err(),
            "{} exists, and is never overwritten",
            output.display()
        );
        // A new file under .git or .claude can run code.
        ensure!(
            !output
                .strip_prefix(&project)?
                .iter()
                .any(|part| part.as_encoded_bytes().starts_with(b".")),
            "the output may not be a hidden file or in a hidden folder"
        );
    }

    let folder = input.parent().unwrap_or(&project);
    let task = Task {
        task: call.task,
        labels: call.labels,
        schema: call.schema.map(Value::Object),
        ..Task::default()
    };
    let route = Route {
        local: call.local,
        origins: vec![project.clone(), folder.to_owned()],
        quiet: true,
        ..Route::default()
    };
    let job = Job::new(&context.machine, &context.options, &task, route)?;
    if may_be_ignored(&input, folder) {
        job.keep_local("git ignores the file");
    }
    let answer = || Ok::<_, anyhow::Error>(as_text_or_json(&job.run(&read_text(&input)?)?));
    let Some(output) = output else {
        let answer = answer()?;
        ensure!(
            answer.len() <= LONGEST_REPLY,
            "the answer has {} bytes: give an output file",
            answer.len()
        );
        return Ok(answer);
    };

    let folder = output.parent().unwrap_or(&project);
    fs::create_dir_all(folder)?;
    // The draft holds the rows as they were read. It has no name, so no interruption leaves it behind.
    let mut draft = tempfile::tempfile_in(folder)?;
    let summary = if call.each {
        Some(job.run_each(&input, call.column.as_deref(), &mut draft)?)
    } else {
        writeln!(draft, "{}", answer()?).map(|()| None)?
    };
    publish(&mut draft, &output)?;
    let report = format!(
        "Wrote {}. {}",
        output.display(),
        summary.as_ref().map(ToString::to_string).unwrap_or_default()
    );
    ensure!(summary.is_none_or(|summary| summary.failed == 0), "{report}");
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

/// Only git's own "no" counts.
fn may_be_ignored(file: &Path, folder: &Path) -> bool {
    let check = || {
        base::process::output_within(
            git_command(folder).args(["check-ignore", "-q", "--no-index", "--"]).arg(file),
            Duration::from_secs(10),
        )
    };
    Repository::find(folder).is_some()
        && !check().is_ok_and(|output| output.status.code() == Some(1))
}
