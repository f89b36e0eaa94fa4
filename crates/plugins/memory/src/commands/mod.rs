//! The `memory` command.

mod binding;
mod reports;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, anyhow, ensure};
use base::path::resolve;
use host::doctor::Check;

use crate::changes::{self, Changes};
use crate::search::Index;
use crate::store::links::Resolver;
use crate::store::{Note, Places, Store};
use crate::{Context, hooks, rename};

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
    Check {
        /// [default: stdin]
        plan: Vec<String>,
        #[command(flatten)]
        place: Where,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Show which words matched
        #[arg(long)]
        explain: bool,
    },
    /// Find what is wrong with the notes. Exits 1 on errors
    Lint {
        #[command(flatten)]
        place: Where,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Make the safe repairs, after a backup. No note is ever deleted
        #[arg(long)]
        fix: bool,
        /// Only show the repairs
        #[arg(long)]
        dry_run: bool,
    },
    /// Rename a note, and keep the links and indexes whole
    Rename {
        /// Its name or its file
        note: String,
        /// A new name, or a path within the store
        new_name: String,
        #[command(flatten)]
        place: Where,
        /// Only show the changes
        #[arg(long)]
        dry_run: bool,
    },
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
    Stale {
        #[command(flatten)]
        place: Where,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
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

/// What to print, and whether it holds no findings.
type Outcome = Result<(String, bool)>;

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    if !matches!(command, Command::Reindex { .. }) {
        changes::recover_before_command(context);
    }
    let (output, is_clean) = match command {
        Command::Check { plan, place, json, explain } => {
            let piped = || base::stdin::read().map(|bytes| base::text::decode(&bytes).into_owned());
            let plan = if plan.is_empty() && !io::stdin().is_terminal() {
                piped()?
            } else {
                plan.join(" ")
            };
            if plan.trim().is_empty() {
                eprintln!(
                    "memory: say what you plan to do, as in: memory check \"add a retry to the uploader\""
                );
                return Ok(ExitCode::from(2));
            }
            reports::check(context, &place.find(context)?, &plan, json, explain)
        }
        Command::Lint { place, json, fix, dry_run } => {
            // A folder that is named is linted alone, unless a team's is named too.
            let places = place.find(context)?;
            let places = Places {
                team: places.team.clone().filter(|_| place.dir.is_none() || place.team.is_some()),
                ..places
            };
            reports::lint(context, &places, json, (fix || dry_run).then_some(dry_run))
        }
        Command::Rename { note, new_name, place, dry_run } => {
            let places = place.find(context)?;
            let plan = || {
                let stores = places.read();
                let (store, note) = find_note(&stores, &note)?;
                rename::rename(store, note, &new_name, &places.project)
            };
            Ok((carry_out(context, plan, dry_run)?, true))
        }
        Command::Bind { files, to, place } => {
            binding::bind(context, &place.find(context)?, &files, to.as_deref())
        }
        Command::Stale { place, json } => binding::stale(context, &place.find(context)?, json),
        Command::Rebind { note, place } => binding::rebind(context, &place.find(context)?, &note),
        Command::Reindex { places, keep_short } if keep_short == context.options.keep_short => {
            reindex(context, &serde_json::from_str(&places)?)
        }
        Command::Reindex { .. } => Ok((String::new(), true)),
    }?;
    anstream::stdout().write_all(output.as_bytes())?;
    Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn reindex(context: &Context, places: &Places) -> Outcome {
    Index::with_current(context, places, |_| Ok(())).map(|_| (String::new(), true))
}

impl Where {
    fn find(&self, context: &Context) -> Result<Places> {
        let here = std::env::current_dir().context("cannot tell the current directory")?;
        let mut places = Places::find(&context.machine, &here, &context.options.team_dir);
        if let Some(session) = hooks::session::places(context)
            .filter(|session| resolve(&here).starts_with(&session.project))
        {
            places = Places { team: places.team, ..session };
        }
        for (given, dir) in [(&self.dir, &mut places.local), (&self.team, &mut places.team)] {
            if let Some(given) = given {
                let given = resolve(&here.join(context.machine.expand_home(given)));
                ensure!(given.is_dir(), "{} is not a folder", given.display());
                *dir = Some(given);
            }
        }
        ensure!(
            places.dirs().next().is_some(),
            "auto-memory is turned off here; name a folder with --dir"
        );
        Ok(places)
    }
}

/// A note by its path or any of its names. The team's copy comes second, as it is not ours alone.
fn find_note<'a>(stores: &'a [Store; 2], name: &str) -> Result<(&'a Store, &'a Note)> {
    let path =
        std::path::absolute(name).ok().filter(|path| path.is_file()).map(|path| resolve(&path));
    let by_path = |store: &'a Store| {
        Some((
            store,
            store.files().find(|note| path.is_some() && Some(resolve(&note.path)) == path)?,
        ))
    };
    if let Some(found) = stores.iter().find_map(by_path) {
        return Ok(found);
    }
    for store in stores {
        let resolver = Resolver::new(store.notes.iter());
        anyhow::ensure!(
            !resolver.is_ambiguous(name),
            "several notes are called \"{name}\": give the path of one"
        );
        if let Some(position) = resolver.named(name) {
            return Ok((store, &store.notes[position]));
        }
    }
    anyhow::bail!("there is no note called \"{name}\" in {}", stores[0].dir.display())
}

/// Makes the changes that `plan` returns, or only shows them. Returns what to print.
fn carry_out(
    context: &Context,
    mut plan: impl FnMut() -> Result<Changes>,
    is_dry_run: bool,
) -> Result<String> {
    let made = if is_dry_run {
        changes::Made { changes: plan()?, backup: None }
    } else {
        changes::make(context, plan)?
    };
    if made.changes.is_empty() {
        return Ok("Nothing needs changing.\n".to_owned());
    }
    let diff = made.changes.diff();
    let files = base::text::counted(made.changes.len() as u64, "file");
    if is_dry_run {
        return Ok(format!("{diff}Would change {files}.\n"));
    }
    Ok(match made.backup {
        Some(backup) => {
            format!("{diff}Changed {files}. The originals are in {}\n", backup.display())
        }
        None => format!("{diff}Changed {files}.\n"),
    })
}

pub fn checks(context: &Context) -> Vec<Check> {
    let here = std::env::current_dir().unwrap_or_default();
    let places = Places::find(&context.machine, &here, &context.options.team_dir);
    let [local, team] = places.read();
    let describe = |store: &Store| match store.unreadable.first() {
        Some((id, cause)) => Err(anyhow!("cannot read {}: {cause}", store.dir.join(id).display())),
        None => {
            let cued = store.notes.iter().filter(|note| !note.front.get("cues").is_empty()).count();
            Ok(format!("{} notes, {cued} with cues, in {}", store.notes.len(), store.dir.display()))
        }
    };
    let local = if places.local.is_some() {
        describe(&local)
    } else {
        Ok("auto-memory is turned off here".to_owned())
    };
    let team = match places.team.as_deref().map(Path::is_dir) {
        None => Ok("none".to_owned()),
        Some(false) => Err(anyhow!("{} is not a folder", team.dir.display())),
        Some(true) => describe(&team),
    };
    let mut checks = vec![
        Check::new("notes", local, "Make it readable and at most 1 MiB."),
        Check::new("team store", team, "Clone it there, or correct team_dir."),
    ];
    if changes::is_unfinished(context) {
        let problem = anyhow!("a change to the notes is running, or was cut short");
        checks.push(Check::new(
            "changes",
            Err(problem),
            "Run `memory lint`, which first puts the notes right.",
        ));
    }
    checks
}
