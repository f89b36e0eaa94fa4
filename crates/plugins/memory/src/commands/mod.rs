//! The `memory` command.

mod binding;
mod check;
mod linting;
mod list;
mod renaming;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use base::path::resolve;
use base::text;

use crate::changes::{self, Changes};
use crate::search::Index;
use crate::store::{Note, Places, Resolver, Store, Stores};
use crate::{Context, hooks};

const NO_CHANGES: &str = "Nothing needs changing.\n";

#[derive(clap::Args)]
pub struct Where {
    /// The folder of notes [default: the one that Claude Code uses here]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// A team's folder of notes [default: CLAUDE_TEAM_MEMORY_DIR, or the option]
    #[arg(long, value_name = "DIR")]
    team: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the notes that bear on a plan or a question. `memcheck` is the same
    Check(check::Arguments),
    /// List the notes
    List(list::Arguments),
    /// Find what is wrong with the notes. Exits 1 on errors
    Lint(linting::Arguments),
    /// Rename a note, and keep the links and indexes whole
    Rename(RenameArguments),
    /// Pin files to a note, so that it is marked stale when they change
    Bind {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// The note to add them to [default: print the lines]
        #[arg(long, value_name = "NOTE")]
        to: Option<String>,
        #[command(flatten)]
        place: Where,
    },
    /// List the bound files that have changed or are missing. Exits 1 if there are any
    Stale(binding::StaleArguments),
    /// Accept the present state of a note's bound files
    Rebind {
        note: String,
        #[command(flatten)]
        place: Where,
    },
    /// Bring the cached index up to date
    #[command(hide = true)]
    Reindex { places: String, keep_short: String },
}

#[derive(clap::Args)]
pub struct RenameArguments {
    /// Its name or its file
    note: String,
    /// A new name, or a path within the store
    new_name: String,
    #[command(flatten)]
    place: Where,
    /// Only show the changes
    #[arg(long)]
    dry_run: bool,
}

/// What a command that ran to its end prints, and how it exits.
struct Report {
    output: String,
    exit_code: ExitCode,
}

impl Report {
    fn success(output: String) -> Self {
        Self { output, exit_code: ExitCode::SUCCESS }
    }

    /// Returns the report of a command that found something wrong with the notes.
    fn failure(output: String) -> Self {
        Self { output, exit_code: ExitCode::FAILURE }
    }
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    if !matches!(command, Command::Reindex { .. }) {
        changes::recover_before_command(context);
    }
    let report = match command {
        Command::Check(arguments) => check::run(context, &arguments)?,
        Command::List(arguments) => list::run(context, &arguments)?,
        Command::Lint(arguments) => linting::run(context, &arguments)?,
        Command::Rename(arguments) => renaming::run(context, &arguments)?,
        Command::Bind { files, to, place } => {
            binding::bind(context, &place.find(context)?, &files, to.as_deref())?
        }
        Command::Stale(arguments) => binding::stale(context, &arguments)?,
        Command::Rebind { note, place } => binding::rebind(context, &place.find(context)?, &note)?,
        Command::Reindex { places, keep_short } => {
            // With other short words, this would build an index that the hook does not use.
            if keep_short == context.options.keep_short {
                Index::refresh(context, &serde_json::from_str(&places)?)?;
            }
            Report::success(String::new())
        }
    };
    anstream::stdout().write_all(report.output.as_bytes())?;
    Ok(report.exit_code)
}

impl Where {
    fn find(&self, context: &Context) -> Result<Places> {
        let here = std::env::current_dir().context("cannot tell the current directory")?;
        let mut places = Places::find(&context.machine, &here, &context.options.team_dir);
        // A command that the model runs from a subfolder still means the notes of its session.
        if let Some(session) = hooks::session::places(context)
            && resolve(&here).starts_with(&session.project)
        {
            places.local = session.local;
            places.project = session.project;
        }
        if let Some(dir) = &self.dir {
            places.local = Some(existing_folder(context, &here, dir)?);
        }
        if let Some(dir) = &self.team {
            places.team = Some(existing_folder(context, &here, dir)?);
        }
        ensure!(
            places.local.is_some() || places.team.is_some(),
            "auto-memory is turned off here; name a folder with --dir"
        );
        Ok(places)
    }
}

fn existing_folder(context: &Context, here: &Path, given: &Path) -> Result<PathBuf> {
    let folder = resolve(&here.join(context.machine.expand_home(given)));
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    Ok(folder)
}

/// Finds a note by its path or any of its names. The team's store is searched second, as it is not
/// ours alone.
fn find_note<'a>(stores: &'a Stores, name: &str) -> Result<(&'a Store, &'a Note)> {
    if let Ok(path) = std::path::absolute(name)
        && path.is_file()
    {
        let path = resolve(&path);
        for store in stores.both() {
            if let Some(note) = store.files().find(|note| resolve(&note.path) == path) {
                return Ok((store, note));
            }
        }
    }
    for store in stores.both() {
        let resolver = Resolver::new(store.labels());
        ensure!(
            !resolver.is_ambiguous(name),
            "several notes are called \"{name}\": give the path of one"
        );
        if let Some(position) = resolver.named(name) {
            return Ok((store, &store.notes[position]));
        }
    }
    bail!("there is no note called \"{name}\" in {}", stores.local.dir.display())
}

/// Returns what to print for a dry run of these changes.
fn preview(changes: &Changes) -> String {
    if changes.is_empty() {
        return NO_CHANGES.to_owned();
    }
    format!("{}Would change {}.\n", changes.diff(), file_count(changes))
}

/// Makes the changes that `plan` returns, and returns what to print.
fn apply(context: &Context, plan: impl FnMut() -> Result<Changes>) -> Result<String> {
    let made = changes::make(context, plan)?;
    if made.changes.is_empty() {
        return Ok(NO_CHANGES.to_owned());
    }
    let mut output = format!("{}Changed {}.", made.changes.diff(), file_count(&made.changes));
    if let Some(backup) = made.backup {
        output += &format!(" The originals are in {}", backup.display());
    }
    output.push('\n');
    Ok(output)
}

fn file_count(changes: &Changes) -> String {
    text::counted(changes.len() as u64, "file")
}
