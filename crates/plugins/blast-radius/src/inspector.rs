//! Walks a command, and gathers every risk in it.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use base::path::resolve;
use base::repository::Repository;
use base::text;
use git_model::{Git, Model};
use shell::{Answer, Call, Directory, Observer, Start, Text, is_known};

use crate::analysis::{Analysis, COMMAND_COLUMNS, Touch};
use crate::budget::Budget;
use crate::deletion::{self, Deletion};
use crate::probe::Probe;
use crate::production::Tripwire;
use crate::risk::{Impact, Risk};
use crate::{Context, find, git};

const MAX_RISKS: usize = 30;
const LABEL_COLUMNS: usize = 60;

/// Text that cannot be followed is flagged if it has one of these.
const SIGNS_OF_LOSS: [&str; 10] = [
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

mod rm {
    shell::flags! {
        style: Gnu;
        HELP = switch("--help");
        RECURSIVE = switch("-r -R --recursive");
    }
}

/// How much of a command is looked into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// This reads no tree of files, so it is quick.
    ProductionOnly,
    Everything,
}

pub fn inspect(command: &Text, dir: &Path, context: &Context, scope: Scope) -> Analysis {
    let Context { machine, options, deadline, .. } = context;
    let mut inspector = Inspector {
        analysis: Analysis::default(),
        tripwire: Tripwire::new(&options.patterns, command),
        model: Model::new(*deadline),
        budget: Budget::start(*deadline),
        scope,
        command,
        deleted: Vec::new(),
        seen: Vec::new(),
    };
    let dir = resolve(dir);
    let start = Start { machine, dir: &dir, wrappers: &options.wrappers, deadline: *deadline };
    let outcome = shell::trace(command, &start, &mut inspector);
    let mut analysis = Analysis { complaints: inspector.tripwire.complaints, ..inspector.analysis };
    if let Err(limit) = outcome {
        analysis.cut_short(command, &limit.to_string());
    }
    analysis
}

struct Inspector<'a> {
    analysis: Analysis,
    tripwire: Tripwire,
    model: Model,
    budget: Budget,
    scope: Scope,
    command: &'a str,
    /// What the steps so far delete.
    deleted: Vec<PathBuf>,
    /// A step is visited once for each way of reaching it, and measured only the first time.
    seen: Vec<Step>,
}

#[derive(PartialEq)]
struct Step {
    words: Vec<String>,
    dir: Option<PathBuf>,
    follows_changes: bool,
}

fn shown(words: &[String]) -> String {
    text::clip(&shell::display(&words[..words.len().min(COMMAND_COLUMNS)]), COMMAND_COLUMNS)
}

