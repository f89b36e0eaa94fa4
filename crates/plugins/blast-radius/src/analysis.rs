//! Walks a command, and gathers every risk in it.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use base::repository::Repository;
use serde::Serialize;
use shell::flags::Flags;
use shell::git::Git;
use shell::{Answer, Call, Directory, Observer, Start, is_known};

use crate::Context;
use crate::budget::Budget;
use crate::deletion::{self, Deletion};
use crate::find;
use crate::git;
use crate::probe::Probe;
use crate::production::Tripwire;
use crate::risk::{Impact, Risk, Verdict};

const MAX_RISKS: usize = 30;
const COMMAND_COLUMNS: usize = 200;
const ONLY_WHEN_IT_RUNS: &str = "its arguments are known only when it runs";
const GIT_READS: [&str; 9] =
    ["status", "diff", "log", "show", "rev-parse", "ls-files", "grep", "blame", "describe"];

#[derive(Debug, Default, Serialize)]
pub struct Analysis {
    pub risks: Vec<Risk>,
    pub production: Vec<Touch>,
    #[serde(skip)]
    pub complaints: Vec<String>,
    /// Some of the command was not followed, so it may also touch production.
    #[serde(skip)]
    pub is_cut_short: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Touch {
    pub label: String,
    pub command: String,
}

impl Analysis {
    /// Unless it `measures`, only production is looked for.
    pub fn of(command: &shell::Text, dir: &Path, context: &Context, measures: bool) -> Self {
        let Context { machine, options, deadline, .. } = context;
        let mut inspector = Inspector {
            analysis: Self::default(),
            tripwire: Tripwire::new(&options.patterns, command),
            budget: Budget::start(*deadline),
            measures,
            command,
            deleted: Vec::new(),
            seen: Vec::new(),
        };
        let dir = base::path::resolve(dir);
        let start = Start { machine, dir: &dir, wrappers: &options.wrappers, deadline: *deadline };
        let outcome = shell::trace(command, &start, &mut inspector);
        let mut analysis = Self { complaints: inspector.tripwire.complaints, ..inspector.analysis };
        if let Err(limit) = outcome {
            analysis.cut_short(command, &limit.to_string());
        }
        analysis
    }

    /// The analysis of a command whose checking had to be abandoned.
    pub fn abandoned(command: &str, why: &str) -> Self {
        let mut analysis = Self::default();
        analysis.cut_short(command, why);
        analysis
    }

    fn cut_short(&mut self, command: &str, why: &str) {
        self.is_cut_short = true;
        self.add_unknown(command, &format!("what it would do, as {why}"));
    }

    fn add_unknown(&mut self, text: &str, why: &str) {
        let start: String = text.chars().take(2 * COMMAND_COLUMNS).collect();
        let command = base::text::excerpt(&start, COMMAND_COLUMNS);
        self.risks.push(Risk { command, directory: None, impact: Impact::unknown(why) });
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.risks.iter().map(|risk| risk.impact.verdict).max()
    }
}

struct Inspector<'a> {
    analysis: Analysis,
    tripwire: Tripwire,
    budget: Budget,
    measures: bool,
    command: &'a str,
    deleted: Vec<PathBuf>,
    /// A step is visited once for each way of reaching it.
    seen: Vec<(Vec<String>, Option<PathBuf>, bool)>,
}

fn shown(words: &[String]) -> String {
    base::text::clip(&shell::display(&words[..words.len().min(COMMAND_COLUMNS)]), COMMAND_COLUMNS)
}

