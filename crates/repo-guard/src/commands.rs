//! `repo-guard add`, `remove`, `list`, `explain` and `log`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use host::doctor::Check;
use host::git::{self, Repository};
use host::hook::Decision;
use host::{process, text};
use protected::{Address, Clones, Entry};
use serde_json::{Value, json};

use crate::judge::Judge;
use crate::{Context, load_list, log};

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Protect a repository
    Add {
        /// A clone's folder, owner/name, owner/* or a URL [default: the current clone]
        #[arg(value_name = "DIR|SLUG")]
        repository: Option<String>,
    },
    /// Stop protecting a repository
    Remove {
        /// [default: the current clone]
        #[arg(value_name = "DIR|SLUG")]
        repository: Option<String>,
    },
    /// List what is protected
    List(Format),
    /// Say whether a shell command would be stopped, and why, without running it. Exits 1 if so
    Explain {
        /// The command, as one quoted argument
        command: String,
        /// Judge it as if run in this folder
        #[arg(long, short = 'C', default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Show the latest denials and questions, newest first
    Log(Format),
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    let (as_json, value, lines) = match command {
        Command::Add { repository } => (false, Value::Null, vec![add(context, repository.as_deref())?]),
        Command::Remove { repository } => (false, Value::Null, remove(context, repository.as_deref())?),
        Command::List(Format { json }) => {
            let list = load_list(context);
            for problem in list.complaints.iter().chain(&list.failure) {
                eprintln!("repo-guard: {problem}");
                code = ExitCode::FAILURE;
            }
            let value = list
                .entries
                .iter()
                .map(|entry| json!({"slug": entry.address.as_ref().map(Address::to_string), "dir": entry.dir}));
            let nothing = list
                .protects_nothing()
                .then(|| "Nothing is protected. `repo-guard add` protects the current clone.".to_owned());
            (json, value.collect(), list.entries.iter().map(describe).chain(nothing).collect())
        }
        Command::Explain { command, dir, format } => {
            let list = load_list(context);
            let mut judge = Judge::new(context, &list);
            judge.shell(command, &git::real_path(&dir).with_context(|| format!("cannot enter {}", dir.display()))?);
            let passed = std::mem::take(&mut judge.passed);
            let findings = if list.protects_nothing() { Vec::new() } else { judge.into_findings() };
            code = if findings.is_empty() { code } else { ExitCode::FAILURE };
            let verdict = findings.first().map_or("pass", |finding| word(finding.decision));
            let mut reasons: Vec<_> = findings.iter().map(|finding| finding.sentence()).chain(passed).collect();
            reasons.extend(list.protects_nothing().then(|| "Nothing is protected.".to_owned()));
            reasons.extend(reasons.is_empty().then(|| "Nothing in it publishes.".to_owned()));
            let lines =
                [verdict.to_owned()].into_iter().chain(reasons.iter().map(|reason| format!("  {reason}"))).collect();
            (format.json, json!({"verdict": verdict, "reasons": reasons, "findings": findings}), lines)
        }
        Command::Log(Format { json }) => {
            let (records, zone) = (log::read(context), context.machine.time_zone());
            let line = |log::Record { at, dir, finding, .. }: &log::Record| {
                format!(
                    "{}  {:4}  {}  In {}",
                    zone.to_datetime(*at).strftime("%F %R"),
                    word(finding.decision),
                    finding.sentence(),
                    dir.display()
                )
            };
            let nothing = records.is_empty().then(|| "Nothing has been stopped.".to_owned());
            (json, json!(records), records.iter().map(line).chain(nothing).collect())
        }
    };
    let output =
        if as_json { format!("{value:#}\n") } else { lines.iter().map(|line| text::plain(line) + "\n").collect() };
    io::stdout().write_all(output.as_bytes())?;
    Ok(code)
}

fn word(decision: Decision) -> &'static str {
    if decision == Decision::Deny { "deny" } else { "ask" }
}

fn describe(entry: &Entry) -> String {
    match (&entry.address, &entry.dir) {
        (Some(address), Some(dir)) => format!("{address} and the clone at {}", dir.display()),
        _ => entry.name(),
    }
}

