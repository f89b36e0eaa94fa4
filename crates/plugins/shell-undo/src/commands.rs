//! The command line.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use base::path::resolve;
use base::text;
use host::view::{Row, Tone, View};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::history::History;
use crate::pane::NO_HISTORY;
use crate::restore::{Request, Restore};
use crate::step::{Change, Kind, Step, StepId, Subject};
use crate::store::bytes_under;
use crate::tally::{Meaning, meaning_of};
use crate::ui::outline::verb_of;
use crate::ui::pages::{Pages, Tense};
use crate::ui::sentences;
use crate::{Context, gc, run};

const COMMAND_COLUMNS: usize = 50;
const REPORT_LINES: usize = 200;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the commands that changed something in this project, newest first
    List {
        /// How many to list
        #[arg(long, short = 'n', default_value_t = 20)]
        limit: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a command changed
    Show {
        /// The command, as `list` numbers it [default: the latest]
        id: Option<StepId>,
        /// Show the changed lines too
        #[arg(long, short = 'p')]
        diff: bool,
        /// Only this file or folder. May be repeated
        #[arg(long, value_name = "PATH")]
        file: Vec<PathBuf>,
        /// Print JSON
        #[arg(long, conflicts_with = "diff")]
        json: bool,
    },
    /// Undo a command. Exits 1 if anything was kept as it is
    Undo {
        /// The command, as `list` numbers it [default: the latest that is not undone]
        id: Option<StepId>,
        /// Undo all the commands of that turn
        #[arg(long)]
        turn: bool,
        /// Only this file or folder. May be repeated
        #[arg(long, value_name = "PATH")]
        file: Vec<PathBuf>,
        #[command(flatten)]
        how: How,
    },
    /// Reverse the latest undo
    Redo {
        #[command(flatten)]
        how: How,
    },
    /// Run a bash command so that it can be undone, and exit with its status
    Run {
        /// The command, in quotes
        command: String,
    },
    /// Remove what is past the age limit or the size cap
    Gc {
        /// Remove every saved copy, of all projects
        #[arg(long)]
        all: bool,
    },
}

#[derive(clap::Args)]
pub struct How {
    /// Go ahead without asking, as `redo` always does
    #[arg(long, short)]
    yes: bool,
    /// Also restore what has changed since, or may be another's work. It is saved first
    #[arg(long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    match command {
        Command::Run { command } => return run::run(context, &command),
        Command::Gc { all } => collect(context, all)?,
        Command::List { limit, json } => list(context, limit, json)?,
        Command::Show { id, diff, file, json } => show(context, id, &file, diff, json)?,
        Command::Undo { id, turn, file, how } => {
            let history =
                history_here(context)?.context("there is nothing to undo in this project")?;
            let step = id.map_or_else(|| history.latest_standing(), |id| history.store.step(id))?;
            let steps = if turn { history.turn_of(&step)? } else { vec![step.id] };
            let request = Request { steps, only: subjects(&file)?, is_forced: how.force };
            ensure_some_changed(&history, &request)?;
            if !how.yes && !is_agreed(context, &history, &request)? {
                return Ok(ExitCode::FAILURE);
            }
            return restore(context, &history, &request, how.json);
        }
        Command::Redo { how } => {
            let history = history_here(context)?.context("there is nothing to redo")?;
            let undo = history.latest_undo()?.context("there is nothing to redo")?;
            let request = Request { is_forced: how.force, ..Request::of(vec![undo.id]) };
            return restore(context, &history, &request, how.json);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A shell that is left in a deleted folder still knows that folder's name.
fn current_dir(context: &Context) -> Result<PathBuf> {
    let remembered = || context.machine.path_variable("PWD");
    std::env::current_dir().ok().or_else(remembered).context("the current directory is gone")
}

fn history_here(context: &Context) -> Result<Option<History<'_>>> {
    let cwd = current_dir(context)?;
    History::find(context, &cwd, &cwd)
}

fn subjects(files: &[PathBuf]) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for file in files {
        let file = std::path::absolute(file)?;
        // A link is meant itself, and not what it leads to.
        subjects.push(Subject::at(match (file.parent(), file.file_name()) {
            (Some(folder), Some(name)) => resolve(folder).join(name),
            _ => resolve(&file),
        }));
    }
    Ok(subjects)
}

fn ensure_some_changed(history: &History, request: &Request) -> Result<()> {
    for Subject { path, .. } in &request.only {
        let mut is_changed = false;
        for step in &request.steps {
            history.store.visit_changes(*step, |change| {
                is_changed |= change.subject.path.starts_with(path)
            })?;
        }
        ensure!(is_changed, "that command did not change {}", path.display());
    }
    Ok(())
}

fn print(view: &View) -> io::Result<()> {
    write!(anstream::stdout(), "{}", view.draw(usize::MAX, true))
}

fn print_json(value: &Value) -> io::Result<()> {
    writeln!(io::stdout(), "{value:#}")
}

pub fn listing(pages: &Pages, steps: &[Step]) -> View {
    let titles: Vec<_> = steps.iter().map(|step| sentences::title(step, COMMAND_COLUMNS)).collect();
    let width = titles.iter().map(|title| text::width(title)).max().unwrap_or(0);
    let digits = steps.first().map_or(0, |step| step.id.to_string().len());
    let mut rows = Vec::new();
    for (step, title) in steps.iter().zip(titles) {
        let padding = " ".repeat(width - text::width(&title));
        rows.push(Row::prose([
            (Tone::Heading, format!("{:digits$} ", step.id)),
            (Tone::Text, format!("{title}{padding} ")),
            (Tone::Inactive, pages.summary(step)),
        ]));
    }
    if rows.is_empty() {
        rows.push(Row::prose([(Tone::Text, NO_HISTORY)]));
    }
    View { rows }
}