impl Inspector<'_> {
    fn add(
        &mut self,
        call: &Call,
        dir: Option<&Path>,
        measure: impl FnOnce(&mut Self) -> Result<Vec<Impact>>,
    ) {
        let step = (call.words.to_vec(), dir.map(Path::to_owned), call.follows_changes());
        if self.seen.contains(&step) || self.seen.len() > MAX_RISKS {
            return;
        }
        self.seen.push(step);
        let impacts = match () {
            () if self.seen.len() > MAX_RISKS => {
                Err(anyhow::anyhow!("this and any later step, as there are too many"))
            }
            () if call.is_remote() || call.is_guess() => {
                Err(anyhow::anyhow!("it may not run on these files"))
            }
            () => measure(self),
        };
        let is_outdated = impacts.is_ok() && call.follows_changes();
        for mut impact in
            impacts.unwrap_or_else(|error| vec![Impact::unknown(&format!("{error:#}"))])
        {
            if is_outdated {
                impact.doubt("earlier steps may change this before it runs");
                impact.summary.rotate_right(1);
            }
            self.analysis.risks.push(Risk {
                command: shown(call.words),
                directory: dir.map(Path::to_owned),
                impact,
            });
        }
    }

    fn delete(&mut self, dir: Option<&Path>, targets: Vec<PathBuf>) -> Impact {
        let impact =
            Deletion { budget: &self.budget, dir, earlier: &self.deleted }.measure(&targets);
        self.deleted.extend(targets);
        impact
    }

    fn remove(&mut self, call: &Call, dir: Option<&Path>, operands: &[&str]) {
        // rm refuses `.` and `..`.
        let is_accepted = |word: &&&str| {
            !matches!(word.trim_end_matches('/').rsplit('/').next(), Some("." | ".."))
        };
        let operands: Vec<_> =
            operands.iter().filter(|word| !word.is_empty()).filter(is_accepted).collect();
        self.add(call, dir, |inspector| {
            let paths = operands.iter().filter_map(|word| shell::join(dir, word));
            let targets: Vec<_> = paths.map(|path| deletion::locate(&path)).collect();
            let is_whole = targets.len() == operands.len();
            ensure!(is_whole || !targets.is_empty(), "its paths are known only when it runs");
            let mut impact = inspector.delete(dir, targets);
            if !is_whole {
                impact.doubt("its other paths, which are known only when it runs");
            }
            if ["**", "shopt ", "setopt "].iter().any(|sign| inspector.command.contains(sign)) {
                impact.doubt("what more its patterns match under the shell's options");
            }
            Ok(vec![impact])
        });
    }

    /// A plain `rm` is shown only if the command does not spell out its files.
    fn rm(&mut self, call: &Call) -> Answer {
        let flags = Flags::parse(call.arguments(), "");
        let is_recursive = flags.has("-r -R --recursive");
        let has_unnamed_files = || {
            let may_generate_names =
                ["*", "xargs", "find "].iter().any(|sign| self.command.contains(sign));
            may_generate_names && flags.operands.iter().any(|word| !self.command.contains(*word))
        };
        if !flags.has("--help") && (is_recursive || has_unnamed_files()) {
            let is_removed = |word: &&str| {
                is_recursive
                    || !call.path(word).is_some_and(|path| {
                        path.symlink_metadata().is_ok_and(|found| found.is_dir())
                    })
            };
            self.remove(
                call,
                call.dir(),
                &Vec::from_iter(flags.operands.iter().copied().filter(is_removed)),
            );
        }
        if flags.operands.iter().any(|word| word.ends_with(".gitignore")) {
            Answer::EditsFiles
        } else {
            Answer::Harmless
        }
    }

    fn remove_worktree(&mut self, call: &Call, dir: Option<&Path>, name: &str) {
        self.add(call, dir, |inspector| {
            let worktree =
                shell::join(dir, name).and_then(|path| Repository::at(&base::path::resolve(&path)));
            let worktree = worktree.context("which worktree that is")?;
            // Its submodules' repositories are in there.
            inspector.deleted.push(worktree.git_dir.join("modules"));
            Ok(vec![inspector.delete(dir, vec![worktree.top])])
        });
    }

    fn find(&mut self, call: &Call) -> Answer {
        if find::deletes(call) {
            self.add(call, call.dir(), |inspector| {
                let found = find::evaluate(call, &inspector.budget)?;
                let mut impact = inspector.delete(call.dir(), found.deleted);
                if !found.is_complete {
                    impact.summary[0] =
                        format!("Deletes at least {}.", impact.deleted.unwrap_or_default());
                    if impact.is_complete {
                        impact.doubt("the rest, as not every folder could be searched");
                    }
                }
                Ok(vec![impact])
            });
            return Answer::Harmless;
        }
        // As in `find … | xargs rm -r`.
        let feeds_rm = call.is_captured() && !call.is_remote() && self.command.contains("rm -");
        let found = feeds_rm.then(|| find::evaluate(call, &self.budget).ok()).flatten();
        found
            .filter(|found| found.is_complete)
            .map_or(Answer::Unknown, |found| Answer::Prints(found.printed.into()))
    }

    fn git(&mut self, git: &Git) -> Answer {
        let dir = match git.dir() {
            Directory::Known(dir) => Some(dir),
            Directory::Unknown => None,
            Directory::Missing => return Answer::Harmless,
        };
        let dir = dir.as_deref().filter(|_| !git.is_relocated());
        let flags = Flags::parse(git.arguments, "");
        match (git.subcommand, &flags.operands[..], dir) {
            ("rev-parse", [], Some(dir))
                if flags.has("--show-toplevel") && git.call.is_captured() =>
            {
                let top = Repository::find(dir)
                    .map(|repository| format!("{}\n", repository.top.display()));
                return top.map_or(Answer::Harmless, |top| Answer::Prints(top.into()));
            }
            ("worktree", ["remove", name], _) => self.remove_worktree(git.call, dir, name),
            (name, ..) if shell::is_skipped(name) => return Answer::runs_skipped_code(),
            (name, ..) if GIT_READS.contains(&name) => return Answer::Harmless,
            (name, _, Some(dir)) if git.may_be_alias() && is_known(name) => {
                let key = format!("alias.{name}");
                let given = git
                    .settings()
                    .into_iter()
                    .rfind(|(given, _)| *given == key)
                    .map(|(_, definition)| definition);
                let definition = given.or_else(|| {
                    Probe::new(dir, &self.budget).text(&["config", "--get", &key]).ok()
                });
                return definition
                    .map_or(Answer::Unknown, |definition| git.expand_alias(&definition).into());
            }
            _ => {}
        }
        let steps = git::recognise(git, dir);
        if !steps.is_empty() {
            self.add(git.call, dir, |inspector| {
                let probe = Probe::new(
                    dir.context("its repository is known only when it runs")?,
                    &inspector.budget,
                );
                ensure!(git.arguments.iter().all(|word| is_known(word)), ONLY_WHEN_IT_RUNS);
                let mut impacts: Vec<_> =
                    steps.iter().map(|step| step.measure(&probe)).collect::<Result<_>>()?;
                if matches!(git.subcommand, "reset" | "checkout" | "switch" | "restore")
                    && git::recurses(&flags, &probe)
                {
                    impacts[0].doubt("the changes in its submodules");
                }
                Ok(impacts)
            });
        }
        Answer::Unknown
    }
}

impl Observer for Inspector<'_> {
    fn on_call(&mut self, call: &Call) -> Answer {
        let production = &mut self.analysis.production;
        if let Some(label) = self.tripwire.label(call).filter(|_| production.len() < MAX_RISKS) {
            // A wrapper and the program that it runs are one touch.
            let touch = Touch {
                label: base::text::clip(&label.replace(shell::UNKNOWN, "…"), 60),
                command: shown(call.words),
            };
            production.retain(|known| !known.command.ends_with(&touch.command));
            production.push(touch);
        }
        match call.program() {
            _ if !self.measures => Answer::Unknown,
            "rm" => self.rm(call),
            "find" => self.find(call),
            _ => Git::of(call).map_or(Answer::Unknown, |git| self.git(&git)),
        }
    }

    fn on_unreadable(&mut self, text: &str, why: &str) {
        let signs = [
            "rm -",
            "-delete",
            "--hard",
            "--force",
            "git clean",
            "git restore",
            "git checkout",
            "stash drop",
            " -D ",
            "push -f",
        ];
        if self.measures
            && self.analysis.risks.len() <= MAX_RISKS
            && signs.iter().any(|sign| text.contains(sign))
        {
            self.analysis.add_unknown(text, why);
        }
    }
}