impl Inspector<'_> {
    /// Adds the risks of one destructive step. An error from `measure` says what is unknown.
    fn add(
        &mut self,
        call: &Call,
        dir: Option<&Path>,
        measure: impl FnOnce(&mut Self) -> Result<Vec<Impact>>,
    ) {
        let directory = dir.map(Path::to_owned);
        let step = Step {
            words: call.words.to_vec(),
            dir: directory.clone(),
            follows_changes: call.follows_changes(),
        };
        if self.seen.contains(&step) || self.seen.len() > MAX_RISKS {
            return;
        }
        self.seen.push(step);
        let impacts = self
            .measured(call, measure)
            .unwrap_or_else(|error| vec![Impact::unknown(&format!("{error:#}"))]);
        for impact in impacts {
            self.analysis.risks.push(Risk {
                command: shown(call.words),
                directory: directory.clone(),
                impact,
            });
        }
    }

    fn measured(
        &mut self,
        call: &Call,
        measure: impl FnOnce(&mut Self) -> Result<Vec<Impact>>,
    ) -> Result<Vec<Impact>> {
        ensure!(self.seen.len() <= MAX_RISKS, "this and any later step, as there are too many");
        ensure!(!call.is_remote() && !call.is_guess(), "it may not run on these files");
        let mut impacts = measure(self)?;
        if call.follows_changes() {
            for impact in &mut impacts {
                // This doubt goes first, as it bears on all the rest.
                impact.doubt("earlier steps may change this before it runs");
                impact.summary.rotate_right(1);
            }
        }
        Ok(impacts)
    }

    fn delete(&mut self, dir: Option<&Path>, targets: Vec<PathBuf>) -> Impact {
        let impact =
            Deletion { budget: &self.budget, dir, earlier: &self.deleted }.measure(&targets);
        self.deleted.extend(targets);
        impact
    }

    fn command_has_any(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.command.contains(sign))
    }

    /// A plain `rm` is shown only if the command does not spell out its files.
    fn rm(&mut self, call: &Call) -> Answer {
        let flags = rm::SYNTAX.parse(call.arguments());
        let is_recursive = flags.has(rm::RECURSIVE);
        let has_unnamed_files = || {
            self.command_has_any(&["*", "xargs", "find "])
                && flags.operands.iter().any(|word| !self.command.contains(*word))
        };
        if !flags.has(rm::HELP) && (is_recursive || has_unnamed_files()) {
            let mut operands = flags.operands.clone();
            operands
                .retain(|word| !is_refused_by_rm(word) && (is_recursive || !is_folder(call, word)));
            self.add(call, call.dir(), |inspector| inspector.remove(call, &operands));
        }
        // Without its `.gitignore`, a later `git clean` takes more.
        let changes_ignores = flags.operands.iter().any(|word| word.ends_with(".gitignore"));
        if changes_ignores { Answer::EditsFiles } else { Answer::Harmless }
    }

    fn remove(&mut self, call: &Call, operands: &[&str]) -> Result<Vec<Impact>> {
        let paths = operands.iter().filter_map(|word| call.path(word));
        let targets: Vec<_> = paths.map(|path| deletion::locate(&path)).collect();
        let has_unknown_paths = targets.len() < operands.len();
        ensure!(!has_unknown_paths || !targets.is_empty(), "its paths are known only when it runs");
        let mut impact = self.delete(call.dir(), targets);
        if has_unknown_paths {
            impact.doubt("its other paths, which are known only when it runs");
        }
        if self.command_has_any(&["**", "shopt ", "setopt "]) {
            impact.doubt("what more its patterns match under the shell's options");
        }
        Ok(vec![impact])
    }

    fn find(&mut self, call: &Call) -> Answer {
        if find::deletes(call) {
            self.add(call, call.dir(), |inspector| inspector.delete_found(call));
            return Answer::Harmless;
        }
        // What it prints matters only in the likes of `find … | xargs rm -r`.
        let may_feed_rm = call.is_captured() && !call.is_remote() && self.command.contains("rm -");
        if may_feed_rm
            && let Ok(found) = find::evaluate(call, &self.budget)
            && found.is_complete
        {
            return Answer::Prints(found.printed.into());
        }
        Answer::Unknown
    }

    fn delete_found(&mut self, call: &Call) -> Result<Vec<Impact>> {
        let found = find::evaluate(call, &self.budget)?;
        let mut impact = self.delete(call.dir(), found.deleted);
        if !found.is_complete {
            impact.summary[0] = format!("Deletes at least {}.", impact.deleted.unwrap_or_default());
            if impact.is_complete {
                impact.doubt("the rest, as not every folder could be searched");
            }
        }
        Ok(vec![impact])
    }

    fn git(&mut self, git: &Git) -> Answer {
        let dir = match git.dir() {
            Directory::Missing => return Answer::Harmless,
            Directory::Known(dir) if !git.is_relocated() => Some(dir),
            Directory::Known(_) | Directory::Unknown => None,
        };
        if self.scope == Scope::Everything {
            self.add_git_risks(git, dir.as_deref());
        }
        match self.model.follow(git) {
            // Even a commit or a fetch changes what a later step would lose.
            Ok(Answer::Harmless) if !git.only_reads() => Answer::EditsFiles,
            Ok(answer) => answer,
            Err(error) => {
                // It may be an alias for anything.
                self.add(git.call, dir.as_deref(), |_| Err(error.context("what it runs")));
                Answer::Unknown
            }
        }
    }

    fn add_git_risks(&mut self, git: &Git, dir: Option<&Path>) {
        if let ("worktree", ["remove", name]) = (git.subcommand, &git.flags.operands[..]) {
            return self.add(git.call, dir, |inspector| inspector.remove_worktree(dir, name));
        }
        let steps = git::recognise(git, dir);
        if steps.is_empty() {
            return;
        }
        self.add(git.call, dir, |inspector| {
            let dir = dir.context("its repository is known only when it runs")?;
            ensure!(
                git.arguments.iter().all(|word| is_known(word)),
                "its arguments are known only when it runs"
            );
            git::measure(&steps, git, &mut inspector.model, &Probe::new(dir, &inspector.budget))
        });
    }

    fn remove_worktree(&mut self, dir: Option<&Path>, name: &str) -> Result<Vec<Impact>> {
        let worktree = shell::join(dir, name).and_then(|path| Repository::at(&resolve(&path)));
        let worktree = worktree.context("which worktree that is")?;
        // The repositories of its submodules go with it.
        self.deleted.push(worktree.git_dir.join("modules"));
        Ok(vec![self.delete(dir, vec![worktree.top])])
    }

    fn note_production(&mut self, call: &Call) {
        let Some(label) = self.tripwire.label(call) else { return };
        let production = &mut self.analysis.production;
        if production.len() >= MAX_RISKS {
            return;
        }
        let label = text::excerpt(&label.replace(shell::UNKNOWN, "…"), LABEL_COLUMNS);
        let touch = Touch { label, command: shown(call.words) };
        // A wrapper and the program that it runs are one touch.
        production.retain(|known| !known.command.ends_with(&touch.command));
        production.push(touch);
    }
}

fn is_refused_by_rm(word: &str) -> bool {
    let name = word.trim_end_matches('/').rsplit('/').next();
    word.is_empty() || matches!(name, Some("." | ".."))
}

fn is_folder(call: &Call, word: &str) -> bool {
    call.path(word).is_some_and(|path| path.symlink_metadata().is_ok_and(|found| found.is_dir()))
}

impl Observer for Inspector<'_> {
    fn on_call(&mut self, call: &Call) -> Answer {
        self.note_production(call);
        if let Some(git) = Git::of(call) {
            return self.git(&git);
        }
        match (self.scope, call.program()) {
            (Scope::Everything, "rm") => self.rm(call),
            (Scope::Everything, "find") => self.find(call),
            _ => Answer::Unknown,
        }
    }

    fn on_unreadable(&mut self, text: &str, why: &str) {
        let has_room = self.analysis.risks.len() <= MAX_RISKS;
        if self.scope == Scope::Everything
            && has_room
            && SIGNS_OF_LOSS.iter().any(|sign| text.contains(sign))
        {
            self.analysis.add_unknown(text, why);
        }
    }
}
