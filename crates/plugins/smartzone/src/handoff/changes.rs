//! What has happened since a handoff was written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use base::file::FileStamp;
use base::repository::git_command;
use base::state::{StateDir, StateFile, file_name_for};
use base::{process, text};
use serde::{Deserialize, Serialize};

use super::offer::Offer;
use crate::Context;

/// A new session waits for these calls.
const GIT_DEADLINE: Duration = Duration::from_secs(3);
const MAX_LISTED: usize = 8;
const MAX_LISTED_COLUMNS: usize = 80;

/// A worktree as it was when a handoff was written.
#[derive(Default, Serialize, Deserialize)]
struct Baseline {
    /// It is `None` while the head is detached.
    branch: Option<String>,
    /// It is `None` before the first commit.
    commit: Option<String>,
    /// Each file that differed from the commit, with no stamp if it had been deleted. The whole is
    /// `None` if no baseline was recorded.
    uncommitted: Option<BTreeMap<String, Option<FileStamp>>>,
}

impl StateFile for Baseline {
    const VERSION: u32 = 1;
}

fn baselines(context: &Context) -> StateDir {
    context.state.child("baselines")
}

fn baseline_name(handoff: &Path) -> String {
    file_name_for(&handoff.to_string_lossy())
}

pub fn record_baseline(context: &Context, root: &Path, handoff: &Path) -> Result<()> {
    let commit = commit(root);
    let mut uncommitted = BTreeMap::new();
    for file in files_that_differ(root, commit.as_deref())? {
        let stamp = FileStamp::of(&root.join(&file));
        uncommitted.insert(file, stamp);
    }
    let baseline = Baseline { branch: branch(root), commit, uncommitted: Some(uncommitted) };
    baselines(context).sweep(context.machine.now);
    let mut stored = baselines(context).edit(&baseline_name(handoff));
    *stored = baseline;
    stored.save()
}

#[derive(Default)]
pub struct Changes {
    /// There is a few words' summary for each kind of change.
    summaries: Vec<String>,
    /// These lines name the commits and the files.
    details: Vec<String>,
    has_compared_files: bool,
}

impl Changes {
    pub fn since(context: &Context, offer: &Offer) -> Self {
        let mut changes = Self::default();
        if offer.place.is_worktree {
            let baseline = baselines(context).read(&baseline_name(&offer.path));
            let compared = changes.compare(&offer.place.root, baseline);
            changes.has_compared_files = compared.is_ok();
            if let Err(error) = compared {
                changes.summaries.push("files could not be compared".to_owned());
                changes.details.push(format!("- {}", excerpt(&format!("{error:#}"))));
            }
        }
        if let Some(transcript) = &offer.transcript
            && let Ok(count) = transcript::recap::prompts_since(transcript, offer.written_at)
            && count > 0
        {
            changes.summaries.push(text::counted(count, "later prompt"));
        }
        changes
    }

    fn compare(&mut self, root: &Path, baseline: Baseline) -> Result<()> {
        let uncommitted = baseline.uncommitted.context("the worktree was not recorded")?;
        let branch = branch(root);
        if branch != baseline.branch {
            let name = branch.as_deref().unwrap_or("a detached head");
            self.summaries.push(format!("now on {}", excerpt(name)));
        }
        if commit(root) != baseline.commit {
            self.compare_commits(root, baseline.commit.as_deref())?;
        }

        let mut files = files_that_differ(root, baseline.commit.as_deref())?;
        for (file, stamp) in uncommitted {
            if FileStamp::of(&root.join(&file)) == stamp {
                files.remove(&file);
            } else {
                files.insert(file);
            }
        }
        let files: Vec<_> = files.iter().map(String::as_str).collect();
        self.add_list("changed file", &files);
        Ok(())
    }

    fn compare_commits(&mut self, root: &Path, then: Option<&str>) -> Result<()> {
        let log = |range: &str| git(root, &["log", "--no-show-signature", "--format=%h %s", range]);
        let added = match then {
            Some(then) => log(&format!("{then}..HEAD"))?,
            None => log("HEAD")?,
        };
        self.add_list("new commit", &added.lines().collect::<Vec<_>>());
        if let Some(then) = then {
            let dropped = log(&format!("HEAD..{then}"))?;
            self.add_list("dropped commit", &dropped.lines().collect::<Vec<_>>());
        }
        Ok(())
    }

    fn add_list(&mut self, noun: &str, items: &[&str]) {
        if items.is_empty() {
            return;
        }
        self.summaries.push(text::counted(items.len() as u64, noun));
        for item in items.iter().take(MAX_LISTED) {
            self.details.push(format!("- {noun}: {}", excerpt(item)));
        }
        if items.len() > MAX_LISTED {
            self.details.push(format!("- and {} more", items.len() - MAX_LISTED));
        }
    }

    /// One sentence with a space before it. Outside git there may be nothing to say.
    pub fn summary(&self) -> String {
        if !self.summaries.is_empty() {
            format!(" Since then: {}.", self.summaries.join(", "))
        } else if self.has_compared_files {
            " Nothing has changed since.".to_owned()
        } else {
            String::new()
        }
    }

    /// Lines that each start with a line feed.
    pub fn details(&self) -> String {
        self.details.iter().map(|line| format!("\n{line}")).collect()
    }
}

fn excerpt(line: &str) -> String {
    text::excerpt(line, MAX_LISTED_COLUMNS)
}

fn git(root: &Path, arguments: &[&str]) -> Result<String> {
    process::stdout_within(git_command(root).args(arguments), GIT_DEADLINE)
}

fn branch(root: &Path) -> Option<String> {
    let name = git(root, &["symbolic-ref", "--quiet", "--short", "HEAD"]).ok()?;
    Some(name.trim().to_owned())
}

fn commit(root: &Path) -> Option<String> {
    let id = git(root, &["rev-parse", "--quiet", "--verify", "HEAD"]).ok()?;
    Some(id.trim().to_owned())
}

/// The files in the worktree that are not as they are in `commit`, untracked ones included.
fn files_that_differ(root: &Path, commit: Option<&str>) -> Result<BTreeSet<String>> {
    let tracked = match commit {
        Some(commit) => git(root, &["diff", "--name-only", "--no-renames", "-z", commit, "--"])?,
        None => git(root, &["ls-files", "-z"])?,
    };
    let untracked = git(root, &["ls-files", "--others", "--exclude-standard", "-z"])?;
    let names = tracked.split_terminator('\0').chain(untracked.split_terminator('\0'));
    Ok(names.map(str::to_owned).collect())
}
