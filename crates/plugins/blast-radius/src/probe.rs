//! Questions to git that change nothing and start nothing of the repository's.

use std::cell::OnceCell;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::budget::Budget;
use crate::risk::Commit;

pub struct Probe<'a> {
    pub dir: &'a Path,
    pub budget: &'a Budget,
    filters: OnceCell<Vec<String>>,
}

/// A line of `git status --porcelain`.
pub struct Change {
    pub in_index: u8,
    pub in_tree: u8,
    /// From the top of the working tree.
    pub path: String,
}

impl<'a> Probe<'a> {
    pub fn new(dir: &'a Path, budget: &'a Budget) -> Self {
        Self { dir, budget, filters: OnceCell::new() }
    }

    fn command(&self) -> Command {
        let mut command = base::repository::git_command(self.dir);
        command
            .args(["-c", "log.showSignature=false"])
            .env("LC_ALL", "C")
            .env("GIT_NO_LAZY_FETCH", "1");
        command
    }

    fn finish(&self, command: &mut Command) -> Result<String> {
        let output = base::process::stdout_within(command, self.budget.left());
        ensure!(output.is_ok() || !self.budget.left().is_zero(), "git took too long");
        output
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(self.finish(self.command().args(arguments))?.trim_end_matches('\n').to_owned())
    }

    /// The output of a command that was given `-z`.
    pub fn fields(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(self.text(arguments)?.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn commit_id(&self, revision: &str) -> Result<String> {
        let id = self.text(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]);
        ensure!(id.is_ok() || !self.budget.left().is_zero(), "git took too long");
        id.ok().with_context(|| format!("git does not know {revision}"))
    }

    /// Nothing when HEAD is detached.
    pub fn branch(&self) -> Option<String> {
        Some(
            self.text(&["symbolic-ref", "--quiet", "HEAD"])
                .ok()?
                .strip_prefix("refs/heads/")?
                .to_owned(),
        )
    }

    pub fn commits(&self, range: &[&str]) -> Result<Vec<Commit>> {
        let lines = self.fields(&[&["log", "-z", "--format=%H %s"], range, &["--"]].concat())?;
        let commits = lines.iter().filter_map(|line| line.split_once(' '));
        Ok(commits
            .map(|(id, subject)| Commit { id: id.to_owned(), subject: subject.to_owned() })
            .collect())
    }

    /// Comparing a file would run the clean filter that the repository names for it, so all are turned off.
    pub fn changes(&self, untracked: &str, pathspecs: &[&str]) -> Result<Vec<Change>> {
        let filters = self.filters.get_or_init(|| {
            self.fields(&[
                "config",
                "-z",
                "--name-only",
                "--get-regexp",
                r"^filter\..*\.(clean|process|required)$",
            ])
            .unwrap_or_default()
        });
        let mut command = self.command();
        command.env("GIT_CONFIG_COUNT", filters.len().to_string());
        for (index, key) in filters.iter().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), "");
        }
        command.args(["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"]);
        let output = self.finish(
            command.arg(format!("--untracked-files={untracked}")).arg("--").args(pathspecs),
        )?;
        let changes = output.split('\0').filter_map(|line| Some((line.as_bytes(), line.get(3..)?)));
        Ok(changes
            .map(|(codes, path)| Change {
                in_index: codes[0],
                in_tree: codes[1],
                path: path.to_owned(),
            })
            .collect())
    }
}
