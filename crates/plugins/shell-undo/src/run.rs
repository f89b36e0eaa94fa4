//! `shell-undo run`: one bash command between two snapshots.

use std::io::{self, IsTerminal};
use std::process::{self, ExitCode, ExitStatus};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use base::text;

use crate::commands::confirm;
use crate::project::Project;
use crate::protect::{Command, Protector};
use crate::reach::Reach;
use crate::scan::Coverage;
use crate::step::{Origin, StepId};
use crate::store::Shelf;
use crate::ui::{Names, sentences};
use crate::{Context, gc, loss};

/// Whoever runs this has asked for protection, so a first snapshot is always finished.
const PATIENCE_BEFORE: Duration = Duration::from_secs(24 * 60 * 60);
/// What the command has made can as well be copied before the next one.
const PATIENCE_AFTER: Duration = Duration::from_secs(2);
/// A shell adds this to the number of the signal that ended a command.
#[cfg(unix)]
const SIGNAL_BASE: i32 = 128;

/// A command whose first snapshot has been taken.
struct Begun<'a> {
    protector: Protector<'a>,
    step: StepId,
}

pub fn run(context: &Context, command: &str) -> Result<ExitCode> {
    let cwd = std::env::current_dir().context("the current directory is gone")?;
    let project = Project::of(&context.machine, &cwd, &cwd);
    let reach = Reach::of(&command.into(), &cwd, &project, &context.machine);
    if reach.only_reads() {
        return execute(command);
    }
    match begin(context, project, command, reach) {
        Ok(None) => Ok(ExitCode::FAILURE),
        Ok(Some(begun)) => {
            let status = execute(command);
            if let Err(error) = end(context, begun) {
                warn(&format!("the command may be impossible to undo: {error:#}"));
            }
            status
        }
        Err(error) => {
            warn(&format!("this command cannot be undone: {error:#}"));
            execute(command)
        }
    }
}

fn warn(message: &str) {
    eprintln!("shell-undo: {}", text::plain(message));
}

/// Returns `None` if the person does not want the command to run.
fn begin<'a>(
    context: &'a Context,
    project: Project,
    text: &str,
    mut reach: Reach,
) -> Result<Option<Begun<'a>>> {
    let mut protector = Protector::open(context, project, None, PATIENCE_BEFORE)?;
    let mut readiness = protector.prepare(&mut reach)?;
    if let Some(question) = readiness.question()
        && io::stdin().is_terminal()
    {
        // Other sessions must not wait for the person's answer.
        protector.store.unlock();
        if !confirm(&question)? {
            return Ok(None);
        }
        protector.store.lock_again()?;
        readiness = protector.prepare(&mut reach)?;
    } else {
        for gap in readiness.objections.iter().chain(&readiness.gaps) {
            warn(gap);
        }
    }
    let project = &protector.project;
    if project.is_too_wide || readiness.outcome.too_large.contains(&project.tree) {
        warn("this folder is too large to save, so only what the command names can be undone");
    }
    let origin = Origin::default();
    let command = Command { text, reach, origin, follower: process::id(), is_in_background: false };
    let step = protector.begin(command, readiness)?.id;
    protector.store.settle()?;
    protector.store.unlock();
    Ok(Some(Begun { protector, step }))
}

fn execute(command: &str) -> Result<ExitCode> {
    // Ctrl-C is for the command. What it has done by then must still be recorded.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
    let status = process::Command::new("bash").args(["-c", "--", command]).status();
    Ok(exit_code(status.context("cannot start bash")?))
}

fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitCode::from((SIGNAL_BASE + signal) as u8);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

fn end(context: &Context, Begun { mut protector, step }: Begun) -> Result<()> {
    Shelf::of(&context.state, &protector.project.key).ensure_it_survived()?;
    protector.store.lock_again()?;
    protector.patience = PATIENCE_AFTER;
    let outcome = protector.snapshot(Coverage::Everything, &[], |running| running.id == step)?;
    protector.store.settle()?;
    protector.store.unlock();
    gc::start_if_due(context)?;
    if let Some(step) = outcome.ended.iter().find(|ended| ended.id == step)
        && context.options.tell_losses
    {
        let losses = loss::find(&protector.store, step, protector.common_dir())?;
        let names = Names::new(&context.machine, &protector.project.tree);
        if let Some(line) = sentences::loss(&losses, step, &names, "`shell-undo undo`") {
            warn(&line);
        }
    }
    Ok(())
}