/// A name that could be a slug or a plain folder is refused, as the wrong guess protects nothing.
fn entry_for(context: &Context, name: Option<&str>) -> Result<Entry> {
    let name = name.unwrap_or(".");
    let path = git::resolve(&std::path::absolute(context.machine.expand_home(Path::new(name)))?);
    let looks_like_slug = !name.starts_with(['.', '/', '~']) && Address::parse(name).is_some();
    if looks_like_slug && Repository::at(&path).is_none() {
        ensure!(
            !path.is_dir(),
            "{name} is both a folder and a slug: write ./{name} for the folder, or a URL for the repository"
        );
        return Entry::of_text(name, &context.machine);
    }
    let mut clones = Clones::default();
    let Some(clone) = clones.find(&path).filter(|_| path.is_dir()) else {
        return Ok(Entry { address: None, dir: Some(path) });
    };
    // A worktree may be gone tomorrow, so the main clone is what is listed.
    let main_top = Repository::find(&path).map_or(path, |repository| repository.main_top().to_owned());
    Ok(Entry {
        address: clones.origin(&clone)?.map(|address| address.through_ssh_config(&context.machine.home)),
        dir: Some(main_top),
    })
}

pub fn add(context: &Context, name: Option<&str>) -> Result<String> {
    let entry = entry_for(context, name)?;
    if let Some(dir) = &entry.dir {
        ensure!(dir.is_dir(), "{} is neither a folder nor owner/name, owner/* or a URL", dir.display());
        ensure!(
            name.is_some() || Repository::at(dir).is_some(),
            "{} is not in a git repository; name a folder or a slug",
            dir.display()
        );
    }
    let _lock = context.state.lock("list.lock")?;
    let list = load_list(context);
    let is_listed = |known: &Entry| {
        known.name().eq_ignore_ascii_case(&entry.name()) && (entry.dir.is_none() || has_dir(known, &entry))
    };
    if list.entries.iter().any(is_listed) {
        return Ok(format!("Already protected: {}", describe(&entry)));
    }
    protected::add(&list.file, &entry)?;
    Ok(format!("Protected {}", describe(&entry)))
}

fn has_dir(known: &Entry, wanted: &Entry) -> bool {
    wanted.dir.is_some() && known.dir.as_deref().map(git::resolve) == wanted.dir
}

fn remove(context: &Context, name: Option<&str>) -> Result<Vec<String>> {
    let wanted = entry_for(context, name)?;
    let is_same =
        |one: &Address, other: &Address| one.path.eq_ignore_ascii_case(&other.path) && one.covers(other) == Some(true);
    let is_listed_by_dir = load_list(context).entries.iter().any(|known| has_dir(known, &wanted));
    let is_wanted = |known: &Entry| match is_listed_by_dir {
        true => has_dir(known, &wanted),
        false => known.address.as_ref().zip(wanted.address.as_ref()).is_some_and(|(one, other)| is_same(one, other)),
    };
    let _lock = context.state.lock("list.lock")?;
    let removed = protected::remove(&load_list(context).file, &context.machine, is_wanted)?;

    let list = load_list(context);
    let covers = |known: &&Entry| {
        is_wanted(known)
            || known
                .address
                .as_ref()
                .zip(wanted.address.as_ref())
                .is_some_and(|(one, other)| one.covers(other) == Some(true))
    };
    let remaining = list
        .entries
        .iter()
        .find(covers)
        .map(|entry| format!("It is still covered by {}, in the list or the option protect.", entry.name()));
    if removed.is_empty() {
        let remaining = remaining.map(|sentence| format!(". {sentence}")).unwrap_or_default();
        bail!("{} is not in {}{remaining}", wanted.name(), list.file.display());
    }
    Ok(removed.iter().map(|entry| format!("Removed {}", describe(entry))).chain(remaining).collect())
}

pub fn checks(context: &Context) -> Vec<Check> {
    let list = load_list(context);
    let summary = match (&list.failure, list.entries.len()) {
        (Some(failure), _) => Err(anyhow!("{failure}")),
        (None, 0) => Ok(format!("nothing is protected; `repo-guard add` writes {}", list.file.display())),
        (None, count) => Ok(format!("{count} protected, from {} and the options", list.file.display())),
    };
    let missing_dirs = list
        .entries
        .iter()
        .filter(|entry| entry.address.is_none())
        .filter_map(|entry| entry.dir.as_ref().filter(|dir| !dir.is_dir()));
    let complaints = list
        .complaints
        .iter()
        .cloned()
        .chain(missing_dirs.map(|dir| format!("{} does not exist, so it protects nothing.", dir.display())));
    let git = process::stdout_within(git::command(Path::new("/")).arg("--version"), Duration::from_secs(5));

    let mut checks = vec![Check::new("list", summary, "Correct the file. Until then, every publishing command asks.")];
    checks.extend(complaints.map(|complaint| {
        Check::new("entry", Err(anyhow!(complaint)), r#"Write it as {"slug": "org/repo", "dir": "/path"}."#)
    }));
    checks.push(Check::new(
        "git",
        git.map(|version| version.trim().to_owned()),
        "Put git on PATH. Until then, every push asks.",
    ));
    checks
}
