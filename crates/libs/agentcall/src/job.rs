//! One call of one agent.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use base::{Machine, text};
use protected::List;
use serde::Serialize;

use crate::adapter::{Access, Adapter};
use crate::pushes;
use crate::scratch::Scratch;
use crate::supervise::{self, Ending, Finished};
use crate::template::fill;
use crate::workspace::{self, Copy, Worktree};

/// Linux refuses a longer argument.
const ARGUMENT_LIMIT: usize = 120 << 10;
const TIMEOUT_EXIT: u8 = 124;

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

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub agent: String,
    pub ok: bool,
    pub answer: Option<String>,
    pub error: Option<String>,
    pub exit_code: u8,
    pub duration_ms: u128,
    pub worktree: Option<Worktree>,
}

impl Report {
    pub fn failure(agent: &str, exit_code: u8, cause: String) -> Self {
        Self { agent: agent.to_owned(), exit_code, error: Some(cause), ..Self::default() }
    }

    fn cancelled(agent: &str, signal: u8) -> Self {
        Self::failure(agent, 128 + signal, format!("{agent} was cancelled"))
    }
}

impl Job<'_> {
    /// Fails if the agent cannot do what is asked of it.
    pub fn check(&self) -> Result<()> {
        let (name, adapter) = (self.name, &self.adapter);
        ensure!(self.mode == Mode::Ro || adapter.rw.is_some(), "{name} cannot write: use -m ro");
        ensure!(
            self.model.is_none() || adapter.model.is_some(),
            "{name} has no way to choose a model: leave out -M"
        );
        ensure!(
            !self.prompt.trim().is_empty() || !self.needs_prompt(),
            "give a prompt, as an argument or on stdin"
        );
        ensure!(
            self.prompt.len() <= ARGUMENT_LIMIT || !self.uses("{prompt}"),
            "{name} takes its prompt as an argument, so at most {} KiB",
            ARGUMENT_LIMIT >> 10
        );
        Ok(())
    }

    pub fn needs_prompt(&self) -> bool {
        self.adapter.needs_prompt != Some(false)
    }

    fn access(&self) -> Option<&Access> {
        if self.mode == Mode::Ro { self.adapter.ro.as_ref() } else { self.adapter.rw.as_ref() }
    }

    fn templates(&self) -> impl Iterator<Item = &String> {
        let model = self.model.and(self.adapter.model.as_ref()).into_iter().flatten();
        let access = self.access().into_iter().flat_map(|access| &access.args);
        self.adapter.args.iter().chain(access).chain(model).chain(&self.adapter.prompt)
    }

    fn uses(&self, placeholder: &str) -> bool {
        self.templates().any(|template| template.contains(placeholder))
    }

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
            "prompt" => Some(format!("{}{prompt}", if prompt.starts_with('-') { " " } else { "" })),
            "prompt_file" => Some(prompt_file.display().to_string()),
            _ => None,
        };
        self.templates().map(|template| fill(template, value_of)).collect()
    }

    pub fn command_line(&self) -> String {
        let variables = self
            .access()
            .into_iter()
            .flat_map(|access| &access.env)
            .map(|(name, value)| format!("{name}={}", shell::quote(value)));
        let arguments = self.arguments(&self.dir, &self.prompt, "PROMPT_FILE".as_ref());
        let words =
            [&self.adapter.program].into_iter().chain(&arguments).map(|word| shell::quote(word));
        variables.chain(words).collect::<Vec<_>>().join(" ")
    }

    pub fn run(&self) -> Report {
        let start = Instant::now();
        let report =
            self.run_in_its_place().unwrap_or_else(|error| match supervise::cancelling_signal() {
                Some(signal) => Report::cancelled(self.name, signal),
                None => Report::failure(self.name, 1, format!("{error:#}")),
            });
        Report { duration_ms: start.elapsed().as_millis(), ..report }
    }

    fn run_in_its_place(&self) -> Result<Report> {
        let (name, dir) = (self.name, &self.dir);
        if self.mode == Mode::Rw {
            let list = List::of_repo_guard(self.machine);
            if let Some(entry) = list
                .entry_for(dir, self.machine)
                .context("cannot tell whether the folder is protected")?
            {
                bail!(
                    "{} is protected, so no other agent may write in it: use -m ro",
                    entry.name()
                );
            }
        }
        let program = self
            .adapter
            .find_program(self.machine)
            .with_context(|| format!("{} is not installed", self.adapter.program))?;
        if self.uses("{base}") {
            // A review against a missing base looks clean.
            workspace::git(dir, &["rev-parse", "--verify", "--end-of-options", self.base()])
                .with_context(|| format!("there is no base {:?}: set CR_BASE", self.base()))?;
        }
        if self.in_worktree {
            let worktree = Worktree::add(self.machine, dir).context("cannot make a worktree")?;
            let report = self.run_moved(&program, &worktree.original, &worktree.path);
            let place = format!("the work is in {}", worktree.path.display());
            let worktree = worktree.finish().context(place)?;
            Ok(Report {
                worktree,
                ..report.unwrap_or_else(|error| Report::failure(name, 1, format!("{error:#}")))
            })
        } else if self.mode == Mode::Ro && self.adapter.reads_in_a_copy() {
            let copy = Copy::of(dir).with_context(|| {
                format!("{name} reads in a copy, and {} cannot be copied", dir.display())
            })?;
            let mut report = self.run_moved(&program, &copy.original, &copy.top)?;
            report.answer = report.answer.map(|answer| repoint(&answer, &copy.top, &copy.original));
            Ok(report)
        } else {
            self.run_moved(&program, dir, dir)
        }
    }

    /// Runs with `to` standing in for `from`, in the prompt's paths too.
    fn run_moved(&self, program: &Path, from: &Path, to: &Path) -> Result<Report> {
        let dir: PathBuf = to.join(self.dir.strip_prefix(from)?).components().collect();
        let prompt = if from == to {
            self.prompt.clone()
        } else {
            repoint(&self.with_real_paths(from), from, to)
        };
        let in_file = self.uses("{prompt_file}");
        let scratch = if in_file { Some(Scratch::new()?) } else { None };
        let prompt_file = match &scratch {
            Some(scratch) => scratch.write("prompt", &prompt)?,
            None => PathBuf::new(),
        };

        let mut command = Command::new(program);
        command
            .args(self.arguments(&dir, &prompt, &prompt_file))
            .current_dir(&dir)
            .env("PWD", &dir);
        command.envs(self.access().into_iter().flat_map(|access| &access.env));
        command
            .envs(self.adapter.key(self.machine)?)
            .envs([pushes::turned_off(self.machine, &dir)]);
        let input = if in_file || self.uses("{prompt}") { "" } else { &prompt };
        Ok(self.judge(&supervise::run(&mut command, input, self.timeout)?))
    }

    /// The prompt, with each path into `top` spelt without a symlink or a `~`.
    fn with_real_paths(&self, top: &Path) -> String {
        let ends_path = |c: char| c.is_whitespace() || "\"'`()<>,=".contains(c);
        let respell = |piece: &str| {
            let word = piece.trim_end_matches(ends_path).trim_end_matches(['.', ':', '?']);
            let real = (word.starts_with('/') || word.starts_with("~/"))
                .then(|| base::path::resolve(&self.machine.expand_home(word.as_ref())));
            real.filter(|real| real.starts_with(top)).map_or_else(
                || piece.to_owned(),
                |real| format!("{}{}", real.display(), &piece[word.len()..]),
            )
        };
        self.prompt.split_inclusive(ends_path).map(respell).collect()
    }

    fn judge(&self, Finished { ending, stdout, stderr }: &Finished) -> Report {
        let (name, format) = (self.name, self.adapter.answer.as_ref());
        let answer = format.map_or_else(|| Some(stdout.clone()), |format| format.text(stdout));
        let (exit_code, what) = match (*ending, answer) {
            (Ending::TimedOut, _) => {
                (TIMEOUT_EXIT, format!("timed out after {} s", self.timeout.as_secs()))
            }
            (Ending::Cancelled { signal }, _) => return Report::cancelled(name, signal),
            (Ending::Exited(status), _) if !status.success() => (1, format!("failed ({status})")),
            (_, None) => (1, "did not finish".to_owned()),
            (_, Some(answer)) if answer.trim().is_empty() => (1, "gave an empty answer".to_owned()),
            (_, Some(answer)) => {
                return Report {
                    agent: name.to_owned(),
                    ok: true,
                    answer: Some(answer.trim_end().to_owned()),
                    ..Report::default()
                };
            }
        };
        let said = format.and_then(|format| format.error(stdout)).unwrap_or_default();
        let said = [&said, stderr, stdout].into_iter().find(|text| !text.trim().is_empty());
        Report::failure(
            name,
            exit_code,
            format!(
                "{name} {what}{}",
                said.map(|text| format!(": {}", last_words(text))).unwrap_or_default()
            ),
        )
    }
}

/// The end of a trace, where the cause is.
pub fn last_words(output: &str) -> String {
    let mut lines: Vec<_> =
        output.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(4).collect();
    lines.reverse();
    lines.dedup();
    lines.iter().map(|line| text::excerpt(line, 400)).collect::<Vec<_>>().join(" | ")
}

/// Rewrites whole paths only: `/app` is not the start of `/app-2`, nor the end of `/my/app`.
fn repoint(text: &str, from: &Path, to: &Path) -> String {
    let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
    let in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let (mut result, mut done) = (String::new(), 0);
    for (start, found) in text.match_indices(&*from) {
        let after = &text[start + found.len()..];
        if !text[..start].ends_with(in_name)
            && !after.strip_prefix('.').unwrap_or(after).starts_with(in_name)
        {
            result.extend([&text[done..start], &to]);
            done = start + found.len();
        }
    }
    result + &text[done..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_paths_move() {
        let moved = super::repoint(
            "/app/a.rs, /app. Not /app-2, /app.old or /my/app",
            "/app".as_ref(),
            "/copy".as_ref(),
        );
        assert_eq!(moved, "/copy/a.rs, /copy. Not /app-2, /app.old or /my/app");
    }
}