fn list(context: &Context, limit: usize, as_json: bool) -> Result<()> {
    let history = history_here(context)?;
    if let Some(history) = &history {
        history.catch_up()?;
    }
    let steps = history.as_ref().map_or(Ok(Vec::new()), |history| history.recent(limit))?;
    match &history {
        _ if as_json => {
            print_json(&json!({"commands": steps.iter().map(step_json).collect::<Vec<_>>()}))?
        }
        Some(history) => print(&listing(&Pages::new(history, &context.machine), &steps))?,
        None => writeln!(io::stdout(), "{NO_HISTORY}")?,
    }
    Ok(())
}

fn step_json(step: &Step) -> Value {
    json!({
        "id": step.id,
        "command": if step.kind == Kind::Other { None } else { Some(&step.command) },
        "started": step.started,
        "directory": step.tree.to_string_lossy(),
        "session": step.origin.session,
        "is_running": step.running().is_some(),
        "is_undone": step.is_undone,
        "counts": step.tally,
        "gaps": step.gaps,
    })
}

fn changes_json(changes: impl Iterator<Item = Change>, common_dir: Option<&Path>) -> Vec<Value> {
    let is_shown =
        |change: &Change| matches!(meaning_of(change, common_dir), Meaning::Plain | Meaning::Ref);
    let to_json = |change: Change| {
        json!({
            "change": verb_of(&change),
            "path": change.subject.path.to_string_lossy(),
            "ref": change.subject.reference,
            "doubt": change.doubt.map(|doubt| doubt.reason()),
        })
    };
    changes.filter(is_shown).map(to_json).collect()
}

fn show(
    context: &Context,
    id: Option<StepId>,
    files: &[PathBuf],
    with_diffs: bool,
    as_json: bool,
) -> Result<()> {
    let history = history_here(context)?.context("no command has changed this project")?;
    let step = match id {
        Some(id) => history.store.step(id)?,
        None => history.recent(1)?.pop().context("no command has changed this project")?,
    };
    let request = Request { only: subjects(files)?, ..Request::of(vec![step.id]) };
    ensure_some_changed(&history, &request)?;
    let mut changes = history.store.changes(step.id)?;
    changes.retain(|change| request.covers(change));
    if as_json {
        let mut value = step_json(&step);
        value["changes"] = changes_json(changes.into_iter(), history.common_dir()).into();
        return Ok(print_json(&value)?);
    }
    Ok(print(&Pages::new(&history, &context.machine).printed_step(&step, &changes, with_diffs)?)?)
}

pub fn confirm(question: &str) -> Result<bool> {
    eprint!("{} [y/N] ", text::plain(question));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn is_agreed(context: &Context, history: &History, request: &Request) -> Result<bool> {
    let preview = history.preview(request)?;
    if preview.plan.actions.is_empty() {
        return Ok(true);
    }
    let report = Pages::new(history, &context.machine).report(&preview, Tense::Planned);
    write!(
        anstream::stderr(),
        "{}",
        View { rows: report.rows(REPORT_LINES) }.draw(usize::MAX, true)
    )?;
    if !io::stdin().is_terminal() {
        bail!("nothing was changed: add --yes to go ahead");
    }
    confirm("Go ahead?")
}

fn restore(
    context: &Context,
    history: &History,
    request: &Request,
    as_json: bool,
) -> Result<ExitCode> {
    let restore = history.restore(request)?;
    if as_json {
        print_json(&restore_json(&restore, history.common_dir()))?;
    } else {
        let report = Pages::new(history, &context.machine).report(&restore, Tense::Done);
        let mut rows = report.rows(REPORT_LINES);
        if let (true, [step]) = (report.can_be_forced, &restore.steps[..]) {
            let hint = format!(
                "`shell-undo undo {} --force` also restores the kept ones that it can save first.",
                step.id
            );
            rows.push(Row::prose([(Tone::Inactive, hint)]));
        }
        print(&View { rows })?;
    }
    Ok(if restore.is_complete() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn restore_json(restore: &Restore, common_dir: Option<&Path>) -> Value {
    let mut kept = Vec::new();
    for (subject, why) in &restore.plan.kept {
        let path = subject.path.to_string_lossy();
        kept.push(json!({"path": path, "ref": subject.reference, "reason": why.reason.describe()}));
    }
    let ids: Vec<_> = restore.steps.iter().map(|step| step.id).collect();
    let changes = changes_json(restore.plan.changes(), common_dir);
    json!({"commands": ids, "changes": changes, "kept": kept})
}

fn collect(context: &Context, removes_all: bool) -> Result<()> {
    let before = bytes_under(context.state.path());
    gc::collect(
        context,
        if removes_all { SignedDuration::ZERO } else { context.options.max_age() },
    )?;
    let after = bytes_under(context.state.path());
    let freed = megabytes(before.saturating_sub(after));
    Ok(writeln!(io::stdout(), "Freed {freed}. The saved copies take {}.", megabytes(after))?)
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
