//! `repo-guard add`, `remove`, `list`, `explain` and `log`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use base::path::{real_path, resolve};
use base::repository::Repository;
use base::text;
use host::doctor::Check;
use host::hook::Decision;
use host::watchdog;
use protected::{Address, Clones, Coverage, Entry, Target};
use serde_json::{Value, json};

use crate::attempt::Action;
use crate::finding::Finding;
use crate::judge::Judge;
use crate::verdict::{self, Verdict};
use crate::{Context, RepoGuard, load_list, log};

#[derive(Clone, Copy, clap::Args)]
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
    match command {
        Command::Add { repository } => print_lines(&[add(context, repository.as_deref())?])?,
        Command::Remove { repository } => print_lines(&remove(context, repository.as_deref())?)?,
        Command::List(format) => return list(context, format),
        Command::Explain { command, dir, format } => explain(context, command, &dir, format),
        Command::Log(format) => show_log(context, format)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print_lines(lines: &[String]) -> io::Result<()> {
    let output: String = lines.iter().map(|line| text::plain(line) + "\n").collect();
    io::stdout().write_all(output.as_bytes())
}

impl Format {
    fn print(self, value: &Value, lines: &[String]) -> io::Result<()> {
        if self.json { writeln!(io::stdout(), "{value:#}") } else { print_lines(lines) }
    }
}

fn list(context: &Context, format: Format) -> Result<ExitCode> {
    let list = load_list(context);
    let mut code = ExitCode::SUCCESS;
    for problem in list.complaints.iter().chain(&list.failure) {
        eprintln!("repo-guard: {problem}");
        code = ExitCode::FAILURE;
    }
    let as_json = |entry: &Entry| json!({"slug": entry.address.as_ref().map(Address::to_string), "dir": entry.dir});
    let mut lines: Vec<_> = list.entries.iter().map(describe).collect();
    if list.protects_nothing() {
        lines.push("Nothing is protected. `repo-guard add` protects the current clone.".to_owned());
    }
    format.print(&list.entries.iter().map(as_json).collect(), &lines)?;
    Ok(code)
}

/// This is held to the hook's own limits, so that it gives the hook's answer.
fn explain(context: &Context, command: String, dir: &Path, format: Format) -> ! {
    // The hook stops at this finding, while the search for all the others may overrun.
    let first_denial = OnceLock::new();
    let work = || {
        let dir = real_path(dir).with_context(|| format!("cannot enter {}", dir.display()))?;
        let list = load_list(context);
        if list.protects_nothing() {
            return Ok(Verdict {
                findings: Vec::new(),
                notes: vec!["Nothing is protected.".to_owned()],
            });
        }
        let mut judge = Judge::new(context, &list);
        judge.shell(command, &dir);
        let attempts = judge.into_attempts();
        if let Some(denial) = verdict::denial_by_name(&attempts, &list, &context.machine) {
            first_denial.get_or_init(|| denial);
        }
        Ok(Verdict::of(&attempts, &list, &context.machine, context.deadline))
    };
    let stand_in = |overrun| {
        let question = || {
            Finding::question(&Action::certain("This command"), &format!("may publish: {overrun}"))
        };
        Ok(Verdict {
            findings: vec![first_denial.get_or_init(question).clone()],
            notes: Vec::new(),
        })
    };
    let deliver = |verdict: Result<Verdict>| {
        host::exit_status::<RepoGuard>(verdict.and_then(|it| print_verdict(it, format)))
    };
    watchdog::watch(context.deadline, work, stand_in, deliver)
}

/// Returns the exit status.
fn print_verdict(Verdict { findings, notes }: Verdict, format: Format) -> Result<u8> {
    let verdict = findings.first().map_or("pass", |finding| word(finding.decision));
    let mut reasons: Vec<_> = findings.iter().map(Finding::sentence).chain(notes).collect();
    if reasons.is_empty() {
        reasons.push("Nothing in it publishes.".to_owned());
    }
    let mut lines = vec![verdict.to_owned()];
    lines.extend(reasons.iter().map(|reason| format!("  {reason}")));
    format.print(&json!({"verdict": verdict, "reasons": reasons, "findings": findings}), &lines)?;
    Ok(if findings.is_empty() { 0 } else { 1 })
}

fn show_log(context: &Context, format: Format) -> Result<()> {
    let records = log::read(context);
    let zone = context.machine.time_zone();
    let mut lines = Vec::new();
    for log::Record { at, dir, finding, .. } in &records {
        let time = zone.to_datetime(*at).strftime("%F %R");
        lines.push(format!(
            "{time}  {:4}  {}  In {}",
            word(finding.decision),
            finding.sentence(),
            dir.display()
        ));
    }
    if records.is_empty() {
        lines.push("Nothing has been stopped.".to_owned());
    }
    Ok(format.print(&json!(records), &lines)?)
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
    let path = resolve(&std::path::absolute(context.machine.expand_home(Path::new(name)))?);
    let looks_like_slug = !name.starts_with(['.', '/', '~']) && Address::parse(name).is_some();
    if looks_like_slug && Repository::at(&path).is_none() {
        ensure!(
            !path.is_dir(),
            "{name} is both a folder and a slug: write ./{name} for the folder, or a URL for the repository"
        );
        return Entry::of_text(name, &context.machine);
    }
    let mut clones = Clones::new(context.deadline);
    let Some(clone) = clones.find(&path).filter(|_| path.is_dir()) else {
        return Ok(Entry { address: None, dir: Some(path) });
    };
    // A worktree may be gone tomorrow, so the main clone is what is listed.
    let main_top =
        Repository::find(&path).map_or(path, |repository| repository.main_top().to_owned());
    let address = match clones.origins(&clone)?.into_iter().next() {
        Some(Target::Server(address)) => Some(address.through_ssh_config(&context.machine.home)),
        _ => None,
    };
    Ok(Entry { address, dir: Some(main_top) })
}

pub fn add(context: &Context, name: Option<&str>) -> Result<String> {
    let entry = entry_for(context, name)?;
    if let Some(dir) = &entry.dir {
        ensure!(
            dir.is_dir(),
            "{} is neither a folder nor owner/name, owner/* or a URL",
            dir.display()
        );
        ensure!(
            name.is_some() || Repository::at(dir).is_some(),
            "{} is not in a git repository; name a folder or a slug",
            dir.display()
        );
    }
    let _lock = context.state.lock("list.lock")?;
    let list = load_list(context);
    let is_listed = |known: &Entry| {
        known.name().eq_ignore_ascii_case(&entry.name())
            && (entry.dir.is_none() || has_dir(known, &entry))
    };
    if list.entries.iter().any(is_listed) {
        return Ok(format!("Already protected: {}", describe(&entry)));
    }
    protected::add(&list.file, &entry)?;
    Ok(format!("Protected {}", describe(&entry)))
}

fn has_dir(known: &Entry, wanted: &Entry) -> bool {
    wanted.dir.is_some() && known.dir.as_deref().map(resolve) == wanted.dir
}

fn remove(context: &Context, name: Option<&str>) -> Result<Vec<String>> {
    let wanted = entry_for(context, name)?;
    let is_same = |one: &Address, other: &Address| {
        one.path.eq_ignore_ascii_case(&other.path) && one.covers(other) == Coverage::Yes
    };
    let is_listed_by_dir = load_list(context).entries.iter().any(|known| has_dir(known, &wanted));
    let is_wanted = |known: &Entry| match is_listed_by_dir {
        true => has_dir(known, &wanted),
        false => known
            .address
            .as_ref()
            .zip(wanted.address.as_ref())
            .is_some_and(|(one, other)| is_same(one, other)),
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
                .is_some_and(|(one, other)| one.covers(other) == Coverage::Yes)
    };
    let remaining = list.entries.iter().find(covers).map(|entry| {
        format!("It is still covered by {}, in the list or the option protect.", entry.name())
    });
    if removed.is_empty() {
        let remaining = remaining.map(|sentence| format!(". {sentence}")).unwrap_or_default();
        bail!("{} is not in {}{remaining}", wanted.name(), list.file.display());
    }
    Ok(removed
        .iter()
        .map(|entry| format!("Removed {}", describe(entry)))
        .chain(remaining)
        .collect())
}

pub fn checks(context: &Context) -> Vec<Check> {
    let list = load_list(context);
    let summary = match (&list.failure, list.entries.len()) {
        (Some(failure), _) => Err(anyhow!("{failure}")),
        (None, 0) => {
            Ok(format!("nothing is protected; `repo-guard add` writes {}", list.file.display()))
        }
        (None, count) => {
            Ok(format!("{count} protected, from {} and the options", list.file.display()))
        }
    };
    let missing_dirs = list
        .entries
        .iter()
        .filter(|entry| entry.address.is_none())
        .filter_map(|entry| entry.dir.as_ref().filter(|dir| !dir.is_dir()));
    let complaints = list.complaints.iter().cloned().chain(
        missing_dirs
            .map(|dir| format!("{} does not exist, so it protects nothing.", dir.display())),
    );

    let mut checks = vec![Check::new(
        "list",
        summary,
        "Correct the file. Until then, every publishing command asks.",
    )];
    checks.extend(complaints.map(|complaint| {
        Check::new(
            "entry",
            Err(anyhow!(complaint)),
            r#"Write it as {"slug": "org/repo", "dir": "/path"}."#,
        )
    }));
    checks.push(Check::new(
        "git",
        base::repository::git_version(),
        "Put git on PATH. Until then, every push asks.",
    ));
    checks
}
