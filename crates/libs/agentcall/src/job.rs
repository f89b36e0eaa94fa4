//! One call of one agent.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use base::Machine;
use protected::List;
use serde::Serialize;

use crate::adapter::{Access, Adapter};
use crate::paths::{repoint, with_real_paths};
use crate::pushes;
use crate::report::{FAILURE_EXIT, Report, TIMEOUT_EXIT, last_words};
use crate::scratch::Scratch;
use crate::supervise::{self, Ending, Finished};
use crate::template::fill;
use crate::workspace::{self, Copy, Worktree};

/// Linux refuses an argument that is much longer than this.
const MAX_ARGUMENT_BYTES: usize = 120 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The folder is not changed
    Ro,
    /// The agent may write, but not push
    Rw,
}

pub struct Job<'a> {
    pub machine: &'a Machine,
    pub name: &'a str,
    pub adapter: Adapter,
    pub dir: PathBuf,
    pub mode: Mode,
    pub model: Option<&'a str>,
    pub prompt: String,
    pub in_worktree: bool,
    pub timeout: Duration,
}

impl Job<'_> {
    /// Fails if the agent cannot do what is asked of it.
    pub fn check(&self) -> Result<()> {
        let name = self.name;
        if self.mode == Mode::Rw && self.adapter.rw.is_none() {
            bail!("{name} cannot write: use -m ro");
        }
        if self.model.is_some() && self.adapter.model.is_none() {
            bail!("{name} has no way to choose a model: leave out -M");
        }
        if self.needs_prompt() && self.prompt.trim().is_empty() {
            bail!("give a prompt, as an argument or on stdin");
        }
        if self.prompt.len() > MAX_ARGUMENT_BYTES && self.uses("{prompt}") {
            let limit = MAX_ARGUMENT_BYTES >> 10;
            bail!("{name} takes its prompt as an argument, so at most {limit} KiB");
        }
        Ok(())
    }

    pub fn needs_prompt(&self) -> bool {
        self.adapter.needs_prompt.unwrap_or(true)
    }

    fn access(&self) -> Option<&Access> {
        match self.mode {
            Mode::Ro => self.adapter.ro.as_ref(),
            Mode::Rw => self.adapter.rw.as_ref(),
        }
    }

    /// Returns the agent's arguments, with their placeholders not yet filled.
    fn templates(&self) -> Vec<&String> {
        let mut templates: Vec<_> = self.adapter.args.iter().collect();
        if let Some(access) = self.access() {
            templates.extend(&access.args);
        }
        if self.model.is_some()
            && let Some(model_args) = &self.adapter.model
        {
            templates.extend(model_args);
        }
        templates.extend(&self.adapter.prompt);
        templates
    }

    fn uses(&self, placeholder: &str) -> bool {
        self.templates().iter().any(|template| template.contains(placeholder))
    }

    /// Returns the revision that a reviewing agent compares with.
    fn base(&self) -> &str {
        self.machine.variable("CR_BASE").unwrap_or("main")
    }

    fn arguments(&self, dir: &Path, prompt: &str, prompt_file: &Path) -> Vec<String> {
        let value_of = |name: &str| match name {
            "dir" => Some(dir.display().to_string()),
            "mode" => Some(format!("{:?}", self.mode).to_lowercase()),
            "model" => Some(self.model.unwrap_or_default().to_owned()),
            "base" => Some(self.base().to_owned()),
            // The space keeps a prompt from being read as a flag.
            "prompt" if prompt.starts_with('-') => Some(format!(" {prompt}")),
            "prompt" => Some(prompt.to_owned()),
            "prompt_file" => Some(prompt_file.display().to_string()),
            _ => None,
        };
        self.templates().iter().map(|template| fill(template, value_of)).collect()
    }

    /// Returns the command as a shell would take it.
    pub fn command_line(&self) -> String {
        let mut words = Vec::new();
        if let Some(access) = self.access() {
            for (name, value) in &access.env {
                words.push(format!("{name}={}", shell::quote(value)));
            }
        }
        words.push(shell::quote(&self.adapter.program));
        for argument in self.arguments(&self.dir, &self.prompt, "PROMPT_FILE".as_ref()) {
            words.push(shell::quote(&argument));
        }
        words.join(" ")
    }

    pub fn run(&self) -> Report {
        let start = Instant::now();
        let mut report = match self.try_run() {
            Ok(report) => report,
            Err(error) => match supervise::cancelling_signal() {
                Some(signal) => Report::cancelled(self.name, signal),
                None => self.failure(&error),
            },
        };
        report.duration_ms = start.elapsed().as_millis();
        report
    }

    fn failure(&self, error: &anyhow::Error) -> Report {
        Report::failure(self.name, FAILURE_EXIT, format!("{error:#}"))
    }

    fn try_run(&self) -> Result<Report> {
        if self.mode == Mode::Rw {
            self.check_unprotected()?;
        }
        let Some(program) = self.adapter.find_program(self.machine) else {
            bail!("{} is not installed", self.adapter.program);
        };
        if self.uses("{base}") {
            // A review against a missing base would look clean.
            workspace::git(&self.dir, &["rev-parse", "--verify", "--end-of-options", self.base()])
                .with_context(|| format!("there is no base {:?}: set CR_BASE", self.base()))?;
        }
        if self.in_worktree {
            self.run_in_worktree(&program)
        } else if self.mode == Mode::Ro && self.adapter.reads_in_a_copy() {
            self.run_in_copy(&program)
        } else {
            self.run_moved(&program, &self.dir, &self.dir)
        }
    }

    fn check_unprotected(&self) -> Result<()> {
        let list = List::of_repo_guard(self.machine);
        let entry = list
            .entry_for(&self.dir, self.machine)
            .context("cannot tell whether the folder is protected")?;
        if let Some(entry) = entry {
            bail!("{} is protected, so no other agent may write in it: use -m ro", entry.name());
        }
        Ok(())
    }

    fn run_in_worktree(&self, program: &Path) -> Result<Report> {
        let worktree = Worktree::add(self.machine, &self.dir).context("cannot make a worktree")?;
        // A job that fails may still have left work, so the worktree is reported either way.
        let mut report = self
            .run_moved(program, &worktree.original, &worktree.path)
            .unwrap_or_else(|error| self.failure(&error));
        let place = format!("the work is in {}", worktree.path.display());
        report.worktree = worktree.finish().context(place)?;
        Ok(report)
    }

    fn run_in_copy(&self, program: &Path) -> Result<Report> {
        let copy = Copy::of(&self.dir).with_context(|| {
            format!("{} reads in a copy, and {} cannot be copied", self.name, self.dir.display())
        })?;
        let mut report = self.run_moved(program, &copy.original, &copy.top)?;
        report.answer = report.answer.map(|answer| repoint(&answer, &copy.top, &copy.original));
        Ok(report)
    }

    /// Runs with `to` standing in for `from`, in the prompt's paths too.
    fn run_moved(&self, program: &Path, from: &Path, to: &Path) -> Result<Report> {
        // Collecting the components drops the slash that joining an empty path leaves at the end.
        let dir: PathBuf = to.join(self.dir.strip_prefix(from)?).components().collect();
        let prompt = if from == to {
            self.prompt.clone()
        } else {
            repoint(&with_real_paths(&self.prompt, from, self.machine), from, to)
        };
        let is_in_file = self.uses("{prompt_file}");
        let scratch = if is_in_file { Some(Scratch::new()?) } else { None };
        let prompt_file = match &scratch {
            Some(scratch) => scratch.write("prompt", &prompt)?,
            None => PathBuf::new(),
        };

        let mut command = self.command_in(program, &dir)?;
        command.args(self.arguments(&dir, &prompt, &prompt_file));
        let input = if is_in_file || self.uses("{prompt}") { "" } else { &prompt };
        let finished = supervise::run(&mut command, input, self.timeout)?;
        Ok(self.report_on(&finished))
    }

    /// Returns the command with its folder and environment, but no arguments.
    fn command_in(&self, program: &Path, dir: &Path) -> Result<Command> {
        let mut command = Command::new(program);
        command.current_dir(dir).env("PWD", dir);
        if let Some(access) = self.access() {
            command.envs(&access.env);
        }
        if let Some((variable, key)) = self.adapter.key(self.machine)? {
            command.env(variable, key);
        }
        command.env(pushes::VARIABLE, pushes::turned_off(self.machine, dir));
        Ok(command)
    }

    fn report_on(&self, finished: &Finished) -> Report {
        let failure = |exit_code, what: &str| {
            let cause = match self.complaint(finished) {
                Some(complaint) => format!("{} {what}: {complaint}", self.name),
                None => format!("{} {what}", self.name),
            };
            Report::failure(self.name, exit_code, cause)
        };
        match finished.ending {
            Ending::Cancelled { signal } => Report::cancelled(self.name, signal),
            Ending::TimedOut => {
                failure(TIMEOUT_EXIT, &format!("timed out after {} s", self.timeout.as_secs()))
            }
            Ending::Exited(status) if !status.success() => {
                failure(FAILURE_EXIT, &format!("failed ({status})"))
            }
            Ending::Exited(_) => match self.answer_in(&finished.stdout) {
                None => failure(FAILURE_EXIT, "did not finish"),
                Some(answer) if answer.trim().is_empty() => {
                    failure(FAILURE_EXIT, "gave an empty answer")
                }
                Some(answer) => Report::success(self.name, &answer),
            },
        }
    }

    /// Returns `None` if the output shows that the job did not finish.
    fn answer_in(&self, stdout: &str) -> Option<String> {
        match &self.adapter.answer {
            Some(format) => format.text(stdout),
            None => Some(stdout.to_owned()),
        }
    }

    /// Returns the agent's own account of a failure, from its JSON, its stderr or its stdout.
    fn complaint(&self, finished: &Finished) -> Option<String> {
        let format = self.adapter.answer.as_ref();
        let reported = format.and_then(|format| format.error(&finished.stdout)).unwrap_or_default();
        let sources = [&reported, &finished.stderr, &finished.stdout];
        let text = sources.into_iter().find(|text| !text.trim().is_empty())?;
        Some(last_words(text))
    }
}
